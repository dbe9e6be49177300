// A simulation's view, as one page.
import { highest, sum } from "../../model/lists.js";
import type { LintResult } from "../../model/report.js";
import { formatSeconds, type Series, type SimulationResult } from "../../model/simulation.js";
import { formatNumber, listOf } from "../../model/wording.js";
import { describePlaces, groupByCause } from "../causes.js";
import { abridge, filesSentence, skippedPlace, troubledFirst } from "../summary.js";
import { printable } from "../terminal.js";
import type { Answer, AnswerTable } from "./answers.js";
import { nameCell } from "./layout.js";
import { figure, sentence } from "./names.js";
import {
  type Gauge,
  type GroupView,
  hasStranded,
  isWhole,
  peakOf,
  type PoolView,
  type SimulationView,
  STRANDED,
  type TimelineView,
  viewSimulation,
} from "./view.js";

/** How much of each list a page shows. */
const MOST = { rows: 25, pools: 8, groups: 12, holds: 40, strips: 60, charts: 12 };

/** HTML that is safe to put in a page. Only `tag` makes it. */
interface Markup {
  readonly markup: string;
}

type Content = string | number | false | undefined | Markup | readonly Content[];

function render(content: Content): string {
  if (content === false || content === undefined) return "";
  if (typeof content === "number") return String(Math.round(content * 100) / 100);
  if (typeof content === "string") return printable(content).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return "markup" in content ? content.markup : content.map(render).join("");
}

/** Everything that is put into the template is text, unless it came from this tag. */
function tag(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return { markup: parts.map((part, index) => part + render(contents[index])).join("") };
}

/** Draws the first of a long list, and makes the line that counts the rest. */
function capped<Item>(
  items: readonly Item[],
  most: number,
  verbose: boolean,
  draw: (item: Item, index: number) => Markup,
): [Markup[], Markup[]] {
  const [shown, more] = abridge(items, most, verbose);
  return [shown.map(draw), more.map((line) => tag`<p class="soft">${line}.</p>`)];
}

/** The stylesheet has this many classes, c0, c1 and so on, which requests take in turn. */
const COLOURS = 8;

function colourClass({ number }: { readonly number: number }): string {
  return `c${number % COLOURS}`;
}

