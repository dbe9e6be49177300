// The tree of a whole list of nodes would take many times the file's size, so a long one is parsed node by node, or pod by pod.
// All that is not plainly a node stays together, and is read as the file would be without its nodes.
import { CORE_SCHEMA, load } from "js-yaml";
import type { Problem } from "../../model/finding.js";
import { LIMITS } from "../../model/limits.js";
import { inFile, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { embeddedFile, joinWords, madeWord, replaceIn, type Word, verbatimWord } from "../../model/word.js";
import { mover } from "../../syntax/edit.js";
import { parseJson } from "../../syntax/json.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { type Duplicate, type Entry, type Node, treeOf } from "../../value/node.js";
import type { Carried } from "../input.js";
import { TRIM_NODES } from "./detect.js";
import { collectObjects } from "./objects.js";

/** Most of a node's text, and nothing that bears on pods. Only as kubectl prints it, so that no slip is hidden. */
const IMAGES =
  /^( +)images:\r?\n(?:(\1 *)- names:\r?\n(?:\2 {2}(?: {2})?- \w[\w./:@-]*\w\r?\n)+(?:\2 {2}sizeBytes: \d+\r?\n)?)+(?!\1[- ])/gm;

const SIZE = /\b(?:allocatable|capacity)["']?[ \t]*:/;
const OTHER_OBJECT = /\bcontainers["']?[ \t]*:|\bkind["']?[ \t]*:\s*["']?ConfigMap/;
/** An anchor, an alias or a directive of YAML ties a part to the rest of the file. */
const TIE = /[\s[{,][&*]\w|^%/m;

/** A stretch of the file that can be parsed by itself, and the text that keeps the rest well formed without it. */
interface Part {
  readonly at: Span;
  readonly standIn: string;
}

/** The stretches of a span that each start at a match. */
function cutAt(pattern: RegExp, span: Span, standIn: string): Part[] {
  const starts = Array.from(textOf(span).matchAll(pattern), ({ index }) => span.start + index);
  return starts.map((start, index) => ({ at: spanOf(span.file, start, starts[index + 1] ?? span.end), standIn }));
}

/** Each document, or each of its `items` as a list of one. */
function yamlParts(file: SourceFile): Part[] {
  return cutAt(/(?<![^])|^---/gm, spanOf(file, 0, file.text.length), "---\n").flatMap((document) => {
    const text = textOf(document.at);
    const opening = /^items:[ \t]*\r?\n(?=( *)- )/m.exec(text);
    if (!opening) return document;
    const offset = opening.index + opening[0].length;
    const length = text.slice(offset).search(/^[^\s#-]/m);
    const start = document.at.start + offset;
    const items = spanOf(file, start, length < 0 ? document.at.end : start + length);
    return cutAt(new RegExp(`^${opening[1]}- `, "gm"), items, `${opening[1]}- {}\n`);
  });
}

/** The objects in the root's lists. */
function jsonParts(file: SourceFile): Part[] {
  const parts: Part[] = [];
  const open: { bracket: string; index: number }[] = [];
  for (const { 0: token, index } of file.text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]/g)) {
    if (token === "{" || token === "[") open.push({ bracket: token, index });
    const closed = token === "}" || token === "]" ? open.pop() : undefined;
    if (closed && open.length === 2 && open[1]?.bracket === "[")
      parts.push({ at: spanOf(file, closed.index, index + 1), standIn: "{}" });
  }
  return parts;
}

function isNode({ at }: Part): boolean {
  const text = textOf(at);
  return text.length <= LIMITS.fileBytes && SIZE.test(text) && !OTHER_OBJECT.test(text) && !TIE.test(text);
}

const POD = /\bcontainers"?:[^]*\bphase"?:/;
/** Most of a pod's text, and nothing that bears on its room or its place. */
const UNSIZED =
  /^(annotations|managedFields|env|envFrom|args|command|volumeMounts|\w+Probe|\w*[cC]ontainerStatuses|securityContext|projected)$/;

function withoutUnsized(plain: unknown): unknown {
  if (Array.isArray(plain)) return plain.map(withoutUnsized);
  if (typeof plain !== "object" || plain === null) return plain;
  return Object.fromEntries(
    Object.entries(plain).flatMap(([key, value]) => (UNSIZED.test(key) ? [] : [[key, withoutUnsized(value)]])),
  );
}

/** Parsers that keep no positions are ten times as quick, so all of such a pod stands at its name. */
function readPod(at: Span, isJson: boolean): Node | undefined {
  const text = textOf(at);
  const name = /(?<=^ {4}name: |^ {16}"name": "|"metadata":\{"name":")[\w.-]+/m.exec(text) ?? /\S+/.exec(text);
  const start = at.start + (name?.index ?? 0);
  try {
    const plain: unknown = isJson ? JSON.parse(text) : load(text, { schema: CORE_SCHEMA });
    return treeOf(withoutUnsized([plain].flat()[0]), spanOf(at.file, start, start + (name?.[0].length ?? 0)));
  } catch {
    // The parser with positions then words the fault.
    return undefined;
  }
}

function without(parts: readonly Part[], file: SourceFile): Word {
  const words = parts.flatMap(({ at, standIn }, index) => [
    verbatimWord(spanOf(file, parts[index - 1]?.at.end ?? 0, at.start)),
    madeWord(standIn, at),
  ]);
  const last = verbatimWord(spanOf(file, parts.at(-1)?.at.end ?? 0, file.text.length));
  return joinWords([...words, last], "", spanOf(file, 0, file.text.length));
}

interface Parsed {
  readonly documents: readonly Node[];
  readonly duplicates: readonly Duplicate[];
  readonly fault?: Problem;
}

function parse(file: SourceFile, format: string): Parsed {
  if (format !== "json") return parseYaml(file);
  const parsed = parseJson(file);
  if (parsed.fault) return { documents: [], duplicates: [], fault: parsed.fault };
  return { documents: [parsed.root], duplicates: parsed.duplicates };
}

/** Gives each value its place in the file itself, since rules tell by its file which objects stand together. */
function placedInFile({ documents, duplicates }: Parsed): Parsed {
  const place = mover(inFile);
  const placeEntry = (entry: Entry): Entry => ({
    ...entry,
    key: { ...entry.key, ...inFile(entry.key) },
    value: place(entry.value),
  });
  return {
    documents: documents.map(place),
    duplicates: duplicates.map((one) => ({ ...one, lost: placeEntry(one.lost), winner: placeEntry(one.winner) })),
  };
}

/** Yields a manifest for each node, and then what `carry` makes of the rest of the file. */
export async function readNodeList(
  file: SourceFile,
  format: string,
  carry: (documents: readonly Node[], duplicates: readonly Duplicate[]) => Promise<Carried[]>,
): Promise<Iterable<Carried>> {
  // A part's fault is worded for the part, so the file's own is reported if the file is short enough to be parsed.
  const refuse = (own: Problem): Carried => {
    const fault = file.text.length <= LIMITS.fileBytes ? parse(file, format).fault : undefined;
    return { kind: "manifest", unreadable: { fault: fault ?? own } };
  };
  const isJson = /^\s*\{\s*"/.test(file.text);
  // In a list that can be parsed whole, engines find their workers among the pods.
  const isPod = ({ at }: Part): boolean =>
    file.text.length > LIMITS.fileBytes && POD.test(textOf(at)) && !TIE.test(textOf(at).replace(/^.*["'|].*$/gm, ""));
  const nodes = (isJson ? jsonParts(file) : yamlParts(file)).filter((part) => isNode(part) || isPod(part));
  const others = without(nodes, file);
  if (others.text.length > LIMITS.fileBytes) {
    const message = `the nodes were not read: past ${LIMITS.fileBytes / 1e6} MB, a file must be a list of nodes or pods as kubectl prints it`;
    return [refuse({ at: spanOf(file, 0), message, help: TRIM_NODES })];
  }
  const rest = parse(embeddedFile(others), format);
  if (rest.fault) return [refuse(rest.fault)];
  const placed = placedInFile(rest);
  const carried = await carry(placed.documents, placed.duplicates);
  const listed = /\b(Node|Pod)List\b/.exec(others.text)?.[1];

  function* oneByOne(): Iterable<Carried> {
    for (const { at } of nodes) {
      const pod = POD.test(textOf(at)) && readPod(at, isJson);
      if (pod) {
        yield { kind: "manifest", input: { ...collectObjects([pod], listed), duplicates: [] } };
        continue;
      }
      const part = embeddedFile(replaceIn(verbatimWord(at), IMAGES, ([, indent]) => `${indent}images: []\n`));
      // JSON is YAML too, and its own parser is the quicker.
      const quick = isJson ? parse(part, "json") : undefined;
      const { documents, duplicates, fault } = quick && !quick.fault ? quick : parse(part, format);
      if (fault) {
        yield refuse(fault);
        return;
      }
      const items = documents.flatMap((root) => (root.kind === "sequence" ? root.items : root));
      yield { kind: "manifest", input: { ...collectObjects(items, listed), duplicates } };
    }
    yield* carried;
  }
  return oneByOne();
}
