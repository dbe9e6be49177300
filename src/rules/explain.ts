// Says why the nearest pool misses a request, and what to change.
import { whyNative } from "../formats/worker/layout.js";
import type { KnownNeed, Miss, Shortfall } from "../model/assessment.js";
import { deviceKind } from "../model/devices.js";
import type { Problem, Related } from "../model/finding.js";
import { memoized } from "../model/lists.js";
import { decoyFor, hasWorkers, type Pool, type Vendor } from "../model/pool.js";
import {
  type CardNeed,
  type ChipMatcher,
  type HeapSizing,
  type HostNeed,
  type NamedNeed,
  needsOn,
  type Request,
  type Task,
} from "../model/request.js";
import { fold, MOST_CANDIDATES, nearest } from "../model/spelling.js";
import { type CardGroup, type HostSupply, supplyOf } from "../model/supply.js";
import { formatNumber, listOf, quote } from "../model/wording.js";
import { fit } from "../placement/fit/fit.js";
import { amountOf, nameOfNeed, shownAmounts } from "../placement/fit/outcome.js";

/** Why one need of a request is not met. */
interface Explanation {
  readonly label: string;
  readonly related: readonly Related[];
  readonly help: string;
  /** True if the explanation names a typo, which is likelier than any other cause. */
  readonly certain?: boolean;
}

/** An engine's name in prose is its id with a capital, but for openYuanrong's. */
function engineName(id: string): string {
  return id === "yuanrong" ? "openYuanrong" : id.charAt(0).toUpperCase() + id.slice(1);
}

/** `cpu` and `cpu_cores`: the same word, with and without a unit. */
function sameStem(a: string, b: string): boolean {
  const [stemA, stemB] = [a, b].map((name) => name.toLowerCase().split(/[-_ ]/)[0]);
  return stemA === stemB && (fold(a) === stemA || fold(b) === stemB);
}

/** What one worker has of a resource. An amount that is not known may be enough for anything. */
function amountOn(pool: Pool, name: string): number {
  const amount = pool.resources.get(name)?.amount ?? -1;
  return typeof amount === "number" ? amount : Infinity;
}

/** Each name that the pools offer, with the pool that has most of it. Pools with workers come first. */
const namesIn = memoized((pools: readonly Pool[]): ReadonlyMap<string, Pool> => {
  const names = new Map<string, Pool>();
  for (const pool of pools) {
    for (const name of pool.resources.keys()) {
      const best = names.get(name);
      if (!best || (hasWorkers(pool) && (!hasWorkers(best) || amountOn(pool, name) > amountOn(best, name))))
        names.set(name, pool);
    }
  }
  return names;
});

/** A pool's name for a resource as the rules on names want it, so that no advice contradicts theirs. */
export function tidyName(name: string, pool: Pool): string {
  if (name.includes("/") || !pool.freeNames) return name;
  const joined = name.trim().replace(/[-\s]+/g, "_");
  return /^(CPU|Memory)$/.test(name) || whyNative(pool.at.file, "auto") ? joined : joined.toLowerCase();
}

function respell(name: string, offered: string, owner: Pool): string {
  const tidy = tidyName(offered, owner);
  if (tidy === offered) return `ask for ${quote(offered)}`;
  return `write ${quote(tidy)} on pool ${quote(owner.name)}${tidy === name ? "" : " and here"}`;
}

/** openYuanrong finds cards by a triplet, and takes `NPU` or `huawei.com/Ascend910` for a custom resource. */
function explainPlainCards({ name }: NamedNeed, served: readonly Pool[]): Omit<Explanation, "label"> | undefined {
  const vendor = /^(npus?|.*ascend[\w-]*)$/i.test(name) ? "NPU" : /^(.*\/)?gpus?$/i.test(name) ? "GPU" : undefined;
  if (!vendor) return undefined;
  const why = `openYuanrong takes ${quote(name)} for a custom resource, and cards by a triplet`;
  for (const pool of served) {
    const [cards] = cardsOf(pool, vendor);
    if (!cards) continue;
    const triplet = cards.model === null ? `${vendor}/.+/count` : cards.name;
    const related = [{ at: cards.at, message: `pool ${quote(pool.name)} has such cards` }];
    return { related, help: `${why}; ask for ${quote(triplet)}`, certain: true };
  }
  return { related: [], help: `${why}; give a pool "${vendor}/<model>/count", and ask for that` };
}

