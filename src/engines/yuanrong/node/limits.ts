// What a node's own settings say about the requests that it takes, beside what it offers.
import type { Located } from "../../../model/source.js";
import { embeddedFile, wordAt } from "../../../model/word.js";
import { parseJson } from "../../../syntax/json.js";
import { itemsOf, scalarValue, stringAt } from "../../../value/node.js";
import { agentSetting, boundKey, type NodeSetting, type NodeSettings } from "./settings.js";
import { numberIn } from "./values.js";

/** A bound that the node states. One that cannot be read bounds nothing. */
export function boundOf(
  settings: NodeSettings,
  side: "min" | "max",
  kind: "cpu" | "memory",
): Located<number> | undefined {
  const setting = settings.get(boundKey(side, kind));
  const amount = setting && !setting.unknown ? numberIn(setting) : undefined;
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
export function disksOf(settings: NodeSettings): Disks | undefined {
  const setting = agentSetting(settings, "disk_resources");
  const text = setting ? scalarValue(setting.value) : "";
  const filtered = String(scalarValue(settings.get("values.fs.schedule_plugins")?.value)).includes('"Disk"');
  if (setting?.unknown || typeof text !== "string") return undefined;
  const json = setting && parseJson(embeddedFile(wordAt(text || "[]", setting.value)));
  if (json?.fault) return undefined;
  const sizes = itemsOf(json?.root).map((disk) => Number(/^(\d+)G$/.exec(stringAt(disk, "size") ?? "")?.[1] ?? 0));
  return { largest: sizes.reduce((most, size) => Math.max(most, size), 0), setting, filtered };
}
