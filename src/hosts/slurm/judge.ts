// What becomes of a job at a site: it starts, Slurm refuses it, or it waits for ever.
import { append } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import type { HostJudgement, Need, Request } from "../../model/request.js";
import { nearest } from "../../model/spelling.js";
import { listOf, quote } from "../../model/wording.js";
import { minutesOf, respellSize } from "../../syntax/batch/slurm.js";
import type { SlurmJob } from "../batch/topics.js";
import { countNodes, findLimit, isUnstated, layOut, type Obstacle, type Queue, shareOf } from "./fit.js";
import { isLiteral, type Job, readJob } from "./job.js";

function listQueues(served: readonly Pool[]): Queue[] {
  const byName = new Map<string, Pool[]>();
  for (const pool of served) append(byName, pool.slurm?.partition ?? pool.name, pool);
  return Array.from(byName, ([name, pools]) => {
    const stated = pools.flatMap(({ slurm }) => Object.entries(slurm ?? {}).filter(([, value]) => value !== undefined));
    return { name, pools, limits: Object.fromEntries(stated) };
  });
}

function explainName(name: string, known: readonly string[], noun: string): Omit<Obstacle, "at"> {
  const meant = nearest(name, known);
  const choose = known.length > 0 ? `choose ${listOf(known.map(quote), "or")}` : "remove it";
  return { label: `the site has no ${noun} ${quote(name)}`, help: meant ? `did you mean ${quote(meant)}?` : choose };
}

