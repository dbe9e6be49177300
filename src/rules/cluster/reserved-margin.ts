import type { Assessment } from "../../model/assessment.js";
import type { Rule } from "../../model/finding.js";
import { hasWorkers, type Offer, type Pool } from "../../model/pool.js";
import { quote } from "../../model/wording.js";
import { fit } from "../../placement/fit/fit.js";
import { amountOf, shownAmounts } from "../../placement/fit/outcome.js";
import { askForLess } from "../explain/miss.js";
import { ASSESSMENT } from "../topics.js";

function hasMargin({ resources }: Pool): boolean {
  return [...resources.values()].some(({ reserved }) => reserved);
}

/** A pool whose platform keeps all that it may, or nothing. */
function keeping(share: 0 | 1, pool: Pool): Pool {
  const left = ({ amount, reserved, ...rest }: Offer): Offer => ({
    ...rest,
    amount: typeof amount === "number" ? amount - share * (reserved?.amount ?? 0) : amount,
  });
  return { ...pool, resources: new Map(Array.from(pool.resources, ([name, offer]) => [name, left(offer)])) };
}

export const reservedMargin: Rule<Assessment> = {
  id: "reserved-margin",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request that fits a machine only if the platform keeps nothing of it",
  explanation:
    "A machine type's size is the whole machine. The operating system, the kubelet, EMR, Dataproc and Databricks " +
    "each keep a part, which depends on versions and settings that no file shows. A request above the machine's size " +
    "is `unplaceable`. One that needs some of the part that may be kept gets this warning.",
  *check({ request, served, gaps, verdict }) {
    if (request.settled || gaps.length > 0 || verdict === "infeasible" || !served.some(hasMargin)) return;
    const pools = served.filter(hasWorkers);
    for (const task of request.tasks) {
      const fits = pools.map((pool) => ({ pool, result: fit(task, keeping(1, pool)) }));
      if (fits.some(({ result }) => result.kind !== "short")) continue;
      const { pool, result } = fits.find((one) => fit(task, keeping(0, one.pool)).kind !== "short") ?? {};
      const shortfall = result?.kind === "short" ? result.shortfalls[0] : undefined;
      if (!pool || shortfall?.kind !== "short") continue;
      const { need, name, at } = shortfall;
      const { origin, reserved } = pool.resources.get(name) ?? {};
      const { asked, offered } = shownAmounts(shortfall);
      yield {
        at: need.at,
        message: `${quote(request.name)} needs so much of a machine that it may never start`,
        label: `needs ${amountOf(shortfall, asked)}${need.origin ? ` (${need.origin})` : ""}`,
        related: [
          {
            at,
            message: `${reserved?.by} may leave only ${amountOf(shortfall, offered)} on a worker of pool ${quote(pool.name)} (${origin})`,
          },
        ],
        help: [askForLess(shortfall, pool) ?? [], "use a larger machine type"].flat().join(", or "),
      };
      return;
    }
  },
};
