// In: the options of a job. Out: what it asks of a partition. An amount that cannot be read is NaN.
import type { Partition } from "../../model/pool.js";
import type { Located, Span } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { bytesOf, countOf, lastMatch } from "../../syntax/batch/amounts.js";
import { hidesOptions } from "../../syntax/batch/directives.js";
import { memoryOptions, minutesOf, type SlurmOptions, slurmOptions } from "../../syntax/batch/slurm.js";

/** `gpu`, `gpu:2`, `gpu:a100` and `gpu:a100:2`, in a list. Each is named as a pool names it: `gpu` or `gpu:a100`. */
export function parseGres(text: string): [name: string, count: number][] {
  return (text.match(/[^,]+/g) ?? []).flatMap((item) => {
    const match = /^(?:gres[:/])?([\w-]+(?::(?!\d+[kmg]?$)[\w.-]+)?)(?::(\d+)([kmg]?))?$/i.exec(item);
    const [, name = /^\w*/.exec(item)?.[0] ?? "", count = match ? 1 : NaN, unit] = match ?? [];
    const scale = 1024 ** (unit ? "kmg".indexOf(unit.toLowerCase()) + 1 : 0);
    return /^(none|\?)$/i.test(item) ? [] : [[name, Number(count) * scale]];
  });
}

interface GresNeed extends Located<number> {
  readonly name: string;
  readonly per: "node" | "task" | "job";
}

export interface Job {
  readonly written: SlurmOptions;
  readonly partition: Located<string> | undefined;
  readonly constraint: Located<string> | undefined;
  /** The least time limit that it accepts. */
  readonly time: Located<string> | undefined;
  readonly leastNodes: number;
  readonly mostNodes: number;
  /** In all, on the fewest nodes. */
  readonly tasks: number;
  readonly tasksPerNode: number | undefined;
  readonly cpusPerTask: number;
  readonly cpusPerGpu: number;
  /** In MB. */
  readonly memory: (Located<number> & { readonly per: "node" | "cpu" | "gpu" }) | undefined;
  readonly gres: readonly GresNeed[];
  /** A QOS or a reservation may lift a partition's limits. */
  readonly mayBeExempt: boolean;
  /** Why nothing can be said of it, if that is so. */
  readonly opaque: string | undefined;
  /** Why it may ask for more than this says, if it may. */
  readonly doubt: string | undefined;
  /** It may have a partition and memory that are not seen. */
  readonly open: boolean;
}

const UNREAD = "some of its options cannot be read statically";

/** Whether a value is as Slurm gets it, and no placeholder or variable. */
export function isLiteral(text: string): boolean {
  return !/[\ufffc${}%<>@]|__|^[A-Z]+_[A-Z_]+$/.test(text);
}

function listGres({ gres, gpus, gpusPerNode, gpusPerTask }: SlurmOptions): GresNeed[] {
  const options = [
    [gres, "", "node"],
    [gpusPerNode, "gpu:", "node"],
    [gpusPerTask, "gpu:", "task"],
    [gpus, "gpu:", "job"],
  ] as const;
  return options.flatMap(([option, prefix, per]) => {
    const items = parseGres(option?.value.replace(/^|(?<=,)/g, prefix) ?? "").filter(([, count]) => count !== 0);
    return option ? items.map(([name, value]) => ({ name, per, value, at: option.at })) : [];
  });
}

function readMemory(written: SlurmOptions): Job["memory"] {
  const size = bytesOf(written.memory ?? written.memoryPerCpu ?? written.memoryPerGpu, 2 ** 20);
  const per = written.memory ? "node" : written.memoryPerCpu ? "cpu" : "gpu";
  // Which of two holds depends on where each is written, and on the version.
  return size && { at: size.at, per, value: memoryOptions(written).length > 1 ? NaN : Math.ceil(size.value / 2 ** 20) };
}

