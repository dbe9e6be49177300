// Remedies that change the requests.
import type { KnownNeed, ScopedRequest } from "../../model/assessment.js";
import type { Remedy } from "../../model/simulation.js";
import {
  type CardNeed,
  type CardUse,
  type HeapSizing,
  type HostNeed,
  type Need,
  needsOn,
  type Request,
} from "../../model/request.js";
import type { Packing } from "../pack/greedy.js";
import { isGroup, type PackingJob, type PackingProblem } from "../pack/job.js";
import { largestPassing } from "../pack/load.js";
import { amountsBelow, cures, firstCure, leastPassing, type Shortage } from "./shortage.js";

const MOST_REQUESTS = 3;

/** A smaller amount for one need. With a heap, each kind of host works its own amount out from that. */
interface Cut {
  readonly change: (need: KnownNeed) => KnownNeed;
  readonly heapMiB?: number;
}

function memoryWith({ fixedMiB, overhead }: HeapSizing, heapMiB: number): number {
  return heapMiB + fixedMiB + (overhead ? Math.max(Math.floor(overhead.factor * heapMiB), overhead.leastMiB) : 0);
}

function heapCuts({ amount }: HostNeed, sizing: HeapSizing): Cut[] {
  const heap = largestPassing(Math.floor(amount), (heapMiB) => memoryWith(sizing, heapMiB) <= amount);
  const heaps = amountsBelow(Math.ceil(heap / 1024) * 1024, sizing.leastMiB).filter(
    (size) => size < heap && size % (size > 4096 ? 1024 : 256) === 0,
  );
  return heaps.map((heapMiB) => ({
    heapMiB,
    change: (need) => {
      if (need.kind !== "memory") return need;
      const smaller = need.heap ? memoryWith(need.heap, heapMiB) : need.amount - heap + heapMiB;
      return { ...need, amount: smaller, upTo: need.upTo && need.upTo - need.amount + smaller };
    },
  }));
}

function cardCuts({ use }: CardNeed): Cut[] {
  const uses: CardUse[] =
    use.kind === "slice"
      ? amountsBelow(use.hbmMB).map((hbmMB) => ({ ...use, hbmMB }))
      : use.kind === "whole"
        ? amountsBelow(use.count).map((count) => ({ ...use, count }))
        : amountsBelow(use.share).map((share) => ({ ...use, share }));
  return uses.map((smaller) => ({ change: (need) => (need.kind === "cards" ? { ...need, use: smaller } : need) }));
}

/** The round amounts that the user could write for a need, largest first. */
function listCuts(need: Need, { details }: Request): Cut[] {
  if (need.kind === "memory" && need.heap) return heapCuts(need, need.heap);
  if (need.kind === "unknown" || need.origin !== undefined) return [];
  if (need.kind === "cards") return cardCuts(need);
  if (need.amount > Number.MAX_SAFE_INTEGER) return [];
  const tasks = details?.tasksPerExecutor;
  // An executor has whole cores, and keeps enough of everything for one task.
  const least = tasks === undefined ? 0 : need.kind === "memory" ? 512 : need.amount / (Number(tasks) || 1);
  const isWritable = (amount: number): boolean =>
    need.kind !== "cpu" || amount % (tasks !== undefined ? 1000 : amount > 2000 ? 500 : 50) === 0;
  return amountsBelow(need.amount, least)
    .filter(isWritable)
    .map((amount) => ({ change: (own) => (own.kind === "cards" ? own : { ...own, amount, upTo: undefined }) }));
}

/** The smallest cut to each amount of a request that lets everything fit. */
export async function askForLess(shortage: Shortage, { request, served }: ScopedRequest): Promise<Remedy[]> {
  const [task] = request.tasks;
  const [pool] = served;
  if (!task || !pool || isGroup(request) || request.coordinator) return [];
  const remedies: Remedy[] = [];
  for (const [index, need] of needsOn(task, pool).slice(0, 8).entries()) {
    if (need.kind === "unknown") continue;
    const candidates = listCuts(need, request).map(({ change, heapMiB }): Remedy => {
      const changed = (needs: readonly Need[]): Need[] =>
        needs.map((own, at) => (at === index && own.kind === need.kind ? change(own) : own));
      const byHost =
        task.needsByHost &&
        Object.fromEntries(Object.entries(task.needsByHost).map(([host, needs]) => [host, changed(needs)]));
      const smaller = { ...request, tasks: [{ ...task, needs: changed(task.needs), needsByHost: byHost }] };
      return { kind: "ask-for-less", request, smaller, need: change(need), heapMiB };
    });
    remedies.push(...(await firstCure(shortage, candidates)));
  }
  return remedies;
}

/** Keeps what a packing has placed, and as much of a gang as fits beside that. It never drops a coordinator. */
export async function runFewer({ jobs }: PackingProblem, { placed }: Packing, shortage: Shortage): Promise<Remedy[]> {
  const short = jobs.filter((job) => placed.get(job) !== job.units);
  if (short.length > MOST_REQUESTS || short.some(({ request }) => request.coordinator)) return [];
  const counts = new Map(short.map((job) => [job.request, (placed.get(job) ?? 0) * job.copiesPerUnit]));
  const remedy = (): Remedy => ({
    kind: "run-fewer",
    cuts: Array.from(counts, ([request, replicas]) => ({ request, replicas })),
  });
  for (const { request, units, copiesPerUnit } of short.filter(({ allOrNone }) => allOrNone)) {
    const all = units * copiesPerUnit;
    const cut = await leastPassing(all - 1, (fewer) => (counts.set(request, all - fewer), cures(shortage, remedy())));
    counts.set(request, all - (cut ?? all));
  }
  const isGone = ({ request }: PackingJob): boolean => counts.get(request) === 0;
  // A driver with no executors does nothing.
  const idles = ({ request }: PackingJob): boolean =>
    jobs.some((other) => other.request.coordinator && other.request.at === request.at);
  if (jobs.every(isGone) || short.some((job) => isGone(job) && idles(job))) return [];
  // With no gang among the cuts, the verified packing itself confirms them.
  return short.every(({ allOrNone }) => !allOrNone) || (await cures(shortage, remedy())) ? [remedy()] : [];
}
