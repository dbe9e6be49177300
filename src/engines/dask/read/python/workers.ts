// The calls that start workers. One whose workers cannot be read leaves a gap.
import type { Pool } from "../../../../model/pool.js";
import { isTestFile, type Span } from "../../../../model/source.js";
import { calleeSpan, callKey } from "../../../../value/calls.js";
import { type Call, entryAt, type Node, nodeAt, scalarValue } from "../../../../value/node.js";
import { checkArguments } from "./arguments.js";
import { jobResources, readCoiled, readGateway, readJobqueue, readLocal, readSsh, readYarn } from "./clusters.js";
import {
  blankPool,
  type ClusterCall,
  countAt,
  type MadeWorkers,
  readMemoryLimit,
  readOffers,
  toWorkers,
} from "./pools.js";
import {
  calledName,
  daskName,
  type DaskProgram,
  JOBQUEUE_CLASS,
  joinsScheduler,
  lastName,
  traceObject,
} from "./program.js";
import { type AdaptByCluster, readScaling } from "./scaling.js";

/** What a program says about workers. */
interface ProgramWorkers {
  readonly made: MadeWorkers[];
  /** Places where it may start others. */
  readonly unreadable: Span[];
  /** It gives a cluster arguments that have been checked, even if they make no pool. */
  sized: boolean;
}

/** These take a worker's `resources` themselves. A `Client` with no address starts a `LocalCluster`. */
const LOCAL_CLUSTER = /^(LocalCluster|LocalCUDACluster|Client)$/;
const KUBE_CLUSTER = /^dask_kubernetes\.(\w+\.)*KubeCluster(\.from_(yaml|dict))?$/;
const WORKER = /(Worker|Nanny)$/;
/** These take options for their workers. */
const DEPLOYMENT =
  /Cluster$|Runner$|^(gen_cluster|cluster|new_cluster|initialize|run_spec|make_(cluster|worker|pod)_spec)$/;
const WORKER_OPTIONS = /^(worker_(options|kwargs|command|class|spec)|custom_cluster_spec|preload(_nanny)?)$/;
/** These mostly hold other things, so what cannot be read of them counts only in a file that speaks of resources. */
const GENERAL_OPTIONS = /^(workers?|nthreads|env|environ|config)$/;
const DEEPEST_OPTION = 5;

function poolAt(at: Span, resources: Node | undefined, { context }: DaskProgram): Pool | undefined {
  const offers = readOffers(resources, context);
  return offers && { ...blankPool(at), ...offers };
}

/** Looks for `"resources": {…}` among nested options. False if there is a part that could hide one. */
function searchOptions(options: Node, depth: number, program: DaskProgram, pools: Map<Node, Pool>): boolean {
  if (options.kind === "scalar" || depth > DEEPEST_OPTION) return true;
  const search = (inner: Node): boolean => searchOptions(inner, depth + 1, program, pools);
  if (options.kind === "unknown") return options.choices?.map(search).every(Boolean) ?? daskName(options) !== undefined;
  if (options.kind === "sequence") return [...new Set(options.items)].map(search).every(Boolean) && !options.open;
  let readable = !options.open;
  for (const { name, key, value } of options.entries) {
    // With these keys it is a container's, which Dask does not see.
    const isContainers = entryAt(value, "limits") ?? entryAt(value, "requests");
    const pool = name === "resources" && !isContainers ? (pools.get(value) ?? poolAt(key, value, program)) : undefined;
    if (pool) pools.set(value, pool);
    else if (!search(value) && /^(options|opts|\d+)$/.test(name)) readable = false;
  }
  return readable;
}

/** Reads a call of a class whose arguments are known. Undefined if it is another, or if they cannot be followed. */
async function readKnown(cluster: ClusterCall, program: DaskProgram): Promise<MadeWorkers[] | MadeWorkers | undefined> {
  const { call, className } = cluster;
  const path = daskName(call.callee) ?? "";
  const isJobqueue = path.startsWith("dask_jobqueue.") && JOBQUEUE_CLASS.test(className);
  if (isJobqueue || jobResources(cluster) === "given") return readJobqueue(cluster, isJobqueue, program);
  const maker = traceObject(call.result);
  if (
    maker.kind === "dask" &&
    maker.name.startsWith("dask_gateway.") &&
    /^(GatewayCluster|new_cluster)$/.test(className)
  )
    return isTestFile(call.file) ? undefined : readGateway(cluster, program);
  if (!path || path.startsWith("dask_jobqueue.")) return undefined;
  if (LOCAL_CLUSTER.test(className)) return readLocal(cluster, program);
  if (isTestFile(call.file)) return undefined;
  if (KUBE_CLUSTER.test(path)) return (await import("./kubernetes.js")).readKubeCluster(cluster, program);
  if (className === "YarnCluster") return readYarn(cluster, program);
  if (className === "SSHCluster") return readSsh(cluster, program);
  return path.startsWith("coiled.") && className === "Cluster" ? readCoiled(cluster, program) : undefined;
}

