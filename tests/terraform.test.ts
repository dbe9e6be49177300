import { describe, expect, it } from "vitest";
import { loadParser } from "../src/syntax/grammars.js";
import { evaluateAttribute } from "../src/syntax/hcl/evaluate.js";
import { parseHcl } from "../src/syntax/hcl/parse.js";
import { toPlain, unknownAt } from "../src/value/node.js";
import { type Files, lintFiles, project, read, rulesOf, run } from "./support/project.js";

const app = (memory = "100g", extra = "") => `apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: job}
spec:
  type: Python
  mode: cluster
  image: spark:3.5.1
  sparkVersion: "3.5.1"
  mainApplicationFile: local:///job.py
  driver: {cores: 1, memory: 1g}
  executor: {instances: 1, cores: 1, memory: ${memory}${extra && `, ${extra}`}}
`;

/** The verdicts on an executor, one for each cluster. */
async function judge(files: Files, job = app()) {
  const { requests } = await lintFiles({ ...files, "job.yaml": job });
  return requests
    .filter(({ name }) => !name.includes("driver"))
    .map(({ verdict }) => verdict)
    .join();
}

const group = (type: string, more = "") =>
  `resource "aws_eks_node_group" "a" {\n  instance_types = [${type}]\n  ${more}\n}\n`;
