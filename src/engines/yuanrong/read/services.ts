import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { knownWord, markUnknowns } from "../../../carriers/templates/unknowns.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import { INPUT, report, REQUEST } from "../../../model/fact.js";
import { textOf } from "../../../model/source.js";
import { embeddedFile } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import type { Setting, Table } from "../../../settings/table.js";
import { isPlaceholder, TEMPLATE_REASON, withoutMarkers } from "../../../syntax/template.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";
import { type Demand, makeRequestBody, readDemand } from "../demand.js";
import { ENGINE } from "../detect.js";

const KIND = "yuanrong-services";
const OWN_KIND = /^[ \t-]*kind: *["']?(yrlib|faas|posix-runtime-custom)\b/m;

function isService(node: Node): boolean {
  const functions = entriesOf(nodeAt(node, "functions"));
  if (functions.length === 0 || !entryAt(node, "service")) return false;
  const isSized = ({ value }: Entry): boolean => !!entryAt(value, "cpu") && !!entryAt(value, "memory");
  return OWN_KIND.test(`kind: ${stringAt(node, "kind")}`) || functions.some(isSized);
}

const IN_OPTIONS = "ask for it in the InvokeOptions of each call";

/** Mirrors `std::stol` on the value's text, which is how a quoted number works too. */
function readSize(entry: Entry | undefined, context: ReadContext): Demand["cpu"] {
  if (entry?.value.kind !== "scalar") return entry;
  const { name, value: at } = entry;
  const text = at.plain ? textOf(at) : String(at.value);
  if (isPlaceholder(text)) return { ...entry, value: unknownAt(at, "it is a placeholder") };
  const amount = parseInt(text.replace(/^\./, "0."), 10);
  if (!(amount >= 0 && Number.isFinite(amount))) return entry;
  const [unit, most] = name === "cpu" ? ["millicores", 4000] : ["MB", 16_000];
  const [message, help] =
    amount > most
      ? [
          `a function in a services file may have at most ${most} ${unit}, not ${amount}`,
          `lower it; if the function needs more, ${IN_OPTIONS}`,
        ]
      : [`openYuanrong reads ${quote(text)} as ${amount} ${unit}`, `write a whole number of ${unit}, with no unit`];
  const skipsRange = amount > most || !/^\+?\d+(\.0*)?$/.test(text);
  if (skipsRange) report(context, "yuanrong-service", { at, message, help });
  return { ...entry, value: { ...at, value: amount, plain: false }, skipsRange };
}

/** The loader's `CheckMaxInstance` and its like. It takes a count of 0 or less for the default. */
const COUNT: Setting = {
  type: "integer",
  converts: true,
  also: [0, -1, "0", "-1"],
  tolerated: "the loader rejects or ignores it",
};
const FUNCTION: Table = {
  readBy: "openYuanrong",
  rules: { key: "yuanrong-host-name", other: "yuanrong-service" },
  title: "a function",
  partial: true,
  onUnknown: "ignores",
  fields: {
    cpu: {},
    memory: {},
    minInstance: { ...COUNT, atMost: ["maxInstance"], crossed: "the loader rejects the file" },
    maxInstance: { ...COUNT, most: 1000, default: 100 },
    concurrentNum: { ...COUNT, most: 100 },
  },
};

function readFunction({ name, key: at, value }: Entry, context: ReadContext): void {
  const [cpu, memory] = ["cpu", "memory"].map((kind) => readSize(entryAt(value, kind), context));
  for (const entry of entriesOf(value).filter((one) => /^custom_?resources$/i.test(one.name))) {
    const message = `openYuanrong ignores ${quote(entry.name)} in a services file`;
    if (scalarValue(entry.value) !== null)
      report(context, "yuanrong-service", { at: entry.key, message, help: IN_OPTIONS });
  }
  checkSettings(value, FUNCTION, context);
  const body = makeRequestBody([readDemand({ form: "service", at, cpu, memory, custom: [] }, context)]);
  context.record(REQUEST, { name, at, engine: ENGINE, replicas: 1, independent: true, ...body });
}

/** The items of a services file. A chart's values may hold one as a block of text, which Helm fills in and mounts. */
function findItems(node: Node, context: ReadContext): readonly Node[] {
  if (node.kind === "mapping")
    return node.entries.flatMap(({ value }) => (value.kind === "sequence" ? [] : findItems(value, context)));
  const word = node.kind === "scalar" ? knownWord(node) : undefined;
  if (!word || !OWN_KIND.test(word.text)) return itemsOf(node);
  const documents = markUnknowns(parseYaml(embeddedFile(withoutMarkers(word))).documents);
  context.record(INPUT, documents);
  return documents.flatMap(itemsOf);
}

export function read(context: ReadContext): Outcome {
  const { text } = context.file;
  const yaml = context.parse(parseYaml);
  if (yaml.fault) {
    const isList = /^\s*-/.test(text.replace(/#.*|^---/gm, ""));
    return isList && OWN_KIND.test(text) ? refuse(yaml.fault, KIND, context) : undefined;
  }
  const services = yaml.documents.flatMap((document) => findItems(document, context)).filter(isService);
  if (services.length === 0) return undefined;
  if (/^[ \t]*(cpu|memory): *\{\{/m.test(text)) return { skipped: TEMPLATE_REASON };
  context.record(DUPLICATE_KEYS, yaml.duplicates);
  for (const service of services)
    for (const entry of entriesOf(nodeAt(service, "functions"))) readFunction(entry, context);
  return { kind: KIND };
}
