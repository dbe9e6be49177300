// A simulation's view, as a job summary or a pull-request comment.
import { formatSeconds, type SimulationResult } from "../../model/simulation.js";
import { describePlaces, groupByCause } from "../causes.js";
import { literal, MOST_DETAILS, table } from "../markdown.js";
import { filesSentence } from "../summary.js";
import type { Answer, Tone } from "./answers.js";
import { figure, sentence } from "./names.js";
import { sparkline } from "./timeline-text.js";
import { peakOf, type SimulationView, type TimelineView, troubledFirst, viewSimulation } from "./view.js";

const MARKS: Readonly<Record<Tone, string>> = { good: "✅", doubtful: "⚠️", bad: "❌" };
const MOST_ITEMS = 50;

function list(items: readonly string[]): string[] {
  const shown = items.slice(0, MOST_ITEMS).map((item) => `- ${literal(item)}`);
  const rest = items.length - shown.length;
  return items.length > 0 ? [...shown, ...(rest > 0 ? [`- … and ${rest} more`] : []), ""] : [];
}

function answerLines({ tone, headline, details, remarks, table: own }: Answer, next: readonly string[]): string[] {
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
  const requests = timeline.requests.map((row) => [
    row.name,
    ...[row.atSeconds, row.startSeconds, row.endSeconds].map(time),
    row.remark,
  ]);
  const pools = timeline.pools.map((row) => [
    row.name,
    figure(peakOf(row.workers)),
    figure(peakOf(row.busy)),
    sparkline(row, timeline.endSeconds, 30).replaceAll(" ", "·"),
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
  const placed = troubledFirst(requests, most).map((row) => [
    row.name,
    ...row.figures,
    [row.where, ...row.remarks].join("; "),
  ]);
  const left = leftOver.rows.map(({ copies, reasons }) => [copies, reasons.join("; ")]);
  const uses = pools.map(({ name, status, gauges }) => [
    name,
    status,
    gauges.map((gauge) => `${gauge.name} ${gauge.percent} (${gauge.text})`).join("; "),
  ]);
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
  const findings = groupByCause(lint, verbose).map((cause) => [
    cause.severity,
    cause.rule,
    describePlaces(cause),
    `${cause.message} (${cause.help})`,
  ]);
  const steps = remedies.items.length > 0 ? [`### ${remedies.heading}`, "", ...list(remedies.items)] : [];
  const skipped = lint.skipped.map(({ path, reason }) => [path, reason]);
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
    ...packingLines(view, verbose ? Infinity : MOST_DETAILS),
    ...table("Findings", ["Severity", "Rule", "Where", "Problem"], findings),
    ...table("Skipped", ["File", "Reason"], skipped),
    filesSentence(result),
    "",
  ].join("\n");
}
