import type { Rule } from "../../../model/finding.js";
import { valueSpan } from "../../../value/node.js";
import { keyOf, type NodeSettings } from "../node/settings.js";
import { amountOf } from "../node/values.js";
import { NODE } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongSharedMemory: Rule<NodeSettings> = {
  id: "yuanrong-shared-memory",
  on: NODE,
  severity: "error",
  summary: "A node's shared memory that is not below its whole memory",
  explanation:
    "`shared_memory_num` is the part of `memory_num` that is kept for data objects, and functions get the rest. " +
    `It must be below the whole, and is a third by default. ${CHECKED}`,
  *check(settings) {
    const [whole, part] = [settings.get(keyOf("memory_num")), settings.get(keyOf("shared_memory_num"))];
    if (!whole || !part) return;
    const [wholeMB, partMB] = [amountOf(whole), amountOf(part)];
    if (typeof wholeMB !== "number" || typeof partMB !== "number" || partMB < wholeMB) return;
    yield {
      at: valueSpan(part),
      message: `the shared memory, ${partMB} MB, must be below the node's ${wholeMB} MB`,
      label: "leaves nothing for functions",
      related: [{ at: valueSpan(whole), message: "this includes the shared memory" }],
      help: `lower it (a third is ${Math.floor(wholeMB / 3)}), or raise memory_num`,
    };
  },
};
