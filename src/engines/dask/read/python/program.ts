// What a program's objects are to Dask: which come from it, which are clients, and where those send their tasks.
import type { ReadContext } from "../../../../carriers/reader.js";
import { type Located, type Span, spanOf } from "../../../../model/source.js";
import { type Call, type Node, nodeAt, scalarValue, type Unknown } from "../../../../value/node.js";
import {
  chainOf,
  dottedNames,
  makerOf,
  methodOf,
  originOf,
  type Program,
  receiverOf,
  toWord,
} from "../../../../value/program.js";
import { SYSTEM } from "../../detect.js";
import { hostIn } from "../../launch/values.js";

/** A Python file that uses Dask, while it is being read. */
export interface DaskProgram extends Program {
  readonly context: ReadContext;
  /** The calls that the file makes or gives arguments to. The others are read with the modules that make them. */
  readonly ownCalls: readonly Call[];
  readonly mentionsResources: boolean;
  /** It puts settings under `jobqueue` into Dask's config. */
  readonly configuresJobs: boolean;
  /** It resizes a cluster that it reaches through a client. */
  readonly resizesUnnamed: boolean;
  /** The strings whose meaning has been taken into account. */
  readonly understood: Span[];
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

/** Where an object comes from: a call or type of Dask's, of something else, or nowhere that the project shows. */
type Provenance = { readonly kind: "dask"; readonly name: string } | { readonly kind: "other" | "unknown" };

function traceMaker(maker: Unknown): Provenance {
  const name = daskName(maker);
  if (name) return { kind: "dask", name };
  const [dotted = ""] = dottedNames(maker);
  const written = lastName(maker);
  // These say nothing of the object, or wrap Dask's collections.
  if (/dask/i.test(written) || /^(typing\.|object$|xarray\.)/.test(dotted)) return { kind: "unknown" };
  // Another package's `get_client()` may well return Dask's, and its class does not.
  const isImported = /^\w+\./.test(dotted) && !/^[a-z_]*(client|cluster)/.test(written);
  return { kind: /^[A-Z]/.test(written) || isImported ? "other" : "unknown" };
}

export function traceObject(object: Unknown): Provenance {
  const { root, calls } = chainOf(object);
  const maker = calls.findLast((call) => dottedNames(call.callee).length > 0 || /^[A-Z]/.test(calledName(call)));
  if (maker) return traceMaker(maker.callee);
  const name = daskName(root);
  if (name) return { kind: "dask", name };
  const { origin } = root;
  if (origin?.kind === "parameter" && origin.type && calls.length === 0) return traceMaker(origin.type);
  // `from app.cluster import client` tells nothing, but `import ray` does.
  return { kind: dottedNames(root).some((dotted) => !dotted.includes(".")) && !root.heldIn ? "other" : "unknown" };
}

const MAKES_CLIENT = /(^|\.)(Client|(get|default|worker)_client|get_executor)(\.current)?$/;

/** Whether an object is a Dask client, by where it comes from or, failing that, by what it is called. */
export function isClient(object: Node): boolean {
  if (object.kind !== "unknown") return false;
  if (object.choices) return object.choices.some(isClient);
  const [provenance, maker] = [traceObject(object), makerOf(object)];
  if (provenance.kind === "other") return false;
  if (maker && /^(get_client|get_executor|current)$/.test(calledName(maker))) return true;
  if (provenance.kind === "dask") return MAKES_CLIENT.test(provenance.name);
  const names = [object.heldIn ?? "", lastName(maker?.callee ?? object)];
  return names.some((name) => /^c\d?$|^cl$|client|dask/i.test(name));
}

export function isClientCall({ callee }: Call): boolean {
  return /^(dask\.)?distributed\.(client\.)?Client$/.test(daskName(callee) ?? "");
}

export function makesClient(call: Call): boolean {
  return (methodOf(call) === "get_client" && !dottedNames(call.callee)[0]?.includes(".")) || isClientCall(call);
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
  return host === undefined ? undefined : { value: host, at: spanOf(address.file, address.start, address.end) };
}

/** Whether code that is not seen may get hold of a cluster. A client only joins it, and these only show it. */
export function isHandedOn(cluster: Call, program: Program): boolean {
  return program.changesTo(cluster.result).some((change) => {
    if (change.kind !== "passed") return change.kind === "escaped";
    const onlyUses =
      daskName(change.call.callee) ?? /^(print|display|repr|str|info|debug)$/.test(calledName(change.call));
    return makerOf(change.object) === cluster && !onlyUses;
  });
}
