import type { Engine } from "../engine.js";
import { helmReader } from "./helm/reader.js";
import { linkWorkloads } from "./link.js";
import { manifestReader } from "./manifests.js";
import { AMOUNT_RULES } from "./pods.js";
import { helmIgnored } from "./rules/dask-helm-ignored.js";
import { helmInherited } from "./rules/dask-helm-inherited.js";
import { autoscalerBounds } from "./rules/k8s-autoscaler-bounds.js";
import { clusterName } from "./rules/k8s-cluster-name.js";
import { fieldType } from "./rules/k8s-field-type.js";
import { memoryLimit } from "./rules/k8s-memory-limit.js";
import { missingField } from "./rules/k8s-missing-field.js";
import { noMatchingNode } from "./rules/k8s-no-matching-node.js";
import { unknownCluster } from "./rules/k8s-unknown-cluster.js";
import { unscaledGroup } from "./rules/k8s-unscaled-group.js";

export const kubernetes: Engine = {
  title: "Kubernetes",
  rules: [
    ...AMOUNT_RULES,
    memoryLimit,
    fieldType,
    missingField,
    clusterName,
    autoscalerBounds,
    unknownCluster,
    unscaledGroup,
    noMatchingNode,
    helmIgnored,
    helmInherited,
  ],
  readers: [manifestReader, helmReader],
  link: linkWorkloads,
};
