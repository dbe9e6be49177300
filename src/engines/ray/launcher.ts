// The cluster launcher's YAML, which `ray up` takes.
import generated from "../../../tables/ray.json";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { ENCLOSED, type Enclosure, onMachine } from "../../hosts/container/topics.js";
import { recordFields } from "../../hosts/kubernetes/schema.js";
import { machineOf } from "../../hosts/machines/lookup.js";
import { GAP, POOL, report } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { wordAt } from "../../model/word.js";
import { quote } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import { refine, type Setting, type Table } from "../../settings/table.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import { isUnknown } from "../../syntax/template.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  numberAt,
  scalarValue,
  statedAt,
  stringAt,
} from "../../value/node.js";
import { countAt, knownEntries, openingIn, TYPE_PREFIX } from "./amounts.js";
import { ENGINE } from "./detect.js";
import {
  autoscaled,
  describeUse,
  isStart,
  layered,
  type NodeSize,
  readLabels,
  readStart,
  sizeIn,
  toPool,
} from "./node.js";
import { RAY } from "./settings.js";

/** The launcher's file, with the names of its node types and the keys that its provider takes for a machine type. */
function describeLauncher(nodeTypes: readonly string[], provider: string): Table {
  const machineKey = provider === "aws" ? "InstanceType" : provider === "gcp" && "machineType";
  // `NodeTypeConfig` of autoscaler/v2 asserts the order.
  const minimum: Setting = { type: "count", atMost: ["max_workers"], readBy: "the autoscaler" };
  const machine: Setting = machineKey ? { partial: true, readBy: provider, fields: { [machineKey]: {} } } : {};
  const fields = { min_workers: minimum, node_config: machine };
  return refine(generated.tables["launcher"], {
    ...RAY,
    readBy: "ray up",
    title: "the cluster",
    noun: "key",
    partial: true,
    fields: {
      // Before Ray 2.0 there was one kind of worker, and the launcher now drops this beside node types.
      min_workers: nodeTypes.length > 0 ? {} : minimum,
      head_node_type: {
        oneOf: nodeTypes.length > 0 ? nodeTypes : undefined,
        title: "node type",
        rules: { other: "ray-option" },
      },
      available_node_types: { each: refine(generated.tables["node type"], { partial: false, fields }) },
    },
  });
}

/** The cluster's `max_workers` in a provider's defaults. */
function defaultMaxWorkers(provider: string): number | undefined {
  return Number(generated.tables["max_workers by provider"]?.fields?.[provider]?.default) || undefined;
}

/** The rest of a machine's memory is the object store's. */
const MEMORY_SHARE = 0.7;

/** Models whose name is also the accelerator type that Ray detects. */
const PLAIN_MODEL = /^(K80|P4|P100|V100|T4|L4|L40S|A10G|A100|H100|H200)$/;

/** The GPUs that Google Cloud attaches to a machine, as in `nvidia-tesla-t4`. */
function attachedTo(config: Node | undefined): { gpus: Offer; model: string | undefined } | undefined {
  const list = nodeAt(config, "guestAccelerators");
  const [first] = itemsOf(list);
  if (!list || (list.kind === "sequence" && !first)) return undefined;
  const model = /nvidia-(?:tesla-)?([a-z\d]+)[\w-]*$/.exec(stringAt(first, "acceleratorType") ?? "")?.[1];
  const amount = numberAt(first, "acceleratorCount") ?? "unknown";
  return { gpus: { amount, at: nodeAt(first, "acceleratorCount") ?? list }, model: model?.toUpperCase() };
}

