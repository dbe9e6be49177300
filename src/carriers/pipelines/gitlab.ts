// The jobs of a GitLab pipeline.
import { joinWords, madeWord, replaceIn, UNKNOWN, unknownWord, type Word } from "../../model/word.js";
import { interpolate } from "../../syntax/dotenv.js";
import type { Variable } from "../../syntax/shell/script.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedPipeline, type PipelineStep, variableOf, wordOf } from "./steps.js";

/** GitLab's own limit for `extends` and `!reference`. */
const DEEPEST = 10;
const MOST_LAYERS = 100;
const NOT_JOBS = new Set(["default", "variables", "workflow", "include", "stages", "spec"]);

function parentsOf(job: Node | undefined): string[] {
  const parents = nodeAt(job, "extends");
  return (parents?.kind === "scalar" ? [parents] : itemsOf(parents)).map((one) => String(scalarValue(one)));
}

/** A job over those that it extends; the last wins. Undefined stands for one in an included file. */
function layersOf(job: Node | undefined, root: Node): (Node | undefined)[] {
  const layers = [job];
  for (let index = 0; index < layers.length && layers.length < MOST_LAYERS; index++)
    layers.splice(
      index + 1,
      0,
      ...parentsOf(layers[index])
        .map((name) => nodeAt(root, name))
        .toReversed(),
    );
  return layers.toReversed();
}

/** Lists of lines may be nested, and `!reference [.job, script]` takes another job's. */
function linesOf(node: Node | undefined, root: Node, depth = 0): Word[] {
  if (node?.kind !== "sequence") return [wordOf(node) ?? []].flat();
  if (depth > DEEPEST) return [];
  if (!/!reference\s*$/.test(node.file.text.slice(Math.max(0, node.start - 20), node.start)))
    return node.items.flatMap((item) => linesOf(item, root, depth + 1));
  const target = nodeAt(root, ...node.items.map((item) => String(scalarValue(item))));
  // What an included file holds may set any variable, as a sourced script may.
  return target ? linesOf(target, root, depth + 4) : [madeWord(`source ${UNKNOWN}`, node)];
}

function environmentOf(layers: readonly (Node | undefined)[]): Map<string, Variable> {
  const environment = new Map<string, Variable>();
  const forget = (name: string): void => {
    const known = environment.get(name);
    if (known) environment.set(name, { ...known, value: unknownWord(known.at) });
  };
  for (const layer of layers) {
    if (!layer) [...environment.keys()].forEach(forget);
    for (const entry of entriesOf(nodeAt(layer, "variables")))
      environment.set(
        ...variableOf(entry, wordOf(nodeAt(entry.value, "value") ?? entry.value) ?? unknownWord(entry.key)),
      );
  }
  // Rules and a matrix give a variable other values.
  for (const layer of layers) {
    const rules = [...itemsOf(nodeAt(layer, "rules")), ...itemsOf(nodeAt(layer, "workflow", "rules"))];
    const blocks = [...rules.map((rule) => nodeAt(rule, "variables")), ...itemsOf(nodeAt(layer, "parallel", "matrix"))];
    for (const { name } of blocks.flatMap(entriesOf)) forget(name);
  }
  for (const [name, variable] of environment) {
    const lookup = (other: string): Word | undefined => {
      const value = environment.get(other)?.value;
      return value?.text.includes("$") ? undefined : value;
    };
    environment.set(name, { ...variable, value: interpolate(variable.value, lookup) });
  }
  return environment;
}

function stepsOf(job: Node, root: Node): PipelineStep[] {
  const layers = layersOf(job, root);
  const lines = (key: string): Word[] =>
    linesOf([root, nodeAt(root, "default"), ...layers].map((layer) => nodeAt(layer, key)).findLast(Boolean), root);
  const environment = environmentOf([root, ...layers]);
  // after_script has a shell of its own.
  return [[...lines("before_script"), ...lines("script")], lines("after_script")].flatMap((all) => {
    const text = all[0] && replaceIn(joinWords(all, "\n", all[0].at), /\$\[\[[^\n]{0,200}?\]\]/g, () => UNKNOWN);
    return text ? { text, environment } : [];
  });
}

export function extract(context: ReadContext): Promise<Carried[]> {
  // A component's inputs come first, in a document of their own.
  const root = context.parse(parseYaml).documents.at(-1);
  const jobs = entriesOf(root).filter(({ name, value }) => value.kind === "mapping" && !NOT_JOBS.has(name));
  const extended = new Set(jobs.flatMap(({ value }) => parentsOf(value)));
  const scripts = new Set(jobs.flatMap(({ name, value }) => (name.startsWith(".") ? [] : nodeAt(value, "script"))));
  // A hidden job is read by itself only if no job here takes it up.
  const own = jobs.filter(
    ({ name, value }) => !name.startsWith(".") || (!extended.has(name) && !scripts.has(nodeAt(value, "script"))),
  );
  return carriedPipeline(root ? own.flatMap(({ value }) => stepsOf(value, root)) : [], context);
}
