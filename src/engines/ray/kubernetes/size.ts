// A group's size: its own `resources`, else `rayStartParams`, else what its first container has.
import {
  type Amount,
  type Amounts,
  isExtended,
  isGpu,
  MIG_SLICE,
  readAmounts,
  readLimits,
  readQuantities,
} from "../../../carriers/kubernetes/amounts.js";
import { readCommands, readEnvironment } from "../../../carriers/kubernetes/containers.js";
import { mayBePatch } from "../../../carriers/kubernetes/objects.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { CAVEAT } from "../../../model/caveat.js";
import { deviceKind } from "../../../model/devices.js";
import { type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import type { Offer } from "../../../model/pool.js";
import { type Span, textOf } from "../../../model/source.js";
import { joinWords, madeWord, unknownWord, type Word, wordAt } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import type { Environment } from "../../../syntax/shell/script.js";
import { asUnknown, isUnknown } from "../../../syntax/template.js";
import {
  type Entry,
  entryAt,
  explainUnknown,
  itemsOf,
  type Node,
  nodeAt,
  numberAt,
  scalarValue,
  statedAt,
} from "../../../value/node.js";
import { checkName, knownEntries, openingIn, OPTION_OF, refuseParam } from "../amounts.js";
import {
  isStart,
  layered,
  type NodeSize,
  overridesIn,
  type RayNode,
  readFlags,
  readLabels,
  readStart,
  recordNodeUsage,
  REFUSED,
} from "../node.js";
import { START_PARAMS } from "../settings.js";

const SIZE_PARAMS = ["num-cpus", "num-gpus", "memory", "resources"];

function textIn({ value }: Entry): string {
  return value.kind === "scalar" && typeof value.value === "string" ? value.value.trim() : textOf(value);
}

/** The flag as `ray start` gets it. Where the shell splits it, that is the first part. */
async function expandFlag(param: Entry, environment: Environment): Promise<Word> {
  const { name, key, value } = param;
  const flag = [madeWord(`--${name}`, key), madeWord("=", key)];
  const unknown = joinWords([...flag, unknownWord(value, false, asUnknown(value))], "", value);
  if (value.kind !== "scalar" || /\{\{|\{%|<%/.test(textIn(param))) return unknown;
  const written = wordAt(textIn(param), value);
  const script = await parseShellText(joinWords([madeWord("ray ", key), ...flag, written], "", value), environment);
  // A quote that is never closed leaves the shell nothing to run.
  const word = "commands" in script ? script.commands[0]?.args[0] : undefined;
  return word ?? (isUnknown(value) ? unknown : joinWords([...flag, written], "", value));
}

/** The autoscaler uses no shell: it drops the first and last characters and every backslash, and wants integers. */
function suitsAutoscaler(text: string): boolean {
  return /^\s*\{\s*("[^"]*"\s*:\s*(-?\d+|true|false)\s*(,\s*(?=")|(?=\})))*\}\s*$/.test(
    text.slice(1, -1).replaceAll("\\", ""),
  );
}

async function readParams(
  params: Node | undefined,
  environment: Environment,
  autoscaled: boolean,
  recorder: Recorder,
): Promise<NodeSize> {
  const entries = knownEntries(params).filter(
    ({ name }) => SIZE_PARAMS.includes(name) || /^(labels(-file)?|object-store-memory|plasma-directory)$/.test(name),
  );
  const flags = await Promise.all(entries.map((entry) => expandFlag(entry, environment)));
  const [param, labels] = [entryAt(params, "resources"), entryAt(params, "labels")?.key];
  const size = readFlags(flags, recorder, param);
  const isSound = !size.open && [...size.resources.values()].every(({ amount }) => typeof amount === "number");
  if (autoscaled && param && isSound && !suitsAutoscaler(textIn(param)))
    refuseParam(param, "the autoscaler cannot read these resources, so it crashes", recorder);
  const [message, help] = [
    "KubeRay refuses labels in rayStartParams from version 1.5",
    "move them to the group's labels",
  ];
  if (labels) report(recorder, "ray-conflict", { at: labels, severity: "warning", message, help });
  if (checkSettings(params, START_PARAMS, recorder).length > 0) return { ...size, open: REFUSED };
  return openingIn(params) ? { ...size, open: explainUnknown("its rayStartParams", openingIn(params)) } : size;
}

export interface Group {
  readonly name: string;
  readonly at: Span;
  /** The object that it is in, whose annotations reach its pods. */
  readonly owner: Node | undefined;
  /** As a RayCluster has it. */
  readonly block: Node;
  readonly head: boolean;
  readonly autoscaled: boolean;
}

