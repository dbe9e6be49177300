// The rules that the table's checks and the readers report under, with those that have a check of their own.
import type { AnyRule } from "../../../model/finding.js";
import { DEVICE_RULES } from "./devices.js";
import { MANAGER_RULES } from "./managers.js";
import { idleResources, TASK_RULES } from "./tasks.js";

export const RULES: readonly AnyRule[] = [
  {
    id: "spark-invalid-value",
    severity: "error",
    fixable: "safe",
    summary: "A size, time, number or boolean that Spark cannot parse",
    explanation:
      "A size is digits and one of b, k, m, g, t or p, with an optional b; a time is digits and one of us, ms, s, m, " +
      "min, h or d. Neither takes a decimal point or a blank, and quotes in a properties file are part of the value. " +
      "In client mode the driver's memory goes to the JVM's -Xmx as written, which refuses `2gb`. Spark parses most " +
      "keys only when it uses them, so a fault in a key that may go unread is a warning. Checked against Spark 4.1.2.",
    versions:
      "Spark 3.5 starts with a faulty `spark.decommission.enabled` unless allocation is dynamic, and with faulty shuffle " +
      "tracking beside the shuffle service. Those are errors from Spark 4.1, and warnings if no version is known.",
  },
  {
    id: "spark-value-range",
    severity: "error",
    summary: "A count, fraction or timeout outside the range that Spark allows",
    explanation:
      "Cores and CPUs per task must be above 0, and so must `spark.executor.instances` unless allocation is dynamic. " +
      "`spark.memory.fraction` and the allocation ratio lie in (0, 1], and `storageFraction` in [0, 1). Backlog " +
      "timeouts are cut down to whole seconds and must reach 1s; idle timeouts may not be negative. A fault in a key " +
      "that may go unread is a warning; so is one that only spark-submit looks for, where a program sets the key, and " +
      "a number of cores for which a serverless platform documents no worker. " +
      "Checked against Spark 3.5.5 and 4.1.2.",
  },
  {
    id: "spark-trailing-comment",
    severity: "error",
    fixable: "safe",
    summary: "A `# comment` after a value in a properties file",
    explanation:
      "A properties file has whole-line comments only, so a `# note` after a value is part of that value. Spark then " +
      "fails to parse a number, size or master. In any other key the note silently stays in the text, which is a " +
      "warning. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-memory-unit",
    severity: "error",
    fixable: "unsafe",
    summary: "A memory size whose unit was left out",
    explanation:
      "In a resource profile a bare number is MiB, although guides use it for GB: with a memory of 8 the executors die " +
      "and are relaunched for ever. In settings, a bare heap or off-heap size is bytes, so `spark.executor.memory 4096` " +
      "fails at start-up. A bare overhead is MiB, and a tiny one is a warning. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-memory-minimum",
    severity: "error",
    summary: "A driver or executor heap below 450 MiB",
    explanation:
      "Spark reserves 300 MiB of each heap and refuses to start with less than one and a half times that. A resource " +
      "profile skips the check, and its executors die one after another instead. " +
      "`spark.testing.reservedMemory` replaces the 300 MiB. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-fractional-cpus",
    severity: "error",
    fixable: "unsafe",
    summary: "A task that asks for a fraction of a CPU",
    explanation:
      "CPUs per task are a whole number. A profile truncates 0.5 to 0, which Spark refuses or never schedules; it " +
      "refuses 1.5, and any fraction in `spark.task.cpus`. With this rule off, task slots follow the fraction, for a " +
      "Spark that allows it. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-java-options",
    severity: "error",
    summary: "A heap size or a Spark setting among the Java options",
    explanation:
      "Spark refuses `-Xmx` and `-Dspark` in the executor's Java options, and its launcher refuses `-Xmx` in those of a " +
      "driver in client mode. `-Xms` is allowed. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-timeouts",
    severity: "error",
    summary: "A network timeout that is shorter than the intervals which depend on it",
    explanation:
      "Spark refuses to start unless `spark.executor.heartbeatInterval` (10s) is below `spark.network.timeout` (120s), " +
      "and `spark.network.timeoutInterval` (60s) is no longer than it. A bare timeout is seconds, and a bare interval " +
      "milliseconds. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-dynamic-bounds",
    severity: "error",
    summary: "A minimum or starting number of executors outside the bounds of dynamic allocation",
    explanation:
      "Spark refuses `minExecutors` above `maxExecutors`; while dynamic allocation is off it reads neither, and that is " +
      "a warning. It starts with the largest of `minExecutors`, `initialExecutors` and `spark.executor.instances`. YARN " +
      "and Kubernetes refuse a start above the maximum, while standalone launches them all. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-pod-cpu",
    severity: "error",
    summary: "A driver or executor pod whose CPU request is above its limit",
    explanation:
      "A pod requests `spark.kubernetes.executor.request.cores`, or else the executor's cores, and likewise for the " +
      "driver. Spark 4.1.2 refuses an executor whose request is above `limit.cores`, and Kubernetes refuses any such " +
      "pod. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-pod-template",
    severity: "warning",
    summary: "CPU or memory in a pod template, which Spark writes over",
    explanation:
      "Spark sets the CPU request and the memory of its own container from its settings, whatever the pod template " +
      "says. The template's CPU limit holds only while `limit.cores` is not set. Follows the pod builders of Spark 4.1.2.",
  },
  {
    id: "spark-unknown-key",
    weak: true,
    severity: "warning",
    fixable: "unsafe",
    summary: "A resource key or variable that Spark does not read",
    explanation:
      "Keys are case-sensitive. Spark drops a key that does not start with `spark.`, and keeps a misspelt one without " +
      "ever reading it, so the default applies in silence. So it does with a key that is newer than the Spark in use. " +
      "A Dataproc cluster's property needs the prefix of its file, and a job's takes none. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-byte-order-mark",
    severity: "warning",
    fixable: "unsafe",
    summary: "A setting that is lost to a byte-order mark",
    explanation:
      "Spark does not remove a byte-order mark from a properties file. The mark joins the first key, which is then " +
      "dropped. Before a comment or a blank line it does no harm. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-submit-option",
    severity: "error",
    fixable: "unsafe",
    summary: "A resource option that spark-submit refuses, or never sees",
    explanation:
      "spark-submit stops at an option that it does not know, at one without its value, and at a `--conf` that is not " +
      "KEY=VALUE. It takes a setting without `--conf`, or an option with a typographic dash, for the application. " +
      "Everything after the application's file belongs to the application, so a resource option there does " +
      "nothing; that is a warning. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-overridden-launch",
    severity: "warning",
    crossFile: true,
    summary: "A program that overrides the size or master which its launch asks for",
    explanation:
      "What a program sets on its SparkConf or session builder wins over spark-submit's options, without a word. A " +
      "`local[*]` left in the code keeps the whole job on the driver's machine. Checked against Spark 3.5.5 and 4.1.2.",
  },
  {
    id: "spark-set-too-late",
    severity: "warning",
    crossFile: true,
    summary: "A size that a program sets after Spark has acted on it",
    explanation:
      "spark-submit starts the driver before the program runs, so the program cannot set the driver's memory. Only a " +
      "PySpark program that is started with `python` can. Once a session runs, `spark.conf.set` changes no executor: " +
      "Spark refuses its own keys there, and stores the others in vain. Nor does a second builder, whose `getOrCreate` " +
      "returns the first session. Checked against Spark 3.5.5 and 4.1.2.",
  },
  {
    id: "spark-env-assignment",
    severity: "error",
    fixable: "unsafe",
    summary: "A size in spark-env.sh that is lost to a blank beside its `=`",
    explanation:
      "spark-env.sh is a shell script, not a properties file. With a blank before or after the `=`, Bash does not give " +
      "the variable its value, and Spark goes on with its default.",
  },
  {
    id: "spark-worker-value",
    severity: "error",
    fixable: "safe",
    summary: "A standalone worker's memory, cores or devices in a form that stops it from starting",
    explanation:
      "A worker's memory is digits and one of k, m, g or t, with no decimal point and no `Gi`. A bare number is bytes, " +
      "which leaves it with none. Cores, instances and devices are whole numbers. SPARK_DAEMON_MEMORY goes to Java, " +
      "which takes no `gb` either. Checked against Spark 4.1.2.",
  },
  {
    id: "spark-worker-discovery",
    severity: "warning",
    summary: "A standalone worker's custom resource whose devices nothing will find",
    explanation:
      "A worker that is given `spark.worker.resource.NAME.amount` needs the devices' addresses, from a discovery script " +
      "or `spark.worker.resourcesFile`, and exits without them. A spark-defaults.conf that is not in the project may " +
      "name one, so this is a warning. Checked against Spark 4.1.2.",
  },
  ...TASK_RULES,
  idleResources,
  ...DEVICE_RULES,
  ...MANAGER_RULES,
];
