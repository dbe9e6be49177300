// In: options. Out: results. Joins the other folders into `lint`, `simulate`, `fix` and `export`; this file is the pipeline.
import { resolve } from "node:path";
import { LAUNCHED } from "../carriers/launches.js";
import { layoutNotes } from "../formats/worker/layout.js";
import { CAVEAT } from "../model/caveat.js";
import { UsageError } from "../model/errors.js";
import { indexFacts, NOTE, SKIPPED, WITHOUT_WORKERS } from "../model/fact.js";
import type { Finding } from "../model/finding.js";
import { compareText } from "../model/lists.js";
import type { Report, SkippedFile } from "../model/report.js";
import { inFile, lineOf, type Span } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import { listOf, quote } from "../model/wording.js";
import { withCaveats } from "../rules/runner.js";
import { UNREAD_FILE } from "../rules/topics.js";
import { type Candidate, discover } from "../workspace/discover.js";
import { DISK } from "../workspace/file-system.js";
import { fileLoader, type Loader, nameLister } from "../workspace/files.js";
import { textSearch } from "../workspace/project-text.js";
import type { BaseComparison } from "./base.js";
import type { ReadFile } from "./builds.js";
import { READ_FORMATS } from "./classify.js";
import { type Cluster, type ClusterFile, judgeClusters, type Judged } from "./cluster.js";
import { finish } from "./findings.js";
import type { LintOptions, Variation } from "./options.js";
import { withOutsideWorkers } from "./outside-workers.js";
import { readFiles, RunCache } from "./read-files.js";
import { type Settings, settingsOf } from "./settings.js";
import type { FileResult, Run, StepResult } from "./step.js";

/** All that a run has learnt, before it is turned into a report. */
export interface Analysis {
  readonly files: Report["files"];
  readonly skipped: readonly SkippedFile[];
  readonly findings: readonly Finding[];
  /** The findings before any was suppressed or turned off. */
  readonly found: readonly Finding[];
  readonly clusters: readonly Cluster[];
  /** If the options ask for them. */
  readonly shownClusters?: Report["clusters"];
  readonly notes: readonly string[];
  /** The hosts whose jobs would be requests if their nodes were known. */
  readonly missingHosts: readonly string[];
  /** How many of the skipped files and places hold resource settings. */
  readonly unread: number;
  readonly cwd: string;
  readonly load: Loader;
  readonly comparison?: BaseComparison;
  /** Lints again with these contents. It reads only their files and those that rest on them, and `onInput` sees that. */
  readonly relint: (contents: ReadonlyMap<string, Buffer>, onInput: Run["onInput"]) => Promise<Analysis>;
}

export const STDIN_NAME = "<stdin>";

function nothingToCheck(targets: readonly string[], skipped: readonly SkippedFile[]): UsageError {
  const [first] = skipped;
  const why = first
    ? `${first.path} was skipped: ${first.reason}`
    : `${listOf(targets, "and", 4)} holds no worker, request or engine file`;
  return new UsageError(`nothing to check: ${why} (--allow-empty accepts this)`);
}

/** The paths of the requests that got a verdict, and of the pools that they were compared with. */
function comparedFiles(clusters: readonly Cluster[]): Set<string> {
  const compared = new Set<string>();
  for (const { assessments } of clusters) {
    const placed = assessments.filter(({ verdict }) => verdict === "feasible" || verdict === "infeasible");
    for (const { request } of placed) compared.add(request.at.file.path);
    for (const served of new Set(placed.map((one) => one.served)))
      for (const { at } of served) compared.add(at.file.path);
    for (const gaps of new Set(placed.map((one) => one.gaps))) for (const { at } of gaps) compared.add(at.file.path);
  }
  return compared;
}

/** A place is listed once, however many commands or layers lead to it. */
function listPlaces(places: readonly { readonly at: Span; readonly reason: string }[]): SkippedFile[] {
  const listed = places.map(({ at, reason }) => ({ path: inFile(at).file.path, line: lineOf(at), reason }));
  return [...new Map(listed.map((place) => [`${place.path}:${place.line}`, place])).values()];
}

function compareSkipped(a: SkippedFile, b: SkippedFile): number {
  return compareText(a.path, b.path) || (a.line ?? 0) - (b.line ?? 0);
}

