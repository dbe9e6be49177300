// All that a report says of a simulation: its headings, sentences and rows. The renderers for text, Markdown and HTML
// only lay it out.
import type { RequestLabel } from "../../model/assignment.js";
import { groupBy, highest } from "../../model/lists.js";
import type { LintResult } from "../../model/report.js";
import {
  formatSeconds,
  leavesWork,
  type PoolHistory,
  type PoolUse,
  type RequestHistory,
  type RequestOutcome,
  type ResourceUse,
  type Series,
  type SharedCards,
  type SimulationResult,
  type Timeline,
  type WorkerGroup,
  type WorkerRange,
} from "../../model/simulation.js";
import { formatNumber, listOf, plural } from "../../model/wording.js";
import { type Answer, copiesText, listAnswers, type Tone } from "./answers.js";
import { figure, inCluster, type Names, namesIn, percent, requestKey } from "./names.js";

interface RequestRow {
  readonly name: string;
  /** Its place among all of the report's requests, which gives it one colour everywhere. */
  readonly number: number;
  /** "doubtful" if it only waits, and undefined if it could not be judged. */
  readonly tone: Tone | undefined;
  /** One for each of the view's `figureHeads`. */
  readonly figures: readonly string[];
  readonly where: string;
  readonly remarks: readonly string[];
}

type Numbered = Pick<RequestRow, "number">;

export interface Gauge extends ResourceUse {
  readonly percent: string;
  readonly text: string;
}

export interface GroupView {
  readonly label: string;
  readonly workers: number;
  /** `uses` is in the order of the pool's gauges. */
  readonly holds: readonly (Numbered & { readonly text: string; readonly uses: readonly number[] })[];
  readonly cards: readonly { readonly label: string; readonly free: number; readonly text: string }[];
  /** The same cards, with neighbours that are alike taken together. */
  readonly cardSummary: readonly string[];
}

export interface PoolView {
  /** With its cluster, if the report has several. */
  readonly name: string;
  readonly localName: string;
  readonly status: string;
  /** The status, with the cluster if that has a name. */
  readonly heading: string;
  readonly isBusy: boolean;
  readonly idle: string | undefined;
  readonly gauges: readonly Gauge[];
  readonly groups: readonly GroupView[];
}

export type PoolChart = PoolHistory & { readonly name: string; readonly remark: string };
export type RequestStrip = RequestHistory & Numbered & { readonly name: string; readonly remark: string };

export interface TimelineView extends Pick<Timeline, "endSeconds" | "workers" | "running" | "waiting"> {
  readonly figures: readonly (readonly [label: string, value: string])[];
  /** Those that ever held work come first. */
  readonly pools: readonly PoolChart[];
  readonly requests: readonly RequestStrip[];
  readonly notes: readonly { readonly text: string; readonly tone: Tone }[];
}

export interface SimulationView {
  readonly whatIf: string | undefined;
  readonly answers: readonly Answer[];
  /** It belongs under the answer to the question "timeline". */
  readonly timeline: TimelineView | undefined;
  readonly figureHeads: readonly string[];
  readonly requests: readonly RequestRow[];
  /** Each row has the requests that are left over for the same reasons. */
  readonly leftOver: {
    readonly heading: string;
    readonly rows: readonly { copies: string; tone: Tone; reasons: readonly string[] }[];
  };
  /** The index of the answer under whose words the remedies belong: the first with a table or a chart, or the last. */
  readonly lastLeading: number;
  readonly remedies: { readonly heading: string; readonly items: readonly string[] };
  /** The busy ones come first, so that a list that is cut keeps what matters. */
  readonly pools: readonly PoolView[];
  /** The findings and files of the run, without what the simulation says in its own way. */
  readonly lint: LintResult;
}

export const STRANDED = "stranded: free on a worker that no request fits any more";

type Naming = Names & { readonly number: (request: RequestLabel) => number };

export const peakOf = (series: Series): number => highest(series, ([, count]) => count);
export const isWhole = ({ tone }: RequestRow): boolean => tone === "good";

export function hasStranded(pools: readonly PoolView[]): boolean {
  return pools.some(({ gauges }) => gauges.some(({ stranded }) => stranded > 0));
}

const MOST_RANGES = 4;

/** `worker 2`, `workers 0-3,7`. */
function workersText(ranges: readonly WorkerRange[]): string {
  const shown = ranges.slice(0, MOST_RANGES).map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  const isOne = ranges.length === 1 && ranges[0]?.[0] === ranges[0]?.[1];
  return `${isOne ? "worker" : "workers"} ${shown.join(",")}${ranges.length > MOST_RANGES ? ",…" : ""}`;
}

