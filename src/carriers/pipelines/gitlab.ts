// The jobs of a GitLab pipeline, put together as its manual says.
import { memoized } from "../../model/lists.js";
import { baseName } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, UNKNOWN, unknownWord, type Word } from "../../model/word.js";
import { interpolate } from "../../syntax/dotenv.js";
import { parseOnce } from "../../syntax/parse-once.js";
import type { Variable } from "../../syntax/shell/script.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { mergeAll } from "../../value/merge.js";
import {
  entriesOf,
  type Entry,
  itemsOf,
  listIn,
  mappingOf,
  type Node,
  nodeAt,
  scalarValue,
  unknownAt,
} from "../../value/node.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { ProjectSurroundings } from "../surroundings.js";
import { carriedPipeline, combinations, type PipelineStep, wordIn } from "./steps.js";

/** GitLab's own limit for `extends` and `!reference`. */
const DEEPEST = 10;
const MOST_INCLUDED = 50;
const NOT_JOBS = new Set(["default", "variables", "workflow", "include", "stages", "spec"]);

function namesIn(node: Node | undefined): string[] {
  return listIn(node).map((one) => String(scalarValue(one)));
}

/** A file over the project's files that it includes. A component's inputs come first, in a document of their own. */
function withIncluded(root: Node | undefined, context: ReadContext, seen: Set<string>): Node | undefined {
  const included = listIn(nodeAt(root, "include")).map((item) => {
    const path = wordIn(nodeAt(item, "local") ?? item);
    const file = path && seen.size < MOST_INCLUDED ? context.load(replaceIn(path, /^\//g, () => "")) : undefined;
    if (!file || seen.has(file.absolutePath)) return undefined;
    return withIncluded(parseOnce(parseYaml, file).documents.at(-1), context, seen.add(file.absolutePath));
  });
  return mergeAll([...included, root], { standsAt: "upper" });
}

/** Gives a job, or another section, as GitLab puts it together. */
type Pipeline = (name: string) => Node | undefined;

function createPipeline(root: Node): Pipeline {
  const extended = new Map<string, Node | undefined>();
  const resolved = new Map<Node, Node>();

  /** A job over those that it extends. */
  function extend(name: string): Node | undefined {
    const job = nodeAt(root, name);
    if (!job || extended.has(name)) return extended.get(name);
    extended.set(name, undefined);
    const parents = listIn(nodeAt(job, "extends")).map(
      (parent) =>
        extend(String(scalarValue(parent))) ?? unknownAt(parent, "the job that it extends is in another project"),
    );
    // A parent that cannot be seen may replace what those before it set but their scripts, and nothing of those after it.
    const unseen = parents.findLastIndex(({ kind }) => kind === "unknown");
    const known = mergeAll(parents.filter(({ kind }) => kind !== "unknown"));
    const scripts = entriesOf(known).filter((entry) => entry.name.endsWith("script"));
    const layers =
      unseen < 0 ? parents : [parents[unseen], known && mappingOf(known, scripts, []), ...parents.slice(unseen + 1)];
    return extended.set(name, mergeAll([...layers, job], { standsAt: "upper" })).get(name);
  }

  /** Replaces each `!reference [.job, key]` by what it names. */
  function dereference(node: Node, depth: number): Node {
    const inner = (value: Node): Node =>
      resolved.get(value) ?? resolved.set(value, dereference(value, depth)).get(value) ?? value;
    if (node.kind === "mapping")
      return { ...node, entries: node.entries.map((one) => ({ ...one, value: inner(one.value) })) };
    if (node.kind !== "sequence") return node;
    if (!/!reference\s*$/.test(node.file.text.slice(Math.max(0, node.start - 40), node.start)))
      return { ...node, items: node.items.map(inner) };
    const [name = "", ...path] = namesIn(node);
    const target = depth < DEEPEST ? nodeAt(extend(name), ...path) : undefined;
    return target ? dereference(target, depth + 1) : unknownAt(node, "it refers to a job in another project");
  }

  return memoized((name) => {
    const job = extend(name);
    return job && dereference(job, 0);
  });
}

/** Lists of lines may be nested. What cannot be seen may set any variable, as a sourced script may. */
function linesIn(node: Node | undefined, depth = 0): Word[] {
  if (node?.kind === "unknown") return [madeWord(`source ${UNKNOWN}`, node)];
  if (node?.kind !== "sequence") return [wordIn(node) ?? []].flat();
  return depth > 3 ? [] : node.items.flatMap((item) => linesIn(item, depth + 1));
}

/** Whether a job takes a default or a global variable of this name. */
function inherits(job: Node, kind: "default" | "variables", name: string): boolean {
  const rule = nodeAt(job, "inherit", kind);
  return rule?.kind === "sequence" ? namesIn(rule).includes(name) : scalarValue(rule) !== false;
}

/** Each variable with the values that it may have. */
function variablesOf(
  job: Node,
  pipeline: Pipeline,
  isSetElsewhere: (entry: Entry) => boolean,
): Map<string, Variable[]> {
  const variables = new Map<string, Variable[]>();
  const valuesOf = (entry: Entry): Variable[] =>
    listIn(nodeAt(entry.value, "options") ?? nodeAt(entry.value, "value") ?? entry.value).map((node) => ({
      name: entry.name,
      at: entry.key,
      value: (isSetElsewhere(entry) ? undefined : wordIn(node)) ?? unknownWord(entry.key),
    }));
  const lay = (block: Node | undefined, isSure: boolean, takes: (name: string) => boolean = () => true): void => {
    const unseen = block?.kind === "unknown" ? block : block?.kind === "mapping" ? block.open : undefined;
    if (unseen)
      for (const [name, [first]] of variables)
        variables.set(name, first ? [{ ...first, value: unknownWord(first.at, false, unseen) }] : []);
    for (const entry of entriesOf(block).filter(({ name }) => takes(name))) {
      const before = isSure
        ? []
        : (variables.get(entry.name) ?? [{ name: entry.name, at: entry.key, value: unknownWord(entry.key) }]);
      variables.set(entry.name, [...before, ...valuesOf(entry)]);
    }
  };
  const layRules = (rules: Node | undefined, takes?: (name: string) => boolean): void => {
    const all = listIn(rules).flatMap(listIn);
    for (const rule of all) lay(rule.kind === "unknown" ? rule : nodeAt(rule, "variables"), false, takes);
  };
  const isInherited = (name: string): boolean => inherits(job, "variables", name);
  lay(pipeline("variables"), true, isInherited);
  layRules(nodeAt(pipeline("workflow"), "rules"), isInherited);
  lay(nodeAt(job, "variables") ?? (job.kind === "mapping" ? job.open : undefined), true);
  layRules(nodeAt(job, "rules"));
  const rows = itemsOf(nodeAt(job, "parallel", "matrix"));
  rows.forEach((row, index) =>
    lay(row, index === 0 && rows.every((other) => entriesOf(other).length === entriesOf(row).length)),
  );
  return variables;
}

/** Fills in the variables that refer to each other. */
function expandAll(variables: ReadonlyMap<string, Variable>): Map<string, Variable> {
  const done = new Map<string, Word | undefined>();
  const lookup = (name: string): Word | undefined => {
    const value = variables.get(name)?.value;
    if (value && !done.has(name)) done.set(name, undefined).set(name, interpolate(value, lookup));
    return done.get(name);
  };
  return new Map(
    Array.from(variables, ([name, one]) => [name, { ...one, value: lookup(name) ?? unknownWord(one.at) }]),
  );
}

function stepsOf(name: string, pipeline: Pipeline, isSetElsewhere: (entry: Entry) => boolean): PipelineStep[] {
  const job = pipeline(name);
  if (!job) return [];
  const byDefault = (key: string): Node | undefined => nodeAt(pipeline("default"), key) ?? pipeline(key);
  const lines = (key: string): Word[] =>
    linesIn(nodeAt(job, key) ?? (inherits(job, "default", key) ? byDefault(key) : undefined));
  const unknown = (one: Variable): Variable => ({ ...one, value: unknownWord(one.at) });
  const environments = combinations(variablesOf(job, pipeline, isSetElsewhere), unknown).map(expandAll);
  // after_script has a shell of its own.
  return [[...lines("before_script"), ...lines("script")], lines("after_script")].flatMap((all, index) => {
    const text = all[0] && replaceIn(joinWords(all, "\n", all[0].at), /\$\[\[[^\n]{0,200}?\]\]/g, () => UNKNOWN);
    return text ? environments.map((environment) => ({ text, environment, place: `${name}:${index}` })) : [];
  });
}

export function extract(context: ReadContext): Promise<Carried[]> {
  const { file } = context;
  const own = context.parse(parseYaml).documents.at(-1);
  const root = withIncluded(own, context, new Set([file.absolutePath]));
  if (!root) return Promise.resolve([]);
  const jobs = entriesOf(own).filter(({ name, value }) => value.kind === "mapping" && !NOT_JOBS.has(name));
  const extended = new Set(jobs.flatMap(({ value }) => namesIn(nodeAt(value, "extends"))));
  const scripts = new Set(jobs.flatMap(({ name, value }) => (name.startsWith(".") ? [] : nodeAt(value, "script"))));
  const isReferred = (name: string): boolean =>
    new RegExp(String.raw`!reference\s*\[\s*["']?${name.replace(/\W/g, "\\$&")}["']?\s*,\s*["']?\w*script`).test(
      file.text,
    );
  // A hidden job is read by itself only if no job here takes it up.
  const read = jobs.filter(
    ({ name, value }) =>
      !name.startsWith(".") || (!extended.has(name) && !scripts.has(nodeAt(value, "script")) && !isReferred(name)),
  );
  // A job's dotenv report outweighs the variables of later jobs, and a file that includes this one outweighs it.
  const reporters = entriesOf(root).filter(({ value }) => nodeAt(value, "artifacts", "reports", "dotenv"));
  const reported = reporters
    .flatMap(({ value }) => linesIn(nodeAt(value, "script")).map(({ text }) => text))
    .join("\n");
  const isIncluded = baseName(file) !== ".gitlab-ci.yml";
  const surroundings = new ProjectSurroundings(context);
  const isSetElsewhere = ({ name, key }: Entry): boolean =>
    (reporters.length > 0 && (reported.includes(`${name}=`) || !/\w=/.test(reported))) ||
    (isIncluded &&
      file.text.includes("$") &&
      surroundings.setsElsewhere(name, { ...key, start: 0, end: key.file.text.length }));
  const pipeline = createPipeline(root);
  const steps = read.flatMap(({ name }) => stepsOf(name, pipeline, isSetElsewhere));
  return carriedPipeline(steps, context);
}
