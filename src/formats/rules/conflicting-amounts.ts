import type { Problem, Rule } from "../../model/finding.js";
import type { Pool } from "../../model/pool.js";
import { HOST_NAMES, supplyOf } from "../../model/supply.js";
import { formatNumber, quote } from "../../model/wording.js";
import { WRITTEN_POOL, type WrittenPool } from "../topics.js";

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
