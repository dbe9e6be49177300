import { mayBePatch } from "../../../../carriers/kubernetes/objects.js";
import type { Rule } from "../../../../model/finding.js";
import type { Span } from "../../../../model/source.js";
import { nearest } from "../../../../model/spelling.js";
import { quote } from "../../../../model/wording.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { entriesOf, entryAt, type Node, scalarValue } from "../../../../value/node.js";
import { hasEarlyShape } from "../operator.js";
import { type OperatorObject, STANDALONE_OBJECT } from "../topics.js";

function isSlip(name: string, key: string): boolean {
  // The two bounds are only two letters apart, and neither is a slip for the other.
  return (
    !/^m(in|ax)imum$/.test(name) && name !== key && (name === key.slice(0, 3) || nearest(name, [key]) !== undefined)
  );
}

export const missingField: Rule<OperatorObject> = {
  id: "k8s-missing-field",
  on: STANDALONE_OBJECT,
  severity: "error",
  crossFile: true,
  summary: "An object of the Dask operator without its pods, its cluster or its bounds",
  explanation:
    "The operator's schemas require a worker block with a pod `spec`, a scheduler with its `spec` and `service`, a DaskJob's `job`, the `cluster` of a DaskWorkerGroup, and the " +
    "`cluster`, `minimum` and `maximum` of a DaskAutoscaler. An object is taken for a Kustomize patch, and left " +
    "alone, if its path has `patch`, `overlays/` or `components/` in it. So is one that shares its kind and name with a " +
    "complete one, unless it has a whole container and no other file names its own. Follows the schemas of kubernetes.dask.org/v1.",
  *check({ object, paths }) {
    if (mayBePatch(object.at.file)) return;
    if (hasEarlyShape(object)) {
      yield {
        at: entryAt(object.node, "spec")?.key ?? object.at,
        message: `${object.kind} ${quote(object.name)} has the shape that the operator took in early 2022, so Kubernetes refuses it`,
        help: `put replicas under spec.worker, and the image and resources in a container under spec.worker.spec${object.kind === "DaskCluster" ? "; describe the scheduler likewise" : ""}`,
      };
      return;
    }
    const reported = new Set<string>();
    for (const path of paths) {
      let [node, at]: [Node, Span] = [object.node, object.at];
      for (const [depth, key] of path.entries()) {
        if (isPlaceholder(scalarValue(node))) break;
        const entry = entryAt(node, key);
        if (entry && scalarValue(entry.value) !== null) {
          [node, at] = [entry.value, entry.key];
          continue;
        }
        const field = path.slice(0, depth + 1).join(".");
        const slip = entriesOf(node).find(({ name }) => isSlip(name, key));
        const message = `${object.kind} ${quote(object.name)} has no ${field}, so Kubernetes refuses it`;
        const help = slip ? `rename ${quote(slip.name)} to ${quote(key)}` : `add ${path.join(".")}`;
        if (!reported.has(field)) yield { at: slip?.key ?? at, message, help };
        reported.add(field);
        break;
      }
    }
  },
};
