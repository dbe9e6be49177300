import { dirname } from "node:path";
import type { ResolveContext } from "../../carriers/plugin.js";
import { obstacleTo } from "../../model/constraints.js";
import { GAP, POOL, REQUEST, SUPERSEDED, WITHOUT_WORKERS } from "../../model/fact.js";
import { append, memoized } from "../../model/lists.js";
import { idOf, type Occupant, type Offer, type Pool } from "../../model/pool.js";
import { invalid, type Request } from "../../model/request.js";
import { baseName, inFile, type SourceFile, type Span, spanOf, wholeOf } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { isPlaceholder } from "../../syntax/template.js";
import { type Admission, admitter, recordAdmission, REFUSED } from "./admission.js";
import { NODES } from "./claims.js";
import { CORDON, NAME } from "./constraints.js";
import { listHostPorts, POD_SLOTS, resourceOf } from "./demand.js";
import { joinGangs, type Role } from "./gang.js";
import { groupPending } from "./live.js";
import { isLive, mostPods, type PodSet, podSetsIn } from "./pods.js";
import { findQueue } from "./queues/find.js";
import { isRequest } from "./queues/read.js";
import { besideDaemons, collectConstraints, requestFor } from "./request.js";
import { BOUND_POD, CLUSTER_OBJECT, PENDING_POD, POD_SET, WORKLOAD_OBJECT } from "./topics.js";
import { onLabelledWorkers } from "./written.js";

/** The pods of the workloads that are requests, or in whose containers a script reader has found workers or a launch. */
function findPlainPods(context: ResolveContext): PodSet[] {
  const taken = new Set(context.facts(POD_SET).map(({ owner }) => owner?.node));
  const workloads = [...new Set(context.facts(WORKLOAD_OBJECT))].filter(({ node }) => !taken.has(node));
  const starts = new Map<SourceFile, number[]>(workloads.map(({ at }) => [at.file, []]));
  for (const { at } of [...context.facts(POOL), ...context.facts(REQUEST)])
    starts.get(inFile(at).file)?.push(inFile(at).start);
  return workloads.flatMap((owner) => {
    const { file, start, end } = owner.node;
    if (starts.get(file)?.some((place) => place >= start && place < end)) return podSetsIn(owner);
    return isRequest(owner) ? podSetsIn(owner).map((pods) => ({ ...pods, standsAlone: true })) : [];
  });
}

/** Gives each node the ports that pods ask for, takes its DaemonSets off it, and opens it to pods that ignore its cordon. */
function prepareNodes(
  listed: readonly Pool[],
  admissions: readonly Admission[],
  daemonsOn: (node: Pool) => readonly Admission[],
  running: ReadonlyMap<Pool, Occupant[]>,
): Map<Pool, Pool> {
  const ports = new Set(admissions.flatMap(({ spec }) => listHostPorts(spec).map(({ name }) => name)));
  const pastCordon = admissions
    .map(collectConstraints)
    .filter(({ tolerations }) => !obstacleTo({ tolerations }, { taints: [CORDON] }));
  const prepared = (node: Pool): Pool => {
    const reopened = node.replicas === 0 && pastCordon.some((constraints) => !obstacleTo(constraints, node));
    if (ports.size === 0 && !reopened) return node;
    const offers = Array.from(ports, (name): [string, Offer] => [name, { amount: 1, at: node.at }]);
    return { ...node, replicas: reopened ? 1 : node.replicas, resources: new Map([...node.resources, ...offers]) };
  };
  const occupied = (node: Pool): Pool => {
    const [daemons, all] = [daemonsOn(node), running.get(node)];
    const left = besideDaemons([prepared(node)], daemons)[0] ?? node;
    // The pods of those DaemonSets have just been taken off.
    const occupants = (all ?? node.busy?.[0]?.occupants)?.filter(
      ({ name }) => !daemons.some(({ pods }) => name?.startsWith(`${pods.name}-`)),
    );
    return occupants?.length ? { ...left, busy: [{ name: node.name, occupants }] } : left;
  };
  return new Map(listed.map((node) => [node, occupied(node)]));
}

/** The printed pods on each listed node. A pod on a node that is not listed shows that the list is not the whole cluster. */
function findRunning(context: ResolveContext): Map<Pool, Occupant[]> {
  const running = new Map<Pool, Occupant[]>();
  const partial = new Set<SourceFile>();
  const nodesNear = memoized((file: SourceFile) => {
    const byName = new Map<string | undefined, Pool[]>();
    for (const node of context.near(spanOf(file, 0), "kubernetes", ["kubernetes"]).pools)
      append(byName, node.labels?.get(NAME), node);
    return byName;
  });
  for (const { node: name, occupant, isLeaving } of context.facts(BOUND_POD)) {
    const { at } = occupant;
    const nodes = nodesNear(at.file);
    for (const node of nodes.get(name) ?? []) append(running, node, occupant);
    if (!nodes.has(name) && nodes.size > 0 && !nodes.has(undefined) && !isLeaving && !partial.has(at.file)) {
      partial.add(at.file);
      const reason = `the pod ${quote(occupant.name ?? "")} runs on ${quote(name)}, so the list of nodes is not the whole cluster`;
      context.record(GAP, { ...NODES, at, reason });
    }
  }
  return running;
}

