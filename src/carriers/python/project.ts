// What a Python program takes from the rest of its project.
import type { Parser } from "web-tree-sitter";
import { CAVEAT } from "../../model/caveat.js";
import { memoized } from "../../model/lists.js";
import { type SourceFile } from "../../model/source.js";
import { SUPPRESSION } from "../../model/suppression.js";
import { wordFinder } from "../../syntax/clues.js";
import { translatePython } from "../../syntax/python/translate.js";
import { suppressionsIn } from "../../syntax/suppressions.js";
import type { Host } from "../../value/evaluator/state.js";
import { PYTHON_LIBRARY } from "../../value/python/library.js";
import type { ReadContext } from "../reader.js";
import { isSetInProject } from "../variables.js";
import { findModule } from "./modules.js";

export function pythonHost(context: ReadContext, parser: Parser, words: readonly (RegExp | undefined)[]): Host {
  const modules = memoized((from: SourceFile) =>
    memoized((path: string) => ({ file: findModule(path, from, context) })),
  );
  const assumed = new Set<string>();
  const { launch } = context;
  const search = (text: string): SourceFile[] => context.search(text).filter(({ path }) => !launch?.others.has(path));
  return {
    launch: launch && {
      arguments: launch.args,
      environment: new Map(Array.from(launch.environment, ([name, { value }]) => [name, value])),
    },
    library: PYTHON_LIBRARY,
    isEngine: (name) => context.vocabulary.isEngineWord("packages", name),
    isWanted: wordFinder(words, "python"),
    wantsAll: words.includes(undefined),
    findModule: (path, from) => modules(from)(path).file,
    translate(file) {
      for (const suppression of suppressionsIn(file)) context.record(SUPPRESSION, suppression);
      return translatePython(parser, file);
    },
    sets: memoized((variable: string) => isSetInProject(variable, search)),
    assumeUnset(variable, within) {
      const key = `${within.file.path}:${within.start}:${within.end}`;
      if (!assumed.has(key))
        context.record(CAVEAT, { within, effect: "warning", condition: `if ${variable} is not set` });
      assumed.add(key);
    },
  };
}
