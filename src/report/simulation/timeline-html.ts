import { highest } from "../../model/lists.js";
import { formatSeconds, type Series } from "../../model/simulation.js";
import { nameCell } from "./layout.js";
import { capped, colourClass, type Markup, tag } from "./markup.js";
import { figure } from "./names.js";
import { peakOf, type TimelineView } from "./view.js";

const BOX = { left: 170, right: 880, width: 1000, chart: 56, pool: 30, gap: 14, row: 22, axis: 24 } as const;
const MOST = { requests: 60, pools: 12 } as const;
const ROUND_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];

type Scale = (seconds: number) => number;

function tickSeconds(endSeconds: number): number[] {
  const least = endSeconds / 8;
  const unit = least < 1 ? 1 : 86_400;
  const step =
    (least < 1 ? undefined : ROUND_SECONDS.find((round) => round >= least)) ??
    unit * 10 ** Math.ceil(Math.log10(least / unit));
  return Array.from({ length: Math.floor(endSeconds / step) + 1 }, (_, index) => index * step);
}

/** Of the changes within one pixel it keeps the highest. */
function area(kind: string, series: Series, y: Scale, x: Scale): Markup {
  const pixels = new Map<number, { most: number; last: number }>();
  for (const [seconds, count] of series) {
    const at = Math.round(x(seconds));
    pixels.set(at, { most: Math.max(count, pixels.get(at)?.most ?? 0), last: count });
  }
  const steps = Array.from(pixels, ([at, { most, last }]) => tag`H${at}V${y(most)}V${y(last)}`);
  return tag`<path class="${kind}" d="M${BOX.left} ${y(0)}${steps}H${BOX.right}V${y(0)}Z"/>`;
}

function rowLabel(label: string, y: number): Markup {
  return tag`<text x="${BOX.left - 10}" y="${y}" text-anchor="end">${nameCell(label, 23).trimEnd()}<title>${label}</title></text>`;
}

function picture(timeline: TimelineView, verbose: boolean): Markup {
  const { endSeconds } = timeline;
  const x: Scale = (seconds) => BOX.left + Math.min(1, seconds / endSeconds) * (BOX.right - BOX.left);
  const charts: Markup[] = [];
  let top = 4;
  // One row of step charts on a common scale. The later layers are drawn over the earlier.
  const addChart = (label: string, layers: Readonly<Record<string, Series>>, remark: string, height: number): void => {
    const [peak, base, middle] = [highest(Object.values(layers), peakOf), top + height, top + height / 2];
    const areas = Object.entries(layers).map(([kind, series]) =>
      area(kind, series, (count) => base - (count / peak || 0) * height, x),
    );
    charts.push(
      tag`${rowLabel(label, middle)}${areas}<text class="soft" x="${BOX.right + 10}" y="${middle}">${remark}</text>\n`,
    );
    top += height + BOX.gap;
  };
  const addTotal = (name: "workers" | "running" | "waiting"): void =>
    addChart(name, { [name]: timeline[name] }, `peak ${figure(peakOf(timeline[name]))}`, BOX.chart);
  addTotal("workers");
  for (const { name, workers, busy, remark } of timeline.pools.slice(0, MOST.pools))
    addChart(`pool ${name}`, { connected: workers, busy }, remark, BOX.pool);
  addTotal("running");
  addTotal("waiting");
  top += 6;
  const [rows, more] = capped(timeline.requests, MOST.requests, verbose, (request, index) => {
    const { atSeconds, startSeconds, neverRan } = request;
    const y = top + index * BOX.row;
    const start = x(startSeconds ?? endSeconds);
    const run =
      startSeconds !== null &&
      tag`<rect class="${colourClass(request)}" x="${start}" y="${y - 6}" width="${Math.max(2, x(request.endSeconds ?? endSeconds) - start)}" height="12" rx="3"/>`;
    return tag`${rowLabel(request.name, y)}<path class="wait" d="M${x(atSeconds)} ${y}H${start}"/>${run}<text class="${neverRan > 0 ? "bad" : "soft"}" x="${BOX.right + 10}" y="${y}">${request.remark}</text>\n`;
  });
  const bottom = top + rows.length * BOX.row - 6;
  const grid = tickSeconds(endSeconds).map(
    (seconds) =>
      tag`<path class="grid" d="M${x(seconds)} 0V${bottom}"/><text class="soft" x="${x(seconds)}" y="${bottom + 12}" text-anchor="middle">${formatSeconds(seconds)}</text>`,
  );
  return tag`<svg viewBox="0 0 ${BOX.width} ${bottom + BOX.axis}" role="img" aria-label="Workers, running work and waiting work over time">${grid}\n${charts}${rows}</svg>${more}`;
}

export function timelineHtml(timeline: TimelineView, verbose: boolean): Markup {
  const figures = timeline.figures.map(
    ([label, value]) => tag`<div><b>${value}</b><span class="soft">${label}</span></div>`,
  );
  return tag`<section><div class="figures">${figures}</div>
${timeline.endSeconds > 0 && picture(timeline, verbose)}
<ul>${timeline.notes.map((note) => tag`<li>${note.text}</li>\n`)}</ul></section>`;
}
