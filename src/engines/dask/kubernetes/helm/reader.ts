import { type HelmValues, isEmpty, withDefaults } from "../../../../carriers/helm/values.js";
import type { Unreadable } from "../../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../../carriers/topics.js";
import { leaveGap, refuse } from "../../../../carriers/unreadable.js";
import type { Schema } from "../../../../hosts/kubernetes/schema/schema.js";
import { conforms, readPodCount } from "../../../../hosts/kubernetes/schema/walk.js";
import { POD_SET } from "../../../../hosts/kubernetes/topics.js";
import { parseQuantity } from "../../../../model/quantity.js";
import type { Span } from "../../../../model/source.js";
import { isTemplate, TEMPLATE_REASON } from "../../../../syntax/template.js";
import { entryAt, itemsOf, mappingOf, type Node, nodeAt, scalarValue, stringAt } from "../../../../value/node.js";
import { readPods } from "../pods.js";
import { HELM_GROUP, HELM_WORKER, WORKLOAD } from "../topics.js";
import { isBrokenValues, valuesIn } from "./recognise.js";
import { podOf, renderPod } from "./render.js";

const KIND = "helm-values";
const DEFAULT_REPLICAS = 3;
const GROUPS: Schema = { each: { type: "mapping", demandedBy: "the chart" } };

/** The way out when the CPU limit is what the chart passes as `--nthreads`. */
function adviceFor(worker: Node): Map<string, string> {
  const cpu = nodeAt(worker, "resources", "limits", "cpu");
  const overridden = itemsOf(nodeAt(worker, "extraArgs")).some(
    (item) => item.kind === "scalar" && /^--nthreads/.test(String(item.value)),
  );
  if (cpu?.kind !== "scalar" || overridden || !isEmpty(nodeAt(worker, "threads_per_worker"))) return new Map();
  const threads = Math.ceil(parseQuantity(String(cpu.value)) ?? 1);
  return new Map([
    ["--nthreads", `the chart passes the CPU limit on as --nthreads; set threads_per_worker: ${threads}`],
  ]);
}

function labelsFor(component: string): Map<string, string> {
  return new Map(Object.entries({ app: "dask", component }));
}

async function readGroup(
  name: string,
  at: Span,
  worker: Node,
  count: Node | undefined,
  context: ReadContext,
): Promise<void> {
  // A null removes the chart's default, and leaves Kubernetes' own.
  const replicas = readPodCount(count, "replicas", count ? 1 : DEFAULT_REPLICAS, context);
  const args = nodeAt(worker, "extraArgs");
  const refused = !isEmpty(args) && !conforms(args, { type: "list", demandedBy: "the chart" }, "extraArgs", context);
  const spec = renderPod(worker, at);
  const pods = await readPods(
    { name, at, spec, replicas, refused, labels: labelsFor("worker"), surelyWorker: true, advice: adviceFor(worker) },
    context,
  );
  if (pods) context.record(WORKLOAD, { pods });
}

/** The chart writes a count into the manifest without its quotes. */
function countOf(node: Node | undefined): Node | undefined {
  return node?.kind === "scalar" && /^\d+$/.test(String(node.value)) ? { ...node, value: Number(node.value) } : node;
}

async function readValues(root: Node, context: ReadContext): Promise<Outcome> {
  for (const name of ["scheduler", "jupyter"]) {
    const part = entryAt(root, name);
    if (!part) continue;
    const replicas = scalarValue(nodeAt(part.value, "enabled")) === false ? 0 : 1;
    const spec = podOf(part.value, {}, part.key);
    context.record(POD_SET, { name, at: part.key, spec, replicas, labels: labelsFor(name), coordinator: true });
  }
  const groups = nodeAt(root, "additional_worker_groups");
  if (!isEmpty(groups)) conforms(groups, GROUPS, "additional_worker_groups", context);
  const main = entryAt(root, "worker");
  const at = main?.key ?? entryAt(root, "additional_worker_groups")?.key ?? root;
  const worker = main?.value ?? mappingOf(at, [], []);
  const replicas = countOf(nodeAt(worker, "replicas"));
  context.record(HELM_WORKER, { written: worker, merged: worker });
  await readGroup("worker", at, worker, replicas, context);

  for (const group of itemsOf(groups)) {
    if (group.kind !== "mapping") continue;
    const merged = withDefaults(group, worker);
    context.record(HELM_WORKER, { written: group, merged });
    context.record(HELM_GROUP, { group, worker, defaultReplicas: DEFAULT_REPLICAS });
    const own = nodeAt(group, "replicas");
    const name = stringAt(merged, "name") ?? "worker";
    await readGroup(name, nodeAt(group, "name") ?? group, merged, isEmpty(own) ? replicas : countOf(own), context);
  }
  return { kind: KIND };
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  if (!("fault" in why) || !isBrokenValues(context.file)) return undefined;
  return leaveGap(refuse(why.fault, KIND, context), { engine: "dask" }, context);
}

/** The values of the Helm chart `dask`. */
export function read({ document, duplicates }: HelmValues, context: ReadContext): Outcome | Promise<Outcome> {
  const root = valuesIn(document, !context.walked);
  if (!root) return undefined;
  if (isTemplate(context.file)) return leaveGap({ skipped: TEMPLATE_REASON }, { engine: "dask" }, context);
  context.record(DUPLICATE_KEYS, duplicates);
  return readValues(root, context);
}
