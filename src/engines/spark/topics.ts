import type { Container } from "../../carriers/input.js";
import type { Usage } from "../../hosts/batch/topics.js";
import type { Assessment } from "../../model/assessment.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Version } from "../../model/version.js";
import type { SparkLaunch } from "./read/launch.js";
import type { Application, SparkValue } from "./settings/application.js";
import type { SparkSetting, Submission } from "./settings/setting.js";

/** It becomes an application once the files that launches name are known. */
export const SUBMISSION: Topic<Submission> = { name: "spark submission", shared: true, asks: true };
export const APPLICATION: Topic<Application> = { name: "spark application" };
/** A setting, once for each application that has it. */
export const VALUE: Topic<SparkValue> = { name: "spark value" };
export const LAUNCH: Topic<SparkLaunch> = { name: "spark launch" };

/** The application that a request for executors comes from, with the request's `idOf`. */
export const EXECUTOR: Topic<{ readonly id: string; readonly application: Application }> = {
  name: "spark executor",
  shared: true,
};

/** An application that Spark accepts, and whose executors are not known to fit nowhere. */
export interface JudgedApplication {
  readonly application: Application;
  readonly assessment: Assessment;
}

export const JUDGED_APPLICATION: Topic<JudgedApplication> = { name: "spark judged application" };

/** A key that a launch sets, and the program that it starts sets again. */
export interface Override {
  readonly launched: SparkSetting;
  readonly setting: SparkSetting;
}

export const OVERRIDE: Topic<Override> = { name: "spark override" };

/** A setting that a program makes after Spark has acted on its key. */
export interface LateSetting {
  readonly setting: SparkSetting;
  readonly cause:
    | { readonly kind: "launch"; readonly at: Span; readonly launched: SparkSetting | undefined }
    /** The program is the driver's JVM. */
    | { readonly kind: "jvm" }
    /** It is set on a session that is running. */
    | { readonly kind: "session" };
}

export const LATE_SETTING: Topic<LateSetting> = { name: "spark late setting" };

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
/** A worker's cores, memory, instances or amount of a custom resource. */
export const WORKER_VALUE: Topic<SparkSetting> = { name: "spark worker value" };
