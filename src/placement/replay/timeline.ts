import { groupBy, highest, sum } from "../../model/lists.js";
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
import { doubtsAbout } from "../workload.js";
import { type Fleet, instant, record, type ReplaySubmission, type Trace } from "./fleet.js";
import type { History } from "./replay.js";

type Remark = Pick<TimelineNote, "kind" | "message">;

const remark = (kind: NoteKind, applies: boolean, message: string): Remark[] => (applies ? [{ kind, message }] : []);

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
  const { lagSeconds, heldSeconds, starvedSeconds, uselessWorkers, idleWorkerSeconds } = seen;
  const [lag, held, starved] = [lagSeconds, heldSeconds, starvedSeconds].map(formatSeconds);
  const idle = formatSeconds((traces.connected.at(-1)?.[0] ?? lastEnd) - lastEnd);
  const blind = "scaling takes no account of resources";
  const says = {
    lag: `scaling lag: work waited ${lag} for ${name} to grow${startup}`,
    held: `work was held back for ${held} with ${name} at its maximum of ${formatNumber(mostWorkers(pool))}${wanted}`,
    above: `${name} stayed above its maximum of ${formatNumber(adapt.maximum)} ${above}: ${why}`,
    starved: `${blind}: work waited ${starved} for them while ${name} had threads to spare, so Dask asked for no more workers`,
    useless: `${blind}: ${name} grew to ${plural(uselessWorkers, "worker")} for work that it cannot run`,
    idle: `workers of ${name} sat idle for up to ${idle} after the work had gone (${workerSeconds(idleWorkerSeconds)}): ${slowly}`,
  };
  return [
    ...remark("scaling-lag", lagSeconds > 0, says.lag),
    ...remark("held-by-maximum", heldSeconds > 0, says.held),
    ...remark("above-maximum", seen.aboveSeconds > 0 || connected > adapt.maximum, says.above),
    ...remark("resource-blind", starvedSeconds > 0, says.starved),
    ...remark("resource-blind", uselessWorkers > 0, says.useless),
    ...remark("idle-workers", drained && idleWorkerSeconds > 0, says.idle),
  ];
}

/** Below this share of a pool's working time, idle workers are no surprise. */
const UNEVEN_SHARE = 0.25;

function aboutLoad({ host: { pool }, seen }: Fleet): Remark[] {
  const share = seen.unevenWorkerSeconds / seen.workerSeconds;
  const message = `uneven load: for ${formatSeconds(seen.unevenSeconds)} some workers of pool ${quote(pool.name)} had nothing to do while others worked (${Math.round(share * 100)}% of its worker time)`;
  return remark("uneven-load", share >= UNEVEN_SHARE, message);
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
  const doubts = doubtsAbout({ pools: fleets.map(({ host }) => host.pool), requests: submissions });
  const ended = `the replay ran out of steps at ${formatSeconds(endSeconds)}; what had not started by then counts as never run`;
  const unending = `${listOf(endless.map(({ request }) => quoted(request)))} never ${endless.length === 1 ? "ends" : "end"}`;
  const remarks: Remark[] = [
    ...remark("cut-short", cutShort, ended),
    ...stuck.slice(0, MOST_OF_A_KIND).flatMap((one) => {
      const copies = plural(one.request.replicas - one.started, "copy", "copies");
      return remark("never-ran", true, `${copies} of ${quoted(one.request)} never ran: ${whyNever(one, history)}`);
    }),
    ...fleets.flatMap((fleet) => [...aboutScaling(fleet, lastEnd, history), ...aboutLoad(fleet)]),
    ...remark("no-duration", endless.length > 0, `with no duration, ${unending}`),
    ...doubts.flatMap((doubt) => remark("unknown", true, `the replay uses only what is sure: ${doubt}`)),
  ];
  const byKind = groupBy(remarks, ({ kind }) => kind);
  const shown = remarks.filter((one) => byKind.get(one.kind)?.slice(0, MOST_OF_A_KIND).includes(one));
  return shown.map((one) => ({ ...one, ...(cluster !== undefined && { cluster }) }));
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

function addTraces(traces: readonly Trace[]): Trace {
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

/** One timeline for all the clusters, which run side by side. */
export function buildTimeline(replays: readonly Replayed[]): Timeline {
  const histories = replays.map(({ history }) => history);
  const rows = replays.map(({ history, label }) => history.submissions.map((one) => historyOf(one, label)));
  const lastEnds = rows.map((own) => highest(own, ({ endSeconds }) => endSeconds ?? 0));
  const requests = rows.flat();
  const submissions = histories.flatMap((history) => history.submissions);
  const totalOf = (name: keyof History["traces"]): Trace => addTraces(histories.map(({ traces }) => traces[name]));
  const [workers, makespanSeconds] = [totalOf("connected"), highest(lastEnds, Number)];
  const lastChanges = histories.flatMap(({ traces }) => Object.values(traces).map((trace) => trace.at(-1)?.[0] ?? 0));
  const endSeconds = Math.max(makespanSeconds, ...lastChanges);
  const last = workers.at(-1);
  if (last && last[0] < endSeconds) workers.push([endSeconds, last[1]]);
  const started = sum(submissions, (one) => one.started);
  return {
    makespanSeconds,
    endSeconds,
    peakWorkers: highest(workers, ([, count]) => count),
    workerSeconds: instant(
      sum(workers.entries(), ([at, [from, count]]) => count * ((workers[at + 1]?.[0] ?? from) - from)),
    ),
    maxWaitSeconds: highest(requests, ({ maxWaitSeconds }) => maxWaitSeconds),
    meanWaitSeconds: instant(sum(submissions, ({ waitedSeconds }) => waitedSeconds) / Math.max(1, started)),
    neverRan: sum(requests, ({ neverRan }) => neverRan),
    workers,
    running: thinned(totalOf("running")),
    waiting: thinned(totalOf("waiting")),
    pools: replays.flatMap(({ history, label }) =>
      history.fleets.map(({ host, traces }) => ({
        ...label.pool(host.pool),
        workers: thinned(traces.connected),
        busy: thinned(traces.busy),
      })),
    ),
    requests,
    notes: replays.flatMap(({ history, label }, at) => notesOn(history, lastEnds[at] ?? 0, label)),
  };
}
