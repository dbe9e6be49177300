import { POOL, type Recorder } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { isPlaceholder } from "../../syntax/template.js";
import { MOST_MIB, PROPERTIES_BY_RESOURCE, YARN_AMOUNT, type YarnAmount } from "./properties.js";

const DEFAULT_MOST_MIB = 8192;
const DEFAULT_LIMIT: Pool["assumedLimit"] = {
  memoryMiB: DEFAULT_MOST_MIB,
  reason: `${MOST_MIB} is not set, and YARN's default of ${DEFAULT_MOST_MIB}`,
};

export interface YarnProperty extends YarnAmount {
  readonly nameAt: Span;
  readonly final?: boolean;
}

export function amountIn(text: string): YarnAmount["amount"] {
  if (/^([-+]?\d+|0x[\da-f]+)$/i.test(text)) return Number(text);
  return isPlaceholder(text) || /^[\W_]|^[A-Z_]+$/.test(text) ? "unknown" : "unusable";
}

function smallestOffer(properties: readonly YarnProperty[]): Offer | undefined {
  const unread = properties.find(({ amount }) => typeof amount !== "number");
  // A node's -1 leaves the figure to hardware detection.
  const stated = properties
    .filter(({ amount }) => Number(amount) >= 0)
    .sort((a, b) => Number(a.amount) - Number(b.amount));
  const least = unread ?? stated[0];
  return least && { amount: least.amount, at: least.nameAt };
}

/** Records a node's sizes, and its pool. With no size stated, it has YARN's default limit. */
export function recordNode(
  properties: ReadonlyMap<string, YarnProperty>,
  { name, at, engine }: Pick<Pool, "name" | "at" | "engine">,
  recorder: Recorder,
): void {
  for (const property of properties.values()) recorder.record(YARN_AMOUNT, property);
  const resources = new Map<string, Offer>();
  for (const [resource, names] of PROPERTIES_BY_RESOURCE) {
    const offer = smallestOffer(names.flatMap((name) => properties.get(name) ?? []));
    if (offer) resources.set(resource, offer);
  }
  // The settings describe one node, and not how many there are.
  recorder.record(POOL, {
    name,
    at,
    engine,
    host: "yarn",
    replicas: 1,
    count: "unknown",
    nthreads: null,
    resources,
    assumedLimit: properties.has(MOST_MIB) ? undefined : DEFAULT_LIMIT,
  });
}
