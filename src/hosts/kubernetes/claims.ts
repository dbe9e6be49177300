// How an engine says which objects and charts are its own. Every run loads this, so it holds no reading.
import type { Source } from "../../carriers/input.js";
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import type { ReadContext } from "../../carriers/reader.js";
import type { Gap } from "../../model/pool.js";
import type { SourceFile } from "../../model/source.js";
import type { Node } from "../../value/node.js";

/** The workers that a file which cannot be read may have described. */
export type Workers = Pick<Gap, "engine" | "host">;

/** What is particular to some objects. read.ts does the rest: broken files, templates, repeated keys and gaps. */
export interface ObjectReader {
  /** What the report calls a file with such objects. */
  readonly kind: string;
  readonly owns: (object: KubeObject) => boolean | Promise<boolean>;
  /** Whether a file that does not parse is its own. By default, any that was detected is. */
  readonly ownsText?: (text: string) => boolean;
  /** Whether an object says more than its owner in the same file does. By default, none does. */
  readonly addsToOwner?: (object: KubeObject) => boolean;
  /** Whether it can read an unrendered object. By default it can, unless the template may add whole settings. */
  readonly takesTemplate?: (object: KubeObject) => boolean;
  /** Its objects are what a cluster prints, so a text in them that looks like a marker is only text. */
  readonly printed?: true;
  /** Records the object's pools, and its pods as POD_SET. */
  readonly read: (object: KubeObject, context: ReadContext) => void | Promise<void>;
}

/** What is particular to the values of one Helm chart. */
export interface ChartReader {
  /** Values do not name their chart, so each chart looks for its own keys, also where it is a dependency of another. */
  readonly findValues: (document: Node, context: ReadContext) => Node | undefined;
  /** Whether a file that does not parse was meant for the chart. By default, none was. */
  readonly ownsText?: (file: SourceFile) => boolean;
  /** What the values are, if they turn out to be for another chart of the same engine. */
  readonly describeForeign?: (values: Node) => string | undefined;
  readonly read: (values: Node, context: ReadContext) => void | Promise<void>;
}

interface Claim<Reading> {
  /** A cheap look at the text. Nothing is loaded unless it holds. */
  readonly detect: (source: Source) => boolean;
  readonly workers?: Workers;
  readonly load: () => Promise<Reading>;
}

export interface ObjectClaim extends Claim<ObjectReader> {
  /** Its API groups, each with all the kinds that it has, so that a misspelt kind is caught. */
  readonly groups?: Readonly<Record<string, readonly string[]>>;
}

/** All that one engine, or one maker of nodes, has in Kubernetes. */
export interface Claims {
  readonly objects?: readonly ObjectClaim[];
  readonly charts?: readonly Claim<ChartReader>[];
  /** A plain workload that runs it holds one of these words, in any letter case. */
  readonly words?: RegExp;
}

export const NODES: Workers = { engine: "kubernetes", host: "kubernetes" };
