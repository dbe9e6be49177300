// The one set of checks, which runs on every table. Keyword arguments are a mapping already, and options.ts makes one
// of a command line or of flat keys.
import { type Recorder, report } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import type { Span } from "../model/source.js";
import { nearest } from "../model/spelling.js";
import type { Fact } from "../model/topic.js";
import { isAtLeast, type Version } from "../model/version.js";
import { clip, quote } from "../model/wording.js";
import { isPlaceholder, isUnknown } from "../syntax/template.js";
import { type Entry, entryAt, itemsOf, type Mapping, type Node, scalarOf, scalarValue } from "../value/node.js";
import { rowFor, type Setting, type Table } from "./table.js";
import { type Fault, findValueFault, readAmount } from "./values.js";

/** A row, with the dialect that it inherits, at its place in a table. */
interface Place {
  readonly row: Table;
  /** What messages call it. */
  readonly name: string;
  readonly parent?: Place;
}

function enter(parent: Place, row: Setting, name: string): Place {
  const { readBy, rules, onUnknown, noun, partial, subject, isForeign, layered, converts, retype } = parent.row;
  const dialect = { readBy, rules, onUnknown, noun, partial, subject, isForeign, layered, converts, retype };
  return { row: { ...dialect, ...row }, name: row.title ?? name, parent };
}

/** Where a key does belong: a little further in, or in one of the mappings around it. */
function findParent(key: string, { row, parent }: Place): string | undefined {
  const below = ({ fields = {} }: Setting): (readonly [string, Setting])[] => Object.entries(fields);
  const children = below(row);
  const deeper = children.flatMap(([name, child]) =>
    below(child).map(([inner, one]) => [`${name}.${inner}`, one] as const),
  );
  const inside = [...children, ...deeper].find(([, { fields = {} }]) => Object.hasOwn(fields, key));
  if (inside) return `move it under ${inside[0]}`;
  for (let outer = parent; outer; outer = outer.parent)
    if (Object.hasOwn(outer.row.fields ?? {}, key)) return `move it up to ${outer.name}`;
  return undefined;
}

/** Releases add keys, so only a known slip or a misspelling is surely refused. */
function describeUnknownKey({ name, key }: Entry, holder: Mapping, place: Place): Fault | undefined {
  const { fields, others = [], misplaced = {}, open, stray, partial, readBy, noun = "setting" } = place.row;
  const { onUnknown = "refuses", subject, isForeign } = place.row;
  const isSlip = Object.hasOwn(misplaced, name);
  if (!isSlip && (!fields || open || others.includes(name) || isPlaceholder(name) || isForeign?.(name, key)))
    return undefined;
  const known = [...Object.keys(fields ?? {}), ...(partial ? [] : others)];
  const meant = nearest(name, known);
  const respelt = meant && (entryAt(holder, meant) ? `merge it into ${meant}` : `write ${meant}`);
  const sure = isSlip ? misplaced[name] : (respelt ?? stray);
  if (!sure && partial && !subject?.test(name)) return undefined;
  const [longer, ...more] = known.filter((one) => one.startsWith(name));
  const guess = findParent(name, place) ?? (longer && more.length === 0 ? `did you mean "${longer}"?` : undefined);
  const reader = place.name === readBy ? "it" : readBy;
  // A misspelling of a required key is that key's absence, where that has a rule of its own.
  const isMissing = place.row.rules.missing && meant && place.row.required?.includes(meant);
  return {
    kind: isMissing ? "missing" : "key",
    at: key,
    severity: sure && onUnknown !== "ignores" ? "error" : "warning",
    message: `${place.name} has no ${noun} ${quote(name)}, so ${reader} ${onUnknown} ${reader === "it" ? "that" : "it"}`,
    help: sure ?? guess ?? "remove it, unless the release that you run has it",
  };
}

