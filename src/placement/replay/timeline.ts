import { mostWorkers } from "../../model/pool.js";
import {
  formatSeconds,
  type NoteKind,
  type RequestHistory,
  type Series,
  type Timeline,
  type TimelineNote,
} from "../../model/simulation.js";
import { formatNumber, listOf, plural, quote } from "../../model/wording.js";
import type { Labeller } from "../explain/listing.js";
import { doubtsAbout } from "../pack/certainty.js";
import { type History, record, type Trace } from "./replay.js";
import { type Fleet, instant, type ReplaySubmission } from "./state.js";

type Remark = readonly [NoteKind, string | false];

const workerSeconds = (amount: number): string => plural(Number(amount.toPrecision(3)), "worker-second");

function aboutScaling(
  { host: { pool }, seen, connected }: Fleet,
  lastEnd: number,
  { traces, submissions }: History,
): Remark[] {
  const { adapt } = pool;
  if (!adapt) return [];
  const name = `pool ${quote(pool.name)}`;
  const operator = adapt.loop === "operator";
  const startup = adapt.startupSeconds > 0 ? `; a worker takes ${formatSeconds(adapt.startupSeconds)} to start` : "";
  const slowly = operator
    ? "the operator removes at most a quarter of them every 15s"
    : `a worker goes only after ${plural(adapt.waitCount, "idle check")} in a row`;
  const why =
    adapt.minimum > adapt.maximum && !operator
      ? "its minimum is higher, and Dask obeys the minimum"
      : `it starts with ${formatNumber(pool.replicas)}, and ${slowly}`;
  const wanted =
    seen.mostWanted > mostWorkers(pool) ? `; Dask asked for up to ${plural(seen.mostWanted, "worker")}` : "";
  const above = connected > adapt.maximum ? "to the end" : `for ${formatSeconds(seen.aboveSeconds)}`;
  const drained = submissions.every(({ waiting, running }) => waiting + running === 0) && connected <= adapt.minimum;
  return [
    [
      "scaling-lag",
      seen.lagSeconds > 0 && `scaling lag: work waited ${formatSeconds(seen.lagSeconds)} for ${name} to grow${startup}`,
    ],
    [
      "held-by-maximum",
      seen.heldSeconds > 0 &&
        `work was held back for ${formatSeconds(seen.heldSeconds)} with ${name} at its maximum of ${formatNumber(mostWorkers(pool))}${wanted}`,
    ],
    [
      "above-maximum",
      (seen.aboveSeconds > 0 || connected > adapt.maximum) &&
        `${name} stayed above its maximum of ${formatNumber(adapt.maximum)} ${above}: ${why}`,
    ],
    [
      "resource-blind",
      seen.starvedSeconds > 0 &&
        `scaling takes no account of resources: work waited ${formatSeconds(seen.starvedSeconds)} for them while ${name} had threads to spare, so Dask asked for no more workers`,
    ],
    [
      "resource-blind",
      seen.uselessWorkers > 0 &&
        `scaling takes no account of resources: ${name} grew to ${plural(seen.uselessWorkers, "worker")} for work that it cannot run`,
    ],
    [
      "idle-workers",
      drained &&
        seen.idleWorkerSeconds > 0 &&
        `workers of ${name} sat idle for up to ${formatSeconds((traces.connected.at(-1)?.[0] ?? lastEnd) - lastEnd)} after the work had gone (${workerSeconds(seen.idleWorkerSeconds)}): ${slowly}`,
    ],
  ];
}

/** Below this share of a pool's working time, idle workers are no surprise. */
const UNEVEN_SHARE = 0.25;

function aboutLoad({ host: { pool }, seen }: Fleet): Remark {
  const share = seen.unevenWorkerSeconds / seen.workerSeconds;
  return [
    "uneven-load",
    share >= UNEVEN_SHARE &&
      `uneven load: for ${formatSeconds(seen.unevenSeconds)} some workers of pool ${quote(pool.name)} had nothing to do while others worked (${Math.round(share * 100)}% of its worker time)`,
  ];
}

function whyNever({ verdict, job }: ReplaySubmission, { submissions, fleets }: History): string {
  if (verdict === "infeasible") return "no worker can run it";
  if (!job) return `its own verdict is ${verdict}`;
  if (submissions.some(({ running }) => running > 0)) return "requests with no duration never give their room back";
  if (fleets.some(({ host, seen }) => host.pool.adapt && seen.peak < host.workers)) {
    return "scaling takes no account of resources, so the pools never grew enough for it";
  }
  return "the workers never have room for all of it at once";
}

const MOST_OF_A_KIND = 5;

