import { dirname, isAbsolute, resolve } from "node:path";
import type { SourceFile } from "../../model/source.js";
import { clip } from "../../model/wording.js";
import { isTemplate } from "../../syntax/template.js";
import { type Node, scalarValue } from "../../value/node.js";
import { type BuildContext, parseLayer } from "../stack.js";
import type { Resource } from "./resource.js";

/** What a kustomization has gathered. A component adds to that of the one which includes it. */
export interface Gathered {
  readonly resources: Resource[];
  /** The documents of `configurations`, which teach kustomize the fields of custom resources. */
  readonly configurations: Node[];
  /** The resources that cannot be read, each with the reason. */
  readonly unread: { readonly path: string; readonly reason: string }[];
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
