// Rules about how tasks fit an executor.
import type { AnyRule, Problem, Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { clip, formatNumber, plural, quote } from "../../../model/wording.js";
import {
  type Application,
  countSlots,
  executorCores,
  isTaskAmount,
  MANAGER_NAMES,
  requested,
  type RequestedDevice,
  type SlotLimit,
  temper,
  unlessSet,
} from "../application.js";
import { shown, type SparkSetting } from "../conf/setting.js";
import { KEY, RESOURCE_KEY } from "../conf/table.js";
import { APPLICATION } from "../topics.js";

/** A rule on every application, whose findings are only as sure as the application's sources are. */
export function onApplications(rule: Omit<Rule<Application>, "on">): Rule<Application> {
  const find = (one: Application): Problem[] =>
    Array.from(rule.check(one), (problem) => ({ ...problem, severity: problem.severity ?? rule.severity }));
  return { ...rule, on: APPLICATION, check: (application) => temper(application, find) };
}

const taskCpus = onApplications({
  id: "spark-task-cpus",
  severity: "error",
  fixable: "unsafe",
  summary: "A task that needs more CPUs than an executor has cores",
  explanation:
    "Spark refuses to start if one task cannot fit an executor. Without `spark.executor.cores`, an executor has 1 " +
    "core on YARN and Kubernetes and all of a worker's on standalone; `local[N]` has N. Checked against Spark 4.1.2.",
  *check(application) {
    const { settings, manager, localCores } = application;
    const setting = settings.get(KEY.taskCpus);
    const cpus = settings.valueOf(setting);
    if (!setting || cpus === undefined) return;
    // spark-submit hands --executor-cores to every manager but a local one.
    const isDropped = manager === "local" && settings.get(KEY.cores)?.name === "--executor-cores";
    const cores = (isDropped ? undefined : executorCores(application)) ?? Infinity;
    const least = Math.min(cores, localCores ?? Infinity);
    if (cpus <= least) return;
    const limit = settings.get(cores === least ? KEY.cores : KEY.master);
    const whose = limit || !manager ? "an executor" : `an executor on ${MANAGER_NAMES[manager]} by default`;
    const grow = cores === least ? `raise ${limit?.name ?? KEY.cores} to ${cpus}` : `use local[${cpus}]`;
    const problem = {
      at: setting.at,
      message: `${shown(setting)} is more than the ${plural(least, "core")} of ${whose}`,
      help: `${grow}, or ask for at most ${least} per task`,
      related: limit ? [{ at: limit.at, message: `the executor has ${plural(least, "core")}` }] : [],
    };
    // A task-only profile in a program runs on executors that whoever launches it sizes.
    if (!limit && application.profile?.taskOnly && application.scope === "partial") return;
    yield* limit ? [problem] : unlessSet(application, KEY.cores, problem);
  },
});

const taskFraction = onApplications({
  id: "spark-task-fraction",
  severity: "error",
  summary: "A task's share of a device that is above 0.5 and not whole",
  explanation:
    "A task takes whole devices, or a share of one that leaves room for a second task, so 0.6 and 1.5 fail at " +
    "start-up. Only a profile with no executor requests, without dynamic allocation, may ask for a share between " +
    "0.5 and 1. Checked against Spark 3.5.5 and 4.1.2.",
  versions: "Where Spark is known to be older than 4.0, such a profile's share above 0.5 is an error too.",
  *check(application) {
    for (const { amount, count } of requested(application, "task")) {
      if (isTaskAmount(application, count)) continue;
      const help =
        count < 1 ? "write 0.5 for two tasks on each device, or 1 for one" : "write a whole number of devices";
      yield { at: amount.at, message: `${shown(amount)} must be a whole number, or at most 0.5`, help };
    }
  },
});

function unmet(application: Application, { name, at, count }: RequestedDevice): Problem[] {
  const { profile, resources } = application;
  const key = `spark.executor.resource.${name}.amount`;
  const message = `tasks ask for ${quote(name)}, but the executor has none`;
  const near = nearest(name, resources.executor.keys());
  const other = near === name ? undefined : resources.executor.get(near ?? "");
  if (other) {
    const related = [{ at: other.at, message: `the executor has ${quote(other.name)}` }];
    return [{ at, message, related, help: `names must match exactly; ask for ${quote(other.name)}` }];
  }
  if (profile && !profile.taskOnly) {
    return [{ at, message, help: `add ${quote(name)} to the profile's executor; it inherits no custom resource` }];
  }
  const problem = { at, message, help: `set ${clip(key)} to ${Math.ceil(count)} or more` };
  // A task-only profile runs on the application's own executors, which a program leaves to whoever launches it.
  if (profile && application.scope === "partial") return [];
  return unlessSet(profile ? { ...application, scope: "partial" } : application, key, problem);
}

const taskResource = onApplications({
  id: "spark-task-resource",
  severity: "error",
  fixable: "unsafe",
  summary: "A task that needs a custom resource which the executor lacks, or has too little of",
  explanation:
    "Each resource that a task asks for needs an executor amount under exactly the same name, and at least as large. " +
    "A profile inherits no custom resource from the application, unless it has only task requests and dynamic " +
    "allocation is off. Checked against Spark 4.1.2.",
  *check(application) {
    const { resources, settings, profile, dynamic } = application;
    // A dotted name is cut short on both sides, and has its own finding.
    const unreadable = [...resources.executor.values()].some(({ amount }) => !amount);
    for (const resource of requested(application, "task")) {
      const { name, amount, count } = resource;
      if (!isTaskAmount(application, count)) continue;
      const offer = resources.executor.get(name)?.amount;
      const offered = offer ? settings.valueOf(offer) : settings.open || unreadable ? undefined : 0;
      if (profile?.taskOnly && dynamic) {
        const message = `with dynamic allocation, a profile that asks for ${quote(name)} per task needs it per executor too`;
        yield { at: resource.at, message, help: `add an executor request for ${quote(name)} to the profile` };
      } else if (offered === undefined || offered >= count) continue;
      else if (!offer || offered <= 0) yield* unmet(application, resource);
      else {
        const message = `${shown(amount)} is more than the ${offered} that an executor has`;
        const help = `raise ${clip(offer.name)} to ${count}, or ask for at most ${offered} per task`;
        yield { at: amount.at, message, help, related: [{ at: offer.at, message: `the executor has ${offered}` }] };
      }
    }
  },
});

const YARN_KEY =
  /^spark\.yarn\.(driver|executor|am)\.resource\.(memory|memory-mb|mb|cores|vcores|cpu-vcores|yarn\.io\/(gpu|fpga))\.amount$/;

function ownedBySpark({ key, keyAt }: SparkSetting): Problem | undefined {
  const [, owner, name = "", device] = YARN_KEY.exec(key) ?? [];
  if (!owner || (device && owner === "am")) return undefined;
  const own = device ? `resource.${device}.amount` : name.includes("cores") ? "cores" : "memory";
  const help = `use spark.${owner === "am" ? "yarn.am" : owner}.${own}`;
  return { at: keyAt, message: `Spark refuses ${quote(key)}, because it asks YARN for that resource itself`, help };
}

function withoutAmount(application: Application, { key, keyAt: at }: SparkSetting, prefix: string): Problem[] {
  const rest = key.slice(prefix.length);
  const [name = ""] = rest.split(".", 1);
  const amountKey = `${prefix}${name}.amount`;
  if (rest === name) {
    const help = name === "amount" ? `name the resource, as in ${prefix}gpu.amount` : `write ${clip(amountKey)}`;
    return [{ at, message: `${quote(key)} does not end in resource.NAME.amount, so Spark refuses it`, help }];
  }
  const dotted = /^([^/]+)\/([^./]+)\.\w+$/.exec(rest);
  if (dotted) {
    const help = `call it ${quote(dotted[2] ?? "")}, and give ${quote(dotted[1] ?? "")} as its vendor`;
    const message = `a resource's name ends at the first dot, so this one is ${quote(name)} and has no amount`;
    return [{ at, message, help }];
  }
  const help = `set ${clip(amountKey)}, or remove this key`;
  return unlessSet(application, amountKey, { at, message: `resource ${quote(name)} has no amount`, help });
}

const resourceKey = onApplications({
  id: "spark-resource-key",
  severity: "error",
  fixable: "unsafe",
  summary: "A custom resource with no amount, or under a key that Spark refuses",
  explanation:
    "Any key under `spark.executor.resource.NAME`, or the driver's or task's, makes `NAME.amount` mandatory. The name " +
    "ends at the first dot, so `nvidia.com/gpu` cannot be one. On YARN, memory, cores, GPUs and FPGAs may not be asked " +
    "for through `spark.yarn.executor.resource`. Checked against Spark 4.1.2.",
  *check(application) {
    const { conf, manager } = application;
    const reported = new Set<string>();
    for (const setting of conf.all.values()) {
      const refused = manager === "yarn" ? ownedBySpark(setting) : undefined;
      if (refused) yield refused;
      const [, owner, rest = ""] = RESOURCE_KEY.exec(setting.key) ?? [];
      const prefix = `spark.${owner}.resource.`;
      const amountKey = `${prefix}${rest.split(".", 1)[0]}.amount`;
      if (!owner || reported.has(amountKey) || (rest.includes(".") && !conf.lacks(amountKey))) continue;
      reported.add(amountKey);
      yield* withoutAmount(application, setting, prefix);
    }
  },
});

/** After an error from one of these no task fits an executor, so how tasks would run is beside the point. */
export const TASK_RULES: readonly AnyRule[] = [taskCpus, taskFraction, taskResource, resourceKey];

function helpFor(limit: SlotLimit, limiting: SlotLimit, used: number): string {
  const shrink = `give the executor ${formatNumber(used)}`;
  if (limit === limiting) return `${shrink}, or a multiple of ${limit.perTask}`;
  if (!limiting.resource) return `${shrink}, or ${plural(limit.tasks * limiting.perTask, "core")}`;
  const share = Math.floor(1e4 / Math.ceil(limit.tasks / limiting.perExecutor)) / 1e4;
  return limiting.perTask <= 1 && share > 0
    ? `${shrink}, or lower each task's ${quote(limiting.name)} to ${share}`
    : shrink;
}

function findIdle({ settings }: Application, limit: SlotLimit, limiting: SlotLimit): Problem[] {
  const { resource, perTask, perExecutor } = limit;
  const { tasks } = limiting;
  const used = resource && perTask < 1 ? Math.ceil(tasks / Math.floor(1 / perTask)) : tasks * perTask;
  const at = (resource?.amount ?? settings.get(KEY.cores))?.at;
  if (!at || perExecutor - used < 1) return [];
  const idle = `${formatNumber(perExecutor - used)} of the executor's ${perExecutor} ${resource ? quote(limit.name) : "cores"}`;
  const cause =
    limit === limiting
      ? `each task takes ${perTask}`
      : `its ${limiting.resource ? quote(limiting.name) : "core count"} allows only ${plural(tasks, "task")} at once`;
  return [{ at, message: `no task can use ${idle}, because ${cause}`, help: helpFor(limit, limiting, used) }];
}

export const idleResources = onApplications({
  id: "spark-idle-resources",
  unless: TASK_RULES,
  severity: "warning",
  summary: "Cores or devices of an executor that no task slot can use",
  explanation:
    "An executor runs as many tasks as its scarcest resource allows, and holds the rest of its cores and devices idle. " +
    "A device with no task amount is never given to a task. Checked against Spark 4.1.2.",
  *check(application) {
    const { manager, settings, resources, profile } = application;
    // A task-only profile borrows executors that were sized for other stages.
    if (manager === "local" || settings.open || profile?.taskOnly) return;
    const slots = countSlots(application);
    for (const limit of slots) yield* findIdle(application, limit, slots[0] ?? limit);
    for (const { name, at, amount } of requested(application, "executor")) {
      const key = `spark.task.resource.${name}.amount`;
      if (resources.task.has(name) || application.misspelt.has(key) || (!profile && application.scope === "partial"))
        continue;
      const help = `${amount.inProfile ? "add it to the task's resources" : `set ${clip(key)}`}, so that Spark assigns it`;
      yield { at, message: `the executor holds ${quote(name)}, but no task asks for it`, help };
    }
  },
});
