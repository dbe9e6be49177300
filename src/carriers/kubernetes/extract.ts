import { parseJson } from "../../syntax/json.js";
import { isTemplate } from "../../syntax/template.js";
import type { Duplicate, Node } from "../../value/node.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { filesOf } from "./config-maps.js";
import { isNodeList } from "./detect.js";
import { LAYOUTS } from "./layouts.js";
import { isUnrendered, type KubeObject, objectsOf } from "./objects.js";
import { sketchesOf } from "./sketches.js";
import { sourcesOf } from "./workflows.js";

const LONG_TEXT = 1_000_000;

/** A template of a workload that keeps running is left to the chart's values, which say what its workers are. */
function isBatch({ kind }: KubeObject): boolean {
  return !LAYOUTS.has(kind) || /^(Pod|Job|CronJob)$/.test(kind);
}

async function carriedBy(
  documents: readonly Node[],
  duplicates: readonly Duplicate[],
  wanted: readonly InputKind[],
  sketches: readonly KubeObject[] = [],
): Promise<Carried[]> {
  const { objects, owned } = objectsOf(documents);
  const isSketched = (object: KubeObject): boolean =>
    sketches.length > 0 && isBatch(object) && isUnrendered(object.node);
  const running = [...objects.filter((object) => !isSketched(object)), ...sketches.filter(isBatch)];
  const scripts = wanted.includes("script") ? await (await import("./scripts.js")).scriptsOf(running) : [];
  return [
    { kind: "manifest", input: { objects, owned, duplicates, sketches } },
    ...scripts.map((input): Carried => ({ kind: "script", input })),
    ...filesOf(objects),
    ...(documents.length > 0 ? objects : sketches).flatMap(sourcesOf),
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
  const sketches =
    wanted.length > 0 && context.format !== "json" ? sketchesOf(context.file, !parsed.fault, context) : [];
  if (!parsed.fault)
    return carriedBy("root" in parsed ? [parsed.root] : parsed.documents, parsed.duplicates, wanted, sketches);
  if (sketches.length === 0) return [{ kind: "manifest", unreadable: { fault: parsed.fault } }];
  // A marker in braces makes no template of a file for the readers, which would report its syntax.
  const asWritten: Carried[] = isTemplate(context.file)
    ? [{ kind: "manifest", unreadable: { fault: parsed.fault } }]
    : [];
  return [...asWritten, ...(await carriedBy([], [], wanted, sketches))];
}
