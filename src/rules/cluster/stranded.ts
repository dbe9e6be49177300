import { type Assessment, type Evidence, isStranded } from "../../model/assessment.js";
import { obstacleTo, type Selector } from "../../model/constraints.js";
import type { Problem } from "../../model/finding.js";
import type { Pool } from "../../model/pool.js";
import type { Located, Span } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { listOf, plural, quote } from "../../model/wording.js";
import { explainMiss } from "../explain/miss.js";

const SAY_OTHERWISE = 'name a "pool" in the request, or set "clusters" in the config';

function why(evidence: Evidence): string | undefined {
  switch (evidence.kind) {
    case "config":
      return "which the config lists for the cluster";
    case "request":
      return `because ${evidence.reason}`;
    case "link":
      return `because ${evidence.reason}; to say otherwise, set "clusters" in the config`;
    case "environment":
      return `which the environment has; to say otherwise, ${SAY_OTHERWISE}`;
    case "nearness":
      return `which ${evidence.folder === "" ? "are nearest" : `are nearest, under ${evidence.folder}`}; to say otherwise, ${SAY_OTHERWISE}`;
    case "project":
      return evidence.hasPrivate
        ? 'since those of tests, examples and other projects serve only their own requests; to say otherwise, set "clusters" in the config'
        : undefined;
    case "outside":
      return undefined;
  }
}

/** Which pools a request was compared with, and why. Undefined if they are simply all that there are. */
function considered({ evidence, served, request }: Assessment): string | undefined {
  const reason = evidence && served.length > 0 ? why(evidence) : undefined;
  const names = listOf([...new Set(served.map(({ name }) => quote(name)))], "and", 5);
  const selected =
    request.choice?.selector?.length || request.choice?.affinities ? " with the labels that it selects" : "";
  const pools = `${served.length > 1 ? "pools" : "pool"} ${names}${selected}`;
  if (!reason) return selected && served.length > 0 ? pools : undefined;
  return `${pools}, ${served.length > 1 ? reason : reason.replace("which are", "which is")}`;
}

type Explained = Omit<Problem, "message">;

/** What to say about a name that none of some pools has. */
export function explainPoolName({ value, at }: Located<string>, pools: readonly Pool[]): Explained {
  const names = [...new Set(pools.map(({ name }) => name))];
  const meant = nearest(value, names) ?? names.find((name) => value.length > 2 && name.includes(value));
  const pool = pools.find(({ name }) => name === meant);
  return {
    at,
    label: `there is no pool ${quote(value)} for it`,
    related: pool && [{ at: pool.at, message: `pool ${quote(pool.name)} is defined here` }],
    help: pool ? `did you mean ${quote(pool.name)}?` : `choose ${listOf(names.map(quote), "or")}`,
  };
}

function explainAffinities(affinities: readonly Selector[], pools: readonly Pool[], request: Span): Explained {
  const all = affinities.flat(2);
  const unmet = all.find((one) => pools.every((pool) => obstacleTo({ selectors: [[[one]]] }, { labels: pool.labels })));
  const help = "change the affinity, or make it a preferred one";
  if (!unmet) return { at: all[0]?.at ?? request, label: "no one pool meets all these conditions", help };
  const { key, operator, values, at = request } = unmet;
  const label = listOf(values.length > 0 ? values.map((value) => quote(`${key}=${value}`)) : [quote(key)], "or");
  if (operator !== "In" && operator !== "Exists") return { at, label: `every pool has the label ${label}`, help };
  return { at, label: `no pool has the label ${label}`, help: `give a pool that label, or ${help}` };
}

