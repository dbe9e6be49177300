// Runs a kustomization's transformers and replacements in Kustomize's order.
import { embeddedFile, wordAt } from "../../model/word.js";
import { pathAt, withValue } from "../../syntax/edit.js";
import { itemsOf, type Node, nodeAt, numberAt, scalarOf, scalarValue, stringAt, unknownAt } from "../../value/node.js";
import { parseLayer } from "../stack.js";
import { rename, setImage, setMetadata, setNamespace, setReplicas } from "./fields.js";
import { applyPatch } from "./patches.js";
import { doubt, kindOf, type Level, loadFrom, selected, textIn, whyUnread } from "./resource.js";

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

function findSource(replacement: Node, { gathered }: Level): Node | undefined {
  const source = nodeAt(replacement, "source");
  const [resource] = (source && selected(source, gathered.resources)) ?? [];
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
  if (delimiter)
    return scalarOf(
      value,
      textIn(old)
        .split(delimiter)
        .toSpliced(Math.max(index, 0), index < 0 ? 0 : 1, text)
        .join(delimiter),
    );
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
  if (reason)
    doubt(
      level.gathered.resources,
      file ? reason : `the transformers in ${path} of ${level.file.path} cannot be followed`,
    );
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
