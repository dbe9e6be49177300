// What the schemas of the Spark operator's releases 1.1 to 2.5 agree on, for API version v1beta2.
import { hasHole } from "../../../carriers/templates/unknowns.js";
import { AFFINITY, LABELS, TOLERATIONS } from "../../../hosts/kubernetes/schema/placement.js";
import { containerSchema, POD_SPEC, QUANTITY, VARIABLES, VOLUMES } from "../../../hosts/kubernetes/schema/pod.js";
import {
  BOOLEAN,
  INTEGER,
  listSchema,
  objectSchema,
  type Schema,
  STRING,
} from "../../../hosts/kubernetes/schema/schema.js";
import type { Problem } from "../../../model/finding.js";
import { entriesOf, type Entry, entryAt, type Node } from "../../../value/node.js";
import type { Role } from "../settings/setting.js";

const readBy = "the Spark operator's schema";
const TEXT: Schema = { ...STRING, readBy };
const WHOLE: Schema = { ...INTEGER, readBy };
const FLAG: Schema = { ...BOOLEAN, readBy };
const CONTAINERS = listSchema(containerSchema({ type: "integer or string", readBy }));

const SIZE_FIELDS = "use cores, coreRequest, coreLimit, memory and memoryOverhead";
const IN_ROLES = "move it under driver and executor";

function roleSchema(role: Role): Schema {
  const count = role === "executor" ? "write instances" : "remove it, as there is one driver";
  return objectSchema(
    {
      ...(role === "executor" && { instances: { ...WHOLE, least: 1 } }),
      cores: { ...WHOLE, least: 1 },
      coreRequest: TEXT,
      coreLimit: TEXT,
      memory: TEXT,
      memoryLimit: TEXT,
      memoryOverhead: TEXT,
      gpu: objectSchema(
        { name: TEXT, quantity: WHOLE },
        { misplaced: { amount: "write quantity", count: "write quantity" } },
      ),
      nodeSelector: LABELS,
      affinity: AFFINITY,
      tolerations: TOLERATIONS,
      hostNetwork: FLAG,
      env: VARIABLES,
      sidecars: CONTAINERS,
      initContainers: CONTAINERS,
      template: objectSchema({ spec: POD_SPEC }),
    },
    {
      others: ["ports"],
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
    },
  );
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

/** Without its `type` an application is a patch, which may change one field of the two. */
function* gpuFaults(spec: Node): Iterable<Problem> {
  for (const role of entryAt(spec, "type") ? ["driver", "executor"] : []) {
    const gpu = entryAt(spec, role, "gpu");
    const missing = ["name", "quantity"].find((key) => !entryAt(gpu?.value, key));
    if (gpu?.value.kind !== "mapping" || !missing || hasHole(gpu.value)) continue;
    const help = missing === "name" ? "add name: nvidia.com/gpu" : "add quantity: 1";
    yield { at: gpu.key, message: `gpu has no ${missing}, so Kubernetes refuses the application`, help };
  }
}

export const APPLICATION_SPEC = objectSchema(
  {
    driver: roleSchema("driver"),
    executor: roleSchema("executor"),
    sparkConf: { type: "mapping", each: TEXT },
    memoryOverheadFactor: TEXT,
    nodeSelector: LABELS,
    volumes: VOLUMES,
    batchSchedulerOptions: objectSchema({ resources: { type: "mapping", each: QUANTITY } }),
    dynamicAllocation: objectSchema({
      enabled: FLAG,
      initialExecutors: WHOLE,
      minExecutors: WHOLE,
      maxExecutors: WHOLE,
      shuffleTrackingEnabled: FLAG,
      shuffleTrackingTimeout: WHOLE,
    }),
  },
  {
    misplaced: {
      tolerations: IN_ROLES,
      affinity: IN_ROLES,
      resources: `${SIZE_FIELDS} under driver and executor`,
      instances: "move it under executor",
      conf: "write sparkConf",
    },
    validate: (spec) => [...selectorFaults(spec), ...gpuFaults(spec)],
  },
);
