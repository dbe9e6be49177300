// The calls that start workers. One whose workers cannot be read leaves a gap.
import { UNHEARD } from "../../../model/fact.js";
import type { Pool } from "../../../model/pool.js";
import { isTestFile } from "../../../model/source.js";
import { calleeSpan, callKey } from "../../../value/calls.js";
import { formsOf } from "../../../value/forms.js";
import { type Call, type Node, nodeAt, scalarValue, statedAt } from "../../../value/node.js";
import { countAt, generatedRows, MEMORY_LIMIT, SIZE_WORDS } from "../tables.js";
import { blankPool } from "../worker/launch.js";
import { checkArguments } from "./arguments.js";
import {
  findJobResources,
  readCloud,
  readGateway,
  readJobqueue,
  readLocal,
  readResources,
  readSsh,
  readYarn,
  toMade,
} from "./clusters.js";
import {
  calledName,
  type ClusterCall,
  daskName,
  type DaskProgram,
  isClientCall,
  JOBQUEUE_CLASS,
  joinsScheduler,
  lastName,
  type Made,
  traceObject,
} from "./program.js";
import { type AdaptByCluster, readScaling } from "./scaling.js";

/** These take a worker's `resources` themselves. A `Client` with no address starts a `LocalCluster`. */
const LOCAL_CLUSTER = /^(LocalCluster|LocalCUDACluster|Client)$/;
const KUBE_CLUSTER = /^dask_kubernetes\.(\w+\.)*KubeCluster(\.from_(yaml|dict))?$/;
const WORKER = /(Worker|Nanny)$/;
const SPEC_MAKER = /^make_(cluster|worker|pod)_spec$/;
/** These take options for their workers. */
const DEPLOYMENT = /Cluster$|Runner$|^(gen_cluster|cluster|new_cluster|initialize|run_spec)$/;
const WORKER_OPTIONS = /^(worker_(options|kwargs|command|class|spec)|custom_cluster_spec|preload(_nanny)?)$/;
/** These mostly hold other things, so what cannot be read of them counts only in a file that speaks of resources. */
const GENERAL_OPTIONS = /^(workers?|nthreads|env|environ|config)$/;
const DEEPEST_OPTION = 5;

/** Looks for `"resources": {…}` among nested options. False if there is a part that could hide one. */
function searchOptions(options: Node, depth: number, program: DaskProgram, pools: Map<Node, Pool>): boolean {
  if (options.kind === "scalar" || depth > DEEPEST_OPTION) return true;
  const search = (inner: Node): boolean => searchOptions(inner, depth + 1, program, pools);
  if (options.kind === "unknown") return options.choices?.map(search).every(Boolean) ?? daskName(options) !== undefined;
  if (options.kind === "sequence") return [...new Set(options.items)].map(search).every(Boolean) && !options.open;
  let readable = !options.open;
  for (const { name, key, value } of options.entries.filter((entry) => !pools.has(entry.value))) {
    // With these keys it is a container's, which Dask does not see.
    const offers =
      name === "resources" && !statedAt(value, "limits", "requests") && readResources(value, program.context);
    if (offers) pools.set(value, { ...blankPool(key), ...offers });
    else if (!search(value) && /^(options|opts|\d+)$/.test(name)) readable = false;
  }
  return readable;
}

/** Looks for resources among the options of a call that starts workers, and notes it if some may be hidden. */
function readAnyCall({ call, className, at, given }: ClusterCall, program: DaskProgram): Made[] {
  const path = daskName(call.callee);
  const isLocal = LOCAL_CLUSTER.test(className) || WORKER.test(className);
  const resources = isLocal ? nodeAt(given, "resources") : undefined;
  if (path && WORKER.test(className)) {
    const isOwn = /^(dask\.)?distributed\.(worker\.|nanny\.)?(Worker|Nanny)$/.test(path);
    const memoryAlone = { subject: undefined, fields: { memory_limit: MEMORY_LIMIT } };
    checkArguments(className, given, program, isOwn ? undefined : memoryAlone);
    const [offers, nthreads] = [readResources(resources, program.context), countAt(given, "nthreads")];
    if (offers) return [toMade({ ...blankPool(at), ...offers, count: "per-launch", nthreads: nthreads || "unknown" })];
  }
  const pools = new Map<Node, Pool>();
  // A class of another package may pass them on to Dask's.
  const hidden = [!path && resources, (path ?? className.endsWith("Cluster")) && given.open];
  for (const { name, value } of given.entries) {
    const isGeneral = GENERAL_OPTIONS.test(name) && !(isLocal && name === "nthreads");
    if (!isGeneral && !WORKER_OPTIONS.test(name)) continue;
    const isRead = searchOptions(value, 0, program, pools) && !name.startsWith("preload");
    if (!isRead && (!isGeneral || program.mentionsResources)) hidden.push(value);
  }
  const cause = hidden.find(Boolean) || (findJobResources(given) === "unknown" && given);
  if (cause) program.unreadable.push({ at, cause });
  return Array.from(pools.values(), (pool) => toMade(pool));
}

