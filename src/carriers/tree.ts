import { parseDocuments } from "../syntax/document.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import type { Carried } from "./input.js";
import type { ReadContext } from "./reader.js";

/** Yields the plain documents of a JSON or YAML source. */
export function extract(context: ReadContext): Carried[] {
  const input = context.format === "json" ? context.parse(parseDocuments) : context.parse(parseYaml);
  return [input.fault ? { kind: "tree", unreadable: { fault: input.fault } } : { kind: "tree", input }];
}
