// A simulation's view, as one page.
import type { LintResult } from "../../model/report.js";
import type { SimulationResult } from "../../model/simulation.js";
import { formatNumber, listOf } from "../../model/wording.js";
import { describePlaces, groupByCause } from "../causes.js";
import { filesSentence } from "../summary.js";
import type { Answer, Table } from "./answers.js";
import { capped, colourClass, type Markup, stylesheet, tag } from "./markup.js";
import { figure, sentence } from "./names.js";
import { timelineHtml } from "./timeline-html.js";
import {
  type Gauge,
  type GroupView,
  hasStranded,
  type PoolView,
  type SimulationView,
  STRANDED,
  troubledFirst,
  viewSimulation,
} from "./view.js";

const MOST = { rows: 25, pools: 8, groups: 12, holds: 40 };
/** How much of each list a page shows. */
type Limits = Readonly<typeof MOST>;
const ALL: Limits = { rows: Infinity, pools: Infinity, groups: Infinity, holds: Infinity };

/** Today's workers of each pool, above the planned ones. */
function fleetBars(fleet: Table["fleet"] = []): Markup[] {
  const most = fleet.reduce((largest, { today, workers }) => Math.max(largest, today ?? 0, workers), 1);
  const bar = (kind: string, workers: number): Markup =>
    tag`<i class="${kind}" style="width:${(workers / most) * 100}%" title="${kind}: ${workers}"></i>`;
  return fleet.map(
    (row) => tag`<span class="fleet">${bar("today", row.today ?? 0)}${bar("planned", row.workers)}</span>`,
  );
}

const LEGEND = tag`<i class="dot today"></i>today <i class="dot planned"></i>planned`;

function tableHtml({ columns, rows, total, fleet }: Table, most: Limits): Markup {
  const bars = fleetBars(fleet);
  const classOf = (at: number): string => (columns[at]?.numeric ? "count" : "");
  const [shown, more] = capped(
    rows,
    most.rows,
    (row, index) =>
      tag`<tr>${row.map((text, at) => tag`<td class="${classOf(at)}">${text}</td>`)}<td>${bars[index]}</td></tr>\n`,
  );
  const heads = (row: readonly string[], last?: Markup): Markup =>
    tag`<tr>${row.map((text, at) => tag`<th class="${classOf(at)}">${text}</th>`)}<th class="soft">${last}</th></tr>\n`;
  return tag`<div class="scroll"><table class="plan">${heads(
    columns.map(({ head }) => head),
    fleet && LEGEND,
  )}${shown}${total && tag`<tfoot>${heads(total)}</tfoot>`}</table></div>${more}`;
}

/** `leads` makes it the page's title. */
function answerHtml(
  { tone, headline, details, remarks, table }: Answer,
  leads: boolean,
  next: Markup | false,
  most: Limits,
): Markup {
  return tag`<header>${leads ? tag`<h1 class="${tone}">${headline}</h1>` : tag`<h2 class="${tone}">${headline}</h2>`}
${details.map((detail) => tag`<p>${sentence(detail)}</p>\n`)}${remarks.map((remark) => tag`<p class="soft">Note: ${remark}</p>\n`)}</header>
${next}${table && tag`<section><h3>${table.title}</h3>${tableHtml(table, most)}</section>`}`;
}

function poolBar({ name, used, stranded, total, percent, text }: Gauge): Markup {
  const width = (amount: number): number => (total > 0 ? (amount / total) * 100 : 0);
  return tag`<span class="name">${name}</span><span class="bar"><i class="used" style="width:${width(used)}%"></i><i class="stranded" style="width:${width(stranded)}%"></i></span><span><b>${percent}</b> <span class="soft">${text}</span></span>`;
}

function cardBar({ label, free, text }: GroupView["cards"][number]): Markup {
  return tag`<span class="name">${label}</span><span class="bar"><i class="used" style="width:${(1 - free) * 100}%"></i></span><span class="soft">${text}</span>`;
}

function workerCard(gauges: readonly Gauge[], { label, workers, holds, cards }: GroupView, most: Limits): Markup {
  const bars = gauges.map(({ name, each }, index) => {
    const amountOf = (some: GroupView["holds"]): number => some.reduce((sum, { uses }) => sum + (uses[index] ?? 0), 0);
    const segments = holds.slice(0, most.holds).map((hold) => {
      const amount = amountOf([hold]);
      return (
        amount > 0 &&
        tag`<i class="${colourClass(hold)}" style="width:${(amount / each) * 100}%" title="${hold.text}: ${figure(amount)} ${name}"></i>`
      );
    });
    const rest = amountOf(holds.slice(most.holds));
    return tag`<span class="name" title="${name}">${name.replace(/^[GN]PU\/(.*)\/count$/, "$1")}</span><span class="bar">${segments}${rest > 0 && tag`<i class="used" style="width:${(rest / each) * 100}%"></i>`}</span><span class="soft">${figure(amountOf(holds))}/${figure(each)}</span>`;
  });
  const [held, more] = capped(
    holds,
    most.holds,
    (hold) => tag`<li><i class="dot ${colourClass(hold)}"></i>${hold.text}</li>`,
  );
  return tag`<div class="worker${workers > 1 && " stack"}"><h4>${label}${workers > 1 && tag` <span class="soft">× ${formatNumber(workers)}</span>`}</h4><div class="gauges">${bars}</div><ul>${held}</ul>${more}${cards.length > 0 && tag`<div class="gauges cards">${cards.slice(0, most.holds).map(cardBar)}</div>`}</div>`;
}

