import type { Edit } from "../../model/finding.js";
import { type Span, spanOf, textOf } from "../../model/source.js";

/** A change to a string's value. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The splices are in order and do not overlap. */
export function applySplices(value: string, splices: readonly Splice[]): string {
  return splices.reduceRight(
    (text, splice) => text.slice(0, splice.start) + splice.text + text.slice(splice.end),
    value,
  );
}

/**
 * For each character of a string's value, the offset in the file at which it is written.
 * It follows quotes and backslashes in any language, and gives undefined for any other spelling, such as `\u005e`.
 */
function alignValue(value: string, literal: Span): number[] | undefined {
  const written = textOf(literal);
  const offsets: number[] = [];
  let at = /^[ru](?=["'])/i.test(written) ? 1 : 0;
  for (let index = 0; index < value.length; index++) {
    while (written[at] !== value[index]) {
      if (!/[\\"']/.test(written.charAt(at++))) return undefined;
    }
    offsets.push(literal.start + at++);
  }
  return /^[\\"']*$/.test(written.slice(at)) ? offsets : undefined;
}

/** The edits that make splices inside a string literal; undefined if an escape or a quote is in the way. */
export function editsFor(value: string, literal: Span, splices: readonly Splice[]): Edit[] | undefined {
  const offsets = alignValue(value, literal);
  const edits: Edit[] = [];
  for (const { start, end, text } of splices) {
    const before = offsets?.[start - 1];
    if (before === undefined || /[\\"']/.test(value.charAt(start - 1))) return undefined;
    const at = spanOf(literal.file, before + 1, before + 1 + end - start);
    if (textOf(at) !== value.slice(start, end)) return undefined;
    // Edits that touch become one, so that their order cannot matter.
    const last = edits.at(-1)?.at.end === at.start ? edits.pop() : undefined;
    edits.push(last ? { at: { ...at, start: last.at.start }, text: last.text + text } : { at, text });
  }
  return edits;
}
