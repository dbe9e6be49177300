import type { Crowding } from "../placement/now.js";
import type { Assessment } from "../model/assessment.js";
import type { Gap, Pool } from "../model/pool.js";
import type { Verdict } from "../model/request.js";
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

/** A request beside what runs now. */
export const CROWDING: Topic<Crowding> = { name: "crowding" };

/** A cluster whose requests have their verdicts. */
export interface JudgedCluster {
  readonly name?: string;
  readonly pools: readonly Pool[];
  readonly gaps: readonly Gap[];
  readonly assessments: readonly Assessment[];
}

export const CLUSTER: Topic<JudgedCluster> = { name: "cluster" };

/** All the clusters of a run. */
export interface Project {
  readonly clusters: readonly JudgedCluster[];
  /** The globs and directories of the config's clusters that match no file. */
  readonly unmatched: readonly (Located<string> & {
    readonly cluster: string;
    readonly side: "workers" | "requests";
  })[];
  /** The pools and requests whose authors chose their names. */
  readonly named: readonly Pick<Pool, "name" | "at">[];
}

export const PROJECT: Topic<Project> = { name: "project" };

/** A skipped file that holds resource settings, or a request with no verdict. */
export interface Unverified {
  readonly at: Span;
  readonly reason: string;
  readonly isWholeFile?: true;
  readonly request?: { readonly name: string; readonly verdict: Verdict };
}

export const UNJUDGED_REQUEST: Topic<Unverified> = { name: "unjudged request" };
export const UNREAD_FILE: Topic<Unverified> = { name: "unread file", shared: true };
