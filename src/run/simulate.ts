import { UsageError } from "../model/errors.js";
import type { Finding } from "../model/finding.js";
import { hasFleet, type PlanVerdict, type Progress, type Questions } from "../model/planning.js";
import type { Report } from "../model/report.js";
import type { Simulation, SimulationResult } from "../model/simulation.js";
import { listOf } from "../model/wording.js";
import { simulateClusters, sinceBase } from "../placement/simulate.js";
import { jsonReport } from "../report/json.js";
import { withRemediesInWords } from "../report/simulation/remedies.js";
import { simulationText } from "../report/simulation/text.js";
import { loadPalette } from "../report/terminal.js";
import { analyse, type Analysis } from "./analyse.js";
import type { FormatOptions } from "./format.js";
import { proveFixes } from "./lint.js";
import type { LintOptions } from "./options.js";
import { reportOf } from "./result.js";
import { describeWhatIf, requireCount, variationOf, type WhatIf } from "./what-if.js";

export type * from "../model/assignment.js";
export type * from "../model/planning.js";
export type * from "../model/simulation.js";

export type SimulationFormat = "text" | "json" | "markdown" | "html";

export interface SimulateOptions extends LintOptions, Questions, WhatIf {
  /** Called now and then, once the files are read, with what the simulation is doing. */
  readonly onStep?: Progress;
}

/** The requests of a broken file are missing from the placement, so an answer for the others is none for the whole. */
function allowingForUnread(
  simulation: Simulation,
  { files, requests }: Report,
  broken: ReadonlySet<string>,
): Simulation {
  const read = new Set(requests.map(({ path }) => path));
  const unread = files.filter(
    ({ path, kind }) => broken.has(path) && !read.has(path) && (kind === "request" || read.size === 0),
  );
  if (unread.length === 0) return simulation;
  const reason = `no request could be read from ${listOf(unread.map(({ path }) => path))}`;
  const doubted = <Verdict extends { readonly verdict: PlanVerdict; readonly reasons: readonly string[] }>(
    answer: Verdict,
  ): Verdict => ({
    ...answer,
    verdict: answer.verdict === "infeasible" ? answer.verdict : "unknown",
    reasons: [...answer.reasons, reason],
  });
  const { placement, plan } = simulation;
  const { resilience } = placement;
  return {
    ...simulation,
    placement: { ...doubted(placement), ...(resilience && { resilience: doubted(resilience) }) },
    ...(plan && { plan: doubted(plan) }),
  };
}

/** These say that today's workers are too few, which is no fault in files that a fleet has been planned for. */
const CURED_BY_A_PLAN = new Set(["unplaceable", "partly-placeable", "distant-pool", "over-capacity"]);

/** Asks the base revision the questions that a run can fail on. */
function simulateBase(
  { clusters, comparison }: Analysis,
  { cluster, lose, plan, keep, onStep }: SimulateOptions,
): ReturnType<typeof simulateClusters> {
  const chosen = (comparison?.clusters ?? []).filter(({ name }) => cluster === undefined || name === clusters[0]?.name);
  return simulateClusters(chosen, { lose, plan, keep, remedies: false }, (step) =>
    onStep?.({ ...step, activity: `Base: ${step.activity}` }),
  );
}

/** Lints files, then places all their requests together. Rejects with a UsageError if there is none to place. */
export async function simulate(options: SimulateOptions = {}): Promise<SimulationResult> {
  if (options.lose !== undefined) requireCount(options.lose, "the number of workers to lose");
  if (options.keep && !options.plan) throw new UsageError("--keep needs --plan");
  const analysis = await proveFixes(await analyse(options, undefined, variationOf(options)));
  const report = reportOf(analysis);
  const { findings, comparison } = analysis;
  const errors = (comparison?.allFindings ?? findings).filter(({ severity }) => severity === "error");
  const broken = new Set(errors.map(({ at }) => at.file.path));
  // An error may be why no request was read, and is then the more useful thing to show.
  if (report.requests.length === 0 && broken.size === 0 && !options.allowEmpty) {
    throw new UsageError("nothing to simulate: these files hold no requests (--allow-empty accepts this)");
  }
  const whatIf = describeWhatIf(options, report);
  const headroom = options.headroom ?? Boolean(options.requests?.length);
  const raw = await simulateClusters(analysis.clusters, { ...options, headroom }, options.onStep);
  const simulation = allowingForUnread({ ...raw, placement: withRemediesInWords(raw.placement) }, report, broken);
  const isCured = ({ rule }: Finding): boolean => CURED_BY_A_PLAN.has(rule);
  const planned = simulation.plan && hasFleet(simulation.plan) && findings.some(isCured);
  const lint = planned ? reportOf({ ...analysis, findings: findings.filter((finding) => !isCured(finding)) }) : report;
  return Object.assign(lint, simulation, {
    ...(whatIf.length > 0 && { whatIf }),
    ...(comparison && { sinceBase: sinceBase(await simulateBase(analysis, options), simulation) }),
  });
}

/** A simulation as the command prints it. `color` and `quiet` apply only to `text`. */
export async function formatSimulation(
  result: SimulationResult,
  name: SimulationFormat,
  { color = false, quiet, verbose }: FormatOptions = {},
): Promise<string> {
  if (name === "text") return simulationText(result, { paint: await loadPalette(color), quiet, verbose });
  if (name === "html") return (await import("../report/simulation/html.js")).simulationHtml(result, verbose);
  if (name === "markdown")
    return (await import("../report/simulation/markdown.js")).simulationMarkdown(result, verbose);
  if (name !== "json") throw new UsageError("the format must be one of text, json, markdown, html");
  return jsonReport(result);
}
