import type { PlacementVerdict, PoolLabel, ReportAssignment, RequestCopies } from "./assignment.js";

/** What an operator may ask of a simulation, beside whether the load fits. */
export interface Questions {
  /** Whether everything still fits after any loss of this many workers of a cluster. */
  readonly lose?: number;
  /** How many more copies of each request fit beside everything else. */
  readonly headroom?: boolean;
  /** How many workers of each pool place everything at the lowest cost. With `lose`, after any such loss too. */
  readonly plan?: boolean;
  /** With `plan`: today's workers are every pool's floor, so the plan only adds. */
  readonly keep?: boolean;
}

export interface PoolWorkers extends PoolLabel {
  readonly workers: number;
}

/** The loss of some workers of one pool, and the placed copies that would wait after it. */
export interface PoolLoss extends PoolWorkers {
  readonly waiting: readonly RequestCopies[];
  /** No placement could make up for the loss. */
  readonly proved: boolean;
}

export interface Resilience {
  readonly lose: number;
  /** "feasible": everything fits after every such loss. */
  readonly verdict: PlacementVerdict;
  /** The loss that leaves most waiting or, if all are survived, the one that takes most of what is scarce. */
  readonly worst: readonly PoolWorkers[];
  /** What would wait after it. */
  readonly waiting: readonly RequestCopies[];
  /** Every pool where the loss of that many workers, or of all if it has fewer, leaves more waiting. The worst is first. */
  readonly pools: readonly PoolLoss[];
  readonly reasons: readonly string[];
  readonly cluster?: string;
  /** Where there are several clusters, the answer for each. The other fields are then those of the worst. */
  readonly clusters?: readonly Resilience[];
}

/** "optimal" and "infeasible" are proved. */
export type PlanVerdict = "optimal" | PlacementVerdict;

export interface PlannedPool extends PoolWorkers {
  /** The workers that it has now; null if it adapts without a maximum, or their number is unknown. */
  readonly today: number | null;
  readonly costEach: number;
  /** Its floor, from `min_replicas` or `keep`. */
  readonly minReplicas?: number;
  readonly maxReplicas?: number;
  /** The resource of which the planned workers use the largest part; null if they hold nothing. */
  readonly binding: { readonly name: string; readonly used: number; readonly total: number } | null;
}

export interface Plan {
  readonly verdict: PlanVerdict;
  /** What every cost here is in. Where no pool has a `cost`, workers are counted. */
  readonly measure: "cost" | "workers";
  /** The pools without a `cost`, where others have one. Fleets then cannot be compared. */
  readonly unpriced: readonly PoolLabel[];
  /** Null if no fleet was found. */
  readonly cost: number | null;
  /** No fleet that does the job costs less. Null if there is none. */
  readonly lowerBound: number | null;
  /** Null if the size or the cost of some pool is not known. */
  readonly todayCost: number | null;
  /** Every loss of this many workers of a cluster is survived. */
  readonly lose: number;
  /** Empty if no fleet was found. */
  readonly pools: readonly PlannedPool[];
  /** A verified placement on the planned workers. */
  readonly assignments: readonly ReportAssignment[];
  readonly reasons: readonly string[];
}

export function hasFleet({ verdict }: Plan): boolean {
  return verdict === "optimal" || verdict === "feasible";
}

/** A figure at the base revision, and now. */
export interface Movement<Figure = number> {
  readonly before: Figure;
  readonly after: Figure;
}

export interface LeftOverChange extends Movement {
  readonly request: string;
  readonly path: string;
  readonly cluster: string | null;
}

export interface SinceBase {
  /** More is left over in some cluster, a loss is survived less well, or there is no plan any more. */
  readonly worse: boolean;
  /** Replicas that are unplaced or, with durations, never ran. */
  readonly leftOver: Movement;
  /** Those of which another number is left over. */
  readonly requests: readonly LeftOverChange[];
  /** Only if `lose` was asked. */
  readonly waitingAfterLoss?: Movement;
  /** Only if `plan` was asked, and both sides have one measure. Null where no fleet was found. */
  readonly planCost?: Movement<number | null>;
}

/** What a long simulation is doing. `done` counts towards `total`, where it is known how much there is to do. */
export interface SimulationStep {
  readonly activity: string;
  readonly done?: number;
  readonly total?: number;
}

export type Progress = (step: SimulationStep) => void;
