import type { LintResult } from "../../model/report.js";
import { fails, leavesWork, type SimulationResult } from "../../model/simulation.js";
import { closingSentence, placementSentence } from "../summary.js";
import { PLAIN } from "../terminal.js";
import { closingText, findingsText, type TextOptions } from "../text.js";
import { answerSections } from "./answers-text.js";
import { answersOf, whatIfSentence } from "./answers.js";
import { hanging } from "./layout.js";
import { namesIn } from "./names.js";
import { leftOverLines, poolSections, remedyLines, requestLines } from "./packing-text.js";
import { changeAnswers } from "./since-base.js";
import { timelineSections } from "./timeline-text.js";
import { timelineHeadline } from "./words.js";

/** The simulation says all that an over-capacity warning would, and tells of the base in its own way. */
export function besideSimulation(result: SimulationResult): LintResult {
  const findings = result.findings.filter(({ rule, severity }) => rule !== "over-capacity" || severity === "error");
  const { sources, notes } = result;
  const { errors } = result.summary;
  const summary = { ...result.summary, errors, warnings: findings.length - errors };
  return { ...result, findings, summary, sources, notes, base: undefined, changes: undefined };
}

/** What was checked and skipped, without the verdicts on single requests, which could seem to contradict the whole. */
function closingLines(lint: LintResult, { paint, verbose }: TextOptions): string[] {
  const silent = ["", placementSentence(lint), ...(lint.findings.length === 0 ? [closingSentence(lint)] : [])];
  return closingText(lint, { paint: PLAIN, verbose })
    .split("\n")
    .filter((line) => !silent.includes(line))
    .flatMap((line) => hanging("", 2, line).map((part) => paint.dim(part)));
}

export async function simulationText(result: SimulationResult, options: TextOptions): Promise<string> {
  const { placement, timeline, plan } = result;
  const { paint, quiet } = options;
  const style = { paint, verbose: options.verbose === true };
  const lint = besideSimulation(result);
  const names = namesIn(placement, plan?.pools);
  const whatIf = hanging("", 0, whatIfSentence(result) ?? "").filter((line) => line !== "");
  const changes = changeAnswers(result).flatMap((answer) => answerSections(answer, style));
  const atOnce = answersOf(result, names).flatMap((answer) => answerSections(answer, style));
  // With durations the timeline is the answer, and the packing says only whether anything has to wait.
  const overTime = timeline ? timelineSections(timeline, names, style) : [];
  const failure = (): string[][] => {
    if (plan) return atOnce.slice(0, 1);
    const loss = placement.resilience && placement.resilience.verdict !== "feasible" ? atOnce.slice(-2) : [];
    const work = timeline
      ? [overTime[0] ?? [], overTime.at(-1) ?? []]
      : [atOnce[0] ?? [], leftOverLines(result, names, style)];
    return [...(leavesWork(result) ? work : []), ...loss];
  };
  const full = (): string[][] => [
    ...(plan ? [...atOnce, ...overTime] : [...overTime, ...atOnce]),
    placement.requests.length > 0 ? requestLines(result, names, style) : [],
    // Beside a plan, the workers of today's fleet are a detail.
    ...(plan && !style.verbose ? [] : poolSections(placement, names, style)),
    leftOverLines(result, names, style),
    remedyLines(result, style),
    closingLines(lint, options),
  ];
  const sections = quiet && !fails(result) ? [] : [whatIf, ...changes, ...(quiet ? failure() : full())];
  const body = sections.filter((lines) => lines.length > 0).map((lines) => `${lines.join("\n")}\n`);
  return (await findingsText(lint, options)) + body.join("\n");
}

/** The headlines alone, for a run whose report goes to a file. */
export function simulationSummary(result: SimulationResult): string {
  const headlines = [...changeAnswers(result), ...answersOf(result, namesIn(result.placement))].map(
    ({ headline }) => headline,
  );
  return [...headlines, ...(result.timeline ? [timelineHeadline(result.timeline)] : []), ""].join("\n");
}