/** What a node has by its `node_config`. Nothing, if the machine type is not known. */
function machineSize(config: Node | undefined, provider: string, head: boolean): NodeSize & { within?: Enclosure } {
  const at =
    nodeAt(config, "InstanceType") ?? nodeAt(config, "machineType") ?? nodeAt(config, "azure_arm_parameters", "vmSize");
  const machine = at && machineOf(String(scalarValue(at)));
  const resources = new Map<string, Offer>();
  if (!machine) return { resources };
  const origin = machine.name;
  const { gpus, model } = attachedTo(config) ?? { gpus: { amount: machine.gpus, at, origin }, model: machine.gpuModel };
  resources.set("CPU", { amount: machine.cpus, at, origin }).set("GPU", gpus);
  if (model && PLAIN_MODEL.test(model)) resources.set(TYPE_PREFIX + model, { amount: 1, at, origin });
  // Any other node measures what is free when it starts.
  if (provider === "aws" && !head) {
    const amount = Math.floor(machine.memoryMiB * 2 ** 20 * MEMORY_SHARE);
    resources.set("memory", { amount, at, origin: `70% of ${origin}` });
  }
  return {
    resources,
    within: onMachine({ ...machine, gpus: gpus.amount === "unknown" ? undefined : Number(gpus.amount) }, at),
  };
}

const KIND = "ray-cluster";

interface NodeType {
  readonly name: string;
  readonly at: Span;
  /** It holds the bounds, `resources` and `labels`. */
  readonly block: Node | undefined;
  readonly machine: Node | undefined;
  readonly head: boolean;
}

/** What the commands that start Ray on each node tell it. Without any, the launcher's own tell it nothing. */
async function flagsIn(commands: Node | undefined, context: ReadContext): Promise<NodeSize> {
  for (const line of itemsOf(commands).toReversed()) {
    if (line.kind !== "scalar" || !/\bray +start\b/.test(String(line.value))) continue;
    const script = await parseShellText(wordAt(String(line.value), line));
    const starts = "commands" in script ? script.commands.filter(isStart) : [];
    const [size] = starts.map((start) => readStart(start, context));
    if (size && starts.length === 1) return size;
    break;
  }
  return { resources: new Map(), open: commands && "the commands that start it cannot be followed" };
}

function nodeTypesIn(root: Node): NodeType[] {
  const head = stringAt(root, "head_node_type");
  const listed = entriesOf(nodeAt(root, "available_node_types"));
  if (listed.length > 0) {
    return listed.map(({ name, key, value }) => {
      return { name, at: key, block: value, machine: nodeAt(value, "node_config"), head: name === head };
    });
  }
  // Before Ray 2.0, and on machines of one's own, there is a head and one kind of worker.
  return ["head_node", "worker_nodes"].map((key, index) => {
    const entry = entryAt(root, key) ?? entryAt(root, "provider", index === 0 ? "head_ip" : "worker_ips");
    const at = entry?.key ?? entryAt(root, "provider")?.key ?? root;
    const [name, block] = index === 0 ? ["head", undefined] : ["worker", root];
    return { name, at, block, machine: entry?.value, head: index === 0 };
  });
}

function countNodes({ block, head, at }: NodeType, root: Node): Partial<Pool> {
  const addresses = nodeAt(root, "provider", "worker_ips");
  const isLocal = stringAt(root, "provider", "type") === "local";
  const listed = addresses?.kind === "sequence" ? addresses.items.length : undefined;
  const fallback = isLocal ? listed : defaultMaxWorkers(stringAt(root, "provider", "type") ?? "");
  const total = statedAt(root, "max_workers") ? countAt(root, "max_workers")?.value : fallback;
  const own = statedAt(block, "max_workers") ? countAt(block, "max_workers")?.value : head ? 0 : total;
  if (own === undefined) return { count: "unknown" };
  const heads = Number(head);
  const maximum = Math.min(own, total ?? own) + heads;
  const minimum = Math.min((countAt(block, "min_workers")?.value ?? (isLocal ? maximum : 0)) + heads, maximum);
  const adapt = autoscaled(minimum, maximum, statedAt(block, "max_workers")?.key ?? at);
  return { replicas: minimum, adapt: minimum < maximum || maximum === 0 ? adapt : undefined };
}

