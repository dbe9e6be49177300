// A submission with its layers merged: what the rules check, and what requests are made from.
import type { StepContext } from "../../carriers/reader.js";
import type { Problem } from "../../model/finding.js";
import { append } from "../../model/lists.js";
import { isTestFile, type Span } from "../../model/source.js";
import type { Version } from "../../model/version.js";
import { quote } from "../../model/wording.js";
import { nodeAt, stringAt } from "../../value/node.js";
import { type Conf, mergeLayers, type SparkSetting } from "./conf/setting.js";
import { KEY, meantKey, RESOURCE_KEY } from "./conf/table.js";
import {
  type Inference,
  isBefore,
  type Manager,
  parseManager,
  type Role,
  sparkVersionIn,
  type Submission,
  usesContainers,
} from "./submission.js";

/** The settings under `spark.{driver,executor,task}.resource.NAME`. */
interface CustomResource {
  readonly name: string;
  readonly at: Span;
  readonly amount?: SparkSetting;
  readonly discoveryScript?: SparkSetting;
  readonly vendor?: SparkSetting;
}

type Resources = ReadonlyMap<string, CustomResource>;

export interface Application extends Submission {
  /** With the profile's requests on top. */
  readonly settings: Conf;
  /** Without them. */
  readonly conf: Conf;
  /** The N of `local[N]`. */
  readonly localCores: number | undefined;
  readonly dynamic: boolean | undefined;
  readonly resources: Readonly<Record<Role | "task", Resources>>;
  /** Settings that do nothing, by the key that each was probably meant as. */
  readonly misspelt: ReadonlyMap<string, readonly SparkSetting[]>;
  /** Whether the project has a key as a line of defaults, in a file or in a script that writes one. */
  readonly isInDefaults: (key: string) => boolean;
  readonly inference?: Inference<Application>;
  /** It looks through the project's files, so ask only when something depends on the answer. */
  readonly sparkVersion: () => Version | undefined;
}

export const MANAGER_NAMES: Readonly<Record<Manager, string>> = {
  local: "a local master",
  standalone: "standalone",
  yarn: "YARN",
  kubernetes: "Kubernetes",
};

/** In a key, a resource's name ends at the first dot. A profile takes any name. */
function resourcesIn(settings: Iterable<SparkSetting>, owner: Role | "task"): Resources {
  const resources = new Map<string, CustomResource>();
  for (const setting of settings) {
    const [, keyOwner, rest = ""] = RESOURCE_KEY.exec(setting.key) ?? [];
    if (keyOwner !== owner) continue;
    const name = rest.replace(setting.inProfile ? /\.\w+$/ : /\..*/s, "");
    const field = /^\.(amount|discoveryScript|vendor)$/.exec(rest.slice(name.length))?.[1];
    resources.set(name, { name, at: setting.keyAt, ...resources.get(name), ...(field && { [field]: setting }) });
  }
  return resources;
}

function readClusterMode(conf: Conf, master: string): boolean | undefined {
  if (conf.lacks(KEY.deployMode)) return master === "yarn-cluster";
  const mode = conf.get(KEY.deployMode)?.text;
  return mode === "cluster" || mode === "client" ? mode === "cluster" : undefined;
}

/** `nearby` is the version of the workers beside it, for want of any other. */
export function makeApplication(submission: Submission, context: StepContext, nearby?: Version): Application {
  const { at, layers, profile, platform, inference } = submission;
  // Managed platforms size executors to their machines, and most allocate them dynamically.
  const unseen = platform ? [KEY.heap, KEY.cores, KEY.driverHeap, KEY.dynamic] : [];
  // A user who turns off the rule on fractional CPUs has a Spark that allows them.
  const fractionalCpus = !context.isEnabled("spark-fractional-cpus", at.file);
  const conf = mergeLayers(layers, unseen, fractionalCpus);
  const all = [...conf.all.values()];
  const master = conf.get(KEY.master)?.text ?? "";
  const manager = submission.manager ?? parseManager(master);
  const threads = master === "local" ? "1" : /^local\[(\d+)\s*[,\]]/.exec(master)?.[1];
  const image = conf.get("spark.kubernetes.container.image");
  const stated = submission.version ?? sparkVersionIn(image?.text ? { value: image.text, at: image.at } : undefined);
  let found: [Version | undefined] | undefined;
  const sparkVersion = (): Version | undefined =>
    (found ??= [context.versionOf({ engine: "spark", packages: ["pyspark"] }, at.file, stated) ?? nearby])[0];
  // spark-submit notes in these keys that the application is Python.
  const statesPython =
    conf.get("spark.kubernetes.resource.type")?.text === "python" || conf.get("spark.yarn.isPython")?.text === "true";
  const misspelt = new Map<string, SparkSetting[]>();
  for (const setting of all) if (meantKey(setting.key)) append(misspelt, meantKey(setting.key), setting);
  return {
    ...submission,
    conf,
    settings: profile ? mergeLayers([...layers, profile], unseen, fractionalCpus) : conf,
    sparkVersion,
    inference: inference && {
      ...inference,
      parts: inference.parts.map((part) => ({ ...makeApplication(part, context), sparkVersion })),
    },
    manager,
    python: submission.python ?? (statesPython || undefined),
    localCores: manager === "local" && threads ? Number(threads) : undefined,
    clusterMode: submission.clusterMode ?? readClusterMode(conf, master),
    dynamic: manager === "local" ? false : conf.flag(KEY.dynamic),
    resources: {
      driver: resourcesIn(all, "driver"),
      // A profile inherits the application's cores and memory, but none of its custom resources.
      executor: resourcesIn(profile && !profile.taskOnly ? profile.settings : all, "executor"),
      task: resourcesIn(profile?.settings ?? all, "task"),
    },
    misspelt,
    isInDefaults: (key) =>
      context.search(key).some(({ path, text }) => /\.(conf|sh)$/.test(path) && text.includes(`\n${key}`)),
  };
}

