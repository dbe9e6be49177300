// The triplets by which a request asks for cards.
import { readAmount } from "../../formats/amounts.js";
import { type Recorder, report, UNHEARD } from "../../model/fact.js";
import { groupBy } from "../../model/lists.js";
import type { CardUse, Need } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { looksLikeTriplet, parseTriplet, type Triplet } from "../../model/triplet.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { type Entry, scalarValue, valueSpan } from "../../value/node.js";
import { compileChip, findChipFault } from "./chip.js";
import { MATCH_ALL } from "./topics.js";
import { findNameFaults, meantVendor } from "./triplet-names.js";

/** What some of a request's keys come to. */
export interface EntryNeeds {
  readonly needs: readonly Need[];
  /** Why the request cannot be placed at all; it then has a finding. */
  readonly unusable?: string;
  /** A fault with a finding that leaves the request usable, but may be why it fits nowhere. */
  readonly flaw?: string;
}

/** What an entry comes to if it has no usable amount. */
export function withoutAmount({ name, key, value }: Entry): EntryNeeds {
  if (value.kind !== "unknown") return { needs: [], unusable: `the amount of ${quote(name)} is unusable` };
  return { needs: [{ kind: "unknown", at: key, reason: `the amount of ${quote(name)} is known only at run time` }] };
}

export function combine(readings: readonly EntryNeeds[]): EntryNeeds {
  const first = (key: "unusable" | "flaw"): string | undefined => readings.find((one) => one[key])?.[key];
  return { needs: readings.flatMap(({ needs }) => needs), unusable: first("unusable"), flaw: first("flaw") };
}

const SMALLEST_SHARE = 0.0001;

/** Why openYuanrong refuses a triplet's amount, if it does. */
function findAmountFault({ name }: Entry, amount: number): [message: string, help: string] | undefined {
  const [isCount, written] = [name.endsWith("/count"), formatNumber(amount)];
  const more = isCount ? "ask for at least 1 card or a share of one, or remove the key" : "ask for more than 0";
  if (amount <= 0) return [`${quote(name)} must be above 0, not ${written}`, more];
  if (isCount && amount < SMALLEST_SHARE)
    return [`${written} is less than the smallest share of a card`, `ask for at least ${SMALLEST_SHARE}`];
  const whole = `ask for ${Math.floor(amount)} or ${Math.ceil(amount)} cards; only a count below 1 shares a card`;
  return isCount && amount > 1 && amount % 1 > 0 ? [`a count above 1 must be whole, not ${written}`, whole] : undefined;
}

/** Undefined if it is unknown or refused. */
function readCardAmount(entry: Entry, context: Recorder): number | undefined {
  const written = scalarValue(entry.value);
  // A negative amount is triplet-amount's finding, and not also numeric-values'.
  const isNegative = typeof written === "number" && Number.isFinite(written) && written < 0;
  const amount = isNegative
    ? written
    : entry.value.kind === "unknown"
      ? undefined
      : readAmount(entry, "request", context);
  const fault = amount === undefined ? undefined : findAmountFault(entry, amount);
  if (fault) report(context, "triplet-amount", { at: valueSpan(entry), message: fault[0], help: fault[1] });
  return fault ? undefined : amount;
}

/** A well-formed triplet in a request. */
interface CardKey extends Triplet {
  readonly at: Span;
}

/** The types that together ask for part of one card. */
const SLICE_TYPES = ["HBM", "latency", "stream"] as const;

const chipOf = ({ vendor, chip }: Triplet): string => `${vendor}/${chip}`;

/**
 * Reports the types that cannot stand together, and returns whether openYuanrong refuses them. It checks only a
 * function, and not a bundle. `allKnown`: no malformed or unreadable key could be one that seems to be missing.
 */
