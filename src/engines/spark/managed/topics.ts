import type { SourceFile, Span } from "../../../model/source.js";
import type { Topic } from "../../../model/topic.js";
import type { Word } from "../../../model/word.js";
import type { Node } from "../../../value/node.js";
import type { SparkLayer } from "../conf/setting.js";
import type { Submission } from "../submission.js";

export type Service = "emr" | "emr-on-eks" | "emr-serverless" | "dataproc" | "dataproc-serverless" | "databricks";

/** Machines of one type. */
export interface NodeGroup {
  readonly name: string;
  /** Undefined where the platform chooses it. */
  readonly type: Word | undefined;
  readonly at: Span;
  readonly count: number | undefined;
  /** Those that are attached to each machine, beside the type's own. */
  readonly gpus?: number | "unknown";
  /** What it sets in yarn-site.xml, over the cluster's. */
  readonly yarn?: SparkLayer;
}

export interface ManagedCluster {
  readonly service: Service;
  readonly name: string;
  /** What jobs call it. */
  readonly id?: Word;
  readonly at: Span;
  /** Where executors run. */
  readonly groups: readonly NodeGroup[];
  /** Where the driver runs, if that is apart from them. */
  readonly driver?: NodeGroup;
  /** Where a driver runs in client mode. */
  readonly masters?: readonly NodeGroup[];
  /** Its spark-defaults.conf. */
  readonly layers: readonly SparkLayer[];
  readonly yarn?: SparkLayer;
  /** It is one machine, with a local master. */
  readonly local?: boolean;
}

export interface ManagedJob {
  readonly service: Service;
  readonly submission: Submission;
  /** The cluster that it embeds, or the name by which it asks for one. */
  readonly cluster?: ManagedCluster | Word;
}

/** What one source says. */
export interface Described {
  readonly clusters: readonly ManagedCluster[];
  readonly jobs: readonly ManagedJob[];
  /** The files that are parts of these, as `file://` makes them. */
  readonly parts: readonly SourceFile[];
}

export const DESCRIBED: Topic<Described> = { name: "spark managed", shared: true };
/** The root of a file that may be part of a Databricks bundle. */
export const BUNDLE_FILE: Topic<Node> = { name: "databricks bundle file", shared: true };
