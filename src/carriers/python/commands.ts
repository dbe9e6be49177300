// The command lines that a Python program runs.
import type { Word } from "../../model/word.js";
import type { Call, Expression, Module } from "../../syntax/python/module.js";
import { dottedNames, isNamed, resolve } from "../../syntax/python/names.js";
import { argumentOf, keywordsOf, valueOf } from "../../syntax/python/values.js";
import { WordReader } from "../../syntax/python/words.js";

/** A line for a shell, or the arguments of a program that is started without one. */
export type CommandLine = ({ readonly line: Word } | { readonly words: readonly Word[] }) & {
  /** The expressions that it is made of. */
  readonly used: ReadonlySet<Expression>;
};

export const COMMAND_WORDS =
  /\bsubprocess[.(]|\bos\.(?:system|popen)\b|(?<![\w.]|def )(?:run|Popen|call|check_call|check_output|get(?:status)?output|system)\(|create_subprocess_shell|(?:Bash|SSH)Operator/;

const SUBPROCESS = /^subprocess\.(run|Popen|call|check_call|check_output)$/;
const SHELL = /^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$/;
const OPERATORS = new Map(Object.entries({ BashOperator: "bash_command", SSHOperator: "command" }));

function commandOf(module: Module, call: Call): CommandLine | undefined {
  const reader = new WordReader(module);
  const { used } = reader;
  const shellLine = (text: Expression | undefined): CommandLine | undefined =>
    text && { line: reader.text(text), used };
  const keyword = OPERATORS.get(dottedNames(call.callee)[0]?.replace(/.*\./, "") ?? "");
  if (keyword) return shellLine(keywordsOf(module, call).fields.get(keyword)?.value);
  if (isNamed(call.callee, SHELL)) return shellLine(call.args[0] ?? call.keywords[0]?.value);
  const given = isNamed(call.callee, SUBPROCESS) && argumentOf(module, call, "args", 0);
  if (!given) return undefined;
  const origin = resolve(given);
  if (origin.kind === "call" && isNamed(origin.callee, /^shlex\.split$/)) return shellLine(origin.args[0]);
  const words = reader.list(given);
  if (!words) return shellLine(given);
  const shell = keywordsOf(module, call).fields.get("shell");
  const value = shell && valueOf(module, shell.value);
  // With a shell, only a list's first item is the command.
  if (value?.kind === "scalar" && value.value)
    return words.length === 1 && words[0] ? { line: words[0], used } : undefined;
  return { words, used };
}

export function commandsIn(module: Module): CommandLine[] {
  return module.calls.flatMap((call) => commandOf(module, call) ?? []);
}
