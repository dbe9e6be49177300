import { replaceWith, type Rule } from "../../../model/finding.js";
import { STRATEGIES } from "../../../model/request.js";
import { textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { listOf, quote } from "../../../model/wording.js";
import { describe, itemsOf, scalarValue } from "../../../value/node.js";
import { strategyOf } from "../groups.js";
import { GROUP_SHAPE, type GroupShape } from "../topics.js";
import { isUnknown } from "../values.js";
import { CHECKED } from "../verified-version.js";

const EXAMPLE = 'write a list of maps, such as [{"CPU": 1}, {"GPU": 1}]';

export const rayPlacementGroup: Rule<GroupShape> = {
  id: "ray-placement-group",
  on: GROUP_SHAPE,
  severity: "error",
  fixable: "safe",
  summary: "A placement group with no bundle, an empty bundle or an unknown strategy",
  explanation:
    "A placement group is a list of one or more bundles, each of which asks for more than 0 of something. Its strategy " +
    `is PACK, SPREAD, STRICT_PACK or STRICT_SPREAD, in capitals. The fix writes them. ${CHECKED}`,
  *check({ bundles, strategy }) {
    if (strategy && scalarValue(strategy) !== null && !isUnknown(strategy) && !strategyOf(strategy)) {
      const written = String(scalarValue(strategy));
      const meant = nearest(written, STRATEGIES);
      const respelt = meant === written.toUpperCase() && textOf(strategy).replace(written, meant);
      yield {
        at: strategy,
        message: `Ray has no placement strategy ${quote(written)}`,
        help: `write ${meant ?? listOf(STRATEGIES, "or")}`,
        fix:
          respelt && respelt !== textOf(strategy)
            ? replaceWith(strategy, respelt, `write ${meant}`, "safe")
            : undefined,
      };
    }
    if (!bundles || isUnknown(bundles)) return;
    if (itemsOf(bundles).length === 0) {
      const found = bundles.kind === "sequence" ? "an empty list" : describe(bundles);
      yield { at: bundles, message: `Ray refuses ${found} as the bundles of a placement group`, help: EXAMPLE };
    }
    for (const bundle of new Set(itemsOf(bundles))) {
      if (isUnknown(bundle)) continue;
      if (bundle.kind !== "mapping")
        yield { at: bundle, message: `Ray refuses ${describe(bundle)} as a bundle`, help: EXAMPLE };
      else if (bundle.entries.every(({ value }) => scalarValue(value) === 0))
        yield {
          at: bundle,
          message: "Ray refuses a bundle that asks for nothing",
          help: "give it an amount above 0, or remove it",
        };
    }
  },
};
