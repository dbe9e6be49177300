import { describe, expect, test } from "vitest";
import cases from "../fixtures/conformance/spark.json" with { type: "json" };
import { fix, lint } from "../src/index.js";
import { type Files, lintFiles, lintText, project, read, ROOT, rulesOf, wordsOf } from "./support/project.js";

const STANDALONE = "master spark://master:7077";
const KUBERNETES = "master k8s://https://kubernetes.default.svc";
const WORKERS = "replicas: 2\nresources: {cpu_cores: 16, memory_gb: 16, gpu: 2, fpga: 1}\n";

const conf = (...lines: string[]) => lines.map((line) => `spark.${line}\n`).join("");
const lintConf = (lines: string[], others: Files = {}) =>
  lintFiles({ "spark-defaults.conf": conf(...lines), ...others });

describe("the recorded cases", () => {
  test.each(cases)("$id", async ({ conf: text, verdict, tasksPerExecutor }) => {
    const result = await lintText("spark-defaults.conf", text);
    expect(result.summary.errors).toBe(verdict === "accepted" ? 0 : 1);
    if (verdict === "accepted") expect(result.requests[0]?.tasksPerExecutor).toBe(tasksPerExecutor ?? null);
  });
});

describe("properties files", () => {
  test.each([
    ["nginx.conf", "server {\n  listen 80;\n}\n"],
    ["log4j2.properties", "log4j.logger.org.apache.spark=WARN\nkey=C:\\users\n"],
    ["app.properties", "spark.sql.warehouse=a\nspark.sql.warehouse=b\n"],
  ])("%s is another tool's", async (name, text) => {
    expect(await lintFiles({ [name]: text })).toMatchObject({ files: [], skipped: [], findings: [] });
  });

  test.each([
    ["00-spark-driver-defaults.conf", '[driver] {\n  "spark.executor.memory" = "4g"\n}\n', "HOCON"],
    ["job.conf", 'spark.executor.memory = "4g"\nspark.executor.cores = 4\n', "HOCON"],
  ])("%s is skipped", async (name, text, reason) => {
    const { skipped, findings } = await lintFiles({ [name]: text });
    expect(findings).toEqual([]);
    expect(skipped[0]?.reason).toContain(reason);
  });

  test("a file of defaults that sets no resource asks for nothing", async () => {
    expect(await lintConf(["eventLog.enabled true"])).toMatchObject({ files: [{ kind: "spark-conf" }], requests: [] });
  });

  test("a repeated key says which value wins", async () => {
    const result = await lintConf(["memory.fraction 0.6", "memory.fraction 0.7"]);
    expect(rulesOf(result)).toEqual(["duplicate-key"]);
    expect(wordsOf(result)).toContain("0.7");
  });

  test("a value that is continued over CRLF lines keeps its place", async () => {
    const { findings } = await lintText("a.properties", "# é\r\nspark.executor.\\\r\n  memory = 1.\\\r\n   5g  \r\n");
    expect(findings).toMatchObject([{ rule: "spark-invalid-value", line: 3, column: 12, endLine: 4, endColumn: 6 }]);
  });

  test("fixes keep the meaning, and leave a clean file", async () => {
    const before = conf("executor.memory 1.5g", "executor.cores 4 # half a node", "driver.memory 2gb");
    const cwd = project({ "spark-defaults.conf": before });
    expect((await fix({ cwd })).result.findings).toEqual([]);
    expect(read(cwd, "spark-defaults.conf")).toBe(
      "spark.executor.memory 1536m\n# half a node\nspark.executor.cores 4\nspark.driver.memory 2g\n",
    );
  });
});

describe("an executor's size", () => {
  test.each([
    [[STANDALONE, "executor.memory 2g", "executor.memoryOverhead 8g"], 2048],
    [["master yarn"], 1408],
    [["master yarn", "executor.memory 8g"], 9011],
    [["master yarn", "executor.memory 8g", "yarn.executor.memoryOverhead 100"], 8292],
    [["master yarn", "executor.memory 8g", "memory.offHeap.size 1g"], 9011],
    [["master yarn", "executor.memory 8g", "memory.offHeap.size 1g", "memory.offHeap.enabled true"], 10_035],
    [["master yarn", "executor.memory 8g", "kubernetes.memoryOverheadFactor 0.5"], 9011],
    [[KUBERNETES, "executor.memory 8g", "kubernetes.memoryOverheadFactor 0.5"], 12_288],
    [["executor.memory 8g"], null],
  ])("%j takes %s MiB", async (lines, mebibytes) => {
    expect((await lintConf(lines)).requests).toMatchObject([{ containerMemoryMiB: mebibytes }]);
  });

  test.each([
    [[STANDALONE, "executor.cores 2", "executor.memory 8g"], "feasible", 4],
    [["master yarn", "executor.cores 2", "executor.memory 8g"], "feasible", 2],
    [[STANDALONE, "executor.memory 1g"], "feasible", 2],
    [[STANDALONE, "executor.cores 2", "cores.max 6"], "feasible", 3],
    [[STANDALONE, "executor.cores 1", "executor.resource.fpga.amount 1"], "feasible", 2],
    [[STANDALONE, "executor.resource.gpu.amount 3"], "infeasible", 0],
    [[STANDALONE, "task.cpus 17"], "infeasible", 0],
    [[STANDALONE, "executor.cores 4", "cores.max 2"], "infeasible", 0],
    [["executor.memory 16g"], "unknown", null],
    [["executor.memory 17g"], "infeasible", 0],
    [["executor.memory ${MEMORY}"], "unknown", null],
    [["executor.memory 1.5g"], "invalid", null],
    [["master local[2]", "executor.memory 64g"], "unchecked", null],
  ])("%j is %s on workers", async (lines, verdict, capacity) => {
    expect((await lintConf(lines, { "workers.yaml": WORKERS })).requests).toMatchObject([{ verdict, capacity }]);
  });

  test.each([
    [["master yarn", "executor.instances 5"], 5],
    [[STANDALONE, "executor.instances 5"], 1],
    [["dynamicAllocation.enabled true", "dynamicAllocation.minExecutors 3", "dynamicAllocation.initialExecutors 4"], 4],
  ])("%j starts with %i", async (lines, replicas) => {
    expect((await lintConf(lines)).requests).toMatchObject([{ replicas }]);
  });
});

