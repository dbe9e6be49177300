// Running statements. A frame's `flow` is joined like any variable, so the code after `if …: return` runs as a branch.
import type { Span } from "../../model/source.js";
import type { Block, Statement } from "../code.js";
import { scalarOf } from "../node.js";
import {
  attempt,
  branch,
  conditionAt,
  conditionsFor,
  decide,
  each,
  joinTrials,
  RAISED,
  repeat,
  rewind,
} from "./branches.js";
import { decorate } from "./calls.js";
import { assign, evaluate, ifTrue, isExpression, loop } from "./expressions.js";
import { typeOf } from "./functions.js";
import { ABSENT, itemsIn, mapLeaves, orElse, read, store, unknown, write } from "./heap.js";
import { anyOf, ownMember, positional } from "./members.js";
import { enclosing, FLOW, homeOf, moduleScopeOf, newScope, runImport } from "./names.js";
import { certain, truthOf } from "./operators.js";
import type { Cell, Frame, Run, Value } from "./state.js";

type Of<Kind extends Statement["kind"]> = Statement & { readonly kind: Kind };

/** Thrown when a program has taken far more work than its length warrants. */
export class TooMuchWork extends Error {}

/** A `while` whose test stays known is run round by round this many times. */
const MOST_ROUNDS = 32;

function outcome({ flow }: Frame): Value {
  return flow.value === FLOW.raise ? RAISED : ABSENT;
}

/** Runs code in those branches that have not left the function or the loop. */
function whileGoing(run: Run, frame: Frame, at: Span, code: () => void): Value {
  const flow = read(run, frame.flow);
  const goOn = (): Value => {
    if (flow !== FLOW.on) write(run, frame.flow, FLOW.on);
    code();
    return outcome(frame);
  };
  const stay = (): Value => {
    write(run, frame.flow, mapLeaves(run, flow, (leaf) => (leaf === FLOW.on ? undefined : leaf)) ?? flow);
    return outcome(frame);
  };
  return decide(run, flow, (leaf) => leaf === FLOW.on, at, goOn, stay);
}

/** Makes the branches that left in some way go on. */
function resume(run: Run, { flow }: Frame, ...ways: readonly Value[]): void {
  if (flow.value !== FLOW.on)
    write(run, flow, mapLeaves(run, flow.value, (leaf) => (ways.includes(leaf) ? FLOW.on : leaf)) ?? FLOW.on);
}

export function execute(run: Run, frame: Frame, block: Block, from = 0): void {
  for (let index = from, statement; (statement = block[index]); index++) {
    if (frame.flow.value !== FLOW.on)
      return void whileGoing(run, frame, statement, () => execute(run, frame, block, index));
    if (run.work++ > run.mostWork) throw new TooMuchWork();
    executeOne(run, frame, statement);
    if (run.path.callbacks.length > 0) run.runCallbacks();
  }
}

/** Only in Python do a block's variables outlive it. */
function executeInner(run: Run, frame: Frame, block: Block): Value {
  execute(run, run.language === "python" ? frame : { ...frame, scope: newScope(run, "block", frame.scope) }, block);
  return outcome(frame);
}

function executeRound(run: Run, frame: Frame, body: Block): Value {
  executeInner(run, frame, body);
  resume(run, frame, FLOW.continue);
  return outcome(frame);
}

function executeFor(run: Run, frame: Frame, statement: Of<"for">): void {
  const round = (item: Value): Value =>
    whileGoing(run, frame, statement, () => {
      assign(run, frame, statement.target, item, statement.target);
      executeRound(run, frame, statement.body);
    });
  loop(run, evaluate(run, frame, statement.over), statement, round);
  resume(run, frame, FLOW.break);
}

