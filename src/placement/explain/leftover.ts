// Says why some of a request found no room.
import { highest, memoized, sum } from "../../model/lists.js";
import type { Cause } from "../../model/simulation.js";
import { formatNumber, listOf, plural, quote } from "../../model/wording.js";
import { TOLERANCE } from "../fit/division.js";
import { inWholeMB } from "../fit/outcome.js";
import { type Allocation, countWorkers, freeIn, mayTake, type Packing, runsOf } from "../pack/allocation.js";
import { type Ask, type Column, type Measure, type PackingHost, type TaskShape, totalOn } from "../pack/cluster.js";
import { type Excess, isGroup, isLarge, type PackingJob, type PackingProblem, totalsOf } from "../pack/problem.js";

function nameOfMeasure(measure: Measure): string {
  if (measure.startsWith("=")) return quote(measure.slice(1));
  return measure === "cpu" ? "CPU" : measure === "GPU" || measure === "NPU" ? `${measure} cards` : measure;
}

/** An amount that is asked for, with its unit: `2 "gpu"`, `3 threads`, `8250 MB of memory`. */
function amountOfMeasure(measure: Measure, amount: number): string {
  if (measure.startsWith("=")) return `${formatNumber(amount)} ${nameOfMeasure(measure)}`;
  if (measure === "cpu") return plural(amount / 1000, "core");
  if (measure === "threads") return plural(amount, "thread");
  if (measure === "GPU" || measure === "NPU") return plural(Math.ceil(amount * 100 - 1e-6) / 100, `${measure} card`);
  return `${formatNumber(inWholeMB(measure, amount, Math.ceil))} MB of ${measure}`;
}

/** An amount that is on offer, for where the unit has just been named. */
function figureOfMeasure(measure: Measure, amount: number): string {
  if (measure === "GPU" || measure === "NPU") return formatNumber(Math.floor(amount * 100 + 1e-6) / 100);
  return formatNumber(measure === "cpu" ? amount / 1000 : inWholeMB(measure, amount, Math.floor));
}

/** `the requests need 12 "gpu" in total, and pool "a100" has 8`. */
export function describeExcess({ column, demand, supply, hosts }: Excess, who: string): string {
  const { measure, totals } = column;
  const names = hosts.filter(({ index }) => totals[index]).map(({ pool }) => quote(pool.name));
  const where =
    names.length === 1
      ? `pool ${listOf(names)} has`
      : `${names.length > 3 || names.length === 0 ? "the pools" : `pools ${listOf(names)}`} have`;
  return `${who} need ${amountOfMeasure(measure, demand)} in total, and ${where} ${figureOfMeasure(measure, supply)}`;
}

export interface LeftoverCause {
  readonly cause: Cause;
  readonly reasons: readonly string[];
}

/** A request for CPU or memory also draws on the pool's name for it, which reads worse. */
function ownTermsFirst({ asks }: TaskShape): Ask[] {
  return asks.toSorted((a, b) => +a.column.measure.startsWith("=") - +b.column.measure.startsWith("="));
}

function aboutStrategy(job: PackingJob, hosts: readonly PackingHost[]): string | undefined {
  const { request, units } = job;
  const parts = isGroup(request) ? request.tasks.length : units * job.copiesPerUnit;
  const what = isGroup(request) ? plural(parts, "bundle") : plural(parts, "copy", "copies");
  if (request.strategy === "STRICT_PACK") return `STRICT_PACK needs one worker with room for all its ${what}`;
  if (request.strategy === "STRICT_SPREAD") {
    const few = countWorkers(hosts) < parts ? `, and only ${formatNumber(countWorkers(hosts))} can run one` : "";
    return `STRICT_SPREAD needs a different worker for each of its ${what}${few}`;
  }
  return job.allOrNone && units > 1 ? `it is a gang: all ${formatNumber(units)} copies run, or none` : undefined;
}

function hasAmounts(allocation: Allocation, shape: TaskShape, hosts: readonly PackingHost[]): boolean {
  return hosts.some((host) => runsOf(allocation, host).some(({ load }) => mayTake(shape, host, load)));
}

