// A simulation's view, as one page.
import { highest, sum } from "../../model/lists.js";
import type { LintResult } from "../../model/report.js";
import type { SimulationResult } from "../../model/simulation.js";
import { formatNumber, listOf } from "../../model/wording.js";
import { describePlaces, groupByCause } from "../causes.js";
import { filesSentence, skippedPlace, troubledFirst } from "../summary.js";
import type { Answer, AnswerTable } from "./answers.js";
import { capped, colourClass, type Markup, stylesheet, tag } from "./markup.js";
import { figure, sentence } from "./names.js";
import { timelineHtml } from "./timeline-html.js";
import {
  type Gauge,
  type GroupView,
  hasStranded,
  isWhole,
  type PoolView,
  type SimulationView,
  STRANDED,
  viewSimulation,
} from "./view.js";

const MOST = { rows: 25, pools: 8, groups: 12, holds: 40 };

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
