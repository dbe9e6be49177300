// The node groups of EKS, GKE and AKS, as Terraform's resources and the usual modules describe them.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { SKIPPED } from "../../model/fact.js";
import { UNKNOWN } from "../../model/word.js";
import { checkSettings } from "../../settings/check.js";
import type { Setting, Table } from "../../settings/table.js";
import type { Documents } from "../../syntax/document.js";
import { mayBeCode } from "../../syntax/file-types.js";
import { callFunction, findOpening, makeRecord, valuesIn } from "../../syntax/hcl/functions.js";
import { entriesOf, explainUnknown, type Node, nodeAt, scalarValue, stringAt, treeOf } from "../../value/node.js";
import { readRequirements, readTaints } from "../kubernetes/constraints.js";
import {
  findMachines,
  GROUP_RULES,
  labelled,
  recordGroup,
  recordUnseenNodes,
  textIn,
  unreadLabelsIn,
} from "./groups.js";

/** The paths of a group's settings in any cloud, of which the first that is there counts. */
const TYPES =
  "instance_types instance_type launch_template.id.instance_type node_config.machine_type machine_type vm_size";
const MOST = "scaling_config.max_size max_size autoscaling.max_node_count autoscaling.total_max_node_count max_count";
/** These may choose another machine type, or give nodes other labels. */
const SCRIPTS =
  "launch_template.id.user_data launch_template.name launch_template_id bootstrap_extra_args cloudinit_pre_nodeadm mixed_instances_policy";
const WITHOUT_NODES = /helm_|emr|glue|dataproc|databricks|karpenter|\b(iam|identity|irsa|add-?ons?|auth|hub|fleet)\b/i;
const ACCELERATOR = "cloud.google.com/gke-accelerator";
const GKE_LABELS = ["cloud.google.com/", "iam.gke.io/", "node_pool", "cluster_name"];

const EKS = { defaultType: "t3.medium", nameLabel: "eks.amazonaws.com/nodegroup", nameKey: "node_group_name" };
const GKE = { defaultType: "e2-medium", nameLabel: "cloud.google.com/gke-nodepool", nameKey: "name" };
const AKS = { defaultType: "", nameLabel: "agentpool", nameKey: "name" };
/** A self-managed group's default type differs among versions, and a GKE cluster's own pool does not have its name. */
const [SELF_MANAGED, UNNAMED] = [{ defaultType: "" }, { nameKey: "" }];

/**
 * A type or a module's source; the keys of its groups; and the settings with which it gets nodes of any size. The key
 * "." stands for the resource itself. The first row that matches counts, and where none does, nodes may be anything.
 */
const ROWS: readonly (readonly [type: RegExp, cloud: typeof EKS, groups: string, automatic: string])[] = [
  [/^aws_eks_node_group$|terraform-aws-.*\/eks-managed-node-group/, EKS, ".", ""],
  [/^aws_eks_cluster$/, EKS, "", "compute_config.enabled"],
  [
    /terraform-aws-(modules\/eks\/aws|eks(\.git)?)(\?.*)?$/,
    EKS,
    "eks_managed_node_groups self_managed_node_groups",
    "fargate_profiles compute_config.enabled cluster_compute_config.enabled node_groups worker_groups",
  ],
  [/^google_container_node_pool$/, GKE, ".", ""],
  [/^google_container_cluster$/, GKE, "node_pool .", "enable_autopilot cluster_autoscaling.enabled"],
  [
    /modules\/kubernetes-engine\/google(\/\/modules\/(?!.*autopilot).*cluster)?$/,
    GKE,
    "node_pools",
    "cluster_autoscaling.enabled",
  ],
  [/^azurerm_kubernetes_cluster_node_pool$/, AKS, ".", ""],
  [/^azurerm_kubernetes_cluster$/, AKS, "default_node_pool", "node_provisioning_profile aci_connector_linux"],
  [WITHOUT_NODES, EKS, "", "enable_karpenter_resources"],
];

const COUNT: Setting = { type: "number", converts: true };

