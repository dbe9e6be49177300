// Takes a manifest apart into objects, the commands of its containers, and the files in its ConfigMaps.
import type { Problem } from "../../model/finding.js";
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { embeddedFile, spanIn, type Word } from "../../model/word.js";
import { mover } from "../../syntax/edit.js";
import { parseJson } from "../../syntax/json.js";
import { isTemplate, MARKER, TEMPLATE_REASON } from "../../syntax/template.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { unknownAt, type Duplicate, entriesOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { render } from "../templates/render.js";
import { knownWord, markUnknowns, withUnknowns } from "../templates/unknowns.js";
import { isNodeList } from "./detect.js";
import { collectObjects, isUnrendered, type KubeObject } from "./objects.js";
import { extractSources } from "./workflows.js";
import { WORKLOADS } from "./workloads.js";

/** The objects of an unrendered manifest, each placeholder being unknown. */
interface MaskedObjects {
  readonly objects: readonly KubeObject[];
  /** The template may also leave some of them out, repeat them, or add others. */
  readonly doubtful: boolean;
}

function parseMasked(text: Word, file: SourceFile): readonly Node[] {
  // Lines are left out of the masked text, so a span is placed by its two ends.
  const place = ({ start, end }: Span): Span => {
    const first = spanIn(text, Math.min(start, text.text.length - 1), start + 1).start;
    const last = start + text.text.slice(start, end).trimEnd().length;
    return spanOf(file, first, last > start ? spanIn(text, last - 1, last).end : first);
  };
  return markUnknowns(parseYaml(embeddedFile(text)).documents).map(mover(place));
}

/** `parses` says that the file is YAML as it is written. Only the objects that have markers are then returned. */
function maskObjects(file: SourceFile, parses: boolean): MaskedObjects | undefined {
  const isMarked = isTemplate(file) || (!parses && (file.text.search(MARKER) >= 0 || file.text.includes("${")));
  // A script's own variables are written like placeholders, so these are masked only where YAML cannot hold them.
  for (const withVariables of isMarked ? [false, true] : []) {
    const rendered = render(file, "manifest", [], withVariables);
    const documents = rendered ? parseMasked(rendered.text, file) : [];
    if (!rendered || documents.length === 0) continue;
    const objects = collectObjects(documents).objects.filter(({ node }) => !parses || isUnrendered(node));
    return { objects, doubtful: rendered.doubtful };
  }
  return undefined;
}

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
const MARGIN_DIRECTIVE = /^(\{\{-? *|\{%-? *)(if|range|for|with|end\w*)\b/m;

/** The markers in a ConfigMap, or in an alert, are for whatever reads it. */
function needsMasking({ kind, node }: KubeObject): boolean {
  return !/^(ConfigMap|Secret|PrometheusRule)$/.test(kind) && isUnrendered(node);
}

/** A template of a workload that keeps running is read only once its chart's values are filled in. */
function isReadMasked({ kind, node }: KubeObject): boolean {
  return node.file.layering !== undefined || !WORKLOADS.has(kind) || /^(Pod|Job|CronJob)$/.test(kind);
}

/** A workload with no replicas has some once a script or the project's manual has run `kubectl scale` on it. */
function withScale(object: KubeObject, context: ReadContext): KubeObject {
  const count = nodeAt(object.node, "spec", "replicas");
  const names = (line: string): boolean => line.split(/[\s/"'`]+/).includes(object.name);
  const scales = ({ text }: SourceFile): boolean => !!text.match(/\bscale\b.*/g)?.some(names);
  const script = scalarValue(count) === 0 && context.search("--replicas").find(scales);
  if (!count || !script) return object;
  const replace = (node: Node): Node => {
    if (node === count) return unknownAt(count, `${script.projectPath} scales it`);
    if (node.kind !== "mapping") return node;
    return { ...node, entries: node.entries.map((entry) => ({ ...entry, value: replace(entry.value) })) };
  };
  return { ...object, node: replace(object.node) };
}

async function carriedBy(
  context: ReadContext,
  documents: readonly Node[],
  duplicates: readonly Duplicate[],
  wanted: readonly InputKind[],
  masked: readonly KubeObject[] = [],
): Promise<Carried[]> {
  const { objects: written, owned } = collectObjects(documents);
  const objects = written.map((object) => withScale(object, context));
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
      carriedBy(context, documents, duplicates, wanted),
    );
  }
  const isMasked = wanted.length > 0 && context.format !== "json";
  // No YAML has a directive at its margin, so such a template is parsed only once it is masked.
  const parsed =
    isMasked && MARGIN_DIRECTIVE.test(text)
      ? undefined
      : context.format === "json"
        ? context.parse(parseJson)
        : context.parse(parseYaml);
  if (parsed && !parsed.fault) {
    const documents = withUnknowns("root" in parsed ? [parsed.root] : parsed.documents, context.file);
    const hasMarkers = isMasked && text.search(/[{<$]/) >= 0 && collectObjects(documents).objects.some(needsMasking);
    return carriedBy(
      context,
      documents,
      parsed.duplicates,
      wanted,
      hasMarkers ? maskObjects(context.file, true)?.objects : [],
    );
  }
  const template = isMasked ? maskObjects(context.file, false) : undefined;
  const unrendered = { at: spanOf(context.file, 0), message: TEMPLATE_REASON, help: "render it" };
  const asWritten: Carried = { kind: "manifest", unreadable: { fault: parsed?.fault ?? unrendered } };
  if (!template?.objects.length) return [asWritten];
  return [...(template.doubtful ? [asWritten] : []), ...(await carriedBy(context, [], [], wanted, template.objects))];
}
