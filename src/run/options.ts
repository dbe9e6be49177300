// The library's callers see these types, so none may need Node's own.
import type { WorkerLayout } from "../carriers/reader.js";
import type { Level } from "../model/finding.js";
import type { ScopedCluster } from "../scope/clusters.js";

export interface LintOptions {
  /** Files, directories and globs. By default, the working directory, unless `stdin` is given. */
  readonly paths?: readonly string[];
  /** What paths are relative to, in the options and in the report. */
  readonly cwd?: string;
  /** The config file, or false for none. By default it is looked for from `cwd` upward. */
  readonly config?: string | false;
  readonly daskLayout?: WorkerLayout;
  /** Levels by rule id. They win over the config. */
  readonly rules?: Readonly<Record<string, Level>>;
  /** What has no verdict, or holds resource settings and was not read, is an error: the rule `unverified`. */
  readonly strict?: boolean;
  /** Read and fix only the files that git tracks or has staged. */
  readonly tracked?: boolean;
  /** A git revision. Only the findings that are new since then are reported. */
  readonly base?: string;
  /** Report only on this cluster, configured or inferred. */
  readonly cluster?: string;
  /** Add `clusters` to the report: which pools serve which requests, and on what evidence. */
  readonly showClusters?: boolean;
  /** Requests to judge in place of the project's own: each as `gpu=4,memory_gb=64`, in JSON, or as that JSON's value. */
  readonly requests?: readonly (string | Readonly<Record<string, unknown>>)[];
  /** Finding nothing to check is no error. */
  readonly allowEmpty?: boolean;
  /** Text to check as if it were the file `filename`. */
  readonly stdin?: { readonly content: string | Uint8Array; readonly filename?: string };
  /** Called now and then while files are read. */
  readonly onProgress?: (done: number, total: number) => void;
}

/** Changes a cluster's pools and requests before they are judged, as an edit of their files would. */
export type Variation = (cluster: ScopedCluster) => ScopedCluster;
