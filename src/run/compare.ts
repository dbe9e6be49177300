import type { Assessment } from "../model/assessment.js";
import type { Finding } from "../model/finding.js";
import { append, memoized } from "../model/lists.js";
import type { Standing, VerdictChange } from "../model/report.js";
import { compareSpans, inFile, lineOf, lineSpan, type Span, textOf } from "../model/source.js";
import type { Cluster } from "./cluster.js";
import { type Subject, subjectFinder, subjectsByPath } from "./subjects.js";

/** One side of a comparison with a base revision. */
export interface Snapshot {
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
export function newFindings(before: Snapshot, after: Snapshot, moves: Moves): Finding[] {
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
export function movedVerdicts(before: Snapshot, after: Snapshot, moves: Moves): VerdictChange[] {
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
