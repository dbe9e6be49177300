// One report from the answers for several clusters. The worst verdict counts.
import { type PlacementVerdict, totalReplicas } from "../model/assignment.js";
import type { Plan, PlanVerdict, Resilience } from "../model/planning.js";
import type { RawPlacement } from "../model/remedy.js";
import { formatNumber } from "../model/wording.js";

type ClusterNames = readonly (string | undefined)[];

function worstOf<Verdict extends PlanVerdict>(all: readonly { readonly verdict: Verdict }[], best: Verdict): Verdict {
  const order: readonly PlanVerdict[] = ["infeasible", "unknown", "feasible", "optimal"];
  return all.reduce((worst, { verdict }) => (order.indexOf(verdict) < order.indexOf(worst) ? verdict : worst), best);
}

function reasonsOf(all: readonly { readonly reasons: readonly string[] }[], names: ClusterNames): string[] {
  return all.flatMap(({ reasons }, at) =>
    reasons.map((reason) =>
      names.length > 1 && names[at] !== undefined ? `in cluster ${names[at]}: ${reason}` : reason,
    ),
  );
}

function mergeResilience(all: readonly Resilience[], names: ClusterNames, lose: number): Resilience {
  const verdict = worstOf<PlacementVerdict>(all, "feasible");
  const [worst] = all
    .filter((it) => it.verdict === verdict)
    .sort((a, b) => totalReplicas(b.waiting) - totalReplicas(a.waiting));
  return {
    lose,
    verdict,
    worst: [],
    waiting: [],
    ...worst,
    reasons: reasonsOf(all, names),
    ...(all.length > 1 && { clusters: all }),
  };
}

export function mergePlacements(
  all: readonly RawPlacement[],
  names: ClusterNames,
  lose: number | undefined,
): RawPlacement {
  return {
    verdict: worstOf<PlacementVerdict>(all, "feasible"),
    reasons: reasonsOf(all, names),
    firstComeFits: all.every(({ firstComeFits }) => firstComeFits),
    firstComeWaiting: all.flatMap(({ firstComeWaiting }) => firstComeWaiting),
    assignments: all.flatMap(({ assignments }) => assignments),
    unplaced: all.flatMap(({ unplaced }) => unplaced),
    leastUnplaced: all.reduce((sum, { leastUnplaced }) => sum + leastUnplaced, 0),
    remedies: all.flatMap(({ remedies }) => remedies),
    requests: all.flatMap(({ requests }) => requests),
    usage: all.flatMap(({ usage }) => usage),
    ...(lose !== undefined && {
      resilience: mergeResilience(
        all.flatMap(({ resilience }) => resilience ?? []),
        names,
        lose,
      ),
    }),
  };
}

export function mergePlans(all: readonly Plan[], names: ClusterNames, lose: number, measure: Plan["measure"]): Plan {
  const total = (field: "cost" | "lowerBound" | "todayCost"): number | null =>
    all.some((plan) => plan[field] === null)
      ? null
      : Number(formatNumber(all.reduce((sum, plan) => sum + (plan[field] ?? 0), 0)));
  return {
    verdict: worstOf<PlanVerdict>(all, "optimal"),
    measure,
    unpriced: all.flatMap(({ unpriced }) => unpriced),
    cost: total("cost"),
    lowerBound: total("lowerBound"),
    todayCost: total("todayCost"),
    lose,
    pools: all.flatMap(({ pools }) => pools),
    assignments: all.flatMap(({ assignments }) => assignments),
    reasons: reasonsOf(all, names),
  };
}
