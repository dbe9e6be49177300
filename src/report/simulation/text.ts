// A simulation's view, laid out for a terminal of 80 columns.
import type { LintResult } from "../../model/report.js";
import { fails, leavesWork, type SimulationResult } from "../../model/simulation.js";
import { listOf } from "../../model/wording.js";
import { closingSentence, placementSentence, troubledFirst } from "../summary.js";
import { displayWidth, PLAIN } from "../terminal.js";
import { closingText, findingsText, type TextOptions } from "../text.js";
import type { Answer, AnswerTable } from "./answers.js";
import {
  cell,
  columnWidth,
  hanging,
  nameCell,
  noteLines,
  shorten,
  type Style,
  timelineSections,
  toned,
  WIDTH,
} from "./layout.js";
import {
  type Gauge,
  hasStranded,
  isWhole,
  type PoolView,
  type SimulationView,
  STRANDED,
  viewSimulation,
} from "./view.js";

const MOST = { rows: 25, pools: 6, groups: 8, holds: 8, leftOver: 10 } as const;
const BAR = 24;

/** The first column is cut and the last wraps, so that the figures between them keep their places. */
function tableLines({ columns, rows, total }: AnswerTable, style: Style): string[] {
  const [shown, more] = shorten(rows, MOST.rows, style);
  const all = [columns.map(({ head }) => head), ...shown, ...(total ? [total] : [])];
  const cellsAt = (at: number): string[] => all.map((row) => row[at] ?? "");
  const widths = columns.slice(0, -1).map((_, at) => columnWidth(cellsAt(at), at === 0 ? 28 : 10));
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

function answerLines({ tone, headline, details = [], remarks = [] }: Answer, style: Style): string[] {
  const { paint } = style;
  return [
    ...hanging("", 0, headline).map((line) => paint.bold(toned(tone, style)(line))),
    ...details.flatMap((detail) => hanging("  ", 2, detail)),
    ...remarks.flatMap((remark) => hanging(`  ${paint.yellow("!")} `, 4, remark)),
  ];
}

/** What stands under an answer's words: its table, or its charts. */
function figureSections(answer: Answer, { timeline }: SimulationView, style: Style): string[][] {
  const overTime = answer.question === "timeline" && timeline ? timelineSections(timeline, style) : [];
  return [answer.table ? tableLines(answer.table, style) : [], ...overTime];
}

function requestLines({ requests, figureHeads }: SimulationView, style: Style): string[] {
  const { paint } = style;
  const [shown, more] = shorten(troubledFirst(requests, MOST.rows, isWhole), MOST.rows, style);
  const widths = figureHeads.map((head, at) =>
    columnWidth([head, ...shown.map(({ figures }) => figures[at] ?? "")], Infinity),
  );
  const padded = (figures: readonly string[]): string =>
    figures.map((text, at) => `${text.padStart(widths[at] ?? 0)}  `).join("");
  const heads = padded(figureHeads);
  const names = shown.map(({ name }) => name);
  const nameWidth = columnWidth(["Request", ...names], Math.max(12, Math.min(36, 58 - heads.length)));
  const rows = shown.flatMap(({ name, tone, figures, where, remarks }) => {
    const mark = toned(tone ?? "doubtful", style)(tone ? { good: "✓", doubtful: "…", bad: "✗" }[tone] : "?");
    return [
      ...hanging(`${mark} ${nameCell(name, nameWidth)}  ${padded(figures)}`, nameWidth + heads.length + 4, where),
      ...remarks.flatMap((remark) => hanging("    ", 4, remark).map((line) => paint.dim(line))),
    ];
  });
  return rows.length > 0 ? [paint.bold(`  ${"Request".padEnd(nameWidth)}  ${heads}Where`), ...rows, ...more] : [];
}

function bar({ used, stranded, total }: Gauge, { paint }: Style): string {
  const cells = (amount: number): number => {
    if (amount <= 0) return 0;
    return amount >= total * (1 - 1e-9) ? BAR : Math.min(BAR - 1, Math.max(1, Math.round((amount / total) * BAR)));
  };
  const full = cells(used);
  const lost = stranded > 0 ? Math.max(1, cells(used + stranded) - full) : 0;
  const free = Math.max(0, BAR - full - lost);
  return paint.cyan("█".repeat(full)) + paint.yellow("▒".repeat(lost)) + paint.dim("·".repeat(free));
}

function poolLines(pool: PoolView, nameWidth: number, style: Style): string[] {
  const { paint } = style;
  const title = `Pool ${nameCell(pool.localName, 40).trimEnd()}`;
  const heading = hanging(`${paint.bold(title)}: `, columnWidth([title], Infinity) + 2, pool.heading);
  if (!pool.isBusy) return heading;
  const bars = pool.gauges.flatMap((gauge) => {
    const lead = `  ${cell(gauge.name, nameWidth)}  ${bar(gauge, style)} ${gauge.percent.padStart(4)}  `;
    return hanging(lead, nameWidth + BAR + 11, gauge.text);
  });
  const [groups, more] = shorten(pool.groups, MOST.groups, style);
  const labels = groups.map(({ label }) => label);
  const width = Math.max(nameWidth, columnWidth(labels, 34));
  const listed = (items: readonly string[]): string => listOf(items, "and", style.verbose ? Infinity : MOST.holds);
  const rows = groups.flatMap(({ label, holds, workers, cardSummary }) => {
    const held = listed(holds.map(({ text }) => text));
    const cards = listed(cardSummary).replace(/ and (?=card)/, ", ");
    return [
      ...hanging(`  ${paint.dim(cell(label, width))}  `, width + 4, workers > 1 ? `${held} each` : held),
      ...(cards ? hanging(" ".repeat(width + 4), width + 4, `shared ${cards}`).map((line) => paint.dim(line)) : []),
    ];
  });
  return [...heading, ...bars, ...rows, ...more];
}

function poolSections({ pools }: SimulationView, style: Style): string[][] {
  const [shown, more] = shorten(pools, MOST.pools, style);
  const busy = shown.filter(({ isBusy }) => isBusy);
  const labels = busy.flatMap(({ gauges, groups }) => [
    ...gauges.map(({ name }) => name),
    ...groups.slice(0, MOST.groups).map(({ label }) => label),
  ]);
  const nameWidth = columnWidth(labels, 22);
  return [
    ...busy.map((pool) => poolLines(pool, nameWidth, style)),
    [...shown.slice(busy.length).flatMap((pool) => poolLines(pool, nameWidth, style)), ...more],
    hasStranded(busy) ? [style.paint.dim(`█ used   ▒ ${STRANDED}   · free`)] : [],
  ];
}

function leftOverLines({ leftOver }: SimulationView, style: Style): string[] {
  const [shown, more] = shorten(leftOver.rows, MOST.leftOver, style);
  const rows = shown.flatMap(({ copies, tone, reasons }) => [
    ...hanging("  ", 4, copies).map((line) => toned(tone, style)(line)),
    ...reasons.flatMap((reason) => hanging("    ", 4, reason)),
  ]);
  return shown.length > 0 ? [style.paint.bold(leftOver.heading), ...rows, ...more] : [];
}

function remedyLines({ remedies }: SimulationView, { paint, verbose }: Style): string[] {
  const rows = remedies.items.flatMap((remedy) => {
    const lines = hanging(`  ${paint.green("→")} `, 4, remedy);
    return verbose || lines.length <= 6 ? lines : [...lines.slice(0, 5), paint.dim("    … --verbose gives the rest")];
  });
  return rows.length > 0 ? [paint.bold(remedies.heading), ...rows] : [];
}

/** What was checked and skipped, without the verdicts on single requests, which could seem to contradict the whole. */
function closingLines(lint: LintResult, { paint, verbose }: TextOptions): string[] {
  const silent = ["", placementSentence(lint), ...(lint.findings.length === 0 ? [closingSentence(lint)] : [])];
  return closingText(lint, { paint: PLAIN, verbose })
    .split("\n")
    .filter((line) => !silent.includes(line))
    .flatMap((line) => hanging("", 2, line).map((part) => paint.dim(part)));
}

/** What `--quiet` keeps of a simulation that fails: the change, and the plan or else what went wrong. */
function failureSections(view: SimulationView, result: SimulationResult, style: Style): string[][] {
  const { timeline } = view;
  return view.answers.flatMap((answer) => {
    const lines = answerLines(answer, style);
    if (answer.question === "change") return [lines, ...figureSections(answer, view, style)];
    if (result.plan) return answer.question === "plan" ? [lines] : [];
    if (answer.question === "loss")
      return answer.tone === "good" ? [] : [lines, ...figureSections(answer, view, style)];
    if (!leavesWork(result)) return [];
    if (timeline) return answer.question === "timeline" ? [lines, noteLines(timeline, style)] : [];
    return [lines, leftOverLines(view, style)];
  });
}

export async function simulationText(result: SimulationResult, style: TextOptions): Promise<string> {
  const view = viewSimulation(result, style.verbose);
  const whatIf = view.whatIf === undefined ? [] : hanging("", 0, view.whatIf);
  const found = [(await findingsText(view.lint, style)).trimEnd()].filter(Boolean);
  const failure = (): string[][] => [whatIf, ...failureSections(view, result, style)];
  const sections = style.quiet
    ? [...(fails(result) ? failure() : []), found]
    : [
        whatIf,
        ...view.answers.flatMap((answer, at) => [
          answerLines(answer, style),
          at === view.lastLeading ? remedyLines(view, style) : [],
          ...figureSections(answer, view, style),
        ]),
        leftOverLines(view, style),
        found,
        requestLines(view, style),
        // Beside a plan, the workers of today's fleet are a detail.
        ...(result.plan && !style.verbose ? [] : poolSections(view, style)),
        closingLines(view.lint, style),
      ];
  return sections.flatMap((lines) => (lines.length > 0 ? `${lines.join("\n")}\n` : [])).join("\n");
}

/** The headlines alone, for a run whose report goes to a file. */
export function simulationSummary(result: SimulationResult): string {
  const { answers } = viewSimulation(result);
  const timelineLast = answers.toSorted((a, b) => +(a.question === "timeline") - +(b.question === "timeline"));
  return timelineLast.map(({ headline }) => `${headline}\n`).join("");
}
