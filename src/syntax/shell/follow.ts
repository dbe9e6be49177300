// Runs a script's statements on what is known, along every path that it may take.
import type * as Bash from "unbash";
import type { Located } from "../../model/source.js";
import { madeWord, unknownWord, type Word } from "../../model/word.js";
import { matchWord, type Status, testExpression, truthOf } from "./conditions.js";
import { callFunction } from "./calls.js";
import { outputOf, runCommand, writesFile } from "./commands.js";
import { evaluate, expandText, expandWord, outputName, placeOf, store } from "./expand.js";
import { enterScript, roundsOf } from "./job.js";
import type { Environment, Invocation } from "./script.js";
import { parse } from "./tree.js";
import { type Changes, NAME, STATE, Variables } from "./variables.js";
import { inSubshell, type Jumps, type ScriptRun, via, type Walk } from "./walk.js";

/** A loop of more rounds is read as one whose count is unknown. */
const MOST_ROUNDS = 64;
/** The same for the rounds of nested loops together. */
const MOST_NESTED_ROUNDS = 256;
/** Past these rounds, so is a loop that has done much work, or may have been left. One that retries has no such rounds. */
const FEW_ROUNDS = 4;
const MOST_WORK_IN_LOOP = 20_000;

/** The status of a test, if it is the same for each form of the variables that it reads. */
function decide({ variables }: Walk, test: () => Status): Status {
  const statuses = new Set<Status>();
  variables.split(test, (status) => statuses.add(status));
  return statuses.size === 1 ? [...statuses][0] : undefined;
}

/** Runs a branch. One that is ruled out is still read for its commands, since a literal switch is there to be edited. */
function branch(walk: Walk, isPossible: boolean, run: (inner: Walk) => void): Changes | undefined {
  return walk.variables.aside(() => {
    walk.variables.ended ||= !isPossible;
    run(via(walk, { inCondition: true }));
  });
}

function runIf(walk: Walk, [first, ...rest]: readonly (Bash.If | Bash.Elif)[], otherwise?: Bash.CompoundList): void {
  if (!first) return void (otherwise && visit(walk, otherwise));
  const status = visit(walk, first.clause);
  walk.variables.join([
    branch(walk, status !== false, (inner) => visit(inner, first.then)),
    branch(walk, status !== true, (inner) => runIf(inner, rest, otherwise)),
  ]);
}

function runCase(walk: Walk, { word, items }: Bash.Case): void {
  const { variables } = walk;
  substitute(walk, word);
  variables.split(
    () => expandText(walk, word),
    (subject) => {
      const paths: (Changes | undefined)[] = [];
      let isTaken = false;
      items.forEach((item, index) => {
        const statuses = item.pattern.map((pattern) => matchWord(walk, subject, pattern));
        const run = (inner: Walk, at: number, mustRun: boolean): void => {
          const next = items[at];
          if (!next) return;
          const isSure = mustRun || next.pattern.some((pattern) => matchWord(walk, subject, pattern));
          const body = (): void => {
            visit(inner, next.body);
            if (next.terminator === ";&" || next.terminator === ";;&") run(inner, at + 1, next.terminator === ";&");
          };
          if (isSure) body();
          else variables.join([variables.aside(body), variables.aside(() => run(inner, at + 1, false))]);
        };
        paths.push(
          branch(walk, !isTaken && statuses.some((status) => status !== false), (inner) => run(inner, index, true)),
        );
        isTaken ||= statuses.includes(true);
      });
      variables.join(isTaken ? paths : [...paths, new Map()]);
    },
  );
}

