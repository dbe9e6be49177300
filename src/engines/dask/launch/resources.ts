// The two ways to give a worker resources: the value of `--resources`, and Dask's variables.
import type { Span } from "../../../model/source.js";
import { sliceOf, splitAssignment, UNKNOWN, type Word } from "../../../model/word.js";
import { pythonFloat } from "../../../syntax/python/numbers.js";
import type { Environment, Variable } from "../../../syntax/shell/script.js";
import { type Scalar, scalarOf } from "../../../value/node.js";
import { isKnown } from "./command.js";

/** One item of the value of `--resources`. */
export type ResourcesItem =
  | { readonly kind: "amount"; readonly name: Word; readonly value: Word; readonly amount: number | "unknown" }
  /** A later item has its name. */
  | { readonly kind: "replaced"; readonly name: Word; readonly by: Word }
  /** Its name cannot be read. */
  | { readonly kind: "unknown"; readonly word: Word }
  /** The worker exits on it. */
  | { readonly kind: "refused"; readonly word: Word; readonly name: Word; readonly value: Word | undefined };

function readItem(word: Word): ResourcesItem {
  const { name, value } = splitAssignment(word) ?? { name: word, value: undefined };
  if (!isKnown(name)) return { kind: "unknown", word };
  const amount = value && (isKnown(value) ? pythonFloat(value.text) : "unknown");
  if (!value || amount === undefined) return { kind: "refused", word, name, value };
  return { kind: "amount", name, value, amount };
}

/** Splits the value as the worker does: at commas and whitespace, then at `=`. */
export function readResourcesFlag(value: Word): readonly ResourcesItem[] {
  const items = Array.from(value.text.matchAll(/[^\s,]+/g), ({ 0: text, index }) =>
    readItem(sliceOf(value, index, index + text.length)),
  );
  // The worker makes a dict before it reads the numbers, so only the last value of a name is ever converted.
  const nameOf = (item: ResourcesItem): Word | undefined =>
    "value" in item && item.value?.text.includes("=") === false ? item.name : undefined;
  const last = new Map(items.map(nameOf).map((name) => [name?.text, name]));
  return items.map((item) => {
    const name = nameOf(item);
    const by = name && last.get(name.text);
    return name && by && by !== name ? { kind: "replaced", name, by } : item;
  });
}

export const RESOURCES_VARIABLE = "DASK_DISTRIBUTED__WORKER__RESOURCES";

/** A resource that a variable sets. */
export interface VariableResource {
  readonly name: string;
  readonly at: Span;
  /** As Dask types it; undefined if it cannot be read. */
  readonly amount: Scalar | undefined;
  readonly variable: Variable;
  /** Its name as the variable's name spells it, before Dask lower-cases it. */
  readonly written?: string;
}

/** What the environment says about resources. */
export interface WorkerEnvironment {
  readonly settings: readonly VariableResource[];
  /** Settings that lose to another of the same name, or to its twin with hyphens for underscores. */
  readonly replaced: readonly { readonly lost: VariableResource; readonly winner: VariableResource }[];
  /** Variables that were meant to set a resource and that Dask does not read, with the name that it would read. */
  readonly ignored: readonly { readonly variable: Variable; readonly right: string; readonly resource: string }[];
  /** Variables that put something else where Dask expects a mapping of amounts. */
  readonly malformed: readonly { readonly variable: Variable; readonly fault: "not-a-dict" | "nested" }[];
  /** Why there may be more resources, unless `--resources` replaces them. */
  readonly unknown: string | undefined;
  /** The variable that names a preload module, which can set resources whatever the flags say. */
  readonly preload: Variable | undefined;
}

