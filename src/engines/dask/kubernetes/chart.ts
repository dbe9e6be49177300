// The values of the Helm chart `dask`, and the pods that it makes of them.
import { isEmpty, withDefaults } from "../../../carriers/helm/values.js";
import { isExtended, readQuantities, soundValue } from "../../../carriers/kubernetes/amounts.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { copiedFrom, mappingNode, unquoted } from "../../../hosts/kubernetes/build.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { conforms, KUBERNETES, readPodCount } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { report, reportAll } from "../../../model/fact.js";
import { type Problem, replaceWith } from "../../../model/finding.js";
import { type SourceFile, type Span, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { clip, quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, refine, type Setting, type Table } from "../../../settings/table.js";
import { assemble, type Parts, sequenceOf } from "../../../syntax/edit.js";
import { marginKeys } from "../../../syntax/yaml/parse.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";
import { generatedRows, SIZE_WORDS } from "../tables.js";
import { roundUpCpus } from "../worker/command.js";
import { recordWorkload } from "./pods.js";

const VALUES = generatedRows("chart").fields;
/** A parent chart adds the last three. */
const ROOT_KEYS = [...Object.keys(VALUES), "global", "enabled", "rbac"];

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
  return entriesOf(node).every(({ name }) => nearest(name, known));
}

/**
 * The chart's values in a document: its root, or its `dask` block where the chart is a dependency of another. Values do
 * not name their chart, and many charts have a `worker` with `resources`, in which a CPU limit of `500m` is right. So a
 * file counts only if something in it belongs to Dask's chart.
 */
function findValues(document: Node, { walked }: ReadContext): Node | undefined {
  const root = (!entryAt(document, "worker") && nodeAt(document, "dask")) || document;
  const { text, path } = document.file;
  // Airflow's chart has `workers`, so that slip counts only beside the name of Dask.
  const worker = nodeAt(root, "worker") ?? (/dask/i.test(text) ? nodeAt(root, "workers") : undefined);
  if (worker?.kind !== "mapping" && !entryAt(root, "additional_worker_groups")) return undefined;
  if (entryAt(root, "kind") || entryAt(root, "resources")) return undefined;
  if ([root, worker, nodeAt(worker, "image")].flatMap(entriesOf).some(({ name }) => OWN_KEY.test(`${name}:`)))
    return root;
  const fits = hasOnly(root, ROOT_KEYS) && hasOnly(worker, Object.keys(VALUES.worker?.fields ?? {}));
  if (!fits || !hasOnly(nodeAt(worker, "resources"), ["limits", "requests", "claims"])) return undefined;
  if (HINT.test(text) || /dask/i.test(path)) return root;
  // With nothing but the shape to go by, an image that is not Dask's speaks against it.
  const foreign = entryAt(worker, "image") ?? entryAt(root, "scheduler", "image");
  return !foreign && (!walked || entryAt(root, "scheduler")) ? root : undefined;
}

const ROLE: Setting = {
  subject: SIZE_WORDS,
  misplaced: {
    ...forKeys("limits requests", "move it under resources"),
    ...forKeys("cpu memory", "move it under resources.limits"),
  },
};
const WORKER = refine(VALUES.worker, {
  ...ROLE,
  misplaced: { ...ROLE.misplaced, nthreads: "write threads_per_worker" },
  fields: { default_resources: { fields: { cpu: {}, memory: {} } } },
});
const CHART: Table = {
  readBy: "the chart",
  rules: { type: KUBERNETES.rules.type, other: "dask-helm-ignored" },
  onUnknown: "ignores",
  noun: "value",
  partial: true,
  fields: {
    ...forKeys(ROOT_KEYS.join(" "), {}),
    scheduler: refine(VALUES.scheduler, ROLE),
    jupyter: refine(VALUES.jupyter, ROLE),
    worker: WORKER,
    additional_worker_groups: { each: { ...WORKER, type: "mapping", title: "a worker group" } },
  },
};

