import { NESTED_PAST_LIMIT } from "../faults.js";
import { roundsOf } from "./rounds.js";
import type * as Bash from "unbash";
import { LIMITS } from "../../model/limits.js";
import { type Span, spanOf, textOf } from "../../model/source.js";
import { joinWords, madeWord, sliceOf, type Word } from "../../model/word.js";
import { parseDotenv } from "../dotenv.js";
import { assign, runSetter, setBy } from "./assignments.js";
import { type BrokenContinuation, withoutBreaks } from "./breaks.js";
import { effectsOf, rereading } from "./effects.js";
import { expandText, expandWord, placeOf, type Shell } from "./expand.js";
import { enterScript, type JobPlace, placeBehind } from "./job.js";
import { type Command, type Environment, type Surroundings, Unfollowable } from "./script.js";
import { asBash, parse } from "./tree.js";
import { type Budget, type VariableChanges, Variables, type VariableState } from "./variables.js";
import { programOf, unwrap } from "./wrappers.js";

/** What a script and the scripts inside it share. */
export interface ScriptRun {
  readonly parser: Pick<typeof Bash, "parse" | "forEachChild">;
  readonly budget: Budget;
  readonly commands: Command[];
  readonly breaks: BrokenContinuation[];
  readonly surroundings?: Surroundings;
  readonly route: CommandContext;
}

/** The wrappers and control flow around a command. */
type CommandContext = Pick<
  Command,
  "wrappers" | "inLoop" | "inFunction" | "inCondition" | "sourced" | "redirected" | "output" | "container"
> &
  JobPlace;

interface ScriptWalk extends Shell, ScriptRun {
  readonly functions: Bash.Function[];
  /** Of the innermost loop, in a batch job. */
  readonly rounds?: Command["sideBySide"];
  /** By function: what a call may set. */
  readonly effects: Map<string, VariableChanges>;
}

/** Files that are sourced to put programs on the path, and that leave a script's own variables alone. */
const ACTIVATION = /(^|\/)(activate|conda\.sh|mamba\.sh|\.?bashrc|\.?(bash_)?profile)$|\/(profile\.d|init)\//;

const EXPORTED_FILE =
  /^"?\$\((?:cat|xargs *<|e?grep(?: -\w+)+ +['"]?\^?(?:\\s\*)?#['"]?) *([\w./-]+) *(?:\| *xargs[^|]*)?\)"?$/;
/** Files that source each other. */
const MOST_SOURCED = 5;

function via<Way extends ScriptRun>(run: Way, route: Partial<CommandContext>): Way {
  return { ...run, route: { ...run.route, ...route } };
}

function through<Way extends ScriptRun>(run: Way, wrapper: string, words: readonly Word[] = []): Way {
  if (run.route.wrappers.length > LIMITS.depth) throw new Unfollowable(NESTED_PAST_LIMIT);
  return via(run, { wrappers: [...run.route.wrappers, wrapper], ...placeBehind(wrapper, words) });
}

function writesFile(redirect: Bash.Redirection): boolean {
  return /^&?>[>|]?$/.test(redirect.operator) && redirect.descriptor === undefined;
}

function outputOf(walk: ScriptWalk, redirects: readonly Bash.Redirection[]): Command["output"] {
  const redirect = redirects.findLast(writesFile);
  if (redirect?.type !== "Redirect" || !redirect.target) return undefined;
  return { path: expandText(walk, redirect.target), appends: redirect.operator.endsWith(">>") };
}

function inputOf(walk: ScriptWalk, node: Bash.Command): Word | undefined {
  const redirect = node.redirects.findLast(({ type }) => type !== "Redirect");
  if (redirect?.type === "HereString") return redirect.target && expandText(walk, redirect.target);
  if (redirect?.type !== "HereDoc") return undefined;
  const { body, delimiter } = redirect;
  return delimiter?.quoted ? sliceOf(walk.source, body.pos, body.end) : expandText(walk, body);
}