/** `interpret_value` of dask/config.py, for scalars: a Python literal, or else the text itself. */
function literal(text: string): Scalar["value"] {
  const trimmed = text.trim();
  if (/^(true|false)$/i.test(trimmed)) return trimmed.length === 4;
  if (/^(none|null)$/i.test(trimmed)) return null;
  if (/^0(x[\da-f]+|o[0-7]+|b[01]+)$/i.test(trimmed)) return Number(trimmed);
  // Python refuses an integer with a leading zero, and has no literal for infinity or NaN.
  const number = /^[-+]?(0[\d_]*$|[in])/i.test(trimmed) && /[^-+0_]/.test(trimmed) ? undefined : pythonFloat(trimmed);
  return number ?? /^(["'])(.*)\1$/.exec(trimmed)?.[2] ?? text;
}

function parseAmount(word: Word): Scalar | undefined {
  return isKnown(word) ? scalarOf(word.at, literal(word.text)) : undefined;
}

/** The entries of a flat Python dict with quoted keys; undefined if the text is anything else. */
function readDict(variable: Variable): VariableResource[] | undefined {
  const { text } = variable.value;
  if (!text.trimStart().startsWith("{")) return undefined;
  const entry = /\s*("[^"\\\ufffc]*"|'[^'\\\ufffc]*')\s*:\s*("[^"\\]*"|'[^'\\]*'|[-+.\w\ufffc]+)\s*(?:,|(?=\}))/dy;
  const settings: VariableResource[] = [];
  let end = (entry.lastIndex = text.indexOf("{") + 1);
  for (let match = entry.exec(text); match; match = entry.exec(text)) {
    const [, [keyStart, keyEnd] = [0, 0], [start, stop] = [0, 0]] = match.indices ?? [];
    const { text: name, at } = sliceOf(variable.value, keyStart + 1, keyEnd - 1);
    const value = sliceOf(variable.value, start, stop);
    const amount = parseAmount(value);
    // Inside a dict, a bare word that is no literal spoils the whole value.
    if (amount && typeof amount.value !== "number" && !/^(["']|(True|False|None)$)/.test(value.text)) return undefined;
    settings.push({ name, at, amount, variable });
    end = entry.lastIndex;
  }
  return text.slice(end).trim() === "}" ? settings : undefined;
}

/** Python keeps the last of a repeated key; Dask's loader then folds twins into the first spelling. */
function mergeDuplicates(written: readonly VariableResource[]): Pick<WorkerEnvironment, "settings" | "replaced"> {
  const last = new Map(written.map((setting) => [setting.name, setting]));
  const replaced = written.flatMap((lost) => {
    const winner = last.get(lost.name) ?? lost;
    return winner === lost ? [] : [{ lost, winner }];
  });
  const kept = new Map<string, VariableResource>();
  for (const setting of last.values()) {
    const { name, amount, variable } = setting;
    const twin = kept.get(name.includes("_") ? name.replaceAll("_", "-") : name.replaceAll("-", "_"));
    if (!twin) kept.set(name, setting);
    else replaced.push({ lost: setting, winner: twin });
    // A variable of its own sets the amount under the spelling that is already there.
    if (twin && twin.variable !== variable) kept.set(twin.name, { ...twin, amount });
  }
  return { settings: [...kept.values()], replaced };
}

/** Variables that bring in configuration which cannot be followed. */
const OTHER_CONFIG = /^DASK_(CONFIG|ROOT_CONFIG|INTERNAL_INHERIT_CONFIG|DISTRIBUTED|DISTRIBUTED__WORKER)$/;

/** Reads the variables as `collect_env` of dask/config.py does. */
export function readEnvironment(variables: Environment): WorkerEnvironment {
  const settings: VariableResource[] = [];
  const ignored: WorkerEnvironment["ignored"][number][] = [];
  const malformed: WorkerEnvironment["malformed"][number][] = [];
  let unknown: string | undefined;
  let preload: Variable | undefined;
  for (const variable of variables.values()) {
    const { name, at, value } = variable;
    if (!name.startsWith("DASK_")) continue;
    const upper = name.toUpperCase();
    if (OTHER_CONFIG.test(name)) {
      unknown ??= `${name} may bring in more configuration`;
    } else if (/^DASK_DISTRIBUTED__(WORKER|NANNY)__PRELOAD$/.test(upper)) {
      preload = variable;
    } else if (name.includes(UNKNOWN)) {
      unknown ??= "the name of one of its variables cannot be read";
    } else if (upper === RESOURCES_VARIABLE) {
      const entries = readDict(variable);
      for (const setting of entries ?? []) settings.push(setting);
      if (entries) continue;
      unknown ??= `the value of ${name} cannot be read`;
      // Nested values, escapes and comments make a dict that is right for Python and beyond `readDict`.
      const beyond = /^\s*[{(]/.test(value.text) && /[[(\\#]|.\{/s.test(value.text.trim());
      if (isKnown(value) && !beyond) malformed.push({ variable, fault: "not-a-dict" });
    } else if (upper.startsWith(`${RESOURCES_VARIABLE}__`)) {
      const written = name.slice(RESOURCES_VARIABLE.length + 2);
      if (/__|\./.test(written)) malformed.push({ variable, fault: "nested" });
      else settings.push({ name: written.toLowerCase(), at, amount: parseAmount(value), variable, written });
    } else {
      const miss = /^DASK_+(?:DISTRIBUTED[_.]+(?:WORKERS?[_.]+)?|WORKERS?__)RESOURCES?(?:[_.]+(.*))?$/i.exec(name);
      const resource = miss?.[1] ?? "";
      if (miss) ignored.push({ variable, resource, right: RESOURCES_VARIABLE + (resource && `__${resource}`) });
    }
  }
  return { ...mergeDuplicates(settings), ignored, malformed, unknown, preload };
}
