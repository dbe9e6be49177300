// Gathers what a kustomization includes, and builds its objects.
import { dirname, sep } from "node:path";
import { append } from "../../model/lists.js";
import { type Layering, type SourceFile, spanOf } from "../../model/source.js";
import { entriesOf, itemsOf, type Node, nodeAt, type Scalar } from "../../value/node.js";
import { buildRelease } from "../helm/build.js";
import type { Assignment, Release } from "../helm/detect.js";
import { collectObjects } from "../kubernetes/objects.js";
import { type Build, type BuildContext, parseLayer, type Stack, stackOf } from "../stack.js";
import { KUSTOMIZATION_NAMES } from "./detect.js";
import {
  doubt,
  type Gathered,
  identityOf,
  kindOf,
  type Level,
  loadFrom,
  type Resource,
  resourceOf,
  textIn,
  whyUnread,
} from "./resource.js";
import { followNames, transform } from "./transform.js";

function assignmentsIn(node: Node | undefined, above: readonly Scalar[]): Assignment[] {
  return entriesOf(node).flatMap(({ key, name, value }) => {
    const path = [...above, { ...key, value: name }];
    return entriesOf(value).length > 0 ? assignmentsIn(value, path) : { path, value };
  });
}

/** The releases of one kustomization. */
function releasesIn(root: Node | undefined, level: Level): Release[] {
  const home = textIn(nodeAt(root, "helmGlobals", "chartHome")) || "charts";
  return itemsOf(nodeAt(root, "helmCharts")).map((chart) => {
    const name = textIn(nodeAt(chart, "name"));
    const paths = [nodeAt(chart, "valuesFile"), ...itemsOf(nodeAt(chart, "additionalValuesFiles"))]
      .map(textIn)
      .filter(Boolean);
    const files = paths.map((path) => loadFrom(level, path));
    const missing = paths[files.indexOf(undefined)];
    return {
      at: spanOf(level.way[0] ?? level.file, 0),
      chart: name,
      defaults: loadFrom(level, `${home}/${name}/values.yaml`),
      files: files.filter((file) => file !== undefined),
      assignments: assignmentsIn(nodeAt(chart, "valuesInline"), []),
      names: [],
      doubt: missing && whyUnread(level, missing, undefined),
    };
  });
}

/** Bases that include each other many times over would otherwise take for ever. */
const MOST_KUSTOMIZATIONS = 2000;

const pathsIn = (root: Node | undefined, key: string): string[] => itemsOf(nodeAt(root, key)).map(textIn);

function patchTexts(root: Node | undefined, level: Level): string[] {
  const items = ["patches", "patchesStrategicMerge", "patchesJson6902"].flatMap((key) => itemsOf(nodeAt(root, key)));
  return items.flatMap((item) => loadFrom(level, textIn(nodeAt(item, "path") ?? item))?.text ?? []);
}

/** An object belongs with the outermost kustomization that reaches out of its own folder for it. */
function adopt(resources: readonly Resource[], file: SourceFile): void {
  const folder = dirname(file.absolutePath) + sep;
  for (const { homes } of resources) if (!homes.at(-1)?.absolutePath.startsWith(folder)) homes.push(file);
}

function addFile(file: SourceFile, level: Level): void {
  // Most of a project's manifests are no engine's, and are not parsed.
  const isDefinition =
    /^kind: CustomResourceDefinition/m.test(file.text) && !/^kind: (?!CustomResourceDefinition)/m.test(file.text);
  if (isDefinition || (!level.isWanted && !level.context.isWanted(file, "manifest")))
    return void level.gathered.passedOver.push(file);
  const reason = whyUnread(level, file.path, file);
  if (reason && level.context.isWanted(file, "manifest")) level.gathered.unread.push({ path: "", reason });
  const { objects, owned } = collectObjects(parseLayer(file).documents);
  for (const { node } of [...objects, ...owned]) level.gathered.resources.push(resourceOf(node, file));
}

function include(path: string, isComponent: boolean, level: Level): void {
  const { gathered } = level;
  const file = loadFrom(level, path);
  if (file) return addFile(file, level);
  const inner = KUSTOMIZATION_NAMES.map((name) => loadFrom(level, `${path}/${name}`)).find(Boolean);
  const isEndless = inner && (level.way.includes(inner) || level.included.push(inner) > MOST_KUSTOMIZATIONS);
  if (!inner || isEndless) {
    const how =
      level.included.length > MOST_KUSTOMIZATIONS
        ? `past the limit of ${MOST_KUSTOMIZATIONS} kustomizations`
        : "without end";
    const reason = (inner ? undefined : whyUnread(level, path, inner)) ?? `${level.file.path} includes ${path} ${how}`;
    if (isComponent) doubt(gathered.resources, reason);
    gathered.unread.push({ path, reason });
    return;
  }
  level.parts.add(inner);
  const own = gather(inner, level, isComponent ? gathered : undefined);
  if (isComponent) return;
  gathered.resources.push(...own.resources);
  gathered.configurations.push(...own.configurations);
  gathered.unread.push(...own.unread);
  gathered.passedOver.push(...own.passedOver);
  gathered.hasSchemas ??= own.hasSchemas;
}

