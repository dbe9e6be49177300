import type { Rule } from "../../../model/finding.js";
import { formatBytes, quote } from "../../../model/wording.js";
import { allAmounts, type Amounts, isTinyMemory } from "../amounts.js";
import { RESOURCES_BLOCK } from "../topics.js";

function helpFor(text: string): string {
  const number = parseFloat(text);
  if (text.endsWith("m")) return `"m" means thousandths; write ${number}Mi or ${number}M`;
  return /^[\d.]+$/.test(text)
    ? `add the unit, as in ${text}${number < 128 ? "Gi" : "Mi"}`
    : "write a size such as 4Gi";
}

export const memoryUnit: Rule<Amounts> = {
  id: "k8s-memory-unit",
  on: RESOURCES_BLOCK,
  severity: "error",
  fixable: "unsafe",
  summary: "A pod's memory that is only a few bytes, such as `500m`",
  explanation:
    "In a Kubernetes quantity `m` means thousandths and a bare number means bytes, so `500m` is half a byte, although " +
    "engines read the same text as megabytes. The API server accepts it, and the container cannot start within such a " +
    "limit. A request that small reserves nothing, which is a warning. Follows `quantity.go` of Kubernetes' " +
    "apimachinery, API version v1.",
  *check(amounts) {
    for (const amount of allAmounts(amounts).filter(isTinyMemory)) {
      const isLimit = amounts.limits.get("memory") === amount;
      const size = formatBytes(Number(amount.value));
      const outcome = isLimit ? "the container cannot start" : "the pod reserves no memory";
      yield {
        at: amount.at,
        message: `${quote(amount.text)} of memory is ${size}, so ${outcome}`,
        help: helpFor(amount.text),
        severity: isLimit ? undefined : "warning",
      };
    }
  },
};
