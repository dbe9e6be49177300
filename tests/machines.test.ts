import { describe, expect, it } from "vitest";
import { machineOf, MACHINES } from "../src/hosts/machines/lookup.js";
import { lintFiles, project, rulesOf, run, wordsOf } from "./support/project.js";

describe("the table of machine types", () => {
  it.each([
    ["m5.xlarge", 4, 16, 0],
    ["r7iz.metal-16xl", 64, 512, 0],
    ["c5.9xlarge", 36, 72, 0],
    ["r6g.medium", 1, 8, 0],
    ["t3.medium", 2, 4, 0],
    ["i3.xlarge", 4, 30.5, 0],
    ["g4dn.12xlarge", 48, 192, 4],
    ["g5.16xlarge", 64, 256, 1],
    ["p4d.24xlarge", 96, 1152, 8],
    ["n1-standard-4", 4, 15, 0],
    ["projects/p/zones/us-east1-b/machineTypes/n2-highmem-128", 128, 864, 0],
    ["n2-custom-6-23040", 6, 22.5, 0],
    ["a2-highgpu-2g", 24, 170, 2],
    ["Standard_DS3_v2", 4, 14, 0],
    ["standard_e96ds_v5", 96, 672, 0],
    ["Standard_NC24s_v3", 24, 448, 4],
  ])("knows %s", (type, cpus, gib, gpus) => {
    expect(machineOf(type)).toMatchObject({ cpus, memoryMiB: gib * 1024, gpus });
  });

  it("does not make up a size that a family lacks", () => {
    for (const type of ["m5.3xlarge", "n1-standard-3", "Standard_D6s_v3", "constructor", ""])
      expect(machineOf(type)).toBeUndefined();
  });

  it("has each type once", () => {
    expect(new Set(MACHINES.map(({ name }) => name)).size).toBe(MACHINES.length);
  });
});

describe("machine in a worker file", () => {
  const judge = (worker: string, resources: object) =>
    lintFiles({ "gpu.yaml": worker, "job.json": { name: "train", resources } });

  it("gives the pool its sizes", async () => {
    const result = await judge("machine: g5.12xlarge\nreplicas: 2\n", { gpu: 1, memory_gb: 16 });
    expect(rulesOf(result)).toEqual([]);
    expect(result.requests).toMatchObject([{ verdict: "feasible", capacity: 8 }]);
  });

  it("makes an error of more than the machine has, and a warning of nearly all", async () => {
    const over = await judge("machine: m5.xlarge\n", { memory_gb: 17 });
    expect(over.findings).toMatchObject([{ rule: "unplaceable", severity: "error" }]);
    expect(wordsOf(over)).toContain("m5.xlarge");
    const all = await judge("machine: m5.xlarge\n", { memory_gb: 16 });
    expect(all.findings).toMatchObject([{ rule: "reserved-margin", severity: "warning" }]);
  });

  it("lets resources replace a size and add a name", async () => {
    const worker = "machine: m5.xlarge\nresources: { memory_gb: 8, licence: 1 }\n";
    expect(rulesOf(await judge(worker, { memory_gb: 8, licence: 1, cpu_cores: 4 }))).toEqual([]);
    expect(rulesOf(await judge(worker, { memory_gb: 9 }))).toEqual(["unplaceable"]);
  });

  it.each(["z9.huge", "${TYPE}"])("leaves a request on %s unknown", async (type) => {
    const result = await judge(`machine: ${type}\nreplicas: 2\nresources: { licence: 1 }\n`, { gpu: 1 });
    expect(rulesOf(result)).toEqual([]);
    expect(result.requests).toMatchObject([{ verdict: "unknown" }]);
  });

  it("leaves another tool's machine alone", async () => {
    const result = await lintFiles({ "a.yaml": "machine:\n  type: worker\n", "b.yaml": "name: x\nmachine: qemuarm\n" });
    expect(result.pools).toEqual([]);
    expect(result.findings).toEqual([]);
  });

  it("is exported", () => {
    const { stdout } = run(project({ "w.yaml": "machine: m5.xlarge\n" }), ["export", "w.yaml", "--to", "dask-args"]);
    expect(stdout).toContain("cpu_cores=4,memory_gb=16");
  });
});

function application(memory: string, executor = ""): string {
  return `apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: { name: etl }
spec:
  type: Scala
  mode: cluster
  sparkVersion: "3.5.1"
  mainApplicationFile: local:///etl.jar
  driver: { cores: 1, memory: 1g, tolerations: [{ operator: Exists }] }
  executor: { cores: 2, instances: 2, memory: ${memory}, ${executor} }
`;
}

async function judgePods(nodes: string, memory: string, executor?: string, more = {}) {
  const result = await lintFiles({ "nodes.yaml": nodes, "app.yaml": application(memory, executor), ...more });
  const request = result.requests.find(({ name }) => name === "etl");
  return [request?.verdict, ...rulesOf(result)];
}

