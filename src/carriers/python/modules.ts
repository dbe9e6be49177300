// Where the modules that a Python file imports are, if they are in its project.
import { basename, dirname, join, sep } from "node:path";
import { append, memoized } from "../../model/lists.js";
import { isTestFile, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { withoutProse } from "../../syntax/clues.js";
import type { ReadContext } from "../reader.js";

/** Modules of the standard library that nearly every file imports. A file of such a name in the project is something else. */
const STANDARD =
  /^(__future__|abc|argparse|asyncio|collections|concurrent|contextlib|copy|dataclasses|datetime|enum|functools|inspect|io|itertools|json|logging|math|operator|os|pathlib|pickle|random|re|shlex|shutil|socket|subprocess|sys|tempfile|textwrap|threading|time|traceback|types|typing|unittest|uuid|warnings|weakref)$/;

/** Whether a file is part of an engine's own package, whose relative imports are the engine's API. */
function isInEngine(file: SourceFile, context: ReadContext): boolean {
  const has = (path: string): boolean => context.open(path) !== undefined;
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
  const path = name.slice(dots).replaceAll(".", sep);
  const folders =
    dots > 0 ? [join(from.absolutePath, "../".repeat(dots), ".")] : context.foldersWith([`${root}.py`, root], from);
  for (const ending of path ? [`${path}.py`, `${path}${sep}__init__.py`] : ["__init__.py"]) {
    for (const folder of folders) {
      const file = context.open(folder + sep + ending);
      if (file && file.absolutePath !== from.absolutePath) return file;
    }
  }
  return undefined;
}

/** One name that an import statement binds, as the text says without being parsed. */
interface Imported {
  readonly module: string;
  /** Undefined where the module itself is imported. */
  readonly name?: string;
  readonly at: Span;
}

const IMPORT = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^()]*\)|(?:\\\r?\n|[^\n#;])*)/gm;
/** Modules that pass a name on, one to the next. */
const MOST_HOPS = 3;
/** The requests of a longer class are read with its own file, and are no reason to read those that use it. */
const LONGEST_TAKEN_CLASS = 12_000;

export const listImports = memoized((file: SourceFile): readonly Imported[] =>
  [...file.text.matchAll(IMPORT)].flatMap(({ 1: from, 2: items = "", index }) =>
    (items.replace(/#.*|\bas +\w+/g, "").match(/[\w.*]+/g) ?? []).map((name) => ({
      at: spanOf(file, index),
      ...(from ? { module: from, name } : { module: name }),
    })),
  ),
);

/** The text of a module's top-level function or class, without its decorators. */
function definitionIn({ text }: SourceFile, name: string): string | undefined {
  return /^\w+$/.test(name)
    ? new RegExp(String.raw`^(?:async def|def|class) ${name}\b.*(?:\r?\n(?:[ \t#)].*)?)*`, "m").exec(text)?.[0]
    : undefined;
}

const DEFINITION = /^(?:@.*(?:\r?\n[ \t)].*)*\r?\n)*(?:async def|def|class) (\w+).*(?:\r?\n(?:[ \t#)].*)?)*/gm;

const splitModule = memoized((module: SourceFile) => {
  // A long string at the margin cuts its definition short, and its quotes would then pair up wrongly.
  const text = withoutProse(module.text, "python").replace(/"""|'''/g, "");
  const definitions = new Map<string, string[]>();
  for (const { 0: definition, 1: name = "" } of text.matchAll(DEFINITION)) append(definitions, name, definition);
  return { definitions, rest: text.replace(DEFINITION, "") };
});

/** A module's text without the functions and classes that neither its `user` nor the rest of it leads to. */
function partUsedBy(user: string, module: SourceFile): string {
  const { definitions, rest } = splitModule(module);
  const [unused, parts] = [new Map(definitions), [user, rest]];
  // The list grows while it is walked.
  for (const part of parts) {
    for (const word of part.match(/\w+/g) ?? []) {
      for (const definition of unused.get(word) ?? []) parts.push(definition);
      unused.delete(word);
    }
  }
  return parts.slice(1).join("\n");
}

/** A module of the project that imports an engine, and the part of it that another file takes. */
interface EngineModule {
  readonly file: SourceFile;
  readonly taken: () => string;
}

/** The modules from which a file may get an engine's objects without naming the engine. Nothing is parsed. */
function findEngineModules(
  from: SourceFile,
  context: ReadContext,
  imports = listImports(from),
  hops = 1,
): EngineModule[] {
  const find = memoized((module: string) => ({ file: findModule(module, from, context) }));
  const usedOf = memoized((module: SourceFile) => partUsedBy(from.text, module));
  return imports.flatMap(({ module, name }): EngineModule[] => {
    const holder = find(module).file;
    const isPackage = name !== undefined && (!holder || holder.path.endsWith("__init__.py"));
    const inner = isPackage ? find(module.endsWith(".") ? module + name : `${module}.${name}`).file : undefined;
    const file = inner ?? holder;
    if (!file) return [];
    const own = listImports(file);
    const passedOn = own.filter((one) => !inner && name !== undefined && (one.name === name || one.name === "*"));
    const further = hops < MOST_HOPS ? findEngineModules(file, context, passedOn, hops + 1) : [];
    if (!own.some((one) => context.vocabulary.isEngineWord("packages", one.module.replace(/\..*/, "")))) return further;
    const taken = (): string => {
      const definition = name && !inner ? definitionIn(file, name) : undefined;
      return definition?.startsWith("class") && definition.length > LONGEST_TAKEN_CLASS
        ? ""
        : (definition ?? (hops === 1 ? usedOf(file) : file.text));
    };
    return [{ file, taken }, ...further];
  });
}

/**
 * The text by which readers decide whether a program is theirs: its own, and that of the project's modules which give it
 * an engine. Those are left out where neither the program nor what it takes from them has a word of a reader's. A test
 * that states no size only runs the requests of those modules, which are judged where they stand.
 */
export function textWithImports(context: ReadContext): string {
  const { text } = context.file;
  if (isTestFile(context.file) && !/([cg]pus|memory|resources)["']? *[=:]/.test(text)) return text;
  const modules = findEngineModules(context.file, context);
  // A package's `__init__.py` that only passes names on does nothing with them.
  if (modules.length === 0 || !/[\w\]] *\(|@/.test(text.replace(IMPORT, ""))) return text;
  const whole = [text, ...new Set(modules.map(({ file }) => file.text))].join("\n");
  const words = context.readerWords(whole);
  if (words.length === 0) return text;
  const isWanted = (part: string): boolean =>
    words.some((pattern) => pattern?.test(part) ?? context.readerWords(part).length > 0);
  const hasWord = memoized((part: string) => isWanted(part) && isWanted(withoutProse(part, "python")));
  return hasWord(text) || modules.some(({ taken }) => hasWord(taken())) ? whole : text;
}