/** A scheduler that asks for nothing and may go anywhere needs no verdict. */
function isIdle({ pods }: Admission, { tasks, settled }: Request): boolean {
  return (
    pods.coordinator === true &&
    !settled &&
    tasks.every(({ needs }) => needs.every((need) => resourceOf(need) === POD_SLOTS))
  );
}

/** The templates that no file names, beside manifests that are named. Helm and Argo fill in all of theirs. */
function findUnusedTemplates(sets: readonly PodSet[], context: ResolveContext): Set<SourceFile> {
  const isNamed = memoized((file: SourceFile) => context.search(baseName(file)).some(({ path }) => path !== file.path));
  const byFolder = new Map<string, SourceFile[]>();
  for (const file of new Set(sets.map(({ at }) => inFile(at).file))) append(byFolder, dirname(file.path), file);
  const templates = new Set(sets.flatMap(({ name, at }) => (isPlaceholder(name) ? inFile(at).file : [])));
  const isUnused = (file: SourceFile): boolean =>
    !/\.(Values|Release)\b|argoproj\.io/.test(file.text) &&
    byFolder.get(dirname(file.path))?.some((other) => other.path !== file.path && isNamed(other)) === true &&
    !isNamed(file);
  return new Set([...templates].filter(isUnused));
}

/** Takes every engine's pods through admission, and asks the nodes for room for them. */
export async function placePods(context: ResolveContext): Promise<void> {
  const written = [...context.facts(POD_SET), ...findPlainPods(context)].filter(
    ({ owner, request }) => request ?? !(owner && isLive(owner)),
  );
  const sets = [...written, ...groupPending(context.facts(PENDING_POD))];
  if (sets.length === 0) return;
  const admit = admitter(context);
  const byGroup = new Map<object, Admission[]>();
  for (const pods of sets) append(byGroup, pods.group ?? wholeOf(pods.at.file), admit(pods));
  const admitted = Array.from(byGroup.values(), (together) => recordAdmission(together, context));
  const queues = sets.some(findQueue) ? await import("./queues/admit.js") : undefined;
  const queued = queues?.passQueues(admitted.flat(), context);
  const groups = admitted.map((together) => together.map((one) => queued?.get(one) ?? one));

  const listed = context.facts(POOL).filter(({ host }) => host === "kubernetes");
  const nodesNear = (at: Span): ReturnType<ResolveContext["near"]> => context.near(at, "kubernetes", ["kubernetes"]);
  const owners = new Set(sets.map(({ owner }) => owner?.node));
  const daemons = new Map<Pool, Admission[]>();
  for (const object of listed.length > 0 ? context.facts(CLUSTER_OBJECT) : []) {
    const [pods] = object.kind === "DaemonSet" && !owners.has(object.node) ? podSetsIn(object) : [];
    const admission = pods && admit(pods);
    if (admission) for (const node of nodesNear(object.at).pools) append(daemons, node, admission);
  }
  const prepared = prepareNodes(listed, groups.flat(), (node) => daemons.get(node) ?? [], findRunning(context));
  for (const [before, node] of prepared) {
    if (node === before) continue;
    context.record(SUPERSEDED, before);
    context.record(POOL, node);
  }

  const unused = findUnusedTemplates(listed.length > 0 ? sets : [], context);
  const asPrepared = memoized((pools: readonly Pool[]) => pools.map((node) => prepared.get(node) ?? node));
  const requests = new Map(context.facts(REQUEST).map((request) => [idOf(request), request]));
  for (const group of groups) {
    const together = group.map(({ pods }) => pods);
    const roles: Role[] = [];
    for (const admission of group) {
      const { pods, facts, notes, unusable } = admission;
      const isUnused = unused.has(inFile(pods.at).file);
      const near = isUnused ? { pools: [], gaps: [] } : nodesNear(pods.at);
      const borrowed = near.pools.filter((node) => !prepared.has(node));
      const around = { nodes: asPrepared(near.pools), someUnread: near.gaps.length > 0, borrowed, together };
      const hasNodes = around.nodes.length > 0 || around.someUnread;
      const engines = requests.get(pods.request ?? "");
      if (!pods.request && !hasNodes) context.record(WITHOUT_WORKERS, pods);
      const isListed = hasNodes || pods.pending !== undefined || pods.standsAlone;
      if (pods.request ? !engines : !isListed || mostPods(pods) === 0) continue;
      const request =
        hasNodes || !engines
          ? requestFor(admission, engines, around, context)
          : onLabelledWorkers(admission, engines, context);
      if (!engines && isIdle(admission, request)) continue;
      if (engines) context.record(SUPERSEDED, engines);
      const judged = {
        ...request,
        ...(isUnused && { link: { kind: "outside", at: pods.at, reason: "nothing names its template" } as const }),
        settled: engines?.settled ?? (unusable ? invalid(unusable) : request.settled),
        onlyIfServed: (hasNodes || engines !== undefined) && request.onlyIfServed,
        notes: [...(request.notes ?? []), ...notes],
        refusal: { facts, becomes: { settled: invalid(REFUSED) } },
      };
      roles.push({ pods, request: judged });
    }
    for (const request of joinGangs(roles)) context.record(REQUEST, request);
  }
}
