// The sizes in dask-gateway's values, and the facts about them.
import type { Located } from "../../../model/source.js";
import type { Topic } from "../../../model/topic.js";
import { formatBytes, plural } from "../../../model/wording.js";
import { type Entry, type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { LEAST_USABLE_BYTES } from "../launch/values.js";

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

/** What a worker or a scheduler asks for if the values do not say. */
export const DEFAULT_REQUEST = { cores: 1, memory: 2 * 2 ** 30 } as const;

/** An amount as the gateway's `Float` and `MemoryLimit` traits read it; undefined where they refuse it. */
export function gatewayAmount(kind: GatewaySize["kind"], value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0 ? value : undefined;
  const [, number, suffix = ""] = /^(\d+\.?\d*|\.\d+) *([KMGT])$/.exec(String(value)) ?? [];
  return kind === "memory" && number ? Math.trunc(Number(number) * 1024 ** ("KMGT".indexOf(suffix) + 1)) : undefined;
}

/** The `request` or the `limit` of a size, unless it is left empty. */
export function partOf(size: Node | undefined, part: "request" | "limit"): Node | undefined {
  const node = nodeAt(size, part);
  return scalarValue(node) === null ? undefined : node;
}

/** A part's amount, if it has no finding of its own. */
export function soundPart(
  kind: GatewaySize["kind"],
  size: Node | undefined,
  part: "request" | "limit",
): Located<number> | undefined {
  const at = partOf(size, part);
  const value = gatewayAmount(kind, scalarValue(at));
  return at && value && (kind === "cores" || value >= LEAST_USABLE_BYTES) ? { value, at } : undefined;
}

export function formatAmount(kind: GatewaySize["kind"], amount: number): string {
  return kind === "cores" ? plural(amount, "core") : formatBytes(amount);
}
