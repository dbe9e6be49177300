// In: the options of a job. Out: what it asks of a partition. An amount that cannot be read is NaN.
import type { Located } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { bytesOf, countOf, lastMatch } from "../../syntax/batch/amounts.js";
import { hidesOptions } from "../../syntax/batch/directives.js";
import { memoryOptions, minutesOf, slurmOptions, type SlurmOptions } from "../../syntax/batch/slurm.js";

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
