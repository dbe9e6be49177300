// The functions that the program does not call itself: those that it hands to outside code, and those left at its end.
import { textOf } from "../../model/source.js";
import type { ClassCode, FunctionCode } from "../code.js";
import type { Condition } from "../node.js";
import { conditionAt, isRead, makeVolatile, repeat, retract, type Trial, watch, widen } from "./branches.js";
import { anyArguments, newInstance } from "./calls.js";
import { assignedIn, follow, wordsIn } from "./functions.js";
import { ABSENT, blur, escape, isLasting, isSame, join, leavesOf, store, unknown, write } from "./heap.js";
import { isEngine } from "./members.js";
import { hasWord, SHORT_FILE, sourceOf, SPARE_WORK } from "./names.js";
import type { Bearing, Cell, Class, Closure, Run, Scope, Step, Table, Value } from "./state.js";
import { rootNames } from "./trace.js";

const DEEPEST = 200;
const LOCAL_IMPORT = /^[ \t]+(?:from|import) +([\w.]+)/gm;
/** A longer class does not have all its methods run. Its instances' attributes are unknown instead. */
const LONGEST_CLASS = 12_000;
/** The work for which one function that nothing calls has its own calls followed. */
const WORK_PER_ENTRY = { whileSpare: 2000, withWord: 600, without: 100 };

/** Whether code that names a value may have a bearing through it. */
function bearsOn(run: Run, bearing: Bearing, value: Value, depth: number): boolean {
  const changes = bearing === "changes";
  switch (value.kind) {
    case "closure":
      return matters(run, bearing, value.code, value.scope, depth + 1);
    case "class":
      // The methods of a long class lead by their own names.
      if (!changes && value.lineage.some(isLong))
        return value.lineage.some(({ table }) =>
          bearsOn(run, bearing, table.cells.get("__init__")?.value ?? ABSENT, depth),
        );
      return (
        value.lineage.some(
          ({ code, scope, table }) =>
            matters(run, bearing, code, scope, depth + 1) ||
            (changes && [...table.cells.values()].some(({ value: { kind } }) => kind === "scalar" || kind === "dict")),
        ) ||
        (value.base !== undefined && isEngine(run, value.base))
      );
    case "import": {
      if (value.found) return bearsOn(run, bearing, value.found, depth + 1);
      const source = sourceOf(run, value);
      return run.host.isWanted(`${value.path}(`) || (source !== undefined && (changes || hasWord(run, source)));
    }
    case "unknown": {
      const inner = value.origin && run.wrapped.get(value.origin)?.inner;
      if (value.origin?.kind === "name") return run.host.isWanted(`${value.origin.names[0]}(`);
      return (
        (inner !== undefined && bearsOn(run, bearing, inner, depth + 1)) ||
        isEngine(run, value) ||
        (changes && rootNames(value).length === 0 && run.language === "python")
      );
    }
    case "scalar":
      return typeof value.value === "string" && run.host.isWanted(JSON.stringify(value.value));
    case "dict":
    case "list":
      return changes || hasWord(run, value);
    case "bound":
      return changes || bearsOn(run, bearing, value.callee, depth + 1);
    default:
      return changes && value !== ABSENT;
  }
}

function isLong({ code }: Class): boolean {
  return code.end - code.start > LONGEST_CLASS;
}

/** Whether some code has a bearing: it has a reader's word, or names something through which it has one. */
export function matters(run: Run, bearing: Bearing, code: FunctionCode | ClassCode, scope: Scope, depth = 0): boolean {
  const known = run.bearings[bearing];
  let answer = known.get(code);
  if (answer !== undefined) return answer;
  known.set(code, false);
  const changes = bearing === "changes";
  const text = textOf(code);
  // Outside Python, a function needs no `global` to assign to a variable around it.
  const assigned = new Set(changes && code.kind === "function" && code.variablesNamed ? assignedIn(code) : []);
  // Naming a class in an annotation does nothing, and the methods of a long one run by themselves.
  const isUsed = (type: Class, word: string): boolean =>
    run.language !== "python" ||
    text.includes(`${word}.`) ||
    (!isLong(type) && new RegExp(`\\b${word}\\(|[=(,] ?${word}\\b`).test(text));
  const reaches = (word: string): boolean => {
    if (word === code.name) return false;
    let home: Scope | undefined = scope;
    while (home && (home.table.cells.get(word)?.value ?? ABSENT) === ABSENT) home = home.parent;
    const value = home?.table.cells.get(word)?.value;
    // Whose method it is cannot be told before the code runs.
    if (run.wantedNames.has(word) && text.includes(`.${word}(`)) return true;
    return (
      value !== undefined &&
      leavesOf(run, value)
        .filter((leaf) => leaf.kind !== "class" || isUsed(leaf, word))
        .some((leaf) => (leaf.kind === "scalar" && assigned.has(word)) || bearsOn(run, bearing, leaf, depth))
    );
  };
  const importsHere = ([, path = ""]: RegExpMatchArray): boolean => {
    const source = run.host.findModule?.(path, code.file);
    return source !== undefined && (changes || hasWord(run, source));
  };
  answer =
    run.host.wantsAll ||
    depth > DEEPEST ||
    hasWord(run, code) ||
    (changes && (/\bglobal /.test(text) || (scope.kind === "function" && /\bnonlocal /.test(text)))) ||
    [...text.matchAll(LOCAL_IMPORT)].some(importsHere) ||
    [...wordsIn(code)].some(reaches);
  // A method may set what another one uses.
  const owner = changes && code.kind === "function" ? scope.made : undefined;
  answer ||=
    owner !== undefined &&
    !isLong(owner) &&
    owner.lineage.some((type) => matters(run, bearing, type.code, type.scope, depth + 1));
  known.set(code, answer);
  return answer;
}

