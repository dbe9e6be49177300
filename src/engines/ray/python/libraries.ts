// The calls that ask for resources by themselves: Data's steps, placement groups, Train, Tune, RLlib, Serve's LLMs and the job client.
import { type Recorder, report } from "../../../model/fact.js";
import { memoized } from "../../../model/lists.js";
import { idOf } from "../../../model/pool.js";
import { plural } from "../../../model/wording.js";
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
import {
  argumentOf,
  chainOf,
  dottedNames,
  isNamed,
  makerOf,
  methodOf,
  originOf,
  type Program,
} from "../../../value/program.js";
import {
  checkName,
  countAt,
  knownEntries,
  openingIn,
  OPTION_OF,
  readAmount,
  readResources,
  readSizes,
} from "../amounts.js";
import {
  type Body,
  checked,
  copiesOf,
  type Demand,
  type Part,
  toGroup,
  toTask,
  withType,
  withUnknown,
} from "../demand.js";
import { readModel } from "../llm.js";
import { readEntryPoint, readGroup, withSelector, withSelectors, withStrategy } from "../options.js";
import { findAlgorithm, isConfigCall, readAlgorithm } from "../rllib.js";
import { LIBRARIES } from "../settings.js";

const DATA_METHOD = /^(map|map_batches|map_groups|flat_map|filter|add_column)$/;
const READ = /^ray\.data\.(read_|range)\w*$/;
/** These pass each block on as it comes, so the steps on both sides of them run at once. */
const STREAMING = /^(map|map_batches|flat_map|filter|(add|with)_column|limit|(select|drop|rename)_columns)$/;

const holdsDataset = memoized(({ calls }: Program) => calls.some(({ callee }) => isNamed(callee, /^ray\.data\./)));

/** The fewest actors of a step's pool. For a function, `concurrency` is only the most tasks at once. */
function findPool(call: Call): Pick<Part, "count" | "at"> | undefined {
  const [strategy, concurrency] = [makerOf(nodeAt(call.keywords, "compute")), nodeAt(call.keywords, "concurrency")];
  const work = originOf(argumentOf(call, "fn", 0));
  const isClass = work?.kind === "class" || (work?.kind === "name" && /\.[A-Z]\w*$/.test(work.names[0] ?? ""));
  const at =
    strategy && isNamed(strategy.callee, /^ray\.data\b.*\.ActorPoolStrategy$/)
      ? (statedAt(strategy.keywords, "size")?.value ?? argumentOf(strategy, "min_size", 0))
      : (itemsOf(concurrency)[0] ?? (isClass ? concurrency : undefined));
  const count = asCount(at);
  return count?.value ? { count: count.value, at: count.at } : undefined;
}

/** A dataset may come from anywhere, so its steps are known by their names, in a file that uses Ray Data. */
function isDataCall(call: Call, program: Program): boolean {
  const method = methodOf(call) ?? "";
  return isNamed(call.callee, READ) || method === "map_batches" || (DATA_METHOD.test(method) && holdsDataset(program));
}

/** A step's options. A read takes a task's under `ray_remote_args`. */
function findOptions({ keywords }: Call): Node {
  return statedAt(keywords, "ray_remote_args")?.value ?? keywords;
}

function isSizedStep(call: Call, program: Program): boolean {
  if (!isDataCall(call, program)) return false;
  if (
    call.keywords.open &&
    DATA_METHOD.test(methodOf(call) ?? "") &&
    isNamed(chainOf(call.result).root, /^ray\.data\b/)
  )
    return true;
  return (statedAt(findOptions(call), "num_cpus", "num_gpus", "memory", "resources") ?? findPool(call)) !== undefined;
}

/** The earlier steps with pools that run beside a step, and the call that reads for them all. */
function findUpstream({ result }: Call): { readonly pools: readonly Call[]; readonly read?: Call } {
  const earlier = chainOf(result).calls.slice(0, -1);
  const start = earlier.findLastIndex((call) => !STREAMING.test(methodOf(call) ?? ""));
  const read = isNamed(earlier[start]?.callee, READ) ? earlier[start] : undefined;
  return { pools: earlier.slice(start + 1).filter(findPool), read };
}

const listUpstream = memoized(
  ({ calls }: Program) =>
    new Set(
      calls
        .filter((call) => DATA_METHOD.test(methodOf(call) ?? "") && findPool(call))
        .flatMap((call) => findUpstream(call).pools.map(({ result }) => result)),
    ),
);

/** The pools of a pipeline are one request, which its last pool makes. */
function isDataStep(call: Call, program: Program): boolean {
  return isSizedStep(call, program) && !listUpstream(program).has(call.result);
}

/** Beside a GPU, the default of one CPU is counted only for an actor of a pool. */
function readStep(call: Call, recorder: Recorder): Demand {
  const options = findOptions(call);
  const asks = withType(readSizes(options, "request", recorder), statedAt(options, "accelerator_type"));
  // The steps of one chain all start at the same place.
  const at = call.keywords.entries[0]?.key ?? call.keywords.open ?? call.callee;
  const open = openingIn(options) ?? openingIn(statedAt(options, "resources")?.value);
  if (!open && !asks.has("CPU") && (!asks.has("GPU") || findPool(call)))
    asks.set("CPU", { amount: 1, at, origin: "Ray Data's default" });
  return { at, asks, open };
}

function readDataStep(call: Call, recorder: Recorder): Body {
  const own = readStep(call, recorder);
  const { pools, read } = findUpstream(call);
  const parts = [...pools, call].flatMap((step): Part | [] => {
    const pool = findPool(step);
    const demand = step === call ? own : readStep(step, recorder);
    return pool ? { ...pool, demand, text: plural(pool.count, "actor") } : [];
  });
  const holdsCpus = parts.some(({ demand }) => Number(demand.asks.get("CPU")?.amount) > 0);
  const reads = read && holdsCpus && !argumentOf(read, "num_cpus") && !argumentOf(read, "ray_remote_args");
  if (reads) parts.push(copiesOf(1, read.callee, "CPU", "a task that reads"));
  const isAlone = parts.reduce((all, { count }) => all + count, 0) < 2;
  if (isAlone || !findPool(call)) return { at: own.at, tasks: [toTask(own)] };
  // Ray 2.52.1 goes on with the actors that it gets, and stalls if those leave no CPU for reading.
  const [consequence, assumption] = reads
    ? ["the pipeline would stall", "unless Ray Data reads inside the actors, or some of them cannot start"]
    : ["some of its actors would never start", "newer releases of Ray Data go on without them"];
  return { at: own.at, ...toGroup(parts, assumption), consequence };
}

export const PLACEMENT_GROUP = /^ray\.util(\.placement_group)?\.placement_group$/;
const FACTORY = /^ray\.tune(\.\w+)*\.PlacementGroupFactory$/;
const MODEL = /^ray\.(serve|data)\.llm(\.\w+)*\.(LLMConfig|vLLMEngineProcessorConfig)$/;
const SCALING_CONFIG = /^ray\.(train|air)(\.\w+)*\.ScalingConfig$/;

export function bundlesOf(call: Call): Node {
  return argumentOf(call, "bundles", 0) ?? unknownAt(call, "the call gives none");
}

function readPlacementGroup(call: Call, recorder: Recorder): Body {
  const [strategy, selectors] = [argumentOf(call, "strategy", 1), argumentOf(call, "bundle_label_selector")];
  return readGroup(bundlesOf(call), strategy, selectors, recorder);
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
