import type { Span } from "../model/source.js";
import type { Topic } from "../model/topic.js";
import type { Kind } from "./written.js";

/** A longer file is a program's output. */
export const LONGEST = 200_000;

/** The rules that go by a file's text, whatever else is made of the file. */
export const TEXT_RULES = ["size-slip", "outlying-size", "unknown-machine-type"];

export interface Weighed {
  readonly key: string;
  readonly kind: Kind;
  readonly at: Span;
  /** In bytes, CPUs or GPUs. */
  readonly amount: number;
  /** On one scale for all kinds. */
  readonly weight: number;
  /** It is known to be that much, and of one machine. */
  readonly isSure: boolean;
}

export interface LargestSize extends Weighed {
  /** The largest of its file's other sizes. */
  readonly next: Weighed | undefined;
}

export const LARGEST_SIZE: Topic<LargestSize> = { name: "largest size of a file", shared: true };
