import { embeddedFile, wordAt } from "../../model/word.js";
import { entriesOf, nodeAt } from "../../value/node.js";
import type { Carried } from "../input.js";
import type { KubeObject } from "./objects.js";

/** The entries of ConfigMaps that become files where they are mounted. Only their content says whether they are ours. */
export function filesOf(objects: readonly KubeObject[]): Carried[] {
  const entries = objects.flatMap(({ kind, node }) => (kind === "ConfigMap" ? entriesOf(nodeAt(node, "data")) : []));
  return entries.flatMap(({ name, value }): Carried | [] => {
    const format = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase();
    if (!format || value.kind !== "scalar" || typeof value.value !== "string") return [];
    return { kind: "source", file: { ...embeddedFile(wordAt(value.value, value)), name }, format, walked: true };
  });
}
