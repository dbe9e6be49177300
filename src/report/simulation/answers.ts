// The answers to an operator's questions, in words and tables that every format shows.
import { type RequestCopies, type RequestNamer, totalReplicas } from "../../model/assignment.js";
import { sum } from "../../model/lists.js";
import {
  hasFleet,
  type Movement,
  type Plan,
  type PlanVerdict,
  type Resilience,
  type SinceBase,
} from "../../model/planning.js";
import {
  formatSeconds,
  leavesWork,
  type Simulation,
  type SimulationResult,
  type Timeline,
} from "../../model/simulation.js";
import { formatNumber, listOf, plural } from "../../model/wording.js";
import { baseSentence, describeMovement } from "../summary.js";
import { inCluster, type Names, percent } from "./names.js";

export type Tone = "good" | "doubtful" | "bad";

export interface AnswerTable {
  readonly title: string;
  readonly columns: readonly { readonly head: string; readonly numeric?: boolean }[];
  readonly rows: readonly (readonly string[])[];
  /** A last row that adds the others up. */
  readonly total?: readonly string[];
  /** By row: the workers that a page draws as bars. */
  readonly fleet?: readonly { readonly today: number | null; readonly workers: number }[];
}

export interface Answer {
  readonly question: "change" | "plan" | "placement" | "loss" | "timeline";
  readonly tone: Tone;
  readonly headline: string;
  /** Sentences that belong to the answer, and remarks that qualify it. */
  readonly details?: readonly string[];
  readonly remarks?: readonly string[];
  readonly table?: AnswerTable;
}

const toneOf = (verdict: PlanVerdict): Tone =>
  verdict === "infeasible" ? "bad" : verdict === "unknown" ? "doubtful" : "good";

function placementHeadline({ placement, timeline }: Simulation): string {
  const { verdict, requests, unplaced, leastUnplaced } = placement;
  const [all, left] = [totalReplicas(requests), totalReplicas(unplaced)];
  if (verdict === "unknown" && left === 0) return "Unknown: not every request could be read.";
  if (requests.length === 0) return "There is nothing to place.";
  if (verdict === "feasible")
    return `Feasible: ${all === 1 ? "the 1 replica fits" : `all ${formatNumber(all)} replicas fit at once`}.`;
  const share = `${formatNumber(left)} of ${plural(all, "replica")}`;
  if (verdict === "unknown") return `Unknown: ${share} found no sure place, but that proves nothing.`;
  const unjudged = totalReplicas(unplaced.filter(({ cause }) => cause === "unknown"));
  const bound =
    (unjudged > 0 ? ` (${formatNumber(unjudged)} of them could not be judged)` : "") +
    (leastUnplaced < left - unjudged
      ? ` in the fullest placement found, and at least ${formatNumber(leastUnplaced)} in any`
      : "");
  return timeline?.neverRan === 0
    ? `Not all at once: if everything started together, ${share} would wait${bound}.`
    : `Infeasible: not everything fits at once; ${share} ${left === 1 ? "is" : "are"} left over${bound}.`;
}

function placementAnswer(simulation: Simulation): Answer {
  const { verdict, reasons } = simulation.placement;
  const tone = verdict === "infeasible" && !leavesWork(simulation) ? "doubtful" : toneOf(verdict);
  return { question: "placement", tone, headline: placementHeadline(simulation), remarks: reasons };
}

function timelineAnswer({ neverRan, makespanSeconds }: Timeline): Answer {
  const headline =
    neverRan > 0
      ? `Timeline: ${plural(neverRan, "replica")} never ran.`
      : `Timeline: everything runs, and the last work ends at ${formatSeconds(makespanSeconds)}.`;
  return { question: "timeline", tone: neverRan > 0 ? "bad" : "good", headline };
}

export function copiesText(rows: readonly RequestCopies[], name: RequestNamer, most = 6): string {
  const each = rows.map((row) => `${formatNumber(row.replicas)} × ${name(row)}`);
  return listOf(each, "and", most);
}

function lossText({ worst, waiting, verdict }: Resilience, names: Names): string {
  if (worst.length === 0) return "there is no pool of a fixed size to lose a worker from";
  const each = worst.map((row) => `${plural(row.workers, "worker")} of pool ${names.localPool(row)}`);
  const lost = listOf(each, "and", 5);
  if (waiting.length === 0)
    return `the heaviest loss is ${lost}${verdict === "feasible" ? ", and nothing then waits" : ""}`;
  return `the worst loss is ${lost}; ${copiesText(waiting, names.localRequest)} ${verdict === "infeasible" ? "would" : "may"} then wait`;
}

/** Undefined where the sentence on the worst loss says it all. */
function lossTable({ pools, worst }: Resilience, names: Names): AnswerTable | undefined {
  if (pools.length === 0 || (pools.length === 1 && worst.length === 1)) return undefined;
  return {
    title: "Losses that strand work",
    columns: [{ head: "Pool" }, { head: "Loses", numeric: true }, { head: "What it strands" }],
    rows: pools.map((row) => [
      names.pool(row),
      formatNumber(row.workers),
      `${row.proved ? "" : "perhaps "}${copiesText(row.waiting, names.localRequest)}`,
    ]),
  };
}

