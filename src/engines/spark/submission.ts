// One Spark application as a source describes it: a launch, a program's session, an operator's object or a file of defaults.
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import type { PoolLink } from "../../model/request.js";
import { isTestFile, type Located, type Span } from "../../model/source.js";
import { imageVersion, isAtLeast, type Version } from "../../model/version.js";
import type { Word } from "../../model/word.js";
import type { Command } from "../../syntax/shell/script.js";
import type { Node } from "../../value/node.js";
import { allSettings, lastSetting, type SparkLayer, type SparkSetting, toSetting } from "./conf/setting.js";
import { isSubject, KEY } from "./conf/table.js";

export type Manager = "local" | "standalone" | "yarn" | "kubernetes";
export type Role = "driver" | "executor";

/** A managed service that runs an application, on defaults that no file of the project shows. */
export interface Platform {
  readonly name: string;
  /** Its share of the heap for an executor's overhead, where that is not Spark's 0.1. */
  readonly overheadFactor?: number;
}

export const EMR: Platform = { name: "EMR", overheadFactor: 0.1875 };
/** A managed platform's nodes have its name under this label. */
export const PLATFORM_LABEL = "platform";

/** The requests of a resource profile, under the keys whose values they replace. */
export interface Profile extends SparkLayer {
  /** It has no executor requests, so its tasks run on the application's own executors. */
  readonly taskOnly: boolean;
  /** The few profiles that it can be, if a condition decides some of its requests. */
  readonly alternatives?: readonly Profile[];
}

/** Sources that are taken together on a guess. A fault that none of them has by itself is only a warning. */
export interface Inference<Part> {
  /** "if conf/spark-defaults.conf applies". */
  readonly condition: string;
  readonly parts: readonly Part[];
}

export interface Submission {
  readonly name: string;
  readonly at: Span;
  /** Later layers win. */
  readonly layers: readonly SparkLayer[];
  readonly profile?: Profile;
  /**
   * "defaults" is a properties file by itself, which a launch may override. Beneath a "partial" one lies a
   * spark-defaults.conf that cannot be seen, so what it lacks is only a warning.
   */
  readonly scope: "defaults" | "partial" | "whole";
  /** Where the source settles it without a master URL. */
  readonly manager?: Manager;
  /** Where the source settles whether the driver runs on the cluster. */
  readonly clusterMode?: boolean;
  readonly python?: boolean;
  /** The version of Spark that is stated beside it, as in its container's image. */
  readonly version?: Version;
  readonly inference?: Inference<Submission>;
  /** Its source has an error that no rule about settings sees. */
  readonly broken?: boolean;
  /** Nothing takes it to another machine, which might supply a master. */
  readonly localByDefault?: boolean;

  /** The command line of a launch. */
  readonly command?: Command;
  /** The file that a launch starts, and the class with its package. That program's settings go over the launch's. */
  readonly file?: Word;
  readonly mainClass?: Word;
  /** The program's own arguments. */
  readonly args?: readonly Word[];
  /** What a launcher takes from its variables. It goes beneath every file of defaults. */
  readonly environment?: SparkLayer;
  /** It goes beneath the layers. */
  readonly propertiesFile?: Word;
  /** The spark-defaults.conf that SPARK_CONF_DIR leads to. */
  readonly defaultsFile?: Word;
  /** Of "defaults": it is a spark-defaults.conf or a set of variables that the launches near it get unasked. */
  readonly ambient?: "file" | "variables";

  /** The program sets these itself, after any launcher has run. */
  readonly inProgram?: boolean;
  /** Another module of the project makes all of it, so it counts only over a launch of this one. */
  readonly isImported?: boolean;
  /** It is a SparkConf that its own file gives to no session. */
  readonly isUnused?: boolean;
  /** Of a JVM program: the classes and objects, with their package, by which a launch may start it. */
  readonly mainClasses?: readonly string[];

  /** With one, a key that is not set is no fault, and an executor's unstated size is unknown. */
  readonly platform?: Platform;
  /** It is a platform's step that runs its `file` with no spark-submit, and asks for nothing by itself. */
  readonly isStep?: boolean;
  /** Where it runs, if the source says so without a master URL. */
  readonly link?: PoolLink;
  /** The machine that a platform gives the driver to itself. */
  readonly driverLink?: PoolLink;

  /** A SparkApplication, and its `spec`, whose selectors and tolerations say which nodes its pods may use. */
  readonly owner?: KubeObject;
  readonly operatorSpec?: Node;
}

