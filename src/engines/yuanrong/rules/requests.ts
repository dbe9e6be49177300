// Rules on the CPU, memory and disk that a function asks for.
import type { Rule, RuleInfo } from "../../../model/finding.js";
import { formatNumber, quote } from "../../../model/wording.js";
import { valueSpan } from "../../../value/node.js";
import { VERIFIED_VERSION, mostInService, serviceFault } from "../amounts.js";
import { boundKey, readBound, readDisks, type NodeSettings } from "../node/settings.js";
import {
  LIMITED_SIZE,
  type LimitedSize,
  type RequestedResource,
  RESOURCE,
  SERVICE_KEY,
  type ServiceKey,
} from "../topics.js";

const RANGES = {
  cpu: { min: 300, max: 16_000, unit: "millicores", largerUnit: "cores", scale: 1000 },
  memory: { min: 128, max: 1_073_741_824, unit: "MB", largerUnit: "GB", scale: 1024 },
} as const;

const NO_SETTINGS: NodeSettings = new Map();

/** Up to this, an amount looks like a number of cores or GB. */
const MOST_IN_LARGER_UNIT = 64;

export const yuanrongRange: Rule<LimitedSize> = {
  id: "yuanrong-range",
  on: LIMITED_SIZE,
  severity: "warning",
  crossFile: true,
  summary: "A `cpu` or `memory` outside the range that openYuanrong accepts",
  explanation:
    "`cpu` is in millicores and `memory` in MB. The documented ranges are 300 to 16000 and 128 to 1073741824, and a " +
    "request outside them is refused. A node's own `function_proxy.args.max_instance_cpu_size` and its like take " +
    "their place. It is a warning because a deployment can change them where no file shows it, and the `yr` " +
    `command sets both minimums to 0. A request with a triplet is not checked. ${VERIFIED_VERSION}`,
  *check({ kind, amount, at, nodes }) {
    if (kind === "disk") return;
    const { unit, largerUnit, scale, ...usual } = RANGES[kind];
    const ranges = (nodes.length > 0 ? nodes : [NO_SETTINGS]).map((node) => {
      const stated = { min: readBound(node, "min", kind), max: readBound(node, "max", kind) };
      return { stated, min: stated.min?.value ?? usual.min, max: stated.max?.value ?? usual.max };
    });
    const [range] = ranges;
    if (!range || ranges.some(({ min, max }) => min <= amount && amount <= max)) return;
    const side = amount < range.min ? "min" : "max";
    const [written, bound, stated] = [formatNumber(amount), range[side], range.stated[side]];
    const limit = stated
      ? `the nodes' limit of ${bound}`
      : `openYuanrong's usual range of ${usual.min} to ${usual.max}`;
    yield {
      at,
      message: `${written} ${unit} is ${side === "min" ? "below" : "above"} ${limit}`,
      related: stated && [{ at: stated.at, message: "the limit is set here" }],
      help:
        amount > 0 && amount <= MOST_IN_LARGER_UNIT
          ? `${kind} is in ${unit}, not ${largerUnit}: if ${written} meant ${largerUnit}, write ${formatNumber(amount * scale)}`
          : `ask for at ${side === "min" ? "least" : "most"} ${bound}, or set ${boundKey(side, kind)} on the nodes`,
    };
  },
};

export const yuanrongLimit: RuleInfo = {
  id: "yuanrong-limit",
  severity: "error",
  summary: "A `cpu_limit` or `mem_limit` below the amount that the function asks for",
  explanation:
    "A limit caps what a function's container may use, and 0 stands for the amount that it asks for. Python's " +
    "`options()` and C++'s `Options()` throw if a limit is negative or below that amount, which is 500 if it is " +
    `not set. ${VERIFIED_VERSION}`,
};

