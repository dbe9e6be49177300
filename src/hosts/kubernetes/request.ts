// Asks the nodes for room for a set of pods, and says what else keeps the pods off them.
import type { ResolveContext } from "../../carriers/plugin.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import { type Constraints, type LabelRequirement, obstacleTo, type Toleration } from "../../model/constraints.js";
import { type Recorder, report } from "../../model/fact.js";
import type { Pool } from "../../model/pool.js";
import { type Need, needsOn, type Request } from "../../model/request.js";
import type { Located } from "../../model/source.js";
import { plural, quote } from "../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entryAt, itemsOf, type Node, nodeAt } from "../../value/node.js";
import { ENCLOSED } from "../container/topics.js";
import {
  assessTopology,
  CORDON,
  hasTopology,
  NAME,
  type NodeView,
  PASSING_TAINT,
  readConstraints,
  spreadLabels,
  type Topology,
} from "./constraints.js";
import { type Admission, mostPods, type PodSet, VOLUME_CLAIMS } from "./pods.js";
import { findQueue } from "./queues/find.js";
import { REQUIRED } from "./schema.js";
import { describeAmounts, isUnlisted, POD_SLOTS, podsOn, resourceOf, sumDemand, widened } from "./size.js";
import type { PodUsage } from "./topics.js";

const ANY_TAINT: readonly Toleration[] = [{}];
const RELIST = "or list the nodes again while one that is meant for these pods is running";

/** What keeps a pod off a node, from the nearest miss to the farthest. */
const OBSTACLES = {
  "device taint": [
    "a taint",
    "the pods ask for this node's device, and do not tolerate its taint",
    "add the toleration; only some managed clusters add it by themselves",
  ],
  cordon: ["a cordon", "this node is cordoned", `uncordon a node, ${RELIST}`],
  unready: ["a node that is not ready", "this node is not ready for pods", `wait until it is, ${RELIST}`],
  taint: ["a taint", "the pods do not tolerate this node's taints", `add a toleration, ${RELIST}`],
  selector: ["its selector", "the pods do not select this node", `select labels that the nodes have, ${RELIST}`],
} satisfies Record<string, readonly [cause: string, why: string, help: string]>;

type NodeObstacle = keyof typeof OBSTACLES;
const NEAREST = Object.keys(OBSTACLES) as NodeObstacle[];

/** The nearest miss of pods that no listed node with room for them would take. */
interface Exclusion {
  readonly node: Pool;
  readonly obstacle: NodeObstacle;
  /** Some nodes would take them, and are too small. */
  readonly othersTooSmall?: boolean;
}

/** Reports it, and returns the verdict. */
function exclude(pods: PodSet, { node, obstacle, othersTooSmall }: Exclusion, recorder: Recorder): Request["settled"] {
  const [cause, why, help] = OBSTACLES[obstacle];
  const fields = ["nodeName", "nodeSelector", "affinity", "topologySpreadConstraints"];
  const selector = fields.map((key) => entryAt(pods.spec, key)).find(Boolean);
  // Defaults that cannot be seen may name a pod template with the toleration.
  if (!pods.partial || !obstacle.endsWith("taint"))
    report(recorder, "k8s-no-matching-node", {
      at: (obstacle === "selector" && selector?.key) || pods.at,
      message: `none of the listed nodes ${othersTooSmall ? "that are large enough " : ""}would take the pods of ${quote(pods.name)}`,
      related: [{ at: node.at, message: why }],
      help,
    });
  return { verdict: "unknown", reasons: [`none of the listed nodes would take its pods, because of ${cause}`] };
}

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
function explainExclusion(pods: PodSet, view: NodeView, needs: readonly Need[]): Exclusion | undefined {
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
      if (miss) return { node: miss.node, obstacle, othersTooSmall };
    }
  }
  return undefined;
}

