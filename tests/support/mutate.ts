import fc from "fast-check";

const DEBRIS = [
  ..."{}[]:,\"'#&*!|>-?%@`\\\t\r\n =$();<",
  "\n  ",
  ": ",
  "- ",
  "---\n",
  "<<: ",
  "&a ",
  "*a",
  "!!int ",
  "é",
  "🙂",
  "“",
  "\u00a0",
  "\0",
  "1e999",
  "-1",
  "__proto__",
  "null",
  "{{ x }}",
];

/** A sample text after a few cuts, insertions and repeats. */
export function mutated(samples: readonly string[]): fc.Arbitrary<string> {
  const edit = fc.tuple(fc.nat(), fc.nat({ max: 12 }), fc.option(fc.constantFrom(...DEBRIS, ""), { freq: 5 }));
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((text, [place, length, debris]) => {
      const start = place % (text.length + 1);
      if (debris === null) return text.slice(0, start + length * 4) + text.slice(start);
      return text.slice(0, start) + debris + text.slice(start + (debris === "" ? length : length % 2));
    }, sample),
  );
}
