import type { Layering, SourceFile, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Node, Scalar } from "../../value/node.js";

/** The values that one installation of a chart is given. */
export interface Release {
  /** The command, or the overlay where none names it. */
  readonly at: Span;
  /** The chart, as it is written. */
  readonly chart?: string;
  /** The chart's own `values.yaml`, or "unknown" if it may be in the project and was not found. */
  readonly defaults?: SourceFile | "unknown";
  /** Later ones win. */
  readonly files: readonly SourceFile[];
  readonly assignments: readonly Assignment[];
  /** Its name, namespace and context, which may name an environment. */
  readonly names: readonly string[];
  /** Why it may be given more. */
  readonly doubt?: string;
  /** Where it belongs, if a stack of Terraform installs it. */
  readonly layering?: Layering;
}

export const HELM_RELEASE: Topic<Release> = { name: "helm release", shared: true };

export interface Assignment {
  readonly path: readonly Scalar[];
  readonly value: Node;
}
