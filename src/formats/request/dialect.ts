import type { ReadContext } from "../../carriers/reader.js";
import type { Request } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import type { Mapping } from "../../value/node.js";

/** The part of a request that depends on its engine. */
export type RequestBody = Pick<Request, "tasks"> & Partial<Request>;

/** One request of a request file, with the keys that every engine shares already read. */
export interface RequestEntry {
  readonly node: Mapping;
  /** The mapping is itself the map of resources, and holds nothing else. */
  readonly bare: boolean;
  readonly name: string;
  readonly at: Span;
}

/** Reads a request that has been checked against the schema, but may not have passed. */
type ReadRequest = (entry: RequestEntry, context: ReadContext) => RequestBody;

/** How an engine reads its requests in a request file. */
export interface RequestDialect {
  readonly engine: string;
  /** The keys of a request that this engine reads, beside those that all share. */
  readonly keys: readonly string[];
  /** The one that holds a plain map of amounts, if that is not "resources". */
  readonly amountsKey?: string;
  /** Whether a request that names no engine is this one's. The first in the registry to say so has it. */
  readonly claims: (entry: RequestEntry) => boolean;
  readonly load: () => Promise<ReadRequest>;
}
