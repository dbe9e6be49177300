// The one comparison of processes with what they run in. Several rules report it.
import type { Problem } from "../../model/finding.js";
import type { Located } from "../../model/source.js";
import { formatBytes, formatNumber, plural } from "../../model/wording.js";
import type { Enclosure, Use, UsedAmount } from "./topics.js";

interface Measure {
  readonly each: UsedAmount | undefined;
  readonly limit: (limits: Enclosure["limits"]) => Located<number> | undefined;
  readonly show: (amount: number) => string;
  /** What a setting is spelt in. By default, 1. */
  readonly unit?: number;
  /** Half a CPU runs one thread. */
  readonly roundsUp?: boolean;
}

function listMeasures({ cpus, memory, objectStore, share, gpus, devices = new Map() }: Use): Measure[] {
  const count = (noun: string) => (amount: number) => plural(amount, noun);
  const bytes = { limit: ({ memory: limit }: Enclosure["limits"]) => limit, show: formatBytes, unit: 2 ** 20 };
  const percent = (part: number): string => `${formatNumber(part * 100)}% of the memory`;
  return [
    { each: memory, ...bytes },
    { each: objectStore, ...bytes },
    { each: share, limit: (limits) => limits.share, show: percent, unit: 0.01 },
    { each: cpus, limit: (limits) => limits.cpus, show: count("CPU"), roundsUp: true },
    { each: gpus, limit: (limits) => limits.gpus, show: count("GPU") },
    ...Array.from(devices, ([kind, each]): Measure => {
      return { each, limit: (limits) => limits.devices?.get(kind), show: count(kind.replace(/s$/, "")) };
    }),
  ];
}

const WORDING = {
  container: { limit: "the container's limit", raise: "give the container" },
  machine: { limit: "the machine type", raise: "choose a machine with" },
  job: { limit: "the allocation", raise: "ask for" },
};

function compare(use: Use, measure: Measure, within: Enclosure): Problem | undefined {
  const { each, show, unit = 1, roundsUp } = measure;
  const { kind, has, limits, copies, where = "" } = within;
  const limit = measure.limit(limits);
  if (!each || !limit) return undefined;
  const factors = [use.processes, copies].flatMap((factor) => (factor && factor.value > 1 ? factor : []));
  const count = factors.reduce((product, { value }) => product * value, 1);
  const most = roundsUp ? Math.ceil(limit.value) : limit.value;
  // A size that was converted by hand may be a little off, which only a container's limit does not forgive.
  if (each.value * count <= most * (kind === "container" ? 1 + 1e-9 : 1.001)) return undefined;
  const total = show(each.value * count);
  const wanted =
    count > 1
      ? `${count} processes with ${show(each.value)} each may use ${total}`
      : `${each.setting} comes to ${total}`;
  const fitting = Math.floor(most / count / unit + 1e-9);
  const less = fitting > 0 ? `set ${each.setting} to ${(each.spell ?? String)(fitting)}` : undefined;
  const isCapped = count === 1 && kind === "container" && each.cappedBy;
  const raise = each === use.share ? "" : `, or ${WORDING[kind].raise} ${total}${where}`;
  const others = [
    { at: limit.at, message: WORDING[kind].limit },
    ...factors.map(({ at, value }) => ({ at, message: `a factor of ${value}` })),
  ];
  return {
    at: each.at,
    severity: isCapped || each.inferred ? "warning" : undefined,
    message: `${wanted}, but ${has} ${limit.value > 0 ? `only ${show(limit.value)}` : "none"}${where}`,
    related: others.filter(({ at }) => at.start !== each.at.start || at.file !== each.at.file),
    help:
      (isCapped ? `${each.cappedBy} will use ${show(limit.value)}; ` : "") +
      `${less ?? (count > 1 ? "start fewer processes" : "remove it")}${raise}`,
  };
}

/** For each resource, the first of some enclosures that has too little of it. */
export function findExcess(use: Use, ...enclosures: readonly Enclosure[]): Problem[] {
  return listMeasures(use).flatMap(
    (measure) => enclosures.map((within) => compare(use, measure, within)).find(Boolean) ?? [],
  );
}
