// Rules about what an executor has beside its cores and its heap: GPUs, other custom resources and off-heap memory.
import type { Rule } from "../../../model/finding.js";
import { isTestFile } from "../../../model/source.js";
import { supplyOf } from "../../../model/supply.js";
import { clip, plural, quote } from "../../../model/wording.js";
import { nodeAt } from "../../../value/node.js";
import { type Application, countSlots, requested, unlessSet } from "../application.js";
import { describeMissingUnit } from "../conf/check.js";
import { rewrite, shown, type SparkSetting } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { usesContainers } from "../submission.js";
import { JUDGED_APPLICATION, type JudgedApplication } from "../topics.js";
import { onApplications, TASK_RULES } from "./tasks.js";

const discoveryScript = onApplications({
  id: "spark-discovery-script",
  severity: "error",
  summary: "A custom resource whose devices nothing will find",
  explanation:
    "A standalone worker hands its executors the addresses of their devices. On YARN and Kubernetes, and for a driver " +
    "in client mode, the process must find them with a discovery script or `spark.resources.discoveryPlugin`, and " +
    "fails as it starts without one. Checked against Spark 4.1.2.",
  *check(application) {
    const { conf, manager, clusterMode } = application;
    if (!conf.lacks("spark.resources.discoveryPlugin")) return;
    const onItsOwn = {
      executor: usesContainers(manager),
      driver: (usesContainers(manager) || clusterMode === false) && conf.lacks("spark.driver.resourcesFile"),
    };
    for (const role of ["driver", "executor"] as const) {
      for (const { name, at, amount, discoveryScript: script } of onItsOwn[role] ? requested(application, role) : []) {
        if (script && script.text !== "") continue;
        const key = `spark.${role}.resource.${name}.discoveryScript`;
        const message = `the ${role} asks for ${quote(name)} with no discovery script, so it fails as it starts`;
        const help = `set ${amount.inProfile ? "its discoveryScript" : clip(key)} to a script that lists the devices`;
        yield* amount.inProfile ? [{ at, message, help }] : unlessSet(application, key, { at, message, help });
      }
    }
  },
});

const resourceVendor = onApplications({
  id: "spark-resource-vendor",
  severity: "error",
  fixable: "unsafe",
  summary: "A custom resource on Kubernetes without its vendor's domain",
  explanation:
    "On Kubernetes a pod asks for VENDOR/NAME, exactly as written, and Spark refuses a resource with no vendor. A " +
    "vendor of `nvidia` asks for `nvidia/gpu`, while nodes offer `nvidia.com/gpu`; that is a warning. Checked against " +
    "Spark 4.1.2.",
  *check(application) {
    if (application.manager !== "kubernetes") return;
    for (const role of application.clusterMode ? (["driver", "executor"] as const) : (["executor"] as const)) {
      for (const { name, at, amount, vendor } of requested(application, role)) {
        const key = `spark.${role}.resource.${name}.vendor`;
        if (vendor?.text && /^[\w-]+$/.test(vendor.text)) {
          const domain = `${vendor.text.toLowerCase()}.com`;
          const message = `the pod will ask for ${quote(`${vendor.text}/${name}`)}, but nodes name devices by a domain`;
          const help = `write the vendor's domain, such as ${clip(domain)}`;
          yield { at: vendor.at, severity: "warning", message, help, fix: rewrite(vendor, domain, "unsafe") };
        } else if (vendor ? vendor.text === "" : amount.inProfile || !application.conf.open) {
          const message = `the ${role}'s ${quote(name)} has no vendor, which Kubernetes needs`;
          const help = `set ${amount.inProfile ? "its vendor" : clip(key)} to a domain such as nvidia.com`;
          yield* amount.inProfile ? [{ at, message, help }] : unlessSet(application, key, { at, message, help });
        }
      }
    }
  },
});

/** The setting that loads NVIDIA's RAPIDS plugin, if the plugin will run queries on a GPU. */
function findRapids({ conf }: Application): SparkSetting | undefined {
  const plugins = conf.get("spark.plugins");
  const says = (key: string, usual: string): boolean => !conf.get(key) || conf.get(key)?.text?.toLowerCase() === usual;
  const isOn = says("spark.rapids.sql.enabled", "true") && says("spark.rapids.sql.mode", "executeongpu");
  return isOn && plugins?.text?.includes("com.nvidia.spark.SQLPlugin") ? plugins : undefined;
}

