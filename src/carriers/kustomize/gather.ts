// Follows a kustomization's resources, bases and components, as `kustomize build` does.
import { dirname, sep } from "node:path";
import type { SourceFile } from "../../model/source.js";
import { itemsOf, type Node, nodeAt } from "../../value/node.js";
import type { Release } from "../helm/release.js";
import { objectsOf } from "../kubernetes/objects.js";
import { type BuildContext, parseLayer } from "../stack.js";
import { releasesIn } from "./charts.js";
import { KUSTOMIZATION_NAMES } from "./detect.js";
import { doubt, type Gathered, type Level, loadFrom, textIn, whyUnread } from "./level.js";
import { type Resource, resourceOf } from "./resource.js";
import { transform } from "./transform.js";

/** Bases that include each other many times over would otherwise take for ever. */
const MOST_KUSTOMIZATIONS = 2000;

interface Walk {
  readonly context: BuildContext;
  readonly parts: Set<SourceFile>;
  readonly releases: Release[];
  count: number;
}

/** The way down to a kustomization. */
interface Above {
  readonly files: readonly SourceFile[];
  /** Some reader detects its own in them or their patches, which may then make any object an engine's. */
  readonly isWanted: boolean;
}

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

function addFile(file: SourceFile, level: Level, above: Above): void {
  // Most of a project's manifests are no engine's, and are not parsed.
  if (/^kind: CustomResourceDefinition/m.test(file.text) && !/^kind: (?!CustomResourceDefinition)/m.test(file.text))
    return;
  if (!above.isWanted && !level.context.isWanted(file, "manifest")) return;
  const reason = whyUnread(level, file.path, file);
  if (reason && level.context.isWanted(file, "manifest")) level.gathered.unread.push({ path: "", reason });
  const { objects, owned } = objectsOf(parseLayer(file).documents);
  for (const { node } of [...objects, ...owned]) level.gathered.resources.push(resourceOf(node, file));
}

function include(path: string, isComponent: boolean, level: Level, above: Above, walk: Walk): void {
  const { gathered } = level;
  const file = loadFrom(level, path);
  if (file) return addFile(file, level, above);
  const inner = KUSTOMIZATION_NAMES.map((name) => loadFrom(level, `${path}/${name}`)).find(Boolean);
  const isEndless = inner && (above.files.includes(inner) || ++walk.count > MOST_KUSTOMIZATIONS);
  if (!inner || isEndless) {
    const how =
      walk.count > MOST_KUSTOMIZATIONS ? `past the limit of ${MOST_KUSTOMIZATIONS} kustomizations` : "without end";
    const reason = (inner ? undefined : whyUnread(level, path, inner)) ?? `${level.file.path} includes ${path} ${how}`;
    if (isComponent) doubt(gathered.resources, reason);
    gathered.unread.push({ path, reason });
    return;
  }
  walk.parts.add(inner);
  const own = gather(inner, isComponent ? gathered : undefined, above, walk);
  if (isComponent) return;
  gathered.resources.push(...own.resources);
  gathered.configurations.push(...own.configurations);
  gathered.unread.push(...own.unread);
  gathered.hasSchemas ??= own.hasSchemas;
}

function gather(file: SourceFile, into: Gathered | undefined, outer: Above, walk: Walk): Gathered {
  const gathered = into ?? { resources: [], configurations: [], unread: [] };
  const level: Level = { file, gathered, context: walk.context, parts: walk.parts };
  const {
    documents: [root],
    fault,
  } = parseLayer(file);
  // A patch may name no kind, or leave it to its target.
  const text = ["kind: Deployment", file.text, ...patchTexts(root, level)].join("\n");
  const above = {
    files: [...outer.files, file],
    isWanted: outer.isWanted || walk.context.isWanted({ ...file, text }, "manifest"),
  };
  // What a broken one was to change is still worth knowing.
  const guessed = fault ? Array.from(file.text.matchAll(/^\s*- +(\.\.\/\S+)\s*$/gm), (match) => match[1] ?? "") : [];
  for (const path of [...pathsIn(root, "resources"), ...pathsIn(root, "bases"), ...guessed])
    include(path, false, level, above, walk);
  for (const path of pathsIn(root, "configurations")) {
    const found = loadFrom(level, path);
    if (found) gathered.configurations.push(...parseLayer(found).documents);
  }
  if (nodeAt(root, "openapi", "path")) gathered.hasSchemas = true;
  walk.releases.push(...releasesIn(root, level, outer.files[0] ?? file));
  if (nodeAt(root, "helmCharts"))
    gathered.unread.push({ path: "", reason: `the helmCharts of ${file.path} are not rendered` });
  for (const path of pathsIn(root, "components")) include(path, true, level, above, walk);
  if (root) transform(root, level);
  if (fault) {
    doubt(gathered.resources, `${file.path} does not parse`);
    gathered.unread.push({ path: "", reason: `${file.path} does not parse` });
  }
  if (!into) adopt(gathered.resources, file);
  return gathered;
}

/** The objects that a kustomization makes, and the files that are only parts of it. */
export function gatherAll(
  file: SourceFile,
  context: BuildContext,
): Gathered & { readonly parts: readonly SourceFile[]; readonly releases: readonly Release[] } {
  const walk: Walk = { context, parts: new Set(), releases: [], count: 0 };
  return {
    ...gather(file, undefined, { files: [], isWanted: false }, walk),
    parts: [...walk.parts],
    releases: walk.releases,
  };
}
