import type { Source } from "../../carriers/input.js";
import { kindPattern } from "../../carriers/kubernetes/detect.js";
import { WORKLOADS } from "../../carriers/kubernetes/workloads.js";
import { fold, nearest } from "../../model/spelling.js";
import { holds, holdsAny } from "../../syntax/clues.js";
import type { Workers } from "./claims.js";

export const RESIZER_KINDS = ["HorizontalPodAutoscaler", "ScaledObject"];
export const CLUSTER_KINDS = ["LimitRange", "ResourceQuota", "RuntimeClass", "DaemonSet"];

export const QUEUE_KINDS: Readonly<Record<string, readonly string[]>> = {
  "kueue.x-k8s.io": ["LocalQueue", "ClusterQueue", "ResourceFlavor", "Cohort"],
  "scheduling.volcano.sh": ["Queue", "PodGroup"],
};

const QUEUE_KIND = kindPattern(Object.values(QUEUE_KINDS).flat());
const QUEUE_CLUES = ["kueue.x-k8s.io/", "volcano", "schedulingPolicy"];
const DEVICE_CLUES = [
  "nvidia.com/",
  "amd.com/",
  "huawei.com/",
  "/gpu",
  "/vgpu",
  "gpu.intel",
  "/tpu",
  "-tpus.",
  "habana.ai/",
  "/neuron",
];
const OWN_KINDS = [...RESIZER_KINDS, ...CLUSTER_KINDS];
const OWN_KIND = kindPattern(OWN_KINDS.map((kind) => `${kind}(?:List)?`));
const WORKLOAD_KIND = kindPattern(WORKLOADS.keys());
const POD_KIND = kindPattern(["Pod", "PodList"]);
const NODE_KIND = kindPattern(["Node", "NodeList"]);

export function mayHoldNodes({ file: { text } }: Source): boolean {
  return holdsAny(text, ["allocatable", "capacity"]) && NODE_KIND.test(text);
}

export function mayHoldLivePods({ file: { text } }: Source): boolean {
  return holdsAny(text, ["phase"]) && POD_KIND.test(text);
}

export function mayQueueOrUseDevices({ file: { text } }: Source): boolean {
  if (holdsAny(text, QUEUE_CLUES)) return QUEUE_KIND.test(text) || WORKLOAD_KIND.test(text);
  return holdsAny(text, DEVICE_CLUES) && WORKLOAD_KIND.test(text);
}

/** Any other workload matters only if a script reader may find an engine in it. `words` are those of all engines. */
export function mayBearOnPods({ file: { text } }: Source, words: RegExp): boolean {
  if (holdsAny(text, OWN_KINDS) && OWN_KIND.test(text)) return true;
  return WORKLOAD_KIND.test(text) && words.test(text);
}

/** Other tools write `apiVersion: v1` too, so of Kubernetes' own kinds only the letter case is checked. */
const BUILT_IN = new Map(
  [...WORKLOADS.keys(), ...CLUSTER_KINDS, ...RESIZER_KINDS, "Node"].map((kind) => [fold(kind), kind]),
);
/** The API groups that are claimed, each with all its kinds. */
export type Groups = ReadonlyMap<string, { readonly kinds: readonly string[]; readonly workers: Workers | undefined }>;

/** The kind that a misspelt one stands for, among those of a group or else among Kubernetes' own. */
export function findMeantKind(kind: string, kinds?: readonly string[]): string | undefined {
  if (kinds) return kinds.includes(kind.replace(/List$/, "")) ? undefined : nearest(kind, kinds);
  return BUILT_IN.get(fold(kind)) === kind ? undefined : BUILT_IN.get(fold(kind));
}

export function mayMisspellKind({ file: { text } }: Source, all: Groups): boolean {
  const groups = [...all].filter(([name]) => holds(text, `${name}/`));
  for (const [, kind = ""] of text.matchAll(/\bkind["']?[ \t]*:[ \t]*["']?([\w-]+)/g))
    if (findMeantKind(kind) ?? groups.some(([, { kinds }]) => findMeantKind(kind, kinds))) return true;
  return false;
}
