import type { Scalar } from "../../value/node.js";

// PyYAML's implicit types. They differ from the `yaml` package's 1.1 mode on 1e3, 08 and y, among others.
const INTEGER = /^[-+]?(?:0b[01_]+|0[0-7_]+|0|[1-9][\d_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)+)$/;
const FLOAT =
  /^(?:[-+]?\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\.\d[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;

const WORDS = new Map<string, Scalar["value"]>([
  ["", null],
  ["~", null],
]);
for (const [words, value] of [
  [["null"], null],
  [["yes", "true", "on"], true],
  [["no", "false", "off"], false],
  [[".inf", "+.inf"], Infinity],
  [["-.inf"], -Infinity],
] as const) {
  for (const word of words) {
    const capitalised = word.replace(/[a-z]/, (letter) => letter.toUpperCase());
    for (const spelling of [word, capitalised, word.toUpperCase()]) WORDS.set(spelling, value);
  }
}
for (const spelling of [".nan", ".NaN", ".NAN"]) WORDS.set(spelling, NaN);

function numberOf(text: string, integer: boolean): number {
  const sign = text.startsWith("-") ? -1 : 1;
  const digits = text.replace(/^[-+]|_/g, "");
  if (digits.includes(":")) return sign * digits.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  return sign * (integer && /^0\d/.test(digits) ? parseInt(digits, 8) : Number(digits));
}

/** The value that PyYAML gives to an unquoted scalar. */
export function plainValue(text: string): Scalar["value"] {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (INTEGER.test(text)) return numberOf(text, true);
  return FLOAT.test(text) ? numberOf(text, false) : text;
}

/** The value of a scalar under an explicit `!!tag`; undefined if the text is not of that type. */
export function taggedValue(tag: string, text: string): Scalar["value"] | undefined {
  const plain = plainValue(text);
  if (tag === "null") return null;
  if (tag === "bool") return typeof plain === "boolean" ? plain : undefined;
  if (tag === "int") return INTEGER.test(text) ? plain : undefined;
  if (tag !== "float") return text;
  const value = text.trim() === "" ? NaN : numberOf(text, false);
  if (!Number.isNaN(value)) return value;
  return typeof plain === "number" ? plain : undefined;
}

/** A finite number, written so that PyYAML reads it back as the same number. */
export function yamlNumber(value: number): string {
  return String(value).replace(/^(-?\d+)e/, "$1.0e");
}
