import type { Severity } from "./finding.js";
import type { Verdict } from "./request.js";

/** Lines and columns start at 1. The end column is the one after the last character. */
export interface ReportLocation {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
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
}

export interface ReportPool {
  readonly name: string;
  readonly path: string;
  readonly line: number;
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
}

export interface ReportRequest {
  readonly name: string;
  readonly path: string;
  readonly line: number;
  readonly engine: string;
  readonly replicas: number;
  /** About one copy on an empty cluster. */
  readonly verdict: Verdict;
  /** Copies that could run at once, alone on the cluster; null if unbounded or unknown. */
  readonly capacity: number | null;
  /** The pools that can run one. */
  readonly pools: readonly string[];
  readonly reasons: readonly string[];
  /** The config's cluster in which it was placed. */
  readonly cluster?: string;
  readonly tasksPerExecutor?: number | null;
  readonly containerMemoryMiB?: number | null;
}

export interface SkippedFile {
  readonly path: string;
  readonly reason: string;
}

/** The JSON report; schemas/report.schema.json describes it. */
export interface Report {
  readonly version: 1;
  readonly files: readonly { readonly path: string; readonly kind: string }[];
  readonly skipped: readonly SkippedFile[];
  readonly findings: readonly ReportFinding[];
  readonly pools: readonly ReportPool[];
  readonly requests: readonly ReportRequest[];
  readonly summary: { readonly errors: number; readonly warnings: number };
}

/** A report, with what its other formats need. The two extra properties are not enumerable, so JSON leaves them out. */
export interface LintResult extends Report {
  /** The text of each file that a finding points into, by path. */
  readonly sources: ReadonlyMap<string, string>;
  /** Remarks that are not findings. */
  readonly notes: readonly string[];
}
