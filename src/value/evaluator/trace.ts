// What a program does to outside code: each call and change with its values as nodes, and the `Program` that they make.
import { markIndirect } from "../../model/indirect.js";
import { type Span, spanOf } from "../../model/source.js";
import { type Entry, type Mapping, type Node, scalarOf, type Sequence, type Unknown, unknownAt } from "../node.js";
import { chainOf, type Change, identityOf, makerOf, type Program } from "../program.js";
import { assume } from "./branches.js";
import { ABSENT, commonWord, fieldsIn, isGap, itemsIn, leavesOf, orElse, read, settle } from "./heap.js";
import type { Arguments, Assumption, Either, Fields, Plain, Run, Step, Value } from "./state.js";

/** Turns the values of one call or assignment into nodes. */
interface Snapshot {
  readonly run: Run;
  /** Only a literal that is written in here may be fixed. */
  readonly at: Span;
  /** The outside objects among them. */
  readonly objects: Unknown[];
  isAssumed: boolean;
  room: number;
}

const MOST_NODES = 20_000;
const DEEPEST = 30;

function markIfElsewhere(span: Span, { file, start, end }: Span): void {
  if (span.file !== file || span.start < start || span.end > end) markIndirect(span);
}

function freezePlain(snapshot: Snapshot, value: Plain): Node {
  if (value.assumes) snapshot.isAssumed = true;
  if (value.kind === "scalar") markIfElsewhere(value, snapshot.at);
  else if (value.origin && value.origin.kind !== "name") snapshot.objects.push(value);
  for (const piece of value.word?.pieces ?? []) markIfElsewhere(piece.at, snapshot.at);
  return value;
}

/** Runs code as if a decision had gone one way. */
function supposing<Result>(run: Run, by: object, way: boolean, code: () => Result): Result {
  assume(run, by, way);
  const result = code();
  run.path.decided.delete(run.path.decisions.pop() ?? by);
  return result;
}

function freezeEither(snapshot: Snapshot, value: Either, choice: (leaf: Value) => Node): Unknown {
  const { run } = snapshot;
  const { by, yes, no, heldIn } = value;
  const choices = [supposing(run, by, true, () => choice(yes)), supposing(run, by, false, () => choice(no))];
  const word = commonWord(leavesOf(run, value), value);
  const open = choices.find((one) => one.kind === "unknown" && !one.choices);
  const why = open?.kind === "unknown" ? open.why : "it depends on which way a branch goes";
  return { ...unknownAt(value, why), choices, decidedBy: by, heldIn, word };
}

/** More keys than this that an `if` may or may not set are not told apart. */
const MOST_OPTIONAL = 4;

function freezeFields(snapshot: Snapshot, { named, open }: Fields, { file, start, end }: Span, depth: number): Mapping {
  const { run } = snapshot;
  const entries: Entry[] = [];
  const optional = new Map([...named].filter(([, { value }]) => leavesOf(run, value).includes(ABSENT)));
  for (const [name, field] of named) {
    if (optional.has(name)) continue;
    const written = freeze(snapshot, field.key, depth + 1);
    const key = written.kind === "scalar" ? written : scalarOf(written, name);
    entries.push({ name: String(key.value), key, value: freeze(snapshot, field.value, depth + 1) });
  }
  const undecided = [...optional.values()].map(({ value }) => settle(run, value)).find((one) => one.kind === "either");
  if (undecided && !open) {
    const further = (): Node => freezeFields(snapshot, { named: optional }, { file, start, end }, depth);
    open =
      optional.size > MOST_OPTIONAL
        ? unknownAt(undecided, "branches decide which keys it has")
        : freezeEither(snapshot, undecided, further);
  }
  return { kind: "mapping", file, start, end, entries, open };
}

function freezeItems(
  snapshot: Snapshot,
  values: readonly Value[],
  { file, start, end }: Span,
  depth: number,
): Sequence {
  const items = values.map((item) => freeze(snapshot, item, depth + 1));
  const gap = values.findIndex(isGap);
  const open = items[gap];
  if (open?.kind !== "unknown") return { kind: "sequence", file, start, end, items };
  return { kind: "sequence", file, start, end, items: items.slice(0, gap), open, after: items.slice(gap + 1) };
}

