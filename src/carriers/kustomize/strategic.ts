import { entryOver, sequenceOf } from "../../syntax/edit.js";
import { entriesOf, itemsOf, mappingOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";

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
function mergeList(base: Node | undefined, patch: Node, keys: readonly string[]): Node | undefined {
  const keyOf = (item: Node): unknown =>
    keys.map((key) => scalarValue(nodeAt(item, key))).find((one) => one !== undefined);
  const directive = itemsOf(patch).find((item) => entriesOf(item).length === 1 && stringAt(item, "$patch"));
  if (stringAt(directive, "$patch") === "delete") return undefined;
  const old = stringAt(directive, "$patch") === "replace" ? [] : itemsOf(base);
  const own = itemsOf(patch).filter((item) => item !== directive);
  const [byKey, patched] = [new Map(old.map((item) => [keyOf(item), item])), new Set(own.map(keyOf))];
  const merged = own.flatMap((item) => mergePatch(byKey.get(keyOf(item)), item, true) ?? []);
  return sequenceOf(base ?? patch, [...merged, ...old.filter((item) => !patched.has(keyOf(item)))]);
}

/**
 * A strategic merge; undefined if the patch deletes the value. Kustomize has no schema for a custom resource, so it
 * replaces every list of one.
 */
export function mergePatch(base: Node | undefined, patch: Node, hasSchema: boolean): Node | undefined {
  if (patch.kind !== "mapping") return scalarValue(patch) === null ? undefined : patch;
  const directive = stringAt(patch, "$patch");
  if (directive === "delete") return undefined;
  const under = directive !== "replace" && base?.kind === "mapping" ? base : undefined;
  const entries = new Map(entriesOf(under).map((entry) => [entry.name, entry]));
  for (const entry of patch.entries.filter(({ name }) => !DIRECTIVE.test(name))) {
    const old = entries.get(entry.name);
    const keys = hasSchema && entry.value.kind === "sequence" && MERGE_KEYS.get(entry.name);
    const value = keys ? mergeList(old?.value, entry.value, keys) : mergePatch(old?.value, entry.value, hasSchema);
    if (value) entries.set(entry.name, entryOver(old, entry, value));
    else entries.delete(entry.name);
  }
  return mappingOf(under ?? patch, [...entries.values()], []);
}
