import type { Source } from "../../../carriers/input.js";
import { kindPattern } from "../../../carriers/kubernetes/detect.js";
import { WORKLOADS } from "../../../carriers/kubernetes/workloads.js";
import { holds } from "../../../syntax/clues.js";

export const OPERATOR_KIND = kindPattern(["Dask(?:Cluster|WorkerGroup|Job|Autoscaler)"]);
const WORKLOAD_KIND = kindPattern(WORKLOADS.keys());

export function mayBeManifest({ file: { text } }: Source): boolean {
  if (holds(text, "Dask") && OPERATOR_KIND.test(text)) return true;
  return holds(text, "dask") && (holds(text, "worker") || holds(text, "scheduler")) && WORKLOAD_KIND.test(text);
}

export function mayBeValues({ file: { text } }: Source): boolean {
  // The chart has no `resources` at the root, and a worker file does.
  return (
    holds(text, "worker") &&
    !/^resources:/m.test(text) &&
    (/^(["']?(worker|additional_worker_groups|dask)["']?):/m.test(text) ||
      (holds(text, "dask") && /^workers:/m.test(text)))
  );
}

export function mayBeGatewayValues({ file: { text } }: Source): boolean {
  if (!holds(text, "gateway")) return false;
  return (
    /^(gateway| *["']?dask-gateway["']?):/m.test(text) || (/^ *dask[\w-]*:/m.test(text) && /^ +gateway:/m.test(text))
  );
}
