// A platform's API is written as JSON, YAML, command-line options or Python, each with its own spelling of the keys.
// All become one tree, whose fields are read here, and whose clusters and jobs are gathered here.
import type { Outcome } from "../../../carriers/reader.js";
import type { Recorder } from "../../../model/fact.js";
import { LIMITS } from "../../../model/limits.js";
import { type SourceFile, type Span, stem } from "../../../model/source.js";
import { fold } from "../../../model/spelling.js";
import { madeWord, type Word } from "../../../model/word.js";
import type { Environment } from "../../../syntax/shell/script.js";
import { entriesOf, type Entry, type Node, scalarValue } from "../../../value/node.js";
import {
  explainOpen,
  onlyWhen,
  SIZES_NOTHING,
  type SparkLayer,
  type SparkSetting,
  splitChoices,
  toSettings,
} from "../conf/setting.js";
import { argumentsIn, readSubmission, recordLaunch, wordOf } from "../read/launch.js";
import { asksForResources, type Submission } from "../submission.js";
import { DESCRIBED, type ManagedCluster, type ManagedJob, type NodeGroup, SUBMISSION } from "../topics.js";

/** The entry under the first of some names, which are in lower case with no separators. */
export function entryOf(node: Node | undefined, ...names: readonly string[]): Entry | undefined {
  return entriesOf(node).find(({ name, value }) => names.includes(fold(name)) && scalarValue(value) !== null);
}

export function field(node: Node | undefined, ...names: readonly string[]): Node | undefined {
  return entryOf(node, ...names)?.value;
}

export function wordIn(node: Node | undefined, ...names: readonly string[]): Word | undefined {
  const value = field(node, ...names);
  return value && wordOf(value);
}