/** The last resort: each amount is free somewhere, and still the shape has no place. */
function aboutLayout(allocation: Allocation, job: PackingJob, shape: TaskShape, hosts: readonly PackingHost[]): string {
  const measures = shape.asks.map(({ column }) => column.measure);
  if (!hasAmounts(allocation, shape, hosts)) {
    const named = measures.some((measure) => measure.startsWith("="));
    const shown = measures.filter((measure) => !named || (measure !== "cpu" && measure !== "memory"));
    return `fragmentation: no one worker has enough of ${listOf(shown.map(nameOfMeasure))} free together`;
  }
  if (job.allOrNone || job.pieces.length > 1)
    return "fragmentation: the free room is split so that only a part of it fits";
  if (measures.some((measure) => /^[GN]PU/.test(measure))) {
    return "fragmentation: the free room is split among single cards, and cards do not pool";
  }
  const most = job.pieces[0]?.mostPerWorker ?? Infinity;
  return most < Infinity
    ? `a worker runs at most ${plural(most, "copy", "copies")} of it`
    : "the amounts add up, but Dask subtracts them in floats with no tolerance, and the last copy falls just short";
}

/** Returns a function that says why some of a job is left over in a packing. */
export function explainer(
  problem: PackingProblem,
  { allocation, placed }: Packing,
): (job: PackingJob) => LeftoverCause {
  const { excessesFor, hostsFor } = totalsOf(problem);
  const large = isLarge(problem);
  // What is still free of a measure on some hosts: in all, and on the worker that has most.
  const freeOn = memoized((hosts: readonly PackingHost[]) =>
    memoized((column: Column) => {
      const runs = hosts.flatMap((host) =>
        runsOf(allocation, host).map(({ workers, load }) => ({ host, workers, free: freeIn(column, host, load) })),
      );
      const open = runs.filter(({ host, free }) => free > totalOn(column, host) * TOLERANCE || free === Infinity);
      return { total: sum(open, ({ free, workers }) => free * workers), most: highest(runs, ({ free }) => free) };
    }),
  );
  const explainShape = (job: PackingJob, shape: TaskShape): [Cause, string] | undefined => {
    const [hosts, left] = [hostsFor(shape), job.units - (placed.get(job) ?? 0)];
    const asks = ownTermsFirst(shape).map(({ column, amount }) => ({ column, amount, ...freeOn(hosts)(column) }));
    // Other requests' shortage is not what keeps single copies off a worker that has enough of every amount.
    const keepsOut = ({ total, amount }: (typeof asks)[number]): boolean =>
      large || job.allOrNone || job.pieces.length > 1 || total < amount * left || !hasAmounts(allocation, shape, hosts);
    const excess = excessesFor(shape).find(({ column }) => asks.some((ask) => ask.column === column && keepsOut(ask)));
    if (excess) return ["total", describeExcess(excess, "the requests")];
    const gone = asks.find(({ total, amount }) => total < amount * left * (1 - TOLERANCE));
    const short = gone ?? asks.find(({ total, most, amount }) => total < Infinity && most < amount * (1 - TOLERANCE));
    if (!short) return undefined;
    const asked = amountOfMeasure(short.column.measure, short.amount * (gone ? left : 1));
    const [total, most] = [short.total, short.most].map((free) => figureOfMeasure(short.column.measure, free));
    if (gone)
      return [
        "total",
        `it needs ${asked} more in total, and the other work leaves ${total} free on the pools that can run it`,
      ];
    const unit = job.request.strategy === "STRICT_PACK" ? "it" : isGroup(job.request) ? "a bundle" : "a copy";
    return [
      "fragmentation",
      `fragmentation: ${unit} needs ${asked} on one worker; ${total} are free in all, but no worker has more than ${most}`,
    ];
  };
  return (job) => {
    const shapes = job.pieces.map(({ shape }) => shape);
    const context = [aboutStrategy(job, [...new Set(job.allOrNone ? shapes.flatMap(hostsFor) : [])]) ?? []].flat();
    for (const shape of shapes) {
      if (hostsFor(shape).length === 0) return { cause: "request", reasons: [...context, tooLarge(shape)] };
      const found = explainShape(job, shape);
      if (found) return { cause: found[0], reasons: [found[1], ...context] };
    }
    const [first] = shapes;
    if (!first || job.request.strategy === "STRICT_SPREAD") return { cause: "fragmentation", reasons: context };
    const layout = large
      ? "fragmentation: no worker that can run it has room left"
      : aboutLayout(allocation, job, first, hostsFor(first));
    return { cause: "fragmentation", reasons: [layout, ...context] };
  };
}

function tooLarge(shape: TaskShape): string {
  for (const { column, amount } of ownTermsFirst(shape)) {
    const most = highest(column.totals, Number);
    if (most >= amount) continue;
    return `that takes ${amountOfMeasure(column.measure, amount)}, and no worker has more than ${figureOfMeasure(column.measure, most)}`;
  }
  return "no worker is large enough for that";
}
