// The calls that ask for resources by themselves: placement groups, Train, Tune, Data and the job client.
import type { Recorder } from "../../../../model/fact.js";
import { memoized } from "../../../../model/lists.js";
import type { Offer } from "../../../../model/pool.js";
import type { Call, Module } from "../../../../syntax/python/module.js";
import { isNamed, methodOf } from "../../../../syntax/python/names.js";
import { entriesOf, itemsOf, mappingOf, type Node, scalarValue } from "../../../../value/node.js";
import { readAmount, readResources } from "../../amounts.js";
import { type Body, checked, taskOf, TYPE_PREFIX, unknownNeed, withNeed } from "../../demand.js";
import { readGroup, withSelectors, withStrategy } from "../../groups.js";
import { readEntryPoint, withSelector } from "../../options.js";
import { CONFLICT, GROUP_SHAPE } from "../../topics.js";
import { isUnknown, knownEntries, openingIn, statedAt, unknownNode } from "../../values.js";
import { argumentTree, keywordTree } from "./tree.js";

export const PLACEMENT_GROUP = /^ray\.util(\.placement_group)?\.placement_group$/;
const FACTORY = /^ray\.tune(\.\w+)*\.PlacementGroupFactory$/;
const SCALING_CONFIG = /^ray\.(train|air)(\.\w+)*\.ScalingConfig$/;

export function bundlesOf(module: Module, call: Call): Node {
  return argumentTree(module, call, "bundles", 0) ?? unknownNode(call);
}

function readPlacementGroup(module: Module, call: Call, recorder: Recorder): Body {
  const strategy = argumentTree(module, call, "strategy", 1);
  const selectors = argumentTree(module, call, "bundle_label_selector");
  return readGroup({ bundles: bundlesOf(module, call), strategy, selectors }, recorder);
}

/** A trial's first bundle may be empty. */
function readFactory(module: Module, call: Call, recorder: Recorder): Body {
  const all = bundlesOf(module, call);
  const [first, ...rest] = itemsOf(all);
  const isEmpty = first?.kind === "mapping" && first.entries.every(({ value }) => scalarValue(value) === 0);
  const bundles = isEmpty && rest.length > 0 && all.kind === "sequence" ? { ...all, items: rest } : all;
  return readGroup({ bundles, strategy: argumentTree(module, call, "strategy", 1) }, recorder);
}

/** Tune takes `cpu` and `gpu` in either case, and has no default once a map is given. */
function readTrial(map: Node, recorder: Recorder): Body {
  const custom = statedAt(map, "custom_resources")?.value;
  const asks = readResources(custom, { of: "request" }, recorder);
  for (const entry of knownEntries(map)) {
    const resource = /^[cg]pu$/.test(entry.name) ? entry.name.toUpperCase() : entry.name;
    const isOwn = /^(CPU|GPU|memory)$/.test(resource);
    // Releases before 2.0 had `extra_cpu` and the like.
    if (!isOwn && (custom || /^extra_|^object_store_memory$/.test(resource))) continue;
    if (isOwn) asks.set(resource, { amount: readAmount({ entry, resource, of: "request" }, recorder), at: entry.key });
    else
      for (const [name, ask] of readResources(mappingOf(map, [entry], []), { of: "request" }, recorder))
        asks.set(name, ask);
  }
  const task = taskOf({ at: map, asks, open: openingIn(map) ?? openingIn(custom) });
  return { tasks: [task], consequence: "every trial would stay pending" };
}

/** Train's workers are one placement group. Before Train V2 the trainer took one more CPU, which is not counted. */
function readScaling(options: Node, call: Call, recorder: Recorder): Body {
  const [each, useGpu, useTpu, type, count, strategy, selector] = [
    "resources_per_worker",
    "use_gpu",
    "use_tpu",
    "accelerator_type",
    "num_workers",
    "placement_strategy",
    "label_selector",
  ].map((key) => statedAt(options, key));
  recorder.record(GROUP_SHAPE, { strategy: strategy?.value });
  const asks: Map<string, Offer> = readResources(each?.value, { of: "request" }, recorder);
  const unread = [useGpu, type].find((entry) => isUnknown(entry?.value))?.value;
  const tpu = scalarValue(useTpu?.value) ? useTpu?.key : undefined;
  const open = openingIn(options) ?? openingIn(each?.value) ?? unread ?? tpu ?? call.args[0];
  const [gpus, wantsGpu] = [asks.get("GPU"), !isUnknown(useGpu?.value) && Boolean(scalarValue(useGpu?.value))];
  if (useGpu && wantsGpu && !gpus?.amount && !openingIn(each?.value))
    asks.set("GPU", { amount: 1, at: useGpu.key, origin: "for each worker" });
  if (gpus && Number(gpus.amount) > 0 && !wantsGpu && !open)
    recorder.record(CONFLICT, { kind: "use_gpu", at: gpus.at, other: useGpu?.key ?? call.callee });
  if (!each && !wantsGpu && !open) asks.set("CPU", { amount: 1, at: call.callee, origin: "Train's default" });
  if (type && !isUnknown(type.value))
    asks.set(TYPE_PREFIX + String(scalarValue(type.value)), { amount: 0.001, at: type.key });
  // A pair of bounds asks for at least the first.
  const workers = count ? scalarValue(itemsOf(count.value)[0] ?? count.value) : 1;
  const replicas = typeof workers === "number" && Number.isSafeInteger(workers) ? workers : undefined;
  const body: Body = withStrategy(
    {
      tasks: [taskOf({ at: call.callee, asks, open })],
      replicas: replicas ?? 1,
      gang: true,
      consequence: "training would never start",
    },
    strategy?.value,
  );
  const chosen =
    selector?.value.kind === "sequence"
      ? withSelectors(body, selector.value, replicas ?? 1)
      : withSelector(body, selector?.value);
  if (replicas !== undefined) return chosen;
  return withNeed(chosen, unknownNeed(count?.value ?? call, "its number of workers cannot be read statically"));
}

