import { CROSS_FILE_RULE_IDS, RULE_IDS } from "../generated/rule-index.js";
import { environmentId, environmentOfFolder, environmentOfPath } from "../model/environment.js";
import type { Finding } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { append, compareText } from "../model/lists.js";
import { isTestFile, lineOf, type SourceFile, type Span, textOf } from "../model/source.js";
import type { Suppression } from "../model/suppression.js";
import { listOf, quote } from "../model/wording.js";
import { IDLE_SUPPRESSION } from "../rules/topics.js";
import type { Settings } from "./settings.js";
import { Recording, type Run } from "./step.js";

/** `unplaceable`, and the warnings that stand in for it where it would rest on an inference. */
export const STRANDED_RULES = ["unplaceable", "distant-pool", "partly-placeable"];

/** A suppression is `RULE` or `RULE@CLUSTER`. */
function ruleOf(written: string): string {
  return written.split("@", 1)[0] ?? written;
}

function isSuppressedBy(written: string, { rule, clusters }: Finding): boolean {
  const named = ruleOf(written);
  if (named !== rule && !(named === "unplaceable" && STRANDED_RULES.includes(rule))) return false;
  const cluster = environmentId(written.slice(named.length + 1));
  return named === written || clusters?.some((name) => environmentId(name) === cluster) === true;
}

/** What each cluster's finding says, with the clauses that they all end in said once. */
function each(all: readonly Finding[], said: (one: Finding) => string | undefined): string | undefined {
  const speakers = new Map<string, string[]>();
  for (const one of all) append(speakers, said(one) ?? "", one.clusters?.[0] ?? "");
  const [first = "", ...others] = speakers.keys();
  if (others.length === 0) return first || undefined;
  const last = /; [^;]*$/.exec(first)?.[0] ?? "";
  const shared = others.every((text) => text.endsWith(last)) ? last : "";
  const own = [...speakers].filter(([text]) => text !== "");
  return (
    own.map(([text, names]) => `in ${listOf(names)}, ${text.slice(0, text.length - shared.length)}`).join("; ") + shared
  );
}

function merge(first: Finding, all: readonly Finding[]): Finding {
  const clusters = [...new Set(all.flatMap((one) => one.clusters ?? []))];
  const related = all.flatMap((one) => one.related ?? []);
  return {
    ...first,
    clusters,
    message: `${first.message} (in ${clusters.length > 1 ? "clusters" : "cluster"} ${listOf(clusters.map(quote))})`,
    label: each(all, ({ label }) => label),
    help: each(all, ({ help }) => help) ?? first.help,
    considered: each(all, ({ considered }) => considered),
    related: [...new Map(related.map((one) => [`${one.at.start}:${one.at.file.path}:${one.message}`, one])).values()],
  };
}

/** A fault that several clusters share is one finding, which names them. */
function acrossClusters(findings: readonly Finding[]): Finding[] {
  const alike = new Map<string, Finding[]>();
  const kept = findings.filter((finding) => {
    const { rule, severity, at, message, clusters } = finding;
    if (clusters) append(alike, `${rule} ${severity} ${at.start} ${at.end} ${at.file.path}\0${message}`, finding);
    return !clusters;
  });
  for (const all of alike.values()) if (all[0]) kept.push(merge(all[0], all));
  return kept;
}

const IDLE_RULE = "unused-suppression";

function compareFindings(a: Finding, b: Finding): number {
  return (
    compareText(a.at.file.path, b.at.file.path) ||
    a.at.start - b.at.start ||
    compareText(a.rule, b.rule) ||
    a.at.end - b.at.end ||
    compareText(a.message, b.message)
  );
}

/** Suppressions by file and by each line that they cover; line 0 stands for the whole file. */
function indexByLine(suppressions: readonly Suppression[]): Map<string, Suppression[]> {
  const index = new Map<string, Suppression[]>();
  for (const suppression of suppressions) {
    const { file, start, end } = suppression.within;
    const whole = end > file.text.length;
    const last = whole ? 0 : lineOf({ file, start: Math.max(start, end - 1), end });
    for (let line = whole ? 0 : lineOf(suppression.within); line <= last; line++) {
      const key = `${line}:${file.path}`;
      if (!index.get(key)?.push(suppression)) index.set(key, [suppression]);
    }
  }
  return index;
}

/** At the levels that the user chose. */
function levelled(findings: readonly Finding[], { levelOf }: Settings): Finding[] {
  return findings.flatMap((finding) => {
    const severity = levelOf(finding.rule, finding.at.file) ?? finding.severity;
    return severity === "off" ? [] : { ...finding, severity };
  });
}

/** What tests feed to the code under test, which is often wrong on purpose. */
const TEST_DATA =
  /(^|\/)((tests?|testing|e2e|it|specs?)\/(.*\/)?(resources|fixtures?|data)|test[-_]?data|__fixtures__)\//;
/** Beside `prod`, a folder named `test` is an environment, so only the programs in it are tests. */
const DATA_FILE = /\.(json|ya?ml|conf|cfg|toml|xml|properties)$/;

function isTestData({ at }: Finding): boolean {
  return TEST_DATA.test(at.file.projectPath) && !environmentOfPath(at.file.projectPath);
}