function describeWrongVersion({ name, key }: Entry, row: Table, version: Version | undefined): Fault | undefined {
  const { since, until, readBy, onUnknown = "refuses" } = row;
  // A version such as "3" leaves the rest open, and may be the one that has the key.
  const isEarly = since && version && !isAtLeast(version, since) && !since.startsWith(`${version.text}.`);
  if (!isEarly && !(until && (!version || isAtLeast(version, until)))) return undefined;
  return {
    kind: "version",
    at: key,
    severity: version && onUnknown !== "ignores" ? "error" : "warning",
    message: `${readBy} ${onUnknown} ${name} ${isEarly ? `before version ${since}` : `from version ${until}`}`,
    related: version && [{ at: version.at, message: `version ${version.text}` }],
    help: `remove it, or use ${isEarly ? `${since} or later` : `a version before ${until}`}`,
  };
}

/** What a key comes to. Without a place, that is its default. */
export interface Amount {
  readonly name: string;
  readonly text: string;
  readonly amount: number;
  readonly at?: Span;
}

/** Compares an amount with one that its row names, by that one's `name`, as a bound. */
export function findCrossing(own: Amount | undefined, bound: Amount | undefined, row: Table): Fault | undefined {
  const at = own?.at ?? bound?.at;
  if (!own || !bound || !at) return undefined;
  const isUpper = row.atMost?.includes(bound.name);
  const excess = (own.amount - bound.amount) * (isUpper ? 1 : -1);
  if (!(excess > 0 || (excess === 0 && row.strictly))) return undefined;
  const [first, second] = [own, bound].map((one) => `${one.name} (${clip(one.text)}${one.at ? "" : " by default"})`);
  const outcome = row.crossed ?? row.tolerated ?? row.outcome ?? `${row.readBy} refuses them`;
  return {
    kind: "bounds",
    at,
    severity: row.crossed ? "warning" : undefined,
    message: `${first} ${excess ? `is ${isUpper ? "above" : "below"}` : "equals"} ${second}, so ${outcome}`,
    related: own.at && bound.at && [{ at: bound.at, message: `the ${isUpper ? "upper" : "lower"} bound` }],
    help: isUpper ? `lower ${own.name}, or raise ${bound.name}` : `raise ${own.name}, or lower ${bound.name}`,
  };
}

/** The checks between the keys of one mapping. `faulty` are those with a finding of their own. */
function* compareKeys(node: Mapping, place: Place, faulty: ReadonlySet<string>): Iterable<readonly [Fault, Table]> {
  const { fields = {}, required = [], layered, readBy } = place.row;
  // A template or another layer may add what is missing, and an unknown key may be meant for it.
  const isWhole = !layered && !node.open && faulty.size === 0 && !node.entries.some(({ name }) => isPlaceholder(name));
  const written = new Map(node.entries.flatMap((one) => (scalarValue(one.value) === null ? [] : [[one.name, one]])));
  const amountOf = (key: string): Amount | undefined => {
    const { row } = enter(place, fields[key] ?? {}, key);
    const at = written.get(key)?.value;
    const value = at ?? (isWhole ? scalarOf(node, row.default ?? null) : undefined);
    const amount = value && !faulty.has(key) ? readAmount(value, row) : undefined;
    return amount === undefined ? undefined : { name: key, text: String(scalarValue(value)), amount, at };
  };
  // A value that cannot be read may be a null, and one of `also` turns its key off.
  const isSet = ({ name, value }: Entry): boolean =>
    value.kind !== "unknown" && !fields[name]?.also?.includes(scalarValue(value) ?? null);
  for (const name of isWhole ? required.filter((one) => !written.has(one)) : []) {
    const message = `${place.name} has no ${name}, so ${readBy} refuses it`;
    yield [{ kind: "missing", at: node.entries[0]?.key ?? node, message, help: `add ${name}` }, place.row];
  }
  for (const [name, setting] of Object.entries(fields)) {
    if (!setting.atMost && !setting.atLeast && !setting.excludes && !setting.needs) continue;
    const { row } = enter(place, setting, name);
    const outcome = row.tolerated ?? row.outcome ?? `${row.readBy} refuses them`;
    const [entry, own] = [written.get(name), amountOf(name)];
    const crossings = [...(row.atMost ?? []), ...(row.atLeast ?? [])].map((key) =>
      findCrossing(own, amountOf(key), row),
    );
    for (const fault of crossings.filter((one) => one !== undefined).slice(0, 1)) yield [fault, row];
    if (!entry || !isSet(entry)) continue;
    for (const other of row.excludes?.flatMap((key) => written.get(key) ?? []).filter(isSet) ?? []) {
      const message = `${name} cannot stand beside ${other.name}, so ${outcome}`;
      const related = [{ at: other.key, message: "the other one" }];
      yield [{ kind: "conflict", at: entry.key, message, related, help: "remove one of the two" }, row];
    }
    for (const other of row.needs?.filter((key) => isWhole && !written.has(key)) ?? []) {
      const message = `${name} needs ${other}, so ${row.tolerated ?? `${row.readBy} refuses it`}`;
      yield [{ kind: "conflict", at: entry.key, message, help: `add ${other}` }, row];
    }
  }
}

