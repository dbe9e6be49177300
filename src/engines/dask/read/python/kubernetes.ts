import { spanIn, wordAt } from "../../../../model/word.js";
import type { Call, Expression } from "../../../../syntax/python/module.js";
import { callsOn, methodOf, resolve } from "../../../../syntax/python/names.js";
import { argumentOf, keywordsOf } from "../../../../syntax/python/values.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, scalarOf, scalarValue } from "../../../../value/node.js";
import { parseYaml } from "../../../../syntax/yaml/parse.js";
import { assemble, leavesOf, type NodeParts, partsOf } from "../../clusters/assemble.js";
import type { PodCluster } from "../../clusters/cluster.js";
import { readPods } from "../../kubernetes/pods.js";
import { OPERATOR_CLUSTER } from "../../kubernetes/topics.js";
import { CLUSTER_ARGUMENTS, POD_CLUSTER } from "../../topics.js";
import { readTemplate } from "../pod-template.js";
import { blankPool, type ClusterCall, countAt, madeOf, type MadeWorkers } from "./made.js";
import { calledName, calleeSpan, daskName, type DaskProgram } from "./program.js";
import { nodeOf, placeholderAt, treeOf } from "./tree.js";
import { wordOf } from "./words.js";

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
function variablesOf(env: Node | undefined): NodeParts {
  return env?.kind === "mapping" ? env.entries.map(({ key, value }) => ({ name: key, value })) : env;
}

/** A string that dask-kubernetes splits at each space, or a list. */
function commandWords(command: Node): Node[] {
  if (command.kind !== "scalar") return [...itemsOf(command)];
  const word = wordAt(String(command.value), command);
  return Array.from(word.text.matchAll(/[^ ]+/g), ({ 0: text, index }) =>
    scalarOf(spanIn(word, index, index + text.length), text),
  );
}

/** A container may be given variables that cannot be read. */
function unknownVariables(env: Node | undefined, open: boolean): NodeParts {
  const unread = env?.kind === "scalar" || entriesOf(env).some(({ name }) => isPlaceholder(name));
  return unread || open ? [{}] : undefined;
}

/** The pod that `make_worker_spec` of the operator's `kubecluster.py` writes. */
function operatorSpec(call: Call, fallback: number | undefined, { module }: DaskProgram): WorkerSpec {
  const given = treeOf(module, call);
  const open = keywordsOf(module, call).open !== undefined;
  const [command, env] = [setting(given, "worker_command"), setting(given, "env")];
  const container = {
    name: "worker",
    image: setting(given, "image"),
    args: command ? commandWords(command) : [open ? placeholderAt(call) : "dask-worker"],
    env: variablesOf(env),
    envFrom: unknownVariables(env, false),
    resources: setting(given, "resources") ?? (open ? placeholderAt(call) : undefined),
  };
  const spec = assemble({ containers: [container] }, calleeSpan(call));
  return { spec, replicas: countAt(given, "n_workers", open ? undefined : fallback) };
}

/** Gives the name in a call the rule that a DaskCluster's gets. One with braces is filled in first. */
function recordClusterName(call: Call, { module, context }: DaskProgram): void {
  const argument = argumentOf(module, call, "name", 0);
  const at = argument && nodeOf(module, argument);
  const name = scalarValue(at);
  if (!at || typeof name !== "string" || name.includes("{")) return;
  const node = assemble({ metadata: { name: at } }, at);
  context.record(OPERATOR_CLUSTER, { kind: "DaskCluster", name, namespace: undefined, node, at });
}

/** The pod that the classic `make_pod_spec` writes. */
function classicSpec(call: Call, { module }: DaskProgram): Node {
  const given = treeOf(module, call);
  const get = (name: string): Node | undefined =>
    scalarValue(nodeAt(given, name)) === 0 ? undefined : setting(given, name);
  const option = (flag: string, node: Node | undefined): NodeParts[] =>
    node?.kind === "scalar" ? [flag, scalarOf(node, String(node.value))] : [];
  const open = keywordsOf(module, call).open !== undefined;
  const threads = get("threads_per_worker") ?? (open ? placeholderAt(call) : scalarOf(calleeSpan(call), 1));
  const image = argumentOf(module, call, "image", 0);
  const limits = { cpu: get("cpu_limit"), memory: get("memory_limit"), "nvidia.com/gpu": get("gpu_limit") };
  const container = {
    name: "dask-container",
    image: image && nodeOf(module, image),
    args: [
      "dask-worker",
      ...option("--nthreads", threads),
      ...option("--memory-limit", get("memory_limit")),
      ...option("--resources", get("resources")),
    ],
    env: variablesOf(get("env")),
    envFrom: unknownVariables(get("env"), open),
    resources: { limits, requests: { cpu: get("cpu_request"), memory: get("memory_request") } },
    ...partsOf(get("extra_container_config")),
  };
  return assemble({ containers: [container], ...partsOf(get("extra_pod_config")) }, calleeSpan(call));
}