describe("more executors than the workers hold", () => {
  const SIZE = ["master yarn", "executor.cores 8"];
  const DYNAMIC = "dynamicAllocation.enabled true";

  test.each([
    [["executor.instances 4"], []],
    [["executor.instances 5"], ["over-capacity"]],
    [["executor.instances 4", "submit.deployMode cluster"], ["over-capacity"]],
    [[DYNAMIC, "dynamicAllocation.minExecutors 5"], ["over-capacity"]],
    [[DYNAMIC, "dynamicAllocation.maxExecutors 50"], []],
  ])("%j gives %j", async (lines, rules) => {
    expect(rulesOf(await lintConf([...SIZE, ...lines], { "workers.yaml": WORKERS }))).toEqual(rules);
  });

  test.each([
    [4, []],
    [5, ["over-capacity"]],
  ])("two launches in a script are counted apart: 4 and %i give %j", async (count, rules) => {
    const launch = (executors: number) =>
      `spark-submit --master yarn --executor-cores 8 --num-executors ${executors} a.py\n`;
    expect(rulesOf(await lintFiles({ "run.sh": launch(4) + launch(count), "workers.yaml": WORKERS }))).toEqual(rules);
  });
});

describe("yarn-site.xml", () => {
  const site = (properties: Record<string, string | number>) => ({
    "yarn-site.xml": `<configuration>${Object.entries(properties)
      .map(([name, value]) => `<property><name>yarn.${name}</name><value>${value}</value></property>`)
      .join("\n")}</configuration>`,
  });
  const LIMIT = "scheduler.maximum-allocation-mb";

  test("7500m does not fit a limit of 8192, and the help names the heap that does", async () => {
    const result = await lint({ cwd: `${ROOT}/fixtures/examples/spark/yarn` });
    expect(rulesOf(result)).toEqual(["unplaceable"]);
    expect(result.requests).toMatchObject([{ verdict: "infeasible", containerMemoryMiB: 8250 }]);
    expect(wordsOf(result)).toContain("7448m");
  });

  test.each([
    [["master yarn", "executor.memory 7448m"], { [LIMIT]: 8192 }, ["feasible"]],
    [["executor.memory 7449m"], { [LIMIT]: 8192 }, ["infeasible"]],
    [["master ${MASTER}", "executor.memory 7449m"], { [LIMIT]: 8192 }, ["unknown"]],
    [[STANDALONE, "executor.memory 64g"], { [LIMIT]: 8192 }, ["unchecked"]],
    [["executor.memory 8g"], { [LIMIT]: 16_384, "nodemanager.resource.memory-mb": 8192 }, ["infeasible"]],
    [["executor.memory 8g"], { "nodemanager.resource.memory-mb": 65_536 }, ["unknown"]],
    [["executor.memory 8g"], { [LIMIT]: "${limit}" }, ["unknown"]],
    [["executor.cores 8"], { "scheduler.maximum-allocation-vcores": 4 }, ["infeasible"]],
    [["master yarn", "driver.memory 8g"], { [LIMIT]: 8192 }, ["feasible"]],
    [["master yarn", "driver.memory 8g", "submit.deployMode cluster"], { [LIMIT]: 8192 }, ["feasible", "infeasible"]],
    [["master yarn", "yarn.am.memory 8g"], { [LIMIT]: 8192 }, ["feasible", "infeasible"]],
  ])("%j on %j is %j", async (lines, properties, verdicts) => {
    expect((await lintConf(lines, site(properties))).requests.map(({ verdict }) => verdict)).toEqual(verdicts);
  });

  test("comments, CDATA and character references are XML's own", async () => {
    const { pools } = await lintText(
      "yarn-site.xml",
      `<?xml version="1.0"?><!DOCTYPE configuration [<!ENTITY a "b">]><configuration xmlns:xi="x"><xi:include href="a"/>
       <!-- <property><name>yarn.${LIMIT}</name><value>1</value></property> -->
       <property><name> yarn.${LIMIT} </name><value><![CDATA[40]]>&#57;&#x36;</value></property></configuration>`,
    );
    expect(pools).toMatchObject([{ replicas: null, resources: { memory_mb: 4096 } }]);
  });

  test("a broken file is reported, and blames no request", async () => {
    const result = await lintConf(["master yarn"], { "yarn-site.xml": "<configuration>\n<property></configuration>" });
    expect(result.findings).toMatchObject([{ rule: "syntax", line: 2, message: "<property> is never closed" }]);
    expect(result.requests).toMatchObject([{ verdict: "unknown" }]);
  });
});

