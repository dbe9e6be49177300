// The one model of pods. An engine records a PodSet; resolve.ts checks it as the API server would, applies its
// namespace's policies, and asks the nodes for room.
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import { findPods, type WorkloadPods } from "../../carriers/kubernetes/workloads.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import type { Constraints } from "../../model/constraints.js";
import type { Request } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import type { Fact } from "../../model/topic.js";
import type { Setting } from "../../settings/table.js";
import { isPlaceholder } from "../../syntax/template.js";
import { entriesOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import type { PodSize } from "./size.js";

/** Identical pods that an engine asks Kubernetes for. */
export interface PodSet extends Partial<Pick<WorkloadPods, "metadata" | "gang" | "least">> {
  readonly name: string;
  readonly at: Span;
  /** As written, or as a chart or the engine would build it, with each part standing where its value is written. */
  readonly spec: Node;
  /** Undefined if it cannot be known. */
  readonly replicas: number | undefined;
  /** The most pods that its autoscaler may ask for. */
  readonly maximum?: number;
  /** The object that asks for them. Helm values and command lines have none. */
  readonly owner?: KubeObject;
  /** By default, the owner's. */
  readonly namespace?: string;
  readonly labels?: ReadonlyMap<string, string>;
  /** What `spec` must conform to. By default, Kubernetes' own schema of a pod. */
  readonly schema?: Setting;
  /** The object that asks for them has an error of its own. */
  readonly refused?: boolean;
  /** It is the scheduler, driver or head, which starts before the workers. */
  readonly coordinator?: boolean;
  /** Pod sets with the same group run at the same time, and share a quota. By default, their file. */
  readonly group?: object;
  /** The `idOf` of the engine's own request for these pods, if it makes one. The rest of the pod is added to it. */
  readonly request?: string;
  /** Kueue does not know their owner's kind, so it admits each of them by itself. */
  readonly queuedSingly?: true;
  /** They are printed pods that wait for a node, so the API server has admitted them. */
  readonly pending?: Request["pending"];
  /** No pool or other request stands for them, so they are reported even where there are no nodes. */
  readonly standsAlone?: boolean;
  /** Why the pods may have any selector, toleration or container beside those of `spec`. */
  readonly unseen?: string;
  /** Defaults that cannot be seen lie beneath `spec`, and may supply what it lacks. */
  readonly partial?: boolean;
  /** A constraint of the engine's or the operator's that is not modelled. */
  readonly unmodelled?: string;
  /** Where the engine writes the first container's `resources`: the setting behind each, such as "limits.cpu". */
  readonly settings?: ReadonlyMap<string, string>;
}

/** The labels of some `metadata` blocks. Later ones win. */
export function labelsIn(...blocks: readonly (Node | undefined)[]): Map<string, string> {
  const entries = blocks.flatMap((block) => entriesOf(nodeAt(block, "labels")));
  return new Map(entries.map(({ name, value }) => [name, textAt(value) ?? String(scalarValue(value))]));
}

/** Whether an object is a pod that a cluster has printed. */
export function isLive({ kind, node }: KubeObject): boolean {
  return kind === "Pod" && stringAt(node, "status", "phase") !== undefined;
}

export function namespaceOf({ namespace, owner }: PodSet): string | undefined {
  const stated = namespace ?? owner?.namespace;
  return isPlaceholder(stated) ? undefined : stated;
}

/** The most pods that it asks for at once; one if that is not known. */
export function mostPods({ maximum, replicas }: PodSet): number {
  return maximum ?? replicas ?? 1;
}

/** The pods of a Pod, a Deployment or the like, with the field that counts them. */
export function podSetsIn(owner: KubeObject): (PodSet & Pick<WorkloadPods, "count">)[] {
  return findPods(owner).map((pods) => ({ ...pods, at: owner.at, owner, labels: labelsIn(pods.metadata) }));
}

export const VOLUME_CLAIMS = "its volume claims may tie it to certain nodes";

/** Pods with what the API server, their namespace and their queue add to them. */
export interface Admission {
  readonly pods: PodSet;
  /** With the selector and tolerations of its RuntimeClass. */
  readonly spec: Node;
  readonly size: PodSize;
  /** The LimitRanges are certain, so their defaults count on the nodes. Otherwise this is without them. */
  readonly placedSize: PodSize;
  /** The LimitRanges and ResourceQuotas over them. */
  readonly policies: readonly KubeObject[];
  /** What has to be so for those to hold as they were read, if that is not certain. */
  readonly condition: string | undefined;
  /** An error in one of these means that no pod is made. */
  readonly facts: Fact[];
  readonly notes: string[];
  /** Why no pod is made, where that is known without a rule. */
  readonly unusable: string | undefined;
  /** A RuntimeClass that it names, and that is not in the run. */
  readonly missingRuntime: string | undefined;
  /** Set if their queue is in the run and would admit them: the selectors and tolerations that it adds. */
  readonly queued?: Constraints;
}
