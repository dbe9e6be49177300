import type { Unreadable } from "../../carriers/input.js";
import type { Manifest } from "../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { holdsPlaceholder } from "../../formats/prepare.js";
import { TEMPLATE_REASON } from "../../syntax/template.js";
import { stringAt } from "../../value/node.js";
import { readClusterConfig } from "./eksctl.js";
import { readNodePool } from "./karpenter.js";

const KIND = "kubernetes-nodes";

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  // Such files are often filled in by `sed`, which takes any marker.
  const template = holdsPlaceholder(context.file.text) ? { skipped: TEMPLATE_REASON } : undefined;
  const outcome = "skipped" in why ? why : (template ?? refuse(why.fault, KIND, context));
  return leaveGap(outcome, { engine: "kubernetes", host: "kubernetes" }, context);
}

export function read({ objects }: Manifest, context: ReadContext): Outcome {
  let outcome: Outcome;
  for (const object of objects) {
    const type = `${stringAt(object.node, "apiVersion")?.replace(/\/.*/, "")} ${object.kind}`;
    const isPool = /^karpenter\.sh (NodePool|Provisioner)$/.test(type);
    if (isPool) readNodePool(object, context);
    if (isPool || (type === "eksctl.io ClusterConfig" && readClusterConfig(object.node, context)))
      outcome = { kind: KIND };
  }
  return outcome;
}
