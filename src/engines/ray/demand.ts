// From the resources that Ray's scheduler is given to the needs of one task.
import type { LabelRequirement } from "../../model/constraints.js";
import type { Recorder } from "../../model/fact.js";
import { ANY_CARD, type ChipMatcher, invalid, type Need, type Request, type Task } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import type { Fact } from "../../model/topic.js";
import { isVendor } from "../../model/triplet.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { explainUnknown, type Node, type Unknown, scalarValue } from "../../value/node.js";
import { amountIn, knownEntries, openingIn, type Stated } from "./amounts.js";

export const TYPE_PREFIX = "accelerator_type:";

/** What a task, an actor or a bundle asks for, under the scheduler's names. */
export interface Demand {
  readonly at: Span;
  readonly asks: ReadonlyMap<string, Stated>;
  /** Where it may ask for more than can be read. */
  readonly open?: Unknown;
  /** It is an actor that needs a CPU to start, and then holds none. */
  readonly idle?: boolean;
}

/** A bundle has no defaults. */
export function bundleDemand(map: Node): Demand {
  const asks = knownEntries(map).map((entry): [string, Stated] => [
    entry.name,
    amountIn({ entry, resource: entry.name, of: "request" }),
  ]);
  return { at: map, asks: new Map(asks), open: openingIn(map) };
}

/** The amounts that can be read. An idle actor's CPU is among them. */
export function knownAmounts({ asks, idle, at }: Demand): Map<string, Located<number>> {
  const known = new Map<string, Located<number>>(idle ? [["CPU", { value: 1, at }]] : []);
  for (const [name, ask] of asks)
    if (typeof ask.amount === "number") known.set(name, { value: ask.amount, at: ask.at });
  return known;
}

/** A node that is said to have "A100-80G" detects "A100" too, and the other way round it may be given that name. */
function cardOfType(type: string): ChipMatcher {
  const isVariant = (a: string, b: string): boolean => a.split(/[-_ ]/).includes(b);
  const matches = (model: string): boolean | undefined =>
    model === type || (isVariant(model, type) ? undefined : false);
  return { source: type, matchesAll: false, literal: true, matches };
}

export function unknownNeed(at: Span, reason: string): Need {
  return { kind: "unknown", at, reason };
}

/** Stands for a part of a request that cannot be read, and says why if the tree does. */
export function unreadNeed(subject: string, at: Span, unknown: Unknown | undefined): Need {
  return unknownNeed(at, unknown ? explainUnknown(subject, unknown) : `${subject} cannot be read statically`);
}

function toNeed(name: string, { amount, at, origin, unknown }: Stated, chip: ChipMatcher): Need | [] {
  if (typeof amount !== "number") return unreadNeed(`its amount of ${quote(name)}`, at, unknown);
  if (amount === 0) return [];
  if (name === "CPU") return { kind: "cpu", amount: Math.floor(amount * 1e4 + 1e-6) / 10, at, origin };
  if (name === "memory") return { kind: "memory", amount: Math.floor(amount) / 2 ** 20, at, origin };
  if (!isVendor(name)) return { kind: "named", name, amount, at, origin };
  const use = amount < 1 ? ({ kind: "share", share: amount } as const) : ({ kind: "whole", count: amount } as const);
  return { kind: "cards", vendor: name, chip: name === "GPU" ? chip : ANY_CARD, use, at, origin };
}

export function toTask({ at, asks, open, idle }: Demand): Task {
  const rest = new Map(asks);
  // A type that comes with GPUs is their model, which worker files and machine types state too.
  const typed = Number(asks.get("GPU")?.amount) > 0 && [...asks].find(([name]) => name.startsWith(TYPE_PREFIX));
  const model = typed && Number(typed[1].amount) <= 0.001 ? typed : undefined;
  if (model) rest.delete(model[0]);
  const chip = model ? cardOfType(model[0].slice(TYPE_PREFIX.length)) : ANY_CARD;
  const needs = [...rest].flatMap(([name, ask]) =>
    toNeed(name, model && name === "GPU" ? { ...ask, at: model[1].at } : ask, chip),
  );
  if (idle) needs.push({ kind: "cpu", amount: 0, toStart: 1000, at, origin: "for an actor to start" });
  if (open) needs.push(unreadNeed("some of its resources", open, open));
  return { at, needs };
}

