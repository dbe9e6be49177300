// Settings and submissions, as every source gives them.
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { Usage } from "../../../hosts/batch/topics.js";
import { type Fix, replaceWith } from "../../../model/finding.js";
import type { Layer } from "../../../model/layers.js";
import type { PoolLink } from "../../../model/request.js";
import { isTestFile, type Located, type Span, spanOf, textOf } from "../../../model/source.js";
import { imageVersion, isAtLeast, type Version, type Versioned } from "../../../model/version.js";
import type { Word } from "../../../model/word.js";
import { clip } from "../../../model/wording.js";
import type { Node, Unknown } from "../../../value/node.js";
import { isResourceKey, KEY, meantKey } from "./keys.js";

/** One way in which something is decided at run time: a branch of an `if`, or one of a few values. */
export interface Branch {
  readonly decision: object;
  /** The index of a value, or the condition of a branch. */
  readonly option: number | object;
  /** How many ways there are. */
  readonly options: number;
}

/** One `spark.*` key with its value, from any source. */
export interface SparkSetting {
  readonly key: string;
  /** What the user calls it: the key, a flag such as `--executor-memory`, or a field such as `executor.memory`. */
  readonly name: string;
  readonly keyAt: Span;
  /** The text that Spark receives; undefined if it cannot be read statically. */
  readonly text: string | undefined;
  /** Why it cannot be read. */
  readonly why?: Unknown;
  /** It is made only in these branches, where it has this text. The setting before it holds in the others. */
  readonly maybe?: { readonly text: string | undefined; readonly when: readonly Branch[] };
  readonly at: Span;
  /**
   * "line" is the rest of a line in a properties file. A "number" needs quotes to become text, and a "numeric"
   * one can only be a number. A "variable" is written elsewhere and may have other uses, so no fix changes it.
   */
  readonly form: "line" | "text" | "number" | "numeric" | "variable";
  /** It is a request of a resource profile, where a bare size is MiB. */
  readonly inProfile?: boolean;
  /** A program sets it only if nothing beneath has: `setIfMissing`. */
  readonly ifMissing?: boolean;
  /** It is a program's, laid over a launch, so spark-submit's own checks never see it. */
  readonly inProgram?: boolean;
}

/** The most settings that are copied beneath others, in one cluster or program. Past it, the copies are unknown. */
export const MOST_COPIED_SETTINGS = 500_000;

/** The settings under `spark.{driver,executor,task}.resource.NAME`, or one custom request of a profile. */
export interface CustomResource {
  readonly name: string;
  readonly at: Span;
  readonly amount?: SparkSetting;
  readonly discoveryScript?: SparkSetting;
  readonly vendor?: SparkSetting;
}

export interface Profile extends Layer<SparkSetting> {
  /** The built-in requests, under the keys whose values they replace. */
  readonly settings: readonly SparkSetting[];
  readonly executor: readonly CustomResource[];
  readonly task: readonly CustomResource[];
  /** It has no executor requests, so its tasks run on the application's own executors. */
  readonly taskOnly: boolean;
  /** The few profiles that it can be, if a condition decides some of its requests. */
  readonly alternatives?: readonly Profile[];
}

export type Manager = "local" | "standalone" | "yarn" | "kubernetes";

/** A managed service that runs an application, on defaults that no file of the project shows. */
export interface Platform {
  readonly name: string;
  /** Its share of the heap for an executor's overhead, where that is not Spark's 0.1. */
  readonly overheadFactor?: number;
}

/** What a launch starts. */
interface EntryPoint {
  readonly file?: Word;
  /** With its package, as `--class` takes it. */
  readonly mainClass?: string;
}

/** Sources that are taken together on a guess. A fault that none of them has by itself is only a warning. */
export interface Inference<Part> {
  /** "if conf/spark-defaults.conf applies". */
  readonly condition: string;
  readonly parts: readonly Part[];
}