/** A key of the request, or a bundle's CPU or memory, that has become a resource's name. */
function explainKeyword(name: string, engine: string): string | undefined {
  if (name === "replicas" || name === "duration")
    return `${quote(name)} is a key of the request; move it out, beside "name"`;
  if (engine !== "yuanrong" || (name !== "cpu" && name !== "memory")) return undefined;
  return `here ${quote(name)} is a custom resource; in a bundle write ${name === "cpu" ? `"CPU"` : `"Memory"`}, and elsewhere set it beside the custom resources`;
}

/** The kind of accelerator that a resource counts, under a device plugin's name or a plain one. */
function kindOfResource(name: string): string | undefined {
  return (
    deviceKind(name)?.replace(/^neuron.*/i, "Neuron device") ?? /^([gnt]pu)(?:$|\/)/i.exec(name)?.[1]?.toUpperCase()
  );
}

/** Says so where one kind of accelerator is asked for, and the pools have only another. */
function explainOtherKind(need: KnownNeed, served: readonly Pool[]): Explanation | undefined {
  const wanted = need.kind === "named" ? kindOfResource(need.name) : need.kind === "cards" && need.vendor;
  const devices = wanted
    ? [...namesIn(served)].filter(([one, pool]) => kindOfResource(one) && amountOn(pool, one) > 0)
    : [];
  const [offered, pool] = devices[0] ?? [];
  if (!offered || !pool || devices.some(([one]) => kindOfResource(one) === wanted)) return undefined;
  const kind = kindOfResource(offered);
  return {
    label: `no pool has any ${wanted}`,
    related: [
      { at: pool.resources.get(offered)?.at ?? pool.at, message: `pool ${quote(pool.name)} has ${quote(offered)}` },
    ],
    help: `${wanted}s are not ${kind}s: run it where there are ${wanted}s, or use a build for ${kind}s that asks for ${quote(offered)}`,
    certain: true,
  };
}

function explainMissingName(need: NamedNeed, pool: Pool, served: readonly Pool[], engine: string): Explanation {
  const { name } = need;
  const everywhere = namesIn(served);
  const label = `${everywhere.has(name) ? `pool ${quote(pool.name)} offers no` : "no pool offers"} ${quote(name)}`;
  const decoy = decoyFor(name, pool);
  if (decoy) return { label, related: [{ at: decoy.at, message: decoy.message }], help: decoy.help, certain: true };
  const keyword = explainKeyword(name, engine);
  if (keyword) return { label, related: [], help: keyword, certain: true };
  const plain = engine === "yuanrong" && !everywhere.has(name) && !everywhere.has(name.toLowerCase());
  const cards = plain && explainPlainCards(need, served);
  if (cards) return { label, ...cards };

  const here: string[] = [];
  for (const offered of pool.resources.keys()) if (here.push(offered) === MOST_CANDIDATES) break;
  const misspelt = nearest(name, here) ?? (everywhere.has(name) ? undefined : nearest(name, everywhere.keys()));
  const meant = misspelt ?? here.find((offered) => sameStem(name, offered));
  if (meant !== undefined) {
    const owner = amountOn(pool, meant) >= need.amount ? pool : (everywhere.get(meant) ?? pool);
    const [has, whose] = [amountOn(owner, meant), `pool ${quote(owner.name)}`];
    const isShort = has < need.amount;
    const message = `${whose} ${isShort ? `has ${formatNumber(has)}` : "offers"} ${quote(meant)}`;
    const spell = everywhere.has(name) ? "spell it the same on every pool" : respell(name, meant, owner);
    const raise = isShort ? `; also, give ${whose} ${formatNumber(need.amount)} ${quote(meant)}` : "";
    return {
      label,
      related: [{ at: owner.resources.get(meant)?.at ?? owner.at, message }],
      help: `${engineName(engine)} matches names exactly; ${spell}${raise}`,
      certain: misspelt !== undefined,
    };
  }
  const stocked = here.filter((offered) => amountOn(pool, offered) > 0);
  const offers = stocked.length === 0 ? "no resources" : listOf(stocked.map(quote), "and", 5);
  const implicit = engine === "dask" && /^(cpus?|cores|threads|mem|memory)$/i.test(name);
  const note = implicit ? "threads and memory are not Dask resources by themselves; " : "";
  const even = need.amount === 0 ? " (Dask needs the name even for an amount of 0)" : "";
  const tidy = tidyName(name, pool);
  const added = `add ${quote(tidy)} to a pool's resources${tidy === name ? "" : " and ask for it by that name"}`;
  return {
    label,
    related: [{ at: pool.at, message: `the nearest pool, ${quote(pool.name)}, offers ${offers}` }],
    help: `${note}${added}, or do not ask for it${even}`,
  };
}

interface UnitSlip {
  readonly supply: HostSupply;
  readonly read: string;
  readonly help: string;
}

