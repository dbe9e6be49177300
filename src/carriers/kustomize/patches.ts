// Applies a kustomization's patches, of both kinds.
import { isDeepStrictEqual } from "node:util";
import { inFile, type SourceFile, type Span } from "../../model/source.js";
import { embeddedFile, spanIn, wordAt } from "../../model/word.js";
import { pathAt, sequenceOf, withValue } from "../../syntax/edit.js";
import { byKeys, type ListMerge, merge } from "../../value/merge.js";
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
  toPlain,
} from "../../value/node.js";
import { parseLayer, SECRETS } from "../stack.js";
import {
  describePlace,
  doubt,
  groupOf,
  identityOf,
  isCalled,
  isNamedBy,
  kindOf,
  type Level,
  loadFrom,
  refuseIfAbsent,
  type Resource,
  resourceOf,
  selected,
  textIn,
  whyUnread,
} from "./resource.js";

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
function mergePatch(base: Node | undefined, patch: Node, hasSchema: boolean): Node | undefined {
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

interface Place {
  readonly path: readonly Scalar[];
  readonly parent: Node;
  readonly value: Node | undefined;
}

/** Where a pointer leads; undefined if what would hold the value is not there. */
function follow(root: Node, pointer: Node | undefined): Place | undefined {
  const text = scalarValue(pointer);
  if (!pointer || typeof text !== "string") return undefined;
  const word = wordAt(text, pointer);
  let place: Place = { path: [], parent: root, value: root };
  for (const { index, 0: written } of text.matchAll(/(?<=\/)[^/]*/g)) {
    const { path, value: parent } = place;
    const at = spanIn(word, index, index + written.length);
    if (parent?.kind === "mapping") {
      const name = written.replaceAll("~1", "/").replaceAll("~0", "~");
      place = { path: [...path, scalarOf(at, name)], parent, value: nodeAt(parent, name) };
    } else if (parent?.kind === "sequence" && /^(-|-?\d+)$/.test(written)) {
      const { length } = parent.items;
      const position = written === "-" ? length : Number(written) + (written.startsWith("-") ? length : 0);
      if (position < 0 || position > length) return undefined;
      place = { path: [...path, scalarOf(at, position)], parent, value: parent.items[position] };
    } else return undefined;
  }
  return place.path.length > 0 ? place : undefined;
}

function add(root: Node | undefined, pointer: Node | undefined, value: Node | undefined): Node | undefined {
  const place = root && follow(root, pointer);
  if (!place || !value) return undefined;
  const { path, parent } = place;
  if (parent.kind === "mapping") return withValue(root, path, value);
  const items = itemsOf(parent).toSpliced(Number(path.at(-1)?.value), 0, value);
  const holder = path.slice(0, -1);
  return withValue(root, holder, sequenceOf(parent, items));
}

/** An object after one operation; undefined if kustomize refuses it. */
function applyOperation(root: Node, operation: Node): Node | undefined {
  const [pointer, value] = [nodeAt(operation, "path"), nodeAt(operation, "value")];
  const [place, from] = [follow(root, pointer), follow(root, nodeAt(operation, "from"))];
  switch (stringAt(operation, "op") ?? "") {
    case "add":
      return add(root, pointer, value);
    case "replace":
      // Unlike the RFC, kustomize replaces a key that is not there.
      return place && (place.value ?? place.parent.kind === "mapping")
        ? withValue(root, place.path, value ?? scalarOf(operation, null))
        : undefined;
    case "remove":
      return place?.value && withValue(root, place.path, undefined);
    case "copy":
      // A key that is not there is copied as a null.
      return add(
        root,
        pointer,
        from?.value ?? (from?.parent.kind === "mapping" ? scalarOf(operation, null) : undefined),
      );
    case "move":
      return from && add(withValue(root, from.path, undefined), pointer, from.value);
    case "test":
      return place && isDeepStrictEqual(place.value ? toPlain(place.value) : null, value && toPlain(value))
        ? root
        : undefined;
    default:
      return undefined;
  }
}

const BUILT_IN_GROUP = /^(|apps|batch|autoscaling|policy|extensions|[\w.]+\.k8s\.io)$/;

function change(resource: Resource, node: Node | undefined, by: Span): void {
  const [before, after] = [identityOf(resource.node), identityOf(node)];
  if (before.name !== after.name || before.namespace !== after.namespace) resource.former.push(before);
  resource.node = node;
  resource.layers.add(inFile(by).file);
}

function applyStrategic(resource: Resource, patch: Node, options: Node | undefined, level: Level): void {
  const { node } = resource;
  const hasSchema = level.gathered.hasSchemas ?? BUILT_IN_GROUP.test(groupOf(node).group);
  let merged = mergePatch(node, patch, hasSchema);
  // A patch's own name and kind only say what it is for.
  const kept = [["apiVersion"], ["kind"], ["metadata", "namespace"], ["metadata", "name"]];
  for (const path of textIn(nodeAt(options, "allowNameChange")) === "true" ? kept.slice(0, -1) : kept) {
    const own = entryAt(node, ...path);
    merged &&= withValue(merged, pathAt(own?.key ?? patch, ...path), own?.value);
  }
  change(resource, merged, patch);
}

function applyJson(resource: Resource, operations: Node): void {
  for (const operation of itemsOf(operations)) {
    const node = resource.node && applyOperation(resource.node, operation);
    if (!node) return doubt([resource], `kustomize cannot apply the operation at ${describePlace(operation)}`);
    resource.paths.push(nodeAt(operation, "path") ?? operation);
    change(resource, node, operation);
  }
}

/** What a patch shows of an object that cannot be read, so that its engine learns that there is one. */
function addStandIn(node: Node, reason: string, { gathered, file }: Level): Resource {
  const resource = { ...resourceOf(node, inFile(node).file), doubt: reason };
  resource.homes.push(file);
  gathered.resources.push(resource);
  return resource;
}

function findTargets(target: Node, level: Level): Resource[] {
  const { resources, unread } = level.gathered;
  const found = selected(target, resources);
  if (!found) doubt(resources, `the target at ${describePlace(target)} has a pattern that cannot be followed`);
  const kind = entryAt(target, "kind");
  if (found?.length !== 0 || !unread[0] || !kind) return found ?? [];
  const name = /^[a-z\d-]+$/.test(textIn(nodeAt(target, "name"))) ? nodeAt(target, "name") : undefined;
  const bare = withValue(mappingOf(target, [kind], []), pathAt(target, "metadata", "name"), name) ?? target;
  return [addStandIn(bare, unread[0].reason, level)];
}

function applyDocuments(file: SourceFile, entry: Node, level: Level): void {
  const { resources, unread } = level.gathered;
  const [target, options] = [nodeAt(entry, "target"), nodeAt(entry, "options")];
  for (const patch of parseLayer(file).documents) {
    if (patch.kind === "scalar") continue;
    const targets = target ? findTargets(target, level) : resources.filter((one) => isNamedBy(patch, one));
    for (const resource of targets) {
      if (patch.kind === "sequence") applyJson(resource, patch);
      else applyStrategic(resource, patch, options, level);
    }
    if (target || targets.length > 0) continue;
    const reason =
      unread[0]?.reason ?? `the patch at ${describePlace(patch)} matches no resource, so kustomize refuses it`;
    const isThere = resources.some(
      (one) => kindOf(one.node) === kindOf(patch) && isCalled(one, identityOf(patch).name),
    );
    if (patch.kind === "mapping" && !isThere)
      refuseIfAbsent([kindOf(patch)], `the patch at ${describePlace(patch)} matches no resource`, level);
    const shown = patch.kind === "mapping" && mergePatch(undefined, patch, true);
    if (shown) addStandIn(shown, reason, level);
    else if (patch.kind === "sequence") doubt(resources, `the JSON patch at ${describePlace(patch)} has no target`);
  }
}

/** One item of `patches`, `patchesJson6902` or `patchesStrategicMerge`. The last are paths or texts, with no keys. */
export function applyPatch(entry: Node, level: Level): void {
  const isText = entry.kind === "scalar" && /[\n{]/.test(textIn(entry));
  const inline = isText ? entry : (nodeAt(entry, "patch") ?? nodeAt(entry, "jsonOp"));
  const path = textIn(entry.kind === "scalar" ? entry : nodeAt(entry, "path"));
  const file = inline ? embeddedFile(wordAt(textIn(inline), inline)) : loadFrom(level, path);
  const reason = whyUnread(level, path, file);
  if (file && !reason) {
    if (!inline) level.parts.add(file);
    return applyDocuments(file, entry, level);
  }
  if (!inline && SECRETS.test(path)) return;
  const target = nodeAt(entry, "target");
  const why = inline ? `the patch at ${describePlace(inline)} does not parse` : (reason ?? "");
  const kinds = Array.from(file?.text.matchAll(/^kind: *["']?(\w+)/gm) ?? [], (match) => match[1]);
  const mayBeMeant = ({ node }: Resource): boolean =>
    kinds.length === 0 || kinds.includes(textIn(nodeAt(node, "kind")));
  doubt(target ? findTargets(target, level) : level.gathered.resources.filter(mayBeMeant), why);
}
