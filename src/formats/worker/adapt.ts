import type { Recorder } from "../../model/fact.js";
import type { Adapt } from "../../model/pool.js";
import type { Located } from "../../model/source.js";
import { entriesOf, type Entry, entryAt, type Mapping, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { parseCompoundDuration, parseOwnDuration } from "../amounts.js";
import { ADAPT_BOUNDS, ADAPT_DURATION, ADAPT_UNBOUNDED, NUMBER } from "../topics.js";

/** Dask's defaults for `distributed.adaptive`. */
export const ADAPT_DEFAULTS = { intervalSeconds: 1, targetDurationSeconds: 5, waitCount: 3, startupSeconds: 0 };

/** Dask takes hyphens and underscores alike. */
function setting(block: Node | undefined, name: string): Entry | undefined {
  return entriesOf(block).find((entry) => entry.name.replaceAll("-", "_") === name);
}

function bound(block: Node, name: string, context: Recorder): Located<number> | undefined {
  const at = nodeAt(block, name);
  const value = scalarValue(at);
  if (at) context.record(NUMBER, at);
  return at && typeof value === "number" && value >= 0 ? { value, at } : undefined;
}

function readBlock(block: Node, context: Recorder): { minimum?: number; maximum?: number } {
  const [minimum, maximum] = [bound(block, "minimum", context), bound(block, "maximum", context)];
  if (minimum && maximum) context.record(ADAPT_BOUNDS, { minimum, maximum });
  for (const name of ["interval", "target_duration", "startup"]) {
    const entry = setting(block, name);
    const isCompound = name === "startup" && parseCompoundDuration(scalarValue(entry?.value)) !== undefined;
    if (entry && entry.value.kind !== "unknown" && !isCompound) context.record(ADAPT_DURATION, entry);
  }
  return { minimum: minimum?.value, maximum: maximum?.value };
}

/**
 * Reads a pool's `adapt` and `distributed.adaptive`. Only the first makes the pool adapt, since `adapt()` ignores
 * the configured bounds; the second supplies the timing that the first leaves out.
 */
export function readAdapt(root: Mapping, context: Recorder): Adapt | "unusable" | undefined {
  const configured = entryAt(root, "distributed", "adaptive");
  if (configured) {
    readBlock(configured.value, context);
    const unbounded = entryAt(configured.value, "minimum") && !entryAt(configured.value, "maximum");
    if (unbounded) context.record(ADAPT_UNBOUNDED, configured.key);
  }
  const own = entryAt(root, "adapt");
  if (!own) return undefined;
  const { minimum = 0, maximum = Infinity } = readBlock(own.value, context);
  const stated = entriesOf(own.value).some(({ name }) => /^max/i.test(name));
  if (own.value.kind !== "mapping" || !Number.isInteger(minimum) || (stated && !Number.isInteger(maximum)))
    return "unusable";
  if (!stated) context.record(ADAPT_UNBOUNDED, own.key);
  const timing = (name: string): number | undefined =>
    parseOwnDuration(scalarValue((setting(own.value, name) ?? setting(configured?.value, name))?.value));
  return {
    loop: "dask",
    at: own.key,
    minimum,
    maximum,
    intervalSeconds: timing("interval") ?? ADAPT_DEFAULTS.intervalSeconds,
    targetDurationSeconds: timing("target_duration") || ADAPT_DEFAULTS.targetDurationSeconds,
    waitCount: timing("wait_count") || ADAPT_DEFAULTS.waitCount,
    startupSeconds: timing("startup") ?? ADAPT_DEFAULTS.startupSeconds,
  };
}