export function isR({ file, operatorSpec }: Application): boolean {
  return (
    stringAt(operatorSpec, "type") === "R" || !!nodeAt(operatorSpec, "sparkRFiles") || /\.r$/i.test(file?.text ?? "")
  );
}

export interface RequestedDevice extends CustomResource {
  readonly amount: SparkSetting;
  readonly count: number;
}

/** The custom resources with an amount above 0; Spark takes any other amount as no request. */
export function requested(application: Application, owner: Role | "task"): RequestedDevice[] {
  return [...application.resources[owner].values()].flatMap((resource) => {
    const count = application.settings.valueOf(resource.amount) ?? 0;
    return resource.amount && count > 0 ? { ...resource, amount: resource.amount, count } : [];
  });
}

/**
 * A problem that setting `key` would mend. It moves to a misspelling of that key, if there is one, and is only a
 * warning where a layer that cannot be seen may set the key. On a managed platform it is none at all,
 * nor where the project writes such a layer.
 */
export function unlessSet<Found extends Problem>(application: Application, key: string, problem: Found): Found[] {
  if (application.conf.get(key)) return [problem];
  if (application.platform) return [];
  const typo = application.misspelt.get(key)?.[0];
  const found = typo
    ? { ...problem, at: typo.keyAt, label: "Spark ignores this key", help: `did you mean ${quote(key)}?` }
    : problem;
  if (application.scope !== "partial" && !problem.at.file.appended) return [found];
  if (!typo && application.isInDefaults(key)) return [];
  return [{ ...found, severity: "warning", help: `${found.help} (unless the cluster's spark-defaults.conf sets it)` }];
}

/** How sure a finding is depends on where the settings come from, whichever check makes it. */
export function temper<Found extends Problem>(application: Application, find: (one: Application) => Found[]): Found[] {
  const { inference, inProgram, at } = application;
  const errorsIn = (found: Found[]): Found[] => found.filter(({ severity }) => severity !== "warning");
  // A throw-away session in a test gets no advice.
  const found = inProgram && isTestFile(at.file) ? errorsIn(find(application)) : find(application);
  if (!inference || errorsIn(found).length === 0) return found;
  const placeOf = ({ at: { file, start } }: Problem): string => `${file.path}:${start}`;
  const facts = new Set(inference.parts.flatMap((part) => errorsIn(temper(part, find))).map(placeOf));
  return found.map((problem) =>
    problem.severity === "warning" || facts.has(placeOf(problem))
      ? problem
      : { ...problem, severity: "warning", message: `${problem.message} (${inference.condition})` },
  );
}

/** How many tasks one of an executor's resources has room for. */
export interface SlotLimit {
  /** "cores", or a custom resource's name. */
  readonly name: string;
  readonly tasks: number;
  readonly perExecutor: number;
  readonly perTask: number;
  /** Absent for cores. */
  readonly resource?: RequestedDevice;
}

/** Whether Spark takes a task amount. Only a task-only profile on static executors may lie between 0.5 and 1. */
export function isTaskAmount({ profile, dynamic, sparkVersion }: Application, amount: number): boolean {
  if (amount % 1 === 0 || amount <= 0.5) return true;
  return amount < 1 && profile?.taskOnly === true && dynamic !== true && !isBefore(sparkVersion(), "4.0");
}

/** Undefined on standalone without the key, where an executor takes all of a worker's free cores. */
export function executorCores({ settings, manager }: Application): number | undefined {
  return settings.number(KEY.cores, usesContainers(manager) ? 1 : undefined);
}

/** The tasks that each resource of an executor has room for, the fewest first. None if that is unknown, or if it runs none. */
export function countSlots(application: Application): SlotLimit[] {
  const { settings, resources, manager, localCores } = application;
  const [cores, cpus] = [manager === "local" ? localCores : executorCores(application), settings.number(KEY.taskCpus)];
  if (cores === undefined || cpus === undefined || settings.open) return [];
  const limits: SlotLimit[] = [
    { name: "cores", tasks: Math.floor(cores / cpus + 1e-9), perExecutor: cores, perTask: cpus },
  ];
  const offered = new Map(requested(application, "executor").map((resource) => [resource.name, resource]));
  for (const { name, amount } of resources.task.values()) {
    const [perTask, resource] = [settings.valueOf(amount), offered.get(name)];
    if (perTask !== undefined && perTask <= 0) continue;
    if (perTask === undefined || !resource || !isTaskAmount(application, perTask)) return [];
    // Fractions of different devices are not added up: two GPUs hold four tasks of 0.4, not five.
    const tasks = perTask < 1 ? resource.count * Math.floor(1 / perTask) : Math.floor(resource.count / perTask);
    limits.push({ name, tasks, perExecutor: resource.count, perTask, resource });
  }
  return limits.every(({ tasks }) => tasks > 0) ? limits.sort((a, b) => a.tasks - b.tasks) : [];
}
