import { describe, expect, test } from "vitest";
import { type Files, lintFiles, lintText, rulesOf, wordsOf } from "./support/project.js";

const WORKER = `replicas: 2
resources:
  cpu_cores: 4
  memory_gb: 8
  ssd: 5
  NPU/Ascend910/count: 4
  NPU/Ascend910/HBM: 65536
  GPU/A100/count: 1
`;

async function outcome(request: object, files: Files = { "worker.yaml": WORKER }) {
  const result = await lintFiles({ ...files, "job.json": request }, { paths: [...Object.keys(files), "job.json"] });
  return [result.requests[0]?.verdict, result.requests[0]?.capacity, ...rulesOf(result)];
}

const asks = (resources: object) => ({ custom_resources: resources });
const slice = (streams: number) => ({
  "NPU/Ascend910/HBM": 30000,
  "NPU/Ascend910/stream": streams,
  "NPU/Ascend910/latency": 50,
});

describe("request files", () => {
  test.each([
    [{ cpu: 1000, memory: 1024, ...asks({ ssd: 1, "NPU/.+/count": 1, "GPU/.+/count": 1 }) }, ["feasible", 2]],
    [{ "NPU/Ascend(310|910)/count": 3 }, ["feasible", 2]],
    [{ "NPU/Ascend.*/count": 3 }, ["feasible", 2]],
    [{ "NPU/^Ascend910.*/YY": 3 }, ["invalid", null, "triplet-format", "triplet-regex"]],
    [{ "NPU/(Ascend910/YY": 3 }, ["invalid", null, "triplet-format", "triplet-regex"]],
    [slice(2), ["feasible", 8]],
    [slice(1), ["feasible", 16]],
    [{ ...slice(1), "NPU/Ascend910/count": 1 }, ["invalid", null, "count-exclusive"]],
    [
      { "NPU/Ascend910/HBM": 1, "NPU/Ascend910/stream": 1, "NPU/Ascend910/Latency": 1 },
      ["invalid", null, "triplet-format"],
    ],
    [{ "NPU/Ascend910/count": 0.5 }, ["feasible", 16]],
    [{ "NPU/Ascend910/count": 0.00001 }, ["invalid", null, "triplet-amount"]],
    [{ "NPU/Ascend910/count": "1" }, ["invalid", null, "numeric-values"]],
    [{ "NPU/Ascend910/count": 5 }, ["infeasible", 0, "unplaceable"]],
    [asks({}), ["feasible", 16]],
    [asks({ absent: 0 }), ["feasible", 16]],
    [{ customResources: { ssd: 2 } }, ["feasible", 4]],
    [{ cpu: 300, ssd: 5 }, ["feasible", 2]],
    [{ engine: "yuanrong", resources: { cpu: 4000, ssd: 1 } }, ["feasible", 2]],
    [{ name: "a", resources: { "GPU/A100/count": 1 } }, ["feasible", 2]],
    [{ bundles: [{ CPU: 0 }] }, ["feasible", null]],
    [{ bundles: [{ CPU: 4000 }, { CPU: 4001 }] }, ["infeasible", 0, "unplaceable"]],
  ])("%j", async (request, expected) => {
    expect(await outcome(request)).toEqual(expected);
  });

  test("each bundle has its own choice between count and HBM", async () => {
    expect(rulesOf(await lintText("a.json", JSON.stringify({ bundles: [slice(1), { "NPU/A/count": 1 }] })))).toEqual(
      [],
    );
  });
});

