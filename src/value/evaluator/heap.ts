// The state that a program changes: cells, tables and lists, the joining of two values, and escape to unknown code.
import type { Span } from "../../model/source.js";
import { joinWords, sliceOf, unknownWord, type Word } from "../../model/word.js";
import { scalarOf, type Unknown, unknownAt } from "../node.js";
import { identityOf, makerOf, receiverOf, toWord } from "../program.js";
import type { Cell, Dict, Either, Field, Fields, List, Run, Table, Value } from "./state.js";

/** What a variable, a key or an attribute holds where it is not set. */
export const ABSENT: Value = { kind: "absent" };
/** A value that can be more things than this is unknown. */
const MOST_CHOICES = 8;

export function newCell({ path, clock }: Run, value: Value, owner?: Table): Cell {
  const born = owner?.born ?? (path.isImport ? 0 : (path.journal?.id ?? 0));
  return { value, born, writtenAt: owner ? born : clock, owner };
}

export function read(run: Run, cell: Cell): Value {
  for (const { since, reads } of run.path.watchers) if (cell.writtenAt < since) reads.add(cell);
  return cell.volatile ?? settle(run, cell.value);
}

export function write(run: Run, cell: Cell, value: Value): void {
  const { journal, attempted } = run.path;
  if (journal && cell.born < journal.id && !journal.before.has(cell))
    journal.before.set(cell, { value: cell.value, writtenAt: cell.writtenAt });
  attempted?.push([cell, value]);
  cell.value = value;
  cell.writtenAt = run.clock;
}

/** A value without the choices that the way here has ruled out. */
export function settle({ path }: Run, value: Value): Value {
  while (value.kind === "either") {
    const way = path.decided.get(value.by);
    if (way === undefined) break;
    value = way ? value.yes : value.no;
  }
  return value;
}

/** Each thing that a value can be. */
export function leavesOf(run: Run, value: Value): Value[] {
  const settled = settle(run, value);
  return settled.kind === "either" ? [...leavesOf(run, settled.yes), ...leavesOf(run, settled.no)] : [settled];
}

function sizeOf(value: Value): number {
  return value.kind === "either" ? value.size : 1;
}

export function either(by: object, yes: Value, no: Value, { file, start, end }: Span): Either {
  return { kind: "either", file, start, end, by, yes, no, size: sizeOf(yes) + sizeOf(no) };
}

/** Replaces each thing that a value can be, or drops it. Undefined if none is left. */
export function mapLeaves(run: Run, value: Value, change: (leaf: Value) => Value | undefined): Value | undefined {
  const settled = settle(run, value);
  if (settled.kind !== "either") return change(settled);
  const [yes, no] = [mapLeaves(run, settled.yes, change), mapLeaves(run, settled.no, change)];
  if (!yes || !no) return yes ?? no;
  return yes === settled.yes && no === settled.no ? settled : join(run, settled.by, yes, no, settled);
}

/** A value, with another in the branches where it is absent. Without one, those branches raise, and are dropped. */
export function orElse(run: Run, value: Value, fallback?: () => Value | undefined): Value | undefined {
  return mapLeaves(run, value, (leaf) => (leaf === ABSENT ? fallback?.() : leaf));
}

export function isSame(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.kind === "unknown" && b.kind === "unknown") return identityOf(a) === identityOf(b);
  if (a.kind === "either" && b.kind === "either") return a.by === b.by && a.yes === b.yes && a.no === b.no;
  if (a.kind !== "scalar" || b.kind !== "scalar") return false;
  return a.value === b.value && !a.isFloat === !b.isFloat && a.assumes === b.assumes;
}

/** Whether a value is another with more calls chained on. Those calls say themselves when they run. */
function extendsChain(longer: Value, shorter: Value): boolean {
  if (longer.kind !== "unknown" || shorter.kind !== "unknown") return false;
  const wanted = identityOf(shorter);
  for (let call = makerOf(longer), depth = 0; call && depth < MOST_CHOICES; depth++) {
    const receiver = receiverOf(call);
    if (receiver && receiver.origin?.kind !== "name" && identityOf(receiver) === wanted) return true;
    call = makerOf(receiver);
  }
  return false;
}

/** The value that is `yes` where a decision holds, and `no` where it does not. */
export function join(run: Run, by: object, yes: Value, no: Value, at: Span): Value {
  if (yes.kind === "either" && yes.by === by) yes = yes.yes;
  if (no.kind === "either" && no.by === by) no = no.no;
  if (isSame(yes, no) || extendsChain(yes, no)) return yes;
  if (extendsChain(no, yes)) return no;
  if (yes.kind === "contents" && no.kind === "contents") return joinItems(run, by, yes.items, no.items, at);
  const joined = either(by, yes, no, at);
  return joined.size <= MOST_CHOICES ? joined : oneOf(run, leavesOf(run, joined), at);
}

