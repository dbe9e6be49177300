import { parseYaml } from "../../syntax/yaml/parse.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { withUnknowns } from "../templates/unknowns.js";

export function extract(context: ReadContext): Carried[] {
  const { documents, duplicates, fault } = context.parse(parseYaml);
  if (fault) return [{ kind: "values", unreadable: { fault } }];
  return withUnknowns(documents.slice(0, 1), context.file).map((document) => ({
    kind: "values",
    input: { document, duplicates },
  }));
}
