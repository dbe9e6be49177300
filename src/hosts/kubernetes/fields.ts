import { containersOf } from "../../carriers/kubernetes/objects.js";
import type { Recorder } from "../../model/fact.js";
import type { Fact } from "../../model/topic.js";
import { type Node, nodeAt, scalarValue } from "../../value/node.js";
import { amountsOf } from "./amounts.js";
import type { PodSet } from "./pods.js";
import { POD_SPEC } from "./schema/pod.js";
import { hasType } from "./schema/schema.js";
import { conforms } from "./schema/walk.js";
import { RESOURCES_BLOCK, TYPED_FIELD } from "./topics.js";

/** A count of pods: `fallback` if it is left out, and undefined if it is unusable or unknown. */
export function readPodCount(
  node: Node | undefined,
  field: string,
  fallback: number | undefined,
  recorder: Recorder,
): number | undefined {
  const value = scalarValue(node);
  if (!node || value === null) return fallback;
  recorder.record(TYPED_FIELD, { node, field, type: "count" });
  return hasType(node, "count") ? Number(value) : undefined;
}

/** Records the fields of a pod for the rules. `facts` are its `resources`, and `sound` says that the rest conforms. */
export function recordFields(
  { spec, schema = POD_SPEC }: PodSet,
  recorder: Recorder,
): { facts: Fact[]; sound: boolean } {
  const facts = [spec, ...containersOf(spec)].flatMap((holder) => {
    const block = nodeAt(holder, "resources");
    return block ? recorder.record(RESOURCES_BLOCK, { ...amountsOf(block), ofPod: holder === spec }) : [];
  });
  return { facts, sound: conforms(spec, schema, "spec", recorder) };
}
