import { type Constraints, type LabelRequirement, obstacleTo, type Selector } from "./constraints.js";
import type { Problem } from "./finding.js";
import { type Gap, type HostKind, idOf, type Pool, type Vendor } from "./pool.js";
import type { Located, Span } from "./source.js";
import type { Fact } from "./topic.js";

interface NeedBase {
  /** Where it is asked for; for an engine's default, the request itself. */
  readonly at: Span;
  /** How the amount comes about, where that is not plain from the text: "7500 heap + 750 overhead". */
  readonly origin?: string;
  /** The inference that it rests on: "if conf/spark-defaults.conf applies". Not meeting it is then only a warning. */
  readonly assumption?: string;
}

/** A resource that the worker must declare under exactly this name, even for an amount of 0. */
export interface NamedNeed extends NeedBase {
  readonly kind: "named";
  readonly name: string;
  readonly amount: number;
  /** It is a device whose vendor is not stated, so a pool's VENDOR/NAME meets it too. */
  readonly anyVendor?: boolean;
}

/** Memory that is a heap and what comes on top of it, so that writing a worker's own figure would not make it fit. */
export interface HeapSizing {
  /** What the user calls the setting for the heap. */
  readonly setting: string;
  /** The smallest heap that works. */
  readonly leastMiB: number;
  /** What comes on top, whatever the heap. */
  readonly fixedMiB: number;
  /** What comes on top as a share of the heap, rounded down. */
  readonly overhead?: { readonly factor: number; readonly leastMiB: number };
}

/** CPU in millicores or memory in MiB, under whichever name and unit the pool states it. */
export interface HostNeed extends NeedBase {
  readonly kind: "cpu" | "memory";
  readonly amount: number;
  /** It may turn out to be this much, so a pool that holds only `amount` leaves the verdict unknown. */
  readonly upTo?: number;
  readonly heap?: HeapSizing;
  /** It starts only on a worker that has this much, though it holds no more than `amount`. */
  readonly toStart?: number;
}

/** Which card models will do. */
export interface ChipMatcher {
  readonly source: string;
  readonly matchesAll: boolean;
  /** It is a model's name, and no pattern. */
  readonly literal?: boolean;
  /** Undefined if it cannot be decided. */
  readonly matches: (model: string) => boolean | undefined;
}

export const ANY_CARD: ChipMatcher = { source: ".*", matchesAll: true, matches: () => true };

export type CardUse =
  | { readonly kind: "whole"; readonly count: number }
  /** A fraction of one card. */
  | { readonly kind: "share"; readonly share: number }
  /** Memory and streams of one card. With more than one stream the card is not shared. */
  | { readonly kind: "slice"; readonly hbmMB: number; readonly streams: number };

export interface CardNeed extends NeedBase {
  readonly kind: "cards";
  readonly vendor: Vendor;
  readonly chip: ChipMatcher;
  readonly use: CardUse;
}

/** An amount that cannot be read statically. A pool that meets the other needs leaves the verdict unknown. */
export interface UnknownNeed extends NeedBase {
  readonly kind: "unknown";
  readonly reason: string;
}

export type Need = NamedNeed | HostNeed | CardNeed | UnknownNeed;

/** What must fit on one worker. */
export interface Task {
  readonly at: Span;
  readonly needs: readonly Need[];
  /** In place of `needs` on a kind of host, as a Spark executor's size depends on the cluster manager. */
  readonly needsByHost?: Readonly<Partial<Record<HostKind, readonly Need[]>>>;
  /** Dask's way: it holds a thread, and amounts are taken by float subtraction with no tolerance. */
  readonly threaded?: boolean;
  /** The most copies that one worker takes, however much room it has. */
  readonly mostPerWorker?: number;
}

export const STRATEGIES = ["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"] as const;
export type Strategy = (typeof STRATEGIES)[number];

export type Verdict = "feasible" | "infeasible" | "unknown" | "invalid" | "unchecked";

/** What the files themselves say about where a request runs. It beats every inference. */
export type PoolLink = { readonly at: Span } &
  /** By `idOf`: the cluster object that its client was made from, or the cluster that its job embeds. */
  (
    | { readonly kind: "ids"; readonly ids: readonly string[]; readonly reason?: string }
    /** The host in its master's or scheduler's address, which may be among some pools' `addresses`. */
    | { readonly kind: "address"; readonly host: string }
    /** A managed platform, or another cluster that no file of the project can describe. */
    | { readonly kind: "outside"; readonly reason: string }
  );

