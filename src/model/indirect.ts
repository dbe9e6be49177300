// The one rule for fixes: they replace only a literal that is written where it is used.
import { inFile, type SourceFile, type Span } from "./source.js";

/** By file on disk: where each marked stretch starts, and where it ends. */
const marked = new WeakMap<SourceFile, Map<number, number>>();

/**
 * An evaluator calls this on text that gives a value and is no literal at its use: an expression that it works out, or
 * what it reaches through a variable, a constant or a dict.
 */
export function markIndirect(span: Span): void {
  const { file, start, end } = inFile(span);
  const ends = marked.get(file) ?? new Map<number, number>();
  marked.set(file, ends.set(start, Math.max(end, ends.get(start) ?? end)));
}

/** The stretches of a file on disk that evaluators have marked. */
export function indirectSpans(file: SourceFile): Span[] {
  return Array.from(marked.get(file) ?? [], ([start, end]) => ({ file, start, end }));
}
