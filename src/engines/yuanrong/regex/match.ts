// Matches a pattern against a text, or against a whole family of texts, within a budget of steps.
import { memoized } from "../../../model/lists.js";
import {
  type Branch,
  type ByteSet,
  EVERY_BYTE,
  type Group,
  has,
  type Lookahead,
  only,
  type RegexAnchor,
  type RegexPart,
  type RegexPattern,
  type Repeat,
  type Term,
  utf8,
  WORD,
} from "./parse.js";

/** Spends some steps, and gives up the whole search once none are left. */
type Spend = (steps: number) => void;

class Exhausted extends Error {}

/** Runs a search that may take only so many steps; undefined if it needs more. */
export function withinBudget<Result>(steps: number, search: (spend: Spend) => Result): Result | undefined {
  let left = steps;
  try {
    return search((spent) => {
      left -= spent;
      if (left < 0) throw new Exhausted();
    });
  } catch (error) {
    if (error instanceof Exhausted) return undefined;
    throw error;
  }
}

/** `begin` is where the search began. libstdc++ begins a new one for each lookahead, which sees nothing before it. */
function anchorHolds(anchor: RegexAnchor, bytes: string, begin: number, at: number): boolean {
  if (anchor === "^") return at === begin;
  if (anchor === "$") return at === bytes.length;
  const before = at > begin && has(WORD, bytes.charAt(at - 1));
  const after = at < bytes.length && has(WORD, bytes.charAt(at));
  return (before !== after) === (anchor === "\\b");
}

type Leaf = Exclude<Term, Group | Repeat>;
type Places = ReadonlySet<number>;

/** What a pattern is walked over: one text, whose places are offsets, or a whole family of texts. */
interface WalkInput {
  /** Repeating anything more often than this leads nowhere new. */
  readonly horizon: number;
  /** Where a leaf can lead from one place. */
  readonly cross: (leaf: Leaf, from: number) => readonly number[];
  /** The place that stands for having entered a branch at `from`. */
  readonly enter?: (branch: Branch, from: number) => number;
}

/**
 * Returns a function that gives every place where a part can end if it starts at `from`.
 * It works out each part once for each place, so no pattern takes exponential time.
 */
function walker(input: WalkInput, spend: Spend): (part: RegexPart, from: number) => Places {
  function advance(part: RegexPart, starts: Iterable<number>, into = new Set<number>()): Set<number> {
    for (const start of starts) {
      const found = ends(part, start);
      spend(found.size + 1);
      for (const end of found) into.add(end);
    }
    return into;
  }

  function repeat({ body, min, max }: Repeat, from: number): Places {
    let reached = new Set([from]);
    for (let left = Math.min(min, input.horizon); left > 0 && reached.size > 0; left--)
      reached = advance(body, reached);
    let fresh = [...reached];
    for (let left = min > input.horizon ? Infinity : max - min; left > 0 && fresh.length > 0; left--) {
      fresh = [...advance(body, fresh)].filter((place) => !reached.has(place));
      for (const place of fresh) reached.add(place);
    }
    return reached;
  }

  function walkPart(part: RegexPart, from: number): Places {
    if (part.kind === "repeat") return repeat(part, from);
    if (part.kind === "group")
      return part.branches.reduce((union, branch) => advance(branch, [from], union), new Set<number>());
    if (part.kind !== "branch") return new Set(input.cross(part, from));
    return part.terms.reduce((reached, term) => advance(term, reached), new Set([input.enter?.(part, from) ?? from]));
  }

  const walkFrom = memoized((part: RegexPart) => memoized((from: number) => walkPart(part, from)));
  const ends = (part: RegexPart, from: number): Places => walkFrom(part)(from);
  return ends;
}

/** The rest of the match, from an offset. */
type Rest = (at: number) => boolean;

/** Keeps the search well inside the call stack. */
const DEEPEST = 600;

