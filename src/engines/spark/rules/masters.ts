// Rules about settings that do not go with their master.
import type { Rule, RuleInfo } from "../../../model/finding.js";
import { clip, quote } from "../../../model/wording.js";
import { type Application, isR, requested } from "../settings/application.js";
import { KEY } from "../settings/keys.js";
import { shown } from "../settings/setting.js";
import { APPLICATION } from "../topics.js";
import { onApplications } from "./certainty.js";
import { TASK_RULES } from "./tasks.js";

export const localCluster: Rule<Application> = onApplications({
  id: "spark-local-cluster",
  on: APPLICATION,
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

export const localResources: Rule<Application> = onApplications({
  id: "spark-local-resources",
  on: APPLICATION,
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

export const localExecutor: Rule<Application> = onApplications({
  id: "spark-local-executor",
  on: APPLICATION,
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

export const deployMode: Rule<Application> = onApplications({
  id: "spark-deploy-mode",
  on: APPLICATION,
  severity: "error",
  summary: "A driver that is to run on a cluster which cannot take it",
  explanation:
    "spark-submit refuses cluster mode under a local master, and for a Python or R application on standalone. Checked " +
    "against Spark 3.5.5 and 4.1.2.",
  *check(application) {
    const { conf, manager, clusterMode, python, entryPoint } = application;
    const [mode, master] = [conf.get(KEY.deployMode), conf.get(KEY.master)];
    // spark-submit does not see a master that the program sets.
    if (!clusterMode || !entryPoint || !mode || !master || master.inProgram) return;
    if (manager !== "local" && !(manager === "standalone" && (python || isR(application)))) return;
    yield {
      at: mode.at,
      message: `${manager === "local" ? "a local master has no" : `standalone runs no ${python ? "Python" : "R"} application in`} cluster mode`,
      help: "write client, or use a YARN or Kubernetes master",
      related: [{ at: master.at, message: "the master" }],
    };
  },
});

export const podCpu: Rule<Application> = onApplications({
  id: "spark-pod-cpu",
  on: APPLICATION,
  severity: "error",
  summary: "A driver or executor pod whose CPU request is above its limit",
  explanation:
    "A pod requests `spark.kubernetes.executor.request.cores`, or else the executor's cores, and likewise for the " +
    "driver. Spark 4.1.2 refuses an executor whose request is above `limit.cores`, and Kubernetes refuses any such " +
    "pod. Checked against Spark 4.1.2.",
  *check({ conf, manager, clusterMode }) {
    if (manager !== "kubernetes") return;
    for (const role of clusterMode ? ["driver", "executor"] : ["executor"]) {
      const requestKey = `spark.kubernetes.${role}.request.cores`;
      const limit = conf.get(`spark.kubernetes.${role}.limit.cores`);
      const key = conf.lacks(requestKey) ? `spark.${role}.cores` : requestKey;
      const [asked, most] = [conf.number(key, 1), conf.valueOf(limit)];
      if (!limit || asked === undefined || most === undefined || asked <= most) continue;
      const request = conf.get(key);
      yield {
        at: limit.at,
        message: `${shown(limit)} is below the pod's CPU request, which is ${request ? shown(request) : "1 by default"}`,
        help: `raise the limit to ${asked}, or lower ${requestKey}`,
        related: request ? [{ at: request.at, message: "the request" }] : [],
      };
    }
  },
});

export const podTemplate: RuleInfo = {
  id: "spark-pod-template",
  severity: "warning",
  summary: "CPU or memory in a pod template, which Spark writes over",
  explanation:
    "Spark sets the CPU request and the memory of its own container from its settings, whatever the pod template " +
    "says. The template's CPU limit holds only while `limit.cores` is not set. Follows the pod builders of Spark 4.1.2.",
};
