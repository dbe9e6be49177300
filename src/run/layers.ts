// Puts what Helm and kustomize make of some files in the place of what those files say by themselves.
import { dirname } from "node:path";
import { isKustomization } from "../carriers/kustomize/detect.js";
import type { Outcome } from "../carriers/reader.js";
import { LARGEST_SIZE, TEXT_RULES } from "../sizes/index.js";
import { environmentOfPath } from "../model/environment.js";
import { isOn } from "../model/fact.js";
import type { Finding } from "../model/finding.js";
import { append, compareText } from "../model/lists.js";
import type { Layering, SourceFile } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import type { Fact } from "../model/topic.js";
import { scopeFinder } from "../scope/file-scope.js";
import type { Candidate } from "../workspace/discover.js";
import type { BuildResult, LayeredResult, ReadFile, StackResult } from "./builds.js";
import { type Cluster, layeringsOf } from "./cluster.js";
import type { FileResult, Run } from "./step.js";

const NOTHING: FileResult = { outcome: undefined, facts: [], findings: [], dependsOn: [] };
const VALUES = { kind: "helm-values" };
const KUSTOMIZE = { kind: "kustomize" };
/** What these find is a slip whether or not a template or a build makes use of it. */
const RULES_ON_ANY_LAYER = [...TEXT_RULES, "pod-settings"];

/** What the rules on a file's text need of it, where a stack takes its place. */
function isOfText(fact: Fact): boolean {
  return isOn(LARGEST_SIZE, fact) || (isOn(SUPPRESSION, fact) && TEXT_RULES.includes(fact.subject.rule ?? ""));
}

function environmentOf({ layering }: StackResult): string | undefined {
  return layering.hints.map(environmentOfPath).find(Boolean)?.id;
}

/** Returns a function that says whether a build takes a file's place. A test's or an example's takes only its own files'. */
function replacer(): (build: BuildResult, file: SourceFile) => boolean {
  const scopeOf = scopeFinder();
  return ({ by }, { projectPath }) => projectPath.startsWith(scopeOf(by).privateTo ?? "");
}

/** The builds that no other takes in. What a command or a kustomization states beats what names suggest. */
function outermost(builds: readonly BuildResult[], replaces: ReturnType<typeof replacer>): BuildResult[] {
  const inner = new Set<string>();
  for (const build of builds) {
    const layers = build.stacks.flatMap((stack) => (stack.kind === "values" || stack.template ? stack.layers : []));
    for (const file of [...build.parts, ...layers])
      if (file.path !== build.by.path && !(file.origin && /\.(tf|tofu)$/.test(file.path)) && replaces(build, file))
        inner.add(file.path);
  }
  const outer = builds.filter(({ by }) => !inner.has(by.path));
  // Where stacks call modules, one that none calls makes nothing. A printout replaces its folder, or the only one.
  const callers = outer.filter(({ terraform, parts }) => terraform === "stack" && parts.length > 0);
  const [states = [], roots] = ["state", "stack"].map((role) =>
    outer.flatMap(({ terraform, by, stacks }) => (terraform === role && stacks.length > 0 ? dirname(by.path) : [])),
  );
  const printed = states.length > 0 && new Set(roots).size === 1 ? roots : states;
  return outer
    .filter(({ terraform, by }) => terraform !== "module" || !callers.some((caller) => replaces(caller, by)))
    .filter(({ terraform, by }) => terraform !== "stack" || !printed?.includes(dirname(by.path)));
}

/** By a file of values, the environments whose overlays are laid over it. */
function overlaysOf(builds: readonly BuildResult[]): Map<string, string[]> {
  const overlays = new Map<string, string[]>();
  for (const stack of builds.flatMap(({ stacks }) => stacks)) {
    const [base, environment] = [stack.layers[stack.template ? 1 : 0], environmentOf(stack)];
    if ((stack.kind === "values" || stack.template) && base && environment) append(overlays, base.path, environment);
  }
  return overlays;
}

