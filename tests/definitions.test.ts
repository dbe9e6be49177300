import { expect, test } from "vitest";
import { lintFiles } from "./support/project.js";

const DEFINITION = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rayclusters.ray.io}
spec:
  names:
    kind: RayCluster

# A comment at the margin does not end the spec.
  versions: [never closed
`;
const CONFIG_MAP = `apiVersion: v1
kind: ConfigMap
metadata: {name: conf}
data:
  spark-defaults.conf: |
    spark.executor.memory 4.5g
`;

test("a file of CustomResourceDefinitions is none of ours", async () => {
  const { files, skipped } = await lintFiles({ "crds.yaml": `${DEFINITION}---\n${DEFINITION}` });
  expect([files, skipped]).toEqual([[], []]);
});

test.each(["\n", "\r\n"])("an object after a definition is read at its own lines (%j)", async (lineEnd) => {
  const { findings } = await lintFiles({ "all.yaml": `${DEFINITION}---\n${CONFIG_MAP}`.replaceAll("\n", lineEnd) });
  expect(findings.map(({ line, rule }) => [line, rule.startsWith("spark-")])).toEqual([[16, true]]);
});
