// Helm's `--set a.b[0].c=1,d={x,y}` and its variants.
import { embeddedFile, sliceOf, spanIn, UNKNOWN, type Word } from "../../model/word.js";
import { sequenceOf, unknownAt } from "../../syntax/edit.js";
import { parseJson } from "../../syntax/json.js";
import { type Node, type Scalar, scalarOf } from "../../value/node.js";

/** In the order in which Helm applies them, whatever their order in the command. */
export const SET_FLAGS = ["--set-json", "--set", "--set-string", "--set-file", "--set-literal"];

/** Helm's own limit. */
const LAST_INDEX = 65_536;

export interface Assignment {
  readonly path: readonly Scalar[];
  readonly value: Node;
}

const KEY = /((?:\\.|[^\\=,])+)=/y;
const STEP = /\[(\d+)\]|(?:\\.|[^\\.[])+/g;
const VALUE = /\{(?:\\.|[^\\}])*\}|(?:\\.|[^\\,])*/y;
const ITEM = /(?:\\.|[^\\,])+/g;

const unescaped = (text: string): string => text.replace(/\\(.)/g, "$1");

function typed(text: string): Scalar["value"] {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^null$/i.test(text)) return null;
  return /^(0|[-+]\d+|[1-9]\d*)$/.test(text) ? Number(text) : text;
}

function scalarIn(word: Word, flag: string): Scalar {
  if (flag === "--set-file" || word.text === UNKNOWN) return unknownAt(word.at);
  const text = (flag === "--set-literal" ? word.text : unescaped(word.text)).replaceAll(UNKNOWN, "${UNKNOWN}");
  return scalarOf(word.at, flag === "--set" ? typed(text) : text);
}

function valueIn(word: Word, flag: string): Node {
  if (flag === "--set-json") {
    const json = word.value === undefined ? undefined : parseJson(embeddedFile(word));
    return json && !json.fault ? json.root : unknownAt(word.at);
  }
  if (flag === "--set-literal" || !/^\{.*\}$/s.test(word.text)) return scalarIn(word, flag);
  const items = Array.from(word.text.slice(1, -1).matchAll(ITEM), ({ index, 0: { length } }) =>
    scalarIn(sliceOf(word, index + 1, index + 1 + length), flag),
  );
  return sequenceOf(word.at, items);
}

/** Where the JSON value that starts at an offset ends. */
function jsonEnd(text: string, start: number): number {
  let depth = 0;
  for (const { index, 0: token } of text.slice(start).matchAll(/"(?:\\.|[^\\"])*"|[[\]{},]/g)) {
    if (token === "," && depth === 0) return start + index;
    depth += Number("[{".includes(token)) - Number("]}".includes(token));
  }
  return text.length;
}

/** What one flag sets; undefined if a key cannot be read. */
export function assignmentsOf(flag: string, word: Word): Assignment[] | undefined {
  const { text } = word;
  const assignments: Assignment[] = [];
  for (let start = 0; start < text.length;) {
    KEY.lastIndex = start;
    const key = KEY.exec(text)?.[1];
    if (key === undefined || key.includes(UNKNOWN)) return undefined;
    const from = (VALUE.lastIndex = KEY.lastIndex);
    const plainEnd = from + (VALUE.exec(text)?.[0].length ?? 0);
    const end = flag === "--set-literal" ? text.length : flag === "--set-json" ? jsonEnd(text, from) : plainEnd;
    const path = Array.from(key.matchAll(STEP), ({ index, 0: step, 1: place }) =>
      scalarOf(spanIn(word, start + index, start + index + step.length), place ? Number(place) : unescaped(step)),
    );
    const isTooFar = ({ value }: Scalar): boolean => typeof value === "number" && value > LAST_INDEX;
    if (typeof path[0]?.value !== "string" || path.length > 30 || path.some(isTooFar)) return undefined;
    assignments.push({ path, value: valueIn(sliceOf(word, from, end), flag) });
    start = end + 1;
  }
  return assignments;
}
