// The values of the Helm chart `dask`, and the pods that it makes of them.
import { isEmpty, withDefaults } from "../../../carriers/helm/values.js";
import { readAmounts, soundValue } from "../../../carriers/kubernetes/amounts.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { copiedFrom, mappingNode, unquoted } from "../../../hosts/kubernetes/build.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { conforms, readPodCount, type Schema } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { parseQuantity } from "../../../model/quantity.js";
import { type SourceFile, type Span, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { checkSettings } from "../../../settings/check.js";
import { refine } from "../../../settings/table.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { marginKeys } from "../../../syntax/yaml/parse.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  type Scalar,
  scalarOf,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";
import { generatedRows, SIZE_WORDS } from "../tables.js";
import { readPods } from "./pods.js";
import { HELM_GROUP, HELM_WORKER, WORKLOAD } from "./topics.js";

/*
 * Values files do not name their chart, and many charts have a `worker` with `resources`. In those, a CPU limit of
 * `500m` is right, so a file counts only if something in it belongs to Dask's chart.
 */

const VALUES = generatedRows("chart").fields;
/** A parent chart adds the last three. */
const ROOT_KEYS = [...Object.keys(VALUES), "global", "enabled", "rbac"];
const WORKER_KEYS = Object.keys(VALUES.worker?.fields ?? {});

const IN_LIMITS = "move it under resources.limits";
const CHART = {
  readBy: "the chart",
  rules: { other: "dask-helm-ignored" },
  onUnknown: "ignores",
  noun: "value",
  partial: true,
  subject: SIZE_WORDS,
  misplaced: {
    limits: "move it under resources",
    requests: "move it under resources",
    cpu: IN_LIMITS,
    memory: IN_LIMITS,
  },
} as const;
const WORKER = refine(VALUES.worker, {
  ...CHART,
  misplaced: { ...CHART.misplaced, nthreads: "write threads_per_worker" },
  fields: { default_resources: { fields: { cpu: {}, memory: {} } } },
});

/** Keys that no other chart has. */
const OWN_KEY =
  /\b(threads_per_worker|additional_worker_groups|default_resources|dask_worker|portDashboard|custom_scheduler_url):/;
const HINT = /dask|EXTRA_(PIP|CONDA|APT)_PACKAGES|--(nthreads|nworkers|memory-limit|resources)\b|^(jupyter|webUI):/im;

/** Whether a file that does not parse was meant for the chart. */
function isBrokenValues(file: SourceFile): boolean {
  const keys = marginKeys(file);
  if (keys.includes("kind") || keys.includes("resources")) return false;
  return OWN_KEY.test(file.text) || (HINT.test(file.text) && keys.every((key) => ROOT_KEYS.includes(key)));
}

function hasOnly(node: Node | undefined, known: readonly string[]): boolean {
  return entriesOf(node).every(({ name }) => known.includes(name) || nearest(name, known) !== undefined);
}

function hasOwnKey(root: Node): boolean {
  const worker = nodeAt(root, "worker");
  const entries = [...entriesOf(root), ...entriesOf(worker), ...entriesOf(nodeAt(worker, "image"))];
  return entries.some(({ name }) => OWN_KEY.test(`${name}:`));
}

/** The chart's values in a document: its root, or its `dask` block where the chart is a dependency of another. */
function findValues(document: Node, { walked }: ReadContext): Node | undefined {
  const root = (!entryAt(document, "worker") && nodeAt(document, "dask")) || document;
  // Airflow's chart has `workers`, so that slip counts only beside the name of Dask.
  const worker = nodeAt(root, "worker") ?? (/dask/i.test(root.file.text) ? nodeAt(root, "workers") : undefined);
  if (worker?.kind !== "mapping" && !entryAt(root, "additional_worker_groups")) return undefined;
  if (entryAt(root, "kind") || entryAt(root, "resources")) return undefined;
  if (hasOwnKey(root)) return root;
  const fits = hasOnly(root, ROOT_KEYS) && hasOnly(worker, WORKER_KEYS);
  if (!fits || !hasOnly(nodeAt(worker, "resources"), ["limits", "requests", "claims"])) return undefined;
  const { text, path } = document.file;
  if (HINT.test(text) || /dask/i.test(path)) return root;
  // With nothing but the shape to go by, an image that is not Dask's speaks against it.
  const foreign = entryAt(worker, "image") ?? entryAt(root, "scheduler", "image");
  return !foreign && (!walked || entryAt(root, "scheduler")) ? root : undefined;
}

function text(value: string, at: Span): Scalar {
  return scalarOf(at, value);
}

/** Helm's `quote`. */
function quoted(node: Node): Node {
  if (node.kind === "unknown") return node;
  return text(node.kind === "scalar" ? String(node.value) : textOf(node), node);
}

/** The options that the chart works out from the limits; it writes none while there are no limits. */
function sizeOptions(worker: Node, at: Span): Node[] {
  const limits = nodeAt(worker, "resources", "limits");
  if (isEmpty(limits)) return [];
  const amounts = readAmounts(nodeAt(worker, "resources")).limits;
  const limitOf = (name: string): Node | undefined => {
    const node = nodeAt(limits, name);
    // A limit that has a finding of its own gets no second one as an option.
    return node && !isEmpty(node) && soundValue(amounts.get(name)) === undefined
      ? unknownAt(node, "the limit is unusable")
      : node;
  };
  const first = (fallback: string, ...nodes: (Node | undefined)[]): Node =>
    quoted(nodes.find((node) => !isEmpty(node)) ?? text(fallback, at));
  return [
    text("--nthreads", at),
    first("1", nodeAt(worker, "threads_per_worker"), limitOf("cpu"), nodeAt(worker, "default_resources", "cpu")),
    text("--memory-limit", at),
    first("4GiB", limitOf("memory"), nodeAt(worker, "default_resources", "memory")),
  ];
}

/** The pod that the chart's templates make of a worker block, with each part standing where its value is written. */
function renderPod(worker: Node, at: Span): Node {
  const field = (...path: string[]): Node | undefined => nodeAt(worker, ...path);
  const program = field("image", "dask_worker") ?? text("dask-worker", at);
  const args = [program, text("scheduler:8786", at), ...sizeOptions(worker, at), ...itemsOf(field("extraArgs"))];
  const [repository, tag] = [field("image", "repository"), field("image", "tag")];
  const image = `${repository ? textAt(quoted(repository)) : "dask"}:${tag ? textAt(quoted(tag)) : ""}`;
  return buildPod(worker, { image: text(image, at), args: sequenceOf(at, args) }, at);
}

/** The pod of the scheduler's or a worker's block, whose container has some further fields. */
function buildPod(block: Node, fields: Readonly<Record<string, Node>>, at: Span): Node {
  const container = mappingNode(
    { ...fields, volumeMounts: nodeAt(block, "mounts", "volumeMounts") },
    at,
    copiedFrom(block, ["env", "resources"]),
  );
  const pod = { containers: sequenceOf(at, [container]), volumes: nodeAt(block, "mounts", "volumes") };
  return mappingNode(pod, at, copiedFrom(block, ["nodeSelector", "affinity", "tolerations"]));
}
const DEFAULT_REPLICAS = 3;
const GROUPS: Schema = { each: { type: "mapping", readBy: "the chart" } };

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
  const refused = !isEmpty(args) && !conforms(args, { type: "list", readBy: "the chart" }, "extraArgs", context);
  const spec = renderPod(worker, at);
  const pods = await readPods(
    { name, at, spec, replicas, refused, labels: labelsFor("worker"), surelyWorker: true, advice: adviceFor(worker) },
    context,
  );
  if (pods) context.record(WORKLOAD, { pods });
}

