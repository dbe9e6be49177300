// Where each kind of workload keeps its pods. A further kind is a row of WORKLOADS.
import { type Entry, entryAt, type Node, nodeAt, numberAt, scalarValue } from "../../value/node.js";
import type { KubeObject } from "./objects.js";

/** Identical pods, as a workload states them. */
export interface WorkloadPods {
  readonly name: string;
  readonly metadata: Node | undefined;
  readonly spec: Node;
  /** The field that counts them, if it is written. */
  readonly count: Entry | undefined;
  /** Undefined if it cannot be known. */
  readonly replicas: number | undefined;
}

/** A workload may have several roles, each with pods of its own. */
type Layout = (workload: KubeObject) => WorkloadPods[];

function countPods(spec: Node | undefined, count: Entry | undefined): number | undefined {
  const value = !count || scalarValue(count.value) === null ? 1 : scalarValue(count.value);
  // A Job starts no more pods than it has left to complete.
  const completions = numberAt(spec, "completions") ?? Infinity;
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0
    ? Math.min(value, Math.max(0, Math.floor(completions)))
    : undefined;
}

/** The layout of a workload that has one `template` under `path`, and beside it the field that counts its pods. */
function templateAt(path: readonly string[], countKey?: string): Layout {
  return ({ name, node }) => {
    const holder = nodeAt(node, ...path);
    const [metadata, spec] = ["metadata", "spec"].map((key) => nodeAt(holder, "template", key));
    const count = countKey === undefined ? undefined : entryAt(holder, countKey);
    return spec ? [{ name, metadata, spec, count, replicas: countKey ? countPods(holder, count) : undefined }] : [];
  };
}

const barePod: Layout = ({ name, node }) => {
  const spec = nodeAt(node, "spec");
  return spec ? [{ name, metadata: nodeAt(node, "metadata"), spec, count: undefined, replicas: 1 }] : [];
};

const replicated = templateAt(["spec"], "replicas");

export const WORKLOADS: ReadonlyMap<string, Layout> = new Map([
  ["Pod", barePod],
  ["Deployment", replicated],
  ["DeploymentConfig", replicated],
  ["ReplicaSet", replicated],
  ["ReplicationController", replicated],
  ["StatefulSet", replicated],
  ["DaemonSet", templateAt(["spec"])],
  ["Job", templateAt(["spec"], "parallelism")],
  ["CronJob", templateAt(["spec", "jobTemplate", "spec"], "parallelism")],
]);

/** The pods of a Pod, a Deployment or the like. Any other object has none. */
export function findPods(object: KubeObject): WorkloadPods[] {
  return WORKLOADS.get(object.kind)?.(object) ?? [];
}
