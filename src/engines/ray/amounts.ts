// Ray takes the same amounts and options from Python, YAML and JSON, so all are read from one kind of tree.
import { numberWithUnit } from "../../formats/amounts.js";
import { AMOUNT } from "../../formats/topics.js";
import { type Recorder, report } from "../../model/fact.js";
import { type Problem, replaceWith } from "../../model/finding.js";
import type { Offer } from "../../model/pool.js";
import { parseQuantity } from "../../model/quantity.js";
import { type Located, type Span, textOf } from "../../model/source.js";
import { isSlip } from "../../model/spelling.js";
import { embeddedFile, sliceOf, UNKNOWN, type Word } from "../../model/word.js";
import { clip, formatBytes, formatNumber, quote } from "../../model/wording.js";
import { parseJson } from "../../syntax/json.js";
import { pythonInt } from "../../syntax/python/numbers.js";
import { asUnknown, isPlaceholder, isUnknown } from "../../syntax/template.js";
import {
  asCount,
  entriesOf,
  type Entry,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  standsAlone,
  statedAt,
  type Unknown,
  unknownAt,
  wordToNode,
} from "../../value/node.js";

/** Why a mapping may have more keys than can be read, if it may. */
export function openingIn(node: Node | undefined): Unknown | undefined {
  if (node?.kind !== "mapping") return asUnknown(node);
  return node.open ?? asUnknown(node.entries.find(({ name }) => isPlaceholder(name))?.key);
}

export function knownEntries(node: Node | undefined): Entry[] {
  return entriesOf(node).filter(({ name }) => !isPlaceholder(name));
}

export function countAt(node: Node | undefined, key: string): Located<number> | undefined {
  return asCount(nodeAt(node, key));
}

/** Resources that are counted in devices, of which one may be shared and several may not. */
export const ACCELERATOR = /^(GPU|NPU|TPU|HPU|RBLN|neuron_cores)$/;
export const TYPE_PREFIX = "accelerator_type:";

/** Ray counts in ten-thousandths. */
const PRECISION = 0.0001;

/** No Python process is this small. */
export const LEAST_BYTES = 1e6;

/** Who has an amount or asks for it. A "flag" is the text of an option of `ray start`, which goes to Python's `int()`. */
export type Holder = "request" | "node" | "flag";

/** The number that was meant by a text such as "4GB", "500m" or "4e9". */
function adviseOnText(value: Node, resource: string, of: Holder): string {
  const [text, written] = [String(scalarValue(value)), textOf(value)];
  if (/e\+/.test(text) && /^\d+$/.test(written))
    return `Helm writes a large number with an exponent; write "${written}"`;
  const { number = "", unit = "" } = numberWithUnit(text) ?? {};
  const suffix =
    resource === "memory" ? unit.replace(/b$/i, "").replace(/^[mgt]/, (letter) => letter.toUpperCase()) : unit;
  const meant = number ? parseQuantity(suffix ? number + suffix : String(Number(number))) : undefined;
  if (meant === undefined) return `write a ${of === "request" ? "" : "whole "}number of 0 or more`;
  const amount = formatNumber(of === "request" && resource !== "memory" ? meant : Math.ceil(meant));
  const advice = `write ${amount}${of === "request" && /^["']/.test(written) ? " without quotes" : ""}`;
  return resource === "memory" ? `memory is in bytes; ${advice}` : advice;
}

/** Why Ray refuses a number of 0 or more, if it does. */
function describeFraction(
  { name, value: at }: Entry,
  number: number,
  resource: string,
  of: Holder,
): Problem | undefined {
  if (Number.isInteger(number) || (resource === "memory" && number >= PRECISION)) return undefined;
  if (of !== "request") {
    const help = `write ${Math.ceil(number)}; tasks may still ask for fractions of it`;
    return { at, message: `a node has whole amounts, so Ray refuses ${number} for ${quote(name)}`, help };
  }
  if (number < PRECISION) {
    const message = `Ray counts no finer than ${PRECISION}, so it refuses this amount of ${quote(name)}`;
    return { at, message, help: `write at least ${PRECISION}, or 0` };
  }
  if (number < 1 || !ACCELERATOR.test(resource)) return undefined;
  const help = `write ${Math.floor(number)} or ${Math.ceil(number)}, or a fraction below 1 to share one`;
  const message = `above 1, an amount of ${resource} must be whole, so Ray refuses ${formatNumber(number)}`;
  return { at, message, help };
}

