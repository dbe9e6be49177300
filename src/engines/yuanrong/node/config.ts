// A node's config.toml.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import { GAP } from "../../../model/fact.js";
import { spanOf, stem } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { parseToml } from "../../../syntax/toml.js";
import { entriesOf, type Mapping, nodeAt } from "../../../value/node.js";
import { ENGINE } from "../detect.js";
import { CONFIGS } from "../topics.js";
import { checkNodeSettings, keyOf, SETTING_NAMES, settingsIn } from "./settings.js";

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
  const message = "yr cannot read a file that starts with a byte-order mark";
  if (file.bom) context.record(SYNTAX_FAULT, { at: spanOf(file, 0), message, help: "save it as UTF-8 without a BOM" });
  const settings = settingsIn(root);
  checkNodeSettings(new Map(settings.map((setting) => [setting.name, setting])), context);
  const at = settings.find(({ name }) => name === keyOf("cpu_num"))?.key ?? root.entries[0]?.key ?? root;
  context.record(CONFIGS, { name: stem(file), at, settings });
  return { kind: KIND };
}
