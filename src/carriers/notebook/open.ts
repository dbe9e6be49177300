// Turns a Jupyter notebook into the text of its code cells, which knows its way back into the JSON.
import { createScanner } from "jsonc-parser";
import { type Cell, countBelow, type SourceFile, spanOf } from "../../model/source.js";

// Where the strings of a notebook's cells stand in its JSON.

const CELL_SOURCE = /^(?:worksheets\/0\/)?cells\/(\d+)\/(?:source|input)(?:\/(\d+))?$/;
const DEEPEST = 6;

/** For each cell, the offset just past the opening quote of each string of its source. `json` is valid. */
function sourceOffsets(json: string): number[][] {
  const cells: number[][] = [];
  const path: (string | number)[] = [];
  const scanner = createScanner(json, true);
  let previous = "";
  for (scanner.scan(); scanner.getTokenOffset() < json.length; scanner.scan()) {
    const offset = scanner.getTokenOffset();
    const token = json.charAt(offset);
    const last = path.at(-1);
    if (token === "{" || token === "[") path.push(token === "{" ? "" : 0);
    else if (token === "}" || token === "]") path.pop();
    else if (token === "," && typeof last === "number") path[path.length - 1] = last + 1;
    else if (token === '"' && typeof last === "string" && previous !== ":")
      path[path.length - 1] = scanner.getTokenValue();
    else if (token === '"' && path.length <= DEEPEST) {
      const [, cell, item = 0] = CELL_SOURCE.exec(path.join("/")) ?? [];
      if (cell) (cells[Number(cell)] ??= [])[Number(item)] = offset + 1;
    }
    previous = token;
  }
  return cells;
}

/** For each character of a JSON string that starts at `offset`, and for its end: where it is written. */
function characterOffsets(json: string, offset: number, length: number): number[] {
  const offsets = [offset];
  while (offsets.length <= length) {
    offset += json[offset] !== "\\" ? 1 : json[offset + 1] === "u" ? 6 : 2;
    offsets.push(offset);
  }
  return offsets;
}

interface CodeCell {
  readonly index: number;
  readonly strings: readonly string[];
}

function at(value: unknown, ...path: (string | number)[]): unknown {
  for (const key of path) value = (value as Record<string | number, unknown> | null | undefined)?.[key];
  return value;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function codeCells(cells: readonly unknown[]): CodeCell[] {
  return cells.flatMap((cell, index) => {
    const strings = [at(cell, "source") ?? at(cell, "input")].flat();
    const isCode = at(cell, "cell_type") === "code" && strings.every((one) => typeof one === "string");
    return isCode && strings.length > 0 ? { index, strings } : [];
  });
}

/** Where each character of the code starts and ends in the JSON. The line break after a cell takes no room. */
function locate(json: string, cells: readonly CodeCell[]): { starts: number[]; ends: number[] } {
  const sources = sourceOffsets(json);
  const [starts, ends]: [number[], number[]] = [[], []];
  for (const { index, strings } of cells) {
    let end = 0;
    strings.forEach(({ length }, item) => {
      characterOffsets(json, sources[index]?.[item] ?? 0, length).forEach((offset, count) => {
        if (count < length) starts.push(offset);
        if (count > 0) ends.push(offset);
        end = offset;
      });
    });
    starts.push(end);
    ends.push(end);
  }
  return { starts, ends };
}

/** The code of a notebook, with its `cells`. A file that is no notebook is returned as it is. */
export function openNotebook(file: SourceFile): SourceFile {
  const root = parse(file.text);
  const all = at(root, "cells") ?? at(root, "worksheets", 0, "cells");
  if (!Array.isArray(all)) return file;
  const found = codeCells(all);
  const kernel = at(root, "metadata", "kernelspec", "language") ?? at(root, "metadata", "language_info", "name");
  const language = typeof kernel === "string" && kernel !== "" ? kernel.toLowerCase() : "python";
  let text = "";
  const cells = found.map(({ index, strings }): Cell => {
    const start = text.length;
    text += `${strings.join("")}\n`;
    const hasParameters = [at(all[index], "metadata", "tags")].flat().includes("parameters");
    return { number: index + 1, language, hasParameters, start, end: text.length };
  });
  const cellStarts = cells.map(({ start }) => start);
  let places: ReturnType<typeof locate> | undefined;
  const notebook: SourceFile = {
    ...file,
    escape: (written) => JSON.stringify(written).slice(1, -1),
    inCell(start, end) {
      const { starts } = (places ??= locate(file.text, found));
      const from = countBelow(starts, start);
      const cell = cells[countBelow(cellStarts, from + 1) - 1];
      if (!cell || starts[from] !== start) return undefined;
      const code = { ...file, text: text.slice(cell.start, cell.end) };
      const to = Math.min(countBelow(starts, end), cell.end - 1);
      return { cell: cell.number, at: spanOf(code, from - cell.start, to - cell.start) };
    },
  };
  return {
    ...file,
    text,
    cells,
    origin(start, end) {
      const { starts, ends } = (places ??= locate(file.text, found));
      const from = starts[start] ?? starts.at(-1) ?? 0;
      return spanOf(notebook, from, end > start ? (ends[end - 1] ?? file.text.length + 1) : from);
    },
  };
}
