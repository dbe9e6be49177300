// The calls that ask for resources by themselves: placement groups, Train, Tune, Data, RLlib, Serve's LLMs and the job client.
import { type Recorder, report } from "../../../../model/fact.js";
import { idOf } from "../../../../model/pool.js";
import { asUnknown, isUnknown } from "../../../../syntax/template.js";
import { type Call, itemsOf, mappingOf, type Node, scalarValue, unknownAt } from "../../../../value/node.js";
import { argumentOf, chainOf, isNamed, methodOf, type Program } from "../../../../value/program.js";
import { knownEntries, openingIn, readAmount, readResources, statedAt } from "../../amounts.js";
import { type Body, checked, toTask, TYPE_PREFIX, unreadNeed, withNeed } from "../../demand.js";
import { readGroup, withSelectors, withStrategy } from "../../groups.js";
import { readModel } from "../../llm.js";
import { readEntryPoint, withSelector } from "../../options.js";
import { GROUP_SHAPE } from "../../topics.js";
import { findAlgorithm } from "./algorithms.js";
import { isDataStep, readDataStep } from "./data.js";

export const PLACEMENT_GROUP = /^ray\.util(\.placement_group)?\.placement_group$/;
const FACTORY = /^ray\.tune(\.\w+)*\.PlacementGroupFactory$/;
const MODEL = /^ray\.(serve|data)\.llm(\.\w+)*\.(LLMConfig|vLLMEngineProcessorConfig)$/;
const SCALING_CONFIG = /^ray\.(train|air)(\.\w+)*\.ScalingConfig$/;

export function bundlesOf(call: Call): Node {
  return argumentOf(call, "bundles", 0) ?? unknownAt(call, "the call gives none");
}

function readPlacementGroup(call: Call, recorder: Recorder): Body {
  const [strategy, selectors] = [argumentOf(call, "strategy", 1), argumentOf(call, "bundle_label_selector")];
  return readGroup({ bundles: bundlesOf(call), strategy, selectors }, recorder);
}

/** A trial's first bundle may be empty. */
function readFactory(call: Call, recorder: Recorder): Body {
  const all = bundlesOf(call);
  const [first, ...rest] = itemsOf(all);
  const isEmpty = first?.kind === "mapping" && first.entries.every(({ value }) => scalarValue(value) === 0);
  const bundles = isEmpty && all.kind === "sequence" && (rest.length > 0 || all.open) ? { ...all, items: rest } : all;
  return readGroup({ bundles, strategy: argumentOf(call, "strategy", 1) }, recorder);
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
    if (isOwn) asks.set(resource, readAmount({ entry, resource, of: "request" }, recorder));
    else
      for (const [name, ask] of readResources(mappingOf(map, [entry], []), { of: "request" }, recorder))
        asks.set(name, ask);
  }
  const task = toTask({ at: map, asks, open: openingIn(map) ?? openingIn(custom) });
  return { tasks: [task], consequence: "every trial would stay pending" };
}

/** Train's workers are one placement group. Before Train V2 the trainer took one more CPU, which is not counted. */
function readScaling(call: Call, recorder: Recorder): Body {
  const options = call.keywords;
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
  const asks = readResources(each?.value, { of: "request" }, recorder);
  const unread = asUnknown(useGpu?.value) ?? asUnknown(type?.value);
  const tpu =
    useTpu && scalarValue(useTpu.value) !== false ? unknownAt(useTpu.key, "Train works out its TPUs") : undefined;
  const [first = call.args.open] = call.args.items;
  const unnamed = first && unknownAt(first, "the order of the arguments depends on the release");
  const open = openingIn(options) ?? openingIn(each?.value) ?? unread ?? tpu ?? unnamed;
  const [gpus, wantsGpu] = [asks.get("GPU"), !isUnknown(useGpu?.value) && Boolean(scalarValue(useGpu?.value))];
  if (useGpu && wantsGpu && !gpus?.amount && !openingIn(each?.value))
    asks.set("GPU", { amount: 1, at: useGpu.key, origin: "for each worker" });
  if (gpus && Number(gpus.amount) > 0 && !wantsGpu && !open)
    report(recorder, "ray-conflict", {
      at: gpus.at,
      message: "Train refuses a GPU for each worker without use_gpu",
      related: [{ at: useGpu?.key ?? call.callee, message: "use_gpu is not true here" }],
      help: "set use_gpu=True",
    });
  if (!each && !wantsGpu && !open) asks.set("CPU", { amount: 1, at: call.callee, origin: "Train's default" });
  if (type && !isUnknown(type.value))
    asks.set(TYPE_PREFIX + String(scalarValue(type.value)), { amount: 0.001, at: type.key });
  // A pair of bounds asks for at least the first.
  const workers = count ? scalarValue(itemsOf(count.value)[0] ?? count.value) : 1;
  const replicas = typeof workers === "number" && Number.isSafeInteger(workers) ? workers : undefined;
  const body: Body = withStrategy(
    {
      tasks: [toTask({ at: call.callee, asks, open })],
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
  return withNeed(chosen, unreadNeed("its number of workers", count?.value ?? call, asUnknown(count?.value)));
}

/** The map of a trial's resources. A placement group factory or a scaling config in its place is a request itself. */
function trialIn(call: Call): Node | undefined {
  const given = isNamed(call.callee, /^ray\.tune(\.\w+)*\.with_resources$/)
    ? argumentOf(call, "resources", 1)
    : isNamed(call.callee, /^ray\.tune(\.\w+)*\.(run|Experiment)$/) && argumentOf(call, "resources_per_trial");
  if (!given || given.kind === "mapping") return given || undefined;
  return given.kind === "unknown" && !isNamed(chainOf(given).root, /^ray\./) ? given : undefined;
}

function readJob({ keywords, callee }: Call, recorder: Recorder): Body | undefined {
  const entries = keywords.entries.flatMap((entry) => {
    const name = /^entrypoint_(num_cpus|num_gpus|memory|resources)$/.exec(entry.name)?.[1];
    return name && scalarValue(entry.value) !== null ? { ...entry, name } : [];
  });
  const job = readEntryPoint(entries, callee, recorder, keywords.open);
  return job && { ...job, link: undefined, ifUnlinked: "if it is submitted to the project's cluster" };
}

/** What a call asks for. Its `name` is the word for such a request. */
export function readCall(call: Call, program: Program, recorder: Recorder): Body | undefined {
  const named = (name: string, read: (call: Call, own: Recorder) => Body): Body => ({
    name,
    ...checked(recorder, (own) => read(call, own)),
  });
  if (isNamed(call.callee, PLACEMENT_GROUP)) return named("placement group", readPlacementGroup);
  if (isNamed(call.callee, FACTORY)) return named("trial", readFactory);
  // With no workers, training runs in the program itself.
  if (isNamed(call.callee, SCALING_CONFIG))
    return scalarValue(argumentOf(call, "num_workers")) === 0 ? undefined : named("training", readScaling);
  if (isDataStep(call, program)) return named("data step", readDataStep);
  if (isNamed(call.callee, MODEL))
    return named("model", ({ keywords, callee }, own) => ({
      holds: [{ run: idOf({ name: "model", at: callee }) }],
      ...readModel(keywords, callee, own),
    }));
  const trial = trialIn(call);
  if (trial) return named("trial", (_, own) => readTrial(trial, own));
  const algorithm = findAlgorithm(call, program);
  const training = algorithm && named("algorithm", algorithm);
  if (training?.tasks.length) return training;
  const job = methodOf(call) === "submit_job" ? readJob(call, recorder) : undefined;
  return job && { name: "job", ...job };
}
