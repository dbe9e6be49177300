// What tasks, actors, entry points, placement groups and Serve's deployments ask for, wherever their options are written.
import { knownWord } from "../../carriers/templates/unknowns.js";
import { entryOf } from "../../hosts/kubernetes/build.js";
import { type Recorder, report, reportAll, UNHEARD } from "../../model/fact.js";
import { type Problem, replaceWith } from "../../model/finding.js";
import { memoized } from "../../model/lists.js";
import { type Hold, type Request, STRATEGIES } from "../../model/request.js";
import { type Span, textOf } from "../../model/source.js";
import { fold, nearest } from "../../model/spelling.js";
import { UNKNOWN, type Word } from "../../model/word.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import type { Dialect } from "../../settings/table.js";
import { asUnknown, isUnknown } from "../../syntax/template.js";
import {
  describe,
  type Entry,
  explainUnknown,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  statedAt,
  toPlain,
  type Unknown,
} from "../../value/node.js";
import { isNamed, makerOf } from "../../value/program.js";
import { countAt, knownEntries, openingIn, readJson, readSizes, type Stated } from "./amounts.js";
import { type Body, bundleDemand, checked, type Demand, toTask, withType, withUnknown } from "./demand.js";
import { AUTO_DEPLOYMENT, DEPLOYMENT, type OptionHolder, OPTIONS, parseCondition, SIZING } from "./settings.js";
import { REFERENCE } from "./topics.js";

/** Checks what is written in one set of options. */
export function checkOptions(
  options: Node,
  holder: OptionHolder,
  recorder: Recorder,
  dialect?: Partial<Dialect>,
): void {
  checkSettings(options, { ...OPTIONS[holder], ...dialect }, recorder);
  readSizes(options, "request", recorder);
  const at = nodeAt(options, "label_selector", "ray.io/node-group");
  if (at)
    for (const value of parseCondition(at)?.values ?? [])
      recorder.record(REFERENCE, { kind: "worker group", value, at });
}

export function readDemand(options: Node | undefined, holder: OptionHolder, at: Span): Demand {
  const [resources, type] = [statedAt(options, "resources")?.value, statedAt(options, "accelerator_type")];
  const asks = withType(readSizes(options, "request", UNHEARD), type);
  const opening = openingIn(options);
  const open = opening ?? openingIn(resources) ?? asUnknown(type?.value);
  // `ActorClass._remote` counts memory for no resource here.
  const idle = holder === "actor" && !open && [...asks.keys()].every((name) => name === "memory");
  if (!asks.has("CPU") && !opening && !idle) asks.set("CPU", { amount: 1, at, origin: "Ray's default" });
  return { at, asks, idle, open };
}

/** Keeps a request to the nodes that a `label_selector` allows. */
export function withSelector(body: Body, selector: Node | undefined): Body {
  if (!selector) return body;
  const entries = knownEntries(selector);
  const known = entries.flatMap(({ name, key, value }) => {
    const condition = parseCondition(value);
    return condition ? { key: name, at: key, ...condition } : [];
  });
  const chosen = known.length > 0 ? { ...body, choice: { pools: [], selector: known } } : body;
  const unread = openingIn(selector) ?? entries.map(({ value }) => asUnknown(value)).find(Boolean);
  const isWhole = selector.kind === "mapping" && !unread && known.length === entries.length;
  return isWhole ? chosen : withUnknown(chosen, selector, explainUnknown("its label selector", unread));
}

/** One task or actor, on the nodes that its options allow. */
export function readRemoteOptions(options: Node | undefined, holder: OptionHolder, at: Span): Body {
  const body = { tasks: [toTask(readDemand(options, holder, at))] };
  const fallback = statedAt(options, "fallback_strategy");
  if (fallback) return withUnknown(body, fallback.key, "its fallback_strategy is not modelled");
  return withSelector(body, statedAt(options, "label_selector")?.value);
}

/** Marks an entry point, until the graph says which program it holds its room for. */
export const ENTRY_POINT: readonly Hold[] = [];

/**
 * A job's entry point, from settings with names such as `entrypointNumCpus` or `--entrypoint-num-cpus`. A text in place
 * of its `resources` is JSON. Undefined if there are none, as it then reserves nothing.
 */
export function readEntryPoint(
  settings: readonly Entry[],
  at: Span,
  recorder: Recorder,
  open?: Unknown,
): Body | undefined {
  const entries = settings.flatMap((entry): Entry | [] => {
    const name = SIZING.find((option) => fold(`entrypoint${option}`) === fold(entry.name));
    const json = name === "resources" && /^--|Res/.test(entry.name) ? knownWord(entry.value) : undefined;
    if (!name || (entry.value.kind === "scalar" && !entry.value.value)) return [];
    return { ...entry, name, value: json ? readJson(json, entry.name, recorder) : entry.value };
  });
  if (entries.length === 0 && !open) return undefined;
  const options = { ...mappingOf(at, [entryOf("num_cpus", scalarOf(at, 0)), ...entries], []), open };
  const job = { independent: true, holds: ENTRY_POINT, consequence: "the job would never start" };
  return checked(recorder, (own) => {
    checkOptions(options, "actor", own);
    return { ...readRemoteOptions(options, "actor", at), ...job };
  });
}

