// One simple command: a built-in, a call of one of the script's functions, or a program that is started.
import type * as Bash from "unbash";
import { type Span, textOf } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, sliceOf, unknownWord, type Word } from "../../model/word.js";
import { parseDotenv } from "../dotenv.js";
import { BUILTINS, declare, type Declared, prepare, resolvePath } from "./builtins.js";
import type { Status } from "./conditions.js";
import { countUp, expandText, expandWord, placeOf, separators, store } from "./expand.js";
import { printedBy } from "./operators.js";
import type { Command, Environment } from "./script.js";
import { type Changes, STATE } from "./variables.js";
import { callAny, callFunction, markVolatile, runEval, runSourced, setTrap } from "./calls.js";
import { followWords, jump, via, type Walk } from "./walk.js";

const EXPORTED_FILE =
  /^"?\$\((?:cat|xargs *<|e?grep(?: -\w+)+ +['"]?\^?(?:\\s\*)?#['"]?) *([\w./-]+) *(?:\| *xargs[^|]*)?\)"?$/;
const DECLARES = /^(export|declare|typeset|local|readonly)$/;
/** Common programs that are run with no arguments. Any other such name may be a function of a file that cannot be read. */
const PLAIN_PROGRAM =
  /^(date|echo|env|hostname|id|ls|printenv|pwd|wait|whoami|cat|nproc|uname|mktemp|clear|lscpu|free|jps|sync)$/;
export function writesFile(redirect: Bash.Redirection): boolean {
  const { operator, descriptor } = redirect;
  return (
    /^&?>[>|]?$/.test(operator) && (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1))
  );
}

export function outputOf(walk: Walk, redirects: readonly Bash.Redirection[]): Command["output"] {
  const redirect = redirects.findLast(writesFile);
  if (redirect?.type !== "Redirect" || !redirect.target) return undefined;
  return { path: expandText(walk, redirect.target), appends: redirect.operator.endsWith(">>") };
}

function inputOf(walk: Walk, node: Bash.Command): Word | undefined {
  const redirect = node.redirects.findLast(({ type }) => type !== "Redirect");
  if (redirect?.type === "HereString") return redirect.target && expandText(walk, redirect.target);
  if (redirect?.type !== "HereDoc") return undefined;
  const { body, delimiter, operator } = redirect;
  const text = delimiter?.quoted ? sliceOf(walk.source, body.pos, body.end) : expandText(walk, body);
  return operator === "<<-" ? replaceIn(text, /^\t+/gm, () => "") : text;
}

/** `export $(grep -v '^#' .env | xargs)`. False if it is something else, or the file cannot be read. */
function exportFile(walk: Walk, node: Bash.Command): boolean {
  const written =
    node.name?.text === "export" && node.args.length === 1 && EXPORTED_FILE.exec(node.args[0]?.text ?? "")?.[1];
  const path = written && resolvePath(walk, madeWord(written, placeOf(walk, node)));
  const file = path && walk.surroundings?.load(path);
  for (const { name, at, value } of file ? parseDotenv(file, () => undefined).values() : [])
    walk.variables.set(name, { at, words: /\$/.test(textOf(value.at)) ? undefined : [value], exported: true });
  return Boolean(file);
}

/** A command with its words filled in. */
interface Expanded {
  readonly words: readonly Word[];
  readonly input: Word | undefined;
  readonly output: Command["output"];
  readonly environment: Environment;
  readonly signs: string | undefined;
  /** Its `NAME=value` prefixes. */
  readonly settings: Changes;
}

/** `NAME=value` as an argument of `alias`, or of `builtin export`. */
function assignmentWord(walk: Walk, node: Bash.Assignment): Word {
  const at = placeOf(walk, node);
  const value = node.value.type === "Word" ? expandText(walk, node.value) : unknownWord(at);
  return joinWords([sliceOf(walk.source, node.pos, node.value.pos), value], "", at);
}

