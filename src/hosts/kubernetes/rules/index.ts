// The rule for pods that no node takes, and the list of all the rules for pods.
import type { AnyRule, Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { entryAt } from "../../../value/node.js";
import { EXCLUDED_PODS, type ExcludedPods, type NodeObstacle } from "../topics.js";
import { cpuUnit, memoryUnit, misspeltDevice, podResources, quantity, requestLimit, resourceName } from "./amounts.js";
import { fieldType, fieldValue, unknownField } from "./fields.js";
import { limitRange, quota } from "./namespace.js";
import { QUEUE_RULES } from "./queues.js";

const RELIST = "or list the nodes again while one that is meant for these pods is running";

const WORDING: Readonly<Record<NodeObstacle, readonly [why: string, help: string]>> = {
  "device taint": [
    "the pods ask for this node's device, and do not tolerate its taint",
    "add the toleration; only some managed clusters add it by themselves",
  ],
  cordon: ["this node is cordoned", `uncordon a node, ${RELIST}`],
  unready: ["this node is not ready for pods", `wait until it is, ${RELIST}`],
  taint: ["the pods do not tolerate this node's taints", `add a toleration, ${RELIST}`],
  selector: ["the pods do not select this node", `select labels that the nodes have, ${RELIST}`],
};

const noMatchingNode: Rule<ExcludedPods> = {
  id: "k8s-no-matching-node",
  on: EXCLUDED_PODS,
  severity: "warning",
  crossFile: true,
  summary: "Pods that selectors, taints or cordons keep off every listed node",
  explanation:
    "A pod goes only to a node that its `nodeSelector` and required node affinity select, whose `NoSchedule` and " +
    "`NoExecute` taints it tolerates, and that is ready and not cordoned. Asking for a GPU does not tolerate a GPU " +
    "node's taint, unless the cluster has an admission plugin for that. It is a warning, and the pods' verdict is " +
    "`unknown`, because a node pool that has scaled to zero is missing from `kubectl get nodes`. Checked against " +
    "Kubernetes 1.34.3.",
  *check({ pods, node, obstacle, othersTooSmall }) {
    const [why, help] = WORDING[obstacle];
    const fields = ["nodeName", "nodeSelector", "affinity", "topologySpreadConstraints"];
    const selector = fields.map((key) => entryAt(pods.spec, key)).find(Boolean);
    yield {
      at: (obstacle === "selector" && selector?.key) || pods.at,
      message: `none of the listed nodes ${othersTooSmall ? "that are large enough " : ""}would take the pods of ${quote(pods.name)}`,
      related: [{ at: node.at, message: why }],
      help,
    };
  },
};

export const RULES: readonly AnyRule[] = [
  quantity,
  memoryUnit,
  cpuUnit,
  requestLimit,
  resourceName,
  misspeltDevice,
  podResources,
  fieldType,
  fieldValue,
  unknownField,
  limitRange,
  quota,
  noMatchingNode,
  ...QUEUE_RULES,
];
