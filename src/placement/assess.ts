// Placement takes pools, gaps and requests, and knows no file format. This file gives each request an Assessment on
// its own; simulate.ts places a cluster's assessments together. fit/ puts one copy on one worker, pack/ places many at
// once, replay/ follows them over time, explain/ describes a packing, and remedies.ts finds changes that let all fit.
import { type Assessment, isStranded, type ScopedRequest } from "../model/assessment.js";
import { NO_POOL } from "../model/cures.js";
import { memoized } from "../model/lists.js";
import { hasWorkers, joinForms, mostWorkers, type Pool } from "../model/pool.js";
import { ANY_CARD, type Need, needsOn, type Request, type Task, type Verdict } from "../model/request.js";
import { compareSpans } from "../model/source.js";
import { formatNumber, listOf, plural, quote } from "../model/wording.js";
import { describeExcess } from "./explain/leftover.js";
import { fit, nearestMiss } from "./fit/fit.js";
import { describeShortfall, type Doubt, inDoubt, unusableAmount } from "./fit/outcome.js";
import { countWorkers, EMPTY, roomForPiece, startAllocation } from "./pack/allocation.js";
import { buildCluster, type Outlook, type PackingCluster, type PackingHost } from "./pack/cluster.js";
import { copyCounter, pack } from "./pack/pack.js";
import { buildJob, isStrict, listExcesses, type PackingProblem, piecesIn, problemOn } from "./pack/problem.js";
import { verified } from "./pack/verify.js";
import { WORK } from "./search.js";

type RequestJudgement = Omit<Assessment, keyof ScopedRequest>;

const withoutRoom = (verdict: Verdict, ...reasons: string[]): RequestJudgement => ({
  verdict,
  capacity: verdict === "infeasible" ? 0 : null,
  pools: [],
  reasons,
});

/** In Dask, one worker's string or null amount fails every task that asks for the name. */
function poisoned(task: Task, pool: Pool): Doubt[] {
  const names = needsOn(task, pool).flatMap((need) => (need.kind === "named" ? need.name : []));
  return names
    .filter((name) => pool.resources.get(name)?.amount === "poisonous")
    .map((name) => unusableAmount(pool, name));
}

const MOST_REASONS = 20;

function infeasible(task: Task, served: readonly Pool[]): RequestJudgement {
  const miss = nearestMiss(task, served);
  const reasons =
    miss?.shortfalls.slice(0, MOST_REASONS).map((shortfall) => describeShortfall(shortfall, miss.pool)) ?? [];
  if (miss && !hasWorkers(miss.pool)) reasons.push(`pool ${quote(miss.pool.name)} has no workers`);
  return { ...withoutRoom("infeasible", ...reasons), miss };
}

function judgeTask(task: Task, strategy: Request["strategy"], { served, gaps }: ScopedRequest): RequestJudgement {
  const pools: Pool[] = [];
  const unchecked = { cpu: [] as Pool[], memory: [] as Pool[] };
  let capacity = 0;
  let exact = true;
  // An invalid amount is the doubt to report; otherwise the last in the order of the files.
  const gap = gaps.at(-1);
  let doubt = gap && inDoubt(gap.reason);
  for (const pool of served) {
    if (!hasWorkers(pool)) continue;
    const result = fit(task, pool);
    if (result.kind === "fits") {
      pools.push(pool);
      const workers = mostWorkers(pool);
      if (strategy === "STRICT_PACK") capacity = Math.max(capacity, result.perWorker);
      else if (workers > 0) capacity += workers * (strategy === "STRICT_SPREAD" ? 1 : result.perWorker);
      exact &&= result.exact && (pool.count !== "unknown" || pool.adapt !== undefined);
      for (const need of result.unchecked) unchecked[need.kind].push(pool);
    } else if (result.kind !== "short" && doubt?.kind !== "invalid") {
      if (result.kind === "invalid" || !gap || compareSpans(pool.at, gap.at) > 0) doubt = result;
    }
  }
  if (pools.length === 0) return doubt ? withoutRoom(doubt.kind, doubt.reason) : infeasible(task, served);
  const kinds = (["cpu", "memory"] as const).filter((kind) => unchecked[kind].length > 0);
  const reasons = kinds.map((kind) => {
    const names = listOf(unchecked[kind].map(({ name }) => quote(name)));
    return `${kind === "cpu" ? "CPU" : "memory"} was not checked: none is stated for ${names}`;
  });
  if (doubt) reasons.push(`it may fit more pools: ${doubt.reason}`);
  return { verdict: "feasible", capacity: exact && !doubt ? capacity : null, pools, reasons, unchecked: kinds };
}

