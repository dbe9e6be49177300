import { expect, test } from "vitest";
import { collectObjects } from "../src/carriers/kubernetes/objects.js";
import { extractScripts } from "../src/carriers/kubernetes/scripts.js";
import { parseYaml } from "../src/syntax/yaml/parse.js";
import { deployment, yaml } from "./support/kubernetes.js";
import { lintFiles, lintText, rulesOf } from "./support/project.js";

const configMap = (data: object) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "conf" }, data });

test("a command in a pod reaches its engine's script reader", async () => {
  const command = ["sh", "-c", "spark-submit --executor-memory $(MEMORY) job.py"];
  const env = [{ name: "MEMORY", value: "4Gi" }];
  const result = await lintFiles({ "job.yaml": yaml(deployment({ containers: [{ name: "a", command, env }] })) });
  expect(rulesOf(result)).toEqual(["spark-invalid-value"]);
});

test("a container comes with its limits, its replicas and the names of its Services", async () => {
  const resources = { limits: { cpu: "500m", memory: "1Gi", "nvidia.com/gpu": 2 } };
  const workload = deployment({ containers: [{ name: "a", image: "x:1", resources }] }, 3);
  Object.assign(workload.spec.template, { metadata: { labels: { app: "a" } } });
  const service = (name: string, app: string) => ({ kind: "Service", metadata: { name }, spec: { selector: { app } } });
  const text = yaml(workload, service("mine", "a"), service("other", "b"));
  const file = { path: "a.yaml", absolutePath: "/a.yaml", projectPath: "a.yaml", text, bom: false, utf8: true };
  const [script] = await extractScripts(collectObjects(parseYaml(file).documents).objects);
  expect(script?.container).toMatchObject({
    name: "workers",
    replicas: 3,
    cpus: { value: 0.5 },
    memoryBytes: { value: 2 ** 30 },
    gpus: { value: 2 },
    hostNames: ["mine", "mine.default", "mine.default.svc", "mine.default.svc.cluster.local"],
  });
});

test.each([
  ["spark-defaults.conf", "# sizes\nspark.executor.memory 4Gi\n", "spark-invalid-value"],
  ["run.sh", "set -e\nspark-submit --executor-memory 4Gi job.py\n", "spark-invalid-value"],
  ["dask.yaml", "distributed:\n  worker: {resources: {GPU: 4Gi}}\n", "numeric-values"],
])("a ConfigMap's %s is read as that file, with findings at their place", async (name, content, rule) => {
  for (const lineEnd of ["\n", "\r\n"]) {
    const text = yaml(configMap({ [name]: content })).replaceAll("\n", lineEnd);
    const { findings } = await lintFiles({ "map.yaml": text });
    const line = text.split("\n").findIndex((each) => each.includes("4Gi"));
    const column = text.split("\n")[line]!.indexOf("4Gi") + 1;
    expect(findings).toMatchObject([{ rule, path: "map.yaml", line: line + 1, column }]);
  }
});

test("naming the manifest does not make other tools' entries ours", async () => {
  const data = { "spark-defaults.conf": "spark.executor.memory 4g\n", "app.yaml": "resources: [a]\nport: [" };
  expect((await lintText("map.yaml", yaml(configMap(data)))).findings).toEqual([]);
});
