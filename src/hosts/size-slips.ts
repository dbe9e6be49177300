// The slips that the text of a size shows by itself, whichever program or tool is to read it.
import type { Problem } from "../model/finding.js";
import { memoized } from "../model/lists.js";
import { isTestFile, type SourceFile, type Span, spanOf } from "../model/source.js";
import { isSlip, isSwap } from "../model/spelling.js";
import { quote } from "../model/wording.js";

/** A key, a keyword, a variable or an option with a number. The sign is looked for first, since words are many. */
const AMOUNT =
  /[:= ](?=[ \t]*["']?\d)(?<=(?<key>(?<!\S)-[\w.-]{3,60}(?= \S)|(?<![\w.$/-])[\w.-]{3,60}(?=["']? {0,30}[:=]))["']? {0,30}[:= ])[ \t]*["']?(?<value>\d[\w.]*)/dg;
/** What may follow a number that is the whole value. */
const END = /^["']?[ \t]*([,;)}\]#\\]|--|[\r\n]|$)/;
const COMMENT = /(#(?!SBATCH|PBS)|\/\/ |>>> ).*$/;

const LONG_WORDS = ["memory", "replicas", "instances", "executors", "workers"];
/** One other letter makes another word of these, such as "codes" and "threats". */
const SHORT_WORDS = ["cores", "threads", "cpus", "gpus", "cpu", "gpu"];

/** The size's word that another is a slip of, and no singular or other form. */
const findMeant = memoized((word: string): string | undefined => {
  const isNear = (one: string): boolean =>
    one[0] === word[0] && !one.startsWith(word) && !word.startsWith(one.replace(/s$/, "")) && isSlip(one, word);
  const isSlight = (one: string): boolean =>
    one.length === word.length ? isSwap(one, word) : one.length > Math.max(4, word.length);
  return LONG_WORDS.find(isNear) ?? SHORT_WORDS.find((one) => isNear(one) && isSlight(one));
});

function respell(key: string, value: string, isBesideMemory: () => boolean): string {
  return key.replace(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g, (written) => {
    const meant = findMeant(written.toLowerCase());
    // "cup" is a word, and CORS is turned on with a 1.
    if (!meant || (written.length <= 4 && !isBesideMemory()) || (/cors/i.test(written) && Number(value) < 2))
      return written;
    return /[a-z]/.test(written) ? written.charAt(0) + meant.slice(1) : meant.toUpperCase();
  });
}

interface Written {
  readonly key: string;
  readonly value: string;
  readonly keyAt: Span;
  readonly at: Span;
}

const isData = ({ path }: SourceFile): boolean => /\.(ya?ml|json|tf)$/.test(path);

function findSpellingSlip({ key, value, keyAt, at }: Written): Problem | undefined {
  const { text } = at.file;
  if (/^\d+Mi$/.test(value) && /cpus?(_?(limit|request)s?)?$/i.test(key) && !/mem|per/i.test(key)) {
    const message = `${quote(value)} is an amount of memory, and ${key} counts CPUs`;
    return { at, message, help: `write ${value.replace("Mi", "m")}` };
  }
  const meant = respell(key, value, () => /mem/i.test(text.slice(Math.max(0, at.start - 200), at.start + 200)));
  if (meant === key) return undefined;
  // A program may spell its own names as it likes, if it does so each time.
  const name = key.replace(/^-+|.*\./, "");
  if (!isData(at.file) && text.indexOf(name) < text.lastIndexOf(name)) return undefined;
  const message = `${quote(key)} looks misspelt, so its amount may be lost`;
  return { at: keyAt, message, help: `did you mean ${quote(meant)}?` };
}

const LEAST = /(?<![a-z])(min|Min|MIN)(?=[_-]?(replica|node|worker|executor|instance|(size|count|capacity)$))/i;
const MOST: Readonly<Record<string, string>> = { min: "max", Min: "Max", MIN: "MAX" };
const STORE = /(?:\[["']|\.)(\w+)(?:["']\])? *=(?!=)/g;
/** A bound's twin is within this many characters, and this many amounts. */
const [FURTHEST_TWIN, MOST_BETWEEN] = [600, 20];

/** The keys and attributes that a program assigns to. */
const listStored = memoized(({ text }: SourceFile) => new Set(Array.from(text.matchAll(STORE), ([, name]) => name)));

/** Whether two settings are in one call, mapping or block: no bracket closes between them, and no line starts further out. */
function areSiblings(one: Written, other: Written): boolean {
  const [first, second] = one.at.start < other.at.start ? [one, other] : [other, one];
  const { text } = first.at.file;
  if (second.at.start - first.at.start > FURTHEST_TWIN) return false;
  const between = text.slice(first.at.end, second.keyAt.start + 1).replace(/\r\n?/g, "\n");
  if (!between.includes("\n")) return !/[()[\]{}]/.test(between);
  const line =
    text
      .slice(Math.max(0, first.at.start - FURTHEST_TWIN), first.at.start)
      .split(/[\r\n]/)
      .at(-1) ?? "";
  const [margin = ""] = /^[ \t]*(- +)?/.exec(line) ?? [];
  const indents = (between.match(/(?<=\n)[ \t]*(?=\S)/g) ?? []).map(({ length }) => length);
  return (
    indents.at(-1) === margin.length &&
    indents.every((indent) => indent >= margin.length) &&
    !/^[^([{]*[)\]}]|^---/m.test(between)
  );
}

/** A maximum of 0 may be none. In a program, `min_size` and `min_count` are seldom of workers. */
function findCrossedBound(least: Written, index: number, all: readonly Written[]): Problem | undefined {
  const { key, value, at } = least;
  const [, word = "", , general] = LEAST.exec(key) ?? [];
  if (!MOST[word] || (general && !isData(at.file))) return undefined;
  const isWhole = (one: Written): boolean => END.test(at.file.text.slice(one.at.end, one.at.end + 80));
  const [name, near] = [
    key.replace(LEAST, MOST[word]),
    all.slice(Math.max(0, index - MOST_BETWEEN), index + MOST_BETWEEN),
  ];
  const twins = near.filter((one) => one.key === name && areSiblings(least, one));
  const [most] = twins;
  if (!most || twins.length > 1 || !isWhole(least) || !isWhole(most)) return undefined;
  if (!(Number(most.value) > 0 && Number(value) > Number(most.value))) return undefined;
  // Bounds that are turned off, or that a program goes on to change, do no harm.
  const { text } = at.file;
  const isOff = /\benabled["']?: *false/i.test(text.slice(Math.max(0, at.start - 100), at.start));
  if (isOff || [key, name].some((one) => listStored(at.file).has(one))) return undefined;
  return {
    at,
    message: `${key} (${value}) is above ${most.key} (${most.value})`,
    related: [{ at: most.at, message: "the upper bound" }],
    help: `lower ${key}, or raise ${most.key}`,
  };
}

/** A longer file is a program's output. */
export const LONGEST = 200_000;

/** A test may write a wrong size on purpose. */
export const listSizeSlips = memoized((file: SourceFile): readonly Problem[] => {
  const matches = isTestFile(file) || file.text.length > LONGEST ? [] : [...file.text.matchAll(AMOUNT)];
  const all = matches.map(({ groups: { key = "", value = "" } = {}, indices }): Written => {
    const spanIn = (group: string): Span => spanOf(file, ...(indices?.groups?.[group] ?? ([0, 0] as const)));
    return { key, value, keyAt: spanIn("key"), at: spanIn("value") };
  });
  return all
    .flatMap((one, index) => findSpellingSlip(one) ?? findCrossedBound(one, index, all) ?? [])
    .filter(({ at }) => !COMMENT.test(file.text.slice(Math.max(0, at.start - 200), at.start)));
});
