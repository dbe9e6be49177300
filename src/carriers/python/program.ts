import type { Parser } from "web-tree-sitter";
import { CAVEAT } from "../../model/caveat.js";
import { reportAll, SKIPPED } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { memoized } from "../../model/lists.js";
import { isTestFile, lineOf, type SourceFile, type Span, spanOf, stem, textOf } from "../../model/source.js";
import { SUPPRESSION } from "../../model/suppression.js";
import { madeWord, replaceIn, unknownWord, type Word } from "../../model/word.js";
import { withoutProse, wordFinder } from "../../syntax/clues.js";
import { isTooLong, TOO_LONG } from "../../syntax/code-size.js";
import { loadParser } from "../../syntax/grammars.js";
import { dropOldTrees, translatePython } from "../../syntax/python/translate.js";
import { parseArgumentList, parseShellText } from "../../syntax/shell/parse.js";
import type { Command, Environment, ParsedScript } from "../../syntax/shell/script.js";
import { suppressionsIn } from "../../syntax/suppressions.js";
import type { Expression } from "../../value/code.js";
import { evaluateProgram } from "../../value/evaluate.js";
import type { Host } from "../../value/evaluator/state.js";
import { type Call, entriesOf, entryAt, type Node, nodeAt, scalarValue } from "../../value/node.js";
import {
  argumentOf,
  dottedNames,
  type EvaluatedProgram,
  isNamed,
  makerOf,
  type Program,
  toWord,
} from "../../value/program.js";
import { PYTHON_LIBRARY } from "../../value/python/library.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { findUsers } from "../referred.js";
import { isSetInProject } from "../variables.js";
import { isDatabricksSource, mayRunCommands } from "./detect.js";
import { findModule } from "./modules.js";

// What a Python program takes from the rest of its project.

const ASSIGNS = String.raw` *[-+*|]?=(?!=)`;

/** Whether another file may set a member of a module, or of the class of some name. It goes by the files that name the owner. */
function isReplaced(name: string, owner: SourceFile | string, context: ReadContext): boolean {
  const has = (file: SourceFile, pattern: string): boolean =>
    file.path.endsWith(".py") && new RegExp(pattern, "m").test(file.text);
  const sets = String.raw`(?<!\bself)\.${name}${ASSIGNS}`;
  if (typeof owner === "string") {
    const subclass = String.raw`^[ \t]*class \w+\([^)]*\b${owner}\b`;
    const overrides = String.raw`def ${name}\(|(^[ \t]+|\.)${name}\b[^=\n(),]*=(?!=)`;
    return findUsers(owner, context).some((file) => has(file, sets) || (has(file, subclass) && has(file, overrides)));
  }
  const changes = String.raw`\b${name}(\.\w+|\[[^\]\n]*\])+(${ASSIGNS}|(?<=\.(update|pop|clear))\()`;
  // A module that is imported may have a function for changing its own variable.
  const isImported = owner.path !== context.file.path && !isTestFile(owner);
  if (isImported && has(owner, String.raw`^[ \t]+(global .*\b${name}\b|${changes})`)) return true;
  return findUsers(stem(owner), context).some((file) => file.path !== owner.path && has(file, `${sets}|${changes}`));
}

function pythonHost(context: ReadContext, parser: Parser, words: readonly (RegExp | undefined)[]): Host {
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
    replaces: (name, owner) => isReplaced(name, owner, context),
    assumeUnset(variable, within) {
      const key = `${within.file.path}:${within.start}:${within.end}`;
      if (!assumed.has(key))
        context.record(CAVEAT, { within, effect: "warning", condition: `if ${variable} is not set` });
      assumed.add(key);
    },
  };
}

// The command lines that a Python program runs.

/** A line for a shell, or the arguments of a program that is started without one. */
type CommandLine = { readonly line: Word } | { readonly words: readonly Word[] };

