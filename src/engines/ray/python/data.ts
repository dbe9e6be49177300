// The steps of a Ray Data pipeline, and the pools of actors that run some of them.
import type { Recorder } from "../../../model/fact.js";
import { memoized } from "../../../model/lists.js";
import { plural } from "../../../model/wording.js";
import { asCount, type Call, itemsOf, type Node, nodeAt, statedAt } from "../../../value/node.js";
import { argumentOf, chainOf, isNamed, makerOf, methodOf, originOf, type Program } from "../../../value/program.js";
import { openingIn, readSizes } from "../amounts.js";
import { type Body, copiesOf, type Demand, type Part, toGroup, toTask, withType } from "../demand.js";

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
export function isDataCall(call: Call, program: Program): boolean {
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
export function isDataStep(call: Call, program: Program): boolean {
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

export function readDataStep(call: Call, recorder: Recorder): Body {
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
