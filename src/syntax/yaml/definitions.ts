// Kubernetes' CustomResourceDefinitions are most of the YAML in an operator's repository. They name every key of the
// kinds that they define, and set none, so they are never parsed.
import { holds } from "../clues.js";

const DEFINITION = /^kind:[ \t]*["']?CustomResourceDefinition\b/m;
const DOCUMENT_START = /^(?=---)/m;
/** From `spec:` to the next line that starts at the margin. */
const SPEC = /^spec:[ \t]*\r?$[^]*?(?=\r?\n[^\s#]|(?![^]))/m;

/** Whether every object in a text is a definition. */
export function holdsOnlyDefinitions(text: string): boolean {
  if (!holds(text, "CustomResourceDefinition") || !DEFINITION.test(text)) return false;
  return text.split(DOCUMENT_START).every((one) => DEFINITION.test(one) || !/^[ \t]*(?!---)[^\s#{]/m.test(one));
}

/** The text with each definition's `spec` as one comment of the same length, unless an alias could refer into it. */
export function withoutDefinitions(text: string): string {
  if (!holds(text, "CustomResourceDefinition")) return text;
  const blank = (spec: string): string => (/[:-] &\S/.test(spec) ? spec : "#".repeat(spec.length));
  const documents = text.split(DOCUMENT_START);
  return documents.map((one) => (DEFINITION.test(one) ? one.replace(SPEC, blank) : one)).join("");
}