function stylesheet(): Markup {
  return tag`
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1c2230;--soft:#636c7e;--line:#dfe3ea;--track:#eceff4;
--good:#177245;--bad:#c0312b;--warn:#96600a}
@media(prefers-color-scheme:dark){:root{--page:#14171d;--card:#1d222b;--ink:#e6e9ef;--soft:#98a1b3;--line:#333b49;
--track:#2a313d;--good:#5cc58d;--bad:#f28079;--warn:#e5b04c}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1080px;padding:24px;background:var(--page);color:var(--ink);
font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}
h1{margin:0 0 4px;font-size:21px}h2{margin:22px 0 8px;font-size:17px}h3{margin:0 0 8px;font-size:14px}
h4{margin:0 0 6px;font-size:13px}header{margin-bottom:14px}header p{margin:2px 0}
section{margin-bottom:12px;padding:14px 16px;background:var(--card);border:1px solid var(--line);border-radius:10px}
ul{margin:0;padding-left:18px}
.soft{color:var(--soft);fill:var(--soft);font-weight:400}h2 .soft{margin-left:12px;font-size:13px}
.good{color:var(--good)}.bad,.error{color:var(--bad);fill:var(--bad)}.doubtful,.warning{color:var(--warn)}
table{width:100%;border-collapse:collapse}th,td{padding:3px 14px 3px 0;text-align:left;vertical-align:top}
th{white-space:nowrap}td{border-top:1px solid var(--line)}td:first-child{min-width:12em}.count{text-align:right;white-space:nowrap}
.dot{display:inline-block;width:10px;height:10px;margin-right:6px;border-radius:3px;background:var(--c)}
.gauges{display:grid;grid-template-columns:auto minmax(60px,1fr) auto;gap:3px 10px;align-items:center;font-size:12px}
.gauges>*{white-space:nowrap}.totals{margin-bottom:12px;font-size:13px}
.name{max-width:15em;overflow:hidden;text-overflow:ellipsis}.worker .name{max-width:9em}
.bar{display:flex;height:12px;overflow:hidden;background:var(--track);border-radius:3px}
.bar i{background:var(--c)}.worker .bar i+i{box-shadow:inset 1px 0 var(--card)}.used{--c:#64748b}
.stranded{--c:repeating-linear-gradient(135deg,#e0a030 0 2px,transparent 2px 5px)}
.workers{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,300px),1fr));gap:14px}
.worker{padding:10px;background:var(--card);border:1px solid var(--line);border-radius:8px}
.stack{box-shadow:4px 4px 0 -1px var(--card),4px 4px var(--line)}
.worker ul{margin-top:6px;padding:0;font-size:12px}.worker li{display:inline-block;margin-right:10px}
.idle{display:grid;place-items:center;border-style:dashed;color:var(--soft)}
.cards{margin-top:6px;padding-top:6px;border-top:1px solid var(--line)}.cards .bar{height:8px}
.what-if{margin:0 0 10px;font-size:16px;font-style:italic}.scroll{overflow-x:auto}
.plan td,.plan th{white-space:nowrap;vertical-align:middle}.plan td:last-child{width:24%}tfoot th{border-top:2px solid var(--line)}
.fleet{display:grid;gap:2px;min-width:80px}.fleet i{height:7px;background:var(--c);border-radius:2px}.today{--c:#94a3b8}.planned{--c:#3b78d8}
.figures{display:flex;flex-wrap:wrap;gap:6px 36px;margin-bottom:12px}.figures b{display:block;font-size:19px}
svg{display:block;width:100%;margin-bottom:8px;fill:var(--ink);font-size:13px}text{dominant-baseline:middle}
rect{fill:var(--c)}.grid{stroke:var(--line)}.wait{stroke:var(--soft);stroke-width:2;stroke-dasharray:2 4}
path.workers{fill:#64748b}.connected{fill:#64748b55}.busy{fill:#3b78d8}.running{fill:#2f9e77}.waiting{fill:#e0a030}
.c0{--c:#3b78d8}.c1{--c:#e8793a}.c2{--c:#2f9e77}.c3{--c:#a266d4}.c4{--c:#d9537f}.c5{--c:#27a9c4}.c6{--c:#a89a22}
.c7{--c:#96694c}
`;
}