describe("eksctl's node groups", () => {
  const config = (more = "") => `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: data }
${more}
managedNodeGroups:
  - name: general
    instanceType: m5.xlarge
    maxSize: 4
nodeGroups:
  - name: big
    instancesDistribution: { instanceTypes: [r5.2xlarge, r5.4xlarge] }
    labels: { role: big }
    taints: { dedicated: "big:NoSchedule" }
`;
  const tolerant = "tolerations: [{ key: dedicated, value: big }]";

  it("judges pods on the groups that take them", async () => {
    expect(await judgePods(config(), "8g")).toEqual(["feasible"]);
    expect(await judgePods(config(), "14g")).toEqual(["unknown", "reserved-margin"]);
    expect(await judgePods(config(), "100g")).toEqual(["infeasible", "unplaceable"]);
    expect(await judgePods(config(), "100g", tolerant)).toEqual(["feasible"]);
  });

  it.each([
    ["maxSize: 4", 'maxSize: "4"', ["node-group-setting"]],
    ["maxSize: 4", "maxSize: 4\n    desiredCapacity: 5", ["node-group-bounds"]],
    ["maxSize: 4", "maxSize: $MOST\n    minSize: ${LEAST}\n    volumeIops: 3000", []],
    ["maxSize: 4", "maxSize: <most>\n    minSize: __LEAST__", []],
    ["role: big", "instance-type: r5-4xlarge", []],
    ["m5.xlarge", "m5-xlarge", ["unknown-machine-type"]],
    ["nodeGroups", "nodegroups", ["node-group-setting"]],
    ["r5.4xlarge", "r5.4xlrage", ["unknown-machine-type"]],
  ])("with %s as %j gives %j", async (from, to, rules) => {
    expect(rulesOf(await lintFiles({ "nodes.yaml": config().replace(from, to) }))).toEqual(rules);
  });

  it("counts a group at its maxSize", async () => {
    const result = await lintFiles({ "nodes.yaml": config(), "app.yaml": application("8g") });
    expect(result.requests.find(({ name }) => name === "etl")?.capacity).toBe(4);
  });

  it("gives nodes the labels of their group, their type and any zone", async () => {
    const select = (labels: string) => judgePods(config(), "100g", `${tolerant}, nodeSelector: { ${labels} }`);
    expect(await select("role: big, topology.kubernetes.io/zone: eu-west-1a")).toEqual(["feasible"]);
    expect(await select("node.kubernetes.io/instance-type: r5.2xlarge")).toEqual(["infeasible", "unplaceable"]);
    expect(await select("eks.amazonaws.com/nodegroup: general")).toEqual(["infeasible", "unplaceable"]);
    expect(await select("role: small")).toEqual(["unknown", "k8s-no-matching-node"]);
  });

  it("blames no pod where there may be other nodes", async () => {
    expect(await judgePods(config("autoModeConfig: { enabled: true }"), "100g")).toEqual(["unknown"]);
    expect(await judgePods(config().replace("m5.xlarge", "x9.huge"), "100g")).toEqual(["unknown"]);
    const terraform = { "eks.tf": 'resource "aws_eks_node_group" "a" {\n  instance_types = var.types\n}' };
    expect(await judgePods(config(), "100g", "", terraform)).toEqual(["unknown"]);
  });
});