/** `said` are the remarks that the report has already made. */
function resilienceAnswer(resilience: Resilience, names: Names, said: readonly string[]): Answer {
  const { lose, verdict, reasons, clusters = [resilience] } = resilience;
  const workers = `${plural(lose, "worker")}${clusters.length > 1 ? " of a cluster" : ""}`;
  const headlines = {
    feasible: `Survives the loss of any ${workers}.`,
    infeasible: `Does not survive every loss of ${workers}.`,
    unknown: `Unknown whether it survives every loss of ${workers}.`,
  };
  const details = lose > 0 ? clusters.map((own) => inCluster(own, lossText(own, names), names)) : [];
  const [remarks, table] = [reasons.filter((reason) => !said.includes(reason)), lossTable(resilience, names)];
  return { question: "loss", tone: toneOf(verdict), headline: headlines[verdict], details, remarks, table };
}

/** A cost keeps its cents, however large it is. */
function money(cost: number | null): string {
  if (cost === null) return "?";
  return formatNumber(cost >= 100 ? Math.round(cost * 100) / 100 : Number(cost.toPrecision(5)));
}

function planHeadline({ verdict, measure, unpriced, cost, lowerBound, pools, lose }: Plan, names: Names): string {
  const after = lose > 0 ? ` after any loss of ${plural(lose, "worker")}` : "";
  if (verdict === "infeasible") return `No plan: no fleet of these pools places everything${after}.`;
  if (unpriced.length > 0) {
    const lacking = listOf(unpriced.map(names.pool), "and", Infinity);
    return `No plan: ${unpriced.length > 1 ? `pools ${lacking} have` : `pool ${lacking} has`} no cost, so fleets cannot be compared.`;
  }
  if (cost === null || (verdict === "unknown" && pools.length === 0))
    return "No plan was found, but that proves nothing.";
  if (pools.length === 0) return "There is nothing to plan for.";
  const workers = sum(pools, (row) => row.workers);
  const price = measure === "cost" ? ` at a cost of ${money(cost)}` : "";
  const fleet = `${plural(workers, "worker")}${price} ${workers === 1 ? "places" : "place"}`;
  if (verdict === "unknown") return `Partial plan: ${fleet} what could be judged${after}.`;
  const best = `Plan: ${fleet} everything${after}. No fleet ${measure === "cost" ? "costs less" : "has fewer workers"}`;
  if (verdict === "optimal") return `${best}.`;
  const gap = lowerBound ? `, which is ${Math.ceil((1 - lowerBound / cost) * 1000) / 10}% less` : "";
  return `${best} than ${money(lowerBound)}${gap}.`;
}

const signed = (change: number): string =>
  change === 0 ? "" : `${change > 0 ? "+" : "-"}${formatNumber(Math.abs(change))}`;

function planTable({ pools: all, measure, cost, todayCost }: Plan, names: Names): AnswerTable {
  // The table may be cut, so the pools that change come first.
  const pools = all.toSorted((a, b) => +(a.workers === a.today) - +(b.workers === b.today));
  const priced = (cell: string): string[] => (measure === "cost" ? [cell] : []);
  const size = (workers: number | null, price: number): string[] =>
    workers === null ? ["?", ...priced("?")] : [formatNumber(workers), ...priced(money(price))];
  const rows = pools.map((row) => {
    const { today, workers, costEach, binding, minReplicas, maxReplicas } = row;
    const binds = [
      ...(binding ? [`${percent(binding)} of ${binding.name}`] : []),
      ...(workers === minReplicas ? ["its floor"] : []),
      ...(workers === maxReplicas ? ["max_replicas"] : []),
    ];
    const sizes = [...size(today, (today ?? 0) * costEach), ...size(workers, workers * costEach)];
    return [names.pool(row), ...sizes, signed(workers - (today ?? workers)), binds.join(", ")];
  });
  const workers = sum(pools, (row) => row.workers);
  const today = todayCost === null ? null : sum(pools, (row) => row.today ?? 0);
  const change = signed(workers - (today ?? workers));
  const heads = ["Today", ...priced("Cost"), "Plan", ...priced("Cost"), "Change"];
  return {
    title: "Fleet",
    fleet: pools,
    columns: [{ head: "Pool" }, ...heads.map((head) => ({ head, numeric: true })), { head: "What binds" }],
    rows,
    total: cost === null ? undefined : ["Total", ...size(today, todayCost ?? 0), ...size(workers, cost), change, ""],
  };
}

function planDetails({ measure, unpriced, pools, cost, todayCost }: Plan): string[] {
  if (measure === "workers") return pools.length > 0 ? ["no pool has a cost, so the plan counts workers"] : [];
  if (unpriced.length > 0) return ["give every pool a cost, or remove the others' costs to count workers"];
  const change = cost === null || todayCost === null ? 0 : Number(formatNumber(cost - todayCost));
  if (change === 0) return [];
  return [`that is ${money(Math.abs(change))} ${change > 0 ? "more" : "less"} than today's fleet costs`];
}

