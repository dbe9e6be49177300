// Code that a command runs in the script's own shell: functions, sourced files, `eval` and traps.
import type * as Bash from "unbash";
import { type Span, spanOf, textOf } from "../../model/source.js";
import { joinWords, madeWord, type Reason, UNKNOWN, unknownWord, type Word } from "../../model/word.js";
import { hiddenName, resolvePath } from "./builtins.js";
import type { Status } from "./conditions.js";
import type { Run } from "./choices.js";
import { placeOf } from "./expand.js";
import { Unfollowable } from "./script.js";
import { asBash, parse } from "./tree.js";
import { type Changes, NAME, STATE } from "./variables.js";
import { programOf } from "./wrappers.js";
import { type Definition, followWords, through, via, type Walk } from "./walk.js";

/** Files that are sourced to put programs on the path, and that leave a script's own variables alone. */
const ACTIVATION = /(^|\/)(activate|conda\.sh|mamba\.sh|\.?bashrc|\.?(bash_)?profile)$|\/(profile\.d|init)\//;
/** The same for what `eval` is given. */
const SHELL_HOOK =
  /\b(shell\S* .*hook|(py|rb|j)env (virtualenv-)?init|ssh-agent|modulecmd|docker-env|shellenv|spack (load|env))\b/;
/** Files that source each other, and functions that call themselves. */
const MOST_SOURCED = 5;
const MOST_RECURSION = 8;
const DEEPEST_CALL = 24;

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
    walk.calls.length > (walk.budget.isLow ? 0 : DEEPEST_CALL)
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
export function runSourced(walk: Walk, [written, ...args]: readonly Word[], at: Span): void {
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

export function runEval(walk: Walk, args: readonly Word[], at: Span): Status {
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
export function setTrap(walk: Walk, args: readonly Word[]): void {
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
  const changes = variables.aside(() => run({ ...walk, runs: [], breaks: [] }));
  markVolatile(walk, [...(changes?.keys() ?? [])], { why: "a trap may set it", cause: source.at });
}

/** Makes variables unknown for the rest of the script, whatever is assigned to them. */
export function markVolatile({ variables }: Walk, names: readonly string[], reason: Reason): void {
  for (const name of names.filter((one) => NAME.test(one))) {
    variables.volatile.add(name);
    variables.forget([[name, undefined]], reason);
  }
}

/** What a function may set, whatever its arguments and the variables are. One trial then serves for the whole script. */
function tryFunction(walk: Walk, definition: Definition, at: Span): Changes {
  const { variables, functions } = walk;
  const [mark, { ended }, sourced] = [variables.mark(), variables, variables.peek(STATE.sourced)];
  variables.ended = false;
  variables.forgetAll("it may be called at any time", at);
  variables.set(STATE.sourced, sourced);
  const apart = { ...functions, called: new Set<Bash.Function>() };
  const trial: Walk = { ...walk, functions: apart, runs: [], breaks: [], captures: false, isTrial: true };
  const all = variables.aside(() => callFunction(trial, definition, undefined)) ?? [];
  const changes = new Map([...all].filter(([name, state]) => state !== variables.peek(name)));
  variables.rewind(mark);
  variables.ended = ended;
  functions.tried.set(definition.node, changes);
  return changes;
}

/** A command whose name is unknown may be any function whose name it can match. */
export function callAny(walk: Walk, name: Word): void {
  const { variables, functions } = walk;
  const [head = "", tail = ""] = [name.text.split(UNKNOWN)[0], name.text.split(UNKNOWN).at(-1)];
  for (const [candidate, definitions] of functions.defined) {
    if (!candidate.startsWith(head) || !candidate.endsWith(tail) || name.text.includes("/")) continue;
    for (const definition of definitions.filter(({ node }) => !walk.calls.includes(node))) {
      const mayTry = !walk.isTrial && !walk.budget.isLow;
      const changes = functions.tried.get(definition.node) ?? (mayTry && tryFunction(walk, definition, name.at));
      if (!changes || changes.has(STATE.sourced))
        return variables.forgetAll("any function may be called before it", name.at);
      variables.forget(changes, { why: `the function ${candidate} may set it`, cause: name.at });
    }
  }
}
