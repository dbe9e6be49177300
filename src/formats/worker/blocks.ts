import { fold, nearest } from "../../model/spelling.js";
import { entriesOf, type Entry, type Node } from "../../value/node.js";
import { hasForeignResources, isAmounts } from "../evidence.js";

/** Dask's default memory thresholds, in the order in which they should take effect. */
export const THRESHOLDS = { target: 0.6, spill: 0.7, pause: 0.8, terminate: 0.95 } as const;

export const NATIVE_PATH = ["distributed", "worker", "resources"] as const;

/** A block that was meant to list a worker's resources. */
export interface ResourceBlock {
  readonly entry: Entry;
  /** The entries from the pool's root down to it. */
  readonly chain: readonly Entry[];
}

const OTHER_NAMES = ["customresources", "workerresources", "daskresources"];

export function namesResources(key: string): boolean {
  if (key === "resources") return true;
  if (key.length < 7 || !/r[es]/i.test(key)) return false;
  const last = fold(key.slice(key.lastIndexOf(".") + 1));
  return OTHER_NAMES.includes(last) || nearest(last, ["resources"]) !== undefined;
}

/** Elsewhere in a Dask config, `resources` is something else, such as a task annotation. */
const DASK_PARENT = /^((dask|distributed|workers?|scheduler|nanny)(\.|$))+$/i;
const DEEPEST = 4;

/** Every block of resources in a pool's mapping, wherever it stands. Empty ones say nothing, and are left out. */
export function findBlocks(node: Node, isDaskConfig: boolean, above: readonly Entry[] = []): ResourceBlock[] {
  return entriesOf(node).flatMap((entry) => {
    const { name, value } = entry;
    if (entriesOf(value).length === 0 || name.startsWith("x-")) return [];
    const chain = [...above, entry];
    if (namesResources(name))
      return (name.endsWith("resources") ? !hasForeignResources(value) : isAmounts(value)) ? { entry, chain } : [];
    const mayHoldMore = chain.length < DEEPEST && (!isDaskConfig || DASK_PARENT.test(name));
    return mayHoldMore ? findBlocks(value, isDaskConfig, chain) : [];
  });
}