/** Reads a call of a class whose arguments are known. Undefined if it is another, or if they cannot be followed. */
async function readKnown(cluster: ClusterCall, program: DaskProgram): Promise<Made[] | Made | undefined> {
  const { call, className, given } = cluster;
  const [path = "", isTest] = [daskName(call.callee), isTestFile(call.file)];
  const isJobqueue = path.startsWith("dask_jobqueue.") && JOBQUEUE_CLASS.test(className);
  if ((isJobqueue && !isTest) || findJobResources(given) === "given") return readJobqueue(cluster, isJobqueue, program);
  if (path && LOCAL_CLUSTER.test(className) && !path.startsWith("dask_jobqueue.")) return readLocal(cluster, program);
  if (isTest) return undefined;
  if (/^(GatewayCluster|new_cluster)$/.test(className) && traceObject(call.result)?.startsWith("dask_gateway."))
    return readGateway(cluster);
  if (KUBE_CLUSTER.test(path)) return (await import("./kubernetes.js")).readKubeCluster(cluster, program);
  if (path && SPEC_MAKER.test(className))
    return (await import("./kubernetes.js")).readLooseSpec(cluster, program).then(() => []);
  if (path && className === "YarnCluster") return readYarn(cluster, program);
  if (path && className === "SSHCluster") return readSsh(cluster, program);
  const table = path.startsWith("coiled.")
    ? `coiled.${className}`
    : path.startsWith("dask_cloudprovider.") && className;
  return table && generatedRows(table).fields.n_workers ? readCloud(cluster, table, program) : undefined;
}

async function readCall(cluster: ClusterCall, program: DaskProgram): Promise<Made[]> {
  return [(await readKnown(cluster, program)) ?? readAnyCall(cluster, program)].flat();
}

/** Reads a call as it is written, and then for each of the forms that its workers' arguments can take. */
async function readForms(cluster: ClusterCall, program: DaskProgram): Promise<Made[]> {
  const whole = await readCall(cluster, program);
  const entries = cluster.given.entries.filter(
    ({ name }) => /worker|extra|queue|DEVICES/.test(name) || SIZE_WORDS.test(name),
  );
  const forms = formsOf([{ ...cluster.given, entries }]);
  if (forms.length === 1) return whole;
  const unheard = { ...program, context: { ...program.context, ...UNHEARD }, unreadable: [] };
  const each = await Promise.all(
    forms.map(({ choose }) => readCall({ ...cluster, given: choose(cluster.given) }, unheard)),
  );
  if (unheard.unreadable.length > 0 || each.some(({ length }) => length !== whole.length)) return whole;
  return whole.map((made, index) => {
    const own = forms.map(({ label }, form) => ({ ...(each[form]?.[index] ?? made).cluster, form: label }));
    return { ...made, cluster: { ...made.cluster, forms: own } };
  });
}

function startsWorkers(call: Call): boolean {
  const [name, path] = [calledName(call), daskName(call.callee)];
  if (name === "Client") return path !== undefined && !joinsScheduler(call);
  return (
    [LOCAL_CLUSTER, WORKER, DEPLOYMENT, SPEC_MAKER].some((names) => names.test(name)) || KUBE_CLUSTER.test(path ?? "")
  );
}

/** Whether a call adds to the resources of a running worker, or hands a class on as `partial(LocalCluster, resources=…)` does. */
function hidesResources(call: Call): boolean {
  const isHandedOn = call.args.items.some((given) => /(Cluster|Worker|Nanny)$/.test(daskName(given) ?? ""));
  if (isHandedOn && call.keywords.entries.some(({ name }) => /^(resources|worker_)/.test(name))) return true;
  return /^(set|add)_resources$/.test(calledName(call));
}

/** Whether a call gives one of Dask's classes sizes, which are checked even if they make no pool. */
export function isSizing(call: Call): boolean {
  const isSized = call.keywords.entries.some(({ name }) => /worker|thread|mem|cores|cpu|_(type|size)$/.test(name));
  const isDasks = daskName(call.callee) !== undefined && (startsWorkers(call) || isClientCall(call));
  return isSized && isDasks && !isTestFile(call.file);
}

export async function readWorkers(adapting: AdaptByCluster, program: DaskProgram): Promise<Made[]> {
  const { ownCalls, changes, unreadable } = program;
  const [made, seen]: [Made[], Set<string>] = [[], new Set()];
  for (const call of ownCalls) {
    const at = calleeSpan(call);
    if (hidesResources(call)) unreadable.push({ at });
    if (!startsWorkers(call) || seen.size === seen.add(callKey(call)).size) continue;
    const scaling = readScaling(call, adapting, program);
    made.push(...(await readForms({ call, className: calledName(call), at, given: call.keywords, scaling }, program)));
  }
  for (const change of changes) {
    if (change.kind !== "member" && change.kind !== "item") continue;
    const name = change.kind === "member" ? scalarValue(change.key) : lastName(change.object);
    if (name === "total_resources") unreadable.push({ at: change.at });
  }
  return made;
}
