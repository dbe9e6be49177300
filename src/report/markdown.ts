import type { LintResult } from "../model/report.js";
import { listOf } from "../model/wording.js";
import { storyOf } from "./github.js";
import { capacityOf, filesSentence, placementSentence, totalsSentence } from "./summary.js";
import { printable } from "./terminal.js";

/** GitHub drops a job summary above 1 MiB. */
const MOST_ROWS = 200;
const LONGEST_CELL = 600;

/** Text that Markdown and HTML leave as it is. */
function literal(text: string): string {
  return printable(text.slice(0, LONGEST_CELL)).replace(
    /[&<>|\\`*_[\]~$@#!]|:(?=\/\/)/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
}

function table(title: string, heads: readonly string[], rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const lines = [heads, heads.map(() => "---"), ...rows.slice(0, MOST_ROWS)].map((cells) => `| ${cells.join(" | ")} |`);
  return [
    `### ${title}`,
    "",
    ...lines,
    "",
    ...(rows.length > MOST_ROWS ? [`… and ${rows.length - MOST_ROWS} more.`, ""] : []),
  ];
}

/** The findings and a placement table, as a job summary or a pull-request comment. */
export function markdownReport(result: LintResult): string {
  const findings = result.findings.map((finding) => {
    const { severity, rule, path, line } = finding;
    return [severity, `\`${rule}\``, literal(`${path}:${line}`), storyOf(finding).map(literal).join("<br>")];
  });
  const requests = result.requests.map((request) => {
    const { name, path, line, engine, verdict, replicas, pools, reasons } = request;
    const where = pools.length > 0 ? listOf(pools) : (reasons[0] ?? "");
    return [
      literal(name),
      literal(`${path}:${line}`),
      engine,
      verdict,
      String(replicas),
      capacityOf(request),
      literal(where),
    ];
  });
  return [
    "## resource-lint",
    "",
    `**${totalsSentence(result)}** ${filesSentence(result)} ${placementSentence(result)}`,
    "",
    ...table("Findings", ["Severity", "Rule", "Where", "Problem"], findings),
    ...table(
      "Placement",
      ["Request", "Where", "Engine", "Verdict", "Replicas", "Capacity", "Pools, or why not"],
      requests,
    ),
    ...table(
      "Skipped",
      ["File", "Reason"],
      result.skipped.map(({ path, reason }) => [literal(path), literal(reason)]),
    ),
  ].join("\n");
}
