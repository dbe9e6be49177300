// Runs a kustomization's transformers and replacements, in kustomize's order.
import { embeddedFile, wordAt } from "../../model/word.js";
import { pathAt, sequenceOf, withValue } from "../../syntax/edit.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  numberAt,
  scalarOf,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../value/node.js";
import { parseLayer } from "../stack.js";
import { applyPatch } from "./patches.js";
import {
  describePlace,
  doubt,
  type Gathered,
  identityOf,
  isCalled,
  kindOf,
  type Level,
  loadFrom,
  refuseIfAbsent,
  type Resource,
  selected,
  textIn,
  whyUnread,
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

/** The fields under a key of the `configurations`. */
function listConfigured({ configurations }: Gathered, key: string): FieldSpec[] {
  return configurations.flatMap((one) => fieldSpecsIn(nodeAt(one, key)));
}

/** Changes a field of a resource, if it is of the field's kind. */
function updateField(resource: Resource, { kind, path }: FieldSpec, change: (old: Node) => Node): void {
  if (resource.node && (!kind || kind === kindOf(resource.node))) resource.node = update(resource.node, path, change);
}

/** Changes the value at a path, in each item of the lists on the way. */
function update(node: Node, [name, ...rest]: readonly string[], change: (old: Node) => Node): Node {
  if (name === undefined) return change(node);
  if (node.kind === "sequence")
    return { ...node, items: node.items.map((item) => update(item, [name, ...rest], change)) };
  const entry = entryAt(node, name);
  return (entry && withValue(node, [entry.key], update(entry.value, rest, change))) ?? node;
}

function setNamespace(namespace: Node | undefined, { gathered }: Level): void {
  for (const resource of namespace && textIn(namespace) ? gathered.resources : []) {
    if (!resource.node || !namespace || CLUSTER_SCOPED.test(kindOf(resource.node))) continue;
    resource.former.push(identityOf(resource.node));
    resource.node = withValue(resource.node, pathAt(namespace, "metadata", "namespace"), namespace);
  }
}

/** A name stays where its object states it. */
function rename(prefix: Node | undefined, suffix: Node | undefined, { gathered }: Level): void {
  for (const resource of (prefix ?? suffix) ? gathered.resources : []) {
    if (!resource.node || /^(Namespace|CustomResourceDefinition)$/.test(kindOf(resource.node))) continue;
    resource.former.push(identityOf(resource.node));
    resource.node = update(resource.node, ["metadata", "name"], (old) =>
      scalarOf(old, textIn(prefix) + textIn(old) + textIn(suffix)),
    );
  }
}

/** Only an object's own labels and annotations are set, which are what a patch's target selects by. */
function setMetadata(field: string, pairs: Node | undefined, { gathered }: Level): void {
  for (const resource of gathered.resources)
    for (const { key, name, value } of entriesOf(pairs))
      resource.node &&= withValue(resource.node, pathAt(key, "metadata", field, name), value);
}

/** One item of `replicas`. `listed` are the fields of a transformer that states its own. */
function setReplicas(item: Node | undefined, listed: Node | undefined, level: Level): void {
  const { gathered, file } = level;
  const count = entryAt(item, "count");
  if (!count) return;
  const own = REPLICATED.map((kind) => ({ kind, path: ["spec", "replicas"] }));
  const specs = listed ? fieldSpecsIn(listed) : [...own, ...listConfigured(gathered, "replicas")];
  const named = gathered.resources.filter((one) => isCalled(one, stringAt(item, "name")));
  const kinds = specs.map(({ kind = "" }) => kind);
  if (named.length === 0) refuseIfAbsent(kinds, `the replicas at ${describePlace(count.key)} name no resource`, level);
  const specsOf = ({ node }: Resource): FieldSpec[] =>
    specs.filter(({ kind }) => node && (!kind || kind === kindOf(node)));
  if (named.every((one) => specsOf(one).length === 0))
    doubt(named, `kustomize knows no field for the replicas at ${describePlace(count.key)}, so it refuses them`);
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
function setImage(item: Node | undefined, { gathered, file }: Level): void {
  const [newName, newTag, digest] = ["newName", "newTag", "digest"].map((key) => nodeAt(item, key));
  for (const resource of gathered.resources) {
    const change = (old: Node): Node => {
      const [, name, tag = ""] = /^(.*?)((?::[^/@]*)?(?:@.*)?)$/.exec(textIn(old)) ?? [];
      if (name !== stringAt(item, "name")) return old;
      resource.layers.add(file);
      const version = (newTag ? `:${textIn(newTag)}` : "") + (digest ? `@${textIn(digest)}` : "");
      return scalarOf(newTag ?? digest ?? old, (textIn(newName) || name) + (version || tag));
    };
    resource.node &&= withImages(resource.node, change);
    for (const field of listConfigured(gathered, "images")) updateField(resource, field, change);
  }
}

/** Makes references follow the objects that were renamed. A custom resource's do only if `configurations` lists them. */
export function followNames({ resources, configurations }: Gathered): void {
  const configured = configurations
    .flatMap((one) => itemsOf(nodeAt(one, "nameReference")))
    .flatMap((item) => fieldSpecsIn(nodeAt(item, "fieldSpecs")).map((spec) => [kindOf(item), spec] as const));
  const renamed = resources.filter(({ former }) => former.length > 0);
  for (const [named, field] of renamed.length > 0 ? [...REFERENCES, ...configured] : []) {
    const candidates = renamed.filter(({ node }) => kindOf(node) === named);
    for (const resource of resources) {
      updateField(resource, field, (old) => {
        const meant = candidates.filter(({ former }) => former.some(({ name }) => name === textIn(old)));
        // Of two copies of a base, the one that came the same way.
        const own = meant.find(({ homes }) => homes[1] === resource.homes[1]) ?? meant[0];
        return own ? scalarOf(old, identityOf(own.node).name) : old;
      });
    }
  }
}

interface Field {
  readonly path: readonly (string | number)[];
  readonly value: Node | undefined;
}

/** The fields that `spec.containers.[name=worker].args.1` means. */
function fieldsAt(root: Node | undefined, written: string): Field[] {
  let fields: Field[] = [{ path: [], value: root }];
  for (const [step] of written.matchAll(/\[[^\]]*\]|(?:\\\.|[^.])+/g)) {
    const [, key, wanted] = /^\[([^=]*)=(.*)\]$/.exec(step) ?? [];
    fields = fields.flatMap(({ path, value }): Field[] => {
      if (value?.kind !== "sequence") {
        const name = step.replace(/^\[(.*)\]$/, "$1").replaceAll("\\.", ".");
        return key === undefined && !/^(\d+|\*)$/.test(step)
          ? [{ path: [...path, name], value: nodeAt(value, name) }]
          : [];
      }
      const isMeant = (item: Node, index: number): boolean =>
        key === undefined ? step === "*" || step === String(index) : textIn(key ? nodeAt(item, key) : item) === wanted;
      return value.items.flatMap((item, index) =>
        isMeant(item, index) ? { path: [...path, index], value: item } : [],
      );
    });
  }
  return fields;
}

function findSource(replacement: Node, level: Level): Node | undefined {
  const source = nodeAt(replacement, "source");
  const found = source && selected(source, level.gathered.resources);
  const [resource] = found ?? [];
  if (source && found?.length === 0)
    refuseIfAbsent([kindOf(source)], `the source at ${describePlace(source)} selects no resource`, level);
  if (!resource || resource.doubt) return nodeAt(replacement, "sourceValue");
  const value = fieldsAt(resource.node, textIn(nodeAt(source, "fieldPath")) || "metadata.name")[0]?.value;
  const delimiter = textIn(nodeAt(source, "options", "delimiter"));
  if (!value || !delimiter) return value;
  return scalarOf(value, textIn(value).split(delimiter)[numberAt(source, "options", "index") ?? 0] ?? "");
}

/** A scalar takes the type of the one that it replaces. */
function replaced(old: Node | undefined, value: Node, options: Node | undefined): Node {
  const [delimiter, index] = [textIn(nodeAt(options, "delimiter")), numberAt(options, "index") ?? 0];
  if (value.kind !== "scalar") return value;
  const text = textIn(value);
  const parts = textIn(old)
    .split(delimiter)
    .toSpliced(Math.max(index, 0), index < 0 ? 0 : 1, text);
  if (delimiter) return scalarOf(value, parts.join(delimiter));
  return scalarOf(value, typeof scalarValue(old) !== "string" && /^\d+(\.\d+)?$/.test(text) ? Number(text) : text);
}

function apply(replacement: Node, level: Level): void {
  const { resources } = level.gathered;
  const value =
    findSource(replacement, level) ?? unknownAt(replacement, "its replacement has no source that can be read");
  for (const target of itemsOf(nodeAt(replacement, "targets"))) {
    const [select, options] = [nodeAt(target, "select"), nodeAt(target, "options")];
    const rejected = itemsOf(nodeAt(target, "reject")).flatMap((one) => selected(one, resources) ?? []);
    for (const resource of (select && selected(select, resources)) ?? []) {
      for (const written of rejected.includes(resource) ? [] : itemsOf(nodeAt(target, "fieldPaths"))) {
        for (const { path, value: old } of fieldsAt(resource.node, textIn(written))) {
          if (!old && scalarValue(nodeAt(options, "create")) !== true) continue;
          resource.node = withValue(resource.node, pathAt(written, ...path), replaced(old, value, options));
          resource.layers.add(written.file);
          resource.paths.push(written, value);
        }
      }
    }
  }
}

/** One item of `replacements`, which may name a file of them. */
function applyReplacement(item: Node, level: Level): void {
  const path = textIn(nodeAt(item, "path"));
  if (!path) return apply(item, level);
  const file = loadFrom(level, path);
  const reason = whyUnread(level, path, file);
  if (reason) doubt(level.gathered.resources, reason);
  for (const document of file ? parseLayer(file).documents : [])
    for (const one of document.kind === "sequence" ? document.items : [document]) apply(one, level);
}

type Transformer = (config: Node, level: Level) => void;

const each =
  (key: string, apply: Transformer): Transformer =>
  (config, level) => {
    for (const item of itemsOf(nodeAt(config, key))) apply(item, level);
  };

const affixes: Transformer = (config, level) => rename(nodeAt(config, "prefix"), nodeAt(config, "suffix"), level);

/** Kustomize's own, by the kind that a file under `transformers` gives them. */
const BUILT_IN: ReadonlyMap<string, Transformer> = new Map(
  Object.entries<Transformer>({
    PatchTransformer: applyPatch,
    PatchJson6902Transformer: applyPatch,
    PatchStrategicMergeTransformer(config, level) {
      each("paths", applyPatch)(config, level);
      const inline = nodeAt(config, "patches");
      if (inline) applyPatch(inline, level);
    },
    NamespaceTransformer: (config, level) => setNamespace(nodeAt(config, "metadata", "namespace"), level),
    PrefixTransformer: affixes,
    SuffixTransformer: affixes,
    PrefixSuffixTransformer: affixes,
    LabelTransformer: (config, level) => setMetadata("labels", nodeAt(config, "labels"), level),
    AnnotationsTransformer: (config, level) => setMetadata("annotations", nodeAt(config, "annotations"), level),
    ReplicaCountTransformer: (config, level) =>
      setReplicas(nodeAt(config, "replica"), nodeAt(config, "fieldSpecs"), level),
    ImageTagTransformer: (config, level) => setImage(nodeAt(config, "imageTag"), level),
    ReplacementTransformer: each("replacements", applyReplacement),
  }),
);

function applyListed(item: Node, level: Level): void {
  const path = textIn(item);
  const file = path.includes("\n") ? embeddedFile(wordAt(path, item)) : loadFrom(level, path);
  const reason = whyUnread(level, path, file);
  const unfollowed = `the transformers in ${path} of ${level.file.path} cannot be followed`;
  if (reason) doubt(level.gathered.resources, file ? reason : unfollowed);
  for (const config of file ? parseLayer(file).documents : []) {
    const transformer = stringAt(config, "apiVersion") === "builtin" ? BUILT_IN.get(kindOf(config)) : undefined;
    if (transformer) transformer(config, level);
    else doubt(level.gathered.resources, `the transformer in ${config.file.path} is a plugin, which is not run`);
  }
}

/** Applies a kustomization's fields, in kustomize's order. */
export function transform(root: Node, level: Level): void {
  each("patchesStrategicMerge", applyPatch)(root, level);
  each("patches", applyPatch)(root, level);
  setNamespace(nodeAt(root, "namespace"), level);
  rename(nodeAt(root, "namePrefix"), nodeAt(root, "nameSuffix"), level);
  each("labels", (item) => setMetadata("labels", nodeAt(item, "pairs"), level))(root, level);
  setMetadata("labels", nodeAt(root, "commonLabels"), level);
  setMetadata("annotations", nodeAt(root, "commonAnnotations"), level);
  each("patchesJson6902", applyPatch)(root, level);
  each("replicas", (item) => setReplicas(item, undefined, level))(root, level);
  each("images", setImage)(root, level);
  each("replacements", applyReplacement)(root, level);
  each("transformers", applyListed)(root, level);
}
