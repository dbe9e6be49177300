import type { LintResult } from "../../model/report.js";
import type { SimulationResult } from "../../model/simulation.js";
import { filesSentence } from "../summary.js";
import { capped, type Markup, tag } from "./markup.js";
import { packingHtml } from "./packing-html.js";
import { COLOURS, stylesheet } from "./stylesheet.js";
import { besideSimulation } from "./text.js";
import { timelineHtml } from "./timeline-html.js";
import { headline, namer, timelineHeadline } from "./words.js";

const MOST_LISTED = 200;

function findingsHtml({ findings, skipped }: LintResult): Markup | false {
  const items = [
    ...findings.map(
      ({ severity, rule, path, line, message, help }) =>
        tag`<li><b class="${severity}">${severity}[${rule}]</b> ${path}:${line}: ${message} <span class="soft">(${help})</span></li>\n`,
    ),
    ...skipped.map(({ path, reason }) => tag`<li><b>skipped</b> ${path}: ${reason}</li>\n`),
  ];
  const [shown, more] = capped(items, MOST_LISTED, (item) => item);
  return items.length > 0 && tag`<h2>Findings</h2><section><ul>${shown}</ul>${more}</section>`;
}

/** One page that loads nothing and runs nothing. */
export function simulationHtml(result: SimulationResult): string {
  const { placement, timeline } = result;
  const name = namer(placement.requests);
  const numbers = new Map(
    [...new Set(placement.requests.map(({ request }) => request))].map((request, index) => [request, index]),
  );
  const colour = (request: string): string => `c${(numbers.get(request) ?? 0) % COLOURS}`;
  return tag`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>resource-lint simulate: ${placement.verdict}</title>
<style>${stylesheet()}</style>
</head>
<body>
${timeline && tag`<header><h1 class="${timeline.neverRan > 0 ? "bad" : "feasible"}">${timelineHeadline(timeline)}</h1></header>\n${timelineHtml(timeline, name, colour)}`}
<header>${timeline ? tag`<h2>${headline(result)}</h2>` : tag`<h1 class="${placement.verdict}">${headline(result)}</h1>`}
${placement.reasons.map((reason) => tag`<p>Note: ${reason}</p>\n`)}</header>
${packingHtml(placement, name, colour)}
${findingsHtml(besideSimulation(result))}
<p class="soft">${filesSentence(result)} Made by resource-lint simulate.</p>
</body>
</html>
`.markup;
}
