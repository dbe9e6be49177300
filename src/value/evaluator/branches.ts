// Running code that may or may not run: both ways of a branch, and a loop of unknown length.
import { type Span, spanOf } from "../../model/source.js";
import type { Condition, Unknown } from "../node.js";
import { blur, blurItems, isSame, join, leavesOf, oneOf, settle, unknown, write } from "./heap.js";
import type { Cell, Journal, Run, Table, Value } from "./state.js";

/** What a branch gives if it ends in an exception, so that nothing which it did counts afterwards. */
export const RAISED: Value = { kind: "absent" };

export interface Trial {
  readonly value: Value;
  /** The last value of each older cell that it wrote. */
  readonly writes: ReadonlyMap<Cell, Value>;
}

export function assume({ path }: Run, by: object, way: boolean): void {
  if (path.decided.has(by)) return;
  path.decided.set(by, way);
  path.decisions.push(by);
}

/** Runs code and undoes its writes. Its calls stay in the trace, under the given condition. */
export function attempt(run: Run, condition: Condition | undefined, code: () => Value): Trial {
  const { path } = run;
  const { journal: outer, conditions, decisions } = path;
  const decided = decisions.length;
  const journal: Journal = { id: ++run.clock, before: new Map() };
  path.journal = journal;
  if (condition) path.conditions = [...conditions, condition];
  const value = code();
  const writes = new Map<Cell, Value>();
  for (const [cell, before] of journal.before) {
    writes.set(cell, cell.value);
    Object.assign(cell, before);
  }
  for (const by of decisions.splice(decided)) path.decided.delete(by);
  path.journal = outer;
  path.conditions = conditions;
  run.work += writes.size;
  return { value, writes };
}

export function conditionAt({ file, start, end }: Span, kind: Condition["kind"], among?: Span): Condition {
  return { kind, file, start, end, among };
}

/** Code that one decision leads to has the same condition wherever it stands. */
const conditionsBy = new WeakMap<object, readonly [Condition, Condition]>();

export function conditionsFor(by: object, at: Span): readonly [Condition, Condition] {
  let pair = conditionsBy.get(by);
  if (!pair) {
    const among = spanOf(at.file, at.start, at.end);
    conditionsBy.set(by, (pair = [conditionAt(at, "branch", among), conditionAt(at, "branch", among)]));
  }
  return pair;
}

/** Makes the state the one that either of two trials leaves. */
export function joinTrials(run: Run, by: object, yes: Trial, no: Trial, at: Span): Value {
  if (yes.value === RAISED || no.value === RAISED) {
    const { value, writes } = yes.value === RAISED ? no : yes;
    for (const [cell, written] of writes) write(run, cell, written);
    assume(run, by, yes.value !== RAISED);
    return value;
  }
  const pending = [...new Set([...yes.writes.keys(), ...no.writes.keys()])].map((cell) => {
    const [first, second] = [yes.writes.get(cell), no.writes.get(cell)];
    return { cell, first: first ?? cell.value, second: second ?? cell.value, isFresh: first && second };
  });
  // A join can make a value escape, which must not be overwritten by a later join. So what can escape comes first.
  const isTable = ({ cell, first }: (typeof pending)[number]): boolean => !cell.owner || first.kind === "contents";
  for (const { cell, first, second, isFresh } of [
    ...pending.filter(isTable),
    ...pending.filter((one) => !isTable(one)),
  ]) {
    const { writtenAt } = cell;
    write(run, cell, join(run, by, first, second, at));
    if (!isFresh) cell.writtenAt = writtenAt;
  }
  return join(run, by, yes.value, no.value, at);
}

/** Runs both ways of a decision, and joins what they leave. */
export function branch(run: Run, by: object, at: Span, yes: () => Value, no: () => Value): Value {
  const [onYes, onNo] = conditionsFor(by, at);
  const first = attempt(run, onYes, () => (assume(run, by, true), yes()));
  const second = attempt(run, onNo, () => (assume(run, by, false), no()));
  return joinTrials(run, by, first, second, at);
}

/** Runs code once for each thing that a value can be. */
export function each(run: Run, value: Value, code: (leaf: Value) => Value): Value {
  const settled = settle(run, value);
  if (settled.kind !== "either") return code(settled);
  const { by, yes, no } = settled;
  return branch(
    run,
    by,
    settled,
    () => each(run, yes, code),
    () => each(run, no, code),
  );
}

const MOST_COMBINATIONS = 16;

/** Runs code once for each combination of what some values can be. */
export function eachOf(
  run: Run,
  values: readonly Value[],
  code: (leaves: readonly Value[]) => Value,
  room = MOST_COMBINATIONS,
): Value {
  const index = values.findIndex(({ kind }) => kind === "either");
  const value = values[index];
  if (value?.kind !== "either") return code(values);
  const { length } = leavesOf(run, value);
  const next = (leaf: Value): Value => eachOf(run, values.with(index, leaf), code, room / length);
  if (length <= room) return each(run, value, next);
  return each(run, blur(run, [value], unknown(run, value, "it can be too many different things")), next);
}

type Route = readonly (readonly [by: object, way: boolean])[];

function routesIn(run: Run, value: Value, route: Route = []): { leaf: Value; route: Route }[] {
  const tree = settle(run, value);
  if (tree.kind !== "either") return [{ leaf: tree, route }];
  return [
    ...routesIn(run, tree.yes, [...route, [tree.by, true]]),
    ...routesIn(run, tree.no, [...route, [tree.by, false]]),
  ];
}

