import type { Caveat } from "../model/caveat.js";
import { isOn, REQUEST } from "../model/fact.js";
import type { AnyRule, Edit, Finding, Problem } from "../model/finding.js";
import { append } from "../model/lists.js";
import { inFile, type Span, spanOf, textOf } from "../model/source.js";
import type { Fact, Topic } from "../model/topic.js";
import { fixFromHelp } from "./follow-help.js";

/** What one step found, and what the rules found in it. */
export interface Checked {
  /** The facts on shared topics. The others have been dropped. */
  readonly facts: readonly Fact[];
  /** At the rules' own levels: the config has no say until the run ends. */
  readonly findings: readonly Finding[];
}

export type Runner = (facts: readonly Fact[]) => Checked | Promise<Checked>;

/** A rule runs after those that can silence it. */
function depthOf({ unless = [] }: AnyRule): number {
  return Math.max(0, ...unless.map((other) => depthOf(other) + 1));
}

function spelt(text: string, at: Span): string {
  return inFile(at).file.escape?.(text) ?? text;
}

/**
 * In an embedded text, an edit stands only where the file spells the same characters out. Nor may it bring a quote into
 * a text whose own quotes are escaped, since that would end the string that holds the text.
 */
function isExact({ at, text }: Edit): boolean {
  const isPlain = (span: Span): boolean => spelt(textOf(span), span) === textOf(inFile(span));
  const quotes = at.file.origin ? ['"', "'"].filter((quote) => text.includes(quote)) : [];
  const samples = quotes.map((quote) => at.file.text.lastIndexOf(quote, at.end)).filter((index) => index > 0);
  return isPlain(at) && samples.every((index) => isPlain(spanOf(at.file, index - 1, index + 1)));
}

function toFinding(rule: AnyRule, problem: Problem): Finding {
  const { at, related } = problem;
  const fix = "fix" in problem || !rule.fixable ? problem.fix : fixFromHelp(problem);
  const edits = fix?.edits.map((edit) => ({ at: inFile(edit.at), text: spelt(edit.text, edit.at) }));
  const exact = fix?.edits.every(isExact);
  return {
    ...problem,
    rule: rule.id,
    severity: problem.severity ?? rule.severity,
    weak: rule.weak,
    at: inFile(at),
    related: related?.map((line) => ({ ...line, at: inFile(line.at) })),
    fix: fix && edits && exact ? { ...fix, edits } : undefined,
  };
}

/** Runs the rules on one fact, and says whether any found an error. */
function check(rules: readonly AnyRule[], { subject }: Fact, findings: Finding[]): boolean {
  let failed: AnyRule[] | undefined;
  for (const rule of rules) {
    if (rule.unless?.some((other) => failed?.includes(other))) continue;
    for (const problem of rule.check?.(subject as never) ?? []) {
      findings.push(toFinding(rule, problem));
      if ((problem.severity ?? rule.severity) === "error" && failed?.at(-1) !== rule) (failed ??= []).push(rule);
    }
  }
  return failed !== undefined;
}

/** A request as it stands, now that the facts which it rests on have been checked. */
function settle(fact: Fact, faulty: ReadonlySet<Fact> | undefined): Fact | undefined {
  if (!isOn(REQUEST, fact) || !fact.subject.refusal) return fact;
  const { refusal, ...request } = fact.subject;
  if (!refusal.facts.some((one) => faulty?.has(one))) return { topic: REQUEST, subject: request };
  const stated = request.settled?.verdict === "invalid" && { settled: request.settled };
  return refusal.becomes && { topic: REQUEST, subject: { ...request, ...refusal.becomes, ...stated } };
}

type RulesByTopic = ReadonlyMap<Topic<unknown>, readonly AnyRule[]>;

/** Runs the rules on some facts. Returns undefined if the rules on one of their topics are still to be loaded. */
function checkAll(facts: readonly Fact[], byTopic: RulesByTopic): Checked | undefined {
  const findings: Finding[] = [];
  const shared: Fact[] = [];
  let faulty: Set<Fact> | undefined;
  for (const fact of facts) {
    const rules = byTopic.get(fact.topic);
    if (!rules) return undefined;
    if (rules.length > 0 && check(rules, fact, findings)) (faulty ??= new Set()).add(fact);
    if (fact.topic.shared) shared.push(fact);
  }
  const hasRefusals = shared.some((fact) => isOn(REQUEST, fact) && fact.subject.refusal);
  return { findings, facts: hasRefusals ? shared.flatMap((fact) => settle(fact, faulty) ?? []) : shared };
}

/** The one place where rules run. `loadRules` gives those that are on a topic, and is asked once for each. */
export function createRunner(loadRules: (topic: Topic<unknown>) => Promise<readonly AnyRule[]>): Runner {
  const byTopic = new Map<Topic<unknown>, readonly AnyRule[]>();
  const run: Runner = (facts) => checkAll(facts, byTopic) ?? load(facts).then(() => run(facts));
  async function load(facts: readonly Fact[]): Promise<void> {
    const inTurn = (a: AnyRule, b: AnyRule): number => depthOf(a) - depthOf(b);
    for (const { topic } of facts)
      if (!byTopic.has(topic)) byTopic.set(topic, (await loadRules(topic)).toSorted(inTurn));
  }
  return run;
}

/** Caveats are looked up by stretches of this many characters, since a file may have thousands. */
const STRETCH = 4096;

/** Drops the findings that a caveat silences, and lowers to warnings the errors that rest on one. */
export function withCaveats(findings: readonly Finding[], caveats: readonly Caveat[]): readonly Finding[] {
  const byStretch = new Map<string, Caveat[]>();
  for (const one of caveats) {
    const within = inFile(one.within);
    for (let stretch = Math.floor(within.start / STRETCH); stretch * STRETCH < within.end; stretch++)
      append(byStretch, `${stretch} ${within.file.path}`, { ...one, within });
  }
  const covering = ({ file, start }: Span, wanted: Caveat["effect"]): Caveat | undefined =>
    byStretch
      .get(`${Math.floor(start / STRETCH)} ${file.path}`)
      ?.find(({ within, effect }) => effect === wanted && within.start <= start && start < within.end);
  return findings.flatMap((finding) => {
    if (covering(finding.at, "silence")) return [];
    const caveat = [finding, ...(finding.related ?? [])].map(({ at }) => covering(at, "warning")).find(Boolean);
    if (!caveat || finding.severity !== "error") return finding;
    const message = caveat.condition ? `${finding.message} (${caveat.condition})` : finding.message;
    return { ...finding, severity: "warning", message };
  });
}