const rapidsGpu = onApplications({
  id: "spark-rapids-gpu",
  unless: TASK_RULES,
  severity: "warning",
  summary: "The RAPIDS plugin on executors that do not ask for exactly one GPU",
  explanation:
    "With `com.nvidia.spark.SQLPlugin`, each executor takes most of one GPU's memory. If executors ask for no GPU, " +
    "Spark starts several on a machine and they all take its first card. The plugin also supports no more than one " +
    "GPU for each executor. A local master needs no request. Follows the plugin's maintainers; it was not run.",
  *check(application) {
    const { conf, manager, profile, operatorSpec, resources } = application;
    const plugin = findRapids(application);
    const gpus = conf.number(KEY.executorGpus, 0);
    if (!plugin || !manager || manager === "local" || profile || gpus === undefined) return;
    const amount = conf.get(KEY.executorGpus);
    // Without stated cores, standalone starts one executor on each worker.
    const isAlone = manager === "standalone" && conf.lacks(KEY.cores);
    // The operator or a template may give the pod a GPU without Spark's knowledge.
    const isInPod = nodeAt(operatorSpec, "executor", "gpu") ?? !conf.lacks("spark.kubernetes.executor.podTemplateFile");
    const related = [{ at: plugin.at, message: "the plugin" }];
    if (amount && gpus > 1) {
      const message = `${shown(amount)} is more than the one GPU that the RAPIDS plugin uses in an executor`;
      yield { at: amount.at, message, help: "write 1, and run one executor for each GPU", related };
    } else if (gpus <= 0 && !isAlone && !isInPod && !resources.task.has("gpu")) {
      yield* unlessSet(application, KEY.executorGpus, {
        at: (amount ?? plugin).at,
        message: "the RAPIDS plugin is on, but executors ask for no GPU, so those on one machine share its first card",
        help: `set ${KEY.executorGpus} to 1, and ${KEY.taskGpus} to 1 divided by the executor's cores`,
      });
    }
  },
});

const wholeGpu: Rule<JudgedApplication> = {
  id: "spark-whole-gpu",
  on: JUDGED_APPLICATION,
  severity: "warning",
  crossFile: true,
  summary: "A whole GPU for each task, on an executor that takes all of a worker's cores",
  explanation:
    "Without `spark.executor.cores`, a standalone executor takes all of its worker's cores. If each task takes a whole " +
    "GPU, it runs one task for each GPU and its other cores stay idle. That is reported where the worker's cores are " +
    "known, and with the RAPIDS plugin, whose tasks are meant to share a GPU. Where the executor's cores are stated, " +
    "`spark-idle-resources` says the same. Checked against Spark 4.1.2.",
  *check(application) {
    const { conf, manager, profile, at, inProgram, assessment } = application;
    const amount = conf.get(KEY.taskGpus);
    const [perTask = 0, gpus = 0] = [conf.valueOf(amount), conf.number(KEY.executorGpus)];
    if (!amount || perTask < 1 || gpus < perTask || profile || countSlots(application)[0]) return;
    if ((manager ?? "standalone") !== "standalone" || conf.get(KEY.cores) || (inProgram && isTestFile(at.file))) return;
    const tasks = Math.floor(gpus / perTask);
    const offers = assessment.served.map((pool) => supplyOf(pool).cpu);
    const fewest = offers.reduce((least, offer) => Math.min(least, Number(offer?.amount) / 1000), Infinity);
    const cores = Math.min(fewest, conf.valueOf(conf.get(KEY.coresMax)) ?? Infinity);
    const cpus = conf.valueOf(conf.get(KEY.taskCpus)) ?? 1;
    const isKnown = manager !== undefined && Number.isFinite(fewest) && !conf.open;
    if (isKnown ? cores <= tasks * cpus : !findRapids(application) || cpus > 1) return;
    const share = isKnown && Math.floor(1e4 / Math.ceil(cores / cpus / gpus)) / 1e4;
    yield {
      at: amount.at,
      message: `with ${shown(amount)} an executor runs only ${plural(tasks, "task")} at once, on ${isKnown ? plural(cores, "core") : "all of its worker's cores"}`,
      help: `let tasks share the GPU by lowering it to ${share || "1 divided by the executor's cores"}, or set ${KEY.cores} to ${tasks * cpus}`,
    };
  },
};

const offHeap = onApplications({
  id: "spark-off-heap",
  severity: "error",
  summary: "Off-heap memory that is turned on without a size",
  explanation:
    "With `spark.memory.offHeap.enabled`, Spark refuses to start unless `spark.memory.offHeap.size` is at least 1 MiB. " +
    "Without it a size does nothing, even in a profile; where it is set to false, a profile's size is a warning. " +
    "Checked against Spark 4.1.2.",
  *check(application) {
    const { settings } = application;
    const enabled = settings.get(KEY.offHeap);
    const size = settings.get(KEY.offHeapSize);
    const mebibytes = settings.number(KEY.offHeapSize);
    if (!enabled || mebibytes === undefined || (size && describeMissingUnit(settings.read(size)))) return;
    if (settings.flag(KEY.offHeap) && mebibytes === 0) {
      yield* unlessSet(application, KEY.offHeapSize, {
        at: (size ?? enabled).at,
        message: `off-heap memory is on, but ${size ? `${shown(size)} is below 1 MiB` : "it has no size"}`,
        help: `set ${size?.name ?? KEY.offHeapSize} to a size such as 1g, or turn off-heap memory off`,
      });
    } else if (settings.flag(KEY.offHeap) === false && size?.inProfile && mebibytes > 0) {
      const message = `${shown(size)} does nothing while off-heap memory is off`;
      const related = [{ at: enabled.at, message: "turned off here" }];
      yield {
        at: size.at,
        severity: "warning",
        message,
        help: `set ${KEY.offHeap} to true, or remove the size`,
        related,
      };
    }
  },
});

export const DEVICE_RULES = [discoveryScript, resourceVendor, rapidsGpu, wholeGpu, offHeap];
