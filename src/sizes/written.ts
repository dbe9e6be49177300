// The sizes that a file's text shows, in any language and whichever program or tool is to read them.
import { type SourceFile, type Span, spanOf } from "../model/source.js";
import { blankProse } from "../syntax/clues.js";

/** What stands between a key and its value. */
const GAPS = [
  // A variable of a pod, Hadoop's XML, and a call's two arguments.
  /(?<=name: ["']?\w{3,99})["']?\s{1,60}value: /,
  /<\/name>\s{0,40}<value>/,
  /["'], ?/,
  /["'\]]{0,2} {0,40}(?:[:?]?=|:-?)[ \t]{0,60}/,
  // An option, and a line of a properties file.
  /(?<=(?<![\w.-])(?:-[\w-]{3,99}|\w{1,20}\.[\w.-]{3,99}))[ \t]{1,60}/,
];
/** A device's name has its domain. */
const KEY = /(?<![\w.$-])(?:[a-z.]{2,30}\.(?:com|ai)\/[\w.-]{1,60}|-{0,2}[A-Za-z][\w.-]{2,99})/.source;
const BEFORE_VALUE = `(?<key>${KEY})(?:${GAPS.map(({ source }) => source).join("|")})["']?`;
/** A number or a variable. It is looked for first, since words are many. */
const SETTING = new RegExp(
  String.raw`(?<=[\s"'=:>,-])(?=\d|\$\{?\w)(?<=${BEFORE_VALUE})(?<value>\d[\w.]*(?: [KMGT]i?(?:B\b|(?=["'])))?|\$\{?\w+)`,
  "dg",
);
const COMMENT = /(?<!\S)(#(?!SBATCH|PBS)|\/\/ |>>> ).*$|<!--(?![^]*-->)/;
/** What may follow a number that is the whole value. */
const END = /^["']?([ \t]*([,;)}\]#\\<]|[\r\n]|$)|[ \t]+(["'\w$]|--?\w))/;
/** The key that opens a block of requests or of limits, with no bracket that closes since. */
const HEADING = /(?<![\w-])(requests|reservations|limits)["']?[ \t]*[:=][^)}\]]*$/;

export const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;

export type Kind = "memory" | "cpus" | "gpus";

export interface Written {
  readonly key: string;
  readonly value: string;
  readonly keyAt: Span;
  readonly at: Span;
  /** The key's words in lower case, with blanks between them. Those of its heading come first. */
  readonly words: string;
  /** Where its heading starts, or else its key. */
  readonly start: number;
  /** Its value is one number, with or without a unit. */
  readonly isWhole: boolean;
  /** What that number measures, by the key's words. */
  readonly kind: Kind | undefined;
  /** Each word from the one that names its kind is understood, so it is the size of one process, pod or machine. */
  readonly isSure: boolean;
}

const NO_AMOUNT = /\b(fraction|factor|ratio|util\w*|percent\w*|pct|thresh\w*|ids?|port|time\w*|ms|usage|used|load)\b/;
const OF_MANY = /\b(total|sum|cluster|quota|per|max(?!imum allocation)\w*|swap|shm|threads? (pool|core))\b/;
const AFTER_KIND = "( (limits?|requests?|guarantee|overhead|size|amount|count|v?cores|[kmgt] ?i? ?b|per [a-z]+))*$";

/** Each has the words that may name it, and those that surely do. */
const KINDS = (
  [
    ["memory", "mem|memory|ram|xmx|heap|allocation mb", "mem|memory|allocation mb"],
    ["gpus", "n?gpus?", "n?gpus?"],
    [
      "cpus",
      "[nv]?(cpus?|cores?|threads)",
      "[nv]?(cpus?|cores)|core(?= (limit|req))|(n|num |worker )threads|threads(?= per)",
    ],
  ] as const
).map(([kind, any, sure]) => ({
  kind,
  any: new RegExp(String.raw`\b(${any})\b`),
  sure: new RegExp(String.raw`\b(${sure})${AFTER_KIND}`),
}));

/** Whether a file is a document, and no program, script or template. */
export const isData = ({ path }: SourceFile): boolean => /\.(ya?ml|json|tf|xml)$/.test(path);

/** How far a position's line is indented. A list's dash counts. */
export function marginAt(text: string, position: number): number {
  const line = /[^\r\n]*$/.exec(text.slice(Math.max(0, position - 600), position))?.[0] ?? "";
  return /^[ \t]*(- +)?/.exec(line)?.[0].length ?? 0;
}

/** The indents of the lines that start in a text. */
export function listIndents(text: string): number[] {
  return (text.match(/(?<=[\r\n])[ \t]*(?=\S)/g) ?? []).map(({ length }) => length);
}

function findHeading(text: string, keyStart: number): { readonly word: string; readonly start: number } | undefined {
  const before = text.slice(Math.max(0, keyStart - 300), keyStart + 1);
  const last = Math.max(...["requests", "reservations", "limits"].map((word) => before.lastIndexOf(word)));
  const [block = "", word] = HEADING.exec(before.slice(Math.max(0, last - 1))) ?? [];
  const start = keyStart + 1 - block.length;
  const isInside = /[{(]/.test(block) || listIndents(block).every((indent) => indent > marginAt(text, start));
  return word && isInside ? { word, start } : undefined;
}

export function listWritten(file: SourceFile): Written[] {
  const text = /\.py$/.test(file.path) ? blankProse(file.text, "python", true) : file.text;
  return [...text.matchAll(SETTING)].flatMap(({ groups: { key = "", value = "" } = {}, indices, index }) => {
    if (COMMENT.test(text.slice(Math.max(0, index - 200), index))) return [];
    const spanIn = (group: string): Span => spanOf(file, ...(indices?.groups?.[group] ?? ([0, 0] as const)));
    const [keyAt, at] = [spanIn("key"), spanIn("value")];
    const own = (key.match(WORD) ?? []).join(" ").toLowerCase();
    const heading = /^(cpus?|memory|gpu)$/.test(key) ? findHeading(text, keyAt.start) : undefined;
    const isWhole = !value.startsWith("$") && END.test(text.slice(at.end, at.end + 80));
    const { kind, sure } = (isWhole && !NO_AMOUNT.test(own) && KINDS.find(({ any }) => any.test(own))) || {};
    const named = sure?.exec(own);
    const isSure = !!named && !OF_MANY.test(own.slice(0, named.index));
    const [words, start] = heading ? [`${heading.word} ${own}`, heading.start] : [own, keyAt.start];
    return { key, value, keyAt, at, words, start, isWhole, kind, isSure };
  });
}

/** The unit that a key's own name gives to its number, as a prefix. */
export function unitOfKey({ words }: Written): string | undefined {
  return /\b([kmgt]) ?i? ?b$/.exec(words)?.[1];
}

/** The prefix of its value's unit, in lower case. */
export function unitOfValue({ value }: Written): string | undefined {
  return /^[\d.]+ ?([kmgt])i?b?$/i.exec(value)?.[1]?.toLowerCase();
}

/** In bytes, CPUs or GPUs, if its unit is known. Every prefix of bytes is taken for a power of 1024. */
export function amountOf(size: Written): number | undefined {
  const { kind, key, value } = size;
  const [number, prefix] = [parseFloat(value), unitOfValue(size)];
  if (!kind || (!prefix && number !== Number(value))) return undefined;
  if (kind !== "memory") return !prefix ? number : value.endsWith("m") ? number / 1000 : undefined;
  // Kubernetes prints 1.2Gi in thousandths of a byte.
  if (value.endsWith("m") && number >= 1e9) return number / 1000;
  const unit = prefix ?? unitOfKey(size) ?? (/^--mem(-per|$)/.test(key) ? "m" : undefined);
  return unit ? number * 1024 ** ("kmgt".indexOf(unit) + 1) : number >= 2 ** 24 ? number : undefined;
}
