// Checks a value against a schema, as the API server would.
import { readAmounts } from "../../../carriers/kubernetes/amounts.js";
import { containersOf } from "../../../carriers/kubernetes/objects.js";
import type { Recorder } from "../../../model/fact.js";
import type { Fact } from "../../../model/topic.js";
import { checkSettings } from "../../../settings/check.js";
import { readAmount } from "../../../settings/values.js";
import { type Node, nodeAt, scalarValue } from "../../../value/node.js";
import type { PodSet } from "../pods.js";
import { RESOURCES_BLOCK } from "../topics.js";
import { POD_SPEC } from "./pod.js";
import { KUBERNETES, type Schema } from "./schema.js";

/** Records what the API server refuses in a value, and says whether it takes it. */
export function conforms(node: Node | undefined, schema: Schema, key: string, recorder: Recorder): boolean {
  return checkSettings(node, { ...KUBERNETES, title: key, ...schema }, recorder).length === 0;
}

/** A count of pods: `fallback` if it is left out, and undefined if it is unusable or unknown. */
export function readPodCount(
  node: Node | undefined,
  field: string,
  fallback: number | undefined,
  recorder: Recorder,
): number | undefined {
  const value = scalarValue(node);
  if (!node || value === null) return fallback;
  return conforms(node, { type: "count" }, field, recorder) ? readAmount(node, KUBERNETES) : undefined;
}

/** Records the fields of a pod for the rules. `facts` are its `resources`, and `sound` says that the rest conforms. */
export function recordFields(
  { spec, schema = POD_SPEC }: PodSet,
  recorder: Recorder,
): { facts: Fact[]; sound: boolean } {
  const facts = [spec, ...containersOf(spec)].flatMap((holder) => {
    const block = nodeAt(holder, "resources");
    return block ? recorder.record(RESOURCES_BLOCK, { ...readAmounts(block), ofPod: holder === spec }) : [];
  });
  return { facts, sound: conforms(spec, schema, "spec", recorder) };
}