/** Matches by trying each way in libstdc++'s order. Only back-references need this, and it can be slow. */
export function backtrack(root: Group, bytes: string, spend: Spend): boolean {
  const captures: (string | undefined)[] = [];
  let begin = 0;
  let depth = 0;

  function group({ branches, capture }: Group, from: number, rest: Rest): boolean {
    const close: Rest = (at) => {
      if (capture === undefined) return rest(at);
      const before = captures[capture];
      captures[capture] = bytes.slice(from, at);
      if (rest(at)) return true;
      captures[capture] = before;
      return false;
    };
    return branches.some((branch) => match(branch, from, close));
  }

  /** libstdc++ lets an endless loop go round twice without moving, and no more. */
  function repeat(loop: Repeat, from: number, rest: Rest, done = 0, stalls = 0): boolean {
    const endless = loop.max === Infinity && done >= loop.min;
    const again = (): boolean =>
      match(loop.body, from, (at) => repeat(loop, at, rest, done + 1, endless && at === from ? stalls + 1 : 0));
    if (done < loop.min) return again();
    if (done === loop.max || stalls === 2) return rest(from);
    return loop.lazy ? rest(from) || again() : again() || rest(from);
  }

  /** What a lookahead captured stays captured, even after the search has backed out of it. */
  function lookahead({ body, negative }: Lookahead, from: number): boolean {
    const outer = begin;
    begin = from;
    const found = match(body, from, () => true);
    begin = outer;
    return found !== negative;
  }

  function step(part: RegexPart, from: number, rest: Rest): boolean {
    switch (part.kind) {
      case "byte":
        return from < bytes.length && has(part.set, bytes.charAt(from)) && rest(from + 1);
      case "anchor":
        return anchorHolds(part.anchor, bytes, begin, from) && rest(from);
      case "backreference": {
        // Unlike JavaScript's, a reference to a group that took no part fails.
        const text = captures[part.group];
        return text !== undefined && bytes.startsWith(text, from) && rest(from + text.length);
      }
      case "lookahead":
        return lookahead(part, from) && rest(from);
      case "repeat":
        return repeat(part, from, rest);
      case "group":
        return group(part, from, rest);
      case "branch": {
        const next = (index: number, at: number): boolean => {
          const term = part.terms[index];
          return term ? match(term, at, (end) => next(index + 1, end)) : rest(at);
        };
        return next(0, from);
      }
    }
  }

  function match(part: RegexPart, from: number, rest: Rest): boolean {
    spend(++depth > DEEPEST ? Infinity : 1);
    const matched = step(part, from, rest);
    depth--;
    return matched;
  }

  return match(root, 0, (at) => at === bytes.length);
}

/** Only a text of many hundreds of characters can use up the first. Back-references can use up the second. */
const WALK_STEPS = 2_000_000;
const BACKTRACK_STEPS = 100_000;

function walk(root: Group, bytes: string, spend: Spend): boolean {
  const looks = memoized(({ body, negative }: Lookahead) =>
    memoized((at: number) => search(body, at).size > 0 !== negative),
  );

  function search(group: Group, begin: number): Places {
    const cross = (leaf: Leaf, at: number): number[] => {
      if (leaf.kind === "byte") return at < bytes.length && has(leaf.set, bytes.charAt(at)) ? [at + 1] : [];
      if (leaf.kind === "anchor") return anchorHolds(leaf.anchor, bytes, begin, at) ? [at] : [];
      return leaf.kind === "lookahead" && looks(leaf)(at) ? [at] : [];
    };
    return walker({ horizon: bytes.length + 1, cross }, spend)(group, begin);
  }

  return search(root, 0).has(bytes.length);
}

/** `std::regex_match`: whether a pattern matches the whole of a text. Undefined if finding out would take too long. */
export function matchesWhole({ root, hasBackreference }: RegexPattern, text: string): boolean | undefined {
  const bytes = utf8(text);
  return hasBackreference
    ? withinBudget(BACKTRACK_STEPS, (spend) => backtrack(root, bytes, spend))
    : withinBudget(WALK_STEPS, (spend) => walk(root, bytes, spend));
}

/** What a part is sure to match, wherever it stands. */
interface Cover {
  readonly empty: boolean;
  /** Every text of one byte. */
  readonly one: boolean;
  /** Every text of one byte or more. */
  readonly all: boolean;
}

/** What some parts in a row are sure to match, among the texts made of `alphabet`. It errs towards no. */
export function proveCover(parts: readonly RegexPart[], alphabet: ByteSet): Cover {
  let sure: Cover = { empty: true, one: false, all: false };
  for (const part of parts) {
    const next = provePartCover(part, alphabet);
    sure = {
      empty: sure.empty && next.empty,
      one: (sure.one && next.empty) || (sure.empty && next.one),
      all: (sure.empty && next.all) || (sure.all && next.empty) || thenAnything(sure, next) || thenAnything(next, sure),
    };
  }
  return sure;
}

