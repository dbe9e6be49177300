// What the rest of a project does to a value: it sets a variable, or fills a placeholder in.
import { baseName, type SourceFile } from "../model/source.js";
import { mayBeCode } from "../syntax/file-types.js";
import type { StepContext } from "./reader.js";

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

/** Words that mean something as they stand, whatever a script may do to them elsewhere. */
export const KEYWORD = /^(true|false|yes|off|auto|null|none|all|inf|default|unlimited)$/i;

const SAYS_SO = /(^|[_-])(PLACEHOLDER|CHANGE_?ME|REPLACE(_?ME)?|YOUR|TODO|TBD|FIXME)($|[_-])/;

/** The values of a file that say of themselves that they are to be replaced. */
export function selfDeclaredWords({ text }: SourceFile): string[] {
  return [...new Set(text.match(/(?<=[=:][ \t]{0,40}["']?)[A-Z][A-Z\d_]+\b/g))].filter((word) => SAYS_SO.test(word));
}

/** How `sed`, Perl, Bash, m4, Ansible and programs replace WORD. */
const REPLACES = [
  String.raw`\bs([/|#@,:!;~%+])(?:(?!\1)[^\n]){0,80}?WORD(?:(?!\1)[^\n]){0,80}\1`,
  String.raw`\$\{\w+\/\/?WORD\/`,
  String.raw`(?:[rR]eplace\w*|\bg?sub)[( ]\s*r?["'/]\W{0,3}WORD`,
  String.raw`-D ?WORD`,
  String.raw`\bregexp: *\S{0,4}WORD`,
].join("|");

/**
 * Whether a value is a bare word that is there to be replaced: it says so, or another file of the project does it, as
 * `sed s/HEAP/4g/` does. It searches the project, so ask only about a value that would otherwise be a fault.
 */
export function isFilledIn(value: string, file: SourceFile, context: Pick<StepContext, "search">): boolean {
  if (!/^[A-Za-z_][\w-]{2,80}$/.test(value) || KEYWORD.test(value)) return false;
  if (SAYS_SO.test(value)) return true;
  // A unit may follow the word, as in HEAP_SIZEg.
  const word = value.replace(/(?<=[A-Z_])[kmgt]b?$/, "");
  const replaces = new RegExp(REPLACES.replaceAll("WORD", String.raw`(?:\b|(?<=\\b|-D))${word}\b`));
  return context.search(word).some((other) => other.absolutePath !== file.absolutePath && replaces.test(other.text));
}
