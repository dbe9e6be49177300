// The slips that the text of a size shows by itself: in its name, in its unit, and against its bound.
import { findMisspeltVariable } from "../carriers/script-slips.js";
import { findMeantDevice } from "../model/devices.js";
import type { Problem } from "../model/finding.js";
import { addTo, groupBy, memoized } from "../model/lists.js";
import { type SourceFile, type Span, spanOf } from "../model/source.js";
import { isSlip, isSwap } from "../model/spelling.js";
import { quote } from "../model/wording.js";
import { blankProse } from "../syntax/clues.js";
import { amountOf, isData, listIndents, marginAt, unitOfKey, unitOfValue, WORD, type Written } from "./written.js";

/** No other word is one letter from these. */
const DISTINCT = "memory replicas instances executors workers nworkers".split(" ");
/** The words of sizes. Those with a pattern are of sizes only in a name that matches it. */
const VOCABULARY: readonly (readonly [readonly string[], RegExp?])[] = [
  [DISTINCT],
  ["cores vcores threads nthreads cpus ncpus vcpus gpus ngpus cpu gpu mem".split(" ")],
  [["request", "limit"], /mem|[cg]pu|core/i],
  [["size", "count", "capacity", "nodes"], /^-*(min|max|desired)[-_]?[a-z]+$/i],
];
const KNOWN = VOCABULARY.flatMap(([words, within]) => words.map((word) => ({ word, within })));

/** Another letter makes "codes" and "threats" of the others, and one fewer makes "gps". No other form of a word is a slip. */
function isSlipOf(word: string, written: string): boolean {
  if (word.startsWith(written) || written.startsWith(word.replace(/s$/, "")) || word[0] !== written[0]) return false;
  if (word.length === written.length && isSwap(word, written)) return true;
  const isDropped = word.length > written.length && !word.endsWith("pus");
  return word[1] === written[1] && (isDropped || DISTINCT.includes(word)) && isSlip(word, written);
}

const findMeant = memoized((written: string) =>
  KNOWN.some(({ word }) => word === written || word === `${written}s`)
    ? undefined
    : KNOWN.find(({ word }) => isSlipOf(word, written)),
);

/** "cup" is a word, MME an acronym, and CORS a switch of web servers. They are slips only among other sizes. */
function mayBeWord(written: string, name: string, { file, start }: Span): boolean {
  if (!/^(cup|mme|cors)$/i.test(written)) return false;
  const near = file.text.slice(Math.max(0, start - 200), start + 200);
  const isAmongSizes = /mem|cpu|cores/i.test(near) || /(driver|executor|worker).?c/i.test(name);
  return !isAmongSizes || /(en|dis)able|allow|(use|with)_?cors|origin|max_?age|header/i.test(name);
}

function respell(name: string, at: Span): string {
  return name.replace(WORD, (written) => {
    const { word, within } = findMeant(written.toLowerCase()) ?? {};
    if (!word || within?.test(name) === false || mayBeWord(written, name, at)) return written;
    return /[a-z]/.test(written) ? written.charAt(0) + word.slice(1) : word.toUpperCase();
  });
}

const countNames = memoized(({ text }: SourceFile) => {
  const counts = new Map<string, number>();
  for (const [name] of text.matchAll(/\w+/g)) addTo(counts, name, 1);
  return counts;
});

