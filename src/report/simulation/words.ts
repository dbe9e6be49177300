// What the text report and the page both say.
import {
  formatSeconds,
  type Placement,
  type PoolUse,
  type RequestLabel,
  type RequestOutcome,
  type ResourceUse,
  type Series,
  type Simulation,
  type Timeline,
  type WorkerGroup,
  type WorkerRange,
} from "../../model/simulation.js";
import { formatNumber, plural } from "../../model/wording.js";

/** Short enough for a column. */
export function figure(amount: number): string {
  if (amount >= 1e9) return Number(amount.toPrecision(4)).toExponential().replace("+", "");
  return String(amount >= 1000 ? Math.round(amount) : Number(amount.toPrecision(4)));
}

export function headline({ placement, timeline }: Simulation): string {
  const { verdict, requests, unplaced } = placement;
  const all = requests.reduce((sum, { replicas }) => sum + replicas, 0);
  const left = unplaced.reduce((sum, { replicas }) => sum + replicas, 0);
  if (verdict === "unknown" && left === 0) return "Unknown: not every request could be read.";
  if (requests.length === 0) return "There is nothing to place.";
  if (verdict === "feasible")
    return `Feasible: ${all === 1 ? "the 1 replica fits" : `all ${formatNumber(all)} replicas fit at once`}.`;
  const share = `${formatNumber(left)} of ${plural(all, "replica")}`;
  if (verdict === "infeasible" && timeline?.neverRan === 0)
    return `Not all at once: if everything started together, ${share} would wait.`;
  return verdict === "infeasible"
    ? `Infeasible: not everything fits at once; ${share} ${left === 1 ? "is" : "are"} left over.`
    : `Unknown: ${share} found no sure place, but that proves nothing.`;
}

const MOST_RANGES = 4;

/** `0-3, 7`. */
function rangesText(ranges: readonly WorkerRange[]): string {
  const shown = ranges.slice(0, MOST_RANGES).map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return shown.join(",") + (ranges.length > MOST_RANGES ? ",…" : "");
}

export function workersText(ranges: readonly WorkerRange[]): string {
  return `${ranges.length === 1 && ranges[0]?.[0] === ranges[0]?.[1] ? "worker" : "workers"} ${rangesText(ranges)}`;
}

export function whereText({ where }: RequestOutcome): string {
  const shown = where.slice(0, 3).map(({ pool, ranges }) => `${pool} ${workersText(ranges)}`);
  return [...shown, ...(where.length > 3 ? [plural(where.length - 3, "more pool")] : [])].join("; ");
}

/** Returns a function that names a request, with its file or its cluster where the name alone is ambiguous. */
export function namer(requests: readonly RequestLabel[]): (label: RequestLabel) => string {
  const firsts = new Map<string, RequestLabel>();
  const repeated = new Set<string>();
  for (const label of requests) {
    const first = firsts.get(label.request) ?? label;
    firsts.set(label.request, first);
    if (first.path !== label.path || first.line !== label.line) repeated.add(label.request);
  }
  const clustered = new Set(requests.map(({ cluster }) => cluster)).size > 1;
  return ({ request, path, line, cluster }) =>
    `${request}${repeated.has(request) ? ` (${path.replace(/.*\//, "")}:${line})` : ""}${clustered && cluster !== undefined ? ` [${cluster}]` : ""}`;
}

export function poolStatus({ workers, busyWorkers, adapts, cluster }: PoolUse): string {
  const size =
    workers === null
      ? `${plural(busyWorkers, "worker")} busy, with no maximum`
      : `${formatNumber(busyWorkers)} of ${adapts ? "at most " : ""}${plural(workers, "worker")} busy`;
  return cluster === undefined ? size : `${size}, in cluster ${cluster}`;
}

export function useText({ used, total, stranded }: ResourceUse): string {
  return `${figure(used)} of ${figure(total)}${stranded > 0 ? `, ${figure(stranded)} stranded` : ""}`;
}

/** Never 0% or 100% unless it is exactly that. */
export function percent({ used, total }: ResourceUse): string {
  return `${used === 0 ? 0 : used >= total ? 100 : Math.min(99, Math.max(1, Math.round((used / total) * 100)))}%`;
}

export function holdText({ request, bundle, replicas }: WorkerGroup["holds"][number]): string {
  return `${formatNumber(replicas)} × ${request}${bundle === undefined ? "" : ` bundle ${bundle + 1}`}`;
}

export function remediesHeading({ remedies }: Placement): string {
  return remedies.length === 1
    ? "Remedy, confirmed by simulating again"
    : "Remedies, each confirmed by simulating again";
}

export function timelineHeadline({ neverRan, makespanSeconds }: Timeline): string {
  return neverRan > 0
    ? `Timeline: ${plural(neverRan, "replica")} never ran.`
    : `Timeline: everything runs, and the last work ends at ${formatSeconds(makespanSeconds)}.`;
}

export function timelineFigures(timeline: Timeline): [label: string, value: string][] {
  return [
    ["makespan", formatSeconds(timeline.makespanSeconds)],
    ["longest wait", formatSeconds(timeline.maxWaitSeconds)],
    ["mean wait", formatSeconds(timeline.meanWaitSeconds)],
    ["peak workers", figure(timeline.peakWorkers)],
    ["worker-seconds", figure(timeline.workerSeconds)],
  ];
}

export function peakOf(series: Series): number {
  return series.reduce((most, [, count]) => Math.max(most, count), 0);
}

/** The busy pools first, so that a list that is cut keeps what matters. */
export function busiestFirst(usage: readonly PoolUse[]): PoolUse[] {
  return usage.toSorted((a, b) => +(b.busyWorkers > 0) - +(a.busyWorkers > 0));
}

/** If a list has to be cut, those that are not whole come first. */
export function troubledFirst(requests: readonly RequestOutcome[], most: number): readonly RequestOutcome[] {
  if (requests.length <= most) return requests;
  return requests.toSorted((a, b) => +(b.placed < b.replicas) - +(a.placed < a.replicas));
}
