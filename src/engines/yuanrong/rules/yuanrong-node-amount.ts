import type { Problem, Rule } from "../../../model/finding.js";
import { formatNumber } from "../../../model/wording.js";
import { describe, scalarValue, valueSpan } from "../../../value/node.js";
import { keyOf, type NodeSetting } from "../node/settings.js";
import { amountOf, mostOf, numberIn } from "../node/values.js";
import { NODE_SETTING, type WrittenSetting } from "../topics.js";
import { CHECKED } from "../verified-version.js";

/** A `cpu_num` of 1 is left alone: it is the documented way to make a master run nothing. */
function* wrongUnit(setting: NodeSetting, amount: number): Iterable<Problem> {
  const isCpu = setting.name === keyOf("cpu_num");
  const isSmall = isCpu
    ? amount > 1 && amount < 300
    : setting.name === keyOf("memory_num") && amount > 0 && amount <= 256;
  if (!isSmall) return;
  const [unit, larger, scale] = isCpu ? ["millicores", "cores", 1000] : ["MB", "GB", 1024];
  const help = `if ${amount} meant ${larger}, write ${formatNumber(amount * scale)}`;
  yield { at: valueSpan(setting), severity: "warning", message: `${setting.name} is in ${unit}, not ${larger}`, help };
}

export const yuanrongNodeAmount: Rule<WrittenSetting> = {
  id: "yuanrong-node-amount",
  on: NODE_SETTING,
  severity: "error",
  fixable: "unsafe",
  summary: "A node's `cpu_num`, `memory_num` or `shared_memory_num` that is not a usable number",
  explanation:
    "`cpu_num` is in millicores, up to 1000000, and the other two are in MB. `yr start` pastes each into a TOML " +
    `template, so \`4000\` and \`"4000"\` both work, and \`"8GB"\` stops the node from starting. An amount so ` +
    `small that it looks like cores or GB is a warning. ${CHECKED}`,
  *check({ setting, known }) {
    if (!known?.endsWith("_num")) return;
    const amount = amountOf(setting);
    if (typeof amount === "number") yield* wrongUnit(setting, amount);
    if (amount !== "unusable") return;
    const isCpu = setting.name.endsWith("cpu_num");
    const unit = isCpu ? "millicores" : "MB";
    const wanted = numberIn(setting) === undefined ? `a number of ${unit}` : `from 0 to ${mostOf(setting)} ${unit}`;
    const [, size, larger] = /^(\d{1,6}) ?(?:(gi?b?|cores?)|mi?b?)$/i.exec(String(scalarValue(setting.value))) ?? [];
    const example = isCpu ? "4000 for 4 cores" : "8192 for 8 GB";
    yield {
      at: valueSpan(setting),
      message: `${setting.name} must be ${wanted}, but it is ${describe(setting.value)}`,
      help: size ? `write ${Number(size) * (larger ? (isCpu ? 1000 : 1024) : 1)}` : `write a number such as ${example}`,
    };
  },
};
