// The rules on the names and amounts of resources.
import { convert, unitName, unitOf, usableAmount } from "../amounts.js";
import { AMOUNT, type AmountEntry, ROOT_LAYOUT_OFFER, WRITTEN_POOL, type WrittenPool } from "../topics.js";
import type { Problem, Rule } from "../../model/finding.js";
import type { Pool } from "../../model/pool.js";
import { HOST_NAMES, supplyOf } from "../../model/supply.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { formatNumber, quote } from "../../model/wording.js";
import { type Entry, valueSpan } from "../../value/node.js";

export const lowercaseNames: Rule<Entry> = {
  id: "lowercase-names",
  on: ROOT_LAYOUT_OFFER,
  severity: "warning",
  fixable: "unsafe",
  summary: "Capitals in a worker's resource name, in root layout",
  explanation:
    "Dask 2026.8.0 compares names exactly, and lower-cases those that come from environment variables, so a " +
    "cluster with one spelling is the safest. Triplets, CPU and Memory are exempt, since openYuanrong spells them " +
    "so. The fix renames the resource in every worker and request of the run.",
  check({ name, key }) {
    const to = name.toLowerCase();
    if (to === name || name === "CPU" || name === "Memory") return [];
    return [
      {
        at: key,
        message: `the resource name ${quote(name)} has capitals`,
        help: `write ${quote(to)}, on the workers and in the requests`,
        rename: { from: name, to },
      },
    ];
  },
};

/** The unit that an amount was plainly meant in, if it is not the one that it is taken in. */
function meantUnit({ name, unit, ofHost }: AmountEntry, amount: number): string | undefined {
  if (unit) return amount > (ofHost ? 256 : 64) ? undefined : unit === "MB" ? "gb" : "cores";
  // Cards have had from 8 to 192 GB, and a slice of one is seldom as small as that in MB.
  if (name.endsWith("/HBM"))
    return (amount >= 4 && amount <= 96) || [128, 141, 192].includes(amount) ? "gb" : undefined;
  if (amount >= 8000 && /(mem|memory|ram)[-_ ]gi?b$/i.test(name)) return "mb";
  return amount >= 2000 && amount % 500 === 0 && /^cpu[-_ ]cores$/i.test(name) ? "millicores" : undefined;
}

export const wrongUnit: Rule<AmountEntry> = {
  id: "wrong-unit",
  on: AMOUNT,
  weak: true,
  severity: "warning",
  summary: "An amount so small or so large that it was meant in another unit",
  explanation:
    "openYuanrong takes cpu in millicores, and memory and HBM in MB, and it does not check the range of a request " +
    "that has a triplet. A name such as memory_gb or cpu_cores states its own unit. An amount that is a thousand " +
    "times off still loads: a request then reserves next to nothing, or a pool seems to hold everything.",
  check(entry) {
    const amount = usableAmount(entry.value);
    const meant = amount && meantUnit(entry, amount);
    const unit = meant && unitOf(entry);
    const converted = unit && convert(amount, meant, unit);
    if (!converted) return [];
    const written = formatNumber(amount);
    return [
      {
        at: valueSpan(entry),
        message: `${quote(entry.name)} is in ${unitName(unit)}, so this is ${written} ${unitName(unit)}`,
        help: `if ${written} ${unitName(meant)} was meant, write ${formatNumber(converted)}`,
      },
    ];
  },
};

export const cardWithoutCount: Rule<WrittenPool> = {
  id: "card-without-count",
  on: WRITTEN_POOL,
  weak: true,
  severity: "warning",
  summary: "A worker's HBM or streams for a model that it has no count of",
  explanation:
    "A worker's cards are its NPU/<model>/count. HBM under another spelling of the model describes no card, and " +
    "the counted cards are left with no HBM, so a request for a slice of one is unknown.",
  check({ pool }) {
    if (pool.unknownResources || ![...pool.resources.keys()].some(looksLikeTriplet)) return [];
    const { cards } = supplyOf(pool);
    const counted = cards.filter(({ name }) => pool.resources.has(name));
    return cards
      .filter((card) => !counted.includes(card))
      .map(({ name, vendor, model, at }) => {
        const meant = counted.find((other) => other.vendor === vendor && other.model && other.hbmMB === "unknown");
        return {
          at,
          message: `pool ${quote(pool.name)} has no count of ${quote(model ?? vendor)}, so this describes no card`,
          related: meant && [{ at: meant.at, message: `these cards are ${quote(meant.model ?? vendor)}` }],
          help: meant
            ? `write the model as ${quote(meant.model ?? vendor)}, or add ${quote(name)}`
            : `add ${quote(name)}`,
        };
      });
  },
};

/** A GB may be meant as 1000 MB or as 1024, and three times over in bytes. */
const TOLERANCE = 0.08;

function isClose(a: number, b: number): boolean {
  return Math.abs(a - b) <= TOLERANCE * Math.max(a, b);
}

const NAMES = { cpu: Object.keys(HOST_NAMES.cpu), memory: Object.keys(HOST_NAMES.memory) };

function isRepeated({ resources }: Pool, names: readonly string[]): boolean {
  let count = 0;
  for (const name of names) if (resources.has(name)) count++;
  return count > 1;
}

function* conflicts(pool: Pool, kind: keyof typeof HOST_NAMES): Iterable<Problem> {
  const winner = supplyOf(pool)[kind];
  const written = winner && pool.resources.get(winner.name)?.amount;
  if (!winner || typeof written !== "number") return;
  const unit = kind === "cpu" ? "millicores" : "MB";
  const counted = written * winner.scale;
  for (const [name, scale] of Object.entries(HOST_NAMES[kind])) {
    const { amount, at = pool.at } = pool.resources.get(name) ?? {};
    if (typeof amount !== "number" || amount === written) continue;
    if (isClose(amount * scale, counted) || isClose(amount, counted * 2 ** 20)) continue;
    yield {
      at,
      message: `${quote(name)} is ${formatNumber(amount * scale)} ${unit}, but ${quote(winner.name)} is ${formatNumber(counted)} ${unit}, and that one counts`,
      related: [{ at: winner.at, message: "this counts" }],
      help: `remove one of the two, or write ${formatNumber(counted / scale)}`,
    };
  }
}

export const conflictingAmounts: Rule<WrittenPool> = {
  id: "conflicting-amounts",
  on: WRITTEN_POOL,
  severity: "warning",
  summary: "A pool that states its memory or its CPU twice, and differently",
  explanation:
    "Spark and openYuanrong requests take a pool's memory from the first of memory_gb, memory, Memory, memory_mb " +
    "and memory_num that it has, and its CPU from the first of cpu_cores, cpu, CPU and cpu_num. The others are " +
    "ignored. Dask only matches names, so a pool for Dask alone gets no warning, nor does the same figure in bytes.",
  check({ pool, native }) {
    if (native || pool.engine === "dask" || !(isRepeated(pool, NAMES.cpu) || isRepeated(pool, NAMES.memory))) return [];
    return [...conflicts(pool, "cpu"), ...conflicts(pool, "memory")];
  },
};
