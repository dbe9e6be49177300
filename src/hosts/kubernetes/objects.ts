import type { Unreadable } from "../../carriers/input.js";
import { isUnrendered, type Manifest } from "../../carriers/kubernetes/objects.js";
import { WORKLOADS } from "../../carriers/kubernetes/workloads.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { spanOf } from "../../model/source.js";
import { stringAt } from "../../value/node.js";
import { CLUSTER_KINDS, RESIZER_KINDS } from "./detect.js";
import { CLUSTER_OBJECT, RESIZER, UNREAD_LIMIT_RANGE, WORKLOAD_OBJECT } from "./topics.js";

export function readUnreadable(_: Unreadable, context: ReadContext): undefined {
  if (/^kind:[ \t]*["']?LimitRange\b/m.test(context.file.text))
    context.record(UNREAD_LIMIT_RANGE, { at: spanOf(context.file, 0) });
}

/** Notes the objects that bear on other files' pods. They get no findings of their own. */
export function read({ objects, masked = [] }: Manifest, context: ReadContext): Outcome {
  let outcome: Outcome;
  for (const { kind, at } of objects.length === 0 ? masked : [])
    if (kind === "LimitRange") context.record(UNREAD_LIMIT_RANGE, { at });
  for (const object of objects) {
    const { kind, node, at } = object;
    const target = stringAt(node, "spec", "scaleTargetRef", "name");
    if (RESIZER_KINDS.includes(kind) && target !== undefined) context.record(RESIZER, { ...object, name: target });
    if (!CLUSTER_KINDS.includes(kind) && !WORKLOADS.has(kind)) continue;
    if (isUnrendered(node)) {
      if (kind === "LimitRange") context.record(UNREAD_LIMIT_RANGE, { at });
      continue;
    }
    if (WORKLOADS.has(kind)) context.record(WORKLOAD_OBJECT, object);
    if (!CLUSTER_KINDS.includes(kind)) continue;
    context.record(CLUSTER_OBJECT, object);
    if (!context.walked || kind === "LimitRange" || kind === "ResourceQuota") outcome = { kind: "kubernetes" };
  }
  return outcome;
}
