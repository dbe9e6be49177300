import { readAmount } from "../../formats/amounts.js";
import type { Recorder } from "../../model/fact.js";
import type { CardNeed, CardUse } from "../../model/request.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { quote } from "../../model/wording.js";
import { scalarValue } from "../../value/node.js";
import {
  combine,
  type DemandForm,
  type EntryNeeds,
  type ResourceEntry,
  unknownAmount,
  unusableAmount,
} from "./amounts.js";
import {
  amountFault,
  parseCardKey,
  chipOf,
  type ChipPattern,
  meantVendor,
  missingSliceTypes,
  type RequestedTriplet,
  slicesBesideCount,
} from "./card-key.js";
import { compileChip } from "./chip.js";
import { CARDS, MATCH_ALL } from "./topics.js";

function readChipPattern(name: string): ChipPattern | undefined {
  const [written = "", text, type, extra] = name.split("/", 4);
  if (!text || type === undefined || extra !== undefined || !looksLikeTriplet(name)) return undefined;
  const vendor = meantVendor(written);
  return { vendor, text, chip: compileChip(vendor, text) };
}

function readCardAmount(entry: ResourceEntry, context: Recorder): number | undefined {
  if (entry.value.kind === "unknown") return undefined;
  const written = scalarValue(entry.value);
  // A negative amount is triplet-amount's finding, and not also numeric-values'.
  const isNegative = typeof written === "number" && Number.isFinite(written) && written < 0;
  return isNegative ? written : readAmount(entry, "request", context);
}

function usableCardAmount({ entry, amount }: RequestedTriplet): number | undefined {
  return amount === undefined || amountFault(entry, amount) ? undefined : amount;
}

/** What is wrong or unknown in one triplet, whatever the others are. */
function checkTriplet(triplet: RequestedTriplet): EntryNeeds {
  const { entry, key, pattern } = triplet;
  const isUsable = usableCardAmount(triplet) !== undefined;
  const own = entry.value.kind === "unknown" ? unknownAmount(entry) : isUsable ? { needs: [] } : unusableAmount(entry);
  if (!key || !pattern) return { ...own, unusable: `${quote(entry.name)} is not a well-formed triplet` };
  const { chip, text } = pattern;
  if (chip.kind !== "compiled" || chip.neverMatches) {
    return { ...own, unusable: `the chip pattern ${quote(text)} is unusable` };
  }
  return chip.deadBranches.length > 0 ? { ...own, flaw: `part of the chip pattern ${quote(text)} never matches` } : own;
}

function cardNeeds(triplets: readonly RequestedTriplet[]): CardNeed[] {
  const streams = new Map<string, number | undefined>();
  for (const one of triplets) if (one.key?.type === "stream") streams.set(chipOf(one.key), usableCardAmount(one));
  const [anyStreams] = streams.values();
  return triplets.flatMap((triplet): CardNeed[] => {
    const [key, chip, amount] = [triplet.key, triplet.pattern?.chip, usableCardAmount(triplet)];
    if (chip?.kind !== "compiled" || chip.neverMatches || amount === undefined) return [];
    if (key?.type !== "count" && key?.type !== "HBM") return [];
    const counted: CardUse = amount < 1 ? { kind: "share", share: amount } : { kind: "whole", count: amount };
    const slice: CardUse = { kind: "slice", hbmMB: amount, streams: streams.get(chipOf(key)) ?? anyStreams ?? 1 };
    const use = key.type === "count" ? counted : slice;
    return [{ kind: "cards", at: key.entry.key, vendor: key.vendor, chip: chip.matcher, use }];
  });
}

/** Reads the triplets of one request or bundle. `partial` says that it may have other keys, which cannot be read. */
export function readCards(
  entries: readonly ResourceEntry[],
  partial: boolean,
  { form, mayNotOccur }: { readonly form: DemandForm; readonly mayNotOccur?: boolean },
  context: Recorder,
): EntryNeeds {
  if (entries.length === 0) return { needs: [] };
  const triplets = entries.map((entry) => ({
    entry,
    key: parseCardKey(entry),
    pattern: readChipPattern(entry.name),
    amount: readCardAmount(entry, context),
  }));
  const keys = triplets.flatMap(({ key }) => key ?? []);
  const allKnown = !partial && keys.length === entries.length;
  const inBundle = form === "bundle";
  context.record(CARDS, { triplets, keys: mayNotOccur ? [] : keys, allKnown, inBundle });
  const needs = cardNeeds(triplets);
  for (const need of needs) if (need.chip.matchesAll) context.record(MATCH_ALL, need);
  const refused = slicesBesideCount(keys).length > 0 || (allKnown && missingSliceTypes(keys).length > 0);
  const unusable = refused && !inBundle ? "openYuanrong refuses this combination of triplets" : undefined;
  return combine([...triplets.map(checkTriplet), { needs, unusable }]);
}
