import { resolve } from "node:path";
import type { Assessment } from "../model/assessment.js";
import type { Finding } from "../model/finding.js";
import { append, memoized } from "../model/lists.js";
import type { Report, Standing, VerdictChange } from "../model/report.js";
import {
  compareSpans,
  countBelow,
  inFile,
  lineOf,
  lineSpan,
  type SourceFile,
  type Span,
  textOf,
} from "../model/source.js";
import { extensionOf, mayBeCode } from "../syntax/file-types.js";
import { parseJson } from "../syntax/json.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import { entriesOf, itemsOf, type Node } from "../value/node.js";
import { DISK, type FileSystem } from "../workspace/file-system.js";
import { foldersUpFrom, type Loader } from "../workspace/files.js";
import { isGlob } from "../workspace/globs.js";
import { movedFiles, revisionFiles } from "../workspace/revision.js";
import type { Cluster } from "./cluster.js";
import { loadConfig, type Settings } from "./settings.js";

// Which pool or request a finding is about, judged by where both are written.

/** A pool or a request. Its span reaches to the next one in its file. */
interface Subject {
  readonly name: string;
  readonly at: Span;
}

/** A subject is sure if it shares an object or a statement with the finding. Otherwise it is the last one above. */
interface Attribution {
  readonly subject: Subject | undefined;
  readonly isSure: boolean;
}

/** Each file's subjects, in the order of its text. Those that start at one place count as one. */
function subjectsByPath(clusters: readonly Cluster[]): Map<string, Subject[]> {
  const byPath = new Map<string, Subject[]>();
  for (const { pools, assessments } of clusters) {
    for (const { name, at } of [...pools, ...assessments.map(({ request }) => request)])
      append(byPath, at.file.path, { name, at: inFile(at) });
  }
  for (const [path, all] of byPath) {
    const distinct = all
      .sort((a, b) => a.at.start - b.at.start)
      .filter(({ at }, index) => at.start !== all[index - 1]?.at.start);
    const endOf = (index: number): number => distinct[index + 1]?.at.start ?? Infinity;
    byPath.set(
      path,
      distinct.map(({ name, at }, index) => ({
        name,
        at: { ...at, end: Math.min(endOf(index), at.file.text.length) },
      })),
    );
  }
  return byPath;
}

function documentsIn(file: SourceFile): readonly Node[] {
  const extension = extensionOf(file.path);
  if (extension === "yaml" || extension === "yml") return parseYaml(file).documents;
  const json = extension === "json" ? parseJson(file) : undefined;
  return json && !json.fault ? [json.root] : [];
}

/** The nodes that hold an offset, the outermost first. */
function nodesAround(documents: readonly Node[], offset: number): Node[] {
  const around: Node[] = [];
  const holds = (node: Node): boolean => node.start <= offset && offset < node.end && !around.includes(node);
  for (let node = documents.find(holds); node;) {
    around.push(node);
    node = itemsOf(node).find(holds) ?? entriesOf(node).find(({ value }) => holds(value))?.value;
  }
  return around;
}