const SMALL = group('"m5.xlarge"');
const VARIABLE = `variable "type" {\n  default = "m5.xlarge"\n}\n${group("var.type")}`;
const POOL = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: etl}
spec:
  template:
    spec:
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: ["\${type}"]}
`;

// What is known here is what OpenTofu gives.
it.each([
  ["1 + 2 * 3 - -1", 8],
  ['(2 > 1 && !false) ? "a" : "b"', "a"],
  ['"a\\n\\"b\\" $${c} ${1}"', 'a\n"b" ${c} 1'],
  ['[for k, v in { b = 1, "a" : 2 } : "${k}${v}" if v > 0]', ["a2", "b1"]],
  ['{ for k, v in toset(["x"]) : k => v }', { x: "x" }],
  ["merge([{ a = 1 }, { a = 2, b = 3 }]...)", { a: 2, b: 3 }],
  ['try({ a = 1 }.b.c, lookup({}, "a", 5))', 5],
  ["flatten([[1], [[2], 3]])[2]", 3],
  ['format("%s-%d", "a", 2)', "a-2"],
  ['yamldecode(yamlencode({ a = [{ no = "1" }], b = {} }))', { a: [{ no: "1" }], b: {} }],
  ['"${jsonencode({ a = [1] })} "', '{"a":[1]} '],
  ["<<-E\n    a:\n      b: ${1} # c\n  E", "a:\n  b: 1 # c\n"],
  ["<<E\n%{ for x in [1, 2] ~}\n  - %{ if x == 1 }a%{ else }${x}%{ endif }\n%{ endfor ~}\nz\nE", "  - a\n  - 2\nz\n"],
  ["false && var.x", false],
  ["try(var.x, 1)", undefined],
  ["var.x ? 1 : 2", undefined],
  ["merge({ a = 1 }, var.x).a", undefined],
  ["length(concat([1], var.x))", undefined],
  ["uuid()", undefined],
])("works out %s", async (expression, value) => {
  const file = {
    path: "a.tf",
    absolutePath: "/a.tf",
    projectPath: "a.tf",
    text: `a = ${expression}\n`,
    bom: false,
    utf8: true,
  };
  const scope = {
    names: new Map(),
    refer: (_, at) => unknownAt(at, "it is given"),
    read: () => undefined,
    budget: { steps: 1e4, depth: 0 },
  };
  expect(toPlain(evaluateAttribute(parseHcl(await loadParser("hcl"), file, false), "a", scope)!)).toEqual(value);
});

describe("variables and modules", () => {
  it("takes defaults, and .tfvars over them", async () => {
    expect(await judge({ "main.tf": VARIABLE })).toBe("infeasible");
    expect(await judge({ "main.tofu": `\ufeff${VARIABLE.replaceAll("\n", "\r\n")}` })).toBe("infeasible");
    expect(await judge({ "main.tf": VARIABLE, "terraform.tfvars": 'type = "r5.8xlarge"' })).toBe("feasible");
    expect(await judge({ "main.tf": VARIABLE, "a.auto.tfvars.json": { type: "r5.8xlarge" } })).toBe("feasible");
    expect(await judge({ "main.tf": VARIABLE, "envs/dev.tfvars": "", "envs/prod.tfvars": 'type = "r5.8xlarge"' })).toBe(
      "infeasible,feasible",
    );
  });

  it("follows modules, loops and optional attributes", async () => {
    const files = (type: string) => ({
      "main.tf": `locals {\n  groups = { a = {}, b = { ${type} } }\n}\nmodule "nodes" {\n  source = "./modules/nodes"\n  groups = local.groups\n}\n`,
      "modules/nodes/variables.tf":
        'variable "groups" {\n  type = map(object({ type = optional(string, "m5.xlarge") }))\n}\n',
      "modules/nodes/main.tf": group("each.value.type", "for_each = var.groups"),
      "modules/unused/main.tf": group('"r5.8xlarge"'),
    });
    expect(await judge(files(""))).toBe("infeasible");
    expect(await judge(files('type = "r5.8xlarge"'))).toBe("feasible");
    expect(await judge({ "a.tf": SMALL, "b.tf": group('"r5.8xlarge"', "count = 0") })).toBe("infeasible");
  });

  it.each<[string, Files]>([
    ["a variable with no value", { "b.tf": group("var.none") }],
    ["a variable that a script sets", { "b.tf": VARIABLE, "up.sh": "terraform apply -var type=$1" }],
    ["a variable of an example's .tfvars", { "b.tf": VARIABLE, "terraform.tfvars.example": 'type = ""' }],
    [
      "a switch of a stack whose .tfvars are elsewhere",
      {
        "b.tf": `variable "project" {}\nvariable "on" {\n  default = false\n}\n${group("var.none", "count = var.on ? 1 : 0")}`,
      },
    ],
    [".tfvars that do not parse", { "b.tf": VARIABLE, "terraform.tfvars": "type = [" }],
    ["a file that does not parse", { "b.tf": `${SMALL}{` }],
    ["an unknown for_each", { "b.tf": group("each.value", "for_each = data.a.b.c") }],
    ["a cycle", { "b.tf": `locals {\n  a = local.b\n  b = local.a\n}\n${group("local.a")}` }],
    [
      "a launch template from elsewhere",
      { "b.tf": 'resource "aws_eks_node_group" "b" {\n  launch_template {\n    id = "lt-1"\n  }\n}' },
    ],
    [
      "merged groups",
      {
        "b.tf":
          'module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n  eks_managed_node_groups = merge(var.more, {})\n}',
      },
    ],
    ["another's module", { "b.tf": 'module "more" {\n  source = "github.com/acme/terraform-eks-nodes"\n}' }],
    ["Autopilot", { "b.tf": 'resource "google_container_cluster" "b" {\n  enable_autopilot = true\n}' }],
    ["Karpenter with no pools", { "b.tf": 'resource "helm_release" "b" {\n  chart = "karpenter"\n}' }],
    [
      "a manifest that is not found",
      { "b.tf": 'resource "kubectl_manifest" "b" {\n  yaml_body = file("pool.yaml")\n}' },
    ],
  ])("does not take %s for a smaller cluster", async (_, files) => {
    expect(await judge({ "a.tf": SMALL, ...files })).toBe("unknown");
  });

  it("ends on values that double, and on a module that calls itself", async () => {
    const locals = Array.from({ length: 60 }, (_, n) => `a${n + 1} = [local.a${n}, local.a${n}]`).join("\n");
    expect(await judge({ "a.tf": `locals {\na0 = "x"\n${locals}\n}\n${group("yamlencode(local.a60)")}` })).toBe(
      "unknown",
    );
    expect(await judge({ "a.tf": `module "a" {\n  source = "./"\n}\n${SMALL}` })).toBe("unknown");
  });
});

describe("node groups", () => {
  it("reads a launch template's type, and the defaults of the EKS module", async () => {
    const template = 'resource "aws_launch_template" "t" {\n  instance_type = "r5.8xlarge"\n}\n';
    const user =
      'resource "aws_eks_node_group" "a" {\n  launch_template {\n    id = aws_launch_template.t.id\n  }\n}\n';
    expect(await judge({ "a.tf": template + user })).toBe("feasible");
    const module =
      'module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n  eks_managed_node_group_defaults = { instance_types = ["r5.8xlarge"] }\n  eks_managed_node_groups = { a = {} }\n}';
    expect(await judge({ "a.tf": module })).toBe("feasible");
  });

  it("reads GKE's accelerators and dynamic taints", async () => {
    const pool = (taints: string) => ({
      "a.tf": `resource "google_container_node_pool" "gpu" {
        node_config {
          machine_type = "n1-standard-8"
          guest_accelerator {
            type  = "nvidia-tesla-t4"
            count = 2
          }
          dynamic "taint" {
            for_each = ${taints}
            content {
              key    = taint.key
              value  = taint.value
              effect = "NO_SCHEDULE"
            }
          }
        }
      }`,
    });
    const job = (count: number) => app("4g", `gpu: {name: nvidia.com/gpu, quantity: ${count}}`);
    expect(await judge(pool("{}"), job(2))).toBe("feasible");
    const plain = { "a.tf": 'resource "google_container_node_pool" "a" {}' };
    const selecting = app("1g", "nodeSelector: {cloud.google.com/gke-accelerator: nvidia-l4}");
    expect(rulesOf(await lintFiles({ ...plain, "job.yaml": selecting }))).toEqual(["k8s-no-matching-node"]);
    expect(await judge(pool("{}"), job(3))).toBe("infeasible");
    expect(await judge(pool('{ team = "a" }'), job(2))).not.toBe("feasible");
  });

  it("reads the pools of Google's module", async () => {
    const files = {
      "a.tf": `module "gke" {
        source            = "terraform-google-modules/kubernetes-engine/google"
        node_pools        = [{ name = "a", machine_type = "n2-highmem-32" }, { name = "b" }]
        node_pools_labels = { all = { team = "x" }, a = { size = "big" }, b = { size = "small" } }
      }`,
    };
    expect(await judge(files, app("100g", "nodeSelector: {team: x, size: big}"))).toBe("feasible");
    expect(await judge(files, app("100g", "nodeSelector: {team: x, size: small}"))).toBe("infeasible");
  });

  it("reads AKS's labels and taints", async () => {
    const files = {
      "a.tf":
        'resource "azurerm_kubernetes_cluster_node_pool" "a" {\n  name = "etl"\n  vm_size = "Standard_D8s_v3"\n  node_taints = ["team=a:NoSchedule"]\n}',
    };
    expect(await judge(files, app("4g", "nodeSelector: {agentpool: etl}, tolerations: [{key: team, value: a}]"))).toBe(
      "feasible",
    );
    expect(await judge(files, app("4g", "nodeSelector: {agentpool: etl}"))).not.toBe("feasible");
  });
});

describe("manifests and values", () => {
  it.each([
    'resource "kubectl_manifest" "a" {\n  yaml_body = templatefile("${path.module}/pool.tftpl", { type = "m5.xlarge" })\n}',
    'resource "kubectl_manifest" "a" {\n  for_each = fileset(path.module, "*.tftpl")\n  yaml_body = templatefile(each.value, { type = "m5.xlarge" })\n}',
    'resource "kubernetes_manifest" "a" {\n  manifest = yamldecode(templatefile("pool.tftpl", { type = "m5.xlarge" }))\n}',
    `locals {\n  type = "m5.xlarge"\n}\nresource "kubectl_manifest" "a" {\n  yaml_body = <<-Y\n${POOL.replace("{type", "{local.type")}Y\n}`.replaceAll(
      "\n",
      "\r\n",
    ),
  ])("reads %j", async (text) => {
    expect(await judge({ "a.tf": text, ...(text.includes("tftpl") && { "pool.tftpl": POOL }) })).toBe("infeasible");
  });

  const release = (more: string) => `resource "helm_release" "ray" {
  chart  = "ray-cluster"
  values = [yamlencode({
    head   = { resources = { limits = { cpu = "1", memory = "2Gi" } } }
    worker = { groupName = "w", replicas = 1, minReplicas = 1, maxReplicas = 2, resources = { limits = { cpu = "1", memory = "2Gi" } } }
  })]
  ${more}
}\n`;

  it("lays `set` over a release's values", async () => {
    const rules = async (more: string) => rulesOf(await lintFiles({ "a.tf": SMALL + release(more) }));
    expect(await rules("")).toEqual([]);
    expect(await rules('set {\n name = "worker.minReplicas"\n value = 5\n }')).toEqual(["ray-bounds"]);
    expect(await rules('set = [{ name = "worker.resources.limits.cpu", value = var.cpus }]')).toEqual([]);
  });

  it("points into the source, obeys its suppressions, and fixes nothing there", async () => {
    const text = `resource "kubectl_manifest" "a" {\n  yaml_body = <<Y\n${app("4Gi")}Y\n}\n`;
    const { findings } = await lintFiles({ "a.tf": text });
    expect(findings).toMatchObject([{ path: "a.tf", line: 13, fix: null }]);
    const silenced = text.replace("  executor", `  # resource-lint-disable-next-line ${findings[0]?.rule}\n$&`);
    expect(rulesOf(await lintFiles({ "a.tf": silenced }))).toEqual([]);
    const folder = project({ "a.tf": text });
    run(folder, ["--fix", "--unsafe-fixes"]);
    expect(read(folder, "a.tf")).toBe(text);
  });
});