/** Adds the command that an argument list starts to the run. `input` is its here-document. */
export function followWords(run: ScriptRun, written: readonly Word[], environment: Environment, input?: Word): void {
  const words = withoutBreaks(written, run.breaks);
  const [name] = words;
  if (!name) return;
  run.budget.spend(words.length);
  const inner = unwrap(words, environment, input, run.surroundings);
  if (inner?.container) run = via(run, { container: inner.container, sourced: undefined });
  if (inner && "script" in inner)
    return void follow(through(run, inner.wrapper, words), inner.script, inner.environment);
  if (inner?.words.length) {
    const behind = through(run, inner.wrapper, words.slice(0, -inner.words.length));
    return followWords(behind, inner.words, inner.environment, input);
  }
  const last = words.at(-1)?.at ?? name.at;
  const at =
    last.file === name.at.file && last.end > name.at.end ? spanOf(last.file, name.at.start, last.end) : name.at;
  run.commands.push({ ...run.route, program: programOf(name), name, args: words.slice(1), at, environment, input });
}

/** Runs a file that is sourced, for its variables and functions. Its commands are read with the file itself. */
function runSourced(walk: ScriptWalk, path: Word): boolean {
  const isShallow = walk.route.wrappers.filter((wrapper) => wrapper === "source").length < MOST_SOURCED;
  const file = isShallow ? walk.surroundings?.load(path) : undefined;
  if (!file || file.absolutePath === path.at.file.absolutePath || /\{%/.test(file.text)) return false;
  const source = asBash(madeWord(file.text, spanOf(file, 0, file.text.length)));
  try {
    visit({ ...through(walk, "source"), source, commands: [], breaks: [], functions: [] }, parse(walk, source));
    return true;
  } catch (error) {
    if (error instanceof Unfollowable) return false;
    throw error;
  }
}

/** `export $(grep -v '^#' .env | xargs)`. False if the file cannot be read. */
function exportFile(walk: ScriptWalk, argument: Span, path: string): boolean {
  const file = walk.surroundings?.load(madeWord(path, argument));
  for (const { name, at, value } of file ? parseDotenv(file, () => undefined).values() : [])
    walk.variables.set(name, at, /\$/.test(textOf(value.at)) ? undefined : [value], true);
  return file !== undefined;
}

function runCommand(walk: ScriptWalk, node: Bash.Command): void {
  const { variables } = walk;
  const assignments = node.prefix.filter((prefix) => prefix.type === "Assignment");
  if (!node.name) return assignments.forEach((assignment) => assign(walk, assignment));
  const lose = (): void => {
    variables.forgetAll();
    variables.sourced = placeOf(walk, node);
  };
  const listed = node.name.text === "export" && EXPORTED_FILE.exec(node.args[0]?.text ?? "")?.[1];
  if (listed && !exportFile(walk, placeOf(walk, node), listed)) lose();
  if (runSetter(walk, node)) return;
  const words = [node.name, ...node.args].flatMap((word) => (word.type === "Word" ? expandWord(walk, word) : []));
  const [name, first] = words;

  let environment: Environment = new Map();
  variables.aside(() => {
    for (const assignment of assignments) assign(walk, assignment, true);
    environment = variables.environment();
  });
  if (name?.text === "eval" && first) {
    const source = joinWords(words.slice(1), " ", first.at);
    visit({ ...through(walk, "eval"), source, functions: [] }, parse(walk, source));
  } else {
    const sourced = variables.sourced ?? walk.route.sourced;
    const redirected = walk.route.redirected || node.redirects.some(writesFile);
    const output = outputOf(walk, node.redirects) ?? walk.route.output;
    followWords(via(walk, { sourced, redirected, output }), words, environment, inputOf(walk, node));
  }

  const sources = first && (name?.text === "source" || name?.text === ".") && !ACTIVATION.test(first.text);
  if (sources && !runSourced(walk, first)) lose();
  variables.forget(walk.effects.get(name?.text ?? "") ?? new Map());
}

/** Each alternative starts from the same variables; afterwards, whatever any of them set is unknown. */
function runEither(walk: ScriptWalk, alternatives: readonly (readonly Bash.SyntaxNode[])[]): void {
  const inner = via(walk, { inCondition: true });
  const changes = alternatives.map((nodes) => walk.variables.aside(() => nodes.forEach((node) => visit(inner, node))));
  for (const changed of changes) walk.variables.forget(changed);
}

function runChain(walk: ScriptWalk, { commands, operators }: Bash.AndOr): void {
  // Each command after `&&` sees what those before it did. A command after `||` does not.
  const runs: Bash.SyntaxNode[][] = [[]];
  commands.forEach((command, index) => {
    if (operators[index - 1] === "||") runs.push([]);
    if (index === 0) visit(walk, command);
    else runs.at(-1)?.push(command);
  });
  for (const run of runs) runEither(walk, [run]);
}

function visit(walk: ScriptWalk, node: Bash.SyntaxNode): void {
  const { variables } = walk;
  const children = (inner: ScriptWalk): void => walk.parser.forEachChild(node, (child) => visit(inner, child));
  switch (node.type) {
    case "Command":
      children(walk);
      return runCommand(walk, node);
    case "AndOr":
      return runChain(walk, node);
    case "If":
      visit(walk, node.clause);
      return runEither(walk, [[node.then], ...node.elif.map((branch) => [branch]), node.else ? [node.else] : []]);
    case "Case":
      return runEither(
        walk,
        node.items.map((item) => [item.body]),
      );
    case "For":
    case "Select":
    case "While":
    case "ArithmeticFor": {
      const rounds = node.type === "For" && walk.route.job ? roundsOf(walk, node) : undefined;
      variables.forget(effectsOf(walk, node));
      return variables.forget(variables.aside(() => children({ ...via(walk, { inLoop: true }), rounds })));
    }
    case "Function":
      walk.functions.push(node);
      walk.effects.set(node.name.text, effectsOf(walk, node.body));
      return;
    case "Statement":
      return node.background
        ? void variables.aside(() => children(via(walk, { sideBySide: walk.rounds })))
        : children(walk);
    case "Pipeline":
      if (node.commands.length < 2) return children(walk);
      return node.commands.forEach((command, index) => {
        const redirected = walk.route.redirected || index < node.commands.length - 1;
        variables.aside(() => visit(via(walk, { redirected }), command));
      });
    case "Redirected":
      return children(
        node.redirects.some(writesFile)
          ? via(walk, { redirected: true, output: outputOf(walk, node.redirects) })
          : walk,
      );
    case "Subshell":
    case "Script":
      if (node.type === "Script" && node.pos === 0 && node.source === undefined) return children(walk);
      walk.budget.spend(rereading(node));
      // Positions inside escaped backticks are not those of the file.
      if (node.type === "Subshell" || node.source === undefined) variables.aside(() => children(walk));
      return;
    case "ArithmeticUnary":
    case "ArithmeticBinary":
      variables.forget(setBy(walk, node));
      return children(walk);
    default:
      return children(walk);
  }
}

/** Adds a script's commands to the run, and returns what the script leaves exported. */
export function follow(run: ScriptRun, source: Word, inherited: Environment): Environment {
  const script = parse(run, source);
  const { job, environment: given } = enterScript(source, run.route, inherited);
  const variables = new Variables(run.budget, given);
  const walk: ScriptWalk = { ...via(run, { job }), source, variables, functions: [], effects: new Map() };
  visit(walk, script);
  const environment = variables.environment();
  if (walk.functions.length > 0) {
    // A function may be called at any point, so it can rely only on variables that are set once.
    const repeated = new Map<string, VariableState>();
    effectsOf(walk, script, repeated);
    variables.forget(repeated);
    for (const { body } of walk.functions) variables.aside(() => visit(via(walk, { inFunction: true }), body));
  }
  return environment;
}
