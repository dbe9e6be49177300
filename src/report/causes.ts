// For the formats that people read: many findings with one cause are one finding with its places.
import { append } from "../model/lists.js";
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
  const groups = new Map<string, ReportFinding[]>();
  const keyed = findings.map((finding) => {
    const { rule, severity, message, label, help, related } = finding;
    const words = [message.replace(requestOf(finding), ""), label, help, ...related.map((one) => one.message)];
    const key = [rule, severity, ...words].join("\0");
    append(groups, key, finding);
    return { finding, group: groups.get(key) ?? [] };
  });
  const placeOf = (one: ReportFinding): string => `${one.path}:${one.line}:${one.column} ${requestOf(one)}`.trimEnd();
  return keyed.flatMap(({ finding, group }) => {
    if (verbose || group.length < FEWEST_JOINED) return { ...finding, also: [] };
    return group[0] === finding ? { ...finding, also: abridged(group.slice(1).map(placeOf), false) } : [];
  });
}

export function describePlaces({ path, line, also }: Cause): string {
  return [`${path}:${line}`, ...also].join(", ");
}
