// The pods of dask-kubernetes' clusters, as its functions write them from a program's arguments.
import { spanIn } from "../../../../model/word.js";
import { calleeSpan, partsIn } from "../../../../value/calls.js";
import { makerOf, toWord } from "../../../../value/program.js";
import { type Call, entryAt, type Node, nodeAt, scalarOf, scalarValue } from "../../../../value/node.js";
import { parseYaml } from "../../../../syntax/yaml/parse.js";
import { assemble, type NodeParts, toParts } from "../../clusters/assemble.js";
import type { PodCluster } from "../../clusters/cluster.js";
import { readPods } from "../../kubernetes/pods.js";
import { OPERATOR_CLUSTER } from "../../kubernetes/topics.js";
import { POD_CLUSTER } from "../../topics.js";
import { readTemplate } from "../pod-template.js";
import { checkArguments } from "./arguments.js";
import { blankPool, type ClusterCall, countAt, type MadeWorkers, toWorkers } from "./pools.js";
import { calledName, daskName, type DaskProgram, statedArgument } from "./program.js";
import { callsOn } from "./scaling.js";

/** A worker pod, with the count that its spec gives. */
interface WorkerSpec {
  readonly spec: Node;
  readonly replicas: number | undefined;
}

function setting(given: Node, name: string): Node | undefined {
  const node = nodeAt(given, name);
  return scalarValue(node) === null ? undefined : node;
}

/** A dict of variables as a container lists them. */
function listVariables(env: Node | undefined): NodeParts {
  return env?.kind === "mapping" ? env.entries.map(({ key, value }) => ({ name: key, value })) : env;
}

/** A string that dask-kubernetes splits at each space, or a list. */
function commandWords(command: Node): Node[] {
  if (command.kind === "sequence") return [...command.items, ...(command.open ? [command.open] : [])];
  const word = toWord(command);
  return Array.from(word.text.matchAll(/[^ ]+/g), ({ 0: text, index }) =>
    scalarOf(spanIn(word, index, index + text.length), text),
  );
}

/** A container may be given variables that cannot be read. */
function unknownVariables(env: Node | undefined, open: boolean): NodeParts {
  const unread = env && (env.kind !== "mapping" || env.open);
  return unread || open ? [{}] : undefined;
}

/** The pod that `make_worker_spec` of the operator's `kubecluster.py` writes. */
function operatorSpec(call: Call, fallback: number | undefined): WorkerSpec {
  const given = call.keywords;
  const { open } = given;
  const [command, env] = [setting(given, "worker_command"), setting(given, "env")];
  const container = {
    name: "worker",
    image: setting(given, "image"),
    args: command ? commandWords(command) : [open ?? "dask-worker"],
    env: listVariables(env),
    envFrom: unknownVariables(env, false),
    resources: setting(given, "resources") ?? open,
  };
  const spec = assemble({ containers: [container] }, calleeSpan(call));
  return { spec, replicas: countAt(given, "n_workers", open ? undefined : fallback) };
}

/** Gives the name in a call the rule that a DaskCluster's gets. One with braces is filled in first. */
function recordClusterName(call: Call, { context }: DaskProgram): void {
  const at = statedArgument(call, "name", 0);
  const name = scalarValue(at);
  if (!at || typeof name !== "string" || name.includes("{")) return;
  const node = assemble({ metadata: { name: at } }, at);
  context.record(OPERATOR_CLUSTER, { kind: "DaskCluster", name, namespace: undefined, node, at });
}

/** The pod that the classic `make_pod_spec` writes. */
function classicSpec(call: Call): Node {
  const given = call.keywords;
  const get = (name: string): Node | undefined =>
    scalarValue(nodeAt(given, name)) === 0 ? undefined : setting(given, name);
  const option = (flag: string, node: Node | undefined): NodeParts[] =>
    node ? [flag, node.kind === "scalar" ? scalarOf(node, String(node.value)) : node] : [];
  const { open } = given;
  const threads = get("threads_per_worker") ?? open ?? scalarOf(calleeSpan(call), 1);
  const limits = { cpu: get("cpu_limit"), memory: get("memory_limit"), "nvidia.com/gpu": get("gpu_limit") };
  const container = {
    name: "dask-container",
    image: statedArgument(call, "image", 0),
    args: [
      "dask-worker",
      ...option("--nthreads", threads),
      ...option("--memory-limit", get("memory_limit")),
      ...option("--resources", get("resources")),
    ],
    env: listVariables(get("env")),
    envFrom: unknownVariables(get("env"), open !== undefined),
    resources: { limits, requests: { cpu: get("cpu_request"), memory: get("memory_request") } },
    ...toParts(get("extra_container_config")),
  };
  return assemble({ containers: [container], ...toParts(get("extra_pod_config")) }, calleeSpan(call));
}

/** A manifest or a pod template that an argument gives: as a dict, or as the path of a YAML file. */
function loadDocument(argument: Node, { context }: DaskProgram): Node | undefined {
  if (argument.kind === "mapping") return argument;
  const file = context.load(toWord(argument));
  return file ? parseYaml(file).documents[0] : undefined;
}

