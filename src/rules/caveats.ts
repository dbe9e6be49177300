import type { Caveat } from "../model/caveat.js";
import type { Finding } from "../model/finding.js";
import { append } from "../model/lists.js";
import { inFile, type Span } from "../model/source.js";

/** Drops the findings that a caveat silences, and lowers to warnings the errors that rest on one. */
export function withCaveats(findings: readonly Finding[], caveats: readonly Caveat[]): readonly Finding[] {
  if (caveats.length === 0) return findings;
  const byPath = new Map<string, Caveat[]>();
  for (const each of caveats) {
    const caveat = { ...each, within: inFile(each.within) };
    append(byPath, caveat.within.file.path, caveat);
  }
  const covering = ({ file, start }: Span, wanted: Caveat["effect"]): Caveat | undefined =>
    byPath
      .get(file.path)
      ?.find(({ within, effect }) => effect === wanted && within.start <= start && start < within.end);
  return findings.flatMap((finding) => {
    if (covering(finding.at, "silence")) return [];
    const caveat = [finding, ...(finding.related ?? [])].map(({ at }) => covering(at, "warning")).find(Boolean);
    if (!caveat || finding.severity !== "error") return finding;
    const message = caveat.condition ? `${finding.message} (${caveat.condition})` : finding.message;
    return { ...finding, severity: "warning", message };
  });
}