/** `a && b || c`. Each command runs on the paths whose status so far lets it. */
function runChain(walk: Walk, { commands, operators }: Bash.AndOr): Status {
  const { variables } = walk;
  const [first, ...rest] = commands;
  const status = first && visit(walk, first);
  let succeeded: (Changes | undefined)[] = status === false ? [] : [new Map()];
  let failed: (Changes | undefined)[] = status === true ? [] : [new Map()];
  rest.forEach((command, index) => {
    const isAnd = operators[index] === "&&";
    const before = isAnd ? succeeded : failed;
    let own: Status;
    const after = branch(walk, true, (inner) => {
      variables.join(before);
      own = visit(inner, command);
    });
    const others = [...new Set(isAnd ? failed : succeeded)];
    // Paths that changed nothing are one.
    const ends = (isEnd: boolean, kept: typeof others): typeof others =>
      after && isEnd && !(after.size === 0 && kept.some((path) => path?.size === 0)) ? [...kept, after] : kept;
    [succeeded, failed] = [ends(own !== false, isAnd ? [] : others), ends(own !== true, isAnd ? others : [])];
  });
  variables.join([...new Set([...succeeded, ...failed])]);
  return succeeded.length === 0 ? false : failed.length === 0 ? true : undefined;
}

interface Loop {
  /** Runs what comes before a round, and says whether the round runs. */
  readonly enter: (walk: Walk, round: number | undefined) => Status;
  readonly body: Bash.CompoundList;
  readonly next?: () => void;
  readonly retries?: true;
  readonly rounds?: Located<number> | undefined;
}

/**
 * Follows the rounds one by one while it is sure that they run. From there on, whatever a round changes is made unknown
 * until a round changes nothing else.
 */
function runLoop(outer: Walk, { enter, body, next, rounds, retries }: Loop): void {
  const { variables, budget } = outer;
  const ends: Jumps = { mark: variables.mark(), paths: [] };
  const wasEnded = variables.ended;
  const walk = { ...via(outer, { inLoop: true }), rounds, nestedRounds: outer.nestedRounds ?? { count: 0 } };
  const runBody = (): void => {
    const continues: Jumps = { mark: variables.mark(), paths: [] };
    const end = variables.aside(() => visit({ ...walk, loops: [...walk.loops, { ends, continues }] }, body));
    variables.join([...continues.paths, end]);
    next?.();
  };
  const leave = (): void =>
    void (variables.ended && !wasEnded ? undefined : ends.paths.push(variables.since(ends.mark)));

  let status: Status = true;
  const { spent } = budget;
  for (let round = 0; status && !variables.ended; round++) {
    const isEarly = round <= (retries ? 0 : FEW_ROUNDS);
    const isCheap = isEarly || (ends.paths.length === 0 && budget.spent - spent < MOST_WORK_IN_LOOP);
    const isWorthIt = isCheap && round < MOST_ROUNDS && walk.nestedRounds.count++ < MOST_NESTED_ROUNDS && !budget.isLow;
    const mark = variables.mark();
    status = isWorthIt ? enter(walk, round) : undefined;
    if (status) runBody();
    else if (status === undefined) variables.rewind(mark);
    else if (round === 0) branch(walk, false, runBody);
  }
  if (status === false) leave();
  else if (wasEnded || !variables.ended) {
    const reason = { why: "it changes in a loop", cause: placeOf(walk, body) };
    const unknown = new Set<string>();
    for (let isSettled = false; !isSettled;) {
      const [runs, breaks] = [walk.runs.length, walk.breaks.length];
      const changes = variables.aside(() => {
        if (enter(walk, undefined) !== true) leave();
        runBody();
      });
      const added = [...(changes ?? [])].filter(
        ([name, state]) => state !== variables.peek(name) && !unknown.has(name) && !/^\$|^\d+:/.test(name),
      );
      isSettled = added.length === 0 || wasEnded;
      for (const [name] of added) unknown.add(name);
      variables.forget(added, reason);
      if (!isSettled) [walk.runs.length, walk.breaks.length] = [runs, breaks];
    }
  }
  variables.rewind(ends.mark);
  variables.ended = wasEnded;
  variables.join(ends.paths);
}

