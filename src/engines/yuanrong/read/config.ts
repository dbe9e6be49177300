// A node's config.toml.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS, SYNTAX_FAULT } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import { recordName } from "../../../formats/names.js";
import { GAP } from "../../../model/fact.js";
import { spanOf, stem } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { parseToml } from "../../../syntax/toml.js";
import { entriesOf, type Mapping, nodeAt } from "../../../value/node.js";
import { namesCards } from "../card-key.js";
import { ENGINE } from "../detect.js";
import { customResourcesIn, isMerged, keyOf, type NodeSettings, SETTING_NAMES, settingsIn } from "../node/settings.js";
import { checkNodeSetting } from "../tables.js";
import { CONFIGS, NODE_SETTING } from "../topics.js";

/** Records each setting that one file or one command gives. */
export function recordSettings(settings: NodeSettings, context: ReadContext): void {
  const merged = isMerged(settings);
  for (const setting of settings.values()) {
    const named = SETTING_NAMES.find((name) => setting.name === keyOf(name) || setting.name === keyOf(name, true));
    const known = setting.value.kind === "unknown" ? undefined : named;
    const custom = known === "custom_resources" ? customResourcesIn(setting) : undefined;
    context.record(NODE_SETTING, { setting, merged, custom });
    if (known) checkNodeSetting(known, setting.value, context);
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

const KIND = "yuanrong-config";

function isConfig(root: Mapping): boolean {
  if (["function_agent", "function_proxy"].some((name) => nodeAt(root, name)?.kind === "mapping")) return true;
  return entriesOf(nodeAt(root, "values")).some(({ name }) => nearest(name, SETTING_NAMES) !== undefined);
}

export async function read(context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const { root, fault } = await context.parse(parseToml);
  if (fault) {
    if (!/^[ \t]*\[?(values|function_agent|function_proxy)[.\]]/m.test(file.text)) return undefined;
    context.record(GAP, { at: fault.at, engine: ENGINE, reason: `${file.path} cannot be read` });
    return refuse(fault, KIND, context);
  }
  if (!isConfig(root)) return undefined;
  if (file.bom) {
    const message = "yr cannot read a file that starts with a byte-order mark";
    context.record(SYNTAX_FAULT, { at: spanOf(file, 0), message, help: "save it as UTF-8 without a BOM" });
  }
  const settings = settingsIn(root);
  recordSettings(settings, context);
  const at = settings.get(keyOf("cpu_num"))?.key ?? root.entries[0]?.key ?? root;
  context.record(CONFIGS, { name: stem(file), at, settings: [...settings.values()] });
  return { kind: KIND };
}
