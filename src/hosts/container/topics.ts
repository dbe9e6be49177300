// Whatever runs inside something is bounded by it. An engine says what its processes use, and what is around them.
import type { Container } from "../../carriers/input.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";

/** How much of one resource each process is told to use. */
export interface UsedAmount extends Located<number> {
  /** What the user calls the setting: "--nthreads". */
  readonly setting: string;
  /** A whole number (of MiB for a size, of hundredths for a share) as the setting takes it. Without it, the number itself. */
  readonly spell?: (amount: number) => string;
  /** The engine, if it lowers the figure of a lone process to what its container has. That is then a warning. */
  readonly cappedBy?: string;
  /** The figure is a default, or the processes may never use it all. That is a warning too. */
  readonly inferred?: boolean;
}

interface Sizes<Amount> {
  readonly cpus?: Amount | undefined;
  /** In bytes. */
  readonly memory?: Amount | undefined;
  /** A fraction of the memory, however much there is. */
  readonly share?: Amount | undefined;
  readonly gpus?: Amount | undefined;
  /** Other accelerators, by kind: "NPU", "TPU". */
  readonly devices?: ReadonlyMap<string, Amount> | undefined;
}

/** What some processes are told to use. */
export interface Use extends Sizes<UsedAmount> {
  /** By default, one. */
  readonly processes?: Located<number> | undefined;
  /** In bytes. It is taken from the memory. */
  readonly objectStore?: UsedAmount | undefined;
  /** Its CPUs and its memory are a pod's or an executor's, which are chosen to match. */
  readonly isMatched?: boolean;
}

/** What some processes or containers are inside. */
export interface Enclosure {
  readonly kind: "container" | "pod" | "node" | "machine" | "job";
  /** How a sentence about its size starts: "the container has". */
  readonly has: string;
  readonly limits: Sizes<Located<number>>;
  /** How many copies of the processes share it. By default, one. */
  readonly copies?: Located<number> | undefined;
  /** What follows its size in a sentence: " on a node". */
  readonly where?: string;
}

export interface Enclosed extends Use {
  readonly within: Enclosure;
}

export const ENCLOSED: Topic<Enclosed> = { name: "enclosed processes" };

/** What one machine must hold, whichever that turns out to be. */
export const ON_ONE_MACHINE: Topic<Use> = { name: "use of one machine" };

export type ContainerLimits = Pick<Container, "cpus" | "memoryBytes" | "gpus" | "devices" | "boundedBy">;

export function inContainer({ cpus, memoryBytes: memory, gpus, devices }: ContainerLimits): Enclosure {
  return { kind: "container", has: "the container has", limits: { cpus, memory, gpus, devices } };
}

/** `at` is where the machine's type is named. Its GPUs are left out if it is not known how many it has. */
export function onMachine(
  { name, cpus, memoryMiB, gpus }: { name: string; cpus: number; memoryMiB: number; gpus?: number | undefined },
  at: Span,
): Enclosure {
  const sized = (value: number | undefined): Located<number> | undefined =>
    value === undefined ? undefined : { value, at };
  const limits = { cpus: sized(cpus), memory: sized(memoryMiB * 2 ** 20), gpus: sized(gpus) };
  return { kind: "machine", has: `${name} has`, limits };
}

/** Amounts that are written where they stand, and that no message need name. */
export function describeSizes({ cpus, memory, gpus }: Sizes<Located<number>>): Use {
  const used = (amount: Located<number> | undefined): UsedAmount | undefined => amount && { ...amount, setting: "it" };
  return { cpus: used(cpus), memory: used(memory), gpus: used(gpus) };
}
