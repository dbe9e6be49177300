// A triplet's chip pattern: what it matches, why a part of it never can, and how to mend that.
import type { Edit, Problem } from "../../model/finding.js";
import { LIMITS } from "../../model/limits.js";
import { memoized } from "../../model/lists.js";
import type { Vendor } from "../../model/pool.js";
import type { ChipMatcher } from "../../model/request.js";
import { type Span, spanOf, textOf } from "../../model/source.js";
import { exactSpanIn, wordAt } from "../../model/word.js";
import { listOf, quote } from "../../model/wording.js";
import type { Entry } from "../../value/node.js";
import { matchesWhole, mayMatch, proveCover, withinBudget } from "./regex/match.js";
import { type Branch, type Group, listParts, parseRegex, ranges, RegexFault, type RegexPart } from "./regex/parse.js";

/** A triplet's middle part, compiled as openYuanrong compiles it: with the vendor and the slash in front. */
type Chip =
  | { readonly kind: "too-long" }
  | { readonly kind: "refused"; readonly fault: RegexFault }
  | {
      readonly kind: "compiled";
      /** What was compiled. The extents in `root` are offsets into it. */
      readonly source: string;
      readonly root: Group;
      readonly neverMatches: boolean;
      /** The alternatives by which it can never match. */
      readonly deadBranches: readonly Branch[];
      readonly matcher: ChipMatcher;
    };

type Compiled = Extract<Chip, { kind: "compiled" }>;

const PREFIX_LENGTH = "NPU/".length;

/** A model's name holds no slash and no control character. */
const MODEL_BYTES = ranges(" .0~\x80\xff");

/** Proofs of dead branches stop here. A pattern of usual size takes a few hundred steps. */
const PROOF_STEPS = 20_000;
const MOST_REMEMBERED = 1000;

/** A leaf that can block a branch which is otherwise in the right place. */
function mayBlock(part: RegexPart): boolean {
  return part.kind === "anchor" || part.kind === "lookahead" || (part.kind === "byte" && !(part.set & MODEL_BYTES));
}

function isMatchAll({ branches }: Group): boolean {
  return branches.some(({ terms }, index) => {
    const skipped = index === 0 ? PREFIX_LENGTH : 0;
    const isEnd = (part: RegexPart): boolean => part.kind === "anchor" && part.anchor === "$";
    const chip = terms.slice(skipped, terms.findLastIndex((term) => !isEnd(term)) + 1);
    return index === 0 ? proveCover(chip, MODEL_BYTES).all : proveCover(chip, MODEL_BYTES | ranges("//")).all;
  });
}

function prove(root: Group, prefix: string): { neverMatches: boolean; deadBranches: Branch[] } {
  const family = { prefix, alphabet: MODEL_BYTES };
  const proved = { neverMatches: false, deadBranches: [] as Branch[] };
  withinBudget(PROOF_STEPS, (spend) => {
    proved.neverMatches = !mayMatch(root, family, spend);
    for (const group of proved.neverMatches ? [] : listParts(root)) {
      if (group.kind !== "group" || group.branches.length < 2) continue;
      for (const branch of group.branches) {
        if (proved.deadBranches.some(({ start, end }) => start <= branch.start && branch.end <= end)) continue;
        const parts = listParts(branch);
        spend(parts.length);
        if (group !== root && !parts.some(mayBlock)) continue;
        // An outermost branch stands alone, so the others need not be walked.
        const whole = group === root ? { ...root, branches: [branch] } : root;
        if (!mayMatch(whole, family, spend, branch)) proved.deadBranches.push(branch);
      }
    }
  });
  return proved;
}

function compile(prefix: string, chip: string): Chip {
  const source = prefix + chip;
  const pattern = parseRegex(source);
  if (pattern instanceof RegexFault) return { kind: "refused", fault: pattern };
  const matches = /^[\w -]+$/.test(chip)
    ? (model: string) => model === chip
    : memoized((model: string) => matchesWhole(pattern, prefix + model));
  const matcher = { source: chip, matchesAll: isMatchAll(pattern.root), matches };
  return { kind: "compiled", source, root: pattern.root, ...prove(pattern.root, prefix), matcher };
}

const compiled = new Map<string, Chip>();

export function compileChip(vendor: Vendor, chip: string): Chip {
  if (chip.length > LIMITS.patternLength) return { kind: "too-long" };
  if (compiled.size >= MOST_REMEMBERED) compiled.clear();
  const known = compiled.get(`${vendor}/${chip}`) ?? compile(`${vendor}/`, chip);
  compiled.set(`${vendor}/${chip}`, known);
  return known;
}

