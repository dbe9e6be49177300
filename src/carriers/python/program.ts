import type { Module } from "../../syntax/python/module.js";
import { parsePython } from "../../syntax/python/parse.js";
import { mentions } from "../../syntax/python/select.js";
import { parseArgumentList, parseShellText } from "../../syntax/shell/parse.js";
import type { Command, Environment, ParsedScript } from "../../syntax/shell/script.js";
import type { Carried, InputKind } from "../input.js";
import type { ReadContext } from "../reader.js";
import { COMMAND_WORDS, commandsIn } from "./commands.js";
import { mayRunCommands } from "./detect.js";
import { projectOf } from "./project.js";

/** What the readers that have detected something ask of a program. */
export interface Wanted {
  readonly kinds: readonly InputKind[];
  /** The names that other shell lines use. */
  readonly names?: readonly string[];
}

/** Shell lines that stand beside the Python, as a notebook's do, and the variables that they leave set. */
export type OtherShells = (module: Module | undefined) => Promise<{
  readonly scripts: readonly ParsedScript[];
  readonly environment: Environment;
}>;

/** The commands that a module runs, and the module without the strings that they are made of. */
async function takeCommands(module: Module): Promise<{ module: Module; commands: Command[] }> {
  const taken = new Set<unknown>();
  const commands: Command[] = [];
  for (const command of commandsIn(module)) {
    const script = await ("line" in command ? parseShellText(command.line) : parseArgumentList(command.words));
    if ("skipped" in script) continue;
    for (const one of script.commands) commands.push(one);
    for (const part of command.used) taken.add(part);
  }
  return { module: { ...module, constants: module.constants.filter((one) => !taken.has(one)) }, commands };
}

/** A program, and one script of all the commands that it runs. `code` is what to parse in place of the file's text. */
export async function extractProgram(
  context: ReadContext,
  { kinds, names }: Wanted,
  otherShells: OtherShells,
  code = context.file.text,
): Promise<Carried[]> {
  const { words, nearby } = context.programWords() ?? {};
  const runsCommands = kinds.includes("script") && mayRunCommands(code);
  const parsed =
    kinds.includes("program") || runsCommands || context.file.cells
      ? parsePython(context.file, {
          code,
          needed: words && { words: runsCommands ? [...words, COMMAND_WORDS] : words, nearby, names },
          project: projectOf(context),
        })
      : undefined;
  const carried: Carried[] = [];
  let commands: Command[] = [];
  let module = parsed && !("skipped" in parsed) ? parsed : undefined;
  if (module && runsCommands) ({ module, commands } = await takeCommands(module));
  const failing = module?.failing.filter((span) => !words || mentions(code, span, words)) ?? [];
  if (module) carried.push({ kind: "program", input: { ...module, failing } });
  else if (parsed && "skipped" in parsed)
    carried.push({ kind: kinds.includes("program") ? "program" : "script", unreadable: parsed });
  if (!kinds.includes("script")) return carried;
  const { scripts, environment } = await otherShells(module);
  for (const script of scripts) {
    if ("skipped" in script) carried.push({ kind: "script", unreadable: script });
    else commands = commands.concat(script.commands);
  }
  if (commands.length > 0 || [...environment].length > 0)
    carried.push({ kind: "script", input: { commands, environment } });
  return carried;
}