/** A line end that no backslash, comma or open bracket carries the statement over. */
const STATEMENT_END = /[^\s\\,([{][ \t]*[\r\n]/;

/** Gives the subject of a place in one file. `subjects` are that file's. */
function subjectFinder(subjects: readonly Subject[]): (at: Span) => Attribution {
  const starts = subjects.map(({ at }) => at.start);
  const parse = memoized(documentsIn);
  return (at) => {
    for (const node of nodesAround(subjects[0] ? parse(subjects[0].at.file) : [], at.start).reverse()) {
      const inside = subjects.slice(countBelow(starts, node.start), countBelow(starts, node.end));
      const [subject] = inside;
      if (!subject) continue;
      // A pool and the request for its pods have one name.
      if (inside.every(({ name }) => name === subject.name)) return { subject, isSure: true };
      break;
    }
    const subject = subjects[countBelow(starts, lineSpan(at.file, lineOf(at)).end) - 1];
    return { subject, isSure: !!subject && !STATEMENT_END.test(at.file.text.slice(subject.at.start, at.start)) };
  };
}

/** One side of a comparison with a base revision. */
interface Snapshot {
  readonly findings: readonly Finding[];
  readonly clusters: readonly Cluster[];
}

/** Where a file of the base is now. */
type Moves = ReadonlyMap<string, string>;

/** An item whose key is undefined sits that round out. */
type Key<Item> = (item: Item, isOld: boolean) => string | undefined;

/** Pairs items one to one by each key in turn, the most exact first. Gives each item of `after` its partner. */
function pairUp<Item>(before: readonly Item[], after: readonly Item[], keys: readonly Key<Item>[]): Map<Item, Item> {
  const partners = new Map<Item, Item>();
  const free = new Set(before);
  for (const keyOf of keys) {
    const byKey = new Map<string | undefined, Item[]>();
    for (const old of [...free].reverse()) {
      const key = keyOf(old, true);
      if (key !== undefined) append(byKey, key, old);
    }
    for (const item of after) {
      const old = partners.has(item) ? undefined : byKey.get(keyOf(item, false))?.pop();
      if (old !== undefined && free.delete(old)) partners.set(item, old);
    }
  }
  return partners;
}

function stemOf(path: string): string {
  return path.replace(/.*\//, "").replace(/(?<=.)\.[^.]*$/, "");
}

/** Pools and requests are often named after their files and lines, and messages quote those names. */
function wording(moves: Moves): (text: string, isOld: boolean) => string {
  const stems = new Map(Array.from(moves, ([from, to]) => [stemOf(from), stemOf(to)]));
  const renamed = (name: string): string => stems.get(name) ?? moves.get(name) ?? name;
  return (text, isOld) => {
    const unnumbered = text.replace(/(?<=[:#]|\b(?:line|cell) )\d+/g, "");
    return unnumbered.replace(/(?<=")[^"#:]+?(?=(\.\w+)?["#:])|[\w./-]+\.\w+/g, isOld ? renamed : String);
  };
}

function squeezed(span: Span): string {
  return textOf(span)
    .slice(0, 300)
    .replace(/[\s,"']+/g, "");
}

function lineText(at: Span): string {
  return squeezed(lineSpan(at.file, lineOf(at)));
}

/** The subject of a finding, by an id that a pool or a request of the base shares with what it has become. */
interface Identity {
  readonly id: string | undefined;
  readonly isSure: boolean;
}

function identifier(before: Snapshot, after: Snapshot, moves: Moves): (one: Finding, isOld: boolean) => Identity {
  const reword = wording(moves);
  const [then, now] = [subjectsByPath(before.clusters), subjectsByPath(after.clusters)];
  const [old, current] = [[...then.values()].flat(), [...now.values()].flat()];
  const keyOf = ({ name, at: { file } }: Subject, isOld: boolean, text = ""): string =>
    [(isOld && moves.get(file.path)) || file.path, reword(`"${name}"`, isOld).replace(/[:#]/g, ""), text].join("\0");
  // Those that are only numbered are told apart by their text.
  const partners = pairUp(old, current, [
    (one, isOld) => keyOf(one, isOld, squeezed(one.at)),
    (one, isOld) => keyOf(one, isOld, lineText(one.at)),
    (one, isOld) => keyOf(one, isOld, lineText(one.at).replace(/[\d.]+/g, "")),
  ]);
  const ids = new Map([...old, ...current].map((subject, id) => [subject, String(id)]));
  const paired = new Set([...partners].flat());
  const [gone, come] = [new Map<string, Subject[]>(), new Map<string, Subject[]>()];
  for (const one of old) if (!paired.has(one)) append(gone, keyOf(one, true), one);
  for (const one of current) if (!paired.has(one)) append(come, keyOf(one, false), one);
  // The rest go by their order, unless some were added or removed: then any of them may be any other.
  for (const [key, was] of gone) {
    const is = come.get(key) ?? [];
    for (const side of [was, is])
      for (const [place, one] of side.entries()) ids.set(one, was.length === is.length ? key + place : key);
  }
  const finderIn = memoized((subjects: readonly Subject[] | undefined) => memoized(subjectFinder(subjects ?? [])));
  return ({ at }, isOld) => {
    const { subject, isSure } = finderIn((isOld ? then : now).get(at.file.path))(at);
    return { id: subject && ids.get(partners.get(subject) ?? subject), isSure };
  };
}

/**
 * The findings that the base did not have about the same pool or request. A moved line, a renamed file or another
 * figure in a message is not new.
 */
function newFindings(before: Snapshot, after: Snapshot, moves: Moves): Finding[] {
  const reword = wording(moves);
  const identify = identifier(before, after, moves);
  const keyOf = ({ rule, severity, at }: Finding, isOld: boolean, ...rest: string[]): string =>
    [rule, severity, (isOld && moves.get(at.file.path)) || at.file.path, ...rest].join("\0");
  const gist = ({ message }: Finding, isOld: boolean): string =>
    reword(message.replace(/ \(in clusters? "[^]*\)$/, ""), isOld).replace(/(?<![\w"])\d+(\.\d+)?/g, "");
  const marked = ({ at }: Finding): string =>
    squeezed({ ...at, end: Math.min(at.end, lineSpan(at.file, lineOf(at)).end) });
  const exact: Key<Finding> = (one, isOld) => keyOf(one, isOld, one.message, lineText(one.at));
  const reworded: Key<Finding> = (one, isOld) => keyOf(one, isOld, reword(one.message, isOld), lineText(one.at));
  const loose: Key<Finding> = (one, isOld) => keyOf(one, isOld, gist(one, isOld), marked(one));
  const partners = pairUp(before.findings, after.findings, [
    ...[exact, reworded, loose].map(
      (key): Key<Finding> =>
        (one, isOld) =>
          `${key(one, isOld)}\0${identify(one, isOld).id}`,
    ),
    // Where the subject is a guess on either side, an unchanged line is enough.
    (one, isOld) => (isOld && identify(one, isOld).isSure ? undefined : reworded(one, isOld)),
    (one, isOld) => (!isOld && identify(one, isOld).isSure ? undefined : reworded(one, isOld)),
  ]);
  // An inferred cluster's name may change with other files, but a fault that reaches a further cluster is news there.
  const known = new Set(before.clusters.map(({ name }) => name));
  const hasSpread = ({ clusters: now = [] }: Finding, { clusters: then }: Finding): boolean =>
    now.length > (then?.length ?? 1) || now.some((name) => known.has(name) && then?.includes(name) === false);
  return after.findings.filter((finding) => {
    const old = partners.get(finding);
    return !old || hasSpread(finding, old);
  });
}

function standingOf({ verdict, capacity }: Assessment): Standing {
  return { verdict, capacity: Number.isFinite(capacity) ? capacity : null };
}

/** The requests of both sides whose verdict or capacity differs. */
function movedVerdicts(before: Snapshot, after: Snapshot, moves: Moves): VerdictChange[] {
  type Row = { readonly cluster: string | undefined; readonly assessment: Assessment };
  const rowsOf = ({ clusters }: Snapshot): Row[] =>
    clusters.flatMap(({ name, assessments }) => assessments.map((assessment) => ({ cluster: name, assessment })));
  const reword = wording(moves);
  const keyOf = ({ assessment: { request } }: Row, isOld: boolean): string =>
    [
      request.engine,
      (isOld && moves.get(request.at.file.path)) || request.at.file.path,
      reword(`"${request.name}"`, isOld),
    ].join("\0");
  const rows = rowsOf(after).sort((a, b) => compareSpans(a.assessment.request.at, b.assessment.request.at));
  const partners = pairUp(rowsOf(before), rows, [
    (row, isOld) => `${keyOf(row, isOld)}\0${row.cluster}\0${lineText(inFile(row.assessment.request.at))}`,
    (row, isOld) => `${keyOf(row, isOld)}\0${row.cluster}`,
    keyOf,
  ]);
  return rows.flatMap((row) => {
    const old = partners.get(row);
    const [was, is] = [standingOf((old ?? row).assessment), standingOf(row.assessment)];
    if (was.verdict === is.verdict && was.capacity === is.capacity) return [];
    const { name, at } = row.assessment.request;
    return { request: name, path: at.file.path, cluster: row.cluster ?? null, before: was, after: is };
  });
}

/** What is known of a run's files, at one revision or now. */
interface Side extends Snapshot {
  readonly files: readonly { readonly path: string }[];
  readonly load: Loader;
}

/** How a run stands against its base revision. */
export interface BaseComparison {
  readonly base: NonNullable<Report["base"]>;
  readonly changes: readonly VerdictChange[];
  /** The base's own clusters. */
  readonly clusters: readonly Cluster[];
  /** Today's findings, the old among them. */
  readonly allFindings: readonly Finding[];
}

/** The base is read by its own config, but judged at today's levels: turning a rule on makes nothing new. */
async function settingsAt(fs: FileSystem, settings: Settings): Promise<Settings> {
  const { cwd, config } = settings;
  const own = config.path === undefined ? undefined : await loadConfig(cwd, config.path, fs).catch(() => undefined);
  const chosen = own ?? config;
  // A file that a cluster lists may be newer than the base.
  const exists = (pattern: string): boolean =>
    isGlob(pattern) || fs.kindOf(resolve(chosen.directory, pattern)) !== undefined;
  const clusters = chosen.clusters.map((cluster) => ({
    ...cluster,
    patterns: cluster.patterns.filter(({ value }) => exists(value)),
  }));
  return { ...settings, fs, config: { ...chosen, clusters } };
}

/** The run's targets as the base had them: one that is new may have had another name in its folder. */
function targetsAt(fs: FileSystem, targets: readonly string[], cwd: string): string[] {
  return targets.flatMap((target) => {
    const path = resolve(cwd, target);
    if (isGlob(target) || fs.kindOf(path)) return target;
    const folder = foldersUpFrom(path).find((each) => fs.kindOf(each) === "directory");
    const gone = folder === undefined ? [] : fs.list(folder).map(({ name }) => resolve(folder, name));
    return gone.filter((each) => !DISK.kindOf(each) && mayBeCode(each));
  });
}

/** Lints the base revision with `analyse`, and leaves of `current`'s findings those that are new. */
export async function compareWithBase(
  revision: string,
  targets: readonly string[],
  current: Side,
  settings: Settings,
  analyse: (targets: readonly string[], settings: Settings) => Promise<Side>,
): Promise<{ readonly findings: readonly Finding[]; readonly comparison: BaseComparison }> {
  const { cwd } = settings;
  const { fs, commit } = revisionFiles(resolve(cwd, targets[0] ?? "."), revision);
  const before = await analyse(targetsAt(fs, targets, cwd), await settingsAt(fs, settings));
  const onlyIn = (side: Side, other: FileSystem): SourceFile[] =>
    [...new Set([...side.files.map(({ path }) => path), ...side.findings.map(({ at }) => at.file.path)])]
      .map((path) => resolve(cwd, path))
      .flatMap((path) => (other.kindOf(path) ? [] : (side.load(path) ?? [])));
  const moves = movedFiles(onlyIn(before, settings.fs), onlyIn(current, fs));
  const findings = newFindings(before, current, moves);
  const existing = current.findings.length - findings.length;
  const base = { revision, commit, existing, cured: before.findings.length - existing };
  return {
    findings,
    comparison: {
      base,
      changes: movedVerdicts(before, current, moves),
      clusters: before.clusters,
      allFindings: current.findings,
    },
  };
}
