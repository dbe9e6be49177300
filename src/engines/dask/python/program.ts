// What a program's objects are to Dask: which come from it, which are clients, and where those send their tasks.
import type { ReadContext } from "../../../carriers/reader.js";
import type { Located, Span } from "../../../model/source.js";
import {
  type Call,
  type Entry,
  type Mapping,
  type Node,
  nodeAt,
  scalarValue,
  type Unknown,
} from "../../../value/node.js";
import {
  chainOf,
  dottedNames,
  makerOf,
  methodOf,
  originOf,
  type Program,
  receiverOf,
  toWord,
} from "../../../value/program.js";
import { SYSTEM } from "../detect.js";
import type { Cluster, Scaling } from "../topics.js";
import { hostIn } from "../worker/command.js";

/** A Python file that uses Dask, while it is being read. */
export interface DaskProgram extends Program {
  readonly context: ReadContext;
  /** The calls that the file makes or gives arguments to. The others are read with the modules that make them. */
  readonly ownCalls: readonly Call[];
  readonly usesDask: boolean;
  readonly mentionsResources: boolean;
  /** It puts settings under `jobqueue` into Dask's config. */
  readonly configuresJobs: boolean;
  /** It resizes a cluster that it reaches through a client. */
  readonly resizesUnnamed: boolean;
  /** The strings whose meaning has been taken into account. */
  readonly understood: Span[];
  /** The places where it may give workers resources that cannot be read. */
  readonly unreadable: { readonly at: Span; readonly cause?: Node }[];
}

/** A call of one of Dask's cluster classes. */
export interface ClusterCall {
  readonly call: Call;
  readonly className: string;
  readonly at: Span;
  /** Its keyword arguments, as they are written or in one of their forms. */
  readonly given: Mapping;
  readonly scaling: Scaling;
}

/** Workers that a program starts. They get their name once it is known how many such places the file has. */
export interface Made {
  readonly cluster: Cluster;
  /** The cluster object or client that they belong to. A lone worker joins whichever scheduler it is told to. */
  readonly owner?: Call;
  /** Other files add nothing to their pool. */
  readonly isComplete?: boolean;
  /** They have no resources or size of their own, and matter only if a request is sent to them. */
  readonly onDemand?: boolean;
  /** They are a bare `Client()`'s, and are started only if no scheduler is configured. */
  readonly isBare?: boolean;
}

/** Dask, and the packages that deploy it. */
export const DASK_PACKAGE = /^(dask(_\w+)?|distributed|coiled)(\.|$)/;

export const JOBQUEUE_CLASS = new RegExp(`^${SYSTEM}Cluster$`, "i");

/** The full name of something that is imported from Dask. */
export function daskName(node: Node | undefined): string | undefined {
  return dottedNames(node).find((name) => DASK_PACKAGE.test(name));
}

/** The name that a thing is known by: `client` in `self.client`. */
export function lastName(node: Node | undefined): string {
  const origin = originOf(node);
  const own =
    origin?.kind === "name" ? origin.names[0]?.replace(/.*\./, "") : origin && "name" in origin && origin.name;
  return own || (node?.kind === "unknown" && node.heldIn) || "";
}

/** What a call's function or class is called where it is defined, whatever alias it has here. */
export function calledName({ callee }: Call): string {
  return lastName(callee);
}

/** An argument that is written out and is not None. */
export function statedArgument({ args, keywords }: Call, keyword: string, position?: number): Node | undefined {
  const argument =
    nodeAt(keywords, keyword) ?? (position === undefined ? undefined : (args.items[position] ?? args.open));
  return scalarValue(argument) === null ? undefined : argument;
}

/** What `traceObject` gives for an object that is surely not Dask's. */
export const FOREIGN = "another package";

function traceMaker(maker: Unknown): string | undefined {
  const [[dotted = ""], written] = [dottedNames(maker), lastName(maker)];
  // These say nothing of the object, or wrap Dask's collections.
  if (/dask/i.test(written) || /^(typing\.|object$|xarray\.)/.test(dotted)) return daskName(maker);
  // Another package's `get_client()` may well return Dask's, and its class does not.
  const isImported = /^\w+\./.test(dotted) && !/^[a-z_]*(client|cluster)/.test(written);
  return daskName(maker) ?? (/^[A-Z]/.test(written) || isImported ? FOREIGN : undefined);
}

/** The name of the call or type of Dask's that an object comes from. Undefined if the project does not show its source. */
export function traceObject(object: Unknown): string | undefined {
  const { root, calls } = chainOf(object);
  const maker = calls.findLast((call) => dottedNames(call.callee).length > 0 || /^[A-Z]/.test(calledName(call)));
  if (maker) return traceMaker(maker.callee);
  if (root.origin?.kind === "parameter" && root.origin.type && calls.length === 0) return traceMaker(root.origin.type);
  // `from app.cluster import client` tells nothing, but `import ray` does.
  const isModule = dottedNames(root).some((dotted) => !dotted.includes(".")) && !root.heldIn;
  return daskName(root) ?? (isModule ? FOREIGN : undefined);
}

const MAKES_CLIENT = /(^|\.)(Client|(get|default|worker)_client|get_executor)(\.current)?$/;

/** Whether an object is a Dask client, by where it comes from or, failing that, by what it is called. */
export function isClient(object: Node): boolean {
  if (object.kind !== "unknown") return false;
  if (object.choices) return object.choices.some(isClient);
  const [provenance, maker] = [traceObject(object), makerOf(object)];
  if (provenance === FOREIGN) return false;
  if (maker && /^(get_client|get_executor|current)$/.test(calledName(maker))) return true;
  if (provenance) return MAKES_CLIENT.test(provenance);
  const names = [object.heldIn ?? "", lastName(maker?.callee ?? object)];
  return names.some((name) => /^c\d?$|^cl$|client|dask/i.test(name));
}

export function isClientCall({ callee }: Call): boolean {
  return /^(dask\.)?distributed\.(client\.)?Client$/.test(daskName(callee) ?? "");
}

/** The arguments with which a `Client` sizes the cluster that it starts. */
export function findSizes({ keywords }: Call): Entry[] {
  return keywords.entries.filter(({ name }) =>
    /^(n_workers|threads_per_worker|memory_limit|processes|resources)$/.test(name),
  );
}

export function joinsScheduler(client: Call): boolean {
  return (statedArgument(client, "address", 0) ?? statedArgument(client, "scheduler_file")) !== undefined;
}

/** Where a client sends its tasks: to the cluster that a call makes, which may be the client's own, or to a host. */
export function findDestination(object: Node | undefined): Call | Located<string> | undefined {
  const client = makerOf(object);
  if (!client) return undefined;
  if (methodOf(client) === "get_executor") return findDestination(receiverOf(client));
  if (!isClientCall(client)) return methodOf(client) === "get_client" ? makerOf(receiverOf(client)) : undefined;
  const address = statedArgument(client, "address", 0);
  if (!address) return joinsScheduler(client) ? undefined : client;
  const origin = originOf(address);
  const cluster = makerOf(origin?.kind === "member" && origin.name === "scheduler_address" ? origin.object : address);
  if (cluster) return cluster;
  const host = hostIn(toWord(address).text);
  return host === undefined ? undefined : { value: host, at: address };
}
