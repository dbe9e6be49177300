import { replaceWith, type Rule } from "../../../model/finding.js";
import { parseQuantity } from "../../../model/quantity.js";
import { textOf } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { allAmounts, type Amounts, isExtended, respelt } from "../amounts.js";
import { RESOURCES_BLOCK } from "../topics.js";

const HUGEPAGES = "hugepages-";

function pageSize(name: string): number {
  return (name.startsWith(HUGEPAGES) && parseQuantity(name.slice(HUGEPAGES.length))) || NaN;
}

export const quantity: Rule<Amounts> = {
  id: "k8s-quantity",
  on: RESOURCES_BLOCK,
  severity: "error",
  fixable: "safe",
  summary: "An amount in a pod's `resources` that Kubernetes refuses",
  explanation:
    "A quantity is a number, 0 or more, with at most one suffix and no space. Suffixes are case-sensitive: " +
    "`m k M G T P E` and `Ki Mi Gi Ti Pi Ei`. Engines take sizes such as `1GB`, `1GiB` and `1g`, and Kubernetes " +
    "takes none of them. Devices such as `nvidia.com/gpu` come only in whole numbers. Follows `quantity.go` of " +
    "Kubernetes' apimachinery, API version v1.",
  *check(amounts) {
    for (const amount of allAmounts(amounts)) {
      const { name, at, text, value } = amount;
      if (typeof value === "number" && isExtended(name) && !Number.isInteger(value)) {
        const help = `write ${Math.ceil(value)}; an engine's tasks can share the device inside the pod`;
        yield { at, message: `Kubernetes refuses a fraction of ${quote(name)}`, help };
      } else if (typeof value === "number" && value % pageSize(name) > 0) {
        const help = `write a multiple of ${name.slice(HUGEPAGES.length)}`;
        yield { at, message: `${quote(text)} is not a whole number of pages, so Kubernetes refuses the pod`, help };
      } else if (value === "refused") {
        const right = name === "cpu" || isExtended(name) ? undefined : respelt(text);
        const example = name === "cpu" ? "2 or 500m" : isExtended(name) ? "1" : "4Gi or 4G";
        const fixed = right && textOf(at).includes(text) && textOf(at).replace(text, right);
        yield {
          at,
          message: `${quote(text)} is ${/^-\d/.test(text) ? "below zero" : "not a quantity"}, so Kubernetes refuses the pod`,
          help: right ? `write ${right}` : `write an amount such as ${example}`,
          fix: fixed ? replaceWith(at, fixed, `write ${right}`, "safe") : undefined,
        };
      }
    }
  },
};