describe("nodes", () => {
  const master = {
    "start.sh": `yr start --master \\
-s 'values.cpu_num="4000"' -s 'values.memory_num="8192"' -s 'values.shared_memory_num="4096"' \\
-s 'function_agent.args.custom_resources="{\\"ssd\\":5}"'\n`,
  };

  test.each([
    [{ cpu: 3999 }, "feasible"],
    [{ cpu: 4000 }, "infeasible"],
    [{ memory: 4096 }, "feasible"],
    [{ memory: 4097 }, "unknown"],
    [{ memory: 8193 }, "infeasible"],
    [asks({ ssd: 5 }), "feasible"],
    [asks({ ssd: 6 }), "infeasible"],
    [{ "NPU/.+/count": 1 }, "unknown"],
    [{ "GPU/.+/count": 1 }, "infeasible"],
  ])("on a master, %j is %s", async (request, verdict) => {
    expect((await outcome(request, master))[0]).toBe(verdict);
  });

  test.each([
    ['[function_agent.args]\nnpu_collection_mode = "off"', { "NPU/.+/count": 1 }, "infeasible"],
    ["[function_agent.args]\ngpu_collection_enable = true", { "GPU/.+/count": 1 }, "unknown"],
    ["values.memory_num = 3000", { memory: 2000 }, "feasible"],
    ["values = { memory_num = 3000 }", { memory: 2001 }, "unknown"],
    ['[values]\ncpu_num = "{{ cpu_millicores }}"', { cpu: 500 }, "unknown"],
    ["[values]\rcpu_num = 1000\r", { memory: 1024 }, "feasible"],
    ["[values]\ncpu_num = 1000", { memory: 4096 }, "unknown"],
    [`[function_agent.args]\ncustom_resources = '{"gpu": 2}'`, { "GPU/.+/count": 1 }, "infeasible"],
    ['[values]\ncpu_num = "many"', { cpu: 500 }, "invalid"],
    ['[function_agent.args]\ncustom_resources = "{ssd: 1}"', asks({ ssd: 1 }), "unknown"],
    ["[values]\ncpu_num = ", { cpu: 500 }, "unknown"],
  ])("with the config %j, %j is %s", async (config, request, verdict) => {
    expect((await outcome(request, { "config.toml": config }))[0]).toBe(verdict);
  });

  test("a request for a GPU is told that collection is off", async () => {
    expect(wordsOf(await lintFiles({ ...master, "a.json": { "GPU/.+/count": 1 } }))).toContain("gpu_collection_enable");
  });

  test.each([
    ['yr start -s "values.cpu_num=$CPUS"', { cpu_num: null }],
    ['CPUS=2000\nsudo /opt/bin/yr start --set="values.cpu_num=$CPUS" --block true', { cpu_num: 2000 }],
    ["yr start --master_address http://head:1 -svalues.cpu_num=2000", { cpu_num: 2000 }],
    [`yr start --master -c 2000 --custom_resources '{"ssd":1}'`, { cpu_num: 1999, ssd: 1 }],
    ["yr start --master -s values.cpu_num=1", { cpu_num: 0 }],
  ])("%s", async (script, resources) => {
    const { pools, findings } = await lintText("start.sh", script);
    expect([pools.map((pool) => pool.resources), findings]).toEqual([[resources], []]);
  });

  test.each(['yr start "$@"', 'yr start -s "$EXTRA"', "yr -c /etc/other.toml start"])(
    "%s may offer more",
    async (script) => {
      expect(await outcome(asks({ ssd: 1 }), { "start.sh": script })).toEqual(["unknown", null]);
    },
  );

  test("a templated script may start a node that fits", async () => {
    const files = {
      "worker.yaml": WORKER,
      "start.sh": "{% if big %}\nyr start -s values.cpu_num={{ cpus }}\n{% endif %}\n",
    };
    expect(await outcome({ cpu: 8000 }, files)).toEqual(["unknown", null]);
  });

  test("-s lies over the config that the command names, which is then no pool of its own", async () => {
    const { pools } = await lintFiles({
      "conf/node.toml": "[values]\ncpu_num = 1000\nmemory_num = 3000",
      "bin/start.sh": "yr -c conf/node.toml start -s values.cpu_num=2000",
    });
    expect(pools).toMatchObject([
      { name: "start", engine: "yuanrong", resources: { cpu_num: 2000, memory_num: 3000 } },
    ]);
  });

  test("a config beside the script is found through the script's own path", async () => {
    const { pools } = await lintFiles({
      "node/config.toml": "[values]\ncpu_num = 1000",
      "node/start.sh": 'yr start -c "$(dirname "$0")/config.toml"',
    });
    expect(pools).toMatchObject([{ name: "start", resources: { cpu_num: 1000 } }]);
  });

  test.each([
    ["[values]\ncpu_num = 1000\ncpu_num = 2000", "defined twice"],
    ["[values]\ncpu_num = 4,5", "comma"],
    ["[values]\ncpu_num = “4000”", "typographic quote"],
    ["\ufeff[values]\ncpu_num = 4000", "byte-order mark"],
    [`[values]\ncpu_num = ${"[".repeat(200)}${"]".repeat(200)}`, "nested deeper"],
    [`[values]\ncpu_num = [${"1,".repeat(100_000)}]`, "limit of 100000"],
  ])("a broken config, case %#", async (text, words) => {
    const result = await lintText("config.toml", text);
    expect([rulesOf(result), wordsOf(result)]).toEqual([["syntax"], expect.stringContaining(words)]);
  });

  test("a finding at a CRLF ends inside its line", async () => {
    const { findings } = await lintText("config.toml", '[values]\r\ncpu_num = "4\r\nmemory_num = 1\r\n');
    expect(findings).toMatchObject([{ rule: "syntax", line: 2, column: 13, endLine: 2, endColumn: 13 }]);
  });
});