function executeWhile(run: Run, frame: Frame, statement: Of<"while">): void {
  const { test, body } = statement;
  // `while True` ends by a branch, and a test with a call in it must be in the trace only once.
  const counts =
    test.kind === "operation" && !/\w\(/.test(test.file.text.slice(test.start, test.end).replaceAll("len(", ""));
  for (
    let round = 0;
    counts && round < MOST_ROUNDS && frame.flow.value === FLOW.on && run.work < run.followsUntil;
    round++
  ) {
    const holds = certain(truthOf(run, evaluate(run, frame, test), test));
    if (holds === false) return;
    if (holds === undefined) break;
    executeRound(run, frame, body);
  }
  const leave = (): Value => (write(run, frame.flow, FLOW.break), ABSENT);
  const round = (): Value => ifTrue(run, evaluate(run, frame, test), test, () => executeRound(run, frame, body), leave);
  whileGoing(run, frame, statement, () =>
    repeat(run, conditionAt(statement, "loop"), "a loop changes it", () => {
      const result = round();
      resume(run, frame, FLOW.break);
      return result;
    }),
  );
  resume(run, frame, FLOW.break);
}

function executeWith(run: Run, frame: Frame, statement: Of<"with">): void {
  const manager = evaluate(run, frame, statement.value);
  const special = (one: Value, ...names: readonly string[]): Value | undefined =>
    one.kind === "instance"
      ? names.map((name) => orElse(run, ownMember(run, one, name, statement))).find(Boolean)
      : undefined;
  const entered = each(run, manager, (one) => {
    if (one.kind === "list") return anyOf(run, itemsIn(run, one), statement.value);
    const enter = special(one, "__enter__", "__aenter__");
    return enter ? run.call(enter, positional(), statement.value) : one;
  });
  if (statement.target) assign(run, frame, statement.target, entered, statement.value);
  executeInner(run, frame, statement.body);
  const exit = special(manager, "__exit__", "__aexit__");
  const raised = (): Value => unknown(run, statement.value, "it is an exception");
  if (exit) run.call(exit, positional(raised(), raised(), raised()), statement.value);
}

function executeTry(run: Run, frame: Frame, statement: Of<"try">): void {
  const { body, handlers, last } = statement;
  const { path, doubts } = run;
  if (handlers.length === 0) executeInner(run, frame, body);
  else {
    const outer = path.attempted;
    const attempted: [Cell, Value][] = (path.attempted = []);
    const since = run.clock + 1;
    const tried = attempt(run, undefined, () => executeInner(run, frame, body));
    path.attempted = outer;
    for (const entry of attempted) outer?.push(entry);
    const handle = ([first = [], ...rest]: readonly Block[]): Value =>
      rest.length === 0
        ? executeInner(run, frame, first)
        : branch(
            run,
            {},
            statement,
            () => handle([first]),
            () => handle(rest),
          );
    const by = {};
    const handled =
      run.doubts === doubts
        ? { value: RAISED, writes: new Map<Cell, Value>() }
        : attempt(run, tried.value === RAISED ? undefined : conditionsFor(by, statement)[1], () => {
            // The last thing that the body does cannot be followed by an exception.
            const ending = body.at(-1)?.kind === "assign" ? -1 : undefined;
            rewind(
              run,
              attempted.slice(0, ending).filter(([cell]) => cell !== frame.flow && cell !== frame.result),
              since,
              statement,
            );
            return handle(handlers);
          });
    joinTrials(run, by, tried, handled, statement);
  }
  if (last.length === 0) return;
  const { value: flow } = frame.flow;
  write(run, frame.flow, FLOW.on);
  executeInner(run, frame, last);
  write(run, frame.flow, mapLeaves(run, frame.flow.value, (leaf) => (leaf === FLOW.on ? flow : leaf)) ?? flow);
}

function executeDefinition(run: Run, frame: Frame, { code, decorators }: Of<"define">): void {
  const wrappers = decorators.map((at) => ({ at, wrapper: evaluate(run, frame, at) }));
  let value = evaluate(run, frame, code);
  for (const { at, wrapper } of wrappers.reverse()) value = decorate(run, wrapper, value, at);
  store(
    run,
    (run.language === "python" ? homeOf(run, frame.scope, code.name) : frame.scope).table,
    code.name,
    value,
    scalarOf(code, code.name),
  );
}

function executeOne(run: Run, frame: Frame, statement: Statement): void {
  if (isExpression(statement)) return void evaluate(run, frame, statement);
  const { scope } = frame;
  switch (statement.kind) {
    case "define":
      return executeDefinition(run, frame, statement);
    case "declare": {
      const { name, value } = statement;
      if (scope.kind === "class") (scope.fields ??= []).push(name);
      if (!value && run.language === "python") return;
      const origin = { kind: "parameter", name, type: value ? undefined : typeOf(run, scope, statement.type) } as const;
      const given = value
        ? evaluate(run, frame, value)
        : { ...unknown(run, statement, "it comes from code that is not followed"), origin };
      return store(run, (scope.outer?.get(name) ?? scope).table, name, given, scalarOf(statement, name));
    }
    case "import":
      return runImport(run, scope, statement.path, statement.name, statement);
    case "global":
    case "nonlocal":
      for (const name of statement.names) {
        let home = statement.kind === "global" ? moduleScopeOf(scope) : enclosing(run, scope);
        while (home?.parent?.parent && (home.table.cells.get(name)?.value ?? ABSENT) === ABSENT)
          home = home.outer?.get(name) ?? home.parent;
        if (home && home !== scope) (scope.outer ??= new Map()).set(name, home);
      }
      return;
    case "if": {
      const { test, yes, no } = statement;
      return void ifTrue(
        run,
        evaluate(run, frame, test),
        statement,
        () => executeInner(run, frame, yes),
        () => executeInner(run, frame, no),
      );
    }
    case "for":
      return executeFor(run, frame, statement);
    case "while":
      return executeWhile(run, frame, statement);
    case "with":
      return executeWith(run, frame, statement);
    case "try":
      return executeTry(run, frame, statement);
    default: {
      const value = statement.value ? evaluate(run, frame, statement.value) : scalarOf(statement, null);
      if (statement.kind === "return") write(run, frame.result, value);
      if (statement.kind === "raise") run.doubts++;
      write(run, frame.flow, FLOW[statement.kind]);
    }
  }
}