/** What each file of some stacks is to the run. */
function outcomesOf(stacks: readonly (readonly [StackResult, BuildResult])[]): Map<string, Outcome> {
  const outcomes = new Map<string, Outcome>();
  const offer = ({ path }: SourceFile, outcome: Outcome): void =>
    void outcomes.set(path, outcomes.get(path) ?? outcome);
  for (const [{ outcome, layering }] of stacks) if (outcome && "skipped" in outcome) offer(layering.by, outcome);
  for (const [{ outcome, kind, layers, layering, template }, { assumed, terraform }] of stacks) {
    if (!outcome || "skipped" in outcome) continue;
    if (terraform) offer(layering.by, { kind: "terraform" });
    for (const [index, layer] of layers.entries())
      offer(layer, kind === "manifest" && index > 0 ? (template ? VALUES : KUSTOMIZE) : outcome);
    if (!assumed) offer(layering.by, isKustomization(layering.by.path) ? KUSTOMIZE : { kind: "script" });
  }
  return outcomes;
}

/** `read` has the files that are anything by themselves. Each stack is added under the file that stands in for it. */
export function withLayers(
  candidates: readonly Candidate[],
  read: ReadonlyMap<ReadFile, LayeredResult>,
  run: Run,
): Map<ReadFile, FileResult> {
  const byPath = new Map(candidates.map((candidate) => [candidate.path, candidate]));
  const replaces = replacer();
  const all = [...read.values()].flatMap(({ builds }) => builds ?? []);
  const overlays = overlaysOf(all);
  const live = new Set(outermost(all, replaces));
  const stated = new Set(
    [...live].flatMap((build) =>
      build.assumed
        ? []
        : build.stacks.flatMap(({ layers }) => layers.filter((file) => replaces(build, file)).map(({ path }) => path)),
    ),
  );
  const stacks = new Map<string, readonly [StackResult, BuildResult]>();
  for (const build of all) {
    for (const stack of build.stacks) {
      const { id, home, assumption } = stack.layering;
      const holds = assumption
        ? byPath.get(home.path)?.clusters.length === 0 && !stated.has(home.path)
        : live.has(build);
      const key = `${id}\0${assumption}\0${replaces(build, home) || build.by.path}`;
      if (holds && !stacks.has(key)) stacks.set(key, [stack, build]);
    }
  }

  const isIgnored = ({ path, absolutePath }: SourceFile): boolean =>
    !byPath.has(path) && run.settings.config.isIgnored(absolutePath);
  // A file outside the run has other uses, in which its suppressions may be needed.
  const lent = (fact: Fact): Fact =>
    isOn(SUPPRESSION, fact) && !byPath.has(fact.subject.at.file.path)
      ? { ...fact, subject: { ...fact.subject, borrowed: true } }
      : fact;
  const entries: [ReadFile, FileResult][] = [];
  /** By a file, the config's clusters of the stacks that take its place. */
  const replaced = new Map<string, string[]>();
  for (const [stack, build] of stacks.values()) {
    const { layering, layers } = stack;
    const { home, by, assumption } = layering;
    const listing = [home, by, ...layers.slice(1).reverse()].map(({ path }) => byPath.get(path)?.clusters ?? []);
    const clusters = listing.find(({ length }) => length > 0) ?? [];
    for (const file of [...stack.replaces, ...(assumption ? [] : build.parts)])
      if (replaces(build, file))
        replaced.set(file.path, [...new Set([...(replaced.get(file.path) ?? []), ...clusters])]);
    // With an overlay for production, a base is seldom installed by itself.
    const isOnlyBase = assumption !== undefined && overlays.get(home.path)?.includes("prod");
    const findings = stack.findings.filter(({ at }) => !isIgnored(at.file));
    const { path, absolutePath } = home;
    const file = { path, absolutePath, selection: "walked", clusters, layering, isBase: overlays.has(path) } as const;
    entries.push([file, { ...NOTHING, findings, facts: isOnlyBase ? [] : stack.facts.map(lent) }]);
  }

  const outcomes = outcomesOf([...stacks.values()]);
  for (const candidate of candidates) {
    const own = read.get(candidate) ?? NOTHING;
    const [taken, outcome] = [replaced.get(candidate.path), outcomes.get(candidate.path)];
    const isUnknown = !own.outcome || "skipped" in own.outcome || own.outcome.kind === "unrecognized";
    // The config's clusters that list a file, and nothing that is made of it, get it as it is.
    const clusters = candidate.clusters.filter((name) => !taken?.includes(name));
    const findings = own.findings.filter(({ rule }) => RULES_ON_ANY_LAYER.includes(rule));
    const facts = own.facts.filter(isOfText);
    if (outcome && isUnknown) entries.push([candidate, { ...NOTHING, outcome, findings, facts }]);
    else if (taken && clusters.length === 0 && !isUnknown)
      entries.push([candidate, { ...NOTHING, outcome: outcome ?? own.outcome, findings, facts }]);
    else if (taken && clusters.length === 0)
      entries.push([candidate, { ...NOTHING, outcome: own.outcome, findings: own.findings, facts }]);
    else if (own !== NOTHING) entries.push([{ ...candidate, clusters, isBase: overlays.has(candidate.path) }, own]);
  }
  return new Map(entries.sort(([a], [b]) => compareText(a.path, b.path)));
}

