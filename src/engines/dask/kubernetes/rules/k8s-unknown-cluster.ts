import type { Rule } from "../../../../model/finding.js";
import { nearest } from "../../../../model/spelling.js";
import { quote } from "../../../../model/wording.js";
import { UNKNOWN_CLUSTER, type UnknownCluster } from "../topics.js";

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