function checkTypes(keys: readonly CardKey[], allKnown: boolean, inBundle: boolean, recorder: Recorder): boolean {
  const [first, count] = [keys[0], keys.find(({ type }) => type === "count")];
  const slices = SLICE_TYPES.flatMap((type) => keys.find((key) => key.type === type) ?? []);
  const [present, severity] = [listOf(slices.map(({ type }) => type)), inBundle ? "warning" : undefined] as const;
  if (count && slices.length > 0) {
    report(recorder, "count-exclusive", {
      at: count.at,
      severity,
      message: `count cannot be combined with ${present} in one request`,
      label: "asks for cards by number",
      related: slices.map(({ at }) => ({ at, message: "asks for part of one card" })),
      help: "keep either count alone, or HBM, latency and stream together",
    });
    return !inBundle;
  }
  if (count || !first || !allKnown) return false;
  const missing = SLICE_TYPES.filter((type) => !slices.some((key) => key.type === type));
  if (missing.length > 0) {
    report(recorder, "triplet-incomplete", {
      at: first.at,
      severity,
      message: `${present} ${slices.length > 1 ? "need" : "needs"} ${listOf(missing)} in the same request`,
      label: inBundle ? undefined : "openYuanrong refuses the request",
      help: `add ${listOf(missing.map((type) => quote(`${chipOf(first)}/${type}`)))}, or ask for cards by count`,
    });
    return !inBundle;
  }
  const byChip = groupBy(keys, chipOf);
  const sizeOf = (key: CardKey): number => byChip.get(chipOf(key))?.length ?? 0;
  const usual = keys.reduce((best, key) => (sizeOf(key) > sizeOf(best) ? key : best));
  const odd = keys.find((key) => sizeOf(key) < SLICE_TYPES.length && chipOf(key) !== chipOf(usual));
  if (odd)
    report(recorder, "triplet-incomplete", {
      at: odd.at,
      severity: "warning",
      message: "HBM, latency and stream have different chip patterns, but describe one card",
      label: `${odd.type} is for ${quote(odd.chip)}`,
      related: [{ at: usual.at, message: `${usual.type} is for ${quote(usual.chip)}` }],
      help: "use the same chip pattern in all three",
    });
  return false;
}

/** What is known of a set of keys beyond themselves. */
interface Surroundings {
  readonly inBundle: boolean;
  /** There may be other keys, which cannot be read. */
  readonly partial: boolean;
  /** The keys may never stand together, so no finding is made of their combination. */
  readonly mayNotOccur?: boolean;
}

/** Reads the triplets of one request or bundle. */
export function readCards(
  entries: readonly Entry[],
  { inBundle, partial, mayNotOccur }: Surroundings,
  context: Recorder,
): EntryNeeds {
  for (const fault of findNameFaults(entries, "request")) report(context, "triplet-format", fault);
  const taken = new Set(entries.map(({ name }) => name));
  const triplets = entries.map((entry) => {
    const [vendor = "", text, ...rest] = entry.name.split("/", 4);
    const fault =
      text &&
      rest.length === 1 &&
      looksLikeTriplet(entry.name) &&
      findChipFault(entry, meantVendor(vendor), text, taken);
    if (fault) report(context, "triplet-regex", fault);
    return { entry, key: parseTriplet(entry.name), amount: readCardAmount(entry, context) };
  });
  const streams = new Map(
    triplets.flatMap(({ key, amount }) => (key?.type === "stream" ? [[chipOf(key), amount]] : [])),
  );
  const [anyStreams = 1] = streams.values();
  const readings = triplets.map(({ entry, key, amount }): EntryNeeds => {
    const own = amount === undefined ? withoutAmount(entry) : { needs: [] };
    if (!key) return { ...own, unusable: `${quote(entry.name)} is not a well-formed triplet` };
    const [chip, pattern] = [compileChip(key.vendor, key.chip), `the chip pattern ${quote(key.chip)}`];
    if (chip.kind !== "compiled" || chip.neverMatches) return { ...own, unusable: `${pattern} is unusable` };
    const flaw = chip.deadBranches.length > 0 ? `part of ${pattern} never matches` : undefined;
    if (amount === undefined || (key.type !== "count" && key.type !== "HBM")) return { ...own, flaw };
    const counted: CardUse = amount < 1 ? { kind: "share", share: amount } : { kind: "whole", count: amount };
    const use: CardUse =
      key.type === "count"
        ? counted
        : { kind: "slice", hbmMB: amount, streams: streams.get(chipOf(key)) ?? anyStreams };
    const need = { kind: "cards", at: entry.key, vendor: key.vendor, chip: chip.matcher, use } as const;
    if (chip.matcher.matchesAll) context.record(MATCH_ALL, need);
    return { needs: [need], flaw };
  });
  const keys = triplets.flatMap(({ key, entry }) => (key ? { ...key, at: entry.key } : []));
  const isRefused = checkTypes(
    keys,
    !partial && keys.length === entries.length,
    inBundle,
    mayNotOccur ? UNHEARD : context,
  );
  return combine([
    ...readings,
    { needs: [], unusable: isRefused ? "openYuanrong refuses this combination of triplets" : undefined },
  ]);
}
