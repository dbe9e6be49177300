// Lays values over each other as Helm does.
import { dirname, posix, resolve } from "node:path";
import { environmentOfPath } from "../../model/environment.js";
import { inFile, type Layering, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { embeddedFile, spanIn } from "../../model/word.js";
import { pathAt, withValue } from "../../syntax/edit.js";
import { isTemplate } from "../../syntax/template.js";
import { marginKeys } from "../../syntax/yaml/parse.js";
import { merge } from "../../value/merge.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  scalarValue,
  stringAt,
  treeOf,
} from "../../value/node.js";
import { kindPattern } from "../kubernetes/detect.js";
import { WORKLOADS } from "../kubernetes/workloads.js";
import { type Build, type BuildContext, parseLayer, type Stack, stackOf } from "../stack.js";
import { fillTemplate } from "./chart.js";
import { type Assignment, describeRendering, guessBases, isDefaults, type Release } from "./detect.js";

/** Mappings merge, and all else is replaced. A null takes a key out of the chart's own values. */
function laidOver(under: Node | undefined, over: Node, isChart: boolean): Node {
  const effect = (value: Node, path: readonly string[]): "delete" | undefined =>
    isChart && scalarValue(value) === null && entryAt(under, ...path) ? "delete" : undefined;
  return merge(under, over, { effect }) ?? over;
}

/** Whether what is on the way to a key is a mapping, and on the way to an index a list, if it is there at all. */
function canHold(node: Node | undefined, [step, ...rest]: Assignment["path"]): boolean {
  if (!node || !step) return true;
  if (typeof step.value === "number") return node.kind === "sequence";
  return node.kind === "mapping" && canHold(entryAt(node, String(step.value))?.value, rest);
}

function valuesIn(file: SourceFile): Node | undefined {
  const [document] = parseLayer(file).documents;
  return document?.kind === "mapping" ? document : undefined;
}

function beside(file: SourceFile, path: string, context: BuildContext): SourceFile | undefined {
  return context.load(resolve(dirname(file.absolutePath), path));
}

/** The file that an overlay's name points to, if it is there. */
function findBase(overlay: SourceFile, context: BuildContext): SourceFile | undefined {
  const { paths = [], plain } = guessBases(overlay.absolutePath) ?? {};
  const keys = marginKeys(overlay);
  if (keys.includes("kind")) return undefined;
  const isChart = paths.length > 0 && beside(overlay, "Chart.yaml", context) !== undefined;
  for (const path of paths) {
    const base = isChart && path.startsWith("../") ? undefined : beside(overlay, path, context);
    if (base) return plain || marginKeys(base).some((key) => keys.includes(key)) ? base : undefined;
  }
  return undefined;
}

/** All that an overlay is laid over, the lowest first: `values.yaml`, and then `values-common.yaml`. */
function basesUnder(overlay: SourceFile | undefined, context: BuildContext, depth = 3): SourceFile[] {
  const base = overlay && depth > 0 ? findBase(overlay, context) : undefined;
  return base ? [...basesUnder(base, context, depth - 1), base] : [];
}

/** The keys that are set, as YAML would spell them, since readers detect their own by its text. */
function spellKeys({ path, value }: Assignment): string {
  const lines = path.map((step, depth) => `${"  ".repeat(depth)}${String(step.value)}:`);
  return `${lines.join("\n")} ${JSON.stringify(scalarValue(value) ?? entriesOf(value).map(({ name }) => name))}`;
}

function whyUnread(layers: readonly SourceFile[]): string | undefined {
  const unread = layers.find((file) => parseLayer(file).fault);
  return unread && `${unread.path} ${isTemplate(unread) ? "is an unrendered template" : "does not parse"}`;
}

/** Says which release this is. Two commands that differ only in such values as an image's tag install the same. */
function identifyRelease(layers: readonly SourceFile[], { assignments, names }: Release, script: SourceFile): string {
  const sets = assignments.map(spellKeys).filter((text) => !/image|tag|version|secret|token|password/i.test(text));
  const environment = [...layers.map(({ projectPath }) => projectPath).reverse(), ...names, script.projectPath]
    .map(environmentOfPath)
    .find(Boolean);
  return JSON.stringify([layers.map(({ path }) => path), sets, environment?.id]);
}

/** A chart or one of its subcharts, with its templates of ours. */
interface Chart {
  readonly name: string | undefined;
  /** Its own `values.yaml`, if it has one. */
  readonly defaults: SourceFile | undefined;
  readonly templates: readonly SourceFile[];
  /** Of a subchart: the paths of its parent's values, of which the first that is a boolean turns it on or off. */
  readonly conditions: readonly string[];
  readonly subcharts: readonly Chart[];
}

const MOST_CHART_LEVELS = 4;

const WORKLOAD = kindPattern(WORKLOADS.keys());

/** Whether some values could make any workload ours, as a GPU or an engine's command among them does. */
function mayClaimWorkloads(values: SourceFile | undefined, context: BuildContext): boolean {
  const text = `kind: Deployment\n${values?.text.replace(/#.*/g, "")}`;
  return values !== undefined && context.isWanted({ ...values, text }, "manifest");
}