export const ELSEWHERE = "if its address leads to the project's cluster";

/** "auto" and an address on this machine say only that there is a cluster. */
export function parseDestination({ text, at }: Pick<Word, "text" | "at">): Pick<Request, "link" | "ifUnlinked"> {
  const host = /^(?:\w+:\/\/)?([^:/]*)/.exec(text)?.[1] ?? "";
  if (/^(auto|localhost|127\.0\.0\.1|0\.0\.0\.0)$/.test(host)) return {};
  return { link: host.includes(UNKNOWN) ? undefined : { kind: "address", host, at }, ifUnlinked: ELSEWHERE };
}

/** Adds a strategy to a request of several bundles or workers. */
export function withStrategy(body: Body, at: Node | undefined, recorder: Recorder): Body {
  const [unread, written] = [asUnknown(at), scalarValue(at)];
  if (unread) return withUnknown(body, unread, explainUnknown("its strategy", unread));
  const strategy = STRATEGIES.find((known) => known === written);
  if (at && written !== null && !strategy) {
    const meant = nearest(String(written), STRATEGIES);
    const respelt = meant === String(written).toUpperCase() ? textOf(at).replace(String(written), meant) : textOf(at);
    const help = `write ${meant ?? listOf(STRATEGIES, "or")}`;
    const fix = respelt === textOf(at) ? undefined : replaceWith(at, respelt, help, "safe");
    const message = `Ray has no placement strategy ${quote(String(written))}`;
    report(recorder, "ray-placement-group", { at, message, help, fix });
  }
  return { ...body, strategy: strategy ?? "PACK" };
}

/** Requests are kept to the same pools as a whole, so selectors count only if every bundle has the same. */
export function withSelectors(body: Body, selectors: Node | undefined, copies: number): Body {
  if (!selectors || scalarValue(selectors) === null) return body;
  const items = itemsOf(selectors);
  const kinds = new Set(items.map((item) => JSON.stringify(toPlain(item))));
  if (kinds.size === 1 && !unreadItems(selectors) && (items.length === copies || items.length === 1))
    return withSelector(body, items[0]);
  return withUnknown(body, selectors, "a label selector for each bundle is not modelled");
}

/** Why a list may hold more than can be read, if it may. */
function unreadItems(list: Node): Unknown | undefined {
  return list.kind === "sequence" ? (list.open ?? list.items.map(asUnknown).find(Boolean)) : asUnknown(list);
}

export function* findBundleFaults(bundles: Node): Iterable<Problem> {
  const help = 'write a list of maps, such as [{"CPU": 1}, {"GPU": 1}]';
  const found = bundles.kind === "sequence" ? "an empty list" : describe(bundles);
  if (itemsOf(bundles).length === 0 && !unreadItems(bundles))
    yield { at: bundles, message: `Ray refuses ${found} as the bundles of a placement group`, help };
  for (const at of new Set(itemsOf(bundles))) {
    if (at.kind !== "mapping" && !isUnknown(at)) yield { at, message: `Ray refuses ${describe(at)} as a bundle`, help };
    if (at.kind === "mapping" && !at.open && at.entries.every(({ value }) => scalarValue(value) === 0))
      yield {
        at,
        message: "Ray refuses a bundle that asks for nothing",
        help: "give it an amount above 0, or remove it",
      };
  }
}

/** A placement group. `selectors` has a label selector for each bundle. */
export function readGroup(
  bundles: Node,
  strategy: Node | undefined,
  selectors: Node | undefined,
  recorder: Recorder,
): Body {
  reportAll(recorder, "ray-placement-group", findBundleFaults(bundles));
  // Ray refuses an empty list, so however often a bundle is repeated, it is there.
  const repeated = bundles.kind === "sequence" && bundles.items.length === 0 ? bundles.after?.slice(-1) : undefined;
  const items = repeated ?? itemsOf(bundles);
  // `[bundle] * 8` repeats one node.
  const readBundle = memoized((map: Node) => toTask(bundleDemand(map, recorder)));
  const known = items.filter((item) => item.kind === "mapping").map(readBundle);
  const unknown = unreadItems(bundles);
  const isWhole = known.length > 0 && known.length === items.length && !unknown;
  const unread = toTask(
    { at: bundles, asks: new Map() },
    isWhole ? undefined : explainUnknown("some of its bundles", unknown),
  );
  const body = { tasks: isWhole ? known : [...known, unread], bundled: true };
  return withSelectors(withStrategy(body, strategy, recorder), selectors, items.length);
}

