import type { Engine } from "../../engine.js";
import { mayBeGatewayValues, mayBeManifest, mayBeValues } from "./detect.js";
import { AUTOSCALER, OPERATOR_OBJECT, WORKLOAD } from "./topics.js";

const workers = { engine: "dask" };

/** Dask on Kubernetes: the operator's objects, plain workloads, and the charts `dask` and `dask-gateway`. */
export const onKubernetes = {
  kubernetes: {
    words: /dask/i,
    objects: [
      {
        groups: { "kubernetes.dask.org": ["DaskCluster", "DaskWorkerGroup", "DaskJob", "DaskAutoscaler"] },
        detect: mayBeManifest,
        workers,
        load: async () => (await import("./manifests.js")).daskObjects,
      },
    ],
    charts: [
      { detect: mayBeValues, workers, load: async () => (await import("./chart.js")).daskChart },
      { detect: mayBeGatewayValues, load: async () => (await import("../gateway/reader.js")).gatewayChart },
    ],
  },
  resolve: [
    { on: [OPERATOR_OBJECT, WORKLOAD, AUTOSCALER], load: async () => (await import("./resolve.js")).linkWorkloads },
  ],
  rules: [
    { title: "Dask", load: () => import("../gateway/rules/index.js") },
    { title: "Kubernetes", load: () => import("./rules/index.js") },
  ],
} satisfies Partial<Engine>;
