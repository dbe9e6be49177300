// The pods of dask-kubernetes' clusters, as its functions write them from a program's arguments.
import { partsIn as splitWord } from "../../../model/word.js";
import type { PodSet } from "../../../hosts/kubernetes/pods.js";
import type { Span } from "../../../model/source.js";
import { assemble, type Parts } from "../../../syntax/edit.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { calleeSpan, partsIn } from "../../../value/calls.js";
import {
  type Call,
  type Mapping,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  statedAt,
  type Unknown,
  wordToNode,
} from "../../../value/node.js";
import { makerOf, toWord } from "../../../value/program.js";
import { checkClusterName } from "../kubernetes/operator.js";
import { readPods, toParts } from "../kubernetes/pods.js";
import { countAt } from "../tables.js";
import type { WorkerPods } from "../topics.js";
import { blankPool } from "../worker/launch.js";
import { checkArguments } from "./arguments.js";
import { toMade } from "./clusters.js";
import { calledName, type ClusterCall, daskName, type DaskProgram, type Made, statedArgument } from "./program.js";
import { callsOn } from "./scaling.js";

/** A worker pod, with the count that its spec gives. */
type WorkerSpec = Pick<PodSet, "spec" | "replicas">;

/** A dict of variables as a container lists them. With `envFrom`, it may have more that cannot be read. */
function describeVariables(env: Node | undefined, open?: Unknown): Record<string, Parts> {
  const isRead = !open && (!env || (env.kind === "mapping" && !env.open));
  const listed = env?.kind === "mapping" ? env.entries.map(({ key, value }) => ({ name: key, value })) : env;
  return { env: listed, envFrom: isRead ? undefined : [{}] };
}

/** dask-kubernetes splits a string at each space. */
function splitCommand(command: Node): Node[] {
  return splitWord(toWord(command), /[^ ]+/g).map(wordToNode);
}

/** The pod that `make_worker_spec` of the operator's `kubecluster.py` writes. */
function writeOperatorSpec(given: Mapping, at: Span, replicas: number): WorkerSpec {
  const { open } = given;
  const get = (name: string): Node | undefined => statedAt(given, name)?.value;
  const command = get("worker_command");
  const words = command?.kind === "sequence" ? [...command.items, command.open] : command && splitCommand(command);
  const container = {
    name: "worker",
    image: get("image"),
    args: words ?? [open ?? "dask-worker"],
    ...describeVariables(get("env")),
  };
  const spec = assemble({ containers: [{ ...container, resources: get("resources") ?? open }] }, at);
  return { spec, replicas: countAt(given, "n_workers", open ? undefined : replicas) };
}

/** The pod that the classic `make_pod_spec` writes. */
function writeClassicSpec(call: Call): Node {
  const given = call.keywords;
  const get = (name: string): Node | undefined =>
    scalarValue(nodeAt(given, name)) === 0 ? undefined : statedAt(given, name)?.value;
  const option = (flag: string, node: Node | undefined): Parts[] =>
    node ? [flag, node.kind === "scalar" ? scalarOf(node, String(node.value)) : node] : [];
  const threads = option("--nthreads", get("threads_per_worker") ?? given.open ?? scalarOf(calleeSpan(call), 1));
  const limits = { cpu: get("cpu_limit"), memory: get("memory_limit"), "nvidia.com/gpu": get("gpu_limit") };
  const sizes = [...option("--memory-limit", limits.memory), ...option("--resources", get("resources"))];
  const container = {
    name: "dask-container",
    image: statedArgument(call, "image", 0),
    args: ["dask-worker", ...threads, ...sizes],
    ...describeVariables(get("env"), given.open),
    resources: { limits, requests: { cpu: get("cpu_request"), memory: get("memory_request") } },
    ...toParts(get("extra_container_config")),
  };
  return assemble({ containers: [container], ...toParts(get("extra_pod_config")) }, calleeSpan(call));
}

/** `make_cluster_spec` writes no count by default, so the operator's schema puts in its own. */
function writeSpec(maker: Call): WorkerSpec {
  if (calledName(maker) === "make_pod_spec") return { spec: writeClassicSpec(maker), replicas: 0 };
  return writeOperatorSpec(maker.keywords, calleeSpan(maker), calledName(maker) === "make_cluster_spec" ? 1 : 3);
}

