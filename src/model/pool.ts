import type { Labelled } from "./constraints.js";
import type { Related } from "./finding.js";
import { inFile, type Span } from "./source.js";
import { nearest } from "./spelling.js";

/** One resource that a worker offers. */
export interface Offer {
  /**
   * "unknown" cannot be read statically. "unusable" has a finding of its own. "poisonous" is unusable and also
   * fails every Dask task that asks for the name, even where another worker could run it.
   */
  readonly amount: number | "unknown" | "unusable" | "poisonous";
  /** Where its name is written. */
  readonly at: Span;
  /** How the amount comes about, where that is not plain from the text. */
  readonly origin?: string;
  /** Why it is unknown, as a whole reason with its place. */
  readonly why?: string;
  /** It is unknown because the worker counts its machine's for itself. */
  readonly detected?: boolean;
  /** The inference that it rests on. Falling short of a need is then only a warning. */
  readonly assumption?: string;
  /** The amount is a whole machine's, of which a platform may keep up to this much, in the same unit. */
  readonly reserved?: { readonly amount: number; readonly by: string };
}

/** Bounds and timing of a pool that grows and shrinks. */
export interface Adapt {
  /** Dask's own adaptive loop, or the Kubernetes operator's. Under any other, a timeline has the pool at its maximum. */
  readonly loop: "dask" | "operator" | "other";
  readonly minimum: number;
  /** Infinity if there is none. */
  readonly maximum: number;
  readonly intervalSeconds: number;
  readonly targetDurationSeconds: number;
  readonly waitCount: number;
  readonly startupSeconds: number;
  /** The operator scales pods. Where each runs several workers, the bounds above are this many times its own. */
  readonly workersPerPod?: number;
  readonly at: Span;
}

export type Vendor = "NPU" | "GPU";

/** Something in a pool's file that looks as if it offered a resource, and does not. */
export interface Decoy extends Related {
  /** The names of the requests that may have been meant for it. */
  readonly names: RegExp | undefined;
  /** It is not what was meant where the pool offers a name that is spelt nearly alike. */
  readonly unlessMisspelt?: boolean;
  readonly help: string;
}

/** What a pool's members are: an engine's own workers, or the nodes of a cluster manager, of which Spark's is "standalone". */
export type HostKind = "workers" | "kubernetes" | "yarn" | "standalone" | "slurm";

/** What a Slurm partition says of its nodes and its jobs, under the keys of a worker file. Memory is in MB. */
export interface Partition {
  /** By default, the pool's name. */
  readonly partition?: string;
  readonly default_partition?: boolean;
  readonly features?: readonly string[];
  /** As Slurm writes a time. */
  readonly max_time?: string;
  readonly enforce_part_limits?: boolean;
  readonly max_nodes?: number;
  readonly min_nodes?: number;
  readonly def_mem_per_cpu?: number;
  readonly def_mem_per_node?: number;
  readonly max_mem_per_cpu?: number;
  readonly max_mem_per_node?: number;
}

/** Something that runs on a worker now. */
export interface Occupant {
  /** Undefined where a printout says only how much is in use. */
  readonly name?: string;
  readonly at: Span;
  /** Under the names and in the units of the pool's resources. */
  readonly uses: ReadonlyMap<string, number>;
  /** Stopping it frees nothing for long, as with a DaemonSet's pod. */
  readonly stays?: boolean;
}

export interface BusyWorker {
  readonly name: string;
  readonly occupants: readonly Occupant[];
}

