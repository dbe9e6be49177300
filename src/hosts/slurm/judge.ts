// What becomes of a job at a site, as slurmctld 22.05 with select/cons_tres decides it: it starts, Slurm refuses it, or
// it waits for ever. NaN stands for what cannot be read, and every comparison is written so that NaN is no obstacle.
import type { Related } from "../../model/finding.js";
import { append } from "../../model/lists.js";
import type { Partition, Pool } from "../../model/pool.js";
import type { HostJudgement, Need, Request } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { supplyOf } from "../../model/supply.js";
import { listOf, plural, quote } from "../../model/wording.js";
import { minutesOf, respellSize } from "../../syntax/batch/slurm.js";
import type { SlurmJob } from "../batch/topics.js";
import { isLiteral, type Job, readJob, shareOf } from "./job.js";

interface Obstacle {
  /** The option to point at. */
  readonly at: Span | undefined;
  readonly label: string;
  readonly help: string;
  readonly related?: Related | undefined;
}

/** What is known of one partition. Its limits are those that any of its pools states. */
interface Queue {
  readonly name: string;
  readonly limits: Partition;
  readonly pools: readonly Pool[];
}

function supply(pool: Pool, kind: "cpu" | "memory"): number {
  return Number(supplyOf(pool)[kind]?.amount) / (kind === "cpu" ? 1000 : 1);
}

/** Where a pool does not name the types of a resource, any may be the one that is asked for. */
function countGres({ resources, unknownResources }: Pool, name: string): number {
  const [kind = ""] = name.split(":");
  const offer = resources.get(name);
  if (offer) return Number(offer.amount);
  const isUntyped = resources.get(kind)?.amount && ![...resources.keys()].some((key) => key.startsWith(`${kind}:`));
  return isUntyped || unknownResources ? NaN : 0;
}