function whereText({ where }: RequestOutcome, { localPool }: Names): string {
  const shown = where.slice(0, 3).map((row) => `${localPool(row)} ${workersText(row.ranges)}`);
  return [...shown, ...(where.length > 3 ? [plural(where.length - 3, "more pool")] : [])].join("; ");
}

/** `+3`, `+3 or more`, `no limit`. */
function headroomText({ headroom, headroomExact }: RequestOutcome): string {
  if (headroom === null || headroom === undefined) return headroomExact ? "no limit" : "unknown";
  return `${headroom > 0 ? "+" : ""}${formatNumber(headroom)}${headroomExact ? "" : " or more"}`;
}

function growthText({ maximum, reaches, exact }: NonNullable<RequestOutcome["growth"]>): string {
  if (reaches === null) return "dynamic allocation can grow without limit";
  const reach = `dynamic allocation can grow to ${exact ? "" : "at least "}${plural(reaches, "executor")}`;
  if (maximum === null) return reach;
  return reaches < maximum ? `${reach}, short of its maximum of ${formatNumber(maximum)}` : `${reach}, its maximum`;
}

/** What else there is to say of a request, after where it is. */
function remarksOn({ tasksPerExecutor, placed, growth }: RequestOutcome): string[] {
  const all = tasksPerExecutor && placed > 1 ? `, ${formatNumber(tasksPerExecutor * placed)} in all` : "";
  return [
    ...(tasksPerExecutor === undefined ? [] : [`${plural(tasksPerExecutor, "task")} per executor${all}`]),
    ...(growth ? [growthText(growth)] : []),
  ];
}

function freeText({ free, freeMB }: SharedCards): string {
  if (free === 0) return "full";
  return `${freeMB === null ? `${figure(free * 100)}%` : `${formatNumber(freeMB)} MB`} free`;
}

function cardsLabel({ card, cards }: SharedCards): string {
  return cards > 1 ? `cards ${card}-${card + cards - 1}` : `card ${card}`;
}

/** `card 2: 8192 MB free`, `cards 0-1: full`. */
function sharedCardsText(all: readonly SharedCards[]): string[] {
  const joined: SharedCards[] = [];
  for (const own of all) {
    const last = joined.at(-1);
    if (last && last.card + last.cards === own.card && last.free === own.free && last.model === own.model)
      joined[joined.length - 1] = { ...last, cards: last.cards + own.cards };
    else joined.push(own);
  }
  return joined.map((own) => `${cardsLabel(own)}: ${freeText(own)}${own.cards > 1 && own.free > 0 ? " each" : ""}`);
}

function viewGroup({ ranges, workers, holds, sharedCards }: WorkerGroup, names: Naming): GroupView {
  return {
    label: workersText(ranges),
    workers,
    holds: holds.map((hold) => {
      const bundle = hold.bundle === undefined ? "" : ` bundle ${hold.bundle + 1}`;
      const text = `${formatNumber(hold.replicas)} × ${names.localRequest(hold)}${bundle}`;
      return { text, number: names.number(hold), uses: hold.uses };
    }),
    cards: sharedCards.map((own) => ({ label: cardsLabel(own), free: own.free, text: freeText(own) })),
    cardSummary: sharedCardsText(sharedCards),
  };
}

function useText({ used, total, stranded }: ResourceUse): string {
  return `${figure(used)} of ${figure(total)}${stranded > 0 ? `, ${figure(stranded)} stranded` : ""}`;
}

function viewPool(use: PoolUse, names: Naming): PoolView {
  const { workers, busyWorkers, adapts } = use;
  const most =
    workers !== null && `${formatNumber(busyWorkers)} of ${adapts ? "at most " : ""}${plural(workers, "worker")} busy`;
  const status = most || `${plural(busyWorkers, "worker")} busy, with no maximum`;
  const cluster = names.cluster(use) ?? use.cluster;
  const idle = (use.workers ?? 0) - use.busyWorkers;
  return {
    name: names.pool(use),
    localName: names.localPool(use),
    status,
    heading: cluster === undefined ? status : `${status}, in cluster ${cluster}`,
    isBusy: use.busyWorkers > 0,
    idle: idle > 0 ? plural(idle, "idle worker") : undefined,
    gauges: use.resources.map((resource) => ({ ...resource, percent: percent(resource), text: useText(resource) })),
    groups: use.groups.map((group) => viewGroup(group, names)),
  };
}

function outcomeText({ neverRan, maxWaitSeconds }: RequestHistory): string {
  if (neverRan > 0) return `${figure(neverRan)} never ran`;
  return maxWaitSeconds > 0 ? `waits ${formatSeconds(maxWaitSeconds)}` : "";
}

