import type { KnownNeed, Miss, Shortfall } from "../../model/assessment.js";
import type { Problem, Related } from "../../model/finding.js";
import { hasWorkers, type Pool } from "../../model/pool.js";
import { type HeapSizing, needsOn, type Request, type Task } from "../../model/request.js";
import { supplyOf } from "../../model/supply.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { fit } from "../../placement/fit/fit.js";
import { amountOf, nameOfNeed, shownAmounts } from "../../placement/fit/outcome.js";
import {
  cardsOf,
  explainMissingCards,
  explainMissingName,
  explainOtherKind,
  type Explanation,
  unitSlip,
} from "./missing.js";

/** A JVM's heap is a 32-bit number of MiB. */
const MOST_HEAP_MIB = 2 ** 31 - 1;

/** Advises the largest heap with which the whole stays within `roomMiB`, if one that works does. */
function lowerHeap({ setting, leastMiB, fixedMiB, overhead }: HeapSizing, roomMiB: number): string | undefined {
  let low = 0;
  for (let high = Math.min(Math.floor(roomMiB), MOST_HEAP_MIB); low < high;) {
    const heap = Math.ceil((low + high) / 2);
    const share = overhead ? Math.max(Math.floor(overhead.factor * heap), overhead.leastMiB) : 0;
    if (heap + share + fixedMiB <= roomMiB) low = heap;
    else high = heap - 1;
  }
  return low < leastMiB ? undefined : `lower ${setting} to ${low}m`;
}

type Short = Extract<Shortfall, { kind: "short" }>;

/** Advises the most that a worker surely has room for: what a platform may keep, or a default may forbid, is left out. */
export function askForLess(shortfall: Short, pool: Pool): string | undefined {
  const { need } = shortfall;
  const supply = need.kind === "cpu" || need.kind === "memory" ? supplyOf(pool)[need.kind]?.amount : undefined;
  const limit = need.kind === "memory" ? pool.assumedLimit?.memoryMiB : undefined;
  const sure = Math.min(shortfall.offered, typeof supply === "number" ? supply : Infinity, limit ?? Infinity);
  const { offered } = shownAmounts({ ...shortfall, offered: sure });
  if (need.kind === "memory" && need.heap) return lowerHeap(need.heap, offered);
  return offered > 0 ? `ask for at most ${amountOf(shortfall, offered)}` : undefined;
}

function explainShort(shortfall: Short, pool: Pool, task: Task): Explanation {
  const { need, at, name, part } = shortfall;
  const { asked, offered, gap } = shownAmounts(shortfall);
  const wanted = amountOf(shortfall, asked) + (need.origin ? ` (${need.origin})` : "");
  const slip = need.kind === "cpu" || need.kind === "memory" ? unitSlip(pool, need.kind) : undefined;
  const has = need.kind === "named" ? formatNumber(offered) : amountOf(shortfall, offered);
  const shared = need.kind === "memory" && pool.resources.has("shared_memory_num") && !pool.sharedMemoryInDoubt;
  const { origin, reserved } = pool.resources.get(name) ?? {};
  const offers = `a worker of pool ${quote(pool.name)} has ${has}${shared ? " after its shared memory" : ""}${origin ? ` (${origin})` : ""}`;
  const pooling = part === "HBM" || part === "stream" ? "cards" : pool.replicas > 1 && task.threaded ? "workers" : "";
  const lower = askForLess(shortfall, pool);
  const beyond = shared ? " beyond its shared memory" : reserved ? ` beyond what ${reserved.by} keeps` : "";
  const raise = `give pool ${quote(pool.name)} ${amountOf(shortfall, asked)}${beyond}`;
  return {
    label: `needs ${wanted}: ${gap} short`,
    related: [{ at, message: offers }],
    help: slip
      ? `${quote(name)} of pool ${quote(pool.name)} is read as ${slip.read}; ${slip.help}`
      : `${lower ? `${lower}, or ` : ""}${raise}${pooling ? `; amounts do not add up across ${pooling}` : ""}`,
  };
}

