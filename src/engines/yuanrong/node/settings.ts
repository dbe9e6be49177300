// A node's settings, from its config.toml or from yr start, and what their values mean.
import type { Problem } from "../../../model/finding.js";
import type { Offer } from "../../../model/pool.js";
import type { Located } from "../../../model/source.js";
import { embeddedFile, wordAt } from "../../../model/word.js";
import { parseJson } from "../../../syntax/json.js";
import {
  type Duplicate,
  type Entry,
  itemsOf,
  type Mapping,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";

/** One of a node's settings, from a `config.toml` or from `yr start`. Its `name` is the whole dotted key. */
export type NodeSetting = Entry;

export type NodeSettings = ReadonlyMap<string, NodeSetting>;

export const AMOUNTS = ["cpu_num", "memory_num", "shared_memory_num"] as const;
const AGENT_ARGUMENTS = [
  "npu_collection_mode",
  "gpu_collection_enable",
  "custom_resources",
  "metrics_collector_type",
] as const;

export type SettingName = (typeof AMOUNTS)[number] | (typeof AGENT_ARGUMENTS)[number];

export const SETTING_NAMES: readonly SettingName[] = [...AMOUNTS, ...AGENT_ARGUMENTS];

export const MERGE_KEY = "function_proxy.args.enable_merge_process";

/** `merged`: the agent runs inside the proxy, and takes the proxy's arguments. */
export function keyOf(name: SettingName, merged = false): string {
  if (AMOUNTS.some((amount) => amount === name)) return `values.${name}`;
  return `${merged ? "function_proxy" : "function_agent"}.args.${name}`;
}

/** One of the agent's arguments. A config.toml cannot show that `yr start` is given the flag that merges the processes. */
export function agentSetting(settings: NodeSettings, name: string): NodeSetting | undefined {
  const own = isMerged(settings) ? undefined : settings.get(`function_agent.args.${name}`);
  return own ?? settings.get(`function_proxy.args.${name}`);
}

export function labelsKey(merged = false): string {
  return `${merged ? "function_proxy" : "function_agent"}.env.INIT_LABELS`;
}

export function boundKey(side: "min" | "max", kind: "cpu" | "memory"): string {
  return `function_proxy.args.${side}_instance_${kind}_size`;
}

/** No key that sets resources is longer than this. */
const DEEPEST_KEY = 3;

function collect(table: Mapping, path: readonly string[], settings: Map<string, NodeSetting>): void {
  for (const { name, key, value } of table.entries) {
    const dotted = [...path, name.includes(".") ? `"${name}"` : name];
    if (value.kind === "mapping" && dotted.length < DEEPEST_KEY && !SETTING_NAMES.some((known) => known === name)) {
      collect(value, dotted, settings);
    } else {
      // `yr` renders each text under `values` as a Jinja template.
      const isTemplate = dotted[0] === "values" && value.kind === "scalar" && /\{[{%]/.test(String(value.value));
      settings.set(dotted.join("."), {
        name: dotted.join("."),
        key,
        value: isTemplate ? unknownAt(value, "it is a template") : value,
      });
    }
  }
}

export function settingsIn(root: Mapping): NodeSettings {
  const settings = new Map<string, NodeSetting>();
  collect(root, [], settings);
  return settings;
}

export function isMerged(settings: NodeSettings): boolean {
  return String(scalarValue(settings.get(MERGE_KEY)?.value)) === "true";
}

/** What the agent's own flags allow. */
export function largestAllowed(name: string): number {
  return name.endsWith("cpu_num") ? 1_000_000 : 1024 ** 3;
}

/** `yr` pastes the value into a TOML template, so a quoted number is as good as a bare one. */
export function numberIn(written: unknown): number | undefined {
  if (typeof written === "number") return written;
  const isNumber =
    typeof written === "string" && /^[-+]?(0|[1-9](_?\d){0,30})(\.\d+)?(e[-+]?\d+)?$/i.test(written.trim());
  return isNumber ? Number(written.replaceAll("_", "")) : undefined;
}

export function readNodeAmount(setting: NodeSetting): Offer["amount"] {
  if (setting.value.kind === "unknown") return "unknown";
  const amount = numberIn(scalarValue(setting.value));
  return amount !== undefined && amount >= 0 && amount <= largestAllowed(setting.name) ? amount : "unusable";
}

/** A value as the agent's command line gets it. An empty one is left out, so the default holds. */
export function agentArgument({ value }: NodeSetting): string | undefined {
  return value.kind === "scalar" ? String(value.value) : undefined;
}

export const NPU_MODES = ["count", "hbm", "sfmd", "topo", "all"];

/** `off` is the documented way to collect no NPUs. The others have the same effect, and plainly mean it. */
export function meansOff(mode: string): boolean {
  return /^(off|false|no|none|disabled?)$/i.test(mode);
}

/** The JSON inside `custom_resources`. */
export type CustomResources =
  | { readonly kind: "map"; readonly map: Mapping; readonly duplicates: readonly Duplicate[] }
  | { readonly kind: "not-text" | "not-a-map" }
  | { readonly kind: "broken"; readonly fault: Problem };

export function customResourcesIn({ value }: NodeSetting): CustomResources {
  const text = scalarValue(value);
  if (typeof text !== "string") return { kind: "not-text" };
  const json = parseJson(embeddedFile(wordAt(text || "{}", value)));
  if (json.fault) return { kind: "broken", fault: json.fault };
  if (json.root.kind !== "mapping") return { kind: "not-a-map" };
  return { kind: "map", map: { ...value, kind: "mapping", entries: json.root.entries }, duplicates: json.duplicates };
}

export function customAmount({ value }: Entry): number | undefined {
  const amount = scalarValue(value);
  return typeof amount === "number" && amount >= 0 && Number.isFinite(amount) ? amount : undefined;
}

/** A bound that the node states. One that cannot be read bounds nothing. */
export function readBound(
  settings: NodeSettings,
  side: "min" | "max",
  kind: "cpu" | "memory",
): Located<number> | undefined {
  const setting = settings.get(boundKey(side, kind));
  const amount = setting && setting.value.kind !== "unknown" ? numberIn(scalarValue(setting.value)) : undefined;
  return setting && { value: amount ?? (side === "min" ? 0 : Infinity), at: setting.key };
}

export interface Disks {
  /** In GB: a request takes all of its space from one disk. 0 if the node declares none. */
  readonly largest: number;
  readonly setting: NodeSetting | undefined;
  /** The scheduler has the plugin that looks at them. */
  readonly filtered: boolean;
}

/** Undefined if they cannot be read. */
export function readDisks(settings: NodeSettings): Disks | undefined {
  const setting = agentSetting(settings, "disk_resources");
  const text = setting ? scalarValue(setting.value) : "";
  const filtered = String(scalarValue(settings.get("values.fs.schedule_plugins")?.value)).includes('"Disk"');
  if (setting?.value.kind === "unknown" || typeof text !== "string") return undefined;
  const json = setting && parseJson(embeddedFile(wordAt(text || "[]", setting.value)));
  if (json?.fault) return undefined;
  const sizes = itemsOf(json?.root).map((disk) => Number(/^(\d+)G$/.exec(stringAt(disk, "size") ?? "")?.[1] ?? 0));
  return { largest: sizes.reduce((most, size) => Math.max(most, size), 0), setting, filtered };
}