function poolSection({ localName, heading, idle, gauges, groups }: PoolView, most: Limits): Markup {
  const [cards, more] = capped(groups, most.groups, (group) => workerCard(gauges, group, most));
  return tag`<section><h3>Pool ${localName} <span class="soft">${heading}</span></h3>
<div class="gauges totals">${gauges.map(poolBar)}</div>
<div class="workers">${cards}${idle && tag`<div class="worker idle">${idle}</div>`}</div>${more}</section>\n`;
}

function requestsHtml({ requests, figureHeads, shortTone }: SimulationView, most: Limits): Markup | false {
  const [rows, more] = capped(troubledFirst(requests, most.rows), most.rows, (row) => {
    const [placed, ...others] = row.figures;
    const figures = tag`<td class="count ${!row.isWhole && shortTone}">${placed}</td>${others.map((text) => tag`<td class="count">${text}</td>`)}`;
    const remarks = row.remarks.map((remark) => tag`<br><span class="soft">${remark}</span>`);
    return tag`<tr><td><i class="dot ${colourClass(row)}"></i>${row.name}</td>${figures}<td>${row.where}${remarks}</td></tr>\n`;
  });
  const heads = figureHeads.map((head) => tag`<th class="count">${head}</th>`);
  return (
    rows.length > 0 &&
    tag`<section><table><tr><th>Request</th>${heads}<th>Where</th></tr>\n${rows}</table>${more}</section>`
  );
}

function remediesHtml({ remedies: { heading, items } }: SimulationView): Markup | false {
  return (
    items.length > 0 &&
    tag`<section><h3>${heading}</h3><ul>${items.map((item) => tag`<li>${item}</li>`)}</ul></section>`
  );
}

function leftOverHtml({ leftOver }: SimulationView, most: Limits): Markup | false {
  const [rows, more] = capped(
    leftOver.rows,
    most.rows,
    ({ copies, reasons }) => tag`<li><b>${copies}</b>: ${reasons.join("; ")}</li>\n`,
  );
  return rows.length > 0 && tag`<section><h3>${leftOver.heading}</h3><ul>${rows}</ul>${more}</section>`;
}

function packingHtml(view: SimulationView, heading: string, most: Limits): Markup {
  const busy = view.pools.filter(({ isBusy }) => isBusy);
  const [pools, more] = capped(busy, most.pools, (pool) => poolSection(pool, most));
  const idle = view.pools.slice(busy.length).map(({ name }) => name);
  const legend = hasStranded(view.pools) && tag`<span class="soft"><i class="dot stranded"></i>${STRANDED}</span>`;
  return tag`${leftOverHtml(view, most)}
${requestsHtml(view, most)}
${pools.length > 0 && tag`<h2>${heading} ${legend}</h2>`}
${pools}${more}
${idle.length > 0 && tag`<p class="soft">Idle pools: ${listOf(idle, "and", most.rows)}.</p>`}`;
}

function findingsHtml(lint: LintResult, verbose: boolean): Markup | false {
  const items = [
    ...groupByCause(lint, verbose).map((cause) => {
      const { severity, rule, message, help } = cause;
      return tag`<li><b class="${severity}">${severity}[${rule}]</b> ${describePlaces(cause)}: ${message} <span class="soft">(${help})</span></li>\n`;
    }),
    ...lint.skipped.map(({ path, reason }) => tag`<li><b>skipped</b> ${path}: ${reason}</li>\n`),
  ];
  const [shown, more] = capped(items, verbose ? Infinity : MOST.rows, (item) => item);
  return items.length > 0 && tag`<h2>Findings</h2><section><ul>${shown}</ul>${more}</section>`;
}

/** One page that loads nothing and runs nothing. */
export function simulationHtml(result: SimulationResult, verbose = false): string {
  const view = viewSimulation(result, verbose);
  const most = verbose ? ALL : MOST;
  const { whatIf, timeline } = view;
  const { placement, plan } = result;
  const sections = view.answers.map((answer, at) => [
    answerHtml(answer, at === 0, at === view.lastLeading && remediesHtml(view), most),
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
${packingHtml(view, plan ? "Today's packing" : "Packing", most)}
${findingsHtml(view.lint, verbose)}
<p class="soft">${filesSentence(result)} Made by resource-lint simulate.</p>
</body>
</html>
`.markup;
}