/** Whether a node has the features of a `--constraint`. Undefined for counts and brackets, which span nodes. */
function hasFeatures({ slurm }: Pool, constraint: string): boolean | undefined {
  const features = slurm?.features;
  if (!features || /[*[(]/.test(constraint) || !isLiteral(constraint)) return undefined;
  // Slurm reads from left to right, and gives & no precedence.
  return (constraint.match(/[&|,]?[^&|,]+/g) ?? []).reduce((sofar, term) => {
    const has = features.includes(term.replace(/^[&|,]/, ""));
    return term.startsWith("|") ? sofar || has : sofar && has;
  }, true);
}

/** Whether the answer for a pool rests on something that it does not state. */
function isUnstated(job: Job, pool: Pool): boolean {
  const amounts = job.gres.map(({ name }) => countGres(pool, name));
  if (job.tasks * job.cpusPerTask > 1) amounts.push(supply(pool, "cpu"));
  if (job.memory) amounts.push(supply(pool, "memory"));
  return amounts.some(Number.isNaN) || (!!job.constraint && hasFeatures(pool, job.constraint.value) === undefined);
}

/** Why a node of a pool cannot hold some of a job's tasks, if it cannot. */
function findShortfall(job: Job, { name: queue, limits }: Queue, pool: Pool, tasks: number): Obstacle | undefined {
  const { written, constraint } = job;
  const lacks = (at: Span | undefined, asked: string, has: string, offer: Span | undefined, help: string): Obstacle => {
    const related = { at: offer ?? pool.at, message: `a node of partition ${quote(queue)} has ${has}` };
    return { at, label: `needs ${asked}`, related, help };
  };
  if (constraint && hasFeatures(pool, constraint.value) === false) {
    const has = listOf(pool.slurm?.features?.map(quote) ?? []) || "no features";
    return lacks(constraint.at, `the features ${quote(constraint.value)}`, has, pool.at, "change the constraint");
  }
  for (const { name, per, value, at } of job.gres) {
    const [asked, offered] = [per === "job" ? 1 : per === "task" ? value * tasks : value, countGres(pool, name)];
    if (!(asked > offered)) continue;
    const other = offered
      ? undefined
      : [...pool.resources.keys()].find((key) => key.startsWith(name.replace(/:.*|$/, ":")));
    const has = other ? quote(other) : `${offered || "no"} ${quote(name)}`;
    const help = `ask for ${offered ? `at most ${offered} on a node` : has}`;
    return lacks(at, `${asked} ${quote(name)} on a node`, has, pool.resources.get(other ?? name)?.at, help);
  }
  const { cpus, memory } = shareOf(job, limits, tasks);
  const [mostCpus, mostMemory] = [supply(pool, "cpu"), supply(pool, "memory")];
  const [hasCpus, offer] = [plural(mostCpus, "CPU"), supplyOf(pool)];
  const cpusAt = (written.cpusPerGpu ?? written.cpusPerTask ?? written.tasksPerNode ?? written.tasks)?.at;
  if (cpus > mostCpus)
    return lacks(cpusAt, `${cpus} CPUs on a node`, hasCpus, offer.cpu?.at, `ask for at most ${hasCpus} on a node`);
  const { at = cpusAt, per = "node", value = memory } = job.memory ?? {};
  if (memory > mostMemory) {
    const origin = !job.memory ? ", by the partition's default" : per === "cpu" ? `, for ${plural(cpus, "CPU")}` : "";
    const most = `--mem${per === "node" ? "" : `-per-${per}`}=${Math.floor((mostMemory * value) / memory)}M`;
    const asked = `${memory} MB of memory on a node${origin}`;
    return lacks(at, asked, `${mostMemory} MB`, offer.memory?.at, `ask for at most ${most}`);
  }
  // Slurm adds CPUs until none has more memory than MaxMemPerCPU.
  const perCpu = limits.max_mem_per_cpu ?? NaN;
  const raised = per === "cpu" ? cpus * Math.ceil(value / perCpu) : Math.ceil(memory / perCpu);
  if (!job.memory || !(raised > mostCpus)) return undefined;
  const asked = `${raised} CPUs on a node, since each may have only ${perCpu} MB`;
  return lacks(at, asked, hasCpus, offer.cpu?.at, `ask for at most ${perCpu} MB for each CPU`);
}

/** How many of a job's tasks a node holds, up to all of them. */
function countSlots(job: Job, queue: Queue, pool: Pool): number {
  if (job.tasksPerNode) return findShortfall(job, queue, pool, job.tasksPerNode) ? 0 : job.tasksPerNode;
  let low = 0;
  for (let high = Math.min(job.tasks, 2 ** 30) || 1; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    if (findShortfall(job, queue, pool, middle)) high = middle - 1;
    else low = middle;
  }
  return low;
}

function countNodes({ replicas, count, adapt }: Pool): number {
  return adapt?.maximum ?? (count ? Infinity : replicas);
}

/** The most of something that a number of nodes have together. */
function sumOfLargest(pools: readonly Pool[], nodes: number, amountOf: (pool: Pool) => number): number {
  let sum = 0;
  for (const [pool, amount] of pools.map((one) => [one, amountOf(one)] as const).sort((a, b) => b[1] - a[1])) {
    const taken = Math.min(nodes, countNodes(pool));
    sum += taken && taken * amount;
    nodes -= Number.isFinite(taken) ? taken : 0;
  }
  return sum;
}

/** What a partition as a whole has, or allows, against what a job asks for. */
function exceed(queue: Queue, at: Span | undefined, asked: string, verb: string, most: string): Obstacle {
  const related = queue.pools[0] && {
    at: queue.pools[0].at,
    message: `partition ${quote(queue.name)} ${verb} ${most}`,
  };
  return {
    at,
    label: `needs ${asked}`,
    related,
    help: `ask for ${verb === "demands" ? "at least" : "at most"} ${most}`,
  };
}

/** The limit of a partition that a job is past, if any. Slurm looks at these before it looks at any node. */
function findLimit(job: Job, queue: Queue): Obstacle | undefined {
  const { written, time, leastNodes, memory } = job;
  const { limits, pools } = queue;
  const { max_time: maxTime = "", max_nodes: maxNodes = NaN, min_nodes: minNodes = NaN } = limits;
  const nodes = sumOfLargest(pools, Infinity, () => 1);
  const [nodesAt, askedNodes] = [written.nodes?.at, plural(leastNodes, "node")];
  if (nodesAt && leastNodes > nodes) return exceed(queue, nodesAt, askedNodes, "has", plural(nodes, "node"));
  if (nodesAt && leastNodes > maxNodes) return exceed(queue, nodesAt, askedNodes, "allows", plural(maxNodes, "node"));
  if (!job.open && Math.max(leastNodes, Math.min(job.mostNodes, job.tasks)) < minNodes)
    return exceed(queue, nodesAt, `only ${askedNodes}`, "demands", plural(minNodes, "node"));
  const [askedCpus, cpus] = [job.tasks * job.cpusPerTask, sumOfLargest(pools, Infinity, (one) => supply(one, "cpu"))];
  const cpusAt = (written.cpusPerTask ?? written.tasks ?? written.tasksPerNode)?.at;
  if (askedCpus > cpus) return exceed(queue, cpusAt, `${askedCpus} CPUs in all`, "has", plural(cpus, "CPU"));
  // A time of 0 asks for no limit.
  if (time && (time.value === "0" ? Infinity : minutesOf(time.value)) > minutesOf(maxTime))
    return exceed(queue, time.at, `a time limit of ${time.value}`, "allows", maxTime.replace(/^\d+$/, "$& minutes"));
  const [asked, most] = [shareOf(job, limits, job.tasksPerNode ?? 1).memory, limits.max_mem_per_node];
  if (!memory || !most || !(asked > most)) return undefined;
  return exceed(queue, memory.at, `${asked} MB of memory on a node`, "allows", `${most} MB`);
}

/** The pools whose nodes can take part in a job, or why the job cannot be laid out. */
function layOut(job: Job, queue: Queue): Obstacle | { readonly pools: readonly Pool[] } {
  const { written, leastNodes, tasks } = job;
  const largestFirst = queue.pools.filter(countNodes).sort((a, b) => supply(b, "memory") - supply(a, "memory"));
  const slots = new Map(largestFirst.map((pool) => [pool, countSlots(job, queue, pool)]));
  const pools = largestFirst.filter((pool) => slots.get(pool));
  const mostNodes = Math.min(job.mostNodes, queue.limits.max_nodes ?? Infinity);
  const shortfallsFor = (share: number): Obstacle[] =>
    largestFirst.flatMap((pool) => findShortfall(job, queue, pool, share) ?? []);
  // A node that lacks only size comes nearer than one that lacks a feature or a type.
  const pick = (all: readonly Obstacle[]): Obstacle | undefined =>
    all.find(({ help }) => help.includes("at most")) ?? all[0];
  const nodes = sumOfLargest(pools, Infinity, () => 1);
  if (nodes === 0 || nodes < leastNodes) {
    const shortfall = pick(shortfallsFor(job.tasksPerNode || 1));
    if (nodes === 0 && shortfall) return shortfall;
    const asked = `${plural(leastNodes, "node")}${shortfall ? `, and each ${shortfall.label}` : ""}`;
    return exceed(queue, (written.nodes ?? written.tasks)?.at, asked, "has", plural(nodes, "such node"));
  }
  const held = sumOfLargest(pools, mostNodes, (pool) => slots.get(pool) ?? 0);
  if (tasks > held) {
    const shortfalls = mostNodes < nodes ? shortfallsFor(Math.ceil(tasks / mostNodes)) : [];
    const shortfall = shortfalls.length === largestFirst.length ? pick(shortfalls) : undefined;
    return (
      shortfall ?? exceed(queue, written.tasks?.at, `room for ${tasks} tasks`, "can give it", plural(held, "task"))
    );
  }
  for (const { name, per, value, at } of job.gres) {
    const most = sumOfLargest(pools, mostNodes, (pool) => countGres(pool, name));
    if (per === "job" && value > most)
      return exceed(queue, at, `${value} ${quote(name)} in all`, "can give it", `${most} ${quote(name)}`);
  }
  return { pools };
}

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
