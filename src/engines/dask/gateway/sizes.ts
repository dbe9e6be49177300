import type { Located } from "../../../model/source.js";
import { formatBytes, plural } from "../../../model/wording.js";
import { type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { LEAST_USABLE_BYTES } from "../launch/values.js";
import type { GatewaySize } from "./topics.js";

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
