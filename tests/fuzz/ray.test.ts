import fc from "fast-check";
import { test } from "vitest";
import { mutated } from "../support/mutate.js";
import { lintText, read, ROOT } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

test.each([
  "examples/ray/cluster.yaml",
  "examples/ray/train.py",
  "rules/unplaceable/fail-ray-replica/service.yaml",
  "rules/ray-bounds/fail-launcher/cluster.yaml",
  "rules/ray-amount/fail-helm/values.yaml",
  "rules/ray-bundle-fit/fail/train.py",
  "rules/ray-resources-json/fail-shell/start.sh",
])("a damaged %s gives findings inside it, and no crash", async (path) => {
  await fc.assert(
    fc.asyncProperty(mutated([read(ROOT, `fixtures/${path}`)]), async (text) => {
      expectSpansInside(await lintText(path.slice(path.lastIndexOf("/") + 1), text));
    }),
    fuzzing(25),
  );
});
