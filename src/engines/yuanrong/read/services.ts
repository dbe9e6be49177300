import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import { REQUEST } from "../../../model/fact.js";
import { textOf } from "../../../model/source.js";
import { checkSettings } from "../../../settings/check.js";
import { isPlaceholder, TEMPLATE_REASON } from "../../../syntax/template.js";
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
import { type ResourceEntry, serviceFault } from "../amounts.js";
import { makeRequestBody, readDemand } from "../demand.js";
import { ENGINE } from "../detect.js";
import { SIZE_KEYS } from "../tables.js";
import { SERVICE_KEY } from "../topics.js";

const KIND = "yuanrong-services";
const OWN_KIND = /^[ \t-]*kind: *["']?(yrlib|faas|posix-runtime-custom)\b/m;

function isService(node: Node): boolean {
  const functions = entriesOf(nodeAt(node, "functions"));
  if (functions.length === 0 || !entryAt(node, "service")) return false;
  const isSized = ({ value }: Entry): boolean => !!entryAt(value, "cpu") && !!entryAt(value, "memory");
  return OWN_KIND.test(`kind: ${stringAt(node, "kind")}`) || functions.some(isSized);
}

/** Mirrors `std::stol` on the value's text, which is how a quoted number works too. */
function hostEntry(entry: Entry | undefined, context: ReadContext): ResourceEntry | undefined {
  if (entry?.value.kind !== "scalar") return entry;
  const { value } = entry;
  const text = value.plain ? textOf(value) : String(value.value);
  if (isPlaceholder(text)) return { ...entry, value: unknownAt(value, "it is a placeholder") };
  const amount = parseInt(text.replace(/^\./, "0."), 10);
  if (!(amount >= 0 && Number.isFinite(amount))) return entry;
  context.record(SERVICE_KEY, { entry, read: { text, amount } });
  const skipsRange = serviceFault(entry.name, { text, amount }) !== undefined;
  return { ...entry, value: { ...value, value: amount, plain: false }, skipsRange };
}

function readFunction({ name, key, value }: Entry, context: ReadContext): void {
  const [cpu, memory] = ["cpu", "memory"].map((kind) => hostEntry(entryAt(value, kind), context));
  for (const entry of entriesOf(value)) {
    if (/^custom_?resources$/i.test(entry.name) && scalarValue(entry.value) !== null) {
      context.record(SERVICE_KEY, { entry });
    }
  }
  checkSettings(
    value,
    { ...SIZE_KEYS, title: "a function", subject: undefined, fields: { cpu: {}, memory: {} } },
    context,
  );
  const reading = readDemand({ form: "service", at: key, cpu, memory, custom: [] }, context);
  context.record(REQUEST, {
    name,
    at: key,
    engine: ENGINE,
    replicas: 1,
    independent: true,
    ...makeRequestBody([reading]),
  });
}

export function read(context: ReadContext): Outcome {
  const { text } = context.file;
  const yaml = context.parse(parseYaml);
  if (yaml.fault) {
    const isList = text
      .replace(/#.*|^---/gm, "")
      .trimStart()
      .startsWith("-");
    return isList && OWN_KIND.test(text) ? refuse(yaml.fault, KIND, context) : undefined;
  }
  const services = yaml.documents.flatMap(itemsOf).filter(isService);
  if (services.length === 0) return undefined;
  if (/^[ \t]*(cpu|memory): *\{\{/m.test(text)) return { skipped: TEMPLATE_REASON };
  context.record(DUPLICATE_KEYS, yaml.duplicates);
  for (const service of services)
    for (const entry of entriesOf(nodeAt(service, "functions"))) readFunction(entry, context);
  return { kind: KIND };
}
