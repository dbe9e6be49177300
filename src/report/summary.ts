import { cureFor, NO_POOL } from "../model/cures.js";
import { groupBy } from "../model/lists.js";
import {
  ASKED_PATH,
  type Report,
  type ReportRequest,
  rowsByRequest,
  type Standing,
  type VerdictChange,
} from "../model/report.js";
import { lacksVerdict } from "../model/request.js";
import { clip, listOf, plural, quote } from "../model/wording.js";
import { printable } from "./terminal.js";

const MOST_LISTED = 5;

/** The first of a long list, and the line that counts the rest, if there is any. */
export function abridge<Item>(items: readonly Item[], most: number, verbose?: boolean): [readonly Item[], string[]] {
  if (verbose || items.length <= most) return [items, []];
  return [items.slice(0, most - 1), [`… and ${items.length - most + 1} more; --verbose lists them`]];
}

export const abridged = (lines: readonly string[], verbose?: boolean, most = MOST_LISTED): string[] =>
  abridge(lines, most, verbose).flat();

/** If a list has to be cut, the rows that are not fine come first. */
export function troubledFirst<Row>(rows: readonly Row[], most: number, isFine: (row: Row) => boolean): readonly Row[] {
  return rows.length <= most ? rows : rows.toSorted((a, b) => +isFine(a) - +isFine(b));
}

export function skippedPlace({ path, line }: Report["skipped"][number]): string {
  return line === undefined ? path : `${path}:${line}`;
}

function skippedNoun(skipped: Report["skipped"]): string {
  return skipped.some(({ line }) => line !== undefined) ? "place" : "file";
}

/** What was checked and what was skipped. */
export function filesSentence({ files, skipped, pools, requests }: Report): string {
  const skips = skipped.length > 0 ? `; skipped ${plural(skipped.length, skippedNoun(skipped))}` : "";
  const asked = plural(rowsByRequest(requests).length, "request");
  return `Checked ${plural(files.length, "file")} with ${plural(pools.length, "pool")} and ${asked}${skips}.`;
}

/** How a request may fare, from the worst to the best. */
const OUTCOMES = ["infeasible", "invalid", "unknown", "unchecked", "feasible", "local"] as const;

type Outcome = (typeof OUTCOMES)[number] | "partly";

/** How one request fared over all the clusters that it was judged in. */
function describeOutcome(rows: readonly ReportRequest[]): Outcome | undefined {
  const each = rows.map(({ verdict, needsNoPool, gangTooLarge }) =>
    gangTooLarge ? "infeasible" : verdict === "unchecked" && needsNoPool ? "local" : verdict,
  );
  if (each.includes("feasible") && each.includes("infeasible")) return "partly";
  return OUTCOMES.find((outcome) => each.includes(outcome));
}

/** Whether placement was checked, and how it went. */
export function placementSentence({ files, findings, requests }: Report): string {
  if (requests.length === 0) {
    const broken = new Set(findings.filter(({ severity }) => severity === "error").map(({ path }) => path));
    const unread = files.some(({ path, kind }) => kind === "request" && broken.has(path));
    return `Placement was not checked: ${unread ? "no request could be read" : "there are no requests"}.`;
  }
  const outcomes = rowsByRequest(requests).map(describeOutcome);
  const count = (wanted: Outcome): number => outcomes.filter((outcome) => outcome === wanted).length;
  if (count("local") === outcomes.length) return "Placement: no request needs a pool.";
  if (count("unchecked") === outcomes.length)
    return "Placement was not checked: no workers were given for these requests.";
  const others = [
    ["partly", "only in some clusters"],
    ["infeasible", "cannot"],
    ["unknown", "unknown"],
    ["invalid", "invalid"],
    ["unchecked", "not checked (no pool for its engine)"],
    ["local", `${count("local") === 1 ? "needs" : "need"} no pool`],
  ] as const;
  const rest = others.map(([outcome, words]) => (count(outcome) > 0 ? `, ${count(outcome)} ${words}` : ""));
  const crowded = findings.filter(({ rule }) => rule === "no-room").length;
  if (crowded > 0) rest.push(`; ${crowded} cannot beside what runs now`);
  return `Placement: ${count("feasible")} of ${plural(outcomes.length, "request")} can be placed${rest.join("")}.`;
}

const MOST_REASONS = 3;
const LONGEST_REASON = 160;
/** Reasons after the first are given only within this many characters. */
const LONGEST_LIST = 240;

