import type { Severity } from "./finding.js";
import { append } from "./lists.js";
import type { Verdict } from "./request.js";

/** Lines and columns start at 1. The end column is the one after the last character. */
export interface ReportLocation {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
  /** In a notebook: the cell, from 1, and the same place in that cell's code. */
  readonly cell?: { readonly number: number } & Omit<ReportLocation, "path" | "cell">;
}

/** The key of a cell's code among a result's `sources`. */
export function cellKey(path: string, cell: number): string {
  return `${path}#cell-${cell}`;
}

export interface ReportRelated extends ReportLocation {
  readonly message: string;
}

export interface ReportEdit extends ReportLocation {
  readonly text: string;
}

export interface ReportFix {
  readonly description: string;
  readonly safe: boolean;
  readonly edits: readonly ReportEdit[];
}

export interface ReportFinding extends ReportLocation {
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
  readonly help: string;
  readonly label: string | null;
  readonly related: readonly ReportRelated[];
  readonly fix: ReportFix | null;
  /** The named clusters in which it was found, if it depends on them. */
  readonly clusters?: readonly string[];
  /** The pools that a request was compared with, why those, and how to say otherwise. */
  readonly considered?: string;
}

export interface ReportPool {
  readonly name: string;
  readonly path: string;
  readonly line: number;
  /** The overlay, kustomization or script that its file is read through. */
  readonly via?: string;
  /** Null serves every engine. */
  readonly engine: string | null;
  /** Null if unknown. */
  readonly replicas: number | null;
  /** Null if unlimited or unknown. */
  readonly nthreads: number | null;
  /** An amount is null if it is unknown or unusable. */
  readonly resources: Readonly<Record<string, number | null>>;
  /** `maximum` is null if there is none. */
  readonly adapt?: { readonly minimum: number; readonly maximum: number | null };
  /** The named clusters that it is in. */
  readonly clusters?: readonly string[];
}

export interface ReportRequest {
  readonly name: string;
  readonly path: string;
  readonly line: number;
  /** The overlay, kustomization or script that its file is read through. */
  readonly via?: string;
  readonly engine: string;
  readonly replicas: number;
  /** About one copy on an empty cluster. */
  readonly verdict: Verdict;
  /** Copies that could run at once, alone on the cluster; null if unbounded or unknown. */
  readonly capacity: number | null;
  /** The pools that can run one. */
  readonly pools: readonly string[];
  readonly reasons: readonly string[];
  /** The cluster in which it was placed, if that has a name. */
  readonly cluster?: string;
  /** It runs on one machine, as under Spark's local master, so "unchecked" leaves nothing unverified. */
  readonly needsNoPool?: true;
  /** One copy is feasible, but it is a gang of more than its capacity, so it would never start. */
  readonly gangTooLarge?: true;
  readonly tasksPerExecutor?: number | null;
  readonly containerMemoryMiB?: number | null;
}

/** How the path of a request from `--request` starts. */
export const ASKED_PATH = "<request";

/** The report has a row for each cluster that a request is judged in. This gathers the rows of each request. */
export function rowsByRequest(rows: readonly ReportRequest[]): ReportRequest[][] {
  const seen = new Map<string, number>();
  const requests = new Map<string, ReportRequest[]>();
  for (const row of rows) {
    // One line may hold several requests of one name, so the nth in one cluster is the nth in another.
    const place = JSON.stringify([row.path, row.line, row.name, row.engine]);
    const inCluster = place + (row.cluster ?? "");
    const nth = (seen.get(inCluster) ?? 0) + 1;
    seen.set(inCluster, nth);
    append(requests, place + nth, row);
  }
  return [...requests.values()];
}

export function whereOf({ path, line, via }: Pick<ReportPool, "path" | "line" | "via">): string {
  return `${path}:${line}${via ? `, via ${via}` : ""}`;
}

/** What the cluster without a name is called where it needs one. */
export const UNNAMED_CLUSTER = "default";

/** Why some files are one cluster. "project" is all that nothing sets apart. */
export type ClusterSource = "config" | "environment" | "nearness" | "project";

export interface ReportCluster {
  readonly name: string;
  readonly source: ClusterSource;
  readonly evidence: string;
  readonly pools: readonly Pick<ReportPool, "name" | "path" | "line" | "via">[];
  /** Workers that cannot be read. */
  readonly gaps: readonly { readonly path: string; readonly line: number; readonly reason: string }[];
  readonly requests: readonly (Pick<ReportRequest, "name" | "path" | "line" | "via" | "verdict"> & {
    /** The pools that it is compared with. */
    readonly servedBy: readonly string[];
    readonly evidence: string;
  })[];
}

export interface SkippedFile {
  readonly path: string;
  /** Given if only this place was skipped, and the rest of the file was read. */
  readonly line?: number;
  readonly reason: string;
}

export type Standing = Pick<ReportRequest, "verdict" | "capacity">;

/** A request whose verdict or capacity differs from the base revision's. */
export interface VerdictChange {
  readonly request: string;
  readonly path: string;
  readonly cluster: string | null;
  readonly before: Standing;
  readonly after: Standing;
}

/** The JSON report; schemas/report.schema.json describes it. */
export interface Report {
  /** Shell commands that each make a worker file, for the requests and batch jobs that have no workers. */
  readonly importCommands?: readonly string[];
  readonly version: 1;
  readonly files: readonly { readonly path: string; readonly kind: string }[];
  readonly skipped: readonly SkippedFile[];
  readonly findings: readonly ReportFinding[];
  readonly pools: readonly ReportPool[];
  readonly requests: readonly ReportRequest[];
  readonly summary: {
    readonly errors: number;
    readonly warnings: number;
    /** Requests with no verdict, and skipped files that hold resource settings. */
    readonly unverified: number;
  };
  /** With `base`: of its findings, how many are still there and left out of `findings`, and how many are gone. */
  readonly base?: {
    readonly revision: string;
    readonly commit: string;
    readonly existing: number;
    readonly cured: number;
  };
  readonly changes?: readonly VerdictChange[];
  /** With `showClusters`. */
  readonly clusters?: readonly ReportCluster[];
}

/** A report, with what its other formats need. The extra properties are not enumerable, so JSON leaves them out. */
export interface LintResult extends Report {
  /** The text of each file that a finding points into, by path, and of each cell by its `cellKey`. */
  readonly sources: ReadonlyMap<string, string>;
  /** What its paths are relative to. */
  readonly cwd: string;
  /** Remarks that are not findings. */
  readonly notes: readonly string[];
}
