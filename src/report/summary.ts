import type { Report, ReportRequest } from "../model/report.js";
import type { Verdict } from "../model/request.js";
import { listOf, plural } from "../model/wording.js";

const VERDICT_WORDS: Readonly<Record<Verdict, string>> = {
  feasible: "can be placed",
  infeasible: "cannot",
  unknown: "unknown",
  invalid: "invalid",
  unchecked: "not checked (no pool for its engine)",
};

/** What was checked and what was skipped. */
export function filesSentence({ files, skipped, pools, requests }: Report): string {
  const skips = skipped.length > 0 ? `; skipped ${plural(skipped.length, "file")}` : "";
  return `Checked ${plural(files.length, "file")} with ${plural(pools.length, "pool")} and ${plural(requests.length, "request")}${skips}.`;
}

/** Whether placement was checked, and how it went. */
export function placementSentence({ files, findings, requests }: Report): string {
  const count = (wanted: string): number => requests.filter(({ verdict }) => verdict === wanted).length;
  if (requests.length === 0) {
    const broken = new Set(findings.filter(({ severity }) => severity === "error").map(({ path }) => path));
    const unread = files.some(({ path, kind }) => kind === "request" && broken.has(path));
    return `Placement was not checked: ${unread ? "no request could be read" : "there are no requests"}.`;
  }
  if (count("unchecked") === requests.length)
    return "Placement was not checked: no workers were given for these requests.";
  const others = Object.entries(VERDICT_WORDS)
    .slice(1)
    .flatMap(([verdict, words]) => (count(verdict) > 0 ? [`${count(verdict)} ${words}`] : []));
  const placed = `${count("feasible")} of ${plural(requests.length, "request")} ${VERDICT_WORDS.feasible}`;
  return `Placement: ${[placed, ...others].join(", ")}.`;
}

export function totalsSentence({ summary: { errors, warnings }, findings }: Report): string {
  if (errors + warnings === 0) return "No problems found.";
  const fixable = (safe: boolean, flag: string): string[] => {
    const count = findings.filter(({ fix }) => fix?.safe === safe).length;
    return count > 0 ? [`${count} with ${flag}`] : [];
  };
  const fixes = [...fixable(true, "--fix"), ...fixable(false, "--unsafe-fixes")];
  return `Found ${plural(errors, "error")} and ${plural(warnings, "warning")}${fixes.length > 0 ? `; fix ${listOf(fixes)}` : ""}.`;
}

/** A request's capacity, for people. */
export function capacityOf({ capacity, verdict }: ReportRequest): string {
  return capacity !== null ? String(capacity) : verdict === "feasible" ? "unbounded or unknown" : "-";
}
