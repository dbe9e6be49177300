// Cells, wrapped lines and charts, for a terminal of 80 columns.
import { highest } from "../../model/lists.js";
import { formatSeconds, type Series } from "../../model/simulation.js";
import { abridge } from "../summary.js";
import { displayWidth, padEnd, printable, wrap } from "../terminal.js";
import type { TextOptions } from "../text.js";
import type { Tone } from "./answers.js";
import { figure } from "./names.js";
import { peakOf, type PoolChart, type RequestStrip, type TimelineView } from "./view.js";

export const WIDTH = 80;

export type Style = Pick<TextOptions, "paint" | "verbose">;

export function toned(tone: Tone, { paint }: Style): (text: string) => string {
  return { good: paint.green, doubtful: paint.yellow, bad: paint.red }[tone];
}

/** The longest start of printable text that fits a width. */
function startOf(text: string, width: number): string {
  let start = "";
  for (const character of text) {
    if (displayWidth(start + character) > width || start.length > width * 8) break;
    start += character;
  }
  return start;
}

/** A user's text in exactly this many cells. */
export function cell(text: string, width: number): string {
  const shown = printable(text);
  return padEnd(displayWidth(shown) > width ? `${startOf(shown, width - 1)}…` : shown, width);
}

/** Like `cell`, but a name that is cut keeps its ending, with the place and the cluster that tell it from others. */
export function nameCell(name: string, width: number): string {
  const shown = printable(name);
  const ending = /(?: \([^()]*\))?(?: \[[^[\]]*\])?$/.exec(shown.slice(-200))?.[0] ?? "";
  const room = width - displayWidth(ending);
  if (displayWidth(shown) <= width || ending === "") return cell(name, width);
  if (room >= 4) return cell(shown.slice(0, -ending.length), room) + ending;
  let tail = [...ending];
  while (tail.length > 0 && displayWidth(tail.join("")) > width - 5) tail = tail.slice(1);
  return padEnd(`${startOf(shown, 4)}…${tail.join("")}`, width);
}

export function columnWidth(texts: readonly string[], most: number): number {
  const widest = highest(texts, (text) => displayWidth(printable(text)));
  return Math.min(most, widest);
}

/** Text after a lead of `indent` cells, wrapped under itself. A word that is longer than a line is cut. */
export function hanging(lead: string, indent: number, text: string): string[] {
  const width = WIDTH - indent;
  return wrap(printable(text), width).map(
    (line, index) =>
      (index === 0 ? lead : " ".repeat(indent)) + (displayWidth(line) > width ? cell(line, width) : line),
  );
}

export function shorten<Item>(
  items: readonly Item[],
  most: number,
  { paint, verbose }: Style,
): [readonly Item[], string[]] {
  const [shown, more] = abridge(items, most, verbose);
  return [shown, more.map((line) => paint.dim(`  ${line}`))];
}

const MOST = { requests: 12, pools: 6 } as const;
const LEVELS = " ▁▂▃▄▅▆▇█";
const WORKER_ROWS = 3;
/** Room on the right for a chart's peak, or a request's wait. */
const MARGIN = 13;

/** The highest count within each column's stretch of time. */
function highestByColumn(series: Series, endSeconds: number, width: number): number[] {
  const columns = new Array<number>(width).fill(0);
  for (const [at, [from, count]] of series.entries()) {
    const [first, end] = stretch(from, series[at + 1]?.[0] ?? endSeconds, endSeconds, width);
    for (let column = first; column < end; column++) columns[column] = Math.max(columns[column] ?? 0, count);
  }
  return columns;
}

/** The columns of a stretch of time. One that takes any time gets at least one. */
function stretch(from: number, to: number, endSeconds: number, width: number): [first: number, end: number] {
  const first = Math.min(width - 1, Math.round((from / endSeconds) * width));
  return [first, to > from ? Math.max(first + 1, Math.min(width, Math.round((to / endSeconds) * width))) : first];
}

/** Top row first. */
function chart(series: Series, endSeconds: number, width: number, rows: number, peak = peakOf(series)): string[] {
  const heights = highestByColumn(series, endSeconds, width).map((count) =>
    count > 0 ? Math.max(1, Math.round((count / peak) * rows * 8)) : 0,
  );
  return Array.from({ length: rows }, (_, row) =>
    heights.map((height) => LEVELS[Math.max(0, Math.min(8, height - (rows - 1 - row) * 8))]).join(""),
  );
}

