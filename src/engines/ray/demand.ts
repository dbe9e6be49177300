// From the resources that Ray's scheduler is given to the needs of one task.
import type { Recorder } from "../../model/fact.js";
import { ANY_CARD, type ChipMatcher, invalid, type Need, type Request, type Task } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import type { Fact } from "../../model/topic.js";
import { isVendor } from "../../model/triplet.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { isUnknown } from "../../syntax/template.js";
import { type Entry, explainUnknown, type Node, scalarValue, type Unknown } from "../../value/node.js";
import { openingIn, readResources, type Stated, TYPE_PREFIX } from "./amounts.js";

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
export function bundleDemand(map: Node, recorder: Recorder): Demand {
  return { at: map, asks: readResources(map, "request", recorder), open: openingIn(map) };
}

/** Adds the resource that stands for an `accelerator_type`. */
export function withType(asks: Map<string, Stated>, type: Entry | undefined): Map<string, Stated> {
  if (!type || isUnknown(type.value)) return asks;
  return asks.set(TYPE_PREFIX + String(scalarValue(type.value)), { amount: 0.001, at: type.key });
}

/** A node that is said to have "A100-80G" detects "A100" too, and the other way round it may be given that name. */
function cardOfType(type: string): ChipMatcher {
  const isVariant = (a: string, b: string): boolean => a.split(/[-_ ]/).includes(b);
  const matches = (model: string): boolean | undefined =>
    model === type || (isVariant(model, type) ? undefined : false);
  return { source: type, matchesAll: false, literal: true, matches };
}

function toNeed(name: string, { amount, unknown, at, origin, assumption }: Stated, chip: ChipMatcher): Need | [] {
  if (typeof amount !== "number")
    return { kind: "unknown", at, reason: explainUnknown(`its amount of ${quote(name)}`, unknown) };
  if (amount === 0) return [];
  const basis = { at, origin, ...(assumption && { assumption }) };
  if (name === "CPU") return { kind: "cpu", amount: Math.floor(amount * 1e4 + 1e-6) / 10, ...basis };
  if (name === "memory") return { kind: "memory", amount: Math.floor(amount) / 2 ** 20, ...basis };
  if (!isVendor(name)) return { kind: "named", name, amount, ...basis };
  const use = amount < 1 ? ({ kind: "share", share: amount } as const) : ({ kind: "whole", count: amount } as const);
  return { kind: "cards", vendor: name, chip: name === "GPU" ? chip : ANY_CARD, use, ...basis };
}

/** `unread` says why it asks for more than its demand shows. */
export function toTask(
  { at, asks, open, idle }: Demand,
  unread = open && explainUnknown("some of its resources", open),
): Task {
  // A type that comes with GPUs is their model, which worker files and machine types state too.
  const isModel = ([name, { amount }]: [string, Stated]): boolean =>
    name.startsWith(TYPE_PREFIX) && Number(amount) <= 0.001;
  const [type, model] = (Number(asks.get("GPU")?.amount) > 0 && [...asks].find(isModel)) || [];
  const chip = type ? cardOfType(type.slice(TYPE_PREFIX.length)) : ANY_CARD;
  const needs = [...asks].flatMap(([name, ask]) =>
    name === type ? [] : toNeed(name, model && name === "GPU" ? { ...ask, at: model.at } : ask, chip),
  );
  if (idle) needs.push({ kind: "cpu", amount: 0, toStart: 1000, at, origin: "for an actor to start" });
  if (unread) needs.push({ kind: "unknown", at: open ?? at, reason: unread });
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

/** Bundles with one of a resource each. */
export function copiesOf(count: number, at: Span, resource: string, text: string): Part {
  return { count, at, demand: { at, asks: new Map([[resource, { amount: 1, at }]]) }, text };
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

/** Adds something that cannot be judged to each task. */
export function withUnknown(body: Body, at: Span, reason: string): Body {
  const need = { kind: "unknown", at, reason } as const;
  return { ...body, tasks: body.tasks.map((task) => ({ ...task, needs: [...task.needs, need] })) };
}

/** Runs some checks, and keeps the facts that they record. */
export function tracked(recorder: Recorder, check: (recorder: Recorder) => void): Fact[] {
  const facts: Fact[] = [];
  const record: Recorder["record"] = (topic, subject) => {
    const fact = recorder.record(topic, subject);
    facts.push(fact);
    return fact;
  };
  check({ record });
  return facts;
}

/** Runs a reader of a request. Ray refuses the request if there is an error in what that records, or in some earlier facts. */
export function checked(recorder: Recorder, read: (recorder: Recorder) => Body, earlier: readonly Fact[] = []): Body {
  let body: Body = { tasks: [] };
  const facts = [...earlier, ...tracked(recorder, (own) => (body = read(own)))];
  return { ...body, refusal: { facts, becomes: { settled: invalid("Ray would refuse it") } } };
}

/** A request that is made only under a condition. Not fitting is then a warning. */
export function assuming<Some extends Body>(body: Some, assumption: string): Some {
  const assumed = (task: Task): Task => ({ ...task, needs: task.needs.map((need) => ({ assumption, ...need })) });
  return { ...body, tasks: body.tasks.map(assumed) };
}