export function readJob(options: readonly Word[], open: boolean): Job {
  const written = slurmOptions(options);
  const last = (names: string): Located<string> | undefined =>
    lastMatch(options, new RegExp(String.raw`(?:^|\s)(?:${names})[\s"']*([^\s"']+)`));
  const [partition, constraint] = [last(String.raw`--part\w*[= ]|-p`), last(String.raw`--constr\w*[= ]|-C`)];
  const time = last("--time-min[= ]") ?? last("--time[= ]|-t");
  const [stated, tasksPerNode] = [countOf(written.tasks)?.value, countOf(written.tasksPerNode)?.value];
  const cpusPerTask = countOf(written.cpusPerTask)?.value ?? 1;
  const cpusPerGpu = countOf(written.cpusPerGpu)?.value ?? 0;
  const implied = stated && tasksPerNode ? Math.ceil(stated / tasksPerNode) : 1;
  const [least, most = least] = written.nodes?.value.split("-").map(Number) ?? [];
  // No node goes without a task.
  const leastNodes = Math.min(least ?? implied, stated || Infinity);
  const mostNodes = Math.min(most || Infinity, stated || Infinity);
  const tasks = stated ?? leastNodes * (tasksPerNode ?? 1);
  const sizes = { leastNodes, mostNodes, tasks, tasksPerNode, cpusPerTask, cpusPerGpu };
  const [memory, gres] = [readMemory(written), listGres(written)];
  const amounts = [...Object.values(sizes), ...[memory, ...gres].map((one) => one?.value)];
  const isUnread =
    amounts.some(Number.isNaN) ||
    (time && Number.isNaN(minutesOf(time.value))) ||
    [partition, constraint].some((one) => one && !isLiteral(one.value));
  const hidden = hidesOptions(options) ? UNREAD : undefined;
  const opaque = hidden ?? (last("--clusters?[= ]|-M") && "it names a cluster, with --clusters");
  const mayBeExempt = last("--qos[= ]|-q|--reservation[= ]") !== undefined;
  const doubt = isUnread || open ? UNREAD : undefined;
  return { ...sizes, written, partition, constraint, time, memory, gres, open, mayBeExempt, opaque, doubt };
}

/** What one node must have for some of a job's tasks. */
export function shareOf(job: Job, limits: Partition, tasks: number): Record<"cpus" | "memory" | "gpus", number> {
  const factors = { node: 1, task: tasks, job: 1 / job.mostNodes };
  const counts = job.gres.filter(({ name }) => /^gpu(:|$)/.test(name));
  // The types in one option add up, and several options speak of the same GPUs.
  const sums = new Map<Span, number>();
  for (const { per, value, at } of counts)
    sums.set(at, (sums.get(at) ?? 0) + Math.max(1, Math.ceil(value * factors[per] - 1e-9)));
  const gpus = Math.max(0, ...sums.values());
  const cpus = Math.max(tasks * job.cpusPerTask, job.cpusPerGpu && gpus * job.cpusPerGpu);
  const byDefault = job.open ? 0 : (limits.def_mem_per_node ?? (limits.def_mem_per_cpu ?? 0) * cpus);
  const memory = job.memory ? job.memory.value * { node: 1, cpu: cpus, gpu: gpus }[job.memory.per] : byDefault;
  return { cpus, gpus, memory };
}

/** The least that one of a job's nodes must have, with the option that asks for each. */
export function leastShareOf(job: Job): Record<"cpus" | "memory" | "gpus", Located<number> | undefined> {
  const { cpus, memory, gpus } = shareOf(job, {}, job.tasksPerNode ?? (job.mostNodes === 1 ? job.tasks : 1));
  const sized = (value: number, option: Pick<Located<unknown>, "at"> | undefined): Located<number> | undefined =>
    option && { value, at: option.at };
  const { cpusPerGpu, cpusPerTask, tasksPerNode, tasks } = job.written;
  return {
    cpus: sized(cpus, cpusPerGpu ?? cpusPerTask ?? tasksPerNode ?? tasks),
    memory: sized(memory * 2 ** 20, job.memory),
    gpus: sized(
      gpus,
      job.gres.find(({ name }) => name.startsWith("gpu")),
    ),
  };
}
