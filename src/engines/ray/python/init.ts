// `ray.init`, and so the cluster that each of a program's requests goes to.
import type { ReadContext } from "../../../carriers/reader.js";
import { POOL, type Recorder, UNHEARD } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import { idOf } from "../../../model/pool.js";
import type { PoolLink, Request } from "../../../model/request.js";
import { isTestFile, type SourceFile, type Span } from "../../../model/source.js";
import { checkSettings } from "../../../settings/check.js";
import { callKey, comesFrom, distinctCalls, nameByPlace } from "../../../value/calls.js";
import { formsOf, withKeys } from "../../../value/forms.js";
import { type Call, type Condition, explainUnknown, nodeAt, scalarValue, statedAt } from "../../../value/node.js";
import { alwaysRunsWith, excludeEachOther, isNamed, type Program, toWord } from "../../../value/program.js";
import { openingIn, optionOf, readSizes } from "../amounts.js";
import { readLabels, readObjectStore, recordNodeUsage, toPool } from "../node.js";
import { ELSEWHERE, parseDestination } from "../options.js";
import { INIT } from "../settings.js";

export type Destination = Pick<Request, "link" | "ifUnlinked" | "localByDefault">;

export interface Connection extends Destination {
  readonly call: Call;
}

/** Submitted as a job it joins that cluster, and run by hand it starts one of the machine's size. */
const EITHER = "if it is run on the project's cluster, and ray.init() does not start its own";

function outside(at: Span, reason: string): Destination {
  return { link: { kind: "outside", at, reason } };
}

function readInit(call: Call, name: string, recorder: Recorder, form?: string): Destination {
  const { args, keywords: options, callee: at } = call;
  const given = args.items[0] ?? nodeAt(options, "address") ?? args.open;
  const address = given && scalarValue(given) !== null ? toWord(given) : undefined;
  if (address && address.value !== "local") return parseDestination(address);
  const resources = readSizes(options, "node", recorder, (resource) => optionOf(resource).replace("memory", "_memory"));
  const [plain, opening] = [statedAt(options, "resources")?.value, openingIn(options)];
  const objectStore = readObjectStore(statedAt(options, "object_store_memory"), "node", recorder);
  if (resources.size === 0 && !plain && !address)
    return opening ? { ifUnlinked: ELSEWHERE } : { ifUnlinked: EITHER, localByDefault: true };
  if (scalarValue(nodeAt(options, "local_mode"))) return outside(call, "in local mode, Ray may reserve nothing");
  const unread = opening ?? openingIn(plain);
  const open = unread && explainUnknown("some arguments of ray.init", unread);
  const size = { resources, objectStore, open, ...readLabels(statedAt(options, "labels")?.value) };
  const pool = { ...toPool({ ...size, name, at, head: true }), linkedOnly: true };
  recorder.record(POOL, { ...pool, form });
  recordNodeUsage(size, { at }, recorder);
  return { link: { kind: "ids", ids: [idOf(pool)], at } };
}

/** Reads a call once for each form that the sizes of its node can take. */
function readForms(call: Call, name: string, recorder: Recorder): Destination {
  checkSettings(call.keywords, INIT, recorder);
  const sizes = withKeys(call.keywords, ["num_cpus", "num_gpus", "_memory", "resources"]);
  const forms = formsOf([sizes]).map(({ label, choose }) => ({
    label,
    call: { ...call, keywords: choose(call.keywords) },
  }));
  const startsNode = forms.every((form) => readInit(form.call, name, UNHEARD).link?.kind === "ids");
  const destinations = startsNode ? forms.map((form) => readInit(form.call, name, recorder, form.label)) : [];
  return destinations[0] ?? readInit(call, name, recorder);
}

/** The pool that an imported module starts on its own is recorded when that module is read. */
export function readConnections({ calls, file }: Program, context: ReadContext): Connection[] {
  const inits = calls.filter(({ callee }) => isNamed(callee, /^ray\.init$/));
  const byReader = new Map<SourceFile, Call[]>();
  for (const call of distinctCalls(inits)) append(byReader, comesFrom(call, file) ? file : call.file, call);
  const destinations = new Map<string, Destination>();
  for (const [reader, own] of byReader) {
    const names = nameByPlace(reader, own);
    own.forEach((call, index) =>
      destinations.set(callKey(call), readForms(call, names[index] ?? "", reader === file ? context : UNHEARD)),
    );
  }
  return inits.map((call) => ({ call, ...destinations.get(callKey(call)) }));
}

/** The cluster that all of some calls start, if each starts one. */
export function ownCluster(connections: readonly Connection[]): PoolLink | undefined {
  const ids = connections.flatMap(({ link }) => (link?.kind === "ids" ? link.ids : []));
  const [first] = connections;
  if (!first || ids.length < connections.length) return undefined;
  return { kind: "ids", ids: [...new Set(ids)], at: first.call.callee };
}

/** The function that a call is run from, if nothing in the program calls that function. */
function entryPointOf({ conditions }: Call): Condition | undefined {
  return conditions.findLast(({ kind }) => kind === "uncalled");
}

/** The connections that can be in force at a call: those before it in the same run, or else any. */
function connectionsAt(place: Call, all: readonly Connection[], order: ReadonlyMap<Call, number>): Connection[] {
  const own = all.filter(({ call }) => entryPointOf(call) === entryPointOf(place));
  const before = own.filter(
    ({ call }) => Number(order.get(call)) < Number(order.get(place)) && !excludeEachOther(call, place),
  );
  // A later call starts a new cluster, unless it may be skipped.
  const last = before.findLastIndex(({ call }) => alwaysRunsWith(call, place));
  if (before.length > 0) return before.slice(Math.max(0, last));
  if (own.length > 0 && entryPointOf(place)) return own;
  // A test has the cluster of whichever fixture it names.
  return all.filter(({ call }) => !isTestFile(place.file) || all.length === 1 || !entryPointOf(call));
}

/** Makes the function that says where a call's request goes. */
export function locateRequests(program: Program, all: readonly Connection[]): (place: Call) => Destination {
  const order = new Map(program.calls.map((call, index) => [call, index]));
  const hasTestCluster = program.imports.some((name) => name.startsWith("ray.cluster_utils"));
  return (place) => {
    const connections = connectionsAt(place, all, order);
    const [first] = connections;
    const own = ownCluster(connections);
    if (own) return { link: own };
    if (hasTestCluster) return outside(place, "it starts a test cluster of its own");
    if (!first) return all.length > 0 ? outside(place, "it is not known which ray.init starts its cluster") : {};
    if (connections.some(({ link }) => link?.kind === "ids"))
      return outside(place, "its program may start a cluster or join one");
    if (connections.length === 1)
      return { link: first.link, ifUnlinked: first.ifUnlinked, localByDefault: first.localByDefault };
    return { ifUnlinked: connections.find(({ ifUnlinked }) => ifUnlinked)?.ifUnlinked };
  };
}