const BOX = { left: 170, right: 880, width: 1000, chart: 56, pool: 30, gap: 14, row: 22, axis: 24 } as const;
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
  for (const { name, workers, busy, remark } of timeline.pools.slice(0, MOST.charts))
    addChart(`pool ${name}`, { connected: workers, busy }, remark, BOX.pool);
  addTotal("running");
  addTotal("waiting");
  top += 6;
  const [rows, more] = capped(timeline.requests, MOST.strips, verbose, (request, index) => {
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

function timelineHtml(timeline: TimelineView, verbose: boolean): Markup {
  const figures = timeline.figures.map(
    ([label, value]) => tag`<div><b>${value}</b><span class="soft">${label}</span></div>`,
  );
  return tag`<section><div class="figures">${figures}</div>
${timeline.endSeconds > 0 && picture(timeline, verbose)}
<ul>${timeline.notes.map((note) => tag`<li>${note.text}</li>\n`)}</ul></section>`;
}

/** Today's workers of each pool, above the planned ones. */
function fleetBars(fleet: AnswerTable["fleet"] = []): Markup[] {
  const most = highest(fleet, ({ today, workers }) => Math.max(1, today ?? 0, workers));
  const bar = (kind: string, workers: number): Markup =>
    tag`<i class="${kind}" style="width:${(workers / most) * 100}%" title="${kind}: ${workers}"></i>`;
  return fleet.map(
    (row) => tag`<span class="fleet">${bar("today", row.today ?? 0)}${bar("planned", row.workers)}</span>`,
  );
}

const LEGEND = tag`<i class="dot today"></i>today <i class="dot planned"></i>planned`;

function tableHtml({ columns, rows, total, fleet }: AnswerTable, verbose: boolean): Markup {
  const bars = fleetBars(fleet);
  const classOf = (at: number): string => (columns[at]?.numeric ? "count" : "");
  const draw = (row: readonly string[], index: number): Markup =>
    tag`<tr>${row.map((text, at) => tag`<td class="${classOf(at)}">${text}</td>`)}<td>${bars[index]}</td></tr>\n`;
  const [shown, more] = capped(rows, MOST.rows, verbose, draw);
  const heads = (row: readonly string[], last?: Markup): Markup =>
    tag`<tr>${row.map((text, at) => tag`<th class="${classOf(at)}">${text}</th>`)}<th class="soft">${last}</th></tr>\n`;
  const titles = columns.map(({ head }) => head);
  return tag`<div class="scroll"><table class="plan">${heads(titles, fleet && LEGEND)}${shown}${total && tag`<tfoot>${heads(total)}</tfoot>`}</table></div>${more}`;
}

/** `leads` makes it the page's title. */
function answerHtml(
  { tone, headline, details = [], remarks = [], table }: Answer,
  leads: boolean,
  next: Markup | false,
  verbose: boolean,
): Markup {
  return tag`<header>${leads ? tag`<h1 class="${tone}">${headline}</h1>` : tag`<h2 class="${tone}">${headline}</h2>`}
${details.map((detail) => tag`<p>${sentence(detail)}</p>\n`)}${remarks.map((remark) => tag`<p class="soft">Note: ${remark}</p>\n`)}</header>
${next}${table && tag`<section><h3>${table.title}</h3>${tableHtml(table, verbose)}</section>`}`;
}

function poolBar({ name, used, stranded, total, percent, text }: Gauge): Markup {
  const width = (amount: number): number => (total > 0 ? (amount / total) * 100 : 0);
  return tag`<span class="name">${name}</span><span class="bar"><i class="used" style="width:${width(used)}%"></i><i class="stranded" style="width:${width(stranded)}%"></i></span><span><b>${percent}</b> <span class="soft">${text}</span></span>`;
}

function cardBar({ label, free, text }: GroupView["cards"][number]): Markup {
  return tag`<span class="name">${label}</span><span class="bar"><i class="used" style="width:${(1 - free) * 100}%"></i></span><span class="soft">${text}</span>`;
}

function workerCard(gauges: readonly Gauge[], { label, workers, holds, cards }: GroupView, verbose: boolean): Markup {
  const most = verbose ? Infinity : MOST.holds;
  const bars = gauges.map(({ name, each }, index) => {
    const amountOf = (some: GroupView["holds"]): number => sum(some, ({ uses }) => uses[index] ?? 0);
    const segments = holds.slice(0, most).map((hold) => {
      const amount = amountOf([hold]);
      return (
        amount > 0 &&
        tag`<i class="${colourClass(hold)}" style="width:${(amount / each) * 100}%" title="${hold.text}: ${figure(amount)} ${name}"></i>`
      );
    });
    const rest = amountOf(holds.slice(most));
    return tag`<span class="name" title="${name}">${name.replace(/^[GN]PU\/(.*)\/count$/, "$1")}</span><span class="bar">${segments}${rest > 0 && tag`<i class="used" style="width:${(rest / each) * 100}%"></i>`}</span><span class="soft">${figure(amountOf(holds))}/${figure(each)}</span>`;
  });
  const draw = (hold: (typeof holds)[number]): Markup =>
    tag`<li><i class="dot ${colourClass(hold)}"></i>${hold.text}</li>`;
  const [held, more] = capped(holds, MOST.holds, verbose, draw);
  return tag`<div class="worker${workers > 1 && " stack"}"><h4>${label}${workers > 1 && tag` <span class="soft">× ${formatNumber(workers)}</span>`}</h4><div class="gauges">${bars}</div><ul>${held}</ul>${more}${cards.length > 0 && tag`<div class="gauges cards">${cards.slice(0, most).map(cardBar)}</div>`}</div>`;
}

function poolSection({ localName, heading, idle, gauges, groups }: PoolView, verbose: boolean): Markup {
  const [cards, more] = capped(groups, MOST.groups, verbose, (group) => workerCard(gauges, group, verbose));
  return tag`<section><h3>Pool ${localName} <span class="soft">${heading}</span></h3>
<div class="gauges totals">${gauges.map(poolBar)}</div>
<div class="workers">${cards}${idle && tag`<div class="worker idle">${idle}</div>`}</div>${more}</section>\n`;
}

function requestsHtml({ requests, figureHeads }: SimulationView, verbose: boolean): Markup | false {
  const [rows, more] = capped(troubledFirst(requests, MOST.rows, isWhole), MOST.rows, verbose, (row) => {
    const [placed, ...others] = row.figures;
    const figures = tag`<td class="count ${!isWhole(row) && (row.tone ?? "doubtful")}">${placed}</td>${others.map((text) => tag`<td class="count">${text}</td>`)}`;
    const remarks = row.remarks.map((remark) => tag`<br><span class="soft">${remark}</span>`);
    return tag`<tr><td><i class="dot ${colourClass(row)}"></i>${row.name}</td>${figures}<td>${row.where}${remarks}</td></tr>\n`;
  });
  const heads = figureHeads.map((head) => tag`<th class="count">${head}</th>`);
  return (
    rows.length > 0 &&
    tag`<section><table><tr><th>Request</th>${heads}<th>Where</th></tr>\n${rows}</table>${more}</section>`
  );
}

/** Nothing, if there are no items. */
function listHtml(heading: Markup | undefined, items: readonly Markup[], verbose: boolean): Markup | false {
  const [shown, more] = capped(items, MOST.rows, verbose, (item) => tag`<li>${item}</li>\n`);
  return items.length > 0 && tag`<section>${heading}<ul>${shown}</ul>${more}</section>`;
}

function packingHtml(view: SimulationView, heading: string, verbose: boolean): Markup {
  const busy = view.pools.filter(({ isBusy }) => isBusy);
  const [pools, more] = capped(busy, MOST.pools, verbose, (pool) => poolSection(pool, verbose));
  const idle = view.pools.slice(busy.length).map(({ name }) => name);
  const legend = hasStranded(view.pools) && tag`<span class="soft"><i class="dot stranded"></i>${STRANDED}</span>`;
  const left = view.leftOver.rows.map(({ copies, reasons }) => tag`<b>${copies}</b>: ${reasons.join("; ")}`);
  return tag`${listHtml(tag`<h3>${view.leftOver.heading}</h3>`, left, verbose)}
${requestsHtml(view, verbose)}
${pools.length > 0 && tag`<h2>${heading} ${legend}</h2>`}
${pools}${more}
${idle.length > 0 && tag`<p class="soft">Idle pools: ${listOf(idle, "and", verbose ? Infinity : MOST.rows)}.</p>`}`;
}

function findingsHtml(lint: LintResult, verbose: boolean): Markup | false {
  const findings = groupByCause(lint, verbose).map(
    (one) =>
      tag`<b class="${one.severity}">${one.severity}[${one.rule}]</b> ${describePlaces(one)}: ${one.message} <span class="soft">(${one.help})</span>`,
  );
  const skips = lint.skipped.map((one) => tag`<b>skipped</b> ${skippedPlace(one)}: ${one.reason}`);
  const list = listHtml(undefined, [...findings, ...skips], verbose);
  return list && tag`<h2>Findings</h2>${list}`;
}

/** One page that loads nothing and runs nothing. */
export function simulationHtml(result: SimulationResult, verbose = false): string {
  const view = viewSimulation(result, verbose);
  const { whatIf, timeline } = view;
  const { placement, plan } = result;
  const steps = view.remedies.items.map((item) => tag`${item}`);
  const remedies = listHtml(tag`<h3>${view.remedies.heading}</h3>`, steps, true);
  const sections = view.answers.map((answer, at) => [
    answerHtml(answer, at === 0, at === view.lastLeading && remedies, verbose),
    answer.question === "timeline" && timeline && timelineHtml(timeline, verbose),
  ]);
  return tag`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>resource-lint simulate: ${plan ? `plan ${plan.verdict}` : placement.verdict}</title>
<style>${stylesheet()}</style>
</head>
<body>
${whatIf !== undefined && tag`<p class="what-if">${whatIf}</p>`}
${sections}
${packingHtml(view, plan ? "Today's packing" : "Packing", verbose)}
${findingsHtml(view.lint, verbose)}
<p class="soft">${filesSentence(result)} Made by resource-lint simulate.</p>
</body>
</html>
`.markup;
}
