import type { StepContext } from "../../../../carriers/reader.js";
import { POOL, type Recorder } from "../../../../model/fact.js";
import type { Pool } from "../../../../model/pool.js";
import type { Request } from "../../../../model/request.js";
import { isTestFile, type Span, textOf } from "../../../../model/source.js";
import { madeWord } from "../../../../model/word.js";
import type { Call } from "../../../../syntax/python/module.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { type Mapping, type Node, nodeAt, scalarValue } from "../../../../value/node.js";
import type { Scaling } from "../../clusters/cluster.js";
import { readLaunch } from "../../launch/read.js";
import { PLAIN_CLUSTER } from "../../topics.js";

/** A call of one of Dask's cluster classes. */
export interface ClusterCall {
  readonly call: Call;
  readonly className: string;
  readonly at: Span;
  /** Its keyword arguments. */
  readonly given: Mapping;
  /** There may be more of them. */
  readonly open: boolean;
  readonly scaling: Scaling;
}

/** Workers that a program starts. They get their name once it is known how many such places the file has. */
export interface MadeWorkers {
  readonly at: Span;
  /** The cluster object or client that they belong to. A lone worker joins whichever scheduler it is told to. */
  readonly owner?: Call;
  /** They have no resources or size of their own, and matter only if a request is sent to them. */
  readonly onDemand?: boolean;
  /** They are started only if no scheduler is configured. */
  readonly implicit?: boolean;
  /** `requests` are given for implicit workers, and are then recorded with them. */
  readonly record: (name: string, requests?: readonly Request[]) => void;
}

/** A pool of which nothing is known yet. */
export function blankPool(at: Span): Pool {
  return { name: "", at, engine: "dask", replicas: 1, count: "unknown", nthreads: "unknown", resources: new Map() };
}

/** Workers whose pool is complete. Without resources, they serve only the requests that are sent to them. */
export function madeOf(pool: Pool, owner: Call | undefined, context: Recorder): MadeWorkers {
  const plain = owner && pool.resources.size === 0 && !pool.unknownResources;
  const record = (name: string, requests?: readonly Request[]): void => {
    if (plain) context.record(PLAIN_CLUSTER, { pool: { ...pool, name, linkedOnly: true }, requests });
    else context.record(POOL, { ...pool, name });
  };
  return { at: pool.at, owner, onDemand: plain && (isTestFile(pool.at.file) || pool.count === "unknown"), record };
}

/** A count among some settings: `fallback` if it is left out or None, and undefined if it cannot be read. */
export function countAt(settings: Node | undefined, name: string, fallback?: number): number | undefined {
  const node = nodeAt(settings, name);
  const value = scalarValue(node);
  if (!node || value === null) return fallback;
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

const LIMIT_NAME: ReadonlyMap<string, string> = new Map([["--memory-limit", "memory_limit"]]);

/** Gives a worker's `memory_limit` the rules of `--memory-limit`, which Dask parses alike, and says how many bytes it is. */
export function readMemoryLimit(options: Node | undefined, context: StepContext): number | undefined {
  const node = nodeAt(options, "memory_limit");
  const value = scalarValue(node);
  if (!node || !value || value === true || isPlaceholder(value) || isTestFile(node.file)) return undefined;
  // `1.0` is meant as all the memory, and `1` may not be.
  const text = typeof value === "number" && Number(textOf(node)) === value ? textOf(node) : String(value);
  const args = [madeWord("--memory-limit", node), madeWord(text, node)];
  const command = { program: "worker", at: node, args, environment: new Map(), sourced: undefined } as const;
  const { memoryLimit } = readLaunch({ name: "", command, copies: 1, names: LIMIT_NAME }, context);
  return memoryLimit?.kind === "bytes" ? memoryLimit.bytes : undefined;
}
