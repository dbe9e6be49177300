// In: a program's code. Out: what it does to things outside itself. This is an abstract interpreter: it runs the code
// forward, takes both ways of a branch that it cannot decide, and makes unknown whatever it does not understand.
import type { Code } from "./code.js";
import { call } from "./evaluator/calls.js";
import { evaluate } from "./evaluator/expressions.js";
import { ABSENT } from "./evaluator/heap.js";
import { newPath, startModule } from "./evaluator/names.js";
import type { Cell, Host, Run } from "./evaluator/state.js";
import { execute, TooMuchWork } from "./evaluator/statements.js";
import { finishProgram } from "./evaluator/trace.js";
import { matters, runCallbacks, runUncalled } from "./evaluator/uncalled.js";
import type { EvaluatedProgram, Program } from "./program.js";

/** The work for which functions are followed grows with a program's length, and so does its time. */
const WORK = { atLeast: 10_000, perCharacter: 0.5 };
/** Past this the program is skipped. */
const MOST_WORK = { atLeast: 400_000, perCharacter: 16 };

function runProgram(code: Code, host: Host): Program {
  const { file, language } = code;
  const unset = (): Cell => ({ value: ABSENT, born: 0, writtenAt: 0 });
  const allow = ({ atLeast, perCharacter }: typeof WORK): number => atLeast + perCharacter * file.text.length;
  const run: Run = {
    host,
    file,
    language,
    path: newPath(false),
    clock: 0,
    work: 0,
    followsUntil: allow(WORK),
    mostWork: allow(MOST_WORK),
    doubts: 0,
    imports: new Set(),
    modules: new Map(),
    importSteps: [],
    texts: new Set(),
    literals: new Map(),
    failing: new Set(),
    environment: { born: 0, cells: new Map(), keys: new Map(), open: unset(), escaped: unset() },
    defined: new Map(),
    called: new Set(),
    wantedNames: new Set(),
    bearings: { leads: new Map(), changes: new Map() },
    wrapped: new Map(),
    retracted: new Map(),
    evaluate: (frame, expression) => evaluate(run, frame, expression),
    execute: (frame, block) => execute(run, frame, block),
    call: (callee, given, at) => call(run, callee, given, at),
    runCallbacks: () => runCallbacks(run),
    matters: (bearing, { code: called, scope }) => matters(run, bearing, called, scope),
  };
  startModule(run, code, "__main__");
  runUncalled(run);
  return finishProgram(run, code.classes ?? []);
}

/** Translating can run out of stack as running can, so it is done in here. */
export function evaluateProgram(translate: () => Code | { readonly skipped: string }, host: Host): EvaluatedProgram {
  try {
    const code = translate();
    return "skipped" in code ? code : runProgram(code, host);
  } catch (error) {
    if (error instanceof TooMuchWork) return { skipped: "a program that cannot be followed: it takes too many steps" };
    if (error instanceof RangeError) return { skipped: "a program that cannot be followed: it is nested too deeply" };
    throw error;
  }
}
