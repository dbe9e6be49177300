// The rules on a batch job's directives, and on what its script starts within them.
import type { AnyRule, Problem, Rule } from "../../model/finding.js";
import { compareSpans, lineOf, type Located, type Span, textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { spanIn } from "../../model/word.js";
import { formatBytes, plural } from "../../model/wording.js";
import { bytesOf, countOf, times } from "../../syntax/batch/amounts.js";
import { type BatchSystem, type Directive, slurmComponents } from "../../syntax/batch/directives.js";
import { resourceList } from "../../syntax/batch/pbs.js";
import { memoryOptions, respellSize, slurmOptions, stepLimits } from "../../syntax/batch/slurm.js";
import { findExcess } from "../container/excess.js";
import { JOB_SCRIPT, JOB_USAGE, type JobScript, type JobUsage } from "./topics.js";
import { boundsOf } from "./workers.js";

const OWNERS = { task: "srun gives each task", step: "srun gives its step", node: "the job has", job: "the job has" };

const counting = (noun: string) => (count: number) => plural(count, noun);

/** What an `srun` asks for beyond its job. */
function stepExcess({ job, launcher }: JobUsage["command"]): Problem[] {
  if (!launcher || /(^|\s)(-O|--overcommit|--jobid)/.test(launcher.options.text)) return [];
  const options = slurmOptions([launcher.options]);
  const { node, task } = stepLimits(options);
  const [nodes, stated, perNode] = [options.nodes, options.tasks, options.tasksPerNode].map(countOf);
  const tasks = stated ?? times(perNode, nodes?.value ?? 1) ?? (nodes ? undefined : job.tasks);
  const jobNodes = job.variables.SLURM_JOB_NUM_NODES ?? (job.tasks && { value: job.nodes, at: job.tasks.at });
  const [showNodes, showCpus, showGpus] = [counting("node"), counting("CPU"), counting("GPU")];
  const onNode = job.nodes === 1 ? "" : " on a node";
  const gpusInAll = options.gpus ? stepLimits({ gpus: options.gpus }).node.gpus : times(task.gpus, tasks?.value ?? 1);
  const comparisons = [
    [nodes, jobNodes, showNodes, ""],
    [times(task.cpus, tasks?.value ?? 1), job.total.cpus, showCpus, ""],
    [tasks === job.tasks ? undefined : tasks, job.mostTasks, showCpus, ""],
    [bytesOf(options.memoryPerCpu, 2 ** 20, task.cpus?.value ?? 1), job.node.memory, formatBytes, onNode],
    [node.memory, job.node.memory, formatBytes, onNode],
    [options.gpus ? undefined : node.gpus, job.node.gpus, showGpus, onNode],
    [gpusInAll ?? node.gpus, job.total.gpus ?? job.noGpus, showGpus, ""],
  ] as const;
  for (const [asked, limit, show, where] of comparisons) {
    if (!asked || !limit || !(asked.value > Number(limit.value))) continue;
    const has = limit.value ? `only ${show(Number(limit.value))}${where}` : "none";
    const message = `srun asks for ${show(asked.value)}, but the job has ${has}`;
    const help = `ask for less in the step, or for ${show(asked.value)}${where} in the job`;
    return [{ at: asked.at, message, related: [{ at: limit.at, message: "the allocation" }], help }];
  }
  return [];
}

const batchAllocation: Rule<JobUsage> = {
  id: "batch-allocation",
  on: JOB_USAGE,
  severity: "warning",
  summary: "Processes or steps that are told to use more memory, CPUs or GPUs than their batch job asks for",
  explanation:
    "An engine takes the sizes on its command line on trust. A job whose processes outgrow its memory is killed " +
    "before the engine spills or holds work back, surplus threads take turns on the job's CPUs, and surplus GPUs do " +
    "not exist. Each size is multiplied by the command's processes, and by the tasks that `srun` or `mpirun` starts. " +
    "`srun` refuses a step that asks for more than its job has. " +
    "It is a warning because options that are typed after `sbatch` or `qsub`, and a site's own rules, can change " +
    "the allocation. What the directives do not state is unknown.",
  crossFile: true,
  check(usage) {
    if (usage.isStep) return stepExcess(usage.command);
    const enclosures = boundsOf(usage).map(({ scope, allocation: limits, copies }) => {
      const where = scope !== "job" && scope !== "task" && usage.command.job.nodes !== 1 ? " on a node" : "";
      return { kind: "job", has: OWNERS[scope], limits, copies, where } as const;
    });
    return findExcess(usage, ...enclosures);
  },
};

/** A line that a tool fills in or takes out before the script is submitted. */
const PLACEHOLDER = /^([{<%@[]|__\w+__|\$\{?\w+\}?$|[A-Z_]+$)/;

/** Directives that stand further below the first command are often notes, and no header. */
const PREAMBLE_LINES = 30;
/** A count that is neither a number nor a shell variable, which only a tool can fill in. */
const UNFILLED = /(nodes|select|tasks|node|task|cpus|ppn|mem|-[Nnc])[= ]+["']?[^\s\d$="']/;
/** The rest of the file is a script of its own, or is never run. */
const NEW_SCRIPT = /^(exit\b|#! ?\/)/m;

/** Whether the file is submitted as it stands, with the late directives meant for that. */
function isSubmitted(command: Span, late: Span, directives: readonly Directive[]): boolean {
  if (PLACEHOLDER.test(textOf(command)) || NEW_SCRIPT.test(late.file.text.slice(command.end, late.start))) return false;
  return !directives.some((one) => sizesIn(one).length > 0 && UNFILLED.test(one.options.text));
}

/** The sizes that a directive sets, by name. */
function sizesIn({ system, options }: Directive): string[] {
  if (system === "slurm") return Object.keys(slurmOptions([options]));
  return options.text.match(/\b(select|nodes|ncpus|ppn|p?mem|n?gpus)(?==)/g) ?? [];
}

const lostDirective: Rule<JobScript> = {
  id: "batch-lost-directive",
  on: JOB_SCRIPT,
  severity: "error",
  summary: "A directive for nodes, CPUs, memory or GPUs that the batch system takes for a comment",
  explanation:
    "`sbatch` and `qsub` stop reading directives at the first line that is neither blank nor a comment, even if it " +
    "only sets a variable or a shell option. The job then gets the site's defaults, with no message. `sbatch` also " +
    "ignores a directive that is indented. Those are warnings where the script may mean it: the directive is " +
    "indented or far down, or others that size the job are read. Checked against sbatch 22.05; no PBS was run.",
  *check({ directives, firstCommand }) {
    const read = new Set(directives.flatMap((directive) => (directive.lost ? [] : sizesIn(directive))));
    const first = directives.find((directive) => directive.lost && sizesIn(directive).some((size) => !read.has(size)));
    if (!first) return;
    const { system, options, lost } = first;
    const at = spanIn(options, options.text.search(/\S/));
    const program = system === "slurm" ? "sbatch" : "qsub";
    const others = directives.filter((directive) => directive.lost === lost).length - 1;
    const ignores = `${program} ignores this directive${others > 0 ? ` and ${plural(others, "other")}` : ""}`;
    if (lost === "indented") {
      const help = "start the line with #SBATCH, or turn it off with ##SBATCH";
      yield { at, severity: "warning", message: `${ignores}, because it is indented`, help };
    } else if (firstCommand && isSubmitted(firstCommand, at, directives)) {
      yield {
        at,
        severity: read.size > 0 || lineOf(at) - lineOf(firstCommand) > PREAMBLE_LINES ? "warning" : undefined,
        message: `${ignores}, because a command comes first`,
        related: [{ at: firstCommand, message: `${program} reads no further than this` }],
        help: "move the directives above the first command",
      };
    }
  },
};

const SIZING_OPTIONS = (
  "constraint cpus-per-gpu cpus-per-task exclusive gpus gpus-per-node gpus-per-task gres mem mem-per-cpu mem-per-gpu " +
  "nodes ntasks ntasks-per-node partition time"
).split(" ");
/** The other options of sbatch that are spelt much like those. */
const LOOKALIKES = (
  "cluster-constraint container exclude gpus-per-socket nodefile nodelist ntasks-per-core ntasks-per-gpu " +
  "ntasks-per-socket ntasks-per-tres tasks-per-node tmp tres-per-task"
).split(" ");
const PBS_RESOURCES = "select nodes ncpus mpiprocs ompthreads ppn mem ngpus gpus walltime".split(" ");
/** PBS's and Torque's other resources that are spelt much like those. */
const PBS_LOOKALIKES = /^(p?v?mem|.?procs|nodect|n?cpus?|n?gpu|nmics|cput|node|ncores|m(in|ax)_walltime)$/;

/** Each pattern finds names in a directive, and its function says what one of them is a slip for. */
const NAMES: readonly (readonly [BatchSystem, RegExp, lacks: string, (name: string) => string | undefined])[] = [
  [
    "slurm",
    /(?<!\S)--[\w-]+(?=[\s=]|$)/g,
    "Slurm has no option",
    (flag) => {
      const isKnown = [...SIZING_OPTIONS, ...LOOKALIKES].some((option) => option.startsWith(flag.slice(2)));
      const meant = isKnown ? undefined : nearest(flag.replace("memory", "mem"), SIZING_OPTIONS);
      return meant && `--${meant}`;
    },
  ],
  [
    "slurm",
    /(?<=--gres[= ](?:\S*,)?)[a-z]+(?=:)/g,
    "Slurm has no generic resource",
    (name) => (/^(gup|pgu|gpus|gp|gu)$/.test(name) ? "gpu" : undefined),
  ],
  [
    "pbs",
    /(?<=-l ?(?:\S*[,:+])?)\w+(?==)/g,
    "PBS has no resource",
    (name) =>
      PBS_RESOURCES.includes(name) || PBS_LOOKALIKES.test(name)
        ? undefined
        : nearest(name.replace("memory", "mem"), PBS_RESOURCES),
  ],
];

const misspeltOption: Rule<JobScript> = {
  id: "batch-misspelt-option",
  on: JOB_SCRIPT,
  severity: "warning",
  fixable: "unsafe",
  summary: "A directive or a step that is one slip from an option or a resource which sizes a batch job",
  explanation:
    "`sbatch` takes its options and their abbreviations, and refuses a script with any other. Checked against sbatch " +
    "22.05. It is a warning because a site can add options, and generic or PBS resources.",
  *check({ directives, steps }) {
    const inSteps = steps.map((options) => ({ system: "slurm", lost: undefined, options }));
    for (const { system, lost, options } of [...directives, ...inSteps]) {
      const unquoted = options.text.replace(/"[^"]*"|'[^']*'/g, (text) => " ".repeat(text.length));
      for (const [, pattern, lacks, findMeant] of lost ? [] : NAMES.filter(([owner]) => owner === system)) {
        for (const { 0: name, index } of unquoted.matchAll(pattern)) {
          const [meant, at] = [findMeant(name), spanIn(options, index, index + name.length)];
          if (meant) yield { at, message: `${lacks} ${name}`, help: `did you mean "${meant}"?` };
        }
      }
    }
  },
};

function* findBareSize(
  size: Located<string> | undefined,
  unitBytes: number,
  least: number,
  unit: string,
): Iterable<Problem> {
  const amount = countOf(size)?.value ?? NaN;
  const message = `a size with no unit is in ${unitBytes > 1 ? "megabytes" : "bytes"}, so the job gets ${formatBytes(amount * unitBytes)}`;
  if (size && amount > 0 && amount < least)
    yield { at: size.at, message, help: `add the unit, as in ${amount}${unit}` };
}

const memoryDirective: Rule<JobScript> = {
  id: "batch-memory-directive",
  on: JOB_SCRIPT,
  severity: "warning",
  fixable: "unsafe",
  summary: "Directives for memory that the batch system refuses, or that lack their unit",
  explanation:
    "`--mem`, `--mem-per-cpu` and `--mem-per-gpu` exclude each other. Each takes a whole number with K, M, G or T, " +
    "which are powers of 1024, so `1.5G` and `4GiB` are refused. A bare number is megabytes to Slurm and bytes to " +
    "PBS, which is reported where no program could run in so little. Checked against sbatch 22.05. It is a warning " +
    "because the project does not say which version a site runs.",
  // With a site, the job is unplaceable.
  weak: true,
  *check({ directives }) {
    for (const options of slurmComponents(directives).map(slurmOptions)) {
      const [first, second] = memoryOptions(options).sort((a, b) => compareSpans(a.at, b.at));
      if (first && second) {
        const message = `sbatch refuses ${second.value} beside ${first.value}`;
        yield {
          at: second.at,
          message,
          related: [{ at: first.at, message: "the other" }],
          help: "keep one of the two",
        };
      }
      for (const size of [options.memory, options.memoryPerCpu, options.memoryPerGpu]) {
        const spelling = respellSize(size);
        const message = `sbatch refuses ${size?.value}: a size is a whole number with K, M, G or T`;
        if (size && spelling) yield { at: size.at, message, help: `write ${spelling}` };
        // A driver for GPUs takes hundreds of megabytes by itself.
        const least = size !== options.memoryPerCpu && stepLimits(options).node.gpus ? 1000 : 100;
        yield* findBareSize(size, 2 ** 20, least, "G");
      }
    }
    const resource = resourceList(directives.flatMap((one) => (one.system === "pbs" && !one.lost ? one.options : [])));
    yield* findBareSize(resource("p?mem"), 1, 2 ** 20, "gb");
  },
};

export const RULES: readonly AnyRule[] = [batchAllocation, lostDirective, memoryDirective, misspeltOption];
