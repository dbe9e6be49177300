// The transformers that set fields: names, namespaces, labels, replicas and images.
import { lineOf } from "../../model/source.js";
import { pathAt, sequenceOf, withValue } from "../../syntax/edit.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, scalarOf, stringAt } from "../../value/node.js";
import {
  doubt,
  type Gathered,
  identitiesOf,
  identityOf,
  kindOf,
  type Level,
  type Resource,
  textIn,
} from "./resource.js";

const CLUSTER_SCOPED = /^(Node|Namespace|\w+Class|Cluster\w+|CustomResourceDefinition|PersistentVolume)$/;
const REPLICATED = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"];

/** A field of one kind, or of all. */
interface FieldSpec {
  readonly kind: string | undefined;
  readonly path: readonly string[];
}

/** The references that kustomize knows of itself, by the kind that they name. */
const REFERENCES: readonly (readonly [string, FieldSpec])[] = [
  ...REPLICATED.map(
    (kind) => [kind, { kind: "HorizontalPodAutoscaler", path: ["spec", "scaleTargetRef", "name"] }] as const,
  ),
  ["Service", { kind: "StatefulSet", path: ["spec", "serviceName"] }],
];

function fieldSpecsIn(list: Node | undefined): FieldSpec[] {
  return itemsOf(list).map((item) => ({
    kind: stringAt(item, "kind"),
    path: textIn(nodeAt(item, "path")).replaceAll("[]", "").split("/"),
  }));
}

/** Changes the value at a path, in each item of the lists on the way. */
function update(node: Node, [name, ...rest]: readonly string[], change: (old: Node) => Node): Node {
  if (name === undefined) return change(node);
  if (node.kind === "sequence")
    return sequenceOf(
      node,
      node.items.map((item) => update(item, [name, ...rest], change)),
    );
  const entry = entryAt(node, name);
  return (entry && withValue(node, [entry.key], update(entry.value, rest, change))) ?? node;
}

export function setNamespace(namespace: Node | undefined, { gathered }: Level): void {
  for (const resource of namespace && textIn(namespace) ? gathered.resources : []) {
    if (!resource.node || !namespace || CLUSTER_SCOPED.test(kindOf(resource.node))) continue;
    resource.former.push(identityOf(resource.node));
    resource.node = withValue(resource.node, pathAt(namespace, "metadata", "namespace"), namespace);
  }
}

/** A name stays where its object states it. */
export function rename(prefix: Node | undefined, suffix: Node | undefined, { gathered }: Level): void {
  for (const resource of (prefix ?? suffix) ? gathered.resources : []) {
    if (!resource.node || /^(Namespace|CustomResourceDefinition)$/.test(kindOf(resource.node))) continue;
    resource.former.push(identityOf(resource.node));
    resource.node = update(resource.node, ["metadata", "name"], (old) =>
      scalarOf(old, textIn(prefix) + textIn(old) + textIn(suffix)),
    );
  }
}

/** Only an object's own labels and annotations are set, which are what a patch's target selects by. */
export function setMetadata(key: string, pairs: Node | undefined, { gathered }: Level): void {
  for (const resource of gathered.resources) {
    for (const entry of entriesOf(pairs))
      resource.node &&= withValue(
        resource.node,
        [...pathAt(entry.key, "metadata", key), scalarOf(entry.key, entry.name)],
        entry.value,
      );
  }
}

/** One item of `replicas`. `listed` are the fields of a transformer that states its own. */
export function setReplicas(item: Node | undefined, listed: Node | undefined, { gathered, file }: Level): void {
  const count = entryAt(item, "count");
  if (!count) return;
  const configured = gathered.configurations.flatMap((one) => fieldSpecsIn(nodeAt(one, "replicas")));
  const specs = listed
    ? fieldSpecsIn(listed)
    : [...REPLICATED.map((kind) => ({ kind, path: ["spec", "replicas"] })), ...configured];
  const named = gathered.resources.filter((one) =>
    identitiesOf(one).some(({ name }) => name === stringAt(item, "name")),
  );
  const specsOf = ({ node }: Resource): FieldSpec[] =>
    specs.filter(({ kind }) => node && (!kind || kind === kindOf(node)));
  if (named.every((one) => specsOf(one).length === 0))
    doubt(named, `kustomize knows no field for the replicas at ${file.path}:${lineOf(count.key)}, so it refuses them`);
  for (const resource of named) {
    for (const { path } of specsOf(resource)) {
      const set = (holder: Node): Node =>
        holder.kind === "sequence"
          ? sequenceOf(holder, holder.items.map(set))
          : (withValue(holder, pathAt(count.key, ...path.slice(-1)), count.value) ?? holder);
      resource.node &&= update(resource.node, path.slice(0, -1), set);
      resource.layers.add(file);
      resource.paths.push(count.key);
    }
  }
}

function withImages(node: Node, change: (image: Node) => Node): Node {
  if (node.kind !== "mapping")
    return node.kind !== "sequence" ? node : { ...node, items: node.items.map((item) => withImages(item, change)) };
  const entries = node.entries.map((entry) => ({
    ...entry,
    value: /^(c|initC)ontainers$/.test(entry.name)
      ? update(entry.value, ["image"], change)
      : withImages(entry.value, change),
  }));
  return { ...node, entries };
}

/** One item of `images`. An image's tag says which version of its engine runs. */
export function setImage(item: Node | undefined, { gathered, file }: Level): void {
  const [newName, newTag, digest] = ["newName", "newTag", "digest"].map((key) => nodeAt(item, key));
  const configured = gathered.configurations.flatMap((one) => fieldSpecsIn(nodeAt(one, "images")));
  for (const resource of gathered.resources) {
    const change = (old: Node): Node => {
      const [, name, tag = ""] = /^(.*?)((?::[^/@]*)?(?:@.*)?)$/.exec(textIn(old)) ?? [];
      if (name !== stringAt(item, "name")) return old;
      resource.layers.add(file);
      const version = (newTag ? `:${textIn(newTag)}` : "") + (digest ? `@${textIn(digest)}` : "");
      return scalarOf(newTag ?? digest ?? old, (textIn(newName) || name) + (version || tag));
    };
    resource.node &&= withImages(resource.node, change);
    for (const { kind, path } of configured)
      if (resource.node && (!kind || kind === kindOf(resource.node)))
        resource.node = update(resource.node, path, change);
  }
}

/** Makes references follow the objects that were renamed. A custom resource's do only if `configurations` lists them. */
export function followNames({ resources, configurations }: Gathered): void {
  const configured = configurations
    .flatMap((one) => itemsOf(nodeAt(one, "nameReference")))
    .flatMap((item) => fieldSpecsIn(nodeAt(item, "fieldSpecs")).map((spec) => [kindOf(item), spec] as const));
  const renamed = resources.filter(({ former }) => former.length > 0);
  for (const [named, { kind, path }] of renamed.length > 0 ? [...REFERENCES, ...configured] : []) {
    const candidates = renamed.filter(({ node }) => kindOf(node) === named);
    for (const resource of resources) {
      if (!resource.node || (kind && kind !== kindOf(resource.node))) continue;
      resource.node = update(resource.node, path, (old) => {
        const meant = candidates.filter(({ former }) => former.some(({ name }) => name === textIn(old)));
        // Of two copies of a base, the one that came the same way.
        const own = meant.find(({ homes }) => homes[1] === resource.homes[1]) ?? meant[0];
        return own ? scalarOf(old, identityOf(own.node).name) : old;
      });
    }
  }
}
