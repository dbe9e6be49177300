import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, mentionsAny } from "../../src/syntax/clues.js";
import { fuzzing } from "../support/spans.js";

test("a word is found in just the texts that hold it, whichever text was asked before", () => {
  const piece = fc.constantFrom("dask", "DASK", "da", "sk", "ray.io/", "rayxio/", "-", "m", "\n", "é", "š", "😀", "yr");
  const text = fc.tuple(
    fc.array(piece),
    fc.oneof({ arbitrary: fc.constant(0), weight: 20 }, fc.constantFrom(524_280, 600_000)),
  );
  fc.assert(
    fc.property(text, fc.constantFrom("dask", "ray.io/", "yr", "k-d"), ([pieces, blanks], word) => {
      const whole = " ".repeat(blanks) + pieces.join("");
      expect(holds(whole, word)).toBe(whole.includes(word));
      expect(mentionsAny(whole, [word])).toBe(whole.toLowerCase().includes(word));
    }),
    fuzzing(500),
  );
});
