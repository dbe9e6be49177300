import type { ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { recordName } from "../../../formats/names.js";
import { namesCards } from "../card-key.js";
import { NODE_SETTING } from "../topics.js";
import { isMerged, keyOf, type NodeSettings, SETTING_NAMES } from "./settings.js";
import { customResourcesIn } from "./values.js";

/** Records each setting that one file or one command gives. */
export function recordSettings(settings: NodeSettings, context: ReadContext): void {
  const merged = isMerged(settings);
  for (const setting of settings.values()) {
    const named = SETTING_NAMES.find((name) => setting.name === keyOf(name) || setting.name === keyOf(name, true));
    const known = setting.unknown ? undefined : named;
    const custom = known === "custom_resources" ? customResourcesIn(setting) : undefined;
    context.record(NODE_SETTING, { setting, merged, known, custom });
    if (custom?.kind !== "map") continue;
    context.record(
      DUPLICATE_KEYS,
      custom.duplicates.map((one) => ({ ...one, parents: ["custom_resources"] })),
    );
    for (const entry of custom.map.entries) {
      if (!namesCards(entry.name)) recordName(entry, custom.map, "worker", context);
    }
  }
}
