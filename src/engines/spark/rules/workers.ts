// Rules about standalone workers.
import type { Rule, RuleInfo } from "../../../model/finding.js";
import { clip, quote } from "../../../model/wording.js";
import { isBare } from "../settings/grammar.js";
import { rewrite, type SparkSetting } from "../settings/setting.js";
import { WORKER_AMOUNT, WORKER_KEY, workerAmount } from "../standalone/worker.js";
import { WORKER_VALUE } from "../topics.js";
import { repair } from "./values.js";

export const envAssignment: RuleInfo = {
  id: "spark-env-assignment",
  severity: "error",
  fixable: "unsafe",
  summary: "A size in spark-env.sh that is lost to a blank beside its `=`",
  explanation:
    "spark-env.sh is a shell script, not a properties file. With a blank before or after the `=`, Bash does not give " +
    "the variable its value, and Spark goes on with its default.",
};

export const workerValue: Rule<SparkSetting> = {
  id: "spark-worker-value",
  on: WORKER_VALUE,
  severity: "error",
  fixable: "safe",
  summary: "A standalone worker's memory, cores or devices in a form that stops it from starting",
  explanation:
    "A worker's memory is digits and one of k, m, g or t, with no decimal point and no `Gi`. A bare number is bytes, " +
    "which leaves it with none. Cores, instances and devices are whole numbers. Checked against Spark 4.1.2.",
  *check(setting) {
    const { key, name, text = "", at } = setting;
    const isAmount = key.startsWith("SPARK_") || WORKER_AMOUNT.test(key);
    if (!isAmount || workerAmount(setting) !== "unusable") return;
    const isMemory = key === WORKER_KEY.memory;
    if (isMemory && isBare(text) && Number(text) > 0) {
      const meant = `${Number(text)}${Number(text) < 512 ? "g" : "m"}`;
      const message = `${clip(name)} is ${Number(text)} bytes, so the worker does not start`;
      yield { at, message, help: `add the unit, as in ${meant}`, fix: rewrite(setting, meant, "unsafe") };
      return;
    }
    const repaired = repair(isMemory ? { type: "size", bare: "b" } : { type: "integer" }, text);
    const sound = repaired && workerAmount({ ...setting, text: repaired }) !== "unusable" ? repaired : undefined;
    yield {
      at,
      message: `a worker cannot read ${/^["']/.test(text) ? clip(text) : quote(text)} as ${clip(name)}, and does not start`,
      help: `write ${sound ?? (isMemory ? "a size such as 512m or 4g" : "a whole number")}`,
      fix: sound ? rewrite(setting, sound, "safe") : undefined,
    };
  },
};

export const workerDiscovery: RuleInfo = {
  id: "spark-worker-discovery",
  severity: "warning",
  summary: "A standalone worker's custom resource whose devices nothing will find",
  explanation:
    "A worker that is given `spark.worker.resource.NAME.amount` needs the devices' addresses, from a discovery script " +
    "or `spark.worker.resourcesFile`, and exits without them. A spark-defaults.conf that is not in the project may " +
    "name one, so this is a warning. Checked against Spark 4.1.2.",
};
