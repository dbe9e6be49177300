import { baseName, type SourceFile } from "../model/source.js";
import { mayBeCode } from "../syntax/file-types.js";

/** The ways of setting NAME: in shells and `.env` files, in Dockerfiles and other shells, and as a key or a list's item. */
const IN_CONFIG = String.raw`(?<![\w$.{])NAME[ \t]*[?:+]?=(?!=|[ \t]*["']?\$\{NAME:?[-=])|\b(?:ENV|ARG|setenv|read(?: -\w+)*|for|name["']?:)[ \t]+["']?NAME\b|(?<![\w$.]|\$\{)NAME["']?[ \t]*:(?!-)`;
/** In a program, a bare `NAME = …` is only a variable of its own. A notebook's JSON escapes the quotes. */
const IN_PROGRAM = String.raw`["']NAME\\?["'][ \t]*(?::|\][ \t]*=(?!=))|(?:setdefault|putenv|[sS]et\w*[eE]nv\w*|put)\([ \t]*\\?["']NAME\\?["']|env[ \t]+NAME\b|(?<![\w.])(?<!^[ \t]*"?|\\n)NAME=(?!=)|^[ \t"]*NAME=(?!=|[\w(]*os\.|[\w(]*(?:environ|getenv))`;
const PROGRAM = /\.(py|ipynb|scala|java|cc|cpp)$/;

function* linesHolding(text: string, word: string): Iterable<string> {
  for (let at = text.indexOf(word); at >= 0;) {
    const end = text.indexOf("\n", at) + 1 || text.length;
    yield text.slice(text.lastIndexOf("\n", at) + 1, end);
    at = text.indexOf(word, end);
  }
}

/**
 * Whether any code or config of the project may set an environment variable. If none does, its default holds.
 * What matches `ignored` does not count.
 */
export function isSetInProject(
  name: string,
  search: (text: string) => readonly SourceFile[],
  ignored?: RegExp,
): boolean {
  if (!/^\w+$/.test(name)) return true;
  return search(name).some((file) => {
    if (!mayBeCode(baseName(file))) return false;
    const sets = new RegExp((PROGRAM.test(file.path) ? IN_PROGRAM : IN_CONFIG).replaceAll("NAME", name), "m");
    const lines = [...linesHolding(file.text, name)].filter((line) => !/^[ \t]*#(?!SBATCH|PBS|BSUB|\$)/.test(line));
    return sets.test(ignored ? lines.join("").replace(ignored, "") : lines.join(""));
  });
}
