// A run on some of a project's paths: a request that finds no workers among them gets those under the working directory.
import { dirname } from "node:path";
import type { Assessment, ScopedRequest } from "../model/assessment.js";
import { indexFacts, WITHOUT_WORKERS } from "../model/fact.js";
import type { Finding } from "../model/finding.js";
import { type Gap, idOf, type Pool } from "../model/pool.js";
import type { Request } from "../model/request.js";
import type { Span } from "../model/source.js";
import type { ScopedCluster } from "../scope/clusters.js";
import { ownerOf } from "../scope/file-scope.js";
import type { Candidate } from "../workspace/discover.js";
import { STRANDED_RULES } from "./findings.js";
import type { Judged } from "./cluster.js";
import type { Run } from "./step.js";

type IsGiven = (subject: { readonly at: Span }) => boolean;

function hasWorkers({ served, gaps, passedOver }: ScopedRequest): boolean {
  return served.length + gaps.length > 0 || passedOver !== undefined;
}

/** Whether more workers would add nothing: it has some, or its verdict does not rest on any. */
function isDecided(scoped: ScopedRequest): boolean {
  return hasWorkers(scoped) || scoped.request.settled !== undefined || scoped.evidence?.kind === "outside";
}

/** Whether a request under the working directory could get a verdict from workers that the run has not read. */
function wantsWorkers({ requests, results }: Judged): boolean {
  const undecided = requests.filter((one) => !isDecided(one)).map(({ request }) => request);
  return [...undecided, ...indexFacts(results)(WITHOUT_WORKERS)].some(({ at }) => !at.file.path.startsWith("../"));
}

/** Workers that were given with a request are the ones that it is meant for. */
function onGivenWorkers(scoped: ScopedRequest, isGiven: IsGiven): ScopedRequest {
  const [served, gaps] = [scoped.served.filter(isGiven), scoped.gaps.filter(isGiven)];
  if (served.length + gaps.length === 0) return scoped;
  const { evidence } = scoped;
  return { ...scoped, served, gaps, evidence: evidence?.kind === "nearness" ? undefined : evidence };
}

/**
 * Whether pods, or the like, would be judged only because what may be another project has workers. A directory that is
 * checked may be a project in itself, so there only everybody's workers count, such as those of `infra/nodes.yaml`.
 */
function isChanceMatch({ request, served, gaps }: ScopedRequest, isWalked: IsGiven): boolean {
  if (!request.onlyIfServed || !isWalked(request)) return false;
  const isAbove = ({ at: { file } }: Pool | Gap): boolean =>
    request.at.file.path.startsWith(ownerOf(file.path.replace(/[^/]*$/, "")));
  return !served.some(isAbove) && !gaps.some(isAbove);
}

/** A cluster with only the given requests, and only the workers that were given or serve them. */
function narrowCluster(cluster: ScopedCluster, isGiven: IsGiven): ScopedCluster {
  // A file of defaults has no request of its own where a launch takes its amounts from it.
  const isAsked = (request: Request): boolean =>
    isGiven(request) || request.tasks.some(({ needs }) => needs.some(isGiven));
  const requests = cluster.requests.filter(({ request }) => isAsked(request));
  const lists = new Set(requests.flatMap(({ served, gaps, passedOver }) => [served, gaps, passedOver?.pools ?? []]));
  const serving = new Set<Pool | Gap>([...lists].flat());
  const isKept = (workers: Pool | Gap): boolean => serving.has(workers) || isGiven(workers);
  const [pools, gaps] = [cluster.pools.filter(isKept), cluster.gaps.filter(isKept)];
  const hasGiven = pools.some(isGiven) || gaps.some(isGiven);
  return {
    ...cluster,
    pools,
    gaps,
    requests: hasGiven ? requests.map((one) => onGivenWorkers(one, isGiven)) : requests,
  };
}

/**
 * Judges the `candidates` again among all the files under the working directory, with `judgeAll`, if one of their
 * requests has no workers. `alone` is how they were judged by themselves, which stands unless such workers are found.
 */
export async function withOutsideWorkers(
  alone: Judged,
  candidates: readonly Candidate[],
  judgeAll: (run: Run) => Promise<Judged>,
  run: Run,
): Promise<Judged> {
  const { cwd, fs, vary } = run.settings;
  // The root of the file system is a container's working directory, and no project.
  if (!wantsWorkers(alone) || dirname(cwd) === cwd || fs.kindOf(cwd) !== "directory") return alone;

  const referred = [...alone.requests.map(({ request }) => request), ...alone.results.flatMap((one) => one.findings)];
  const given = new Set([...candidates, ...referred.map(({ at }) => at.file)].map(({ path }) => path));
  const isGiven: IsGiven = ({ at: { file } }) =>
    given.has(file.path) || (file.layering !== undefined && given.has(file.layering.by.path));
  const narrow = (cluster: ScopedCluster): ScopedCluster => {
    const narrowed = narrowCluster(cluster, isGiven);
    return vary?.(narrowed) ?? narrowed;
  };
  const whole: Run = { ...run, folders: { cwd, root: cwd }, settings: { ...run.settings, vary: narrow } };
  const judged = await judgeAll(whole);

  const decided = new Set(alone.requests.filter(isDecided).map(({ request }) => idOf(request)));
  const assessments = judged.clusters.flatMap((cluster) => cluster.assessments);
  const walked = new Set(candidates.filter(({ selection }) => selection === "walked").map(({ path }) => path));
  const isWalked: IsGiven = ({ at }) => walked.has(at.file.path);
  const isNew = (one: Assessment): boolean =>
    one.verdict !== "unchecked" && !decided.has(idOf(one.request)) && !isChanceMatch(one, isWalked);
  if (!assessments.some(isNew)) return alone;

  // Only given requests were judged, but the amount that strands one may be written in a file that it draws on.
  const isShown = (finding: Finding): boolean => isGiven(finding) || STRANDED_RULES.includes(finding.rule);
  return {
    ...judged,
    clusters: judged.clusters.filter((one) => one.pools.length + one.gaps.length + one.assessments.length > 0),
    results: judged.results.map((result) => ({ ...result, findings: result.findings.filter(isShown) })),
  };
}
