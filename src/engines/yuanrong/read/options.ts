// What an options object holds at a use: once for each way through the branches that set it, and for each choice of values.
import { lineOf, type Span } from "../../../model/source.js";
import { listOf } from "../../../model/wording.js";
import { formsOf } from "../../../value/forms.js";
import {
  type Condition,
  type Entry,
  type Mapping,
  mappingOf,
  type Node,
  type Unknown,
  unknownAt,
} from "../../../value/node.js";
import type { Affinity } from "./affinities.js";
import type { ConditionalStep, OptionsUse } from "./history.js";
import type { Field, Step } from "./steps.js";

export interface Options {
  readonly at: Span;
  /** What tells it from the other forms of its use, if there are any. */
  readonly form: string | undefined;
  /** It rests on several branches, which the program may never take together. */
  readonly mayNotOccur: boolean;
  readonly fields: ReadonlyMap<Field, Entry>;
  readonly custom: readonly Mapping[];
  readonly affinities: readonly Affinity[];
}

/** With more ways than this, what a branch sets is unknown. */
const MOST_WAYS = 16;

/** A value as a map of resources, as far as it can be read. */
export function toMap(node: Node): Mapping {
  if (node.kind === "mapping") return node;
  const open = node.kind === "unknown" ? node : unknownAt(node, "it is no map");
  // C++'s `{}` is an empty map too.
  const isEmpty = node.kind === "sequence" && node.items.length === 0 && !node.open;
  return { ...mappingOf(node, [], []), open: isEmpty ? undefined : open };
}

/** Without those that a later one undoes. */
function dropReplaced<One extends Step>(steps: readonly One[]): One[] {
  const last = new Map<Field, number>();
  for (const [index, { field, adds }] of steps.entries())
    if (!adds || (field !== "custom" && field !== "affinities")) last.set(field, index);
  return steps.filter(({ field }, index) => index >= (last.get(field) ?? 0));
}

/** The steps that run on each way through the branches, or undefined if there are too many ways. */
function listWays({ steps, conditions }: OptionsUse): ConditionalStep[][] | undefined {
  const ways: ConditionalStep[][] = [];
  const pending = [new Map(conditions.map((condition) => [condition, true]))];
  for (let decided; (decided = pending.pop());) {
    const taken: ReadonlyMap<Condition, boolean> = decided;
    // The two branches of an `if` exclude each other, and one of them runs.
    const holds = (one: Condition): boolean | undefined => {
      const sibling = one.among && [...taken].find(([other]) => other !== one && other.among === one.among);
      return taken.get(one) ?? (sibling && !sibling[1]);
    };
    const possible = steps.filter((step) => step.conditions.every((one) => holds(one) !== false));
    const open = possible.flatMap((step) => step.conditions).find((one) => holds(one) === undefined);
    if (open) pending.push(new Map(taken).set(open, false), new Map(taken).set(open, true));
    else ways.push(dropReplaced(possible));
    if (ways.length + pending.length > MOST_WAYS) return undefined;
  }
  const isSame = (a: readonly Step[], b: readonly Step[]): boolean =>
    a.length === b.length && a.every((step, i) => step === b[i]);
  return ways.filter((way, index) => ways.findIndex((other) => isSame(way, other)) === index);
}

function inDoubt(step: ConditionalStep): ConditionalStep {
  const value = unknownAt(step.value, "it is set in too many branches");
  return { ...step, value, affinities: step.affinities && [{ at: step.at }] };
}

function mergeResources(steps: readonly Step[]): Mapping[] {
  const entries = new Map<string, Entry>();
  let open: Unknown | undefined;
  for (const { value, adds } of steps) {
    const map = toMap(value);
    // The keys that cannot be read may replace those that are there.
    if (map.open && adds !== "missing")
      for (const entry of entries.values()) entries.set(entry.name, { ...entry, value: map.open });
    for (const entry of map.entries)
      if (adds !== "missing" || !entries.has(entry.name))
        entries.set(entry.name, adds === "missing" && open ? { ...entry, value: open } : entry);
    open ??= map.open;
  }
  return steps[0] ? [{ ...toMap(steps[0].value), entries: [...entries.values()], open }] : [];
}

function applySteps(steps: readonly Step[]): Pick<Options, "fields" | "custom" | "affinities"> {
  const plain = steps.filter(({ field }) => field !== "custom" && field !== "affinities");
  return {
    fields: new Map(plain.map(({ field, key, value }) => [field, { name: String(key.value), key, value }])),
    custom: mergeResources(steps.filter(({ field }) => field === "custom")),
    affinities: steps.flatMap(({ affinities }) => affinities ?? []),
  };
}

/** The forms that the options take at a use: at least one. */
export function listForms(use: OptionsUse): Options[] {
  const isCertain = ({ conditions }: ConditionalStep): boolean =>
    conditions.every((one) => use.conditions.includes(one));
  const ways = listWays(use) ?? [dropReplaced(use.steps.map((step) => (isCertain(step) ? step : inDoubt(step))))];
  return ways.flatMap((steps) => {
    const lines = steps.filter((step) => !isCertain(step)).map(({ at }) => `line ${lineOf(at)}`);
    const way =
      lines.length > 0 ? `the setting in ${listOf([...new Set(lines)])}` : "the settings outside its branches";
    return formsOf(steps.map(({ value }) => value)).map(({ label, choose }) => {
      const parts = [...(ways.length > 1 ? [way] : []), ...(label ? [label] : [])];
      const chosen = steps.map((step) => ({ ...step, value: choose(step.value) }));
      const form = parts.length > 0 ? listOf(parts) : undefined;
      return { at: use.at, form, mayNotOccur: ways.length > 2, ...applySteps(chosen) };
    });
  });
}
