import type { CardGroup } from "../../model/supply.js";
import { timesWithin, TOLERANCE } from "../fit/division.js";
import type { Meter } from "./meter.js";

/** One way to meet a need: whole cards of a group, or a share and some streams of one of its cards. */
export interface CardOption {
  readonly group: number;
  readonly whole: number;
  readonly share: number;
  readonly streams: number;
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

/** Consecutive shared cards that are equally full. */
interface Shared {
  readonly group: number;
  readonly card: number;
  readonly cards: number;
  readonly share: number;
  readonly streams: number;
}

const MOST_SEARCHED = 200;
const MOST_NODES = 20_000;

const cardsIn = (group: CardGroup | undefined): number => Number(group?.count) || 0;
const sizeOf = ({ options: [first] }: CardDemand): number => (first ? first.whole + first.share : 0);

function roomOn(card: Shared, option: CardOption, groups: readonly CardGroup[]): number {
  if (card.group !== option.group) return 0;
  const streams = Number(groups[card.group]?.streams) - card.streams;
  return Math.min(timesWithin(1 - card.share + 1e-13, option.share), timesWithin(streams, option.streams));
}

function loaded(card: Shared, { share, streams }: CardOption, each: number): Shared {
  return {
    group: card.group,
    card: card.card,
    cards: card.cards,
    share: card.share + each * share,
    streams: card.streams + each * streams,
  };
}

function firstFit(groups: readonly CardGroup[], demands: readonly CardDemand[]): CardSlot[][] | undefined {
  const opened = groups.map(() => 0);
  const shared: Shared[] = [];
  const layout: CardSlot[][] = [];
  for (const demand of demands) {
    const slots: CardSlot[] = [];
    let left = demand.count;
    for (const option of demand.options) {
      const { group, whole } = option;
      const card = opened[group] ?? 0;
      const unopened = cardsIn(groups[group]) - card;
      if (whole > 0) {
        const copies = Math.min(left, Math.floor(unopened / whole));
        if (copies > 0) slots.push({ option, card, cards: copies * whole, each: 1 });
        opened[group] = card + copies * whole;
        left -= copies;
        continue;
      }
      if (unopened > 0) shared.push({ group, card, cards: unopened, share: 0, streams: 0 });
      for (let index = 0, run; left > 0 && (run = shared[index]); index++) {
        const each = Math.min(left, roomOn(run, option, groups));
        if (each < 1) continue;
        const cards = Math.min(run.cards, Math.floor(left / each));
        const rest = cards < run.cards ? [{ ...run, card: run.card + cards, cards: run.cards - cards }] : [];
        shared.splice(index, 1, loaded({ ...run, cards }, option, each), ...rest);
        slots.push({ option, card: run.card, cards, each });
        left -= cards * each;
      }
      const last = shared.at(-1);
      const untouched = last?.share === 0 && last.streams === 0 ? shared.pop() : undefined;
      opened[group] = untouched?.card ?? cardsIn(groups[group]);
    }
    if (left > 0) return undefined;
    layout.push(slots);
  }
  return layout;
}

function search(
  groups: readonly CardGroup[],
  demands: readonly CardDemand[],
  meter: Meter,
): CardSlot[][] | "full" | "undecided" {
  const units = demands.flatMap(({ count, options }, demand) =>
    Array.from({ length: count }, () => ({ demand, options })),
  );
  const layout = demands.map((): CardSlot[] => []);
  const failed = new Set<string>();
  const rest = [0];
  for (const { options } of units.toReversed())
    rest.push((rest.at(-1) ?? 0) + Math.min(...options.map(({ whole, share }) => whole + share)));
  const smallest = Math.min(...demands.flatMap(({ options }) => options.map(({ whole, share }) => whole + share)));
  const cards = groups.reduce((sum, group) => sum + cardsIn(group), 0);
  /** Room that is too small for any share is lost. */
  const isSpent = (share: number): boolean => 1 - share < smallest - TOLERANCE;
  const usable = (opened: readonly number[], shared: readonly Shared[]): number =>
    shared.reduce(
      (sum, { share }) => sum + (isSpent(share) ? 0 : 1 - share),
      opened.reduce((idle, count) => idle - count, cards),
    );
  let nodes = 0;
  const step = (depth: number, opened: readonly number[], shared: readonly Shared[]): boolean => {
    const unit = units[depth];
    if (!unit) return true;
    if ((rest[units.length - depth] ?? 0) > usable(opened, shared) + 1e-6) return false;
    // Cards that can take nothing more make no difference to what follows.
    const loads = shared
      .filter(({ share }) => !isSpent(share))
      .map(({ group, share, streams }) => `${group}:${Math.round(share * 1e12)}:${streams}`);
    const state = `${depth} ${opened.join()} ${loads.sort().join()}`;
    if (failed.has(state) || ++nodes > MOST_NODES) return false;
    for (const option of unit.options) {
      const { group, whole } = option;
      const take = (card: number, nextOpened: readonly number[], nextShared: readonly Shared[]): boolean => {
        if (!step(depth + 1, nextOpened, nextShared)) return false;
        layout[unit.demand]?.push({ option, card, cards: whole || 1, each: 1 });
        return true;
      };
      for (const [index, card] of whole > 0 ? [] : shared.entries()) {
        const isTwin = (other: Shared): boolean =>
          other.group === card.group && other.share === card.share && other.streams === card.streams;
        if (roomOn(card, option, groups) < 1 || shared.findIndex(isTwin) < index) continue;
        if (take(card.card, opened, shared.with(index, loaded(card, option, 1)))) return true;
      }
      const card = opened[group] ?? 0;
      if (card + (whole || 1) > cardsIn(groups[group])) continue;
      const fresh = whole > 0 ? [] : [loaded({ group, card, cards: 1, share: 0, streams: 0 }, option, 1)];
      if (take(card, opened.with(group, card + (whole || 1)), [...shared, ...fresh])) return true;
    }
    failed.add(state);
    return false;
  };
  const found = step(0, new Array<number>(groups.length).fill(0), []);
  meter.steps += nodes * 500;
  return found ? layout : nodes > MOST_NODES ? "undecided" : "full";
}

/** Whether first fit is as good as any layout: no demand has a choice, and all the shares are alike. */
function isPlain(demands: readonly CardDemand[]): boolean {
  const kinds = new Set(demands.map(({ options }) => JSON.stringify(options)));
  if (kinds.size === 1) return true;
  const options = demands.flatMap((demand) => demand.options);
  const shares = new Set(options.filter(({ whole }) => whole === 0).map(({ share, streams }) => `${share} ${streams}`));
  return options.length === demands.length && shares.size <= 1;
}

function overflows(groups: readonly CardGroup[], demands: readonly CardDemand[]): boolean {
  return groups.some((group, index) => {
    const bound = demands.filter(({ options }) => options.length === 1 && options[0]?.group === index);
    return bound.reduce((sum, demand) => sum + demand.count * sizeOf(demand), 0) > cardsIn(group) * (1 + TOLERANCE);
  });
}

/** Gives each demand its cards on one worker. Cards do not pool: a share lies on one card. */
export function layOutCards(
  groups: readonly CardGroup[],
  demands: readonly CardDemand[],
  meter: Meter,
): ReadonlyMap<CardDemand, readonly CardSlot[]> | "full" | "undecided" {
  meter.steps += 100 + demands.length * 100;
  const ordered = demands.toSorted((a, b) => a.options.length - b.options.length || sizeOf(b) - sizeOf(a));
  const layout = firstFit(groups, ordered);
  if (!layout && (overflows(groups, ordered) || isPlain(ordered))) return "full";
  if (!layout && ordered.reduce((sum, { count }) => sum + count, 0) > MOST_SEARCHED) return "undecided";
  const found = layout ?? search(groups, ordered, meter);
  return typeof found === "string" ? found : new Map(ordered.map((demand, index) => [demand, found[index] ?? []]));
}
