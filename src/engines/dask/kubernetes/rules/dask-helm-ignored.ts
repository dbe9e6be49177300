import { isEmpty } from "../../../../carriers/helm/values.js";
import type { Rule } from "../../../../model/finding.js";
import { nearest } from "../../../../model/spelling.js";
import { quote } from "../../../../model/wording.js";
import { entriesOf, entryAt, type Node, nodeAt, scalarValue } from "../../../../value/node.js";
import { WORKER_KEYS } from "../helm/recognise.js";
import { HELM_WORKER, type HelmWorker } from "../topics.js";

/** A copy of the chart's own values says nothing new. */
function isChartDefault(node: Node): boolean {
  return String(scalarValue(nodeAt(node, "cpu"))) === "1" && scalarValue(nodeAt(node, "memory")) === "4GiB";
}

export const helmIgnored: Rule<HelmWorker> = {
  id: "dask-helm-ignored",
  on: HELM_WORKER,
  severity: "warning",
  fixable: "unsafe",
  summary: "A worker setting that the Dask Helm chart does not use",
  explanation:
    "The chart writes `--nthreads` and `--memory-limit` only if `resources.limits` has something in it. Without " +
    "limits, `threads_per_worker` and `default_resources` do nothing, and each worker sizes itself to its whole node. " +
    "Helm also passes over a misspelt key in silence. Checked against the chart for Dask 2025.11.0.",
  *check({ written, merged }) {
    for (const { name, key } of entriesOf(written)) {
      const meant = WORKER_KEYS.includes(name) ? undefined : nearest(name, WORKER_KEYS);
      if (meant) yield { at: key, message: `the chart does not read ${quote(name)}`, help: `write ${meant}` };
    }
    if (!isEmpty(nodeAt(merged, "resources", "limits"))) return;
    for (const name of ["threads_per_worker", "default_resources"]) {
      const entry = entryAt(written, name);
      if (!entry || isEmpty(entry.value) || isChartDefault(entry.value)) continue;
      yield {
        at: entry.key,
        message: `${name} has no effect without resources.limits`,
        help: "set resources.limits, or put --nthreads and --memory-limit in extraArgs",
      };
    }
  },
};
