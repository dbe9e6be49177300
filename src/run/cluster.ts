import { join } from "node:path";
import { NAMED } from "../formats/topics.js";
import { CROSS_FILE_RULE_IDS } from "../generated/rule-index.js";
import { type Assessment, isStranded, type ScopedRequest } from "../model/assessment.js";
import { BASE, environmentId, environmentOfPath } from "../model/environment.js";
import { type FactIndex, indexFacts, isOn, POOL } from "../model/fact.js";
import type { Finding } from "../model/finding.js";
import { append, memoized } from "../model/lists.js";
import { idOf } from "../model/pool.js";
import { UNNAMED_CLUSTER } from "../model/report.js";
import { homeOf, type Layering, type Span } from "../model/source.js";
import type { Fact } from "../model/topic.js";
import { PROJECT } from "../rules/topics.js";
import { inferClusters, type ScopedCluster, statedCluster } from "../scope/clusters.js";
import {
  ancestorsOf,
  type FileScope,
  type InScope,
  layeredScope,
  scopeFinder,
  subjectFolder,
} from "../scope/file-scope.js";
import { withoutChanceEnvironments } from "../scope/variants.js";
import type { ClusterPattern } from "../workspace/config.js";
import { displayPath } from "../workspace/files.js";
import type { ReadFile } from "./builds.js";
import { PLUGINS } from "./plugins.js";
import { type Resolved, resolveFiles, type ScopedFile } from "./resolve.js";
import { type FileResult, Recording, type Run, runSteps, type StepResult } from "./step.js";

/** Pools, and the requests that run on them. Each list is in the order of its files and lines. */
export interface Cluster extends Omit<ScopedCluster, "requests"> {
  readonly assessments: readonly Assessment[];
}

/** A file that was read, with what it says. */
export interface ClusterFile extends Omit<ReadFile, "selection"> {
  readonly facts: readonly Fact[];
  readonly outcome?: FileResult["outcome"];
}

interface Reviewed {
  readonly clusters: readonly Cluster[];
  /** With those that get no assessment unless some pool serves them. */
  readonly requests: readonly ScopedRequest[];
  /** What joining the files adds to their own facts and findings. */
  readonly results: readonly StepResult[];
}

export interface Judged extends Reviewed {
  /** By path, what the paths say of the files whose clusters are inferred. */
  readonly scopes: ReadonlyMap<string, FileScope>;
}

/** The stacks of layers that a cluster's pools, gaps and requests are made of. */
export function layeringsOf({ pools, gaps, assessments }: Cluster): Set<Layering> {
  return new Set(
    [...pools, ...gaps, ...assessments.map(({ request }) => request)].flatMap(({ at }) => at.file.layering ?? []),
  );
}

const REVIEW_STEPS = PLUGINS.flatMap(({ review }) => review ?? []);

/** A rule that compares files says in which cluster it did. */
function inCluster(finding: Finding, name: string | undefined, always = false): Finding {
  const compares = always || CROSS_FILE_RULE_IDS.includes(finding.rule);
  return name !== undefined && compares ? { ...finding, clusters: [name] } : finding;
}

/** Marks the inferred cluster whose name the config has given to another. */
const UNLISTED = "-unlisted";

function isProduction(name: string): boolean {
  return environmentId(name.replace(UNLISTED, "")) === "prod";
}

/** Tells each request that fails in some clusters which others can or may run it, and whether it fails in production. */
function compared(clusters: readonly Cluster[]): readonly Cluster[] {
  if (clusters.length < 2 || !clusters.some(({ assessments }) => assessments.some(isStranded))) return clusters;
  const hopeful = new Map<string, NonNullable<Assessment["elsewhere"]>[number][]>();
  const missingProduction = new Set<string>();
  for (const { name = UNNAMED_CLUSTER, assessments } of clusters) {
    for (const assessment of assessments) {
      const { request, verdict } = assessment;
      if (isStranded(assessment)) {
        if (isProduction(name) && !assessment.distant) missingProduction.add(idOf(request));
      } else if (verdict === "feasible" || verdict === "unknown")
        append(hopeful, idOf(request), { cluster: name, verdict });
    }
  }
  const withOthers = (one: Assessment, name = UNNAMED_CLUSTER): Assessment => {
    // That another launch of a program fits is no excuse for this one, unless they are in different environments.
    if (!isStranded(one) || (one.evidence?.kind === "link" && !environmentOfPath(`${name}/`))) return one;
    const id = idOf(one.request);
    const elsewhere = hopeful.get(id)?.filter(({ cluster }) => cluster !== name);
    return {
      ...one,
      elsewhere: elsewhere?.length ? elsewhere : undefined,
      missesProduction: missingProduction.has(id),
    };
  };
  return clusters.map((cluster) => ({
    ...cluster,
    assessments: cluster.assessments.map((one) => withOthers(one, cluster.name)),
  }));
}

