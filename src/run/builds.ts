// Reads what a kustomization, an overlay of values or a script's `helm` commands make of other files.
import { buildOverlay, buildRelease } from "../carriers/helm/build.js";
import { HELM_RELEASE } from "../carriers/helm/detect.js";
import { buildKustomization } from "../carriers/kustomize/build.js";
import { isKustomization } from "../carriers/kustomize/detect.js";
import type { Outcome } from "../carriers/reader.js";
import { type Build, type BuildContext, parseLayer, type Stack } from "../carriers/stack.js";
import { TERRAFORM } from "../carriers/terraform/index.js";
import { DUPLICATE_KEYS, SYNTAX_FAULT } from "../carriers/topics.js";
import { indexFacts, SKIPPED } from "../model/fact.js";
import type { Finding } from "../model/finding.js";
import { memoized } from "../model/lists.js";
import { inFile, type Layering, type SourceFile, type Span, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import { UNREAD_FILE } from "../rules/topics.js";
import { suppressionsIn } from "../syntax/suppressions.js";
import { isTemplate } from "../syntax/template.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import type { Candidate } from "../workspace/discover.js";
import { displayPath } from "../workspace/files.js";
import { walkDirectory } from "../workspace/walk.js";
import { isWanted, matchReaders } from "./classify.js";
import { type FileResult, Recording, type Run, type StepResult } from "./step.js";
import { unwrap } from "./unwrap.js";

export interface StackResult extends StepResult, Pick<Stack, "kind" | "layers" | "replaces" | "template"> {
  readonly layering: Layering;
  readonly outcome: Outcome;
}

export interface BuildResult extends Omit<Build, "stacks"> {
  /** Those that are anything to the run. */
  readonly stacks: readonly StackResult[];
}

export interface LayeredResult extends FileResult {
  readonly builds?: readonly BuildResult[];
}

/** A file, or a stack of layers under the file that stands in for it. */
export interface ReadFile extends Candidate {
  readonly layering?: Layering;
  /** Some environments' overlays are laid over it. */
  readonly isBase?: boolean;
}

/** A base is looked at once, however many overlays it has. */
const isWantedManifest = memoized((file: SourceFile) => isWanted(file, "manifest"));

/** Whether a fix would rewrite a step of a path, where a key is spelt in another way. */
function rewritesPath({ fix }: Finding, { paths }: Stack): boolean {
  const spans = paths.map(inFile);
  return !!fix?.edits.some(({ at }) =>
    spans.some(({ file, start, end }) => file.path === at.file.path && at.start <= end && start <= at.end),
  );
}

/** Whether the key that an action of a template fills, or its own text, has to do with resources. */
function bearsOnResources({ file, start, end }: Span): boolean {
  const key = /[^\n]*\s*$/.exec(file.text.slice(Math.max(0, start - 200), start))?.[0] ?? "";
  const text = key + file.text.slice(start, end);
  return RESOURCE_WORDS.test(text) && !/name|label|image|annotation/i.test(text);
}

const RESOURCE_WORDS =
  /\b(cpu|cores|mem|gpu|resources|replica|instances|nodeSelector|tolerat|affin|sparkConf|worker|executor)/i;

async function readStack(stack: Stack, walked: boolean, run: Run): Promise<StackResult | undefined> {
  const { kind, layering, layers, replaces, file, documents, duplicates, template } = stack;
  const step = new Recording(run);
  const yaml = { ...parseYaml({ ...file, text: "" }), documents, duplicates };
  const source = { file, format: "yaml", walked };
  const parsed = new Map(template ? [] : [[parseYaml, yaml]]);
  let outcome = await unwrap(source, step, run.settings.daskLayout, matchReaders(source, kind), parsed);
  if (outcome) {
    const faults = layers.flatMap((layer) =>
      isTemplate(layer) || layer.origin ? [] : (parseLayer(layer).fault ?? []),
    );
    for (const fault of faults) step.record(SYNTAX_FAULT, fault);
    if (layering.doubt && faults.length === 0) outcome = { skipped: layering.doubt };
    if (template) {
      const { reason } = template;
      const at = template.left.find(bearsOnResources);
      if ("skipped" in outcome) outcome = { skipped: layering.doubt ?? reason };
      else if (at) step.record(SKIPPED, { at, reason });
    }
    if ("skipped" in outcome)
      step.record(UNREAD_FILE, { at: spanOf(layering.by, 0), reason: outcome.skipped, isWholeFile: true });
    for (const patch of kind === "manifest" && !template ? layers.slice(1) : [])
      if (!isKustomization(patch.path)) step.record(DUPLICATE_KEYS, parseLayer(patch).duplicates);
    const paths = new Set([...layers, ...documents.map((one) => one.file), layering.by].map((one) => one.absolutePath));
    for (const layer of Array.from(paths, (path) => run.load(path))) {
      if (!layer?.text.includes("resource-lint-disable-")) continue;
      for (const suppression of suppressionsIn(layer)) step.record(SUPPRESSION, suppression);
    }
  }
  const result = await step.finish();
  if (!outcome && documents.length > 0 && (kind !== "manifest" || result.facts.length === 0)) return undefined;
  // A value of a chart may have other uses than the one that is at fault.
  const findings = result.findings.map((one) =>
    template || rewritesPath(one, stack) ? { ...one, fix: undefined } : one,
  );
  return { ...result, findings, outcome, kind, layering, layers, replaces, template };
}

function listFolder(folder: string, depth: number, { fs }: Run): string[] {
  const paths: string[] = [];
  const visit = (path: string): void => void paths.push(displayPath(folder, path));
  const walk = { fs, depth, visit, wants: () => true, isIgnored: () => false, gitignore: false, skip() {} };
  if (fs.kindOf(folder) === "directory") walkDirectory(folder, walk);
  return paths.sort();
}

/** Adds to a file's result. `kustomization` names the file, which may be one of its patches. */
export async function withBuilds(
  { absolutePath, selection }: Candidate,
  own: FileResult,
  kustomization: SourceFile | undefined,
  run: Run,
): Promise<LayeredResult> {
  const dependsOn = new Set(own.dependsOn);
  const searchedFor = [...(own.searchedFor ?? [])];
  const context: BuildContext = {
    load: (path) => (dependsOn.add(path), run.load(path)),
    isWanted: (file, kind) => (kind === "manifest" ? isWantedManifest(file) : isWanted(file, kind)),
    list: (folder, depth) => listFolder(folder, depth, run),
    search: (text) => run.search.holding(text),
  };
  const [isPrinted] = indexFacts([own])(TERRAFORM);
  const terraform = isPrinted !== undefined && (await import("../carriers/terraform/build.js"));
  // Terraform's files share what they load, so a change to any file at all bears on each.
  if (terraform) searchedFor.push("");
  const file = run.load(absolutePath);
  const patched = kustomization && buildKustomization(kustomization, context);
  const made = [
    file && terraform ? await terraform.buildTerraform(file, isPrinted, context, run.load) : undefined,
    ...indexFacts([own])(HELM_RELEASE).map((release) => buildRelease(release, context)),
    file && (isKustomization(file.path) ? buildKustomization : buildOverlay)(file, context),
    file && patched?.parts.includes(file) ? patched : undefined,
  ];
  const builds: BuildResult[] = [];
  for (const build of made.filter((one) => one !== undefined)) {
    const stacks: StackResult[] = [];
    // The values of a chart that an engine knows say all that its templates would.
    let isKnownChart =
      build.assumed === true &&
      own.outcome !== undefined &&
      "kind" in own.outcome &&
      own.outcome.kind === "helm-values";
    for (const stack of build.stacks) {
      if (stack.template && isKnownChart) continue;
      // Naming a script or a kustomization says nothing of the files that it names.
      const isNamed = selection !== "walked" && stack.kind === "values" && build.assumed === true;
      const result = await readStack(stack, !isNamed, run);
      if (result) stacks.push(result);
      isKnownChart ||= stack.kind === "values" && result?.outcome !== undefined && "kind" in result.outcome;
      for (const path of result?.dependsOn ?? []) dependsOn.add(path);
      searchedFor.push(...(result?.searchedFor ?? []));
    }
    if (stacks.length > 0 || build.terraform) builds.push({ ...build, stacks });
  }
  return {
    ...own,
    builds: builds.length > 0 ? builds : undefined,
    dependsOn: [...dependsOn],
    searchedFor: searchedFor.length > 0 ? searchedFor : undefined,
  };
}
