import { reportAll, SKIPPED } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { lineOf, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { madeWord, replaceIn } from "../../model/word.js";
import { withoutProse } from "../../syntax/clues.js";
import { isTooLong, TOO_LONG } from "../../syntax/code-size.js";
import { loadParser } from "../../syntax/grammars.js";
import { dropOldTrees, translatePython } from "../../syntax/python/translate.js";
import { parseArgumentList, parseShellText } from "../../syntax/shell/parse.js";
import type { Command, Environment, ParsedScript } from "../../syntax/shell/script.js";
import type { Expression } from "../../value/code.js";
import { evaluateProgram } from "../../value/evaluate.js";
import type { EvaluatedProgram, Program } from "../../value/program.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { COMMAND_WORDS, findCommands, wordsOf } from "./commands.js";
import { isDatabricksSource, mayRunCommands } from "./detect.js";
import { pythonHost } from "./project.js";

/** Shell lines that stand beside the Python, as a notebook's do, and the variables that they leave set. */
export type OtherShells = (program: Program | undefined) => Promise<{
  readonly scripts: readonly ParsedScript[];
  readonly environment: Environment;
}>;

/** A notebook's Python: its text with the magics blanked, and the code for the names that stand in their places. */
export interface NotebookCode {
  readonly text: string;
  readonly inserted: ReadonlyMap<number, Expression>;
}

/** A string, a comment, or a value such as `4GB`. */
const BARE_SIZE = /("""|'''|"|')(?:\\.|[^\\])*?\1|#.*|(?<=[=(,:] {0,9})(\d[\d.]* ?[KMGT]i?[Bb]?)(?= *[,)}\]\r\n]|$)/g;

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
  if (program) carried.push({ kind: "code", input: program, ...part });
  else if (evaluated && "skipped" in evaluated)
    carried.push({ kind: kinds.includes("code") || !runsCommands ? "code" : "script", unreadable: evaluated, ...part });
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
