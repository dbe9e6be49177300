import { LIMITS } from "../../model/limits.js";
import type { Vendor } from "../../model/pool.js";
import type { ChipMatcher } from "../../model/request.js";
import { matchesWhole, withinBudget } from "./regex/match.js";
import { parseRegex } from "./regex/parse.js";
import { type Branch, type Group, listParts, ranges, RegexFault, type RegexPart } from "./regex/pattern.js";
import { proveCover, mayMatch } from "./regex/prove.js";

/** A triplet's middle part, compiled as openYuanrong compiles it: with the vendor and the slash in front. */
export type Chip =
  | { readonly kind: "too-long" }
  | { readonly kind: "refused"; readonly fault: RegexFault }
  | {
      readonly kind: "compiled";
      /** What was compiled. The extents in `root` are offsets into it. */
      readonly source: string;
      readonly root: Group;
      readonly neverMatches: boolean;
      /** The alternatives by which it can never match. */
      readonly deadBranches: readonly Branch[];
      readonly matcher: ChipMatcher;
    };

export const PREFIX_LENGTH = "NPU/".length;

/** A model's name holds no slash and no control character. */
const MODEL_BYTES = ranges(" .0~\x80\xff");

/** Proofs of dead branches stop here. A pattern of usual size takes a few hundred steps. */
const PROOF_STEPS = 20_000;
const MOST_REMEMBERED = 1000;

/** A leaf that can block a branch which is otherwise in the right place. */
export function mayBlock(part: RegexPart): boolean {
  return part.kind === "anchor" || part.kind === "lookahead" || (part.kind === "byte" && !(part.set & MODEL_BYTES));
}

function isMatchAll({ branches }: Group): boolean {
  return branches.some(({ terms }, index) => {
    const skipped = index === 0 ? PREFIX_LENGTH : 0;
    const isEnd = (part: RegexPart): boolean => part.kind === "anchor" && part.anchor === "$";
    const chip = terms.slice(skipped, terms.findLastIndex((term) => !isEnd(term)) + 1);
    return index === 0 ? proveCover(chip, MODEL_BYTES).all : proveCover(chip, MODEL_BYTES | ranges("//")).all;
  });
}

function prove(root: Group, prefix: string): { neverMatches: boolean; deadBranches: Branch[] } {
  const family = { prefix, alphabet: MODEL_BYTES };
  const proved = { neverMatches: false, deadBranches: [] as Branch[] };
  withinBudget(PROOF_STEPS, (spend) => {
    proved.neverMatches = !mayMatch(root, family, spend);
    for (const group of proved.neverMatches ? [] : listParts(root)) {
      if (group.kind !== "group" || group.branches.length < 2) continue;
      for (const branch of group.branches) {
        if (proved.deadBranches.some(({ start, end }) => start <= branch.start && branch.end <= end)) continue;
        const parts = listParts(branch);
        spend(parts.length);
        if (group !== root && !parts.some(mayBlock)) continue;
        // An outermost branch stands alone, so the others need not be walked.
        const whole = group === root ? { ...root, branches: [branch] } : root;
        if (!mayMatch(whole, family, spend, branch)) proved.deadBranches.push(branch);
      }
    }
  });
  return proved;
}

function remember<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  if (!known.has(key)) {
    if (known.size >= MOST_REMEMBERED) known.clear();
    known.set(key, make());
  }
  return known.get(key) as Value;
}

function compile(prefix: string, chip: string): Chip {
  const source = prefix + chip;
  const pattern = parseRegex(source);
  if (pattern instanceof RegexFault) return { kind: "refused", fault: pattern };
  const answers = new Map<string, boolean | undefined>();
  const matchesAll = isMatchAll(pattern.root);
  const matches: ChipMatcher["matches"] = /^[\w -]+$/.test(chip)
    ? (model) => model === chip
    : (model) => remember(answers, model, () => matchesWhole(pattern, prefix + model));
  const matcher = { source: chip, matchesAll, matches };
  return { kind: "compiled", source, root: pattern.root, ...prove(pattern.root, prefix), matcher };
}

const compiled = new Map<string, Chip>();

export function compileChip(vendor: Vendor, chip: string): Chip {
  if (chip.length > LIMITS.patternLength) return { kind: "too-long" };
  return remember(compiled, `${vendor}/${chip}`, () => compile(`${vendor}/`, chip));
}
