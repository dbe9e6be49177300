// Resource groups and function groups. A function that runs in a resource group gets only what its bundle has
// reserved, so the bundle is its pool.
import type { ReadContext } from "../../../carriers/reader.js";
import type { RequestBody } from "../../../formats/request/dialect.js";
import { POOL, type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { idOf, type Offer, type Pool } from "../../../model/pool.js";
import { invalid, type Need, type Request, STRATEGIES } from "../../../model/request.js";
import { baseName, lineOf, type Located, type Span } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { formatNumber, listOf, plural, quote } from "../../../model/wording.js";
import { formsOf } from "../../../value/forms.js";
import { type Call, type Node, scalarValue, toPlain } from "../../../value/node.js";
import { alwaysRunsWith, argumentOf, makerOf, originOf } from "../../../value/program.js";
import { makeRequestBody, readDemand, splitHost, type TaskNeeds } from "../demand.js";
import { ENGINE } from "../detect.js";
import { type Options, toMap } from "./options.js";

/** One form of a `create_resource_group(bundles, name, strategy)`. */
interface ProgramGroup {
  readonly call: Call;
  readonly form: string | undefined;
  readonly name: string | undefined;
  /** Undefined if their number is not known. A bundle that is repeated is the same object each time. */
  readonly bundles: readonly TaskNeeds[] | undefined;
  readonly body: RequestBody;
}

/** Where a function's options put it. */
type Placing = Pick<Request, "link" | "settled"> & { readonly doubt?: Need };

/** Undefined if it cannot be read. openYuanrong takes a name that it does not know for no strategy, which binds as little as PACK. */
function readStrategy(at: Node | undefined, context: ReadContext): RequestBody["strategy"] {
  if (at?.kind !== "scalar") return at ? undefined : "PACK";
  const known = STRATEGIES.find((strategy) => strategy === at.value);
  if (known || typeof at.value !== "string" || at.value === "" || at.value === "None") return known ?? "PACK";
  const meant = nearest(at.value, STRATEGIES);
  const [message, help] = [
    `openYuanrong ignores the strategy ${quote(at.value)}`,
    meant ? `write ${quote(meant)}` : `use ${listOf(STRATEGIES, "or")}`,
  ];
  report(context, "yuanrong-strategy", { at, message, label: "the bundles may land on any nodes", help });
  return "PACK";
}

function readBundles(list: Node, context: ReadContext): TaskNeeds[] {
  const known = new Map<string, TaskNeeds>();
  const items =
    list.kind === "sequence" && list.items.length > 0
      ? list.items
      : [list.kind === "mapping" ? { ...list, kind: "unknown" as const, why: "it is no list" } : list];
  return items.map((item) => {
    const key = `${item.start} ${JSON.stringify(toPlain(item))}`;
    const bundle = known.get(key) ?? readDemand(splitHost(toMap(item), "bundle"), context);
    known.set(key, bundle);
    return bundle;
  });
}

export function readGroup(call: Call, context: ReadContext): ProgramGroup[] {
  const [written, given, chosen] = ["bundles", "name", "strategy"].map((name, index) => argumentOf(call, name, index));
  if (!written) return [];
  const text = scalarValue(given);
  const name = typeof text === "string" && text !== "" ? text : undefined;
  return formsOf(chosen ? [written, chosen] : [written]).map(({ label: form, choose }) => {
    const list = choose(written);
    const bundles = readBundles(list, context);
    const strategy = readStrategy(chosen && choose(chosen), context);
    const isCounted = list.kind === "sequence" && !list.open;
    const reason = isCounted ? "its strategy cannot be read" : "its number of bundles cannot be read";
    const doubt: Need[] =
      (isCounted || list.kind === "unknown") && strategy ? [] : [{ kind: "unknown", at: call, reason }];
    const readings = bundles.map((reading) => ({ ...reading, needs: [...reading.needs, ...doubt] }));
    const body = { ...makeRequestBody(readings), bundled: true, strategy, ...(name && { name }) };
    return { call, form, name, bundles: isCounted && !form ? bundles : undefined, body };
  });
}

function makeBundlePool(name: string, { at, needs, unusable }: TaskNeeds, replicas: number): Pool {
  const resources = new Map<string, Offer>();
  let unknownResources = unusable;
  for (const need of needs) {
    if (need.kind === "unknown") unknownResources = need.reason;
    else if (need.kind === "cards") {
      // Which model a bundle gets is known only once it is placed.
      const amount = need.use.kind === "whole" && !resources.has(need.vendor) ? need.use.count : "unknown";
      resources.set(need.vendor, { at: need.at, amount });
    } else {
      const key = need.kind === "named" ? need.name : need.kind === "cpu" ? "CPU" : "Memory";
      resources.set(key, { at: need.at, amount: need.amount, origin: need.origin });
    }
  }
  return { name, at, engine: ENGINE, linkedOnly: true, replicas, nthreads: null, resources, unknownResources };
}

/** The group that a name means: `group.name`, or a text that one group of the file, or of the function, has. */
function findGroup(
  name: Node,
  groups: readonly ProgramGroup[],
  use: Pick<Call, "conditions">,
): ProgramGroup | undefined {
  const origin = originOf(name);
  if (origin?.kind === "member" && /^(resource_group_)?name$/.test(origin.name))
    return groups.find(({ call }) => call === makerOf(origin.object));
  const named = groups.filter((group) => group.name !== undefined && group.name === scalarValue(name));
  const near = named.length > 1 ? named.filter(({ call }) => alwaysRunsWith(call, use)) : named;
  return near.length === 1 ? near[0] : undefined;
}

/** Returns a function that says where some options run. It records a bundle's pool when options first choose it. */
export function makeBundleFinder(
  groups: readonly ProgramGroup[],
  recorder: Recorder,
): (options: Options, use: Pick<Call, "conditions">) => Placing {
  const ids = new Map<TaskNeeds, string>();
  const idFor = ({ call, name, bundles = [] }: ProgramGroup, bundle: TaskNeeds): string => {
    const known = ids.get(bundle);
    if (known) return known;
    const title = `${name ?? `${baseName(call.file)}:${lineOf(call)}`}[${bundles.indexOf(bundle)}]`;
    const pool = makeBundlePool(title, bundle, bundles.filter((other) => other === bundle).length);
    recorder.record(POOL, pool);
    ids.set(bundle, idOf(pool));
    return idOf(pool);
  };
  return ({ fields }, use) => {
    const [named, indexed] = [fields.get("groupName"), fields.get("bundleIndex")];
    if (!named || scalarValue(named.value) === "") return {};
    const group = findGroup(named.value, groups, use);
    const index = indexed ? scalarValue(indexed.value) : -1;
    const reason = "the bundle that it runs in cannot be read";
    if (!group?.bundles || typeof index !== "number") return { doubt: { kind: "unknown", at: named.key, reason } };
    const { bundles, call } = group;
    const chosen = index === -1 ? [...new Set(bundles)] : bundles.slice(index, index < 0 ? 0 : index + 1);
    if (chosen.length > 0) return { link: { kind: "ids", at: named.key, ids: chosen.map((one) => idFor(group, one)) } };
    report(recorder, "yuanrong-bundle-index", {
      at: indexed?.value ?? named.key,
      message: `the resource group has no bundle ${index}`,
      related: [{ at: call.callee, message: `it has ${plural(bundles.length, "bundle")}` }],
      help: `write ${bundles.length > 1 ? `0 to ${bundles.length - 1}` : "0"}, or -1 for any bundle`,
    });
    return { settled: invalid("its group has no such bundle") };
  };
}

function together(need: Need, members: number): Need[] {
  const origin = (each: number): string => `${formatNumber(each)} for each of the ${members} members of a bundle`;
  if (need.kind === "unknown") return [need];
  if (need.kind !== "cards") return [{ ...need, amount: need.amount * members, origin: origin(need.amount) }];
  const { use, at } = need;
  if (use.kind === "slice")
    return [need, { kind: "unknown", at, reason: "how its members share cards is not worked out" }];
  // Each member's share must lie on one card.
  const count = use.kind === "whole" ? use.count * members : Math.ceil(members / Math.floor(1 / use.share));
  return [{ ...need, use: { kind: "whole", count }, origin: origin(use.kind === "whole" ? use.count : use.share) }];
}

const MOST_MEMBERS = 256;
const BUNDLE_SIZE = "scheduling_affinity_each_bundle_size";

type Count = Located<number> | undefined;

/** `unset` is where a bundle's size is missing. A count that cannot be read is undefined. */
function findSizeFault(size: Count, bundle: Count, unset: Span | undefined): Problem | undefined {
  const lacking = unset ?? (bundle && bundle.value <= 0 && bundle.at);
  const help = "set it to the number of members that must share a node, or to 1 if none must";
  if (lacking) return { at: lacking, message: `a function group needs a ${BUNDLE_SIZE} above 0`, help };
  if (size && (size.value <= 0 || size.value > MOST_MEMBERS))
    return {
      at: size.at,
      message: `a function group cannot have ${size.value} members`,
      help: `ask for 1 to ${MOST_MEMBERS}`,
    };
  if (!size || !bundle || size.value % bundle.value === 0) return undefined;
  return {
    at: size.at,
    message: `a group of ${size.value} does not divide into bundles of ${bundle.value}`,
    related: [{ at: bundle.at, message: "the size of a bundle" }],
    help: `make group_size a multiple of ${bundle.value}, or change ${BUNDLE_SIZE}`,
  };
}

/**
 * `create_function_group` starts its members all or none, and those of one bundle share a node. One copy of the request
 * is one bundle. `member` is what each function needs.
 */
export function readFunctionGroup(
  call: Call,
  { fields, at }: Options,
  member: TaskNeeds,
  recorder: Recorder,
): RequestBody {
  const written = fields.get("bundleSize");
  const [size, bundleSize] = [argumentOf(call, "group_size", 2), written?.value].map((node): Count => {
    const value = scalarValue(node);
    return node && typeof value === "number" && Number.isInteger(value) ? { value, at: node } : undefined;
  });
  const fault = findSizeFault(size, bundleSize, written ? undefined : at);
  if (fault) report(recorder, "yuanrong-function-group", fault);
  if (fault) return { ...makeRequestBody([member]), settled: invalid("its sizes are refused") };
  const members = Math.min(bundleSize?.value ?? 1, MOST_MEMBERS);
  const needs = members > 1 ? member.needs.flatMap((need) => together(need, members)) : member.needs;
  // Bundles that are counted in whole cards may in truth share one, so their number proves nothing.
  const gang = members === 1 || !member.needs.some((need) => need.kind === "cards" && need.use.kind === "share");
  if (size && bundleSize) return { ...makeRequestBody([{ ...member, needs }]), replicas: size.value / members, gang };
  const doubt: Need = { kind: "unknown", at, reason: "the size of its function group or bundles cannot be read" };
  return makeRequestBody([{ ...member, needs: [...needs, doubt] }]);
}