it.each([
  `resource "aws_emr_cluster" "a" {\n  release_label = "emr-7.0.0"\n  core_instance_group {\n    instance_type = "m5.xlarge"\n  }\n  configurations_json = jsonencode([{ Classification = "spark-defaults", Properties = { "spark.executor.memory" = "SIZE" } }])\n}`,
  `resource "google_dataproc_cluster" "a" {\n  cluster_config {\n    worker_config {\n      machine_type = "n1-standard-4"\n    }\n    software_config {\n      override_properties = { "spark:spark.executor.memory" = "SIZE" }\n    }\n  }\n}`,
  `resource "databricks_cluster" "a" {\n  node_type_id = "m5.xlarge"\n  num_workers = 2\n  spark_conf = { "spark.executor.memory" = "SIZE" }\n}`,
])("judges the settings of %j", async (text) => {
  expect(rulesOf(await lintFiles({ "a.tf": text.replace("SIZE", "4g") }))).toEqual([]);
  expect(rulesOf(await lintFiles({ "a.tf": text.replace("SIZE", "40g") }))).toEqual(["unplaceable"]);
});

describe("terraform show -json", () => {
  const head = { format_version: "1.0", terraform_version: "1.9.0" };
  const resource = { address: "aws_eks_node_group.a", mode: "managed", type: "aws_eks_node_group", name: "a" };
  const values = {
    instance_types: ["m5.xlarge"],
    labels: null,
    launch_template: [],
    scaling_config: [{ max_size: 2 }],
  };
  const state = { ...head, values: { root_module: { child_modules: [{ resources: [{ ...resource, values }] }] } } };

  it("replaces the source beside it", async () => {
    expect(await judge({ "a.tf": group("var.none"), "state.json": state })).toBe("infeasible");
    expect(run(project({ "job.yaml": app() }), [".", "-"], { input: JSON.stringify(state) }).stdout).toContain(
      "[unplaceable]",
    );
  });

  it("knows nothing of what a plan leaves for later, or of a printout that is cut off", async () => {
    const plan = (change: object) => ({ "plan.json": { ...head, resource_changes: [{ ...resource, change }] } });
    expect(await judge(plan({ after: values, after_unknown: { id: true } }))).toBe("infeasible");
    expect(await judge(plan({ after: {}, after_unknown: { instance_types: true } }))).toBe("unknown");
    expect(await judge({ "state.json": JSON.stringify(state).slice(0, -20) })).toBe("unknown");
  });
});
