import {
  type AliasEvent,
  COLLECTION_STYLE,
  EVENT_ID,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import type { Problem } from "../../model/finding.js";
import { LIMITS } from "../../model/limits.js";
import { type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { type Duplicate, type Entry, fail, mappingOf, type Node, type Scalar } from "../../value/node.js";
import { attempt, describeCharacter, tooDeep } from "../faults.js";
import { type Events, readEvents, tabProblem } from "./events.js";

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
function taggedValue(tag: string, text: string): Scalar["value"] | undefined {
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

// Builds trees from the parser's events, as PyYAML would.

interface Composed {
  readonly documents: readonly Node[];
  /** Where each document after the first begins. */
  readonly separators: readonly Span[];
  readonly duplicates: readonly Duplicate[];
  readonly anchored: ReadonlySet<Node>;
  /** The anchored values that an alias refers to. */
  readonly aliased: ReadonlySet<Node>;
  /** The first thing that only PyYAML refuses. */
  readonly pyyamlFault: Problem | undefined;
}

interface YamlAnchor {
  /** Undefined while its own content is being read. */
  node?: Node;
  values: number;
  height: number;
}

interface ComposeState extends Events {
  readonly file: SourceFile;
  readonly duplicates: Duplicate[];
  readonly anchors: Map<string, YamlAnchor>;
  readonly anchored: Set<Node>;
  readonly aliased: Set<Node>;
  pyyamlFault: Problem | undefined;
  /** The next event, and the end of the text that those before it cover. */
  index: number;
  end: number;
  /** The next tab that is not known to stand where PyYAML allows one. */
  tab: number;
  /** Values so far with aliases expanded, those that came from aliases, and the deepest level reached. */
  values: number;
  aliasedValues: number;
  deepest: number;
}

const STANDARD_TAG =
  /^(?:!!|!<tag:yaml\.org,2002:)(str|int|float|bool|null|map|seq|binary|timestamp|set|omap|pairs|merge)>?$/;

/** Events say where values are, and not the signs between them. Each of these leads from one value's end to a sign. */
const TO_SIGN = {
  closer: /(?:[\s,:]|#.*$)*[\]}]/my,
  indicator: /(?:[\s,]|#.*$)*[-?:](?![^\s,\]}])[ \t]*/my,
  block: /(?:[-\s:?]|#.*$|[!&]\S*\s)*/my,
  document: /(?:\s|#.*|^%.*|^\.\.\.)*/my,
};

function skipTo(sign: keyof typeof TO_SIGN, { text, end }: ComposeState): number {
  TO_SIGN[sign].lastIndex = end;
  return TO_SIGN[sign].test(text) ? TO_SIGN[sign].lastIndex : end;
}

/** Moves on past some text. PyYAML takes a tab only in a comment, and in a scalar that is not plain. */
function pass(start: number, end: number, state: ComposeState, mayHoldTabs = false): Span {
  const { file, text, place } = state;
  while (state.tab >= 0 && state.tab < end && !state.pyyamlFault) {
    const { tab } = state;
    const isComment = tab < start && text.slice(Math.max(state.end, text.lastIndexOf("\n", tab)), tab).includes("#");
    if (!isComment && (tab < start || !mayHoldTabs)) state.pyyamlFault = tabProblem(file, place(tab));
    state.tab = text.indexOf("\t", tab + 1);
  }
  state.end = end;
  return spanOf(file, place(start), place(end));
}

function resolveAlias({ anchorStart, anchorEnd }: AliasEvent, depth: number, state: ComposeState): Node {
  const at = pass(anchorStart - 1, anchorEnd, state);
  const anchor = state.anchors.get(state.text.slice(anchorStart, anchorEnd));
  const name = quote(textOf(at));
  if (!anchor) fail(at, `the alias ${name} has no anchor`, "define the anchor above it, or put the value in quotes");
  if (!anchor.node) fail(at, `the alias ${name} refers to a block that contains it`, "remove the cycle");
  state.values += anchor.values;
  state.aliasedValues += anchor.values;
  state.deepest = Math.max(state.deepest, depth + anchor.height);
  if (state.deepest > LIMITS.depth) tooDeep(at);
  if (state.aliasedValues > LIMITS.aliasedValues) {
    fail(at, `aliases expand to more than the limit of ${LIMITS.aliasedValues} values`, "use fewer nested aliases");
  }
  state.aliased.add(anchor.node);
  return anchor.node;
}

function typeScalar(text: string, plain: boolean, tag: string | undefined, at: Span, state: ComposeState): Scalar {
  let value = tag ? taggedValue(tag, text) : plain ? plainValue(text) : text;
  if (value === undefined) {
    state.pyyamlFault ??= { at, message: `${quote(text)} is not a valid !!${tag}`, help: "remove the tag" };
    value = text;
  }
  if (plain && text === "=") {
    state.pyyamlFault ??= { at, message: `Dask's YAML loader refuses a bare "="`, help: "put it in quotes" };
  }
  return { kind: "scalar", file: at.file, start: at.start, end: at.end, value, plain };
}

/** With its quotes or its header. An empty one stands after its colon or dash. */
function locateScalar(event: ScalarEvent, state: ComposeState): readonly [start: number, end: number] {
  const { style, valueStart, valueEnd } = event;
  if (valueStart < 0) {
    const offset = Math.max(skipTo("indicator", state), event.anchorEnd, event.tagEnd);
    return [offset, offset];
  }
  if (style === SCALAR_STYLE.PLAIN) return [valueStart, valueEnd];
  if (style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED)
    return [valueStart - 1, valueEnd + 1];
  const lineEnd = state.text.indexOf("\n", state.text.slice(0, valueEnd).trimEnd().length) + 1;
  return [skipTo("block", state), Math.min(valueEnd, lineEnd || valueEnd)];
}

function convertScalar(event: ScalarEvent, tag: string | undefined, state: ComposeState): Scalar {
  const isPlain = event.style === SCALAR_STYLE.PLAIN;
  const [start, end] = locateScalar(event, state);
  const at = pass(start, end, state, !isPlain);
  return typeScalar(getScalarValue(state.text, event), isPlain && !tag, tag, at, state);
}

function hasMore({ events, index }: ComposeState): boolean {
  return events[index]?.type !== EVENT_ID.POP;
}

/** Ends a collection, and gives its span. A pair in a list in brackets has no braces of its own. */
function close({ start, style }: MappingEvent | SequenceEvent, bracket: string, state: ComposeState): Span {
  state.index++;
  const isFlow = style === COLLECTION_STYLE.FLOW;
  return pass(start, isFlow && state.text[start] === bracket ? skipTo("closer", state) : state.end, state);
}

/** A key written out beats a merged one wherever it stands, and an earlier alias in a merge list beats a later one. */
function convertMapping(event: MappingEvent, depth: number, state: ComposeState): Node {
  const own: Entry[] = [];
  const merged: (readonly Entry[])[] = [];
  while (hasMore(state)) {
    const keyNode = convert(depth + 1, state);
    const value = convert(depth + 1, state);
    const key = keyNode.kind === "scalar" ? keyNode : typeScalar(textOf(keyNode), false, undefined, keyNode, state);
    if (key !== keyNode) {
      state.pyyamlFault ??= { at: key, message: "a list or mapping is used as a key", help: "put it in quotes" };
    }
    if (key.plain && key.value === "<<") {
      for (const source of value.kind === "sequence" ? value.items.toReversed() : [value]) {
        if (source.kind !== "mapping") fail(key, `"<<" can merge only mappings`, "point it at an anchored mapping");
        merged.push(source.entries);
      }
    } else own.push({ name: typeof key.value === "string" ? key.value : textOf(key), key, value });
  }
  const mapping = mappingOf(close(event, "{", state), own, state.duplicates);
  return merged.length === 0 ? mapping : mappingOf(mapping, [...merged.flat(), ...mapping.entries], []);
}

function convertContent(event: ScalarEvent | MappingEvent | SequenceEvent, depth: number, state: ComposeState): Node {
  const { file, text, place } = state;
  const written = event.tagStart < 0 ? "" : text.slice(event.tagStart, event.tagEnd);
  const tag = written ? STANDARD_TAG.exec(written)?.[1] : undefined;
  if (written.length > 1 && !tag) {
    const message = `Dask's YAML loader does not know the tag ${quote(written)}`;
    state.pyyamlFault ??= {
      at: spanOf(file, place(event.tagStart), place(event.tagEnd)),
      message,
      help: "remove the tag",
    };
  }
  if (event.type === EVENT_ID.SCALAR) return convertScalar(event, tag, state);
  pass(
    event.start,
    event.start + Number(event.style === COLLECTION_STYLE.FLOW && /[[{]/.test(text.charAt(event.start))),
    state,
  );
  if (event.type === EVENT_ID.MAPPING) return convertMapping(event, depth, state);
  const items: Node[] = [];
  while (hasMore(state)) items.push(convert(depth + 1, state));
  const { start, end } = close(event, "[", state);
  return { kind: "sequence", file, start, end, items };
}

function convert(depth: number, state: ComposeState): Node {
  // Inside a document, and before the end of a collection, an event is one of these.
  const event = state.events[state.index++] as AliasEvent | ScalarEvent | MappingEvent | SequenceEvent;
  if (event.type === EVENT_ID.ALIAS) return resolveAlias(event, depth, state);
  state.values++;
  if (event.anchorStart < 0) {
    state.deepest = Math.max(state.deepest, depth);
    return convertContent(event, depth, state);
  }
  const name = state.text.slice(event.anchorStart, event.anchorEnd);
  const repeated = state.anchors.has(name);
  const anchor: YamlAnchor = { values: 0, height: 0 };
  state.anchors.set(name, anchor);
  const { values, deepest } = state;
  state.deepest = depth;
  const node = convertContent(event, depth, state);
  Object.assign(anchor, { node, values: state.values - values + 1, height: state.deepest - depth });
  state.deepest = Math.max(deepest, state.deepest);
  state.anchored.add(node);
  if (repeated) {
    const message = `the anchor ${quote(`&${name}`)} is defined twice, which Dask's YAML loader refuses`;
    state.pyyamlFault ??= { at: node, message, help: "give each anchor its own name" };
  }
  return node;
}

/** Builds the trees of any YAML stream. Throws a SyntaxFault. */
function compose(file: SourceFile): Composed {
  const { events, text, place } = readEvents(file);
  const state: ComposeState = {
    file,
    events,
    text,
    place,
    duplicates: [],
    anchors: new Map(),
    anchored: new Set(),
    aliased: new Set(),
    pyyamlFault: undefined,
    index: 0,
    end: 0,
    tab: text.indexOf("\t"),
    values: 0,
    aliasedValues: 0,
    deepest: 0,
  };
  const documents: Node[] = [];
  const separators: Span[] = [];
  for (; state.index < events.length; state.index++) {
    const start = skipTo("document", state);
    const opening = pass(start, text.startsWith("---", start) ? start + 3 : start, state);
    if (state.index++ > 0) separators.push(opening);
    state.anchors.clear();
    const root = hasMore(state) && convert(0, state);
    if (root && !(root.kind === "scalar" && root.value === null)) documents.push(root);
  }
  pass(text.length, text.length, state);
  const { duplicates, anchored, aliased, pyyamlFault } = state;
  return { documents, separators, duplicates, anchored, aliased, pyyamlFault };
}

/** A YAML file. Empty documents are left out. With a `fault`, there are none. */
export interface YamlFile extends Composed {
  readonly fault: Problem | undefined;
}

const NOTHING: YamlFile = {
  documents: [],
  separators: [],
  duplicates: [],
  anchored: new Set<Node>(),
  aliased: new Set<Node>(),
  pyyamlFault: undefined,
  fault: undefined,
};

// eslint-disable-next-line no-control-regex -- these are the characters that YAML forbids
const FORBIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** Reads YAML with scalars typed as PyYAML types them. */
export function parseYaml(file: SourceFile): YamlFile {
  const forbidden = FORBIDDEN.exec(file.text);
  if (forbidden) {
    const at = spanOf(file, forbidden.index, forbidden.index + 1);
    const message = `YAML cannot hold ${describeCharacter(forbidden[0])}`;
    return { ...NOTHING, fault: { at, message, help: "remove it" } };
  }
  const composed = attempt(() => compose(file));
  return "problem" in composed ? { ...NOTHING, fault: composed.problem } : { ...composed, fault: undefined };
}

/** The keys at the left margin, found without parsing: enough to tell whose file it is, even if it is broken. */
export function marginKeys(file: SourceFile): string[] {
  return Array.from(file.text.matchAll(/^["']?([\w$][\w$./-]*)["']?[ \t]*:/gm), (match) => match[1] ?? "");
}
