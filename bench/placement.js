// The inputs for the two scale targets of `simulate`. Each scenario writes its files into a directory.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

function write(directory, pools, requests) {
  mkdirSync(directory, { recursive: true });
  const entries = pools.map(({ name, replicas, nthreads, resources }) => {
    const offers = Object.entries(resources).map(([resource, amount]) => `      ${resource}: ${amount}\n`);
    return `  - name: ${name}\n    replicas: ${replicas}\n    nthreads: ${nthreads}\n    resources:\n${offers.join("")}`;
  });
  writeFileSync(join(directory, "workers.yaml"), `workers:\n${entries.join("")}`);
  const lines = requests.map((request) => JSON.stringify(request));
  writeFileSync(join(directory, "jobs.json"), `{"requests": [\n${lines.join(",\n")}\n]}\n`);
}

export const scenarios = {
  /** They exactly fill 100,000 identical workers. */
  "800,000 identical replicas": (directory) =>
    write(
      directory,
      [{ name: "fleet", replicas: 100_000, nthreads: 8, resources: { gpu: 8, memory_gb: 128 } }],
      [{ name: "shard", replicas: 800_000, resources: { gpu: 1, memory_gb: 16 } }],
    ),

  /** The requests have many sizes, and no two pools are alike. */
  "10,000 requests on 1,000 pools": (directory) => {
    let state = 1;
    const between = (low, high) => low + ((state = (state * 48_271) % 2_147_483_647) % (high - low + 1));
    const pools = Array.from({ length: 1000 }, (_, index) => ({
      name: `pool-${index}`,
      replicas: between(1, 4),
      nthreads: 16,
      resources: { cpu_cores: between(16, 96), memory_gb: 128 + index, gpu: between(0, 8) },
    }));
    const requests = Array.from({ length: 10_000 }, (_, index) => ({
      name: `job-${index}`,
      resources: {
        cpu_cores: between(1, 16),
        memory_gb: between(1, 120),
        ...(index % 4 === 0 && { gpu: between(1, 2) }),
      },
    }));
    write(directory, pools, requests);
  },
};
