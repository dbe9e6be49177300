import type { KubeObject } from "../../../../carriers/kubernetes/objects.js";
import type { Rule } from "../../../../model/finding.js";
import { quote } from "../../../../model/wording.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { stringAt } from "../../../../value/node.js";
import { OPERATOR_CLUSTER } from "../topics.js";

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
