// `replacements` copy a field of one object into others.
import { pathAt, unknownAt, withValue } from "../../syntax/edit.js";
import { itemsOf, type Node, nodeAt, numberAt, scalarOf, scalarValue } from "../../value/node.js";
import { parseLayer } from "../stack.js";
import { doubt, type Level, loadFrom, textIn, whyUnread } from "./level.js";
import { selected } from "./resource.js";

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

function sourceOf(replacement: Node, { gathered }: Level): Node | undefined {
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
  const value = sourceOf(replacement, level) ?? unknownAt(replacement);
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
export function applyReplacement(item: Node, level: Level): void {
  const path = textIn(nodeAt(item, "path"));
  if (!path) return apply(item, level);
  const file = loadFrom(level, path);
  const reason = whyUnread(level, path, file);
  if (reason) doubt(level.gathered.resources, reason);
  for (const document of file ? parseLayer(file).documents : [])
    for (const one of document.kind === "sequence" ? document.items : [document]) apply(one, level);
}
