// One simple command: a built-in, a call of one of the script's functions, or a program that is started.
import type * as Bash from "unbash";
import { LIMITS } from "../../model/limits.js";
import { type Span, spanOf, textOf } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, sliceOf, UNKNOWN, unknownWord, type Word } from "../../model/word.js";
import { parseDotenv } from "../dotenv.js";
import { NESTED_PAST_LIMIT } from "../faults.js";
import { type BrokenContinuation, withoutBreaks } from "./breaks.js";
import {
  BUILTINS,
  declare,
  type Declared,
  hiddenName,
  prepare,
  resolvePath,
  type Scope,
  type Status,
} from "./builtins.js";
import type { Run } from "./choices.js";
import { countUp, expandText, expandWord, placeOf, separators, type Shell } from "./expand.js";
import { type JobPlace, placeBehind } from "./job.js";
import { printedBy } from "./operators.js";
import { type Command, type Environment, type Invocation, Unfollowable } from "./script.js";
import { asBash, parse } from "./tree.js";
import { type Changes, STATE, type VariableState } from "./variables.js";
import { programOf, unwrap } from "./wrappers.js";

/** What a script and the scripts inside it share. */
export interface ScriptRun extends Pick<Shell, "parser" | "budget" | "surroundings"> {
  readonly runs: Run[];
  readonly breaks: BrokenContinuation[];
  readonly route: Route;
  readonly site: string;
  readonly unreached?: boolean;
  /** Reads a script that a command hands to another shell. */
  readonly follow: (run: ScriptRun, source: Word, invocation: Invocation) => Environment;
}

/** The wrappers and control flow around a command. */
type Route = Pick<
  Command,
  "wrappers" | "inLoop" | "inFunction" | "inCondition" | "sourced" | "redirected" | "output" | "container"
> &
  JobPlace;

type Definition = NonNullable<VariableState["definition"]>;

/** The paths that leave a loop, a function or a subshell early, as changes since its start. */
export interface Jumps {
  readonly mark: number;
  readonly paths: Changes[];
}

export interface Walk extends Scope, ScriptRun {
  readonly visit: (walk: Walk, node: Bash.SyntaxNode) => Status;
  readonly functions: {
    readonly defined: Map<string, Definition[]>;
    readonly called: Set<Bash.Function>;
    readonly traps: (() => void)[];
  };
  readonly calls: readonly Bash.Function[];
  readonly loops: readonly { readonly ends: Jumps; readonly continues: Jumps }[];
  readonly returns: (Jumps & { readonly statuses: Set<Status> }) | undefined;
  readonly exits: Jumps | undefined;
  /** What it prints is the value of a command substitution. */
  readonly captures: boolean;
  /** Of the innermost loop, in a batch job. */
  readonly rounds: Command["sideBySide"];
  readonly nestedRounds: { count: number } | undefined;
}

/** Files that are sourced to put programs on the path, and that leave a script's own variables alone. */
const ACTIVATION = /(^|\/)(activate|conda\.sh|mamba\.sh|\.?bashrc|\.?(bash_)?profile)$|\/(profile\.d|init)\//;
/** The same for what `eval` is given. */
const SHELL_HOOK =
  /\b(shell\S* .*hook|(py|rb|j)env (virtualenv-)?init|ssh-agent|modulecmd|docker-env|shellenv|spack (load|env))\b/;
const EXPORTED_FILE =
  /^"?\$\((?:cat|xargs *<|e?grep(?: -\w+)+ +['"]?\^?(?:\\s\*)?#['"]?) *([\w./-]+) *(?:\| *xargs[^|]*)?\)"?$/;
const DECLARES = /^(export|declare|typeset|local|readonly)$/;
/** Common programs that are run with no arguments. Any other such name may be a function of a file that cannot be read. */
const PLAIN_PROGRAM =
  /^(date|echo|env|hostname|id|ls|printenv|pwd|wait|whoami|cat|nproc|uname|mktemp|clear|lscpu|free|jps|sync)$/;
/** Files that source each other, and functions that call themselves. */
const MOST_SOURCED = 5;
const MOST_RECURSION = 4;

export function via<Way extends ScriptRun>(run: Way, route: Partial<Route>): Way {
  return { ...run, route: { ...run.route, ...route } };
}

function through<Way extends ScriptRun>(run: Way, wrapper: string, words: readonly Word[] = []): Way {
  if (run.route.wrappers.length > LIMITS.depth) throw new Unfollowable(NESTED_PAST_LIMIT);
  return via(run, { wrappers: [...run.route.wrappers, wrapper], ...placeBehind(wrapper, words) });
}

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

