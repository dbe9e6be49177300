// The objects that a kustomization has gathered so far, and how a patch selects them.
import { dirname, isAbsolute, resolve } from "node:path";
import { lineOf, type SourceFile, type Span } from "../../model/source.js";
import { clip } from "../../model/wording.js";
import { isTemplate } from "../../syntax/template.js";
import { entriesOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import type { Release } from "../helm/detect.js";
import { type BuildContext, parseLayer } from "../stack.js";

interface Identity {
  readonly name: string;
  readonly namespace: string;
}

/** One object, as the kustomizations so far have made it. */
export interface Resource {
  /** Undefined once a patch has deleted it. */
  node: Node | undefined;
  /** Where it is written, and then the files that have changed it. */
  readonly layers: Set<SourceFile>;
  /** What it was called before each change, the original first. */
  readonly former: Identity[];
  /** The file that it is written in, and then each kustomization that has brought it into another folder. */
  readonly homes: SourceFile[];
  /** The JSON pointers that have changed it. */
  readonly paths: Span[];
  /** Why its values may be others. */
  doubt?: string;
}

export function resourceOf(node: Node, file: SourceFile): Resource {
  return { node, layers: new Set([file]), former: [], homes: [file], paths: [] };
}

export function kindOf(node: Node | undefined): string {
  return stringAt(node, "kind") ?? "";
}

export function identityOf(node: Node | undefined): Identity {
  return {
    name: stringAt(node, "metadata", "name") ?? "",
    namespace: stringAt(node, "metadata", "namespace") || "default",
  };
}

function identitiesOf({ former, node }: Resource): Identity[] {
  return [...former, identityOf(node)];
}

export function groupOf(node: Node | undefined): { readonly group: string; readonly version: string } {
  const [version = "", group = ""] = (stringAt(node, "apiVersion") ?? "").split("/").reverse();
  return { group, version };
}

/** Whether a patch without a target is for a resource. */
export function isNamedBy(patch: Node, resource: Resource): boolean {
  const { name, namespace } = identityOf(patch);
  return (
    ["kind", "apiVersion"].every((key) => stringAt(patch, key) === stringAt(resource.node, key)) &&
    identitiesOf(resource).some((one) => one.name === name && one.namespace === namespace)
  );
}

/** A target's fields are anchored regular expressions. */
function matches(pattern: string | undefined, ...texts: (string | undefined)[]): boolean {
  if (!pattern || texts.includes(pattern)) return true;
  // Go has no backtracking, and a repeated group can take JavaScript's for ever.
  if (/[*+}].*\)[*+{]|\|.*\)[*+{]|([*+].*){5}/.test(pattern)) throw new SyntaxError(pattern);
  const expression = new RegExp(`^(?:${pattern})$`);
  return texts.some((text) => text !== undefined && expression.test(text));
}

/** Kubernetes' selectors: `a=b,c!=d,e in (f,g),!h`. */
function hasLabels(selector: string | undefined, labels: Node | undefined): boolean {
  const values = new Map(entriesOf(labels).map(({ name, value }) => [name, String(scalarValue(value))]));
  return (selector?.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).every((term) => {
    const [, not, key = "", operator, rest = ""] =
      /^(!?)\s*([^\s=!]*)\s*(!=|==?|in\b|notin\b)?(.*)$/s.exec(term.trim()) ?? [];
    const value = values.get(key);
    if (!operator) return (value === undefined) === (not === "!");
    const isListed = rest
      .replace(/[\s()]/g, "")
      .split(",")
      .some((one) => one === value);
    return isListed !== (operator === "!=" || operator === "notin");
  });
}

/** The resources that a `target` or a `select` block chooses; undefined if one of its patterns cannot be followed. */
export function selected(target: Node, resources: readonly Resource[]): Resource[] | undefined {
  const field = (key: string): string | undefined => stringAt(target, key);
  const isChosen = ({ node, former: [original] }: Resource): boolean => {
    const [{ group, version }, { name, namespace }] = [groupOf(node), identityOf(node)];
    return (
      node !== undefined &&
      matches(field("kind"), kindOf(node)) &&
      matches(field("group"), group) &&
      matches(field("version"), version) &&
      matches(field("name"), name, original?.name) &&
      matches(field("namespace"), namespace, original?.namespace) &&
      hasLabels(field("labelSelector"), nodeAt(node, "metadata", "labels")) &&
      hasLabels(field("annotationSelector"), nodeAt(node, "metadata", "annotations"))
    );
  };
  try {
    return resources.filter(isChosen);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** What a kustomization has gathered. A component adds to that of the one which includes it. */
export interface Gathered {
  readonly resources: Resource[];
  /** The documents of `configurations`, which teach kustomize the fields of custom resources. */
  readonly configurations: Node[];
  /** The resources that cannot be read, each with the reason. */
  readonly unread: { readonly path: string; readonly reason: string }[];
  /** The files that were not parsed, since they hold nothing of ours, and the kustomizations that generate objects. */
  readonly passedOver: SourceFile[];
  /** An `openapi` file gives custom resources a schema. */
  hasSchemas?: boolean;
}

/** One kustomization, while it is built. */
export interface Level {
  readonly file: SourceFile;
  readonly gathered: Gathered;
  readonly context: BuildContext;
  /** The included kustomizations and the patches of the whole build. */
  readonly parts: Set<SourceFile>;
  /** The charts of the whole build, and each kustomization as often as it has been included. */
  readonly releases: Release[];
  readonly included: SourceFile[];
  /** The way down to it, from the one that is built. */
  readonly way: readonly SourceFile[];
  /** Some reader detects its own in those or their patches, which may then make any object an engine's. */
  readonly isWanted: boolean;
}

export function textIn(node: Node | undefined): string {
  return String(scalarValue(node) ?? "");
}

export function loadFrom({ file, context }: Level, path: string): SourceFile | undefined {
  return isAbsolute(path) || path.includes("://") ? undefined : context.load(resolve(dirname(file.absolutePath), path));
}

/** Why a file that a kustomization names cannot be used, if it cannot. */
export function whyUnread({ file }: Level, path: string, found: SourceFile | undefined): string | undefined {
  if (!found) return `${file.path} names ${clip(path, 200)}, which is not in the project`;
  if (!parseLayer(found).fault) return undefined;
  return `${found.path} ${isTemplate(found) ? "is an unrendered template" : "does not parse"}`;
}

/** Marks resources as changed in a way that cannot be followed. */
export function doubt(resources: readonly Resource[], reason: string): void {
  for (const resource of resources) resource.doubt ??= reason;
}

/** Kustomize makes nothing if a change is for an object that is not there. One of some `kinds` may be in what was not read. */
export function refuseIfAbsent(kinds: readonly string[], reason: string, { gathered }: Level): void {
  const mayBeUnseen = ({ text }: SourceFile): boolean =>
    /^generators:/m.test(text) || kinds.some((kind) => text.toLowerCase().includes(kind.toLowerCase()));
  if (gathered.unread.length === 0 && !gathered.passedOver.some(mayBeUnseen))
    doubt(gathered.resources, `${reason}, so kustomize refuses it`);
}

export function isCalled(resource: Resource, name: string | undefined): boolean {
  return resource.node !== undefined && identitiesOf(resource).some((one) => one.name === name);
}

export const describePlace = (at: Span): string => `${at.file.path}:${lineOf(at)}`;
