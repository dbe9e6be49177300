import type { Rule } from "../../model/finding.js";
import { nodeAt } from "../../value/node.js";
import { WRITTEN_POOL, type WrittenPool } from "../topics.js";

export const replicasOutOfBounds: Rule<WrittenPool> = {
  id: "replicas-out-of-bounds",
  on: WRITTEN_POOL,
  severity: "warning",
  summary: "A pool's replicas outside the bounds of its adapt",
  explanation:
    "With adapt, replicas is only the size at the start. The adaptive loop brings the pool within its bounds at " +
    "once, and the pool counts at its maximum, so a figure outside them is never what the cluster has.",
  check({ pool: { replicas, count, adapt }, root }) {
    const at = nodeAt(root, "replicas");
    if (!at || !adapt || count === "unknown" || adapt.minimum > adapt.maximum) return [];
    if (replicas >= adapt.minimum && replicas <= adapt.maximum) return [];
    const bound = replicas > adapt.maximum ? "maximum" : "minimum";
    return [
      {
        at,
        message: `"replicas" is ${replicas}, but the pool adapts to a ${bound} of ${adapt[bound]}`,
        related: [{ at: nodeAt(root, "adapt", bound) ?? adapt.at, message: "this is obeyed" }],
        help: `write ${adapt[bound]}, or ${bound === "maximum" ? "raise" : "lower"} the ${bound} to ${replicas}`,
      },
    ];
  },
};