/** A group's least, first and greatest number of nodes. An autoscaler moves the first, so only a new group minds it. */
function boundRows(least: string, most: string, first?: string): Setting["fields"] {
  const crossed = "the cloud refuses to create the group";
  const start = first && { [first]: { ...COUNT, atLeast: [least], atMost: [most], crossed } };
  return { [least]: { ...COUNT, atMost: [most], outcome: "the cloud refuses the group" }, [most]: COUNT, ...start };
}

const anyValue = (keys: string): Setting["fields"] => Object.fromEntries(keys.split(" ").map((key) => [key, {}]));
const EKS_BOUNDS = boundRows("min_size", "max_size", "desired_size");
const GKE_BOUNDS = {
  ...boundRows("min_node_count", "max_node_count"),
  ...boundRows("total_min_node_count", "total_max_node_count"),
};

/** The keys that size a group in any cloud. A resource refuses a misspelt one, and a module's map passes over it. */
const GROUP: Table = {
  readBy: "Terraform",
  title: "a node group",
  rules: GROUP_RULES,
  onUnknown: "ignores",
  partial: true,
  layered: true,
  others: ["instance_tags", "local_ssd_count"],
  fields: {
    ...EKS_BOUNDS,
    ...boundRows("min_count", "max_count"),
    ...anyValue("instance_types instance_type machine_type vm_size node_count initial_node_count accelerator_count"),
    scaling_config: { fields: EKS_BOUNDS },
    autoscaling: { fields: GKE_BOUNDS },
    node_config: { fields: anyValue("machine_type guest_accelerator") },
  },
};

/** An unknown on the way to a key makes its value unknown. What is false or 0 is not there. */
function find(node: Node | undefined, paths: string): Node | undefined {
  const step = (at: Node | undefined, key: string): Node | undefined =>
    key
      ? (nodeAt(at, key) ?? findOpening(at) ?? (at?.kind === "sequence" ? at.items.find(findOpening) : undefined))
      : at;
  const found = paths.split(" ").map((path) => path && path.split(".").reduce(step, node));
  return found.find((one): one is Node => !!one && !/^(false|0)$/.test(String(scalarValue(one))));
}

/** The items of a list, or the values of a mapping of blocks. Anything else is a list of one. */
function listAll(node: Node | undefined, isMap = false): Node[] {
  if (node?.kind !== "sequence" && !(node?.kind === "mapping" && isMap)) return node ? [node] : [];
  return [...valuesIn(node), ...(node.open ? [node.open] : [])];
}

/** Google's module keeps a pool's labels and taints apart from it, under its name and under "all". */
function withNodeConfig(pool: Node, module: Node): Node {
  const gather = (key: string, how: string): Node => {
    const parts = ["all", textIn(nodeAt(pool, "name"))].flatMap((name) => find(module, `${key}.${name}`) ?? []);
    return callFunction(how, [treeOf({}, pool), ...parts], pool);
  };
  const [labels, taints] = [gather("node_pools_labels", "merge"), gather("node_pools_taints", "concat")];
  return callFunction("merge", [pool, makeRecord(pool, { labels, taints })], pool);
}

