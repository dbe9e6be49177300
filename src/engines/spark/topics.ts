import type { Container } from "../../carriers/input.js";
import type { Usage } from "../../hosts/batch/topics.js";
import type { Assessment } from "../../model/assessment.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Version } from "../../model/version.js";
import type { Allocation } from "../../syntax/batch/amounts.js";
import type { Application } from "./application.js";
import type { SparkSetting } from "./conf/setting.js";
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
