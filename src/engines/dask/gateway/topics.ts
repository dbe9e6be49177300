import type { Located } from "../../../model/source.js";
import type { Topic } from "../../../model/topic.js";
import type { Entry, Node } from "../../../value/node.js";

/** The cores or the memory of a worker or a scheduler. */
export interface GatewaySize {
  readonly kind: "cores" | "memory";
  readonly entry: Entry;
  /** The values' own Python may set it too. */
  readonly overridden: boolean;
}

/** A cap on each cluster, beside what a scheduler and one worker take of it. Memory is in bytes. */
export interface GatewayCap {
  readonly kind: "cores" | "memory";
  readonly cap: Located<number>;
  readonly needed: number;
}

/** The chart's values, below whichever key they are nested. */
export const GATEWAY_VALUES: Topic<Node> = { name: "dask gateway values" };
export const GATEWAY_SIZE: Topic<GatewaySize> = { name: "dask gateway size" };
export const GATEWAY_CAP: Topic<GatewayCap> = { name: "dask gateway cap" };
