import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { tidyName } from "../explain/names.js";
import { STRAY_NAME, type StrayName } from "../topics.js";

export const misspeltResource: Rule<StrayName> = {
  id: "misspelt-resource",
  on: STRAY_NAME,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  weak: true,
  summary: "A pool's resource that nothing asks for, one slip from a name that other pools offer",
  explanation:
    "Engines match a resource's name exactly, so a pool that offers gpus stays idle while requests for gpu queue " +
    "for the others. Names that differ in a digit or in a short word's first letter, as a100 and h100 or memory_gb " +
    "and memory_mb do, are different names. The fix is offered where requests or most pools say which is meant.",
  *check({ pool, name, other, meant, isSure }) {
    const to = tidyName(meant, other);
    // The rules on names already ask the other pools to spell it as this one does.
    if (to === name || (pool.engine && other.engine && pool.engine !== other.engine)) return;
    yield {
      at: pool.resources.get(name)?.at ?? pool.at,
      message: `nothing asks for ${quote(name)}, which looks like a misspelling of ${quote(meant)}`,
      related: [
        { at: other.resources.get(meant)?.at ?? other.at, message: `pool ${quote(other.name)} offers ${quote(meant)}` },
      ],
      help: isSure ? `write ${quote(to)}, as on the other pools` : "spell it the same on every pool",
      rename: isSure ? { from: name, to } : undefined,
    };
  },
};
