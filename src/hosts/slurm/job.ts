// In: the options of a job. Out: what it asks of a partition. An amount that cannot be read is NaN.
import type { Located } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { bytesOf, countOf, lastMatch } from "../../syntax/batch/amounts.js";
import { hidesOptions } from "../../syntax/batch/directives.js";
import { memoryOptions, minutesOf, slurmOptions, type SlurmOptions } from "../../syntax/batch/slurm.js";

interface Gres {
  readonly name: string;
  readonly type: string | undefined;
  readonly count: number;
}

/** `gpu`, `gpu:2`, `gpu:a100` and `gpu:a100:2`, in a list. */
export function parseGres(text: string): Gres[] {
  return (text.match(/[^,]+/g) ?? []).flatMap((item) => {
    if (/^(none|\?)$/i.test(item)) return [];
    const match = /^(?:gres[:/])?([\w-]+)(?::(?!\d+[kmg]?$)([\w.-]+))?(?::(\d+)([kmg]?))?$/i.exec(item);
    const [, name = /^\w*/.exec(item)?.[0] ?? "", type, count = match ? 1 : NaN, unit] = match ?? [];
    return { name, type, count: Number(count) * 1024 ** (unit ? "kmg".indexOf(unit.toLowerCase()) + 1 : 0) };
  });
}

/** Some of a generic resource, which is named as a pool names it: `gpu` or `gpu:a100`. */
export interface GresNeed extends Located<number> {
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
  return options.flatMap(([option, prefix, per]) =>
    (option?.value.split(",") ?? []).flatMap((item) =>
      parseGres(prefix + item).flatMap(({ name, type, count }) =>
        option && count !== 0
          ? { name: type ? `${name}:${type}` : name, per, value: isLiteral(item) ? count : NaN, at: option.at }
          : [],
      ),
    ),
  );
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
  const [stated, tasksPerNode, cpusPerTask = 1, cpusPerGpu = 0] = [
    written.tasks,
    written.tasksPerNode,
    written.cpusPerTask,
    written.cpusPerGpu,
  ].map((option) => countOf(option)?.value);
  const [least, most = least] = written.nodes?.value.split("-").map(Number) ?? [];
  // No node goes without a task.
  const leastNodes = Math.min(
    least ?? (stated && tasksPerNode ? Math.ceil(stated / tasksPerNode) : 1),
    stated || Infinity,
  );
  const tasks = stated ?? leastNodes * (tasksPerNode ?? 1);
  const [memory, gres] = [readMemory(written), listGres(written)];
  const amounts = [
    leastNodes,
    tasks,
    tasksPerNode,
    cpusPerTask,
    cpusPerGpu,
    memory?.value,
    ...gres.map(({ value }) => value),
  ];
  const isUnread =
    amounts.some(Number.isNaN) ||
    (time && Number.isNaN(minutesOf(time.value))) ||
    [partition, constraint].some((one) => one && !isLiteral(one.value));
  return {
    ...{
      written,
      partition,
      constraint,
      time,
      leastNodes,
      tasks,
      tasksPerNode,
      cpusPerTask,
      cpusPerGpu,
      memory,
      gres,
      open,
    },
    mostNodes: Math.min(most || Infinity, stated || Infinity),
    mayBeExempt: last("--qos[= ]|-q|--reservation[= ]") !== undefined,
    opaque: hidesOptions(options)
      ? "some of its options cannot be read statically"
      : last("--clusters?[= ]|-M") && "it names a cluster, with --clusters",
    doubt: isUnread
      ? "one of its values cannot be read statically"
      : open
        ? "some of its options cannot be read statically"
        : undefined,
  };
}
