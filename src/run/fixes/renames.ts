import { existsSync, realpathSync } from "node:fs";
import { MENTION, type Mention } from "../../formats/topics.js";
import type { FactIndex } from "../../model/fact.js";
import type { Edit, Finding, Related } from "../../model/finding.js";
import { append, memoized } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import { namedNeeds } from "../../model/request.js";
import { inFile, lineOf, type SourceFile, type Span, spanOf, stem, textOf } from "../../model/source.js";
import { SUPPRESSION, type Suppression } from "../../model/suppression.js";
import { quote } from "../../model/wording.js";
import { plainValue } from "../../syntax/yaml/parse.js";
import { textFinder, type TextSearch } from "../../workspace/project-text.js";
import type { Cluster } from "../cluster.js";
import type { EditCheck } from "./writable.js";

/*
 * A resource's name may be written in a constant or a variable, which may also name a path or a dictionary's key.
 * These tests go by the text alone, so that they hold for every language, and they err towards finding another use.
 */

const LOOK_BACK = 2000;
/** The start of a statement. After a comma or an opening bracket, a line holds a keyword argument. */
const STATEMENT =
  /(?<=(?:^|[^,(\s])\s*?(?:^|[\n;"]|&&)[ \t]*)(?:(?:export|local|readonly|declare(?: -\w+)?|ENV|ARG) +|self\.)?/;
const TARGET = /([A-Za-z_]\w*)(?:: *[\w.[\], ]+?)?/;
/** The start of a literal that is still open: the rest of a line, one shell word, a string, or brackets. */
const OPEN_VALUE = / +[:?+]?=[^\n;()]*| *\+?= *(?:[^\s;()]*|"[^"\n]*|'[^'\n]*|(?:dict)?\([^;()]*|[{[][^=;()}\]]*)/;
const ASSIGNMENT = new RegExp(`${STATEMENT.source}${TARGET.source}(?:${OPEN_VALUE.source})$`);
/** What stands before a variable that is handed to an engine as its resources, or as one of their names. */
const RESOURCES_FOLLOW =
  /resources[\\"'\]]*(?:\.update)?[\s=:,([\\-]+(?:["'\\]*\{[^{}]*[\s,*]|["'\\]*(?:[^\s=]+=[^\s,]+[ ,]+)*[\\"'${(*]*)$/i;

/** The constant or variable in whose value a name is written. */
function holderOf({ file, start }: Span): string | undefined {
  const before = file.text.slice(Math.max(0, start - LOOK_BACK), start);
  return ASSIGNMENT.exec(before)?.[1];
}

/** Whether a name is written as a key: before `:` or `=`, or as the subscript that is assigned to. */
function isKey({ file, end }: Span): boolean {
  return /^[\\"'\]]*\s*[:=]/.test(file.text.slice(end, end + 100));
}

/** The first place in a file that reads a variable for anything but resources. */
function otherUse(variable: string, file: SourceFile): Span | undefined {
  const read = /\.(py|ipynb)$/i.test(file.path)
    ? `(?<![\\w-])${variable}(?![\\w-]|(?:: *[\\w.[\\], ]+?)? *=[^=])`
    : `(?<=\\$[{(]?[!#]?)${variable}(?!\\w)`;
  for (const { index } of file.text.matchAll(new RegExp(read, "g"))) {
    const before = file.text.slice(Math.max(0, index - 300), index);
    const harmless = /(^|\n)\s*(#|from \S+ import )[^\n]*$/.test(before) || RESOURCES_FOLLOW.test(before);
    if (!harmless) return spanOf(file, index, index + variable.length);
  }
  return undefined;
}

/** A file that is reached by a link is one file. */
function identityOf({ absolutePath }: SourceFile): string {
  return existsSync(absolutePath) ? realpathSync.native(absolutePath) : absolutePath;
}

/** What a rename would rewrite. */
interface Rewrite {
  readonly places: readonly Span[];
  /** No request that was read asks for the name, and other pools offer the new one. */
  readonly isOddOneOut: boolean;
}

function isWholeWord({ file: { text }, start, end }: Span): boolean {
  // In an escaped string, a word may follow \n.
  return !/(?<!\\)\w$/.test(text.slice(Math.max(0, start - 2), start)) && !/\w/.test(text.charAt(end));
}

/** Whether a word stands in running text, as in `# the GPU nodes`, and so is neither a key nor a value. */
function isProse(at: Span): boolean {
  const { file, start } = at;
  const before = /[^\r\n]*$/.exec(file.text.slice(Math.max(0, start - 200), start))?.[0] ?? "";
  if (/(^|\s)(#(?![A-Z]{3})|\/\/ )/.test(before)) return true;
  const isDocument = /\.(md|rst|txt)$/i.test(file.path) || /^[\s-]*(name|description):[^{,]*$/.test(before);
  return isDocument && !isKey(at);
}

/** The stem of a numbered name such as `GPU0`. */
function numberedStem(name: string): string | undefined {
  return /^(.*\D)\d+$/.exec(name)?.[1];
}

/** Whether a name may be made from the stem at a place: `f"GPU{i}"`, `GPU$i`, `"GPU%d"` or `"GPU" + n`. */
function isComposed({ file, end }: Span): boolean {
  return /^([{$%]|["'] ?\+)/.test(file.text.slice(end, end + 3));
}

/** For each name that cannot be replaced at just these places without harm: the first place that says why. */
function findLeftovers(rewrites: ReadonlyMap<string, Rewrite>, search: TextSearch): Map<string, Related> {
  const leftovers = new Map<string, Related>();
  const block = (name: string, at: Span, message: string): void => {
    if (!leftovers.has(name)) leftovers.set(name, { at, message });
  };
  const identity = memoized(identityOf);
  const placeOf = ({ file, start, end }: Span): string => `${start}:${end}:${identity(file)}`;
  const rewritten = new Set<string>();
  const namesByStem = new Map<string, string[]>();
  /** By a variable that holds a name: the name, and the file that sets it. */
  const holders = new Map<string, { name: string; home: SourceFile }[]>();
  for (const [name, { places }] of rewrites) {
    const numbered = numberedStem(name);
    if (numbered) append(namesByStem, numbered, name);
    for (const at of places) {
      rewritten.add(placeOf(at));
      const isData = /\.(ya?ml|json)$/i.test(at.file.path) && isKey(at);
      const holder = isData ? undefined : holderOf(at);
      if (holder) append(holders, holder, { name, home: at.file });
      else if (!isKey(at)) block(name, at, "the name is a value that may have other uses");
    }
  }
  const texts = [...rewrites.keys(), ...namesByStem.keys(), ...holders.keys()];
  const find = textFinder(texts);
  for (const file of search.everyHolding(texts)) {
    const found = new Set<string>();
    for (const { text, start } of find(file.text)) {
      const at = spanOf(file, start, start + text.length);
      const rewrite = leftovers.has(text) ? undefined : rewrites.get(text);
      found.add(text);
      if (rewrite && isWholeWord(at) && !rewritten.has(placeOf(at)) && !(rewrite.isOddOneOut && isProse(at)))
        block(text, at, `${quote(text)} would remain`);
      if (!isComposed(at)) continue;
      for (const name of namesByStem.get(text) ?? []) block(name, at, "the name may be put together");
      namesByStem.delete(text);
    }
    for (const holder of found) {
      const at = holders.has(holder) && otherUse(holder, file);
      if (!at) continue;
      // Another file sees the variable only if it imports or sources the one that sets it.
      for (const { name, home } of holders.get(holder) ?? [])
        if (identity(file) === identity(home) || file.text.includes(stem(home)))
          block(name, at, `${quote(holder)} holds the name, and has another use`);
    }
    if (leftovers.size === rewrites.size) break;
  }
  return leftovers;
}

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
