import { VERSION } from "../generated/version.js";
import type { RuleInfo } from "../model/finding.js";
import { groupBy } from "../model/lists.js";
import type { LintResult, ReportFinding, ReportFix, ReportLocation } from "../model/report.js";
import { LINE_BREAK } from "../model/source.js";
import { describeFinding } from "./causes.js";
import { cut, lineFinder } from "./frames.js";
import { jsonReport } from "./json.js";

/** How much of the text, from a line's start, goes into its hash. */
const WINDOW = 100;

/**
 * Gives a file's lines the fingerprint `primaryLocationLineHash`, the only one that GitHub's code scanning reads: a
 * polynomial over the next characters that are not blanks, with a count of the lines so far that have the same.
 */
export function lineHasher(text: string): (line: number) => string {
  const squeezed = `${text.replace(LINE_BREAK, "\n").replace(/[ \t]/g, "")}\uffff`;
  const starts = [0, ...Array.from(squeezed.matchAll(/\n/g), ({ index }) => index + 1)];
  const windows = starts.map((start) => squeezed.slice(start, start + WINDOW));
  const seen = new Map<string, number>();
  const counts = windows.map((window) => seen.set(window, (seen.get(window) ?? 0) + 1).get(window));
  return (line) => {
    const window = windows[line - 1] ?? "";
    let hash = 0n;
    for (let index = 0; index < WINDOW; index++)
      hash = BigInt.asUintN(64, hash * 37n + BigInt(window.charCodeAt(index) || 0));
    return `${hash.toString(16)}:${counts[line - 1] ?? 1}`;
  };
}

function artifact(path: string): object {
  return { uri: path.replace(/\p{Cs}/gu, "\ufffd").replace(/[^/]+/g, encodeURIComponent) };
}

function region({ line, column, endLine, endColumn }: ReportLocation): object {
  return { startLine: line, startColumn: column, endLine, endColumn };
}

function location(at: ReportLocation): object {
  return { physicalLocation: { artifactLocation: artifact(at.path), region: region(at) } };
}

/** In SARIF, `[text](target)` in a message is a link. */
function message(text: string): object {
  return { text: text.replace(/\[([^[\]]*)\]\(/g, "\\[$1\\](") };
}

function sarifFix({ description, safe, edits }: ReportFix): object {
  const byPath = groupBy(edits, ({ path }) => path);
  const artifactChanges = Array.from(byPath, ([path, own]) => ({
    artifactLocation: artifact(path),
    replacements: own.map((edit) => ({ deletedRegion: region(edit), insertedContent: { text: edit.text } })),
  }));
  return {
    description: message(safe ? description : `${description} (unsafe)`),
    artifactChanges,
    properties: { safe },
  };
}

/** Hashes the rule, the file and the text around a finding, never its line number. Equal ones are counted off. */
async function fingerprinter({ sources }: LintResult): Promise<(finding: ReportFinding) => string> {
  const { createHash } = await import("node:crypto");
  const lineAt = lineFinder(sources);
  const seen = new Map<string, number>();
  return ({ rule, path, line, column, endLine, endColumn }) => {
    const text = lineAt(path, line) ?? "";
    const start = column - 1;
    const marked = cut(text, start, Math.min(endLine === line ? endColumn - 1 : Infinity, start + 200));
    const around = text.length > 500 ? "" : cut(text, 0, text.length).replace(/\s+/g, "");
    const identity = JSON.stringify([rule, path, marked, around]);
    const hash = createHash("sha256").update(identity).digest("hex").slice(0, 32);
    seen.set(hash, (seen.get(hash) ?? 0) + 1);
    return `${hash}:${seen.get(hash)}`;
  };
}

/** SARIF 2.1.0. */
export async function sarifReport(result: LintResult, rules: readonly RuleInfo[]): Promise<string> {
  const fingerprint = await fingerprinter(result);
  const hashers = new Map(Array.from(result.sources ?? [], ([path, text]) => [path, lineHasher(text)]));
  const driver = {
    name: "resource-lint",
    version: VERSION,
    semanticVersion: VERSION,
    rules: rules.map(({ id, severity, summary, explanation }) => ({
      id,
      name: id.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase()),
      shortDescription: { text: summary },
      fullDescription: { text: explanation },
      help: { text: `${explanation} For an example, run: resource-lint explain ${id}` },
      defaultConfiguration: { level: severity },
    })),
  };
  const results = result.findings.map((finding) => ({
    ruleId: finding.rule,
    ruleIndex: rules.findIndex(({ id }) => id === finding.rule),
    level: finding.severity,
    message: message(describeFinding(finding).join("\n")),
    locations: [location(finding)],
    relatedLocations: finding.related.map((one, at) => ({
      id: at + 1,
      ...location(one),
      message: message(one.message),
    })),
    partialFingerprints: {
      "resourceLint/v1": fingerprint(finding),
      primaryLocationLineHash: hashers.get(finding.path)?.(finding.line),
    },
    ...(finding.clusters && { properties: { clusters: finding.clusters } }),
    ...(finding.fix && { fixes: [sarifFix(finding.fix)] }),
  }));
  const toolExecutionNotifications = result.skipped.map(({ path, line, reason }) => ({
    level: "note",
    message: message(`skipped: ${reason}`),
    locations: [{ physicalLocation: { artifactLocation: artifact(path), region: line && { startLine: line } } }],
  }));
  const invocations = [{ executionSuccessful: true, toolExecutionNotifications }];
  return jsonReport({
    $schema: "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, columnKind: "unicodeCodePoints", invocations, results }],
  });
}