/** What is refused in whichever partition. */
function findRefusal(
  { written, partition, constraint, time, gres, leastNodes }: Job,
  queues: readonly Queue[],
): Obstacle | undefined {
  for (const size of [written.memory, written.memoryPerCpu, written.memoryPerGpu]) {
    const spelling = respellSize(size);
    if (spelling)
      return { at: size?.at, label: "a size is a whole number with K, M, G or T", help: `write ${spelling}` };
  }
  if (time && isLiteral(time.value) && /^\d/.test(time.value) && Number.isNaN(minutesOf(time.value)))
    return { at: time.at, label: "this is no time limit to Slurm", help: "give minutes, H:M:S or D-H:M:S" };
  const few = gres.find(({ per, value }) => per === "job" && written.nodes && value < leastNodes);
  if (few) return { at: few.at, label: `fewer GPUs than its ${leastNodes} nodes`, help: "ask for a GPU on each node" };
  const pools = queues.flatMap((queue) => queue.pools);
  const features = pools.every(({ slurm, resources }) => slurm?.features ?? resources.size === 0) && [
    ...new Set(pools.flatMap(({ slurm }) => slurm?.features ?? [])),
  ];
  const names = [
    [partition, /[^,]+/g, queues.map(({ name }) => name), "partition"],
    [constraint, /(?<![^&|,[(])[^&|,[\]()*]+/g, features, "feature"],
  ] as const;
  for (const [option, pattern, known, noun] of names) {
    if (!option || !known || !isLiteral(option.value)) continue;
    const stray = option.value.match(pattern)?.find((name) => !known.includes(name));
    if (stray) return { at: option.at, ...explainName(stray, known, noun) };
  }
  return undefined;
}

/** The partitions that a job names, or else the default one. Where that is not known, any may be meant. */
function chooseQueues({ partition, open }: Job, queues: readonly Queue[]): readonly Queue[] {
  const names = partition?.value.split(",");
  const chosen = queues.filter(({ name, limits }) =>
    names ? names.includes(name) : !open && limits.default_partition,
  );
  return chosen.length > 0 && (!partition || isLiteral(partition.value)) ? chosen : queues;
}

const EFFECTS = { refused: "would refuse it", limited: "would wait for ever", waits: "would wait until nodes return" };

type Outcome =
  { readonly pools: readonly Pool[] } | (Obstacle & { readonly fate: keyof typeof EFFECTS; readonly isLimit?: true });

function tryQueue(job: Job, queue: Queue, isOnly: boolean): Outcome {
  const [limit, layout] = [findLimit(job, queue), layOut(job, queue)];
  if (!limit && "pools" in layout) return layout;
  // Nodes that are down still count as the partition's, so Slurm takes a job that needs them.
  const revive = (pool: Pool): Pool =>
    countNodes(pool) || pool.resources.size === 0 ? pool : { ...pool, replicas: job.leastNodes || 1 };
  const revived = { ...queue, pools: queue.pools.map(revive) };
  if (!findLimit(job, revived) && "pools" in layOut(job, revived)) {
    const label = `the nodes of partition ${quote(queue.name)} that could run it are down or drained`;
    return { at: job.partition?.at, label, help: "have them resumed", fate: "waits" };
  }
  // Of several partitions, Slurm first asks whether the nodes of any would do.
  if (limit && (isOnly || "pools" in layout))
    return { ...limit, fate: queue.limits.enforce_part_limits ? "refused" : "limited", isLimit: true };
  return "pools" in layout ? layout : { ...layout, fate: "refused" };
}

function judge({ name, at, source }: SlurmJob, job: Job, all: readonly Pool[]): HostJudgement {
  const queues = listQueues(all);
  const chosen = chooseQueues(job, queues);
  const served = chosen.flatMap(({ pools }) => pools);
  const unknown = { verdict: "unknown", capacity: null, pools: [], served } as const;
  if (job.opaque) return { ...unknown, reasons: [job.opaque] };
  const refusal = findRefusal(job, queues);
  const outcomes = refusal ? [] : chosen.map((queue) => tryQueue(job, queue, !job.partition?.value.includes(",")));
  const pools = outcomes.flatMap((outcome) => ("pools" in outcome ? outcome.pools : []));
  const obstacles = outcomes.flatMap((outcome) => ("fate" in outcome ? outcome : []));
  if (refusal) obstacles.push({ ...refusal, fate: "refused" });
  const obstacle = obstacles.find(({ fate }) => fate !== "refused") ?? obstacles[0];
  if (pools.length > 0 || !obstacle) {
    const unstated = `pool ${quote(pools[0]?.name ?? "")} does not state the sizes, types or features that it asks for`;
    if (job.doubt || pools.every((pool) => isUnstated(job, pool)))
      return { ...unknown, reasons: [job.doubt ?? unstated] };
    const nodes = pools.reduce((sum, pool) => sum + countNodes(pool), 0);
    const capacity = job.mostNodes === 1 || job.written.nodes ? nodes : null;
    return { verdict: "feasible", capacity, pools, served: pools, reasons: [] };
  }
  const { fate, label, related } = obstacle;
  const other = !refusal && queues.find((queue) => !chosen.includes(queue) && "pools" in tryQueue(job, queue, true));
  const mayBeLifted = obstacle.isLimit && job.mayBeExempt;
  const program = source === "srun" || source === "salloc" ? source : "sbatch";
  const effect = `${fate === "refused" ? program : "it"} ${EFFECTS[fate]}`;
  const names = chosen.map((queue) => quote(queue.name));
  const where = refusal ? "Slurm" : `partition ${listOf(names, "or", 3)}`;
  const problem = {
    at: obstacle.at ?? at,
    message: `${where} cannot run ${name === program ? "this job" : quote(name)}, so ${effect}${mayBeLifted ? " (unless its QOS or reservation lifts the limit)" : ""}`,
    // With several partitions, Slurm takes the job without a word, and marks it only in a later pass.
    severity:
      mayBeLifted || (fate === "limited" && job.partition?.value.includes(",")) ? ("warning" as const) : undefined,
    label,
    related: related && [related],
    help: obstacle.help + (other ? `, or use partition ${quote(other.name)}` : ""),
  };
  const reasons = [related ? `${label}, and ${related.message}` : label, effect];
  return { verdict: "infeasible", capacity: 0, pools, served, problem, reasons };
}

/** For a simulation, a copy is the job's least share of one node. */
export function makeRequest(submitted: SlurmJob): Request {
  const { name, at, options, open = false } = submitted;
  const job = readJob(options, open);
  const replicas = job.leastNodes || 1;
  const { cpus, memory, gpus } = shareOf(job, {}, job.tasksPerNode ?? (job.mostNodes === 1 ? job.tasks : 1));
  // A script that is checked by itself still has the jobs that other files make of it.
  const asked = options[0]?.at ?? at;
  const needs: Need[] = [
    { kind: "cpu", amount: cpus * 1000, at: asked },
    { kind: "memory", amount: memory, at: asked },
    { kind: "named", name: "gpu", amount: gpus, at: asked },
  ];
  return {
    ...{ name, at, engine: "slurm", hosts: { slurm: {} }, onlyIfServed: true, independent: true },
    tasks: [{ at, needs: needs.filter((need) => "amount" in need && need.amount > 0) }],
    replicas,
    ...(replicas > 1 && { gang: true, strategy: "STRICT_SPREAD" }),
    judge: (served) => judge(submitted, job, served),
  };
}
