import { describe, expect, test } from "vitest";
import { type Files, lintFiles, rulesOf, wordsOf } from "./support/project.js";

const NODE = "[values]\ncpu_num = 8000\nmemory_num = 16384\n";
const cards = (count: number, replicas = 1) => ({
  "nodes.yaml": `engine: yuanrong\nreplicas: ${replicas}\nresources:\n  cpu_cores: 96\n  memory_gb: 512\n  NPU/910B4/count: ${count}\n  NPU/910B4/HBM: 32768\n`,
});

const check = (code: string, files: Files = {}) => lintFiles({ ...files, "job.py": `import yr\n${code}\n` });

async function judged(code: string, files: Files = {}) {
  const result = await check(code, files);
  return [...result.requests.map(({ verdict }) => verdict), ...rulesOf(result)];
}

const FITS = ["feasible"];
const STRANDED = ["infeasible", "unplaceable"];

describe("resource groups", () => {
  test("a bundle reserves no CPU or memory unless it says so", async () => {
    const nodes = { "nodes.yaml": "engine: yuanrong\nresources: {cpu_cores: 2, memory_gb: 8, ssd: 8}\n" };
    expect(await judged('yr.create_resource_group([{"ssd": 1}] * 8, "g")', nodes)).toEqual(FITS);
  });

  test("a bundle's cpu in lower case is a custom resource, which no pool offers", async () => {
    const result = await lintFiles({
      ...cards(8),
      "job.json": { name: "t", bundles: [{ cpu: 1000, "NPU/910B4/count": 1 }] },
    });
    expect([result.requests[0]?.verdict, ...rulesOf(result)]).toEqual([
      "infeasible",
      "unplaceable",
      "yuanrong-host-name",
    ]);
  });

  const group =
    'g = yr.create_resource_group([{"CPU": 1000, "Memory": 1024}, {"CPU": 4000, "Memory": 1024, "NPU/.+/count": 2}], "g")\n';
  test.each([
    ["cpu=4000, memory=512", 'resource_group_name="g", bundle_index=0', STRANDED],
    ["cpu=4000, memory=512", '"g", 1', FITS],
    ["cpu=4000", '"g"', FITS],
    ["memory=2048", "g.resource_group_name", STRANDED],
    ['custom_resources={"NPU/.+/count": 2}', '"g", 1', FITS],
    ['custom_resources={"NPU/.+/count": 3}', '"g", 1', STRANDED],
    ['custom_resources={"NPU/.+/count": 1}', '"g", 0', STRANDED],
    ['custom_resources={"NPU/910B4/count": 1}', '"g", 1', ["unknown"]],
    ["cpu=4000", '"g", rank', ["unknown"]],
    ["cpu=4000", '"made elsewhere"', ["unknown"]],
    ["cpu=8000", '""', FITS],
    ["cpu=1000", '"g", -2', ["invalid", "yuanrong-bundle-index"]],
  ])("a function with %s in the bundle %s", async (options, bundle, expected) => {
    const code = `${group}opt = yr.InvokeOptions(${options})\nopt.resource_group_options = yr.ResourceGroupOptions(${bundle})`;
    expect(await judged(code, cards(8))).toEqual(["feasible", ...expected]);
  });

  test.each(["", "def main():\n  "])("a bundle that is chosen field by field counts, after %j", async (head) => {
    const lines = [
      "place = yr.ResourceGroupOptions()",
      'place.resource_group_name = "g"',
      "place.bundle_index = 0",
      "opt = yr.InvokeOptions(cpu=4000)",
      "opt.resource_group_options = place",
    ];
    const code = group + head + lines.join(head ? "\n  " : "\n");
    expect(await judged(code, cards(8))).toEqual(["feasible", ...STRANDED]);
  });

  test("a function's default size must fit its bundle too, with or without nodes", async () => {
    const code =
      'yr.create_resource_group([{"ssd": 1}], "g")\nopt = yr.InvokeOptions()\nopt.resource_group_options.resource_group_name = "g"';
    expect(await judged(code)).toEqual(["unchecked", ...STRANDED]);
  });

  test("an unknown strategy binds nothing", async () => {
    const code = 'yr.create_resource_group([{"CPU": 1000}] * 2, strategy="STRICT-SPREAD")';
    expect(await judged(code, cards(8))).toEqual(["feasible", "yuanrong-strategy"]);
  });
});

test.each([
  [1, 8, 8, cards(4, 2), STRANDED],
  [1, 4, 8, cards(4, 2), FITS],
  [1, 4, 12, cards(4, 2), ["feasible", "unplaceable"]],
  [0.5, 8, 8, cards(4), FITS],
  [0.6, 8, 8, cards(5), STRANDED],
  [1, 8, "size", cards(4), STRANDED],
  [1, "n", 8, cards(4), ["unknown"]],
  [1, "None", 8, cards(8), ["invalid", "yuanrong-function-group"]],
  [1, 1, 257, cards(8), ["invalid", "yuanrong-function-group"]],
])(
  "a function group with %s cards each, in bundles of %s, of size %s",
  async (count, bundle, size, nodes, expected) => {
    const code = `opts = yr.FunctionGroupOptions(cpu=1000, memory=1000, resources={"NPU/.+/count": ${count}}, scheduling_affinity_each_bundle_size=${bundle})
yr.create_function_group(train, args=(), group_size=${size}, options=opts)`;
    expect(await judged(code, nodes)).toEqual(expected);
  },
);