/** Counts things with their commonest reasons, as in "3 requests (2: one reason; 1: another)". */
function countWithReasons(noun: string, reasons: readonly string[]): string[] {
  const withoutLine = (reason: string): string => reason.replace(/^line \d+ has/, "a line has");
  const ranked = Array.from(
    groupBy(reasons, withoutLine),
    ([common, own]) => [own[1] ? common : (own[0] ?? ""), own.length] as const,
  ).sort(([, a], [, b]) => b - a);
  const shown = ranked.slice(0, MOST_REASONS).map(([reason, count]) => {
    // What follows a semicolon is detail, which the lines above give.
    const [[cause = reason], cure] = [reason.split("; "), cureFor(reason)];
    return `${ranked.length > 1 ? `${count}: ` : ""}${printable(clip(cause, LONGEST_REASON))}${cure ? `, so ${cure}` : ""}`;
  });
  while (shown.length > 1 && shown.join().length > LONGEST_LIST) shown.pop();
  if (ranked.length > shown.length) shown.push("--verbose lists the rest");
  return reasons.length > 0 ? [`${plural(reasons.length, noun)} (${shown.join("; ")})`] : [];
}

/** What has no verdict or was skipped, and why. */
function uncheckedClause({ requests, skipped }: Report): string | undefined {
  const unjudged = rowsByRequest(requests).flatMap((rows) => rows.find(lacksVerdict) ?? []);
  const reasons = unjudged.map(({ verdict, reasons: [reason = verdict] }) => reason);
  const explained = reasons.filter((reason) => reason !== NO_POOL);
  const poolless = reasons.length - explained.length;
  const skips = skipped.map(({ reason }) => reason);
  const parts = [
    ...(poolless > 0 ? [`${plural(poolless, "request")} with no workers (describe them in a worker file)`] : []),
    ...countWithReasons("request", explained),
    ...countWithReasons(`skipped ${skippedNoun(skipped)}`, skips),
  ];
  return parts.length > 0 ? `Not checked: ${listOf(parts)}.` : undefined;
}

/** The last line of a run. It calls the run clean only if nothing was left unchecked. */
export function closingSentence(report: Report): string {
  const unchecked = uncheckedClause(report);
  if (report.findings.length > 0) return [totalsSentence(report), unchecked ?? []].flat().join(" ");
  const only = report.base && report.base.existing > 0 ? "new " : "";
  return unchecked ? `No ${only}errors or warnings. ${unchecked}` : `No ${only}problems found.`;
}

export function totalsSentence({ summary: { errors, warnings }, findings, base }: Report): string {
  const only = base ? "new " : "";
  const fixable = (safe: boolean, flag: string): string[] => {
    const count = findings.filter(({ fix }) => fix?.safe === safe).length;
    return count > 0 ? [`${count} with ${flag}`] : [];
  };
  const fixes = [...fixable(true, "--fix"), ...fixable(false, "--unsafe-fixes")];
  return `Found ${plural(errors, `${only}error`)} and ${plural(warnings, `${only}warning`)}${fixes.length > 0 ? `; fix ${listOf(fixes)}` : ""}.`;
}

/** A request's capacity, for people. */
export function describeCapacity({ capacity, verdict }: ReportRequest): string {
  return capacity !== null ? String(capacity) : verdict === "feasible" ? "unbounded or unknown" : "-";
}

/** The answer to each `--request`: where it fits and how often, or why not. */
export function answerSentences({ requests }: Report): string[] {
  return requests
    .filter(({ path }) => path.startsWith(ASKED_PATH))
    .map(({ name, cluster, verdict, replicas, capacity, pools, reasons }) => {
      const copies =
        capacity === null
          ? ""
          : `, ${capacity < replicas ? "but only " : ""}${plural(capacity, "copy", "copies")} at once`;
      const fits = `fits ${pools.length > 1 ? "pools" : "pool"} ${listOf(pools.map(quote))}${copies}`;
      const answer = verdict === "feasible" ? fits : verdict === "infeasible" ? "does not fit" : "has no verdict";
      const why = reasons.length > 0 ? `${verdict === "feasible" ? ";" : ":"} ${reasons.join("; ")}` : "";
      return `${cluster === undefined ? "" : `In cluster ${quote(cluster)}, `}${name} ${answer}${why}.`;
    });
}

function standingText({ verdict, capacity }: Standing, counted: boolean): string {
  if (verdict !== "feasible") return verdict === "infeasible" ? "unplaceable" : verdict;
  if (capacity === null) return "placeable";
  return counted ? String(capacity) : plural(capacity, "copy", "copies");
}

/** "8 copies → 2". */
export function describeMovement({ before, after }: VerdictChange): string {
  const counted = before.verdict === "feasible" && before.capacity !== null;
  return `${standingText(before, false)} → ${standingText(after, counted)}`;
}

/** What became of the base's findings. It holds no text of the user's. */
export function baseSentence({ commit, existing, cured }: NonNullable<Report["base"]>): string {
  const old = `${plural(existing, "finding")} ${existing === 1 ? "was" : "were"} there before`;
  return `Since ${commit.slice(0, 7)}: ${old}, and ${cured} ${cured === 1 ? "is" : "are"} cured.`;
}
