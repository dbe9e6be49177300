import type { Problem } from "../model/finding.js";
import { type SourceFile, spanOf } from "../model/source.js";
import { quote } from "../model/wording.js";
import { attempt } from "./faults.js";
import { type Entry, fail, type Scalar } from "../value/node.js";

interface Text extends Scalar {
  readonly value: string;
}

export interface Property extends Entry {
  readonly key: Text;
  /** Without the blanks around it. */
  readonly value: Text;
}

/** Every property in the order written, repeats included. With a `fault`, there are none. */
interface PropertiesFile {
  readonly properties: readonly Property[];
  readonly fault?: Problem;
}

const ESCAPES = new Map(Object.entries({ t: "\t", n: "\n", r: "\r", f: "\f" }));

function isBlank(character: string): boolean {
  return character === " " || character === "\t" || character === "\f";
}

function isLineEnd(character: string): boolean {
  return character === "\n" || character === "\r" || character === "";
}

/** Steps over any backslashes that continue the line, and over the indentation after each. */
function skipContinuations(text: string, at: number): number {
  while (text[at] === "\\" && isLineEnd(text.charAt(at + 1))) {
    at = Math.min(text.length, at + (text.startsWith("\r\n", at + 1) ? 3 : 2));
    while (isBlank(text.charAt(at))) at++;
  }
  return at;
}

function skipBlanks(text: string, at: number): number {
  at = skipContinuations(text, at);
  while (isBlank(text.charAt(at))) at = skipContinuations(text, at + 1);
  return at;
}

/** The character that the backslash at `at` stands for, and where the escape ends. */
function readEscape(file: SourceFile, at: number): [string, number] {
  const { text } = file;
  const letter = text.charAt(at + 1);
  if (letter !== "u") return [ESCAPES.get(letter) ?? letter, at + 2];
  let digits = "";
  let end = at + 2;
  while (digits.length < 4 && !isLineEnd(text.charAt((end = skipContinuations(text, end))))) digits += text[end++];
  if (!/^[\da-f]{4}$/i.test(digits)) {
    const message = `${quote(`\\u${digits}`)} is not an escape of four hex digits, so the whole file fails to load`;
    fail(spanOf(file, at, at + 2), message, "write each backslash twice, or use forward slashes");
  }
  return [String.fromCharCode(parseInt(digits, 16)), end];
}

/** Reads up to the end of the logical line, or of the key. Also returns where it stopped. */
function readText(file: SourceFile, start: number, isKey: boolean): [Text, number] {
  const { text } = file;
  const parts: string[] = [];
  const run = isKey ? /[^\\\r\n \t\f=:]+/y : /[^\\\r\n]+/y;
  let end = start;
  let at = start;
  for (; ; at = skipContinuations(text, at)) {
    run.lastIndex = at;
    const found = run.exec(text)?.[0];
    if (found) {
      let kept = found.length;
      while (isBlank(found.charAt(kept - 1))) kept--;
      if (kept > 0) end = at + kept;
      parts.push(found);
      at += found.length;
    } else if (text[at] === "\\") {
      const [character, after] = readEscape(file, at);
      parts.push(character);
      end = at = after;
    } else break;
  }
  const whole = parts.join("");
  let length = whole.length;
  while (!isKey && isBlank(whole.charAt(length - 1))) length--;
  return [{ kind: "scalar", file, start, end, value: whole.slice(0, length), plain: true }, at];
}

function read(file: SourceFile): PropertiesFile {
  const { text } = file;
  const properties: Property[] = [];
  const first = skipBlanks(text, 0);
  for (let at = first; at < text.length; at = skipBlanks(text, at + 1)) {
    // Java keeps a byte-order mark, so the line that follows one is no comment.
    const followsMark = file.bom && at === first;
    if ((text[at] === "#" || text[at] === "!") && !followsMark) {
      // A backslash does not continue a comment.
      while (!isLineEnd(text.charAt(at))) at++;
    } else if (!isLineEnd(text.charAt(at))) {
      const [key, afterKey] = readText(file, at, true);
      at = skipBlanks(text, afterKey);
      if (text[at] === "=" || text[at] === ":") at = skipBlanks(text, at + 1);
      const [value, afterValue] = readText(file, at, false);
      properties.push({ name: key.value, key, value });
      at = afterValue;
    }
  }
  return { properties };
}

/** Reads a file as `java.util.Properties` does. */
export function parseProperties(file: SourceFile): PropertiesFile {
  const result = attempt(() => read(file));
  return "problem" in result ? { properties: [], fault: result.problem } : result;
}