describe("profiles in request files", () => {
  const device = (amount: number, vendor: string) => ({ amount, discoveryScript: "/opt/find.sh", vendor });
  const raw = (amount: number) => ({ amount, discoveryScript: "", vendor: "" });

  test.each([
    [{ memory: raw(8), cores: raw(4) }, { cpus: 1 }, [], 4],
    [{ memory: raw(16), cores: raw(8), gpu: device(2, "nvidia") }, { cpus: 2, gpu: 0.5 }, [], 4],
    [{ memory: raw(32), cores: raw(16), fpga: device(1, "intel") }, { cpus: 4, fpga: 1 }, ["spark-idle-resources"], 1],
    [{ memory: raw(2), cores: raw(2) }, { cpus: 0.5 }, [], 2],
  ])("bare gigabytes in %j are mended by an unsafe fix", async (executorResources, taskResources, left, tasks) => {
    const cwd = project({ "job.json": { executorResources, taskResources } });
    expect(rulesOf((await fix({ cwd })).result)).toContain("spark-memory-unit");
    const { result } = await fix({ cwd, unsafe: true });
    expect(JSON.parse(read(cwd, "job.json")).executorResources.memory.amount).toBe(
      `${executorResources.memory.amount}g`,
    );
    expect(rulesOf(result)).toEqual(left);
    expect(result.requests).toMatchObject([{ tasksPerExecutor: tasks }]);
  });

  test("with the rule off, slots follow a fraction of a CPU", async () => {
    const files = { "job.json": { executor: { cores: 2 }, task: { cpus: 0.5 } }, "workers.yaml": WORKERS };
    const result = await lintFiles(files, { rules: { "spark-fractional-cpus": "off" } });
    expect(result.findings).toEqual([]);
    expect(result.requests).toMatchObject([{ verdict: "feasible", tasksPerExecutor: 4 }]);
  });

  test("the overhead follows the application's heap, not the profile's", async () => {
    const executor = { memory: "32g", pysparkMemory: "1g", offHeap: 512 };
    const settings = {
      "spark.master": "yarn",
      "spark.memory.offHeap.enabled": true,
      "spark.memory.offHeap.size": "1g",
    };
    const { requests } = await lintFiles({ "job.json": { executor, conf: settings } });
    expect(requests).toMatchObject([{ containerMemoryMiB: 32_768 + 384 + 1024 + 512 }]);
  });

  test("`replicas` wins over the settings, and cards of a named model serve a gpu", async () => {
    const { requests } = await lintFiles({
      "job.json": { replicas: 3, executor: { resources: { gpu: 2 } }, conf: { "spark.executor.instances": 9 } },
      "workers.yaml": "resources: {GPU/A100/count: 8}\n",
    });
    expect(requests).toMatchObject([{ replicas: 3, verdict: "feasible", capacity: 4 }]);
  });

  test.each([
    [{ executorResources: { cores: 2, memmory: "8g" } }],
    [{ executorResources: { gpu: { resourceName: "fpga", amount: 1 } } }],
    [{ executor: { cores: true } }],
    [{ executor: { core: 4 }, task: { cpus: 2 } }],
    [{ executor: { resources: { gpu: { vendor: "nvidia.com" } } }, task: { resources: { gpu: 1 } } }],
  ])("%j has one fault of shape", async (request) => {
    const result = await lintFiles({ "job.json": { requests: [request] } });
    expect(rulesOf(result)).toEqual(["schema"]);
    expect(result.requests).toMatchObject([{ verdict: "invalid" }]);
  });
});

test.each([
  [50, ["it may grow to 50 copies, and the workers hold 4"]],
  [4, []],
])("a maximum of %d executors is compared with what the workers hold", async (most, expected) => {
  const { requests, findings } = await lintFiles({
    "workers.yaml": "replicas: 2\nresources: {cpu_cores: 8, memory_gb: 32}\n",
    "spark-defaults.conf": `spark.executor.cores 4\nspark.dynamicAllocation.enabled true\nspark.dynamicAllocation.maxExecutors ${most}\n`,
  });
  expect([findings, requests[0].reasons.filter((reason) => reason.includes("may grow"))]).toEqual([[], expected]);
});
