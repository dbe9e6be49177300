// The pool that a node's settings make.
import { usableAmount } from "../../../formats/amounts.js";
import type { Decoy, Offer, Pool, Vendor } from "../../../model/pool.js";
import { quote } from "../../../model/wording.js";
import { scalarValue } from "../../../value/node.js";
import { namesCards } from "../cards.js";
import { ENGINE } from "../detect.js";
import type { NodeLayer, NodeSettings } from "../topics.js";
import { findSetting, isMerged, jsonIn, keyOf, meansOff, readNodeAmount } from "./settings.js";

/** One node, with its `yr start` laid over its `config.toml`. `open` says why it may have settings beside these. */
type JoinedNode = Omit<NodeLayer, "settings"> & { readonly settings: NodeSettings };

/** An argument as the agent's command line gets it, where an empty one is left out. Undefined if it cannot be read. */
function readArgument(settings: NodeSettings, name: string, byDefault: string | undefined): string | undefined {
  const value = findSetting(settings, name)?.value;
  return value?.kind === "unknown" ? undefined : String(scalarValue(value) ?? "") || byDefault;
}

function readHostOffers({ settings, master }: JoinedNode): Map<string, Offer> {
  const read = (...names: string[]): Offer | undefined => {
    const [setting] = names.flatMap((name) => findSetting(settings, name) ?? []);
    return setting && { amount: readNodeAmount(setting), at: setting.key };
  };
  // The template hands the amounts to the agent as these arguments, so one that is written out wins.
  const [cpu, memory] = [read("proc_metrics_cpu", "cpu_num"), read("proc_metrics_memory", "memory_num")];
  const whole = typeof memory?.amount === "number" ? memory.amount : NaN;
  const shared =
    read("shared_memory_num") ?? (memory && whole >= 0 ? { ...memory, amount: Math.floor(whole / 3) } : undefined);
  const offers = new Map<string, Offer>();
  if (cpu)
    offers.set(
      "cpu_num",
      master && typeof cpu.amount === "number" ? { ...cpu, amount: Math.max(0, cpu.amount - 1) } : cpu,
    );
  if (memory) offers.set("memory_num", memory);
  if (shared)
    offers.set(
      "shared_memory_num",
      Number(shared.amount) >= (whole || Infinity) ? { ...shared, amount: "unusable" } : shared,
    );
  return offers;
}

/** The MB that a card is given where its own are not looked at. */
const COUNTED_HBM = 1000;

/** Adds to `offers` the cards that a node is sure to report, and says which others it may find and which it cannot. */
function readCardSettings(
  { name, at, settings, open }: JoinedNode,
  offers: Map<string, Offer>,
  isExternal: boolean,
): Pick<Pool, "unknownCards" | "decoys"> {
  const mode = readArgument(settings, "npu_collection_mode", "all");
  const findsGpus =
    isExternal || readArgument(settings, "gpu_collection_enable", open ? undefined : "false") !== "false";
  const decoys: Decoy[] = [];
  if (!findsGpus) {
    const help = `set ${keyOf("gpu_collection_enable", isMerged(settings))} to true`;
    const flag = findSetting(settings, "gpu_collection_enable")?.key ?? at;
    decoys.push({ at: flag, message: "GPU collection is off on this node", names: /^GPU\//, help });
  }
  // In `count` mode a node only counts the devices in /dev.
  const counted = mode === "count" && findSetting(settings, "npu_collection_mode")?.key;
  if (counted) {
    offers.set("NPU/Ascend/count", { amount: "unknown", at: counted });
    offers.set("NPU/Ascend/HBM", { amount: COUNTED_HBM, at: counted, origin: "as every card has in count mode" });
    const help = `ask for "NPU/Ascend/count", or set npu_collection_mode to "all"`;
    decoys.push({
      at: counted,
      message: `in count mode, the model of every NPU is plain "Ascend"`,
      names: /^NPU\//,
      help,
    });
  }
  const detects = (vendor: Vendor): string => `${quote(name)} detects its ${vendor}s only when it starts`;
  const NPU = counted || meansOff(mode ?? "") ? undefined : detects("NPU");
  return { unknownCards: { NPU, GPU: findsGpus ? detects("GPU") : undefined }, decoys };
}

export function makePool(node: JoinedNode): Pool {
  const { name, at, settings, open } = node;
  const collector = readArgument(settings, "metrics_collector_type", "proc");
  // Every other collector measures the CPU and the memory for itself. The external one also reports GPUs and `storage`.
  const resources = collector === "proc" ? readHostOffers(node) : new Map<string, Offer>();
  const isExternal = (collector ?? "external") === "external";
  // The custom resources and the labels are JSON maps. Null stands for one that cannot be read.
  const [custom, labels] = ["custom_resources", "INIT_LABELS"].map((key) => {
    const setting = findSetting(settings, key);
    const root = setting && jsonIn(setting)?.root;
    return setting && (root?.kind === "mapping" ? root.entries : null);
  });
  for (const { name: resource, key, value } of custom ?? [])
    if (!namesCards(resource) && !resources.has(resource))
      resources.set(resource, { amount: usableAmount(value) ?? "unusable", at: key });
  const hidesLabels = labels === null || (!labels && open !== undefined);
  return {
    name,
    at,
    engine: ENGINE,
    replicas: 1,
    count: "per-launch",
    nthreads: null,
    resources,
    unknownResources:
      custom === null ? `the custom resources of ${quote(name)} cannot be read` : custom ? undefined : open,
    ...readCardSettings(node, resources, isExternal),
    sharedMemoryInDoubt: true,
    labels: labels ? new Map(labels.map((entry) => [entry.name, String(scalarValue(entry.value))])) : undefined,
    detects:
      hidesLabels || isExternal
        ? { ...(hidesLabels && { labels: /^/ }), ...(isExternal && { resources: /^storage$/ }) }
        : undefined,
  };
}
