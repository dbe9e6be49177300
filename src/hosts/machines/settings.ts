// What eksctl and Karpenter take. The rows that are generated are in tables/hosts.json.
import generated from "../../../tables/hosts.json";
import { respelt } from "../../carriers/kubernetes/amounts.js";
import type { Problem } from "../../model/finding.js";
import { parseQuantity } from "../../model/quantity.js";
import { nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { refine, type Setting, type Table } from "../../settings/table.js";
import { itemsOf, type Node, nodeAt, numberAt, scalarValue, stringAt } from "../../value/node.js";
import { KUBERNETES } from "../kubernetes/schema.js";

const { tables } = generated;
const rules = { bounds: "node-group-bounds", other: "node-group-setting" };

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
export const CLUSTER_CONFIG: Table = {
  readBy: "eksctl",
  title: "a ClusterConfig",
  rules,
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

const QUANTITY: Setting = {
  unit: {
    name: "a quantity",
    parse: (text) => parseQuantity(text),
    help: (text) => `write ${respelt(text) ?? "an amount such as 100 or 400Gi"}`,
  },
};

function* findTinyLimit(at: Node): Iterable<Problem> {
  const bytes = parseQuantity(String(scalarValue(at))) ?? 0;
  const message = "this limit is less than a mebibyte, so the pool soon stops starting nodes";
  if (bytes > 0 && bytes < 2 ** 20) yield { at, message, help: "give it a unit such as Gi", severity: "warning" };
}

const LIMITS: Setting = {
  type: "mapping",
  title: "a pool's list of limits",
  onUnknown: "ignores",
  fields: { cpu: QUANTITY, memory: { ...QUANTITY, validate: findTinyLimit } },
  matching: [[/\/|^nodes$/, QUANTITY]],
};

/** The rules that the NodePool's definition states in CEL. A label that is near no known one may be newer. */
function* findRequirementFaults(node: Node): Iterable<Problem> {
  const [key = "", operator = "", at = node] = [stringAt(node, "key"), stringAt(node, "operator"), nodeAt(node, "key")];
  const labels = tables["karpenter labels"]?.oneOf ?? [];
  const meant = !labels.includes(key) && /^karpenter\.(sh|k8s\.aws)\//.test(key) && nearest(key, labels);
  if (meant)
    yield { at, message: `Karpenter has no label ${quote(key)}, so it refuses the pool`, help: `write ${meant}` };
  const values = nodeAt(node, "values");
  if (values && (values.kind !== "sequence" || values.open)) return;
  const least = operator === "In" ? (numberAt(node, "minValues") ?? 1) : 1;
  const [count, isComparison] = [itemsOf(values).length, /^[GL]te?$/.test(operator)];
  if (isComparison ? count === 1 : operator !== "In" || count >= least) return;
  const message = `the number of values is ${count} and must be ${isComparison ? "" : "at least "}${least}, so Karpenter refuses the pool`;
  yield { at: values ?? at, message, help: least > 1 ? "add values, or lower minValues" : "give it one value" };
}

const KARPENTER: Table = { ...KUBERNETES, readBy: "Karpenter", title: "the pool's spec", rules };
const NODE = refine(tables["karpenter node"], {
  fields: { requirements: { each: { validate: findRequirementFaults } } },
});

export const NODE_POOL = refine(KARPENTER, {
  fields: { ...tables["karpenter pool"]?.fields, limits: LIMITS, template: { fields: { spec: NODE } } },
});
export const PROVISIONER = refine(KARPENTER, { fields: { ...NODE.fields, limits: { fields: { resources: LIMITS } } } });
