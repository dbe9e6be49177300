// Rules about settings that do not go with their cluster manager, and about how many executors that starts.
import type { Rule } from "../../../model/finding.js";
import { hasWorkers, mostWorkers, type Pool } from "../../../model/pool.js";
import { type HostNeed, needsOn } from "../../../model/request.js";
import { supplyOf } from "../../../model/supply.js";
import { clip, plural, quote } from "../../../model/wording.js";
import { isR, requested, unlessSet } from "../application.js";
import { shown } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { findStarved } from "../request.js";
import { isBefore } from "../submission.js";
import { JUDGED_APPLICATION, type JudgedApplication } from "../topics.js";
import { onApplications, TASK_RULES } from "./tasks.js";

const localCluster = onApplications({
  id: "spark-local-cluster",
  unless: TASK_RULES,
  severity: "error",
  summary: "An executor heap larger than the workers of a `local-cluster` master",
  explanation:
    "`local-cluster[WORKERS,CORES,MIB]` starts its own workers, and Spark fails at once if the executor's heap (1g by " +
    "default) is larger than one of them. Checked against Spark 4.1.2.",
  *check({ conf }) {
    const master = conf.get(KEY.master);
    const room = /^local-cluster\[\s*\d+\s*,\s*\d+\s*,\s*(\d+)\s*\]$/.exec(master?.text ?? "")?.[1];
    const heap = conf.number(KEY.heap);
    if (!master || !room || heap === undefined || heap <= Number(room)) return;
    yield {
      at: (conf.get(KEY.heap) ?? master).at,
      message: `an executor's heap is ${heap} MiB, but each worker of the local cluster has ${room}`,
      help: `lower ${conf.get(KEY.heap)?.name ?? KEY.heap} to ${room}m, or raise the master's last number to ${heap}`,
    };
  },
});

const localResources = onApplications({
  id: "spark-local-resources",
  unless: TASK_RULES,
  severity: "error",
  summary: "A task that asks for a GPU or other custom resource under a local master",
  explanation:
    "A local master offers its tasks cores and nothing else. Spark starts, and each task that needs a custom resource " +
    "waits for ever. Checked against Spark 4.1.2.",
  *check(application) {
    const master = application.conf.get(KEY.master);
    if (application.manager !== "local" || !master || application.profile) return;
    for (const { name, amount } of requested(application, "task")) {
      yield {
        at: amount.at,
        message: `a local master gives tasks no ${quote(name)}, so they wait for ever`,
        help: `remove ${clip(amount.name)}, or use a standalone, YARN or Kubernetes master`,
        related: [{ at: master.at, message: "the master is local" }],
      };
    }
  },
});

const localExecutor = onApplications({
  id: "spark-local-executor",
  severity: "warning",
  summary: "Executor memory under a local master, whose tasks get only the driver's default",
  explanation:
    "A local master starts no executor: tasks run in the driver's JVM, whose heap is 1g unless `spark.driver.memory` " +
    "says otherwise. Raising the executor's memory there changes nothing. Follows Spark 4.1.2.",
  *check({ conf, manager, profile }) {
    const [master, heap] = [conf.get(KEY.master), conf.get(KEY.heap)];
    if (manager !== "local" || profile || !master || !heap || !conf.lacks(KEY.driverHeap)) return;
    // Settings for a cluster may be tried on a local master.
    if (master.keyAt.file !== heap.keyAt.file || (conf.valueOf(heap) ?? 0) <= 1024) return;
    yield {
      at: heap.at,
      message: `${shown(heap)} does nothing under a local master: tasks run in the driver, which has 1g by default`,
      help: `set ${heap.name.startsWith("--") ? "--driver-memory" : KEY.driverHeap} to ${clip(heap.text ?? "")} instead`,
      related: [{ at: master.at, message: "the master is local" }],
    };
  },
});

const deployMode = onApplications({
  id: "spark-deploy-mode",
  severity: "error",
  summary: "A driver that is to run on a cluster which cannot take it",
  explanation:
    "spark-submit refuses cluster mode under a local master, and for a Python or R application on standalone. Checked " +
    "against Spark 3.5.5 and 4.1.2.",
  *check(application) {
    const { conf, manager, clusterMode, python, inProgram, scope } = application;
    const [mode, master] = [conf.get(KEY.deployMode), conf.get(KEY.master)];
    // spark-submit does not see a master that the program sets.
    if (!clusterMode || inProgram || scope === "defaults" || !mode || !master || master.inProgram) return;
    if (manager !== "local" && !(manager === "standalone" && (python || isR(application)))) return;
    yield {
      at: mode.at,
      message: `${manager === "local" ? "a local master has no" : `standalone runs no ${python ? "Python" : "R"} application in`} cluster mode`,
      help: "write client, or use a YARN or Kubernetes master",
      related: [{ at: master.at, message: "the master" }],
    };
  },
});

