// Takes a manifest apart into objects, the commands of its containers, and the files in its ConfigMaps.
import { embeddedFile, wordAt } from "../../model/word.js";
import { parseJson } from "../../syntax/json.js";
import { isTemplate } from "../../syntax/template.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { type Duplicate, entriesOf, type Node, nodeAt } from "../../value/node.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { isNodeList } from "./detect.js";
import { isUnrendered, type KubeObject, objectsOf } from "./objects.js";
import { sketchesOf } from "./sketches.js";
import { sourcesOf } from "./workflows.js";
import { WORKLOADS } from "./workloads.js";

/** The entries of ConfigMaps that become files where they are mounted. Only their content says whether they are ours. */
function filesOf(objects: readonly KubeObject[]): Carried[] {
  const entries = objects.flatMap(({ kind, node }) => (kind === "ConfigMap" ? entriesOf(nodeAt(node, "data")) : []));
  return entries.flatMap(({ name, value }): Carried | [] => {
    const format = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase();
    if (!format || value.kind !== "scalar" || typeof value.value !== "string") return [];
    return { kind: "source", file: { ...embeddedFile(wordAt(value.value, value)), name }, format, walked: true };
  });
}

const LONG_TEXT = 1_000_000;

/** A template of a workload that keeps running is left to the chart's values, which say what its workers are. */
function isBatch({ kind }: KubeObject): boolean {
  return !WORKLOADS.has(kind) || /^(Pod|Job|CronJob)$/.test(kind);
}

async function carriedBy(
  documents: readonly Node[],
  duplicates: readonly Duplicate[],
  wanted: readonly InputKind[],
  masked: readonly KubeObject[] = [],
): Promise<Carried[]> {
  const { objects, owned } = objectsOf(documents);
  const isSketched = (object: KubeObject): boolean => masked.length > 0 && isBatch(object) && isUnrendered(object.node);
  const running = [...objects.filter((object) => !isSketched(object)), ...masked.filter(isBatch)];
  const scripts = wanted.includes("script") ? await (await import("./scripts.js")).scriptsOf(running) : [];
  return [
    { kind: "manifest", input: { objects, owned, duplicates, masked } },
    ...scripts.map((input): Carried => ({ kind: "script", input })),
    ...filesOf(objects),
    ...(documents.length > 0 ? objects : masked).flatMap(sourcesOf),
  ];
}

export async function extract(context: ReadContext, wanted: readonly InputKind[]): Promise<Iterable<Carried>> {
  const { text } = context.file;
  if (text.length > LONG_TEXT && isNodeList(text)) {
    const { readNodeList } = await import("./node-list.js");
    return readNodeList(context.file, context.format, (documents, duplicates) =>
      carriedBy(documents, duplicates, wanted),
    );
  }
  const parsed = context.format === "json" ? context.parse(parseJson) : context.parse(parseYaml);
  const masked = wanted.length > 0 && context.format !== "json" ? sketchesOf(context.file, !parsed.fault, context) : [];
  if (!parsed.fault)
    return carriedBy("root" in parsed ? [parsed.root] : parsed.documents, parsed.duplicates, wanted, masked);
  if (masked.length === 0) return [{ kind: "manifest", unreadable: { fault: parsed.fault } }];
  // A marker in braces makes no template of a file for the readers, which would report its syntax.
  const asWritten: Carried[] = isTemplate(context.file)
    ? [{ kind: "manifest", unreadable: { fault: parsed.fault } }]
    : [];
  return [...asWritten, ...(await carriedBy([], [], wanted, masked))];
}
