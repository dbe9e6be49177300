import { type Entry, type Mapping, scalarValue } from "../../../value/node.js";

/** One of a node's settings, from a `config.toml` or from `yr start`. Its `name` is the whole dotted key. */
export interface NodeSetting extends Entry {
  /** It cannot be read statically, so `value` holds only a place. */
  readonly unknown?: boolean;
}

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
      const unknown = dotted[0] === "values" && value.kind === "scalar" && /\{[{%]/.test(String(value.value));
      settings.set(dotted.join("."), { name: dotted.join("."), key, value, unknown });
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
