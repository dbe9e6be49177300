import { compareText } from "../model/lists.js";
import { type LintResult, type ReportCluster, UNNAMED_CLUSTER, whereOf } from "../model/report.js";
import { listOf } from "../model/wording.js";
import { describeFinding, describePlaces, groupByCause } from "./causes.js";
import {
  answerSentences,
  baseSentence,
  closingSentence,
  describeCapacity,
  describeMovement,
  filesSentence,
  placementSentence,
  skippedPlace,
  troubledFirst,
} from "./summary.js";
import { printable } from "./terminal.js";

/** GitHub drops a job summary above 1 MiB, so each of the five tables keeps to a fifth of that. */
const MOST_TABLE_BYTES = 200_000;
const MOST_ROWS = 200;
/** Of a table that is only a detail, unless the report is verbose. */
export const MOST_DETAILS = 30;
const LONGEST_CELL = 600;

function escaped(text: string): string {
  return printable(text).replace(/[&<>|\\`*_[\]~$@#!]|:(?=\/\/)/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Text that Markdown and HTML leave as it is. */
export function literal(text: string): string {
  return escaped(text.slice(0, LONGEST_CELL));
}

/** A cell is a user's text, or lines that are already Markdown. */
type Row = readonly (string | readonly string[])[];

export function table(title: string, heads: readonly string[], rows: readonly Row[], most = MOST_ROWS): string[] {
  if (rows.length === 0) return [];
  const lineOf = (cells: Row): string =>
    `| ${cells.map((cell) => (typeof cell === "string" ? literal(cell) : cell.join("<br>"))).join(" | ")} |`;
  let bytes = 0;
  const shown = rows
    .slice(0, most)
    .map(lineOf)
    .filter((line) => (bytes += Buffer.byteLength(line)) <= MOST_TABLE_BYTES);
  const left = rows.length - shown.length;
  const head = [heads, heads.map(() => "---")].map(lineOf);
  return [`### ${title}`, "", ...head, ...shown, "", ...(left > 0 ? [`… and ${left} more.`, ""] : [])];
}

/** Errors come first. */
export function findingsTable(result: LintResult, verbose?: boolean): string[] {
  const rows = groupByCause(result, verbose)
    .sort((a, b) => compareText(a.severity, b.severity))
    .map((one) => [one.severity, [`\`${one.rule}\``], describePlaces(one), describeFinding(one).map(literal)]);
  return table("Findings", ["Severity", "Rule", "Where", "Problem"], rows, verbose ? Infinity : MOST_ROWS);
}

export function skippedTable({ skipped }: LintResult, most: number): string[] {
  const rows = skipped.map((one) => [skippedPlace(one), one.reason]);
  return table("Skipped", ["File", "Reason"], rows, most);
}

/** The findings and a placement table, as a job summary or a pull-request comment. */
export function markdownReport(result: LintResult, verbose?: boolean): string {
  const changes = (result.changes ?? []).map((one) => [
    one.request,
    one.path,
    one.cluster ?? "",
    describeMovement(one),
  ]);
  const clustered = result.requests.some(({ cluster }) => cluster !== undefined);
  const listed = (list: ReportCluster["pools"]): string => listOf(list.map((one) => `${one.name} (${whereOf(one)})`));
  const inferred = (result.clusters ?? []).map((one) => [
    one.name,
    one.evidence,
    listed(one.pools),
    listed(one.requests),
  ]);
  const most = verbose ? Infinity : MOST_DETAILS;
  const requests = troubledFirst(result.requests, most, ({ verdict }) => verdict === "feasible").map((request) => {
    const { name, engine, verdict, replicas, pools, reasons } = request;
    const where = pools.length > 0 ? listOf(pools) : (reasons[0] ?? "");
    const cluster = clustered ? [request.cluster ?? UNNAMED_CLUSTER] : [];
    return [name, whereOf(request), ...cluster, engine, verdict, String(replicas), describeCapacity(request), where];
  });
  const heads = ["Engine", "Verdict", "Replicas", "Capacity", "Pools, or why not"];
  return [
    "## resource-lint",
    "",
    ...answerSentences(result).flatMap((answer) => [`**${literal(answer)}**`, ""]),
    ...(result.base ? [baseSentence(result.base), ""] : []),
    ...table("What changed", ["Request", "Where", "Cluster", "Change"], changes),
    `**${escaped(closingSentence(result))}** ${filesSentence(result)} ${placementSentence(result)}`,
    "",
    ...findingsTable(result, verbose),
    ...table("Clusters", ["Cluster", "Evidence", "Pools", "Requests"], inferred),
    ...table("Placement", ["Request", "Where", ...(clustered ? ["Cluster"] : []), ...heads], requests, most),
    ...skippedTable(result, most),
  ].join("\n");
}