/** The part of a request that says what it asks for. */
export type Body = Pick<Request, "tasks"> & Partial<Request>;

/** Some equal bundles of a group that a library makes. */
export interface Part {
  readonly count: number;
  /** Where the count is written. */
  readonly at: Span;
  readonly demand: Demand;
  /** As in "num_workers 10". */
  readonly text: string;
}

export function copiesOf(count: number, at: Span, amounts: Readonly<Record<string, number>>, text: string): Part {
  const asks = new Map(Object.entries(amounts).map(([name, amount]) => [name, { amount, at }]));
  return { count, at, demand: { at, asks }, text };
}

/** More bundles than this are judged as this many, which can only let a group pass. */
const MOST_BUNDLES = 2000;

/** What must all run at once, with the sum and how it comes about. A part of an unknown count stays unknown. */
export function toGroup(all: readonly Part[], assumption?: string): Body {
  const tasks = all.flatMap(({ count, demand }) =>
    Array<Task>(Math.min(count || Number(demand.open !== undefined), MOST_BUNDLES)).fill(
      toTask(count > 0 ? demand : { ...demand, asks: new Map() }),
    ),
  );
  const parts = all.filter(({ count }) => count > 0);
  const totals = ["CPU", "GPU"].flatMap((name) => {
    const total = parts.reduce(
      (sum, { count, demand }) => sum + count * (Number(demand.asks.get(name)?.amount) || 0),
      0,
    );
    return total > 0 ? `${formatNumber(total)} ${name}${total === 1 ? "" : "s"}` : [];
  });
  const [largest] = parts.toSorted((a, b) => b.count - a.count);
  const text = `${listOf(totals, "and") || "room"} (${parts.map((part) => part.text).join(" + ")})`;
  return { tasks, bundled: true, strategy: "PACK", counted: largest && { at: largest.at, text, assumption } };
}

/** Adds a need to each task. */
export function withNeed(body: Body, need: Need): Body {
  return { ...body, tasks: body.tasks.map((task) => ({ ...task, needs: [...task.needs, need] })) };
}

/** Runs a reader, and keeps the facts that it records. */
export function tracked<Result>(
  recorder: Recorder,
  read: (recorder: Recorder) => Result,
): { readonly result: Result; readonly facts: readonly Fact[] } {
  const facts: Fact[] = [];
  const result = read({
    record(topic, subject) {
      const fact = recorder.record(topic, subject);
      facts.push(fact);
      return fact;
    },
  });
  return { result, facts };
}

/** Makes a request invalid if a rule finds an error in one of some facts. */
export function refusedBy(facts: readonly Fact[]): Pick<Request, "refusal"> {
  return { refusal: { facts, becomes: { settled: invalid("Ray would refuse it") } } };
}

/** Runs a reader of a request. Ray refuses the request if there is an error in anything that it records. */
export function checked(recorder: Recorder, read: (recorder: Recorder) => Body): Body {
  const { result, facts } = tracked(recorder, read);
  return { ...result, ...refusedBy([...(result.refusal?.facts ?? []), ...facts]) };
}

/** A request that is made only under a condition. Not fitting is then a warning. */
export function assuming<Some extends Body>(body: Some, assumption: string): Some {
  const assumed = (task: Task): Task => ({ ...task, needs: task.needs.map((need) => ({ assumption, ...need })) });
  return { ...body, tasks: body.tasks.map(assumed) };
}

/** The options that say where something can run. */
export const SIZING = ["num_cpus", "num_gpus", "memory", "resources", "accelerator_type", "label_selector"];

const LABEL = String.raw`[a-zA-Z\d](?:[\w.-]{0,61}[a-zA-Z\d])?`;
const CONDITION = new RegExp(String.raw`^(!?)(?:(?:in)?\((${LABEL}(?:, ?${LABEL})*)\)|(${LABEL})?)$`);

/** `x`, `!x`, `in(x,y)` or `!in(x,y)`. Undefined for anything that Ray refuses. */
export function parseCondition(value: Node): Pick<LabelRequirement, "operator" | "values"> | undefined {
  const text = scalarValue(value);
  const match = typeof text === "string" && text !== "!" ? CONDITION.exec(text) : null;
  return match
    ? { operator: match[1] ? "NotIn" : "In", values: match[2]?.split(/, ?/) ?? [match[3] ?? ""] }
    : undefined;
}
