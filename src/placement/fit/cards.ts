// Which of a worker's cards meet a need, and how several needs lie on them. Cards do not pool: a share lies on one card.
import type { Shortfall } from "../../model/assessment.js";
import { append, lowest, sum } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import type { CardNeed, CardUse } from "../../model/request.js";
import { type CardGroup, supplyOf } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import { largestPassing, type Meter } from "../search.js";
import { timesWithin, TOLERANCE } from "./division.js";
import { type Doubt, inDoubt, unusableAmount } from "./outcome.js";

/** One way to meet a need: a share, and some streams, of each of some cards of a group. A whole card is a share of 1. */
interface CardOption {
  readonly group: CardGroup;
  readonly cards: number;
  readonly share: number;
  readonly streams: number;
}

/** The ways in which a worker's cards can meet a need. */
export interface CardChoice {
  readonly kind: "cards";
  readonly need: CardNeed;
  readonly options: readonly CardOption[];
  /** Other groups may do too. */
  readonly doubtful: boolean;
}

export function optionOn(group: CardGroup, use: CardUse): CardOption {
  if (use.kind === "whole") return { group, cards: use.count, share: 1, streams: 0 };
  if (use.kind === "share") return { group, cards: 1, share: use.share, streams: 0 };
  return { group, cards: 1, share: use.streams > 1 ? 1 : use.hbmMB / Number(group.hbmMB), streams: use.streams };
}

function judgeGroup(need: CardNeed, group: CardGroup, pool: Pool): Shortfall | Doubt | undefined {
  const { use } = need;
  const measures = [
    ["count", use.kind === "whole" ? use.count : 1, group.count],
    ["HBM", use.kind === "slice" && use.hbmMB, group.hbmMB],
    ["stream", use.kind === "slice" && use.streams, group.streams],
  ] as const;
  let doubt: Doubt | undefined;
  for (const [part, asked, offered] of measures) {
    if (asked === false) continue;
    const name = group.model === null || pool.cardModel ? group.name : `${group.vendor}/${group.model}/${part}`;
    const at = pool.resources.get(name)?.at ?? group.at;
    if (offered === "unknown")
      doubt ??= inDoubt(`pool ${quote(pool.name)} does not state the ${part} of its ${group.vendor}s`);
    else if (typeof offered !== "number") doubt = unusableAmount(pool, name);
    else if (timesWithin(offered, asked) < 1) return { kind: "short", need, part, name, asked, offered, at };
  }
  return doubt;
}

/** Which of a worker's cards meet a need. One copy takes its cards from one model. */
export function chooseCards(need: CardNeed, pool: Pool): CardChoice | Shortfall | Doubt {
  const { vendor, chip, use } = need;
  const options: CardOption[] = [];
  const undetected = pool.unknownCards?.[vendor];
  let doubt = undetected ? inDoubt(undetected) : undefined;
  let shortfall: Shortfall = { kind: "missing", need };
  for (const group of supplyOf(pool).cards) {
    const matches =
      group.vendor === vendor && (group.model === null ? chip.matchesAll || undefined : chip.matches(group.model));
    if (matches === false) continue;
    const fault = judgeGroup(need, group, pool);
    if (fault?.kind === "short") {
      if (shortfall.kind !== "short" || fault.offered / fault.asked > shortfall.offered / shortfall.asked)
        shortfall = fault;
    } else if (matches === undefined) {
      doubt ??= inDoubt(
        group.model === null
          ? `pool ${quote(pool.name)} does not name the model of its ${vendor}s`
          : `whether ${quote(chip.source)} matches ${quote(group.model)} could not be decided`,
      );
    } else if (!fault) options.push(optionOn(group, use));
    else if (fault.kind !== "missing") doubt = fault;
  }
  return options.length > 0 ? { kind: "cards", need, options, doubtful: doubt !== undefined } : (doubt ?? shortfall);
}

export interface CardDemand {
  readonly count: number;
  readonly options: readonly CardOption[];
}

/** Consecutive cards of a group, each of which serves `each` copies of a demand. */
export interface CardSlot {
  readonly option: CardOption;
  readonly card: number;
  readonly cards: number;
  readonly each: number;
}

/** One worker's cards: runs of consecutive ones, with the share and the streams that are free on each. */
export type CardRack = (CardOption & { readonly card: number })[];

export function emptyRack(groups: Iterable<CardGroup>): CardRack {
  return Array.from(groups, (group) => ({
    group,
    card: 0,
    cards: Number(group.count) || 0,
    share: 1,
    streams: Number(group.streams) || 0,
  }));
}

/** Puts up to `wanted` copies on the first cards of one run, equally many on each. */
function takeFromRun(rack: CardRack, index: number, option: CardOption, wanted: number): CardSlot | undefined {
  const run = rack[index];
  if (run?.group !== option.group || run.cards < option.cards) return undefined;
  const each = Math.min(wanted, timesWithin(run.share + 1e-13, option.share), timesWithin(run.streams, option.streams));
  if (each < 1) return undefined;
  const { group, card } = run;
  const cards = Math.min(Math.floor(run.cards / option.cards), Math.floor(wanted / each)) * option.cards;
  rack[index] = {
    group,
    card,
    cards,
    share: run.share - each * option.share,
    streams: run.streams - each * option.streams,
  };
  if (cards < run.cards) rack.splice(index + 1, 0, { ...run, card: card + cards, cards: run.cards - cards });
  return { option, card, cards, each };
}