/** A test may provoke a fault on purpose, so none is an error there. It seldom runs on the workers that are near it. */
function inTest(finding: Finding, { namesNear }: Run): Finding | [] {
  const { file } = finding.at;
  if (!isTestFile(file)) return finding;
  const parent = DATA_FILE.test(file.path) && /^(.*)[\\/]test(ing)?[\\/]/.exec(file.absolutePath)?.[1];
  if (parent && [...(namesNear(parent)[0]?.[1] ?? [])].some((name) => environmentOfFolder(name))) return finding;
  if (finding.severity !== "error") return STRANDED_RULES.includes(finding.rule) ? [] : finding;
  return { ...finding, severity: "warning", message: `${finding.message} (in a test)` };
}

/** YAML reads `{{ size }}` as a mapping, though it is there to be filled in. */
function isAboutPlaceholder({ rule, at }: Finding): boolean {
  const around = at.file.text.slice(at.start - 1, at.end + 1);
  return rule !== "syntax" && rule !== "unverified" && /^[^]?\{\{[^{}\n]*\}\}[^]?$/.test(around);
}

function withoutWeak(findings: readonly Finding[]): readonly Finding[] {
  if (!findings.some(({ weak }) => weak)) return findings;
  const placeOf = ({ at }: Finding): string => `${at.start}:${at.end}:${at.file.path}`;
  const lineAt = (at: Span): string => `${lineOf(at)}:${at.file.path}`;
  // That a key is repeated, or a request not judged, says nothing about what is wrong with it.
  const telling = findings.filter(({ weak, rule }) => weak !== "weakest" && !/^(duplicate-key|unverified)$/.test(rule));
  const taken = new Set(telling.filter(({ weak }) => !weak).map(placeOf));
  const lines = new Set(telling.flatMap(({ at }) => (textOf(at).includes("\n") ? [] : lineAt(at))));
  const isCovered = ({ at, related = [] }: Finding): boolean =>
    [at, ...related.map((one) => one.at)].some((one) => lines.has(lineAt(one)));
  return findings.filter((one) => (one.weak === "weakest" ? !isCovered(one) : !one.weak || !taken.has(placeOf(one))));
}

/** Each once and in order, with a note for each rule and file whose findings were cut short. */
function tidy(findings: Finding[]): Reported {
  const counts = new Map<string, number>();
  const notes = new Set<string>();
  const kept = findings.sort(compareFindings).filter((finding, index) => {
    if (index > 0 && compareFindings(findings[index - 1] ?? finding, finding) === 0) return false;
    const { rule, severity, at } = finding;
    const key = `${rule} ${severity} ${at.file.path}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count > LIMITS.findings)
      notes.add(`${at.file.path}: only the first ${LIMITS.findings} findings of ${rule} are reported`);
    return count <= LIMITS.findings;
  });
  return { findings: kept, notes: [...notes] };
}

interface Reported {
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

/**
 * The findings as they are reported: suppressed ones gone, and idle suppressions added.
 * `wasCompared` says whether a file was compared with others, without which a cross-file rule's silence means nothing.
 */
export async function finish(
  found: readonly Finding[],
  suppressions: readonly Suppression[],
  wasCompared: (file: SourceFile) => boolean,
  isShown: (finding: Finding) => boolean,
  run: Run,
): Promise<Reported> {
  const index = indexByLine(suppressions);
  const used = new Set<Suppression>();
  const survives = (finding: Finding): boolean => {
    const { rule, at } = finding;
    if (index.size === 0) return true;
    const near = [0, lineOf(at)].flatMap((line) => index.get(`${line}:${at.file.path}`) ?? []);
    // A blanket suppression must not hide the news that it is idle.
    const names = (one: Suppression): boolean =>
      one.rule === null ? rule !== IDLE_RULE : isSuppressedBy(one.rule, finding);
    const covering = near.filter((one) => names(one) && at.start >= one.within.start && at.start < one.within.end);
    for (const suppression of covering) used.add(suppression);
    return covering.length === 0;
  };
  const kept = levelled(
    withoutWeak(found)
      .filter((one) => !isAboutPlaceholder(one))
      .flatMap((one) => inTest(one, run)),
    run.settings,
  ).filter(survives);
  const step = new Recording(run);
  for (const suppression of suppressions) {
    const { at } = suppression;
    const rule = suppression.rule && ruleOf(suppression.rule);
    const known = RULE_IDS.find((id) => id === rule);
    if (
      used.has(suppression) ||
      suppression.borrowed ||
      rule === IDLE_RULE ||
      (known && !step.isEnabled(known, at.file))
    )
      continue;
    if (!CROSS_FILE_RULE_IDS.includes(known ?? "") || wasCompared(at.file))
      step.record(IDLE_SUPPRESSION, { rule, at, known: RULE_IDS });
  }
  const idle = levelled((await step.finish()).findings, run.settings).filter(survives);
  const shown = kept.concat(idle).filter(isShown);
  const { findings, notes } = tidy(acrossClusters(shown.filter((one) => !isTestData(one))));
  const hidden = [...new Set(shown.filter(isTestData).map(({ at }) => at.file.path))].sort(compareText);
  const note = `findings in the data of tests are left out: ${listOf(hidden, "and", 3)}; run in that folder to see them`;
  return { findings, notes: hidden.length > 0 ? [...notes, note] : notes };
}