/** Undefined if neither it nor a subchart has a template of ours. `listed` is its parent's entry for it. */
function readChart(
  folder: string,
  isClaimed: boolean,
  context: BuildContext,
  listed?: Node,
  level = 0,
): Chart | undefined {
  const load = (path: string): SourceFile | undefined => context.load(resolve(folder, path));
  const [file, defaults] = [load("Chart.yaml"), load("values.yaml")];
  // The values of a chart that an engine knows say all that its templates would.
  if (!file || level > MOST_CHART_LEVELS || (level > 0 && defaults && context.isWanted(defaults, "values")))
    return undefined;
  isClaimed ||= level > 0 && mayClaimWorkloads(defaults, context);
  const templates = context
    .list(resolve(folder, "templates"), 3)
    .flatMap((path) => (/^(?!tests\/).*\.ya?ml$/.test(path) && load(`templates/${path}`)) || [])
    .filter(
      (one) =>
        one.text.includes(".Values") && ((isClaimed && WORKLOAD.test(one.text)) || context.isWanted(one, "manifest")),
    );
  const vendored = context
    .list(resolve(folder, "charts"), 2)
    .flatMap((path) => /^([^/]+)\/Chart\.yaml$/.exec(path)?.[1] ?? []);
  const dependencies =
    vendored.length > 0 || file.text.includes("file://") ? itemsOf(nodeAt(valuesIn(file), "dependencies")) : [];
  const places = dependencies.map((entry): [string | undefined, Node | undefined] => {
    const name = stringAt(entry, "name") ?? "";
    return [
      vendored.includes(name) ? `charts/${name}` : /^file:\/\/(.*)/.exec(stringAt(entry, "repository") ?? "")?.[1],
      entry,
    ];
  });
  for (const name of vendored)
    if (!places.some(([path]) => path === `charts/${name}`)) places.push([`charts/${name}`, undefined]);
  const subcharts = places.flatMap(
    ([path, entry]) => (path && readChart(resolve(folder, path), isClaimed, context, entry, level + 1)) || [],
  );
  if (templates.length + subcharts.length === 0) return undefined;
  const name = stringAt(listed, "alias") ?? stringAt(valuesIn(file), "name");
  return { name, defaults, templates, subcharts, conditions: stringAt(listed, "condition")?.split(",") ?? [] };
}

/** The chart that has these defaults. A subchart is read with its parent, whose values lie over its own. */
function findChart(defaults: SourceFile | undefined, values: SourceFile, context: BuildContext): Chart | undefined {
  if (!defaults || !beside(defaults, "Chart.yaml", context) || beside(defaults, "../../Chart.yaml", context))
    return undefined;
  return readChart(dirname(defaults.absolutePath), mayClaimWorkloads(values, context), context);
}

/** A subchart gets what its parent has under its name, and its parent's `global`, over its own values. */
function stackChart(chart: Chart, values: Node, release: Stack, reason: string): Stack[] {
  const own = chart.templates.map((template) => stackTemplate(template, release, values, chart.name, reason));
  const inner = chart.subcharts.flatMap((sub) => {
    const [name = "", defaults] = [sub.name, sub.defaults && valuesIn(sub.defaults)];
    const global = entryAt(values, "global");
    const layers = [nodeAt(values, name), global && mappingOf(values, [global], [])].filter(
      (one) => one?.kind === "mapping",
    );
    const merged = layers.reduce(
      (under: Node, over) => laidOver(under, over, true),
      defaults ?? mappingOf(values, [], []),
    );
    const whole = withValue(values, pathAt(values, name), merged);
    const switches = sub.conditions.map((path) => scalarValue(nodeAt(whole, ...path.trim().split("."))));
    if (switches.find((one) => typeof one === "boolean") === false) return [];
    const layering = { ...release.layering, id: `${release.layering.id}/${name}` };
    const files = [...release.layers, ...(sub.defaults ? [sub.defaults] : [])];
    return stackChart(sub, merged, { ...release, layering, layers: files }, reason);
  });
  return [...own, ...inner];
}

/** A template with a release's values filled in. Each of them stands where it is written. */
function stackTemplate(
  template: SourceFile,
  values: Stack,
  merged: Node,
  name: string | undefined,
  reason: string,
): Stack {
  const at = spanOf(template, 0);
  const builtIn = treeOf({ Release: { Name: "release-name", Service: "Helm" }, Chart: { Name: name } }, at);
  const { text, left } = fillTemplate(template, withValue(builtIn, pathAt(at, "Values"), merged) ?? builtIn);
  const origin = (start: number, end: number): Span => {
    const [first, last] = [spanIn(text, start, start + 1), spanIn(text, Math.max(start, end - 1), end)];
    const isOne = first.file.path === last.file.path && first.start <= last.start;
    return isOne && end > start ? spanOf(first.file, first.start, last.end) : first;
  };
  const filled = { ...embeddedFile(text), origin };
  const layering = { ...values.layering, id: values.layering.id + template.path, by: template };
  const layers = [template, ...values.layers];
  const parts = { kind: "manifest", layering, replaces: [template], documents: [], duplicates: [], paths: [] } as const;
  return { ...stackOf({ ...parts, layers: [filled] }, filled), layers, template: { left, reason } };
}

