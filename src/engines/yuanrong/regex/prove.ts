// What a pattern is sure to match, and what it can never match.
import { type Leaf, type Places, type Spend, walker } from "./match.js";
import {
  type Branch,
  type ByteSet,
  EVERY_BYTE,
  type Group,
  type Lookahead,
  only,
  type RegexAnchor,
  type RegexPart,
  WORD,
} from "./pattern.js";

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
