import type { Problem, Rule } from "../../../model/finding.js";
import { clip, quote } from "../../../model/wording.js";
import { type Application, unlessSet } from "../settings/application.js";
import { RESOURCE_KEY } from "../settings/keys.js";
import type { SparkSetting } from "../settings/setting.js";
import { APPLICATION } from "../topics.js";
import { onApplications } from "./certainty.js";

const YARN_KEY =
  /^spark\.yarn\.(driver|executor|am)\.resource\.(memory|memory-mb|mb|cores|vcores|cpu-vcores|yarn\.io\/(gpu|fpga))\.amount$/;

function ownedBySpark({ key, keyAt }: SparkSetting): Problem | undefined {
  const [, owner, name = "", device] = YARN_KEY.exec(key) ?? [];
  if (!owner || (device && owner === "am")) return undefined;
  const own = device ? `resource.${device}.amount` : name.includes("cores") ? "cores" : "memory";
  const help = `use spark.${owner === "am" ? "yarn.am" : owner}.${own}`;
  return { at: keyAt, message: `Spark refuses ${quote(key)}, because it asks YARN for that resource itself`, help };
}

function withoutAmount(
  application: Application,
  { key, keyAt: at }: SparkSetting,
  prefix: string,
  rest: string,
): Problem[] {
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

export const resourceKey: Rule<Application> = onApplications({
  id: "spark-resource-key",
  on: APPLICATION,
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
      yield* withoutAmount(application, setting, prefix, rest);
    }
  },
});
