// A YARN node's sizes, from yarn-site.xml or from the variables that Hadoop's images write it from.
import type { ScriptInput } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { refuse } from "../../carriers/unreadable.js";
import { GAP, POOL, type Recorder } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { spanIn } from "../../model/word.js";
import { duplicatesAmong } from "../../syntax/duplicates.js";
import { isPlaceholder } from "../../syntax/template.js";
import { type Element, parseXml } from "../../syntax/xml.js";
import { MOST_MIB, PROPERTIES_BY_RESOURCE, PROPERTY_NAMES, YARN_AMOUNT, type YarnAmount } from "./properties.js";

const DEFAULT_MOST_MIB = 8192;
const DEFAULT_LIMIT: Pool["assumedLimit"] = {
  memoryMiB: DEFAULT_MOST_MIB,
  reason: `${MOST_MIB} is not set, and YARN's default of ${DEFAULT_MOST_MIB}`,
};

export interface YarnProperty extends YarnAmount {
  readonly nameAt: Span;
  readonly final?: boolean;
}

export function amountIn(text: string): YarnAmount["amount"] {
  if (/^([-+]?\d+|0x[\da-f]+)$/i.test(text)) return Number(text);
  return isPlaceholder(text) || /^[\W_]|^[A-Z_]+$/.test(text) ? "unknown" : "unusable";
}

function smallestOffer(properties: readonly YarnProperty[]): Offer | undefined {
  const unread = properties.find(({ amount }) => typeof amount !== "number");
  // A node's -1 leaves the figure to hardware detection.
  const stated = properties
    .filter(({ amount }) => Number(amount) >= 0)
    .sort((a, b) => Number(a.amount) - Number(b.amount));
  const least = unread ?? stated[0];
  return least && { amount: least.amount, at: least.nameAt };
}

/** Records a node's sizes, and its pool. With no size stated, it has YARN's default limit. */
function recordNode(
  properties: ReadonlyMap<string, YarnProperty>,
  { name, at, engine }: Pick<Pool, "name" | "at" | "engine">,
  recorder: Recorder,
): void {
  for (const property of properties.values()) recorder.record(YARN_AMOUNT, property);
  const resources = new Map<string, Offer>();
  for (const [resource, names] of PROPERTIES_BY_RESOURCE) {
    const offer = smallestOffer(names.flatMap((name) => properties.get(name) ?? []));
    if (offer) resources.set(resource, offer);
  }
  // The settings describe one node, and not how many there are.
  recorder.record(POOL, {
    name,
    at,
    engine,
    host: "yarn",
    replicas: 1,
    count: "unknown",
    nthreads: null,
    resources,
    assumedLimit: properties.has(MOST_MIB) ? undefined : DEFAULT_LIMIT,
  });
}

const KIND = "yarn-site";

function propertiesIn(root: Element): YarnProperty[] {
  return root.children.flatMap(({ name: tag, children }) => {
    const child = (wanted: string): Element | undefined => children.findLast(({ name }) => name === wanted);
    const [name, value] = [child("name"), child("value")];
    if (tag !== "property" || !name || !value?.text || !PROPERTY_NAMES.includes(name.text)) return [];
    const { text, textAt: at } = value;
    return {
      name: name.text,
      nameAt: name.textAt,
      text,
      at,
      amount: amountIn(text),
      final: child("final")?.text === "true",
    };
  });
}

export async function readSite(engine: string, context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const { root, fault } = await context.parse(parseXml);
  if (fault) {
    if (!file.text.includes("<configuration")) return undefined;
    context.record(GAP, { at: fault.at, engine, host: "yarn", reason: `${file.path} cannot be read` });
    return refuse(fault, KIND, context);
  }
  if (root.name !== "configuration") return undefined;
  const written = propertiesIn(root);
  const properties = new Map<string, YarnProperty>();
  for (const property of written) if (!properties.get(property.name)?.final) properties.set(property.name, property);
  const replaced = written.filter(({ name }) => !properties.get(name)?.final);
  context.record(
    DUPLICATE_KEYS,
    duplicatesAmong(replaced.map(({ name, nameAt, text, at }) => ({ key: name, keyAt: nameAt, text, at }))),
  );
  // Hadoop lets an included file replace what stands before it, and set what this one leaves out.
  const include = root.children.findLast(({ name }) => /(^|:)include$/.test(name));
  const mayChange = (name: string): boolean => {
    const property = properties.get(name);
    return property ? !property.final && property.at.start < (include?.start ?? 0) : name === MOST_MIB;
  };
  if (include && PROPERTY_NAMES.some(mayChange)) {
    const reason = `${file.path} includes another file, which may change its sizes`;
    context.record(GAP, { at: include, engine, host: "yarn", reason });
  }
  // A client's copy names only the resource manager, and says nothing of the nodes.
  const isNode = root.children.some(({ children }) =>
    children.some(({ name, text }) => name === "name" && text.startsWith("yarn.nodemanager.")),
  );
  if (properties.size > 0 || isNode) recordNode(properties, { name: "yarn", at: root, engine }, context);
  return { kind: KIND };
}

/** Apache's image takes YARN-SITE.XML_yarn.a.b-c, and Big Data Europe's YARN_CONF_yarn_a_b___c. */
function propertyName(variable: string): string | undefined {
  if (variable.startsWith("YARN-SITE.XML_")) return variable.slice("YARN-SITE.XML_".length);
  if (!variable.startsWith("YARN_CONF_yarn_")) return undefined;
  return variable.slice("YARN_CONF_".length).replaceAll("___", "-").replaceAll("_", ".");
}

/** A container that runs a node manager. */
export function readContainer(
  { container, commands, environment }: ScriptInput,
  engine: string,
  context: ReadContext,
): Outcome {
  const words = [
    container?.name,
    container?.image?.value,
    ...commands.flatMap(({ args }) => args.map(({ text }) => text)),
  ];
  if (!container || !words.some((word) => /node-?manager/i.test(word ?? ""))) return undefined;
  const all = [...environment.values()].flatMap(({ name: variable, at: nameAt, value }): YarnProperty[] => {
    const name = propertyName(variable);
    return name
      ? [
          {
            name,
            nameAt,
            text: value.text,
            at: spanIn(value),
            amount: value.value ? amountIn(value.value.trim()) : "unknown",
          },
        ]
      : [];
  });
  if (all.length === 0) return undefined;
  const sizes = all.filter(({ name }) => PROPERTY_NAMES.includes(name));
  recordNode(
    new Map(sizes.map((property) => [property.name, property])),
    { name: container.name, at: container.at, engine },
    context,
  );
  return { kind: "script" };
}
