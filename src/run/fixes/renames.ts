import { MENTION, type Mention } from "../../formats/topics.js";
import type { FactIndex } from "../../model/fact.js";
import type { Edit, Finding, Related } from "../../model/finding.js";
import { append } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import { namedNeeds } from "../../model/request.js";
import { inFile, lineOf, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { SUPPRESSION, type Suppression } from "../../model/suppression.js";
import { quote } from "../../model/wording.js";
import { plainValue } from "../../syntax/yaml/scalars.js";
import type { TextSearch } from "../../workspace/project-text.js";
import type { Cluster } from "../cluster.js";
import { findLeftovers, type Rewrite } from "./leftovers.js";
import type { EditCheck } from "./writable.js";

function placeOf(at: Span): string {
  const { file, start } = inFile(at);
  return `${start}:${file.path}`;
}

function editOf(at: Span, name: string, to: string): Edit | undefined {
  const written = textOf(at);
  const offset = written === name ? 0 : written.slice(1, -1) === name ? 1 : undefined;
  // An escaped name cannot be replaced as text, and a bare one must stay a string.
  if (offset === undefined || (offset === 0 && plainValue(to) !== to) || !at.file.utf8) return undefined;
  return { at: spanOf(at.file, at.start + offset, at.end - offset), text: to };
}

/** Every finding of a rename carries the whole of it, so one that is very widespread is reported on the first only. */
const MOST_EDITS_REPEATED = 50;

/** What a run knows that bears on renames. */
export interface RenameScope {
  /** The findings before any was suppressed or turned off. */
  readonly found: readonly Finding[];
  readonly facts: FactIndex;
  readonly clusters: readonly Cluster[];
  readonly search: TextSearch;
  readonly check: EditCheck;
}

type Rename = NonNullable<Finding["rename"]> & Pick<Finding, "rule">;

/** A rename's edits, or the place that stands in its way. */
type RenamePlan = { readonly edits: readonly Edit[] } | Related;

/** Where one name is written and used. */
interface NameUses {
  readonly mentions: Mention[];
  readonly offers: { readonly pool: Pool; readonly at: Span }[];
  readonly needs: Span[];
}

function usesByName(renames: readonly Rename[], { facts, clusters }: RenameScope): Map<string, NameUses> {
  const names = renames.flatMap(({ from, to }) => [from, to]);
  const byName = new Map<string, NameUses>(names.map((name) => [name, { mentions: [], offers: [], needs: [] }]));
  for (const mention of facts(MENTION)) byName.get(mention.name)?.mentions.push(mention);
  for (const { pools, assessments } of clusters) {
    for (const pool of pools) for (const [name, { at }] of pool.resources) byName.get(name)?.offers.push({ pool, at });
    for (const { request } of assessments)
      for (const { name, at } of namedNeeds(request)) byName.get(name)?.needs.push(at);
  }
  return byName;
}

/** For each old name, where one pool or one list would be left with the new name twice. */
function findClashes(renames: readonly Rename[], byName: ReadonlyMap<string, NameUses>): Map<string, Span> {
  const spellings = new Map<string, string[]>();
  for (const { from, to } of renames) append(spellings, to, from);
  const listOf = ({ list, at }: Mention): unknown => (typeof list === "number" ? `${list}:${at.file.path}` : list);
  const clashes = new Map<string, Span>();
  for (const [to, olds] of spellings) {
    const firstIn = new Map<unknown, { name: string; at: Span }>();
    for (const name of [to, ...olds]) {
      const { mentions = [], offers = [] } = byName.get(name) ?? {};
      for (const use of [...mentions, ...offers]) {
        const holder = "pool" in use ? use.pool : listOf(use);
        const first = firstIn.get(holder) ?? { name, at: use.at };
        firstIn.set(holder, first);
        if (first.name === name) continue;
        clashes.set(name, first.at);
        if (first.name !== to) clashes.set(first.name, use.at);
      }
    }
  }
  return clashes;
}

function planOf(
  { from, to, rule }: Rename,
  old: NameUses,
  suppressions: ReadonlyMap<SourceFile, readonly Suppression[]>,
  { check }: RenameScope,
): RenamePlan {
  const places = new Map([...old.mentions, ...old.offers].map(({ at }) => [placeOf(at), inFile(at)]));
  const unwritten = old.needs.find((at) => !places.has(placeOf(at)));
  if (unwritten) return { at: unwritten, message: `${quote(from)} would remain` };
  const edits: Edit[] = [];
  for (const at of places.values()) {
    const covers = ({ rule: named, within }: Suppression): boolean =>
      (named ?? rule) === rule && within.start <= at.start && at.start < within.end;
    if (suppressions.get(at.file)?.some(covers)) return { at, message: "the finding is suppressed" };
    const edit = editOf(at, from, to);
    if (!edit) return { at, message: "the name cannot be rewritten" };
    const fault = check(edit);
    if (fault) return { at, message: `the text ${fault}` };
    edits.push(edit);
  }
  return { edits };
}

/** By the old name. */
function plansOf(findings: readonly Finding[], scope: RenameScope): Map<string, RenamePlan> {
  // Of two rules that want one name changed, the first has its way, and the other's turn comes in the next pass.
  const renames = new Map<string, Rename>();
  for (const { rename, rule } of findings)
    if (rename?.to && !renames.has(rename.from)) renames.set(rename.from, { ...rename, rule });
  const byName = usesByName([...renames.values()], scope);
  const clashes = findClashes([...renames.values()], byName);
  const suppressions = new Map<SourceFile, Suppression[]>();
  for (const one of scope.facts(SUPPRESSION)) append(suppressions, one.within.file, one);
  const reported = new Set(findings.flatMap(({ rename, rule, at }) => (rename ? rule + placeOf(at) : [])));
  const plans = new Map<string, RenamePlan>();
  for (const { rename, rule, at } of scope.found) {
    if (rename && renames.get(rename.from)?.rule === rule && !reported.has(rule + placeOf(at)))
      plans.set(rename.from, { at, message: "the finding is suppressed" });
  }
  const rewrites = new Map<string, Rewrite>();
  for (const [from, rename] of renames) {
    const old = byName.get(from);
    if (!old || plans.has(from)) continue;
    const clash = clashes.get(from);
    const plan = clash
      ? { at: clash, message: "it would merge with another resource" }
      : planOf(rename, old, suppressions, scope);
    plans.set(from, plan);
    const isOddOneOut = old.needs.length === 0 && byName.get(rename.to)?.offers[0] !== undefined;
    if ("edits" in plan) rewrites.set(from, { places: plan.edits.map(({ at }) => at), isOddOneOut });
  }
  for (const [from, leftover] of findLeftovers(rewrites, scope.search)) plans.set(from, leftover);
  return plans;
}

/** Gives each finding that asks for a rename an unsafe fix that makes it everywhere, or says why there is none. */
export function withRenames(findings: readonly Finding[], scope: RenameScope): readonly Finding[] {
  if (!findings.some(({ rename }) => rename)) return findings;
  const plans = plansOf(findings, scope);
  const carried = new Set<RenamePlan>();
  return findings.map((finding) => {
    const plan = finding.rename && plans.get(finding.rename.from);
    if (!finding.rename || !plan) return finding;
    if ("at" in plan) {
      const where = `${plan.at.file.path}:${lineOf(plan.at)}`;
      return { ...finding, help: `${finding.help}; do it by hand, since at ${where} ${plan.message}` };
    }
    const { edits } = plan;
    if (!edits[0] || (carried.has(plan) && edits.length > MOST_EDITS_REPEATED)) return finding;
    carried.add(plan);
    const description = `rename ${quote(finding.rename.from)} to ${quote(edits[0].text)} in every worker and request`;
    return { ...finding, fix: { description, safe: false, edits } };
  });
}
