// The two ways to give a worker resources, `--resources` and Dask's variables, and what only looks as if it did.
import { partsIn as splitWord } from "../../../model/word.js";
import { readAmount } from "../../../formats/amounts.js";
import { SEPARATOR } from "../../../formats/names.js";
import { MENTION, SEPARATED_NAME } from "../../../formats/topics.js";
import { type Recorder, report, UNHEARD } from "../../../model/fact.js";
import { type Problem, replaceWith } from "../../../model/finding.js";
import type { Decoy, Offer, Pool } from "../../../model/pool.js";
import { type Span, textOf } from "../../../model/source.js";
import { fold } from "../../../model/spelling.js";
import { sliceOf, splitAssignment, UNKNOWN, type Word } from "../../../model/word.js";
import { clip, formatNumber, listOf, quote } from "../../../model/wording.js";
import { pythonFloat } from "../../../syntax/python/numbers.js";
import { variablesLike } from "../../../syntax/shell/environment.js";
import type { Option } from "../../../syntax/shell/options.js";
import type { Environment, Variable } from "../../../syntax/shell/script.js";
import { type Entry, explainUnknown, type Scalar, scalarOf, scalarValue, wordToNode } from "../../../value/node.js";
import { parseBytes } from "../tables.js";
import type { WorkerArguments, WorkerCommand } from "./command.js";

const VARIABLE = "DASK_DISTRIBUTED__WORKER__RESOURCES";

/** Dask's variables for a worker's resources, and near misses of them. */
export const RESOURCE_VARIABLE = /^DASK_+(DISTRIBUTED|WORKER)[\w.]{0,12}RESOURCE/i;

interface Offered {
  readonly name: string;
  readonly at: Span;
  /** As Dask types it. "unusable" has a finding already. */
  readonly amount: Scalar | "unknown" | "unusable";
  readonly variable?: Variable;
  /** Its name as a variable's name spells it, before Dask lower-cases it. */
  readonly written?: string;
}

/** What the flag or the variables give a worker. */
interface Offering {
  readonly offered: Offered[];
  readonly decoys: Decoy[];
  /** Why there may be more. */
  unknown?: string;
}

function describeRepeat({ name, at }: Pick<Offered, "name" | "at">, winner: Pick<Offered, "name" | "at">): Problem {
  const message =
    name === winner.name
      ? `${quote(name)} is given twice, and the later amount wins`
      : `Dask takes ${quote(name)} for the same key as ${quote(winner.name)}, so the worker does not offer it`;
  return { at, message, related: [{ at: winner.at, message: "this wins" }], help: "remove one" };
}