const COMMAND_WORDS =
  /\bsubprocess[.(]|\bos\.(?:system|popen)\b|(?<![\w.]|def )(?:run|Popen|call|check_call|check_output|get(?:status)?output|system)\(|create_subprocess_shell|(?:Bash|SSH|Pod)Operator/;

const SUBPROCESS = /^subprocess\.(run|Popen|call|check_call|check_output)$/;
const SHELL = /^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$/;
const OPERATORS = new Map(Object.entries({ BashOperator: "bash_command", SSHOperator: "command" }));

function wordFor(node: Node): Word {
  return isNamed(node, /^sys\.executable$/) ? madeWord("python", node) : toWord(node);
}

function listWords(list: Node): Word[] {
  if (list.kind !== "sequence") return [unknownWord(list, true)];
  const { items, open, after = [] } = list;
  return [...items.map(wordFor), ...(open ? [unknownWord(open, true)] : []), ...after.map(wordFor)];
}

/** The variables that a call gives its command. */
function readVariables({ keywords }: Call): Environment {
  const entries = entriesOf(nodeAt(keywords, "env") ?? nodeAt(keywords, "env_vars"));
  return new Map(entries.map(({ name, key, value }) => [name, { name, at: key, value: toWord(value) }]));
}

function findCommand(call: Call): CommandLine | undefined {
  const shellLine = (text: Node | undefined): CommandLine | undefined => text && { line: wordFor(text) };
  const name = dottedNames(call.callee)[0]?.replace(/.*\./, "") ?? "";
  const [keyword, cmds] = [OPERATORS.get(name), name.endsWith("PodOperator") && nodeAt(call.keywords, "cmds")];
  if (cmds) return { words: [cmds, nodeAt(call.keywords, "arguments") ?? []].flat().flatMap(listWords) };
  if (keyword) return shellLine(entryAt(call.keywords, keyword)?.value);
  if (isNamed(call.callee, SHELL)) return shellLine(call.args.items[0] ?? call.keywords.entries[0]?.value);
  const given = isNamed(call.callee, SUBPROCESS) ? argumentOf(call, "args", 0) : undefined;
  const maker = makerOf(given);
  if (maker && isNamed(maker.callee, /^shlex\.split$/)) return shellLine(maker.args.items[0]);
  if (given?.kind !== "sequence") return shellLine(given);
  const words = listWords(given);
  // With a shell, only a list's first item is the command.
  if (scalarValue(entryAt(call.keywords, "shell")?.value))
    return words.length === 1 && words[0] ? { line: words[0] } : undefined;
  return { words };
}

function wordsOf(command: CommandLine): readonly Word[] {
  return "line" in command ? [command.line] : command.words;
}

function findCommands({ calls }: Program): (CommandLine & { readonly environment: Environment })[] {
  return calls.flatMap((call) => {
    const command = findCommand(call);
    return command ? { ...command, environment: readVariables(call) } : [];
  });
}

/** Shell lines that stand beside the Python, as a notebook's do, and the variables that they leave set. */
export type OtherShells = (program: Program | undefined) => Promise<{
  readonly scripts: readonly ParsedScript[];
  readonly environment: Environment;
}>;

/** A notebook's Python: its text with the magics blanked, and the code for the names that stand in their places. */
interface NotebookCode {
  readonly text: string;
  readonly inserted: ReadonlyMap<number, Expression>;
}

/** A string, a comment, or a value such as `4GB`. */
const BARE_SIZE = /("""|'''|"|')(?:\\.|[^\\])*?\1|#.*|(?<=[=(,:] {0,9})(\d[\d.]* ?[KMGT]i?[Bb]?)(?= *[*,)}\]\r\n]|$)/g;

/** Of all that a statement may have which does not parse, a size without quotes is surely no template and no old Python. */
function* findBareSizes(statement: Span): Iterable<Problem> {
  for (const { 2: size, index } of textOf(statement).slice(0, 5000).matchAll(BARE_SIZE)) {
    if (!size) continue;
    const at = spanOf(statement.file, statement.start + index, statement.start + index + size.length);
    const help = "put it in quotes if the setting takes a size, or else write a plain number in the setting's unit";
    yield { at, message: `${size} is neither a number nor a string, so Python refuses the program`, help };
  }
}

export async function evaluatePython(
  context: ReadContext,
  words: readonly (RegExp | undefined)[],
  notebook?: NotebookCode,
): Promise<EvaluatedProgram> {
  const { file } = context;
  if (isTooLong(notebook?.text ?? file.text)) return { skipped: `Python that cannot be followed: ${TOO_LONG}` };
  const parser = await loadParser("python");
  const isWanted = (span: Span): boolean => words.some((pattern) => pattern?.test(textOf(span)) ?? true);
  const program = evaluateProgram(
    () => {
      dropOldTrees();
      const code = translatePython(parser, file, notebook?.text, notebook?.inserted);
      for (const fault of code.faults ?? []) reportAll(context, "syntax", findBareSizes(fault));
      const faults = code.faults?.filter(isWanted) ?? [];
      if (faults[0] && !notebook)
        return { skipped: `Python that cannot be followed: line ${lineOf(faults[0])} does not read as Python 3` };
      for (const at of faults) context.record(SKIPPED, { at, reason: "this statement does not read as Python 3" });
      return code;
    },
    pythonHost(context, parser, words),
  );
  return "skipped" in program ? program : { ...program, failing: program.failing.filter(isWanted) };
}

/** The commands that a program runs, and the program without the texts that they are made of. */
async function takeCommands(program: Program): Promise<{ program: Program; commands: Command[] }> {
  const taken: Span[] = [];
  const commands: Command[] = [];
  for (const command of findCommands(program)) {
    const script = await ("line" in command
      ? parseShellText(command.line, command.environment)
      : parseArgumentList(command.words, command.environment));
    if ("skipped" in script) continue;
    for (const one of script.commands) commands.push(one);
    for (const { at } of wordsOf(command).flatMap(({ pieces }) => pieces)) if (at.file === program.file) taken.push(at);
  }
  const isTaken = new Uint8Array(program.file.text.length);
  for (const { start, end } of taken) isTaken.fill(1, start, end);
  const texts = program.texts.filter(({ start, end }) => !isTaken.subarray(start, end).includes(1));
  return { program: { ...program, texts }, commands };
}

/** The `%sh` cells of a Databricks notebook that was saved as Python source, where each line is a `# MAGIC` comment. */
export async function databricksShells(file: SourceFile): ReturnType<OtherShells> {
  const cells = isDatabricksSource(file.text)
    ? file.text.matchAll(/^# MAGIC %sh\b(?: -e)?(.*(?:\r?\n# MAGIC.*)*)/gm)
    : [];
  const scripts: ParsedScript[] = [];
  for (const { 0: cell, 1: text = "", index } of cells) {
    const word = madeWord(text, spanOf(file, index + cell.length - text.length, index + cell.length));
    scripts.push(await parseShellText(replaceIn(word, /^# MAGIC ?/gm, () => "")));
  }
  return { scripts, environment: new Map() };
}

/** A program, and one script of all the commands that it runs. Readers tell by `detectedBy` whether it is theirs. */
export async function extractProgram(
  context: ReadContext,
  kinds: readonly InputKind[],
  detectedBy: string,
  otherShells: OtherShells,
  notebook?: NotebookCode,
): Promise<Carried[]> {
  const text = notebook?.text ?? context.file.text;
  const runsCommands = kinds.includes("script") && mayRunCommands(text);
  const words = [...context.readerWords(withoutProse(detectedBy, "python")), ...(runsCommands ? [COMMAND_WORDS] : [])];
  const carried: Carried[] = [];
  const isNeeded =
    words.length > 0 || (kinds.includes("script") && notebook !== undefined && notebook.inserted.size > 0);
  const evaluated = isNeeded ? await evaluatePython(context, words, notebook) : undefined;
  let commands: Command[] = [];
  let program = evaluated && !("skipped" in evaluated) ? evaluated : undefined;
  if (program && runsCommands) ({ program, commands } = await takeCommands(program));
  const part = detectedBy === context.file.text ? {} : { text: detectedBy };
  if (program) carried.push({ kind: "program", input: program, ...part });
  else if (evaluated && "skipped" in evaluated)
    carried.push({
      kind: kinds.includes("program") || !runsCommands ? "program" : "script",
      unreadable: evaluated,
      ...part,
    });
  if (!kinds.includes("script")) return carried;
  const { scripts, environment } = await otherShells(program);
  for (const script of scripts) {
    if ("skipped" in script) carried.push({ kind: "script", unreadable: script });
    else commands = commands.concat(script.commands);
  }
  if (commands.length > 0 || [...environment].length > 0)
    carried.push({ kind: "script", input: { commands, environment } });
  return carried;
}