async function readValues(root: Node, context: ReadContext): Promise<void> {
  const fields = Object.fromEntries(ROOT_KEYS.map((name) => [name, {}]));
  checkSettings(root, { ...CHART, subject: undefined, misplaced: {}, fields }, context);
  for (const name of ["scheduler", "jupyter"]) {
    const part = entryAt(root, name);
    if (!part) continue;
    checkSettings(part.value, { ...VALUES[name], ...CHART, title: name }, context);
    const replicas = scalarValue(nodeAt(part.value, "enabled")) === false ? 0 : 1;
    const spec = buildPod(part.value, {}, part.key);
    context.record(POD_SET, { name, at: part.key, spec, replicas, labels: labelsFor(name), coordinator: true });
  }
  const groups = nodeAt(root, "additional_worker_groups");
  if (!isEmpty(groups)) conforms(groups, GROUPS, "additional_worker_groups", context);
  const main = entryAt(root, "worker");
  const at = main?.key ?? entryAt(root, "additional_worker_groups")?.key ?? root;
  const worker = main?.value ?? mappingOf(at, [], []);
  const replicas = unquoted(nodeAt(worker, "replicas"));
  checkSettings(worker, { ...WORKER, title: "worker" }, context);
  context.record(HELM_WORKER, { written: worker, merged: worker });
  await readGroup("worker", at, worker, replicas, context);

  for (const group of itemsOf(groups)) {
    if (group.kind !== "mapping") continue;
    const merged = withDefaults(group, worker);
    checkSettings(group, { ...WORKER, title: "a worker group" }, context);
    context.record(HELM_WORKER, { written: group, merged });
    context.record(HELM_GROUP, { group, worker, defaultReplicas: DEFAULT_REPLICAS });
    const own = nodeAt(group, "replicas");
    const name = stringAt(merged, "name") ?? "worker";
    await readGroup(name, nodeAt(group, "name") ?? group, merged, isEmpty(own) ? replicas : unquoted(own), context);
  }
}

export const daskChart: ChartReader = { findValues, ownsText: isBrokenValues, read: readValues };
