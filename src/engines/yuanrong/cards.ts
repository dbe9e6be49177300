// The triplets by which a request asks for cards, and a worker file offers them.
import { readAmount } from "../../formats/amounts.js";
import { type Recorder, report, UNHEARD } from "../../model/fact.js";
import { type Fix, type Problem, replaceWith } from "../../model/finding.js";
import { groupBy } from "../../model/lists.js";
import type { Vendor } from "../../model/pool.js";
import type { CardUse, Need } from "../../model/request.js";
import { type Span, textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import {
  isTripletType,
  isVendor,
  looksLikeTriplet,
  parseTriplet,
  type Triplet,
  TRIPLET_TYPES,
} from "../../model/triplet.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { type Entry, scalarValue, valueSpan } from "../../value/node.js";
import { compileChip, findChipFault } from "./chip.js";
import { MATCH_ALL } from "./topics.js";

/** The vendor that a triplet's first part stands for, in any letter case. */
const meantVendor = (written: string): Vendor => (written.trim().toUpperCase() === "GPU" ? "GPU" : "NPU");

/** Whether a name was meant as a triplet, or is taken for one: `IsHeterogeneousResource` only counts its parts. */
export const namesCards = (name: string): boolean => looksLikeTriplet(name) || name.split("/", 4).length === 3;

type Side = "request" | "worker";

function* findPartFaults(name: string, side: Side): Generator<Omit<Problem, "at">, void, void> {
  const parts = name.split("/");
  const [vendor = "", chip = "", type = ""] = parts;
  if (parts.length !== 3) {
    const [meant, meantType] = [meantVendor(vendor), nearest(chip, TRIPLET_TYPES)];
    const completion =
      chip && !meantType
        ? `add the type: ${quote(`${meant}/${chip}/count`)}`
        : `add the chip: "${meant}/${side === "request" ? ".+" : "<model>"}/${meantType ?? "count"}"`;
    const help = parts.length > 3 ? `write ${meant}/<chip>/count, with no other slash` : completion;
    const label = "read as a plain resource, not as cards";
    return yield { message: `${quote(name)} has ${parts.length} parts, and a triplet has three`, label, help };
  }
  if (!looksLikeTriplet(name)) {
    const message = `${quote(name)} has three parts, so openYuanrong takes it for cards`;
    const help = `use a name with fewer slashes, such as ${quote(`${vendor}/${chip}-${type}`)}, here and on the nodes`;
    return yield { message, label: "no node has such cards", help };
  }
  const respell = (meant: string | undefined): string | undefined => meant && `write "${meant}" exactly`;
  if (!isVendor(vendor)) {
    const help = respell(nearest(vendor, ["NPU", "GPU"])) ?? `write "NPU" or "GPU"`;
    yield { message: `a triplet starts with NPU or GPU, not ${quote(vendor)}`, label: "unknown vendor", help };
  }
  if (chip === "") {
    const help = side === "request" ? `name a model between the slashes, or write ".+" for any` : "name the model";
    yield { message: `${quote(name)} names no chip`, label: "the middle part is empty", help };
  }
  if (!isTripletType(type)) {
    const help = respell(nearest(type, TRIPLET_TYPES)) ?? "use count, or HBM, latency and stream together";
    yield { message: `${quote(type)} is not a triplet's type`, label: "unknown type", help };
  }
}

/** One fix mends both the vendor and the type, since the name is no triplet until both are right. */
function fixSpelling({ name, key }: Entry): Fix | undefined {
  const [first = "", chip = "", last = ""] = name.split("/");
  const [vendor, type] = [nearest(first, ["NPU", "GPU"]), nearest(last, TRIPLET_TYPES)];
  if (!vendor || !chip || !type || !textOf(key).includes(name)) return undefined;
  const right = `${vendor}/${chip}/${type}`;
  return replaceWith(key, textOf(key).split(name).join(right), `write ${quote(right)}`, "unsafe");
}

export function* findNameFaults(entries: readonly Entry[], side: Side): Generator<Problem, void, void> {
  for (const entry of entries) {
    const fix = entry.name.split("/").length === 3 && { fix: fixSpelling(entry) };
    for (const fault of findPartFaults(entry.name, side)) yield { at: entry.key, ...fault, ...fix };
  }
  for (const { name, key } of entries) {
    const triplet = parseTriplet(name);
    if (triplet?.vendor !== "GPU" || triplet.type === "count") continue;
    return yield {
      at: key,
      severity: "warning",
      message: `openYuanrong's guide allows only count for GPUs, not ${quote(triplet.type)}`,
      label: "its API reference and its scheduler allow this",
      help: `to keep to the guide, use ${quote(`GPU/${triplet.chip}/count`)} alone; a count below 1 shares a card`,
    };
  }
}

export function findPatternInModel({ name, key }: Entry): Problem[] {
  const triplet = parseTriplet(name);
  if (!triplet || !/[*|^$\\?]|\.\+/.test(triplet.chip)) return [];
  const help = `write the cards' exact model, such as "${triplet.vendor === "NPU" ? "910B4" : "NVIDIA A100"}"`;
  return [{ at: key, message: `a worker's model is literal, so ${quote(triplet.chip)} is not a pattern here`, help }];
}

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
