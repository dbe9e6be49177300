// The sizes in dask-gateway's values, and the facts about them.
import { parseQuantity } from "../../../model/quantity.js";
import type { Located } from "../../../model/source.js";
import type { Topic } from "../../../model/topic.js";
import { formatBytes, plural } from "../../../model/wording.js";
import type { Setting, Table } from "../../../settings/table.js";
import { type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { LEAST_USABLE_BYTES } from "../launch/values.js";
import { findTinySize } from "../tables.js";

export type SizeKind = "cores" | "memory";

/** A cap on each cluster, beside what a scheduler and one worker take of it. Memory is in bytes. */
export interface GatewayCap {
  readonly kind: SizeKind;
  readonly cap: Located<number>;
  readonly needed: number;
}

/** The chart's values, below whichever key they are nested. */
export const GATEWAY_VALUES: Topic<Node> = { name: "dask gateway values" };
export const GATEWAY_CAP: Topic<GatewayCap> = { name: "dask gateway cap" };

/** What a worker or a scheduler asks for if the values do not say. */
export const DEFAULT_REQUEST = { cores: 1, memory: 2 * 2 ** 30 } as const;

/** An amount as the gateway's `Float` and `MemoryLimit` traits read it; undefined where they refuse it. */
export function gatewayAmount(kind: SizeKind, value: unknown): number | undefined {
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
  kind: SizeKind,
  size: Node | undefined,
  part: "request" | "limit",
): Located<number> | undefined {
  const at = partOf(size, part);
  const value = gatewayAmount(kind, scalarValue(at));
  return at && value && (kind === "cores" || value >= LEAST_USABLE_BYTES) ? { value, at } : undefined;
}

export function formatAmount(kind: SizeKind, amount: number): string {
  return kind === "cores" ? plural(amount, "core") : formatBytes(amount);
}

export const GATEWAY = {
  readBy: "the gateway",
  rules: { key: "dask-gateway-key", other: "dask-gateway-size" },
  onUnknown: "ignores",
  partial: true,
} as const;

function adviseOnMemory(text: string): string {
  const [, number, unit] = /^([\d.]+) *([kmgt]?)i?b?$/i.exec(text) ?? [];
  if (number && !unit) return `add the unit, as in ${number}${Number(number) < 500 ? "G" : "M"}`;
  return `write ${number && unit ? number + unit.toUpperCase() : "a size such as 4G"}; its K, M, G and T are powers of 1024`;
}

export const MEMORY: Setting = {
  unit: {
    name: "bytes, or a number with K, M, G or T",
    parse: (_, value) => gatewayAmount("memory", value),
    help: adviseOnMemory,
  },
  validate(at) {
    const tiny = findTinySize(at, gatewayAmount("memory", scalarValue(at)), "memory");
    return tiny.map((problem) => ({ ...problem, help: adviseOnMemory(String(scalarValue(at))) }));
  },
};

const CORES: Setting = {
  type: "number",
  least: 0,
  help: (text) => `write a number without quotes, such as ${parseQuantity(text) ?? 2}`,
};

/** The table of a role's `cores` or `memory`. Another file may lower the default request, and Python may set either part. */
export function sizeTable(kind: SizeKind, size: Node, isOverridden: boolean): Table {
  const amount = { ...(kind === "cores" ? CORES : MEMORY), title: kind };
  const isSure = partOf(size, "request") && !isOverridden;
  const crossed = isSure ? undefined : "Kubernetes refuses the pod, unless the request is lowered elsewhere";
  const request = { ...amount, default: kind === "cores" ? DEFAULT_REQUEST.cores : "2G" };
  const help = (text: string): string => `write {request: ${text}, limit: ${text}}`;
  return {
    ...GATEWAY,
    title: kind,
    type: "mapping",
    help,
    open: true,
    fields: {
      request,
      limit: { ...amount, also: [0], atLeast: ["request"], outcome: "Kubernetes refuses the pod", crossed },
    },
  };
}