/** A set of identical workers. */
export interface Pool extends Labelled {
  readonly name: string;
  readonly at: Span;
  /** As a request's `form`. Pools with the same `name` and `at` become one, whose id is `idOf({ name, at })`. */
  readonly form?: string;
  /** Of the one pool that those become: all of them. It has the least that any of them has. */
  readonly forms?: readonly Pool[];
  /** The one engine that it serves; null serves them all. */
  readonly engine: string | null;
  /** By default, "workers". */
  readonly host?: HostKind;
  /** With the host "slurm". `import` writes it as it is. */
  readonly slurm?: Partition;
  /** The host names by which a client reaches it: its scheduler's Compose service or Kubernetes object. */
  readonly addresses?: readonly string[];
  /** It serves only the requests whose link names it, as the cluster that a program starts for itself does. */
  readonly linkedOnly?: boolean;
  /** As a request's `node`. */
  readonly node?: string;
  /** Of one worker, for plans. */
  readonly cost?: number;
  /** The fewest and the most workers that a plan may choose. */
  readonly minReplicas?: number;
  readonly maxReplicas?: number;
  /** Workers at the start. With `adapt`, the pool counts at its maximum. */
  readonly replicas: number;
  /** Whether `replicas` is the whole truth: a script may be launched many times, and a count may be a variable. */
  readonly count?: "per-launch" | "unknown";
  /** Null is no limit. */
  readonly nthreads: number | "unknown" | null;
  /** What one worker offers. */
  readonly resources: ReadonlyMap<string, Offer>;
  readonly adapt?: Adapt;
  /** Of a printout's pool: those of its workers on which something runs now. Verdicts are for the empty pool. */
  readonly busy?: readonly BusyWorker[];
  /** Its one worker is a whole cluster added up, so fitting it proves nothing. This command gives each node. */
  readonly totals?: string;
  /** Why it may offer more than `resources` lists. A request that it seems to miss is then unknown. */
  readonly unknownResources?: string;
  /** Why its cards of a vendor cannot be listed. */
  readonly unknownCards?: Readonly<Partial<Record<Vendor, string>>>;
  /**
   * It is an openYuanrong node's own settings. Only `cpu_num` and `memory_num` are its CPU and memory, and it detects
   * them if they are not stated. `shared_memory_num` may or may not be taken off, so a request that needs it is unknown.
   */
  readonly sharedMemoryInDoubt?: boolean;
  /** A limit on one task's memory that holds unless something which cannot be seen raises it. Above it is unknown. */
  readonly assumedLimit?: { readonly memoryMiB: number; readonly millicores?: number; readonly reason: string };
  /**
   * Its engine fixes the names of its CPU and its memory, each given with its millicores or MiB. Its cards are then
   * `GPU` and `NPU`, and any other name is only a name.
   */
  readonly fixedNames?: Readonly<Record<"cpu" | "memory", Readonly<Record<string, number>>>>;
  /** The model of the cards that it counts under a plain name. */
  readonly cardModel?: string;
  /** The resources and labels that it does not state, and may find for itself when it starts. */
  readonly detects?: { readonly resources?: RegExp; readonly labels?: RegExp };
  /** Of a node that stands for a group: whether the group would start one with another value of a label, if a pod chose it. */
  readonly varies?: (label: string) => boolean;
  readonly decoys?: readonly Decoy[];
  /** It comes from a worker file, where the author chooses the resources' names, and so their units. */
  readonly freeNames?: boolean;
}

/** Workers are defined here in a way that cannot be read, so no request is blamed for what they might offer. */
export interface Gap extends Pick<Pool, "at" | "engine" | "host" | "addresses"> {
  readonly reason: string;
}

/** Tells a pool or a request from every other of the run. A changed copy keeps it. */
export function idOf({ name, at, form }: Pick<Pool, "name" | "at" | "form">): string {
  return `${at.file.path}:${inFile(at).start}:${name}${at.file.layering?.id ?? ""}${at.file.reading ?? ""}${form ?? ""}`;
}

/** Marks some pools or requests as the forms of one, where nothing says what sets them apart. */
export function asForms<Subject extends object>(forms: readonly Subject[]): Subject[] {
  return forms.map((one, index) => ({ ...one, form: `choice ${index + 1} of ${forms.length} for its values` }));
}

/** Puts `join` of the forms of each pool or request in the place of the first. Other items stay as they are. */
export function joinForms<Item>(
  items: readonly Item[],
  subjectOf: (item: Item) => Pick<Pool, "name" | "at" | "form"> | undefined,
  join: (forms: readonly [Item, ...Item[]]) => Item,
): Item[] {
  const groups = new Map<string | number, [Item, ...Item[]]>();
  for (const [index, item] of items.entries()) {
    const subject = subjectOf(item);
    const key = subject?.form === undefined ? index : idOf({ name: subject.name, at: subject.at });
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return Array.from(groups, ([key, forms]) => (typeof key === "number" ? forms[0] : join(forms)));
}

/** What a worker offers under a name, stated or detected. */
export function offerOf({ resources, detects, at }: Pool, name: string): Offer | undefined {
  return resources.get(name) ?? (detects?.resources?.test(name) ? { amount: "unknown", at } : undefined);
}

/** The decoy that a request for a name may have been meant for. */
export function decoyFor(name: string, { decoys, resources }: Pool): Decoy | undefined {
  return decoys?.find(
    ({ names, unlessMisspelt }) => names?.test(name) && !(unlessMisspelt && nearest(name, resources.keys())),
  );
}

/** The most workers that a pool can have; Infinity if it adapts without a maximum. */
export function mostWorkers({ adapt, replicas }: Pool): number {
  if (!adapt) return replicas;
  // Where the bounds conflict, Dask's loop obeys the minimum and the operator's the maximum.
  return adapt.loop === "dask" ? Math.max(adapt.minimum, adapt.maximum) : adapt.maximum;
}

export function hasWorkers(pool: Pool): boolean {
  return mostWorkers(pool) > 0 || (pool.count === "unknown" && !pool.adapt);
}