const handedOver = new WeakMap<object, Set<unknown>>();

/** Runs the functions that outside code has been given. It may call them at any later time, with anything. */
export function runCallbacks(run: Run): void {
  for (const callback of run.path.callbacks.splice(0)) {
    const callee = callback.kind === "bound" ? callback.callee : callback;
    const receiver = callback.kind === "bound" && callback.given.named.size === 0 ? callback.given.items[0] : callback;
    const seen = handedOver.get(callee) ?? new Set();
    if (callee.kind !== "closure" && callee.kind !== "unknown") continue;
    const at = callee.kind === "closure" ? callee.code : callee;
    if (callee.kind === "closure" && run.path.stack.includes(callee.code)) continue;
    if (callee.kind === "closure" && !matters(run, "changes", callee.code, callee.scope)) {
      const given = callback.kind === "bound" ? callback.given : undefined;
      const values = [...(given?.items ?? []), ...Array.from(given?.named.values() ?? [], ({ value }) => value)];
      for (const value of values) escape(run, value, unknown(run, at, `"${callee.code.name}" may change it`), true);
      continue;
    }
    if (seen.has(receiver) && run.path.watchers.length === 0) continue;
    handedOver.set(callee, seen.add(receiver));
    const why = "a function that outside code may call changes it";
    const written = repeat(run, conditionAt(at, "uncalled"), why, () => run.call(callback, anyArguments(at), at));
    makeVolatile(run, written, unknown(run, at, why));
  }
}

/** One run of a function that nothing calls, apart from all the others. */
interface Entry extends Trial {
  readonly closure: Closure;
  readonly self?: Value;
  readonly conditions: readonly Condition[];
  readonly reads: ReadonlySet<Cell | Table>;
  readonly steps: readonly Step[];
}

function enter(run: Run, closure: Closure, self: Value | undefined, conditions: readonly Condition[]): Entry {
  const { path } = run;
  const { code } = closure;
  const start = path.steps.length;
  const given = anyArguments(code);
  const wasCalled = run.called.has(code);
  const { followsUntil } = run;
  const isSpare = run.work < SPARE_WORK || run.file.text.length < SHORT_FILE;
  run.followsUntil = run.work + WORK_PER_ENTRY[isSpare ? "whileSpare" : hasWord(run, code) ? "withWord" : "without"];
  // What an instance holds has escaped in name only: no outside code will call it.
  path.callbacks.length = 0;
  path.conditions = conditions;
  const trial = watch(run, conditionAt(code, "uncalled"), () =>
    follow(run, closure, { ...given, items: self ? [self, ...given.items] : given.items }, code),
  );
  path.conditions = [];
  run.followsUntil = followsUntil;
  if (!wasCalled) run.called.delete(code);
  return { ...trial, closure, self, conditions, steps: path.steps.splice(start) };
}

/** Makes an instance of a class that the program never makes one of. */
function makeSpecimen(run: Run, type: Class, fails: boolean): readonly Condition[] {
  const { path } = run;
  const conditions = [conditionAt(type.code, "uncalled")];
  const start = path.steps.length;
  Object.assign(path, { conditions, fails });
  // The constructor of a long class runs by itself if it matters, like its other methods.
  if (type.lineage.some(isLong)) type.instances.push(newInstance(run, type, type.code));
  else if (type.style !== "enum") run.call(type, anyArguments(type.code), type.code);
  Object.assign(path, { conditions: [], fails: false });
  // The constructor of an outside base class is called only where the class says so.
  if (path.steps[start]?.site === type.code) path.steps.splice(start, 1);
  return conditions;
}

