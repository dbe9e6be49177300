import type { Problem } from "../model/finding.js";
import type { SourceFile } from "../model/source.js";
import type { Duplicate, Node } from "../value/node.js";
import { parseJsonTemplate } from "./json.js";
import { parseYaml } from "./yaml/parse.js";

/** The trees of a JSON or YAML text. With a `fault`, there are none. */
export interface Documents {
  readonly documents: readonly Node[];
  readonly duplicates: readonly Duplicate[];
  readonly fault: Problem | undefined;
}

/** Reads JSON or YAML, whichever the text is. YAML also takes the JSON that has a bare unknown for a value. */
export function parseDocuments(file: SourceFile): Documents {
  const json = /^\s*[{[]/.test(file.text) ? parseJsonTemplate(file) : undefined;
  return json?.root ? { documents: [json.root], duplicates: json.duplicates, fault: undefined } : parseYaml(file);
}