/** `validate_config` of autoscaler/_private/util.py. A minimum above its own maximum has a finding already. */
function checkTotal(types: readonly NodeType[], root: Node, provider: string, context: ReadContext): void {
  const minimums = types.flatMap(({ block }) => {
    const [minimum, maximum] = [countAt(block, "min_workers"), countAt(block, "max_workers")];
    return minimum?.value && minimum.value <= (maximum?.value ?? Infinity) && block !== root ? minimum : [];
  });
  const [stated, last] = [countAt(root, "max_workers"), minimums.at(-1)];
  const most = stated?.value ?? (statedAt(root, "max_workers") ? undefined : defaultMaxWorkers(provider));
  const sum = minimums.reduce((total, { value }) => total + value, 0);
  if (most === undefined || !last || sum <= most) return;
  const bound = `the cluster's max_workers (${most}${stated ? "" : " by default"})`;
  report(context, "ray-bounds", {
    at: last.at,
    message: `the sum of min_workers (${sum}) is above ${bound}, so ray up refuses the file`,
    related: stated && [{ at: stated.at, message: "the maximum" }],
    help: `lower the minimum, or raise the cluster's max_workers to at least ${sum}`,
  });
}

export async function read(context: ReadContext): Promise<Outcome> {
  const { documents, duplicates, fault } = context.parse(parseYaml);
  if (fault) return leaveGap(refuse(fault, KIND, context), { engine: ENGINE }, context);
  const [root] = documents;
  const provider = stringAt(root, "provider", "type");
  if (!root || !provider || !(entryAt(root, "cluster_name") ?? entryAt(root, "available_node_types"))) return undefined;
  context.record(DUPLICATE_KEYS, duplicates);
  const types = nodeTypesIn(root);
  const names = knownEntries(nodeAt(root, "available_node_types")).map(({ name }) => name);
  const table = describeLauncher(openingIn(nodeAt(root, "available_node_types")) ? [] : names, provider);
  // Ray's own examples leave words in capitals for the user to replace.
  const filled = entriesOf(root).filter(({ value }) => !/^[A-Z]+_[A-Z_]+$|^<.*>$/.test(String(scalarValue(value))));
  if (checkSettings(mappingOf(root, filled, []), table, context).length === 0)
    checkTotal(types, root, provider, context);
  const flags = {
    head: await flagsIn(nodeAt(root, "head_start_ray_commands"), context),
    worker: await flagsIn(nodeAt(root, "worker_start_ray_commands"), context),
  };
  if (!types.some(({ head }) => head) || isUnknown(nodeAt(root, "available_node_types")))
    context.record(GAP, { at: root, engine: ENGINE, reason: `the head in ${context.file.path} cannot be read` });
  for (const type of types) {
    const { name, at, block, head } = type;
    // Before Ray 2.0, a node could be a pod.
    const spec = provider === "kubernetes" ? nodeAt(type.machine, "spec") : undefined;
    if (spec) recordFields({ name, at, spec, replicas: undefined }, context);
    const machine = machineSize(type.machine, provider, head);
    const stated = { ...sizeIn(statedAt(block, "resources")?.value, context), ...readLabels(nodeAt(block, "labels")) };
    const own = head ? flags.head : flags.worker;
    // On AWS the launcher adds the machine's size to `resources`, which wins over the flags.
    const size = provider === "aws" ? layered(own, machine, stated) : layered(machine, own, stated);
    const pool = toPool({ ...size, name, at, head, noOtherDevices: machine.resources.size > 0 });
    const count = countNodes(type, root);
    context.record(POOL, { ...pool, ...count });
    const told = provider === "aws" ? stated : layered(own, stated);
    if (machine.within)
      context.record(ENCLOSED, { ...describeUse({ ...told, objectStore: own.objectStore }), within: machine.within });
    const gpus = machine.resources.get("GPU");
    // The autoscaler learns what a type has from a node that runs, if one ever does.
    const isUntold = provider !== "aws" && !stated.resources.has("GPU") && !stated.open;
    if (isUntold && count.replicas === 0 && Number(gpus?.amount) > 0)
      report(context, "ray-unmapped-accelerator", {
        at: gpus?.at ?? at,
        message: `the autoscaler does not count the GPUs of ${quote(name)}, so it starts no such node for a task that needs one`,
        help: `add GPU: ${gpus?.amount} to the node type's resources`,
      });
  }
  return { kind: KIND };
}
