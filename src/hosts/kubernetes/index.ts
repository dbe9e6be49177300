import type { Plugin } from "../../carriers/plugin.js";
import { printoutReader } from "../../carriers/printout.js";
import type { Reader } from "../../carriers/reader.js";
import { HOST_POOL } from "../../formats/topics.js";
import { type Claims, NODES, type ObjectClaim } from "./claims.js";
import {
  type Groups,
  mayBearOnPods,
  mayHoldLivePods,
  mayHoldNodes,
  mayMisspellKind,
  mayQueueOrUseDevices,
} from "./detect.js";
import { PENDING_POD, POD_SET, QUEUE_OBJECT, WORKLOAD_OBJECT } from "./topics.js";

const NODE_LISTS: ObjectClaim = {
  detect: mayHoldNodes,
  workers: NODES,
  load: async () => (await import("./nodes.js")).nodeLists,
};

const QUEUES_AND_REQUESTS: ObjectClaim = {
  detect: mayQueueOrUseDevices,
  load: async () => (await import("./read.js")).queuesAndRequests,
};

/** Nodes as pools, and the pods of whatever is claimed as requests for them. */
export function kubernetes(claims: readonly Claims[], words: RegExp): Plugin {
  const objects = [...claims.flatMap((one) => one.objects ?? []), NODE_LISTS, QUEUES_AND_REQUESTS];
  const charts = claims.flatMap((one) => one.charts ?? []);
  const groups: Groups = new Map(
    objects.flatMap(({ groups = {}, workers }) =>
      Object.entries(groups).map(([name, kinds]) => [name, { kinds, workers }]),
    ),
  );
  return {
    readers: [
      ...objects.map(({ detect, workers, load }): Reader => ({
        input: "manifest",
        detect,
        load: async () => (await import("./read.js")).objectReading(await load(), workers),
      })),
      ...charts.map(({ detect, workers, load }): Reader => ({
        input: "values",
        detect,
        load: async () => (await import("./read.js")).chartReading(await load(), workers),
      })),
      {
        input: "manifest",
        detect: (source) => mayBearOnPods(source, words),
        load: async () => (await import("./read.js")).bystanders,
      },
      { input: "manifest", detect: mayHoldLivePods, load: () => import("./printed.js") },
      printoutReader(/Name: +\S+\s+(Roles|Labels):|NAME +STATUS +ROLES/, ["Taints:", "Roles:", "ROLES"], async () => ({
        read: (await import("./printed.js")).readDescription,
      })),
      {
        input: "manifest",
        detect: (source) => mayMisspellKind(source, groups),
        load: async () => (await import("./read.js")).kindReading(groups, words),
      },
    ],
    resolve: [
      { on: [HOST_POOL], load: async () => (await import("./nodes.js")).makeNodes },
      { on: [QUEUE_OBJECT], load: async () => (await import("./queues/admit.js")).checkQueues },
      { on: [POD_SET, WORKLOAD_OBJECT, PENDING_POD], load: async () => (await import("./resolve.js")).placePods },
    ],
    rules: [
      { title: "Kubernetes", load: () => import("./resources.js") },
      { title: "Kubernetes", load: () => import("./rules.js") },
    ],
  };
}
