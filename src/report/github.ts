import type { Severity } from "../model/finding.js";
import type { LintResult, ReportFinding } from "../model/report.js";
import { listOf, plural } from "../model/wording.js";
import { describeFinding } from "./causes.js";
import { baseSentence, closingSentence, filesSentence, placementSentence } from "./summary.js";
import { printable } from "./terminal.js";

/** Line ends survive as the runner's own escapes; other control characters are spelt out. */
function data(text: string): string {
  const escapes: Readonly<Record<string, string>> = { "%": "%25", "\r": "%0D", "\n": "%0A" };
  return printable(text.replace(/[%\r\n]/g, (character) => escapes[character] ?? character));
}

function property(text: string): string {
  return data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
}

function annotation(finding: ReportFinding): string {
  const { path, line, endLine, column, endColumn, rule, severity } = finding;
  // GitHub takes columns only within one line.
  const columns = line === endLine ? `,col=${column},endColumn=${endColumn}` : "";
  const where = `file=${property(path)},line=${line},endLine=${endLine}${columns}`;
  return `::${severity} ${where},title=${property(rule)}::${data(describeFinding(finding).join("\n"))}\n`;
}

/** An annotation that belongs to no file. */
export function stepAnnotation(level: "error" | "notice", message: string): string {
  return `::${level} title=resource-lint::${data(message)}\n`;
}

/** GitHub shows this many annotations of each level for one step. The rest reach only the log. */
const MOST_SHOWN = 10;

/** GitHub Actions workflow commands, one for each finding, errors first. */
export function githubReport(findings: readonly ReportFinding[]): string {
  const ofLevel = (level: Severity): ReportFinding[] => findings.filter(({ severity }) => severity === level);
  const levels = ["error", "warning"] as const;
  const commands = levels.flatMap(ofLevel).map(annotation);
  const hidden = levels.flatMap((level) =>
    ofLevel(level).length > MOST_SHOWN ? plural(ofLevel(level).length - MOST_SHOWN, `more ${level}`) : [],
  );
  const notice = `GitHub shows ${MOST_SHOWN} annotations of each level; the step's log has ${listOf(hidden)}`;
  return commands.join("") + (hidden.length > 0 ? stepAnnotation("notice", notice) : "");
}

/** The closing words, for a log that the runner also reads commands from. It obeys `##[` anywhere in a line. */
export function plainSummary(result: LintResult): string {
  return `${filesSentence(result)} ${placementSentence(result)}${result.base ? ` ${baseSentence(result.base)}` : ""} ${closingSentence(result).replaceAll("##[", "## [")}\n`;
}
