import { join } from "node:path";
import fc from "fast-check";
import { it } from "vitest";
import { mutated } from "../support/mutate.js";
import { lintFiles, read, ROOT } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const SAMPLES = [
  "terraform-cluster/main.tf",
  "terraform-karpenter-too-big/infra/pools.tf",
  "terraform-node-groups-silent/main.tf",
  "terraform-node-pool-taint/infra/nodes.tf",
].map((path) => read(join(ROOT, "fixtures/cases/clusters"), path));
const LOOPS = `resource "helm_release" "a" {
  for_each = { for k, v in merge({ a = 1 }, var.b) : k => [v, 2][0] * 3 if try(v.c, true) }
  chart    = "ray-cluster"
  values   = [yamlencode({ head = {} }), "worker: %{ if each.value > 1 ~} {replicas: \${each.value}} %{ endif }"]
  set      = [{ name = "worker.minReplicas", value = length(format("%s", each.key)) }]
}`;

it("reads any Terraform without a crash", { timeout: 0 }, async () => {
  const property = fc.asyncProperty(mutated([...SAMPLES, LOOPS]), async (text) => {
    expectSpansInside(await lintFiles({ "main.tf": text }));
  });
  await fc.assert(property, fuzzing(100));
});