/** Why the text under `dead` matches no model. */
function explainDeadPart(dead: RegexPart, { source, root }: Compiled, vendor: Vendor): Pick<Problem, "label" | "help"> {
  const blockers = listParts(dead).filter((part) => part.start >= PREFIX_LENGTH && mayBlock(part));
  const has = (anchor: string): boolean => blockers.some((part) => part.kind === "anchor" && part.anchor === anchor);
  if (dead.start === dead.end || source.slice(dead.start, dead.end) === `${vendor}/`) {
    return { label: "no model is empty", help: `remove the stray "|"` };
  }
  if (root.branches.slice(1).some((branch) => branch === dead)) {
    return { label: `"${vendor}/" belongs only to the first alternative`, help: "put the alternatives in parentheses" };
  }
  if (has("^"))
    return { label: `"^" cannot follow "${vendor}/", which is part of the pattern`, help: `remove the "^"` };
  if (/^[*+?]/.test(source.slice(PREFIX_LENGTH)) && blockers.length === 0) {
    const label = `"${source.charAt(PREFIX_LENGTH)}" repeats the slash before it`;
    return { label, help: `this is a regular expression, not a glob: for any model, write ".+"` };
  }
  const [blocker] = blockers;
  if (has("$")) return { label: `text is needed after "$", which is the end`, help: `remove the "$"` };
  if (!blocker) return { label: "it leaves no room for a model's name", help: `name a model, or write ".+" for any` };
  const written = quote(source.slice(blocker.start, blocker.end));
  return { label: `no model's name gets past ${written}`, help: `remove ${written}, or correct it` };
}

/** A change to a string's value. */
interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const QUOTING = /[\\"']/g;

/** The edits that make splices inside a string literal; undefined if an escape or a quote is in the way. */
function editsFor(value: string, literal: Span, splices: readonly Splice[]): Edit[] | undefined {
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

/** Each `^` that stands first in the chip pattern, or first in one of its alternatives. */
function leadingCarets({ terms }: Branch, skipped: number): Splice[] {
  const first = terms[skipped];
  if (first?.kind === "group") return first.branches.flatMap((branch) => leadingCarets(branch, 0));
  return first?.kind === "anchor" && first.anchor === "^" ? [{ start: first.start, end: first.end, text: "" }] : [];
}

/** Whether the later alternatives were written as bare models. One that begins like `.*910` works as it stands. */
function isBareAlternation({ branches }: Group, chip: Compiled): boolean {
  const later = branches.slice(1);
  const isEmpty = (branch: Branch, index: number): boolean => branch.terms.length === (index === 0 ? PREFIX_LENGTH : 0);
  return !branches.some(isEmpty) && later.some((branch) => chip.neverMatches || chip.deadBranches.includes(branch));
}

/**
 * The help and the fix, if dropping leading carets and adding parentheses leaves a faultless pattern. `taken` holds the
 * names in the same map, and those that earlier fixes make. No fix may repeat one.
 */
function repair(
  { name, key }: Entry,
  vendor: Vendor,
  chip: Compiled,
  taken: Set<string>,
): Pick<Problem, "help" | "fix"> | undefined {
  const { source, root } = chip;
  const carets = root.branches.flatMap((branch, index) => leadingCarets(branch, index === 0 ? PREFIX_LENGTH : 0));
  const addsParentheses = isBareAlternation(root, chip);
  const insert = (offset: number, text: string): Splice => ({ start: offset, end: offset, text });
  // A capturing group would renumber the back-references.
  const open = insert(PREFIX_LENGTH, /\\[1-9]/.test(source) ? "(?:" : "(");
  const splices = addsParentheses ? [open, ...carets, insert(source.length, ")")] : carets;
  const apply = (value: string): string =>
    splices.reduceRight((text, one) => text.slice(0, one.start) + one.text + text.slice(one.end), value);
  const mended = apply(source).slice(PREFIX_LENGTH);
  const result = compileChip(vendor, mended);
  if (result.kind !== "compiled" || result.neverMatches || result.deadBranches.length > 0) return undefined;
  const description = listOf([
    ...(carets.length > 0 ? [`remove the "^"`] : []),
    ...(addsParentheses ? ["add parentheses"] : []),
  ]);
  const edits = name.indexOf("/") === 3 && !taken.has(apply(name)) ? editsFor(name, key, splices) : undefined;
  if (edits) taken.add(apply(name));
  return { help: `${description}: ${quote(mended)}`, fix: edits && { description, safe: true, edits } };
}

/** Why the chip pattern of a request's key does not work as it is written. */
export function findChipFault(entry: Entry, vendor: Vendor, text: string, taken: Set<string>): Problem | undefined {
  const [at, chip, pattern] = [entry.key, compileChip(vendor, text), `the chip pattern ${quote(text)}`];
  if (chip.kind === "too-long")
    return {
      at,
      message: `this chip pattern is longer than the limit of ${LIMITS.patternLength} characters`,
      help: "shorten it",
    };
  if (chip.kind === "refused") {
    const { message, help } = chip.fault;
    return { at, message: `${pattern} does not compile: ${message}`, label: "openYuanrong refuses the request", help };
  }
  const dead = chip.neverMatches ? chip.root : chip.deadBranches[0];
  if (!dead) return undefined;
  const branches = chip.deadBranches.map(({ start, end }) => chip.source.slice(Math.max(start, PREFIX_LENGTH), end));
  const named = branches.map((branch) => (branch ? quote(branch) : "the empty alternative"));
  const message = `${chip.neverMatches ? "" : `${listOf(named, "and", 3)} in `}${pattern} can never match`;
  return { at, message, ...explainDeadPart(dead, chip, vendor), ...repair(entry, vendor, chip, taken) };
}
