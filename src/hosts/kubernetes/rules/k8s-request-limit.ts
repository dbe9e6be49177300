import type { Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { clip, quote } from "../../../model/wording.js";
import { type Amounts, exceeds, isExact, isTinyMemory } from "../amounts.js";
import { RESOURCES_BLOCK } from "../topics.js";

export const requestLimit: Rule<Amounts> = {
  id: "k8s-request-limit",
  on: RESOURCES_BLOCK,
  severity: "error",
  summary: "A request above its limit, or a device request that differs from its limit",
  explanation:
    "Kubernetes refuses a pod in which a request is above the limit for the same resource. `4Gi` is more than `4G`. " +
    "Hugepages and devices such as `nvidia.com/gpu` cannot be overcommitted: a request needs a limit, and must equal it. " +
    "Checked against Kubernetes 1.34.3.",
  *check({ limits, requests, ofPod }) {
    for (const { name, at, text, value } of requests.values()) {
      const limit = limits.get(name);
      if (typeof value !== "number") continue;
      const request = `the request of ${clip(text)} for ${quote(name)}`;
      if (!limit && isExact(name) && !ofPod) {
        const help = `add ${clip(name)}: ${clip(text)} under limits`;
        yield { at, message: `${request} has no limit, so Kubernetes refuses the pod`, help };
      }
      if (!limit || typeof limit.value !== "number" || isTinyMemory(limit)) continue;
      if (isExact(name) ? value === limit.value : !exceeds(value, limit.value)) continue;
      // An engine may work the request out from a setting of its own, which has other units and leaves out its overhead.
      const lower = textOf(at).includes(text)
        ? `lower the request to ${clip(limit.text)}, or raise the limit`
        : `raise the limit to the ${clip(text)} that this setting comes to, or lower the setting`;
      yield {
        at,
        message: `${request} is ${value > limit.value ? "above" : "below"} its limit, so Kubernetes refuses the pod`,
        related: [{ at: limit.at, message: "the limit" }],
        help: isExact(name) ? "make the two equal" : lower,
      };
    }
  },
};
