// An application with its layers merged, and which of its settings Spark surely parses.
import type { Problem } from "../../../model/finding.js";
import type { Version } from "../../../model/version.js";
import { quote } from "../../../model/wording.js";
import { nodeAt, stringAt } from "../../../value/node.js";
import { INCIDENTAL_KEY, KEY, meantKey, RESOURCE_KEY } from "./keys.js";
import {
  type CustomResource,
  type Inference,
  isSince,
  type Manager,
  parseManager,
  type Role,
  type SparkSetting,
  type Submission,
} from "./setting.js";
import { mergeLayers, type SparkReading, type SparkSettings } from "./settings.js";

type Resources = ReadonlyMap<string, CustomResource>;

/** A submission with its layers merged: what the rules check, and what requests are made from. */
export interface Application extends Submission {
  /** With the profile's requests on top. */
  readonly settings: SparkSettings;
  /** Without them. */
  readonly conf: SparkSettings;
  /** Undefined if none is stated. */
  readonly manager: Manager | undefined;
  /** The N of `local[N]`. */
  readonly localCores: number | undefined;
  /** Whether the driver runs on the cluster; undefined if that is unknown. */
  readonly clusterMode: boolean | undefined;
  readonly dynamic: boolean | undefined;
  readonly resources: Readonly<Record<Role | "task", Resources>>;
  /** Settings that do nothing, by the key that each was probably meant as. */
  readonly misspelt: ReadonlyMap<string, readonly SparkSetting[]>;
  readonly inference?: Inference<Application>;
  /** It looks through the project's files, so ask only when something depends on the answer. */
  readonly sparkVersion: () => Version | undefined;
}

/** One setting of an application. */
export interface SparkValue extends SparkReading {
  readonly application: Application;
}

export const MANAGER_NAMES: Readonly<Record<Manager, string>> = {
  local: "a local master",
  standalone: "standalone",
  yarn: "YARN",
  kubernetes: "Kubernetes",
};

/** A resource's name ends at the first dot. A key with no dot after the name describes none. */
function resourcesIn(conf: SparkSettings, owner: Role | "task"): Resources {
  const resources = new Map<string, CustomResource>();
  for (const setting of conf.all.values()) {
    const [, keyOwner, rest = ""] = RESOURCE_KEY.exec(setting.key) ?? [];
    if (keyOwner !== owner) continue;
    const [name = ""] = rest.split(".", 1);
    const field = rest.slice(name.length + 1);
    const resource = resources.get(name) ?? { name, at: setting.keyAt };
    const known = field === "amount" || field === "discoveryScript" || field === "vendor";
    resources.set(name, known ? { ...resource, [field]: setting } : resource);
  }
  return resources;
}

function byName(resources: readonly CustomResource[]): Resources {
  return new Map(resources.map((resource) => [resource.name, resource]));
}

function misspeltIn(conf: SparkSettings): Application["misspelt"] {
  const misspelt = new Map<string, SparkSetting[]>();
  for (const setting of conf.all.values()) {
    const meant = meantKey(setting.key);
    if (meant && !misspelt.get(meant)?.push(setting)) misspelt.set(meant, [setting]);
  }
  return misspelt;
}

/** spark-submit notes in these keys that the application is Python. */
function statesPython(conf: SparkSettings): true | undefined {
  const type = conf.get("spark.kubernetes.resource.type")?.text;
  return type === "python" || conf.get("spark.yarn.isPython")?.text === "true" || undefined;
}

export function isR({ entryPoint, operatorSpec }: Application): boolean {
  const isStated = stringAt(operatorSpec, "type") === "R" || nodeAt(operatorSpec, "sparkRFiles") !== undefined;
  return isStated || /\.r$/i.test(entryPoint?.file?.text ?? "");
}

function readClusterMode(conf: SparkSettings, master: string): boolean | undefined {
  if (conf.lacks(KEY.deployMode)) return master === "yarn-cluster";
  const mode = conf.get(KEY.deployMode)?.text;
  return mode === "cluster" || mode === "client" ? mode === "cluster" : undefined;
}

/** Managed platforms size executors to their machines, and most allocate them dynamically. */
const PLATFORM_KEYS = [KEY.heap, KEY.cores, KEY.driverHeap, KEY.dynamic];

export function resolveApplication(
  submission: Submission,
  fractionalCpus: boolean,
  sparkVersion: Application["sparkVersion"],
): Application {
  const { layers, profile, platform, inference } = submission;
  const unseen = platform ? PLATFORM_KEYS : [];
  const conf = mergeLayers(layers, fractionalCpus, unseen);
  const master = conf.get(KEY.master)?.text ?? "";
  const manager = submission.manager ?? parseManager(master);
  const threads = master === "local" ? "1" : /^local\[(\d+)\s*[,\]]/.exec(master)?.[1];
  return {
    ...submission,
    conf,
    settings: profile ? mergeLayers([...layers, profile], fractionalCpus, unseen) : conf,
    sparkVersion,
    inference: inference && {
      ...inference,
      parts: inference.parts.map((part) => resolveApplication(part, fractionalCpus, sparkVersion)),
    },
    manager,
    python: submission.python ?? statesPython(conf),
    localCores: manager === "local" && threads ? Number(threads) : undefined,
    clusterMode: submission.clusterMode ?? readClusterMode(conf, master),
    dynamic: manager === "local" ? false : conf.flag(KEY.dynamic),
    resources: {
      driver: resourcesIn(conf, "driver"),
      // A profile inherits the application's cores and memory, but none of its custom resources.
      executor: profile && !profile.taskOnly ? byName(profile.executor) : resourcesIn(conf, "executor"),
      task: profile ? byName(profile.task) : resourcesIn(conf, "task"),
    },
    misspelt: misspeltIn(conf),
  };
}