/** What to add to today's fleet and what that costs, if there is a plan and today's workers are known. */
function purchaseAnswers(plan: Plan, names: Names): Answer[] {
  const { pools, measure, verdict } = plan;
  if (!hasFleet(plan) || pools.length === 0 || pools.some(({ today }) => today === null)) return [];
  const describe = (sign: 1 | -1, verb: string, preposition: string, price: string): string | undefined => {
    const moves = pools
      .map((row) => ({ row, count: sign * (row.workers - (row.today ?? 0)) }))
      .filter(({ count }) => count > 0)
      .sort((a, b) => b.count * b.row.costEach - a.count * a.row.costEach);
    if (moves.length === 0) return undefined;
    const cost = sum(moves, ({ row, count }) => count * row.costEach);
    const each = moves.map(({ row, count }) => `${plural(count, "worker")} ${preposition} pool ${names.pool(row)}`);
    return `${verb} ${listOf(each, "and", 4)}${measure === "cost" ? `, ${price} ${money(cost)}` : ""}`;
  };
  const headline = `${describe(1, "Add", "to", "at a cost of") ?? "Add nothing"}.`;
  const removal = describe(-1, "remove", "from", "which saves");
  const details = removal ? [`${removal}; --keep plans with all that is there today`] : [];
  return [{ question: "plan", tone: toneOf(verdict), headline, details }];
}

function planAnswer(plan: Plan, names: Names): Answer {
  const [headline, table] = [planHeadline(plan, names), plan.pools.length > 0 ? planTable(plan, names) : undefined];
  return {
    question: "plan",
    tone: toneOf(plan.verdict),
    headline,
    details: planDetails(plan),
    remarks: plan.reasons,
    table,
  };
}

/** A shortage of today's fleet is what a plan is asked to cure, and no failure. */
function besidePlan(answer: Answer): Answer {
  const tone = answer.tone === "bad" ? "doubtful" : answer.tone;
  return { ...answer, tone, headline: `Today's fleet. ${answer.headline}` };
}

const arrow = ({ before, after }: Movement): string => `${formatNumber(before)} → ${formatNumber(after)}`;

function leftOverText({ leftOver: { before, after }, requests }: SinceBase, timed: boolean): string {
  const now = timed
    ? `${plural(after, "replica")} never ran`
    : `${plural(after, "replica is", "replicas are")} left over`;
  if (after + before === 0) return timed ? "everything runs" : "nothing is left over";
  if (after === before) return `${now}, ${requests.length > 0 ? "as many " : ""}as before`;
  return `${now}, ${after > before ? "up" : "down"} from ${formatNumber(before)}`;
}

/** What a change does to the simulation, if there is a base revision. */
function changeAnswers({ sinceBase, base, timeline, plan, changes = [] }: SimulationResult): Answer[] {
  if (!sinceBase || !base) return [];
  const { worse, leftOver, requests, waitingAfterLoss, planCost } = sinceBase;
  const nameOf = ({ request, cluster }: { request: string; cluster: string | null }): string =>
    cluster === null ? request : `${request} [${cluster}]`;
  const rows = [
    ...requests.map((row) => [nameOf(row), `${timeline ? "never ran" : "left over"}: ${arrow(row)}`]),
    ...changes.map((row) => [nameOf(row), `capacity: ${describeMovement(row)}`]),
  ];
  const cost = (amount: number | null): string => (amount === null ? "no plan" : money(amount));
  const headline = `${worse ? "Worse" : "No worse"} than the base: ${leftOverText(sinceBase, timeline !== undefined)}.`;
  const details = [
    ...(waitingAfterLoss ? [`replicas that wait after the worst loss: ${arrow(waitingAfterLoss)}`] : []),
    ...(planCost ? [`the plan's ${plan?.measure}: ${cost(planCost.before)} → ${cost(planCost.after)}`] : []),
    baseSentence(base).replace(/^S(.*)\.$/, "s$1"),
  ];
  const table = { title: "What changed", columns: [{ head: "Request" }, { head: "Change" }], rows };
  const tone = worse ? "bad" : leftOver.after > 0 ? "doubtful" : "good";
  return [{ question: "change", tone, headline, details, ...(rows.length > 0 && { table }) }];
}

/** Every answer, in the order of a report. A plan leads, and otherwise a timeline: with durations, work may wait its turn. */
export function listAnswers(result: SimulationResult, names: Names): Answer[] {
  const { plan, timeline, placement } = result;
  const loss = placement.resilience ? [resilienceAnswer(placement.resilience, names, placement.reasons)] : [];
  const atOnce = [placementAnswer(result), ...loss];
  const overTime = timeline ? [timelineAnswer(timeline)] : [];
  const own = plan
    ? [...purchaseAnswers(plan, names), planAnswer(plan, names), ...atOnce.map(besidePlan), ...overTime]
    : [...overTime, ...atOnce];
  return [...changeAnswers(result), ...own];
}
