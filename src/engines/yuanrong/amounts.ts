// The amounts that a request writes, and the bounds that openYuanrong puts on them.
import type { Need } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import type { Entry } from "../../value/node.js";

/** Where the facts in a rule's explanation come from. */
export const VERIFIED_VERSION = "Checked against the source of openYuanrong 0.7.0.dev (August 2026).";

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

/** A function's `cpu` or `memory` in a services file. */
export interface ServiceAmount {
  readonly text: string;
  /** The whole number that openYuanrong finds at the start of the text. */
  readonly amount: number;
}

export function mostInService(name: string): number {
  return name === "cpu" ? 4000 : 16_000;
}

export function serviceFault(name: string, { text, amount }: ServiceAmount): "too-large" | "cut-short" | undefined {
  if (amount > mostInService(name)) return "too-large";
  return /^\+?\d+(\.0*)?$/.test(text) ? undefined : "cut-short";
}

export const MOST_MEMBERS = 256;

/** The sizes of one `create_function_group`. Each is undefined if it cannot be read. */
export interface FunctionGroup {
  /** Its options. */
  readonly at: Span;
  readonly size: Located<number> | undefined;
  readonly bundleSize: Located<number> | "unset" | undefined;
}

export function functionGroupFault({ size, bundleSize }: FunctionGroup): "no-bundle" | "size" | "uneven" | undefined {
  if (bundleSize === "unset" || (bundleSize && bundleSize.value <= 0)) return "no-bundle";
  if (size && (size.value <= 0 || size.value > MOST_MEMBERS)) return "size";
  return size && bundleSize && size.value % bundleSize.value !== 0 ? "uneven" : undefined;
}
