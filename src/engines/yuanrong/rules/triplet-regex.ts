import type { Fix, Problem, Rule } from "../../../model/finding.js";
import { LIMITS } from "../../../model/limits.js";
import type { Vendor } from "../../../model/pool.js";
import { listOf, quote } from "../../../model/wording.js";
import type { Entry } from "../../../value/node.js";
import type { ChipPattern } from "../card-key.js";
import { type Repair, repairChip } from "../chip-repair.js";
import { type Chip, mayBlock, PREFIX_LENGTH } from "../chip.js";
import { partsOf, type RegexPart } from "../regex/ast.js";
import { applySplices, editsFor } from "../splice.js";
import { CARDS, type RequestedCards } from "../topics.js";

type Compiled = Extract<Chip, { kind: "compiled" }>;

interface DeadCause {
  readonly label: string;
  readonly help: string;
}

/** Why the text under `dead` matches no model. */
function causeOf(dead: RegexPart, { source, root }: Compiled, vendor: Vendor): DeadCause {
  const blockers = partsOf(dead).filter((part) => part.start >= PREFIX_LENGTH && mayBlock(part));
  const has = (anchor: string): boolean => blockers.some((part) => part.kind === "anchor" && part.anchor === anchor);
  if (dead.start === dead.end || source.slice(dead.start, dead.end) === `${vendor}/`) {
    return { label: "no model is empty", help: `remove the stray "|"` };
  }
  if (root.branches.slice(1).some((branch) => branch === dead)) {
    return { label: `"${vendor}/" belongs only to the first alternative`, help: "put the alternatives in parentheses" };
  }
  if (has("^"))
    return { label: `"^" cannot follow "${vendor}/", which is part of the pattern`, help: `remove the "^"` };
  if (/^[*+?]/.test(source.slice(PREFIX_LENGTH)) && blockers.length === 0) {
    const label = `"${source.charAt(PREFIX_LENGTH)}" repeats the slash before it`;
    return { label, help: `this is a regular expression, not a glob: for any model, write ".+"` };
  }
  const [blocker] = blockers;
  if (has("$")) return { label: `text is needed after "$", which is the end`, help: `remove the "$"` };
  if (!blocker) return { label: "it leaves no room for a model's name", help: `name a model, or write ".+" for any` };
  const written = quote(source.slice(blocker.start, blocker.end));
  return { label: `no model's name gets past ${written}`, help: `remove ${written}, or correct it` };
}

function changeOf({ dropsCaret, addsParentheses }: Repair): string {
  return listOf([...(dropsCaret ? [`remove the "^"`] : []), ...(addsParentheses ? ["add parentheses"] : [])]);
}

/** `taken` holds the names in the same map, and those that earlier fixes make. No fix may repeat one. */
function fixOf(repair: Repair, entry: Entry, taken: Set<string>): Fix | undefined {
  const name = applySplices(entry.name, repair.splices);
  const edits = entry.name.indexOf("/") === 3 ? editsFor(entry.name, entry.key, repair.splices) : undefined;
  if (!edits || taken.has(name)) return undefined;
  taken.add(name);
  return { description: changeOf(repair), safe: true, edits };
}

function problemOf(entry: Entry, { vendor, text, chip }: ChipPattern, taken: Set<string>): Problem | undefined {
  if (chip.kind === "too-long") {
    const message = `this chip pattern is longer than the limit of ${LIMITS.patternLength} characters`;
    return { at: entry.key, message, help: "shorten it" };
  }
  if (chip.kind === "refused") {
    const message = `the chip pattern ${quote(text)} does not compile: ${chip.fault.message}`;
    return { at: entry.key, message, label: "openYuanrong refuses the request", help: chip.fault.help };
  }
  const dead = chip.neverMatches ? chip.root : chip.deadBranches[0];
  if (!dead) return undefined;
  const branches = chip.deadBranches.map(({ start, end }) => chip.source.slice(Math.max(start, PREFIX_LENGTH), end));
  const named = branches.map((branch) => (branch ? quote(branch) : "the empty alternative"));
  const message = chip.neverMatches
    ? `the chip pattern ${quote(text)} can never match`
    : `${listOf(named, "and", 3)} in the chip pattern ${quote(text)} can never match`;
  const { label, help } = causeOf(dead, chip, vendor);
  const repair = repairChip(vendor, chip);
  if (!repair) return { at: entry.key, message, label, help };
  return {
    at: entry.key,
    message,
    label,
    help: `${changeOf(repair)}: ${quote(repair.chip)}`,
    fix: fixOf(repair, entry, taken),
  };
}

export const tripletRegex: Rule<RequestedCards> = {
  id: "triplet-regex",
  on: CARDS,
  severity: "error",
  summary: "A chip pattern that does not compile, can never match, or has a dead branch",
  explanation:
    "openYuanrong compiles the vendor, the slash and the chip together as one C++ `std::regex`, and matches it " +
    "against the whole of a node's `NPU/<model>`. So a `^` in the chip never matches, `A|B` means `NPU/A` or a " +
    "bare `B`, and a lone `*` repeats the slash. A pattern that does not compile gets the request refused: " +
    "`std::regex` has no lookbehind, named groups, inline flags or `\\p`. Checked against libstdc++ 12 and the " +
    "source of openYuanrong 0.7.0.dev (August 2026).",
  fixable: "safe",
  *check({ triplets }) {
    const taken = new Set(triplets.map(({ entry }) => entry.name));
    for (const { entry, pattern } of triplets) {
      const problem = pattern && problemOf(entry, pattern, taken);
      if (problem) yield problem;
    }
  },
};
