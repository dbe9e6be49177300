import type { Miss, Shortfall } from "../../model/assessment.js";
import { highest, sum } from "../../model/lists.js";
import { decoyFor, mostWorkers, offerOf, type Pool } from "../../model/pool.js";
import { type HostNeed, type NamedNeed, needsOn, type Task } from "../../model/request.js";
import { nearest } from "../../model/spelling.js";
import { supplyOf } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import { type CardChoice, chooseCards, copiesOnCards } from "./cards.js";
import { timesSubtracted, timesWithin } from "./division.js";
import { type Doubt, doubtAboutResources, inDoubt, nameOfNeed, unusableAmount } from "./outcome.js";

/** What one copy takes of one of the pool's resources, in that resource's own unit. */
interface AmountTake {
  readonly kind: "amount";
  readonly need: NamedNeed | HostNeed;
  readonly resource: string;
  readonly amount: number;
  /** What one worker has of it for this need. */
  readonly total: number;
  /** The amount or the total may turn out larger. */
  readonly doubtful: boolean;
  /** Copies that it would then allow. */
  readonly atBest?: number;
}

export type Take = AmountTake | CardChoice;

/** One copy of a task on one empty worker. */
export type Fit =
  | {
      readonly kind: "fits";
      /** Copies that the worker runs at once; Infinity if nothing limits them. */
      readonly perWorker: number;
      /** This is false if `perWorker` rests on something unknown. */
      readonly exact: boolean;
      /** The most that `perWorker` could then turn out to be. */
      readonly perWorkerAtBest: number;
      readonly takes: readonly Take[];
      /** Needs that the pool states no figure for. */
      readonly unchecked: readonly HostNeed[];
    }
  | { readonly kind: "short"; readonly shortfalls: readonly Shortfall[] }
  | Doubt;

function unreadAmount(pool: Pool, name: string, amount: string): Doubt {
  if (amount !== "unknown") return unusableAmount(pool, name);
  const { why } = pool.resources.get(name) ?? {};
  if (why) return inDoubt(`pool ${quote(pool.name)}: ${why}`);
  return inDoubt(`the ${quote(name)} of pool ${quote(pool.name)} cannot be read statically`);
}

function takeNamed(need: NamedNeed, pool: Pool, threaded: boolean): AmountTake | Shortfall | Doubt {
  const { name, amount } = need;
  const offer = offerOf(pool, name);
  if (!offer) return { kind: "missing", need };
  const total = offer.amount;
  if (typeof total !== "number") return unreadAmount(pool, name, total);
  if (threaded ? total < amount : timesWithin(total, amount) < 1) {
    return { kind: "short", need, name, at: offer.at, asked: amount, offered: total };
  }
  return { kind: "amount", need, resource: name, amount, total, doubtful: false };
}

/** A core and a GB: all that is certain of a node that detects its own size. */
const ON_ANY_MACHINE = { cpu: 1000, memory: 1024 } as const;

function detectsLate(need: HostNeed, { name }: Pool): Doubt {
  return inDoubt(`pool ${quote(name)} detects its ${nameOfNeed(need)} only when it starts`);
}

function takeHost(need: HostNeed, pool: Pool): AmountTake | Shortfall | Doubt | undefined {
  const supply = supplyOf(pool)[need.kind];
  if (!supply && pool.sharedMemoryInDoubt && need.amount > ON_ANY_MACHINE[need.kind]) return detectsLate(need, pool);
  if (!supply) return doubtAboutResources(pool);
  const { name, at, scale, amount: least } = supply;
  if (typeof least !== "number") {
    if (!pool.resources.get(name)?.detected) return unreadAmount(pool, name, least);
    const [amount, total] = [(need.upTo ?? need.amount) / scale, ON_ANY_MACHINE[need.kind] / scale];
    if (amount > total) return detectsLate(need, pool);
    return { kind: "amount", need, resource: name, amount, total, doubtful: true };
  }
  const most = supply.upTo ?? least;
  if (most < (need.toStart ?? 0)) return { kind: "short", need, name, at, asked: need.toStart ?? 0, offered: most };
  const largest = need.upTo ?? need.amount;
  const [surely, atBest] = [timesWithin(least, largest), timesWithin(most, need.amount)];
  if (atBest < 1) return { kind: "short", need, name, at, asked: need.amount, offered: most };
  if (surely < 1) {
    const keeper = pool.resources.get(name)?.reserved?.by;
    const freed = keeper ? `${keeper} keeps little of the machine` : "its shared memory is not set aside";
    const cause = most > least ? freed : "the request is as small as it can be";
    return inDoubt(`it fits pool ${quote(pool.name)} only if ${cause}`);
  }
  const doubtful = surely !== atBest;
  return { kind: "amount", need, resource: name, amount: largest / scale, total: least / scale, doubtful, atBest };
}

function aboveAssumedLimit({ kind, amount, upTo = amount }: HostNeed, { assumedLimit }: Pool): Doubt | undefined {
  if (kind !== "memory" || !assumedLimit || upTo <= assumedLimit.memoryMiB) return undefined;
  return inDoubt(`${assumedLimit.reason} is below its ${upTo} MiB`);
}

