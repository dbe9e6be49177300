// Hadoop's images write yarn-site.xml from variables as they start.
import type { ScriptInput } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { spanIn } from "../../model/word.js";
import { amountIn, recordNode, type YarnProperty } from "./node.js";
import { PROPERTY_NAMES } from "./properties.js";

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