export function parseManager(master = ""): Manager | undefined {
  if (/^yarn(-client|-cluster)?$/.test(master)) return "yarn";
  if (master.startsWith("k8s://")) return "kubernetes";
  if (/^(spark:\/\/|local-cluster\[)/.test(master)) return "standalone";
  return /^local($|\[)/.test(master) ? "local" : undefined;
}

export function managerIn(layers: readonly SparkLayer[]): Manager | undefined {
  return parseManager(lastSetting(layers, KEY.master)?.text);
}

export function usesContainers(manager: Manager | undefined): boolean {
  return manager === "yarn" || manager === "kubernetes";
}

/** The host in a `spark://` URL, or the first of several. A loopback address names no cluster. */
export function masterHost(url = ""): string | undefined {
  const host = /^([\w.-]+)(?:[:,]|$)/.exec(url.replace(/^spark:\/\//, ""))?.[1];
  return host === undefined || /^(localhost$|127\.|0\.0\.0\.0$)/.test(host) ? undefined : host;
}

/** Its layers over those of its variables. */
export function withVariables({ environment, layers }: Pick<Submission, "environment" | "layers">): SparkLayer[] {
  return [...(environment ? [environment] : []), ...layers];
}

/**
 * Whether there is anything to check. With a cluster's master and no size it asks for Spark's default executor, but a
 * local master alone is what every example sets, and a test is not run on the project's cluster.
 */
export function asksForResources(submission: Omit<Submission, "scope">): boolean {
  if (submission.profile || submission.propertiesFile || submission.operatorSpec) return true;
  const layers = withVariables(submission);
  if (allSettings(layers).some(({ key }) => key !== KEY.master && isSubject(key))) return true;
  const master = lastSetting(layers, KEY.master)?.text;
  return (
    !!parseManager(master) && !master?.startsWith("local") && !(submission.inProgram && isTestFile(submission.at.file))
  );
}

/** The version in the tag of a Spark image. A project's own image may count its own releases, from 0 or 1. */
export function sparkVersionIn(image: Located<string> | undefined): Version | undefined {
  const version = imageVersion(image, /(^|[/-])(py)?spark(-(py|r|base|master|worker|submit))?$/);
  return version && isAtLeast(version, "2.0") && !isAtLeast(version, "5") ? version : undefined;
}

/** Whether a version is known, and older than another. */
export function isBefore(version: Version | undefined, release: string): boolean {
  return version !== undefined && !isAtLeast(version, release);
}

/** One executor or task request of a resource profile. */
export interface ProfileRequest extends Pick<SparkSetting, "form"> {
  readonly side: "executor" | "task";
  readonly name: string;
  readonly at: Span;
  readonly amount: Node;
  readonly discoveryScript?: Node;
  readonly vendor?: Node;
}

/** Spark's own names, and those that its guides use for them. */
export const BUILT_IN: Readonly<Record<ProfileRequest["side"], ReadonlyMap<string, string>>> = {
  executor: new Map([
    ["cores", KEY.cores],
    ["memory", KEY.heap],
    ["memoryOverhead", KEY.overhead],
    ["pyspark.memory", KEY.pysparkMemory],
    ["pysparkMemory", KEY.pysparkMemory],
    ["offHeap", KEY.offHeapSize],
    ["offHeapMemory", KEY.offHeapSize],
  ]),
  task: new Map([["cpus", KEY.taskCpus]]),
};

/** Of requests with one name the last counts. Any name that is not built in is a custom resource. */
export function makeProfile(requests: readonly ProfileRequest[], open?: string): Profile {
  const byKey = new Map<string, SparkSetting[]>();
  for (const request of requests) {
    const { side, name, at, form } = request;
    const builtIn = BUILT_IN[side].get(name);
    const settings = (["amount", "discoveryScript", "vendor"] as const).flatMap((field) => {
      const value = builtIn && field !== "amount" ? undefined : request[field];
      const key = builtIn ?? `spark.${side}.resource.${name}.${field}`;
      return value
        ? { ...toSetting(key, at, value, `the ${side}'s ${name}`), ...(form && { form }), inProfile: true }
        : [];
    });
    byKey.set(builtIn ?? `${side} ${name}`, settings);
  }
  return {
    settings: [...byKey.values()].flat(),
    taskOnly: !open && requests.every(({ side }) => side === "task"),
    open,
  };
}