/** A release's values, if some reader may want them, and then its chart's templates. */
function stacksFor(
  release: Release,
  defaults: SourceFile | undefined,
  context: BuildContext,
  assumption?: string,
): Stack[] {
  const { files, assignments, chart = "" } = release;
  const by = inFile(release.at).file;
  const layers = [...new Set([...(defaults ? [defaults] : []), ...files])];
  const home = files.findLast(({ projectPath }) => environmentOfPath(projectPath)) ?? layers.at(-1) ?? by;
  const paths = layers.map(({ projectPath }) => projectPath).reverse();
  const more = [...assignments.map(spellKeys), `# ${[chart, ...paths].join(" ")}`].join("\n");
  const text = [...layers.map((layer) => layer.text), more].join("\n");
  const [isWanted, ownChart] = [
    context.isWanted({ ...home, text }, "values"),
    findChart(defaults, { ...home, text }, context),
  ];
  if (!isWanted && !ownChart) return [];

  let given: Node | undefined;
  for (const values of files.map(valuesIn)) if (values) given = laidOver(given, values, false);
  let refusal: string | undefined;
  for (const { path, value } of assignments) {
    if (!canHold(given, path))
      refusal ??= `Helm refuses a --set in ${by.path}, since a key on its way is null or of another type`;
    given = withValue(given, path, value);
  }
  const own = defaults && valuesIn(defaults);
  const chartFile = defaults && beside(defaults, "Chart.yaml", context);
  const merged = given ? laidOver(own, given, chartFile !== undefined) : own;
  if (!merged || entryAt(merged, "kind")) return [];
  const layering: Layering = {
    id: identifyRelease(layers, release, by),
    home,
    by,
    hints: [...paths, ...release.names, by.projectPath],
    doubt: release.doubt ?? refusal ?? whyUnread(layers),
    assumption,
    ...release.layering,
  };
  const duplicates = layers.flatMap((layer) => parseLayer(layer).duplicates);
  const keys = assignments.flatMap(({ path }) => path);
  const stack = stackOf(
    { kind: "values", layering, layers, replaces: layers, documents: [merged], duplicates, paths: keys },
    home,
    more,
  );
  // Readers look for their chart's signs in the text of the document's file.
  const { length } = layers.includes(home) ? home.text : "";
  const { start, end } = (length > 0 && valuesIn(home)) || spanOf(home, 0);
  const documents = stack.documents.map((document) => ({ ...document, file: stack.file, start, end }));
  const reason = describeRendering(
    posix.dirname(chartFile?.path ?? ""),
    layers.slice(1).map(({ path }) => path),
  );
  const filled = ownChart ? stackChart(ownChart, merged, stack, reason) : [];
  return isWanted ? [{ ...stack, documents }, ...filled] : filled;
}

/** The values of a `helm` command's release, as one document. */
export function buildRelease(release: Release, context: BuildContext): Build | undefined {
  const { defaults, at, files } = release;
  const [named] = typeof defaults === "object" ? [] : basesUnder(files[0], context);
  // A chart that is installed from a registry may be the one beside its values.
  const isOwn = named && (defaults === "unknown" || beside(named, "Chart.yaml", context));
  const stacks = stacksFor(release, typeof defaults === "object" ? defaults : isOwn ? named : undefined, context);
  return { by: inFile(at).file, stacks, parts: [] };
}

/** An overlay over the files that its name points to. Nothing says that their lowest is not also installed by itself. */
export function buildOverlay(overlay: SourceFile, context: BuildContext): Build | undefined {
  const [base, ...between] = basesUnder(overlay, context);
  const of = (file: SourceFile, files: SourceFile[]): Release => ({
    at: spanOf(file, 0),
    files,
    assignments: [],
    names: [],
  });
  const build = { by: overlay, parts: [], assumed: true };
  const templatesOf = (stacks: Stack[]): Stack[] => stacks.filter(({ template }) => template);
  if (!base) {
    const isChart = isDefaults(overlay.path) && findChart(overlay, overlay, context);
    return isChart ? { ...build, stacks: templatesOf(stacksFor(of(overlay, []), overlay, context)) } : undefined;
  }
  const stacks = stacksFor(of(overlay, [...between, overlay]), base, context);
  if (stacks.length === 0) return undefined;
  const alone = stacksFor(of(base, []), base, context, `if ${base.path} is installed by itself`);
  if (environmentOfPath(overlay.projectPath)) return { ...build, stacks: [...stacks, ...alone] };
  const over = stacks.map((stack) => (stack.template ? stack : { ...stack, replaces: stack.layers.slice(1) }));
  return { ...build, stacks: [...over, ...templatesOf(alone)] };
}
