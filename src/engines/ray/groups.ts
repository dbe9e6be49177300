// Placement groups, which Serve and Tune make too.
import type { Recorder } from "../../model/fact.js";
import { STRATEGIES, type Strategy } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { itemsOf, type Node, scalarValue, toPlain } from "../../value/node.js";
import { readResources } from "./amounts.js";
import { type Body, bundleDemand, type Demand, knownAmounts, taskOf, unknownNeed, withNeed } from "./demand.js";
import { withSelector } from "./options.js";
import { GROUP_MEMBER, GROUP_SHAPE, type GroupMember } from "./topics.js";
import { isUnknown } from "./values.js";

export interface PlacementGroup {
  readonly bundles: Node;
  readonly strategy?: Node;
  /** A label selector for each bundle. */
  readonly selectors?: Node;
}

export function strategyOf(node: Node | undefined): Strategy | undefined {
  return STRATEGIES.find((known) => known === scalarValue(node));
}

/** What an unknown strategy adds to a request of several bundles or workers. */
export function withStrategy(body: Body, strategy: Node | undefined): Body {
  if (strategy && isUnknown(strategy))
    return withNeed(body, unknownNeed(strategy, "its strategy cannot be read statically"));
  return { ...body, strategy: strategyOf(strategy) ?? "PACK" };
}

/** Requests are kept to the same pools as a whole, so selectors count only if every bundle has the same. */
export function withSelectors(body: Body, selectors: Node | undefined, copies: number): Body {
  if (!selectors || scalarValue(selectors) === null) return body;
  const items = itemsOf(selectors);
  const kinds = new Set(items.map((item) => JSON.stringify(toPlain(item))));
  if (kinds.size === 1 && (items.length === copies || items.length === 1)) return withSelector(body, items[0]);
  return withNeed(body, unknownNeed(selectors, "a label selector for each bundle is not modelled"));
}

export function readGroup({ bundles, strategy, selectors }: PlacementGroup, recorder: Recorder): Body {
  recorder.record(GROUP_SHAPE, { bundles, strategy });
  const items = itemsOf(bundles);
  const maps = items.filter((item) => item.kind === "mapping");
  // `[bundle] * 8` repeats one node.
  for (const map of new Set(maps)) readResources(map, { of: "request" }, recorder);
  const known = maps.map((map) => taskOf(bundleDemand(map)));
  const unread = { at: bundles, needs: [unknownNeed(bundles, "its bundles cannot all be read statically")] };
  const isWhole = maps.length > 0 && maps.length === items.length;
  const body = { tasks: isWhole ? known : [...known, unread], bundled: true };
  return withSelectors(withStrategy(body, strategy), selectors, items.length);
}

/** Records that something is to run inside a group, if all of the group's bundles can be read. */
export function recordMember(
  member: Pick<GroupMember, "name" | "firstOnly">,
  demand: Demand,
  bundles: Node,
  group: Span,
  recorder: Recorder,
): void {
  const offered = [...new Set(itemsOf(bundles))].map(bundleDemand);
  const isRead = ({ open, asks }: Demand): boolean =>
    !open && [...asks.values()].every(({ amount }) => typeof amount === "number");
  if (offered.length === 0 || !offered.every(isRead)) return;
  recorder.record(GROUP_MEMBER, { ...member, asks: knownAmounts(demand), bundles: offered.map(knownAmounts), group });
}