interface Outcomes {
  readonly files: Report["files"][number][];
  readonly left: SkippedFile[];
  /** Those that say anything, and their results in the same order. */
  readonly read: ClusterFile[];
  readonly results: StepResult[];
}

function byOutcome(all: ReadonlyMap<ReadFile, FileResult>): Outcomes {
  const { files, left, read, results }: Outcomes = { files: [], left: [], read: [], results: [] };
  all.forEach((result, { path, absolutePath, clusters, layering, isBase }) => {
    const { outcome, facts, findings } = result;
    if (outcome && "kind" in outcome) files.push({ path, kind: outcome.kind });
    else if (outcome) left.push({ path, reason: outcome.skipped });
    if (facts.length + findings.length === 0) return;
    results.push(result);
    read.push({ path, absolutePath, clusters, layering, isBase, facts, outcome });
  });
  return { files, left, read, results };
}

/** Data files that launch nothing have no place in the graph. */
function mayBeLinked({ path }: ReadFile, facts: FileResult["facts"]): boolean {
  return !/\.(json|ya?ml|conf|cfg|toml|xml)$/.test(path) || facts.some(({ topic }) => topic === LAUNCHED);
}

/** Files → pools and requests → findings and verdicts. */
export async function analyseFiles(
  targets: readonly string[],
  settings: Settings & Pick<Run, "onInput"> & { readonly cache?: RunCache },
  options: Pick<LintOptions, "stdin" | "onProgress" | "allowEmpty" | "cluster" | "showClusters">,
  replaced: ReadonlyMap<string, Buffer>,
): Promise<Analysis> {
  const { cwd, config, fs, onInput, cache = new RunCache() } = settings;
  const { stdin, onProgress } = options;
  const stdinPath = stdin && resolve(cwd, stdin.filename ?? STDIN_NAME);
  const contents = new Map(replaced);
  if (stdinPath && !contents.has(stdinPath)) contents.set(stdinPath, Buffer.from(stdin.content));
  const discovery = { cwd, config, fs, extensions: READ_FORMATS };
  const discovered = cache.discovered ?? (await discover(targets, stdinPath, discovery));
  const { candidates, notes, unmatched, root } = discovered;

  const folders = { cwd, root };
  const load = fileLoader(fs, folders, contents);
  const search = cache.search ?? textSearch(fs, folders, config, contents);
  Object.assign(cache, { discovered, search });
  const run: Run = { settings, folders, fs, load, namesNear: nameLister(fs), search, onInput };
  const readAll = async (all: readonly Candidate[], within: Run): Promise<Outcomes & { readonly joined: Run }> => {
    const each = await readFiles(all, contents, within, onProgress, cache);
    const hasPrograms = [...each].some(([file, { facts }]) => facts.length > 0 && mayBeLinked(file, facts));
    const linked = hasPrograms
      ? await (await import("./graph.js")).followLaunches(each, all, cache, within)
      : undefined;
    return { ...byOutcome(linked?.results ?? each), joined: { ...within, graph: linked?.graph } };
  };
  const { results, read, files, left, joined } = await readAll(candidates, run);
  const skipped = discovered.skipped.concat(left).sort(compareSkipped);
  if (config.customRequests.length > 0) {
    const listProject = async (): Promise<readonly Candidate[]> =>
      (await discover([config.directory], undefined, discovery)).candidates;
    results.push(await (await import("./custom-requests.js")).checkCustomPaths(candidates, listProject, run));
  }
  const named = candidates.some(({ selection }) => selection === "named");
  if (files.length + config.customRequests.length === 0 && !options.allowEmpty && !named)
    throw nothingToCheck(targets, skipped);

  const judgeAll = async (whole: Run): Promise<Judged> => {
    const all = (await discover([...targets, "."], stdinPath, discovery)).candidates;
    const wider = { ...whole, load: fileLoader(fs, whole.folders, contents) };
    const outcomes = await readAll(all, wider);
    return judgeClusters(outcomes.read, unmatched, outcomes.joined);
  };
  const alone = await judgeClusters(read, unmatched, joined);
  const isPart = !targets.some((target) => resolve(cwd, target) === cwd);
  const judged = isPart && !settings.asked ? await withOutsideWorkers(alone, candidates, judgeAll, run) : alone;
  const { clusters } = judged;
  const chosen =
    options.cluster === undefined
      ? undefined
      : (await import("./cluster-report.js")).chooseCluster(options.cluster, judged, candidates);
  const shown = <Listed extends { readonly path: string }>(list: readonly Listed[]): readonly Listed[] =>
    chosen ? list.filter(({ path }) => chosen.hasFile(path)) : list;
  const steps = results.concat(judged.results);
  const facts = indexFacts(steps);
  const each = steps.flatMap(({ findings }) => findings);
  const isLayered = each.some(({ at }) => at.file.layering);
  const found = isLayered ? (await import("./layers.js")).foldLayers(each, clusters) : each;
  const compared = comparedFiles(facts(SUPPRESSION).length > 0 ? clusters : []);
  const reported = await finish(
    withCaveats(found, facts(CAVEAT)),
    facts(SUPPRESSION),
    ({ path }) => compared.has(path),
    chosen?.hasFinding ?? (() => true),
    run,
  );
  let { findings } = reported;
  if (!onInput && findings.some(({ fix, rename }) => fix ?? rename)) {
    const { withFixes } = await import("./fixes/offer.js");
    findings = withFixes(findings, { files, found, facts, clusters, search });
  }
  const places = shown(listPlaces(facts(SKIPPED)));
  const kept = chosen ? [chosen.cluster] : clusters;
  return {
    files: shown(files),
    skipped: [...shown(skipped), ...places].sort(compareSkipped),
    clusters: kept,
    shownClusters: options.showClusters ? kept.map((await import("./cluster-report.js")).reportCluster) : undefined,
    findings,
    found,
    notes: [...new Set([...reported.notes, ...notes, ...facts(NOTE), ...layoutNotes(facts)])],
    missingHosts: facts(WITHOUT_WORKERS).flatMap(({ host }) => host ?? []),
    unread: shown(facts(UNREAD_FILE).map(({ at }) => at.file)).length + places.length,
    cwd,
    load,
    relint: (changed, listener) =>
      analyseFiles(
        targets,
        { ...settings, onInput: listener, cache: cache.without(changed) },
        { stdin, allowEmpty: true },
        new Map([...contents, ...changed]),
      ),
  };
}

