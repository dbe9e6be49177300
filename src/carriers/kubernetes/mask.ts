// Makes YAML of a Helm or Jinja template without rendering it. Each marker becomes a placeholder of its own length, so
// that everything else keeps its place.
import { isPlaceholder } from "../../syntax/template.js";
import { entriesOf, itemsOf, type Node, scalarValue } from "../../value/node.js";

/** Stands where a template may put whole entries, items or lines. */
export const HOLE = "${_}";

const ACTION = /\{\{[^]{0,1000}?\}\}|\{%[^]{0,1000}?%\}/g;
const COMMENT = /\{\{-? ?\/\*[^]{0,4000}?\*\/ ?-?\}\}|(?<!\$)\{#[^]{0,4000}?#\}/g;
/** `{REGISTRY}/spark`, which a script fills in. */
const BRACED = /(?<=: )\{[A-Z_]{3,}\}(?=[/:\w.-])/g;
const OPENS = /\{\{-?\s*(?:if|range|with|define|block)\b|\{%[-+]?\s*(?:if|for|block|macro)\b/g;
const CLOSES = /\{\{-?\s*end\b|\{%[-+]?\s*end/g;
/** A line that prints nothing. */
const SILENT = /^\s*(?:\{\{-?\s*(?:\$\w+\s*:?=|fail\b|else\b)|\{%)/;
const STRUCTURE = /\b(to_?(nice_)?(yaml|json)|n?indent)\b/i;
const NO_BEARING = /^(labels|annotations|volumeMounts|imagePullSecrets|\w*[sS]ecurityContext|\w+Probe)$/;
const BLOCK_SCALAR = /[:-]\s+[|>][-+\d]*\s*$/;

export function hasBracedMarker(text: string): boolean {
  return text.search(BRACED) >= 0;
}

/** Whether a template may put more into a value, where that could bear on resources. */
export function hasHole(node: Node | undefined): boolean {
  return (
    scalarValue(node) === HOLE ||
    itemsOf(node).some(hasHole) ||
    entriesOf(node).some(({ name, value }) => isPlaceholder(name) || (!NO_BEARING.test(name) && hasHole(value)))
  );
}

const blank = (text: string): string => text.replace(/[^\r\n]/g, " ");
const placeholder = (text: string): string => `\${${text.slice(2, -1).replace(/\W/g, "_")}}`;
const indentOf = (line: string): number => line.search(/\S/);
const depthOf = (line: string): number => (line.match(OPENS)?.length ?? 0) - (line.match(CLOSES)?.length ?? 0);
const isAction = (line: string): boolean => line.trim() !== "" && line.replace(ACTION, "").trim() === "";
const isContent = (line: string): boolean => /^\s*[^\s#]/.test(line) && !isAction(line);
const isItem = (line: string | undefined): boolean => /^\s*-(\s|$)/.test(line ?? "");

function maskValues(line: string): string {
  const chooses = line.search(OPENS) >= 0;
  const mask = (text: string): string => (STRUCTURE.test(text) ? HOLE.padEnd(text.length) : placeholder(text));
  return line.replace(chooses ? /\{[{%].{0,1000}[%}]\}/ : ACTION, mask).replace(BRACED, placeholder);
}

/** The last line of the block that opens at `start`; -1 if it is never closed. */
function endOf(depths: readonly number[], start: number): number {
  for (let index = start, depth = 0; index < depths.length; index++) {
    depth += depths[index] ?? 0;
    if (depth <= 0) return index;
  }
  return -1;
}

function isInScalar(before: readonly string[], indent: number): boolean {
  for (let index = before.length - 1; index >= 0 && indent > 0; index--) {
    const line = before[index] ?? "";
    if (!isContent(line) || indentOf(line) >= indent) continue;
    if (BLOCK_SCALAR.test(line)) return true;
    indent = indentOf(line);
  }
  return false;
}

/** The one line that stands for a block, or for text that a line such as `{{ toYaml … }}` inserts. */
function holeFor(block: readonly string[], before: readonly string[], next: string | undefined): string {
  const content = block.find(isContent);
  const stated = /\bn?indent (\d+)/.exec(block.join(""))?.[1];
  const indent = content ? indentOf(content) : stated ? Number(stated) : indentOf(block[0] ?? "");
  const margin = " ".repeat(Math.min(indent, 200));
  if (isInScalar(before, indent)) return margin + HOLE + (/\\\s*$/.test(block.findLast(isContent) ?? "") ? "\\" : "");
  const previous = before.findLast((line) => isContent(line) && indentOf(line) <= indent);
  const sibling = content ?? [previous, next].find((line) => line && indentOf(line) === indent);
  return margin + (isItem(sibling) ? `- ${HOLE}` : sibling ? `${HOLE}: ${HOLE}` : HOLE);
}

/** Undefined if its blocks cannot be followed. */
export function maskTemplate(text: string): string | undefined {
  // An action may span lines.
  const lines = text
    .replace(COMMENT, blank)
    .replace(ACTION, (action) => action.replace(/[\r\n]/g, " "))
    .split("\n");
  const depths = lines.map(depthOf);
  const masked: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    const depth = depths[index] ?? 0;
    if (!isAction(line) && !(line.trimStart().search(OPENS) === 0 && /[%}]\}\s*$/.test(line))) {
      if (depth !== 0 && isContent(line)) return undefined;
      masked.push(maskValues(line));
      continue;
    }
    const end = endOf(depths, index);
    if (end < 0) return undefined;
    const block = lines.slice(index, end + 1);
    // A condition around whole objects says only whether they exist.
    const wraps = depth > 0 && /^(apiVersion:|kind:|---)/.test(block.find(isContent) ?? "");
    if (wraps || depth < 0 || (depth === 0 && SILENT.test(line) && isAction(line))) {
      masked.push(blank(line));
      continue;
    }
    let next = end + 1;
    while (next < lines.length && !isContent(lines[next] ?? "")) next++;
    const hole = holeFor(block, masked, lines[next]);
    const { length } = block.join("\n");
    if (hole.length > length) return undefined;
    masked.push(hole.endsWith("\\") ? `${hole.slice(0, -1).padEnd(length - 1)}\\` : hole.padEnd(length));
    index = end;
  }
  return masked.join("\n");
}