function readGroup(group: Node, at: Node, cloud: typeof EKS, context: ReadContext): void {
  checkSettings(group, GROUP, context);
  const [typed, labels, most] = [TYPES, "labels node_config.labels node_labels", MOST].map((paths) =>
    find(group, paths),
  );
  const taints = find(group, "taint taints node_config.taint node_taints");
  const isScripted = (find(group, SCRIPTS) ?? nodeAt(group, "launch_template", "id")?.kind === "scalar") !== false;
  const types = typed ? listAll(typed).map(textIn) : [(!isScripted && cloud.defaultType) || undefined];
  const { machines, open } = findMachines(types);
  const cards = listAll(find(group, "accelerator_count") ? group : find(group, "node_config.guest_accelerator"));
  const count = (card: Node): number => Number(textIn(nodeAt(card, "count") ?? nodeAt(card, "accelerator_count")));
  const isShared = cards.some((card) => find(card, "gpu_sharing_config gpu_sharing_strategy gpu_partition_size"));
  const gpus = isShared ? NaN : cards.reduce((sum, card) => sum + count(card), 0);
  const [name, high] = [textIn(find(group, cloud.nameKey)), Number(textIn(most))];
  const isWindows = /^windows/i.test(textIn(find(group, "ami_type os_type node_config.image_type")) ?? "");
  const own = {
    [cloud.nameLabel]: name,
    [ACCELERATOR]: gpus && textIn(find(cards[0], "type accelerator_type")),
    "kubernetes.io/os": isWindows && "windows",
  };
  const requirements = Object.entries(own).flatMap(([key, value]) => (value ? labelled(key, value) : []));
  const isGke = cloud.nameLabel === GKE.nameLabel;
  const free = isScripted ? [UNKNOWN] : isGke ? GKE_LABELS : [];
  if (isGke && gpus === 0 && !open && machines.every((one) => one.gpus === 0))
    requirements.push({ key: ACCELERATOR, operator: "DoesNotExist", values: [] });
  recordGroup(
    {
      name: name ?? textIn(at) ?? "nodes",
      at,
      machines: machines.map((one) => (gpus > one.gpus ? { ...one, gpus } : one)),
      typesAt: listAll(typed)[0] ?? at,
      open: open ?? (Number.isNaN(gpus) ? "its GPUs cannot be counted" : undefined),
      requirements: [...requirements, ...readRequirements(labels)],
      unreadLabels: [...unreadLabelsIn(labels), cloud.nameLabel, ...free],
      taints: readTaints(listAll(taints, !nodeAt(taints, "effect"))),
      // GKE's counts are for each zone.
      replicas: !isGke && at.kind !== "unknown" && Number.isSafeInteger(high) && high > 0 ? high : undefined,
    },
    listAll(typed),
    context,
  );
}

/** Says whether a resource makes any nodes. */
function readResource(document: Node, context: ReadContext): boolean {
  const [name, values] = [nodeAt(document, "name"), nodeAt(document, "values")];
  const type = stringAt(document, "terraform") ?? "";
  if (!name || !values || scalarValue(nodeAt(values, "create")) === false) return false;
  const [, cloud = EKS, keys = "", settings = "."] = ROWS.find(([pattern]) => pattern.test(type)) ?? [];
  // Karpenter starts nodes for pools that may be defined outside the project.
  const hasKarpenter = `${type} ${stringAt(values, "chart")}`.includes("karpenter") || find(values, "enable_karpenter");
  const isUnseen =
    find(values, settings) ?? (hasKarpenter && !context.search("karpenter.sh/v1").some(({ path }) => mayBeCode(path)));
  const reason = `${type || "a resource"} in ${name.file.path} may add nodes that are not read`;
  if (isUnseen) recordUnseenNodes(name, reason, context);
  if (settings === "." || values.kind === "unknown") context.record(SKIPPED, { at: name, reason });
  const hasOwn = !isUnseen && !find(values, "remove_default_node_pool node_pool");
  const groups = keys.split(" ").flatMap((key) => {
    const held = key === "." && !hasOwn ? undefined : find(values, key);
    const defaults = key.endsWith("groups") ? nodeAt(values, key.replace(/s$/, "_defaults")) : undefined;
    return listAll(held, key.endsWith("groups")).map((group) => ({
      group: defaults && group.kind === "mapping" ? callFunction("merge", [defaults, group], group) : group,
      at: entriesOf(held).find(({ value }) => value === group)?.key ?? name,
      own: {
        ...cloud,
        ...(key.startsWith("self") && SELF_MANAGED),
        ...(keys.endsWith(" .") && key === "." && UNNAMED),
      },
    }));
  });
  for (const { group, at, own } of groups) {
    if (group.kind === "unknown") recordUnseenNodes(at, explainUnknown("a node group", group), context);
    else if (keys === "node_pools") readGroup(withNodeConfig(group, values), at, own, context);
    else if (scalarValue(nodeAt(group, "create")) !== false) readGroup(group, at, own, context);
  }
  return Boolean(isUnseen) || groups.length > 0;
}

export function read({ documents }: Documents, context: ReadContext): Outcome {
  return documents.filter((document) => readResource(document, context)).length > 0 ? { kind: "terraform" } : undefined;
}