function gather(file: SourceFile, outer: Omit<Level, "file" | "gathered">, into?: Gathered): Gathered {
  const gathered = into ?? { resources: [], configurations: [], unread: [], passedOver: [] };
  const { documents, fault } = parseLayer(file);
  const [root] = documents;
  const own = { ...outer, file, gathered, way: [...outer.way, file] };
  // A patch may name no kind, or leave it to its target.
  const text = outer.isWanted ? "" : ["kind: Deployment", file.text, ...patchTexts(root, own)].join("\n");
  const level = { ...own, isWanted: outer.isWanted || outer.context.isWanted({ ...file, text }, "manifest") };
  // What a broken one was to change is still worth knowing.
  const guessed = fault ? Array.from(file.text.matchAll(/^\s*- +(\.\.\/\S+)\s*$/gm), (match) => match[1] ?? "") : [];
  for (const path of [...pathsIn(root, "resources"), ...pathsIn(root, "bases"), ...guessed])
    include(path, false, level);
  for (const path of pathsIn(root, "configurations")) {
    const found = loadFrom(level, path);
    if (found) gathered.configurations.push(...parseLayer(found).documents);
  }
  if (nodeAt(root, "openapi", "path")) gathered.hasSchemas = true;
  level.releases.push(...releasesIn(root, level));
  if (nodeAt(root, "helmCharts"))
    gathered.unread.push({ path: "", reason: `the helmCharts of ${file.path} are not rendered` });
  for (const path of pathsIn(root, "components")) include(path, true, level);
  if (/^(\w+G|g)enerators?:/m.test(file.text)) gathered.passedOver.push(file);
  // Where nothing of ours is gathered or spoken of, no patch need be parsed.
  if (root && (level.isWanted || gathered.resources.length + level.releases.length > 0)) transform(root, level);
  if (fault) {
    doubt(gathered.resources, `${file.path} does not parse`);
    gathered.unread.push({ path: "", reason: `${file.path} does not parse` });
  }
  if (!into) adopt(gathered.resources, file);
  return gathered;
}

/** What a resource that cannot be read is called, if it starts no workers. */
const NO_WORKERS = /^$|secret|credential|crds?\b|operator|namespace|rbac|ingress|cert-manager|config-?map|monitor/i;

function renamingOf({ node, former: [original] }: Resource): [string, string][] {
  const { name } = identityOf(node);
  return node && original?.name && original.name !== name ? [[name, original.name]] : [];
}

/** The objects that one file gives by one way down, with all that has changed them. */
function stackFor(
  resources: readonly Resource[],
  key: string,
  shared: Pick<Layering, "by" | "open" | "renamed">,
): Stack {
  const { by } = shared;
  const homes = resources[0]?.homes ?? [];
  const layers = [...new Set(resources.flatMap((one) => [...one.layers]))];
  const [file = by] = layers;
  const layering: Layering = {
    ...shared,
    id: `${by.path}\0${key}`,
    home: homes.at(-1) ?? by,
    hints: homes.map(({ projectPath }) => projectPath).reverse(),
    doubt: resources[0]?.doubt,
  };
  const documents = resources.flatMap(({ node }) => node ?? []);
  const paths = resources.flatMap((one) => one.paths);
  return stackOf(
    { kind: "manifest", layering, layers, replaces: layers, documents, duplicates: parseLayer(file).duplicates, paths },
    file,
  );
}

/** What `kustomize build` makes of a kustomization. A component makes nothing by itself. */
export function buildKustomization(file: SourceFile, context: BuildContext): Build | undefined {
  if (kindOf(parseLayer(file).documents[0]) === "Component") return undefined;
  const [parts, releases]: [Set<SourceFile>, Release[]] = [new Set(), []];
  const gathered = gather(file, { context, parts, releases, included: [], way: [], isWanted: false });
  followNames(gathered);
  const groups = new Map<string, Resource[]>();
  for (const resource of gathered.resources)
    append(groups, [...resource.homes.map(({ path }) => path), resource.doubt].join("\0"), resource);
  const open = gathered.unread.find(({ path }) => !NO_WORKERS.test(path))?.reason;
  const shared = { by: file, open, renamed: new Map(gathered.resources.flatMap(renamingOf)) };
  // A patch that found no object may be for one that a chart makes.
  const doubt = gathered.resources.find(
    (one) => one.doubt && /(Deployment|Set|Cluster)$/.test(kindOf(one.node)),
  )?.doubt;
  const charts = releases.flatMap((one) => buildRelease({ ...one, doubt: one.doubt ?? doubt }, context)?.stacks ?? []);
  const isWanted = ({ layers, doubt }: Resource): boolean =>
    layers.size > 1 || !!doubt || [...layers].some((one) => context.isWanted(one, "manifest"));
  const stacks = [...groups].flatMap(([key, resources]) =>
    resources.some(isWanted) ? stackFor(resources, key, shared) : [],
  );
  return { by: file, stacks: [...stacks, ...charts], parts: [...parts] };
}
