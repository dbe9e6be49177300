import { displayWidth, padEnd, type Palette, printable, wrap } from "../terminal.js";
import type { Tone } from "./answers.js";

export const WIDTH = 80;

export interface Style {
  readonly paint: Palette;
  /** Nothing is left out of a list. */
  readonly verbose: boolean;
}

export function toned(tone: Tone, { paint }: Style): (text: string) => string {
  return { good: paint.green, doubtful: paint.yellow, bad: paint.red }[tone];
}

/** The longest start of printable text that fits a width. */
function startOf(text: string, width: number): string {
  let start = "";
  for (const character of text) {
    if (displayWidth(start + character) > width || start.length > width * 8) break;
    start += character;
  }
  return start;
}

/** A user's text in exactly this many cells. */
export function cell(text: string, width: number): string {
  const shown = printable(text);
  return padEnd(displayWidth(shown) > width ? `${startOf(shown, width - 1)}…` : shown, width);
}

/** Like `cell`, but a name that is cut keeps its ending, with the place and the cluster that tell it from others. */
export function nameCell(name: string, width: number): string {
  const shown = printable(name);
  const ending = /(?: \([^()]*\))?(?: \[[^[\]]*\])?$/.exec(shown.slice(-200))?.[0] ?? "";
  const room = width - displayWidth(ending);
  if (displayWidth(shown) <= width || ending === "") return cell(name, width);
  if (room >= 4) return cell(shown.slice(0, -ending.length), room) + ending;
  let tail = [...ending];
  while (tail.length > 0 && displayWidth(tail.join("")) > width - 5) tail = tail.slice(1);
  return padEnd(`${startOf(shown, 4)}…${tail.join("")}`, width);
}

export function columnWidth(texts: readonly string[], most: number): number {
  return Math.min(
    most,
    texts.reduce((widest, text) => Math.max(widest, displayWidth(printable(text))), 0),
  );
}

/** Text after a lead of `indent` cells, wrapped under itself. A word that is longer than a line is cut. */
export function hanging(lead: string, indent: number, text: string): string[] {
  const width = WIDTH - indent;
  return wrap(printable(text), width).map(
    (line, index) =>
      (index === 0 ? lead : " ".repeat(indent)) + (displayWidth(line) > width ? cell(line, width) : line),
  );
}

/** The first of a long list, and a line that counts the rest. */
export function abridge<Item>(
  items: readonly Item[],
  most: number,
  { paint, verbose }: Style,
): [readonly Item[], string[]] {
  if (verbose || items.length <= most) return [items, []];
  return [items.slice(0, most - 1), [paint.dim(`  … and ${items.length - most + 1} more; --verbose lists them`)]];
}
