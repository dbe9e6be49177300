// The objects of a manifest, and the names by which they refer to each other.
import { append } from "../../model/lists.js";
import { homeOf, inFile, type SourceFile, type Span, stem, textOf } from "../../model/source.js";
import { isTemplate } from "../../syntax/template.js";
import { type Duplicate, entryAt, itemsOf, type Node, nodeAt, stringAt } from "../../value/node.js";
import { textAt } from "../templates/unknowns.js";

/** One object of a manifest. */
export interface KubeObject {
  readonly kind: string;
  /** The file's name stands in for a missing one. */
  readonly name: string;
  /** Undefined where `kubectl` or Kustomize supplies it. */
  readonly namespace: string | undefined;
  readonly node: Node;
  /** Its name, or else its kind. */
  readonly at: Span;
}

/** A name that is filled in later goes by the text that stands for it. */
function writtenName(at: Span): string {
  return textOf(inFile(at)).replace(/^["']|["']$/g, "");
}

function* objectsIn(node: Node, listed: string | undefined): Iterable<KubeObject> {
  const kind = stringAt(node, "kind") ?? listed;
  if (!kind) return;
  if (kind.endsWith("List")) {
    // The API leaves the kind out of the items of a typed list, such as a NodeList.
    for (const item of itemsOf(nodeAt(node, "items"))) yield* objectsIn(item, kind.slice(0, -"List".length));
    return;
  }
  // An Argo sensor holds the objects that its triggers create.
  for (const trigger of kind === "Sensor" ? itemsOf(nodeAt(node, "spec", "triggers")) : []) {
    const action = nodeAt(trigger, "template", "k8s") ?? nodeAt(trigger, "template", "argoWorkflow");
    const made = nodeAt(action, "source", "resource");
    if (made && stringAt(action, "operation") !== "patch") yield* objectsIn(made, undefined);
  }
  const name = entryAt(node, "metadata", "name") ?? entryAt(node, "metadata", "generateName");
  yield {
    kind,
    name: name?.value.kind === "unknown" ? writtenName(name.value) : (textAt(name?.value) ?? stem(node.file)),
    namespace: stringAt(node, "metadata", "namespace") || undefined,
    node,
    at: name?.value ?? nodeAt(node, "kind") ?? node,
  };
}

/** The objects of a file's documents, with lists opened. `kind` is for those that state none. */
export function collectObjects(documents: readonly Node[], kind?: string): Pick<Manifest, "objects" | "owned"> {
  const all = documents.flatMap((document) => [...objectsIn(document, kind)]);
  // A Node owns its static pods, and says nothing of them.
  const present = new Set(all.filter(({ kind }) => kind !== "Node").map(({ kind, name }) => `${kind}/${name}`));
  const isPresent = (owner: Node): boolean => present.has(`${stringAt(owner, "kind")}/${stringAt(owner, "name")}`);
  const isOwned = ({ node }: KubeObject): boolean =>
    itemsOf(nodeAt(node, "metadata", "ownerReferences")).some(isPresent);
  return { objects: all.filter((object) => !isOwned(object)), owned: all.filter(isOwned) };
}

/** Whether two objects may be in one namespace. */
export function mayShareNamespace(a: KubeObject, b: KubeObject): boolean {
  return a.namespace === undefined || b.namespace === undefined || a.namespace === b.namespace;
}

/** The objects of one file. */
export interface Manifest {
  readonly objects: readonly KubeObject[];
  /** Left out of `objects`, as their owner is in the file: `kubectl get all` prints a Deployment and also its Pods. */
  readonly owned: readonly KubeObject[];
  readonly duplicates: readonly Duplicate[];
  /** The objects that are unrendered, with an unknown for each marker and a hole for each block. */
  readonly masked?: readonly KubeObject[];
}

/** Whether an object still has a template's markers. */
export function isUnrendered(node: Span): boolean {
  return isTemplate({ ...node.file, text: textOf(node) });
}

/** The repeated keys inside some objects, which are in the file's order. Other objects of the file are not ours to judge. */
export function duplicatesIn(spans: readonly Span[], duplicates: readonly Duplicate[]): Duplicate[] {
  let index = 0;
  return duplicates
    .toSorted((a, b) => a.winner.key.start - b.winner.key.start)
    .filter(({ winner: { key } }) => {
      while ((spans[index]?.end ?? Infinity) <= key.start) index++;
      return (spans[index]?.start ?? Infinity) <= key.start;
    });
}

/** The containers of a pod, with its init containers. */
export function containersOf(spec: Node | undefined): Node[] {
  return [...itemsOf(nodeAt(spec, "initContainers")), ...itemsOf(nodeAt(spec, "containers"))];
}

/** A Kustomize patch holds only the fields that it changes. Without its kustomization, its path is all there is to go by. */
export function mayBePatch({ projectPath, layering }: SourceFile): boolean {
  if (layering) return layering.doubt !== undefined;
  return /patch|(^|\/)(overlays?|components)\//i.test(projectPath);
}

/** Objects that others refer to by name. */
export interface Index {
  readonly byName: ReadonlyMap<string, readonly KubeObject[]>;
  /** The objects that a name in `from` can mean. The same question gets the very same array. */
  readonly resolve: (from: KubeObject, name: string) => readonly KubeObject[];
}

/** An overlay's objects are in its folder, wherever they are written. */
export function folderOf(file: SourceFile): string {
  const { path } = homeOf(file);
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** Tells one use of a file from another. */
export function placeOf({ path, layering }: SourceFile): string {
  return layering?.id ?? path;
}

/** Where environments repeat a name, a reference means the objects in its own file, or else in its own folder. */
export function indexObjects(objects: readonly KubeObject[]): Index {
  const byName = new Map<string, KubeObject[]>();
  const byPlace = new Map<string, KubeObject[]>();
  const placesOf = (object: KubeObject, name: string): string[] =>
    [placeOf(object.at.file), folderOf(object.at.file)].map((place) => `${place}\0${name}`);
  for (const object of objects) {
    append(byName, object.name, object);
    for (const place of placesOf(object, object.name)) append(byPlace, place, object);
  }

  const answers = new Map<string, readonly KubeObject[]>();
  const search = (from: KubeObject, name: string): readonly KubeObject[] => {
    for (const candidates of [...placesOf(from, name).map((place) => byPlace.get(place)), byName.get(name)]) {
      const reachable = candidates?.filter((object) => mayShareNamespace(from, object)) ?? [];
      if (reachable.length > 0) return reachable;
    }
    return [];
  };
  return {
    byName,
    resolve(from, name) {
      const question = JSON.stringify([placeOf(from.at.file), from.namespace, name]);
      const answer = answers.get(question) ?? search(from, name);
      answers.set(question, answer);
      return answer;
    },
  };
}

export function isInGroup({ node }: KubeObject, group: string): boolean {
  return stringAt(node, "apiVersion")?.startsWith(`${group}/`) === true;
}

/** Whether an object stands in the folder of another, above it, or in a folder beside one of those. */
export function isNear({ at }: KubeObject, from: Pick<KubeObject, "at">): boolean {
  return folderOf(from.at.file).startsWith(folderOf(at.file).replace(/[^/]*\/$/, ""));
}
