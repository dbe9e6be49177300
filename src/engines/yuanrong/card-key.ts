import type { Vendor } from "../../model/pool.js";
import { looksLikeTriplet, parseTriplet, type Triplet, type TripletType } from "../../model/triplet.js";
import type { Entry } from "../../value/node.js";
import type { ResourceEntry } from "./amounts.js";
import type { Chip } from "./chip.js";

/** A well-formed triplet in a request. */
export interface CardKey extends Triplet {
  readonly entry: Entry;
}

/** A request's key that was meant as a triplet, well formed or not. */
export interface RequestedTriplet {
  readonly entry: ResourceEntry;
  /** Undefined if the name is malformed. */
  readonly key: CardKey | undefined;
  /** Undefined unless the name has three parts and a chip. */
  readonly pattern: ChipPattern | undefined;
  /** Undefined if it is unknown or no finite number. */
  readonly amount: number | undefined;
}

export interface ChipPattern {
  readonly vendor: Vendor;
  readonly text: string;
  readonly chip: Chip;
}

export const SMALLEST_SHARE = 0.0001;

/** The types that together ask for part of one card. */
export const SLICE_TYPES = ["HBM", "latency", "stream"] as const;

export function chipOf({ vendor, chip }: Triplet): string {
  return `${vendor}/${chip}`;
}

/** The vendor that a triplet's first part stands for, in any letter case. */
export function meantVendor(written: string): Vendor {
  return written.trim().toUpperCase() === "GPU" ? "GPU" : "NPU";
}

/** Whether a name was meant as a triplet, or is taken for one: `IsHeterogeneousResource` only counts its parts. */
export function namesCards(name: string): boolean {
  return looksLikeTriplet(name) || name.split("/", 4).length === 3;
}

export function parseCardKey(entry: Entry): CardKey | undefined {
  const triplet = parseTriplet(entry.name);
  return triplet && { ...triplet, entry };
}

/** Why openYuanrong refuses a triplet's amount, if it does. */
export function amountFault({ name }: Entry, amount: number): "not-positive" | "too-small" | "fractional" | undefined {
  if (amount <= 0) return "not-positive";
  if (!name.endsWith("/count")) return undefined;
  if (amount < SMALLEST_SHARE) return "too-small";
  return amount > 1 && !Number.isInteger(amount) ? "fractional" : undefined;
}

/** The first key of each slice type that stands beside a `count`. */
export function slicesBesideCount(keys: readonly CardKey[]): CardKey[] {
  if (!keys.some(({ type }) => type === "count")) return [];
  return SLICE_TYPES.flatMap((type) => keys.find((key) => key.type === type) ?? []);
}

/** The types that a request for part of a card lacks. */
export function missingSliceTypes(keys: readonly CardKey[]): TripletType[] {
  if (keys.length === 0 || keys.some(({ type }) => type === "count")) return [];
  return SLICE_TYPES.filter((type) => !keys.some((key) => key.type === type));
}
