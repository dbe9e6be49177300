// Placement groups, and the Serve deployments that may make them.
import type { Recorder } from "../../model/fact.js";
import { STRATEGIES, type Strategy } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { checkSettings } from "../../settings/check.js";
import type { Dialect } from "../../settings/table.js";
import { asUnknown, isUnknown } from "../../syntax/template.js";
import { itemsOf, mappingOf, type Node, scalarValue, toPlain, type Unknown } from "../../value/node.js";
import { isNamed, makerOf } from "../../value/program.js";
import { countAt, openingIn, readResources, statedAt } from "./amounts.js";
import {
  type Body,
  bundleDemand,
  type Demand,
  knownAmounts,
  toTask,
  unknownNeed,
  unreadNeed,
  withNeed,
} from "./demand.js";
import { readDemand, readOptions, recordOptions, withSelector } from "./options.js";
import { AUTO_DEPLOYMENT, DEPLOYMENT } from "./settings.js";
import { GROUP_MEMBER, GROUP_SHAPE, type GroupMember } from "./topics.js";

interface PlacementGroup {
  readonly bundles: Node;
  readonly strategy?: Node;
  /** A label selector for each bundle. */
  readonly selectors?: Node;
}

export function parseStrategy(node: Node | undefined): Strategy | undefined {
  return STRATEGIES.find((known) => known === scalarValue(node));
}

/** What an unknown strategy adds to a request of several bundles or workers. */
export function withStrategy(body: Body, strategy: Node | undefined): Body {
  const unread = asUnknown(strategy);
  if (unread) return withNeed(body, unreadNeed("its strategy", unread, unread));
  return { ...body, strategy: parseStrategy(strategy) ?? "PACK" };
}

/** Requests are kept to the same pools as a whole, so selectors count only if every bundle has the same. */
export function withSelectors(body: Body, selectors: Node | undefined, copies: number): Body {
  if (!selectors || scalarValue(selectors) === null) return body;
  const items = itemsOf(selectors);
  const kinds = new Set(items.map((item) => JSON.stringify(toPlain(item))));
  if (kinds.size === 1 && !unreadItems(selectors) && (items.length === copies || items.length === 1))
    return withSelector(body, items[0]);
  return withNeed(body, unknownNeed(selectors, "a label selector for each bundle is not modelled"));
}

/** Why a list may hold more than can be read, if it may. */
function unreadItems(list: Node): Unknown | undefined {
  return list.kind === "sequence" ? (list.open ?? list.items.map(asUnknown).find(Boolean)) : asUnknown(list);
}

export function readGroup({ bundles, strategy, selectors }: PlacementGroup, recorder: Recorder): Body {
  recorder.record(GROUP_SHAPE, { bundles, strategy });
  // Ray refuses an empty list, so however often a bundle is repeated, it is there.
  const repeated = bundles.kind === "sequence" && bundles.items.length === 0 ? bundles.after?.slice(-1) : undefined;
  const items = repeated ?? itemsOf(bundles);
  const maps = items.filter((item) => item.kind === "mapping");
  // `[bundle] * 8` repeats one node.
  for (const map of new Set(maps)) readResources(map, { of: "request" }, recorder);
  const known = maps.map((map) => toTask(bundleDemand(map)));
  const unknown = unreadItems(bundles);
  const unread = { at: bundles, needs: [unreadNeed("some of its bundles", bundles, unknown)] };
  const isWhole = maps.length > 0 && maps.length === items.length && !unknown;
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
  if (offered.length === 0 || unreadItems(bundles) || !offered.every(isRead)) return;
  recorder.record(GROUP_MEMBER, { ...member, asks: knownAmounts(demand), bundles: offered.map(knownAmounts), group });
}

/** The options that say how much a deployment takes. */
export const DEPLOYMENT_SIZING = ["ray_actor_options", "placement_group_bundles", "num_replicas", "autoscaling_config"];

/** A deployment's `autoscaling_config`, whether it is a dict or an `AutoscalingConfig`. */
function findScaling(deployment: Node): Node | undefined {
  const scaling = statedAt(deployment, "autoscaling_config")?.value;
  const maker = makerOf(scaling);
  return maker && isNamed(maker.callee, /^ray\.serve\..*AutoscalingConfig$/) ? maker.keywords : scaling;
}

/** Records the options of a deployment that are wrong whatever is laid over them. */
export function recordDeployment(deployment: Node, recorder: Recorder, dialect?: Partial<Dialect>): void {
  const options = statedAt(deployment, "ray_actor_options")?.value;
  if (options) recordOptions(options, "replica", recorder, dialect);
  if (deployment.kind !== "mapping") return;
  const count = statedAt(deployment, "num_replicas")?.value;
  const mayBeAuto = isUnknown(count) || scalarValue(count) === "auto" || openingIn(deployment);
  const entries = deployment.entries.map((entry) =>
    entry.name === "autoscaling_config" ? { ...entry, value: findScaling(deployment) ?? entry.value } : entry,
  );
  checkSettings({ ...deployment, entries }, { ...(mayBeAuto ? AUTO_DEPLOYMENT : DEPLOYMENT), ...dialect }, recorder);
}

export function countReplicas(deployment: Node): Partial<Body> {
  const scaling = findScaling(deployment);
  const least = countAt(scaling, "min_replicas")?.value ?? countAt(deployment, "num_replicas")?.value ?? 1;
  return {
    replicas: Math.max(1, least),
    ...(least === 0 && { independent: true, holds: [] }),
    ...(scaling && { elastic: true, growsTo: countAt(scaling, "max_replicas")?.value }),
  };
}

export function readDeployment(deployment: Node, name: string, at: Span, recorder: Recorder): Body {
  const options = statedAt(deployment, "ray_actor_options")?.value ?? openingIn(deployment) ?? mappingOf(at, [], []);
  const count = { ...countReplicas(deployment), consequence: "its replicas would never start" };
  const bundles = statedAt(deployment, "placement_group_bundles");
  if (!bundles) {
    const { tasks, ...rest } = readOptions(options, "replica", at);
    const mostPerWorker = countAt(deployment, "max_replicas_per_node")?.value || undefined;
    return { ...rest, ...count, tasks: tasks.map((task) => ({ ...task, mostPerWorker })) };
  }
  const demand = readDemand(options, "replica", at);
  if (knownAmounts(demand).size > 0)
    recordMember({ name, firstOnly: true }, demand, bundles.value, bundles.key, recorder);
  const strategy = statedAt(deployment, "placement_group_strategy")?.value;
  const selectors = statedAt(deployment, "placement_group_bundle_label_selector")?.value;
  return { ...readGroup({ bundles: bundles.value, strategy, selectors }, recorder), ...count };
}
