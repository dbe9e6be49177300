// The rules of our own formats. The readers report under the ids of those that have no check.
import type { AnyRule, Problem } from "../../model/finding.js";
import { formatNumber, quote } from "../../model/wording.js";
import { describe, type Entry, entryAt, type Node, nodeAt, scalarValue, valueSpan } from "../../value/node.js";
import { convert, numberWithUnit, unitName, unitOf, usableAmount, writeNumber } from "../amounts.js";
import { AMOUNT, type AmountEntry, SCHEMA_FAULTS, WORKER_MEMORY } from "../topics.js";
import { THRESHOLDS } from "../worker/blocks.js";

/** The unit that an amount was plainly meant in, if it is not the one that it is taken in. */
function meantUnit({ name, unit, ofHost }: AmountEntry, amount: number): string | undefined {
  if (unit) return amount > (ofHost ? 256 : 64) ? undefined : unit === "MB" ? "gb" : "cores";
  // Cards have had from 8 to 192 GB, and a slice of one is seldom as small as that in MB.
  if (name.endsWith("/HBM"))
    return (amount >= 4 && amount <= 96) || [128, 141, 192].includes(amount) ? "gb" : undefined;
  if (amount >= 8000 && /(mem|memory|ram)[-_ ]gi?b$/i.test(name)) return "mb";
  return amount >= 2000 && amount % 500 === 0 && /^cpu[-_ ]cores$/i.test(name) ? "millicores" : undefined;
}

function findWrongUnit(entry: AmountEntry): Problem[] {
  const amount = usableAmount(entry.value);
  const meant = amount && meantUnit(entry, amount);
  const unit = meant && unitOf(entry);
  const converted = unit && convert(amount, meant, unit);
  if (!converted) return [];
  const written = formatNumber(amount);
  const message = `${quote(entry.name)} is in ${unitName(unit)}, so this is ${written} ${unitName(unit)}`;
  return [
    {
      at: valueSpan(entry),
      message,
      help: `if ${written} ${unitName(meant)} was meant, write ${formatNumber(converted)}`,
    },
  ];
}

function valueProblem(entry: Entry): Problem | undefined {
  const value = scalarValue(entry.value);
  if (value === false || (typeof value === "number" && value > 0 && value <= 1)) return undefined;
  const at = valueSpan(entry);
  const name = quote(entry.name);
  if (value === 0) {
    const effect = { pause: "pauses", terminate: "is restarted" }[entry.name];
    const message = effect ? `${name} is 0, so the worker ${effect} at once` : `${name} is 0, which is no threshold`;
    return { at, message, severity: effect ? "error" : "warning", help: "write false to turn it off" };
  }
  const message = `${name} must be a fraction from 0 to 1, or false, but it is ${describe(entry.value)}`;
  const quoted = typeof value === "string" ? numberWithUnit(value) : undefined;
  if (quoted && !quoted.unit && Number(quoted.number) > 0 && Number(quoted.number) <= 1)
    return { at, message, help: `write ${quoted.number}`, fix: writeNumber(entry, quoted.number, "safe") };
  const percent = parseFloat(String(value));
  if (/^\d+,\d+$/.test(String(value))) return { at, message, help: "write a decimal point for the decimal comma" };
  const isPercent = percent > 1 && percent <= 100 && /^[\d.]+ ?%?$/.test(String(value));
  if (!isPercent) return { at, message, help: "write a fraction such as 0.8" };
  const fraction = formatNumber(percent / 100);
  return { at, message, help: `for ${percent}%, write ${fraction}`, fix: writeNumber(entry, fraction, "unsafe") };
}

function findThresholdFaults(memory: Node): Problem[] {
  const entries = Object.keys(THRESHOLDS).flatMap((name) => entryAt(memory, name) ?? []);
  const problems = entries.flatMap((entry) => (entry.value.kind !== "unknown" && valueProblem(entry)) || []);
  // A default has no place.
  const levels = Object.entries(THRESHOLDS).flatMap(([name, byDefault]) => {
    const at = nodeAt(memory, name);
    const value = at ? scalarValue(at) : byDefault;
    return typeof value === "number" ? { at, value, text: `${quote(name)} (${value}${at ? "" : " by default"})` } : [];
  });
  for (const [index, later] of problems.length > 0 ? [] : levels.entries()) {
    const earlier = levels[index - 1];
    const at = later.at ?? earlier?.at;
    if (!at || !earlier || earlier.value <= later.value) continue;
    const message = `${later.text} is below ${earlier.text}, so it takes effect first`;
    const related = earlier.at && later.at && [{ at: earlier.at, message: "this should be the lower" }];
    return [
      { at, severity: "warning", message, related, help: "let the thresholds rise: target, spill, pause, terminate" },
    ];
  }
  return problems;
}