function runFor(walk: Walk, node: Bash.For | Bash.Select): void {
  const { variables } = walk;
  const at = placeOf(walk, node.name);
  for (const word of node.wordlist ?? []) substitute(walk, word);
  const list = (): readonly Word[] =>
    node.wordlist?.flatMap((word) => expandWord(walk, word)) ??
    variables.get(STATE.args)?.words ?? [unknownWord(at, true)];
  variables.split(list, (items) => {
    const isListed =
      node.type === "For" && items.every(({ spreads, text }) => !spreads && !/[*?[]|^\ufffc$/.test(text));
    const enter = (_: Walk, round: number | undefined): Status => {
      if (isListed && round === items.length) return false;
      const item = isListed && round !== undefined ? items[round] : undefined;
      store(walk, node.name.text, at, item);
      return item && true;
    };
    runLoop(walk, {
      enter,
      body: node.body,
      rounds: walk.route.job && roundsOf(walk, node, isListed ? items.length : NaN),
    });
  });
}

/** Runs the command substitutions in a node, and keeps what each prints for when its word is expanded. */
function substitute(walk: Walk, node: Bash.SyntaxNode): void {
  if (
    node.type !== "CommandExpansion" &&
    node.type !== "ArithmeticCommandExpansion" &&
    node.type !== "ProcessSubstitution"
  )
    return walk.parser.forEachChild(node, (child) => substitute(walk, child));
  const { variables } = walk;
  const { script } = node;
  const at = placeOf(walk, node);
  // The parser reads a substitution once more for each one around it.
  walk.budget.spend(5 * (node.end - node.pos));
  // Positions inside escaped backticks are not those of the file.
  const source = script?.source === undefined ? walk.source : madeWord(script.source, at);
  const changes = inSubshell({ ...via(walk, { output: undefined }), source, captures: true }, (inner) => {
    variables.set(STATE.printed, { at, words: [madeWord("", at)] });
    if (script?.commands.length) visit(inner, script);
    else variables.set(STATE.printed, { at });
  });
  const printed = changes.get(STATE.printed);
  variables.set(outputName(node), printed?.words && printed);
}

/** Runs part of a script in a shell of its own. Only what it prints lasts. */
function runApart(walk: Walk, run: (inner: Walk) => void): undefined {
  const printed = inSubshell(walk, run).get(STATE.printed);
  if (printed) walk.variables.set(STATE.printed, printed);
  return undefined;
}

function visit(walk: Walk, node: Bash.SyntaxNode): Status {
  const { variables } = walk;
  walk.budget.spend(10);
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return node.commands.reduce<Status>((_, statement) => visit(walk, statement), true);
    case "Statement":
      if (!node.background) return visit(walk, node.command);
      return runApart(via(walk, { sideBySide: walk.rounds }), (inner) => visit(inner, node.command));
    case "Command":
      substitute(walk, node);
      return runCommand(walk, node);
    case "Pipeline": {
      const [only, another] = node.commands;
      if (!another) {
        const status = only && visit(walk, only);
        return status !== undefined && node.prefixes.filter(({ type }) => type === "Negation").length % 2 === 1
          ? !status
          : status;
      }
      for (const command of node.commands.slice(0, -1))
        inSubshell({ ...via(walk, { redirected: true, output: undefined }), captures: false }, (inner) =>
          visit(inner, command),
        );
      const runLast = (inner: Walk): void => void visit(inner, node.commands.at(-1) ?? another);
      // With Bash's lastpipe, and in ksh and zsh, the last command may run in the script's own shell.
      if (!walk.keepsLastOfPipe) return runApart(walk, runLast);
      return void variables.join([variables.aside(() => runApart(walk, runLast)), branch(walk, true, runLast)]);
    }
    case "AndOr":
      return runChain(walk, node);
    case "BraceGroup":
      return visit(walk, node.body);
    case "Subshell":
    case "Coproc":
      return runApart(walk, (inner) => visit(inner, node.body));
    case "Redirected": {
      for (const redirect of node.redirects) substitute(walk, redirect);
      if (!node.redirects.some(writesFile)) return visit(walk, node.command);
      return visit(
        { ...via(walk, { redirected: true, output: outputOf(walk, node.redirects) }), captures: false },
        node.command,
      );
    }
    case "TestCommand":
      substitute(walk, node);
      return decide(walk, () => testExpression(walk, node.expression));
    case "ArithmeticCommand":
      substitute(walk, node);
      return decide(walk, () => {
        const status = truthOf(evaluate(walk, node.expression));
        return walk.surroundings?.isAssumed(unknownWord(placeOf(walk, node))) ? undefined : status;
      });
    case "If":
      return void runIf(walk, [node, ...node.elif], node.else);
    case "Case":
      return void runCase(walk, node);
    case "For":
    case "Select":
      return void runFor(walk, node);
    case "While": {
      const enter = (inner: Walk): Status => {
        const status = visit(inner, node.clause);
        return status === undefined ? undefined : status === (node.kind === "while");
      };
      return void runLoop(walk, { enter, body: node.body, retries: true });
    }
    case "ArithmeticFor": {
      for (const part of [node.initialize, node.test, node.update]) if (part) substitute(walk, part);
      evaluate(walk, node.initialize);
      const enter = (): Status => truthOf(evaluate(walk, node.test));
      return void runLoop(walk, { enter, body: node.body, next: () => evaluate(walk, node.update) });
    }
    case "Function": {
      const definition = { node, source: walk.source };
      walk.functions.tried.clear();
      variables.set(`${node.name.text}()`, { at: placeOf(walk, node.name), definition });
      walk.functions.defined.set(node.name.text, [
        ...(walk.functions.defined.get(node.name.text) ?? []).filter((one) => one.node !== node),
        definition,
      ]);
      return true;
    }
    default:
      return void variables.forgetAll("a statement before it is not understood", placeOf(walk, node));
  }
}

