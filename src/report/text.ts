// The report folder takes a finished result (a Report, with a Simulation for `simulate`) and returns text. It reads no
// files and judges nothing. Each format is one file, and this is the default one; simulation/ holds those of `simulate`.
import {
  type LintResult,
  type Report,
  type ReportCluster,
  type ReportRequest,
  type VerdictChange,
  whereOf,
} from "../model/report.js";
import { listOf, quote } from "../model/wording.js";
import { groupByCause } from "./causes.js";
import {
  abridged,
  answerSentences,
  baseSentence,
  closingSentence,
  describeCapacity,
  describeMovement,
  filesSentence,
  placementSentence,
  skippedPlace,
  totalsSentence,
} from "./summary.js";
import { type Palette, printable } from "./terminal.js";

export interface TextOptions {
  readonly paint: Palette;
  /** Errors only, and nothing at all if there are none. */
  readonly quiet?: boolean;
  /** Every file, pool and request. */
  readonly verbose?: boolean;
}

const MOST_CHANGES = 20;
const MOST_IMPORTS = 6;

/** The commands that would give workers to the requests that have none, each on a line of its own, to be pasted. */
function importLines({ importCommands }: Report): string[] {
  return importCommands
    ? ["To judge jobs on a running cluster, make a worker file of it:", ...importCommands.slice(0, MOST_IMPORTS)]
    : [];
}

function changeLine(change: VerdictChange): string {
  const { request, path, cluster } = change;
  return `changed: ${request}: ${describeMovement(change)} (${path}${cluster === null ? "" : `, cluster ${quote(cluster)}`})`;
}

/** Each cluster with its pools and requests, and the evidence for each. */
function clusterLines(clusters: readonly ReportCluster[]): string[] {
  return clusters.flatMap(({ name, evidence, pools, gaps, requests }) => [
    `cluster ${quote(name)}: ${evidence}`,
    ...pools.map((pool) => `  pool ${quote(pool.name)} (${whereOf(pool)})`),
    ...gaps.map(({ path, line, reason }) => `  unread workers (${path}:${line}): ${reason}`),
    ...requests.flatMap((request) => {
      const served = request.servedBy.length > 0 ? `served by ${listOf(request.servedBy.map(quote))}: ` : "";
      return [
        `  request ${quote(request.name)} (${whereOf(request)}): ${request.verdict}`,
        `    ${served}${request.evidence}`,
      ];
    }),
    "",
  ]);
}

function requestName({ name, path, line, cluster }: ReportRequest): string {
  return `${quote(name)} (${path}:${line}${cluster === undefined ? "" : `, cluster ${quote(cluster)}`})`;
}

function inventory({ files, pools, requests }: Report): string[] {
  return [
    ...files.map(({ path, kind }) => `file: ${path} (${kind})`),
    ...pools.map(({ name, path, line, replicas, resources, clusters }) => {
      const offers = Object.entries(resources).map(([resource, amount]) => `${resource}=${amount ?? "?"}`);
      const within = clusters ? `, ${clusters.length > 1 ? "clusters" : "cluster"} ${listOf(clusters.map(quote))}` : "";
      return `pool: ${quote(name)} (${path}:${line}${within}): ${replicas ?? "?"} x {${offers.join(", ")}}`;
    }),
    ...requests.flatMap((request) => {
      const { verdict, pools: names, reasons, engine } = request;
      const where = names.length > 0 ? ` on ${listOf(names.map(quote))}` : "";
      const capacity = verdict === "feasible" ? `, capacity ${describeCapacity(request)}` : "";
      return [
        `request: ${requestName(request)}: ${engine}, ${verdict}${where}${capacity}`,
        ...reasons.map((reason) => `  ${reason}`),
      ];
    }),
  ];
}

/** The findings, each with its code frames and a blank line after it. */
export async function findingsText(result: LintResult, { paint, quiet, verbose }: TextOptions): Promise<string> {
  const shown = groupByCause(result, verbose).filter(({ severity }) => !quiet || severity === "error");
  if (shown.length === 0) return "";
  const draw = (await import("./frames.js")).findingPainter(result.sources, paint);
  return shown.map((finding) => `${draw(finding)}\n\n`).join("");
}

/** What was checked, what was skipped, and whether placement was checked. */
export function closingText(result: LintResult, { paint, quiet, verbose = false }: TextOptions): string {
  const { errors, warnings } = result.summary;
  const clean = warnings === 0 && result.summary.unverified === 0;
  const emphasise = (text: string): string =>
    paint.bold((errors > 0 ? paint.red : clean ? paint.green : paint.yellow)(text));
  const clusters = clusterLines(result.clusters ?? []).map(printable);
  if (quiet) return [...clusters, ...(errors > 0 ? [emphasise(totalsSentence(result)), ""] : [])].join("\n");
  const unknown = result.requests.filter(({ verdict }) => verdict === "unknown" && !verbose);
  const skips = result.skipped.map((one) => `skipped: ${skippedPlace(one)}: ${one.reason}`);
  const doubts = unknown.map((request) => `unknown: ${requestName(request)}: ${request.reasons[0] ?? ""}`);
  const changes = abridged((result.changes ?? []).map(changeLine), verbose, MOST_CHANGES);
  const details = [
    ...(verbose ? inventory(result) : []),
    ...abridged(skips, verbose),
    ...abridged(doubts, verbose),
    ...changes,
  ];
  const notes = (result.notes ?? []).map((note) => paint.dim(`note: ${printable(note)}`));
  const sentences = [
    filesSentence(result),
    placementSentence(result),
    ...(result.base ? [baseSentence(result.base)] : []),
  ];
  const closing = [emphasise(closingSentence(result)), ...importLines(result), ""];
  return [...clusters, ...details.map(printable), ...notes, ...sentences, ...closing].join("\n");
}

export async function textReport(result: LintResult, options: TextOptions): Promise<string> {
  const answers = options.quiet ? [] : answerSentences(result).map((line) => options.paint.bold(printable(line)));
  const lead = answers.length > 0 ? `${answers.join("\n")}\n\n` : "";
  return lead + (await findingsText(result, options)) + closingText(result, options);
}
