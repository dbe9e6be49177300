// KubeRay's CRDs and chart. The keys are generated, and the rest follows `ValidateRayClusterSpec` of its operator.
import generated from "../../../../tables/kuberay.json";
import { KUBERNETES } from "../../../hosts/kubernetes/schema.js";
import type { Problem } from "../../../model/finding.js";
import { parseQuantity } from "../../../model/quantity.js";
import { quote } from "../../../model/wording.js";
import { refine, type Setting, type Table } from "../../../settings/table.js";
import { type Node, scalarValue } from "../../../value/node.js";

const { tables } = generated;

const IN_POD = "move it under template.spec";
const IN_CONTAINER = "move it to the resources of the first container; a group's own are Ray's, such as CPU and GPU";
const STRINGS: Setting = { each: { readBy: "KubeRay's schema" } };

/** `updateRayStartParamsResources` skips what it cannot parse. */
function checkQuantity(at: Node): Problem[] {
  const text = String(scalarValue(at));
  if (parseQuantity(text) !== undefined) return [];
  const message = `${quote(text)} is no quantity, so KubeRay leaves this resource out`;
  return [{ at, severity: "warning", message, help: 'write it like "4", "500m" or "8Gi"' }];
}

const GROUP = {
  partial: false,
  misplaced: { containers: IN_POD, nodeSelector: IN_POD, tolerations: IN_POD, affinity: IN_POD },
  fields: {
    rayStartParams: STRINGS,
    labels: STRINGS,
    resources: {
      matching: [[/^/, { type: "string", readBy: "KubeRay's schema", validate: checkQuantity }]],
      misplaced: { limits: IN_CONTAINER, requests: IN_CONTAINER },
    },
  },
} as const satisfies Setting;

const COUNT: Setting = { type: "count" };

export const CLUSTER = refine(tables["cluster"], {
  fields: {
    // Earlier releases had `replicas` for the head.
    headGroupSpec: refine(tables["head"], { ...GROUP, matching: [[/^replicas$/, {}]] }),
    workerGroupSpecs: {
      type: "list",
      each: refine(tables["worker"], {
        ...GROUP,
        title: "a worker group",
        rules: { ...KUBERNETES.rules, bounds: "ray-bounds" },
        fields: {
          ...GROUP.fields,
          replicas: COUNT,
          minReplicas: { ...COUNT, atMost: ["maxReplicas"], readBy: "KubeRay" },
          maxReplicas: COUNT,
          numOfHosts: COUNT,
          idleTimeoutSeconds: COUNT,
        },
      }),
    },
    autoscalerOptions: refine(tables["autoscaler"], { fields: { idleTimeoutSeconds: COUNT } }),
  },
});

export const JOB = refine(tables["job"], { misplaced: { rayClusterConfig: "write rayClusterSpec" } });
export const SERVICE = refine(tables["service"], { misplaced: { rayClusterSpec: "write rayClusterConfig" } });

const IN_RESOURCES = { misplaced: { limits: "move it under resources", requests: "move it under resources" } };
const WORKERS = refine(tables["chart worker"], IN_RESOURCES);

export const CHART = refine<Table>(tables["chart"], {
  readBy: "the chart",
  rules: { other: "ray-option" },
  onUnknown: "ignores",
  noun: "value",
  partial: true,
  fields: {
    head: refine(tables["chart head"], IN_RESOURCES),
    worker: WORKERS,
    additionalWorkerGroups: { each: WORKERS },
  },
});
