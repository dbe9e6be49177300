import type { SourceFile } from "../../../../model/source.js";
import { nearest } from "../../../../model/spelling.js";
import { entriesOf, entryAt, type Node, nodeAt } from "../../../../value/node.js";
import { marginKeys } from "../../../../syntax/yaml/parse.js";

/*
 * Values files do not name their chart, and many charts have a `worker` with `resources`. In those, a CPU limit of
 * `500m` is right, so a file counts only if something in it belongs to Dask's chart.
 */

const ROOT_KEYS =
  "scheduler webUI worker additional_worker_groups jupyter global nameOverride fullnameOverride enabled rbac".split(
    " ",
  );

export const WORKER_KEYS = (
  "name image replicas strategy custom_scheduler_url default_resources threads_per_worker env extraArgs resources " +
  "mounts annotations tolerations affinity nodeSelector securityContext serviceAccountName port portDashboard " +
  "metrics livenessProbe readinessProbe"
).split(" ");

/** Keys that no other chart has. */
const OWN_KEY =
  /\b(threads_per_worker|additional_worker_groups|default_resources|dask_worker|portDashboard|custom_scheduler_url):/;
const HINT = /dask|EXTRA_(PIP|CONDA|APT)_PACKAGES|--(nthreads|nworkers|memory-limit|resources)\b|^(jupyter|webUI):/im;

/** Whether a file that does not parse was meant for the chart. */
export function isBrokenValues(file: SourceFile): boolean {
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
export function valuesIn(document: Node, pointedAt: boolean): Node | undefined {
  const root = (!entryAt(document, "worker") && nodeAt(document, "dask")) || document;
  const worker = nodeAt(root, "worker");
  if (worker?.kind !== "mapping" && !entryAt(root, "additional_worker_groups")) return undefined;
  if (entryAt(root, "kind") || entryAt(root, "resources")) return undefined;
  if (hasOwnKey(root)) return root;
  const fits = hasOnly(root, ROOT_KEYS) && hasOnly(worker, WORKER_KEYS);
  if (!fits || !hasOnly(nodeAt(worker, "resources"), ["limits", "requests", "claims"])) return undefined;
  const { text, path } = document.file;
  if (HINT.test(text) || /dask/i.test(path)) return root;
  // With nothing but the shape to go by, an image that is not Dask's speaks against it.
  const foreign = entryAt(worker, "image") ?? entryAt(root, "scheduler", "image");
  return !foreign && (pointedAt || entryAt(root, "scheduler")) ? root : undefined;
}
