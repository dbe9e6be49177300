import { type SourceFile, type Span, spanOf, textOf } from "./source.js";

/** Stands in a word's text for each stretch that cannot be read statically. */
export const UNKNOWN = "\ufffc";

/** A stretch of a word's text, and where it was written. Equal lengths mean that they match one for one. */
interface Piece {
  readonly offset: number;
  readonly length: number;
  readonly at: Span;
  /** Of an unknown stretch: a clause that can follow "because", and where that cause is written. */
  readonly reason?: Reason;
}

export interface Reason {
  readonly why: string;
  readonly cause?: Span;
}

/** One argument as a program receives it: without quotes, and with variables filled in. */
export interface Word {
  /** Undefined if any part of it is unknown. */
  readonly value: string | undefined;
  /** The value, with UNKNOWN for each unknown part, so that `memory=$X` still shows its key. */
  readonly text: string;
  /** Where it stands in its command. `spanIn` and `sliceOf` lead on to where a variable got its text. */
  readonly at: Span;
  /** Wholly unknown and not quoted (`$EXTRA`, `"$@"`): it may be any number of arguments, or none. */
  readonly spreads: boolean;
  readonly pieces: readonly Piece[];
}

function wordOf(text: string, at: Span, pieces: readonly Piece[], spreads = false): Word {
  return { value: text.includes(UNKNOWN) ? undefined : text, text, at, spreads, pieces };
}

/** A word whose text is not spelt out at its place. */
export function madeWord(text: string, at: Span): Word {
  return wordOf(text, at, text ? [{ offset: 0, length: text.length, at }] : []);
}

/** A stretch of a file as a word, letter for letter. */
export function verbatimWord(at: Span): Word {
  return madeWord(textOf(at), at);
}

export function unknownWord(at: Span, spreads = false, reason?: Reason): Word {
  return wordOf(UNKNOWN, at, [{ offset: 0, length: 1, at, reason }], spreads);
}

/** A string of another format, such as a YAML or Python scalar. Its characters are found among the quotes and folds. */
export function wordAt(text: string, at: Span): Word {
  const written = textOf(at);
  const whole = written.lastIndexOf(text);
  if (whole >= 0) {
    return { ...madeWord(text, spanOf(at.file, at.start + whole, at.start + whole + text.length)), at };
  }
  const pieces: Piece[] = [];
  let from = /^[|>][^\n]*\n/.exec(written)?.[0].length ?? (/^["']/.test(written) ? 1 : 0);
  for (let offset = 0; offset < text.length;) {
    const character = text.charAt(offset);
    const found = /\s/.test(character) && written[from] !== character ? from : written.indexOf(character, from);
    if (found < 0) return madeWord(text, at);
    let length = 0;
    while (offset + length < text.length && text[offset + length] === written[found + length]) length++;
    from = found + length;
    pieces.push({ offset, length: length || 1, at: spanOf(at.file, at.start + found, at.start + from) });
    offset += length || 1;
  }
  return wordOf(text, at, pieces);
}

/** Several words as one, as a program that joins its arguments into a command line makes it. */
export function joinWords(words: readonly Word[], separator: string, at: Span): Word {
  const pieces: Piece[] = [];
  let text = "";
  words.forEach((word, index) => {
    if (index > 0) text += separator;
    for (const piece of word.pieces) pieces.push({ ...piece, offset: piece.offset + text.length });
    text += word.text;
  });
  return wordOf(text, at, pieces);
}

function piecesIn({ pieces }: Word, start: number, end: number): Piece[] {
  let low = 0;
  for (let high = pieces.length; low < high;) {
    const middle = (low + high) >>> 1;
    const piece = pieces[middle];
    if (piece && piece.offset + piece.length <= start) low = middle + 1;
    else high = middle;
  }
  const found: Piece[] = [];
  for (let piece = pieces[low]; piece && piece.offset < end; piece = pieces[++low]) {
    const { offset, length, at, reason } = piece;
    const [from, to] = [Math.max(start, offset), Math.min(end, offset + length)];
    const exact = at.end - at.start === length;
    const part = exact ? spanOf(at.file, at.start + from - offset, at.start + to - offset) : at;
    found.push({ offset: from - start, length: to - from, at: part, reason });
  }
  return found;
}

/** The span that covers pieces, if they were written in order with only quotes and white space between them. */
function cover(pieces: readonly Piece[]): Span | undefined {
  if (pieces.length === 1) return pieces[0]?.at;
  let span: Span | undefined;
  for (const { at } of pieces) {
    if (span) {
      if (at.file !== span.file || at.start < span.end || at.start > span.end + 200) return undefined;
      if (/[^\s\\"']/.test(at.file.text.slice(span.end, at.start))) return undefined;
    }
    span = spanOf(at.file, span?.start ?? at.start, at.end);
  }
  return span;
}

/** A part of a word, by offsets into its `text`. It stands where that part was written, or else where the word does. */
export function sliceOf(word: Word, start: number, end: number = word.text.length): Word {
  const pieces = piecesIn(word, start, end);
  // The copy is no larger than it needs to be, which a list that grew by `push` is.
  return wordOf(word.text.slice(start, end), cover(pieces) ?? word.at, pieces.slice());
}

/** The best place to point at for a part of a word's text. */
export function spanIn(word: Word, start = 0, end: number = word.text.length): Span {
  return sliceOf(word, start, end).at;
}

/** As `spanIn`, but only if the file spells that part out letter for letter, so that a fix may replace it. */
export function exactSpanIn(word: Word, start = 0, end: number = word.text.length): Span | undefined {
  const { at, value } = sliceOf(word, start, end);
  return textOf(at) === value ? at : undefined;
}

/** The parts of `name=value`, split at the first `=`. */
export function splitAssignment(word: Word): { readonly name: Word; readonly value: Word } | undefined {
  const equals = word.text.indexOf("=");
  return equals < 0 ? undefined : { name: sliceOf(word, 0, equals), value: sliceOf(word, equals + 1) };
}

/** The parts of a word that match a global pattern. By default, those between white space. */
export function partsIn(word: Word, pattern = /\S+/g): Word[] {
  return Array.from(word.text.matchAll(pattern), ({ 0: text, index }) => sliceOf(word, index, index + text.length));
}

export function trimWord(word: Word): Word {
  const start = word.text.length - word.text.trimStart().length;
  return sliceOf(word, start, Math.max(start, word.text.trimEnd().length));
}

/** Replaces each match of a global pattern, and keeps the places of the rest. */
export function replaceIn(word: Word, pattern: RegExp, replace: (match: RegExpExecArray) => string | Word): Word {
  const pieces: Piece[] = [];
  let text = "";
  const append = (part: Word): void => {
    for (const piece of part.pieces) pieces.push({ ...piece, offset: piece.offset + text.length });
    text += part.text;
  };
  let from = 0;
  for (const match of word.text.matchAll(pattern)) {
    const end = match.index + match[0].length;
    append(sliceOf(word, from, match.index));
    const replacement = replace(match);
    append(typeof replacement === "string" ? madeWord(replacement, spanIn(word, match.index, end)) : replacement);
    from = end;
  }
  if (from === 0) return word;
  append(sliceOf(word, from));
  return wordOf(text, word.at, pieces);
}

/** A word as a file of its own, for a parser of another format. `inFile` leads its spans back to where they are written. */
export function embeddedFile(word: Word): SourceFile {
  return {
    ...word.at.file,
    text: word.text,
    bom: false,
    cells: undefined,
    origin: (start, end) => spanIn(word, start, end),
  };
}
