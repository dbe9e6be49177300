import type { Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { allAmounts, type Amounts, isStandard } from "../amounts.js";
import { FILLED_IN_LATER, LABEL_KEY } from "../schema/placement.js";
import { RESOURCES_BLOCK } from "../topics.js";

function helpFor(name: string): string {
  if (/^gpus?$/i.test(name) || name.includes("/")) return "write the device's full name, such as nvidia.com/gpu";
  const meant = /^(cpus|cores)$/i.test(name) ? "cpu" : nearest(name, ["cpu", "memory", "ephemeral-storage"]);
  return meant
    ? `write ${meant}`
    : "if it is one of the engine's own resources, move it to the worker's arguments, as in --resources";
}

export const resourceName: Rule<Amounts> = {
  id: "k8s-resource-name",
  on: RESOURCES_BLOCK,
  severity: "error",
  fixable: "unsafe",
  summary: "A name in a pod's `resources` that Kubernetes does not know",
  explanation:
    "A container may ask for `cpu`, `memory`, `ephemeral-storage` and `hugepages-…`. Every other name needs a domain, " +
    "as in `nvidia.com/gpu`. An engine's own resources do not go here, but in its options. A key beside `limits` " +
    "and `requests` is dropped or refused, depending on the client, which is a warning. Follows Kubernetes' " +
    "validation of pods, API version v1.",
  *check(amounts) {
    for (const { name, key } of amounts.strays) {
      const meant = nearest(name, ["limits", "requests"]);
      const move = isStandard(name) || name.includes("/") ? "move it under limits" : helpFor("");
      const message = `Kubernetes takes no amount from ${quote(name)} here`;
      yield { at: key, severity: "warning", message, help: meant ? `write ${meant}` : move };
    }
    for (const { name, key } of allAmounts(amounts)) {
      const isQualified = name.includes("/") && LABEL_KEY.test(name) && !name.startsWith("requests.");
      if (isStandard(name) || isQualified || isPlaceholder(name) || FILLED_IN_LATER.test(name)) continue;
      yield {
        at: key,
        message: `Kubernetes has no resource ${quote(name)}, so it refuses the pod`,
        help: helpFor(name),
      };
    }
  },
};
