import { basename, dirname, join, sep } from "node:path";
import { guessBases, HELM_RELEASE, isDefaults } from "../carriers/helm/detect.js";
import { isKustomization, KUSTOMIZATION_NAMES } from "../carriers/kustomize/detect.js";
import { TERRAFORM } from "../carriers/terraform/index.js";
import { LOOKALIKE } from "../formats/topics.js";
import { isOn, POOL } from "../model/fact.js";
import { lineOf, lineSpan, type SourceFile, textOf } from "../model/source.js";
import { UNREAD_FILE } from "../rules/topics.js";
import type { Candidate, Discovered, Selection } from "../workspace/discover.js";
import type { TextSearch } from "../workspace/project-text.js";
import type { LayeredResult, ReadFile } from "./builds.js";
import type { LintOptions } from "./options.js";
import { readFile } from "./read-file.js";
import type { FileResult, Run } from "./step.js";

/** What a run keeps for the next: in an editor, or to try fixes. */
export class RunCache {
  discovered: Discovered | undefined;
  search: TextSearch | undefined;
  private readonly results = new Map<string, { readonly selection: Selection; readonly result: FileResult }>();
  /** Those that rest on other files, by their paths. */
  private readonly dependents = new Map<string, FileResult>();

  resultOf({ absolutePath, selection }: Candidate): FileResult | undefined {
    const kept = this.results.get(absolutePath);
    return kept?.selection === selection ? kept.result : undefined;
  }

  keep({ absolutePath, selection }: Candidate, result: FileResult): void {
    this.results.set(absolutePath, { selection, result });
    if (result.dependsOn.length > 0 || result.searchedFor) this.dependents.set(absolutePath, result);
  }

  /** A copy that lacks the results of some files, and of those that load them. */
  without(paths: Pick<ReadonlySet<string>, "has">): RunCache {
    const copy = Object.assign(new RunCache(), { discovered: this.discovered });
    for (const [path, kept] of this.results)
      if (!paths.has(path) && !kept.result.dependsOn.some((other) => paths.has(other))) copy.results.set(path, kept);
    return copy;
  }

  /** Drops all that rests on a file's text. */
  forget(path: string): void {
    const texts = this.search?.refresh(path) ?? [];
    this.results.delete(path);
    for (const [dependent, { dependsOn, searchedFor }] of this.dependents) {
      // The empty text is in every file.
      const isFound = searchedFor?.some((text) => !text || texts.includes(text));
      if (dependent !== path && !dependsOn.includes(path) && !isFound) continue;
      this.results.delete(dependent);
      this.dependents.delete(dependent);
    }
  }

  /** Drops all that rests on which files there are, and on those at or below a path that came or went. */
  forgetListing(path: string): void {
    const isBelow = (other: string): boolean => other === path || other.startsWith(path + sep);
    for (const known of this.results.keys()) if (isBelow(known)) this.results.delete(known);
    for (const [dependent, { dependsOn, searchedFor }] of this.dependents)
      if (searchedFor || dependsOn.some(isBelow)) this.results.delete(dependent);
    this.discovered = this.search = undefined;
  }
}

const ASSIGNMENT = /^\s*(export\s+)?\w+\s*[:?]?=/;

/** A file of variables is nothing by itself, but it has been read if a script or a Compose file of ours took it in. */
function markVariableFiles<File extends { readonly absolutePath: string }>(results: Map<File, FileResult>): void {
  let taken: Set<string> | undefined;
  for (const [file, result] of results) {
    if (!result.outcome || "kind" in result.outcome) continue;
    const at = result.facts.flatMap((fact) => (isOn(UNREAD_FILE, fact) ? fact.subject.at : []))[0];
    if (!at || at.end === 0 || !ASSIGNMENT.test(textOf(lineSpan(at.file, lineOf(at))))) continue;
    taken ??= new Set(
      [...results.values()].flatMap(({ outcome, dependsOn }) =>
        outcome && "kind" in outcome && outcome.kind === "script" ? dependsOn : [],
      ),
    );
    if (taken.has(file.absolutePath))
      results.set(file, { ...result, outcome: { kind: "script" }, facts: [], findings: [] });
  }
}

