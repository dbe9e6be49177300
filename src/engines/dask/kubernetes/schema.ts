// The operator's schemas, which are the same from late 2022 to release 2025.4.3 and hold the pod of Kubernetes 1.21.
import {
  containerSchema,
  INTEGER,
  listSchema,
  objectSchema,
  podSchema,
  type Schema,
  SPREAD,
  STRING,
} from "../../../hosts/kubernetes/schema.js";

const TOO_NEW = "remove it; the operator's schema has only the fields of Kubernetes 1.21";

function without(schema: Schema, lacking: Readonly<Record<string, string>>): Schema {
  return { ...schema, misplaced: { ...schema.misplaced, ...lacking } };
}

function tooNew(...names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, TOO_NEW]));
}

const CONTAINER = without(containerSchema({ ...STRING, readBy: "the Dask operator's schema" }), {
  restartPolicy: "make the sidecar one of containers; the operator's schema has no native sidecars",
  ...tooNew("resizePolicy"),
});
const POD = podSchema(CONTAINER);
const OLD_SPREAD = without(SPREAD, tooNew("minDomains", "matchLabelKeys", "nodeAffinityPolicy", "nodeTaintsPolicy"));

export const OPERATOR_POD = without(
  { ...POD, fields: { ...POD.fields, topologySpreadConstraints: listSchema(OLD_SPREAD) } },
  {
    resources: "move it to a container; the operator's schema has none for a whole pod",
    ...tooNew("schedulingGates", "resourceClaims"),
  },
);

const IN_POD = "move it under spec";
const ROLE: Schema = {
  misplaced: {
    resources: "move it to a container under spec",
    containers: IN_POD,
    nodeSelector: IN_POD,
    tolerations: IN_POD,
    affinity: IN_POD,
  },
};
const BY_AUTOSCALER = "bounds belong in a DaskAutoscaler";

/** The pods and the counts are checked where they are read. A misspelling of a required field is reported as its absence. */
const WORKER = objectSchema(
  { replicas: {} },
  {
    subject: /replica|workers|count|cpu|mem|thread/i,
    misplaced: { ...ROLE.misplaced, minReplicas: BY_AUTOSCALER, maxReplicas: BY_AUTOSCALER },
  },
);
const IN_WORKER: Schema = { misplaced: { replicas: "move it under worker" } };
const CLUSTER = objectSchema(
  { worker: WORKER, scheduler: objectSchema({}, ROLE), idleTimeout: INTEGER },
  { ...IN_WORKER, open: true },
);

/** For the `spec` of each kind that has a worker block. */
export const OPERATOR_SPECS: ReadonlyMap<string, Schema> = new Map([
  ["DaskCluster", CLUSTER],
  ["DaskWorkerGroup", objectSchema({ worker: WORKER }, { ...IN_WORKER, open: true })],
  ["DaskJob", objectSchema({ cluster: objectSchema({ spec: CLUSTER }, { open: true }) }, { open: true })],
]);