/** A pool's CPU or memory that is so small that it was plainly meant as cores or GB. */
export function unitSlip(pool: Pool, kind: HostNeed["kind"]): UnitSlip | undefined {
  const supply = supplyOf(pool)[kind];
  const written = supply && pool.resources.get(supply.name)?.amount;
  if (supply?.scale !== 1 || typeof written !== "number" || written === 0) return undefined;
  // Other engines' files have their own units and rules; cpu_num: 1 is openYuanrong's way to keep a master idle.
  if (!pool.freeNames || (supply.name === "cpu_num" && written === 1)) return undefined;
  const amount = formatNumber(written);
  if (kind === "memory") {
    return written > 256 ? undefined : { supply, read: `${amount} MB`, help: `for GB, write memory_gb: ${amount}` };
  }
  if (written >= 300 || written % 50 === 0) return undefined;
  return { supply, read: `${amount} millicores`, help: `for cores, write cpu_cores: ${amount}` };
}

const LONGEST_MODEL = 80;
/** Older NPUs have it in their model, and newer ones do not. */
const BRAND = "Ascend";

/** How a pattern just misses a model, and what would match it. */
function nearMiss(chip: ChipMatcher, model: string): string | undefined {
  const { source } = chip;
  if (chip.literal) return nearest(source, [model]) && `models are matched exactly; write ${quote(model)}`;
  if (model.length > LONGEST_MODEL) return undefined;
  const glob = /(?<![.)\]])\*$/.test(source);
  const text = glob ? source.slice(0, -1) : source.replace(/\$$/, "");
  const starts = Array.from(model, (_, index) => model.slice(0, index + 1));
  if (starts.some((start) => chip.matches(start))) {
    const why = glob
      ? `"*" repeats the character before it, as this is no glob`
      : "a pattern must match the whole model";
    return `${why}; write ${quote(`${text}.*`)}`;
  }
  const printed = "a model is the name that npu-smi info prints";
  if (source.startsWith(BRAND) && chip.matches(BRAND + model))
    return `${printed}, which here has no "${BRAND}"; write ${quote(source.slice(BRAND.length))}`;
  if (model.startsWith(BRAND) && chip.matches(model.slice(BRAND.length)))
    return `${printed}: if that has no "${BRAND}", drop it from the pool, and otherwise write ${quote(BRAND + source)}`;
  if (text !== "" && model.includes(text)) return `a pattern must match the whole model; write ${quote(`.*${text}.*`)}`;
  const literal = text.replace(/\.[*+]$/, "");
  const byCase = literal !== "" && fold(model).includes(fold(literal));
  if (!byCase && nearest(literal, [model]) === undefined) return undefined;
  return `models are matched exactly, letter case included; write ${quote(model)}`;
}

/** A pool's cards of one vendor, without the models of which it has none. */
function cardsOf(pool: Pool, vendor: Vendor): CardGroup[] {
  return supplyOf(pool).cards.filter((group) => group.vendor === vendor && group.count !== 0);
}

/** `carded` are the pools that have any cards of the need's vendor. */
function explainMissingCards(need: CardNeed, pool: Pool, carded: readonly Pool[]): Explanation {
  const { vendor, chip } = need;
  const models = new Map<string, Explanation["related"][number]>();
  for (const owner of carded.includes(pool) ? [pool, ...carded] : carded) {
    for (const { model, at } of cardsOf(owner, vendor)) {
      if (model !== null && !models.has(model))
        models.set(model, { at, message: `pool ${quote(owner.name)} has ${quote(model)}` });
    }
  }
  const elsewhere = [...models.keys()].some((model) => chip.matches(model)) || (models.size === 0 && carded.length > 0);
  const label = `${elsewhere ? `pool ${quote(pool.name)} has no` : "no pool has any"} ${nameOfNeed(need)}`;
  const decoy = decoyFor(`${vendor}/${chip.source}/count`, pool);
  if (decoy) return { label, related: [{ at: decoy.at, message: decoy.message }], help: decoy.help };
  if (elsewhere || models.size === 0) {
    const related = [{ at: pool.at, message: `the nearest pool is ${quote(pool.name)}` }];
    const name = pool.fixedNames ? quote(vendor) : `${vendor}/<model>/count`;
    return { label, related, help: `give a pool such cards, as ${name}, or do not ask for them` };
  }
  for (const [model, line] of models) {
    const help = nearMiss(chip, model);
    if (help) return { label, related: [line], help, certain: true };
  }
  const help = `ask for a model that the cluster has: ${listOf([...models.keys()].map(quote), "or")}`;
  return { label, related: [...models.values()].slice(0, 2), help };
}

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