/** Whether one worker of a pool can run a task, and how many copies. Nothing pools across workers. */
export function fit(task: Task, pool: Pool): Fit {
  const result = fitOneForm(task, pool);
  if (!pool.forms) return result;
  const each = pool.forms.map((form) => fitOneForm(task, form));
  if (result.kind === "fits" && each.every(({ kind }) => kind === "fits"))
    return { ...result, exact: false, perWorkerAtBest: Infinity };
  const failing = pool.forms.find((_, index) => each[index]?.kind === "short");
  if (!failing) return each.find(({ kind }) => kind !== "fits") ?? result;
  if (each.every(({ kind }) => kind === "short")) return fitOneForm(task, failing);
  return inDoubt(`it does not fit pool ${quote(pool.name)} with ${failing.form}`);
}

function fitOneForm(task: Task, pool: Pool): Fit {
  const threaded = task.threaded === true;
  const takes: Take[] = [];
  const shortfalls: Shortfall[] = [];
  const unchecked: HostNeed[] = [];
  let doubt: Doubt | undefined;
  let perWorker = task.mostPerWorker ?? Infinity;
  let atBest = perWorker;
  for (const need of needsOn(task, pool)) {
    let take;
    if (need.kind === "named") take = takeNamed(need, pool, threaded);
    else if (need.kind === "cards") take = chooseCards(need, pool);
    else if (need.kind === "unknown") take = inDoubt(need.reason);
    else {
      take = takeHost(need, pool);
      if (take?.kind !== "short" && take?.kind !== "invalid") take = aboveAssumedLimit(need, pool) ?? take;
      if (!take) unchecked.push(need);
    }
    if (take?.kind === "amount") {
      const times = (threaded ? timesSubtracted : timesWithin)(take.total, take.amount);
      perWorker = Math.min(perWorker, times);
      atBest = Math.min(atBest, take.doubtful ? (take.atBest ?? Infinity) : times);
    }
    if (take?.kind === "amount" || take?.kind === "cards") takes.push(take);
    else if (take?.kind === "missing" || take?.kind === "short") shortfalls.push(take);
    else if (take && doubt?.kind !== "invalid") doubt = take;
  }
  const cards = takes.filter((take) => take.kind === "cards");
  if (cards[0] && shortfalls.length === 0) {
    const { copies, exact } = copiesOnCards(cards);
    perWorker = Math.min(perWorker, copies);
    if (exact && !cards.some(({ doubtful }) => doubtful)) atBest = Math.min(atBest, copies);
    if (copies === 0 && exact) shortfalls.push(competingCards(cards, cards[0]));
    else if (copies === 0) doubt ??= inDoubt("its cards can be chosen in too many ways");
  }
  if (shortfalls.length > 0) return doubtAboutResources(pool) ?? { kind: "short", shortfalls };
  if (doubt) return doubt;
  if (threaded && typeof pool.nthreads === "number") {
    perWorker = Math.min(perWorker, pool.nthreads);
    atBest = Math.min(atBest, pool.nthreads);
  }
  const exact = atBest <= perWorker && !(threaded && pool.nthreads === "unknown" && perWorker > 1);
  return { kind: "fits", perWorker, exact, perWorkerAtBest: atBest, takes, unchecked };
}

/** Needs that each fit a worker's cards, but not together. */
function competingCards(choices: readonly CardChoice[], first: CardChoice): Shortfall {
  const overlaps = (a: CardChoice, b: CardChoice): boolean =>
    a !== b && a.options.some(({ group }) => b.options.some((option) => option.group === group));
  const rivals = choices.filter((choice) => choices.some((other) => overlaps(choice, other)));
  const { need, options } = rivals[0] ?? first;
  const asked = sum(rivals, ({ need: { use } }) => (use.kind === "whole" ? use.count : 1));
  const offered = highest(options, ({ group }) => Number(group.count));
  const { name, at } = options[0]?.group ?? { name: need.vendor, at: need.at };
  return { kind: "short", need: { ...need, origin: "its triplets together" }, part: "count", name, at, asked, offered };
}

/** Too little of a resource is nearer than a misspelt one, which is nearer than an amount of 0, and that than none. */
function distance(shortfall: Shortfall, pool: Pool, spelling: boolean): number {
  if (shortfall.kind === "short") return shortfall.offered > 0 ? 2 - shortfall.offered / shortfall.asked : 2.75;
  const { need } = shortfall;
  if (need.kind === "cards")
    return supplyOf(pool).cards.some(({ vendor, count }) => vendor === need.vendor && count !== 0) ? 2.5 : 4;
  const meant = spelling ? nearest(need.name, pool.resources.keys()) : undefined;
  if (meant !== undefined) {
    const amount = pool.resources.get(meant)?.amount;
    return typeof amount !== "number" || amount >= need.amount ? 2.25 : amount > 0 ? 2.4 : 2.9;
  }
  return decoyFor(need.name, pool) ? 3 : 4;
}

/** Comparing spellings is slow, so in a very large cluster only the first pools get it. */
const MOST_SPELT = 200;

export function nearestMiss(task: Task, pools: readonly Pool[]): Miss | undefined {
  let best: Miss | undefined;
  let least = Infinity;
  for (const [index, pool] of pools.entries()) {
    const result = fit(task, pool);
    const shortfalls = result.kind === "short" ? result.shortfalls : [];
    let total = mostWorkers(pool) === 0 ? 0.5 : 0;
    for (const shortfall of shortfalls)
      total += distance(shortfall, pool, index * shortfalls.length < MOST_SPELT && shortfalls.length < MOST_SPELT);
    if (total < least) {
      best = { task, pool, shortfalls };
      least = total;
    }
  }
  return best;
}
