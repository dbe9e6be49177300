import { existsSync, realpathSync } from "node:fs";
import type { Related } from "../../model/finding.js";
import { append, memoized } from "../../model/lists.js";
import { type SourceFile, type Span, spanOf, stem } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { textFinder } from "../../workspace/project-text.js";
import type { TextSearch } from "../../workspace/project-text.js";
import { holderOf, isKey, otherUse } from "./variables.js";

/** A file that is reached by a link is one file. */
function identityOf({ absolutePath }: SourceFile): string {
  return existsSync(absolutePath) ? realpathSync.native(absolutePath) : absolutePath;
}

/** What a rename would rewrite. */
export interface Rewrite {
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
export function findLeftovers(rewrites: ReadonlyMap<string, Rewrite>, search: TextSearch): Map<string, Related> {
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