function freeze(snapshot: Snapshot, given: Value, depth: number): Node {
  const { run, at } = snapshot;
  const value = settle(run, given);
  run.work++;
  if (snapshot.room-- < 0 || depth > DEEPEST) return unknownAt(at, "it is too large");
  switch (value.kind) {
    case "scalar":
    case "unknown":
      return freezePlain(snapshot, value);
    case "either":
      return freezeEither(snapshot, value, (leaf) => freeze(snapshot, leaf, depth + 1));
    case "dict":
      return freezeFields(snapshot, fieldsIn(run, value), value, depth);
    case "list":
      return freezeItems(snapshot, itemsIn(run, value), value, depth);
    case "closure":
    case "class":
      return { ...value.outside, file: at.file, start: at.start, end: at.end };
    case "instance":
      return freeze(snapshot, value.plain ?? read(run, value.outside), depth + 1);
    case "bound":
      return freeze(snapshot, value.callee, depth + 1);
    default:
      return unknownAt(at, "it is not data");
  }
}

/** Settles each value that rests on a variable's default. That searches the project, so it waits for a reader to ask. */
function settleDefaults<Tree extends Node>(run: Run, tree: Tree, before?: Span): Tree {
  const node: Node & { readonly assumes?: Assumption } = tree;
  const inner = <Part extends Node>(part: Part, key?: Span): Part => settleDefaults(run, part, key);
  if (node.kind === "mapping") {
    const entries = node.entries.map((entry) => ({ ...entry, value: inner(entry.value, entry.key) }));
    return { ...tree, entries, open: node.open && inner(node.open) };
  }
  if (node.kind === "sequence") {
    // A flag before its value is part of what a finding points at.
    const all = (items: readonly Node[]): Node[] =>
      items.map((item, index) => inner(item, items[index - 1]?.kind === "scalar" ? items[index - 1] : undefined));
    return { ...tree, items: all(node.items), after: node.after && all(node.after) };
  }
  if (node.kind === "unknown" && node.choices)
    return { ...tree, choices: node.choices.map((one) => inner(one, before)) };
  const { variables = [], otherwise } = node.assumes ?? {};
  const set = variables.find((variable) => run.host.sets?.(variable) !== false);
  // A scalar and an unknown stand in the same places of a tree.
  if (set) return { ...unknownAt(node, `the project may set ${set}`), word: otherwise } as Tree;
  for (const variable of variables)
    for (const { file, start, end } of [
      node,
      ...(before ? [before] : []),
      ...(node.word?.pieces.map(({ at }) => at) ?? []),
    ])
      run.host.assumeUnset?.(variable, spanOf(file, start, end));
  return tree;
}

function deferDefaults<Key extends string>(run: Run, holder: Record<Key, Node>, key: Key): void {
  const frozen = holder[key];
  let settled: Node | undefined;
  Object.defineProperty(holder, key, { enumerable: true, get: () => (settled ??= settleDefaults(run, frozen)) });
}

function newSnapshot(run: Run, at: Span): Snapshot {
  return { run, at, objects: [], isAssumed: false, room: MOST_NODES };
}

/** Keywords that an escaped dict once had are still named, so that a reader knows to list the call. */
function withDoubtfulKeywords(run: Run, { named, open }: Fields): Fields {
  if (!open) return { named };
  const fields = [...named].map(([name, { key, value }]) => {
    const isDoubtful = leavesOf(run, value).includes(ABSENT);
    return [name, { key, value: isDoubtful ? { ...open } : (orElse(run, value) ?? open) }] as const;
  });
  return { named: new Map(fields), open };
}

function isMadeFrom(value: Unknown, wanted: object): boolean {
  let { origin } = value;
  while (origin !== wanted && (origin?.kind === "member" || origin?.kind === "result"))
    ({ origin } = origin.kind === "member" ? origin.object : origin.call.callee);
  return origin === wanted;
}

/** Adds a call of outside code to the trace, and gives its result. */
export function traceCall(run: Run, callee: Unknown, given: Arguments, site: Span): Unknown {
  const { conditions, fails, steps } = run.path;
  const { file, start, end } = site;
  const snapshot = newSnapshot(run, site);
  const name = callee.origin?.kind === "member" ? callee.origin.name : callee.heldIn;
  const why = name ? `it is the result of "${name}"` : "it is the result of a call";
  const earlier = run.retracted.get(site)?.pop();
  // In a loop, `b = b.next()` is called on its own earlier result, which must not become its own maker.
  const origin = earlier && !isMadeFrom(callee, earlier) ? earlier : {};
  const result = { kind: "unknown", file, start, end, why, origin } as Unknown;
  const args = freezeItems(snapshot, given.items, site, 0);
  const keywords = freezeFields(snapshot, withDoubtfulKeywords(run, given), site, 0);
  const call = { file, start, end, callee, args, keywords, result, conditions };
  // The call and its result refer to each other.
  Object.assign(origin, { kind: "result", call });
  if (snapshot.isAssumed) for (const key of ["args", "keywords"] as const) deferDefaults(run, call, key);
  const changes: Change[] = snapshot.objects.map((object) => ({ kind: "passed", object, call, conditions }));
  if (callee.origin?.kind === "member")
    changes.unshift({ kind: "call", object: callee.origin.object, method: callee.origin.name, call, conditions });
  steps.push({ call, site, changes, fails });
  run.doubts++;
  return result;
}