/**
 * Reports what is wrong with a value and with all inside it, and returns the facts of the errors. A request that they
 * make invalid lists them in its `refusal`. The table's `title`, or else its `readBy`, is what messages call the value.
 */
export function checkSettings(root: Node | undefined, table: Table, recorder: Recorder, version?: Version): Fact[] {
  const errors: Fact[] = [];
  let count = 0;
  const record = ({ kind, ...problem }: Fault, { rules, tolerated }: Table): void => {
    const severity = problem.severity ?? (tolerated ? "warning" : "error");
    const fact = report(recorder, rules[kind] ?? rules.other, { ...problem, severity });
    if (severity === "error") errors.push(fact);
    count++;
  };
  const visitEntries = (node: Mapping, place: Place): void => {
    const faulty = new Set<string>();
    for (const entry of node.entries) {
      const before = count;
      const row = rowFor(place.row, entry.name);
      const inner = row && enter(place, row, place.row.each ? `${quote(entry.name)} in ${place.name}` : entry.name);
      const fault = inner ? describeWrongVersion(entry, inner.row, version) : describeUnknownKey(entry, node, place);
      if (fault) record(fault, (inner ?? place).row);
      else if (inner) visit(entry.value, inner);
      if (count > before) faulty.add(entry.name);
    }
    for (const [fault, row] of compareKeys(node, place, faulty)) record(fault, row);
  };
  /** The program may never pass one of the few literals that a value can be, so a fault in such a choice is a warning. */
  const visit = (node: Node, place: Place, isChoice = false): void => {
    const soften = (fault: Fault): Fault =>
      isChoice ? { ...fault, severity: "warning", message: `${fault.message}, where it has this value` } : fault;
    if (node.kind === "unknown")
      for (const one of node.choices ?? []) if (one.kind === "scalar") visit(one, place, true);
    if (scalarValue(node) === null || isUnknown(node)) return;
    const { row, name } = place;
    const before = count;
    const fault = findValueFault(node, row, name);
    if (fault) return record(soften(fault), row);
    if (row.each) for (const item of itemsOf(node)) visit(item, enter(place, row.each, `an item of ${name}`));
    if (node.kind === "mapping") visitEntries(node, place);
    const isOpen = node.kind !== "scalar" && "open" in node && node.open;
    if (count > before || isOpen || (node.kind === "mapping" && node.entries.some((one) => isPlaceholder(one.name))))
      return;
    for (const problem of row.validate?.(node) ?? []) record(soften({ kind: "range", ...problem }), row);
  };
  if (root) visit(root, { row: table, name: table.title ?? table.readBy });
  return errors;
}

/** What a table finds in a value, for a caller that reports it under a rule of its own. */
export function listFaults(root: Node | undefined, table: Table): Problem[] {
  const problems: Problem[] = [];
  // The checks record nothing but problems.
  checkSettings(root, table, { record: (topic, subject) => (problems.push(subject as Problem), { topic, subject }) });
  return problems;
}