describe("Karpenter's pools", () => {
  const pool = (requirements: Record<string, string>, limits = "{}") => `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: spark }
spec:
  limits: ${limits}
  template:
    spec:
      requirements:
        - { key: karpenter.sh/capacity-type, operator: In, values: [spot] }
${Object.entries(requirements)
  .map(([key, values]) => `        - { key: karpenter.k8s.aws/instance-${key}, operator: In, values: [${values}] }`)
  .join("\n")}
`;
  const gpu = "gpu: { name: nvidia.com/gpu, quantity: 1 }";

  it("is as large as the largest type that it allows", async () => {
    const nodes = pool({ family: "m5, r5", size: "xlarge, 2xlarge" });
    expect(await judgePods(nodes, "48g")).toEqual(["feasible"]);
    expect(await judgePods(nodes, "64g")).toEqual(["infeasible", "unplaceable"]);
    expect(await judgePods(nodes, "4g", gpu)).toEqual(["infeasible", "unplaceable"]);
    expect(await judgePods(pool({ family: "g5" }), "4g", gpu)).toEqual(["feasible"]);
    expect(await judgePods(pool({ category: "c, m", cpu: '"4", "8"' }), "70g")).toEqual(["infeasible", "unplaceable"]);
    expect(await judgePods(pool({ family: "m5" }, "{ cpu: 8 }"), "40g")).toEqual(["infeasible", "unplaceable"]);
  });

  it("starts only what both it and the pod allow", async () => {
    const select = (labels: string) => judgePods(pool({ family: "c5, r5" }), "200g", `nodeSelector: { ${labels} }`);
    expect(await select("karpenter.sh/capacity-type: spot, karpenter.sh/nodepool: spark")).toEqual(["feasible"]);
    expect(await select("karpenter.k8s.aws/instance-family: c5")).toEqual(["infeasible", "unplaceable"]);
    expect(await select("karpenter.sh/capacity-type: on-demand")).toEqual(["unknown", "k8s-no-matching-node"]);
  });

  it.each([{}, { category: "r" }, { family: "m5, u9i-64tb" }, { family: "${FAMILIES}" }])(
    "leaves a pod above every known type unknown under %j",
    async (requirements) => {
      expect(await judgePods(pool(requirements), "60000g")).toEqual(["unknown", "oversized"]);
    },
  );

  it("may start a family that the table lacks", async () => {
    const selector = "nodeSelector: { karpenter.k8s.aws/instance-family: r12i }";
    expect(await judgePods(pool({ category: "r", cpu: '"8"' }), "4g", selector)).toEqual(["unknown"]);
    expect(await judgePods(pool({ category: "r", cpu: '"8"', generation: '"12"' }), "4g")).toEqual(["unknown"]);
  });

  it.each([
    [pool({ famly: "m5" }), "error", "write karpenter.k8s.aws/instance-family"],
    [pool({ cpu: "4" }), "error", 'write "4"'],
    [pool({ family: "" }), "error", "give it one value"],
    [pool({ family: "m5" }, "{ memory: 100GB }"), "error", "write 100G"],
    [pool({ family: "m5" }, "{ memory: 100 }"), "warning", "give it a unit such as Gi"],
    [pool({ family: "m5" }, "{ memroy: 100Gi, nodes: 4 }"), "warning", "write memory"],
    [pool({ family: "m5" }).replace("requirements", "requirments"), "error", "write requirements"],
  ])("reports fault %#", async (text, severity, help) => {
    const { findings } = await lintFiles({ "nodes.yaml": text });
    expect(findings).toMatchObject([{ rule: "node-group-setting", severity, help }]);
  });

  it("reads a Provisioner", async () => {
    const nodes = `apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: { name: default }
spec:
  requirements: [{ key: node.kubernetes.io/instance-type, operator: In, values: [c5.2xlarge] }]
`;
    expect(await judgePods(nodes, "8g")).toEqual(["feasible"]);
    expect(await judgePods(nodes, "16g")).toEqual(["infeasible", "unplaceable"]);
  });
});

describe("a machine type one slip from a real one", () => {
  const rulesFor = async (type: string) =>
    rulesOf(await lintFiles({ "w.yaml": `machine: ${type}\nresources: { gpu: 1 }\n` }));

  it.each([
    "m5xlarge",
    "g4d.xlarge",
    "c5.8xlarge",
    "n1-standrd-4",
    "n1-standard-3",
    "Standard_D6s_v3",
    "Standard_D4s-v3",
  ])("is reported: %s", async (type) => expect(await rulesFor(type)).toEqual(["unknown-machine-type"]));

  it.each(["m9i.large", "p2.xlarge", "inf2.xlarge", "ml.m5.large", "n5-standard-4", "Standard_D4s_v8", "Standard_NC6"])(
    "is not %s, which may exist",
    async (type) => expect(await rulesFor(type)).toEqual([]),
  );

  it.each([
    ["a.sh", "aws emr create-cluster --applications Name=Spark --instance-type m5.xlage --instance-count 3"],
    [
      "a.sh",
      "gcloud dataproc clusters create a --master-machine-type n1-standrad-4 --worker-machine-type n1-standard-4",
    ],
    [
      "a.yaml",
      `cluster_name: a
provider: { type: aws, region: us-east-1 }
head_node_type: head
available_node_types:
  head: { resources: {}, node_config: { InstanceType: m5.larg } }`,
    ],
    ["a.sh", 'if [ "$1" ]; then NODE_TYPE="g5.4xlare"; fi # NODE_TYPE=m5.larg\nspark-submit --executor-memory 4g a.py'],
    [
      "a.sh",
      "KIND=m5.xlage\naws emr create-cluster --applications Name=Spark --instance-type $KIND --instance-count 3",
    ],
  ])("is found in %s: %s", async (name, text) => {
    expect(rulesOf(await lintFiles({ [name]: text }))).toEqual(["unknown-machine-type"]);
  });

  it("may be another cloud's, in a file that does not speak of AWS", async () => {
    const script = "yc compute create --preset 's2.xlarge'\nspark-submit --executor-memory 4g a.py";
    expect(rulesOf(await lintFiles({ "a.sh": script }))).toEqual([]);
  });
});
