import fc from "fast-check";
import { expect, test } from "vitest";
import { custom, deployment, list, node, worker, yaml } from "../support/kubernetes.js";
import { lintText } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const RESOURCES = "DASK_DISTRIBUTED__WORKER__RESOURCES";
const PIECES =
  `--resources --nthreads --nworkers --memory-limit --no-nanny --preload -- = , ; ' " { } : $( ) $X $(A) auto
  GPU __proto__ 1 -1 0 1e999 500m 4GB 7Gi é 😀 \\`.split(/\s+/);

const text = fc.array(fc.constantFrom(...PIECES, " ", "\n"), { maxLength: 5 }).map((pieces) => pieces.join(""));
const value = fc.oneof({ arbitrary: text, weight: 3 }, fc.integer({ min: -1, max: 9 }), fc.jsonValue({ maxDepth: 1 }));
const words = fc.array(fc.oneof(fc.constantFrom(...PIECES), text), { maxLength: 6 });
const amounts = fc.dictionary(fc.constantFrom("cpu", "memory", "nvidia.com/gpu", "__proto__"), value);
const resources = fc.record({ limits: amounts, requests: amounts });
const env = fc.array(fc.record({ name: fc.constantFrom("A", RESOURCES, `${RESOURCES}__GPU`), value }), {
  maxLength: 3,
});

const spec = fc.tuple(words, resources, env, fc.boolean(), value).map(([args, resources, env, scripted, odd]) => {
  const script = { command: ["sh", "-c"], args: [`dask worker ${args.join(" ")}`] };
  return worker(args, { resources, env, ...(scripted && script) }, { nodeSelector: odd, tolerations: [odd] });
});

const manifest = fc
  .tuple(spec, value, value, amounts)
  .map(([spec, a, b, allocatable]) =>
    yaml(
      custom("DaskCluster", "etl", { worker: { replicas: a, spec } }),
      custom("DaskAutoscaler", "etl", { cluster: "etl", minimum: a, maximum: b }),
      deployment(spec),
      list(node("a", allocatable, { taints: [b] })),
    ),
  );
const block = fc.record({
  replicas: value,
  threads_per_worker: value,
  extraArgs: fc.oneof(words, value),
  resources,
  env,
});
const values = fc
  .tuple(block, fc.oneof(block, value))
  .map(([worker, group]) => yaml({ worker, additional_worker_groups: [group] }));
const jobqueue = fc
  .record({ cores: value, memory: value, processes: value, extra: fc.oneof(words, value), "env-extra": words })
  .map((slurm) => yaml({ jobqueue: { slurm } }));

test.each([
  ["manifests", manifest],
  ["Helm values", values],
  ["jobqueue settings", jobqueue],
])("odd %s give no crash, and every span is inside the file", { timeout: 0 }, async (_, files) => {
  const property = fc.asyncProperty(files, fc.option(fc.nat(), { freq: 2 }), async (file, cut) => {
    const result = await lintText("input.yaml", cut === null ? file : file.slice(0, file.length - (cut % 40)));
    expectSpansInside(result);
    for (const { replicas } of result.pools) expect(replicas ?? 0).toBeGreaterThanOrEqual(0);
    expect(JSON.stringify(result.findings)).not.toMatch(/\ufffc|undefined|NaN/);
  });
  await fc.assert(property, fuzzing(20));
});
