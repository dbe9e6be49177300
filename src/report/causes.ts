// How findings are put in words. For people, many with one cause are one finding with its places.
import { groupBy, memoized } from "../model/lists.js";
import type { Report, ReportFinding } from "../model/report.js";
import { quote } from "../model/wording.js";
import { abridged } from "./summary.js";

export interface Cause extends ReportFinding {
  /** The first of the other findings that it stands for, each as its place, and a count of the rest. */
  readonly also: readonly string[];
}

const FEWEST_JOINED = 3;

/** Findings have one cause if they say the same in every word but a request's name. `verbose` keeps them apart. */
export function groupByCause({ findings, requests }: Report, verbose = false): Cause[] {
  const names = new Set(requests.map(({ name }) => quote(name)));
  const requestOf = ({ message }: ReportFinding): string =>
    message.match(/"[^"]*"/g)?.find((one) => names.has(one)) ?? "";
  const keyOf = memoized((finding: ReportFinding) => {
    const { rule, severity, message, label, help, related } = finding;
    return [
      rule,
      severity,
      message.replace(requestOf(finding), ""),
      label,
      help,
      ...related.map((one) => one.message),
    ].join("\0");
  });
  const groups = groupBy(findings, keyOf);
  const placeOf = (one: ReportFinding): string => `${one.path}:${one.line}:${one.column} ${requestOf(one)}`.trimEnd();
  return findings.flatMap((finding) => {
    const group = groups.get(keyOf(finding)) ?? [];
    if (verbose || group.length < FEWEST_JOINED) return { ...finding, also: [] };
    return group[0] === finding ? { ...finding, also: abridged(group.slice(1).map(placeOf)) } : [];
  });
}

/** A finding's whole story in plain lines, for formats that have no code frames. */
export function describeFinding({ message, label, related, help, considered, cell }: ReportFinding): string[] {
  return [
    label ? `${message}: ${label}` : message,
    ...(cell ? [`in cell ${cell.number}, line ${cell.line}`] : []),
    ...related.map(({ path, line, message: said }) => `${path}:${line}: ${said}`),
    `help: ${help}`,
    ...(considered ? [`considered: ${considered}`] : []),
  ];
}

export function describePlaces({ path, line, also }: Cause): string {
  return [`${path}:${line}`, ...also].join(", ");
}
