import type { ScopedRequest } from "../../model/assessment.js";
import type { Verdict } from "../../model/request.js";
import type { Allocation } from "../pack/allocation.js";
import type { PackingHost } from "../pack/cluster.js";
import type { PackingJob } from "../pack/job.js";
import type { AutoscalerState } from "./scaling.js";

interface AgendaEvent {
  readonly seconds: number;
  readonly order: number;
  readonly happen: () => void;
}

/** Things that will happen, earliest first; those at one time in the order in which they were added. */
export interface Agenda {
  readonly size: () => number;
  /** Infinity if nothing is left. */
  readonly nextSeconds: () => number;
  readonly add: (seconds: number, happen: () => void) => void;
  readonly runUntil: (seconds: number) => void;
}

/** Times are kept to the nanosecond, so that 0.1 + 0.2 and 0.3 are one moment. */
export function instant(seconds: number): number {
  return seconds < 1e6 ? Math.round(seconds * 1e9) / 1e9 : seconds;
}

const precedes = (a: AgendaEvent, b: AgendaEvent): boolean =>
  a.seconds < b.seconds || (a.seconds === b.seconds && a.order < b.order);

function removeFirst(heap: AgendaEvent[]): void {
  const last = heap.pop();
  if (!last || heap.length === 0) return;
  let at = 0;
  for (;;) {
    const [left, right] = [heap[2 * at + 1], heap[2 * at + 2]];
    const child = left && right && precedes(right, left) ? right : left;
    if (!child || precedes(last, child)) break;
    heap[at] = child;
    at = 2 * at + (child === left ? 1 : 2);
  }
  heap[at] = last;
}

export function emptyAgenda(): Agenda {
  const heap: AgendaEvent[] = [];
  let order = 0;
  return {
    size: () => heap.length,
    nextSeconds: () => heap[0]?.seconds ?? Infinity,
    add(seconds, happen) {
      const entry = { seconds: instant(seconds), order: order++, happen };
      let at = heap.length;
      for (let parent; at > 0 && (parent = heap[(at - 1) >> 1]) && precedes(entry, parent); at = (at - 1) >> 1)
        heap[at] = parent;
      heap[at] = entry;
    },
    runUntil(seconds) {
      for (let first; (first = heap[0]) && first.seconds <= seconds;) {
        removeFirst(heap);
        first.happen();
      }
    },
  };
}

/** One request on its way through the replay. Counts are in copies. */
export interface ReplaySubmission extends ScopedRequest {
  readonly verdict: Verdict;
  /** Undefined if no worker is known to run it. */
  readonly job: PackingJob | undefined;
  readonly atSeconds: number;
  /** Infinity if it has none. */
  readonly durationSeconds: number;
  /** The submission's place in the queue. */
  readonly order: number;
  waiting: number;
  running: number;
  started: number;
  waitedSeconds: number;
  firstStartSeconds?: number;
  lastStartSeconds?: number;
}

/** Some tasks, and the sum of their durations. */
export interface Backlog {
  tasks: number;
  taskSeconds: number;
}

/** What happened to a pool that may surprise its owner. Each is a length of time, unless it says otherwise. */
export interface Observations {
  /** Work that it can run waited for a tick, or for workers to start. */
  lagSeconds: number;
  heldSeconds: number;
  /** The most workers that the scheduler wanted while work waited. */
  mostWanted: number;
  aboveSeconds: number;
  /** Work waited for resources, and the scheduler saw no need for more workers. */
  starvedSeconds: number;
  /** Workers that it started while nothing that it can run was waiting. */
  uselessWorkers: number;
  /** Some workers were busy and others had nothing, with nothing waiting. */
  unevenSeconds: number;
  unevenWorkerSeconds: number;
  workerSeconds: number;
  /** Since the last copy ended. */
  idleWorkerSeconds: number;
  peak: number;
}

/** The workers of one pool, as they come and go. */
export interface Fleet {
  readonly host: PackingHost;
  readonly threads: number;
  connected: number;
  /** Oldest first. */
  readonly starting: { workers: number }[];
  nextWorker: number;
  busy: number;
  /** The waiting tasks that its scheduler sees, how many of them it could run, and its own running ones. */
  readonly queued: Backlog;
  runnable: number;
  readonly running: Backlog;
  memory: AutoscalerState;
  lastTick: number;
  nextTick: number;
  readonly seen: Observations;
}

export interface World {
  readonly allocation: Allocation;
  /** By host. */
  readonly fleets: readonly Fleet[];
  readonly adaptive: readonly Fleet[];
  /** Arrivals and endings of work, and apart from those the arrivals of workers. */
  readonly work: Agenda;
  readonly launches: Agenda;
  seconds: number;
  /** Hosts that gained room since the queue was last served. */
  readonly freed: Set<PackingHost>;
  readonly totals: { waiting: number; running: number; connected: number };
}

export function plannedIn({ connected, starting }: Fleet): number {
  return starting.reduce((sum, { workers }) => sum + workers, connected);
}