function usableHosts(problem: PackingProblem): PackingHost[] {
  const { cluster } = problem;
  return cluster.hosts.filter((host) =>
    piecesIn(problem).some((piece) => roomForPiece(cluster, host, EMPTY, piece, 1) > 0),
  );
}

function explainGroup(problem: PackingProblem, { tasks, strategy }: Request): string {
  const bundles = plural(tasks.length, "bundle");
  if (strategy === "STRICT_PACK") return `STRICT_PACK needs one worker for all ${bundles}, and none holds them`;
  if (strategy === "STRICT_SPREAD") {
    const workers = countWorkers(usableHosts(problem));
    const lack = workers < tasks.length ? `only ${formatNumber(workers)} can run one` : "too few suit them";
    return `STRICT_SPREAD needs a worker for each of its ${bundles}, and ${lack}`;
  }
  const [excess] = listExcesses(problem);
  if (excess) return describeExcess(excess, "its bundles");
  return `its ${bundles} each fit a worker, but no arrangement holds them all: the room is split among the workers`;
}

/** Groups that share a list of pools share the work of measuring it. */
const clusters = new WeakMap<readonly Pool[], (outlook: Outlook) => PackingCluster>();

/** Whether the bundles of a resource group, each of which fits some worker, fit together. */
async function judgeGroup(scoped: ScopedRequest): Promise<RequestJudgement> {
  const { request, served } = scoped;
  const clusterFor =
    clusters.get(served) ?? memoized((outlook) => ({ ...buildCluster(served, [], outlook), tracksCards: true }));
  clusters.set(served, clusterFor);
  const strategy = isStrict(request) ? request.strategy : undefined;
  const copiesOf = (outlook: Outlook, replicas: number): PackingProblem =>
    problemOn(clusterFor(outlook), [{ ...scoped, request: { ...request, replicas, mostCopies: undefined, strategy } }]);
  const isHopeless = async (replicas: number, work: number): Promise<boolean> =>
    (await pack(copiesOf("hopeful", replicas), work)).answer === "impossible";
  const one = copiesOf("sure", 1);
  const { answer, packing } = await pack(one, WORK.full);
  if (answer === "impossible") {
    const reason = explainGroup(one, request);
    if (await isHopeless(1, WORK.full)) return withoutRoom("infeasible", reason);
    return withoutRoom("unknown", `${reason}, but there may be more room than can be read`);
  }
  if (answer !== "fits" || !verified(packing))
    return withoutRoom(
      "unknown",
      `the search for a way to place its ${request.tasks.length} bundles together ran out of steps`,
    );
  const job = buildJob(one.cluster, {
    ...scoped,
    request: { ...request, replicas: 0, mostCopies: undefined, strategy },
  });
  const countCopies = copyCounter({ ...one, jobs: [job] }, startAllocation(one.cluster));
  const { copies: counted, proved } = await countCopies(job, Infinity, 4 * WORK.quick);
  const copies = Math.max(1, counted);
  // The capacity of workers that a script starts is that of one launch.
  const perLaunch = served.some(({ count }) => count === "per-launch");
  const exact = proved && (copies === Infinity || perLaunch || (await isHopeless(copies + 1, WORK.quick)));
  const reasons = exact ? [] : [`at least ${plural(copies, "copy fits", "copies fit")} at once`];
  return {
    verdict: "feasible",
    capacity: exact ? copies : null,
    pools: usableHosts(one).map(({ pool }) => pool),
    reasons,
  };
}

