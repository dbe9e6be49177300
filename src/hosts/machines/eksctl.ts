// The node groups of eksctl's ClusterConfig. The rows that are generated are in tables/hosts.json.
import generated from "../../../tables/hosts.json";
import { isInGroup } from "../../carriers/kubernetes/objects.js";
import { hasHole, textAt } from "../../carriers/templates/unknowns.js";
import type { Recorder } from "../../model/fact.js";
import { nearest } from "../../model/spelling.js";
import { checkSettings } from "../../settings/check.js";
import { refine, type Setting, type Table } from "../../settings/table.js";
import { isUnknown } from "../../syntax/template.js";
import {
  asCount,
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
} from "../../value/node.js";
import type { ObjectReader } from "../kubernetes/claims.js";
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

const { tables } = generated;

/** The bounds are those of eksctl's `ValidateManagedNodeGroup`, and of `AddAllResources` for the other groups. */
const GROUP: Setting = {
  title: "a node group",
  subject: /^(min|max|desired)|^instance_?type/i,
  fields: {
    minSize: { type: "count", atMost: ["maxSize"] },
    maxSize: { type: "count" },
    desiredCapacity: { type: "count", atMost: ["maxSize"], atLeast: ["minSize"] },
  },
};

/** `validateInstancesDistribution`. */
const DISTRIBUTION: Setting = {
  required: [],
  fields: { onDemandPercentageAboveBaseCapacity: { least: 0, most: 100 }, spotInstancePools: { least: 1, most: 20 } },
};

/** `ParseConfig` refuses an unknown key, and drops one that differs from a known one only in its letter case. */
const CLUSTER_CONFIG: Table = {
  readBy: "eksctl",
  title: "a ClusterConfig",
  rules: GROUP_RULES,
  onUnknown: "refuses or drops",
  partial: true,
  fields: {
    nodeGroups: {
      type: "list",
      each: refine(refine(tables["eksctl group"], GROUP), {
        misplaced: { instanceTypes: "move it under instancesDistribution" },
        fields: { instancesDistribution: DISTRIBUTION },
      }),
    },
    managedNodeGroups: { type: "list", each: refine(tables["eksctl managed group"], GROUP) },
  },
};

const DEFAULT_TYPE = "m5.large";
const DEFAULT_NODES = 2;
const GROUP_LISTS = ["nodeGroups", "managedNodeGroups"];

/** An autoscaler may grow it to its `maxSize`. */
function mostNodes(group: Node): number | undefined {
  const key = ["maxSize", "desiredCapacity", "minSize"].find((one) => nodeAt(group, one));
  return key ? asCount(nodeAt(group, key))?.value : DEFAULT_NODES;
}

function readGroup(group: Node, managed: boolean, recorder: Recorder): void {
  const at = nodeAt(group, "name") ?? group;
  const name = textAt(group, "name") ?? String(scalarValue(nodeAt(group, "name")) ?? "nodes");
  const list = entryAt(group, "instanceTypes") ?? entryAt(group, "instancesDistribution", "instanceTypes");
  const single = nodeAt(group, "instanceType");
  const isChosenElsewhere = ["instanceSelector", "launchTemplate"].some((key) => nodeAt(group, key));
  const stated =
    list?.value.kind === "sequence" ? list.value.items : [list?.value ?? single].flatMap((node) => node ?? []);
  const types = stated.length > 0 ? stated.map(textIn) : [isChosenElsewhere ? undefined : DEFAULT_TYPE];
  const labels = nodeAt(group, "labels");
  const capacity = scalarValue(nodeAt(group, "spot")) === true ? "SPOT" : "ON_DEMAND";
  const own = [
    labelled("alpha.eksctl.io/nodegroup-name", name),
    ...(managed
      ? [labelled("eks.amazonaws.com/nodegroup", name), labelled("eks.amazonaws.com/capacityType", capacity)]
      : []),
    ...(/^Windows/.test(textIn(nodeAt(group, "amiFamily")) ?? "") ? [labelled("kubernetes.io/os", "windows")] : []),
  ];
  // The older form is a mapping of keys to "value:Effect".
  const older = entriesOf(nodeAt(group, "taints")).map(({ name: key, value }) =>
    scalarOf(value, `${key}=${textAt(value)?.replace(/^\w+$/, ":$&")}`),
  );
  const isNamed = textIn(nodeAt(group, "name")) !== undefined;
  recordGroup(
    {
      name,
      at,
      ...findMachines(types),
      typesAt: list?.key ?? single ?? at,
      requirements: [...own.filter(({ values }) => isNamed || values[0] !== name), ...readRequirements(labels)],
      unreadLabels: [
        ...unreadLabelsIn(labels),
        "alpha.eksctl.io/cluster-name",
        // eksctl's bootstrap script sets these from what the machine turns out to be.
        ...(managed ? [] : ["node-lifecycle", "alpha.eksctl.io/instance-id"]),
        ...(isNamed ? [] : own.map(({ key }) => key)),
      ],
      taints: readTaints([...itemsOf(nodeAt(group, "taints")), ...older]),
      replicas: mostNodes(group),
    },
    stated,
    recorder,
  );
}

function groupsIn(config: Node, key: string): Node[] {
  return itemsOf(nodeAt(config, key)).filter(({ kind }) => kind === "mapping");
}

/** The setting by which a cluster gets nodes beside those of its groups. */
function findOtherNodes(config: Node): Entry | undefined {
  const isAuto = scalarValue(nodeAt(config, "autoModeConfig", "enabled")) === true;
  const keys = ["karpenter", "fargateProfiles", "remoteNetworkConfig", ...(isAuto ? ["autoModeConfig"] : [])];
  const unread = GROUP_LISTS.filter((key) => [nodeAt(config, key), ...itemsOf(nodeAt(config, key))].some(isUnknown));
  return [...keys, ...unread].map((key) => entryAt(config, key)).find(Boolean);
}

function hasNodes(config: Node): boolean {
  const groups = GROUP_LISTS.flatMap((key) => groupsIn(config, key));
  const isMisspelt = entriesOf(config).some(({ name }) => !GROUP_LISTS.includes(name) && nearest(name, GROUP_LISTS));
  return groups.length > 0 || isMisspelt || findOtherNodes(config) !== undefined || hasHole(config);
}

export const clusterConfigs: ObjectReader = {
  kind: "kubernetes-nodes",
  owns: (object) => object.kind === "ClusterConfig" && isInGroup(object, "eksctl.io") && hasNodes(object.node),
  read({ node }, context) {
    checkSettings(node, CLUSTER_CONFIG, context);
    for (const group of groupsIn(node, "nodeGroups")) readGroup(group, false, context);
    for (const group of groupsIn(node, "managedNodeGroups")) readGroup(group, true, context);
    const other = findOtherNodes(node);
    if (other) recordUnseenNodes(other.key, `"${other.name}" in ${node.file.path} adds nodes of any size`, context);
  },
};
