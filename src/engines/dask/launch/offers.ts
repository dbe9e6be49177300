// What a launch's workers offer, and what only looks as if they did.
import { SEPARATOR } from "../../../formats/names.js";
import { AMOUNT, FRACTIONAL_OFFER, MENTION, SEPARATED_NAME } from "../../../formats/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Decoy, Offer, Pool } from "../../../model/pool.js";
import type { Span } from "../../../model/source.js";
import { fold } from "../../../model/spelling.js";
import { sliceOf } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { type Scalar, scalarOf } from "../../../value/node.js";
import { lastOption, quoteWord } from "./command.js";
import type { ParsedDaskLaunch } from "./launch.js";
import { readResourcesFlag, RESOURCES_VARIABLE, type ResourcesItem, type VariableResource } from "./resources.js";

/** A longer name gets no pattern, since a regular expression has a limit on its size. */
const LONGEST_NAME = 200;

/** A text as it stands for itself in a pattern with the `u` flag. */
function escaped(text: string): string {
  return text.replace(/\W/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** Matches a name in any letter case and with any word separators. */
function matchSpellings(name: string): RegExp | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  return new RegExp(["^", ...Array.from(fold(name), escaped), "$"].join("[-_\\s]*"), "iu");
}

/** Matches a lower-case name with some of its letters in capitals. */
function matchOtherCases(name: string): RegExp | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const letters = Array.from(name, (letter) => `[${escaped(letter + letter.toUpperCase())}]`);
  return new RegExp(`^(?!${escaped(name)}$)${letters.join("")}$`, "u");
}

/** What in a launch looks as if it offered a resource, and does not. */
function findDecoys({ args, items, environment }: ParsedDaskLaunch): Decoy[] {
  const decoys: Decoy[] = [];
  for (const { name, at, written } of environment.settings) {
    if (items) {
      const message = "--resources replaces this variable";
      decoys.push({ at, message, names: matchSpellings(name), help: "add the resource to --resources" });
    } else if (written !== undefined) {
      decoys.push({
        at,
        message: `Dask lower-cases the variable's name, so this offers ${quote(name)}`,
        names: matchOtherCases(name),
        help: `ask for ${quote(name)}, or keep the capitals with ${RESOURCES_VARIABLE}='{"${written}": …}'`,
      });
    }
  }
  for (const { variable, resource, right } of environment.ignored) {
    const message = "Dask does not read this variable";
    decoys.push({ at: variable.at, message, names: matchSpellings(resource), help: `name the variable ${right}` });
  }
  for (const { value } of args.options.get("--resources")?.slice(0, -1) ?? []) {
    for (const item of value ? readResourcesFlag(value) : []) {
      if (item.kind !== "amount") continue;
      const [message, help] = ["a later --resources replaces this one", "put all the resources in one --resources"];
      decoys.push({ at: item.name.at, message, names: matchSpellings(item.name.text), help });
    }
  }
  return decoys;
}

function usable(amount: number): Offer["amount"] {
  return Number.isFinite(amount) && amount >= 0 ? amount : "unusable";
}

function readVariableAmount({ amount }: VariableResource): Offer["amount"] {
  if (!amount) return "unknown";
  if (typeof amount.value === "number") return usable(amount.value);
  return typeof amount.value === "boolean" ? "unusable" : "poisonous";
}

/** The items that were meant for `--resources` and did not reach it. They have a finding, so they are unusable. */
function misplacedItems({ args }: ParsedDaskLaunch): readonly ResourcesItem[] {
  return args.strays.flatMap((stray) => {
    if (stray.kind === "resource") return readResourcesFlag(stray.word);
    if (stray.kind !== "fused" || stray.option !== "--resources") return [];
    return readResourcesFlag(sliceOf(stray.word, stray.word.text.indexOf(stray.option) + stray.option.length));
  });
}

/** Why the workers may offer more than the launch shows. */
function whyUnknown({ args, command, items, environment, unknownConfig }: ParsedDaskLaunch): string | undefined {
  if (args.strays.length > 0 || items?.some(({ kind }) => kind === "refused")) return "its arguments have an error";
  if (args.opaque) return "some of its arguments cannot be read";
  if (items?.some(({ kind }) => kind === "unknown")) return "the value of --resources cannot be read";
  if (args.options.has("--preload") || args.options.has("--preload-nanny") || environment.preload) {
    return "a preload module may set its resources";
  }
  const workerClass = lastOption(args, "--worker-class")?.value;
  if (workerClass && !/^(dask\.)?distributed\.(worker\.)?Worker$/.test(workerClass.text)) {
    return `the class ${quoteWord(workerClass)} may set its resources`;
  }
  if (items) return undefined;
  if (environment.malformed.length > 0) return "its variables have an error";
  return environment.unknown ?? unknownConfig ?? (command.sourced && "a file that it sources may set its resources");
}

/**
 * What each process offers. A launch that names no resources offers none: that is taken as a fact unless something in
 * it points at configuration that cannot be read. A Dask config file in the project is a pool of its own.
 */
export function listOffers(launch: ParsedDaskLaunch): Pick<Pool, "resources" | "unknownResources" | "decoys"> {
  const resources = new Map<string, Offer>();
  if (!launch.items) {
    for (const setting of launch.environment.settings) {
      resources.set(setting.name, { amount: readVariableAmount(setting), at: setting.at });
    }
  }
  for (const item of launch.items ?? []) {
    if (item.kind === "unknown" || item.kind === "replaced" || !item.name.text) continue;
    const amount = item.kind === "refused" ? "unusable" : item.amount === "unknown" ? "unknown" : usable(item.amount);
    resources.set(item.name.text, { amount, at: item.name.at });
  }
  for (const item of misplacedItems(launch)) {
    if (item.kind === "amount") resources.set(item.name.text, { amount: "unusable", at: item.name.at });
  }
  const unknownResources = whyUnknown(launch);
  return { resources, decoys: findDecoys(launch), ...(unknownResources && { unknownResources }) };
}

interface Offered {
  readonly name: string;
  readonly at: Span;
  readonly amount: Scalar | undefined;
}

function offeredBy({ items, environment }: ParsedDaskLaunch): readonly Offered[] {
  if (!items) return environment.settings;
  return items.flatMap((item) => {
    if (item.kind !== "amount") return [];
    const { name, value, amount } = item;
    return [{ name: name.text, at: name.at, amount: amount === "unknown" ? undefined : scalarOf(value.at, amount) }];
  });
}

/** Records a launch's resources for the rules that every worker's resources get. */
export function recordOffered(launch: ParsedDaskLaunch, context: Recorder): void {
  for (const { name, at, amount } of offeredBy(launch)) {
    context.record(MENTION, { name, at, side: "worker", list: launch.command });
    if (SEPARATOR.test(name)) context.record(SEPARATED_NAME, { name, at, forbidden: false });
    if (!amount) continue;
    // The value stands in for its key too, which keeps the rules from offering a fix in YAML's notation.
    const entry = { name, key: amount, value: amount };
    context.record(AMOUNT, entry);
    if (typeof amount.value === "number" && amount.value % 1 > 0) context.record(FRACTIONAL_OFFER, entry);
  }
}
