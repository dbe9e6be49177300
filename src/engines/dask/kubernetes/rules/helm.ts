// The rules for the values of the chart `dask`.
import { isEmpty } from "../../../../carriers/helm/values.js";
import { isExtended } from "../../../../carriers/kubernetes/amounts.js";
import { replaceWith, type Rule } from "../../../../model/finding.js";
import { textOf } from "../../../../model/source.js";
import { clip, quote } from "../../../../model/wording.js";
import { entriesOf, entryAt, type Node, nodeAt, scalarValue } from "../../../../value/node.js";
import { HELM_GROUP, HELM_WORKER, type HelmGroup, type HelmWorker } from "../topics.js";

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

const WAYS_OUT: ReadonlyMap<string, string> = new Map([
  ["replicas", "to run none of these workers, remove the group"],
  ["extraArgs", 'give the group a list of its own, even a harmless one such as ["--no-dashboard"]'],
  ["env", "give the group a list of its own, with at least one variable"],
  ["resources", "set each limit and request that should differ"],
  ["nodeSelector", "move the selector from worker into the groups that need it"],
  ["tolerations", "move the tolerations from worker into the groups that need them"],
]);

export const helmInherited: Rule<HelmGroup> = {
  id: "dask-helm-inherited",
  on: HELM_GROUP,
  severity: "warning",
  fixable: "unsafe",
  summary: "An empty value in a Helm worker group, which inherits and does not clear",
  explanation:
    "The chart fills each of `additional_worker_groups` from `worker`, and Helm takes 0, null and an empty list for missing. " +
    "So `replicas: 0` starts as many pods as the main group has, `nvidia.com/gpu: 0` keeps its GPU, and `extraArgs: []` keeps the main group's " +
    "`--resources`. Checked against the chart for Dask 2025.11.0.",
  *check({ group, worker, defaultReplicas }) {
    for (const side of ["limits", "requests"]) {
      for (const { name, key, value } of entriesOf(nodeAt(group, "resources", side))) {
        const base = entryAt(worker, "resources", side, name);
        if (!base || isEmpty(base.value) || !isEmpty(value)) continue;
        const [written, inherited] = [scalarValue(value) === 0 ? "0" : "an empty value", clip(textOf(base.value))];
        yield {
          at: key,
          message: `Helm takes ${written} for missing, so each pod of this group gets the main group's ${clip(name)}: ${inherited}`,
          related: [{ at: base.key, message: "inherited from here" }],
          help: isExtended(name) ? 'write "0" in quotes' : "write the amount that this group should have",
          fix:
            isExtended(name) && textOf(value) === "0" ? replaceWith(value, '"0"', "add quotes", "unsafe") : undefined,
        };
      }
    }
    for (const { name, key, value } of entriesOf(group)) {
      const help = WAYS_OUT.get(name);
      if (!help || !isEmpty(value) || (name === "replicas" && scalarValue(value) === null)) continue;
      const base = entryAt(worker, name);
      if (base ? isEmpty(base.value) : name !== "replicas") continue;
      const count = String((base && scalarValue(base.value)) ?? defaultReplicas);
      yield {
        at: key,
        message:
          name === "replicas"
            ? `Helm takes 0 for missing, so this group gets the main group's replicas: ${count}`
            : `Helm takes an empty ${quote(name)} for missing, so this group gets the main group's`,
        related: base && [{ at: base.key, message: "inherited from here" }],
        help,
      };
    }
  },
};