/** Adds a script's commands to the run, and returns what the script leaves exported. */
export function follow(
  run: ScriptRun,
  source: Word,
  { args, environment: inherited = new Map() }: Invocation,
): Environment {
  const script = parse(run, source);
  const { job, environment: given } = enterScript(source, run.route, inherited);
  const variables = new Variables(run.budget, given);
  if (args) variables.set(STATE.args, { at: source.at, words: args });
  const functions: Walk["functions"] = { defined: new Map(), called: new Set(), tried: new Map(), traps: [] };
  const walk: Walk = {
    ...via(run, { job }),
    source,
    variables,
    functions,
    visit,
    loops: [],
    calls: [],
    frame: undefined,
    returns: undefined,
    exits: undefined,
    captures: false,
    keepsLastOfPipe: /^#!.*[kz]sh|shopt -s.* lastpipe/.test(source.text),
    nestedRounds: undefined,
    rounds: undefined,
  };
  visit(walk, script);
  const environment = variables.environment();

  // What is left may run at any point, so it can rely only on variables that are set once.
  variables.ended = false;
  const uncalled = [...functions.defined.values()].flat().filter((one) => one.source.at.file === source.at.file);
  const bodies = uncalled.map(({ node }) => (functions.called.has(node) ? "" : source.text.slice(node.pos, node.end)));
  const replaced = [...new Set(bodies.join().match(/(?<=\$\{?)[A-Za-z_]\w*/g))].filter(
    (name) =>
      /\d/.test(variables.peek(name)?.words?.[0]?.value ?? "") && walk.surroundings?.isReplaced(name, source.at.file),
  );
  const changing = [...variables.reassigned, ...replaced].filter((name) => NAME.test(name));
  variables.forget(
    changing.map((name) => [name, undefined] as const),
    { why: "it is set in several places" },
  );
  for (const trap of functions.traps.splice(0)) variables.aside(trap);
  const isNamedBy = (caller: Bash.Function, { name }: Bash.Function): boolean =>
    source.text.slice(caller.body.pos, caller.end).includes(name.text);
  // Callers go first, so that the functions that they call get their arguments.
  const isRoot = ({ node }: (typeof uncalled)[number]): boolean =>
    uncalled.length > 200 || !uncalled.some((one) => one.node !== node && isNamedBy(one.node, node));
  for (const definition of new Set([...uncalled.filter(isRoot), ...uncalled]))
    if (!functions.called.has(definition.node))
      variables.aside(() =>
        callFunction({ ...walk, site: `${walk.site} ${definition.node.pos}` }, definition, undefined),
      );
  return environment;
}
