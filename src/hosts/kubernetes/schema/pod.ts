import { containersOf } from "../../../carriers/kubernetes/objects.js";
import type { Problem } from "../../../model/finding.js";
import { parseQuantity } from "../../../model/quantity.js";
import { quote } from "../../../model/wording.js";
import { itemsOf, type Node, nodeAt, numberAt, scalarValue } from "../../../value/node.js";
import { respelt } from "../../../carriers/kubernetes/amounts.js";
import { AFFINITY, FILLED_IN_LATER, LABELS, refused, SPREAD, TOLERATIONS } from "./placement.js";
import { BOOLEAN, INTEGER, listSchema, objectSchema, type Schema, STRING } from "./schema.js";

const ARGUMENTS = listSchema({ type: "string", title: "an argument" });
const PORT: Schema = { type: "integer", least: 0, most: 65535 };
const IN_POD = "move it up to the pod's spec, beside containers";
const IN_RESOURCES = "put it under resources";

export const VARIABLES = listSchema(
  objectSchema({ value: { type: "string", title: "a variable's value" } }, { others: ["valueFrom"] }),
);

/** An amount outside a `resources` block. */
export const QUANTITY: Schema = {
  *validate(node) {
    const text = scalarValue(node);
    if (typeof text === "string" && !FILLED_IN_LATER.test(text) && parseQuantity(text.trim()) === undefined)
      yield refused(node, `${quote(text)} is not a quantity`, `write ${respelt(text) ?? "an amount such as 2 or 4Gi"}`);
  },
};

export const VOLUMES = listSchema(objectSchema({ emptyDir: objectSchema({ sizeLimit: QUANTITY }) }, { open: true }));

/** `quantity` is what an operator's schema demands of an amount. The rules on `resources` see to the rest. */
export function containerSchema(quantity: Schema = {}): Schema {
  const amounts: Schema = { type: "mapping", each: quantity };
  return objectSchema(
    {
      command: ARGUMENTS,
      args: ARGUMENTS,
      env: VARIABLES,
      ports: listSchema(objectSchema({ containerPort: PORT, hostPort: PORT })),
      // A misspelling of its two keys has a finding of its own.
      resources: { type: "mapping", fields: { limits: amounts, requests: amounts }, open: true },
    },
    {
      title: "a container",
      misplaced: {
        limits: IN_RESOURCES,
        requests: IN_RESOURCES,
        nodeSelector: IN_POD,
        tolerations: IN_POD,
        affinity: IN_POD,
      },
    },
  );
}

function* portFaults(spec: Node): Iterable<Problem> {
  if (scalarValue(nodeAt(spec, "hostNetwork")) !== true) return;
  for (const port of containersOf(spec).flatMap((container) => itemsOf(nodeAt(container, "ports")))) {
    const [onHost, inside] = [numberAt(port, "hostPort"), numberAt(port, "containerPort")];
    if (onHost && inside && onHost !== inside)
      yield refused(
        nodeAt(port, "hostPort") ?? port,
        "hostPort differs from containerPort on the host's network",
        `write ${inside}`,
      );
  }
}

export function podSchema(container: Schema): Schema {
  return objectSchema(
    {
      containers: listSchema(container),
      initContainers: listSchema(container),
      resources: { type: "mapping" },
      nodeSelector: LABELS,
      nodeName: STRING,
      volumes: VOLUMES,
      tolerations: TOLERATIONS,
      affinity: AFFINITY,
      topologySpreadConstraints: listSchema(SPREAD),
      hostNetwork: BOOLEAN,
      priority: INTEGER,
      priorityClassName: STRING,
      runtimeClassName: STRING,
      schedulerName: STRING,
    },
    {
      title: "a pod's spec",
      misplaced: {
        replicas: "move it out of the pod's spec",
        taints: "write tolerations; taints belong to nodes",
        selector: "write nodeSelector, or move it out of the pod's spec",
        nodeAffinity: "put it under affinity",
        podAffinity: "put it under affinity",
        podAntiAffinity: "put it under affinity",
        limits: "put it under a container's resources",
        requests: "put it under a container's resources",
      },
      validate: portFaults,
    },
  );
}

export const POD_SPEC = podSchema(containerSchema());
