// Reads a file for the launches in it, and reads it again with the arguments and variables that launches give it.
import type { Source } from "../carriers/input.js";
import { type Launch, LAUNCHED, recordLaunches } from "../carriers/launches.js";
import { CARRIERS } from "../carriers/registry.js";
import { isOn, POOL, type Recorder, REQUEST } from "../model/fact.js";
import { nodeOf } from "../model/graph.js";
import { memoized } from "../model/lists.js";
import { markIndirect } from "../model/indirect.js";
import { inFile, type SourceFile, type Span, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import type { Fact } from "../model/topic.js";
import { UNREAD_FILE } from "../rules/topics.js";
import { contentOf } from "../scope/variants.js";
import { LARGEST_SIZE, TEXT_RULES } from "../sizes/index.js";
import { SCRIPT_EXTENSIONS } from "../syntax/file-types.js";
import { isTemplate } from "../syntax/template.js";
import type { Candidate } from "../workspace/discover.js";
import { chooseFormat, classify } from "./classify.js";
import { type FileResult, once, Recording, type Run } from "./step.js";
import { contextOf, unwrap } from "./unwrap.js";

/** A file with more ways to be launched is judged without their values. */
const MOST_READINGS = 16;
const TAKES_ARGUMENTS = /\b(argv|parse_\w*args|click|getopts)\b|\$\{?[1-9@*#]/;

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
const readingsOf = memoized<FileResult, WeakMap<Launch, Reading>>(() => new WeakMap());
const loadedFor = memoized<FileResult, Map<string, SourceFile | undefined>>(() => new Map());

async function extractLaunches(source: Source, run: Run): Promise<Fact[]> {
  const facts: Fact[] = [];
  const recorder: Recorder = {
    record(topic, subject) {
      facts.push({ topic, subject });
      return { topic, subject };
    },
  };
  const step = new Recording({ ...run, onInput: undefined });
  const context = { ...contextOf(source, step, "auto", new Map()), readerWords: () => [] };
  for (const { formats, yields, detect, load } of CARRIERS) {
    if (!formats.includes(source.format) || !yields.includes("script") || detect?.(source) === false) continue;
    for (const carried of await (
      await once(load)
    )(context, ["script"]))
      if (carried.kind === "script" && "input" in carried)
        recordLaunches(carried.input, { ...recorder, vocabulary: context.vocabulary });
  }
  return facts;
}

/** A script that some reader detects has been run, and all its launches have been recorded. */
function isRunForReaders(source: Source): boolean {
  return (
    SCRIPT_EXTENSIONS.includes(source.format) && !isTemplate(source.file) && Boolean(classify(source)?.routes.length)
  );
}

/** The launches in a file that no engine has read the commands of. */
export async function readLaunches({ absolutePath }: Candidate, own: FileResult, run: Run): Promise<readonly Fact[]> {
  const file = launched.has(own) ? undefined : run.load(absolutePath);
  const source = file?.utf8 && { file, format: chooseFormat(file, false), walked: true };
  if (source) launched.set(own, isRunForReaders(source) ? [] : await extractLaunches(source, run));
  return launched.get(own) ?? [];
}

/** What a launch gives a file, or as much of that as a program can look at, by what its text `has`. */
function spell({ args, environment, target, command }: Launch, has?: (clue: string | RegExp) => boolean): string {
  const variables = [...environment.values()].filter(({ name }) => has?.(name) ?? true);
  const words = (has?.(TAKES_ARGUMENTS) ?? true) ? [target, ...(command?.args ?? args ?? [])] : [];
  const job = !has && command?.job ? [String(command.at.start)] : [];
  return [
    ...words.map((word) => word.text),
    ...variables.map(({ name, value }) => `${name}=${value.text}`),
    ...job,
  ].join("\0");
}

async function readWith(written: Source, run: Run): Promise<Reading> {
  const step = new Recording({ ...run, onInput: undefined });
  const result = await step.finish(await unwrap(written, step, run.settings.daskLayout));
  const { file } = written;
  const node = nodeOf(file);
  const own = result.facts.some((fact) => isOn(LAUNCHED, fact)) || written.format === "py" || isRunForReaders(written);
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
  if (!launches.some(({ args }) => args)) return undefined;
  const loaded = loadedFor(own);
  const load = (path: string): SourceFile | undefined =>
    (loaded.has(path) ? loaded : loaded.set(path, run.load(path))).get(path);
  const file = "text" in part ? part : load(part.absolutePath);
  const format = file ? chooseFormat(file, false) : "";
  const isPython = format === "py";
  if (!file || !(isPython || (SCRIPT_EXTENSIONS.includes(format) && !isTemplate(file)))) return undefined;
  // A script hands its variables on, so any of them may matter.
  const modules = isPython ? [...new Set(own.dependsOn)].flatMap((path) => load(path)?.text ?? []) : [];
  const text = [file.text, ...modules].join("\n");
  const has = memoized((clue: string | RegExp) => (typeof clue === "string" ? text.includes(clue) : clue.test(text)));
  const wayOf = memoized((launch: Launch) => spell(launch, isPython ? has : undefined));
  const ways = new Map<string, Launch>();
  for (const launch of launches) if (launch.args && !ways.has(wayOf(launch))) ways.set(wayOf(launch), launch);
  const givesNothing = (launch: Launch): boolean =>
    isPython ? wayOf(launch) === "" : wayOf(launch) === launch.target.text && !TAKES_ARGUMENTS.test(file.text);
  if (ways.size > MOST_READINGS || [...ways.values()].every(givesNothing)) return undefined;
  const kept = readingsOf(own);
  const byContent = new Map<string, Reading>();
  const byWay = new Map<string, Reading>();
  for (const [way, first] of ways) {
    const { at, args = [], environment, command } = first;
    for (const { pieces } of [...args, ...Array.from(environment.values(), ({ value }) => value)])
      for (const piece of isPython ? pieces : []) markIndirect(piece.at);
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
    (fact) =>
      isOn(SUPPRESSION, fact) || isOn(UNREAD_FILE, fact) || isOn(LARGEST_SIZE, fact) || isKept(placeOfFact(fact)),
  );
  const found = all.flatMap(({ findings }) => findings);
  const distinct = new Map(found.map((one) => [`${one.rule} ${one.at.file.path}:${one.at.start} ${one.message}`, one]));
  return {
    ...own,
    facts: facts.concat(all.flatMap((one) => one.facts)),
    findings: [...own.findings.filter(({ rule, at }) => TEXT_RULES.includes(rule) || isKept(at)), ...distinct.values()],
  };
}