/** The pools that a request chooses for itself. */
export interface PoolChoice {
  /** By name; none leaves them all. */
  readonly pools: readonly Located<string>[];
  /** Labels that they must have. */
  readonly selector: readonly LabelRequirement[];
  /** Further conditions on their labels, which may have alternatives. */
  readonly affinities?: readonly Selector[];
}

export interface HostJudgement {
  readonly verdict: "feasible" | "infeasible" | "unknown";
  readonly capacity: number | null;
  /** Those that can run it. */
  readonly pools: readonly Pool[];
  /** Those that it may be placed on, whatever their sizes. */
  readonly served: readonly Pool[];
  readonly reasons: readonly string[];
  /** Why it is infeasible. */
  readonly problem?: Problem;
}

/** A stretch for which a request keeps its room. Requests whose stretches overlap must all fit at once. */
export interface Hold {
  /** Names one run of one application. */
  readonly run: string;
  /** Its first and last moment, in any unit that orders the run. By default, all of the run. */
  readonly from?: number;
  readonly to?: number;
  /** Its CPUs keep nothing else out. */
  readonly withoutCpu?: boolean;
  /** Only one of its replicas is known to take part. */
  readonly once?: boolean;
}

export interface Request {
  readonly name: string;
  readonly at: Span;
  readonly engine: string;
  /**
   * Set if this is one of a few forms that a request may take, as after an `if`. It tells the form from the others, and
   * can follow "with": `4 from line 7`. `formsOf` in value/forms.ts gives such labels. Record each form as a request of
   * its own, with the same `name` and `at`. Each is judged, and the report has one row, with the verdict that they
   * agree on or else "unknown".
   */
  readonly form?: string;
  /** One copy is all of these: one task, or the bundles of a resource group, which are placed all or nothing. */
  readonly tasks: readonly Task[];
  /** It is a resource group, even if it has only one bundle. */
  readonly bundled?: boolean;
  /** Copies that should run at once. */
  readonly replicas: number;
  /** What the replicas are, where the user counts something else: "8 GPUs (--tensor-parallel-size 8)". */
  readonly counted?: { readonly at: Span; readonly text: string; readonly assumption?: string };
  /** All replicas or none. */
  readonly gang?: boolean;
  /** Why it may not run even where it fits. Unlike an unknown need, this leaves a gang that is too large unplaceable. */
  readonly doubt?: string;
  /** Applies among the bundles of each copy of a resource group, and otherwise among the replicas. */
  readonly strategy?: Strategy;
  readonly startSeconds?: number;
  readonly durationSeconds?: number;
  /** The engine's own cap on copies, whatever the pools hold. */
  readonly mostCopies?: number;
  /** What sets that cap. By default: "its own settings allow no more". */
  readonly cappedBy?: string;
  /** How many copies it may grow to under load. A cluster that holds fewer is no fault, and is worth saying. */
  readonly growsTo?: number;
  /** Its engine adds copies under load: up to `growsTo`, or without that for as long as there is room. */
  readonly elastic?: boolean;
  /** Other requests cannot run without it, as with a Spark driver. No remedy drops it, and a what-if keeps its count. */
  readonly coordinator?: boolean;
  /** Nothing says that it runs at the same time as the other requests of its file, as with calls in a program. */
  readonly independent?: boolean;
  /** What its own application says must run beside it, even if it is `independent`. What finds no room never starts. */
  readonly holds?: readonly Hold[];
  /** A printout shows it waiting now. `otherCause` says what may hold it back, if room does not. */
  readonly pending?: { readonly otherCause: string };
  readonly choice?: PoolChoice;
  readonly link?: PoolLink;
  /** Its node in the graph, where that is a reading of another file than the one that it is written in. */
  readonly node?: string;
  /** It names no master or address, so it runs where it is launched unless that place supplies one. */
  readonly localByDefault?: boolean;
  /** What is assumed where nothing but nearness gives it its pools. Not fitting them is then only a warning. */
  readonly ifUnlinked?: string;
  /** The kinds of host that may run it, with what it demands of each. By default, any workers of its engine. */
  readonly hosts?: Readonly<Partial<Record<HostKind, Constraints>>>;
  /** It is left out of the report unless some pool serves it, as a pod is without any nodes. */
  readonly onlyIfServed?: boolean;
  /** It runs where it is started, as under Spark's local master, so "unchecked" leaves nothing to check. */
  readonly needsNoPool?: boolean;
  /** A verdict that does not depend on pools. Such a request takes no part in placement. */
  readonly settled?: { readonly verdict: Verdict; readonly capacity?: number; readonly reasons: readonly string[] };
  /** Its host's own way to compare it with the pools that serve it, where fitting `tasks` would not say what happens. */
  readonly judge?: (served: readonly Pool[]) => HostJudgement;
  /**
   * If a rule finds an error in one of these facts of the same step, the engine would refuse the request. The runner
   * then lays `becomes` over it, or without that leaves it out.
   */
  readonly refusal?: { readonly facts: readonly Fact[]; readonly becomes?: Partial<Request> };
  /** A fault that has its own finding and may be why it fits nowhere. It is then invalid, not infeasible. */
  readonly flaw?: string;
  /** What happens if no worker fits. By default: "it would wait for ever". */
  readonly consequence?: string;
  /** Facts to add to the report's `reasons`. */
  readonly notes?: readonly string[];
  /** Further fields of the JSON report, such as `tasksPerExecutor`. */
  readonly details?: Readonly<Record<string, number | string | null>>;
}

