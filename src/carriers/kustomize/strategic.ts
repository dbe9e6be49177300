import { byKeys, type ListMerge, merge } from "../../value/merge.js";
import { entriesOf, itemsOf, type Node, stringAt } from "../../value/node.js";

/** The lists of Kubernetes' own kinds that merge, with the keys by which their items do. */
const MERGE_KEYS: ReadonlyMap<string, readonly string[]> = new Map([
  ...["containers", "initContainers", "env", "volumes", "imagePullSecrets", "resourceClaims", "schedulingGates"].map(
    (list): [string, string[]] => [list, ["name"]],
  ),
  ["volumeMounts", ["mountPath"]],
  ["volumeDevices", ["devicePath"]],
  ["ports", ["containerPort", "port"]],
  ["hostAliases", ["ip"]],
  ["topologySpreadConstraints", ["topologyKey"]],
]);

const DIRECTIVE = /^\$(patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/;

/** The patch's items come first, as kustomize writes them. */
function listMerge(path: readonly string[]): ListMerge {
  const keys = MERGE_KEYS.get(path.at(-1) ?? "");
  return keys ? { ...byKeys(...keys), upperFirst: true } : "replace";
}

/**
 * A strategic merge; undefined if the patch deletes the value. Kustomize has no schema for a custom resource, so it
 * replaces every list of one.
 */
export function mergePatch(base: Node | undefined, patch: Node, hasSchema: boolean): Node | undefined {
  const lists = hasSchema ? listMerge : undefined;
  const effect = (node: Node, path: readonly string[]): "delete" | "replace" | undefined => {
    // A list that merges holds its directive as an item of its own.
    const items = lists && lists(path) !== "replace" ? itemsOf(node) : [];
    const holder = items.find((item) => entriesOf(item).length === 1 && stringAt(item, "$patch")) ?? node;
    const directive = stringAt(holder, "$patch");
    return directive === "delete" || directive === "replace" ? directive : undefined;
  };
  return merge(base, patch, { nulls: "delete", directives: DIRECTIVE, lists, effect });
}
