// Matches a pattern against a text, within a budget of steps.
import { memoized } from "../../../model/lists.js";
import {
  type Branch,
  type Group,
  has,
  type Lookahead,
  type RegexAnchor,
  type RegexPart,
  type RegexPattern,
  type Repeat,
  type Term,
  utf8,
  WORD,
} from "./pattern.js";

/** Spends some steps, and gives up the whole search once none are left. */
export type Spend = (steps: number) => void;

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

export type Leaf = Exclude<Term, Group | Repeat>;
export type Places = ReadonlySet<number>;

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
export function walker(input: WalkInput, spend: Spend): (part: RegexPart, from: number) => Places {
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