/** First fit. Adds to `slots`, and returns how many copies found no card. */
export function takeCards(rack: CardRack, { count, options }: CardDemand, slots: CardSlot[] = []): number {
  let left = count;
  for (const option of options) {
    for (let index = 0; left > 0 && index < rack.length; index++) {
      const slot = takeFromRun(rack, index, option, left);
      if (slot && slots.push(slot)) left -= (slot.cards / option.cards) * slot.each;
    }
  }
  return left;
}

export const leastCardsOf = ({ options }: Pick<CardDemand, "options">): number =>
  lowest(options, ({ cards, share }) => cards * share);

type Layout = Map<CardDemand, CardSlot[]>;

const MOST_SEARCHED = 200;
const MOST_NODES = 20_000;

/** Tries every card for every copy. */
function searchLayout(start: CardRack, demands: readonly CardDemand[], meter: Meter): Layout | "full" | "undecided" {
  const copies = demands.flatMap((demand) => new Array<CardDemand>(demand.count).fill(demand));
  const rests = copies.map((_, depth) => sum(copies.slice(depth), leastCardsOf));
  const smallest = lowest(demands, ({ options }) => lowest(options, ({ share }) => share));
  const layout: Layout = new Map();
  const failed = new Set<string>();
  const step = (depth: number, before: CardRack): boolean => {
    const demand = copies[depth];
    if (!demand) return true;
    // Cards that can take nothing more make no difference to what follows.
    const open = before.filter(({ share }) => share >= smallest - TOLERANCE);
    if ((rests[depth] ?? 0) > sum(open, ({ cards, share }) => cards * share) + 1e-6) return false;
    const loads = open.map(
      ({ group, cards, share, streams }) => `${group.name} ${cards} ${Math.round(share * 1e12)} ${streams}`,
    );
    const state = `${depth} ${loads.toSorted().join()}`;
    if (failed.has(state) || failed.add(state).size > MOST_NODES) return false;
    return demand.options.some((option) =>
      loads.some((load, index) => {
        const rack = [...open];
        const slot = loads.indexOf(load) === index && takeFromRun(rack, index, option, 1);
        if (!slot || !step(depth + 1, rack)) return false;
        append(layout, demand, slot);
        return true;
      }),
    );
  };
  const found = step(0, start);
  meter.steps += failed.size * 500;
  return found ? layout : failed.size > MOST_NODES ? "undecided" : "full";
}

export const describeOptions = ({ options }: CardDemand): string =>
  options.map(({ group, cards, share, streams }) => `${group.name} ${cards} ${share} ${streams}`).join();

/** Whether first fit is as good as any layout: the demands are all alike, or none has a choice and all shares are alike. */
function isPlain(demands: readonly CardDemand[]): boolean {
  const areAlike = (some: readonly CardDemand[]): boolean => new Set(some.map(describeOptions)).size <= 1;
  const shares = demands.filter(({ options }) => options[0]?.share !== 1);
  return areAlike(demands) || (demands.every(({ options }) => options.length === 1) && areAlike(shares));
}

/** Gives each demand its cards on one worker. */
export function layOutCards(demands: readonly CardDemand[], meter: Meter): Layout | "full" | "undecided" {
  meter.steps += 100 + demands.length * 100;
  const ordered = demands.toSorted((a, b) => a.options.length - b.options.length || leastCardsOf(b) - leastCardsOf(a));
  const groups = new Set<CardGroup>();
  for (const { options } of demands) for (const { group } of options) groups.add(group);
  const rack = emptyRack(groups);
  const layout: Layout = new Map(ordered.map((demand) => [demand, []]));
  if (ordered.every((demand) => takeCards(rack, demand, layout.get(demand)) === 0)) return layout;
  const overflows = (some: readonly CardGroup[]): boolean => {
    const bound = demands.filter(({ options }) => options.every(({ group }) => some.includes(group)));
    return (
      sum(bound, (demand) => demand.count * leastCardsOf(demand)) >
      sum(some, ({ count }) => Number(count)) * (1 + TOLERANCE)
    );
  };
  if (overflows([...groups]) || [...groups].some((group) => overflows([group])) || isPlain(ordered)) return "full";
  return sum(ordered, ({ count }) => count) > MOST_SEARCHED
    ? "undecided"
    : searchLayout(emptyRack(groups), ordered, meter);
}

/** Copies that a worker's cards take. It is a lower bound, and not `exact`, if the search for a layout gave up. */
export function copiesOnCards(choices: readonly CardChoice[]): { copies: number; exact: boolean } {
  const alone = ({ group, cards, share, streams }: CardOption): number =>
    Math.floor(Number(group.count) / cards) *
    Math.min(timesWithin(1, share), timesWithin(Number(group.streams) || 0, streams));
  const most = lowest(choices, ({ options }) => sum(options, alone));
  let exact = true;
  const fits = (count: number): boolean => {
    const layout = layOutCards(
      choices.map(({ options }) => ({ count, options })),
      { steps: 0, undecided: 0 },
    );
    if (typeof layout === "string") exact = layout === "full";
    return typeof layout !== "string";
  };
  return { copies: choices.length > 1 ? largestPassing(most, fits) : most, exact };
}