/** Bundles that would not fit with cards of any model do not fit, whichever model the pools have. */
async function judgeOnAnyModel(scoped: ScopedRequest): Promise<RequestJudgement | undefined> {
  const { request } = scoped;
  if (!request.tasks.some(({ needs }) => needs.some((need) => need.kind === "cards" && !need.chip.matchesAll)))
    return undefined;
  const loosen = (need: Need): Need => (need.kind === "cards" ? { ...need, chip: ANY_CARD } : need);
  const tasks = request.tasks.map((task) => ({ ...task, needs: task.needs.map(loosen) }));
  const judgement = await judgeBundles({ ...scoped, request: { ...request, tasks } });
  return judgement.verdict === "infeasible" ? judgement : undefined;
}

async function judgeBundles(scoped: ScopedRequest): Promise<RequestJudgement> {
  const each = scoped.request.tasks.map((task) => judgeTask(task, undefined, scoped));
  for (const verdict of ["infeasible", "invalid", "unknown"]) {
    const worst = each.find((judgement) => judgement.verdict === verdict);
    if (worst) return (verdict === "unknown" && (await judgeOnAnyModel(scoped))) || worst;
  }
  const joint = await judgeGroup(scoped);
  const reasons = [...new Set([...joint.reasons, ...each.flatMap((judgement) => judgement.reasons)])];
  return { ...joint, reasons, unchecked: [...new Set(each.flatMap(({ unchecked }) => unchecked ?? []))] };
}

function isPoisonous(pool: Pool): boolean {
  return hasWorkers(pool) && [...pool.resources.values()].some(({ amount }) => amount === "poisonous");
}

function whyUnchecked({ evidence }: ScopedRequest): string {
  if (evidence?.kind === "outside") return evidence.reason;
  if (evidence?.kind === "environment") return `${NO_POOL} in the environment ${quote(evidence.cluster)}`;
  return evidence?.kind === "project" && evidence.hasPrivate
    ? `${NO_POOL}, other than those of tests, examples and other projects`
    : NO_POOL;
}

function judge(
  scoped: ScopedRequest,
  poisonousIn: (pools: readonly Pool[]) => readonly Pool[],
): RequestJudgement | Promise<RequestJudgement> {
  const { request, served, gaps } = scoped;
  const { settled, tasks } = request;
  if (settled)
    return { verdict: settled.verdict, capacity: settled.capacity ?? null, pools: [], reasons: settled.reasons };
  const [task] = tasks;
  if (served.length + gaps.length === 0 || !task) {
    if (!scoped.passedOver) return withoutRoom("unchecked", whyUnchecked(scoped));
    return withoutRoom(
      "infeasible",
      `no pool has the ${scoped.passedOver.by === "pool" ? "name" : "labels"} that it asks for`,
    );
  }
  const [own, gap] = [served.length > 0 ? request.judge?.(served) : undefined, gaps.at(-1)];
  if (own) return gap && own.verdict !== "feasible" ? withoutRoom("unknown", gap.reason) : own;
  if (tasks.length > 1) return judgeBundles(scoped);
  const [poison] = task.threaded ? poisonousIn(served).flatMap((pool) => poisoned(task, pool)) : [];
  if (poison) return withoutRoom("invalid", poison.reason);
  return judgeTask(task, request.bundled ? undefined : request.strategy, scoped);
}