/** What is left of a node that has one pod of each of some sets, if it takes that pod. */
export function besideOneOfEach(node: Pool, sets: readonly Admission[]): Pool {
  return sets.reduce((left, { pods, spec, placedSize, unusable }) => {
    const needs = sumDemand(spec, placedSize, pods.at).filter((need) => !isUnlisted(need, node));
    const constraints = readConstraints(spec, pods.owner?.kind === "DaemonSet");
    if (unusable ?? obstacleTo(constraints, left) ?? podsOn(left, needs) < 1) return left;
    const resources = new Map(left.resources);
    for (const need of needs) {
      const name = resourceOf(need) ?? "";
      const offer = resources.get(name);
      if (typeof offer?.amount === "number" && "amount" in need)
        resources.set(name, { ...offer, amount: offer.amount - need.amount, origin: "beside its DaemonSets" });
    }
    return { ...left, resources };
  }, node);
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
function unmodelledIn({ pods, spec, missingRuntime, queued }: Admission): string | undefined {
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
  readonly together: readonly Admission[];
  /** What the processes in these pods are told to use. */
  readonly usage: readonly PodUsage[];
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

/** A spread counts on the room of its smallest domain, so it shrinks with each other pod that must go there. */
function assessBesideOthers(
  own: Admission,
  together: readonly Admission[],
  view: NodeView,
  needs: readonly Need[],
): Topology {
  if (!hasTopology(own.spec)) return { onePerNode: false };
  const others = together.filter((other) => other !== own && mostPods(other.pods) > 0);
  const assess = (placed: readonly Admission[]): Topology => {
    const room = (node: Pool): number => view.room(node) && podsOn(besideOneOfEach(node, placed), needs);
    const neighbours = others.map(({ pods }) => pods);
    return assessTopology(own.pods, neighbours, { ...view, room });
  };
  const isPinned = (other: Admission): boolean =>
    view.nodes.filter((node) => !obstacleTo(collectConstraints(other), node)).length === 1;
  const topology = assess(others.filter(isPinned));
  const fits = ({ cap }: Topology): boolean => !cap || cap.pods >= mostPods(own.pods);
  if (!fits(topology) || fits(assess(others))) return topology;
  return { ...topology, unmodelled: "how far its pods spread depends on where the pods beside them go" };
}

/** The largest node that takes some pods bounds their limits, and the processes that have no limit over them. */
function recordNodeBound(
  { placedSize }: Admission,
  open: readonly Pool[],
  usage: readonly PodUsage[],
  recorder: Recorder,
): void {
  if (open.some(({ unknownResources }) => unknownResources)) return;
  const largest = (name: string, scale: number): Located<number> | undefined => {
    const offers = open.map(({ resources, at }) => ({ value: Number(resources.get(name)?.amount) * scale, at }));
    return offers.every(({ value }) => value > 0) ? offers.reduce((a, b) => (b.value > a.value ? b : a)) : undefined;
  };
  const limits = { cpus: largest("cpu", 1e-3), memory: largest("memory", 2 ** 20) };
  const within = { kind: "node", has: "the largest node that takes the pod has", limits } as const;
  for (const { limits: own } of placedSize.containers)
    recorder.record(ENCLOSED, { ...describeAmounts(own.values(), "this limit"), within });
  for (const { use, limits: own } of usage) {
    const unlimited = { cpus: own.cpus ? undefined : limits.cpus, memory: own.memoryBytes ? undefined : limits.memory };
    recorder.record(ENCLOSED, { ...use, within: { ...within, limits: unlimited } });
  }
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
  const topology = assessBesideOthers(admission, around.together, view, needs);
  if (!someUnread && !isInDoubt && !admission.unusable && !pods.pending && nodes.some((node) => view.room(node) > 0))
    recordNodeBound(admission, [...open], around.usage, recorder);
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
    settled: base.settled ?? (excluded && exclude(pods, excluded, recorder)),
    // Pods that no node takes are still reported, beside all the nodes.
    hosts: { ...base.hosts, kubernetes: open.size === 0 && !someUnread ? { tolerations: ANY_TAINT } : allowed },
    notes: [
      ...(base.notes ?? []),
      ...(ruledOut > 0 ? [`selectors, taints or a cordon rule out ${plural(ruledOut, "node")}`] : []),
    ],
  };
}

/** Holds an engine's request to the pod's selectors and tolerations. A label that no pool states rules nothing out. */
export function onLabelledWorkers(admission: Admission, request: Request, context: ResolveContext): Request {
  const { pools } = context.near(request.at, request.engine);
  const keys = new Set(pools.flatMap(({ labels }) => [...(labels?.keys() ?? [])]));
  if (!request.hosts?.workers || (keys.size === 0 && !pools.some(({ taints }) => taints?.length))) return request;
  const { selectors, tolerations } = collectConstraints(admission);
  const stated = selectors.map((terms) => terms.map((term) => term.filter(({ key }) => keys.has(key))));
  const selected = pools.filter(({ labels }) => !obstacleTo({ selectors: stated }, { labels }));
  const [node] = selected;
  if (node && !request.settled && selected.every(({ taints }) => obstacleTo({ tolerations }, { taints })))
    return { ...request, settled: exclude(admission.pods, { node, obstacle: "taint" }, context) };
  const choice = { pools: [], selector: [], ...request.choice, affinities: stated };
  return { ...request, choice, hosts: { ...request.hosts, workers: node ? { tolerations } : request.hosts.workers } };
}