/** Helm's `quote`. */
function quoted(node: Node): Node {
  return node.kind === "unknown" ? node : scalarOf(node, node.kind === "scalar" ? String(node.value) : textOf(node));
}

/** The options that the chart works out from the limits; it writes none while there are no limits. */
function listSizeOptions(worker: Node): Parts[] {
  const limits = nodeAt(worker, "resources", "limits");
  if (isEmpty(limits)) return [];
  const choose = (name: string, fallback: string, own?: Node): Parts => {
    const limit = nodeAt(limits, name);
    const node = [own, limit, nodeAt(worker, "default_resources", name)].find((one) => !isEmpty(one));
    // A limit that has a finding of its own gets no second one as an option.
    const isUnusable = node === limit && soundValue(readQuantities(limits).get(name)) === undefined;
    return !node ? fallback : isUnusable ? unknownAt(node, "the limit is unusable") : quoted(node);
  };
  const threads = choose("cpu", "1", nodeAt(worker, "threads_per_worker"));
  return ["--nthreads", threads, "--memory-limit", choose("memory", "4GiB")];
}

/** The pod of the scheduler's or a worker's block, with each part standing where its value is written. */
function buildPod(block: Node, at: Span, more?: Readonly<Record<string, Node>>): Node {
  const own = { ...more, volumeMounts: nodeAt(block, "mounts", "volumeMounts") };
  const containers = sequenceOf(at, [mappingNode(own, at, copiedFrom(block, ["env", "resources"]))]);
  const pod = { containers, volumes: nodeAt(block, "mounts", "volumes") };
  return mappingNode(pod, at, copiedFrom(block, ["nodeSelector", "affinity", "tolerations"]));
}

/** The way out when the CPU limit is what the chart passes as `--nthreads`. */
function adviseOnThreads(worker: Node): string | undefined {
  const cpu = scalarValue(nodeAt(worker, "resources", "limits", "cpu"));
  const isOverridden = itemsOf(nodeAt(worker, "extraArgs")).some((item) => textAt(item)?.startsWith("--nthreads"));
  if (!cpu || isOverridden || !isEmpty(nodeAt(worker, "threads_per_worker"))) return undefined;
  return `the chart passes the CPU limit on as --nthreads; set threads_per_worker: ${roundUpCpus(String(cpu))}`;
}

function labelsFor(component: string): Map<string, string> {
  return new Map(Object.entries({ app: "dask", component }));
}

const DEFAULT_REPLICAS = 3;

/** The main group, or one that inherits from it. */
async function readGroup(name: string, at: Span, written: Node, main: Node, context: ReadContext): Promise<void> {
  const worker = withDefaults(written, main);
  for (const { name: setting, key, value } of isEmpty(nodeAt(worker, "resources", "limits"))
    ? entriesOf(written)
    : []) {
    // A copy of the chart's own values says nothing new.
    const isCopy = String(scalarValue(nodeAt(value, "cpu"))) === "1" && stringAt(value, "memory") === "4GiB";
    if (!/^(threads_per_worker|default_resources)$/.test(setting) || isEmpty(value) || isCopy) continue;
    const help = "set resources.limits, or put --nthreads and --memory-limit in extraArgs";
    const message = `${setting} has no effect without resources.limits`;
    report(context, "dask-helm-ignored", { at: key, message, help });
  }
  // A null removes the chart's default, and leaves Kubernetes' own.
  const count = unquoted(nodeAt(isEmpty(nodeAt(written, "replicas")) ? main : written, "replicas"));
  const replicas = readPodCount(count, "replicas", count ? 1 : DEFAULT_REPLICAS, context);
  const extra = nodeAt(worker, "extraArgs");
  const refused = !isEmpty(extra) && !conforms(extra, { type: "list", readBy: "the chart" }, "extraArgs", context);
  const [program, repository, tag] = ["dask_worker", "repository", "tag"].map((key) => nodeAt(worker, "image", key));
  const args = assemble(
    [program ?? "dask-worker", "scheduler:8786", ...listSizeOptions(worker), ...itemsOf(extra)],
    at,
  );
  const image = scalarOf(at, `${repository ? textAt(quoted(repository)) : "dask"}:${tag ? textAt(quoted(tag)) : ""}`);
  const spec = buildPod(worker, at, { image, args });
  const pods = { name, at, spec, replicas, refused, labels: labelsFor("worker") };
  await recordWorkload({ ...pods, surelyWorker: true, threadsHelp: adviseOnThreads(worker) }, context);
}

