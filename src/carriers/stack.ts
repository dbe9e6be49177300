// Files that a tool lays over each other: Helm's values, and kustomize's bases and patches.
import { memoized } from "../model/lists.js";
import { type Layering, type SourceFile, type Span, spanOf } from "../model/source.js";
import { type Documents, parseDocuments } from "../syntax/document.js";
import { mover } from "../syntax/edit.js";
import { parseOnce } from "../syntax/parse-once.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import type { Duplicate, Node } from "../value/node.js";

/** Documents that are read in place of the files that they are made of. */
export interface Stack {
  readonly kind: "manifest" | "values" | "tree";
  readonly layering: Layering;
  /** The file that the others are laid over comes first. */
  readonly layers: readonly SourceFile[];
  /** The layers that are not also used by themselves. */
  readonly replaces: readonly SourceFile[];
  /** What readers detect it by: the layers' texts, one after another. */
  readonly file: SourceFile;
  readonly documents: readonly Node[];
  readonly duplicates: readonly Duplicate[];
  /** Keys that are spelt as a path, which no fix may rewrite. */
  readonly paths: readonly Span[];
  /** Its `file` is a chart's template with values filled in, and has yet to be parsed. */
  readonly template?: {
    /** The actions that could not be filled in. */
    readonly left: readonly Span[];
    /** What to say if those matter, with the `helm template` line that fills in all. */
    readonly reason: string;
  };
}

/** What one kustomization, one overlay of values or one `helm` command makes. */
export interface Build {
  readonly by: SourceFile;
  readonly stacks: readonly Stack[];
  /** Files that say nothing by themselves: the kustomizations that it includes, and patches. */
  readonly parts: readonly SourceFile[];
  /** Only the files' names say that they belong together. */
  readonly assumed?: boolean;
  /** For Terraform: a folder that is applied, one that others call, or what `terraform show` prints. */
  readonly terraform?: "stack" | "module" | "state";
}

export interface BuildContext {
  readonly load: (absolutePath: string) => SourceFile | undefined;
  /** The paths of the files in a folder, from there, to some depth. */
  readonly list: (folder: string, depth: number) => readonly string[];
  readonly search: (text: string) => readonly SourceFile[];
  /** Whether some reader detects its own in a file, if it holds this kind of input. */
  readonly isWanted: (file: SourceFile, kind: Stack["kind"]) => boolean;
}

/** A layer of such a name is kept out of the project or encrypted, and sets no resources. */
export const SECRETS = /(^|[^a-z])(secrets?|credentials?|private\.ya?ml$)([^a-z]|$)/i;

/** A base is parsed once, however many overlays it has. */
export function parseLayer(file: SourceFile): Documents {
  return parseOnce(/\.json$/i.test(file.path) ? parseDocuments : parseYaml, file);
}

/** Puts every span of some documents into a copy of its file that has the layering. `more` is further text to detect by. */
export function stackOf(parts: Omit<Stack, "file">, top: SourceFile, more = ""): Stack {
  const { layering, layers, documents } = parts;
  const spanIn = (span: Span): Span => ({ ...span, file: copyOf(span.file) });
  const copyOf: (file: SourceFile) => SourceFile = memoized(({ origin, ...file }: SourceFile) => ({
    ...file,
    layering,
    origin: origin && ((start, end) => spanIn(origin(start, end))),
  }));
  const own = layers.includes(top) ? top.text : "";
  const text = [own, ...layers.flatMap((layer) => (layer === top ? [] : layer.text)), more].join("\n");
  const origin = (start: number, end: number): Span =>
    end <= own.length ? spanOf(copyOf(top), start, end) : spanOf(copyOf(top), 0);
  const file = { ...top, text, layering, origin };
  return { ...parts, file, documents: documents.map(mover(spanIn)) };
}
