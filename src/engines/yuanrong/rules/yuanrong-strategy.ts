import type { Rule } from "../../../model/finding.js";
import { STRATEGIES } from "../../../model/request.js";
import type { Located } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { listOf, quote } from "../../../model/wording.js";
import { STRATEGY } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongStrategy: Rule<Located<string>> = {
  id: "yuanrong-strategy",
  on: STRATEGY,
  severity: "warning",
  fixable: "unsafe",
  summary: "A resource group's strategy that openYuanrong does not know",
  explanation:
    "The strategies are `PACK`, `SPREAD`, `STRICT_PACK` and `STRICT_SPREAD`, in capitals. Any other name is taken " +
    `for no strategy, without a word, and the bundles may then land on any nodes. ${CHECKED}`,
  *check({ value, at }) {
    if (value === "" || value === "None" || STRATEGIES.some((known) => known === value)) return;
    const meant = nearest(value, STRATEGIES);
    yield {
      at,
      message: `openYuanrong ignores the strategy ${quote(value)}`,
      label: "the bundles may land on any nodes",
      help: meant ? `write ${quote(meant)}` : `use ${listOf(STRATEGIES, "or")}`,
    };
  },
};