/** A larger number was more likely meant as MB. */
const MOST_GB = 256;

/** An amount at its key, with the reason if it is unknown. */
export interface Stated extends Offer {
  readonly unknown?: Unknown;
}

/** Checks an amount of a resource, which is named as Ray's scheduler names it. */
export function readAmount(entry: Entry, resource: string, of: Holder, recorder: Recorder): Stated {
  const [{ name, key, value: at }, value] = [entry, scalarValue(entry.value)];
  if (isUnknown(at)) return { amount: "unknown", at: key, unknown: asUnknown(at) };
  // In Python, a boolean is a number.
  const isNumber = typeof value === "number" || typeof value === "boolean";
  const amount = of === "flag" ? (pythonInt(String(value)) ?? NaN) : isNumber ? Number(value) : NaN;
  if (!(amount >= 0 && amount < Infinity)) {
    const wanted = of === "request" ? "a number" : "a whole number of 0 or more";
    const message = `${of === "flag" ? name : quote(name)} must be ${wanted}, so Ray refuses ${quote(String(value))}`;
    // What has no unit is left to the rule for every engine's amounts.
    if (of !== "flag" && !numberWithUnit(String(value))?.unit) recorder.record(AMOUNT, entry);
    else report(recorder, "ray-amount", { at, message, help: adviseOnText(at, resource, of) });
    return { amount: "unusable", at: key };
  }
  const fault = describeFraction(entry, amount, resource, of);
  if (fault) report(recorder, "ray-amount", fault);
  else if (resource === "memory" && amount > 0 && amount < LEAST_BYTES) {
    const [unit, scale] = amount <= MOST_GB ? ["GiB", 2 ** 30] : ["MiB", 2 ** 20];
    const help = `for ${amount} ${unit}, write ${Math.round(amount * scale)}`;
    const message = `Ray takes memory in bytes, so this is ${formatBytes(amount)}`;
    report(recorder, "ray-memory-unit", { at, message, help });
  }
  return { amount: fault ? "unusable" : amount, at: key };
}

/** The options that stand for Ray's own resources. */
export const OPTION_OF: ReadonlyMap<string, string> = new Map(
  Object.entries({ CPU: "num_cpus", GPU: "num_gpus", memory: "memory" }),
);

/** How a place sets one of Ray's own resources, which may then not be among its plain ones: `num_cpus`, `--num-cpus`. */
export type Spelling = (resource: string) => string;

export const optionOf: Spelling = (resource) => OPTION_OF.get(resource) ?? resource;

/** Reports a name of a plain resource that is one of Ray's own, or was meant for one. */
export function checkName(
  { name, key: at }: Pick<Entry, "name"> & { readonly key: Span },
  recorder: Recorder,
  beside?: Spelling,
): void {
  const word = name.toUpperCase().replace(/^(NUM[-_]|NVIDIA\.COM\/)|S$/g, "");
  const device = ["CPU", "GPU"].find((own) => word === own || word === `${own[0]}UP`);
  const meant = isSlip(name, "memory") ? "memory" : device;
  if (!meant || (OPTION_OF.has(name) && !beside)) return;
  const message = OPTION_OF.has(name)
    ? `Ray refuses ${quote(name)} among these resources`
    : `${quote(name)} is a plain resource to Ray, and has nothing to do with a node's ${meant === "memory" ? meant : `${meant}s`}`;
  const help = beside ? `set ${beside(meant)} instead` : `write ${quote(meant)}`;
  report(recorder, "ray-resource-name", { at, severity: OPTION_OF.has(name) ? "error" : "warning", message, help });
}

/** Checks the names and amounts of a map of resources. */
export function readResources(
  map: Node | undefined,
  of: Holder,
  recorder: Recorder,
  beside?: Spelling,
): Map<string, Stated> {
  for (const entry of knownEntries(map)) checkName(entry, recorder, beside);
  return new Map(knownEntries(map).map((entry) => [entry.name, readAmount(entry, entry.name, of, recorder)]));
}

