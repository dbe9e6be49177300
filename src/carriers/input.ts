import type { Problem } from "../model/finding.js";
import type { Located, SourceFile, Span } from "../model/source.js";
import type { Fact } from "../model/topic.js";
import type { Documents } from "../syntax/document.js";
import type { Command, Invocation, Script } from "../syntax/shell/script.js";
import type { Duplicate, Node } from "../value/node.js";
import type { Program } from "../value/program.js";
import type { KubeObject, Manifest } from "./kubernetes/objects.js";

/** A file, or a text inside one. */
export interface Source {
  readonly file: SourceFile;
  /** An extension in lower case, without the dot. A shell shebang gives "sh"; a named file without one is sniffed. */
  readonly format: string;
  /** A walk found it, and only its content can say that it is ours. Otherwise the user pointed at it. */
  readonly walked: boolean;
  /** What a launch gives it. `others` are the paths of the files that launch it in other ways. */
  readonly launch?: Required<Invocation> & { readonly command?: Command; readonly others: ReadonlySet<string> };
}

/** What a script runs in: a Compose service, `docker run`, an image's start command or a pod's container. */
export interface Container {
  readonly name: string;
  readonly at: Span;
  /** How many run at once; undefined if that is not known. */
  readonly replicas: number | undefined;
  readonly image?: Located<string>;
  /** Its limits. */
  readonly cpus?: Located<number>;
  readonly memoryBytes?: Located<number>;
  readonly gpus?: Located<number>;

  /** Its other accelerators, by kind: "NPU", "TPU". */
  readonly devices?: ReadonlyMap<string, Located<number>>;
  /** The spec of its pod, whose node bounds what it has no limit for. */
  readonly boundedBy?: Node;
  /** The host names by which other containers reach it. */
  readonly hostNames: readonly string[];
  /** Why it may have variables or config files beside those that the script shows. */
  readonly unknownConfig?: string;
  /** Its pod's spec and workload, if it is in Kubernetes, with the most pods that its gang has. */
  readonly pod?: { readonly spec: Node; readonly owner: KubeObject; readonly gangSize?: number };
  /** The fields of each service of its Compose project, with the project's variables filled into their sizes. */
  readonly services?: readonly Node[];
}

/** A container that states no command has no commands, and only its `environment`. */
export interface ScriptInput extends Script {
  readonly container?: Container;
}

/** A document that may be a chart's values. Values do not name their chart, so each reader looks for its own keys. */
export interface HelmValues {
  readonly document: Node;
  readonly duplicates: readonly Duplicate[];
}

/** What carriers hand to readers, by kind. */
export interface Inputs {
  /** Shell commands. */
  readonly script: ScriptInput;
  /** What a program, in any language, does to things outside itself. */
  readonly program: Program;
  /** Kubernetes objects. */
  readonly manifest: Manifest;
  /** The values of a Helm chart. */
  readonly values: HelmValues;
  /** The plain documents of any other JSON or YAML text. */
  readonly tree: Documents;
}

export type InputKind = keyof Inputs;

/** Why a source yields no input: it is beyond what can be followed, or it does not parse. */
export type Unreadable = { readonly skipped: string } | { readonly fault: Problem };

/** For an input that is only one of several in its source, or that draws on other files. */
export interface SourcePart {
  /** What readers detect it by, in place of the source's text. */
  readonly text?: string;
  /** Whether a walk also reads it with another file, so that here it only says what its source is. */
  readonly readElsewhere?: () => boolean;
}

/** One thing that a carrier finds in a source. */
export type Carried =
  | ({ [Kind in InputKind]: { readonly kind: Kind; readonly input: Inputs[Kind] } }[InputKind] & SourcePart)
  | ({ readonly kind: InputKind; readonly unreadable: Unreadable } & SourcePart)
  /** A slip in a script. It is recorded if a reader detects something of its own in `text`. */
  | { readonly kind: "fact"; readonly fact: Fact; readonly text: string }
  /** A text in another format, made with `embeddedFile`. It goes through the carriers as a file would, and is `walked` if that is. */
  | { readonly kind: "source"; readonly file: SourceFile; readonly format: string; readonly walked?: true };
