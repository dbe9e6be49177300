// The rules for the amounts in a `resources` block.
import {
  allAmounts,
  type Amounts,
  exceeds,
  isExact,
  isExtended,
  isStandard,
  isTinyMemory,
  respelt,
} from "../../carriers/kubernetes/amounts.js";
import { findMeantDevice } from "../../model/devices.js";
import { type Problem, replaceWith, type Rule } from "../../model/finding.js";
import { parseQuantity } from "../../model/quantity.js";
import { type Span, textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { clip, formatBytes, quote } from "../../model/wording.js";
import { isPlaceholder } from "../../syntax/template.js";
import { FILLED_IN_LATER, LABEL_KEY } from "./schema.js";
import { RESOURCES_BLOCK } from "./topics.js";

const HUGEPAGES = "hugepages-";

function pageSize(name: string): number {
  return (name.startsWith(HUGEPAGES) && parseQuantity(name.slice(HUGEPAGES.length))) || NaN;
}

const quantity: Rule<Amounts> = {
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

function unitAdvice(text: string): string {
  const number = parseFloat(text);
  if (text.endsWith("m")) return `"m" means thousandths; write ${number}Mi or ${number}M`;
  return /^[\d.]+$/.test(text)
    ? `add the unit, as in ${text}${number < 128 ? "Gi" : "Mi"}`
    : "write a size such as 4Gi";
}

const memoryUnit: Rule<Amounts> = {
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
        help: unitAdvice(amount.text),
        severity: isLimit ? undefined : "warning",
      };
    }
  },
};

const cpuUnit: Rule<Amounts> = {
  id: "k8s-cpu-unit",
  on: RESOURCES_BLOCK,
  severity: "error",
  fixable: "unsafe",
  summary: "A pod's CPU with a unit of memory, such as `500Mi`",
  explanation:
    "Kubernetes takes any suffix on any amount, so `cpu: 500M` is five hundred million CPUs, and the pod stays " +
    "Pending. A limit that large beside a request limits nothing, which is a warning. Checked against Kubernetes 1.34.3.",
  *check({ limits, requests }) {
    const requested = requests.get("cpu") ?? limits.get("cpu");
    for (const amount of new Set([requested, limits.get("cpu")])) {
      const [, number, prefix] = /^(\d+(?:\.\d+)?)([MG])i?$/.exec(amount?.text ?? "") ?? [];
      if (!amount || !number || !amount.value) continue;
      const { at, text } = amount;
      const right = prefix === "M" ? `${number}m` : `"${number}"`;
      const outcome = amount === requested ? "the pod stays Pending" : "it limits nothing";
      const isSpelt = textOf(at).replace(/["']/g, "") === text;
      yield {
        at,
        message: `${quote(text)} is ${prefix === "M" ? "millions" : "billions"} of CPUs, so ${outcome}`,
        help: `write ${right}`,
        severity: amount === requested ? undefined : "warning",
        fix:
          isSpelt && prefix === "M"
            ? replaceWith(at, textOf(at).replace(text, right), `write ${right}`, "unsafe")
            : undefined,
      };
    }
  },
};

const requestLimit: Rule<Amounts> = {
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

function nameAdvice(name: string): string {
  if (/^gpus?$/i.test(name) || name.includes("/")) return "write the device's full name, such as nvidia.com/gpu";
  const meant = /^(cpus|cores)$/i.test(name) ? "cpu" : nearest(name, ["cpu", "memory", "ephemeral-storage"]);
  return meant
    ? `write ${meant}`
    : "if it is one of the engine's own resources, move it to the worker's arguments, as in --resources";
}

const resourceName: Rule<Amounts> = {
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
      const move = isStandard(name) || name.includes("/") ? "move it under limits" : nameAdvice("");
      const message = `Kubernetes takes no amount from ${quote(name)} here`;
      yield { at: key, severity: "warning", message, help: meant ? `write ${meant}` : move };
    }
    for (const { name, key } of allAmounts(amounts)) {
      const isQualified = name.includes("/") && LABEL_KEY.test(name) && !name.startsWith("requests.");
      if (isStandard(name) || isQualified || isPlaceholder(name) || FILLED_IN_LATER.test(name)) continue;
      yield {
        at: key,
        message: `Kubernetes has no resource ${quote(name)}, so it refuses the pod`,
        help: nameAdvice(name),
      };
    }
  },
};

export function describeMisspeltDevice(name: string, at: Span): Problem | undefined {
  const meant = findMeantDevice(name);
  const message = `no well-known device plugin offers ${quote(name)}, so a pod that asks for it stays Pending`;
  return meant === undefined ? undefined : { at, message, help: `did you mean ${quote(meant)}?` };
}

const misspeltDevice: Rule<Amounts> = {
  id: "misspelt-device",
  on: RESOURCES_BLOCK,
  severity: "warning",
  fixable: "unsafe",
  weak: true,
  summary: "A device whose name is one slip from a well-known one, such as `nvidia.com/gpus`",
  explanation:
    "Kubernetes takes any name with a domain, and the pod then waits for a node that offers exactly that name. An " +
    "administrator can rename a device, so this is a warning. Checked against Kubernetes 1.34.3.",
  *check(amounts) {
    for (const { name, key: at } of allAmounts(amounts)) {
      // Spark makes the name of its settings, and has its own rule for a vendor that is no domain.
      const isWritten = textOf(at).includes(name);
      const problem = (isWritten || name.includes(".")) && describeMisspeltDevice(name, at);
      if (problem) yield isWritten ? problem : { ...problem, fix: undefined };
    }
  },
};

export const RULES: readonly Rule<Amounts>[] = [
  quantity,
  memoryUnit,
  cpuUnit,
  requestLimit,
  resourceName,
  misspeltDevice,
];