/** Adds the command that an argument list starts to the run. `input` is its here-document. */
export function followWords(run: ScriptRun, written: readonly Word[], environment: Environment, input?: Word): void {
  const words = withoutBreaks(written, run.breaks);
  const [name] = words;
  if (!name) return;
  run.budget.spend(20 * words.length);
  const inner = unwrap(words, environment, input, run.surroundings);
  if (inner?.container) run = via(run, { container: inner.container, sourced: undefined });
  if (inner && "script" in inner) return void run.follow(through(run, inner.wrapper, words), inner.script, inner);
  if (inner?.words.length) {
    const behind = through(run, inner.wrapper, words.slice(0, -inner.words.length));
    return followWords(behind, inner.words, inner.environment, input);
  }
  const last = words.at(-1)?.at ?? name.at;
  const at =
    last.file === name.at.file && last.end > name.at.end ? spanOf(last.file, name.at.start, last.end) : name.at;
  const command = { ...run.route, program: programOf(name), name, args: words.slice(1), at, environment, input };
  run.runs.push({ command, site: run.site, unreached: run.unreached ?? false });
}

/** Ends the present path, which goes on where `to` leads. */
function jump({ variables }: Walk, to: Jumps | undefined): void {
  if (!variables.ended) to?.paths.push(variables.since(to.mark));
  variables.ended = true;
}

/** Runs code in a copy of the shell, and returns what it changed there. */
export function inSubshell(walk: Walk, run: (inner: Walk) => void): Changes {
  const { variables } = walk;
  const exits = { mark: variables.mark(), paths: [] };
  const end = variables.aside(() => run({ ...walk, exits, loops: [], returns: { ...exits, statuses: new Set() } }));
  const printed = [...exits.paths, end].map(
    (path) => path && new Map([...path].filter(([name]) => name === STATE.printed)),
  );
  return variables.aside(() => variables.join(printed)) ?? new Map();
}

/** Runs code that `return` may leave. `finish` runs at the end of each path. */
function runReturning(walk: Walk, node: Bash.SyntaxNode, finish?: () => void): Status {
  const { variables } = walk;
  const returns = { mark: variables.mark(), paths: [], statuses: new Set<Status>() };
  let status: Status;
  const end = variables.aside(() => (status = walk.visit({ ...walk, returns }, node)));
  if (end) returns.statuses.add(status);
  const finished = (path: Changes | undefined): Changes | undefined =>
    variables.aside(() => {
      variables.join([path]);
      finish?.();
    });
  variables.join([...returns.paths, end].map(finished));
  return returns.statuses.size === 1 ? [...returns.statuses][0] : undefined;
}

/** `args` is undefined if they are unknown. */
export function callFunction(walk: Walk, { node, source }: Definition, args: readonly Word[] | undefined): Status {
  const { variables, functions, runs } = walk;
  const at = placeOf({ ...walk, source }, node.name);
  if (variables.ended && (functions.called.has(node) || walk.calls.length > 0)) return undefined;
  if (
    walk.calls.filter((one) => one === node).length >= MOST_RECURSION ||
    (walk.budget.isLow && walk.calls.length > 0)
  ) {
    functions.called.delete(node);
    return void variables.forgetAll(`the function ${node.name.text} is not followed`, at);
  }
  if (!variables.ended) functions.called.add(node);
  const frame = { depth: walk.calls.length + 1, locals: new Set<string>() };
  const [outerArgs, firstRun] = [variables.peek(STATE.args), runs.length];
  variables.set(STATE.args, { at, words: args });
  const inner = { ...via(walk, { inFunction: true }), source, frame, calls: [...walk.calls, node], loops: [] };
  const status = runReturning(inner, node.body, () => {
    variables.set(STATE.args, outerArgs);
    for (const name of frame.locals) {
      const entry = variables.peek(hiddenName(frame.depth, name));
      const reason = { why: "it is local on some paths only", cause: entry?.at };
      if (entry) variables.set(name, entry.hidden ? entry.hidden.state : { at: entry.at, reason });
      variables.set(hiddenName(frame.depth, name), undefined);
    }
  });
  // A sourced file's commands are read with that file, unless the caller has a part in them.
  const isCallers = ({ command }: Run): boolean =>
    [command.name, ...command.args].some(({ pieces }) => pieces.some((piece) => piece.at.file !== at.file));
  if (at.file !== walk.source.at.file) runs.push(...runs.splice(firstRun).filter(isCallers));
  return status;
}