/** The operator's own names. */
function rayResourceName(name: string): string | undefined {
  if (isGpu(name)) return "GPU";
  const known = { cpu: "CPU", memory: "memory", "google.com/tpu": "TPU", "aws.amazon.com/neuroncore": "neuron_cores" };
  return new Map(Object.entries(known)).get(name);
}

/** What Ray calls the accelerators that the operator does not know. */
const OTHER_DEVICES: readonly (readonly [kind: string, names: RegExp])[] = [
  ["neuron_cores", /^aws\.amazon\.com\/neuron/],
  ["GPU", /^nvidia\.com\/(?!.*(rdma|roce|mlnx|hostdev|nic|sriov|ib))|gpu(?!.*(mem|core|ratio|percent))/i],
];

function offerOf({ value, key }: Amount): Offer {
  const amount = typeof value === "number" ? Math.ceil(value - 1e-9) : value === "refused" ? "unusable" : value;
  return { amount, at: key };
}

function containerSize({ limits, requests }: Amounts, recorder: Recorder): NodeSize {
  const resources = new Map<string, Offer>();
  for (const amount of [...limits.values(), ...requests.values()]) {
    const resource = rayResourceName(amount.name);
    if (!resource || resources.has(resource) || amount.value === 0) continue;
    resources.set(resource, offerOf(amount));
    // The autoscaler counts it, while the operator leaves the node to measure its machine.
    const condition = "if the node detects no more memory";
    if (resource === "memory" && !limits.has("memory"))
      recorder.record(CAVEAT, { within: amount.key, effect: "warning", condition });
  }
  return { resources };
}

function ownSize({ block, autoscaled }: Group, recorder: Recorder): NodeSize {
  const resources = new Map<string, Offer>();
  for (const amount of readQuantities(nodeAt(block, "resources")).values()) {
    const { name, key, at, value } = amount;
    if (name === "limits" || name === "requests") continue;
    const lower = name.toLowerCase();
    // The operator takes its own names in any case, and the autoscaler does not.
    if (autoscaled) checkName(amount, recorder);
    const own = /^(cpu|memory)$|gpu$/.test(lower) && rayResourceName(lower);
    // `updateRayStartParamsResources` rounds up only Ray's own.
    const isFraction = !own && typeof value === "number" && !Number.isInteger(value);
    resources.set(own || name, isFraction ? { amount: value, at: key } : offerOf(amount));
    const message = `a node has whole amounts, so Ray refuses ${value} for ${quote(name)}`;
    if (isFraction) report(recorder, "ray-amount", { at, message, help: `write "${Math.ceil(value)}"` });
  }
  const param = statedAt(nodeAt(block, "rayStartParams"), ...SIZE_PARAMS);
  const other = entryAt(block, "resources")?.key;
  if (param && other && resources.size > 0)
    report(recorder, "ray-conflict", {
      at: param.key,
      severity: "warning",
      message: "the group is sized both in rayStartParams and by its own resources, which KubeRay's validation refuses",
      related: [{ at: other, message: "the autoscaler goes by these" }],
      help: "state the sizes in one of the two",
    });
  return { resources, ...readLabels(nodeAt(block, "labels")) };
}

/** The operator leaves a container alone that starts Ray itself, or whose pod has an annotation that says so. */
async function ownStart({ block, owner }: Group, container: Node, recorder: Recorder): Promise<NodeSize | undefined> {
  const lines = ["command", "args"].flatMap((key) => itemsOf(nodeAt(container, key))).map((item) => textAt(item));
  const isOverwritten = [owner, nodeAt(block, "template")].some((one) =>
    /^true$/i.test(textAt(one, "metadata", "annotations", "ray.io/overwrite-container-cmd") ?? ""),
  );
  const line = lines.join(" ");
  if (!line.includes("ray start") && (!isOverwritten || line.includes("KUBERAY_GEN_RAY_START_CMD"))) return undefined;
  const starts = (await readCommands(container)).filter(({ command }) => isStart(command));
  const [size] = starts.map(({ command }) => readStart(command, recorder));
  return size && starts.length === 1
    ? size
    : { resources: new Map(), open: "its container's command cannot be followed" };
}

