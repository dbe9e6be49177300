// The workers that a call makes, as pools.
import type { ReadContext, StepContext } from "../../../../carriers/reader.js";
import { readAmount } from "../../../../formats/amounts.js";
import { recordName } from "../../../../formats/names.js";
import { POOL, type Recorder, UNHEARD } from "../../../../model/fact.js";
import type { Offer, Pool } from "../../../../model/pool.js";
import type { Request } from "../../../../model/request.js";
import { isTestFile, type Span, textOf } from "../../../../model/source.js";
import { madeWord } from "../../../../model/word.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { formsOf } from "../../../../value/forms.js";
import { type Call, explainUnknown, type Mapping, type Node, nodeAt, scalarValue } from "../../../../value/node.js";
import type { Scaling } from "../../clusters/cluster.js";
import { readLaunch } from "../../launch/read.js";
import { PLAIN_CLUSTER } from "../../topics.js";
import { readCount } from "./scaling.js";

/** A call of one of Dask's cluster classes. */
export interface ClusterCall {
  readonly call: Call;
  readonly className: string;
  readonly at: Span;
  /** Its keyword arguments. */
  readonly given: Mapping;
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
export function toWorkers(
  { offerings = [], ...pool }: OfferingPool,
  owner: Call | undefined,
  context: Recorder,
): MadeWorkers {
  const plain = owner && pool.resources.size === 0 && !pool.unknownResources;
  const record = (name: string, requests?: readonly Request[]): void => {
    if (plain) context.record(PLAIN_CLUSTER, { pool: { ...pool, name, linkedOnly: true }, requests });
    else if (offerings.length === 0) context.record(POOL, { ...pool, name });
    for (const offers of offerings) context.record(POOL, { ...pool, unknownResources: undefined, ...offers, name });
  };
  return { at: pool.at, owner, onDemand: plain && (isTestFile(pool.at.file) || pool.count === "unknown"), record };
}

/** A count among some settings: `fallback` if it is left out or None, and undefined if it cannot be read. */
export function countAt(settings: Node | undefined, name: string, fallback?: number): number | undefined {
  const node = nodeAt(settings, name);
  return !node || scalarValue(node) === null ? fallback : readCount(node)?.value;
}

const LIMIT_NAME: ReadonlyMap<string, string> = new Map([["--memory-limit", "memory_limit"]]);

/** Gives a worker's `memory_limit` the rules of `--memory-limit`, which Dask parses alike, and says how many bytes it is. */
export function readMemoryLimit(options: Node | undefined, context: StepContext, processes = 1): number | undefined {
  const node = nodeAt(options, "memory_limit");
  const value = scalarValue(node);
  if (!node || !value || value === true || isPlaceholder(value) || isTestFile(node.file)) return undefined;
  // `1.0` is meant as all the memory, and `1` may not be.
  const text = typeof value === "number" && Number(textOf(node)) === value ? textOf(node) : String(value);
  const count = madeWord(`--nworkers=${processes || 1}`, nodeAt(options, "n_workers") ?? node);
  const args = [madeWord("--memory-limit", node), madeWord(text, node), count];
  const command = { program: "worker", at: node, args, environment: new Map(), sourced: undefined } as const;
  const { memoryLimit } = readLaunch({ name: "", command, copies: 1, names: LIMIT_NAME, generated: true }, context);
  return memoryLimit?.kind === "bytes" ? memoryLimit.bytes : undefined;
}

type WorkerOffers = Pick<Pool, "resources" | "unknownResources">;

/** A pool whose resources may be one of a few dicts. */
interface OfferingPool extends Pool {
  readonly offerings?: readonly (WorkerOffers & Pick<Pool, "form">)[];
}

function readDict(given: Node, context: ReadContext): WorkerOffers {
  const resources = new Map<string, Offer>();
  if (given.kind === "unknown") return { resources, unknownResources: explainUnknown("its resources", given) };
  if (given.kind !== "mapping") return { resources, unknownResources: "its resources are no dict" };
  for (const entry of given.entries) {
    recordName(entry, given, "worker", context);
    // Python compares a boolean or a negative number, and fails on anything else.
    const fault = /^(number|boolean)$/.test(typeof scalarValue(entry.value)) ? "unusable" : "poisonous";
    const amount = entry.value.kind === "unknown" ? "unknown" : (readAmount(entry, "worker", context) ?? fault);
    resources.set(entry.name, { amount, at: entry.key });
  }
  return { resources, ...(given.open && { unknownResources: explainUnknown("some of its resources", given.open) }) };
}

/** What a worker's `resources` gives it. Undefined for None, which leaves that to the configuration. */
export function readOffers(
  given: Node | undefined,
  context: ReadContext,
): (WorkerOffers & Pick<OfferingPool, "offerings">) | undefined {
  if (!given || scalarValue(given) === null) return undefined;
  const forms = formsOf([given]);
  if (forms.length === 1) return readDict(given, context);
  const offerings = forms.map(({ label, choose }) => ({ ...readDict(choose(given), context), form: label }));
  return { ...readDict(given, { ...context, ...UNHEARD }), offerings };
}
