// Random chip patterns: faithful ones, ones with a slip of the hand, and noise.
import fc from "fast-check";

export const MODELS = [
  "Ascend310",
  "Ascend310P3",
  "Ascend910",
  "Ascend910B4",
  "Ascend910_9391",
  "A 1",
  "AA",
  "a-é",
  "9",
];

const words = (text) => fc.constantFrom(...text.split(" "));

const literal = fc.oneof(fc.constantFrom(...MODELS), words("Ascend Ascend 310 910 B4 P3 A a 9 1 0 _ - é ] }"));
const member = words(
  "A a 3 9 0-9 A-Z a-z 9-0 - - ^ [ é \\d \\W \\s \\b \\B \\] \\1 \\x41 [:digit:] [:ALPHA:] [:w:] [:nope:] [: [.A.] [.hyphen.] [=a=] [.9.]",
);
const bracket = fc
  .tuple(words("[ [ [^"), fc.array(member, { maxLength: 3 }))
  .map(([open, members]) => `${open}${members.join("")}]`);
const atom = fc.oneof(
  literal,
  literal,
  bracket,
  words(". . .* .+ \\d \\w \\w+ \\D \\S \\x41 \\u0041 \\cA \\A \\Z \\. \\1 \\2 \\0"),
);
const anchor = words("^ $ \\b \\B");
const quantifier = words("* + ? *? +? ?? {0} {1} {2} {3} {0,2} {1,} {2,}? {1,4}");
const slip = words("( ) [ { | \\ * + ? ^ $ {,2} {3,1} {1 (? (?i) (?<n> (?<= \\p{N} \\x4 \\u00 \\c .{99999}{9}");

function alternatives(depth) {
  const terms = [
    atom,
    atom,
    fc.tuple(fc.oneof(literal, bracket, words(". \\d \\w")), quantifier).map((t) => t.join("")),
  ];
  if (depth > 0) {
    const group = fc.tuple(
      words("( ( ( (?: (?= (?!"),
      alternatives(depth - 1),
      fc.constantFrom("", "", "", "?", "{2}"),
    );
    terms.push(group.map(([open, body, count]) => `${open}${body})${count}`));
    terms.push(fc.tuple(words("A \\d . [A-Z] (A|\\d) (\\w)"), quantifier, words("+ ? {2}")).map((t) => t.join("")));
  }
  const term = fc.oneof({ weight: 9, arbitrary: fc.oneof(...terms) }, { weight: 1, arbitrary: anchor });
  const branch = fc.array(term, { minLength: 1, maxLength: 3 }).map((list) => list.join(""));
  return fc.oneof(
    branch,
    branch,
    fc.tuple(branch, branch).map((pair) => pair.join("|")),
  );
}

const faithful = fc.tuple(fc.constantFrom("", "", "Ascend", ".*"), alternatives(2), fc.constantFrom("", ".*"));
const joined = faithful.map((parts) => parts.join(""));
const slipped = fc.tuple(joined, slip, fc.nat()).map(([text, extra, at]) => {
  const cut = at % (text.length + 1);
  return text.slice(0, cut) + extra + text.slice(cut);
});
const noise = fc.array(fc.oneof(slip, atom, anchor, member), { minLength: 1, maxLength: 4 }).map((t) => t.join(""));

export function samplePatterns(cases, seed) {
  return fc.sample(fc.oneof(joined, joined, joined, slipped, noise), { numRuns: cases, seed, unbiased: true });
}
