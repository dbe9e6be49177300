// The platforms' commands, read as the requests that they send, and the shorthands in which they write values.
import type { ScriptInput } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { filesWrittenBy } from "../../../carriers/written-files.js";
import { LIMITS } from "../../../model/limits.js";
import type { Span } from "../../../model/source.js";
import {
  embeddedFile,
  madeWord,
  sliceOf,
  spanIn,
  splitAssignment,
  unknownWord,
  type Word,
} from "../../../model/word.js";
import { parseDocuments } from "../../../syntax/document.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { readOptions } from "../../../syntax/shell/options.js";
import type { Command } from "../../../syntax/shell/script.js";
import { entriesOf, type Mapping, mappingOf, type Node, scalarOf, unknownAt, wordToNode } from "../../../value/node.js";
import { SIZES_NOTHING } from "../conf/setting.js";
import { PLATFORM_KEY } from "../detect.js";
import { addDataprocJob, readDataprocCluster } from "./dataproc.js";
import { Found, wordIn } from "./fields.js";
import { findIn } from "./find.js";

type Pair = readonly [key: Word, value: Node];

/** A mapping that a command spells out. A key that cannot be read leaves it open. */
function toMapping(at: Span, pairs: readonly Pair[]): Mapping {
  const entries = pairs.flatMap(([key, value]) =>
    key.value === undefined ? [] : { name: key.value, key: scalarOf(spanIn(key), key.value), value },
  );
  const [unread] = pairs.find(([key]) => key.value === undefined && !SIZES_NOTHING.test(key.text)) ?? [];
  return { ...mappingOf(at, entries, []), open: unread && unknownAt(unread.at, "it is filled in at run time") };
}

