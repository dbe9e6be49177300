import type { Located } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { type Allocation, type BatchJob, bytesOf, countOf, lastMatch, times } from "./amounts.js";

const MIB = 2 ** 20;

/** Up to an item of `--tres-per-task=cpu=8,gres/gpu:a100=1`. */
const PER_TASK = String.raw`--tres-per-task[= ]["']?(?:\S*,)?`;

/** The options of `sbatch` and `srun` that size a job, with the abbreviations that people use. */
const OPTIONS = {
  nodes: "--nodes[= ]|-N",
  tasks: "--(?:ntasks?|tasks)[= ]|-n",
  tasksPerNode: String.raw`--(?:ntasks?-per-n\w*|tasks-per\S*?|task)[= ]`,
  cpusPerTask: String.raw`--cpus-per-t\w*[= ]|-c|${PER_TASK}cpu[=:]`,
  cpusPerGpu: "--cpus-per-gpu[= ]",
  memory: "--mem[= ]",
  memoryPerCpu: String.raw`--mem-per-c\w*[= ]`,
  memoryPerGpu: "--mem-per-gpu[= ]",
  gres: "--gres[= ]",
  gpus: "--gpus[= ]|-G",
  gpusPerNode: "--gpus-per-node[= ]",
  gpusPerTask: `--gpus-per-task[= ]|${PER_TASK}gres[/:]gpu[=:]`,
};
const PATTERNS = Object.entries(OPTIONS).map(
  ([key, names]) => [key, new RegExp(String.raw`(?:^|\s)(?:${names})[\s"']*([^\s"']+)`)] as const,
);

/** These bring CPUs, or tasks, that the other options do not count. */
const UNCOUNTED =
  /--(exclusive|mincpus|ntasks-per-[csg]|cores-per|sockets-per|threads-per-core[= ](?!1\b)|extra-node|overcommit)|(^|\s)-[BO]/;

export type SlurmOptions = Readonly<Partial<Record<keyof typeof OPTIONS, Located<string>>>>;

/** The last of each option, as it is written. */
export function slurmOptions(directives: readonly Word[]): SlurmOptions {
  return Object.fromEntries(
    PATTERNS.flatMap(([key, pattern]) => {
      const found = lastMatch(directives, pattern);
      const value = key.endsWith("PerTask") ? found?.value.replace(/,.*/, "").replace("=", ":") : found?.value;
      return found ? [[key, { ...found, value }]] : [];
    }),
  );
}

/** The options for memory that are given, by name. `sbatch` takes only one. */
export function memoryOptions({ memory, memoryPerCpu, memoryPerGpu }: SlurmOptions): Located<string>[] {
  return Object.entries({ "--mem": memory, "--mem-per-cpu": memoryPerCpu, "--mem-per-gpu": memoryPerGpu }).flatMap(
    ([value, option]) => (option ? { value, at: option.at } : []),
  );
}

/** What to write for a size that `sbatch` refuses, such as `1.5G` or `4GiB`. Undefined for any other. */
export function respellSize(size: Located<string> | undefined): string | undefined {
  const mib = Math.ceil((bytesOf(size, MIB)?.value ?? NaN) / MIB);
  if (!size || !mib || !/[.i]/i.test(size.value)) return undefined;
  return mib % 1024 ? `${mib}M` : `${mib / 1024}G`;
}

/** A time limit in whole minutes: `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. NaN if it is none of these. */
export function minutesOf(text: string): number {
  if (/^(infinite|unlimited|-1)$/i.test(text)) return Infinity;
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(text) ?? [];
  const parts = clock?.split(":").map(Number) ?? [NaN];
  const [hours = 0, minutes = 0, seconds = 0] = days || parts.length === 3 ? parts : [0, ...parts];
  return Number(days ?? 0) * 1440 + hours * 60 + minutes + Math.ceil(seconds / 60);
}

/** `2` or `a100:2`. */
function gpusOf(written: Located<string> | undefined): Located<number> | undefined {
  return written && countOf({ ...written, value: written.value.replace(/^[\w.-]+:/, "") });
}

/** `gpu:2` or `gpu:a100:2`, among other generic resources. */
function gresGpus(gres: Located<string> | undefined): Located<number> | undefined {
  const [item, another] = gres?.value.split(",").filter((one) => /^gpu(:|$)/.test(one)) ?? [];
  if (!gres || !item || another) return undefined;
  const value = /^gpu(:[a-z][\w.-]*)?$/i.test(item) ? "1" : item.slice("gpu:".length);
  return gpusOf({ value, at: gres.at });
}

/** What the options of a job step allow it on each node, and each of its tasks. */
export function stepLimits(options: SlurmOptions): { readonly node: Allocation; readonly task: Allocation } {
  const cpus = times(countOf(options.cpusPerTask), 1);
  return {
    node: {
      memory: times(bytesOf(options.memory, MIB), 1),
      gpus: times(gpusOf(options.gpusPerNode) ?? gresGpus(options.gres) ?? gpusOf(options.gpus), 1),
    },
    task: { cpus, gpus: times(gpusOf(options.gpusPerTask), 1) },
  };
}