// A base is read once for each overlay, and a fault in it is still one finding.

/** A message with its objects called as their files call them, without an overlay's prefix. */
function asWritten({ message, at }: Finding): string {
  let text = message;
  for (const [built, written] of at.file.layering?.renamed ?? [])
    text = text.replaceAll(`"${built}`, () => `"${written}`);
  return text;
}

/** A fix of a shared file must not rest on what one overlay sets. */
function withSoundFix(finding: Finding): Finding {
  const { fix, at, related = [] } = finding;
  const names = [...(at.file.layering?.renamed?.keys() ?? [])];
  const isSound = fix?.edits.every(
    (edit) =>
      [finding, ...related].every((one) => one.at.file.path === edit.at.file.path) &&
      !names.some((name) => edit.text.includes(name)),
  );
  return isSound ? finding : { ...finding, fix: undefined };
}

function lowered(finding: Finding): Finding {
  const { doubt, assumption } = finding.at.file.layering ?? {};
  const condition = assumption ?? (doubt && `but ${doubt}`);
  if (!condition || finding.severity !== "error") return finding;
  return { ...finding, severity: "warning", message: `${finding.message} (${condition})` };
}

/** Gives each finding in a shared file the environments that have it, and drops those that say the same again. */
export function foldLayers(findings: readonly Finding[], clusters: readonly Cluster[]): Finding[] {
  const named = new Map<Layering, string[]>();
  for (const cluster of clusters.filter(({ evidence }) => evidence === "environment" || evidence === "config"))
    for (const layering of layeringsOf(cluster)) append(named, layering, cluster.name ?? "");
  const layered = new Set(findings.flatMap(({ at }) => (at.file.layering ? at.file.path : [])));
  const alike = new Map<string, Finding[]>();
  const kept = findings.filter((finding) => {
    const { rule, at, severity } = finding;
    // Advice on a base by itself is about what its overlays add.
    if (at.file.layering?.assumption && severity === "warning") return false;
    if (layered.has(at.file.path))
      append(alike, `${rule} ${at.start} ${at.end} ${at.file.path}\0${asWritten(finding)}`, finding);
    return !layered.has(at.file.path);
  });
  for (const all of alike.values()) {
    const isSure = all.some(({ at }) => !at.file.layering?.doubt && !at.file.layering?.assumption);
    const isAlike = all.every(({ message }) => message === all[0]?.message);
    const placed = all.flatMap((one): Finding[] => {
      const { layering, projectPath } = one.at.file;
      const worded = { ...(layering ? withSoundFix(one) : one), message: isAlike ? one.message : asWritten(one) };
      const finding = isSure ? worded : lowered(worded);
      const names = layering && !one.clusters && !environmentOfPath(projectPath) && named.get(layering);
      return names ? names.map((name) => ({ ...finding, clusters: [name] })) : [finding];
    });
    const everywhere = placed.filter((one) => !one.clusters && !one.at.file.layering?.assumption);
    const somewhere = placed.filter((one) => one.clusters);
    kept.push(...([everywhere, somewhere, placed].find(({ length }) => length > 0) ?? []));
  }
  return kept;
}