/** Runs a file that is sourced, for its variables and functions. Its commands are read with the file itself. */
function runSourced(walk: Walk, [written, ...args]: readonly Word[], at: Span): void {
  const { variables } = walk;
  if (!written || ACTIVATION.test(written.text)) return;
  const path = resolvePath(walk, written);
  const isShallow = walk.route.wrappers.filter((wrapper) => wrapper === "source").length < MOST_SOURCED;
  const isRewritten = walk.runs.some(({ command: { output, program, args: own } }) =>
    [output?.path, /^(cp|mv|ln|sed|tee)$/.test(program ?? "") ? own.at(-1) : undefined].some(
      (one) => one && programOf(one) === programOf(written),
    ),
  );
  const file = path && isShallow && !isRewritten ? walk.surroundings?.load(path) : undefined;
  const lose = (): void => variables.forgetAll("a file that is sourced before it cannot be read", at);
  if (!file || file.absolutePath === at.file.absolutePath || /\{%/.test(file.text)) return lose();
  const source = asBash(madeWord(file.text, spanOf(file, 0, file.text.length)));
  const script = tryParse(walk, source);
  if (!script) return lose();
  const outerArgs = variables.peek(STATE.args);
  if (args.length > 0) variables.set(STATE.args, { at, words: args });
  const restore = (): void => void (args.length > 0 && variables.set(STATE.args, outerArgs));
  runReturning({ ...through(walk, "source"), source, runs: [], breaks: [] }, script, restore);
}

function tryParse(walk: Walk, source: Word): Bash.ParsedScript | undefined {
  try {
    return parse(walk, source);
  } catch (error) {
    if (error instanceof Unfollowable) return undefined;
    throw error;
  }
}

function runEval(walk: Walk, args: readonly Word[], at: Span): Status {
  const source = joinWords(args, " ", args[0]?.at ?? at);
  if (SHELL_HOOK.test(textOf(at))) return undefined;
  // Text that is only partly known may have its quotes in the unknown part.
  const script = source.value === undefined ? tryParse(walk, source) : parse(walk, source);
  if (!script) followWords(through(walk, "eval"), [unknownWord(at), ...args], walk.variables.environment());
  const status = script && walk.visit({ ...through(walk, "eval"), source }, script);
  const mayBeCode = /(^|[;&|\n])\s*(\w*\ufffc|(export|declare)\s+\ufffc)/.test(source.text);
  if (!script || mayBeCode) walk.variables.forgetAll("text that cannot be read is given to eval before it", at);
  return status;
}

/** A handler is read once the script is. Unless it only runs at the end, what it sets may change at any moment. */
function setTrap(walk: Walk, args: readonly Word[]): void {
  const [source, ...signals] = args.filter(({ text }) => text !== "--");
  const script = source && source.text !== "-" ? tryParse(walk, source) : undefined;
  if (!source || !script) return;
  const { variables } = walk;
  const run = (inner: Walk): void =>
    void walk.visit(
      { ...via(inner, { inCondition: true }), source, loops: [], returns: undefined, exits: undefined },
      script,
    );
  walk.functions.traps.push(() => run(walk));
  if (signals.every(({ text }) => /^(0|EXIT)$/i.test(text))) return;
  const changes = [...(variables.aside(() => run({ ...walk, runs: [], breaks: [] })) ?? [])].filter(([name]) =>
    /^[A-Za-z_]\w*$/.test(name),
  );
  for (const [name] of changes) variables.volatile.add(name);
  variables.forget(changes, { why: "a trap may set it", cause: source.at });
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

/** A command whose name is unknown may be any function whose name it can match. */
function callAny(walk: Walk, name: Word): void {
  const { variables, functions } = walk;
  const [head = "", tail = ""] = [name.text.split(UNKNOWN)[0], name.text.split(UNKNOWN).at(-1)];
  const called = new Set(functions.called);
  for (const [candidate, definitions] of functions.defined) {
    if (!candidate.startsWith(head) || !candidate.endsWith(tail) || name.text.includes("/")) continue;
    for (const definition of definitions.filter(({ node }) => !walk.calls.includes(node))) {
      if (walk.calls.length > 2 && walk.runs.length === 0)
        return variables.forgetAll("any function may be called before it", name.at);
      const changes = variables.aside(() =>
        callFunction({ ...walk, runs: [], breaks: [], captures: false }, definition, undefined),
      );
      const own = [...(changes ?? [])].filter(([one, state]) => state !== variables.peek(one));
      variables.forget(own, { why: `the function ${candidate} may set it`, cause: name.at });
    }
  }
  for (const node of functions.called) if (!called.has(node)) functions.called.delete(node);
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

function expandCommand(walk: Walk, node: Bash.Command, name: Bash.Word): Expanded {
  const { variables } = walk;
  const words = [name, ...node.args].flatMap((word) => (word.type === "Word" ? expandWord(walk, word) : []));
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
  else if (program === "alias" && args.some(({ text }) => /=.*=/.test(text)))
    for (const { text } of args)
      for (const [, one = ""] of text.slice(text.indexOf("=")).matchAll(/(\w+)=/g)) variables.volatile.add(one);
  return undefined;
}

export function runCommand(walk: Walk, node: Bash.Command): Status {
  const { variables } = walk;
  const { name } = node;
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