/** An entry of the config's `customRequests`. Its paths are dotted, and `*` is every key or item. */
export interface CustomRequests {
  readonly files: readonly Located<string>[];
  readonly covers: (absolutePath: string) => boolean;
  /** The path to each request. It is empty if a whole document is one. */
  readonly at: Located<string>;
  readonly engine: string;
  /** By resource, the path from a request to its amount. */
  readonly resources: ReadonlyMap<string, Located<string>>;
  readonly replicas: Located<string> | undefined;
}

function lacksVendor(need: Need): need is NamedNeed {
  return need.kind === "named" && need.anyVendor === true;
}

/** What a task needs of one of a pool's workers, under the pool's own names for devices. */
export function needsOn(task: Task, pool: Pool): readonly Need[] {
  const needs = task.needsByHost?.[pool.host ?? "workers"] ?? task.needs;
  if (!needs.some(lacksVendor)) return needs;
  const offered = (name: string): string => [...pool.resources.keys()].find((key) => key.endsWith(`/${name}`)) ?? name;
  return needs.map((need) => (lacksVendor(need) ? { ...need, name: offered(need.name), anyVendor: false } : need));
}

/** Whether a pool may run a request, whatever their sizes. A gap may, unless it is another engine's or host's. */
export function serves(pool: Pool | Gap, request: Request): boolean {
  const { host = "workers", engine } = pool;
  if (host === "workers" && engine !== null && engine !== request.engine) return false;
  const { link } = request;
  if ("linkedOnly" in pool && pool.linkedOnly && !(link?.kind === "ids" && link.ids.includes(idOf(pool)))) return false;
  if (!request.hosts) return host === "workers";
  const constraints = request.hosts[host];
  return constraints !== undefined && ("reason" in pool || !obstacleTo(constraints, pool));
}

/** A request that has a finding of its own, and so gets no placement. */
export function invalid(reason: string): NonNullable<Request["settled"]> {
  return { verdict: "invalid", reasons: [reason] };
}

/** Whether a request was left unverified. One that needs no pool has nothing to be compared with. */
export function lacksVerdict({ verdict, needsNoPool }: { verdict: Verdict; needsNoPool?: boolean }): boolean {
  return verdict === "unknown" || (verdict === "unchecked" && !needsNoPool);
}

/** Every resource that a request asks for by name, on whichever host. */
export function namedNeeds({ tasks }: Request): NamedNeed[] {
  const needs = tasks.flatMap(({ needs, needsByHost = {} }) => [needs, ...Object.values(needsByHost)].flat());
  return needs.filter((need) => need.kind === "named");
}

/** A task's needs, unless they depend on the kind of host. */
export function fixedNeeds({ needs, needsByHost }: Task): readonly Need[] | undefined {
  return needsByHost ? undefined : needs;
}
