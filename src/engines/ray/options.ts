// The options of a task, an actor or a job's entry point, as Python, Serve's config and the command line give them.
import type { Recorder } from "../../model/fact.js";
import type { Hold, Request } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { UNKNOWN, type Word } from "../../model/word.js";
import { checkSettings } from "../../settings/check.js";
import type { Dialect } from "../../settings/table.js";
import { asUnknown } from "../../syntax/template.js";
import { type Entry, mappingOf, type Node, nodeAt, scalarOf, scalarValue, type Unknown } from "../../value/node.js";
import {
  amountIn,
  knownEntries,
  openingIn,
  OPTION_OF,
  optionOf,
  readAmount,
  readResources,
  type Stated,
  statedAt,
} from "./amounts.js";
import {
  type Body,
  bundleDemand,
  checked,
  type Demand,
  parseCondition,
  toTask,
  TYPE_PREFIX,
  unknownNeed,
  unreadNeed,
  withNeed,
} from "./demand.js";
import { OPTIONS } from "./settings.js";
import { type OptionHolder, REFERENCE } from "./topics.js";

/** Records what is written in one set of options, for the rules. */
export function recordOptions(
  options: Node,
  holder: OptionHolder,
  recorder: Recorder,
  dialect?: Partial<Dialect>,
): void {
  checkSettings(options, { ...OPTIONS[holder], ...dialect }, recorder);
  for (const [resource, option] of OPTION_OF) {
    const entry = statedAt(options, option);
    if (entry) readAmount({ entry, resource, of: "request" }, recorder);
  }
  const group = nodeAt(options, "label_selector", "ray.io/node-group");
  for (const value of (group && parseCondition(group)?.values) ?? [])
    recorder.record(REFERENCE, { kind: "worker group", value, at: group ?? options });
  readResources(statedAt(options, "resources")?.value, { of: "request", beside: optionOf }, recorder);
}

export function readDemand(options: Node, holder: OptionHolder, at: Span): Demand {
  const asks = new Map<string, Stated>();
  for (const [resource, option] of OPTION_OF) {
    const entry = statedAt(options, option);
    if (entry) asks.set(resource, amountIn({ entry, resource, of: "request" }));
  }
  const resources = statedAt(options, "resources")?.value;
  const plain = resources && bundleDemand(resources);
  for (const [name, ask] of plain?.asks ?? []) asks.set(name, ask);
  const type = statedAt(options, "accelerator_type");
  const unknownType = asUnknown(type?.value);
  if (type && !unknownType) asks.set(TYPE_PREFIX + String(scalarValue(type.value)), { amount: 0.001, at: type.key });
  const opening = openingIn(options);
  const idle = holder === "actor" && !opening && !resources && !type && asks.size === 0;
  if (!asks.has("CPU") && !opening && !idle) asks.set("CPU", { amount: 1, at, origin: "Ray's default" });
  return { at, asks, idle, open: opening ?? plain?.open ?? unknownType };
}

/** Keeps a request to the nodes that a `label_selector` allows. */
export function withSelector(body: Body, selector: Node | undefined): Body {
  if (!selector) return body;
  const entries = knownEntries(selector);
  const known = entries.flatMap(({ name, key, value }) => {
    const condition = parseCondition(value);
    return condition ? { key: name, at: key, ...condition } : [];
  });
  const chosen = known.length > 0 ? { ...body, choice: { pools: [], selector: known } } : body;
  const unread = openingIn(selector) ?? entries.map(({ value }) => asUnknown(value)).find(Boolean);
  const isWhole = selector.kind === "mapping" && !unread && known.length === entries.length;
  return isWhole ? chosen : withNeed(chosen, unreadNeed("its label selector", selector, unread));
}

/** One task or actor, on the nodes that its options allow. */
export function readOptions(options: Node, holder: OptionHolder, at: Span): Body {
  const body = { tasks: [toTask(readDemand(options, holder, at))] };
  const fallback = statedAt(options, "fallback_strategy");
  if (fallback) return withNeed(body, unknownNeed(fallback.key, "its fallback_strategy is not modelled"));
  return withSelector(body, statedAt(options, "label_selector")?.value);
}

/** Marks an entry point, until the graph says which program it holds its room for. */
export const ENTRY_POINT: readonly Hold[] = [];

/** `entries` have the names of a task's options. Undefined if there are none, as the entry point then reserves nothing. */
export function readEntryPoint(
  entries: readonly Entry[],
  at: Span,
  recorder: Recorder,
  open?: Unknown,
): Body | undefined {
  if (entries.length === 0 && !open) return undefined;
  const noCpu = { name: "num_cpus", key: scalarOf(at, "num_cpus"), value: scalarOf(at, 0) };
  const options = { ...mappingOf(at, [noCpu, ...entries], []), open };
  return checked(recorder, (own) => {
    recordOptions(options, "actor", own);
    return {
      ...readOptions(options, "actor", at),
      independent: true,
      holds: ENTRY_POINT,
      consequence: "the job would never start",
    };
  });
}

export const ELSEWHERE = "if its address leads to the project's cluster";

/** "auto" and an address on this machine say only that there is a cluster. */
export function parseDestination({ text, at }: Pick<Word, "text" | "at">): Pick<Request, "link" | "ifUnlinked"> {
  const host = /^(?:\w+:\/\/)?([^:/]*)/.exec(text)?.[1] ?? "";
  if (/^(auto|localhost|127\.0\.0\.1|0\.0\.0\.0)$/.test(host)) return {};
  return { link: host.includes(UNKNOWN) ? undefined : { kind: "address", host, at }, ifUnlinked: ELSEWHERE };
}
