// Whether one partition can run a job, as slurmctld 22.05 with select/cons_tres decides it. NaN stands for what cannot
// be read, and every comparison is written so that NaN is no obstacle.
import type { Related } from "../../model/finding.js";
import type { Partition, Pool } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { listOf, plural, quote } from "../../model/wording.js";
import { minutesOf } from "../../syntax/batch/slurm.js";
import { isLiteral, type Job } from "./job.js";

export interface Obstacle {
  /** The option to point at. */
  readonly at: Span | undefined;
  readonly label: string;
  readonly help: string;
  readonly related?: Related | undefined;
}

/** What is known of one partition. Its limits are those that any of its pools states. */
export interface Queue {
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
export function isUnstated(job: Job, pool: Pool): boolean {
  const amounts = job.gres.map(({ name }) => countGres(pool, name));
  if (job.tasks * job.cpusPerTask > 1) amounts.push(supply(pool, "cpu"));
  if (job.memory) amounts.push(supply(pool, "memory"));
  return amounts.some(Number.isNaN) || (!!job.constraint && hasFeatures(pool, job.constraint.value) === undefined);
}

/** What one node must have for some of a job's tasks. */
export function shareOf(job: Job, limits: Partition, tasks: number): Record<"cpus" | "memory" | "gpus", number> {
  const factors = { node: 1, task: tasks, job: 1 / job.mostNodes };
  const counts = job.gres.filter(({ name }) => /^gpu(:|$)/.test(name));
  const gpus = counts.reduce((sum, { per, value }) => sum + Math.max(1, Math.ceil(value * factors[per] - 1e-9)), 0);
  const cpus = Math.max(tasks * job.cpusPerTask, job.cpusPerGpu && gpus * job.cpusPerGpu);
  const byDefault = job.open ? 0 : (limits.def_mem_per_node ?? (limits.def_mem_per_cpu ?? 0) * cpus);
  const memory = job.memory ? job.memory.value * { node: 1, cpu: cpus, gpu: gpus }[job.memory.per] : byDefault;
  return { cpus, gpus, memory };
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

export function countNodes({ replicas, count, adapt }: Pool): number {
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
export function findLimit(job: Job, queue: Queue): Obstacle | undefined {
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
export function layOut(job: Job, queue: Queue): Obstacle | { readonly pools: readonly Pool[] } {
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
