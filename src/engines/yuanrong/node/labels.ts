import type { Pool } from "../../../model/pool.js";
import { scalarValue } from "../../../value/node.js";
import { isMerged, labelsKey, type NodeSettings } from "./settings.js";
import { customResourcesIn } from "./values.js";

const UNKNOWN = { detects: { labels: /^/ } };

/** A node's labels are a JSON map in a variable of its agent. `open` says why it may have settings beside these. */
export function labelsOf(settings: NodeSettings, open?: string): Pick<Pool, "labels" | "detects"> {
  const setting = (isMerged(settings) ? undefined : settings.get(labelsKey())) ?? settings.get(labelsKey(true));
  if (!setting) return open ? UNKNOWN : {};
  const json = setting.unknown ? undefined : customResourcesIn(setting);
  if (json?.kind !== "map") return UNKNOWN;
  return { labels: new Map(json.map.entries.map((entry) => [entry.name, String(scalarValue(entry.value))])) };
}
