// The rules for the operator's objects.
import { type KubeObject, mayBePatch } from "../../../../carriers/kubernetes/objects.js";
import type { Rule } from "../../../../model/finding.js";
import type { Span } from "../../../../model/source.js";
import { nearest } from "../../../../model/spelling.js";
import { plural, quote } from "../../../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../../../syntax/template.js";
import { entriesOf, entryAt, type Node, scalarValue, stringAt } from "../../../../value/node.js";
import { hasEarlyShape } from "../operator.js";
import {
  AUTOSCALER_BOUNDS,
  type AutoscalerBounds,
  OPERATOR_CLUSTER,
  type OperatorObject,
  STANDALONE_OBJECT,
  UNKNOWN_CLUSTER,
  type UnknownCluster,
  UNSCALED_GROUP,
  type UnscaledGroup,
} from "../topics.js";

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
        if (isUnknown(node)) break;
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

/** The 63 characters of a service's name, less "-scheduler". */
const LONGEST_NAME = 53;

export const clusterName: Rule<KubeObject> = {
  id: "k8s-cluster-name",
  on: OPERATOR_CLUSTER,
  severity: "error",
  summary: "A DaskCluster or DaskJob whose name the operator refuses",
  explanation:
    "The operator starts a cluster only if its name is at most 53 lower-case letters, digits and inner hyphens. It " +
    "refuses dots, although its own error message allows them. A DaskJob's cluster takes the job's name. Follows " +
    "`validation.py` of dask-kubernetes as of July 2025.",
  *check({ node, at }) {
    const name = stringAt(node, "metadata", "name");
    if (name === undefined || isPlaceholder(name)) return;
    const message = `the operator refuses the cluster name ${quote(name)}, so no worker starts`;
    if (name.length > LONGEST_NAME) {
      yield { at, message, label: `${name.length} characters`, help: `shorten it to ${LONGEST_NAME} characters` };
    } else if (!/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(name)) {
      const example =
        name
          .toLowerCase()
          .match(/[a-z0-9]+/g)
          ?.join("-") ?? "dask";
      yield { at, message, help: `use lower-case letters, digits and inner hyphens, as in ${quote(example)}` };
    }
  },
};

export const autoscalerBounds: Rule<AutoscalerBounds> = {
  id: "k8s-autoscaler-bounds",
  on: AUTOSCALER_BOUNDS,
  severity: "error",
  summary: "A DaskAutoscaler whose minimum is above its maximum",
  explanation:
    "Nothing compares the two bounds. The operator raises its target to `minimum` and then lowers it to `maximum`, " +
    "so the cluster stays at the maximum and never scales. Dask's own `adapt()` does the opposite. Follows " +
    "`controller.py` of dask-kubernetes as of July 2025.",
  *check({ minimum, maximum }) {
    if (minimum.value <= maximum.value) return;
    yield {
      at: minimum.at,
      message: `minimum ${minimum.value} is above maximum ${maximum.value}, so the cluster stays at ${plural(maximum.value, "pod")}`,
      related: [{ at: maximum.at, message: "the operator obeys the maximum" }],
      help: `swap them, or raise maximum to at least ${minimum.value}`,
    };
  },
};

/** Comparing spellings is slow, so among very many clusters none is suggested. */
const MOST_SPELT = 200;

export const unknownCluster: Rule<UnknownCluster> = {
  id: "k8s-unknown-cluster",
  on: UNKNOWN_CLUSTER,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  summary: "A DaskAutoscaler or DaskWorkerGroup that names none of the clusters in the run",
  explanation:
    "`spec.cluster` is the name of a DaskCluster or DaskJob in the same namespace, and never that of a worker group. " +
    "With a wrong name an autoscaler scales nothing, and a group's workers find no scheduler. It is a warning because " +
    "the cluster may be made elsewhere, and it is silent in a run that has no cluster at all. Follows `controller.py` " +
    "of dask-kubernetes as of July 2025.",
  *check({ object, cluster: { value: name, at }, clusters, groups }) {
    const [first] = clusters.keys();
    if (first === undefined) return;
    const outcome = object.kind === "DaskAutoscaler" ? "nothing is scaled" : "these workers find no scheduler";
    const elsewhere = clusters.get(name)?.[0];
    if (elsewhere) {
      yield {
        at,
        message: `there is no cluster ${quote(name)} in the namespace ${quote(object.namespace ?? "")}, so ${outcome}`,
        related: [{ at: elsewhere.at, message: `this one is in ${quote(elsewhere.namespace ?? "")}` }],
        help: "put both in one namespace",
      };
      return;
    }
    const owner = name.replace(/-default$/, "");
    const meant = clusters.has(owner)
      ? owner
      : (nearest(name, clusters.size > MOST_SPELT ? [] : clusters.keys()) ?? (clusters.size === 1 ? first : undefined));
    const isGroup = groups.has(name) || clusters.has(owner);
    const target = clusters.get(meant ?? "")?.[0];
    yield {
      at,
      message: `${isGroup ? `${quote(name)} is a worker group and not a cluster` : `no cluster is named ${quote(name)}`}, so ${outcome}`,
      related: target && [{ at: target.at, message: `the cluster ${quote(target.name)}` }],
      help: meant ? `write ${quote(meant)}` : "write the name of a DaskCluster or DaskJob",
    };
  },
};

export const unscaledGroup: Rule<UnscaledGroup> = {
  id: "k8s-unscaled-group",
  on: UNSCALED_GROUP,
  severity: "warning",
  crossFile: true,
  summary: "A DaskWorkerGroup that its cluster's autoscaler will never scale",
  explanation:
    "A DaskAutoscaler resizes only the group `<cluster>-default`. Other groups keep their `replicas`, and a backlog of " +
    "tasks that need their resources only adds default workers, which cannot run them. Follows `controller.py` of " +
    "dask-kubernetes as of July 2025.",
  *check({ group, autoscaler: { cluster } }) {
    yield {
      at: group.at,
      message: `the autoscaler will never scale the worker group ${quote(group.name)}`,
      related: [{ at: cluster.at, message: `it scales only ${quote(`${cluster.value}-default`)}` }],
      help: "set the group's replicas for its peak load, or give these workers a cluster and an autoscaler of their own",
    };
  },
};