export const yuanrongHostName: Rule<RequestedResource> = {
  id: "yuanrong-host-name",
  on: RESOURCE,
  severity: "warning",
  fixable: "unsafe",
  summary: "CPU or memory under a name that openYuanrong does not read in that place",
  explanation:
    "A bundle of a resource group spells them `CPU` and `Memory`; there, `cpu` and `memory` are custom resources. " +
    "A function's options spell them `cpu` and `memory`, and those always win over a `CPU` or `Memory` among its " +
    `custom resources, even at their default of 500. A misspelt keyword of \`InvokeOptions\` raises, which is an error; a ` +
    `misspelt attribute, or key of a services file, does nothing. ${VERIFIED_VERSION}`,
  *check({ entry: { name, key }, kind, form }) {
    if (form === "bundle" && (name === "cpu" || name === "memory")) {
      const message = `in a bundle, openYuanrong takes "${name}" for a custom resource`;
      yield { at: key, message, help: `write "${name === "cpu" ? "CPU" : "Memory"}"` };
    } else if (kind === "custom" && (name === "CPU" || name === "Memory")) {
      const message = `openYuanrong ignores "${name}" among custom resources`;
      yield { at: key, message, help: `set "${name.toLowerCase()}" beside the custom resources` };
    }
  },
};

export const yuanrongDisk: Rule<RequestedResource> = {
  id: "yuanrong-disk",
  on: RESOURCE,
  severity: "error",
  summary: "A request for a `disk` of 0",
  explanation:
    "openYuanrong skips a custom resource whose amount is 0, with one exception: `disk`, which is in GB, must be " +
    `above 0 or a function that asks for no cards is refused. ${VERIFIED_VERSION}`,
  *check({ entry, isEmptyDisk }) {
    if (!isEmptyDisk) return;
    const at = valueSpan(entry);
    const help = "ask for the GB that the function needs, or remove the key";
    yield { at, message: "disk must be above 0", label: "openYuanrong refuses the request", help };
  },
};

export const yuanrongDiskSize: Rule<LimitedSize> = {
  id: "yuanrong-disk-size",
  on: LIMITED_SIZE,
  severity: "warning",
  crossFile: true,
  summary: "A request for more `disk` than any node's largest disk has",
  explanation:
    "A node declares its disks in `function_agent.args.disk_resources`, and a request takes all of its GB from one " +
    "of them. Only the `Disk` plugin compares the two, and it is not among the default `values.fs.schedule_plugins`. " +
    `With it, the request is never scheduled, which is an error. Without it, the function runs with nothing reserved. ${VERIFIED_VERSION}`,
  *check({ kind, amount, at, nodes, complete }) {
    if (kind !== "disk" || !complete) return;
    const disks = nodes.map(readDisks);
    if (!disks.every((one) => one !== undefined)) return;
    const [best] = disks.toSorted((a, b) => b.largest - a.largest);
    const filtered = disks.every((one) => one.filtered);
    if (!best || amount <= best.largest || (!filtered && best.largest === 0)) return;
    const outcome = filtered ? "openYuanrong would never schedule this" : "the function would run without that space";
    yield {
      at,
      severity: filtered ? "error" : undefined,
      message: `no node has a disk of ${formatNumber(amount)} GB, so ${outcome}`,
      related: best.setting && [{ at: best.setting.key, message: `the largest has ${best.largest} GB` }],
      help: `${best.largest > 0 ? `ask for at most ${best.largest}, or ` : ""}list such a disk in a node's disk_resources`,
    };
  },
};

export const yuanrongService: Rule<ServiceKey> = {
  id: "yuanrong-service",
  on: SERVICE_KEY,
  severity: "warning",
  summary: "A function's resources in `services.yaml` that openYuanrong cuts short, rejects or ignores",
  explanation:
    "openYuanrong reads only the leading digits of a function's `cpu` and `memory`, so `1Gi` is 1 MB and `0.5` is 0. " +
    "Its loader rejects the file if a function has more than 4000 millicores or 16000 MB, and ignores " +
    `\`customResources\`. ${VERIFIED_VERSION}`,
  *check({ entry, read }) {
    const help = "ask for it in the InvokeOptions of each call";
    if (!read) {
      yield { at: entry.key, message: `openYuanrong ignores ${quote(entry.name)} in a services file`, help };
      return;
    }
    const at = valueSpan(entry);
    const [unit, most] = [entry.name === "cpu" ? "millicores" : "MB", mostInService(entry.name)];
    const fault = serviceFault(entry.name, read);
    if (fault === "too-large") {
      const message = `a function in a services file may have at most ${most} ${unit}, not ${read.amount}`;
      yield { at, message, help: `lower it; if the function needs more, ${help}` };
    } else if (fault === "cut-short") {
      const message = `openYuanrong reads ${quote(read.text)} as ${read.amount} ${unit}`;
      yield { at, message, help: `write a whole number of ${unit}, with no unit` };
    }
  },
};
