// What keeps pods off nodes beside their size: selectors, taints, DaemonSets, and what the files cannot settle.
import { textAt } from "../../../carriers/templates/unknowns.js";
import { obstacleTo } from "../../../model/constraints.js";
import type { Pool } from "../../../model/pool.js";
import { type Need, needsOn } from "../../../model/request.js";
import { quote } from "../../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { itemsOf, type Node, nodeAt } from "../../../value/node.js";
import type { Admission } from "../admission.js";
import { isUnlisted, podsOn, resourceOf, sumDemand } from "../demand.js";
import { namespaceOf, type PodSet } from "../pods.js";
import { findQueue } from "../queues/find.js";
import { REQUIRED } from "../schema/placement.js";
import type { ExcludedPods, NodeObstacle } from "../topics.js";
import { CORDON, PASSING_TAINT, readConstraints } from "./constraints.js";
import type { NodeView } from "./topology.js";

/** From the nearest miss to the farthest. */
const OBSTACLES: readonly NodeObstacle[] = ["device taint", "cordon", "unready", "taint", "selector"];

function obstacleOn(node: Pool, { constraints }: NodeView, needs: readonly Need[]): NodeObstacle | undefined {
  const obstacle = obstacleTo(constraints, node);
  if (obstacle !== "taint") return obstacle;
  const devices = needsOn({ at: node.at, needs }, node).map(resourceOf);
  const kinds = (node.taints ?? [])
    .filter((taint) => obstacleTo({ tolerations: constraints.tolerations }, { taints: [taint] }))
    .map(({ key }): NodeObstacle => {
      if (PASSING_TAINT.test(key)) return key === CORDON.key ? "cordon" : "unready";
      return devices.includes(key) ? "device taint" : "taint";
    });
  return OBSTACLES.findLast((kind) => kinds.includes(kind));
}

/**
 * Why pods that fit no node are not for that reason unplaceable: no node takes them at all, or one that is large enough
 * is closed to them only for a while, or only on some clusters.
 */
export function explainExclusion(pods: PodSet, view: NodeView, needs: readonly Need[]): ExcludedPods | undefined {
  if (view.nodes.some((node) => view.room(node) > 0)) return undefined;
  const misses = view.nodes.map((node) => ({
    node,
    obstacle: obstacleOn(node, view, needs),
    fits: podsOn(node, needs) > 0,
  }));
  const othersTooSmall = misses.some(({ obstacle }) => !obstacle);
  const lasting: readonly NodeObstacle[] = pods.partial ? ["selector"] : ["selector", "taint"];
  for (const fitting of othersTooSmall ? [true] : [true, false]) {
    for (const obstacle of OBSTACLES.filter((kind) => !othersTooSmall || !lasting.includes(kind))) {
      const miss = misses.find((one) => one.obstacle === obstacle && one.fits === fitting);
      if (miss) return { pods, node: miss.node, obstacle, othersTooSmall };
    }
  }
  return undefined;
}

/** Takes one pod's needs off a node. */
function subtractNeeds(node: Pool, needs: readonly Need[]): Pool {
  const resources = new Map(node.resources);
  for (const need of needs) {
    const name = resourceOf(need) ?? "";
    const offer = resources.get(name);
    if (typeof offer?.amount !== "number" || !("amount" in need)) continue;
    resources.set(name, { ...offer, amount: offer.amount - need.amount, origin: "beside its DaemonSets" });
  }
  return { ...node, resources };
}

/** What is left of nodes when each DaemonSet has its pod on those that take it. */
export function besideDaemons(nodes: readonly Pool[], daemons: readonly Admission[]): readonly Pool[] {
  // Overlays and environments repeat a DaemonSet, which runs once.
  const distinct = new Map(daemons.toReversed().map((one) => [`${namespaceOf(one.pods)}/${one.pods.name}`, one]));
  let left = nodes;
  for (const { pods, spec, placedSize, unusable } of [...distinct.values()].reverse()) {
    if (unusable) continue;
    const constraints = readConstraints(spec, true);
    const demand = sumDemand(spec, placedSize, pods.at);
    left = left.map((node) => {
      const needs = demand.filter((need) => !isUnlisted(need, node));
      return obstacleTo(constraints, node) || podsOn(node, needs) < 1 ? node : subtractNeeds(node, needs);
    });
  }
  return left;
}

function hasPlaceholder(node: Node | undefined): boolean {
  if (node?.kind === "sequence" && node.open) return true;
  if (node?.kind === "mapping")
    return (
      node.open !== undefined || node.entries.some(({ name, value }) => isPlaceholder(name) || hasPlaceholder(value))
    );
  return isUnknown(node) || itemsOf(node).some(hasPlaceholder);
}

export const VOLUME_CLAIMS = "its volume claims may tie it to certain nodes";

const PLACEMENT_FIELDS = ["nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"];

/** Something that may keep pods Pending on a node with room for them, and that the files cannot settle. */
export function unmodelledIn({ pods, spec, missingRuntime, queued }: Admission): string | undefined {
  const has = (...path: string[]): boolean => itemsOf(nodeAt(spec, ...path)).length > 0;
  const scheduler = textAt(spec, "schedulerName") || "default-scheduler";
  const claims =
    itemsOf(nodeAt(spec, "volumes")).some((one) => nodeAt(one, "persistentVolumeClaim") ?? nodeAt(one, "ephemeral")) ||
    itemsOf(nodeAt(pods.owner?.node, "spec", "volumeClaimTemplates")).length > 0;
  const queue = queued ? undefined : findQueue(pods);
  const unread = PLACEMENT_FIELDS.find((field) => hasPlaceholder(nodeAt(spec, field)));
  const reasons = [
    pods.unseen,
    pods.unmodelled,
    unread && `its ${unread} cannot be read statically`,
    missingRuntime &&
      `its RuntimeClass ${quote(missingRuntime)}, which may add overhead and selectors, is not in the run`,
    scheduler !== "default-scheduler" &&
      !(queued && scheduler === "volcano") &&
      `the scheduler ${quote(scheduler)} has rules of its own`,
    queue && `${queue.system} decides when it starts`,
    has("schedulingGates") && "its scheduling gates hold it until something lifts them",
    has("resourceClaims") && "its resource claims depend on devices that a node list does not show",
    has("affinity", "podAffinity", REQUIRED) && "its pod affinity depends on where other pods run",
    claims && VOLUME_CLAIMS,
  ];
  return reasons.find((reason) => typeof reason === "string" && reason !== "") || undefined;
}