/** A container can have devices that its limits do not show. */
function mayHideDevices(pod: Node | undefined, container: Node | undefined): boolean {
  return (
    itemsOf(nodeAt(container, "resources", "claims")).length > 0 ||
    isUnknown(nodeAt(container, "resources")) ||
    isUnknown(nodeAt(container, "resources", "limits")) ||
    Boolean(textAt(pod, "runtimeClassName")) ||
    scalarValue(nodeAt(container, "securityContext", "privileged")) === true ||
    (container !== undefined && readEnvironment(container).has("NVIDIA_VISIBLE_DEVICES"))
  );
}

/** A group's own `resources` are the only source of its plain ones. */
function withoutPlain(size: NodeSize): NodeSize {
  return { ...size, resources: new Map([...size.resources].filter(([name]) => OPTION_OF.has(name))) };
}

/** An accelerator in a container's limits that the operator does not pass on, or that only the autoscaler does not count. */
function describeUnmapped({ name, key, text }: Amount, resource: string, onlyAutoscaler: boolean): Problem {
  const count = resource === "neuron_cores" && !onlyAutoscaler ? "N" : text;
  const param = resource === "GPU" ? `num-gpus: "${count}"` : `resources: '"{\\"${resource}\\": ${count}}"'`;
  const message = onlyAutoscaler
    ? `Ray's autoscaler does not count ${quote(name)}, so it does not start this group for a task that needs it`
    : `KubeRay does not tell Ray of ${quote(name)}, so the group has only what its nodes detect`;
  return { at: key, message, help: `add ${param} to the group's rayStartParams` };
}

export async function readSize(group: Group, recorder: Recorder): Promise<RayNode> {
  const { name, at, block, head, autoscaled } = group;
  const isPatch = !at.file.layering && mayBePatch(at.file);
  const pod = nodeAt(block, "template", "spec");
  const [container] = itemsOf(nodeAt(pod, "containers"));
  const environment = container ? readEnvironment(container) : new Map();
  const params = await readParams(nodeAt(block, "rayStartParams"), environment, autoscaled, recorder);
  const own = ownSize(group, recorder);
  const started = container && (await ownStart(group, container, recorder));
  const stated =
    started ?? layered(own.resources.size > 0 ? withoutPlain(params) : params, own, overridesIn(environment, recorder));
  const amounts = readAmounts(nodeAt(container, "resources"));
  const { limits, requests } = amounts;
  const implied = containerSize(amounts, recorder);
  const size = layered(implied, stated);

  const devices = [...limits.values()].filter((limit) => isExtended(limit.name) && limit.value !== 0);
  // Cards of any make may be counted as GPUs, or under a name of the user's.
  const names = [...stated.resources.keys()].filter((key) => !/^(CPU|memory)$/.test(key));
  let noOtherDevices = !mayHideDevices(pod, container);
  for (const limit of devices) {
    const known = rayResourceName(limit.name);
    const other = known
      ? undefined
      : (OTHER_DEVICES.find(([, pattern]) => pattern.test(limit.name))?.[0] ?? deviceKind(limit.name));
    // Ray's own nodes find their Neuron cores, so a group that always has one needs no word of them.
    const isFound = other === "neuron_cores" && Number(numberAt(block, "minReplicas")) > 0;
    const isUntold = other && names.length === 0 && !implied.resources.has(other) && !isFound;
    const isUncounted =
      autoscaled &&
      (MIG_SLICE.test(limit.name) || limit.name.endsWith("neuroncore")) &&
      !/gpu|mig|slice|neuron/i.test(names.join());
    if (other) noOtherDevices = false;
    if (!stated.open && (isUntold || isUncounted))
      report(recorder, "ray-unmapped-accelerator", describeUnmapped(limit, other ?? known ?? "GPU", !other));
  }
  const none = noOtherDevices && devices.length === 0 && container && !isPatch;
  const noGpus = none ? { value: 0, at: entryAt(container, "resources")?.key ?? at } : undefined;
  const bounds = readLimits(container, pod);
  recordNodeUsage(stated, { at, container: { ...bounds, gpus: bounds.gpus ?? noGpus } }, recorder);

  const hasCpu = limits.has("cpu") || requests.has("cpu") || layered(params, own).resources.has("CPU") || params.open;
  const isRead = container && !isUnknown(nodeAt(container, "resources")) && !isPatch;
  if (autoscaled && !hasCpu && isRead)
    report(recorder, "ray-autoscaler-cpu", {
      at,
      message: `group ${quote(name)} states no CPUs, so the autoscaler crashes`,
      help: "give its first container a cpu limit, or set num-cpus in its rayStartParams",
    });
  return { ...size, name, at, head, noOtherDevices };
}
