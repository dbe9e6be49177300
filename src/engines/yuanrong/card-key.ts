import type { Triplet } from "../../model/triplet.js";
import type { Entry } from "../../syntax/tree.js";

/** A well-formed triplet in a request. */
export interface CardKey extends Triplet {
  readonly entry: Entry;
}

/** The types that together ask for part of one card. */
export const SLICE_TYPES = ["HBM", "latency", "stream"] as const;

export function chipOf({ vendor, chip }: Triplet): string {
  return `${vendor}/${chip}`;
}
