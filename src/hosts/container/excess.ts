// The one comparison of processes, containers and pods with what they are inside. Several rules report it.
import type { Problem } from "../../model/finding.js";
import type { Located } from "../../model/source.js";
import { formatBytes, formatNumber, plural } from "../../model/wording.js";
import type { Enclosure, Use, UsedAmount } from "./topics.js";

interface Measure {
  readonly each: UsedAmount | undefined;
  readonly limit: (limits: Enclosure["limits"]) => Located<number> | undefined;
  /** The most that any one machine has, if that is known. */
  readonly largest?: number | undefined;
  readonly show: (amount: number) => string;
  /** What a setting is spelt in. By default, 1. */
  readonly unit?: number;
  /** Half a CPU runs one thread. */
  readonly roundsUp?: boolean;
}

/** The most that a type of tables/machines.json has. Servers with GPUs that people own have more CPUs than the clouds'. */
export const LARGEST = {
  any: { cpus: 1920, memoryMiB: 32 * 2 ** 20, gpus: 16 },
  withGpus: { cpus: 768, memoryMiB: 4 * 2 ** 20, gpus: 16 },
};
/** The table counts only GPUs. These are the Atlas 800T A3, a TPU host, a Gaudi server and AWS's trn2.48xlarge. */
const MOST_DEVICES = new Map(
  Object.entries({ NPU: 16, TPU: 8, HPU: 8, "Neuron device": 16, neuron_cores: 128, accelerator: 128 }),
);

function listMeasures({ cpus, memory, objectStore, share, gpus, devices = new Map() }: Use): Measure[] {
  const largest = gpus?.value ? LARGEST.withGpus : LARGEST.any;
  const count = (noun: string) => (amount: number) => plural(amount, noun);
  const bytes = { largest: largest.memoryMiB * 2 ** 20, show: formatBytes, unit: 2 ** 20 };
  const percent = (part: number): string => `${formatNumber(part * 100)}% of the memory`;
  return [
    ...[memory, objectStore].map((each): Measure => ({ each, limit: (limits) => limits.memory, ...bytes })),
    { each: share, limit: (limits) => limits.share, show: percent, unit: 0.01 },
    { each: cpus, limit: (limits) => limits.cpus, largest: largest.cpus, show: count("CPU"), roundsUp: true },
    { each: gpus, limit: (limits) => limits.gpus, largest: largest.gpus, show: count("GPU") },
    ...Array.from(devices, ([kind, each]): Measure => {
      const show = count(kind.replace(/s$/, ""));
      return { each, limit: (limits) => limits.devices?.get(kind), largest: MOST_DEVICES.get(kind), show };
    }),
  ];
}

/**
 * A size that was converted by hand may be a little off, which only a limit does not forgive. A node offers less than
 * its machine has, and a limit of the whole machine is no slip.
 */
const KINDS = {
  container: { limit: "the container's limit", raise: "give the container", slack: 1 + 1e-9 },
  pod: { limit: "the pod's own amount", raise: "give the pod", slack: 1 + 1e-9 },
  node: { limit: "the node", raise: "add a node with", slack: 1.5 },
  machine: { limit: "the machine type", raise: "choose a machine with", slack: 1.001 },
  job: { limit: "the allocation", raise: "ask for", slack: 1.001 },
};

function compare(use: Use, measure: Measure, within: Enclosure): Problem | undefined {
  const { each, show, unit = 1, roundsUp } = measure;
  const { kind, has, limits, copies, where = "" } = within;
  const limit = measure.limit(limits);
  if (!each || !limit) return undefined;
  const factors = [use.processes, copies].flatMap((factor) => (factor && factor.value > 1 ? factor : []));
  const count = factors.reduce((product, { value }) => product * value, 1);
  const most = roundsUp && kind !== "pod" ? Math.ceil(limit.value) : limit.value;
  if (each.value * count <= most * KINDS[kind].slack) return undefined;
  const total = show(each.value * count);
  const wanted =
    count > 1
      ? `${count} processes with ${show(each.value)} each may use ${total}`
      : `${each.setting} comes to ${total}`;
  const fitting = Math.floor(most / count / unit + 1e-9);
  const less = fitting > 0 ? `set ${each.setting} to ${(each.spell ?? String)(fitting)}` : undefined;
  const isCapped = count === 1 && kind === "container" && each.cappedBy;
  const raise = each === use.share ? "" : `, or ${KINDS[kind].raise} ${total}${where}`;
  const others = [
    { at: limit.at, message: KINDS[kind].limit },
    ...factors.map(({ at, value }) => ({ at, message: `a factor of ${value}` })),
  ];
  return {
    at: each.at,
    severity: isCapped || each.inferred ? "warning" : undefined,
    message: `${wanted}, but ${has} ${limit.value > 0 ? `only ${show(limit.value)}` : "none"}${where}`,
    related: others.filter(({ at }) => at.start !== each.at.start || at.file !== each.at.file),
    help:
      (isCapped ? `${each.cappedBy} will use ${show(limit.value)}; ` : "") +
      `${less ?? (count > 1 ? "start fewer processes" : kind === "pod" ? "lower it" : "remove it")}${raise}`,
  };
}

/** For each resource, the first of some enclosures that has too little of it. */
export function findExcess(use: Use, ...enclosures: readonly Enclosure[]): Problem[] {
  return listMeasures(use).flatMap(
    (measure) => enclosures.map((within) => compare(use, measure, within)).find(Boolean) ?? [],
  );
}

const GIB = 2 ** 30;

/** `cpu: 500` for `500m`, and `512Gi` for `512Mi`, may fit a machine, and then show beside the other amount. */
function findDisproportion({ cpus, memory, gpus, devices, isMatched }: Use): Problem[] {
  if (!cpus?.value || !memory?.value || memory.value < 2 ** 20) return [];
  const [cores, size] = [plural(cpus.value, "CPU"), `${formatBytes(memory.value)} of memory`];
  const perCpu = memory.value / Math.max(1, cpus.value);
  const describe = (large: UsedAmount, other: UsedAmount, label: string, beside: string): Problem => ({
    at: large.at,
    message: `this is out of all proportion to the ${large === cpus ? "memory" : "CPUs"} beside it`,
    label: `it comes to ${label}`,
    related: [{ at: other.at, message: beside }],
    help: "check both numbers and their units",
  });
  if (cpus.value >= 100 && perCpu < GIB / (isMatched ? 4 : 16)) return [describe(cpus, memory, cores, size)];
  // A model is loaded through the memory beside its accelerators.
  const isPlain = isMatched && !gpus && !devices?.size;
  return isPlain && perCpu >= 250 * GIB ? [describe(memory, cpus, size, cores)] : [];
}

/** The sizes that no machine has. The amount is in the label, so that readers which sum it differently make one finding. */
export function findOversize(use: Use): Problem[] {
  const count = use.processes?.value || 1;
  const problems = listMeasures(use).flatMap(({ each, largest = Infinity, show }) => {
    if (!each || !(each.value * count > largest)) return [];
    const machine = use.gpus?.value && each !== use.gpus ? "machine with GPUs" : "machine";
    return {
      at: each.at,
      message: `this is more than the ${show(largest)} of the largest ${machine}`,
      label: `${count > 1 ? `${count} processes come` : "it comes"} to ${show(each.value * count)}`,
      help: "check the number and its unit; it is for one machine, and not for the whole cluster",
    };
  });
  return problems.length > 0 ? problems : findDisproportion(use);
}
