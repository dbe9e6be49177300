import { type Assessment, isStranded } from "../../model/assessment.js";
import type { Problem } from "../../model/finding.js";
import { listOf, plural, quote } from "../../model/wording.js";
import { explainMiss } from "../explain/miss.js";
import { explainChoice } from "./choice.js";
import { considered } from "./considered.js";

function poolLines({ pools, served }: Assessment, message: string): Problem["related"] {
  return (pools.length > 0 ? pools : served)
    .slice(0, 3)
    .map(({ at, name }) => ({ at, message: `pool ${quote(name)}${message}` }));
}

function gangProblem(assessment: Assessment, outcome: string): Problem {
  const { request, capacity, pools } = assessment;
  const strategy = request.bundled ? undefined : request.strategy;
  const where = { STRICT_PACK: " on one worker", STRICT_SPREAD: " on separate workers" }[String(strategy)] ?? "";
  const names = pools.map(({ name }) => quote(name));
  const grow = strategy === "STRICT_PACK" ? "use a larger worker" : `add workers to ${listOf(names, "or", 3)}`;
  return {
    at: request.at,
    message: `the ${plural(request.replicas, "replica")} of ${quote(request.name)} cannot all run at once${where}, so ${outcome}`,
    label: `only ${capacity} can`,
    related: poolLines(assessment, " can run some"),
    help: `ask for at most ${plural(capacity ?? 0, "replica")}, or ${grow}`,
  };
}

function problemOf(assessment: Assessment): Problem {
  const { request, verdict, miss, served, reasons } = assessment;
  const outcome = request.consequence ?? "it would wait for ever";
  const name = quote(request.name);
  if (verdict === "feasible") return gangProblem(assessment, outcome);
  const choice = explainChoice(assessment);
  if (choice) return { message: `no worker can run ${name}, so ${outcome}`, ...choice };
  if (miss) {
    const what = request.tasks.length > 1 ? `bundle ${request.tasks.indexOf(miss.task) + 1} of ${name}` : name;
    return { message: `no worker can run ${what}, so ${outcome}`, ...explainMiss(miss, request, served) };
  }
  return {
    at: request.at,
    message: `the ${request.tasks.length} bundles of ${name} cannot all be placed, so ${outcome}`,
    label: reasons[0],
    related: poolLines(assessment, ""),
    help: `${request.strategy?.startsWith("STRICT") ? `drop ${request.strategy}, ` : ""}ask for fewer or smaller bundles, or add workers`,
  };
}

/** The other environments that can run a stranded request, or else those that may. */
export function otherEnvironments({ elsewhere = [] }: Assessment): { names: string; isSure: boolean; help: string } {
  const sure = elsewhere.filter(({ verdict }) => verdict === "feasible");
  const names = listOf((sure.length > 0 ? sure : elsewhere).map(({ cluster }) => quote(cluster)));
  const help = `or, if it runs only in ${names}, say so in its path or with "clusters" in the config`;
  return { names, isSure: sure.length > 0, help };
}

/** Why a request would never run on its pools, if it would not. */
export function strandedProblem(assessment: Assessment): Problem | undefined {
  if (!isStranded(assessment)) return undefined;
  const problem = { ...problemOf(assessment), considered: considered(assessment) };
  const needs =
    assessment.miss?.shortfalls.map(({ need }) => need) ?? assessment.request.tasks.flatMap((task) => task.needs);
  const assumption = (needs.every((need) => need.assumption) && needs[0]?.assumption) || assessment.assumption;
  return assumption ? { ...problem, message: `${problem.message} (${assumption})`, severity: "warning" } : problem;
}