const WAYS_OUT: ReadonlyMap<string, string> = new Map([
  ["replicas", "to run none of these workers, remove the group"],
  ["extraArgs", 'give the group a list of its own, even a harmless one such as ["--no-dashboard"]'],
  ["env", "give the group a list of its own, with at least one variable"],
  ["resources", "set each limit and request that should differ"],
  ["nodeSelector", "move the selector from worker into the groups that need it"],
  ["tolerations", "move the tolerations from worker into the groups that need them"],
]);

/** The empty values of one of `additional_worker_groups`, which get the main group's in their place. */
function* findInherited(group: Node, worker: Node): Iterable<Problem> {
  const pointAt = (base: Entry | undefined): Problem["related"] =>
    base && [{ at: base.key, message: "inherited from here" }];
  for (const side of ["limits", "requests"]) {
    for (const { name, key, value } of entriesOf(nodeAt(group, "resources", side))) {
      const base = entryAt(worker, "resources", side, name);
      if (!base || isEmpty(base.value) || !isEmpty(value)) continue;
      const [written, inherited] = [scalarValue(value) === 0 ? "0" : "an empty value", clip(textOf(base.value))];
      const message = `Helm takes ${written} for missing, so each pod of this group gets the main group's ${clip(name)}: ${inherited}`;
      const help = isExtended(name) ? 'write "0" in quotes' : "write the amount that this group should have";
      const fix =
        isExtended(name) && textOf(value) === "0" ? replaceWith(value, '"0"', "add quotes", "unsafe") : undefined;
      yield { at: key, message, related: pointAt(base), help, fix };
    }
  }
  for (const { name, key, value } of entriesOf(group)) {
    const [help, base, isCount] = [WAYS_OUT.get(name), entryAt(worker, name), name === "replicas"];
    if (!help || !isEmpty(value) || (isCount && scalarValue(value) === null) || (base ? isEmpty(base.value) : !isCount))
      continue;
    const message = isCount
      ? `Helm takes 0 for missing, so this group gets the main group's replicas: ${scalarValue(base?.value) ?? DEFAULT_REPLICAS}`
      : `Helm takes an empty ${quote(name)} for missing, so this group gets the main group's`;
    yield { at: key, message, related: pointAt(base), help };
  }
}

async function readValues(root: Node, context: ReadContext): Promise<void> {
  checkSettings(root, CHART, context);
  for (const { name, key: at, value } of ["scheduler", "jupyter"].flatMap((part) => entryAt(root, part) ?? [])) {
    const replicas = scalarValue(nodeAt(value, "enabled")) === false ? 0 : 1;
    const spec = buildPod(value, at);
    context.record(POD_SET, { name, at, spec, replicas, labels: labelsFor(name), coordinator: true });
  }
  const [main, groups] = [entryAt(root, "worker"), entryAt(root, "additional_worker_groups")];
  const at = (main ?? groups)?.key ?? root;
  const worker = main?.value ?? mappingOf(at, [], []);
  await readGroup("worker", at, worker, worker, context);
  for (const group of itemsOf(groups?.value).filter(({ kind }) => kind === "mapping")) {
    reportAll(context, "dask-helm-inherited", findInherited(group, worker));
    const name = stringAt(group, "name") || (stringAt(worker, "name") ?? "worker");
    await readGroup(name, nodeAt(group, "name") ?? group, group, worker, context);
  }
}

export const daskChart: ChartReader = { findValues, ownsText: isBrokenValues, read: readValues };