/** Reports a task or an actor that fits no bundle of its group. Serve offers a replica only the first. */
export function checkMember(
  name: string,
  demand: Demand,
  bundles: Node,
  group: Span,
  recorder: Recorder,
  isReplica = false,
): void {
  const offered = [...new Set(itemsOf(bundles))].map((map) => bundleDemand(map, UNHEARD));
  const isRead = ({ open, asks }: Demand): boolean =>
    !open && [...asks.values()].every(({ amount }) => typeof amount === "number");
  if (unreadItems(bundles) || !offered.every(isRead)) return;
  const asks = new Map<string, Stated>([
    ...(demand.idle ? [["CPU", { amount: 1, at: demand.at }] as const] : []),
    ...demand.asks,
  ]);
  // Serve compares only these before it starts.
  const compared = [...asks].filter(([resource]) => !isReplica || !/^(memory|accelerator_type:.*)$/.test(resource));
  const [closest] = (isReplica ? offered.slice(0, 1) : offered)
    .map(({ asks: has }) => ({
      has,
      short: compared.filter(([key, { amount }]) => Number(has.get(key)?.amount ?? 0) < Number(amount)),
    }))
    .sort((a, b) => a.short.length - b.short.length);
  const [resource, ask] = closest?.short[0] ?? [];
  if (!resource || !ask) return;
  const offer = closest?.has.get(resource);
  const [needed, held] = [ask.amount, offer?.amount ?? 0].map((amount) => formatNumber(Number(amount)));
  report(recorder, "ray-bundle-fit", {
    at: ask.at,
    message: `${quote(name)} ${isReplica ? "does not fit the first" : "fits no"} bundle of its placement group, so Ray refuses it`,
    label: `needs ${needed} ${quote(resource)}`,
    related: [{ at: offer?.at ?? group, message: `the ${isReplica ? "first" : "nearest"} bundle has ${held}` }],
    help: `give a bundle ${quote(resource)}: ${needed}, or ${resource === "CPU" ? `set num_cpus to ${held}` : "ask for less"}`,
  });
}

/** The options that say how much a deployment takes. */
export const DEPLOYMENT_SIZING = ["ray_actor_options", "placement_group_bundles", "num_replicas", "autoscaling_config"];

/** A deployment's `autoscaling_config`, whether it is a dict or an `AutoscalingConfig`. */
function findScaling(deployment: Node | undefined): Node | undefined {
  const scaling = statedAt(deployment, "autoscaling_config")?.value;
  const maker = makerOf(scaling);
  return maker && isNamed(maker.callee, /^ray\.serve\..*AutoscalingConfig$/) ? maker.keywords : scaling;
}

/** Checks the options of a deployment for what is wrong whatever is laid over them. */
export function checkDeployment(deployment: Node | undefined, recorder: Recorder, dialect?: Partial<Dialect>): void {
  const options = statedAt(deployment, "ray_actor_options")?.value;
  if (options) checkOptions(options, "replica", recorder, dialect);
  if (deployment?.kind !== "mapping") return;
  const count = nodeAt(deployment, "num_replicas");
  const mayBeAuto = isUnknown(count) || scalarValue(count) === "auto" || openingIn(deployment);
  const entries = deployment.entries.map((entry) =>
    entry.name === "autoscaling_config" ? { ...entry, value: findScaling(deployment) ?? entry.value } : entry,
  );
  checkSettings({ ...deployment, entries }, { ...(mayBeAuto ? AUTO_DEPLOYMENT : DEPLOYMENT), ...dialect }, recorder);
}

export function countReplicas(deployment: Node | undefined): Partial<Body> {
  const scaling = findScaling(deployment);
  const least = countAt(scaling, "min_replicas")?.value ?? countAt(deployment, "num_replicas")?.value ?? 1;
  return {
    replicas: Math.max(1, least),
    consequence: "its replicas would never start",
    ...(least === 0 && { independent: true, holds: [] }),
    ...(scaling && { elastic: true, growsTo: countAt(scaling, "max_replicas")?.value }),
  };
}

export function readDeployment(deployment: Node, name: string, at: Span, recorder: Recorder): Body {
  const options = statedAt(deployment, "ray_actor_options")?.value ?? openingIn(deployment);
  const bundles = statedAt(deployment, "placement_group_bundles");
  if (!bundles) {
    const { tasks, ...rest } = readRemoteOptions(options, "replica", at);
    const mostPerWorker = countAt(deployment, "max_replicas_per_node")?.value || undefined;
    return { ...rest, ...countReplicas(deployment), tasks: tasks.map((task) => ({ ...task, mostPerWorker })) };
  }
  checkMember(name, readDemand(options, "replica", at), bundles.value, bundles.key, recorder, true);
  const [strategy, selectors] = ["strategy", "bundle_label_selector"].map((key) =>
    nodeAt(deployment, `placement_group_${key}`),
  );
  return { ...readGroup(bundles.value, strategy, selectors, recorder), ...countReplicas(deployment) };
}
