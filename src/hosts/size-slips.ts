// The slips that the text of a size shows by itself, whichever program or tool is to read it.
import type { Problem } from "../model/finding.js";
import { memoized } from "../model/lists.js";
import { type SourceFile, spanOf } from "../model/source.js";
import { isSlip, isSwap } from "../model/spelling.js";
import { quote } from "../model/wording.js";

/** A key, a keyword, a variable or an option with a number. The sign is looked for first, since words are many. */
const AMOUNT =
  /[:= ](?=[ \t]*["']?\d)(?<=(?<key>--[\w.-]{3,60}(?= )|(?<![\w.$/-])[\w.-]{3,60}(?=["']? ?[:=]))["']? ?[:= ])[ \t]*["']?(?<value>\d[\w.]*)/dg;
const COMMENT = /(#(?!SBATCH|PBS)|\/\/ |>>> )[^\n]*$/;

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

export function listSizeSlips(file: SourceFile): Problem[] {
  const { text, path } = file;
  return [...text.matchAll(AMOUNT)].flatMap(({ groups: { key = "", value = "" } = {}, indices, index }) => {
    const spanIn = (group: string): Problem["at"] => spanOf(file, ...(indices?.groups?.[group] ?? ([0, 0] as const)));
    const before = (): string => text.slice(Math.max(0, index - 200), index);
    const meant = respell(key, value, () => /mem/i.test(before() + text.slice(index, index + 200)));
    const isBytes = /^\d+Mi$/.test(value) && /cpus?(_?(limit|request)s?)?$/i.test(key) && !/mem|per/i.test(key);
    if ((meant === key && !isBytes) || COMMENT.test(before())) return [];
    if (isBytes) {
      const message = `${quote(value)} is an amount of memory, and ${key} counts CPUs`;
      return { at: spanIn("value"), message, help: `write ${value.replace("Mi", "m")}` };
    }
    // A program may spell its own names as it likes, if it does so each time.
    const name = key.replace(/^-+|.*\./, "");
    if (!/\.(ya?ml|json)$/.test(path) && text.indexOf(name) < text.lastIndexOf(name)) return [];
    const message = `${quote(key)} looks misspelt, so its amount may be lost`;
    return { at: spanIn("key"), message, help: `did you mean ${quote(meant)}?` };
  });
}
