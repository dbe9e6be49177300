// A simulation's view, as a job summary or a pull-request comment.
import { formatSeconds, type SimulationResult } from "../../model/simulation.js";
import { findingsTable, literal, MOST_DETAILS, skippedTable, table } from "../markdown.js";
import { filesSentence, troubledFirst } from "../summary.js";
import type { Answer, Tone } from "./answers.js";
import { sparkline } from "./layout.js";
import { figure, sentence } from "./names.js";
import {
  type Gauge,
  isWhole,
  peakOf,
  type PoolChart,
  type RequestStrip,
  type SimulationView,
  type TimelineView,
  viewSimulation,
} from "./view.js";

const MARKS: Readonly<Record<Tone, string>> = { good: "✅", doubtful: "⚠️", bad: "❌" };
const MOST_ITEMS = 50;

function list(items: readonly string[]): string[] {
  const lines = items.slice(0, MOST_ITEMS).map((item) => `- ${literal(item)}`);
  if (items.length > MOST_ITEMS) lines.push(`- … and ${items.length - MOST_ITEMS} more`);
  return lines.length > 0 ? [...lines, ""] : [];
}

function answerLines(
  { tone, headline, details = [], remarks = [], table: own }: Answer,
  next: readonly string[],
): string[] {
  const rows = own ? [...own.rows, ...(own.total ? [own.total] : [])] : [];
  return [
    `${MARKS[tone]} **${literal(headline)}**`,
    "",
    ...list([...details, ...remarks].map(sentence)),
    ...next,
    ...table(own?.title ?? "", own?.columns.map(({ head }) => head) ?? [], rows),
  ];
}

function timelineLines(answer: Answer, timeline: TimelineView, next: readonly string[]): string[] {
  const time = (seconds: number | null): string => (seconds === null ? "never" : formatSeconds(seconds));
  const times = (row: RequestStrip): string[] => [row.atSeconds, row.startSeconds, row.endSeconds].map(time);
  const requests = timeline.requests.map((row) => [row.name, ...times(row), row.remark]);
  const line = (row: PoolChart): string => sparkline(row, timeline.endSeconds, 30).replaceAll(" ", "·");
  const pools = timeline.pools.map((row) => [
    row.name,
    figure(peakOf(row.workers)),
    figure(peakOf(row.busy)),
    line(row),
  ]);
  const labels = timeline.figures.map(([label]) => label);
  return [
    ...answerLines({ ...answer, remarks: timeline.notes.map(({ text }) => text) }, next),
    ...table("Timeline", labels, [timeline.figures.map(([, value]) => value)]),
    ...table("Requests over time", ["Request", "Arrives", "Starts", "Ends", "Remark"], requests),
    ...table("Pools over time", ["Pool", "Peak workers", "Peak busy", "Busy workers"], pools),
  ];
}

function packingLines({ requests, figureHeads, leftOver, pools }: SimulationView, most: number): string[] {
  const shown = troubledFirst(requests, most, isWhole);
  const placed = shown.map(({ name, figures, where, remarks }) => [name, ...figures, [where, ...remarks].join("; ")]);
  const left = leftOver.rows.map(({ copies, reasons }) => [copies, reasons.join("; ")]);
  const describeUse = ({ name, percent, text }: Gauge): string => `${name} ${percent} (${text})`;
  const uses = pools.map(({ name, status, gauges }) => [name, status, gauges.map(describeUse).join("; ")]);
  const cards = pools.flatMap(({ name, groups }) =>
    groups.flatMap(({ label, cardSummary }) => (cardSummary.length > 0 ? [[name, label, cardSummary.join(", ")]] : [])),
  );
  return [
    ...table(leftOver.heading, ["Replicas", "Why"], left, most),
    ...table("Requests", ["Request", ...figureHeads, "Where"], placed, most),
    ...table("Pools", ["Pool", "Workers", "Use"], uses, most),
    ...table("Shared cards", ["Pool", "Workers", "Cards"], cards, most),
  ];
}

export function simulationMarkdown(result: SimulationResult, verbose?: boolean): string {
  const view = viewSimulation(result, verbose);
  const { whatIf, timeline, remedies, lint } = view;
  const most = verbose ? Infinity : MOST_DETAILS;
  const steps = remedies.items.length > 0 ? [`### ${remedies.heading}`, "", ...list(remedies.items)] : [];
  return [
    "## resource-lint simulate",
    "",
    ...(whatIf ? [`_${literal(whatIf)}_`, ""] : []),
    ...view.answers.flatMap((answer, at) => {
      const next = at === view.lastLeading ? steps : [];
      return answer.question === "timeline" && timeline
        ? timelineLines(answer, timeline, next)
        : answerLines(answer, next);
    }),
    ...packingLines(view, most),
    ...findingsTable(lint, verbose),
    ...skippedTable(lint, most),
    filesSentence(result),
    "",
  ].join("\n");
}