/** A pool's busy workers, as a part of the most that it ever has. */
export function sparkline({ busy, workers }: PoolChart, endSeconds: number, width: number): string {
  return endSeconds > 0 ? chart(busy, endSeconds, width, 1, peakOf(workers)).join("") : "";
}

function strip(request: RequestStrip, endSeconds: number, width: number, { paint }: Style): string {
  const { atSeconds, startSeconds, neverRan } = request;
  const [arrival, waited] = stretch(atSeconds, startSeconds ?? endSeconds, endSeconds, width);
  const [first, end] =
    startSeconds === null
      ? [waited, waited]
      : stretch(startSeconds, request.endSeconds ?? endSeconds, endSeconds, width);
  const running = startSeconds === null ? 0 : Math.max(1, end - first);
  const waiting = (neverRan > 0 ? paint.red : paint.yellow)("·".repeat(first - arrival));
  return " ".repeat(arrival) + waiting + paint.green("━".repeat(running)) + " ".repeat(width - first - running);
}

function chartLines(timeline: TimelineView, style: Style): string[] {
  const { paint } = style;
  const { endSeconds } = timeline;
  const [requests, more] = shorten(timeline.requests, MOST.requests, style);
  const [pools, morePools] = shorten(timeline.pools.length > 1 ? timeline.pools : [], MOST.pools, style);
  const poolName = (pool: PoolChart): string => ` ${pool.name}`;
  const labelWidth = columnWidth(["workers", ...pools.map(poolName), ...requests.map(({ name }) => name)], 24);
  const width = WIDTH - labelWidth - MARGIN - 5;
  const line = (label: string, body: string, margin: string): string =>
    `  ${nameCell(label, labelWidth)} ${paint.dim("│")}${body} ${cell(margin, MARGIN)}`.trimEnd();
  const drawn = (label: string, series: Series, colour: (text: string) => string, rows: number): string[] =>
    chart(series, endSeconds, width, rows).map((body, row) =>
      line(row === 0 ? label : "", colour(body), row === 0 ? `peak ${figure(peakOf(series))}` : ""),
    );
  const steady = timeline.workers.every(([, count]) => count === timeline.workers[0]?.[1]);
  const [middle, end] = [formatSeconds(endSeconds / 2), formatSeconds(endSeconds)];
  const half = Math.floor(width / 2);
  const margin = " ".repeat(labelWidth + 3);
  return [
    ...drawn("workers", timeline.workers, paint.cyan, steady ? 1 : WORKER_ROWS),
    ...pools.map((pool) => line(poolName(pool), paint.cyan(sparkline(pool, endSeconds, width)), pool.remark)),
    ...morePools,
    ...drawn("running", timeline.running, paint.green, 1),
    ...(peakOf(timeline.waiting) > 0 ? drawn("waiting", timeline.waiting, paint.yellow, 1) : []),
    ...requests.map((request) => line(request.name, strip(request, endSeconds, width, style), request.remark)),
    paint.dim(`${margin}└${"─".repeat(half)}┬${"─".repeat(Math.max(0, width - half - 2))}┐`),
    paint.dim(
      `${margin}${"0".padEnd(half + 1 - Math.floor(middle.length / 2))}${middle}`.padEnd(
        margin.length + width + 1 - end.length,
      ) + end,
    ),
    ...more,
  ];
}

export function noteLines({ notes }: TimelineView, { paint }: Style): string[] {
  return notes.flatMap(({ text, tone }) =>
    hanging(`  ${tone === "bad" ? paint.red("✗") : paint.yellow("!")} `, 4, text),
  );
}

export function timelineSections(timeline: TimelineView, style: Style): string[][] {
  const row = (part: 0 | 1): string =>
    `  ${timeline.figures.map((pair) => cell(pair[part], Math.min(15, Math.max(pair[0].length, pair[1].length)))).join("   ")}`.trimEnd();
  return [
    [style.paint.dim(row(0)), row(1)],
    timeline.endSeconds > 0 ? chartLines(timeline, style) : [],
    noteLines(timeline, style),
  ];
}