/** The call of one of dask-kubernetes' functions that an argument comes from. */
function madeBy(argument: Node, name: RegExp): Call | undefined {
  const maker = makerOf(argument);
  return name.test(daskName(maker?.callee) ?? "") ? maker : undefined;
}

function customSpec(argument: Node, program: DaskProgram): WorkerSpec | undefined {
  const maker = madeBy(argument, /\.make_(cluster|worker)_spec$/);
  // A spec is mostly made in order to be changed, and is then not followed.
  if (maker) return isChanged(maker, program) ? undefined : operatorSpec(maker, 3);
  const worker = nodeAt(loadDocument(argument, program), "spec", "worker");
  const spec = nodeAt(worker, "spec");
  return spec && { spec, replicas: countAt(worker, "replicas", 1) };
}

function templateSpec(argument: Node, program: DaskProgram): Node | undefined {
  const maker = madeBy(argument, /\.make_pod_spec$/);
  if (maker) return isChanged(maker, program) ? undefined : classicSpec(maker);
  const converted = madeBy(argument, /\.make_pod_from_dict$/)?.args.items[0];
  return nodeAt(loadDocument(converted ?? argument, program), "spec");
}

/** Whether the program does anything with an object but hand it to Dask. */
function isChanged(object: Call, program: DaskProgram): boolean {
  return program.changesTo(object.result).some((change) => change.kind !== "passed" || !daskName(change.call.callee));
}

/** Gives the rules for pods a spec that is made by a call and never reaches a cluster that can be followed. */
export async function readLooseSpec(call: Call, program: DaskProgram): Promise<void> {
  const classic = calledName(call) === "make_pod_spec";
  if (calledName(call) === "make_cluster_spec") recordClusterName(call, program);
  if (/^make_(cluster|worker|pod)_spec$/.test(calledName(call))) checkArguments(calledName(call), call, program);
  const spec = classic ? classicSpec(call) : operatorSpec(call, 3).spec;
  const template = { name: "", at: calleeSpan(call), spec, replicas: 1, surelyWorker: true };
  await (classic ? readTemplate(template, program.context) : readPods(template, program.context));
}

function madeOfPods(cluster: Omit<PodCluster, "name">, owner: Call | undefined, program: DaskProgram): MadeWorkers {
  const record = (name: string): void => void program.context.record(POD_CLUSTER, { ...cluster, name });
  if (cluster.pods)
    program.understood.push(
      ...partsIn(cluster.pods.spec).filter(({ kind }) => kind !== "mapping" && kind !== "sequence"),
    );
  return { at: cluster.at, owner, record };
}

/** The further groups that a program adds to the operator's cluster. */
async function readGroups({ call }: ClusterCall, program: DaskProgram): Promise<MadeWorkers[]> {
  const groups: MadeWorkers[] = [];
  for (const added of callsOn(call, /^add_worker_group$/, program)) {
    const at = calleeSpan(added);
    checkArguments("add_worker_group", added, program);
    const custom = statedArgument(added, "custom_spec");
    const { spec, replicas } = operatorSpec(added, 3);
    const pods = custom
      ? undefined
      : await readPods({ name: "", at, spec, replicas, surelyWorker: true }, program.context);
    const unknown = { ...blankPool(at), unknownResources: "its spec cannot be read statically" };
    const group = { at, pods, start: replicas, scaling: { scales: [], adapts: [] } };
    groups.push(pods ? madeOfPods(group, call, program) : toWorkers(unknown, call, program.context));
  }
  return groups;
}

/** A `KubeCluster` of the operator, or the classic one. Undefined if its pods cannot be followed. */
export async function readKubeCluster(cluster: ClusterCall, program: DaskProgram): Promise<MadeWorkers[] | undefined> {
  const { call, at, given, scaling } = cluster;
  const { open } = given;
  const { context } = program;
  const path = daskName(call.callee) ?? "";
  const template = statedArgument(call, "pod_template", 0);
  const operatorOnly = ["resources", "custom_cluster_spec", "worker_command"].some((name) => entryAt(given, name));
  if (/\.(operator|experimental)\./.test(path) || operatorOnly) {
    checkArguments("KubeCluster", call, program);
    const custom = setting(given, "custom_cluster_spec");
    if (!custom) recordClusterName(call, program);
    const worker = custom ? customSpec(custom, program) : operatorSpec(call, 3);
    const pods = worker && (await readPods({ name: "", at, ...worker, surelyWorker: true }, context));
    if (!pods) return undefined;
    const own = madeOfPods({ at, pods, start: worker.replicas, scaling }, call, program);
    return [own, ...(await readGroups(cluster, program))];
  }
  const start = countAt(given, "n_workers", open ? undefined : 0);
  // Without a template it takes the config's, which may not be in the project. So no request is tied to it.
  if (!template) return open ? undefined : [madeOfPods({ at, pods: undefined, start, scaling }, undefined, program)];
  const spec = templateSpec(template, program);
  const pods = spec && (await readTemplate({ name: "", at, spec, replicas: start, surelyWorker: true }, context));
  return pods && [madeOfPods({ at, pods, start, scaling }, call, program)];
}
