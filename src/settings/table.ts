// A table says which settings one place takes. Its rows are plain data, and check.ts holds the checks for all of them.
import type { Problem } from "../model/finding.js";
import type { Node, Scalar } from "../value/node.js";

/** A count is a whole number, 0 or more. A switch is an option that takes no value. */
export type SettingType =
  "string" | "integer" | "count" | "number" | "integer or string" | "boolean" | "switch" | "list" | "mapping";

/** How an engine reads an amount with a unit, such as a size or a duration. */
export interface Unit {
  /** What follows "must be": "a size". */
  readonly name: string;
  /** In the base unit, which ranges and numeric defaults are in too. Undefined where the engine refuses the text. */
  readonly parse: (text: string, value: Scalar["value"]) => number | undefined;
  readonly help: (text: string) => string;
  /** A bound as the engine takes it, where a bare number is not in the base unit. */
  readonly spell?: (amount: number) => string;
}

export type FaultKind = "key" | "type" | "unit" | "range" | "missing" | "conflict" | "bounds" | "version";

/** What holds for a row and for all the rows inside it, unless they say otherwise. */
export interface Dialect {
  /** Who reads the value, as the subject of a sentence: "Kubernetes", "dask worker". */
  readonly readBy: string;
  /** The ids of the rules that faults are reported under. A kind that is not named goes under `other`. */
  readonly rules: Readonly<Partial<Record<FaultKind, string>>> & { readonly other: string };
  /** What it does with a key that it does not know. Only "ignores" makes a misspelling a warning. */
  readonly onUnknown?: "refuses" | "ignores" | "refuses or drops";
  /** What messages call a key. By default, "setting". */
  readonly noun?: string;
  /** The table lacks keys that are not our subject, so only a misspelling of one in `fields` is reported. */
  readonly partial?: boolean;
  /** In a partial table: the keys that are our subject, and get a warning even if they are near no known one. */
  readonly subject?: RegExp;
  /** Keys that are never reported as unknown, such as other tools' variables. */
  readonly isForeign?: (name: string, at: Node) => boolean;
  /** Other files may add keys, so no key is missing and no default is sure to hold. */
  readonly layered?: boolean;
  /** It converts between texts and other types, as a command line, a properties file and pydantic do. */
  readonly converts?: boolean;
  /** A scalar's value, where the engine's parser types it otherwise than ours. */
  readonly retype?: (node: Scalar) => Scalar["value"];
}

/** One row. An empty one takes any value. A null is as good as no value. */
export interface Setting extends Partial<Dialect> {
  readonly type?: SettingType;
  readonly unit?: Unit;
  /** What messages call it. By default, its key. */
  readonly title?: string;
  /** Advice on a wrong value, in place of the general one. */
  readonly help?: (text: string) => string;
  readonly oneOf?: readonly string[];
  /** Values that it takes whatever its type and range, such as "auto" or -1. */
  readonly also?: readonly Scalar["value"][];
  readonly least?: number;
  /** It must be greater than this. */
  readonly above?: number;
  readonly most?: number;
  /** It must be less than this. */
  readonly below?: number;
  readonly default?: Scalar["value"];
  /** The first version that has it, and the first that no longer does. */
  readonly since?: string;
  readonly until?: string;
  /** The keys beside it that bound it, whether they are written or left to their defaults. */
  readonly atMost?: readonly string[];
  readonly atLeast?: readonly string[];
  /** It may not equal those either. */
  readonly strictly?: boolean;
  /** Where crossing those is not sure to be refused: what follows, after "so". That makes it a warning. */
  readonly crossed?: string;
  /** In a list, its first item may not be above its second, as in `[minimum, maximum]`. */
  readonly ascending?: boolean;
  /** The keys that cannot stand beside it, and those that must. */
  readonly excludes?: readonly string[];
  readonly needs?: readonly string[];
  /** What follows a value out of range or bounds, after "so", if that is no plain refusal. */
  readonly outcome?: string;
  /** Where the engine starts all the same: what it does with a fault of this row, after "so". That makes it a warning. */
  readonly tolerated?: string;

  /** For each item of a list, or each value of a mapping. */
  readonly each?: Setting;
  readonly fields?: Readonly<Record<string, Setting>>;
  /** Rows for keys with a free part, such as the name of a resource. */
  readonly matching?: readonly (readonly [RegExp, Setting])[];
  readonly required?: readonly string[];
  /** Its other keys, whose values are not our subject. */
  readonly others?: readonly string[];
  /** Any other key is left alone. */
  readonly open?: boolean;
  /** Keys that people write here and that it does not take, with what to do about each. */
  readonly misplaced?: Readonly<Record<string, string>>;
  /** It has never had other keys: what to do about any other. */
  readonly stray?: string;
  /** What the engine's code refuses beyond the above. It sees only a value in which the above find nothing. */
  readonly validate?: (node: Node) => Iterable<Problem>;
}

export type Table = Setting & Dialect;

/** A file under tables/, as scripts/tables writes it. */
export interface GeneratedTables {
  /** The versions of the engine's packages that were asked. */
  readonly versions: Readonly<Record<string, string>>;
  readonly tables: Readonly<Record<string, Setting>>;
}

/** Lays hand-written rows over others, field by field. */
export function refine<Rows extends Setting>(base: Table, rows: Rows): Table & Rows;
export function refine<Rows extends Setting>(base: Setting | undefined, rows: Rows): Setting & Rows;
export function refine<Rows extends Setting>(base: Setting | undefined, rows: Rows): Setting & Rows {
  const fields = Object.entries(rows.fields ?? {}).map(
    ([key, row]) => [key, refine(base?.fields?.[key], row)] as const,
  );
  return {
    ...base,
    ...rows,
    ...(rows.fields && { fields: { ...base?.fields, ...Object.fromEntries(fields) } }),
    ...(rows.each && { each: refine(base?.each, rows.each) }),
  };
}

/** The same row, or the same advice, for each of some keys with blanks between them. */
export function forKeys<Row>(keys: string, row: Row): Record<string, Row> {
  return Object.fromEntries(keys.split(" ").map((key) => [key, row]));
}

/** The row for a key of a mapping, if it has one. */
export function rowFor({ each, fields = {}, matching, misplaced = {} }: Setting, key: string): Setting | undefined {
  if (each || Object.hasOwn(misplaced, key)) return each;
  return Object.hasOwn(fields, key) ? fields[key] : matching?.find(([pattern]) => pattern.test(key))?.[1];
}
