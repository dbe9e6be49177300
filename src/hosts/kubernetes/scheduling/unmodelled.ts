import { quote } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../../value/node.js";
import type { Admission } from "../admission.js";
import { REQUIRED } from "../schema/placement.js";

function hasPlaceholder(node: Node | undefined): boolean {
  if (node?.kind === "mapping")
    return node.entries.some(({ name, value }) => isPlaceholder(name) || hasPlaceholder(value));
  return isPlaceholder(scalarValue(node)) || itemsOf(node).some(hasPlaceholder);
}

export const VOLUME_CLAIMS = "its volume claims may tie it to certain nodes";

const PLACEMENT_FIELDS = ["nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"];

/** Something that may keep pods Pending on a node with room for them, and that the files cannot settle. */
export function unmodelledIn({ pods, spec, missingRuntime }: Admission): string | undefined {
  const has = (...path: string[]): boolean => itemsOf(nodeAt(spec, ...path)).length > 0;
  const scheduler = stringAt(spec, "schedulerName") || "default-scheduler";
  const queue = "kueue.x-k8s.io/queue-name";
  const claims =
    itemsOf(nodeAt(spec, "volumes")).some((one) => nodeAt(one, "persistentVolumeClaim") ?? nodeAt(one, "ephemeral")) ||
    itemsOf(nodeAt(pods.owner?.node, "spec", "volumeClaimTemplates")).length > 0;
  const unread = PLACEMENT_FIELDS.find((field) => hasPlaceholder(nodeAt(spec, field)));
  const reasons = [
    pods.unseen,
    pods.unmodelled,
    unread && `its ${unread} cannot be read statically`,
    missingRuntime &&
      `its RuntimeClass ${quote(missingRuntime)}, which may add overhead and selectors, is not in the run`,
    scheduler !== "default-scheduler" && `the scheduler ${quote(scheduler)} has rules of its own`,
    (pods.labels?.has(queue) || stringAt(pods.owner?.node, "metadata", "labels", queue)) &&
      "Kueue decides when it starts",
    has("schedulingGates") && "its scheduling gates hold it until something lifts them",
    has("resourceClaims") && "its resource claims depend on devices that a node list does not show",
    has("affinity", "podAffinity", REQUIRED) && "its pod affinity depends on where other pods run",
    claims && VOLUME_CLAIMS,
  ];
  return reasons.find((reason) => typeof reason === "string" && reason !== "") || undefined;
}
