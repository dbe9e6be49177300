import type { Recorder } from "../../model/fact.js";
import { entryAt, itemsOf, type Node, nodeAt, numberAt, scalarValue } from "../../value/node.js";
import { requirementsOf } from "../kubernetes/scheduling/constraints.js";
import { labelled, recordGroup, recordUnseenNodes, taintsIn, textIn, unreadLabelsIn } from "./groups.js";
import { machineOf, unknownMachine } from "./lookup.js";

const DEFAULT_TYPE = "m5.large";
const DEFAULT_NODES = 2;

/** An autoscaler may grow it to its `maxSize`. */
function mostNodes(group: Node): number | undefined {
  const key = ["maxSize", "desiredCapacity", "minSize"].find((one) => nodeAt(group, one));
  const count = key ? numberAt(group, key) : DEFAULT_NODES;
  return count !== undefined && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}

function readGroup(group: Node, managed: boolean, recorder: Recorder): void {
  const at = nodeAt(group, "name") ?? group;
  const name = String(scalarValue(nodeAt(group, "name")) ?? "nodes");
  const list = entryAt(group, "instanceTypes") ?? entryAt(group, "instancesDistribution", "instanceTypes");
  const single = nodeAt(group, "instanceType");
  const isChosenElsewhere = ["instanceSelector", "launchTemplate"].some((key) => nodeAt(group, key));
  const stated =
    list?.value.kind === "sequence" ? list.value.items : [list?.value ?? single].flatMap((node) => node ?? []);
  const types = stated.length > 0 ? stated.map(textIn) : [isChosenElsewhere ? undefined : DEFAULT_TYPE];
  const unknown = types.filter((type) => !type || !machineOf(type));
  const labels = nodeAt(group, "labels");
  const capacity = scalarValue(nodeAt(group, "spot")) === true ? "SPOT" : "ON_DEMAND";
  const own = [
    labelled("alpha.eksctl.io/nodegroup-name", name),
    ...(managed
      ? [labelled("eks.amazonaws.com/nodegroup", name), labelled("eks.amazonaws.com/capacityType", capacity)]
      : []),
    ...(/^Windows/.test(textIn(nodeAt(group, "amiFamily")) ?? "") ? [labelled("kubernetes.io/os", "windows")] : []),
  ];
  const isNamed = textIn(nodeAt(group, "name")) !== undefined;
  recordGroup(
    {
      name,
      at,
      machines: types.flatMap((type) => machineOf(type ?? "") ?? []),
      typesAt: list?.key ?? single ?? at,
      open: unknown.length > 0 ? unknownMachine(unknown[0]) : undefined,
      requirements: [...own.filter(({ values }) => isNamed || values[0] !== name), ...requirementsOf(labels)],
      unreadLabels: [
        ...unreadLabelsIn(labels),
        "alpha.eksctl.io/cluster-name",
        ...(isNamed ? [] : own.map(({ key }) => key)),
      ],
      taints: taintsIn(nodeAt(group, "taints")),
      replicas: mostNodes(group),
    },
    recorder,
  );
}

/** Reads a ClusterConfig, and says whether it has any nodes. */
export function readClusterConfig(config: Node, recorder: Recorder): boolean {
  const [own = [], managed = []] = ["nodeGroups", "managedNodeGroups"].map((key) =>
    itemsOf(nodeAt(config, key)).filter(({ kind }) => kind === "mapping"),
  );
  for (const group of [...own, ...managed]) readGroup(group, managed.includes(group), recorder);
  const isAuto = scalarValue(nodeAt(config, "autoModeConfig", "enabled")) === true;
  const other =
    entryAt(config, "karpenter") ??
    entryAt(config, "fargateProfiles") ??
    (isAuto ? entryAt(config, "autoModeConfig") : undefined);
  if (other) recordUnseenNodes(other.key, `"${other.name}" in ${config.file.path} adds nodes of any size`, recorder);
  return own.length + managed.length > 0 || other !== undefined;
}
