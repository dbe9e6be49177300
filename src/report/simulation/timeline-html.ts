import { formatSeconds, type RequestLabel, type Series, type Timeline } from "../../model/simulation.js";
import { clip } from "../../model/wording.js";
import { capped, type Colouring, type Markup, tag } from "./markup.js";
import { figure, peakOf, timelineFigures } from "./words.js";

const BOX = { left: 150, right: 880, width: 1000, chart: 56, gap: 14, row: 22, axis: 24 } as const;
const MOST_REQUESTS = 60;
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

/** A step chart. Of the changes within one pixel it keeps the highest. */
function area(label: string, series: Series, top: number, x: Scale): Markup {
  const peak = peakOf(series);
  const bottom = top + BOX.chart;
  const y = (count: number): number => bottom - (peak > 0 ? count / peak : 0) * BOX.chart;
  const pixels = new Map<number, { highest: number; last: number }>();
  for (const [seconds, count] of series) {
    const at = Math.round(x(seconds));
    pixels.set(at, { highest: Math.max(count, pixels.get(at)?.highest ?? 0), last: count });
  }
  const steps = Array.from(pixels, ([at, { highest, last }]) => tag`H${at}V${y(highest)}V${y(last)}`);
  const middle = top + BOX.chart / 2;
  return tag`<text x="${BOX.left - 10}" y="${middle}" text-anchor="end">${label}</text><path class="${label}" d="M${BOX.left} ${bottom}${steps}H${BOX.right}V${bottom}Z"/><text class="soft" x="${BOX.right + 10}" y="${middle}">peak ${figure(peak)}</text>\n`;
}

function picture(timeline: Timeline, name: (label: RequestLabel) => string, colour: Colouring): Markup {
  const { endSeconds } = timeline;
  const x: Scale = (seconds) => BOX.left + Math.min(1, seconds / endSeconds) * (BOX.right - BOX.left);
  const labels = ["workers", "running", "waiting"] as const;
  const charts = labels.map((label, index) => area(label, timeline[label], 4 + index * (BOX.chart + BOX.gap), x));
  const top = labels.length * (BOX.chart + BOX.gap) + 10;
  const [rows, more] = capped(timeline.requests, MOST_REQUESTS, (request, index) => {
    const { atSeconds, startSeconds, neverRan, maxWaitSeconds } = request;
    const y = top + index * BOX.row;
    const start = x(startSeconds ?? endSeconds);
    const remark =
      neverRan > 0 ? `${figure(neverRan)} never ran` : maxWaitSeconds > 0 && `waits ${formatSeconds(maxWaitSeconds)}`;
    const run =
      startSeconds !== null &&
      tag`<rect class="${colour(request.request)}" x="${start}" y="${y - 6}" width="${Math.max(2, x(request.endSeconds ?? endSeconds) - start)}" height="12" rx="3"/>`;
    return tag`<text x="${BOX.left - 10}" y="${y}" text-anchor="end">${clip(name(request), 18)}<title>${name(request)}</title></text><path class="wait" d="M${x(atSeconds)} ${y}H${start}"/>${run}<text class="${neverRan > 0 ? "bad" : "soft"}" x="${BOX.right + 10}" y="${y}">${remark}</text>\n`;
  });
  const bottom = top + rows.length * BOX.row - 6;
  const grid = tickSeconds(endSeconds).map(
    (seconds) =>
      tag`<path class="grid" d="M${x(seconds)} 0V${bottom}"/><text class="soft" x="${x(seconds)}" y="${bottom + 12}" text-anchor="middle">${formatSeconds(seconds)}</text>`,
  );
  return tag`<svg viewBox="0 0 ${BOX.width} ${bottom + BOX.axis}" role="img" aria-label="Workers, running work and waiting work over time">${grid}\n${charts}${rows}</svg>${more}`;
}

export function timelineHtml(timeline: Timeline, name: (label: RequestLabel) => string, colour: Colouring): Markup {
  const figures = timelineFigures(timeline).map(
    ([label, value]) => tag`<div><b>${value}</b><span class="soft">${label}</span></div>`,
  );
  return tag`<section><div class="figures">${figures}</div>
${timeline.endSeconds > 0 && picture(timeline, name, colour)}
<ul>${timeline.notes.map(({ message }) => tag`<li>${message}</li>\n`)}</ul></section>`;
}