/** Looks for resources among the options of any other call that starts workers. False if some may be hidden. */
function readOptions(cluster: ClusterCall, program: DaskProgram, pools: Map<Node, Pool>): boolean {
  const { call, className, at, given } = cluster;
  const path = daskName(call.callee);
  const isLocal = LOCAL_CLUSTER.test(className) || WORKER.test(className);
  const resources = isLocal ? nodeAt(given, "resources") : undefined;
  if (path && WORKER.test(className)) {
    if (/^(dask\.)?distributed\.(worker\.|nanny\.)?(Worker|Nanny)$/.test(path))
      checkArguments(className, call, program);
    readMemoryLimit(given, program.context);
    const own = poolAt(at, resources, program);
    if (own) pools.set(given, { ...own, count: "per-launch", nthreads: countAt(given, "nthreads") || "unknown" });
    if (own) return true;
  }
  // A class of another package may pass them on to Dask's.
  let readable = !(resources && !path) && !(given.open && (path ?? className.endsWith("Cluster")));
  for (const { name, value } of given.entries) {
    const isGeneral = GENERAL_OPTIONS.test(name) && !(isLocal && name === "nthreads");
    if (!isGeneral && !WORKER_OPTIONS.test(name)) continue;
    const isRead = searchOptions(value, 0, program, pools) && !name.startsWith("preload");
    if (!isRead && (!isGeneral || program.mentionsResources)) readable = false;
  }
  return readable && jobResources(cluster) !== "unknown";
}

async function readCall(cluster: ClusterCall, program: DaskProgram, found: ProgramWorkers): Promise<void> {
  const { call, className, at, given } = cluster;
  const isOurs = daskName(call.callee) !== undefined && !isTestFile(call.file);
  if (isOurs && given.entries.some(({ name }) => /worker|thread|mem|cores|cpu/.test(name))) found.sized = true;
  if (isOurs && className.startsWith("make_")) return (await import("./kubernetes.js")).readLooseSpec(call, program);
  const known = await readKnown(cluster, program);
  if (known) return void found.made.push(...[known].flat());
  const pools = new Map<Node, Pool>();
  if (!readOptions(cluster, program, pools)) found.unreadable.push(at);
  for (const pool of pools.values()) found.made.push(toWorkers(pool, undefined, program.context));
}

function startsWorkers(call: Call): boolean {
  const [name, path] = [calledName(call), daskName(call.callee)];
  if (name === "Client") return path !== undefined && !joinsScheduler(call);
  return [LOCAL_CLUSTER, WORKER, DEPLOYMENT].some((names) => names.test(name)) || KUBE_CLUSTER.test(path ?? "");
}

/** Whether a class that starts workers is handed to other code, as in `partial(LocalCluster, resources=…)`. */
function forwardsResources({ args, keywords }: Call): boolean {
  const isStarter = (given: Node): boolean => /(Cluster|Worker|Nanny)$/.test(daskName(given) ?? "");
  return args.items.some(isStarter) && keywords.entries.some(({ name }) => /^(resources|worker_)/.test(name));
}

export async function readWorkers(adapting: AdaptByCluster, program: DaskProgram): Promise<ProgramWorkers> {
  const found: ProgramWorkers = { made: [], unreadable: [], sized: false };
  const seen = new Set<string>();
  for (const call of program.ownCalls) {
    const [className, at] = [calledName(call), calleeSpan(call)];
    // These add to the resources of a worker that is already running, and we cannot tell which.
    if (/^(set|add)_resources$/.test(className) || forwardsResources(call)) found.unreadable.push(at);
    if (!startsWorkers(call)) continue;
    const key = callKey(call);
    if (seen.has(key)) continue;
    seen.add(key);
    const scaling = readScaling(call, adapting, program);
    await readCall({ call, className, at, given: call.keywords, scaling }, program, found);
  }
  for (const change of program.changes) {
    if (change.kind !== "member" && change.kind !== "item") continue;
    const name = change.kind === "member" ? scalarValue(change.key) : lastName(change.object);
    if (name === "total_resources") found.unreadable.push(change.at);
  }
  return found;
}