/** Checks the amounts among some options: Ray's own resources, and the plain ones under `resources`. */
export function readSizes(
  options: Node | undefined,
  of: Holder,
  recorder: Recorder,
  spell = optionOf,
): Map<string, Stated> {
  const own = [...OPTION_OF.keys()].flatMap((resource) => {
    const entry = statedAt(options, spell(resource));
    return entry ? [[resource, readAmount(entry, resource, of, recorder)] as const] : [];
  });
  return new Map([...own, ...readResources(statedAt(options, "resources")?.value, of, recorder, spell)]);
}

/** The JSON that was meant, if the text is only names and whole amounts among quotes and braces. */
function findMeantJson(text: string): string | undefined {
  const items = text.replace(/["'\\{}\s]/g, "").split(",");
  const pairs = items.map((pair) => /^([\w./:-]+)[:=](\d+)(?:\.0+)?$/.exec(pair));
  return pairs.every(Boolean) ? `{${pairs.map((pair) => `"${pair?.[1]}": ${pair?.[2]}`).join(", ")}}` : undefined;
}

/** Reports a value of `rayStartParams` that does not reach Ray as JSON. */
export function refuseParam(param: Entry, message: string, recorder: Recorder): void {
  const json = findMeantJson(String(scalarValue(param.value)));
  const spelt = `'${JSON.stringify(json ?? '{"name": 1}')}'`;
  const isFixable = json && standsAlone(param) && /\.ya?ml$/.test(param.value.file.path);
  const fix = isFixable ? replaceWith(param.value, spelt, "quote it for the shell", "safe") : undefined;
  report(recorder, "ray-resources-json", { at: param.value, message, help: `write ${spelt}`, fix });
}

function refuseJson({ text, at }: Word, setting: string | Entry, recorder: Recorder): void {
  const gets = `Ray gets ${clip(text) || "nothing"}`;
  const crash = `rayStartParams.resources goes through a shell, so ${gets} and the pod crashes`;
  if (typeof setting !== "string") return refuseParam(setting, crash, recorder);
  const json = findMeantJson(text) ?? findMeantJson(textOf(at));
  const isBare = json && /^\{[^$`']*\}$/.test(textOf(at)) && !/["']/.test(at.file.text.charAt(at.start - 1));
  const fix = isBare ? replaceWith(at, `'${json}'`, "quote it for the shell", "unsafe") : undefined;
  const help = `write '${json ?? '{"name": 1}'}', with these quotes`;
  report(recorder, "ray-resources-json", { at, message: `${setting} must be a JSON object, and ${gets}`, help, fix });
}

/**
 * The JSON object in a word. An amount that a variable gives is unknown, and the rest is still read. `setting` is what
 * the user calls it, or the entry of `rayStartParams` that it was made of.
 */
export function readJson(word: Word, setting: string | Entry, recorder: Recorder): Node {
  const file = embeddedFile(word);
  const { root } = parseJson({ ...file, text: file.text.replace(/(?<=:\s{0,9})\ufffc(?=\s*[,}])/g, "0") });
  if (root?.kind !== "mapping") {
    const unknown = asUnknown(wordToNode(word));
    if (!unknown) refuseJson(word, setting, recorder);
    return unknown ?? unknownAt(word.at, "it is no plain JSON object");
  }
  const entries = root.entries.map(({ value, ...entry }) => ({
    ...entry,
    value: word.text[value.start] === UNKNOWN ? wordToNode(sliceOf(word, value.start, value.end)) : value,
  }));
  return { ...root, entries };
}

/** A command line and Serve's schema take "2" and 1e9 for numbers. */
export function withNumbers(node: Node): Node {
  if (node.kind === "sequence") return { ...node, items: node.items.map(withNumbers) };
  const text = String(scalarValue(node));
  if (/^-?[\d.][\d.e+-]*$/i.test(text) && Number.isFinite(Number(text))) return scalarOf(node, Number(text));
  if (node.kind !== "mapping") return node;
  const isText = ({ name }: Entry): boolean => /selector|^(name|accelerator_type|runtime_env|user_config)$/.test(name);
  return {
    ...node,
    entries: node.entries.map((entry) => (isText(entry) ? entry : { ...entry, value: withNumbers(entry.value) })),
  };
}