function enterAll(run: Run): Entry[] {
  const entries: Entry[] = [];
  const done = new Set<FunctionCode>();
  const specimens = new Map<Class, readonly Condition[]>();
  const isMethod = ({ scope, role }: Closure): boolean =>
    scope.made !== undefined && role !== "static" && run.language === "python";
  // Running one function can define more. Methods come last, since a function may make the instance that they need.
  for (let waiting; (waiting = [...run.defined.values()].filter(({ code }) => !done.has(code))).length > 0;) {
    const functions = waiting.filter((closure) => !isMethod(closure));
    for (const closure of functions.length > 0 ? functions : waiting.reverse()) {
      const { code, scope, role } = closure;
      done.add(code);
      if (run.called.has(code) || !matters(run, "changes", code, scope)) continue;
      const type = isMethod(closure) ? scope.made : undefined;
      if (type && role !== "class" && type.instances.length === 0 && !specimens.has(type))
        specimens.set(type, makeSpecimen(run, type, closure.fails));
      if (run.called.has(code)) continue;
      for (const instance of type?.lineage.some(isLong) ? type.instances : [])
        escape(run, instance, unknown(run, code, "a method that is not followed may change it"));
      const selves = role === "class" ? [type] : type?.instances.length ? type.instances : [undefined];
      for (const self of selves) entries.push(enter(run, closure, self, (type && specimens.get(type)) ?? []));
    }
  }
  return entries.filter(({ closure }) => !run.called.has(closure.code));
}

/** Its caller is in another file, and may first change what it gives to an engine. Says whether any of that is forgotten. */
function forgetReplaced(run: Run, { closure: { scope, code }, self, steps }: Entry): boolean {
  if (!steps.some(({ site }) => site && hasWord(run, site))) return false;
  const type = scope.made;
  const holders = [
    ...Array.from(run.modules.values(), ({ table, file }) => ({ table, owner: file })),
    ...(type?.lineage ?? []).map(({ table, code }) => ({ table, owner: code.name })),
    ...(type && self?.kind === "instance" ? [{ table: self.table, owner: type.code.name }] : []),
  ];
  const forgotten = holders.flatMap(({ table, owner }) =>
    [...wordsIn(code)].filter((name) => {
      const value = table.cells.get(name)?.value ?? ABSENT;
      // A method that has requests of its own must still be followed to them.
      const isMethod = value.kind === "closure" && typeof owner === "string" && !run.matters("leads", value);
      if (!(isMethod || value.kind === "instance" || !isLasting(value)) || !run.host.replaces?.(name, owner))
        return false;
      store(run, table, name, blur(run, isMethod ? [] : [value], unknown(run, code, `another file sets "${name}"`)));
      return true;
    }),
  );
  return forgotten.length > 0;
}

/** Any of them may have run before another, so each that reads what one writes is run again, with that in mind. */
export function runUncalled(run: Run): void {
  const leads = ({ code, scope }: Closure): boolean => !run.called.has(code) && matters(run, "leads", code, scope);
  if (run.file.text.length > SHORT_FILE && ![...run.defined.values()].some(leads)) return;
  let entries = enterAll(run);
  const again = (entry: Entry): Entry => {
    retract(run, entry.steps);
    return enter(run, entry.closure, entry.self, entry.conditions);
  };
  if (entries.filter((entry) => forgetReplaced(run, entry)).length > 0) entries = entries.map(again);
  const widened = new Set<Cell>();
  for (let pass = 0; pass < 3; pass++) {
    const allReads = new Set(entries.flatMap(({ reads }) => [...reads]));
    const changed = new Set<Cell | Table>();
    for (const { closure, writes, reads } of entries) {
      for (const [cell, value] of writes) {
        // What an escaped object holds is unknown already.
        const isLost = cell.owner !== undefined && cell.owner.escaped.value.kind === "unknown" && !isLasting(value);
        if (isLost || widened.has(cell) || isSame(cell.value, value) || !isRead(cell, allReads)) continue;
        const why = unknown(run, closure.code, `"${closure.code.name}" may change it`);
        write(
          run,
          cell,
          isRead(cell, reads) ? widen(run, cell.value, value, why) : join(run, {}, value, cell.value, why),
        );
        changed.add(cell).add(cell.owner ?? cell);
      }
    }
    for (const one of changed) if ("writtenAt" in one) widened.add(one);
    if (changed.size === 0) break;
    entries = entries.map((entry) => ([...entry.reads].some((one) => changed.has(one)) ? again(entry) : entry));
  }
  entries.sort((a, b) => a.closure.code.start - b.closure.code.start);
  for (const { steps } of entries) for (const step of steps) run.path.steps.push(step);
}
