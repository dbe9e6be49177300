import { displayWidth } from "../width.js";
import type { Answer, Table, Tone } from "./answers.js";
import { abridge, columnWidth, hanging, nameCell, type Style, WIDTH } from "./layout.js";

const MOST_ROWS = 25;

function toned(tone: Tone, { paint }: Style): (text: string) => string {
  return { good: paint.green, doubtful: paint.yellow, bad: paint.red }[tone];
}

/** The first column is cut and the last wraps, so that the figures between them keep their places. */
function tableLines({ columns, rows, total }: Table, style: Style): string[] {
  const [shown, more] = abridge(rows, MOST_ROWS, style);
  const all = [columns.map(({ head }) => head), ...shown, ...(total ? [total] : [])];
  const widths = columns.slice(0, -1).map((_, at) =>
    columnWidth(
      all.map((row) => row[at] ?? ""),
      at === 0 ? 28 : 10,
    ),
  );
  const linesOf = (row: readonly string[]): string[] => {
    const cells = widths.map((width, at) =>
      columns[at]?.numeric ? (row[at] ?? "").padStart(width) : nameCell(row[at] ?? "", width),
    );
    const lead = `  ${cells.join("  ")}  `;
    return hanging(lead, Math.min(displayWidth(lead), WIDTH - 12), row.at(-1) ?? "").map((line) => line.trimEnd());
  };
  const bold = (row: readonly string[] | undefined): string[] =>
    row ? linesOf(row).map((line) => style.paint.bold(line)) : [];
  return [...bold(all[0]), ...shown.flatMap(linesOf), ...more, ...bold(total)];
}

export function answerSections({ tone, headline, details, remarks, table }: Answer, style: Style): string[][] {
  const { paint } = style;
  const lines = [
    ...hanging("", 0, headline).map((line) => paint.bold(toned(tone, style)(line))),
    ...details.flatMap((detail) => hanging("  ", 2, detail)),
    ...remarks.flatMap((remark) => hanging(`  ${paint.yellow("!")} `, 4, remark)),
  ];
  return [lines, table ? tableLines(table, style) : []];
}
