import type { Rule } from "../../../model/finding.js";
import { plural } from "../../../model/wording.js";
import { type Application, MANAGER_NAMES, unlessSet, usesContainers } from "../settings/application.js";
import { KEY } from "../settings/keys.js";
import { shown } from "../settings/setting.js";
import { APPLICATION } from "../topics.js";
import { onApplications } from "./certainty.js";

export const taskCpus: Rule<Application> = onApplications({
  id: "spark-task-cpus",
  on: APPLICATION,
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
    const cores = settings.number(KEY.cores, usesContainers(manager) ? 1 : undefined) ?? Infinity;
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
