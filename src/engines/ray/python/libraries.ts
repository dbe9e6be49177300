// The calls that ask for resources by themselves: placement groups, Train, Tune, Data, RLlib, Serve's LLMs and the job client.
import { type Recorder, report } from "../../../model/fact.js";
import { idOf } from "../../../model/pool.js";
import { checkSettings } from "../../../settings/check.js";
import { asUnknown, isUnknown } from "../../../syntax/template.js";
import {
  asCount,
  type Call,
  explainUnknown,
  itemsOf,
  type Node,
  nodeAt,
  scalarValue,
  statedAt,
  unknownAt,
} from "../../../value/node.js";
import { argumentOf, chainOf, dottedNames, isNamed, methodOf, type Program } from "../../../value/program.js";
import { checkName, countAt, knownEntries, openingIn, OPTION_OF, readAmount, readResources } from "../amounts.js";
import { type Body, checked, toTask, withType, withUnknown } from "../demand.js";
import { readModel } from "../llm.js";
import { readEntryPoint, readGroup, withSelector, withSelectors, withStrategy } from "../options.js";
import { findAlgorithm, isConfigCall, readAlgorithm } from "../rllib.js";
import { LIBRARIES } from "../settings.js";
import { isDataCall, isDataStep, readDataStep } from "./data.js";

export const PLACEMENT_GROUP = /^ray\.util(\.placement_group)?\.placement_group$/;
const FACTORY = /^ray\.tune(\.\w+)*\.PlacementGroupFactory$/;
const MODEL = /^ray\.(serve|data)\.llm(\.\w+)*\.(LLMConfig|vLLMEngineProcessorConfig)$/;
const SCALING_CONFIG = /^ray\.(train|air)(\.\w+)*\.ScalingConfig$/;

export function bundlesOf(call: Call): Node {
  return argumentOf(call, "bundles", 0) ?? unknownAt(call, "the call gives none");
}

function readPlacementGroup(call: Call, recorder: Recorder): Body {
  return readGroup(
    bundlesOf(call),
    argumentOf(call, "strategy", 1),
    argumentOf(call, "bundle_label_selector"),
    recorder,
  );
}

/** A trial's first bundle may be empty. */
function readFactory(call: Call, recorder: Recorder): Body {
  const all = bundlesOf(call);
  const [first, ...rest] = itemsOf(all);
  const isEmpty = first?.kind === "mapping" && first.entries.every(({ value }) => scalarValue(value) === 0);
  const bundles = isEmpty && all.kind === "sequence" && (rest.length > 0 || all.open) ? { ...all, items: rest } : all;
  return readGroup(bundles, argumentOf(call, "strategy", 1), undefined, recorder);
}

/** `resource_dict_to_pg_factory` takes `cpu` and `gpu` in either case, and has no default once a map is given. */
function readTrial(map: Node, recorder: Recorder): Body {
  const custom = statedAt(map, "custom_resources")?.value;
  const asks = readResources(custom, "request", recorder);
  for (const entry of knownEntries(map)) {
    const resource = entry.name.replace(/^[cg]pu$/, (name) => name.toUpperCase());
    if (resource !== "custom_resources") checkName({ ...entry, name: resource }, recorder);
    // Releases before 2.0 had `extra_cpu` and the like.
    if (OPTION_OF.has(resource) || !(custom ?? /^extra_|^object_store_memory$/.test(resource)))
      asks.set(resource, readAmount(entry, resource, "request", recorder));
  }
  const task = toTask({ at: map, asks, open: openingIn(map) ?? openingIn(custom) });
  return { tasks: [task], consequence: "every trial would stay pending" };
}

