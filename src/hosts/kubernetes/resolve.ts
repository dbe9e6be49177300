// Takes every engine's pods through admission and their queues, and makes requests of them for the nodes.
import { dirname } from "node:path";
import type { ResolveContext } from "../../carriers/plugin.js";
import { obstacleTo } from "../../model/constraints.js";
import { GAP, POOL, REQUEST, SUPERSEDED, WITHOUT_WORKERS } from "../../model/fact.js";
import { append, memoized } from "../../model/lists.js";
import { idOf, type Occupant, type Offer, type Pool } from "../../model/pool.js";
import { invalid, type Request, type Task } from "../../model/request.js";
import { baseName, inFile, type SourceFile, type Span, spanOf, wholeOf } from "../../model/source.js";
import { plural, quote } from "../../model/wording.js";
import { isPlaceholder } from "../../syntax/template.js";
import type { Node } from "../../value/node.js";
import { admitter, checkAdmission, REFUSED } from "./admission.js";
import { NODES } from "./claims.js";
import { CORDON, NAME } from "./constraints.js";
import { type Admission, isLive, mostPods, namespaceOf, type PodSet, podSetsIn } from "./pods.js";
import { groupPending } from "./printed.js";
import { findQueue } from "./queues/find.js";
import { isRequest } from "./read.js";
import { besideOneOfEach, collectConstraints, onLabelledWorkers, requestFor } from "./request.js";
import { listHostPorts, POD_SLOTS, resourceOf } from "./size.js";
import {
  BOUND_POD,
  CLUSTER_OBJECT,
  PENDING_POD,
  POD_SET,
  POD_USAGE,
  type PodUsage,
  WORKLOAD_OBJECT,
} from "./topics.js";

/** Pods that are of no use unless all of them run are one request. A larger gang of unlike pods is judged one role at a time. */
const MOST_BUNDLES = 64;

interface Role {
  readonly pods: PodSet;
  readonly request: Request;
}

function withoutDoubts({ request: { tasks, at } }: Role): Task {
  const [task = { at, needs: [] }] = tasks;
  return { ...task, needs: task.needs.filter(({ kind }) => kind !== "unknown") };
}

function spellSize(role: Role): string {
  return JSON.stringify(
    withoutDoubts(role)
      .needs.map((need) => [resourceOf(need), "amount" in need && need.amount])
      .sort(),
  );
}

function joinRoles(roles: readonly Role[]): Request[] {
  const needed = roles.filter(({ pods }) => pods.least);
  const [first] = needed;
  const count = roles.reduce((sum, { pods }) => sum + (pods.least ?? 0), 0);
  if (!first || count < 2) return roles.map(({ request }) => request);
  const isUniform = new Set(roles.map(spellSize)).size === 1;
  const spare = roles.filter(({ pods }) => !pods.least).map(({ request }) => request);
  if (!isUniform && spare.length > 0) return [...joinRoles(needed), ...spare];
  if (!isUniform && count > MOST_BUNDLES) return roles.flatMap((role) => joinRoles([role]));
  const { pods, request } = first;
  const { name, at } = (roles.length > 1 && pods.owner) || request;
  const needs = roles.flatMap((role) => role.request.tasks.flatMap((task) => task.needs));
  const most = roles.reduce((sum, role) => sum + role.request.replicas, 0);
  const whole: Request = {
    ...request,
    name,
    at,
    coordinator: undefined,
    mostCopies: roles.length > 1 ? undefined : request.mostCopies,
    doubt: needs.find((need) => need.kind === "unknown")?.reason,
    consequence: "it would never start",
    refusal: { ...request.refusal, facts: roles.flatMap((role) => role.request.refusal?.facts ?? []) },
  };
  if (isUniform) {
    const counted = { at, text: plural(count, "pod") };
    const task = { ...withoutDoubts(first), ...(roles.length > 1 && { mostPerWorker: undefined }) };
    return [
      { ...whole, tasks: [task], replicas: count, gang: true, counted, growsTo: most > count ? most : undefined },
    ];
  }
  const tasks = roles.flatMap((role) => Array.from({ length: role.pods.least ?? 0 }, () => withoutDoubts(role)));
  return [{ ...whole, tasks, replicas: 1, bundled: true }];
}

/** Joins the roles of each gang that may go to the same nodes. Other requests stay as they are. */
function joinGangs(roles: readonly Role[]): Request[] {
  const gangs = new Map<string | Role, Role[]>();
  for (const role of roles) {
    const { pods, request } = role;
    const isMember = pods.gang && !pods.request && !request.settled;
    const place = (key: string, value: unknown): unknown => (key === "at" ? undefined : value);
    const owner = [pods.at.file.path, pods.owner?.node.start];
    append(gangs, isMember ? JSON.stringify([owner, request.hosts], place) : role, role);
  }
  return Array.from(gangs, ([key, members]) => (typeof key === "string" ? joinRoles(members) : key.request)).flat();
}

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
    // Overlays and environments repeat a DaemonSet, which runs once.
    const distinct = new Map(daemons.toReversed().map((one) => [`${namespaceOf(one.pods)}/${one.pods.name}`, one]));
    const left = besideOneOfEach(prepared(node), [...distinct.values()].reverse());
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
  const admitted = Array.from(byGroup.values(), (together) => checkAdmission(together, context));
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
  const usages = new Map<Node | undefined, PodUsage[]>();
  for (const usage of context.facts(POD_USAGE)) append(usages, usage.limits.boundedBy, usage);
  for (const together of groups) {
    const roles: Role[] = [];
    for (const admission of together) {
      const { pods, facts, notes, unusable } = admission;
      const isUnused = unused.has(inFile(pods.at).file);
      const near = isUnused ? { pools: [], gaps: [] } : nodesNear(pods.at);
      const borrowed = near.pools.filter((node) => !prepared.has(node));
      const usage = usages.get(pods.spec) ?? [];
      const around = { nodes: asPrepared(near.pools), someUnread: near.gaps.length > 0, borrowed, together, usage };
      const hasNodes = around.nodes.length > 0 || around.someUnread;
      const engines = requests.get(pods.request ?? "");
      if (!pods.request && !hasNodes) context.record(WITHOUT_WORKERS, { at: pods.at, host: "kubernetes" });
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