test("each function of a services file is a request", async () => {
  const services = `- service: a
  kind: yrlib
  functions:
    small: {cpu: "1000", memory: 500}
    open: {cpu: 0, memory: 0}
    large: {cpu: 1000, memory: 9000}
`;
  const result = await lintFiles({ "worker.yaml": WORKER, "services.yaml": services });
  expect(result.requests.map(({ name, verdict, capacity }) => [name, verdict, capacity])).toEqual([
    ["small", "feasible", 8],
    ["open", "feasible", null],
    ["large", "infeasible", 0],
  ]);
});

describe("Python", () => {
  async function judged(code: string) {
    const result = await lintFiles({ "worker.yaml": WORKER, "app.py": `import yr\n${code}\n` });
    return [...result.requests.map(({ verdict }) => verdict), ...rulesOf(result)];
  }
  const options = "opt = yr.InvokeOptions()\n";

  test.each([
    ["yr.InvokeOptions(cpu=1000, memory=4 * 1024)", ["feasible"]],
    ["from yr import InvokeOptions as O\nO(5000)", ["infeasible", "unplaceable"]],
    ["yr.InvokeOptions(cpu=cores())", ["unknown"]],
    ["yr.InvokeOptions(**settings)", ["unknown"]],
    ["yr.InvokeOptions(concurrency=4)", []],
    ['yr.FunctionGroupOptions(resources={"NPU/Ascend910/count": 1.5})', ["invalid", "triplet-amount"]],
    [`${options}opt.custom_resources = {"ssd": 6}`, ["infeasible", "unplaceable"]],
    [`${options}opt.custom_resources = {"NPU/^A/count": n}`, ["invalid", "triplet-regex"]],
    [`${options}opt.custom_resources = {"NPU/Ascend910/HBM": 1, **rest}`, ["unknown"]],
    [`${options}opt.custom_resources["NPU/Ascend910/HBM"] = 1`, ["invalid", "triplet-incomplete"]],
    [`${options}opt.custom_resources.update({"ssd": 1})\nopt.cpu = 9000\nopt.cpu = 1000`, ["feasible"]],
    [
      `${options}opt.cpu = 9000\nf.options(opt)\nopt.cpu = 1000\nf.options(opt)`,
      ["infeasible", "feasible", "unplaceable"],
    ],
    [`${options}if a:\n  opt.cpu = 1000\nelse:\n  opt.cpu = 9000\nf(opt)`, ["unknown"]],
    [`${options}if a:\n  opt.cpu = 8000\nelse:\n  opt.cpu = 9000\nf(opt)`, ["infeasible", "unplaceable"]],
    [`${options}opt.cpu = 9000\nif a:\n  opt.cpu = 1000\nf(opt)`, ["unknown"]],
    ['d = {"ssd": 9}\nopt = yr.InvokeOptions(custom_resources=d)\nd["ssd"] = 1\nf.options(opt)', ["feasible"]],
    ["import dataclasses\nf.options(dataclasses.replace(yr.InvokeOptions(cpu=9000), cpu=1000))", ["feasible"]],
    ["yr.InvokeOptions(cpu=1000 if a else 2000)", ["feasible"]],
    [`${options}opt.cpu = 9000\ntune(opt)\nf.options(opt)`, ["unknown"]],
    ["def make(n):\n  return yr.InvokeOptions(cpu=n)\nf.options(make(9000))", ["infeasible", "unplaceable"]],
    [
      `${options}asked = {}\nopt.custom_resources = asked\nasked["ssd"] = 6\nf.options(opt)`,
      ["infeasible", "unplaceable"],
    ],
    [
      `${options}if n > 0:\n  opt.custom_resources["NPU/.+/count"] = 1\nif n < 0:\n  opt.custom_resources["NPU/.+/HBM"] = 1`,
      ["unknown"],
    ],
    [
      `${options}if a:\n  opt.custom_resources["NPU/.+/count"] = 1\nelse:\n  opt.custom_resources["NPU/.+/HBM"] = 1`,
      ["unknown", "triplet-incomplete"],
    ],
    [
      `${options}opt.custom_resources = {"NPU/^A/count": 1}\nf(opt)\nopt.cpu = 1000`,
      ["invalid", "invalid", "triplet-regex"],
    ],
    ['def f(opt):\n  opt.custom_resources = {"SSD": 1}', ["infeasible", "unplaceable"]],
    ['yr.create_resource_group([{"CPU": 2000}, {"NPU/Ascend910/count": 9}], "g")', ["infeasible", "unplaceable"]],
    ['yr.create_resource_group([{"CPU": 2000}] * 2, strategy="STRICT_SPREAD")', ["feasible"]],
    ['yr.create_resource_group([{"CPU": 2000}] * 3, strategy="STRICT_SPREAD")', ["infeasible", "unplaceable"]],
    ['yr.create_resource_group([{"CPU": 2000}] * n)', ["unknown"]],
    ["yr.create_resource_group(make_bundles())", ["unknown"]],
    ["from other import InvokeOptions\nInvokeOptions(cpu=9000)", []],
  ])("%s", async (code, expected) => {
    expect(await judged(code)).toEqual(expected);
  });
});

