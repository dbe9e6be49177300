import type { PackingCluster, PackingHost } from "./cluster.js";
import type { PackingProblem } from "./job.js";
import { type EligibleKind, eligibleKindsOn, type PieceKind, roomForKind } from "./kinds.js";
import { EMPTY } from "./load.js";

/** What each kind takes of one worker of a host, in arrays that a search can scan quickly. */
export interface WorkerTable {
  readonly host: PackingHost;
  /** The table's rows. */
  readonly eligibles: readonly EligibleKind[];
  /** How many of the host's dimensions can be the first to run out. */
  readonly width: number;
  /** By row and then by dimension: the part of the worker that one piece takes. */
  readonly shares: Float64Array;
  /** For each row, the most pieces that one worker holds. */
  readonly most: Float64Array;
}

/** A dimension that never fills sooner than another, as CPU under its second name, is left out. */
function bindingShares({ totals }: PackingHost, eligibles: readonly EligibleKind[]): Float64Array[] {
  const byDimension = new Map<number, Float64Array>();
  for (const [row, { footprint }] of eligibles.entries()) {
    for (const { dimension, amount } of footprint.amounts) {
      const shares = byDimension.get(dimension) ?? new Float64Array(eligibles.length);
      shares[row] = amount / (totals[dimension] ?? Infinity);
      if (shares[row]) byDimension.set(dimension, shares);
    }
  }
  const covers = (a: Float64Array, b: Float64Array): boolean =>
    b.every((share, row) => share <= (a[row] ?? 0) * (1 + 1e-14));
  let kept: Float64Array[] = [];
  for (const shares of byDimension.values()) {
    if (!kept.some((other) => covers(other, shares)))
      kept = [...kept.filter((other) => !covers(shares, other)), shares];
  }
  return kept;
}

const STEPS_PER_ROW = 300;

/** Whether some work pays for a look at every kind on every host. */
export function affordsTables({ cluster }: PackingProblem, kinds: readonly PieceKind[], work: number): boolean {
  return kinds.length * cluster.hosts.length * STEPS_PER_ROW <= work;
}

function buildTable(cluster: PackingCluster, host: PackingHost, kinds: readonly PieceKind[]): WorkerTable {
  const eligibles = eligibleKindsOn(cluster, host, kinds);
  const dimensions = bindingShares(host, eligibles);
  const width = dimensions.length;
  const shares = new Float64Array(eligibles.length * width);
  const most = Float64Array.from(eligibles, (eligible, row) => {
    for (const [at, column] of dimensions.entries()) shares[row * width + at] = column[row] ?? 0;
    const { undecided } = cluster.meter;
    const room = roomForKind(cluster, host, EMPTY, eligible, eligible.kind.count);
    return cluster.meter.undecided === undecided ? room : eligible.kind.count;
  });
  cluster.meter.steps += kinds.length * STEPS_PER_ROW;
  return { host, eligibles, width, shares, most };
}

/** The tables of the hosts that have workers and can run something. */
export function buildTables({ cluster }: PackingProblem, kinds: readonly PieceKind[]): WorkerTable[] {
  return cluster.hosts
    .filter(({ workers }) => workers > 0)
    .map((host) => buildTable(cluster, host, kinds))
    .filter(({ most }) => most.some((count) => count > 0));
}