/** Analyses what the options select. `replaced` holds contents to use in place of those on disk. */
export async function analyse(
  options: LintOptions,
  replaced: ReadonlyMap<string, Buffer> = new Map(),
  vary?: Variation,
): Promise<Analysis> {
  const settings = { ...(await settingsOf(options)), vary };
  const given = options.paths?.length ? options.paths : options.stdin ? [] : ["."];
  const isUntracked = (path: string): boolean => !settings.fs.kindOf(path) && DISK.kindOf(path) !== undefined;
  const untracked = options.tracked ? given.filter((target) => isUntracked(resolve(settings.cwd, target))) : [];
  const targets = given.filter((target) => !untracked.includes(target));
  const notes = untracked.map((target) => `${quote(target)} was left out, since git does not track it`);
  if (targets.length === 0 && notes[0] && !options.stdin && !options.allowEmpty)
    throw new UsageError(`nothing to check: ${notes[0]}`);
  const analysed = await analyseFiles(targets, settings, options, replaced);
  const isBroken = analysed.findings.some(({ severity }) => severity === "error");
  if (settings.asked && !isBroken && analysed.clusters.every(({ assessments }) => assessments.length === 0))
    throw new UsageError("--request has nothing to be judged on: give a worker file, or what a cluster prints");
  const analysis = { ...analysed, notes: [...notes, ...analysed.notes] };
  if (options.base === undefined) return analysis;
  const { compareWithBase } = await import("./base.js");
  const compared = options.stdin?.filename === undefined ? targets : [...targets, options.stdin.filename];
  const analyseBase = (paths: readonly string[], then: Settings): Promise<Analysis> =>
    analyseFiles(paths, then, { allowEmpty: true }, new Map());
  return { ...analysis, ...(await compareWithBase(options.base, compared, analysis, settings, analyseBase)) };
}
