import type { Source } from "../../carriers/input.js";
import { kindPattern } from "../../carriers/kubernetes/detect.js";
import { LAYOUTS } from "../../carriers/kubernetes/layouts.js";
import { holdsAny, mentionsAny } from "../../syntax/clues.js";

export const RESIZER_KINDS = ["HorizontalPodAutoscaler", "ScaledObject"];
export const CLUSTER_KINDS = ["LimitRange", "ResourceQuota", "RuntimeClass", "DaemonSet"];

const OWN_KINDS = [...RESIZER_KINDS, ...CLUSTER_KINDS];
const OWN_KIND = kindPattern(OWN_KINDS.map((kind) => `${kind}(?:List)?`));
const WORKLOAD_KIND = kindPattern(LAYOUTS.keys());
const NODE_KIND = kindPattern(["Node", "NodeList"]);

export function mayHoldNodes({ file: { text } }: Source): boolean {
  return holdsAny(text, ["allocatable", "capacity"]) && NODE_KIND.test(text);
}

/** A workload matters only if a script reader may find an engine in it. */
export function mayBearOnPods({ file: { text } }: Source): boolean {
  if (holdsAny(text, OWN_KINDS) && OWN_KIND.test(text)) return true;
  return mentionsAny(text, ["spark", "ray", "yr"]) && WORKLOAD_KIND.test(text) && /spark|\b(yr|ray)\b/i.test(text);
}
