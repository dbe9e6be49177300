import { baseName, type SourceFile } from "../../model/source.js";
import { SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";
import { KEYWORD } from "../variables.js";
import type { Source } from "../input.js";
import type { Outcome } from "../reader.js";

/** In a program, braces and capitals are code. */
export const TEMPLATED_FORMATS: ReadonlySet<string> = new Set([
  ...SCRIPT_EXTENSIONS,
  ..."yaml yml json toml conf properties cfg xml dockerfile mk".split(" "),
]);

const SUFFIX = /(?<=.)[._-](template|j2|jinja2?|tmpl|tpl|tftpl|erb|mustache|in)$/i;

/** The name that a template's output will have; undefined if the file is not named like a template. */
export function renderedName(file: SourceFile): string | undefined {
  const name = baseName(file);
  return SUFFIX.test(name) ? name.replace(SUFFIX, "") : undefined;
}

/** A word where an amount belongs. */
const WORD_FOR_AMOUNT =
  /(?:mem|memory|overhead|cores|cpus|gpu|instances|replicas|amount|threads|executors|workers|limit|[._-][mg]b)["']?(?:[ \t]*[=:][ \t]*|[ \t]+(?<=(?:[a-z]\.|--)[\w.-]{1,60}[ \t]{1,80})|<\/name>\s*<value>)["']?([a-z_]\w{2,})(?=["',<]|[ \t]*(?:[\\#\r\n]|--|$)|[ \t]+\S+\.(?:py|jar)\b)/gi;

/** The bare words that stand for amounts, outside comments. A script may fill them in. */
export function wordsForAmounts({ text }: SourceFile): string[] {
  const words: string[] = [];
  // `matchAll` would compile a copy of the pattern for each file.
  for (let match; (match = WORD_FOR_AMOUNT.exec(text));) {
    const { 1: word = "", index } = match;
    const before = text.slice(Math.max(0, index - 200), index);
    if (!KEYWORD.test(word) && !/(^|\s)#[^\n]*$/.test(before)) words.push(word);
  }
  return words;
}

/** A longer JSON file is a program's output. */
const LONGEST_JSON_TEMPLATE = 100_000;

const BARE_JSON_VALUE = /^[ \t]*"[^"\n]*": *(?!true|false|null)[<%@A-Za-z_]/m;

/** Whether a file may read better with its placeholders unknown, given what it yielded as it is written. */
export function mayNeedRendering({ file, format }: Source, outcome: Outcome, hasFindings: boolean): boolean {
  if (SUFFIX.test(file.path)) return true;
  // A placeholder outside quotes keeps JSON from being recognised at all.
  if (!outcome) return format === "json" && file.text.includes('"resources"') && BARE_JSON_VALUE.test(file.text);
  if (!TEMPLATED_FORMATS.has(format)) return false;
  if (format === "json" && "skipped" in outcome && file.text.length > LONGEST_JSON_TEMPLATE) return false;
  return hasFindings || "skipped" in outcome || (!outcome.validated && wordsForAmounts(file).length > 0);
}
