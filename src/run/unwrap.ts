import type { Carried, InputKind, Source } from "../carriers/input.js";
import { recordLaunches } from "../carriers/launches.js";
import type { WorkerLayout, InputReader, Outcome, ReadContext, Reader, StepContext } from "../carriers/reader.js";
import { recordScriptSlips } from "../carriers/script-slips.js";
import { INPUT } from "../model/fact.js";
import type { SourceFile } from "../model/source.js";
import { parseOnce, type Parses } from "../syntax/parse-once.js";
import { readForms } from "./forms.js";
import { once } from "./step.js";
import { LOOSE_READERS, READERS, type MatchingReaders, matchReaders } from "./classify.js";

/** Prefer a recognised kind to a skip reason; otherwise keep the first result. */
function better(first: Outcome, second: Outcome): Outcome {
  return first && ("kind" in first || !second || "skipped" in second) ? first : second;
}

export function contextOf(source: Source, step: StepContext, workerLayout: WorkerLayout, parses: Parses): ReadContext {
  return {
    file: source.file,
    format: source.format,
    walked: source.walked,
    launch: source.launch,
    workerLayout,
    vocabulary: step.vocabulary,
    readerWords(text) {
      const whole = { ...source, file: { ...source.file, text } };
      return READERS.flatMap((reader) => (reader.input === "program" && reader.detect(whole) ? [reader.words] : []));
    },
    record: (topic, subject) => step.record(topic, subject),
    load: (path) => step.load(path),
    open: (path) => step.open(path),
    foldersWith: (names, file) => step.foldersWith(names, file),
    search: (text) => step.search(text),
    versionOf: (engine, file, stated) => step.versionOf(engine, file, stated),
    isEnabled: (rule, file) => step.isEnabled(rule, file),
    parse<Tree>(parser: (file: SourceFile) => Tree): Tree {
      const tree = parseOnce(parser, source.file, parses);
      step.record(INPUT, tree);
      return tree;
    },
  };
}

async function deliver(carried: Carried, readers: readonly Reader[], context: ReadContext): Promise<Outcome> {
  if (carried.kind === "source") return unwrap({ walked: context.walked, ...carried }, context, context.workerLayout);
  context.record(INPUT, carried);
  const kind = carried.kind === "fact" ? "script" : carried.kind;
  const part = carried.text === undefined ? undefined : { ...context, file: { ...context.file, text: carried.text } };
  const matching = (part ? READERS : readers).filter((one) => one.input === kind && (!part || one.detect(part)));
  if (carried.kind === "fact") {
    if (matching.length === 0) return undefined;
    context.record(carried.fact.topic, carried.fact.subject);
    return { kind };
  }
  if (matching.length > 0 && context.walked && carried.readElsewhere?.())
    context = { ...context, record: (topic, subject) => ({ topic, subject }) };
  if (carried.kind === "script" && "input" in carried) recordLaunches(carried.input, context);
  let outcome: Outcome;
  for (const reader of matching) {
    // The kinds match, which the type checker cannot follow from one union to the other.
    const { read, readUnreadable } = await once((reader as InputReader<InputKind>).load);
    if (carried.kind === "script" && "input" in carried && carried.input.commands.some(({ choices }) => choices))
      outcome = better(outcome, await readForms(carried.input, context, async (...given) => read(...given)));
    else if ("input" in carried) outcome = better(outcome, await read(carried.input, context));
    else if (readUnreadable) outcome = better(outcome, readUnreadable(carried.unreadable, context));
    else if ("skipped" in carried.unreadable) outcome ??= carried.unreadable;
  }
  if (outcome && carried.kind === "script" && "input" in carried) recordScriptSlips(carried.input, context);
  // A test whose only settings are meant to fail has been read, though no reader sees them.
  const onlyFails =
    carried.kind === "program" &&
    "input" in carried &&
    carried.input.language === "python" &&
    carried.input.failing.length > 0;
  return outcome ?? (onlyFails ? { kind: "python" } : undefined);
}

/** Takes a source through the carriers to the readers that detect something in it, and says what it was. */
export async function unwrap(
  source: Source,
  step: StepContext,
  workerLayout: WorkerLayout,
  { routes, documents }: MatchingReaders = matchReaders(source),
  parses: Parses = new Map(),
): Promise<Outcome> {
  const context = contextOf(source, step, workerLayout, parses);
  for (const { detect, load } of LOOSE_READERS) if (detect(source.file)) (await once(load)).read(source.file, step);
  let outcome: Outcome;
  for (const { carrier, readers } of routes) {
    const extract = await once(carrier.load);
    const wanted = carrier.yields.filter((kind) => readers.some(({ input }) => input === kind));
    for (const carried of await extract(context, wanted))
      outcome = better(outcome, await deliver(carried, readers, context));
    if (outcome) return outcome;
  }
  for (const { load, shared } of documents) {
    const own = await (await once(load)).read(context);
    outcome = better(outcome, own);
    if (own && !shared) break;
  }
  return outcome;
}
