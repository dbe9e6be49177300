import type { Assessment } from "../model/assessment.js";
import type { Pool } from "../model/pool.js";
import type { HostNeed, Request, Verdict } from "../model/request.js";
import type { Located, SourceFile, Span } from "../model/source.js";
import type { Suppression } from "../model/suppression.js";
import type { Topic } from "../model/topic.js";
import type { Overflow } from "../placement/overlap.js";

/** A file that the user named and no reader took. */
export const UNRECOGNIZED_FILE: Topic<SourceFile> = { name: "unrecognized file" };

/** A suppression that hid nothing. */
export interface IdleSuppression extends Pick<Suppression, "rule" | "at"> {
  /** The ids of all the rules. */
  readonly known: readonly string[];
}

export const IDLE_SUPPRESSION: Topic<IdleSuppression> = { name: "idle suppression" };

/** A request with its verdict. */
export const ASSESSMENT: Topic<Assessment> = { name: "assessment" };
/** Requests of one file that are proved not to fit at once. */
export const OVERFLOW: Topic<Overflow> = { name: "overflow" };

/** A worker file's pool, and the first need for CPU or memory that is compared with it. */
export interface UnitComparison {
  readonly pool: Pool;
  readonly need: HostNeed;
}

export const UNIT_COMPARISON: Topic<UnitComparison> = { name: "unit comparison" };

/** A skipped file that holds resource settings, or a request with no verdict. */
export interface Unverified {
  readonly at: Span;
  readonly reason: string;
  readonly isWholeFile?: true;
  readonly request?: { readonly name: string; readonly verdict: Verdict };
}

export const UNJUDGED_REQUEST: Topic<Unverified> = { name: "unjudged request" };
export const UNREAD_FILE: Topic<Unverified> = { name: "unread file", shared: true };

/** A glob or directory of a cluster's that matches no file. */
export interface EmptyGlob {
  readonly cluster: string;
  readonly pattern: Located<string>;
  /** It is among the workers of a cluster that has requests and no pool. */
  readonly strands: boolean;
}

export const EMPTY_GLOB: Topic<EmptyGlob> = { name: "empty glob" };

/** One of several names in a request's `pool` that no pool has, with the pools that there are. */
export interface UnknownPool {
  readonly request: Request;
  readonly name: Located<string>;
  readonly pools: readonly Pool[];
}

export const UNKNOWN_POOL: Topic<UnknownPool> = { name: "unknown pool" };

/** A pool or a request that has the name of an earlier one. */
export interface Namesake {
  readonly kind: "pool" | "request";
  readonly name: string;
  readonly at: Span;
  readonly first: Span;
}

export const NAMESAKE: Topic<Namesake> = { name: "namesake" };

/** A pool's resource that nothing asks for, and the name that it is one slip from, which another pool offers. */
export interface StrayName {
  readonly pool: Pool;
  readonly name: string;
  readonly other: Pool;
  readonly meant: string;
  /** A request, the name's own meaning or the number of pools shows that the slip is in this one of the two. */
  readonly isSure: boolean;
}

export const STRAY_NAME: Topic<StrayName> = { name: "stray name" };
