// The answers to an operator's questions, in words and tables that every format shows.
import type { RequestCopies, RequestNamer } from "../../model/assignment.js";
import type { Plan, PlanVerdict, Resilience } from "../../model/planning.js";
import {
  leavesWork,
  type RequestOutcome,
  type SharedCards,
  type Simulation,
  type Timeline,
} from "../../model/simulation.js";
import { formatNumber, listOf, plural } from "../../model/wording.js";
import { inCluster, type Names } from "./names.js";
import { figure, headline, percent, timelineHeadline } from "./words.js";

export type Tone = "good" | "doubtful" | "bad";

export interface Table {
  readonly title: string;
  readonly columns: readonly { readonly head: string; readonly numeric?: boolean }[];
  readonly rows: readonly (readonly string[])[];
  /** A last row that adds the others up. */
  readonly total?: readonly string[];
  /** By row: the workers that a page draws as bars. */
  readonly fleet?: readonly { readonly today: number | null; readonly workers: number }[];
}

export interface Answer {
  readonly tone: Tone;
  readonly headline: string;
  /** Sentences that belong to the answer, and remarks that qualify it. */
  readonly details: readonly string[];
  readonly remarks: readonly string[];
  readonly table?: Table;
}

const TONES: Readonly<Record<PlanVerdict, Tone>> = {
  optimal: "good",
  feasible: "good",
  unknown: "doubtful",
  infeasible: "bad",
};

function placementAnswer(simulation: Simulation): Answer {
  const { verdict, reasons } = simulation.placement;
  const tone = verdict === "infeasible" && !leavesWork(simulation) ? "doubtful" : TONES[verdict];
  return { tone, headline: headline(simulation), details: [], remarks: reasons };
}

export function timelineAnswer(timeline: Timeline): Answer {
  return {
    tone: timeline.neverRan > 0 ? "bad" : "good",
    headline: timelineHeadline(timeline),
    details: [],
    remarks: [],
  };
}

function copiesText(rows: readonly RequestCopies[], name: RequestNamer): string {
  return listOf(
    rows.map((row) => `${formatNumber(row.replicas)} × ${name(row)}`),
    "and",
    6,
  );
}

function lossText({ worst, waiting, verdict }: Resilience, names: Names): string {
  if (worst.length === 0) return "there is no pool of a fixed size to lose a worker from";
  const lost = listOf(
    worst.map((row) => `${plural(row.workers, "worker")} of pool ${names.localPool(row)}`),
    "and",
    5,
  );
  if (waiting.length === 0)
    return `the heaviest loss is ${lost}${verdict === "feasible" ? ", and nothing then waits" : ""}`;
  return `the worst loss is ${lost}; ${copiesText(waiting, names.localRequest)} ${verdict === "infeasible" ? "would" : "may"} then wait`;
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
  return {
    tone: TONES[verdict],
    headline: headlines[verdict],
    details,
    remarks: reasons.filter((reason) => !said.includes(reason)),
  };
}