function expandCommand(walk: Walk, node: Bash.Command, name: Bash.Word): Expanded {
  const { variables } = walk;
  const words = [name, ...node.args].flatMap((word) =>
    word.type === "Word" ? expandWord(walk, word) : assignmentWord(walk, word),
  );
  const [input, output] = [inputOf(walk, node), outputOf(walk, node.redirects)];
  const mark = variables.mark();
  for (const prefix of node.prefix) {
    if (prefix.type !== "Assignment") continue;
    prepare(walk, prefix)();
    declare(walk, "export", [madeWord(prefix.name, placeOf(walk, prefix))]);
  }
  const program = words[0]?.text ?? "";
  const isProgram =
    !BUILTINS.has(program) && !variables.peek(`${program}()`) && !/^(echo|printf|exit|return)$/.test(program);
  const expanded = {
    words,
    input,
    output,
    environment: variables.environment(isProgram),
    signs: program === "read" ? separators(walk) : "",
    settings: variables.since(mark),
  };
  variables.rewind(mark);
  variables.get(`${program}()`);
  if (walk.captures) variables.get(STATE.printed);
  return expanded;
}

/** Adds what a command prints to the value of the substitution that it is in. */
function capture({ variables }: Walk, { words: [name, ...args], input }: Expanded, at: Span): void {
  const numbers =
    name?.text === "seq" ? args.map(({ text }) => (/^(0|[1-9]\d*)$/.test(text) ? Number(text) : NaN)) : [NaN];
  const sequence = countUp(
    numbers.length > 1 ? (numbers[0] ?? NaN) : 1,
    numbers.at(-1) ?? NaN,
    numbers.length > 2 ? (numbers[1] ?? NaN) : 1,
    at,
  );
  const text = sequence
    ? joinWords([...sequence, madeWord("", at)], "\n", at)
    : printedBy(name?.value, args, input, at);
  const before = variables.peek(STATE.printed)?.words?.[0];
  variables.set(STATE.printed, { at, words: before && text && [joinWords([before, text], "", text.at)] });
}

/** The built-ins that steer the script. Returns false for any other command. */
function steer(walk: Walk, program: string, args: readonly Word[]): boolean {
  const number = args[0] ? Number(args[0].text) : undefined;
  if (program === "exit") jump(walk, walk.exits);
  else if (program === "return") {
    if (!walk.variables.ended)
      walk.returns?.statuses.add(number === undefined || Number.isNaN(number) ? undefined : number === 0);
    // A script that is meant to be sourced goes on if it is not.
    if (walk.returns) jump(walk, walk.returns);
  } else if (program === "break" || program === "continue") {
    const loop = walk.loops.at(-Math.min(number || 1, walk.loops.length));
    if (loop) jump(walk, program === "break" ? loop.ends : loop.continues);
  } else if (program === "trap") setTrap(walk, args);
  else return false;
  return true;
}

/** Runs code with a command's `NAME=value` prefixes in force. */
function withSettings({ variables }: Walk, settings: Changes, run: () => Status): Status {
  const outer = Array.from(settings.keys(), (name) => [name, variables.peek(name)] as const);
  for (const [name, state] of settings) variables.set(name, state);
  const status = run();
  for (const [name, state] of outer) variables.set(name, state);
  return status;
}