/** `..*` */
function thenAnything(first: Cover, rest: Cover): boolean {
  return first.one && rest.empty && rest.all;
}

function provePartCover(part: RegexPart, alphabet: ByteSet): Cover {
  if (part.kind === "branch") return proveCover(part.terms, alphabet);
  if (part.kind === "group") {
    const covers = part.branches.map((branch) => provePartCover(branch, alphabet));
    const any = (key: keyof Cover): boolean => covers.some((cover) => cover[key]);
    return { empty: any("empty"), one: any("one"), all: any("all") };
  }
  if (part.kind === "repeat") {
    const body = provePartCover(part.body, alphabet);
    const once = part.max > 0 && (part.min <= 1 || body.empty);
    const all = body.all || (body.one && part.max === Infinity);
    return { empty: part.min === 0 || body.empty, one: once && body.one, all: once && all };
  }
  return { empty: false, one: part.kind === "byte" && (part.set & alphabet) === alphabet, all: false };
}

/** The texts that consist of an ASCII prefix and one or more bytes of an alphabet. */
interface Family {
  readonly prefix: string;
  readonly alphabet: ByteSet;
}

// A place among all the texts of a family is a count of bytes read, which stops one past the prefix, and these flags.
const AFTER_WORD = 1;
const NO_WORD_NEXT = 2;
const NO_OTHER_NEXT = 4;
const NO_END_NEXT = 8;
const ENTERED = 16;
const ONE_BYTE = 32;

function crossAnchor(anchor: RegexAnchor, place: number): number[] {
  if (anchor === "^") return place < ONE_BYTE ? [place] : [];
  if (anchor === "$") return [place | NO_WORD_NEXT | NO_OTHER_NEXT];
  const wordNext = ((place & AFTER_WORD) === 0) === (anchor === "\\b");
  return [place | (wordNext ? NO_OTHER_NEXT | NO_END_NEXT : NO_WORD_NEXT)];
}

/**
 * Whether a pattern may match some text of a family, by way of `through` if that is given.
 * A "no" is proved. Lookaheads and back-references are followed only in part, so a "yes" is not.
 */
export function mayMatch(root: Group, { prefix, alphabet }: Family, spend: Spend, through?: Branch): boolean {
  const past = prefix.length + 1;
  const read = (place: number): number => Math.floor(place / ONE_BYTE);

  function crossByte(set: ByteSet, place: number): number[] {
    const count = read(place);
    const possible = set & (count < prefix.length ? only(prefix.charAt(count)) : alphabet);
    const next = Math.min(count + 1, past) * ONE_BYTE + (place & ENTERED);
    const places: number[] = [];
    if ((possible & WORD) !== 0n && !(place & NO_WORD_NEXT)) places.push(next + AFTER_WORD);
    if ((possible & ~WORD) !== 0n && !(place & NO_OTHER_NEXT)) places.push(next);
    return places;
  }

  function anyText(place: number): number[] {
    const places = new Set([place]);
    for (const from of places) for (const next of crossByte(EVERY_BYTE, from)) places.add(next);
    return [...places];
  }

  function mayHold({ body, negative }: Lookahead, place: number): boolean {
    if (!negative) return inside(body, place).size > 0;
    const sure = proveCover([body], alphabet);
    return !sure.empty && !(sure.one && read(place) === prefix.length);
  }

  function cross(leaf: Leaf, place: number): number[] {
    if (leaf.kind === "byte") return crossByte(leaf.set, place);
    if (leaf.kind === "anchor") return crossAnchor(leaf.anchor, place);
    if (leaf.kind === "backreference") return anyText(place);
    return mayHold(leaf, place) ? [place] : [];
  }

  const horizon = past + 1;
  // Inside a lookahead the anchors mean something else (see `anchorHolds`), so there they are let through.
  const inside: (body: Group, place: number) => Places = walker(
    { horizon, cross: (leaf, place) => (leaf.kind === "anchor" ? [place] : cross(leaf, place)) },
    spend,
  );
  const enter = (branch: Branch, place: number): number => (branch === through ? place | ENTERED : place);
  const ends = walker({ horizon, cross, enter }, spend)(root, through ? 0 : ENTERED);
  return [...ends].some((place) => read(place) === past && place & ENTERED && !(place & NO_END_NEXT));
}