const profileSupport = onApplications({
  id: "spark-profile-support",
  unless: TASK_RULES,
  severity: "error",
  summary: "A resource profile under a local master, or with dynamic allocation turned off",
  explanation:
    "Spark refuses every profile under a local master. A profile with executor requests also needs dynamic " +
    "allocation; one with task requests alone does not. Checked against Spark 4.1.2.",
  *check({ profile, manager, conf, dynamic, at }) {
    const cause = conf.get(manager === "local" ? KEY.master : KEY.dynamic);
    if (!profile || !cause) return;
    const related = [{ at, message: "the profile" }];
    if (manager === "local") {
      const help = "use a standalone, YARN or Kubernetes master";
      yield { at: cause.at, message: "a local master refuses resource profiles", help, related };
    } else if (dynamic === false && !profile.taskOnly) {
      const help = "turn it on, or give the executor's size as spark.executor.* settings";
      yield { at: cause.at, message: "a profile with executor requests needs dynamic allocation", help, related };
    }
  },
});

const dynamicShuffle = onApplications({
  id: "spark-dynamic-shuffle",
  severity: "error",
  summary: "Dynamic allocation with nothing to keep shuffle data",
  explanation:
    "Removing an executor would lose its shuffle files, so Spark needs shuffle tracking (on by default), the external " +
    "shuffle service, decommissioning of shuffle blocks or a shuffle plugin. Checked against Spark 4.1.2.",
  versions: "Tracking is on by default from Spark 3.4. Where an older one is known, leaving it unset counts as off.",
  *check(application) {
    const { conf, dynamic, operatorSpec, sparkVersion } = application;
    const tracking = conf.get(KEY.shuffleTracking);
    const isOff = (key: string): boolean => conf.flag(key) === false;
    const blamed = tracking ?? conf.get(KEY.dynamic);
    if (!dynamic || !blamed || !isOff(KEY.shuffleService)) return;
    // The operator turns tracking on by itself.
    const version = conf.lacks(KEY.shuffleTracking) && !operatorSpec ? sparkVersion() : undefined;
    if (!isOff(KEY.shuffleTracking) && !isBefore(version, "3.4")) return;
    if (!(isOff(KEY.decommission) || isOff("spark.storage.decommission.shuffleBlocks.enabled"))) return;
    if (!conf.lacks("spark.shuffle.sort.io.plugin.class")) return;
    yield* unlessSet(application, KEY.shuffleService, {
      at: blamed.at,
      message: `dynamic allocation needs a way to keep shuffle data, and shuffle tracking is off${version ? " by default before Spark 3.4" : ""}`,
      help: `${version ? `set ${KEY.shuffleTracking} to true (from Spark 3.0)` : "turn tracking back on"}, or set ${KEY.shuffleService} to true`,
      related: version ? [{ at: version.at, message: `Spark ${clip(version.text)}` }] : [],
    });
  },
});

/** The most executors that the workers may hold. One size that is known bounds them, though another is not. */
function mostExecutors({ assessment }: JudgedApplication): number {
  const { request, verdict, capacity, pools, served, gaps } = assessment;
  const [task] = request.tasks;
  if (verdict === "feasible" && capacity !== null) return pools.some(({ count }) => count) ? Infinity : capacity;
  if (!task || served.length === 0 || gaps.length > 0 || served.some(({ count }) => count)) return Infinity;
  const perWorker = (pool: Pool): number => {
    const { cards, ...supply } = supplyOf(pool);
    const copies = needsOn(task, pool).map((need) => {
      if (need.kind === "cpu" || need.kind === "memory") return Number(supply[need.kind]?.amount) / need.amount;
      if (need.kind !== "cards" || need.use.kind !== "whole" || cards.length !== 1) return NaN;
      return Number(cards[0]?.count) / need.use.count;
    });
    return Math.floor(Math.min(task.mostPerWorker ?? Infinity, ...copies.filter((count) => count >= 0)));
  };
  const held = served.filter(hasWorkers).reduce((sum, pool) => sum + mostWorkers(pool) * perWorker(pool), 0);
  return Math.min(held, request.mostCopies ?? Infinity);
}

