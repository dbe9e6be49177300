import type { Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { listOf } from "../../../model/wording.js";
import { describe, valueSpan } from "../../../value/node.js";
import { argumentOf, meansOff, NPU_MODES } from "../node/values.js";
import { NODE_SETTING, type WrittenSetting } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongCollection: Rule<WrittenSetting> = {
  id: "yuanrong-collection",
  on: NODE_SETTING,
  severity: "error",
  fixable: "unsafe",
  summary: "An unknown `npu_collection_mode`, or a `gpu_collection_enable` that is not true or false",
  explanation:
    "A node detects its cards when it starts. `npu_collection_mode` is `count`, `hbm`, `sfmd`, `topo`, `all` (the " +
    "default) or `off`. With any other value the node starts, says nothing, and offers no NPU. " +
    `\`gpu_collection_enable\` is \`true\` or \`false\` (the default), and the agent refuses anything else. ${CHECKED}`,
  *check({ setting, known }) {
    if (known !== "npu_collection_mode" && known !== "gpu_collection_enable") return;
    const at = valueSpan(setting);
    const value = argumentOf(setting);
    const written = describe(setting.value);
    if (value === "") return;
    if (known === "gpu_collection_enable") {
      if (value === "true" || value === "false") return;
      yield {
        at,
        message: `gpu_collection_enable must be true or false, but it is ${written}`,
        help: "write true or false",
      };
    } else if (value !== "off" && !NPU_MODES.includes(value ?? "")) {
      const isOff = meansOff(value ?? "");
      const meant = isOff ? "off" : nearest(value ?? "", NPU_MODES);
      yield {
        at,
        severity: isOff ? "warning" : "error",
        message: `${written} is not an NPU collection mode`,
        label: "the node would offer no NPU",
        help: meant ? `write "${meant}"` : `use ${listOf([...NPU_MODES, "off"], "or")}`,
      };
    }
  },
};