function isTogether(name: string | undefined, { settings }: Run): boolean {
  return settings.config.clusters.some((cluster) => cluster.together && cluster.name === name);
}

async function assessed({ requests, ...cluster }: ScopedCluster, run: Run): Promise<Cluster> {
  if (requests.length === 0) return { ...cluster, assessments: [] };
  const { assessScoped } = await import("../placement/assess.js");
  const bound = isTogether(cluster.name, run)
    ? requests.map((scoped) => ({ ...scoped, request: { ...scoped.request, independent: false } }))
    : requests;
  return { ...cluster, assessments: await assessScoped(bound) };
}

/** Gives each request its verdict, and runs the rules that need the verdicts. */
async function judge(
  scoped: readonly ScopedCluster[],
  files: readonly ScopedFile[],
  resolved: Resolved,
  run: Run,
): Promise<Reviewed> {
  const each: Cluster[] = [];
  const scopes = files.map(({ scope }) => scope);
  const asked = run.settings.asked && (await (await import("./asked.js")).withAskedRequests(scoped, scopes, run));
  for (const cluster of asked ?? scoped) each.push(await assessed(run.settings.vary?.(cluster) ?? cluster, run));
  const clusters = compared(each);
  const factsFor = memoized((id: string | undefined): FactIndex => {
    // Where layers make a subject for each environment, a review that looks it up finds its own last.
    const steps = resolved.results.toSorted((a, b) => Number(a.environment === id) - Number(b.environment === id));
    return indexFacts([...files, ...steps.map(({ result }) => result)]);
  });
  const environments = new Set(resolved.results.map(({ environment }) => environment));
  const results: StepResult[] = resolved.results.map(({ result }) => ({ ...result, findings: [] }));
  for (const { name, pools, gaps, assessments } of clusters) {
    if (assessments.length === 0) continue;
    const id = environmentId(name ?? "");
    const extra = { pools, gaps, assessments, together: isTogether(name, run) };
    const known = factsFor(environments.has(id) ? id : undefined);
    for (const result of await runSteps(
      REVIEW_STEPS,
      known,
      (step, facts) => Object.assign(step, extra, { facts }),
      run,
    ))
      results.push({ ...result, findings: result.findings.map((finding) => inCluster(finding, name)) });
  }
  return { clusters, requests: scoped.flatMap(({ requests }) => requests), results };
}

function withFindings(judged: Reviewed, findings: readonly Finding[]): Reviewed {
  return { ...judged, results: [...judged.results, { facts: [], findings, dependsOn: [] }] };
}

async function judgeStated(name: string, read: readonly ClusterFile[], run: Run): Promise<Reviewed> {
  const files = read.map(({ path, facts }) => ({ scope: { path, folder: "" }, facts }));
  const resolved = await resolveFiles(files, ({ file }) => ({ path: homeOf(file).path, folder: "" }), run);
  const judged = await judge([statedCluster(name, resolved)], files, resolved, run);
  return withFindings(
    judged,
    resolved.findings.map(({ subject }) => inCluster(subject, name)),
  );
}

/** A file of defaults describes a cluster as much as a job, and so does one that starts workers. */
function isJob({ path, facts }: ClusterFile): boolean {
  const asks = facts.some(({ topic }) => topic.asks);
  return asks && !/\.(conf|properties|cfg)$/.test(path) && !facts.some(({ topic }) => topic === POOL);
}

/** A list of Kubernetes nodes is of one kind with the files that provision them, and only it says what runs there. */
function isOwnFormat({ outcome, facts }: ClusterFile): boolean {
  const kind = outcome && "kind" in outcome ? outcome.kind : "";
  return /^(worker|request)$|-printout$/.test(kind) || facts.some((fact) => isOn(POOL, fact) && fact.subject.busy);
}

