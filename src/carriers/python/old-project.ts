// What a Python program takes from the rest of its project.
import { dirname, resolve as resolvePath } from "node:path";
import { CAVEAT } from "../../model/caveat.js";
import { memoized } from "../../model/lists.js";
import { type SourceFile, spanOf } from "../../model/source.js";
import { SUPPRESSION } from "../../model/suppression.js";
import { madeWord } from "../../model/word.js";
import type { Expression, Module, ParsedModule, Project } from "../../syntax/python/module.js";
import { dottedNames, resolve } from "../../syntax/python/names.js";
import { parsePython } from "../../syntax/python/parse.js";
import { suppressionsIn } from "../../syntax/suppressions.js";
import { isSetInProject } from "../variables.js";
import type { ReadContext } from "../reader.js";

/** Modules that pass a name on, one to the next. */
const MOST_HOPS = 8;
const CHANGE = String.raw`(?:(?:\[[^\]\n]*\])+\s*[-+*/|]?=(?!=)|(?:\[[^\]\n]*\])*\.(?:update|pop|popitem|setdefault|clear|append|extend|insert|remove)\()`;

/** The file of a module. An absolute name is looked for from the importing file's folder upwards, and under `src`. */
function moduleFile(name: string, from: SourceFile, context: ReadContext): SourceFile | undefined {
  const dots = name.search(/[^.]|$/);
  const path = name.slice(dots).replaceAll(".", "/");
  const roots = dots > 0 ? [`./${"../".repeat(dots - 1)}`] : ["", "src/"];
  for (const root of roots) {
    for (const candidate of path ? [`${root}${path}.py`, `${root}${path}/__init__.py`] : [`${root}__init__.py`]) {
      const file = context.load(madeWord(candidate, spanOf(from, 0)));
      if (file && (dots === 0 || file.absolutePath === resolvePath(dirname(from.absolutePath), candidate))) return file;
    }
  }
  return undefined;
}

const parsed = new WeakMap<SourceFile, (name: string) => ParsedModule>();

/** As much of a file as bears on one name. Many programs may import it. */
function moduleFor(file: SourceFile, name: string): ParsedModule {
  const parse =
    parsed.get(file) ?? memoized((one: string) => parsePython(file, { needed: { words: [], names: [one] } }));
  parsed.set(file, parse);
  return parse(name);
}

/** Whether a file changes what it imports: `config.X = 1`, `X["a"] = 1`, `X.update(…)` or `del X["a"]`. */
function changes({ text }: SourceFile, name: string): boolean {
  return new RegExp(String.raw`\b${name}${CHANGE}|\.${name}\s*[-+*/|]?=(?!=)|\bdel +[\w.]*\b${name}\b`).test(text);
}

export function projectOf(context: ReadContext): Project {
  const found = new Map<string, Expression | undefined>();
  const modules: Module[] = [];
  const loaded = new Set<SourceFile>();
  const assumed = new Set<string>();

  function definition(file: SourceFile, name: string, hops: number): Expression | undefined {
    if (!file.text.includes(name) && !/import +\*/.test(file.text)) return undefined;
    if (new RegExp(String.raw`^(async def|def|class) ${name}\b`, "m").test(file.text)) return undefined;
    const module = moduleFor(file, name);
    if ("skipped" in module) return undefined;
    const use = module.globalAt(name, file.text.length);
    // A value that is set under a condition, as in `if __name__ == "__main__"`, may not be the one that is imported.
    if (use.binding?.kind !== "value") return imported(use, hops + 1);
    if (use.binding.value.block.kind !== "module") return undefined;
    modules.push(module);
    if (!loaded.has(file)) for (const suppression of suppressionsIn(file)) context.record(SUPPRESSION, suppression);
    loaded.add(file);
    return resolve(use);
  }

  function imported(use: Expression, hops = 0): Expression | undefined {
    if (hops > MOST_HOPS || (use.kind !== "name" && use.kind !== "attribute")) return undefined;
    for (const dotted of dottedNames(use).toReversed()) {
      const [, module, name] = /^(\.+|.*?[^.](?=\.))\.?(\w+)$/.exec(dotted) ?? [];
      if (!module || !name) continue;
      const key = `${use.file.path}:${dotted}:${use.name}`;
      if (!found.has(key)) {
        found.set(key, undefined);
        const file = moduleFile(module, use.file, context);
        if (file && !changes(use.file, use.name)) found.set(key, definition(file, name, hops));
      }
      if (found.get(key)) return found.get(key);
    }
    return undefined;
  }

  return {
    imported,
    isMutated: (value) => modules.some(({ mutated }) => mutated.has(value)),
    sets: (variable) => isSetInProject(variable, (text) => context.search(text)),
    assumeUnset(variable, within) {
      const key = `${within.file.path}:${within.start}:${within.end}`;
      if (!assumed.has(key))
        context.record(CAVEAT, { within, effect: "warning", condition: `if ${variable} is not set` });
      assumed.add(key);
    },
  };
}
