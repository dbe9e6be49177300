// Mends a chip pattern, as edits to the string literal that holds it.
import type { Edit } from "../../model/finding.js";
import type { Vendor } from "../../model/pool.js";
import { type Span, spanOf, textOf } from "../../model/source.js";
import { exactSpanIn, wordAt } from "../../model/word.js";
import { type Chip, compileChip, PREFIX_LENGTH } from "./chip.js";
import type { Branch, Group } from "./regex/pattern.js";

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

const QUOTING = /[\\"']/g;

/** The edits that make splices inside a string literal; undefined if an escape or a quote is in the way. */
export function editsFor(value: string, literal: Span, splices: readonly Splice[]): Edit[] | undefined {
  // The letters of an escape such as `\u005e` could be taken for the value's own.
  const written = textOf(literal).replace(/^[ru](?=["'])/i, "");
  if (written.replace(QUOTING, "") !== value.replace(QUOTING, "")) return undefined;
  const word = wordAt(value, literal);
  const edits: Edit[] = [];
  for (const { start, end, text } of splices) {
    // The character before the splice gives an insertion its place.
    const found = exactSpanIn(word, start - 1, end);
    if (!found || value.charAt(start - 1).match(QUOTING)) return undefined;
    const at = spanOf(found.file, found.start + 1, found.end);
    // Edits that touch become one, so that their order cannot matter.
    const last = edits.at(-1)?.at.end === at.start ? edits.pop() : undefined;
    edits.push(last ? { at: { ...at, start: last.at.start }, text: last.text + text } : { at, text });
  }
  return edits;
}

/** Changes to a triplet's name that make its pattern say what its author meant. */
export interface Repair {
  readonly splices: readonly Splice[];
  readonly chip: string;
  readonly dropsCaret: boolean;
  readonly addsParentheses: boolean;
}

/** Each `^` that stands first in the chip pattern, or first in one of its alternatives. */
function leadingCarets({ terms }: Branch, skipped: number): Splice[] {
  const first = terms[skipped];
  if (first?.kind === "group") return first.branches.flatMap((branch) => leadingCarets(branch, 0));
  return first?.kind === "anchor" && first.anchor === "^" ? [{ start: first.start, end: first.end, text: "" }] : [];
}

/** Whether the later alternatives were written as bare models. One that begins like `.*910` works as it stands. */
function isBareAlternation({ branches }: Group, chip: Extract<Chip, { kind: "compiled" }>): boolean {
  const later = branches.slice(1);
  const isEmpty = (branch: Branch, index: number): boolean => branch.terms.length === (index === 0 ? PREFIX_LENGTH : 0);
  return !branches.some(isEmpty) && later.some((branch) => chip.neverMatches || chip.deadBranches.includes(branch));
}

/** Undefined unless dropping leading carets and adding parentheses leaves a faultless pattern. */
export function repairChip(vendor: Vendor, chip: Extract<Chip, { kind: "compiled" }>): Repair | undefined {
  const { source, root } = chip;
  const carets = root.branches.flatMap((branch, index) => leadingCarets(branch, index === 0 ? PREFIX_LENGTH : 0));
  const addsParentheses = isBareAlternation(root, chip);
  const insert = (offset: number, text: string): Splice => ({ start: offset, end: offset, text });
  // A capturing group would renumber the back-references.
  const open = insert(PREFIX_LENGTH, /\\[1-9]/.test(source) ? "(?:" : "(");
  const splices = addsParentheses ? [open, ...carets, insert(source.length, ")")] : carets;
  const mended = applySplices(source, splices).slice(PREFIX_LENGTH);
  const result = compileChip(vendor, mended);
  if (result.kind !== "compiled" || result.neverMatches || result.deadBranches.length > 0) return undefined;
  return { splices, chip: mended, dropsCaret: carets.length > 0, addsParentheses };
}
