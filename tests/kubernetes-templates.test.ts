import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lint } from "../src/index.js";
import { node, yaml } from "./support/kubernetes.js";
import { lintFiles, project, read, ROOT, rulesOf, run } from "./support/project.js";

const FIXTURES = join(ROOT, "fixtures/kubernetes");
const places = ({ findings }) => findings.map(({ path, line, rule }) => `${path}:${line} ${rule}`);
const application = (spec: string) =>
  `apiVersion: sparkoperator.k8s.io/v1beta2\nkind: SparkApplication\nmetadata:\n  name: etl-{{ ds }}\nspec:\n  type: Scala\n${spec}`;
const NODES = yaml(node("a", { cpu: "4", memory: "8Gi" }));

describe("workflows", () => {
  test("containers, scripts and embedded manifests are read, with their parameters unknown", async () => {
    expect(places(await lint({ cwd: join(FIXTURES, "workflows") }))).toEqual([
      "steps.yaml:10 spark-invalid-value",
      "steps.yaml:16 spark-invalid-value",
      "steps.yaml:23 spark-invalid-value",
      "steps.yaml:36 k8s-field-type",
      "steps.yaml:46 spark-invalid-value",
    ]);
  });

  const manifest = application("  executor: {cores: 8}\n");
  const workflow = (action: string) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Workflow",
    spec: { templates: [{ name: "a", resource: { action, manifest } }] },
  });

  test.each([
    ["create", ["unplaceable"]],
    ["patch", []],
  ])("a sensor's workflow that does %s", async (action, rules) => {
    const triggers = [{ template: { k8s: { operation: "create", source: { resource: workflow(action) } } } }];
    const result = await lintFiles({ "a.yaml": yaml({ kind: "Sensor", spec: { triggers } }), "nodes.yaml": NODES });
    expect(rulesOf(result)).toEqual(rules);
  });
});

describe("unrendered templates", () => {
  test("a chart's jobs and applications are read around their markers", async () => {
    expect(places(await lint({ cwd: join(FIXTURES, "chart") }))).toEqual([
      "templates/app.yaml:14 spark-invalid-value",
      "templates/app.yaml:21 k8s-field-type",
      "templates/job.yaml:33 spark-invalid-value",
      "templates/job.yaml:47 spark-invalid-value",
    ]);
  });

  test.each(["\n", "\r\n"])("a fix changes only its value, with lines that end in %j", (end) => {
    const text = read(FIXTURES, "chart/templates/job.yaml").replaceAll("\n", end);
    const directory = project({ "job.yaml": text });
    run(directory, ["--fix"]);
    expect(read(directory, "job.yaml")).toBe(text.replace("4GiB", "4g").replace("1.5g", "1536m"));
  });

  test.each([
    ["  executor:\n    cores: 2\n", "feasible"],
    ["  image: {REGISTRY}/spark\n  executor:\n    cores: 2\n", "feasible"],
    ['  executor:\n    labels:\n      {{- include "labels" . | nindent 6 }}\n    cores: 8\n', "infeasible"],
    ["  executor:\n    cores: {{ .Values.cores }}\n", "unknown"],
    ["  executor:\n    cores: 2\n    nodeSelector: {{ toJson .Values.selector }}\n", "unknown"],
    ["  executor:\n    {% if big %}\n    cores: 8\n    {% endif %}\n    memory: 1g\n", "unknown"],
    ["  executor:\n{{ toYaml .Values.executor | indent 4 }}\n", "unknown"],
  ])("%j is %s", async (spec, verdict) => {
    const { requests, findings } = await lintFiles({ "app.yaml": application(spec), "nodes.yaml": NODES });
    expect(requests[0]).toMatchObject({ name: "etl-{{ ds }}", verdict });
    expect(findings.length).toBe(verdict === "infeasible" ? 1 : 0);
  });

  test("a block that is never closed leaves the file skipped", async () => {
    const result = await lintFiles({ "app.yaml": application("  {{- if .Values.a }}\n  executor: {}\n") });
    expect([result.findings.length, result.skipped.length]).toEqual([0, 1]);
  });

  test.each([
    ["{limits: {cpu: 2}}", ["k8s-field-type"]],
    ["{{ toJson .Values.resources }}", []],
  ])("a Dask worker group with the resources %s", async (resources, rules) => {
    const container = `      - args: [dask, worker]\n        resources: ${resources}\n`;
    const text = `kind: DaskWorkerGroup\nspec:\n  cluster: {{ .Release.Name }}\n  worker:\n    spec:\n      containers:\n${container}`;
    const result = await lintFiles({ "group.yaml": text });
    expect([rulesOf(result), result.skipped.length]).toEqual([rules, 1 - rules.length]);
  });
});

describe("a node pool with placeholders", () => {
  const CASE = join(ROOT, "fixtures/cases/values/karpenter-placeholder-in-flow-list");

  test.each([
    ["[${region}a]", "[{{ region }}a, @REGION@b]", ["k8s-no-matching-node"]],
    ["[${region}a]", "${jsonencode({a = 1})}", ["k8s-no-matching-node"]],
    ["tier: etl", "tier: ${tier}", []],
    ["tier: etl", "${labels}", []],
    ["tier: etl", "team: a\n        ${labels}", []],
    ["tier: etl", "team: a\n${indent(8, labels)}", []],
    ["tier: etl", "team: a\n{{ toYaml .Values.labels | indent 8 }}", []],
    ["- key: topology.kubernetes.io/zone", "- key: ${key}", ["k8s-no-matching-node"]],
    ["name: etl", "name: [etl", ["syntax"]],
  ])("with %j as %j", async (written, changed, rules) => {
    const pool = read(CASE, "infra/pool.yaml").replace(written, () => changed);
    expect(rulesOf(await lintFiles({ "pool.yaml": pool, "job.yaml": read(CASE, "jobs/ledger.yaml") }))).toEqual(rules);
  });
});

test("a workload whose worker command is inside a block is skipped", async () => {
  const container =
    "        - name: w\n          {{- if .Values.a }}\n          args: [dask, worker]\n          {{- end }}\n";
  const text = `kind: Deployment\nspec:\n  template:\n    spec:\n      containers:\n${container}`;
  expect((await lintFiles({ "templates/workers.yaml": text })).skipped).toHaveLength(1);
});

test("a node is read although an annotation looks like a template", async () => {
  const listed = node("a", { cpu: "4", memory: "8Gi" });
  listed.metadata.annotations = { note: "{{ .Name }}" };
  const files = { "nodes.json": JSON.stringify(listed), "app.yaml": application("  executor: {cores: 8}\n") };
  expect(rulesOf(await lintFiles(files))).toEqual(["unplaceable"]);
});