function trialIn(module: Module, call: Call): Node | undefined {
  if (isNamed(call.callee, /^ray\.tune(\.\w+)*\.with_resources$/)) return argumentTree(module, call, "resources", 1);
  return isNamed(call.callee, /^ray\.tune(\.\w+)*\.(run|Experiment)$/)
    ? argumentTree(module, call, "resources_per_trial")
    : undefined;
}

const DATA_METHOD = /^(map|map_batches|map_groups|flat_map|filter|add_column)$/;
const DATA_RESOURCES = new Map(Object.entries({ num_cpus: "CPU", num_gpus: "GPU", memory: "memory" }));

/** A dataset may come from anywhere, so its steps are known by their names, in a file that uses Ray Data. */
function isDataStep(module: Module, call: Call): boolean {
  const method = methodOf(call) ?? "";
  if (!DATA_METHOD.test(method)) return false;
  const isSized = entriesOf(keywordTree(module, call)).some(({ name }) => /^(num_[cg]pus|resources)$/.test(name));
  return isSized && (method === "map_batches" || holdsDataset(module));
}

const holdsDataset = memoized((module: Module) => module.calls.some(({ callee }) => isNamed(callee, /^ray\.data\./)));

/** Only what is stated counts: the default of CPUs depends on whether tasks or actors run the step. */
function readDataStep(options: Node, call: Call, recorder: Recorder): Body {
  const custom = statedAt(options, "resources")?.value;
  const asks = readResources(custom, { of: "request" }, recorder);
  for (const [key, resource] of DATA_RESOURCES) {
    const entry = statedAt(options, key);
    if (entry) asks.set(resource, { amount: readAmount({ entry, resource, of: "request" }, recorder), at: entry.key });
  }
  // The steps of one chain all start at the same place.
  const at = entriesOf(options)[0]?.key ?? call.callee;
  return { at, tasks: [taskOf({ at, asks, open: openingIn(options) ?? openingIn(custom) })] };
}

/** What a call asks for, under the word for such a request. */
export function readCall(module: Module, call: Call, recorder: Recorder): (Body & { name: string }) | undefined {
  const named = (name: string, read: (own: Recorder) => Body): Body & { name: string } => ({
    name,
    ...checked(recorder, read),
  });
  if (isNamed(call.callee, PLACEMENT_GROUP))
    return named("placement group", (own) => readPlacementGroup(module, call, own));
  if (isNamed(call.callee, FACTORY)) return named("trial", (own) => readFactory(module, call, own));
  if (isNamed(call.callee, SCALING_CONFIG)) {
    const options = keywordTree(module, call);
    // With no workers, training runs in the program itself.
    if (scalarValue(statedAt(options, "num_workers")?.value) === 0) return undefined;
    return named("training", (own) => readScaling(options, call, own));
  }
  if (isDataStep(module, call)) return named("data step", (own) => readDataStep(keywordTree(module, call), call, own));
  const trial = trialIn(module, call);
  if (trial?.kind === "mapping") return named("trial", (own) => readTrial(trial, own));
  if (methodOf(call) !== "submit_job") return undefined;
  const entries = entriesOf(keywordTree(module, call)).flatMap((entry) => {
    const name = /^entrypoint_(num_cpus|num_gpus|memory|resources)$/.exec(entry.name)?.[1];
    return name && scalarValue(entry.value) !== null ? { ...entry, name } : [];
  });
  const job = readEntryPoint(entries, call.callee, recorder);
  return job && { name: "job", ...job, link: undefined, ifUnlinked: "if it is submitted to the project's cluster" };
}