function execute(outer: Walk, node: Bash.Command, expanded: Expanded, mayCall = true): Status {
  const { variables } = outer;
  const { words, input, environment, settings } = expanded;
  const [name, ...args] = words;
  if (!name) return true;
  const at = placeOf(outer, node);
  const program = name.text;
  const isRedirected = node.redirects.some(writesFile);
  const captures =
    outer.captures && !isRedirected && !node.redirects.some((one) => one.operator === ">&" && !one.descriptor);
  const sourced = variables.peek(STATE.sourced)?.at ?? outer.route.sourced;
  const route = {
    sourced,
    redirected: outer.route.redirected || isRedirected,
    output: expanded.output ?? outer.route.output,
  };
  const walk = {
    ...via(outer, route),
    captures,
    site: `${outer.site} ${node.pos}`,
    unreached: outer.unreached || variables.ended,
  };

  const called = mayCall ? variables.peek(`${program}()`) : undefined;
  const definition = called?.definition;
  if (definition) return withSettings(walk, settings, () => callFunction(walk, definition, args));
  if (called) variables.forgetAll(`the function ${program} has several definitions`, at);
  if (/^(builtin|command)$/.test(program) && /^[\w.]+$/.test(args[0]?.text ?? ""))
    return execute(outer, node, { ...expanded, words: args }, false);
  if (DECLARES.test(program)) return (declare(walk, program, args), true);
  if (program === "eval") return withSettings(walk, settings, () => runEval(walk, args, at));
  if (steer(walk, program, args)) return undefined;
  const builtin = BUILTINS.get(program === "printf" ? `printf ${args[0]?.text}` : program);
  if (builtin) return builtin(walk, args, { at, input, signs: expanded.signs });
  // `wait -p NAME` and `exec {NAME}>file` set a variable.
  for (const [, name = ""] of /^(wait|exec)$/.test(program)
    ? textOf(at).matchAll(/(?: -\w*p +| \{)(\w+)(?=\}[<>]|$| )/g)
    : [])
    store(walk, name, at, undefined);

  followWords(walk, words, environment, input);
  if (program === "source" || program === ".")
    return withSettings(walk, settings, () => void runSourced(walk, args, at));
  if (captures) capture(walk, expanded, at);
  const unread = variables.peek(STATE.sourced);
  const mayBeFunction =
    /^\w+$/.test(program) && (program.includes("_") || (args.length === 0 && !PLAIN_PROGRAM.test(program)));
  if (name.value === undefined) callAny(walk, name);
  else if (unread && mayBeFunction)
    variables.forgetAll(`${program} may be a function of a file that cannot be read`, unread.at);
  // An alias is not followed, so what it sets may change at any moment.
  else if (program === "alias")
    markVolatile(
      walk,
      args.flatMap(({ text }) => text.match(/(?<==.*)\b\w+(?==)/g) ?? []),
      { why: "an alias may set it", cause: at },
    );
  return undefined;
}

/** Whether a command only prints to the terminal, and sets nothing while its words are filled in. */
function isMessage({ variables, captures, route, source }: Walk, { name, redirects, pos, end }: Bash.Command): boolean {
  if (name?.text !== "echo" || captures || route.redirected || redirects.some(writesFile)) return false;
  return !variables.peek("echo()") && !/\$(\{[^}]*[=[]|\(\(|\[)/.test(source.text.slice(pos, end));
}

export function runCommand(walk: Walk, node: Bash.Command): Status {
  const { variables } = walk;
  const { name } = node;
  if (isMessage(walk, node)) return undefined;
  if (!name) {
    for (const prefix of node.prefix)
      if (prefix.type === "Assignment")
        variables.split(
          () => prepare(walk, prefix)(),
          () => undefined,
        );
    return /\$\(|`/.test(walk.source.text.slice(node.pos, node.end)) ? undefined : true;
  }
  if (DECLARES.test(name.text)) {
    const declared = (argument: Bash.CommandArgument): Declared | Declared[] =>
      argument.type === "Word"
        ? expandWord(walk, argument)
        : {
            name: sliceOf(walk.source, argument.pos, argument.pos + argument.name.length),
            assign: prepare(walk, argument),
          };
    if (!exportFile(walk, node))
      variables.split(
        () => declare(walk, name.text, node.args.flatMap(declared)),
        () => undefined,
      );
    return true;
  }
  const statuses = new Set<Status>();
  variables.split(
    () => expandCommand(walk, node, name),
    (expanded) => statuses.add(execute(walk, node, expanded)),
  );
  return statuses.size === 1 ? [...statuses][0] : undefined;
}