/** One Spark application, as a source describes it. */
export interface Submission {
  readonly name: string;
  readonly at: Span;
  /** Later layers win. */
  readonly layers: readonly Layer<SparkSetting>[];
  /** The command line of a launch. */
  readonly command?: Usage["command"];
  /** Its script starts workers that take the size of their node, so its executors run in the same batch job. */
  readonly besideWorkers?: boolean;
  /** It goes beneath the layers. */
  readonly propertiesFile?: Word;
  readonly profile?: Profile;
  /**
   * "defaults" is a properties file by itself, which a launch may override. Beneath a "partial" one lies a
   * spark-defaults.conf that cannot be seen, so what it lacks is only a warning.
   */
  readonly scope: "defaults" | "partial" | "whole";
  /** Where the source settles it without a master URL. */
  readonly manager?: Manager;
  readonly python?: boolean;
  /** The program sets these itself, after any launcher has run. */
  readonly inProgram?: boolean;
  /** Another module of the project makes all of it, so it counts only over a launch of this one. */
  readonly isImported?: boolean;
  /** It is a SparkConf that its own file gives to no session. */
  readonly isUnused?: boolean;
  /** Of a launch: nothing takes it to another machine, which might supply a master. */
  readonly localByDefault?: boolean;
  /** Of a JVM program: the classes and objects, with their package, by which a launch may start it. */
  readonly mainClasses?: readonly string[];
  /** Of a launch. The settings of the program that it starts go over its own. */
  readonly entryPoint?: EntryPoint;
  /** What a launcher takes from its variables. It goes beneath every file of defaults. */
  readonly environment?: Layer<SparkSetting>;
  /** The spark-defaults.conf that SPARK_CONF_DIR leads to. */
  readonly defaultsFile?: Word;
  /** Of "defaults": it is a spark-defaults.conf or a set of variables that the launches near it get unasked. */
  readonly ambient?: "file" | "variables";
  /** With one, a key that is not set is no fault, and an executor's unstated size is unknown. */
  readonly platform?: Platform;
  /** Where it runs, if the source says so without a master URL. */
  readonly link?: PoolLink;
  /** The machine that a platform gives the driver to itself. */
  readonly driverLink?: PoolLink;
  /** Where the source settles whether the driver runs on the cluster. */
  readonly clusterMode?: boolean;
  /** The version of Spark that is stated beside it, as in its container's image. */
  readonly version?: Version;
  readonly inference?: Inference<Submission>;
  /** Extended resources that each pod gets without Spark's knowledge. */
  readonly podResources?: Readonly<Partial<Record<Role, PodResource>>>;
  /** The `spec` of a SparkApplication, whose selectors and tolerations say which nodes its pods may use. */
  readonly operatorSpec?: Node;
  /** That object. */
  readonly owner?: KubeObject;
  /** Its source has an error that no rule about settings sees. */
  readonly broken?: boolean;
}

export type Role = "driver" | "executor";

export interface PodResource {
  readonly name: string;
  readonly amount: number;
  readonly at: Span;
}

/** A setting as a message names it: `spark.task.cpus (4)`. */
export function shown({ name, text = "" }: SparkSetting): string {
  return `${clip(name)} (${clip(text)})`;
}

/** A fix that gives a setting another value, if the file spells the present one out. */
export function rewrite(setting: SparkSetting, text: string, safety: "safe" | "unsafe"): Fix | undefined {
  const { at, form } = setting;
  const written = textOf(at);
  const description = `write ${text}`;
  if (form === "variable" || (form === "numeric" && !/^\d+$/.test(text))) return undefined;
  if (written === setting.text) return replaceWith(at, form === "number" ? `"${text}"` : text, description, safety);
  if (!/^["']/.test(written) || written.slice(1, -1) !== setting.text) return undefined;
  return replaceWith(spanOf(at.file, at.start + 1, at.end - 1), text, description, safety);
}

export function parseManager(master: string): Manager | undefined {
  if (/^yarn(-client|-cluster)?$/.test(master)) return "yarn";
  if (master.startsWith("k8s://")) return "kubernetes";
  if (/^(spark:\/\/|local-cluster\[)/.test(master)) return "standalone";
  return /^local($|\[)/.test(master) ? "local" : undefined;
}

/** The start of a master URL whose rest is unknown, where that start says which manager it is. */
export function masterStart(written: string): string | undefined {
  return /^(spark:\/\/|k8s:\/\/|local\[)/.exec(written)?.[0];
}

/** The host in a `spark://` URL, or the first of several. A loopback address names no cluster. */
export function masterHost(url: string): string | undefined {
  const host = /^([\w.-]+)(?:[:,]|$)/.exec(url.replace(/^spark:\/\//, ""))?.[1];
  return host === undefined || /^(localhost$|127\.|0\.0\.0\.0$)/.test(host) ? undefined : host;
}

/**
 * Whether there is anything to check. With a cluster's master and no size it asks for Spark's default executor, but a
 * local master alone is what every example sets, and a test is not run on the project's cluster.
 */
export function asksForResources({ layers, environment, at, ...submission }: Submission): boolean {
  if (submission.profile || submission.propertiesFile || submission.operatorSpec) return true;
  const settings = [...(environment?.settings ?? []), ...layers.flatMap((layer) => layer.settings)];
  if (settings.some(({ key }) => key !== KEY.master && (isResourceKey(key) || meantKey(key)))) return true;
  const master = settings.findLast(({ key }) => key === KEY.master)?.text ?? "";
  return (
    parseManager(master) !== undefined && !master.startsWith("local") && !(submission.inProgram && isTestFile(at.file))
  );
}

export const SPARK: Versioned = { engine: "spark", packages: ["pyspark"] };

const IMAGE = /(^|[/-])(py)?spark(-(py|r|base|master|worker|submit))?$/;

/** The version in the tag of a Spark image. A project's own image may count its own releases, from 0 or 1. */
export function sparkVersionIn(image: Located<string> | undefined): Version | undefined {
  const version = imageVersion(image, IMAGE);
  return version && isAtLeast(version, "2.0") && !isAtLeast(version, "5") ? version : undefined;
}

/** Whether a version is known, and no older than another. */
export function isSince(version: Version | undefined, release: string): boolean {
  return version !== undefined && isAtLeast(version, release);
}

/** Whether a version is known, and older than another. */
export function isBefore(version: Version | undefined, release: string): boolean {
  return version !== undefined && !isAtLeast(version, release);
}