/** A cost keeps its cents, however large it is. */
export function money(cost: number | null): string {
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
  const workers = pools.reduce((sum, row) => sum + row.workers, 0);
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

function planTable({ pools, measure, cost, todayCost }: Plan, names: Names): Table {
  const priced = (cell: string): string[] => (measure === "cost" ? [cell] : []);
  const size = (workers: number | null, price: number): string[] =>
    workers === null ? ["?", ...priced("?")] : [formatNumber(workers), ...priced(money(price))];
  const rows = pools.map((row) => {
    const { today, workers, costEach, binding, maxReplicas } = row;
    const binds = [
      ...(binding ? [`${percent(binding)} of ${binding.name}`] : []),
      ...(workers === maxReplicas ? ["max_replicas"] : []),
    ];
    const sizes = [...size(today, (today ?? 0) * costEach), ...size(workers, workers * costEach)];
    return [names.pool(row), ...sizes, signed(workers - (today ?? workers)), binds.join(", ")];
  });
  const workers = pools.reduce((sum, row) => sum + row.workers, 0);
  const today = todayCost === null ? null : pools.reduce((sum, row) => sum + (row.today ?? 0), 0);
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

function planAnswer(plan: Plan, names: Names): Answer {
  return {
    tone: TONES[plan.verdict],
    headline: planHeadline(plan, names),
    details: planDetails(plan),
    remarks: plan.reasons,
    table: plan.pools.length > 0 ? planTable(plan, names) : undefined,
  };
}

/** A shortage of today's fleet is what a plan is asked to cure, and no failure. */
function besidePlan(answer: Answer): Answer {
  const tone = answer.tone === "bad" ? "doubtful" : answer.tone;
  return { ...answer, tone, headline: `Today's fleet. ${answer.headline}` };
}

/** The answers about the load at once: the plan first, if there is one. */
export function answersOf(simulation: Simulation, names: Names): Answer[] {
  const {
    plan,
    placement: { resilience, reasons },
  } = simulation;
  const loss = resilience && resilienceAnswer(resilience, names, reasons);
  const today = [placementAnswer(simulation), ...(loss ? [loss] : [])];
  return plan ? [planAnswer(plan, names), ...today.map(besidePlan)] : today;
}

export function whatIfSentence({ whatIf }: Simulation): string | undefined {
  return whatIf && `What if ${listOf(whatIf, "and", Infinity)}?`;
}

/** `+3`, `+3 or more`, `no limit`. */
export function headroomText({ headroom, headroomExact }: RequestOutcome): string {
  if (headroom === null || headroom === undefined) return headroomExact ? "no limit" : "unknown";
  return `${headroom > 0 ? "+" : ""}${formatNumber(headroom)}${headroomExact ? "" : " or more"}`;
}

function growthText({ maximum, reaches, exact }: NonNullable<RequestOutcome["growth"]>): string {
  if (reaches === null) return "dynamic allocation can grow without limit";
  const reach = `dynamic allocation can grow to ${exact ? "" : "at least "}${plural(reaches, "executor")}`;
  return maximum === null
    ? reach
    : reaches < maximum
      ? `${reach}, short of its maximum of ${formatNumber(maximum)}`
      : `${reach}, its maximum`;
}

/** What else there is to say of a request, after where it is. */
export function remarksOn({ tasksPerExecutor, placed, growth }: RequestOutcome): string[] {
  const all = tasksPerExecutor && placed > 1 ? `, ${formatNumber(tasksPerExecutor * placed)} in all` : "";
  return [
    ...(tasksPerExecutor === undefined ? [] : [`${plural(tasksPerExecutor, "task")} per executor${all}`]),
    ...(growth ? [growthText(growth)] : []),
  ];
}

/** `card 2: 8192 MB free`, `cards 0-1: full`. */
export function sharedCardsText(all: readonly SharedCards[]): string[] {
  const joined: SharedCards[] = [];
  for (const own of all) {
    const last = joined.at(-1);
    if (last && last.card + last.cards === own.card && last.free === own.free && last.model === own.model)
      joined[joined.length - 1] = { ...last, cards: last.cards + own.cards };
    else joined.push(own);
  }
  return joined.map(
    (own) =>
      `${own.cards > 1 ? `cards ${own.card}-${own.card + own.cards - 1}` : `card ${own.card}`}: ${freeText(own)}${own.cards > 1 && own.free > 0 ? " each" : ""}`,
  );
}

export function freeText({ free, freeMB }: SharedCards): string {
  if (free === 0) return "full";
  return `${freeMB === null ? `${figure(free * 100)}%` : `${formatNumber(freeMB)} MB`} free`;
}

/** Work that all runs in turn is not left over: it only waits. */
export function leftOverHeading(simulation: Simulation): string {
  return leavesWork(simulation) ? "Left over" : "Would wait, if everything started together";
}
