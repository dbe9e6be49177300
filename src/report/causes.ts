// For the formats that people read: many findings with one cause are one finding with its places.
import { append } from "../model/lists.js";
import type { Report, ReportFinding } from "../model/report.js";
import { listOf, quote } from "../model/wording.js";

export interface Cause extends ReportFinding {
  /** The other findings that it stands for, each as its place and, if that differs, its request. */
  readonly also: readonly string[];
}

const FEWEST_JOINED = 3;
const MOST_PLACES = 5;

/** Findings have one cause if they say the same in every word but a request's name. `verbose` keeps them apart. */
export function groupByCause({ findings, requests }: Pick<Report, "findings" | "requests">, verbose = false): Cause[] {
  const names = new Set(requests.map(({ name }) => quote(name)));
  const requestOf = ({ message }: ReportFinding): string | undefined =>
    message.match(/"[^"]*"/g)?.find((quoted) => names.has(quoted));
  const groups = new Map<string | number, ReportFinding[]>();
  for (const [index, finding] of findings.entries()) {
    const { rule, severity, message, label, help, related } = finding;
    const words = [rule, severity, message.replace(requestOf(finding) ?? "", ""), label, help];
    append(groups, verbose ? index : JSON.stringify([words, related.map((one) => one.message)]), finding);
  }
  const groupOf = new Map([...groups.values()].flatMap((group) => group.map((finding) => [finding, group])));
  return findings.flatMap((finding): Cause[] => {
    const group = groupOf.get(finding) ?? [];
    if (group.length < FEWEST_JOINED) return [{ ...finding, also: [] }];
    if (group[0] !== finding) return [];
    const placeOf = (one: ReportFinding): string =>
      `${one.path}:${one.line}:${one.column}${one.message === finding.message ? "" : ` (${requestOf(one)})`}`;
    return [{ ...finding, also: group.slice(1).map(placeOf) }];
  });
}

/** The first of a cause's other places, and a count of the rest. */
export function listOtherPlaces({ also }: Cause): readonly string[] {
  if (also.length <= MOST_PLACES) return also;
  return [...also.slice(0, MOST_PLACES - 1), `${also.length - MOST_PLACES + 1} more, which --verbose shows`];
}

/** All of a cause's places in one phrase. */
export function describePlaces(cause: Cause): string {
  return listOf([`${cause.path}:${cause.line}`, ...listOtherPlaces(cause)]);
}
