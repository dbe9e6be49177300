import { expect, test } from "vitest";
import { lintFiles, rulesOf } from "./support/project.js";

const GPUS = "-Dspark.worker.resource.gpu.amount=2 -Dspark.worker.resource.gpu.discoveryScript=/opt/gpus.sh";

function deployment(env: Record<string, string>, limits = {}) {
  const variables = Object.entries({ SPARK_MODE: "worker", ...env }).map(([name, value]) => ({ name, value }));
  const containers = [{ name: "w", image: "bitnami/spark:3.5", env: variables, resources: { limits } }];
  const spec = { replicas: 3, template: { spec: { containers } } };
  return { "w.json": { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "w" }, spec } };
}

test.each([
  [
    "spark-env.sh, for each host and instance",
    {
      "conf/spark-env.sh": 'SPARK_WORKER_CORES=4\nexport SPARK_WORKER_MEMORY="8G"\nSPARK_WORKER_INSTANCES=2\n',
      "conf/workers": "# big\na\nb\n",
    },
    { replicas: 4, resources: { cpu_cores: 4, memory_mb: 8192 } },
  ],
  ["SPARK_WORKER_OPTS", { "spark-env.sh": `SPARK_WORKER_OPTS="${GPUS}"\n` }, { resources: { gpu: 2 } }],
  [
    "start-worker.sh's options, over its variables",
    {
      "up.sh":
        "export SPARK_WORKER_CORES=8 SPARK_WORKER_MEMORY=2g\n$SPARK_HOME/sbin/start-worker.sh spark://m:7077 -c 2\n",
    },
    { resources: { cpu_cores: 2, memory_mb: 2048 } },
  ],
  [
    "a container's variables",
    deployment({ SPARK_WORKER_MEMORY: "8g" }),
    { replicas: 3, resources: { memory_mb: 8192 } },
  ],
  ["a container's limit, less 1 GiB", deployment({}, { memory: "4Gi" }), { resources: { memory_mb: 3072 } }],
])("workers are sized by %s", async (_, files, pool) => {
  expect(await lintFiles(files)).toMatchObject({ findings: [], pools: [pool] });
});

test.each([
  ["jobs/gpu", [], "unknown"],
  ["other", ["unplaceable"], "infeasible"],
])("a worker may get its devices from a file below it, such as one in %s", async (folder, rules, verdict) => {
  const result = await lintFiles({
    "jobs/run.sh":
      "start-master.sh\nstart-worker.sh spark://$HOSTNAME:7077\n" +
      "spark-submit --master spark://$HOSTNAME:7077 --conf spark.executor.resource.gpu.amount=1 --conf spark.task.resource.gpu.amount=1 a.py\n",
    [`${folder}/spark-defaults.conf`]:
      "spark.worker.resource.gpu.amount 2\nspark.worker.resource.gpu.discoveryScript /g.sh\n",
  });
  expect([rulesOf(result), result.requests.find(({ name }) => name === "a.py")?.verdict]).toEqual([rules, verdict]);
});

test("a worker may not hand out more than its container has", async () => {
  const result = await lintFiles(deployment({ SPARK_WORKER_MEMORY: "8g" }, { memory: "4Gi" }));
  expect(rulesOf(result)).toEqual(["k8s-memory-limit"]);
});
