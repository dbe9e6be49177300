// Rules about how many executors an application gets, and for how long.
import type { Problem, Rule } from "../../../model/finding.js";
import { hasWorkers, mostWorkers, type Pool } from "../../../model/pool.js";
import { needsOn } from "../../../model/request.js";
import { supplyOf } from "../../../model/supply.js";
import { clip, plural } from "../../../model/wording.js";
import { type Application, unlessSet, usesContainers } from "../settings/application.js";
import { KEY } from "../settings/keys.js";
import { isBefore, shown } from "../settings/setting.js";
import { starvedOfCores } from "../slots.js";
import { APPLICATION, JUDGED_APPLICATION, type JudgedApplication } from "../topics.js";
import { onApplications } from "./certainty.js";
import { TASK_RULES } from "./tasks.js";

export const dynamicBounds: Rule<Application> = onApplications({
  id: "spark-dynamic-bounds",
  on: APPLICATION,
  severity: "error",
  summary: "A minimum or starting number of executors outside the bounds of dynamic allocation",
  explanation:
    "Spark refuses `minExecutors` above `maxExecutors`; while dynamic allocation is off it reads neither, and that is " +
    "a warning. It starts with the largest of `minExecutors`, `initialExecutors` and `spark.executor.instances`. YARN " +
    "and Kubernetes refuse a start above the maximum, while standalone launches them all. Checked against Spark 4.1.2.",
  *check({ conf, dynamic, manager }) {
    const [min, max] = [conf.get(KEY.minExecutors), conf.get(KEY.maxExecutors)];
    const [least, most] = [conf.valueOf(min) ?? 0, conf.valueOf(max) ?? Infinity];
    const related = max ? [{ at: max.at, message: "the maximum" }] : [];
    if (min && max && least > most) {
      const message = `${shown(min)} is above ${shown(max)}${dynamic ? "" : ", which fails once allocation is dynamic"}`;
      const help = "lower the minimum, or raise the maximum";
      yield { at: min.at, message, help, related, severity: dynamic ? undefined : "warning" };
      return;
    }
    for (const start of dynamic ? [conf.get(KEY.initialExecutors), conf.get(KEY.instances)] : []) {
      const count = conf.valueOf(start);
      if (!start || count === undefined) continue;
      if (max && count > most) {
        const fatal = usesContainers(manager);
        const outcome = manager === "standalone" ? "standalone launches them all" : "YARN and Kubernetes refuse that";
        const message = `${shown(start)} is above ${shown(max)}${fatal ? "" : `; ${outcome}`}`;
        const help = `start with at most ${most}, or raise the maximum`;
        yield { at: start.at, message, help, related, severity: fatal ? undefined : "warning" };
      } else if (min && count < least && count > 0) {
        const message = `${shown(start)} does nothing, because it is below ${shown(min)}`;
        yield { at: start.at, message, help: `remove it, or write ${least} or more`, severity: "warning" };
      }
    }
  },
});

export const dynamicShuffle: Rule<Application> = onApplications({
  id: "spark-dynamic-shuffle",
  on: APPLICATION,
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
    if (!(isOff(KEY.decommission) || isOff(KEY.decommissionShuffle))) return;
    if (!conf.lacks("spark.shuffle.sort.io.plugin.class")) return;
    yield* unlessSet(application, KEY.shuffleService, {
      at: blamed.at,
      message: `dynamic allocation needs a way to keep shuffle data, and shuffle tracking is off${version ? " by default before Spark 3.4" : ""}`,
      help: `${version ? `set ${KEY.shuffleTracking} to true (from Spark 3.0)` : "turn tracking back on"}, or set ${KEY.shuffleService} to true`,
      related: version ? [{ at: version.at, message: `Spark ${clip(version.text)}` }] : [],
    });
  },
});

function misordered(application: Application, shorter: string, longer: string, strictly: boolean): Problem | undefined {
  const { conf } = application;
  const [interval, timeout] = [conf.number(shorter), conf.number(longer)];
  const [low, high] = [conf.get(shorter), conf.get(longer)];
  const blamed = low ?? high;
  if (interval === undefined || timeout === undefined || !blamed) return undefined;
  if (strictly ? interval < timeout : interval <= timeout) return undefined;
  const first = low ? shown(low) : `${shorter} (${interval / 1000}s by default)`;
  const second = high ? shown(high) : `${longer} (${timeout / 1000}s by default)`;
  return unlessSet(application, low ? longer : shorter, {
    at: blamed.at,
    message: `${first} must be ${strictly ? "below" : "at most"} ${second}`,
    help: `raise ${longer}, or lower ${shorter}`,
    related: low && high ? [{ at: high.at, message: "the timeout" }] : [],
  })[0];
}

export const timeouts: Rule<Application> = onApplications({
  id: "spark-timeouts",
  on: APPLICATION,
  severity: "error",
  summary: "A network timeout that is shorter than the intervals which depend on it",
  explanation:
    "Spark refuses to start unless `spark.executor.heartbeatInterval` (10s) is below `spark.network.timeout` (120s), " +
    "and `spark.network.timeoutInterval` (60s) is no longer than it. A bare timeout is seconds, and a bare interval " +
    "milliseconds. Checked against Spark 4.1.2.",
  *check(application) {
    const timeout = application.conf.get(KEY.heartbeatTimeout) ? KEY.heartbeatTimeout : KEY.networkTimeout;
    const problem =
      misordered(application, KEY.heartbeat, KEY.networkTimeout, true) ??
      misordered(application, KEY.timeoutInterval, timeout, false) ??
      misordered(application, KEY.heartbeat, timeout, false);
    if (problem) yield problem;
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

export const ignoredInstances: Rule<JudgedApplication> = {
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
    const { conf, manager, dynamic } = judged.application;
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

export const coresMax: Rule<Application> = onApplications({
  id: "spark-cores-max",
  on: APPLICATION,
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
    const starved = starvedOfCores(application);
    const unit = settings.get(starved?.key ?? KEY.cores);
    const [most, cores] = [settings.valueOf(cap), settings.valueOf(unit)];
    if (!cap || !unit || most === undefined || cores === undefined) return;
    const related = [{ at: unit.at, message: `one executor needs ${plural(cores, "core")}` }];
    if (starved) {
      yield {
        at: cap.at,
        message: `${shown(cap)} is below ${shown(unit)}, so ${manager ? "" : "on standalone "}the job waits for ever`,
        help: `raise ${cap.name} to ${cores} or more`,
        related,
        severity: manager && scope !== "defaults" ? undefined : "warning",
      };
    } else if (manager === "standalone" && most % cores > 0) {
      const used = most - (most % cores);
      const message = `${shown(cap)} is not a multiple of ${shown(unit)}, so only ${used} are used`;
      yield { at: cap.at, message, help: `write ${used} or ${used + cores}`, related, severity: "warning" };
    }
  },
});