/** Of a key with a number, or of the variable that gives a size. */
function findSpellingSlip({ key, value, keyAt, at }: Written): Problem | undefined {
  const variable = /^\$\{?(\w+)/.exec(value)?.[1];
  const [name, place] = variable ? [variable, spanOf(at.file, at.end - variable.length, at.end)] : [key, keyAt];
  const device = findMeantDevice(name);
  const meant = device ?? respell(name, at);
  if (meant === name) return variable && /mem|cpu|gpu|cores/i.test(key) ? findMisspeltVariable(place, true) : undefined;
  // A program may spell its own names as it likes, if it does so each time.
  const own = name.split(/\W+/).find((part) => !meant.split(/\W+/).includes(part)) ?? name;
  if (!device && (variable ?? !isData(at.file)) && Number(countNames(at.file).get(own)) > 1) return undefined;
  const message = `${quote(name)} looks misspelt, so its amount may be lost`;
  return { at: place, message, help: `did you mean ${quote(meant)}?` };
}

/** The options and variables that wrappers hand to Spark or to a JVM. Spark's own reader has its `spark.` keys. */
const FOR_JVM =
  /(^(-+|.*spark[-_])?(driver|executor)|(^|_)SPARK_(worker|daemon))[-_]mem(ory)?([-_]overhead)?$|^spark\.rapids\.|MaxDirectMemorySize$/i;

function isForDocker({ key, keyAt: { file, start } }: Written): boolean {
  const before = file.text.slice(Math.max(0, start - 1000), start);
  return key === "--memory" && /\bdocker (run|create|update)\b([^\n;|&]|\\\r?\n)*$/.test(before);
}

/** A program's code, without its comments and strings. */
const codeOf = memoized(({ path, text }: SourceFile) =>
  blankProse(text, path.endsWith(".py") ? "python" : "braces", false),
);

/** Whether its language takes only a number where it stands. Terraform's heredocs hold other languages. */
function isInCode({ key, keyAt, at: { file, start } }: Written): boolean {
  const isAssigned = /^\w+$/.test(key) && /^( += |": )$/.test(file.text.slice(keyAt.end, start));
  return (file.path.endsWith(".py") || (/\.(tf|json)$/.test(file.path) && isAssigned)) && codeOf(file)[start] !== " ";
}

/** No process runs in fewer MiB, and no more GiB are written by one who forgets the unit. */
const [LEAST_MIB, MOST_BARE] = [32, 64];

function findUnitSlip(size: Written, namesakes: readonly Written[]): Problem | undefined {
  const { key, value, at, words, kind, isSure } = size;
  const [number, unit, named] = [parseFloat(value), unitOfValue(size), unitOfKey(size)];
  const slip = (what: string, help: string): Problem => ({ at, message: `${quote(value)} ${what}`, help });
  if (kind === "cpus" && isSure && value.endsWith("Mi"))
    return slip(`is an amount of memory, and ${key} counts CPUs`, `write ${number}m`);
  if (kind !== "memory" || number === 0) return undefined;
  if (unit && isInCode(size)) return slip("is neither a number nor a string", "put it in quotes, or drop the unit");
  if (unit && named && (unit !== named || isData(at.file)))
    return slip(`has a unit, and ${key} is a plain number of ${named.toUpperCase()}B`, "drop the unit");
  if (/\d[KMGT]i$/.test(value) && (FOR_JVM.test(key) || isForDocker(size)))
    return slip(
      `has a unit of Kubernetes, which ${isForDocker(size) ? "Docker" : "Spark"} refuses`,
      `write ${number}${unit}`,
    );
  if (!isSure || /overhead|python| per /.test(words)) return undefined;
  if (/^\d{1,9}m$/.test(value) && (number < LEAST_MIB || /^requests /.test(words)))
    return slip(
      "is too little memory for any process",
      `check the unit, as in ${number}${number < LEAST_MIB ? "G" : "M"}`,
    );
  const other = !unit && !named && number <= MOST_BARE && namesakes.find(unitOfValue);
  if (!other || /weight|ratio|factor|price|cost/i.test(at.file.text.slice(Math.max(0, at.start - 150), at.start)))
    return undefined;
  const related = [{ at: other.at, message: "it has one here" }];
  return { ...slip(`has no unit, unlike the other ${key} of this file`, "add the unit"), related };
}

const LOWER = /\b(min|minimum)\b|\b(requests?|reservations?|guarantee)\b/;
const UPPER = /\b(max|maximum)\b|\b(limits?)\b/;
const COUNTED = /\bmin(imum)? ((num )?(replica|node|worker|executor|instance)|(size|count|capacity)$)/;
const STORE = /(?:\[["']|\.)(\w+)(?:["']\])? *=(?!=)/g;
/** A bound's twin is within this many characters, and this many amounts. */
const [FURTHEST_TWIN, MOST_BETWEEN] = [600, 20];

/** The keys and attributes that a program assigns to. */
const listStored = memoized(({ text }: SourceFile) => new Set(Array.from(text.matchAll(STORE), ([, name]) => name)));

const BRACKETED = /\([^()[\]{}]*\)|\[[^()[\]{}]*\]|\{[^()[\]{}]*\}/g;

/** Whether two settings are in one call, mapping or block: all brackets between them pair up, and no line starts further out. */
function areSiblings(one: Written, other: Written): boolean {
  const [{ text }, first, second] = [one.at.file, Math.min(one.start, other.start), Math.max(one.start, other.start)];
  if (second - first > FURTHEST_TWIN) return false;
  const between = text.slice(first, second + 1);
  if (/[()[\]{}]|[\r\n]---/.test(between.replace(BRACKETED, "").replace(BRACKETED, ""))) return false;
  const [indents, margin] = [listIndents(between), marginAt(text, first)];
  if (indents.length === 0) return true;
  // A line with several assignments is a record of its own, as in slurm.conf.
  const isRecord = [first, second].some((start) => /=[^\r\n]*$/.test(text.slice(Math.max(0, start - 200), start)));
  return indents.at(-1) === margin && indents.every((indent) => indent >= margin) && !isRecord;
}

/** A maximum of 0 may be none. In a program, `min_size` and `min_count` are seldom of workers. */
function findCrossedBound(least: Written, index: number, all: readonly Written[]): Problem | undefined {
  const { key, value, at, words, kind } = least;
  const counted = COUNTED.exec(words);
  if (!LOWER.test(words) || !(kind ?? (counted && (!counted[5] || isData(at.file))))) return undefined;
  const stemOf = (one: Written, side: RegExp): string => one.words.replace(side, (_, range) => (range ? "<" : "="));
  const twins = all
    .slice(Math.max(0, index - MOST_BETWEEN), index + MOST_BETWEEN)
    .filter((one) => stemOf(one, UPPER) === stemOf(least, LOWER) && areSiblings(least, one));
  const [most] = twins;
  if (!most || twins.length > 1 || !least.isWhole || !most.isWhole) return undefined;
  const [lower, upper] = [least, most].map((one) => amountOf(one) ?? Number(one.value));
  const [suffix, other] = [least, most].map((one) => one.value.replace(/^[\d.]+/, ""));
  // G and Gi are told apart only by a tool's own rules, and a bare number may be in any unit.
  const slack = suffix === other || kind !== "memory" ? 1 : suffix && other ? 1.1 : Infinity;
  if (!(upper && Number(lower) > upper * slack)) return undefined;
  // Bounds that are turned off, or that a program goes on to change, do no harm.
  const isOff = /\benabled["']?: *false/i.test(at.file.text.slice(Math.max(0, at.start - 100), at.start));
  if (isOff || [key, most.key].some((one) => listStored(at.file).has(one))) return undefined;
  const [name, bound] = [least, most].map((one) =>
    one.start < one.keyAt.start ? one.words.replace(" ", ".") : one.key,
  );
  return {
    at,
    message: `${name} (${value}) is above ${bound} (${most.value})`,
    related: [{ at: most.at, message: "the upper bound" }],
    help: `lower ${name}, or raise ${bound}`,
  };
}

export function findSlips(all: readonly Written[]): Problem[] {
  const byKey = groupBy(all.filter(unitOfValue), ({ key }) => key);
  return all.flatMap(
    (one, index) =>
      findSpellingSlip(one) ?? findUnitSlip(one, byKey.get(one.key) ?? []) ?? findCrossedBound(one, index, all) ?? [],
  );
}