const ignoredInstances: Rule<JudgedApplication> = {
  id: "spark-ignored-instances",
  on: JUDGED_APPLICATION,
  severity: "warning",
  crossFile: true,
  summary: "A standalone application that names more executors than it will get",
  explanation:
    "Without dynamic allocation, standalone ignores `spark.executor.instances` and `--num-executors`. It starts as " +
    "many executors as the workers hold, up to `spark.cores.max`, and says nothing if those are fewer. Checked " +
    "against Spark 4.1.2.",
  *check(judged) {
    const { conf, manager, dynamic } = judged;
    const instances = conf.get(KEY.instances);
    if (manager !== "standalone" || dynamic !== false || !instances) return;
    const capacity = mostExecutors(judged);
    if ((conf.valueOf(instances) ?? 0) <= capacity || capacity === 0) return;
    yield {
      at: instances.at,
      message: `standalone ignores ${shown(instances)}, and will start only ${plural(capacity, "executor")}`,
      help: `for more, ${conf.get(KEY.coresMax) ? `raise ${KEY.coresMax}, ` : ""}make each executor smaller or add workers`,
    };
  },
};

const coresMax = onApplications({
  id: "spark-cores-max",
  unless: TASK_RULES,
  severity: "error",
  summary: "A cap on an application's cores that leaves no room for an executor",
  explanation:
    "On standalone, Spark starts with `spark.cores.max` below the cores of one executor, and then waits for ever. In a " +
    "file of defaults, which Spark accepts and each launch may override, that is a warning; so it is with no master " +
    "stated, since the other managers ignore the key. A cap that is not a multiple of the executor's cores wastes the " +
    "rest, also a warning. Checked against Spark 4.1.2.",
  *check(application) {
    const { settings, manager, scope } = application;
    const cap = settings.get(KEY.coresMax);
    const starved = findStarved(application);
    const unit = settings.get(starved ?? KEY.cores);
    const [most, cores] = [settings.valueOf(cap), settings.valueOf(unit)];
    if (!cap || !unit || most === undefined || cores === undefined) return;
    const related = [{ at: unit.at, message: `one executor needs ${plural(cores, "core")}` }];
    if (starved) {
      const message = `${shown(cap)} is below ${shown(unit)}, so ${manager ? "" : "on standalone "}the job waits for ever`;
      const severity = manager && scope !== "defaults" ? undefined : "warning";
      yield { at: cap.at, message, help: `raise ${cap.name} to ${cores} or more`, related, severity };
    } else if (manager === "standalone" && most % cores > 0) {
      const used = most - (most % cores);
      const message = `${shown(cap)} is not a multiple of ${shown(unit)}, so only ${used} are used`;
      yield { at: cap.at, message, help: `write ${used} or ${used + cores}`, related, severity: "warning" };
    }
  },
});

/** The default that limits a need on a pool which states none, in the need's own unit. */
function defaultLimit({ kind }: HostNeed, { host, assumedLimit }: Pool): number {
  return (host === "yarn" ? assumedLimit?.[kind === "memory" ? "memoryMiB" : "millicores"] : undefined) ?? Infinity;
}

const yarnDefaultLimit: Rule<JudgedApplication> = {
  id: "spark-yarn-default-limit",
  on: JUDGED_APPLICATION,
  severity: "warning",
  crossFile: true,
  summary: "An executor above the 8192 MB or 4 vcores that YARN allows a container by default",
  explanation:
    'Where `yarn.scheduler.maximum-allocation-mb` is not set, Spark stops with "Required executor memory is above the ' +
    'max threshold (8192 MB)", however large the nodes are. Vcores have such a limit too. A file that is not in the ' +
    "project may raise them, so this is a warning. The defaults are Hadoop 3.4.2's, and the check Spark 4.1.2's.",
  *check({ manager, platform, assessment: { request, served, gaps } }) {
    const [[task], [pool]] = [request.tasks, served];
    if (manager !== "yarn" || platform || gaps.length > 0 || !task || !pool) return;
    for (const need of needsOn(task, pool)) {
      if (need.kind !== "memory" && need.kind !== "cpu") continue;
      if (served.some((other) => need.amount <= defaultLimit(need, other))) continue;
      const [scale, unit, key] = need.kind === "cpu" ? [1000, "vcores", "vcores"] : [1, "MB", "mb"];
      const [amount, origin] = [need.amount / scale, need.origin ? ` (${need.origin})` : ""];
      yield {
        at: need.at,
        message: `YARN refuses a container of ${amount} ${unit}${origin} unless its limit of ${defaultLimit(need, pool) / scale} is raised`,
        help: `set yarn.scheduler.maximum-allocation-${key} to ${amount} or more, or make the executor smaller`,
        related: [{ at: pool.at, message: "this does not raise it" }],
      };
    }
  },
};

export const MANAGER_RULES = [
  localCluster,
  localResources,
  localExecutor,
  deployMode,
  profileSupport,
  dynamicShuffle,
  ignoredInstances,
  coresMax,
  yarnDefaultLimit,
];