async function judgeInferred(read: readonly ClusterFile[], listed: Map<string, string[]>, run: Run): Promise<Judged> {
  // The config's lists bring in files from outside the checked directory, and are written from the config's.
  const { directory } = run.settings.config;
  const root =
    listed.size > 0 && !displayPath(directory, run.folders.root).startsWith("..") ? directory : run.folders.root;
  const bases = new Set(read.filter(({ isBase }) => isBase).map(({ path }) => path));
  const find = scopeFinder(memoized((folder) => run.fs.kindOf(join(root, folder, "LICENSE")) === "file"));
  const byPath = ({ path, absolutePath }: Pick<ClusterFile, "path" | "absolutePath">): FileScope =>
    find({ path, projectPath: root === run.folders.cwd ? path : displayPath(root, absolutePath) });
  const ownFormat = new Set(read.filter(isOwnFormat).map(({ path }) => path));
  const jobFolders = new Set(read.filter(isJob).map((file) => byPath(file.layering?.home ?? file).folder));
  const withJobs = new Set([...jobFolders].flatMap(ancestorsOf));
  const isClaimed = memoized((folder: string) => withJobs.has(subjectFolder(folder)));
  const scopeOfFile: typeof byPath = (file) => {
    const scope = byPath(file);
    const environment = scope.environment ?? (bases.has(file.path) ? BASE : undefined);
    return { ...scope, environment, isOwnFormat: ownFormat.has(file.path), isClaimed: isClaimed(scope.folder) };
  };
  const scopeOfLayers = memoized(({ home, by, hints }: Layering) =>
    layeredScope(scopeOfFile(home), scopeOfFile(by), hints),
  );
  const files = read.map((file) => ({
    scope: file.layering ? scopeOfLayers(file.layering) : scopeOfFile(file),
    facts: file.facts,
  }));
  const scopes = new Map<string, FileScope>();
  for (const { scope } of files) if (!scope.layered) scopes.set(scope.path, scope);
  const scopeOf = ({ file }: Span): FileScope =>
    file.layering ? scopeOfLayers(file.layering) : (scopes.get(file.path) ?? scopeOfFile(file));
  const resolved = await resolveFiles(files, scopeOf, run);
  const taken = new Set(run.settings.config.clusters.flatMap(({ name, infer }) => (infer ? [] : name)));
  const scoped = inferClusters(withoutChanceEnvironments(resolved), listed, run.graph).map((cluster) =>
    cluster.name !== undefined && taken.has(cluster.name) ? { ...cluster, name: cluster.name + UNLISTED } : cluster,
  );
  const names = new Map(scoped.map(({ name }) => [environmentId(name ?? ""), name]));
  const placed = ({ subject, scope: { environment, layered } }: InScope<Finding>): Finding => {
    // That a file of no environment is used in one is an inference, unless a file of that one has a part in the fault.
    const isSure =
      !layered ||
      scopeOf(subject.at).layered ||
      subject.related?.some(({ at }) => scopeOf(at).environment?.id === environment?.id);
    return inCluster(
      isSure ? subject : { ...subject, severity: "warning" },
      environment && names.get(environment.id),
      layered,
    );
  };
  return { ...withFindings(await judge(scoped, files, resolved, run), resolved.findings.map(placed)), scopes };
}

/** Joins what the files say, works out the clusters that the config does not state, and judges each. */
export async function judgeClusters(
  read: readonly ClusterFile[],
  unmatched: readonly ClusterPattern[],
  run: Run,
): Promise<Judged> {
  const loose = new Set(run.settings.config.clusters.flatMap(({ name, infer }) => (infer ? name : [])));
  const stated = new Map<string, ClusterFile[]>();
  const listed = new Map<string, string[]>();
  for (const file of read) {
    for (const name of file.clusters) {
      if (!loose.has(name)) append(stated, name, file);
      else if (!listed.get(file.path)?.includes(name)) append(listed, file.path, name);
    }
  }
  const rest = read.filter(({ path, clusters }) => clusters.length === 0 || listed.has(path));
  const inferred = await judgeInferred(rest, listed, run);
  const parts: Reviewed[] = [inferred];
  for (const [name, files] of stated) parts.push(await judgeStated(name, files, run));
  const clusters = parts.flatMap((part) => part.clusters);
  const step = new Recording(run);
  const hasNamesToCompare = clusters.some(({ pools, assessments }) => pools.length > 1 || assessments.length > 0);
  if (hasNamesToCompare || unmatched.length > 0)
    step.record(PROJECT, { clusters, unmatched, named: indexFacts(read)(NAMED) });
  return {
    clusters,
    requests: parts.flatMap(({ requests }) => requests),
    results: [...parts.flatMap(({ results }) => results), await step.finish()],
    scopes: inferred.scopes,
  };
}
