import type { LintResult, ReportFinding } from "../model/report.js";
import { filesSentence, placementSentence, totalsSentence } from "./summary.js";
import { printable } from "./terminal.js";

/** Line ends survive as the runner's own escapes; other control characters are spelt out. */
function data(text: string): string {
  const escapes: Readonly<Record<string, string>> = { "%": "%25", "\r": "%0D", "\n": "%0A" };
  return printable(text.replace(/[%\r\n]/g, (character) => escapes[character] ?? character));
}

function property(text: string): string {
  return data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
}

/** A finding's whole story in plain lines, for formats that have no code frames. */
export function storyOf({ message, label, related, help }: ReportFinding): string[] {
  return [
    label ? `${message}: ${label}` : message,
    ...related.map(({ path, line, message: said }) => `${path}:${line}: ${said}`),
    `help: ${help}`,
  ];
}

function annotation(finding: ReportFinding): string {
  const { path, line, endLine, column, endColumn, rule, severity } = finding;
  // GitHub takes columns only within one line.
  const columns = line === endLine ? `,col=${column},endColumn=${endColumn}` : "";
  const where = `file=${property(path)},line=${line},endLine=${endLine}${columns}`;
  return `::${severity} ${where},title=${property(rule)}::${data(storyOf(finding).join("\n"))}\n`;
}

/** An annotation that belongs to no file. */
export function errorCommand(message: string): string {
  return `::error title=resource-lint::${data(message)}\n`;
}

/** GitHub Actions workflow commands, one for each finding. */
export function githubReport({ findings }: LintResult): string {
  return findings.map(annotation).join("");
}

/** The closing words, for a log that the runner also reads commands from: they hold no text of the user's. */
export function plainSummary(result: LintResult): string {
  return `${filesSentence(result)} ${placementSentence(result)} ${totalsSentence(result)}\n`;
}
