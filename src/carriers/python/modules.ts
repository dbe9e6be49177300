// Where the modules that a Python file imports are, if they are in its project.
import { basename, dirname, resolve as resolvePath } from "node:path";
import { type SourceFile, spanOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import type { ReadContext } from "../reader.js";

/** Modules of the standard library that nearly every file imports. A file of such a name in the project is something else. */
const STANDARD =
  /^(__future__|abc|argparse|asyncio|collections|concurrent|contextlib|copy|dataclasses|datetime|enum|functools|inspect|io|itertools|json|logging|math|operator|os|pathlib|pickle|random|re|shlex|shutil|socket|subprocess|sys|tempfile|textwrap|threading|time|traceback|types|typing|unittest|uuid|warnings|weakref)$/;

/** Whether a file is part of an engine's own package, whose relative imports are the engine's API. */
function isInEngine(file: SourceFile, context: ReadContext): boolean {
  const has = (path: string): boolean => context.load(madeWord(path, spanOf(file, 0))) !== undefined;
  for (let folder = dirname(file.absolutePath); basename(folder) !== ""; folder = dirname(folder)) {
    if (
      context.vocabulary.isEngineWord("packages", basename(folder)) &&
      has(`${folder}/__init__.py`) &&
      !has(`${dirname(folder)}/__init__.py`)
    )
      return true;
  }
  return false;
}

/** The file of a module. An absolute name is looked for from the importing file's folder upwards, and under `src`. */
export function findModule(name: string, from: SourceFile, context: ReadContext): SourceFile | undefined {
  const dots = name.search(/[^.]|$/);
  const [root = ""] = name.split(".");
  if (dots > 0 ? isInEngine(from, context) : STANDARD.test(root) || context.vocabulary.isEngineWord("packages", root))
    return undefined;
  const path = name.slice(dots).replaceAll(".", "/");
  for (const start of dots > 0 ? [`./${"../".repeat(dots - 1)}`] : ["", "src/"]) {
    for (const candidate of path ? [`${start}${path}.py`, `${start}${path}/__init__.py`] : [`${start}__init__.py`]) {
      const file = context.load(madeWord(candidate, spanOf(from, 0)));
      if (
        file &&
        file.absolutePath !== from.absolutePath &&
        (dots === 0 || file.absolutePath === resolvePath(dirname(from.absolutePath), candidate))
      )
        return file;
    }
  }
  return undefined;
}
