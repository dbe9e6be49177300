import { type Alias, Composer, type CST, isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from "yaml";
import type { Problem } from "../../model/finding.js";
import { LIMITS } from "../../model/limits.js";
import { type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { tooDeep } from "../faults.js";
import { type Duplicate, type Entry, fail, mappingOf, type Node, type Scalar, SyntaxFault } from "../../value/node.js";
import { explainError } from "./errors.js";
import { plainValue, taggedValue } from "./scalars.js";

export interface Composed {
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

interface ComposeState {
  readonly file: SourceFile;
  readonly duplicates: Duplicate[];
  readonly anchors: Map<string, YamlAnchor>;
  readonly anchored: Set<Node>;
  readonly aliased: Set<Node>;
  pyyamlFault: Problem | undefined;
  /** Values so far with aliases expanded, those that came from aliases, and the deepest level reached. */
  values: number;
  aliasedValues: number;
  deepest: number;
}

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|binary|timestamp|set|omap|pairs|merge)$/;

function resolveAlias(alias: Alias.Parsed, depth: number, state: ComposeState): Node {
  const at = spanOf(state.file, alias.range[0], alias.range[1]);
  const anchor = state.anchors.get(alias.source);
  const name = quote(`*${alias.source}`);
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

function convertScalar(text: string, plain: boolean, tag: string | undefined, at: Span, state: ComposeState): Scalar {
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

/** A key written out beats a merged one wherever it stands, and an earlier alias in a merge list beats a later one. */
function convertMapping(map: YAMLMap.Parsed, at: Span, depth: number, state: ComposeState): Node {
  const own: Entry[] = [];
  const merged: (readonly Entry[])[] = [];
  let end = at.start;
  for (const pair of map.items) {
    const keyNode = convert(pair.key, depth + 1, state);
    const value = pair.value ? convert(pair.value, depth + 1, state) : undefined;
    end = Math.max(end, keyNode.end, isAlias(pair.value) ? pair.value.range[1] : (value?.end ?? 0));
    const key = keyNode.kind === "scalar" ? keyNode : convertScalar(textOf(keyNode), false, undefined, keyNode, state);
    if (key !== keyNode) {
      state.pyyamlFault ??= { at: key, message: "a list or mapping is used as a key", help: "put it in quotes" };
    }
    if (key.plain && key.value === "<<") {
      const sources = value?.kind === "sequence" ? value.items : [value];
      for (const source of sources.toReversed()) {
        if (source?.kind !== "mapping") fail(key, `"<<" can merge only mappings`, "point it at an anchored mapping");
        merged.push(source.entries);
      }
    } else {
      const name = typeof key.value === "string" ? key.value : textOf(key);
      own.push({ name, key, value: value ?? convertScalar("", true, undefined, spanOf(at.file, key.end), state) });
    }
  }
  const mapping = mappingOf(map.flow ? at : spanOf(at.file, at.start, end), own, state.duplicates);
  return merged.length === 0 ? mapping : mappingOf(mapping, [...merged.flat(), ...mapping.entries], []);
}

function convertContent(source: Exclude<ParsedNode, Alias>, depth: number, state: ComposeState): Node {
  const at = spanOf(state.file, source.range[0], source.range[1]);
  const tag = source.tag && STANDARD_TAG.exec(source.tag)?.[1];
  if (source.tag && source.tag !== "!" && !tag) {
    const message = `Dask's YAML loader does not know the tag ${quote(source.tag.replace("tag:yaml.org,2002:", "!!"))}`;
    state.pyyamlFault ??= { at, message, help: "remove the tag" };
  }
  if (isScalar(source)) return convertScalar(source.source, source.type === "PLAIN" && !tag, tag, at, state);
  if (isMap(source)) return convertMapping(source, at, depth, state);
  const items = source.items.map((item) => convert(item, depth + 1, state));
  const last = source.flow ? undefined : source.items.at(-1);
  const end = isAlias(last) ? last.range[1] : last ? (items.at(-1) ?? at).end : at.end;
  return { kind: "sequence", file: at.file, start: at.start, end, items };
}

function convert(source: ParsedNode, depth: number, state: ComposeState): Node {
  if (isAlias(source)) return resolveAlias(source, depth, state);
  state.values++;
  if (!source.anchor) {
    state.deepest = Math.max(state.deepest, depth);
    return convertContent(source, depth, state);
  }
  const repeated = state.anchors.has(source.anchor);
  const anchor: YamlAnchor = { values: 0, height: 0 };
  state.anchors.set(source.anchor, anchor);
  const { values, deepest } = state;
  state.deepest = depth;
  const node = convertContent(source, depth, state);
  Object.assign(anchor, { node, values: state.values - values + 1, height: state.deepest - depth });
  state.deepest = Math.max(deepest, state.deepest);
  state.anchored.add(node);
  if (repeated) {
    const message = `the anchor ${quote(`&${source.anchor}`)} is defined twice, which Dask's YAML loader refuses`;
    state.pyyamlFault ??= { at: node, message, help: "give each anchor its own name" };
  }
  return node;
}

/** Builds the trees of any YAML stream through the `yaml` package's composer. Throws a SyntaxFault. */
export function compose(file: SourceFile, tokens: readonly CST.Token[]): Composed {
  const state: ComposeState = {
    file,
    duplicates: [],
    anchors: new Map(),
    anchored: new Set(),
    aliased: new Set(),
    pyyamlFault: undefined,
    values: 0,
    aliasedValues: 0,
    deepest: 0,
  };
  const documents: Node[] = [];
  const separators: Span[] = [];
  // The failsafe schema leaves typing to us, and the package's own check for repeated keys is quadratic.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, merge: false, resolveKnownTags: false });
  let first = true;
  for (const document of composer.compose(tokens, true, file.text.length)) {
    for (const error of document.errors) {
      const problem = explainError(file, error);
      if (problem) throw new SyntaxFault(problem);
    }
    const start = Math.min(document.range[0], file.text.length);
    if (!first) separators.push(spanOf(file, start, file.text.startsWith("---", start) ? start + 3 : start));
    first = false;
    state.anchors.clear();
    const root = document.contents && convert(document.contents, 0, state);
    if (root && !(root.kind === "scalar" && root.value === null)) documents.push(root);
  }
  const { duplicates, anchored, aliased, pyyamlFault } = state;
  return { documents, separators, duplicates, anchored, aliased, pyyamlFault };
}
