// Asks the nodes for room for a set of pods, and says what else keeps the pods off them.
import { textAt } from "../../carriers/templates/unknowns.js";
import { type Constraints, type LabelRequirement, obstacleTo, type Toleration } from "../../model/constraints.js";
import type { Recorder } from "../../model/fact.js";
import type { Pool } from "../../model/pool.js";
import { type Need, needsOn, type Request } from "../../model/request.js";
import { plural, quote } from "../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { itemsOf, type Node, nodeAt } from "../../value/node.js";
import type { Admission } from "./admission.js";
import {
  assessTopology,
  CORDON,
  NAME,
  type NodeView,
  PASSING_TAINT,
  readConstraints,
  spreadLabels,
} from "./constraints.js";
import { isUnlisted, POD_SLOTS, podsOn, resourceOf, sumDemand, widened } from "./demand.js";
import { mostPods, namespaceOf, type PodSet, VOLUME_CLAIMS } from "./pods.js";
import { findQueue } from "./queues/find.js";
import { REQUIRED } from "./schema.js";
import { EXCLUDED_PODS, type ExcludedPods, type NodeObstacle } from "./topics.js";

/** From the nearest miss to the farthest. */
const NEAREST: readonly NodeObstacle[] = ["device taint", "cordon", "unready", "taint", "selector"];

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
  return NEAREST.findLast((kind) => kinds.includes(kind));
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
    for (const obstacle of NEAREST.filter((kind) => !othersTooSmall || !lasting.includes(kind))) {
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

/** The nodes, and the pods that ask for room on them at the same time. */
interface NodesAndNeighbours {
  readonly nodes: readonly Pool[];
  /** There are more nodes than can be read. */
  readonly someUnread: boolean;
  /** Those of the nodes that were started without these pods in mind, as they are for a test's or an example's. */
  readonly borrowed: readonly Pool[];
  readonly together: readonly PodSet[];
}

const ANY_TAINT: readonly Toleration[] = [{}];

const OBSTACLES: Readonly<Record<NodeObstacle, string>> = {
  "device taint": "a taint",
  taint: "a taint",
  cordon: "a cordon",
  unready: "a node that is not ready",
  selector: "its selector",
};

export function excludedBy(obstacle: NodeObstacle): Request["settled"] {
  const reason = `none of the listed nodes would take its pods, because of ${OBSTACLES[obstacle]}`;
  return { verdict: "unknown", reasons: [reason] };
}

/** The schedulers that share cards count these themselves, and no node need list them. */
const PART_OF_CARD = /\/v?gpu-?(mem|core)/;

/** Leaves out what a list that was written by hand does not state. */
function comparable(needs: readonly Need[], nodes: readonly Pool[]): Need[] {
  return needs.flatMap((need): Need | [] => {
    const name = resourceOf(need) ?? "";
    const lacks = (node: Pool): boolean =>
      isUnlisted(need, node) || (PART_OF_CARD.test(name) && !node.resources.has(name));
    if (!nodes.some((node) => lacks(node) && !node.unknownResources)) return need;
    return name === POD_SLOTS
      ? []
      : { kind: "unknown", at: need.at, reason: `a node does not state its ${quote(name)}` };
  });
}

export function collectConstraints({ pods, spec }: Admission): Required<Constraints> {
  const { selectors, tolerations } = readConstraints(spec, pods.owner?.kind === "DaemonSet");
  return { selectors: [...selectors, [spreadLabels(spec)]], tolerations: pods.unseen ? ANY_TAINT : tolerations };
}

/** Adds what Kueue writes into the pods. A flavor that is not in the run may give them any toleration. */
function withFlavors(admission: Admission, nodes: readonly Pool[]): Required<Constraints> {
  const { pods, queued } = admission;
  const own = collectConstraints(admission);
  if (findQueue(pods)?.system !== "Kueue") return own;
  // A flavor that no node has gets its own finding, and a node group may have labels that it does not state.
  const isListed = nodes.every(({ labels, freeNames }) => freeNames ?? labels?.has(NAME));
  const selectors = (isListed ? (queued?.selectors ?? []) : []).filter((selector) =>
    nodes.some(({ labels }) => !obstacleTo({ selectors: [selector] }, { labels })),
  );
  return {
    selectors: [...own.selectors, ...selectors],
    tolerations: [...own.tolerations, ...(queued?.tolerations ?? ANY_TAINT)],
  };
}

function ownRequest(pods: PodSet): Request {
  const { name, at, maximum, coordinator } = pods;
  return {
    name,
    at,
    engine: "kubernetes",
    tasks: [{ at, needs: [] }],
    replicas: mostPods(pods),
    coordinator,
    onlyIfServed: !pods.pending,
    // A queue is there to start its workloads one after another.
    independent: findQueue(pods) && !pods.group,
    pending: pods.pending,
    consequence: "its pods would stay Pending",
    notes: maximum === undefined ? [] : [`its autoscaler may ask for ${plural(maximum, "pod")}`],
  };
}

/** Asks the nodes for room for a set of pods, in the engine's own request for them if it makes one. */
export function requestFor(
  admission: Admission,
  engines: Request | undefined,
  around: NodesAndNeighbours,
  recorder: Recorder,
): Request {
  const { pods, spec, placedSize } = admission;
  const { nodes, someUnread } = around;
  const base = engines ?? ownRequest(pods);
  const [task = { at: pods.at, needs: [] }] = base.tasks;
  const stated = withFlavors(admission, nodes);
  const isOpen = ({ key }: LabelRequirement): boolean => around.borrowed.some(({ varies }) => varies?.(key));
  const isInDoubt = stated.selectors?.flat(2).some(isOpen);
  const selectors = stated.selectors?.map((terms) => terms.map((term) => term.filter((one) => !isOpen(one))));
  const constraints = isInDoubt ? { ...stated, selectors } : stated;
  const open = new Set(nodes.filter((node) => !obstacleTo(constraints, node)));
  const demand = widened(task.needsByHost?.kubernetes ?? task.needs, sumDemand(spec, placedSize, pods.at));
  const needs = comparable(demand, nodes);
  const view: NodeView = { nodes, constraints, room: (node) => (open.has(node) ? podsOn(node, needs) : 0) };

  const excluded = someUnread || base.settled || admission.unusable ? undefined : explainExclusion(pods, view, needs);
  // Defaults that cannot be seen may name a pod template with the toleration.
  if (excluded && !(pods.partial && excluded.obstacle.endsWith("taint"))) recorder.record(EXCLUDED_PODS, excluded);
  const topology = assessTopology(
    pods,
    around.together.filter((other) => other !== pods),
    view,
  );
  const reason = unmodelledIn(admission) ?? topology.unmodelled;
  if (reason) needs.push({ kind: "unknown", at: pods.at, reason });
  const isDaemon = pods.owner?.kind === "DaemonSet";
  // A node group stands for many nodes, in zones that are not known.
  const hasGroups = nodes.some(({ replicas, count }) => replicas > 1 || count);
  const cap = someUnread || hasGroups || !topology.cap?.pods ? undefined : topology.cap;
  // Where no node is large enough, the nearest miss may well be one with a taint.
  const isTooLarge = pods.pending && nodes.every((node) => podsOn(node, needs) === 0);
  const allowed = isTooLarge ? { ...constraints, tolerations: ANY_TAINT } : constraints;
  const ruledOut = excluded ? 0 : nodes.length - open.size;
  return {
    ...base,
    tasks: [
      {
        ...task,
        ...(task.needsByHost ? { needsByHost: { ...task.needsByHost, kubernetes: needs } } : { needs }),
        mostPerWorker: isDaemon || topology.onePerNode ? 1 : task.mostPerWorker,
      },
    ],
    ...(isInDoubt && { doubt: "it chooses among the machines of node groups that are defined outside its example" }),
    replicas: isDaemon ? Math.max(1, open.size) : base.replicas,
    ...(cap && { mostCopies: cap.pods, cappedBy: cap.reason }),
    settled: base.settled ?? (excluded && excludedBy(excluded.obstacle)),
    // Pods that no node takes are still reported, beside all the nodes.
    hosts: { ...base.hosts, kubernetes: open.size === 0 && !someUnread ? { tolerations: ANY_TAINT } : allowed },
    notes: [
      ...(base.notes ?? []),
      ...(ruledOut > 0 ? [`selectors, taints or a cordon rule out ${plural(ruledOut, "node")}`] : []),
    ],
  };
}
