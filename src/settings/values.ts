// The checks of one value against its row: type, unit and range.
import { type Problem, replaceWith } from "../model/finding.js";
import { textOf } from "../model/source.js";
import { fold, nearest } from "../model/spelling.js";
import { clip, listOf, quote } from "../model/wording.js";
import { pythonFloat, pythonInt } from "../syntax/python/numbers.js";
import { asCount, describe, itemsOf, type Node, type Scalar, scalarValue } from "../value/node.js";
import type { FaultKind, SettingType, Table } from "./table.js";

export type Fault = Problem & { readonly kind: FaultKind };

const WANTED: Readonly<Record<SettingType, readonly [what: string, help: string]>> = {
  string: ["a string", "put it in quotes"],
  "integer or string": ["a whole number or a string", "put it in quotes"],
  integer: ["a whole number", "write a whole number"],
  count: ["a whole number, 0 or more", "write a whole number, 0 or more"],
  number: ["a number", "write a number, with no unit"],
  boolean: ["true or false", "write true or false"],
  switch: ["given no value", "remove the value"],
  list: ["a list", 'start each item with "- "'],
  mapping: ["a mapping", 'write it as "key: value" lines, with no "- "'],
};

/** A scalar as the engine has it, after any conversion to its row's type. */
function readScalar(node: Scalar, { type, converts, retype }: Table): Scalar["value"] {
  const value = retype ? retype(node) : node.value;
  if (!converts || type === "switch") return value;
  if (type === "string") return String(value);
  if (type === "boolean") return /^(true|false|yes|no|on|off|[tfyn01])$/i.test(String(value).trim()) || value;
  if (typeof value !== "string") return Number(value);
  return (type === "integer" || type === "count" ? pythonInt(value) : pythonFloat(value)) ?? value;
}

function hasType(node: Node, row: Table, type: SettingType): boolean {
  const value = node.kind === "scalar" ? readScalar(node, row) : undefined;
  if (type === "list" || type === "mapping") return node.kind === (type === "list" ? "sequence" : type);
  if (type === "integer or string") return Number.isInteger(value) || typeof value === "string";
  if (type === "integer") return Number.isInteger(value);
  if (type === "count") return Number.isSafeInteger(value) && Number(value) >= 0;
  return type === "switch" ? value === true : typeof value === type;
}

/** The number that a value stands for, in its row's base unit. */
export function readAmount(node: Node, row: Table): number | undefined {
  if (node.kind !== "scalar" || node.value === null || row.also?.includes(node.value)) return undefined;
  const value = row.unit ? row.unit.parse(String(node.value), node.value) : readScalar(node, row);
  return typeof value === "number" ? value : undefined;
}

/** The same characters with or without quotes, if that gives them the type. */
function requote(node: Node, type: SettingType): string | undefined {
  if (node.kind !== "scalar") return undefined;
  const written = textOf(node);
  if (type.endsWith("string")) return node.plain && /^[\w.+-]+$/.test(written) ? `"${written}"` : undefined;
  const bare = /^(["'])(.*)\1$/.exec(written)?.[2] ?? "";
  if (type === "boolean") return /^(true|false)$/.test(bare) ? bare : undefined;
  return /^(integer|count|number)$/.test(type) && /^(0|[1-9]\d{0,8})$/.test(bare) ? bare : undefined;
}

/** Where every value is a text, a message need not say so. */
function show(node: Node, { converts }: Table): string {
  const value = scalarValue(node);
  if (!converts || typeof value !== "string") return describe(node);
  return value === "" ? "an empty value" : value.startsWith('"') ? `${clip(value)}, in quotes` : quote(value);
}

function describeWrongType(node: Node, row: Table, type: SettingType, name: string): Fault {
  const [what, advice] = WANTED[type];
  const right = row.converts ? undefined : requote(node, type);
  const adds = type.endsWith("string");
  const kind = node.kind === "scalar" && typeof readScalar(node, row);
  const found =
    adds && (kind === "number" || kind === "boolean") ? `the ${kind} ${clip(textOf(node))}` : show(node, row);
  // An API server may take a count below zero, which then makes nothing.
  const outcome = type === "count" ? `and is ${found}` : `and ${row.readBy} refuses ${found}`;
  return {
    kind: "type",
    at: node.kind === "mapping" ? (node.entries[0]?.key ?? node) : node,
    message: `${name} must be ${what}, ${row.tolerated ? `so ${row.tolerated}` : outcome}`,
    help: right
      ? `write ${right}${adds ? "" : " without quotes"}`
      : (row.help?.(String(scalarValue(node) ?? "…")) ?? advice),
    // Only a row's own help is exact enough to be followed.
    ...((right || !row.help) && {
      fix: right ? replaceWith(node, right, adds ? "add quotes" : "remove the quotes", "safe") : undefined,
    }),
  };
}

/** The end of a row's range that an amount lies beyond, as what follows "must be". */
function findBrokenBound(amount: number, { least, above, most, below, unit }: Table): string | undefined {
  const spell = unit?.spell ?? String;
  if (most !== undefined && amount > most) return `at most ${spell(most)}`;
  if (below !== undefined && amount >= below) return `less than ${spell(below)}`;
  if (least !== undefined && amount < least) return `at least ${spell(least)}`;
  return above !== undefined && amount <= above ? `more than ${spell(above)}` : undefined;
}

/** What is wrong with a value itself, whatever stands inside or beside it. */
export function findValueFault(node: Node, row: Table, name: string): Fault | undefined {
  const { type, unit, oneOf, readBy, tolerated } = row;
  const value = node.kind === "scalar" ? node.value : undefined;
  if (value !== undefined && row.also?.includes(value)) return undefined;
  if (type && !hasType(node, row, type)) return describeWrongType(node, row, type, name);
  const amount = readAmount(node, row);
  const outcome = (what: string): string => tolerated ?? row.outcome ?? `${readBy} refuses ${what}`;
  if (unit && amount === undefined) {
    const message = `${name} must be ${unit.name}, so ${tolerated ?? `${readBy} refuses ${show(node, row)}`}`;
    return { kind: "unit", at: node, message, help: (row.help ?? unit.help)(String(value ?? "")) };
  }
  const bound = amount !== undefined && findBrokenBound(amount, row);
  if (bound) {
    const message = `${name} must be ${bound}, so ${outcome(clip(String(value)))}`;
    return { kind: "range", at: node, message, help: `write ${bound}, or leave it out` };
  }
  const [first, second] = row.ascending ? itemsOf(node).map(asCount) : [];
  if (first && second && first.value > second.value) {
    const message = `${name} goes from ${first.value} down to ${second.value}, so ${outcome("it")}`;
    return { kind: "bounds", at: first.at, message, help: "put the minimum first" };
  }
  if (typeof value !== "string" || !oneOf || oneOf.includes(value)) return undefined;
  const meant = oneOf.find((each) => fold(each) === fold(value)) ?? nearest(value, oneOf);
  const message = `${readBy} has no ${name} ${quote(value)}, so ${tolerated ?? row.outcome ?? "it refuses that"}`;
  return { kind: "range", at: node, message, help: `write ${meant ?? listOf(oneOf.filter(Boolean), "or")}` };
}