export function usesContainers(manager: Manager | undefined): boolean {
  return manager === "yarn" || manager === "kubernetes";
}

/** The custom resources with an amount above 0; Spark takes any other amount as no request. */
export function requested(application: Application, owner: Role | "task"): RequestedDevice[] {
  return [...application.resources[owner].values()].flatMap((resource) => {
    const count = application.settings.valueOf(resource.amount) ?? 0;
    return resource.amount && count > 0 ? { ...resource, amount: resource.amount, count } : [];
  });
}

export interface RequestedDevice extends CustomResource {
  readonly amount: SparkSetting;
  readonly count: number;
}

/**
 * A problem that setting `key` would mend. It moves to a misspelling of that key, if there is one, and is only a
 * warning where a layer that cannot be seen may set the key. On a managed platform it is none at all.
 */
export function unlessSet(application: Application, key: string, problem: Problem): Problem[] {
  if (application.settings.get(key)) return [problem];
  if (application.platform) return [];
  const typo = application.misspelt.get(key)?.[0];
  const found = typo
    ? { ...problem, at: typo.keyAt, label: "Spark ignores this key", help: `did you mean ${quote(key)}?` }
    : problem;
  if (application.scope !== "partial" && !problem.at.file.appended) return [found];
  return [{ ...found, severity: "warning", help: `${found.help} (unless the cluster's spark-defaults.conf sets it)` }];
}

/** The release that reads some keys at start-up which 3.5 reads only when it needs them. */
export const NEWEST = "4.1";

export function isReadFromNewest({ application: { dynamic, conf }, setting: { key } }: SparkValue): boolean {
  if (key === KEY.decommission) return dynamic !== true;
  return key === KEY.shuffleTracking && dynamic === true && conf.flag(KEY.shuffleService) === true;
}

/** Spark parses most keys only when it uses them. The first row that matches decides. */
const READ_WHEN: readonly (readonly [RegExp, (application: Application) => boolean])[] = [
  [/yarn\.\w+\.memoryOverheadFactor|JavaOptions|discoveryPlugin/, () => false],
  [/dynamicAllocation\.(?!enabled)/, ({ dynamic }) => dynamic === true],
  [
    /driver\.(\w+Overhead|request|limit)/,
    ({ manager, clusterMode }) => usesContainers(manager) && clusterMode === true,
  ],
  [/executor\.(memoryOverheadFactor|minMemoryOverhead)/, ({ manager }) => usesContainers(manager)],
  [/yarn\.am\./, ({ manager, clusterMode }) => manager === "yarn" && clusterMode === false],
  [
    /\.shuffleBlocks\./,
    ({ dynamic, conf }) =>
      dynamic === true && conf.flag(KEY.decommission) === true && conf.flag(KEY.shuffleService) === false,
  ],
];

/** Whether Spark surely parses a setting, so that a fault in it stops the application. */
export function isRead(value: SparkValue): boolean {
  const { application, spec, setting, fault } = value;
  const { manager, conf } = application;
  if (setting.inProfile) return true;
  if (setting.inProgram ?? application.inProgram) {
    // Only spark-submit checks these, before the program runs.
    if (setting.key === "spark.driver.cores") return false;
    if (setting.key === KEY.coresMax) return fault === "malformed" && manager === "standalone";
    if (setting.key === KEY.instances) return fault === "malformed" && manager !== "local";
  }
  if (isReadFromNewest(value)) return isSince(application.sparkVersion(), NEWEST);
  if (setting.key === "spark.yarn.executor.memoryOverhead") return conf.get(KEY.overhead) === setting;
  if (setting.key === KEY.instances && manager === "local") return conf.flag(KEY.dynamic) === false;
  if (setting.key.startsWith("spark.kubernetes.") && manager !== "kubernetes") return false;
  if (!spec || INCIDENTAL_KEY.test(setting.key)) return false;
  return READ_WHEN.find(([pattern]) => pattern.test(setting.key))?.[1](application) ?? true;
}

/** Spark never measures a driver's heap that its own program sets, nor is a local master given `--executor-memory`. */
export function isUnmeasured({ application, setting, text }: SparkValue): boolean {
  if (setting.name === "--executor-memory") return application.manager === "local" && text !== "0";
  return application.inProgram === true && setting.key === KEY.driverHeap;
}
