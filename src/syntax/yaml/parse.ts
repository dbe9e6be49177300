import type { Problem } from "../../model/finding.js";
import { type SourceFile, spanOf } from "../../model/source.js";
import { attempt, describeCharacter } from "../faults.js";
import type { Node } from "../../value/node.js";
import { compose, type Composed } from "./compose.js";

/** A YAML file. Empty documents are left out. With a `fault`, there are none. */
export interface YamlFile extends Composed {
  readonly fault: Problem | undefined;
}

const NOTHING: YamlFile = {
  documents: [],
  separators: [],
  duplicates: [],
  anchored: new Set<Node>(),
  aliased: new Set<Node>(),
  pyyamlFault: undefined,
  fault: undefined,
};

// eslint-disable-next-line no-control-regex -- these are the characters that YAML forbids
const FORBIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** Reads YAML with scalars typed as PyYAML types them. */
export function parseYaml(file: SourceFile): YamlFile {
  const forbidden = FORBIDDEN.exec(file.text);
  if (forbidden) {
    const at = spanOf(file, forbidden.index, forbidden.index + 1);
    const message = `YAML cannot hold ${describeCharacter(forbidden[0])}`;
    return { ...NOTHING, fault: { at, message, help: "remove it" } };
  }
  const composed = attempt(() => compose(file));
  return "problem" in composed ? { ...NOTHING, fault: composed.problem } : { ...composed, fault: undefined };
}

/** The keys at the left margin, found without parsing: enough to tell whose file it is, even if it is broken. */
export function marginKeys(file: SourceFile): string[] {
  return Array.from(file.text.matchAll(/^["']?([\w$][\w$./-]*)["']?[ \t]*:/gm), (match) => match[1] ?? "");
}
