import { type Assessment, type Evidence, isStranded } from "../../model/assessment.js";
import { obstacleTo, type Selector } from "../../model/constraints.js";
import type { Problem, Rule } from "../../model/finding.js";
import { hasWorkers, type Pool } from "../../model/pool.js";
import type { Located, Span } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { listOf, plural, quote } from "../../model/wording.js";
import { fit } from "../../placement/fit/fit.js";
import { amountOf, shownAmounts } from "../../placement/fit/outcome.js";
import { hasMargin, keeping } from "../../placement/overlap.js";
import { askForLess, explainMiss } from "../explain.js";
import { ASSESSMENT } from "../topics.js";

const SET_CLUSTERS = 'to say otherwise, set "clusters" in the config';
const NAME_POOL = 'to say otherwise, name a "pool" in the request, or set "clusters" in the config';

function why(evidence: Evidence): string | undefined {
  if (evidence.kind === "config") return "which the config lists for the cluster";
  if (evidence.kind === "request") return `because ${evidence.reason}`;
  if (evidence.kind === "link") return `because ${evidence.reason}; ${SET_CLUSTERS}`;
  if (evidence.kind === "environment") return `which the environment has; ${NAME_POOL}`;
  if (evidence.kind === "nearness")
    return `which are nearest${evidence.folder && `, under ${evidence.folder}`}; ${NAME_POOL}`;
  const isNarrowed = evidence.kind === "project" && evidence.hasPrivate;
  return isNarrowed
    ? `since those of tests, examples and other projects serve only their own requests; ${SET_CLUSTERS}`
    : undefined;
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
function otherEnvironments({ elsewhere = [] }: Assessment): { names: string; isSure: boolean; help: string } {
  const sure = elsewhere.filter(({ verdict }) => verdict === "feasible");
  const names = listOf((sure.length > 0 ? sure : elsewhere).map(({ cluster }) => quote(cluster)));
  const help = `or, if it runs only in ${names}, say so in its path or with "clusters" in the config`;
  return { names, isSure: sure.length > 0, help };
}

/** Why a request would never run on its pools, if it would not. */
function strandedProblem(assessment: Assessment): Problem | undefined {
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

export const unplaceable: Rule<Assessment> = {
  id: "unplaceable",
  on: ASSESSMENT,
  severity: "error",
  fixable: "unsafe",
  crossFile: true,
  summary: "A request that no worker can ever run, or a gang that cannot all run",
  explanation:
    "One worker must offer everything that a request asks for, under exactly those names: nothing pools across " +
    "workers, and one card's memory does not pool with another's. Dask 2026.8.0 keeps such a task in the state " +
    "no-worker for ever, and a standalone Spark 4.1.2 waits too, both with no error. If a pool's resources cannot " +
    "be read, the verdict is unknown and there is no finding. A request of no environment gets it if it fits none, or misses prod.",
  *check(assessment) {
    const { distant, elsewhere, missesProduction } = assessment;
    const problem = !distant && (!elsewhere || missesProduction) && strandedProblem(assessment);
    if (!problem) return;
    yield elsewhere ? { ...problem, help: `${problem.help}; ${otherEnvironments(assessment).help}` } : problem;
  },
};

export const distantPool: Rule<Assessment> = {
  id: "distant-pool",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request that only a pool in another part of the project can run",
  explanation:
    "Where nothing says which pools serve a request, it gets those under the nearest directory above it that has any " +
    "for its engine. None of them can run this one, and a pool elsewhere can, or may. If that pool is another team's, " +
    'the request waits for ever. If it is meant, say so with "pool" in the request or "clusters" in the config.',
  *check(assessment) {
    const { request, distant, elsewhere, served } = assessment;
    const problem = distant && !elsewhere && strandedProblem(assessment);
    if (!problem) return;
    const pool = distant.pools.find((one) => !served.includes(one));
    const gap = distant.gaps.at(-1);
    const other = pool
      ? { at: pool.at, message: `pool ${quote(pool.name)} can run it` }
      : gap && { at: gap.at, message: "these workers may run it" };
    const mean = pool ? `if pool ${quote(pool.name)} is meant` : `if other workers are meant (${distant.reasons[0]})`;
    yield {
      ...problem,
      message: `no pool near ${quote(request.name)} can run it, though one elsewhere ${pool ? "can" : "may"}`,
      related: [...(problem.related ?? []), ...(other ? [other] : [])],
      help: `${problem.help}; or, ${mean}, say so with "pool" in the request or "clusters" in the config`,
    };
  },
};

export const partlyPlaceable: Rule<Assessment> = {
  id: "partly-placeable",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request of no environment that fits some environments, and misses others than prod",
  explanation:
    "A request whose path names no environment is judged in each. This one would wait for ever in some, which is a " +
    "fault only if it is run there. Where it fits none, or misses prod, the finding is unplaceable. Put it under an environment's " +
    'directory, or list it under "clusters" in the config, to say where it runs.',
  *check(assessment) {
    const { request, elsewhere, missesProduction } = assessment;
    const problem = elsewhere && !missesProduction && strandedProblem(assessment);
    if (!problem) return;
    const { names, isSure, help } = otherEnvironments(assessment);
    // What it lacks may differ between environments, so the one finding stands at its name.
    const lack = problem.label && problem.at !== request.at ? [{ at: problem.at, message: problem.label }] : [];
    yield {
      at: request.at,
      message: `${quote(request.name)} ${isSure ? "fits" : "may fit"} in ${names}, but elsewhere it cannot run`,
      label: lack.length > 0 ? undefined : problem.label,
      related: [...lack, ...(problem.related ?? [])],
      help: `${problem.help}; ${help}`,
      considered: problem.considered,
    };
  },
};

export const reservedMargin: Rule<Assessment> = {
  id: "reserved-margin",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request that fits a machine only if the platform keeps nothing of it",
  explanation:
    "A machine type's size is the whole machine. The operating system, the kubelet, EMR, Dataproc and Databricks " +
    "each keep a part, which depends on versions and settings that no file shows. A request above the machine's size " +
    "is `unplaceable`. One that needs some of the part that may be kept gets this warning.",
  *check({ request, served, gaps, verdict }) {
    if (request.settled || gaps.length > 0 || verdict === "infeasible" || !served.some(hasMargin)) return;
    const pools = served.filter(hasWorkers);
    for (const task of request.tasks) {
      const fits = pools.map((pool) => ({ pool, result: fit(task, keeping(1, pool)) }));
      if (fits.some(({ result }) => result.kind !== "short")) continue;
      const { pool, result } = fits.find((one) => fit(task, keeping(0, one.pool)).kind !== "short") ?? {};
      const shortfall = result?.kind === "short" ? result.shortfalls[0] : undefined;
      if (!pool || shortfall?.kind !== "short") continue;
      const { need, name, at } = shortfall;
      const { origin, reserved } = pool.resources.get(name) ?? {};
      const { asked, offered } = shownAmounts(shortfall);
      yield {
        at: need.at,
        message: `${quote(request.name)} needs so much of a machine that it may never start`,
        label: `needs ${amountOf(shortfall, asked)}${need.origin ? ` (${need.origin})` : ""}`,
        related: [
          {
            at,
            message: `${reserved?.by} may leave only ${amountOf(shortfall, offered)} on a worker of pool ${quote(pool.name)} (${origin})`,
          },
        ],
        help: [askForLess(shortfall, pool) ?? [], "use a larger machine type"].flat().join(", or "),
      };
      return;
    }
  },
};