/** A fault in how the whole value is written, which spoils several items at once. */
function adviseOnValue(text: string): string | undefined {
  if (/^\s*\{/.test(text)) return "write name=number items, not a mapping: GPU=1,MEM=4e9";
  if (/["'“”‘’]/.test(text)) return "remove the quote characters, which reach the worker as part of the value";
  if (/\s=|=\s/.test(text)) return 'remove the spaces around "="';
  return text.includes(";") ? "separate the resources with commas" : undefined;
}

function describeRefused(item: Word, { text, at }: Word): Problem {
  const help = adviseOnValue(text);
  if (help) {
    const right = textOf(at)
      .replace(/ *= */g, "=")
      .replace(/(?<=\d); */g, ",");
    const fix = right === textOf(at) ? undefined : replaceWith(at, right, help, "unsafe");
    return { at, message: "this is not a list of name=number items, so the worker does not start", help, fix };
  }
  const [name = "", amount = ""] = item.text.split(/=(.*)/);
  const bytes = /^\d/.test(amount) ? parseBytes(amount) : undefined;
  const refused = { at: item.at, message: `${quote(item.text)} is not name=number, so the worker does not start` };
  if (!amount)
    return { ...refused, help: `write ${clip(name.replace(/:.*/, ""))}=1, or whatever amount one process has` };
  if (bytes === undefined) return { ...refused, help: 'put a plain number after "="' };
  const right = `${clip(name)}=${formatNumber(bytes)}`;
  return { ...refused, help: `amounts have no unit: write ${right}, and ask for it in the same unit` };
}

const REFUSED = "its arguments have an error";

/** Splits the value as the worker does: at commas and whitespace, then at `=`. */
function readFlag(flag: Word, recorder: Recorder): Offering {
  const found: Offering = { offered: [], decoys: [] };
  const items = splitWord(flag, /[^\s,]+/g).map((word) => ({
    word,
    ...(splitAssignment(word) ?? { name: word, value: undefined }),
  }));
  // The worker makes a dict before it reads the numbers, so only the last value of a name is ever converted.
  const pairs = new Set(items.filter(({ value }) => value?.text.includes("=") === false));
  const last = new Map([...pairs].map(({ name }) => [name.text, name]));
  for (const item of items) {
    const { word, value } = item;
    const [own, winner] = [{ name: item.name.text, at: item.name.at }, pairs.has(item) && last.get(item.name.text)];
    const number = value && pythonFloat(value.text);
    if (item.name.value === undefined) found.unknown ??= explainUnknown("the value of --resources", wordToNode(word));
    else if (winner && winner !== item.name)
      report(recorder, "dask-resources-replaced", describeRepeat(own, { ...own, at: winner.at }));
    else if (value && value.value === undefined) found.offered.push({ ...own, amount: "unknown" });
    else if (value && number !== undefined) found.offered.push({ ...own, amount: scalarOf(value.at, number) });
    else {
      report(recorder, "dask-resources-flag", describeRefused(word, flag));
      found.offered.push({ ...own, amount: "unusable" });
      found.unknown = REFUSED;
    }
  }
  return found;
}

/** `interpret_value` of dask/config.py, for scalars: a Python literal, or else the text itself. */
function parseAmount({ value, at }: Word): Scalar | "unknown" {
  const text = value?.trim() ?? "";
  if (value === undefined) return "unknown";
  if (/^(true|false|none|null)$/i.test(text)) return scalarOf(at, /^n/i.test(text) ? null : /^t/i.test(text));
  if (/^0(x[\da-f]+|o[0-7]+|b[01]+)$/i.test(text)) return scalarOf(at, Number(text));
  // Python refuses an integer with a leading zero, and has no literal for infinity or NaN.
  const number = /^[-+]?(0[\d_]*$|[in])/i.test(text) && /[^-+0_]/.test(text) ? undefined : pythonFloat(text);
  return scalarOf(at, number ?? /^(["'])(.*)\1$/.exec(text)?.[2] ?? value);
}

/** The entries of a flat Python dict with quoted keys; undefined if the text is anything else. */
function readDict(variable: Variable): Offered[] | undefined {
  const { text } = variable.value;
  if (!text.trimStart().startsWith("{")) return undefined;
  const entry = /\s*("[^"\\\ufffc]*"|'[^'\\\ufffc]*')\s*:\s*("[^"\\]*"|'[^'\\]*'|[-+.\w\ufffc]+)\s*(?:,|(?=\}))/dy;
  const offered: Offered[] = [];
  let end = (entry.lastIndex = text.indexOf("{") + 1);
  for (let match = entry.exec(text); match; match = entry.exec(text)) {
    const [, [keyStart, keyEnd] = [0, 0], [start, stop] = [0, 0]] = match.indices ?? [];
    const { text: name, at } = sliceOf(variable.value, keyStart + 1, keyEnd - 1);
    const value = sliceOf(variable.value, start, stop);
    const amount = parseAmount(value);
    // Inside a dict, a bare word that is no literal spoils the whole value.
    const isNumber = amount === "unknown" || typeof amount.value === "number";
    if (!isNumber && !/^(["']|(True|False|None)$)/.test(value.text)) return undefined;
    offered.push({ name, at, amount, variable });
    end = entry.lastIndex;
  }
  return text.slice(end).trim() === "}" ? offered : undefined;
}

/** Python keeps the last of a repeated key; Dask's loader then folds twins into the first spelling. */
function mergeRepeats(written: readonly Offered[], recorder: Recorder): Offered[] {
  const last = new Map(written.map((one) => [one.name, one]));
  const kept = new Map<string, Offered>();
  for (const one of written) {
    const { name, amount, variable } = one;
    const twin = kept.get(name.includes("_") ? name.replaceAll("_", "-") : name.replaceAll("-", "_"));
    const winner = last.get(name) === one ? twin : last.get(name);
    if (winner) report(recorder, "dask-resources-replaced", describeRepeat(one, winner));
    else kept.set(name, one);
    // A variable of its own sets the amount under the spelling that is already there.
    if (twin && winner === twin && twin.variable !== variable) kept.set(twin.name, { ...twin, amount });
  }
  return [...kept.values()];
}

/** A longer name gets no pattern, since a regular expression has a limit on its size. */
const LONGEST_NAME = 200;

/** A text as it stands for itself in a pattern with the `u` flag. */
function escaped(text: string): string {
  return text.replace(/\W/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** A decoy for a name in any letter case and with any word separators. */
function toDecoy({ name, at }: Pick<Offered, "name" | "at">, message: string, help: string): Decoy {
  const letters = ["^", ...Array.from(fold(name), escaped), "$"];
  const names = name.length > LONGEST_NAME ? undefined : new RegExp(letters.join("[-_\\s]*"), "iu");
  return { at, message, help, names };
}

function readLowerCased({ name, at, written }: Offered, recorder: Recorder): Decoy | [] {
  if (written === undefined || name.length > LONGEST_NAME) return [];
  const dict = `${VARIABLE}='{${quote(written)}: …}'`;
  if (written !== name)
    report(recorder, "dask-env-lowercased", {
      at,
      message: `Dask lower-cases this name, so the worker offers ${quote(name)} and not ${quote(written)}`,
      help: `to offer ${quote(written)}, set ${dict}; if tasks ask for ${quote(name)}, end the variable's name in lower case`,
    });
  const letters = Array.from(name, (letter) => `[${escaped(letter + letter.toUpperCase())}]`);
  const names = new RegExp(`^(?!${escaped(name)}$)${letters.join("")}$`, "u");
  const message = `Dask lower-cases the variable's name, so this offers ${quote(name)}`;
  return { at, message, names, help: `ask for ${quote(name)}, or keep the capitals with ${dict}` };
}

/** Variables that bring in configuration which cannot be followed. */
const OTHER_CONFIG = /^DASK_(CONFIG|ROOT_CONFIG|INTERNAL_INHERIT_CONFIG|DISTRIBUTED|DISTRIBUTED__WORKER)$/;
const NEAR_MISS = /^DASK_+(?:DISTRIBUTED[_.]+(?:WORKERS?[_.]+)?|WORKERS?__)RESOURCES?(?:[_.]+(.*))?$/i;

/** Reads the variables as `collect_env` of dask/config.py does. */
function readVariables(environment: Environment, recorder: Recorder): Offering {
  const found: Offering = { offered: [], decoys: [] };
  const refuse = (at: Span, message: string, help: string): void => {
    report(recorder, "dask-env-resources", { at, message, help });
    found.unknown = "its variables have an error";
  };
  for (const variable of variablesLike(environment, /^DASK_/)) {
    const { name, at, value } = variable;
    const [upper, written, miss] = [name.toUpperCase(), name.slice(VARIABLE.length + 2), NEAR_MISS.exec(name)];
    if (OTHER_CONFIG.test(name)) found.unknown ??= `${name} may bring in more configuration`;
    else if (name.includes(UNKNOWN)) found.unknown ??= "the name of one of its variables cannot be read";
    else if (upper === VARIABLE) {
      const entries = readDict(variable);
      // Nested values, escapes and comments make a dict that is right for Python and beyond `readDict`.
      const isBeyond = /^\s*[{(]/.test(value.text) && /[[(\\#]|.\{/s.test(value.text.trim());
      const message = `${quote(value.text)} is not a Python dict, so the worker does not start`;
      if (entries) for (const entry of entries) found.offered.push(entry);
      else if (value.value === undefined || isBeyond)
        found.unknown ??= explainUnknown(`the value of ${name}`, wordToNode(value));
      else refuse(value.at, message, `write a dict with the names in quotes: '{"GPU": 1}'`);
    } else if (upper.startsWith(`${VARIABLE}__`)) {
      const message = `Dask splits ${quote(written)} into nested keys, so no worker offers it`;
      if (/__|\./.test(written)) refuse(at, message, `set ${VARIABLE} to a dict: '{${quote(written)}: 1}'`);
      else found.offered.push({ name: written.toLowerCase(), at, amount: parseAmount(value), variable, written });
    } else if (miss) {
      const [, resource = ""] = miss;
      const right = clip(VARIABLE + (resource && `__${resource}`));
      const message = `Dask takes no resource from ${clip(name)}`;
      report(recorder, "dask-env-ignored", { at, message, help: `name it ${right}` });
      found.decoys.push(
        toDecoy({ name: resource, at }, "Dask does not read this variable", `name the variable ${right}`),
      );
    }
  }
  return { ...found, offered: mergeRepeats(found.offered, recorder) };
}

/** Reports what the last `--resources` replaces: the earlier ones, and those of the variables' resources that it lacks. */
function readReplaced(
  flags: readonly Option[],
  own: Offering | undefined,
  lost: readonly Offered[],
  recorder: Recorder,
): Decoy[] {
  const related = flags.slice(-1).map(({ flag }) => ({ at: flag.at, message: "only this one counts" }));
  const decoys = flags.slice(0, -1).flatMap(({ flag: { at }, value }) => {
    const [message, help] = ["a later --resources replaces this one", "put all the resources in one --resources"];
    report(recorder, "dask-resources-replaced", { at, message, related, help: `${help}, separated by commas` });
    return value ? readFlag(value, UNHEARD).offered.map((one) => toDecoy(one, message, help)) : [];
  });
  const kept = new Set(own?.offered.map(({ name }) => name.toLowerCase()));
  const missing = own?.unknown ? [] : lost.filter(({ name }) => !kept.has(name.toLowerCase()));
  const [at, names] = [missing[0]?.variable?.at, listOf(missing.map(({ name }) => quote(name)))];
  const message = `--resources replaces the resources from variables, so the worker does not offer ${names}`;
  if (at) report(recorder, "dask-resources-replaced", { at, message, related, help: `add ${names} to --resources` });
  const help = "add the resource to --resources";
  return [...lost.map((one) => toDecoy(one, "--resources replaces this variable", help)), ...decoys];
}

/** Records a resource for the rules that every worker's resources get. */
function toOffer({ name, at, amount }: Offered, command: WorkerCommand, recorder: Recorder): Offer {
  if (amount === "unusable") return { amount, at };
  recorder.record(MENTION, { name, at, side: "worker", list: command });
  if (SEPARATOR.test(name)) recorder.record(SEPARATED_NAME, { name, at, forbidden: false });
  if (amount === "unknown") return { amount, at };
  // The value stands in for its key too, which keeps the rules from offering a fix in YAML's notation.
  return { at, amount: readOffer({ name, key: amount, value: amount }, recorder) };
}

/** Python compares a boolean or a negative number, and fails on anything else. */
export function readOffer(entry: Entry, recorder: Recorder): Offer["amount"] {
  const fault = /^(number|boolean)$/.test(typeof scalarValue(entry.value)) ? "unusable" : "poisonous";
  return entry.value.kind === "unknown" ? "unknown" : (readAmount(entry, "worker", recorder) ?? fault);
}

/** Why a worker may offer more than its flag or its variables show, whichever of them counts. */
function whyExtended({ environment }: WorkerCommand, { strays, opaque, last }: WorkerArguments): string | undefined {
  if (strays.length > 0) return REFUSED;
  if (opaque) return explainUnknown("some of its arguments", wordToNode(opaque));
  const preloads = variablesLike(environment, /^DASK_DISTRIBUTED__(WORKER|NANNY)__PRELOAD$/i).length > 0;
  if (preloads || last.has("--preload") || last.has("--preload-nanny")) return "a preload module may set its resources";
  const own = last.get("--worker-class")?.value?.text;
  const isOwn = own && !/^(dask\.)?distributed\.(worker\.)?Worker$/.test(own);
  return isOwn ? `the class ${quote(own)} may set its resources` : undefined;
}

/**
 * What each process offers. A launch that names no resources offers none: that is taken as a fact unless something in
 * it points at configuration that cannot be read. A Dask config file in the project is a pool of its own.
 */
export function readOffers(
  command: WorkerCommand,
  args: WorkerArguments,
  unknownConfig: string | undefined,
  recorder: Recorder,
): Pick<Pool, "resources" | "unknownResources" | "decoys"> {
  const flags = args.options.filter(({ name }) => name === "--resources");
  const value = flags.at(-1)?.value;
  // An empty value falls back to the configuration.
  const own = value?.text ? readFlag(value, recorder) : undefined;
  const variables = readVariables(command.environment, own ? UNHEARD : recorder);
  const lost = args.strays.flatMap(({ resources }) => (resources ? readFlag(resources, UNHEARD).offered : []));
  const offered = [
    ...(own ?? variables).offered,
    ...lost.map((one): Offered => ({ ...one, amount: "unusable" })),
  ].filter(({ name }) => name);
  const decoys = offered.flatMap((one) => readLowerCased(one, recorder));
  const configured =
    variables.unknown ?? unknownConfig ?? (command.sourced && "a file that it sources may set its resources");
  return {
    resources: new Map(offered.map((one) => [one.name, toOffer(one, command, recorder)])),
    decoys: [...decoys, ...readReplaced(flags, own, own ? variables.offered : [], recorder), ...variables.decoys],
    unknownResources: whyExtended(command, args) ?? (own ? own.unknown : configured),
  };
}