async function assessOne(scoped: ScopedRequest, poisonousIn: Parameters<typeof judge>[1]): Promise<Assessment> {
  const { request } = scoped;
  // Totals say nothing of how copies are spread.
  const strategy = scoped.served.some(({ totals }) => totals) ? undefined : request.strategy;
  let judgement = await judge(
    strategy === request.strategy ? scoped : { ...scoped, request: { ...request, strategy } },
    poisonousIn,
  );
  const bound = judgement.pools.every(({ totals }) => totals) ? judgement.pools[0] : undefined;
  const doubt = bound
    ? `${bound.at.file.path} has only the cluster's totals, and ${quote(bound.totals ?? "")} gives each node`
    : request.doubt;
  if (doubt && (bound || judgement.verdict === "feasible") && !isStranded({ ...scoped, ...judgement }))
    judgement = withoutRoom("unknown", doubt);
  if (judgement.verdict === "infeasible" && request.flaw) judgement = withoutRoom("invalid", request.flaw);
  const capacity = judgement.capacity === null ? null : Math.min(judgement.capacity, request.mostCopies ?? Infinity);
  const reasons = [...judgement.reasons, ...(request.notes ?? [])];
  if (capacity && capacity < (request.growsTo ?? 0) && judgement.pools.every(({ count }) => !count))
    reasons.push(`it may grow to ${request.growsTo} copies, and the workers hold ${capacity}`);
  const assessment = { ...scoped, ...judgement, capacity, reasons };
  // Its replicas are only the parts of one launch.
  const isShort = request.counted && assessment.verdict === "feasible" && isStranded(assessment);
  return isShort
    ? { ...assessment, verdict: "infeasible", reasons: [`it needs ${request.counted.text}, and there are ${capacity}`] }
    : assessment;
}

/** The one assessment of a request that has several forms. Its tasks are those of the form with the least capacity. */
function joinAssessments(forms: readonly [Assessment, ...Assessment[]]): Assessment {
  const outcomeOf = (one: Assessment): string => (isStranded(one) ? "stranded" : one.verdict);
  const room = ({ capacity, request }: Assessment): number => (capacity ?? Infinity) / request.replicas;
  const tightest = forms.reduce((least, one) => (room(one) < room(least) ? one : least));
  const request = { ...tightest.request, form: undefined };
  if (forms.every((one) => outcomeOf(one) === outcomeOf(tightest))) {
    const capacity =
      isStranded(tightest) || forms.every((one) => one.capacity === tightest.capacity) ? tightest.capacity : null;
    const distant = forms.find((one) => one.distant)?.distant;
    return { ...tightest, request, capacity, distant };
  }
  const failing = forms.find(isStranded) ?? forms.find(({ verdict }) => verdict !== "feasible") ?? tightest;
  const outcome = isStranded(failing) || failing.verdict === "invalid" ? "it cannot run" : "it cannot be judged";
  const why = failing.verdict === "feasible" ? "its replicas do not all fit" : failing.reasons[0];
  const { served, gaps, evidence } = failing;
  return {
    request,
    served,
    gaps,
    evidence,
    ...withoutRoom("unknown", `${outcome} with ${failing.request.form}${why ? `: ${why}` : ""}`),
  };
}

/** Gives each request its verdict, capacity and pools. One that only the nearest pools cannot run is tried on the rest. */
export async function assessScoped(requests: readonly ScopedRequest[]): Promise<Assessment[]> {
  const poisonousIn = memoized((pools: readonly Pool[]) => pools.filter(isPoisonous));
  const assessments: Assessment[] = [];
  for (const scoped of requests) {
    const { request, served, gaps, evidence } = scoped;
    if (request.onlyIfServed && served.length + gaps.length === 0) continue;
    const near = await assessOne(scoped, poisonousIn);
    const far =
      evidence?.kind === "nearness" && isStranded(near)
        ? await assessOne({ request, served: evidence.others.served, gaps: evidence.others.gaps }, poisonousIn)
        : undefined;
    assessments.push(far && far.verdict !== "unchecked" && !isStranded(far) ? { ...near, distant: far } : near);
  }
  return joinForms(assessments, ({ request }) => request, joinAssessments);
}
