import type { Assessment, ScopedRequest } from "../../model/assessment.js";
import { totalReplicas } from "../../model/assignment.js";
import type { Remedy, Suggestion, TimelineScore } from "../../model/simulation.js";
import { shortJobs } from "../pack/allocation.js";
import { isLarge, type PackingProblem } from "../pack/problem.js";
import type { Placed } from "../place.js";
import { replay } from "../replay/replay.js";
import { buildTimeline, type Replayed } from "../replay/timeline.js";
import { WORK } from "../search.js";
import { isRefuted, takesPart, type Workload } from "../workload.js";
import {
  askForLess,
  enlargeWorkers,
  growOnePool,
  growSeveralPools,
  runFewer,
  type Shortage,
  withRemedy,
} from "./changes.js";

/** All the replays that confirm one cluster's remedies. */
const MOST_WORK = 4 * WORK.full;

function scoreReplay(replayed: Replayed): TimelineScore {
  const { neverRan, makespanSeconds, maxWaitSeconds } = buildTimeline([replayed]);
  return { neverRan, makespanSeconds, maxWaitSeconds };
}

function helps({ remedy, stillUnplaced }: Suggestion, before: TimelineScore, after: TimelineScore): boolean {
  if (before.neverRan > 0) return after.neverRan < before.neverRan && after.neverRan <= totalReplicas(stillUnplaced);
  // Where everything runs in turn, leaving work out saves time and mends nothing.
  if (after.neverRan > 0 || remedy.kind === "run-fewer") return false;
  return (after.makespanSeconds - before.makespanSeconds || after.maxWaitSeconds - before.maxWaitSeconds) < 0;
}

/** The suggestions that make the timeline better. An autoscaler may never ask for the workers that one allows. */
async function confirmedOverTime(
  { pools, taking, label, progress }: Workload,
  today: Replayed,
  suggestions: readonly Suggestion[],
): Promise<Suggestion[]> {
  const before = scoreReplay(today);
  const confirmed: Suggestion[] = [];
  for (const [done, suggestion] of suggestions.slice(0, MOST_WORK / (today.history.steps + 1)).entries()) {
    progress({ activity: "Replaying remedy", done, total: suggestions.length });
    // The remedy has been seen to place every request that it does not name.
    const mended = taking.map((it): Assessment =>
      suggestion.stillUnplaced.includes(it.request) ? it : { ...it, verdict: "feasible" },
    );
    const changed = withRemedy({ pools, requests: mended }, suggestion.remedy);
    const after = scoreReplay({ label, history: await replay(changed.pools, changed.requests.filter(takesPart)) });
    if (helps(suggestion, before, after)) confirmed.push({ ...suggestion, effect: { before, after } });
  }
  return confirmed;
}

const MOST_SUSPECTS = 6;
const ENOUGH_CUTS = 2;
const MOST_ADMITTED = 5;

/** Searching for the smallest change means many simulations, which only a small problem can afford. */
function isSmall(problem: PackingProblem): boolean {
  return !isLarge(problem) && problem.jobs.length <= 200;
}

async function forShortage({ problem, packing }: Placed, shortage: Shortage): Promise<Remedy[]> {
  if (!isSmall(problem)) return growSeveralPools(problem, packing);
  const { requests, left, budget } = shortage;
  const growth = await growOnePool(shortage);
  const remedies = [
    ...(growth.length > 0 ? growth : growSeveralPools(problem, packing)),
    ...(budget.steps > 0 ? await enlargeWorkers(shortage) : []),
  ];
  const cuts: Remedy[] = [];
  for (const request of [...new Set([...left, ...requests])].slice(0, MOST_SUSPECTS)) {
    if (cuts.length < ENOUGH_CUTS && budget.steps > 0) cuts.push(...(await askForLess(shortage, request)));
  }
  return [...remedies, ...cuts, ...(await runFewer(problem, packing, shortage))];
}

/** For a request that no worker can run: the changes that let it join the others. */
async function admit(others: Shortage, request: ScopedRequest): Promise<Remedy[]> {
  const shortage = { ...others, requests: [...others.requests, request], left: [request] };
  const cuts = await askForLess(shortage, request);
  return [...(await growOnePool(shortage)), ...cuts, ...(await enlargeWorkers(shortage))];
}

async function atOnce({ pools, taking, label: { cluster } }: Workload, placed: Placed): Promise<Suggestion[]> {
  const { problem, packing, joint } = placed;
  const apart = taking.filter((it) => it.verdict !== "feasible" || isRefuted(it));
  const suggest = (remedies: readonly Remedy[], mended?: Assessment): Suggestion[] => {
    const stillUnplaced = apart.filter((assessment) => assessment !== mended).map(({ request }) => request);
    return remedies.map((remedy) => ({ remedy, stillUnplaced, cluster }));
  };
  const left = shortJobs(problem, packing);
  const shortage = { pools, requests: problem.jobs, left, budget: { steps: 2 * WORK.full } };
  // A load that may already fit needs no remedy.
  if (left.length > 0) return joint.verdict === "infeasible" ? suggest(await forShortage(placed, shortage)) : [];
  const hopeless = apart.filter(
    ({ request, verdict }) => verdict === "infeasible" && !request.settled && !request.judge,
  );
  const suggestions: Suggestion[] = [];
  for (const assessment of isSmall(problem) ? hopeless.slice(0, MOST_ADMITTED) : []) {
    suggestions.push(...suggest(await admit(shortage, assessment), assessment));
  }
  return suggestions;
}

/** The changes that would let a cluster's requests fit. With a timeline, only those that it confirms. */
export async function remediesFor(
  workload: Workload,
  placed: Placed,
  replayed: Replayed | undefined,
): Promise<Suggestion[]> {
  const { taking, progress } = workload;
  if (placed.placement.verdict !== "infeasible") return [];
  const timed = replayed && taking.some(({ request }) => request.durationSeconds !== undefined) ? replayed : undefined;
  const today = timed && scoreReplay(timed);
  if (today?.neverRan === 0 && today.maxWaitSeconds === 0) return [];
  progress({ activity: "Looking for remedies" });
  const suggestions = await atOnce(workload, placed);
  return timed ? confirmedOverTime(workload, timed, suggestions) : suggestions;
}