export function countIn(node: Node | undefined, ...names: readonly string[]): number | undefined {
  const text = wordIn(node, ...names)?.value ?? "";
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

/** A list's items. Anything else is a list of one. */
export function listIn(node: Node | undefined, ...names: readonly string[]): readonly Node[] {
  const value = field(node, ...names);
  if (value?.kind !== "sequence") return value ? [value] : [];
  return value.open ? [...value.items, value.open, ...(value.after ?? [])] : value.items;
}

/** The program that a job starts, under the names that the APIs, commands and operators have for its parts. */
export function programIn(job: Node | undefined): Pick<Submission, "file" | "mainClass" | "args"> {
  const files = ["mainpythonfileuri", "mainjarfileuri", "mainrfileuri", "queryfileuri", "application", "file", "main"];
  const args = argumentsIn(field(job, "args", "arguments", "applicationargs", "appargs"));
  return { file: wordIn(job, ...files), mainClass: wordIn(job, "mainclass", "javaclass", "classname"), args };
}

/** The first of some names that can be read, or else the file's. */
export function nameIn(node: Node | undefined, at: Span, ...names: readonly string[]): string {
  return names.map((name) => wordIn(node, name)?.value).find(Boolean) ?? stem(at.file);
}

/** A layer that may set anything, if a value is no mapping or has keys that cannot be read. */
export function unreadLayer(node: Node | undefined): SparkLayer {
  const isUnread = ({ key }: Entry): boolean => !wordOf(key).value && !SIZES_NOTHING.test(wordOf(key).text);
  const unread = node?.kind === "mapping" ? (node.open ?? node.entries.find(isUnread)?.key) : node;
  return { settings: [], open: unread && scalarValue(unread) !== null ? explainOpen(unread) : undefined };
}

/** The settings of an entry, whose text may hold a platform's placeholders. */
export function makeSettings(key: string, entry: Entry, name = key): SparkSetting[] {
  return toSettings(key, entry, name, (value) => (typeof scalarValue(value) === "string" ? wordOf(value) : value));
}

/** A mapping of properties. With a `prefix`, only the keys that have it count, and they lose it. */
export function layerIn(properties: Node | undefined, prefix = /^/): SparkLayer {
  const each = (properties ? splitChoices(properties) : []).map(({ value: mapping, when }) => {
    const own = entriesOf(mapping).filter(({ name, key }) => prefix.test(name) && wordOf(key).value);
    // Where a condition decides which further keys it has, they are the choices of what leaves it open.
    const rest =
      mapping.kind === "mapping" && mapping.open?.choices ? layerIn(mapping.open, prefix) : unreadLayer(mapping);
    const settings = [...own.flatMap((entry) => makeSettings(entry.name.replace(prefix, ""), entry)), ...rest.settings];
    return { settings: settings.map((one) => onlyWhen(one, when)), open: rest.open };
  });
  return { settings: each.flatMap(({ settings }) => settings), open: each.find(({ open }) => open)?.open };
}

/** A copy of a tree, with each node that `replace` gives another for left at that. */
export function replaceNodes(root: Node, replace: (node: Node) => Node | undefined): Node {
  const done = new Map<Node, Node>();
  const visit = (node: Node, depth: number): Node => {
    let copy = done.get(node) ?? replace(node);
    if (!copy && depth < LIMITS.depth) {
      if (node.kind === "sequence") copy = { ...node, items: node.items.map((item) => visit(item, depth + 1)) };
      if (node.kind === "mapping")
        copy = { ...node, entries: node.entries.map((entry) => ({ ...entry, value: visit(entry.value, depth + 1) })) };
    }
    done.set(node, copy ?? node);
    return copy ?? node;
  };
  return visit(root, 0);
}

/** What a platform's own spark-submit makes of some arguments. */
export function makeLaunch(args: readonly Word[], at: Span, recorder: Recorder): Submission {
  const program = "spark-submit";
  return {
    ...readSubmission({ program, name: madeWord(program, at), args, environment: new Map() }, recorder),
    scope: "partial",
  };
}

/** Gathers the clusters and jobs of one source. */
export class Found {
  readonly clusters: ManagedCluster[] = [];
  readonly jobs: ManagedJob[] = [];
  /** EMR's groups that are written apart from their cluster. */
  readonly groups: NodeGroup[] = [];
  readonly parts: SourceFile[] = [];
  /** Whether it has more than those, and whether that leaves settings which are not read. */
  other: "read" | "partly" | undefined;

  constructor(readonly recorder: Recorder) {}

  /** Records a launch that no platform runs. */
  launch(submission: Submission, environment?: Environment): void {
    this.recorder.record(SUBMISSION, submission);
    recordLaunch(submission, this.recorder, environment);
    if (mayAsk(submission)) this.other = "read";
  }

  /** The source is of the given kind, if there was anything to check. */
  record(kind: string): Outcome {
    const { jobs, groups, parts, recorder } = this;
    const grows = ({ service, groups: own }: ManagedCluster): boolean => service === "emr" && own.length > 0;
    const grown = new Map<unknown, ManagedCluster>(
      this.clusters.map((one) => [one, grows(one) ? { ...one, groups: [...one.groups, ...groups] } : one]),
    );
    const clusters = [...grown.values()];
    if (groups[0] && !this.clusters.some(grows))
      clusters.push({ service: "emr", name: stem(groups[0].at.file), at: groups[0].at, groups, layers: [] });
    const placed = jobs.map((job) => ({ ...job, cluster: grown.get(job.cluster) ?? job.cluster }));
    if (clusters.length + jobs.length > 0) recorder.record(DESCRIBED, { clusters, jobs: placed, parts });
    for (const { submission } of jobs) recordLaunch(submission, recorder);
    const hasSizes = clusters.some((one) => one.groups[0] ?? one.yarn?.settings[0] ?? asksForResources(one));
    if (hasSizes || this.other === "read" || jobs.some(({ submission }) => mayAsk(submission))) return { kind };
    return this.other && { kind, partly: true };
  }
}

function mayAsk(submission: Submission): boolean {
  return asksForResources(submission) || submission.file !== undefined || submission.layers.some(({ open }) => open);
}
