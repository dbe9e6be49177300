import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { refuse } from "../../carriers/unreadable.js";
import { GAP } from "../../model/fact.js";
import { duplicatesAmong } from "../../syntax/duplicates.js";
import { type Element, parseXml } from "../../syntax/xml.js";
import { amountIn, recordNode, type YarnProperty } from "./node.js";
import { MOST_MIB, PROPERTY_NAMES } from "./properties.js";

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
