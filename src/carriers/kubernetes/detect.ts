import { LIMITS } from "../../model/limits.js";
import { holds } from "../../syntax/clues.js";

/** Matches a text that names one of some kinds, so that a reader can tell its files without parsing them. */
export function kindPattern(kinds: Iterable<string>): RegExp {
  return new RegExp(String.raw`kind(?<!\wkind)["']?[ \t]*:[ \t]*["']?(?:${[...kinds].join("|")})\b`);
}

const CONFIG_MAP = kindPattern(["ConfigMap"]);

/** Whether a text may have a ConfigMap with an entry that is named like a file, or a workflow with a Python script. */
export function mayHoldFiles(text: string): boolean {
  if (holds(text, "argoproj.io/") && holds(text, "python")) return true;
  return (
    holds(text, "ConfigMap") &&
    CONFIG_MAP.test(text) &&
    /\.(conf|properties|cfg|ya?ml|json|toml|xml|sh|py)["']?[ \t]*:/.test(text)
  );
}

/** Whether the first object in a text, or the first item of its list, is a Node, or a Pod in a list. */
export function isNodeList(text: string): boolean {
  const kind = /\bkind["']?[ \t]*:[ \t]*["']?(?!List\b)(\w+)/.exec(text.slice(0, 20_000))?.[1];
  return (
    kind === "Node" ||
    kind === "NodeList" ||
    kind === "PodList" ||
    (kind === "Pod" && /\bitems"?:/.test(text.slice(0, 100)))
  );
}

const KEPT = "{kind, metadata: (.metadata | {name, labels}), spec, status: (.status | {allocatable})}";

export const TRIM_NODES = `keep only what bears on pods: kubectl get nodes -o json | jq '.items[] |= ${KEPT}' > nodes.json`;

export const TOO_MANY_NODES = {
  message: `the nodes were not read: the list is larger than the limit of ${LIMITS.nodeListBytes / 1e6} MB`,
  help: TRIM_NODES,
};