/** Notes on the events of a replay that would surprise the owner of the cluster. */
function notesOn(history: History, lastEnd: number, { quoted, cluster }: Labeller): TimelineNote[] {
  const { submissions, fleets, cutShort, endSeconds } = history;
  const endless = submissions.filter(({ durationSeconds, started }) => durationSeconds === Infinity && started > 0);
  const stuck = cutShort ? [] : submissions.filter(({ request, started }) => started < request.replicas);
  const doubts = doubtsAbout(
    fleets.map(({ host }) => host.pool),
    submissions,
  );
  const remarks: Remark[] = [
    [
      "cut-short",
      cutShort &&
        `the replay ran out of steps at ${formatSeconds(endSeconds)}; what had not started by then counts as never run`,
    ],
    ...stuck.map((submission): Remark => {
      const { request, started } = submission;
      return [
        "never-ran",
        `${plural(request.replicas - started, "copy", "copies")} of ${quoted(request)} never ran: ${whyNever(submission, history)}`,
      ];
    }),
    ...fleets.flatMap((fleet) => [...aboutScaling(fleet, lastEnd, history), aboutLoad(fleet)]),
    [
      "no-duration",
      endless.length > 0 &&
        `with no duration, ${listOf(endless.map(({ request }) => quoted(request)))} never ${endless.length === 1 ? "ends" : "end"}`,
    ],
    ...doubts.map((doubt): Remark => ["unknown", `the replay uses only what is sure: ${doubt}`]),
  ];
  const counts = new Map<NoteKind, number>();
  return remarks.flatMap(([kind, message]) => {
    if (message === false) return [];
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return (counts.get(kind) ?? 0) > MOST_OF_A_KIND
      ? []
      : [{ kind, message, ...(cluster !== undefined && { cluster }) }];
  });
}

export interface Replayed {
  readonly history: History;
  readonly label: Labeller;
}

function historyOf(submission: ReplaySubmission, label: Labeller): RequestHistory {
  const { request, atSeconds, firstStartSeconds, lastStartSeconds, durationSeconds } = submission;
  const end = (lastStartSeconds ?? Infinity) + durationSeconds;
  return {
    ...label.request(request),
    replicas: request.replicas,
    neverRan: request.replicas - submission.started,
    atSeconds,
    startSeconds: firstStartSeconds ?? null,
    lastStartSeconds: lastStartSeconds ?? null,
    endSeconds: end < Infinity ? instant(end) : null,
    maxWaitSeconds: instant((lastStartSeconds ?? atSeconds) - atSeconds),
  };
}

function sumOf(traces: readonly Trace[]): Trace {
  const changes = traces.flatMap((trace) =>
    trace.map(([seconds, count], at) => [seconds, count - (trace[at - 1]?.[1] ?? 0)] as const),
  );
  const sum: Trace = [];
  let total = 0;
  for (const [seconds, change] of changes.sort(([a], [b]) => a - b)) record(sum, seconds, (total += change));
  return sum;
}

const MOST_POINTS = 2000;

/** Keeps the highest count of each short stretch, which is all that a chart can show. */
function thinned(trace: Trace): Series {
  const stride = Math.ceil(trace.length / MOST_POINTS);
  const kept: Trace = [];
  for (const [at, [seconds, count]] of trace.entries()) {
    const last = kept.at(-1);
    if (!last || at % stride === 0 || at === trace.length - 1) kept.push([seconds, count]);
    else last[1] = Math.max(last[1], count);
  }
  return kept;
}

const highest = (values: readonly number[]): number => values.reduce((most, value) => Math.max(most, value), 0);

/** One timeline for all the clusters, which run side by side. */
export function buildTimeline(replays: readonly Replayed[]): Timeline {
  const histories = replays.map(({ history }) => history);
  const rows = replays.map(({ history, label }) =>
    history.submissions.map((submission) => historyOf(submission, label)),
  );
  const lastEnds = rows.map((own) => highest(own.map(({ endSeconds }) => endSeconds ?? 0)));
  const requests = rows.flat();
  const submissions = histories.flatMap((history) => history.submissions);
  const workers = sumOf(histories.map(({ traces }) => traces.connected));
  const endSeconds = highest([
    ...lastEnds,
    ...histories.map(({ traces }) => highest(Object.values(traces).map((trace) => trace.at(-1)?.[0] ?? 0))),
  ]);
  const last = workers.at(-1);
  if (last && last[0] < endSeconds) workers.push([endSeconds, last[1]]);
  const started = submissions.reduce((sum, submission) => sum + submission.started, 0);
  return {
    makespanSeconds: highest(lastEnds),
    endSeconds,
    peakWorkers: highest(workers.map(([, count]) => count)),
    workerSeconds: instant(
      workers.reduce((sum, [from, count], at) => sum + count * ((workers[at + 1]?.[0] ?? from) - from), 0),
    ),
    maxWaitSeconds: highest(requests.map(({ maxWaitSeconds }) => maxWaitSeconds)),
    meanWaitSeconds: instant(
      submissions.reduce((sum, { waitedSeconds }) => sum + waitedSeconds, 0) / Math.max(1, started),
    ),
    neverRan: requests.reduce((sum, { neverRan }) => sum + neverRan, 0),
    workers,
    running: thinned(sumOf(histories.map(({ traces }) => traces.running))),
    waiting: thinned(sumOf(histories.map(({ traces }) => traces.waiting))),
    pools: replays.flatMap(({ history: { fleets, poolTraces }, label }) =>
      fleets.map(({ host }) => {
        const { connected = [], busy = [] } = poolTraces[host.index] ?? {};
        return { ...label.pool(host.pool), workers: thinned(connected), busy: thinned(busy) };
      }),
    ),
    requests,
    notes: replays.flatMap(({ history, label }, at) => notesOn(history, lastEnds[at] ?? 0, label)),
  };
}
