import fc from "fast-check";
import { expect, it } from "vitest";
import { parseShorthand } from "../../src/engines/spark/managed/script.js";
import { spanOf, textOf } from "../../src/model/source.js";
import { wordAt } from "../../src/model/word.js";
import { toPlain } from "../../src/value/node.js";
import { CASES } from "../support/managed.js";
import { mutated } from "../support/mutate.js";
import { lintFiles } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const POOL = `apiVersion: karpenter.sh/v1
kind: NodePool
spec:
  limits: { cpu: 100, memory: 400Gi }
  template:
    metadata: { labels: { team: a } }
    spec:
      taints: [{ key: a, effect: NoSchedule }]
      requirements: [{ key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["9"] }]
`;
const PROJECTS = [...Object.values(CASES), { ...CASES["EMR on EKS"], "cluster.yaml": POOL }];

it("reads any platform's files without a crash", { timeout: 0 }, async () => {
  const projects = fc
    .tuple(fc.constantFrom(...PROJECTS), fc.constantFrom("99g", "4", "1.5g"))
    .chain(([files, memory]) => {
      const each = Object.entries(files).map(([path, text]) => [path, mutated([text.replaceAll("MEMORY", memory)])]);
      return fc.record<Record<string, string>>(Object.fromEntries(each));
    });
  await fc.assert(
    fc.asyncProperty(projects, async (files) => expectSpansInside(await lintFiles(files))),
    fuzzing(60),
  );
});

it("reads back any value that is written in shorthand, with each text at its place", () => {
  const text = fc.stringMatching(/^[a-z-][a-z0-9./:-]{0,6}$/);
  const { mapping } = fc.letrec<{ value: unknown; mapping: object }>((tie) => ({
    value: fc.oneof({ depthSize: "small" }, text, fc.array(tie("value"), { maxLength: 3 }), tie("mapping")),
    mapping: fc.dictionary(fc.stringMatching(/^[A-Z][a-z]{0,4}$/), tie("value"), { minKeys: 1, maxKeys: 3 }),
  }));
  const pairs = (value: object): string =>
    Object.entries(value)
      .map(([key, one]) => `${key}=${spell(one)}`)
      .join(",");
  const spell = (value: unknown): string =>
    typeof value === "string"
      ? value
      : Array.isArray(value)
        ? `[${value.map(spell).join(",")}]`
        : `{${pairs(value as object)}}`;
  const property = fc.property(mapping, (value) => {
    const written = pairs(value);
    const root = parseShorthand(wordAt(written, spanOf({ text: written } as never, 0, written.length)))!;
    expect(toPlain(root)).toEqual(value);
    for (const { value: one } of root.kind === "mapping" ? root.entries : [])
      if (one.kind === "scalar") expect(textOf(one)).toBe(one.value);
  });
  fc.assert(property, fuzzing(300));
});
