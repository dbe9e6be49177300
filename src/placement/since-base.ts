// How a simulation stands against that of a base revision.
import { type RequestLabel, totalReplicas } from "../model/assignment.js";
import { hasFleet, type LeftOverChange, type Movement, type SinceBase } from "../model/planning.js";
import type { Simulation } from "../model/simulation.js";

interface Side extends Pick<Simulation, "timeline" | "plan"> {
  readonly placement: Omit<Simulation["placement"], "remedies">;
}

type Counted = RequestLabel & { readonly replicas: number };

/** With durations, work that only waits for its turn is not left over. */
function leftOverIn({ placement, timeline }: Side): readonly Counted[] {
  if (!timeline) return placement.unplaced;
  return timeline.requests.flatMap((row) => (row.neverRan > 0 ? { ...row, replicas: row.neverRan } : []));
}

function waitingAfterLoss({ placement: { resilience } }: Side): readonly Counted[] {
  return resilience ? (resilience.clusters ?? [resilience]).flatMap(({ waiting }) => waiting) : [];
}

/** The rows of both sides, added up by a key. */
function paired(
  before: readonly Counted[],
  after: readonly Counted[],
  keyOf: (row: Counted) => string | undefined,
): LeftOverChange[] {
  const pairs = new Map<string | undefined, LeftOverChange>();
  const add = (row: Counted, side: "before" | "after"): void => {
    const { request, path, cluster = null } = row;
    const pair = pairs.get(keyOf(row)) ?? { request, path, cluster, before: 0, after: 0 };
    pairs.set(keyOf(row), { ...pair, [side]: pair[side] + row.replicas });
  };
  for (const row of after) add(row, "after");
  for (const row of before) add(row, "before");
  return [...pairs.values()];
}

export function sinceBase(before: Side, after: Side): SinceBase {
  const [then, now] = [before, after].map(({ placement }) => new Set(placement.requests.map((row) => row.cluster)));
  // An inferred cluster's name may change with other files, so those that only one side has count as one.
  const clusterOf = ({ cluster }: Counted): string | undefined =>
    then?.has(cluster) && now?.has(cluster) ? cluster : undefined;
  // A gain in one cluster makes up for no loss in another.
  const grew = (rowsOf: (side: Side) => readonly Counted[]): boolean =>
    paired(rowsOf(before), rowsOf(after), clusterOf).some((pair) => pair.after > pair.before);
  const [lossBefore, lossAfter] = [before, after].map(({ placement }) => placement.resilience?.verdict);
  const lessResilient = (lossBefore === "feasible" && lossAfter !== "feasible") || grew(waitingAfterLoss);
  const lostItsPlan = before.plan !== undefined && hasFleet(before.plan);
  const isComparable = !before.plan?.cost || before.plan.measure === after.plan?.measure;
  const movement = (rowsOf: typeof leftOverIn): Movement => ({
    before: totalReplicas(rowsOf(before)),
    after: totalReplicas(rowsOf(after)),
  });
  const requests = paired(leftOverIn(before), leftOverIn(after), (row) => `${clusterOf(row)}\0${row.request}`);
  return {
    worse: after.plan ? !hasFleet(after.plan) && (lostItsPlan || grew(leftOverIn)) : grew(leftOverIn) || lessResilient,
    leftOver: movement(leftOverIn),
    requests: requests.filter((one) => one.before !== one.after),
    ...(lossAfter && { waitingAfterLoss: movement(waitingAfterLoss) }),
    ...(after.plan && isComparable && { planCost: { before: before.plan?.cost ?? null, after: after.plan.cost } }),
  };
}
