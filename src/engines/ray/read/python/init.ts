// `ray.init`, and so the cluster that each of a program's requests goes to.
import type { ReadContext } from "../../../../carriers/reader.js";
import { POOL } from "../../../../model/fact.js";
import { idOf, type Offer } from "../../../../model/pool.js";
import type { PoolLink, Request } from "../../../../model/request.js";
import { isTestFile, lineOf, type Span, stem } from "../../../../model/source.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { enclosing, importsFrom, isNamed } from "../../../../syntax/python/names.js";
import { WordReader } from "../../../../syntax/python/words.js";
import { argumentOf } from "../../../../syntax/python/values.js";
import { scalarValue } from "../../../../value/node.js";
import { OPTION_OF, optionOf, readAmount } from "../../amounts.js";
import { destinationOf, ELSEWHERE } from "../../options.js";
import { layered, poolOf, recordNodeUsage } from "../../node.js";
import { labelsIn, sizeIn } from "../../start.js";
import { openingIn, statedAt } from "../../values.js";
import { keywordTree, treeOf } from "./tree.js";

export type Destination = Pick<Request, "link" | "ifUnlinked">;

export interface Connection extends Destination {
  readonly call: Call;
}

/** Submitted as a job it joins that cluster, and run by hand it starts one of the machine's size. */
const EITHER = "if it is run on the project's cluster, and ray.init() does not start its own";

function outside(at: Span, reason: string): Destination {
  return { link: { kind: "outside", at, reason } };
}

function readInit(module: Module, call: Call, name: string, context: ReadContext): Destination {
  const options = keywordTree(module, call);
  const given = call.args[0] ?? (statedAt(options, "address") && argumentOf(module, call, "address"));
  const address = given && scalarValue(treeOf(module, given)) !== null ? new WordReader(module).text(given) : undefined;
  if (address && address.value !== "local") return destinationOf(address);
  const resources = new Map<string, Offer>();
  for (const [resource, option] of OPTION_OF) {
    const entry = statedAt(options, resource === "memory" ? "_memory" : option);
    if (entry) resources.set(resource, { amount: readAmount({ entry, resource, of: "node" }, context), at: entry.key });
  }
  const plain = statedAt(options, "resources")?.value;
  const opening = openingIn(options);
  if (resources.size === 0 && !plain && !address) return { ifUnlinked: opening ? ELSEWHERE : EITHER };
  if (scalarValue(statedAt(options, "local_mode")?.value))
    return outside(call, "in local mode, Ray may reserve nothing");
  const beside = (resource: string): string => (resource === "memory" ? "_memory" : optionOf(resource));
  const size = layered(sizeIn(plain, context, beside), {
    resources,
    ...labelsIn(statedAt(options, "labels")?.value),
    open: opening && "some arguments of ray.init cannot be read statically",
  });
  const pool = { ...poolOf({ ...size, name, at: call.callee, head: true }), linkedOnly: true };
  context.record(POOL, pool);
  recordNodeUsage(size, { at: call.callee }, context);
  return { link: { kind: "ids", ids: [idOf(pool)], at: call.callee } };
}

export function readConnections(module: Module, context: ReadContext): Connection[] {
  const calls = module.calls.filter(({ callee }) => isNamed(callee, /^ray\.init$/));
  return calls.map((call) => {
    const name = stem(context.file) + (calls.length > 1 ? `:${lineOf(call)}` : "");
    return { call, ...readInit(module, call, name, context) };
  });
}

/** The cluster that all of some calls start, if each starts one. */
export function ownCluster(connections: readonly Connection[]): PoolLink | undefined {
  const ids = connections.flatMap(({ link }) => (link?.kind === "ids" ? link.ids : []));
  const [first] = connections;
  return first && ids.length === connections.length ? { kind: "ids", ids, at: first.call.callee } : undefined;
}

/** The calls that can be in force at a place: those before it in its own function, or else any. */
function connectionsAt(place: Expression, all: readonly Connection[]): readonly Connection[] {
  for (let block = place.block; block.parent; block = block.parent) {
    if (block.kind !== "function" || block.inline) continue;
    const own = all.filter(({ call }) => call.start >= block.start && call.end <= block.end);
    if (own.length > 0) return lastOf(own, place);
  }
  const global = all.filter(({ call }) => !enclosing(call, "function"));
  if (global.length > 0 && !enclosing(place, "function") && global.length === all.length) return lastOf(global, place);
  // A test has the cluster of whichever fixture it names.
  return isTestFile(place.file) && all.length > 1 ? global : all;
}

/** A later call starts a new cluster, unless it may be skipped. */
function lastOf(connections: readonly Connection[], place: Expression): readonly Connection[] {
  const before = connections.filter(({ call }) => call.start < place.start);
  const last = before.findLastIndex(({ call }) => call.block.start <= place.start && place.end <= call.block.end);
  return before.length > 0 ? before.slice(Math.max(0, last)) : connections;
}

export function destinationAt(place: Expression, all: readonly Connection[], module: Module): Destination {
  const connections = connectionsAt(place, all);
  const [first] = connections;
  const own = ownCluster(connections);
  if (own) return { link: own };
  if (importsFrom(module, "ray.cluster_utils")) return outside(place, "it starts a test cluster of its own");
  if (!first) return all.length > 0 ? outside(place, "it is not known which ray.init starts its cluster") : {};
  if (connections.some(({ link }) => link?.kind === "ids"))
    return outside(place, "its program may start a cluster or join one");
  if (connections.length === 1) return { link: first.link, ifUnlinked: first.ifUnlinked };
  return { ifUnlinked: connections.find(({ ifUnlinked }) => ifUnlinked)?.ifUnlinked };
}