/** Any one of some values, with nothing known of which. */
export function oneOf(run: Run, values: readonly Value[], at: Span): Value {
  const distinct: Value[] = [];
  for (const value of values.flatMap((one) => leavesOf(run, one))) {
    if (distinct.length <= MOST_CHOICES && !distinct.some((other) => isSame(value, other))) distinct.push(value);
  }
  if (distinct.length > 0 && (distinct.length <= MOST_CHOICES || distinct[0]?.kind === "contents"))
    return (distinct[0]?.kind === "contents" ? values : distinct).reduceRight((no, yes) => join(run, {}, yes, no, at));
  return blur(run, values, unknown(run, at, "it can be too many different things"));
}

/** What the texts that a value can be have in common at their start and end, in whole words. */
export function commonWord(values: readonly Value[], at: Span): Word | undefined {
  const words = values.map((value) =>
    value.kind === "scalar" || value.kind === "unknown" ? toWord(value) : undefined,
  );
  const [first] = words;
  if (!first?.text.includes(" ")) return undefined;
  const parts = words.map((word) => word?.text.split(/(?= )/) ?? []);
  const own = parts[0] ?? [];
  const shortest = Math.min(...parts.map(({ length }) => length));
  let [head, tail] = [0, 0];
  while (head < shortest && parts.every((other) => other[head] === own[head])) head++;
  while (head + tail < shortest && parts.every((other) => other.at(-tail - 1) === own.at(-tail - 1))) tail++;
  if (head === 0) return undefined;
  const ending = first.text.length - own.slice(own.length - tail).join("").length;
  const start = joinWords([sliceOf(first, 0, own.slice(0, head).join("").length), unknownWord(at)], " ", at);
  return joinWords([start, sliceOf(first, ending)], "", at);
}

/** Gives up telling some values apart. Whatever is then done to the result may be done to any of them. */
export function blur(run: Run, values: readonly Value[], why: Unknown): Value {
  const leaves = values.flatMap((value) => leavesOf(run, value));
  for (const leaf of leaves) escape(run, leaf, why);
  const blurred = { ...why, word: commonWord(leaves, why) };
  return leaves.includes(ABSENT) ? either({}, blurred, ABSENT, why) : blurred;
}

export function unknown(run: Run, at: Span, why: string): Unknown {
  run.doubts++;
  return unknownAt(at, why);
}

/** An unknown value that comes of another one, and has the same cause. */
export function unknownFrom(run: Run, at: Span, cause: Value | undefined, why = "it is computed"): Unknown {
  run.doubts++;
  return cause?.kind === "unknown" ? unknownAt(at, cause.why, cause.cause ?? cause) : unknownAt(at, why);
}

/** Stands among a list's items for any number of unknown ones. */
export function gapAt(why: Unknown): Unknown {
  return { ...unknownAt(why, why.why, why.cause), word: unknownWord(why, true) };
}

export function isGap(value: Value | undefined): value is Unknown {
  return value?.kind === "unknown" && value.word?.spreads === true;
}

function joinItems(run: Run, by: object, yes: readonly Value[], no: readonly Value[], at: Span): Value {
  run.work += yes.length >> 3;
  if (yes.length === no.length && yes.every((item, index) => isGap(item) === isGap(no[index])))
    return {
      kind: "contents",
      items: yes.map((item, index) => (isGap(item) ? item : join(run, by, item, no[index] ?? item, at))),
    };
  return blurItems(run, yes, no, unknown(run, at, "a branch or a loop changes the list"));
}

/** The items that two lists share at their start, and a gap. */
export function blurItems(run: Run, a: readonly Value[], b: readonly Value[], why: Unknown): Value {
  let shared = 0;
  while (shared < a.length && isSame(a[shared] ?? ABSENT, b[shared] ?? ABSENT)) shared++;
  for (const item of [...a.slice(shared), ...b.slice(shared)]) if (item.kind !== "unknown") escape(run, item, why);
  return { kind: "contents", items: [...a.slice(0, shared), ...(isGap(a[shared - 1]) ? [] : [gapAt(why)])] };
}

export function newList(run: Run, { file, start, end }: Span, items: readonly Value[], type?: List["type"]): List {
  return { kind: "list", file, start, end, type, cell: newCell(run, { kind: "contents", items }) };
}

export function itemsIn(run: Run, list: List): readonly Value[] {
  const contents = read(run, list.cell);
  return contents.kind === "contents" ? contents.items : [gapAt(unknownFrom(run, list, contents))];
}

/** Each change copies a list's items, so a very long one ends in a gap. */
const MOST_ITEMS = 1000;

export function setItems(run: Run, list: List, items: readonly Value[]): void {
  const kept = items.slice(0, MOST_ITEMS);
  const isLong = items.length > MOST_ITEMS;
  write(
    run,
    list.cell,
    isLong ? blurItems(run, kept, items, unknown(run, list, "the list is too long")) : { kind: "contents", items },
  );
  list.onChange?.();
}

export function newTable(run: Run): Table {
  const open = newCell(run, ABSENT);
  return { born: open.born, cells: new Map(), keys: new Map(), open, escaped: newCell(run, ABSENT) };
}

function cellIn(run: Run, table: Table, name: string): Cell {
  let cell = table.cells.get(name);
  if (!cell) table.cells.set(name, (cell = newCell(run, ABSENT, table)));
  return cell;
}

