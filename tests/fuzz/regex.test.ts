import fc from "fast-check";
import { expect, test } from "vitest";
import { MODELS, samplePatterns } from "../../conformance/regex/patterns.js";
import { compileChip } from "../../src/engines/yuanrong/chip.js";
import { backtrack, withinBudget } from "../../src/engines/yuanrong/regex/match.js";
import { utf8 } from "../../src/engines/yuanrong/regex/parse.js";
import { fuzzing } from "../support/spans.js";

test("both matchers agree, and what is proved of a pattern holds for every model", () => {
  const { numRuns, seed } = fuzzing(1000);
  for (const pattern of samplePatterns(numRuns, seed)) {
    const chip = compileChip("NPU", pattern);
    if (chip.kind !== "compiled") continue;
    for (const model of MODELS) {
      const matches = chip.matcher.matches(model);
      const slowly = withinBudget(20_000, (spend) => backtrack(chip.root, utf8(`NPU/${model}`), spend)) ?? matches;
      const proved = chip.neverMatches ? false : chip.matcher.matchesAll || matches;
      expect([slowly, proved], `${pattern} on ${model}`).toEqual([matches, matches]);
    }
  }
});

test("any text compiles or is refused, and its dead branches lie inside it", () => {
  const unit = fc.oneof(fc.constantFrom(..."()[]{}|\\^$*+?.,:=!-12aB"), fc.string({ unit: "binary", maxLength: 1 }));
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (pattern) => {
      const chip = compileChip("GPU", pattern);
      if (chip.kind !== "compiled") return chip.kind === "refused" && chip.fault.help !== "";
      chip.matcher.matches("aB-12");
      return chip.deadBranches.every(({ start, end }) => start <= end && end <= chip.source.length);
    }),
    fuzzing(2000),
  );
});
