// Takes a manifest apart into objects, the commands of its containers, and the files in its ConfigMaps.
import type { Problem } from "../../model/finding.js";
import { type SourceFile, spanOf } from "../../model/source.js";
import { embeddedFile } from "../../model/word.js";
import { parseJson } from "../../syntax/json.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { type Duplicate, entriesOf, type Node, nodeAt } from "../../value/node.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { knownWord, withUnknowns } from "../templates/unknowns.js";
import { isNodeList } from "./detect.js";
import { collectObjects, isUnrendered, type KubeObject } from "./objects.js";
import { maskObjects } from "./templates.js";
import { extractSources } from "./workflows.js";
import { WORKLOADS } from "./workloads.js";

/** The entries of ConfigMaps that become files where they are mounted. Only their content says whether they are ours. */
function extractFiles(objects: readonly KubeObject[]): Carried[] {
  return objects.flatMap(({ kind, node, name: configMap }) =>
    (kind === "ConfigMap" ? entriesOf(nodeAt(node, "data")) : []).flatMap(({ name, value }): Carried | [] => {
      const format = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase();
      const word = format && knownWord(value);
      return word ? { kind: "source", file: { ...embeddedFile(word), name, configMap }, format, walked: true } : [];
    }),
  );
}

const LONG_TEXT = 1_000_000;

/** A template of a workload that keeps running is read only once its chart's values are filled in. */
function isReadMasked({ kind, node }: KubeObject): boolean {
  return node.file.layering !== undefined || !WORKLOADS.has(kind) || /^(Pod|Job|CronJob)$/.test(kind);
}

async function carriedBy(
  documents: readonly Node[],
  duplicates: readonly Duplicate[],
  wanted: readonly InputKind[],
  masked: readonly KubeObject[] = [],
): Promise<Carried[]> {
  const { objects, owned } = collectObjects(documents);
  const isMasked = (object: KubeObject): boolean =>
    masked.length > 0 && isReadMasked(object) && isUnrendered(object.node);
  const running = [...objects.filter((object) => !isMasked(object)), ...masked.filter(isReadMasked)];
  const scripts = wanted.includes("script") ? await (await import("./scripts.js")).extractScripts(running) : [];
  return [
    { kind: "manifest", input: { objects, owned, duplicates, masked } },
    ...scripts.map((input): Carried => ({ kind: "script", input })),
    ...extractFiles(objects),
    ...(documents.length > 0 ? objects : masked).flatMap(extractSources),
  ];
}

/** A list that is cut off, or run together with another, may well parse. kubectl prints its kind after its items. */
function findBrokenList(file: SourceFile): Problem | undefined {
  const { text } = file;
  const faultAt = (start: number, what: string): Problem => ({
    at: spanOf(file, start),
    message: `the printout was not read: ${what}`,
    help: "print it again with one command, such as kubectl get nodes,pods -A -o json",
  });
  const isJson = /^\{\r?\n +"apiVersion": "v1",\s+"items"/.test(text);
  if (!isJson && !/^apiVersion: v1\s+items:\s+- /.test(text)) return undefined;
  const end = text.search(isJson ? /"kind": "\w*List"/ : /^kind:/m);
  if (end < 0) return faultAt(text.trimEnd().length, "it is cut off");
  const next = /^(---|items:|\{)/m.exec(text.slice(end));
  return next && next[0] !== "---" ? faultAt(end + next.index, "it is run together with another") : undefined;
}

export async function extract(context: ReadContext, wanted: readonly InputKind[]): Promise<Iterable<Carried>> {
  const { text } = context.file;
  const fault = findBrokenList(context.file);
  if (fault) return [{ kind: "manifest", unreadable: { fault } }];
  if (text.length > LONG_TEXT && isNodeList(text)) {
    const { readNodeList } = await import("./node-list.js");
    return readNodeList(context.file, context.format, (documents, duplicates) =>
      carriedBy(documents, duplicates, wanted),
    );
  }
  const parsed = context.format === "json" ? context.parse(parseJson) : context.parse(parseYaml);
  const template =
    wanted.length > 0 && context.format !== "json" ? maskObjects(context.file, !parsed.fault) : undefined;
  if (!parsed.fault) {
    const documents = withUnknowns("root" in parsed ? [parsed.root] : parsed.documents, context.file);
    return carriedBy(documents, parsed.duplicates, wanted, template?.objects);
  }
  const asWritten: Carried = { kind: "manifest", unreadable: { fault: parsed.fault } };
  if (!template?.objects.length) return [asWritten];
  return [...(template.doubtful ? [asWritten] : []), ...(await carriedBy([], [], wanted, template.objects))];
}