/** Adds `object.key = value` or `object[key] = value` to the trace. */
export function traceStore(
  run: Run,
  kind: "member" | "item",
  object: Unknown,
  key: Value,
  value: Value,
  at: Span,
): void {
  const snapshot = newSnapshot(run, at);
  const { conditions, fails, steps } = run.path;
  const change = { kind, object, key: freeze(snapshot, key, 0), value: freeze(snapshot, value, 0), at, conditions };
  if (snapshot.isAssumed) deferDefaults(run, change, "value");
  steps.push({ changes: [change], fails });
  run.doubts++;
}

/** An outside object, and those that it is a member of. */
function ownersOf(object: Unknown): Unknown[] {
  const owners = [object];
  for (let { origin } = object; origin?.kind === "member"; { origin } = origin.object) owners.push(origin.object);
  return owners;
}

const SETS_UP = /^(set\w*|update|append|extend|config|master|appName)$/;

/** Leaves out what a test expects to fail, and the setting up of objects that only such code uses. */
function withoutFailures(steps: readonly Step[]): readonly Step[] {
  if (!steps.some(({ fails }) => fails)) return steps;
  // Backwards, so that each object's next use is known by the time that its setting up is reached.
  const nextUseFails = new Map<unknown, boolean>();
  const isUsed = new Set<unknown>();
  const kept = steps.toReversed().filter((step) => {
    const [first] = step.changes;
    const setsUp = first && first.kind !== "passed" && (first.kind !== "call" || SETS_UP.test(first.method));
    const made = step.call && identityOf(step.call.result);
    const target = setsUp ? identityOf(ownersOf(first.object).at(-1) ?? first.object) : undefined;
    const fails = step.fails || nextUseFails.get(target) === true || (nextUseFails.has(made) && !isUsed.has(made));
    for (const change of step.changes) {
      const owner = ownersOf(change.object).at(-1);
      if (!owner || !makerOf(owner) || (setsUp && change === first && !nextUseFails.has(made))) continue;
      nextUseFails.set(identityOf(owner), fails);
      if (!fails) isUsed.add(identityOf(owner));
    }
    return !fails;
  });
  return kept.reverse();
}

export function finishProgram(run: Run, classes: Program["classes"]): Program {
  const steps = withoutFailures(run.path.steps);
  const changes = steps.flatMap((step) => step.changes);
  const imported = run.importSteps.filter(({ fails }) => !fails);
  const onImport = {
    calls: imported.flatMap(({ call }) => call ?? []),
    changes: imported.flatMap((step) => step.changes),
  };
  let byObject: Map<unknown, Change[]> | undefined;
  function index(): Map<unknown, Change[]> {
    const found = new Map<unknown, Change[]>();
    for (const change of [...onImport.changes, ...changes]) {
      for (const owner of ownersOf(change.object).map(identityOf)) {
        if (!found.get(owner)?.push(change)) found.set(owner, [change]);
      }
    }
    return found;
  }
  return {
    file: run.file,
    language: run.language,
    classes,
    imports: [...run.imports],
    calls: steps.flatMap(({ call }) => call ?? []),
    changes,
    changesTo: (object) => (byObject ??= index()).get(identityOf(object)) ?? [],
    onImport,
    literals: () => Array.from(run.literals, ([at, value]) => freeze(newSnapshot(run, at), value, 0)),
    texts: [...run.texts],
    failing: [...run.failing],
  };
}

/** The imported or built-in name that an outside value comes from, through any members and calls. */
export function rootNames(value: Unknown): readonly string[] {
  for (let root = value; ;) {
    const { origin } = chainOf(root).root;
    if (origin?.kind !== "member") return origin?.kind === "name" ? origin.names : [];
    root = origin.object;
  }
}