/** The pod in a spec or a template that comes from one of dask-kubernetes' functions, a dict, or the path of a YAML file. */
function findSpec(argument: Node, path: readonly string[], program: DaskProgram): WorkerSpec | undefined {
  const maker = makerOf(argument);
  const name = daskName(maker?.callee) ?? "";
  // A spec is mostly made in order to be changed, and is then not followed.
  const isChanged = (call: Call): boolean =>
    program.changesTo(call.result).some((change) => change.kind !== "passed" || !daskName(change.call.callee));
  if (maker && /\.make_(cluster|worker|pod)_spec$/.test(name)) return isChanged(maker) ? undefined : writeSpec(maker);
  const given = (name.endsWith(".make_pod_from_dict") && maker?.args.items[0]) || argument;
  const file = given.kind === "mapping" ? undefined : program.context.load(toWord(given));
  const root = file ? parseYaml(file).documents[0] : given;
  const block = path.length > 0 ? nodeAt(root, ...path) : root;
  const spec = nodeAt(block, "spec");
  return spec && { spec, replicas: countAt(block, "replicas", 1) };
}

/** Checks a spec that is made by a call, which may never reach a cluster that can be followed. */
export async function readLooseSpec({ call, className, at, given }: ClusterCall, program: DaskProgram): Promise<void> {
  if (className === "make_cluster_spec") checkClusterName(statedArgument(call, "name", 0), program.context);
  checkArguments(className, given, program);
  await readPods({ name: "", at, ...writeSpec(call), replicas: 1, surelyWorker: true }, program.context);
}

async function readSpec(worker: WorkerSpec, at: Span, program: DaskProgram): Promise<WorkerPods | undefined> {
  program.understood.push(...partsIn(worker.spec).filter(({ kind }) => kind === "scalar" || kind === "unknown"));
  return readPods({ name: "", at, ...worker, surelyWorker: true }, program.context);
}

/** What a further group takes from the operator's cluster, unless it is given its own. */
const INHERITED = ["env", "resources", "worker_command", "image"];

async function readGroup(added: Call, { call: owner, given }: ClusterCall, program: DaskProgram): Promise<Made> {
  const [{ keywords }, at] = [added, calleeSpan(added)];
  checkArguments("add_worker_group", keywords, program);
  const inherited = INHERITED.flatMap((name) => statedAt(keywords, name) ?? statedAt(given, name) ?? []);
  const own = { ...mappingOf(at, [...keywords.entries, ...inherited], []), open: keywords.open ?? given.open };
  const pods = !statedAt(keywords, "custom_spec") && (await readSpec(writeOperatorSpec(own, at, 3), at, program));
  if (!pods) return toMade({ ...blankPool(at), unknownResources: "its custom_spec is not followed" }, owner);
  return { cluster: { name: "", at, pods, start: pods.replicas, scaling: { scales: [], adapts: [] } }, owner };
}

/** A `KubeCluster` of the operator, or the classic one. Undefined if its pods cannot be followed. */
export async function readKubeCluster(cluster: ClusterCall, program: DaskProgram): Promise<Made[] | undefined> {
  const { call, at, given, scaling } = cluster;
  const isOperators = /\.(operator|experimental)\./.test(daskName(call.callee) ?? "");
  if (isOperators || statedAt(given, "resources", "custom_cluster_spec", "worker_command")) {
    checkArguments("KubeCluster", given, program);
    const custom = statedAt(given, "custom_cluster_spec")?.value;
    if (!custom) checkClusterName(statedArgument(call, "name", 0), program.context);
    const worker = custom ? findSpec(custom, ["spec", "worker"], program) : writeOperatorSpec(given, at, 0);
    const pods = worker && (await readSpec(worker, at, program));
    if (!pods) return undefined;
    const added = callsOn(call, /^add_worker_group$/, program);
    const groups = await Promise.all(added.map((group) => readGroup(group, cluster, program)));
    return [{ cluster: { name: "", at, pods, start: pods.replicas, scaling }, owner: call }, ...groups];
  }
  const template = statedArgument(call, "pod_template", 0);
  const worker = template && findSpec(template, [], program);
  const pods = worker && (await readSpec(worker, at, program));
  if (template ? !pods : given.open) return undefined;
  const classic = { name: "", at, pods, start: countAt(given, "n_workers", given.open ? undefined : 0), scaling };
  // Without a template it takes the config's, which may not be in the project. So no request is tied to it.
  return [{ cluster: classic, owner: template && call }];
}
