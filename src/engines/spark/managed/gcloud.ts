import { madeWord, unknownWord, type Word } from "../../../model/word.js";
import { readOptions } from "../../../syntax/shell/options.js";
import type { Command } from "../../../syntax/shell/script.js";
import { mappingOf, type Node } from "../../../value/node.js";
import { addDataprocJob, readDataprocCluster } from "./dataproc.js";
import type { Found } from "./found.js";
import { entryFrom, parsePairs } from "./shorthand.js";
import { scalarFrom, sequenceOf, wordIn } from "./tree.js";

const SWITCH = /^--(no-.*|enable-.*|async|quiet|single-node|public-ip-address|shielded-.*|confidential-compute)$/;
const CLUSTER = /^(clusters create|workflow-templates set-managed-cluster)$/;
const JOB = /^((?:jobs|batches) submit|workflow-templates add-job) (pyspark|spark(?:-sql|-r)?)$/;

/** Reads `gcloud dataproc …`. A workflow template's name stands for that of its cluster. */
export function readGcloud({ args, name: { at } }: Command, found: Found): void {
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
  const properties = mappingOf(at, pairs, []);
  const valueOf = (name: string, value: Word): Node => {
    if (name.endsWith("-accelerator")) return mappingOf(value.at, parsePairs(value), []);
    if (!name.endsWith("-machine-types")) return scalarFrom(value);
    const types = parsePairs(value).flatMap((pair) => (pair.name === "rank" ? [] : pair.value));
    return sequenceOf(value.at, types);
  };
  const entries = options.map(({ name, flag, value }) => entryFrom(flag, valueOf(name, value ?? flag)));
  const own = entries.filter(({ name }) => name !== "--properties");
  const node = mappingOf(at, [...own, entryFrom(madeWord("properties", at), properties)], []);
  if (isCluster) {
    readDataprocCluster(node, operand, at, found);
    return;
  }
  const job = {
    name: wordIn(node, "stepid", "batch", "id")?.value,
    at,
    python: kind === "pyspark",
    entryPoint: { file: operand ?? wordIn(node, "jar"), mainClass: wordIn(node, "class")?.value },
    properties,
  };
  const service = group === "batches submit" ? "dataproc-serverless" : "dataproc";
  addDataprocJob(job, service, wordIn(node, "cluster", "workflowtemplate"), found);
}
