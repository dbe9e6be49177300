// YAML in all its forms, through the `yaml` package. The build puts this in a file that loads on first use.
import type { Problem } from "../../model/finding.js";
import type { SourceFile } from "../../model/source.js";
import { attempt } from "../faults.js";
import { compose, type Composed } from "./compose.js";
import { tabProblem, tokenise } from "./tokens.js";

function read(file: SourceFile, looseIndent: boolean): Composed {
  const { tokens, tab } = tokenise(file, looseIndent);
  const composed = compose(file, tokens);
  return { ...composed, pyyamlFault: tab ?? composed.pyyamlFault };
}

export default function parseInFull(file: SourceFile): Composed | { readonly fault: Problem } {
  const strict = attempt(() => read(file, false));
  if (!("problem" in strict)) return strict;
  const loose = attempt(() => read(file, true));
  if (!("problem" in loose)) return loose;
  // A tab in the indentation derails the parser, which then blames something else.
  const tab = /^ *\t/m.exec(file.text.slice(0, strict.problem.at.end + 1));
  return { fault: tab ? tabProblem(file, tab.index + tab[0].length - 1) : strict.problem };
}
