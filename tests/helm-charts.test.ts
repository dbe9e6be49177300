import { describe, expect, test } from "vitest";
import { marks } from "./support/findings.js";
import { lintFiles } from "./support/project.js";

const WORKERS = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Chart.Name }}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  template:
    spec:
      containers:
        - name: worker
          args: [dask, worker, --nthreads, {{ .Values.global.threads | quote }}]
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
`;

function umbrella(values: string, dependencies = "", folder = "app/charts/pool") {
  return {
    "app/Chart.yaml": `name: app\n${dependencies}`,
    "app/values.yaml": values,
    [`${folder}/Chart.yaml`]: "name: pool\n",
    [`${folder}/values.yaml`]: "replicas: 2\nglobal: { threads: 1 }\nresources: { limits: { memory: 4Gi } }\n",
    [`${folder}/templates/workers.yaml`]: WORKERS,
  };
}

async function poolsOf(files: Record<string, string>) {
  return (await lintFiles(files)).pools.map(({ name, replicas, nthreads }) => [name, replicas, nthreads]);
}

describe("a subchart", () => {
  test("has its own values, under its parent's and the global ones", async () => {
    expect(await poolsOf(umbrella("other: 1\n"))).toEqual([["pool", 2, 1]]);
    expect(await poolsOf(umbrella("pool: { replicas: 5 }\nglobal: { threads: 3 }\n"))).toEqual([["pool", 5, 3]]);
  });

  test("is made once for each alias, unless its condition is false", async () => {
    const listed =
      "dependencies:\n  - { name: pool, alias: big }\n  - { name: pool, alias: small, condition: small.enabled }\n";
    const values = (enabled: boolean) => `big: { replicas: 9 }\nsmall: { enabled: ${enabled} }\n`;
    expect(await poolsOf(umbrella(values(false), listed))).toEqual([["big", 9, 1]]);
    expect(await poolsOf(umbrella(values(true), listed))).toHaveLength(2);
  });

  test("may be a folder beside its parent, and is then not also read by itself", async () => {
    const listed = "dependencies: [{ name: pool, repository: 'file://../pool' }]\n";
    expect(await poolsOf(umbrella("pool: { replicas: 5 }\n", listed, "pool"))).toEqual([["pool", 5, 1]]);
  });

  test("is judged with each values file of its parent, and a finding points at the value", async () => {
    const overlay = { "app/values-prod.yaml": "pool:\n  resources: { requests: { memory: 8Gi } }\n" };
    const result = await lintFiles({ ...umbrella("pool: { replicas: 5 }\n"), ...overlay });
    expect(marks(result)).toEqual(["error k8s-request-limit app/values-prod.yaml: 8Gi"]);
    expect(result.skipped).toEqual([]);
  });

  test("that needs more than plain values is listed with the line that renders its parent", async () => {
    const template = WORKERS.replace("toYaml .", 'include "sizes" .');
    const { skipped } = await lintFiles({ ...umbrella("a: 1\n"), "app/charts/pool/templates/workers.yaml": template });
    expect(skipped).toMatchObject([{ reason: expect.stringContaining("helm template ./app |") }]);
  });
});

test("a template is read if only its values make it ours", async () => {
  const { requests } = await lintFiles({
    "Chart.yaml": "name: model\n",
    "values.yaml": "global: { threads: 1 }\nresources: { limits: { nvidia.com/gpu: 2 } }\n",
    "templates/server.yaml": WORKERS.replace("dask, worker", "serve"),
  });
  expect(requests).toMatchObject([{ name: "model", verdict: "unchecked" }]);
});
