import type { Edit } from "../../model/finding.js";
import { LINE_BREAK, lineEnd, lineSpan, positionOf, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { type Entry, entryAt, type Mapping, type Node } from "../../value/node.js";

function lineStart(file: SourceFile, offset: number): number {
  return lineSpan(file, positionOf(file, offset).line).start;
}

/** The end of a line's text, before its line end. */
function textEnd(file: SourceFile, offset: number): number {
  const line = lineSpan(file, positionOf(file, offset).line);
  return line.start + textOf(line).replace(/\r?\n$|\r$/, "").length;
}

function columnOf({ key }: Entry): number {
  return key.start - lineStart(key.file, key.start);
}

/** A mapping in block style whose entries are all written in it, not merged from elsewhere. */
function isPlainBlock(node: Node): node is Mapping {
  if (node.kind !== "mapping" || node.file.text[node.start] === "{") return false;
  return node.entries.every(({ key }) => key.start >= node.start && key.end <= node.end);
}

/** No alias, anchor or tag stands between the key and its value. */
function isDirect({ key, value }: Entry): boolean {
  return value.start > key.start && /^\s*:\s*$/.test(key.file.text.slice(key.end, value.start).replace(/#.*/g, ""));
}

/** The block's text under new parent keys, for a place in column `column`. Its first line is not indented. */
function rewrite(block: Entry, from: Entry, keys: readonly string[], column: number): string {
  const { file } = block.key;
  const comments = file.text.slice(from.key.start, block.key.start).match(/#.*/g) ?? [];
  const [rest = "", ...body] = file.text.slice(block.key.end, textEnd(file, block.value.end)).split(LINE_BREAK);
  const inner = column + 2 * (keys.length - 1);
  const shift = new RegExp(`^ {0,${columnOf(block)}}`);
  const head = [
    ...comments,
    ...keys.map((key, depth) => `${"  ".repeat(depth)}${key}${depth < keys.length - 1 ? ":" : rest}`),
  ];
  return [
    head.join(lineEnd(file) + " ".repeat(column)),
    ...body.map((line) => (line.trim() === "" ? line : line.replace(shift, " ".repeat(inner)))),
  ].join(lineEnd(file));
}

/**
 * The edits that move the last entry of `chain` to the path `target`, both starting at `root`. Comments move with it,
 * and parents that it leaves empty go. Undefined if the target exists, or if the text is too intricate to be sure of.
 */
export function moveBlock(root: Mapping, chain: readonly Entry[], target: readonly string[]): Edit[] | undefined {
  const [top] = chain;
  const block = chain.at(-1);
  const [name] = target;
  if (!top || !block || name === undefined || entryAt(root, ...target)) return undefined;
  if (chain.length === 1 && target.length === 1)
    return [{ at: top.key, text: root.file.text[top.key.start] === '"' ? `"${name}"` : name }];
  if (!isPlainBlock(root) || !chain.every(isDirect) || !chain.slice(0, -1).every(({ value }) => isPlainBlock(value)))
    return undefined;
  if (top.name === name && top.value.kind === "mapping" && chain.length > 1 && target.length > 1) {
    return moveBlock(top.value, chain.slice(1), target.slice(1));
  }
  let host = root;
  let missing = target;
  for (let next; (next = entryAt(host, missing[0] ?? "")); missing = missing.slice(1)) {
    if (!isPlainBlock(next.value) || !isDirect(next)) return undefined;
    host = next.value;
  }
  const { file } = root;
  const leaving =
    chain.find((_, index) =>
      chain.slice(index, -1).every(({ value }) => value.kind === "mapping" && value.entries.length === 1),
    ) ?? block;
  const end = textEnd(file, block.value.end);
  if (host === root && leaving === top)
    return [{ at: spanOf(file, top.key.start, end), text: rewrite(block, top, missing, columnOf(top)) }];

  const start = lineStart(file, leaving.key.start);
  if (file.text.slice(start, leaving.key.start).trim() !== "") return undefined;
  const column = columnOf(host.entries[0] ?? top);
  const removed =
    start === 0
      ? spanOf(file, 0, lineSpan(file, positionOf(file, end).line).end)
      : spanOf(file, textEnd(file, start - 1), end);
  const after = textEnd(file, host === root ? top.value.end : host.end);
  // An alias must stay below its anchor.
  if ((after < removed.start ? /[\s[{,]\*\S/ : /[\s[{,]&\S/).test(textOf(removed).replace(/#.*/g, "")))
    return undefined;
  const text = lineEnd(file) + " ".repeat(column) + rewrite(block, leaving, missing, column);
  return after === removed.end
    ? [{ at: removed, text }]
    : [
        { at: removed, text: "" },
        { at: spanOf(file, after), text },
      ];
}
