import type { Need } from "../../model/request.js";
import { quote } from "../../model/wording.js";
import type { Entry } from "../../value/node.js";

/** Where resources are asked for: a function's options, a resource group's bundle, or a services file. */
export type DemandForm = "options" | "bundle" | "service";

/** The millicores and the MB of a function whose options do not set them. */
export const DEFAULT_SIZE = 500;

/** A resource that a request names. */
export interface ResourceEntry extends Entry {
  /** Its size already has a finding. */
  readonly skipsRange?: boolean;
}

/** What some of a request's keys come to. */
export interface EntryNeeds {
  readonly needs: readonly Need[];
  /** Why the request cannot be placed at all; it then has a finding. */
  readonly unusable?: string;
  /** A fault with a finding that leaves the request usable, but may be why it fits nowhere. */
  readonly flaw?: string;
}

export function unknownAmount({ name, key }: ResourceEntry): EntryNeeds {
  return { needs: [{ kind: "unknown", at: key, reason: `the amount of ${quote(name)} is known only at run time` }] };
}

export function unusableAmount({ name }: ResourceEntry): EntryNeeds {
  return { needs: [], unusable: `the amount of ${quote(name)} is unusable` };
}

export function combine(readings: readonly EntryNeeds[]): EntryNeeds {
  return {
    needs: readings.flatMap(({ needs }) => needs),
    unusable: readings.find(({ unusable }) => unusable)?.unusable,
    flaw: readings.find(({ flaw }) => flaw)?.flaw,
  };
}
