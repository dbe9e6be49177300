// The command lines that a Python program runs.
import { madeWord, unknownWord, type Word } from "../../model/word.js";
import { type Call, entryAt, type Node, scalarValue } from "../../value/node.js";
import { argumentOf, dottedNames, isNamed, makerOf, type Program, toWord } from "../../value/program.js";

/** A line for a shell, or the arguments of a program that is started without one. */
export type CommandLine = { readonly line: Word } | { readonly words: readonly Word[] };

export const COMMAND_WORDS =
  /\bsubprocess[.(]|\bos\.(?:system|popen)\b|(?<![\w.]|def )(?:run|Popen|call|check_call|check_output|get(?:status)?output|system)\(|create_subprocess_shell|(?:Bash|SSH)Operator/;

const SUBPROCESS = /^subprocess\.(run|Popen|call|check_call|check_output)$/;
const SHELL = /^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$/;
const OPERATORS = new Map(Object.entries({ BashOperator: "bash_command", SSHOperator: "command" }));

function wordFor(node: Node): Word {
  return isNamed(node, /^sys\.executable$/) ? madeWord("python", node) : toWord(node);
}

function findCommand(call: Call): CommandLine | undefined {
  const shellLine = (text: Node | undefined): CommandLine | undefined => text && { line: wordFor(text) };
  const keyword = OPERATORS.get(dottedNames(call.callee)[0]?.replace(/.*\./, "") ?? "");
  if (keyword) return shellLine(entryAt(call.keywords, keyword)?.value);
  if (isNamed(call.callee, SHELL)) return shellLine(call.args.items[0] ?? call.keywords.entries[0]?.value);
  const given = isNamed(call.callee, SUBPROCESS) ? argumentOf(call, "args", 0) : undefined;
  const maker = makerOf(given);
  if (maker && isNamed(maker.callee, /^shlex\.split$/)) return shellLine(maker.args.items[0]);
  if (given?.kind !== "sequence") return shellLine(given);
  const words = [
    ...given.items.map(wordFor),
    ...(given.open ? [unknownWord(given.open, true)] : []),
    ...(given.after ?? []).map(wordFor),
  ];
  // With a shell, only a list's first item is the command.
  if (scalarValue(entryAt(call.keywords, "shell")?.value))
    return words.length === 1 && words[0] ? { line: words[0] } : undefined;
  return { words };
}

export function wordsOf(command: CommandLine): readonly Word[] {
  return "line" in command ? [command.line] : command.words;
}

export function findCommands({ calls }: Program): CommandLine[] {
  return calls.flatMap((call) => findCommand(call) ?? []);
}