test("other tools' files are left alone", async () => {
  const { files, skipped } = await lintFiles({
    "Cargo.toml": '[package]\nname = "cpu_num"\n',
    "broken.toml": "cpu_num = = 1\n",
    "serverless.yml": "service: shop\nfunctions:\n  a: {memory: 128, cpu: 1}\n",
    "build.sh": "yr=2026\nservice nginx start\nyr stop\n",
    "app.py": "yr = 2026\nnode.custom_resources = {'a': -1}\n",
  });
  expect([files, skipped]).toEqual([[], []]);
});

describe("a slip anywhere in the resource settings", () => {
  const service = (lines) =>
    `- service: s\n  kind: yrlib\n  functions:\n    f:\n      cpu: 500\n      memory: 500\n      ${lines.join("\n      ")}\n`;
  const inValues = (...lines) => `global:\n  servicesYaml: |\n${service(lines).replace(/^(?=.)/gm, "      ")}`;
  const proxy = (...lines) => `[function_proxy.args]\n${lines.join("\n")}\n`;
  const disk = (fields) => `[function_agent.args]\ndisk_resources = '[{"name": "d", ${fields}}]'\n`;
  test.each([
    ["config.toml", proxy("min_instance_cpu_size = 4000", "max_instance_cpu_size = 2000"), "node-amount"],
    ["config.toml", proxy("min_instance_cpu_size = 20000"), "node-amount"],
    ["config.toml", proxy("min_instance_cpu_size = 20000", "max_instance_cpu_size = 32000"), ""],
    ["config.toml", proxy('max_instance_memory_size = "8Gi"'), "node-amount"],
    ["config.toml", proxy("max_instance_cpu_size = 16"), "node-amount"],
    ["config.toml", proxy("max_instance_cpu_sise = 16000"), "ignored-setting"],
    ["config.toml", proxy("proc_metrics_memory = 64"), "node-amount"],
    ["config.toml", proxy('numa_collection_enable = "yes"'), "collection"],
    ["config.toml", proxy('metrics_collector_type = "prox"'), "collection"],
    ["config.toml", disk('"size": "40GB", "mountPoints": "/mnt/d/"'), "custom-resources"],
    ["config.toml", disk('"sise": "40G", "mountPoints": "/mnt/d/"'), "custom-resources"],
    ["config.toml", disk('"size": "40G", "mountPoints": "/mnt/d/"'), ""],
    ["start.sh", 'yr start --min_instance_cpu_size 20000 "$@"\n', ""],
    ["start.sh", "yr start --cpu_nun 4000\n", "ignored-setting"],
    ["services.yaml", service(["minInstance: 8", "maxInstance: 4"]), "service"],
    ["services.yaml", service(["minInstance: 200"]), "service"],
    ["services.yaml", service(['minInstance: "2"', "maxInstance: 0"]), ""],
    ["services.yaml", service(["concurrentNum: 1000"]), "service"],
    ["services.yaml", service(["maxInstanse: 4"]), "host-name"],
    ["values.yaml", inValues("concurrentNum: 1000", 'image: {{ include "image" . | quote }}'), "service"],
    ["values.yaml", inValues("concurrentNum: {{ .Values.most }}"), ""],
    ["a.py", "import yr\no = yr.InvokeOptions(max_instances=2)\no.min_instances = 4\n", "limit"],
    ["a.py", "import yr\no = yr.InvokeOptions(min_instances=4, max_instances=0)\n", ""],
    ["a.py", 'import yr\no = yr.InvokeOptions(cpu=500, mem_limit="1Gi")\n', "limit"],
    ["a.cpp", "void f() { YR::InvokeOptions o; o.minInstances = 4; o.maxInstances = 2; }\n", "limit"],
    ["a.py", 'import yr\nyr.create_resource_group([{"CPU": 500, "Memroy": 500}])\n', "host-name"],
    ["a.py", 'import yr\nyr.create_resource_group([{"CPU": 500, "NPU": 1, "GPU": 1}])\n', ""],
    ["requests.json", '{"custom_resources": {"NPU/(?<n>A)/count": 1}}', "triplet-regex"],
  ])("%s: %j", async (name, text, rule) => {
    const { findings } = await lintText(name, text);
    expect(findings.map((finding) => finding.rule.replace("yuanrong-", ""))).toEqual(rule ? [rule] : []);
  });
});
