import type { Rule } from "../../../model/finding.js";
import { formatBytes } from "../../../model/wording.js";
import { amountIn } from "../amounts.js";
import { RAY_AMOUNT, type RayAmount } from "../topics.js";
import { CHECKED } from "../verified-version.js";

/** No Python process is this small. */
const LEAST_BYTES = 1e6;
/** A larger number was more likely meant as MB. */
const MOST_GB = 256;

export const rayMemoryUnit: Rule<RayAmount> = {
  id: "ray-memory-unit",
  on: RAY_AMOUNT,
  severity: "warning",
  fixable: "unsafe",
  summary: "A memory that was plainly meant as GB or MB",
  explanation:
    "Ray takes memory in bytes. A task with `memory=16` reserves next to nothing, so a node takes as many copies as " +
    `it has CPUs and runs out of memory. A node with \`--memory=16\` runs nothing that states its memory. ${CHECKED}`,
  *check(amount) {
    const bytes = amountIn(amount);
    if (amount.resource !== "memory" || typeof bytes !== "number" || bytes === 0 || bytes >= LEAST_BYTES) return;
    const [unit, scale] = bytes <= MOST_GB ? ["GiB", 2 ** 30] : ["MiB", 2 ** 20];
    yield {
      at: amount.entry.value,
      message: `Ray takes memory in bytes, so this is ${formatBytes(bytes)}`,
      help: `for ${bytes} ${unit}, write ${Math.round(bytes * scale)}`,
    };
  },
};