/** What `#SBATCH` lines ask for. Undefined for a heterogeneous job, which is several. */
export function slurmJob(directives: readonly Word[]): BatchJob | undefined {
  if (directives.some(({ text }) => /^\s*(het|pack)job/.test(text))) return undefined;
  const options = slurmOptions(directives);
  const uncounted = directives.some(({ text }) => UNCOUNTED.test(text));
  const exclusive = directives.some(({ text }) => text.includes("--exclusive"));
  const [stated, perNode, perTask] = [options.tasks, options.tasksPerNode, options.cpusPerTask].map(countOf);
  const allGpus = gpusOf(options.gpus);
  const range = options.nodes?.value.split("-").map(Number);
  const [least = 1, most = least] = range ?? [];
  // Without --nodes, each task or GPU may get a node of its own.
  const nodes = range ? most : stated ? Math.ceil(stated.value / (perNode?.value ?? 1)) : allGpus ? NaN : 1;
  const exactNodes = range ? (least === most ? least : NaN) : nodes === 1 ? 1 : NaN;
  const tasks = stated?.value ?? (perNode?.value ?? 1) * exactNodes;
  const tasksOnNode = perNode?.value ?? (stated ? stated.value - least + 1 : options.gpusPerTask && allGpus ? NaN : 1);
  const gpusPerNode = gpusOf(options.gpusPerNode) ?? gresGpus(options.gres);
  // Where a site hands out whole nodes, jobs state only nodes and tasks, and each task has a share of the node.
  const countsTasks = tasksOnNode > 1 && (!range || memoryOptions(options).length > 0);

  const allocation = (nodeCount: number, taskCount: number): Allocation => {
    const gpus = exclusive
      ? undefined
      : (times(gpusPerNode, nodeCount) ?? times(allGpus, 1) ?? times(gpusOf(options.gpusPerTask), taskCount));
    const several = countsTasks ? (perNode ?? stated) : undefined;
    const counted = times(perTask ?? (several && { value: 1, at: several.at }), taskCount);
    const cpus = uncounted ? undefined : options.cpusPerGpu ? times(countOf(options.cpusPerGpu), gpus?.value) : counted;
    const memory =
      times(bytesOf(options.memory, MIB), nodeCount) ??
      times(bytesOf(options.memoryPerCpu, MIB), cpus?.value) ??
      times(bytesOf(options.memoryPerGpu, MIB), gpus?.value);
    return { cpus, memory: memoryOptions(options).length > 1 ? undefined : memory, gpus };
  };
  const node = allocation(1, tasksOnNode);
  const total = allocation(nodes, tasks);
  const counter = stated ?? perNode ?? options.nodes;
  const taskCount = counter && times({ value: tasks, at: counter.at }, 1);
  const nodeCount = options.nodes && times({ value: exactNodes, at: options.nodes.at }, 1);
  const inMib = (size: Located<string> | undefined): Located<number> | undefined => times(bytesOf(size, MIB), 1 / MIB);
  const isEven = exactNodes === 1 || !stated;
  return {
    node,
    total,
    nodes: nodes || undefined,
    tasks: taskCount,
    mostTasks: uncounted ? undefined : (total.cpus ?? (perTask ? undefined : (stated ?? perNode) && taskCount)),
    noGpus:
      total.cpus && !directives.some(({ text }) => /--(gpu|gres|tres)|(^|\s)-G/.test(text))
        ? { value: 0, at: total.cpus.at }
        : undefined,
    variables: {
      SLURM_JOB_NUM_NODES: nodeCount,
      SLURM_NNODES: nodeCount,
      SLURM_NTASKS: (stated ?? perNode) && taskCount,
      SLURM_NPROCS: (stated ?? perNode) && taskCount,
      SLURM_NTASKS_PER_NODE: times(perNode, 1),
      SLURM_CPUS_PER_TASK: times(perTask, 1),
      SLURM_CPUS_PER_GPU: times(countOf(options.cpusPerGpu), 1),
      SLURM_CPUS_ON_NODE: isEven && perTask ? node.cpus : undefined,
      SLURM_MEM_PER_NODE: inMib(options.memory),
      SLURM_MEM_PER_CPU: inMib(options.memoryPerCpu),
      SLURM_MEM_PER_GPU: inMib(options.memoryPerGpu),
      SLURM_GPUS: times(allGpus, 1) && options.gpus,
      SLURM_GPUS_PER_NODE: times(gpusOf(options.gpusPerNode), 1) && options.gpusPerNode,
      SLURM_GPUS_PER_TASK: times(gpusOf(options.gpusPerTask), 1) && options.gpusPerTask,
      SLURM_GPUS_ON_NODE: gpusPerNode || exactNodes === 1 ? node.gpus : undefined,
    },
  };
}