export const RULES: readonly AnyRule[] = [
  {
    id: "schema",
    on: SCHEMA_FAULTS,
    severity: "error",
    fixable: "unsafe",
    summary: "A wrong shape or an unknown key in a worker or request file",
    explanation:
      "Worker and request files must match the JSON Schemas in schemas/. A misspelt key would otherwise be ignored, " +
      "and its default used in silence. A request with such a fault is invalid, and is not placed.",
    check: (problems: readonly Problem[]) => problems,
  },
  {
    id: "root-level-resources",
    severity: "error",
    fixable: "unsafe",
    summary: "In root layout: resources that are nested, misnamed or missing",
    explanation:
      "A worker file has its resources at the root, under exactly that key. Dask's own loader (2026.8.0) is the " +
      "opposite, and reads only distributed.worker.resources: if Dask loads this file itself, choose native layout. " +
      "Moving the block is an unsafe fix, since Dask would stop seeing it.",
  },
  {
    id: "native-resources",
    severity: "error",
    fixable: "unsafe",
    summary: "In native layout: resources where Dask does not look",
    explanation:
      "Dask 2026.8.0 reads resources only from three nested keys: distributed, worker, resources. A block at the " +
      "root, a dotted key or a capital letter loads without complaint, and the worker advertises nothing. Files named " +
      "dask, distributed or jobqueue, and those in Dask's config directories, are in native layout by default.",
  },
  {
    id: "lowercase-names",
    severity: "warning",
    fixable: "unsafe",
    summary: "Capitals in a worker's resource name, in root layout",
    explanation:
      "Dask 2026.8.0 compares names exactly, and lower-cases those that come from environment variables, so a " +
      "cluster with one spelling is the safest. Triplets, CPU and Memory are exempt, since openYuanrong spells them " +
      "so. The fix renames the resource in every worker and request of the run.",
  },
  {
    id: "memory-thresholds",
    on: WORKER_MEMORY,
    severity: "error",
    fixable: "safe",
    summary: "A memory threshold of the wrong type or range (an error), or out of order (a warning)",
    explanation:
      "Each threshold is a fraction of the worker's memory limit, or false. Dask 2026.8.0 checks neither range nor " +
      "order: with target: 60 it never spills, with pause below spill it stops working before it frees memory, and " +
      "a quoted number crashes its start-up.",
    check: findThresholdFaults,
  },
  {
    id: "wrong-unit",
    on: AMOUNT,
    weak: true,
    severity: "warning",
    summary: "An amount so small or so large that it was meant in another unit",
    explanation:
      "openYuanrong takes cpu in millicores, and memory and HBM in MB, and it does not check the range of a request " +
      "that has a triplet. A name such as memory_gb or cpu_cores states its own unit. An amount that is a thousand " +
      "times off still loads: a request then reserves next to nothing, or a pool seems to hold everything.",
    check: findWrongUnit,
  },
  {
    id: "misplaced-key",
    weak: true,
    severity: "warning",
    summary: "A key such as replicas or nthreads that is indented under resources",
    explanation:
      "Any name may be a resource, so one indent too many turns replicas into a resource of that name, and leaves the " +
      "real key at its default. There is no warning if the key is also written in its own place.",
  },
  {
    id: "card-without-count",
    weak: true,
    severity: "warning",
    summary: "A worker's HBM or streams for a model that it has no count of",
    explanation:
      "A worker's cards are its NPU/<model>/count. HBM under another spelling of the model describes no card, and " +
      "the counted cards are left with no HBM, so a request for a slice of one is unknown.",
  },
  {
    id: "conflicting-amounts",
    severity: "warning",
    summary: "A pool that states its memory or its CPU twice, and differently",
    explanation:
      "Spark and openYuanrong requests take a pool's memory from the first of memory_gb, memory, Memory, memory_mb " +
      "and memory_num that it has, and its CPU from the first of cpu_cores, cpu, CPU and cpu_num. The others are " +
      "ignored. Dask only matches names, so a pool for Dask alone gets no warning, nor does the same figure in bytes.",
  },
  {
    id: "replicas-out-of-bounds",
    severity: "warning",
    summary: "A pool's replicas outside the bounds of its adapt",
    explanation:
      "With adapt, replicas is only the size at the start. The adaptive loop brings the pool within its bounds at " +
      "once, and the pool counts at its maximum, so a figure outside them is never what the cluster has.",
  },
  {
    id: "job-as-pool",
    severity: "warning",
    summary: "A job's YAML file that counts as a pool",
    explanation:
      "YAML with resources at the root is a worker file, and a request in YAML stands under requests. A job that is " +
      "written without that key is never checked, and what it asks for is offered to every other job. The warning " +
      "is for a file whose name or folder says job, task or request, and that has no key which only a pool has.",
  },
  {
    id: "custom-request-path",
    severity: "warning",
    crossFile: true,
    summary: "A path of `customRequests` that matches nothing",
    explanation:
      "A slip in `files`, in `at` or in the key of an amount leaves the project's requests unchecked. A path is " +
      "reported if no file of its entry has it, and a request's key if it is one slip from a key that the entry names.",
  },
];