describe("affinities", () => {
  const labelled = {
    "start.sh": `yr start -s values.cpu_num=8000 -s 'function_agent.env.INIT_LABELS="{\\"zone\\":\\"a\\"}"'\n`,
  };
  const label = (type: string, rest: string) => `yr.LabelOperator(yr.OperatorType.LABEL_${type}, ${rest})`;
  const affinity = (type: string, labels: string, kind = "RESOURCE") =>
    `yr.Affinity(yr.AffinityKind.${kind}, yr.AffinityType.${type}, [${labels}])`;
  const [ssd, zone] = [label("EXISTS", '"ssd"'), label("IN", '"zone", ["a", "b"]')];
  const code = (list: string) => `opt = yr.InvokeOptions(cpu=1000)\nopt.schedule_affinities = [${list}]`;

  test.each([
    [affinity("REQUIRED", ssd), STRANDED],
    [affinity("REQUIRED", zone), FITS],
    [affinity("REQUIRED", `${zone}, ${ssd}`), STRANDED],
    [`${affinity("REQUIRED", ssd)}, ${affinity("REQUIRED", zone)}`, FITS],
    [affinity("REQUIRED", label("NOT_IN", '"rack", ["1"]')), FITS],
    [affinity("REQUIRED_ANTI", zone), STRANDED],
    [affinity("REQUIRED_ANTI", `${zone}, ${ssd}`), FITS],
    [affinity("PREFERRED", ssd), FITS],
    [affinity("REQUIRED", ssd, "INSTANCE"), ["unknown"]],
    [affinity("REQUIRED", label("IN", '"NODE_ID", ["n1"]')), ["unknown"]],
    [`${affinity("REQUIRED", ssd)}, other()`, ["unknown"]],
  ])("%s", async (list, expected) => {
    expect(await judged(code(list), labelled)).toEqual(expected);
  });

  test.each([
    [{ "config.toml": NODE }, STRANDED],
    [{ "start.sh": 'yr start -s "function_agent.env.INIT_LABELS=$LABELS"' }, ["unknown"]],
    [{ "start.sh": `yr start --labels '{"ssd": "1"}'` }, FITS],
    [{ "nodes.yaml": "engine: yuanrong\nlabels: {ssd: nvme}\nresources: {cpu_cores: 4}\n" }, FITS],
  ])("a required label on %j", async (nodes, expected) => {
    expect(await judged(code(affinity("REQUIRED", ssd)), nodes)).toEqual(expected);
  });
});

test.each([
  ["cpu=2000, cpu_limit=1000", ["invalid", "yuanrong-limit"]],
  ["mem_limit=256", ["invalid", "yuanrong-limit"]],
  ["cpu=2000, cpu_limit=0", ["unchecked"]],
  ["cpu=n, cpu_limit=100", ["unchecked"]],
])("the limits in %s", async (options, expected) => {
  expect(await judged(`yr.InvokeOptions(${options})`)).toEqual(expected);
});

describe("a node's own settings", () => {
  const disks = `[function_agent.args]\ndisk_resources = '[{"name": "d0", "size": "100G", "mountPoints": "/data/"}]'\n`;
  const plugin = `[values.fs]\nschedule_plugins = '["Default", "Disk"]'\n`;
  test.each([
    [10, disks, []],
    [10, "", []],
    [101, disks, ["warning"]],
    [101, disks + plugin, ["error"]],
    [10, plugin, ["error"]],
  ])("a disk of %i GB on %j", async (size, config, severities) => {
    const { findings } = await check(`yr.InvokeOptions(custom_resources={"disk": ${size}})`, {
      "config.toml": NODE + config,
    });
    expect(findings.map(({ rule, severity }) => `${rule} ${severity}`)).toEqual(
      severities.map((one) => `yuanrong-disk-size ${one}`),
    );
  });

  test.each([
    [32000, "max_instance_cpu_size = 64000", []],
    [32000, "", ["yuanrong-range"]],
    [8000, "max_instance_cpu_size = 4000", ["yuanrong-range"]],
    [100, "min_instance_cpu_size = 0", []],
  ])("%i millicores under %j", async (cpu, limit, rules) => {
    const config = `[values]\ncpu_num = 64000\nmemory_num = 262144\n[function_proxy.args]\n${limit}\n`;
    expect(await judged(`yr.InvokeOptions(cpu=${cpu})`, { "config.toml": config })).toEqual(["feasible", ...rules]);
  });

  test.each([
    ['"NPU/Ascend910.*/count": 1', STRANDED],
    ['"NPU/.+/count": 1', ["unknown"]],
    ['"NPU/Ascend/HBM": 2000, "NPU/Ascend/stream": 1, "NPU/Ascend/latency": 5', STRANDED],
  ])("in count mode, %s", async (resources, expected) => {
    const config = { "config.toml": `${NODE}[function_agent.args]\nnpu_collection_mode = "count"\n` };
    expect(await judged(`yr.InvokeOptions(custom_resources={${resources}})`, config)).toEqual(expected);
  });
});

test.each([
  ["Ascend910B4", "910B4", 'write "910B4"'],
  ["Ascend910.*", "910B4", 'write "910.*"'],
  ["910B4", "Ascend910B4", 'write "Ascend910B4"'],
])("%s against %s is told what a model is", async (chip, model, advice) => {
  const result = await lintFiles({
    "worker.yaml": `resources:\n  NPU/${model}/count: 8\n`,
    "job.json": { [`NPU/${chip}/count`]: 1 },
  });
  expect(wordsOf(result)).toContain("npu-smi info");
  expect(wordsOf(result)).toContain(advice);
});
