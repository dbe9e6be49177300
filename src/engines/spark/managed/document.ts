// Documents for a platform's API. CloudFormation fills parameters into them, and the files of a Databricks bundle make
// one tree, which each target changes.
import { dirname, sep } from "node:path";
import type { ResolveContext } from "../../../carriers/plugin.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS, SYNTAX_FAULT } from "../../../carriers/topics.js";
import { CAVEAT } from "../../../model/caveat.js";
import { type Recorder, UNHEARD } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import type { SourceFile } from "../../../model/source.js";
import { joinWords, madeWord, sliceOf, unknownWord, type Word } from "../../../model/word.js";
import { type Documents, parseDocuments } from "../../../syntax/document.js";
import { decode, listPairs, makeObject, makeRecord, spell } from "../../../syntax/hcl/functions.js";
import { parseJson } from "../../../syntax/json.js";
import { byKeys, mergeAll, type MergePolicy } from "../../../value/merge.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
  unknownAt,
  wordToNode,
} from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import { recordLaunch } from "../read/launch.js";
import { BUNDLE_FILE, type ManagedCluster } from "../topics.js";
import { Found, replaceNodes } from "./fields.js";
import { findIn, readBody } from "./find.js";

/** The function that YAML's `!Name` before a value calls. The parser has dropped it. */
function findTag({ file, start }: Node): string | undefined {
  return /(?:^|[\s[,])!([A-Z]\w+)\s+$/.exec(file.text.slice(Math.max(0, start - 80), start))?.[1];
}

/** Fills in a CloudFormation template's parameters at their defaults. What its other functions give is unknown. */
function withParameters(root: Node, recorder: Recorder): Node {
  return replaceNodes(root, (node) => {
    const [call, ...others] = entriesOf(node);
    const name =
      findTag(node) ?? (others.length === 0 ? /^(?:Ref$|Fn::(\w+))/.exec(call?.name ?? "")?.at(-1) : undefined);
    const reference =
      name === "Ref" ? String(scalarValue(node)) : others.length === 0 ? stringAt(node, "Ref") : undefined;
    const value = reference === undefined ? undefined : nodeAt(root, "Parameters", reference, "Default");
    if (value?.kind === "scalar" && !/^AWS::SSM/.test(stringAt(root, "Parameters", reference ?? "", "Type") ?? "")) {
      recorder.record(CAVEAT, { within: value, effect: "warning", condition: `if ${reference} keeps its default` });
      return value;
    }
    // The text that Sub fills in has placeholders for what is unknown.
    if (name === "Sub" && (call?.value ?? node).kind === "scalar") return call?.value ?? node;
    return (name ?? reference) ? unknownAt(node, "CloudFormation works it out") : undefined;
  });
}

/** Terraform's resources follow the platforms' APIs, but for these names. */
const API_NAMES = new Map([
  ["configurations_json", "configurations"],
  ["step", "steps"],
  ["machine_type", "machine_type_uri"],
  ["override_properties", "properties"],
  ["preemptible_worker_config", "secondary_worker_config"],
  ["spark_config", "spark_job"],
  ["pyspark_config", "pyspark_job"],
]);

function rename(node: Node): Node {
  if (node.kind !== "mapping") return node.kind === "sequence" ? { ...node, items: node.items.map(rename) } : node;
  const pairs = listPairs(node).map(([key, value]) => {
    const name = API_NAMES.get(spell(key).text) ?? spell(key).text;
    return [scalarOf(key, name), name === "configurations" ? decode(value) : rename(value)];
  });
  return makeObject(node, pairs, node.open);
}

/** A resource as the API's object. Any other document stays as it is. */
function fromTerraform(document: Node): Node {
  const [type, values, label] = [stringAt(document, "terraform"), nodeAt(document, "values"), nodeAt(document, "name")];
  if (!type || !values || !label) return document;
  const [body, name] = [rename(values), nodeAt(values, "name") ?? label];
  const emr: Record<string, Node> = type.includes("_instance_")
    ? { instance_role: scalarOf(label, "TASK") }
    : { name, instances: body };
  const added = makeRecord(label, type.includes("emr") ? emr : { cluster_name: name });
  return makeObject(
    label,
    /emr|dataproc|databricks|glue/.test(type) ? [added, body].flatMap((one) => listPairs(one)) : [],
  );
}

const BUNDLE_KEY =
  /^(bundle|include|variables|targets|environments|resources|workspace|artifacts|permissions|presets|run_as|sync|experimental|python|scripts|definitions|custom|x-.*)$/;

function isBundleFile(root: Node): boolean {
  const keys = entriesOf(root).map(({ name }) => name);
  return keys.length > 0 && (nodeAt(root, "bundle") !== undefined || keys.every((key) => BUNDLE_KEY.test(key)));
}

/** The documents that a platform's API or command takes. */
export function read({ documents, duplicates }: Documents, context: ReadContext): Outcome {
  const found = new Found(context);
  let hasClusters = false;
  for (const root of documents) {
    if (context.format !== "json" && isBundleFile(root) && !nodeAt(root, "resources", "Resources")) {
      context.record(BUNDLE_FILE, root);
      // The bundle is put together when all files are read, which is too late to say what its jobs run.
      const own = new Found(UNHEARD);
      findIn(root, own);
      for (const { submission } of own.jobs) recordLaunch(submission, context);
      hasClusters ||= /\b(node_type_id|new_cluster|spark_conf)["']?:/.test(context.file.text.replace(/#.*/g, ""));
    } else findIn(context.file.text.includes("AWS::EMR") ? withParameters(root, context) : fromTerraform(root), found);
  }
  const outcome = found.record("managed-spark");
  if (!outcome && !hasClusters) return undefined;
  const repeated = duplicates.filter(({ lost }) => /^(spark:)?spark\./.test(lost.name));
  context.record(DUPLICATE_KEYS, repeated);
  return outcome ?? { kind: "managed-spark" };
}

/** The body of a request for a Livy session, as a notebook's `%%configure` cell gives it. */
export function readConfigureCell(context: ReadContext): Outcome {
  const [parsed, found] = [context.parse(parseJson), new Found(context)];
  if (parsed.fault) return { skipped: `its %%configure cell is not JSON: ${parsed.fault.message}` };
  if (readBody(parsed.root, found)) context.record(DUPLICATE_KEYS, parsed.duplicates);
  return found.record("livy");
}

const BUNDLE_MERGE: MergePolicy = { lists: () => byKeys("task_key", "job_cluster_key", "label") };

const VARIABLE = /\$\{var\.([\w.-]+)\}/g;
/** Variables can double a value at each step. */
const MOST_FILLED = 10_000;

/** Fills variables in. One with no value here is left as the placeholder that it is. */
function makeFiller(bundle: Node, target: Node | undefined): (node: Node) => Node {
  let left = MOST_FILLED;
  const lookUp = (path: string, depth: number): Node | undefined => {
    const [name = "", ...rest] = path.split(".");
    const own = nodeAt(target, "variables", name);
    if (nodeAt(own, "lookup") || depth > 10 || left-- < 0) return undefined;
    const value = nodeAt(own, "default") ?? own ?? nodeAt(bundle, "variables", name, "default");
    const filled = value && fill(value, depth + 1);
    return rest.length > 0 ? nodeAt(filled, ...rest) : filled;
  };
  const fill = (root: Node, depth: number): Node =>
    replaceNodes(root, (node) => {
      if (node.kind !== "scalar" || typeof node.value !== "string" || !node.value.includes("${var.")) return undefined;
      const word = toWord(node);
      const parts: Word[] = [];
      let from = 0;
      for (const { 0: written, 1: path = "", index } of node.value.matchAll(VARIABLE)) {
        const value = lookUp(path, depth);
        if (written === node.value) return value;
        const isText = value && !("entries" in value || "items" in value) && toWord(value).text.length < 1000;
        parts.push(sliceOf(word, from, index), isText ? toWord(value) : unknownWord(node));
        from = index + written.length;
      }
      return wordToNode(joinWords([...parts, sliceOf(word, from)], "", node));
    });
  return (node) => fill(node, 0);
}

function findRootFile({ file, start, end }: Node, context: ResolveContext): SourceFile | undefined {
  return ["databricks.yml", "databricks.yaml"]
    .map((name) => context.load(madeWord(name, { file, start, end })))
    .find((root) => root && file.absolutePath.startsWith(dirname(root.absolutePath) + sep));
}

/** The files of each bundle, with its root and what that names, whether or not the run has selected them. */
function gatherBundles(context: ResolveContext): Node[][] {
  const [byRoot, roots] = [new Map<string, Node[]>(), new Map<string, SourceFile>()];
  for (const node of context.facts(BUNDLE_FILE)) {
    const root = findRootFile(node, context);
    if (root) roots.set(root.absolutePath, root);
    append(byRoot, (root ?? node.file).absolutePath, node);
  }
  return Array.from(byRoot, ([path, nodes]) => {
    const unread = (file: SourceFile | undefined): readonly Node[] =>
      !file || nodes.some((node) => node.file.absolutePath === file.absolutePath) ? [] : parseDocuments(file).documents;
    const all = [...unread(roots.get(path)), ...nodes];
    const included = all.flatMap((node) => itemsOf(nodeAt(node, "include")));
    return [...all, ...included.flatMap((item) => (item.kind === "scalar" ? unread(context.load(toWord(item))) : []))];
  });
}

function spellCluster({ name, at, groups, driver, layers }: ManagedCluster): string {
  const sizes = [...groups, driver].map((group) => [group?.type?.text, group?.count]);
  const settings = layers.map((layer) => layer.settings.map(({ key, text }) => [key, text]));
  return JSON.stringify([name, at.file.path, at.start, sizes, settings]);
}

/** Each target costs a pass over the whole bundle. */
const MOST_TARGETS = 100;

/** Records the clusters of each target of each bundle. Those that targets have in common are recorded once. */
export function readBundles(context: ResolveContext): void {
  for (const files of gatherBundles(context)) {
    const bundle = mergeAll(files, BUNDLE_MERGE);
    if (!bundle) continue;
    const targets = entriesOf((entryAt(bundle, "targets") ?? entryAt(bundle, "environments"))?.value);
    const excess = targets[MOST_TARGETS];
    if (excess) {
      const message = `the bundle has more than the limit of ${MOST_TARGETS} targets, and the rest were not checked`;
      context.record(SYNTAX_FAULT, { at: excess.key, message, help: "split the bundle", severity: "warning" });
    }
    const each = (targets.length > 0 ? targets.slice(0, MOST_TARGETS) : [undefined]).map((target) => {
      const found = new Found(context);
      const [shared, own] = [bundle, target?.value].map((node) => {
        const resources = nodeAt(node, "resources");
        return resources && makeFiller(bundle, target?.value)(resources);
      });
      const resources = mergeAll([shared, own], BUNDLE_MERGE);
      if (resources) findIn(resources, found);
      return { target: target?.name, found };
    });
    const sharers = new Map<string, string[]>();
    for (const { target = "", found } of each)
      for (const one of found.clusters) append(sharers, spellCluster(one), target);
    const all = new Found(context);
    for (const { target = "", found } of each) {
      for (const cluster of found.clusters) {
        const names = sharers.get(spellCluster(cluster)) ?? [];
        if (names[0] !== target) continue;
        const named =
          names.length < each.length ? { ...cluster, name: `${cluster.name} (${names.join(", ")})` } : cluster;
        all.clusters.push(named);
        for (const job of found.jobs) if (job.cluster === cluster) all.jobs.push({ ...job, cluster: named });
      }
    }
    all.record("managed-spark");
  }
}
