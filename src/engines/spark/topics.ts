import type { Container } from "../../carriers/input.js";
import type { Usage } from "../../hosts/batch/topics.js";
import type { Assessment } from "../../model/assessment.js";
import type { Located, SourceFile, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Version } from "../../model/version.js";
import type { Word } from "../../model/word.js";
import type { Allocation } from "../../syntax/batch/amounts.js";
import type { Node } from "../../value/node.js";
import type { Application } from "./application.js";
import type { SparkLayer, SparkSetting } from "./conf/setting.js";
import type { Submission } from "./submission.js";

/** It becomes an application once the files that launches name are known. */
export const SUBMISSION: Topic<Submission> = { name: "spark submission", shared: true, asks: true };
/** Settings that the text of a file shows, whatever takes them. */
export const LOOSE_SETTINGS: Topic<Submission> = { name: "spark loose settings", shared: true };
export const APPLICATION: Topic<Application> = { name: "spark application" };

/** The application that a request for executors comes from, with the request's `idOf`. */
export const EXECUTOR: Topic<{ readonly id: string; readonly application: Application }> = {
  name: "spark executor",
  shared: true,
};

/** An application that Spark accepts, and whose executors are not known to fit nowhere. */
export type JudgedApplication = Application & { readonly assessment: Assessment };
export const JUDGED_APPLICATION: Topic<JudgedApplication> = { name: "spark judged application" };

/** What one place says about standalone workers. */
export interface WorkerSource {
  /**
   * A "container" runs workers, and a "command" starts them from a script or an image. "settings" only size the workers
   * that are started near them, as spark-env.sh does.
   */
  readonly kind: "container" | "command" | "settings";
  readonly name: string;
  readonly at: Span;
  /** Later ones win. */
  readonly settings: readonly SparkSetting[];
  /** Why it may have sizes or custom resources beside those. */
  readonly open?: string;
  /** How many machines or containers run it; undefined if that is not known. */
  readonly hosts?: number;
  /** The host in its master's URL. */
  readonly master?: string;
  readonly container?: Container;
  readonly command?: Usage["command"];
  /** What it has of the batch job that starts it. */
  readonly allocation?: Allocation;
  /** The program that starts the worker, where that is in sight. Only start-worker.sh starts several. */
  readonly starter?: "script" | "class";
  /** Only variables say that it is a worker, and the services of one file often share theirs. */
  readonly doubtful?: boolean;
  readonly version?: Version;
}

/** It becomes a pool once the files that complete it are known. */
export const WORKER: Topic<WorkerSource> = { name: "spark worker", shared: true };
/** The host names of a container that runs a master. */
export const MASTER_NAMES: Topic<Located<readonly string[]>> = { name: "spark master names", shared: true };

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
