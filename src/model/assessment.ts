import type { Problem } from "./finding.js";
import type { Gap, Pool } from "./pool.js";
import type { CardNeed, HostNeed, NamedNeed, Request, Task, Verdict } from "./request.js";
import type { Span } from "./source.js";

export type KnownNeed = NamedNeed | HostNeed | CardNeed;

/** A need that a worker certainly does not meet. */
export type Shortfall =
  | { readonly kind: "missing"; readonly need: NamedNeed | CardNeed }
  | {
      readonly kind: "short";
      readonly need: KnownNeed;
      /** For cards: what there is too little of. */
      readonly part?: "count" | "HBM" | "stream";
      /** The pool's resource, and where it is written. */
      readonly name: string;
      readonly at: Span;
      /** In the need's own unit. */
      readonly asked: number;
      readonly offered: number;
    };

/** The pool that comes closest to running a task. With no shortfalls, it would run it if it had any workers. */
export interface Miss {
  readonly task: Task;
  readonly pool: Pool;
  readonly shortfalls: readonly Shortfall[];
}

/** Why a request has the pools that it has. */
export type Evidence =
  | { readonly kind: "config" | "environment"; readonly cluster: string }
  /** It names them, its files link it to them, or it runs on none of the project's. */
  | { readonly kind: "request" | "link" | "outside"; readonly reason: string }
  /** `others` are all that it might have been meant for, the nearest included. */
  | { readonly kind: "nearness"; readonly folder: string; readonly others: Pick<ScopedRequest, "served" | "gaps"> }
  /** They are all that there are, but for those of tests and examples. */
  | { readonly kind: "project"; readonly hasPrivate: boolean };

/** A request, and where it may run. Requests that may run on the same pools often share one list. */
export interface ScopedRequest {
  readonly request: Request;
  /** The pools that may run it, whatever their sizes. */
  readonly served: readonly Pool[];
  /** The workers that may run it and cannot be read. */
  readonly gaps: readonly Gap[];
  readonly evidence?: Evidence;
  /** It may well not run on these at all, so a miss is only a warning: "if it is run on…". */
  readonly assumption?: string;
  /** Its own `pool` or `selector` leaves it none of these. */
  readonly passedOver?: { readonly by: "pool" | "selector"; readonly pools: readonly Pool[] };
}

/** One request, alone on an empty cluster. */
export interface Assessment extends ScopedRequest {
  readonly verdict: Verdict;
  /** Copies that could run at once. Infinity is unbounded, and null unknown. */
  readonly capacity: number | null;
  /** The served pools that can run one copy. */
  readonly pools: readonly Pool[];
  readonly reasons: readonly string[];
  /** What no pool's figures could be compared with. */
  readonly unchecked?: readonly ("cpu" | "memory")[];
  /** Why it is infeasible. A resource group whose bundles each fit somewhere has none. */
  readonly miss?: Miss;
  /** Why it is infeasible, in the words of the request's own `judge`. */
  readonly problem?: Problem;
  /** If it is stranded on the nearest pools and not on the rest: how it does on them all. */
  readonly distant?: Assessment;
  /** If it is stranded here: the other environments that can or may run it. */
  readonly elsewhere?: readonly { readonly cluster: string; readonly verdict: Verdict }[];
  /** It is stranded in the environment "prod", so running elsewhere is no excuse. */
  readonly missesProduction?: boolean;
}

/** Whether a request would never run: no worker fits, or it is a gang of more than fit. */
export function isStranded({ request, verdict, capacity, pools }: Assessment): boolean {
  if (request.settled) return false;
  if (verdict !== "feasible") return verdict === "infeasible";
  if (!request.gang || capacity === null || request.replicas <= capacity) return false;
  // Launching a script again adds workers, though it makes none of them larger.
  return (request.strategy === "STRICT_PACK" && !request.bundled) || pools.every(({ count }) => count === undefined);
}