/** The reason that a table's `open` or `escaped` holds in any branch. */
function reasonIn(run: Run, cell: Cell): Unknown | undefined {
  const value = read(run, cell);
  return value === ABSENT ? undefined : leavesOf(run, value).find((leaf) => leaf.kind === "unknown");
}

/** Whether code that is not followed is taken to leave a value in its place: it is code, or an outside object. */
export function isLasting(value: Value): boolean {
  if (value.kind === "unknown") return value.origin !== undefined;
  return value.kind !== "scalar" && value.kind !== "list" && value.kind !== "dict";
}

/** What a table has under a name. It is absent if it surely has nothing. */
export function lookUp(run: Run, table: Table, name: string): Value {
  const cell = run.path.watchers.length > 0 ? cellIn(run, table, name) : table.cells.get(name);
  const value = cell ? read(run, cell) : ABSENT;
  const escaped = reasonIn(run, table.escaped);
  const open = escaped ?? (value === ABSENT || value.kind === "either" ? reasonIn(run, table.open) : undefined);
  if (!open) return value;
  const doubted = (leaf: Value): Value =>
    leaf === ABSENT ? either({}, { ...open }, ABSENT, open) : escaped && !isLasting(leaf) ? { ...open } : leaf;
  return mapLeaves(run, value, doubted) ?? open;
}

export function store(run: Run, table: Table, name: string, value: Value, key?: Value): void {
  if (key) table.keys.set(name, key);
  write(run, cellIn(run, table, name), value);
  const escaped = table.escaped.value !== ABSENT && reasonIn(run, table.escaped);
  if (escaped && value.kind !== "unknown") escape(run, value, escaped);
  table.onChange?.();
}

/** Notes that keys which are not known have been set. Any that the table has may be among them. */
export function storeUnknown(run: Run, table: Table, why: Unknown, mayBe?: (name: string) => boolean): void {
  run.work += table.cells.size;
  for (const [name, cell] of table.cells) {
    const value = cell.value;
    // Forgetting an import would lose the calls that are made through it.
    if (value !== ABSENT && value.kind !== "import" && mayBe?.(name) !== false)
      write(run, cell, blur(run, [value], { ...why }));
  }
  write(run, table.open, why);
  table.onChange?.();
}

/** The entries of a dict. Those of one that has escaped may have any value, or be gone. */
export function fieldsIn(run: Run, { table, ...at }: Span & { readonly table: Table }): Fields {
  for (const { reads } of run.path.watchers) reads.add(table);
  run.work += table.cells.size;
  const escaped = reasonIn(run, table.escaped);
  const named = new Map<string, Field>();
  for (const name of new Set([...table.keys.keys(), ...table.cells.keys()])) {
    const value = read(run, cellIn(run, table, name));
    const key = table.keys.get(name) ?? scalarOf(at, name);
    if (value !== ABSENT) named.set(name, { key, value: escaped ? either({}, escaped, ABSENT, escaped) : value });
  }
  return { named, open: escaped ?? reasonIn(run, table.open) };
}

/** `dict.update`. */
export function storeAll(run: Run, table: Table, { named, open }: Fields): void {
  if (open) storeUnknown(run, table, open);
  for (const [name, { key, value }] of named)
    store(run, table, name, orElse(run, value, () => table.cells.get(name)?.value ?? ABSENT) ?? ABSENT, key);
}

export function newDict(run: Run, { file, start, end }: Span, fields?: Fields): Dict {
  const table = newTable(run);
  if (fields) storeAll(run, table, fields);
  return { kind: "dict", file, start, end, table };
}

/** Code that is not understood can reach a value, and so everything in it. */
export function escape(run: Run, value: Value, why: Unknown, isInner = false): void {
  run.work++;
  switch (value.kind) {
    case "either":
      for (const leaf of leavesOf(run, value)) escape(run, leaf, why, isInner);
      return;
    case "list": {
      const items = itemsIn(run, value);
      if (value.type !== "tuple" && (items.length !== 1 || !isGap(items[0]))) setItems(run, value, [gapAt(why)]);
      for (const item of items) escape(run, item, why, true);
      return;
    }
    case "dict":
    case "instance":
    case "class":
    case "module": {
      const { table } = value;
      if (settle(run, table.escaped.value).kind === "unknown" || (value.kind === "instance" && value.label)) return;
      write(run, table.escaped, why);
      table.onChange?.();
      const holdsCode = value.kind === "class" || value.kind === "module";
      for (const { value: inner } of table.cells.values())
        if (!holdsCode || !isLasting(inner)) escape(run, inner, why, true);
      return;
    }
    case "closure":
    case "bound":
      run.path.callbacks.push(value);
      return;
    case "native":
      if (value.receiver) escape(run, value.receiver, why, true);
      return;
    case "unknown":
      if (value.origin?.kind !== "result" || isInner) return;
      run.path.steps.push({
        changes: [{ kind: "escaped", object: value, why, conditions: run.path.conditions }],
        fails: run.path.fails,
      });
  }
}