/** A manifest or a pod template that an argument gives: as a dict, or as the path of a YAML file. */
function documentOf(argument: Expression, { module, context }: DaskProgram): Node | undefined {
  const node = nodeOf(module, argument);
  if (node.kind === "mapping") return node;
  const file = context.load(wordOf(module, argument));
  return file ? parseYaml(file).documents[0] : undefined;
}

/** The call of one of dask-kubernetes' functions that an argument comes from. */
function madeBy(argument: Expression, name: RegExp): Call | undefined {
  const origin = resolve(argument);
  return origin.kind === "call" && name.test(daskName(origin.callee) ?? "") ? origin : undefined;
}

function customSpec(argument: Expression, program: DaskProgram): WorkerSpec | undefined {
  const maker = madeBy(argument, /\.make_(cluster|worker)_spec$/);
  // A spec is mostly made in order to be changed, and is then not followed.
  if (maker) return program.module.mutated.has(maker) ? undefined : operatorSpec(maker, 3, program);
  const worker = nodeAt(documentOf(argument, program), "spec", "worker");
  const spec = nodeAt(worker, "spec");
  return spec && { spec, replicas: countAt(worker, "replicas", 1) };
}

function templateSpec(argument: Expression, program: DaskProgram): Node | undefined {
  const maker = madeBy(argument, /\.make_pod_spec$/);
  if (maker) return isChanged(maker, program) ? undefined : classicSpec(maker, program);
  const converted = madeBy(argument, /\.make_pod_from_dict$/)?.args[0];
  return nodeAt(documentOf(converted ?? argument, program), "spec");
}

/** Whether the program reaches into an object, which may be to change it. */
function isChanged(object: Call, { module }: DaskProgram): boolean {
  const uses = module.references.get(object) ?? [];
  return module.escaped.has(object) || uses.some(({ parent }) => /^(attribute|subscript)$/.test(parent?.kind ?? ""));
}

/** Gives the rules for pods a spec that is made by a call and never reaches a cluster that can be followed. */
export async function readLooseSpec(call: Call, program: DaskProgram): Promise<void> {
  const classic = calledName(call) === "make_pod_spec";
  if (calledName(call) === "make_cluster_spec") recordClusterName(call, program);
  const spec = classic ? classicSpec(call, program) : operatorSpec(call, 3, program).spec;
  const template = { name: "", at: calleeSpan(call), spec, replicas: 1, surelyWorker: true };
  await (classic ? readTemplate(template, program.context) : readPods(template, program.context));
}

function madeOfPods(cluster: Omit<PodCluster, "name">, owner: Call | undefined, program: DaskProgram): MadeWorkers {
  const record = (name: string): void => void program.context.record(POD_CLUSTER, { ...cluster, name });
  if (cluster.pods) program.understood.push(...leavesOf(cluster.pods.spec));
  return { at: cluster.at, owner, record };
}

/** The further groups that a program adds to the operator's cluster. */
async function readGroups({ call }: ClusterCall, program: DaskProgram): Promise<MadeWorkers[]> {
  const groups: MadeWorkers[] = [];
  for (const added of callsOn(program.module, call).filter((each) => methodOf(each) === "add_worker_group")) {
    const at = calleeSpan(added);
    const custom = argumentOf(program.module, added, "custom_spec");
    const { spec, replicas } = operatorSpec(added, 3, program);
    const pods = custom
      ? undefined
      : await readPods({ name: "", at, spec, replicas, surelyWorker: true }, program.context);
    const unknown = { ...blankPool(at), unknownResources: "its spec cannot be read statically" };
    const group = { at, pods, start: replicas, scaling: { scales: [], adapts: [] } };
    groups.push(pods ? madeOfPods(group, call, program) : madeOf(unknown, call, program.context));
  }
  return groups;
}

/** A `KubeCluster` of the operator, or the classic one. Undefined if its pods cannot be followed. */
export async function readKubeCluster(cluster: ClusterCall, program: DaskProgram): Promise<MadeWorkers[] | undefined> {
  const { call, at, given, open, scaling } = cluster;
  const { module, context } = program;
  const path = daskName(call.callee) ?? "";
  const template = call.args[0] ?? keywordsOf(module, call).fields.get("pod_template")?.value;
  const operatorOnly = ["resources", "custom_cluster_spec", "worker_command"].some((name) => entryAt(given, name));
  if (/\.(operator|experimental)\./.test(path) || operatorOnly) {
    context.record(CLUSTER_ARGUMENTS, { className: "KubeCluster", family: "operator", given });
    const custom = setting(given, "custom_cluster_spec") && argumentOf(module, call, "custom_cluster_spec");
    if (!custom) recordClusterName(call, program);
    const worker = custom ? customSpec(custom, program) : operatorSpec(call, 3, program);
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
