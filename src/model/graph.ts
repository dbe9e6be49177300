// What runs what. A node is a file, under its `nodeOf`; run/graph.ts finds the edges, and scope/ follows them to workers.
import type { PoolLink } from "./request.js";
import { inFile, type SourceFile, type Span, spanOf } from "./source.js";
import type { Topic } from "./topic.js";

/** What a launch says about where its program runs. */
export interface Venue {
  /** The workers that it is sent to, or that are made for it. */
  readonly link?: PoolLink;
  /** Without one, it runs on the machine of the file that launches it. */
  readonly place?: "job" | "container" | "remote";
  /** The part of its script between two commands that stop workers. */
  readonly stretch?: readonly [start: number, end: number];
}

export interface Edge extends Venue {
  readonly from: string;
  /** Undefined for a program that is no file of the project. */
  readonly to: string | undefined;
  readonly at: Span;
  readonly verb: "runs" | "mounts" | "imports";
  /** The file that it leads to, as reports name it. */
  readonly target: string;
  /** Only the name of that file says that it is the one. */
  readonly guessed?: boolean;
  /** The node that describes its workers, if that is not `from`. */
  readonly workersIn?: string;
  /** Of an import: whether the module is as this edge has it under a launch of the program. By default, under all. */
  readonly isFor?: (launch: Edge) => boolean;
}

export interface Graph {
  readonly into: ReadonlyMap<string, readonly Edge[]>;
  readonly outOf: ReadonlyMap<string, readonly Edge[]>;
  /** The programs that choose their own cluster, with that cluster if they start it. */
  readonly connections: ReadonlyMap<string, PoolLink | undefined>;
}

/** A module that more programs use is judged for the nearest of them. */
export const MOST_VISITS = 200;

/** The edges that lead to a node, directly or over those that a test lets through, the nearest first. */
export function listAbove(into: Graph["into"], node: string, passes: (edge: Edge) => boolean): Edge[] {
  const nodes = new Set([node]);
  for (const one of nodes)
    for (const edge of into.get(one) ?? []) if (passes(edge) && nodes.size < MOST_VISITS) nodes.add(edge.from);
  return [...nodes].flatMap((one) => into.get(one) ?? []);
}

export const CONNECTION: Topic<{ readonly at: Span; readonly link?: PoolLink }> = { name: "connection", shared: true };

/** Tells apart the entries of a manifest's ConfigMaps, the uses of a layer, and the readings of a file for its launches. */
export function nodeOf(file: SourceFile): string {
  const entry = file.name === undefined ? "" : `#${inFile(spanOf(file, 0)).start}`;
  return `${file.path}${entry}${file.layering?.id ?? ""}${file.reading ?? ""}`;
}

/** The node of a place that was found in reading the file at `path`, which may have sourced or imported it. */
export function nodeAround({ file }: Span, path: string): string {
  return file.layering || file.path === path ? nodeOf(file) : path;
}
