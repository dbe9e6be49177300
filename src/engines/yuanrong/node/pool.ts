// The pool that a node's settings make.
import type { Decoy, Offer, Pool } from "../../../model/pool.js";
import type { Span } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { scalarValue } from "../../../value/node.js";
import { namesCards } from "../card-key.js";
import { ENGINE } from "../detect.js";
import {
  agentSetting,
  readNodeAmount,
  AMOUNTS,
  agentArgument,
  customAmount,
  customResourcesIn,
  isMerged,
  keyOf,
  labelsKey,
  meansOff,
  type NodeSetting,
  type NodeSettings,
} from "./settings.js";

const UNKNOWN = { detects: { labels: /^/ } };

/** A node's labels are a JSON map in a variable of its agent. `open` says why it may have settings beside these. */
function readLabels(settings: NodeSettings, open?: string): Pick<Pool, "labels" | "detects"> {
  const setting = (isMerged(settings) ? undefined : settings.get(labelsKey())) ?? settings.get(labelsKey(true));
  if (!setting) return open ? UNKNOWN : {};
  const json = setting.value.kind === "unknown" ? undefined : customResourcesIn(setting);
  if (json?.kind !== "map") return UNKNOWN;
  return { labels: new Map(json.map.entries.map((entry) => [entry.name, String(scalarValue(entry.value))])) };
}

/** One node, with its `yr start` laid over its `config.toml`. */
export interface NodeSpec {
  readonly name: string;
  readonly at: Span;
  readonly settings: NodeSettings;
  readonly master?: boolean;
  /** Why it may have settings beside these. */
  readonly open?: string;
}

/** The node's `metrics_collector_type`; undefined if it cannot be read. */
function readCollector({ settings }: NodeSpec): string | undefined {
  const setting = agentSetting(settings, "metrics_collector_type");
  return setting?.value.kind === "unknown" ? undefined : (setting && agentArgument(setting)) || "proc";
}

/** The external collector reports GPUs and `storage`, whatever the other settings are. */
function mayCollectExternally(node: NodeSpec): boolean {
  return (readCollector(node) ?? "external") === "external";
}

function hostOffers(node: NodeSpec): Map<string, Offer> {
  const { settings, master } = node;
  const offers = new Map<string, Offer>();
  // Every other collector measures the CPU and the memory for itself.
  if (readCollector(node) !== "proc") return offers;
  for (const name of AMOUNTS) {
    const setting = settings.get(keyOf(name));
    if (setting) offers.set(name, { amount: readNodeAmount(setting), at: setting.key });
  }
  const [cpu, memory, shared] = AMOUNTS.map((name) => offers.get(name));
  if (master && typeof cpu?.amount === "number") offers.set("cpu_num", { ...cpu, amount: Math.max(0, cpu.amount - 1) });
  if (typeof memory?.amount !== "number") return offers;
  if (!shared) offers.set("shared_memory_num", { ...memory, amount: Math.floor(memory.amount / 3) });
  else if (typeof shared.amount === "number" && shared.amount >= memory.amount) {
    offers.set("shared_memory_num", { ...shared, amount: "unusable" });
  }
  return offers;
}

/** Adds the custom resources to `offers`, and returns why there may be others. */
function addCustom({ name, settings, open }: NodeSpec, offers: Map<string, Offer>): string | undefined {
  const setting = agentSetting(settings, "custom_resources");
  if (!setting) return open;
  const custom = setting.value.kind === "unknown" ? undefined : customResourcesIn(setting);
  if (custom?.kind !== "map") return `the custom resources of ${quote(name)} cannot be read`;
  for (const entry of custom.map.entries) {
    if (namesCards(entry.name) || offers.has(entry.name)) continue;
    offers.set(entry.name, { amount: customAmount(entry) ?? "unusable", at: entry.key });
  }
  return undefined;
}

function unknownCards(node: NodeSpec): Pool["unknownCards"] {
  const { name, settings, open } = node;
  const read = (setting: NodeSetting | undefined, byDefault: string): string =>
    setting?.value.kind === "unknown"
      ? ""
      : setting
        ? (agentArgument(setting) ?? "?") || byDefault
        : open
          ? ""
          : byDefault;
  const reason = (vendor: string): string => `${quote(name)} detects its ${vendor}s only when it starts`;
  return {
    NPU: meansOff(read(agentSetting(settings, "npu_collection_mode"), "all")) ? undefined : reason("NPU"),
    GPU:
      read(agentSetting(settings, "gpu_collection_enable"), "false") === "false" && !mayCollectExternally(node)
        ? undefined
        : reason("GPU"),
  };
}

/** The MB that a card is given where its own are not looked at. */
const COUNTED_HBM = 1000;

/** In `count` mode a node only counts the devices in /dev. Adds those cards to `offers`, and says what that rules out. */
function addCountedCards({ settings }: NodeSpec, offers: Map<string, Offer>): Decoy | undefined {
  const mode = agentSetting(settings, "npu_collection_mode");
  if (!mode || mode.value.kind === "unknown" || agentArgument(mode) !== "count") return undefined;
  offers.set("NPU/Ascend/count", { amount: "unknown", at: mode.key });
  offers.set("NPU/Ascend/HBM", { amount: COUNTED_HBM, at: mode.key, origin: "as every card has in count mode" });
  return {
    at: mode.key,
    message: `in count mode, the model of every NPU is plain "Ascend"`,
    names: /^NPU\//,
    help: `ask for "NPU/Ascend/count", or set npu_collection_mode to "all"`,
  };
}

export function makePool(node: NodeSpec): Pool {
  const resources = hostOffers(node);
  const unknownResources = addCustom(node, resources);
  const counted = addCountedCards(node, resources);
  const cards = { ...unknownCards(node), ...(counted && { NPU: undefined }) };
  const noGpu = {
    at: agentSetting(node.settings, "gpu_collection_enable")?.key ?? node.at,
    message: "GPU collection is off on this node",
    names: /^GPU\//,
    help: `set ${keyOf("gpu_collection_enable", isMerged(node.settings))} to true`,
  };
  const { labels, detects } = readLabels(node.settings, node.open);
  return {
    name: node.name,
    at: node.at,
    engine: ENGINE,
    replicas: 1,
    count: "per-launch",
    nthreads: null,
    resources,
    unknownResources,
    unknownCards: cards,
    sharedMemoryInDoubt: true,
    decoys: [...(cards.GPU ? [] : [noGpu]), ...(counted ? [counted] : [])],
    labels,
    detects: mayCollectExternally(node) ? { ...detects, resources: /^storage$/ } : detects,
  };
}
