// The command lines that a Python program runs.
import { madeWord, unknownWord, type Word } from "../../model/word.js";
import type { Environment } from "../../syntax/shell/script.js";
import { type Call, entriesOf, entryAt, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { argumentOf, dottedNames, isNamed, makerOf, type Program, toWord } from "../../value/program.js";

/** A line for a shell, or the arguments of a program that is started without one. */
type CommandLine = { readonly line: Word } | { readonly words: readonly Word[] };

export const COMMAND_WORDS =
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

export function wordsOf(command: CommandLine): readonly Word[] {
  return "line" in command ? [command.line] : command.words;
}

export function findCommands({ calls }: Program): (CommandLine & { readonly environment: Environment })[] {
  return calls.flatMap((call) => {
    const command = findCommand(call);
    return command ? { ...command, environment: readVariables(call) } : [];
  });
}
