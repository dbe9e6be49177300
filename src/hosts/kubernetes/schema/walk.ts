// Checks a value against a schema, as the API server would.
import { readAmounts } from "../../../carriers/kubernetes/amounts.js";
import { containersOf } from "../../../carriers/kubernetes/objects.js";
import type { Recorder } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { fold, nearest } from "../../../model/spelling.js";
import type { Fact } from "../../../model/topic.js";
import { listOf, quote } from "../../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, scalarValue } from "../../../value/node.js";
import type { PodSet } from "../pods.js";
import { REFUSED_VALUE, RESOURCES_BLOCK, TYPED_FIELD, UNKNOWN_FIELD } from "../topics.js";
import { POD_SPEC } from "./pod.js";
import { hasType, type Schema } from "./schema.js";

function outOfRange(
  node: Node,
  { oneOf, least = -Infinity, most = Infinity }: Schema,
  field: string,
): Problem | undefined {
  const value = scalarValue(node);
  if (typeof value === "number" && (value < least || value > most)) {
    const bound = value < least ? `at least ${least}` : `at most ${most}`;
    return {
      at: node,
      message: `${field} must be ${bound}, so Kubernetes refuses ${value}`,
      help: `write ${bound}, or leave it out`,
    };
  }
  if (typeof value !== "string" || !oneOf || oneOf.includes(value)) return undefined;
  const meant = oneOf.find((each) => fold(each) === fold(value));
  const help = `write ${meant ?? listOf(oneOf.filter(Boolean), "or")}`;
  return { at: node, message: `Kubernetes has no ${field} ${quote(value)}, so it refuses the pod`, help };
}

/** Releases add fields, so only a key that is surely none counts: a known slip, or a misspelling of a field. */
function adviceOn(
  name: string,
  { fields = {}, others = [], misplaced = {}, open, stray }: Schema,
  node: Node,
): string | undefined {
  if (Object.hasOwn(misplaced, name)) return misplaced[name];
  // A key with a dollar sign is a directive in a patch.
  if (open || others.includes(name) || name.startsWith("$") || isPlaceholder(name)) return undefined;
  // Python's client has the same fields in snake case.
  if (name.includes("_") && /\.(py|ipynb)$/.test(node.file.path)) return undefined;
  const meant = nearest(name, Object.keys(fields));
  return meant ? (entryAt(node, meant) ? `merge it into ${meant}` : `write ${meant}`) : stray;
}

/** Records what the API server refuses in a value, and says whether it takes it. A null is as good as no value. */
export function conforms(node: Node | undefined, schema: Schema, key: string, recorder: Recorder): boolean {
  if (!node || scalarValue(node) === null || isUnknown(node)) return true;
  const { type, title: field = key, demandedBy, each, fields, misplaced = {}, required = [], validate } = schema;
  if (type && !hasType(node, type)) {
    recorder.record(TYPED_FIELD, { node, field, type, demandedBy });
    return false;
  }
  const problems = [outOfRange(node, schema, field) ?? []].flat();
  let sound = problems.length === 0;
  for (const item of each ? itemsOf(node) : [])
    sound = conforms(item, each ?? {}, `an item of ${field}`, recorder) && sound;
  for (const { name, key: at, value } of entriesOf(node)) {
    const inner =
      each ?? (fields && Object.hasOwn(fields, name) && !Object.hasOwn(misplaced, name) ? fields[name] : undefined);
    const help = inner ? undefined : adviceOn(name, schema, node);
    if (help) recorder.record(UNKNOWN_FIELD, { name, at, holder: field, help });
    sound = (inner ? conforms(value, inner, each ? `${quote(name)} in ${field}` : name, recorder) : !help) && sound;
  }
  // A template may add what is missing.
  if (("open" in node && node.open) || entriesOf(node).some(({ name }) => isPlaceholder(name))) return sound;
  for (const name of sound ? required.filter((one) => !entryAt(node, one)) : []) {
    const at = entriesOf(node)[0]?.key ?? node;
    problems.push({ at, message: `${field} has no ${name}, so Kubernetes refuses it`, help: `add ${name}` });
  }
  if (sound && problems.length === 0) problems.push(...(validate?.(node) ?? []));
  for (const problem of problems) recorder.record(REFUSED_VALUE, problem);
  return sound && problems.length === 0;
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
    return block ? recorder.record(RESOURCES_BLOCK, { ...readAmounts(block), ofPod: holder === spec }) : [];
  });
  return { facts, sound: conforms(spec, schema, "spec", recorder) };
}