/** The AWS CLI's shorthand: `Name=etl,Args=[--conf,a=b],Properties={k=v}`. Undefined if a word is not in it. */
export function parseShorthand(word: Word): Node | undefined {
  const { text } = word;
  let at = 0;
  const take = (pattern: RegExp): Word | undefined => {
    pattern.lastIndex = at;
    const [whole, ...groups] = pattern.exec(text) ?? [];
    if (whole === undefined) return undefined;
    const inner = groups.find((group) => group !== undefined) ?? whole;
    const start = at + Math.max(0, whole.indexOf(inner));
    at += whole.length;
    return sliceOf(word, start, start + inner.length);
  };
  const value = (depth: number): Node | undefined => {
    if (depth > LIMITS.depth) return undefined;
    if (take(/\s*\{/y)) {
      const mapping = pairs(depth + 1);
      return take(/\s*\}/y) && mapping;
    }
    if (!take(/\s*\[/y)) {
      const found = take(/\s*"([^"]*)"\s*|\s*'([^']*)'\s*/y) ?? take(/\s*((?:\\,|\{\{[^{}]*\}\}|[^,\]}])*)/y);
      return found && wordToNode(sliceOf(found, 0, found.text.trimEnd().length));
    }
    const items: Node[] = [];
    while (!take(/\s*\]/y)) {
      const item = items.length === 0 || take(/\s*,/y) ? value(depth + 1) : undefined;
      if (!item) return undefined;
      items.push(item);
    }
    return sequenceOf(word.at, items);
  };
  const pairs = (depth: number): Node | undefined => {
    const written: { name: Word; values: Node[] }[] = [];
    do {
      const name = take(/\s*([\w.:/#-]+)\s*=/y);
      if (name) written.push({ name, values: [] });
      const [last, one] = [written.at(-1), value(depth)];
      if (!last || !one) return undefined;
      // Values with no name make a list with the one before them.
      last.values.push(one);
    } while (take(/\s*,/y));
    const oneOrAll = (values: readonly Node[]): Node =>
      (values.length === 1 && values[0]) || sequenceOf(word.at, values);
    return toMapping(
      word.at,
      written.map(({ name, values }) => [name, oneOrAll(values)]),
    );
  };
  const root = pairs(0);
  return text.slice(at).trim() === "" ? root : undefined;
}

/** The pairs of gcloud's `a=1,b=2`, where a leading `^#^` chooses another separator. An unknown part is its own key. */
function parsePairs(word: Word): Pair[] {
  const [head = "", separator = ","] = /^\^([^^]+)\^/.exec(word.text) ?? [];
  let start = head.length;
  return word.text
    .slice(start)
    .split(separator)
    .flatMap((part): Pair[] => {
      const item = sliceOf(word, start + part.length - part.trimStart().length, start + part.trimEnd().length);
      start += part.length + separator.length;
      const pair = part.trim() === "" ? undefined : splitAssignment(item);
      if (pair) return [[pair.name, wordToNode(pair.value)]];
      return item.value === undefined ? [[item, wordToNode(item)]] : [];
    });
}

/** Gives the JSON in a word, or in the file that it names after `file://` or `@`. */
type DocumentReader = (word: Word) => Node | undefined;

const STRUCTURED =
  /^--(instance-(groups|fleets?)|configurations|steps|job-driver|configuration-overrides|runtime-configuration|managed-scaling-policy|(initial|maximum)-capacity|cli-input-(json|yaml))$/;
const SUBCOMMAND = /^(create-(cluster|application)|add-(steps|instance-(groups|fleet))|start-job-run)$/;

/** Reads `aws emr…` as the request that it sends: each option is a field, and takes the words up to the next. */
function readAws({ args, name, at }: Command, documentIn: DocumentReader, found: Found): void {
  const start = args.findIndex(({ text }) => /^emr(-containers|-serverless)?$/.test(text));
  const subcommand = args[start + 1];
  if (start < 0 || !subcommand || !SUBCOMMAND.test(subcommand.text)) return;
  const options: { flag: Word; values: Word[] }[] = [];
  for (const word of args.slice(start + 2)) {
    const pair = splitAssignment(word);
    if (!word.text.startsWith("--")) options.at(-1)?.values.push(word);
    else options.push(pair ? { flag: pair.name, values: [pair.value] } : { flag: word, values: [] });
  }
  const structure = (word: Word): Node => documentIn(word) ?? parseShorthand(word) ?? wordToNode(unknownWord(word.at));
  const pairs = options.flatMap(({ flag, values }): Pair[] => {
    const nodes = values.map(STRUCTURED.test(flag.text) ? structure : wordToNode);
    const [first] = nodes;
    if (flag.text.startsWith("--cli-input-")) return [];
    const isList = nodes.length > 1 && STRUCTURED.test(flag.text);
    return first ? [[flag, isList ? sequenceOf(flag.at, nodes) : first]] : [];
  });
  // Options win over the fields of an input file, and the first entry of a name is the one that is read.
  const input = options.filter(({ flag }) => flag.text.startsWith("--cli-input-")).flatMap(({ values }) => values);
  const isCluster = subcommand.text === "create-cluster";
  const release: Pair[] = isCluster ? [[madeWord("releaselabel", name.at), wordToNode(unknownWord(name.at))]] : [];
  const request = toMapping(at, pairs);
  const rest = [...input.map(structure), toMapping(at, release)].flatMap(entriesOf);
  findIn({ ...request, entries: [...request.entries, ...rest] }, found);
}

const SWITCH = /^--(no-.*|enable-.*|async|quiet|single-node|public-ip-address|shielded-.*|confidential-compute)$/;
const CLUSTER = /^(clusters create|workflow-templates set-managed-cluster)$/;
const JOB = /^((?:jobs|batches) submit|workflow-templates add-job) (pyspark|spark(?:-sql|-r)?)$/;

/** Reads `gcloud dataproc …`. A workflow template's name stands for that of its cluster. */
function readGcloud({ args, name: { at } }: Command, found: Found): void {
  // What follows `--` is the job's own.
  const end = args.findIndex(({ text }) => text === "--");
  const takesValue = (name: string, next: Word | undefined): boolean =>
    !SWITCH.test(name) && !next?.text.startsWith("--");
  const { options, operands, unknown } = readOptions(end < 0 ? args : args.slice(0, end), { takesValue });
  const words = operands.slice(operands.findIndex(({ text }) => text === "dataproc") + 1);
  const path = (length: number): string =>
    words
      .slice(0, length)
      .map(({ text }) => text)
      .join(" ");
  const [isCluster, [, group, kind]] = [CLUSTER.test(path(2)), JOB.exec(path(3)) ?? []];
  if (words.length === operands.length || (!isCluster && !group)) return;

  // A lone unquoted variable, where the name or the file is missing, is that.
  const length = isCluster ? 2 : 3;
  const needsOperand = !words[length] && (isCluster || kind === "pyspark");
  const [operand, ...unread] = needsOperand
    ? unknown.map(({ word }) => word)
    : [words[length], ...unknown.map(({ word }) => word)];
  const files = options.filter(({ name }) => name === "--flags-file" || name === "--properties-file");
  const open = [...unread, ...files.map(({ flag }) => flag)].flatMap((word) => (word ? unknownWord(word.at) : []));
  const lists = options.flatMap(({ name, value }) => (name === "--properties" && value ? value : []));
  const pairs = [...(isCluster ? lists : lists.slice(-1)), ...open].flatMap(parsePairs);
  const properties = toMapping(at, pairs);
  const valueOf = (name: string, value: Word): Node => {
    if (name.endsWith("-accelerator")) return toMapping(value.at, parsePairs(value));
    if (!name.endsWith("-machine-types")) return wordToNode(value);
    const types = parsePairs(value).flatMap(([key, type]) => (key.text === "rank" ? [] : type));
    return sequenceOf(value.at, types);
  };
  const own = options.filter(({ name }) => name !== "--properties");
  const fields = own.map(({ name, flag, value }): Pair => [flag, valueOf(name, value ?? flag)]);
  const node = toMapping(at, [...fields, [madeWord("properties", at), properties]]);
  if (isCluster) {
    readDataprocCluster(node, operand, at, found);
    return;
  }
  const job = {
    name: wordIn(node, "stepid", "batch", "id")?.value,
    at,
    python: kind === "pyspark",
    file: operand ?? wordIn(node, "jar"),
    mainClass: wordIn(node, "class"),
    args: end < 0 ? [] : args.slice(end + 1),
    properties,
  };
  const service = group === "batches submit" ? "dataproc-serverless" : "dataproc";
  addDataprocJob(job, service, wordIn(node, "cluster", "workflowtemplate"), found);
}

export function read({ commands }: ScriptInput, context: ReadContext): Outcome {
  const found = new Found(context);
  const written = filesWrittenBy(commands).flatMap((one) => (one.kind === "source" ? one.file : []));
  const documentIn: DocumentReader = (word) => {
    const prefix = /^(file:\/\/|@)/.exec(word.text)?.[0];
    if (!prefix) return /^\s*[{[]/.test(word.text) ? parseDocuments(embeddedFile(word)).documents[0] : undefined;
    const path = sliceOf(word, prefix.length);
    const own = written.filter(({ name }) => name === path.text.replace(/.*\//, ""));
    const file = own.length > 0 ? own.length === 1 && own[0] : context.load(path);
    if (file) found.parts.push(file);
    return file ? parseDocuments(file).documents[0] : undefined;
  };
  const seen = new Set<string | undefined>();
  for (const command of commands) {
    const { program, args, input } = command;
    if (program === "aws") readAws(command, documentIn, found);
    else if (program === "gcloud") readGcloud(command, found);
    else {
      // JSON for the API, as `databricks` and `curl` take it. A here-document that becomes a file is read as one.
      const isFile = written.some(({ text }) => text === input?.text);
      for (const word of isFile ? [] : [...args, ...(input ? [input] : [])]) {
        const value = (word.text.startsWith("--") && splitAssignment(word)?.value) || word;
        const node = PLATFORM_KEY.test(value.text) && !value.text.startsWith("@") ? documentIn(value) : undefined;
        // A text that passes through a variable comes again in each command that gets it.
        const place = node && `${spanIn(value, 0, 1).start} ${value.text.trim()}`;
        if (node && !seen.has(place)) findIn(node, found);
        seen.add(place);
      }
    }
  }
  return found.record("script");
}
