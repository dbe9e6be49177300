import type { Problem } from "../model/finding.js";
import type { Pool } from "../model/pool.js";
import type { Located, Span } from "../model/source.js";
import type { Topic } from "../model/topic.js";
import type { Entry, Mapping, Node } from "../value/node.js";

/** A resource's name as written. A rename changes all the mentions of a name, or none. */
export interface Mention {
  readonly name: string;
  readonly at: Span;
  readonly side: "worker" | "request";
  /** Any value that, within the file, is the same only for the names of one mapping. */
  readonly list: object | number;
}

export const MENTION: Topic<Mention> = { name: "resource name", shared: true };

/** A resource with its amount, usable or not. */
export interface AmountEntry extends Entry {
  /** The unit that the engine takes it in, where the name does not say. */
  readonly unit?: "millicores" | "MB";
  /** It is a whole machine's. */
  readonly ofHost?: boolean;
}

export const AMOUNT: Topic<AmountEntry> = { name: "amount" };
/** A usable amount of a worker's that is no whole number. */
export const FRACTIONAL_OFFER: Topic<Entry> = { name: "fractional offer" };
/** A value where a number belongs. */
export const NUMBER: Topic<Node> = { name: "number" };
/** Where a worker or request file departs from its shape. */
export const SCHEMA_FAULTS: Topic<readonly Problem[]> = { name: "schema faults" };

/** The resource names in a file that was left alone, and that may be ours if a pool offers one of them. */
export const LOOKALIKE: Topic<readonly string[]> = { name: "lookalike", shared: true };
/** A pool for Dask that Dask would not read as it stands, while no layout is chosen. */
export const UNEXPORTED_POOL: Topic<Span> = { name: "unexported pool", shared: true };

/** A pool or a request whose worker or request file gives it a name. */
export const NAMED: Topic<Pick<Pool, "name" | "at">> = { name: "named pool or request", shared: true };

/** A resource's name with a hyphen or a space in it. */
export interface SeparatedName {
  readonly name: string;
  readonly at: Span;
  /** It stands in one of our own formats, which forbid it. */
  readonly forbidden: boolean;
}

export const SEPARATED_NAME: Topic<SeparatedName> = { name: "separated name" };
/** One in our own formats, which waits to be compared with the names that engines' own files offer. */
export const FORBIDDEN_NAMES: Topic<SeparatedName & Pick<Mention, "side">> = { name: "forbidden names", shared: true };
/** The `memory` block of a worker's settings. */
export const WORKER_MEMORY: Topic<Node> = { name: "worker memory" };

/** A document that holds Dask's own settings. In root layout, its other root keys are the worker-file format's. */
export const DASK_CONFIG: Topic<{ readonly root: Mapping; readonly native: boolean }> = {
  name: "dask config",
  shared: true,
};

/** A worker file's resource whose name looks like an openYuanrong triplet. */
export const WORKER_TRIPLET: Topic<Entry> = { name: "worker triplet" };

/** A pool of a worker file has this `host`. */
export const HOST_POOL: Topic<string> = { name: "host pool", shared: true };
/** The `machine` of a pool, by the pool's `idOf`. The type is undefined if it cannot be read. */
export const MACHINE_POOL: Topic<{ readonly id: string; readonly type: string | undefined; readonly at: Span }> = {
  name: "machine pool",
  shared: true,
};

export interface AdaptBounds {
  readonly minimum: Located<number>;
  readonly maximum: Located<number>;
  /** What they count, if not workers. */
  readonly unit?: string;
}

export const ADAPT_BOUNDS: Topic<AdaptBounds> = { name: "adapt bounds" };
/** Where adapting is turned on without a maximum. */
export const ADAPT_UNBOUNDED: Topic<Span> = { name: "adapt without a maximum" };
/** An adaptive interval, target duration or start-up delay. */
export const ADAPT_DURATION: Topic<Entry> = { name: "adapt duration" };
