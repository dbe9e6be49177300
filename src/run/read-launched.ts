// Reads a file for the launches in it, and reads it again with the arguments and variables that launches give it.
import type { Source } from "../carriers/input.js";
import { type Launch, LAUNCHED, recordLaunches } from "../carriers/launches.js";
import { CARRIERS } from "../carriers/registry.js";
import { isOn, POOL, REQUEST } from "../model/fact.js";
import { nodeOf } from "../model/graph.js";
import { markIndirect } from "../model/indirect.js";
import { inFile, type SourceFile, type Span, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import type { Fact } from "../model/topic.js";
import { UNREAD_FILE } from "../rules/topics.js";
import { contentOf } from "../scope/variants.js";
import { SCRIPT_EXTENSIONS } from "../syntax/file-types.js";
import { isTemplate } from "../syntax/template.js";
import type { Candidate } from "../workspace/discover.js";
import { chooseFormat } from "./classify.js";
import { type FileResult, once, Recording, type Run } from "./step.js";
import { contextOf, unwrap } from "./unwrap.js";

/** A file with more ways to be launched is judged without their values. */
const MOST_READINGS = 16;
const TAKES_VALUES = { python: /\b(argv|parse_\w*args|click|environ|getenv)\b/, shell: /\$|\bstart\b/ };

/** A file as some of its launches have it. */
interface Reading extends FileResult {
  readonly node: string;
  /** Equal for readings that come to the same. */
  readonly content: string;
}

export function placeOfFact({ subject }: Fact): Span | undefined {
  const { at, within } = subject as { readonly at?: Span; readonly within?: Span };
  // A text and a list have a method of that name.
  return [at, within].find((place) => place?.file);
}

// What is worked out from a file's result lasts as long as the cache keeps that result.
const launched = new WeakMap<FileResult, readonly Fact[]>();
const readings = new WeakMap<FileResult, WeakMap<Launch, Reading>>();

async function extractLaunches(source: Source, run: Run): Promise<Fact[]> {
  const facts: Fact[] = [];
  const recorder = { record: (topic: Fact["topic"], subject: unknown) => facts[facts.push({ topic, subject }) - 1]! };
  const context = contextOf(source, new Recording({ ...run, onInput: undefined }), "auto", new Map());
  for (const { formats, yields, detect, load } of CARRIERS) {
    if (!formats.includes(source.format) || !yields.includes("script") || detect?.(source) === false) continue;
    for (const carried of await (
      await once(load)
    )(context, ["script"]))
      if (carried.kind === "script" && "input" in carried) recordLaunches(carried.input, recorder);
  }
  return facts;
}

/** The launches in a file that no engine has read the commands of. */
export async function readLaunches({ absolutePath }: Candidate, own: FileResult, run: Run): Promise<readonly Fact[]> {
  const file = launched.has(own) ? undefined : run.load(absolutePath);
  if (file?.utf8)
    launched.set(own, await extractLaunches({ file, format: chooseFormat(file, false), walked: true }, run));
  return launched.get(own) ?? [];
}

function spell({ args, environment, target, command }: Launch): unknown {
  const variables = Array.from(environment.values(), ({ name, value }) => [name, value.text]);
  return [target.text, (command?.args ?? args)?.map(({ text }) => text), variables, command?.job && command.at.start];
}

async function readWith(written: Source, run: Run): Promise<Reading> {
  const step = new Recording({ ...run, onInput: undefined });
  const result = await step.finish(await unwrap(written, step, run.settings.daskLayout));
  const { file } = written;
  const node = nodeOf(file);
  const own = result.facts.some((fact) => isOn(LAUNCHED, fact)) || written.format === "py";
  const facts = own ? result.facts : result.facts.concat(await extractLaunches(written, run));
  const content = contentOf([
    facts.map((fact) => (isOn(LAUNCHED, fact) ? spell(fact.subject) : fact.subject)),
    result.findings.map(({ message }) => message),
  ]).replaceAll(JSON.stringify(file.reading ?? "").slice(1, -1), "");
  const tagged = facts.map((fact) =>
    (isOn(REQUEST, fact) || isOn(POOL, fact)) && fact.subject.at.file.path !== file.path
      ? { ...fact, subject: { ...fact.subject, node } }
      : fact,
  );
  return { ...result, facts: tagged, node, content };
}

/** A script or a Python program as each launch has it. Undefined if it stays as it was read by itself, with result `own`. */
export async function readForLaunches(
  part: Candidate | SourceFile,
  own: FileResult,
  launches: readonly Launch[],
  run: Run,
): Promise<Map<Launch, Reading> | undefined> {
  const ways = new Map<string, Launch>();
  const wayOf = (launch: Launch): string => JSON.stringify([spell(launch), launch.at.file.reading]);
  for (const launch of launches) if (launch.args && !ways.has(wayOf(launch))) ways.set(wayOf(launch), launch);
  const file =
    ways.size === 0 || ways.size > MOST_READINGS ? undefined : "text" in part ? part : run.load(part.absolutePath);
  const format = file ? chooseFormat(file, false) : "";
  const language = format === "py" ? "python" : SCRIPT_EXTENSIONS.includes(format) && "shell";
  if (!file || !language || !TAKES_VALUES[language].test(file.text) || (language === "shell" && isTemplate(file)))
    return undefined;
  const kept = readings.get(own) ?? new WeakMap<Launch, Reading>();
  readings.set(own, kept);
  const byContent = new Map<string, Reading>();
  const byWay = new Map<string, Reading>();
  for (const [way, first] of ways) {
    const { at, args = [], environment, command } = first;
    for (const { pieces } of [...args, ...Array.from(environment.values(), ({ value }) => value)])
      for (const piece of language === "python" ? pieces : []) markIndirect(piece.at);
    const others = new Set(launches.map((one) => one.at.file.path).filter((path) => path !== at.file.path));
    const copy = { ...file, reading: ` by ${nodeOf(at.file)}:${inFile(at).start}:${byWay.size}` };
    const reading =
      kept.get(first) ??
      (await readWith({ file: copy, format, walked: true, launch: { args, environment, command, others } }, run));
    kept.set(first, reading);
    if (!byContent.has(reading.content)) byContent.set(reading.content, reading);
    byWay.set(way, byContent.get(reading.content) ?? reading);
  }
  // What only mounts, sources or imports the file gives it no values, and shares the first launch's.
  const [first] = byWay.values();
  return first && new Map(launches.map((launch) => [launch, byWay.get(wayOf(launch)) ?? first]));
}

/** A file's result, with its readings in place of what was found in it by itself, or in one `entry` of it. */
export function withReadings(own: FileResult, entry: SourceFile | undefined, all: readonly Reading[]): FileResult {
  const whole = entry && inFile(spanOf(entry, 0, entry.text.length));
  const isKept = (at: Span | undefined): boolean =>
    whole !== undefined && (!at || inFile(at).start < whole.start || inFile(at).start > whole.end);
  const facts = own.facts.filter(
    (fact) => isOn(SUPPRESSION, fact) || isOn(UNREAD_FILE, fact) || isKept(placeOfFact(fact)),
  );
  const found = all.flatMap(({ findings }) => findings);
  const distinct = new Map(found.map((one) => [`${one.rule} ${one.at.file.path}:${one.at.start} ${one.message}`, one]));
  return {
    ...own,
    facts: facts.concat(all.flatMap((one) => one.facts)),
    findings: [...own.findings.filter(({ at }) => isKept(at)), ...distinct.values()],
  };
}