/** Runs `yes` where a value passes a test, and `no` where it does not. Neither runs more than once. */
export function decide(
  run: Run,
  value: Value,
  passes: (leaf: Value) => boolean,
  at: Span,
  yes: () => Value,
  no: () => Value,
): Value {
  if (value.kind !== "either") return passes(value) ? yes() : no();
  const routes = routesIn(run, value);
  const passing = routes.filter(({ leaf }) => passes(leaf));
  const failing = routes.filter(({ leaf }) => !passes(leaf));
  if (passing.length === 0 || failing.length === 0) return failing.length === 0 ? yes() : no();
  const along = (taken: typeof routes, code: () => Value) => (): Value => {
    for (const [by, way] of taken[0]?.route ?? []) {
      if (taken.every(({ route }) => route.some((turn) => turn[0] === by && turn[1] === way))) assume(run, by, way);
    }
    return code();
  };
  const [by, way] = (routes.length === 2 && passing[0]?.route[0]) || [{}, true];
  const [first, second] = [along(passing, yes), along(failing, no)];
  return way ? branch(run, by, at, first, second) : branch(run, by, at, second, first);
}

/** Runs code, and notes what it reads of the state from before it. */
export function watch(run: Run, condition: Condition, code: () => Value): Trial & { reads: ReadonlySet<Cell | Table> } {
  const reads = new Set<Cell | Table>();
  run.path.watchers.push({ since: run.clock + 1, reads });
  const trial = attempt(run, condition, code);
  run.path.watchers.pop();
  return { ...trial, reads };
}

export function isRead(cell: Cell, reads: ReadonlySet<Cell | Table>): boolean {
  return reads.has(cell) || (cell.owner !== undefined && reads.has(cell.owner));
}

/** Takes calls out of the trace, so that their code can run again. */
export function retract(
  run: Run,
  steps: readonly { readonly call?: { result: Unknown }; readonly site?: Span }[],
): void {
  for (const { call, site } of steps.toReversed()) {
    if (!site || !call?.result.origin) continue;
    const origins = run.retracted.get(site) ?? [];
    origins.push(call.result.origin);
    run.retracted.set(site, origins);
  }
}

/** A value that covers whatever a cell can hold after code that reads and writes it has run any number of times. */
export function widen(run: Run, before: Value, after: Value, why: Unknown): Value {
  if (before.kind === "contents" && after.kind === "contents") return blurItems(run, before.items, after.items, why);
  const known = leavesOf(run, before);
  const isFinal = (leaf: Value): boolean =>
    leaf.kind === "scalar"
      ? leaf.value === null || typeof leaf.value === "boolean"
      : leaf.kind === "absent" || leaf.kind === "unknown" || leaf.kind === "closure" || leaf.kind === "import";
  const isBounded = leavesOf(run, after).every((leaf) => isFinal(leaf) || known.some((old) => isSame(old, leaf)));
  return isBounded ? join(run, {}, after, before, why) : blur(run, [before, after], { ...why });
}

/** Each pass makes one more step of a chain such as `a = b; b = c; c += 1` unknown. */
const MOST_PASSES = 4;

/** Runs code that may run any number of times, or never. Gives the cells that it writes. */
export function repeat(run: Run, condition: Condition, why: string, code: () => Value): Iterable<Cell> {
  const { steps } = run.path;
  const widened = new Set<Cell>();
  for (let pass = 1; ; pass++) {
    const start = steps.length;
    const { value, writes, reads } = watch(run, condition, code);
    if (value === RAISED) return [];
    const changed = [...writes].filter(([cell, written]) => !isSame(cell.value, written));
    const unstable = changed.filter(([cell]) => !widened.has(cell) && isRead(cell, reads));
    if (unstable.length === 0 || pass > MOST_PASSES) {
      const by = {};
      for (const [cell, written] of changed) {
        const isKept = written.kind === "contents" && widened.has(cell);
        const { writtenAt } = cell;
        if (isKept) write(run, cell, widen(run, cell.value, written, unknown(run, condition, why)));
        else write(run, cell, join(run, by, written, cell.value, condition));
        cell.writtenAt = writtenAt;
      }
      return writes.keys();
    }
    retract(run, steps.splice(start));
    const isLast = pass === MOST_PASSES || run.work > run.followsUntil;
    for (const [cell, written] of isLast ? writes : unstable) {
      const reason = unknown(run, condition, why);
      const isData = isLast && cell.owner && leavesOf(run, written).some(({ kind }) => kind === "scalar");
      write(run, cell, isData ? blur(run, [cell.value, written], reason) : widen(run, cell.value, written, reason));
      widened.add(cell);
    }
  }
}

/** Code that runs at a time which is not known has written some cells, so no later read can trust them. */
export function makeVolatile(run: Run, cells: Iterable<Cell>, why: Unknown): void {
  for (const cell of cells) {
    const leaves = leavesOf(run, cell.value);
    if (leaves.some(({ kind }) => kind === "scalar" || kind === "contents") && !leaves.some(isMade))
      cell.volatile = why;
  }
}

function isMade(value: Value): boolean {
  return value.kind === "unknown" && value.origin?.kind === "result";
}

/** Makes each cell any of the values that it has held since a `try` began. */
export function rewind(run: Run, attempted: readonly (readonly [Cell, Value])[], since: number, at: Span): void {
  const held = new Map<Cell, Value[]>();
  for (const [cell, value] of attempted) {
    if (cell.born >= since) continue;
    const values = held.get(cell) ?? [cell.value];
    values.push(value);
    held.set(cell, values);
  }
  for (const [cell, values] of held) write(run, cell, oneOf(run, values, at));
}