/** Train's workers are one placement group. Before Train V2 the trainer took one more CPU, which is not counted. */
function readScaling({ keywords: options, args, callee: at }: Call, recorder: Recorder): Body {
  const [each, count, selector] = ["resources_per_worker", "num_workers", "label_selector"].map(
    (key) => statedAt(options, key)?.value,
  );
  const [useGpu, useTpu, type] = ["use_gpu", "use_tpu", "accelerator_type"].map((key) => statedAt(options, key));
  const asks = withType(readResources(each, "request", recorder), type);
  const tpu =
    useTpu && scalarValue(useTpu.value) !== false ? unknownAt(useTpu.key, "Train works out its TPUs") : undefined;
  const [first = args.open] = args.items;
  const unnamed = first && unknownAt(first, "the order of the arguments depends on the release");
  const open =
    openingIn(options) ?? openingIn(each) ?? asUnknown(useGpu?.value) ?? asUnknown(type?.value) ?? tpu ?? unnamed;
  const [gpus, wantsGpu] = [asks.get("GPU"), !isUnknown(useGpu?.value) && Boolean(scalarValue(useGpu?.value))];
  if (useGpu && wantsGpu && !gpus?.amount && !openingIn(each))
    asks.set("GPU", { amount: 1, at: useGpu.key, origin: "for each worker" });
  if (gpus && Number(gpus.amount) > 0 && !wantsGpu && !open) {
    const related = [{ at: useGpu?.key ?? at, message: "use_gpu is not true here" }];
    const message = "Train refuses a GPU for each worker without use_gpu";
    report(recorder, "ray-conflict", { at: gpus.at, message, related, help: "set use_gpu=True" });
  }
  if (!each && !wantsGpu && !open) asks.set("CPU", { amount: 1, at, origin: "Train's default" });
  // A pair of bounds asks for at least the first.
  const replicas = count ? asCount(itemsOf(count)[0] ?? count)?.value : 1;
  const gang = {
    tasks: [toTask({ at, asks, open })],
    replicas: replicas ?? 1,
    gang: true,
    consequence: "training would never start",
  };
  const body = withStrategy(gang, nodeAt(options, "placement_strategy"), recorder);
  const chosen =
    selector?.kind === "sequence" ? withSelectors(body, selector, replicas ?? 1) : withSelector(body, selector);
  return replicas === undefined
    ? withUnknown(chosen, count ?? at, explainUnknown("its number of workers", count))
    : chosen;
}

/** The map of a trial's resources. A placement group factory or a scaling config in its place is a request itself. */
function findTrial(call: Call): Node | undefined {
  const given = isNamed(call.callee, /^ray\.tune(\.\w+)*\.with_resources$/)
    ? argumentOf(call, "resources", 1)
    : isNamed(call.callee, /^ray\.tune(\.\w+)*\.(run|Experiment)$/) && argumentOf(call, "resources_per_trial");
  if (!given || given.kind === "mapping") return given || undefined;
  return given.kind === "unknown" && !isNamed(chainOf(given).root, /^ray\./) ? given : undefined;
}

/** Checks the keywords of a call of one of Ray's libraries, and says whether it is one that has a table. */
export function checkCall(call: Call, program: Program, recorder: Recorder): boolean {
  const own = /^ray\.(?:train|air|tune|data)\b.*\.(\w+)$/.exec(dottedNames(call.callee).join(" "))?.[1] ?? "";
  const name = isDataCall(call, program) ? "Dataset" : isConfigCall(call) ? "AlgorithmConfig" : own;
  const table = LIBRARIES.get(name);
  if (table) checkSettings(call.keywords, { ...table, title: methodOf(call) }, recorder);
  return table !== undefined && call.keywords.entries.length > 0;
}

/** What a call asks for. Its `name` is the word for such a request. */
export function readCall(call: Call, program: Program, recorder: Recorder): Body | undefined {
  const { callee, keywords } = call;
  const named = (name: string, read: (call: Call, own: Recorder) => Body): Body => ({
    name,
    ...checked(recorder, (own) => read(call, own)),
  });
  if (isNamed(callee, PLACEMENT_GROUP)) return named("placement group", readPlacementGroup);
  if (isNamed(callee, FACTORY)) return named("trial", readFactory);
  // With no workers, training runs in the program itself.
  if (isNamed(callee, SCALING_CONFIG))
    return countAt(keywords, "num_workers")?.value === 0 ? undefined : named("training", readScaling);
  if (isDataStep(call, program)) return named("data step", readDataStep);
  if (isNamed(callee, MODEL))
    return {
      holds: [{ run: idOf({ name: "model", at: callee }) }],
      ...named("model", (_, own) => readModel(keywords, callee, own)),
    };
  const trial = findTrial(call);
  if (trial) return named("trial", (_, own) => readTrial(trial, own));
  const algorithm = findAlgorithm(call, program);
  const training = algorithm && named("algorithm", (_, own) => readAlgorithm(algorithm, own));
  if (training?.tasks.length) return training;
  const job =
    methodOf(call) === "submit_job" ? readEntryPoint(keywords.entries, callee, recorder, keywords.open) : undefined;
  return job && { name: "job", ...job, link: undefined, ifUnlinked: "if it is submitted to the project's cluster" };
}
