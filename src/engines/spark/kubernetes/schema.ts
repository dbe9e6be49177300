// The schemas of Kubeflow's operator, with Kubernetes' own types and what its webhook refuses.
import generated from "../../../../tables/spark-operators.json";
import {
  AFFINITY,
  containerSchema,
  LABELS,
  listSchema,
  objectSchema,
  POD_SPEC,
  QUANTITY,
  type Schema,
  TOLERATIONS,
  VARIABLES,
  VOLUMES,
} from "../../../hosts/kubernetes/schema.js";
import type { Problem } from "../../../model/finding.js";
import { refine } from "../../../settings/table.js";
import { entriesOf, type Entry, entryAt, type Node } from "../../../value/node.js";
import type { Role } from "../settings/setting.js";

const CONTAINERS = listSchema(containerSchema({ type: "integer or string", readBy: "the Spark operator's schema" }));
const template = objectSchema({ spec: POD_SPEC });

const SIZE_FIELDS = "use cores, coreRequest, coreLimit, memory and memoryOverhead";
const IN_ROLES = "move it under driver and executor";

function roleSchema(role: Role): Schema {
  const count = role === "executor" ? "write instances" : "remove it, as there is one driver";
  return {
    fields: {
      gpu: { required: ["name", "quantity"], misplaced: { amount: "write quantity", count: "write quantity" } },
      nodeSelector: LABELS,
      affinity: AFFINITY,
      tolerations: TOLERATIONS,
      env: VARIABLES,
      sidecars: CONTAINERS,
      initContainers: CONTAINERS,
      template,
    },
    partial: false,
    misplaced: {
      resources: SIZE_FIELDS,
      limits: SIZE_FIELDS,
      requests: SIZE_FIELDS,
      cpu: "write cores",
      memoryRequest: "write memory; the pod requests it together with its overhead",
      memoryOverheadFactor: "move it up to spec",
      dynamicAllocation: "move it up to spec",
      sparkConf: "move it up to spec",
      nodeAffinity: "put it under affinity",
      topologySpreadConstraints: "put it under template.spec",
      replicas: count,
      ...(role === "driver" && { instances: count }),
    },
  };
}

/** The operator fails an application that selects nodes both for the whole and for a role. */
function* selectorFaults(spec: Node): Iterable<Problem> {
  const selectorOf = (...path: string[]): Entry | undefined => {
    const entry = entryAt(spec, ...path, "nodeSelector");
    return entriesOf(entry?.value).length > 0 ? entry : undefined;
  };
  const [whole, role] = [selectorOf(), selectorOf("driver") ?? selectorOf("executor")];
  if (!whole || !role) return;
  yield {
    at: role.key,
    message: "there is a nodeSelector for the application and for a role, so the operator refuses it",
    related: [{ at: whole.key, message: "the application's" }],
    help: "give driver and executor each the whole of theirs, and remove the application's",
  };
}

export const APPLICATION_SPEC = refine(generated.tables["kubeflow SparkApplication"], {
  fields: {
    driver: roleSchema("driver"),
    executor: roleSchema("executor"),
    nodeSelector: LABELS,
    volumes: VOLUMES,
    batchSchedulerOptions: objectSchema({ resources: { type: "mapping", each: QUANTITY } }),
    dynamicAllocation: { partial: false },
  },
  misplaced: {
    tolerations: IN_ROLES,
    affinity: IN_ROLES,
    resources: `${SIZE_FIELDS} under driver and executor`,
    instances: "move it under executor",
    conf: "write sparkConf",
  },
  validate: selectorFaults,
});

export const CONNECT_SPEC = refine(generated.tables["kubeflow SparkConnect"], {
  partial: false,
  fields: { server: { fields: { template } }, executor: { fields: { template } } },
  misplaced: { driver: "write server" },
});
