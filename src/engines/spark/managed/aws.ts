import { madeWord, splitAssignment, unknownWord, type Word } from "../../../model/word.js";
import type { Command } from "../../../syntax/shell/script.js";
import { entriesOf, type Entry, mappingOf, type Node } from "../../../value/node.js";
import { findIn } from "./find.js";
import type { Found } from "./found.js";
import { entryFrom, parseShorthand } from "./shorthand.js";
import { scalarFrom, sequenceOf } from "./tree.js";

/** Gives the JSON in a word, or in the file that it names after `file://` or `@`. */
export type DocumentReader = (word: Word) => Node | undefined;

const STRUCTURED =
  /^--(instance-(groups|fleets?)|configurations|steps|job-driver|configuration-overrides|runtime-configuration|cli-input-(json|yaml))$/;
const SUBCOMMAND = /^(create-(cluster|application)|add-(steps|instance-(groups|fleet))|start-job-run)$/;

/** Reads `aws emr…` as the request that it sends: each option is a field, and takes the words up to the next. */
export function readAws({ args, name, at }: Command, documentIn: DocumentReader, found: Found): void {
  const start = args.findIndex(({ text }) => /^emr(-containers|-serverless)?$/.test(text));
  const subcommand = args[start + 1];
  if (start < 0 || !subcommand || !SUBCOMMAND.test(subcommand.text)) return;
  const options: { flag: Word; values: Word[] }[] = [];
  for (const word of args.slice(start + 2)) {
    const pair = splitAssignment(word);
    if (!word.text.startsWith("--")) options.at(-1)?.values.push(word);
    else options.push(pair ? { flag: pair.name, values: [pair.value] } : { flag: word, values: [] });
  }
  const structure = (word: Word): Node => documentIn(word) ?? parseShorthand(word) ?? scalarFrom(unknownWord(word.at));
  const entries = options.flatMap(({ flag, values }): readonly Entry[] => {
    const nodes = values.map(STRUCTURED.test(flag.text) ? structure : scalarFrom);
    const [first] = nodes;
    if (flag.text.startsWith("--cli-input-")) return [];
    const isList = nodes.length > 1 && STRUCTURED.test(flag.text);
    return first ? [entryFrom(flag, isList ? sequenceOf(flag.at, nodes) : first)] : [];
  });
  // Options win over the fields of an input file, and the first entry of a name is the one that is read.
  const input = options.filter(({ flag }) => flag.text.startsWith("--cli-input-")).flatMap(({ values }) => values);
  const isCluster = subcommand.text === "create-cluster";
  const release = isCluster ? [entryFrom(madeWord("releaselabel", name.at), scalarFrom(unknownWord(name.at)))] : [];
  findIn(mappingOf(at, [...entries, ...input.map(structure).flatMap(entriesOf), ...release], []), found);
}
