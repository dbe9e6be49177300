// Chooses among the lines of a function as select.ts does among the statements of a file.
import { append } from "../../model/lists.js";
import { type Binder, bindersOfLine, CONTAINER } from "./bound.js";
import { matchAt, type Range, type Statement } from "./outline.js";

const FUNCTION = /(?:async[ \t]+)?def\b/y;
/** These go on with the compound statement before them. A `case` cannot be left out of its `match` either. */
const CLAUSE = /(?:else|elif|except|finally|case)\b/y;
const VARIABLE = /(?<![\w.])(?:self\.)?[A-Za-z_\x80-\uffff][\w\x80-\uffff]*/g;

interface Line extends Range {
  readonly indent: number;
  /** The line that opens its block. */
  readonly parent: Line | undefined;
  /** The lines of its own level that make one statement with it, as `try` and `except` do, until one is taken. */
  readonly group: Line[];
  /** The first line of the block that it opens. */
  first?: Line;
  state: "idle" | "kept" | "needed";
  binders?: readonly Binder[];
}

export function isFunction(code: string, { defines, lines }: Statement): boolean {
  const head = defines === undefined ? undefined : lines.find(({ start }) => code[start] !== "@");
  return head !== undefined && matchAt(FUNCTION, code, head.start) !== null;
}

function nested(code: string, ranges: readonly Range[]): Line[] {
  const lines: Line[] = [];
  for (const { start, end } of ranges) {
    const indent = start - code.lastIndexOf("\n", start) - 1;
    let [parent, before]: (Line | undefined)[] = [lines.at(-1)];
    while (parent && parent.indent >= indent) [parent, before] = [parent.parent, parent];
    const joins = before !== undefined && (code[before.start] === "@" || matchAt(CLAUSE, code, start) !== null);
    const line: Line = { start, end, indent, parent, group: before && joins ? before.group : [], state: "idle" };
    line.group.push(line);
    if (parent) parent.first ??= line;
    lines.push(line);
  }
  return lines;
}

/** The lines of one function that bear on those which are asked for, with the blocks around them. */
export class Slice {
  private readonly lines: readonly Line[];
  private mentions: Map<string, Line[]> | undefined;
  private readonly bound = new Set<string>();
  private readonly followed = new Set<string>();

  constructor(
    private readonly code: string,
    statement: Statement,
  ) {
    this.lines = nested(code, statement.lines);
  }

  /**
   * Takes the line at an index, and returns the lines that this adds. Unless it is taken `alone`, so is every line
   * that uses what it makes.
   */
  take(index: number, alone = false): Range[] {
    const added: Line[] = [];
    const asked = this.lines.slice(index, index + 1);
    const [needed, kept]: [Line[], Line[]] = alone ? [[], asked] : [asked, []];
    const follow = (name: string): void => {
      if (!this.followed.has(name) && this.followed.add(name))
        for (const line of this.mentioning(name)) needed.push(line);
    };
    while (needed.length + kept.length > 0) {
      const isNeeded = needed.length > 0;
      const line = needed.pop() ?? kept.pop();
      if (!line || line.state === "needed" || (line.state === "kept" && !isNeeded)) continue;
      if (line.state === "idle") {
        added.push(line);
        for (const other of this.neededBy(line)) kept.push(other);
      }
      line.state = isNeeded ? "needed" : "kept";
      // The function's own parameters are unknown, whatever is done to them.
      for (const { names, value } of line.parent ? this.bindersOf(line) : [])
        if (value !== undefined && (isNeeded || CONTAINER.test(value))) names.forEach(follow);
    }
    return added;
  }

  isInBody(index: number): boolean {
    return this.lines[index]?.parent !== undefined;
  }

  /** Its lines that were not taken. */
  idle(): Range[] {
    return this.lines.filter(({ state }) => state === "idle");
  }

  /** The stretches of whole statements that were not taken, each within one block. */
  gaps(): Range[] {
    const gaps: { start: number; end: number; indent: number }[] = [];
    let open: (typeof gaps)[number] | undefined;
    for (const { start, end, indent, state } of this.lines) {
      if (state !== "idle") open = undefined;
      else if (open && indent >= open.indent) open.end = end;
      else gaps.push((open = { start, end, indent }));
    }
    return gaps;
  }

  private textOf({ start, end }: Range): string {
    return this.code.slice(start, end);
  }

  private bindersOf(line: Line): readonly Binder[] {
    return (line.binders ??= bindersOfLine(this.textOf(line)));
  }

  private mentioning(name: string): readonly Line[] {
    if (!this.mentions) {
      this.mentions = new Map();
      for (const line of this.lines)
        for (const used of line.parent ? (this.textOf(line).match(VARIABLE) ?? []) : [])
          append(this.mentions, used, line);
    }
    return this.mentions.get(name) ?? [];
  }

  /** The lines without which one would not parse, or would mean something else. */
  private neededBy(line: Line): Line[] {
    const { parent, group, first } = line;
    // A decorator says something of the function only if it marks a test as failing.
    const lines = group
      .splice(0)
      .filter((one) => this.code[one.start] !== "@" || /fail|raises/i.test(this.textOf(one)));
    if (!parent) return lines;
    lines.push(parent);
    if (first && this.code.startsWith("match", line.start)) lines.push(first);
    for (const name of this.textOf(line).match(VARIABLE) ?? []) {
      if (this.bound.has(name) || !this.bound.add(name)) continue;
      for (const other of this.mentioning(name))
        if (this.bindersOf(other).some(({ names }) => names.includes(name))) lines.push(other);
    }
    return lines;
  }
}