const PROGRESS_STEP = 256;

/** The names that the pools' authors chose. Those of nodes and of CPU and memory are every tool's. */
function offeredNames(results: Iterable<FileResult>): Set<string> {
  const offered = new Set<string>();
  for (const { facts } of results) {
    for (const fact of facts) {
      if (!isOn(POOL, fact) || (fact.subject.host ?? "workers") !== "workers") continue;
      for (const name of fact.subject.resources.keys()) if (!/^(cpu|memory)$/i.test(name)) offered.add(name);
    }
  }
  return offered;
}

/** The kustomization that mentions a file which was named by itself, as a commit hook names a patch. */
function findKustomization({ absolutePath, selection }: Candidate, { load }: Run): SourceFile | undefined {
  if (selection !== "named" || !/\.(ya?ml|json)$/.test(absolutePath)) return undefined;
  return [".", "..", "../.."]
    .flatMap((up) => KUSTOMIZATION_NAMES.flatMap((name) => load(join(dirname(absolutePath), up, name)) ?? []))
    .find(({ text }) => text.includes(basename(absolutePath)));
}

/** A file's own result, with what it makes of other files. */
async function readWithBuilds(candidate: Candidate, content: Buffer | undefined, run: Run): Promise<LayeredResult> {
  const own = await readFile(candidate, content, run);
  const above = findKustomization(candidate, run);
  const builds =
    above ??
    guessBases(candidate.absolutePath) ??
    (isKustomization(candidate.path) ||
      isDefaults(candidate.path) ||
      own.facts.some((fact) => isOn(HELM_RELEASE, fact) || isOn(TERRAFORM, fact)));
  return builds ? (await import("./builds.js")).withBuilds(candidate, own, above, run) : own;
}

/**
 * Reads the files, and keeps those that are anything to the run, in their order.
 * A file that may be ours is read again if it names a resource that one of the run's pools offers.
 */
export async function readFiles(
  candidates: readonly Candidate[],
  contents: ReadonlyMap<string, Buffer>,
  run: Run,
  onProgress: LintOptions["onProgress"],
  cache: RunCache | undefined,
): Promise<Map<ReadFile, FileResult>> {
  const results = new Map<ReadFile, LayeredResult>();
  let hasBuilds = false;
  const lookalikes = new Map<Candidate, readonly string[]>();
  let done = 0;
  for (const candidate of candidates) {
    if (done % PROGRESS_STEP === 0) onProgress?.(done, candidates.length);
    done++;
    if (candidate.absolutePath === run.settings.config.path) continue;
    const kept = cache?.resultOf(candidate);
    const result: LayeredResult = kept ?? (await readWithBuilds(candidate, contents.get(candidate.absolutePath), run));
    if (!kept) cache?.keep(candidate, result);
    hasBuilds ||= result.builds !== undefined;
    if (result.outcome ?? result.builds ?? result.facts.length + result.findings.length > 0)
      results.set(candidate, result);
    for (const fact of result.facts)
      if (isOn(LOOKALIKE, fact)) lookalikes.set(candidate, [...(lookalikes.get(candidate) ?? []), ...fact.subject]);
  }
  const offered = offeredNames(lookalikes.size > 0 ? results.values() : []);
  for (const [candidate, names] of lookalikes) {
    if (names.some((name) => offered.has(name)))
      results.set(
        candidate,
        await readWithBuilds(candidate, contents.get(candidate.absolutePath), { ...run, offered }),
      );
  }
  markVariableFiles(results);
  onProgress?.(candidates.length, candidates.length);
  return hasBuilds ? (await import("./layers.js")).withLayers(candidates, results, run) : results;
}