function viewTimeline(timeline: Timeline, names: Naming): TimelineView {
  const pools = timeline.pools.map((pool) => ({
    ...pool,
    name: names.pool(pool),
    remark: `${figure(peakOf(pool.busy))} of ${figure(peakOf(pool.workers))} busy`,
  }));
  return {
    ...timeline,
    figures: [
      ["makespan", formatSeconds(timeline.makespanSeconds)],
      ["longest wait", formatSeconds(timeline.maxWaitSeconds)],
      ["mean wait", formatSeconds(timeline.meanWaitSeconds)],
      ["peak workers", figure(timeline.peakWorkers)],
      ["worker-seconds", figure(timeline.workerSeconds)],
    ],
    pools: pools.sort((a, b) => Math.sign(peakOf(b.busy)) - Math.sign(peakOf(a.busy))),
    requests: timeline.requests.map((row) => ({
      ...row,
      name: names.request(row),
      number: names.number(row),
      remark: outcomeText(row),
    })),
    notes: timeline.notes.map((note) => ({
      text: inCluster(note, note.message, names),
      tone: note.kind === "never-ran" ? "bad" : "doubtful",
    })),
  };
}

/** The simulation says all that an over-capacity warning would, and tells of the base in its own way. */
function besideSimulation(result: SimulationResult): LintResult {
  const findings = result.findings.filter(({ rule, severity }) => rule !== "over-capacity" || severity === "error");
  const { sources, notes } = result;
  const summary = { ...result.summary, warnings: findings.length - result.summary.errors };
  return { ...result, findings, summary, sources, notes, base: undefined, changes: undefined };
}

function listNextSteps({ placement, plan, summary, findings }: SimulationResult): SimulationView["remedies"] {
  const { remedies, resilience } = placement;
  if (remedies.length > 0) {
    const heading = `${remedies.length === 1 ? "Remedy," : "Remedies, each"} confirmed by simulating again`;
    return { heading, items: remedies };
  }
  const error = findings.find(({ severity }) => severity === "error");
  const which = summary.errors > 1 ? `the ${summary.errors} errors below, from` : "the error at";
  const items = error ? [`mend ${which} ${error.path}:${error.line}: ${error.help}`] : [];
  if (!plan && resilience?.verdict === "infeasible")
    items.push(`--plan --keep --lose ${resilience.lose} finds the cheapest workers to add`);
  return { heading: "Next", items };
}

export function viewSimulation(result: SimulationResult, verbose = false): SimulationView {
  const { placement, timeline, plan, whatIf } = result;
  const { requests, unplaced, usage } = placement;
  const numbers = new Map(requests.map((request, index) => [requestKey(request), index]));
  const names: Naming = { ...namesIn(placement, plan?.pools), number: (row) => numbers.get(requestKey(row)) ?? 0 };
  const unjudged = new Set(unplaced.filter(({ cause }) => cause === "unknown").map(requestKey));
  const hasHeadroom = requests.some(({ headroomExact }) => headroomExact !== undefined);
  const answers = listAnswers(result, names);
  const firstLong = answers.findIndex(({ table, question }) => table !== undefined || question === "timeline");
  const byReasons = groupBy(unplaced, ({ reasons }) => reasons.join());
  const shortTone = leavesWork(result) ? "bad" : "doubtful";
  return {
    whatIf: whatIf && `What if ${listOf(whatIf, "and", Infinity)}?`,
    answers,
    lastLeading: firstLong < 0 ? answers.length - 1 : firstLong,
    timeline: timeline && viewTimeline(timeline, names),
    figureHeads: hasHeadroom ? ["Placed", "Headroom"] : ["Placed"],
    requests: requests.map((row) => ({
      name: names.request(row),
      number: names.number(row),
      tone: row.placed === row.replicas ? "good" : unjudged.has(requestKey(row)) ? undefined : shortTone,
      figures: [
        `${formatNumber(row.placed)} of ${formatNumber(row.replicas)}`,
        ...(hasHeadroom ? [headroomText(row)] : []),
      ],
      where: whereText(row, names) || "nowhere",
      remarks: remarksOn(row),
    })),
    leftOver: {
      heading: leavesWork(result) ? "Left over" : "Would wait, if everything started together",
      rows: Array.from(byReasons.values(), (rows) => ({
        copies: copiesText(rows, names.request, verbose ? Infinity : undefined),
        tone: rows[0]?.cause === "unknown" ? "doubtful" : shortTone,
        reasons: rows[0]?.reasons ?? [],
      })),
    },
    remedies: listNextSteps(result),
    pools: usage.map((use) => viewPool(use, names)).sort((a, b) => +b.isBusy - +a.isBusy),
    lint: besideSimulation(result),
  };
}
