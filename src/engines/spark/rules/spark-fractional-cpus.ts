import type { Rule } from "../../../model/finding.js";
import type { SparkValue } from "../settings/application.js";
import { shown } from "../settings/setting.js";
import { VALUE } from "../topics.js";
import { onValues } from "./certainty.js";

export const fractionalCpus: Rule<SparkValue> = onValues({
  id: "spark-fractional-cpus",
  on: VALUE,
  severity: "error",
  fixable: "unsafe",
  summary: "A task that asks for a fraction of a CPU",
  explanation:
    "CPUs per task are a whole number. A profile truncates 0.5 to 0, which Spark refuses or never schedules; it " +
    "refuses 1.5, and any fraction in `spark.task.cpus`. With this rule off, task slots follow the fraction, for a " +
    "Spark that allows it. Checked against Spark 4.1.2.",
  *check({ setting, fault, value = 0 }) {
    if (fault !== "fraction") return;
    const outcome = setting.inProfile && value < 1 ? "Spark truncates it to 0, and no task runs" : "Spark refuses it";
    yield {
      at: setting.at,
      message: `${shown(setting)} is not a whole number: ${outcome}`,
      help: `write ${Math.ceil(value)}; to run more tasks at once, give the executor more cores`,
    };
  },
});