/** A pool whose stated figures meet this one need, and the line that does. */
function meeting(need: KnownNeed, task: Task, served: readonly Pool[]): Related | undefined {
  const alone: Task = { ...task, needs: [need], needsByHost: undefined };
  for (const pool of served) {
    const result = hasWorkers(pool)
      ? fit(alone, pool.assumedLimit ? { ...pool, assumedLimit: undefined } : pool)
      : undefined;
    const take = result?.kind === "fits" ? result.takes[0] : undefined;
    if (!take) continue;
    const at =
      take.kind === "cards" ? take.options.map(({ group }) => group)[0]?.at : pool.resources.get(take.resource)?.at;
    return { at: at ?? pool.at, message: `pool ${quote(pool.name)} has enough ${nameOfNeed(need)}` };
  }
  return undefined;
}

/** Each need is met somewhere, but never on one worker. */
function explainSplit({ task, pool, shortfalls }: Miss, served: readonly Pool[]): Explanation | undefined {
  const lacking = shortfalls.map(({ need }) => need);
  const elsewhere = lacking.map((need) => meeting(need, task, served));
  const [first] = lacking;
  const other =
    elsewhere[0] && served.find((candidate) => candidate !== pool && first && meeting(first, task, [candidate]));
  const lost = other && fit(task, other);
  if (!first || elsewhere.includes(undefined) || lost?.kind !== "short") return undefined;
  const here = lost.shortfalls.map(({ need }) => need);
  const names = listOf([...new Set([...lacking, ...here].map(nameOfNeed))]);
  return {
    label: `${names} are only to be had on different workers`,
    related: [...elsewhere, ...here.map((need) => meeting(need, task, [pool, ...served]))].flatMap(
      (line) => line ?? [],
    ),
    help: `one worker must offer it all: give pool ${quote(pool.name)} enough ${listOf(lacking.map(nameOfNeed))}, or split the request`,
  };
}

function explainOne(
  shortfall: Shortfall,
  { pool, task }: Miss,
  request: Request,
  served: readonly Pool[],
): Explanation {
  const otherKind = !pool.decoys?.length && explainOtherKind(shortfall.need, served);
  if (otherKind) return otherKind;
  if (shortfall.kind === "short") return explainShort(shortfall, pool, task);
  const { need } = shortfall;
  if (need.kind === "named") return explainMissingName(need, pool, served, request.engine);
  const hasCards = (candidate: Pool): boolean => cardsOf(candidate, need.vendor).length > 0;
  return explainMissingCards(need, pool, served.filter(hasCards));
}

const MOST_EXPLAINED = 4;

/** Says what the nearest pool lacks, and what to change. */
export function explainMiss(miss: Miss, request: Request, served: readonly Pool[]): Omit<Problem, "message"> {
  const { pool, task } = miss;
  const shortfalls = miss.shortfalls
    .toSorted((a, b) => Number(b.kind === "missing") - Number(a.kind === "missing"))
    .slice(0, MOST_EXPLAINED);
  const [first, ...rest] = shortfalls.map((shortfall) => ({
    at: shortfall.need.at,
    ...explainOne(shortfall, miss, request, served),
  }));
  const addWorkers = `raise ${pool.adapt ? "the maximum" : "the replicas"} of pool ${quote(pool.name)} above 0`;
  if (!first) {
    return {
      at: request.at,
      related: [{ at: pool.adapt?.at ?? pool.at, message: `pool ${quote(pool.name)} would fit, but has no workers` }],
      help: addWorkers,
    };
  }
  const split = !first.certain && needsOn(task, pool).length > 1 && explainSplit({ ...miss, shortfalls }, served);
  const steps = (helps: readonly string[]): string =>
    [...new Set(helps), ...(hasWorkers(pool) ? [] : [addWorkers])].join("; also, ");
  if (split) return { at: first.at, ...split, help: steps([split.help]) };
  return {
    at: first.at,
    label: first.label,
    related: [
      ...rest.map(({ at, label }) => ({ at, message: label })),
      ...[first, ...rest].flatMap((one) => one.related),
    ],
    help: steps([first, ...rest].map(({ help }) => help)),
  };
}