function explainSelector({ request }: Assessment, pools: readonly Pool[]): Explained {
  const selector = request.choice?.selector ?? [];
  const labels = ({ labels: own }: Pool): string => listOf(Array.from(own ?? [], (pair) => pair.join("="))) || "none";
  const related = pools
    .slice(0, 3)
    .map((pool) => ({ at: pool.at, message: `the labels of pool ${quote(pool.name)}: ${labels(pool)}` }));
  if (request.choice?.affinities)
    return { ...explainAffinities(request.choice.affinities, pools, request.at), related };
  for (const { key, values, at = request.at } of selector) {
    const offered = [...new Set(pools.flatMap((pool) => pool.labels?.get(key) ?? []))];
    const [value = ""] = values;
    if (offered.includes(value)) continue;
    const keys = pools.flatMap((pool) => [...(pool.labels?.keys() ?? [])]);
    const meant = offered.length > 0 ? nearest(value, offered) : nearest(key, keys);
    const choose = offered.length > 0 ? `choose ${listOf(offered.map(quote), "or")}` : "drop it from the selector";
    const help = meant ? `did you mean ${quote(meant)}?` : `${choose}, or give a pool that label`;
    return { at, label: `no pool has the label ${quote(`${key}=${value}`)}`, related, help };
  }
  return {
    at: selector[0]?.at ?? request.at,
    label: "no one pool has all these labels",
    related,
    help: "select fewer labels, or give a pool all of them",
  };
}

/** Why a request's own `pool` or `selector` leaves it none, if it does. */
function explainChoice(assessment: Assessment): Explained | undefined {
  const { passedOver, request } = assessment;
  if (passedOver?.by === "selector") return explainSelector(assessment, passedOver.pools);
  const [name] = request.choice?.pools ?? [];
  return passedOver && name && explainPoolName(name, passedOver.pools);
}

function poolLines({ pools, served }: Assessment, message: string): Problem["related"] {
  return (pools.length > 0 ? pools : served)
    .slice(0, 3)
    .map(({ at, name }) => ({ at, message: `pool ${quote(name)}${message}` }));
}

function gangProblem(assessment: Assessment, outcome: string): Problem {
  const { request, capacity, pools } = assessment;
  if (request.counted && !request.bundled)
    return {
      at: request.counted.at,
      message: `${quote(request.name)} needs ${request.counted.text} at once, so ${outcome}`,
      label: `there ${capacity === 1 ? "is" : "are"} only ${capacity}`,
      related: poolLines(assessment, ""),
      help: `bring that down to ${capacity}, or add nodes`,
    };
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

function describeProblem(assessment: Assessment): Problem {
  const { request, verdict, miss, served, reasons } = assessment;
  if (assessment.problem) return assessment.problem;
  const outcome = request.consequence ?? "it would wait for ever";
  const name = quote(request.name);
  if (verdict === "feasible" || (request.counted && !request.bundled && assessment.pools.length > 0))
    return gangProblem(assessment, outcome);
  const choice = explainChoice(assessment);
  if (choice) return { message: `no worker can run ${name}, so ${outcome}`, ...choice };
  if (miss) {
    const what =
      request.tasks.length > 1
        ? `${request.counted ? "a part" : `bundle ${request.tasks.indexOf(miss.task) + 1}`} of ${name}`
        : name;
    return { message: `no worker can run ${what}, so ${outcome}`, ...explainMiss(miss, request, served) };
  }
  const { counted, tasks } = request;
  const what = counted
    ? `${name} needs ${counted.text} at once`
    : `the ${tasks.length} bundles of ${name} cannot all be placed`;
  return {
    at: counted?.at ?? request.at,
    message: `${what}, so ${outcome}`,
    label: reasons[0],
    related: poolLines(assessment, ""),
    help: `${request.strategy?.startsWith("STRICT") ? `drop ${request.strategy}, ` : ""}ask for ${counted ? "less" : "fewer or smaller bundles"}, or add workers`,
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
  const problem = { ...describeProblem(assessment), considered: considered(assessment) };
  const needs =
    assessment.miss?.shortfalls.map(({ need }) => need) ?? assessment.request.tasks.flatMap((task) => task.needs);
  const assumed = needs.map((need, index) => {
    const shortfall = assessment.miss?.shortfalls[index];
    return (
      need.assumption ??
      (shortfall?.kind === "short" && assessment.miss?.pool.resources.get(shortfall.name)?.assumption)
    );
  });
  const assumption =
    (assumed.every(Boolean) && assumed[0]) ||
    (!assessment.miss && assessment.request.counted?.assumption) ||
    assessment.assumption;
  return assumption ? { ...problem, message: `${problem.message} (${assumption})`, severity: "warning" } : problem;
}
