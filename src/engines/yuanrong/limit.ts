import type { Span } from "../../model/source.js";
import { scalarValue } from "../../value/node.js";
import { DEFAULT_SIZE, type ResourceEntry } from "./resource-entry.js";

/** A `cpu_limit` or a `mem_limit`, beside the amount that it caps. */
export interface Limit {
  readonly kind: "cpu" | "memory";
  readonly entry: ResourceEntry;
  readonly limit: number;
  /** Undefined if it is unknown. */
  readonly asked: number | undefined;
  /** Undefined if it is the default. */
  readonly askedAt: Span | undefined;
}

function numberIn({ unknown, value }: ResourceEntry): number | undefined {
  const amount = scalarValue(value);
  return !unknown && typeof amount === "number" ? amount : undefined;
}

export function limitOf(kind: Limit["kind"], entry?: ResourceEntry, capped?: ResourceEntry): Limit | undefined {
  const limit = entry && numberIn(entry);
  if (!entry || limit === undefined) return undefined;
  return { kind, entry, limit, asked: capped ? numberIn(capped) : DEFAULT_SIZE, askedAt: capped?.value };
}

/** A limit of 0 is the amount itself. */
export function isLimitRefused({ limit, asked = 0 }: Limit): boolean {
  return limit < 0 || (limit > 0 && limit < asked);
}
