import { embeddedFile, wordAt } from "../../model/word.js";
import { itemsOf, type Node, nodeAt, stringAt } from "../../value/node.js";
import { parseLayer } from "../stack.js";
import { rename, setImage, setMetadata, setNamespace, setReplicas } from "./fields.js";
import { doubt, type Level, loadFrom, textIn, whyUnread } from "./level.js";
import { applyPatch } from "./patches.js";
import { applyReplacement } from "./replacements.js";
import { kindOf } from "./resource.js";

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
