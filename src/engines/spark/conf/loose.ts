// A Spark key is one wherever it stands: in a project's own YAML, a dict, a template, an XML property or a string of
// options. This finds such keys in the text of any file, so that the table checks them though no reader follows them.
import type { Recorder } from "../../../model/fact.js";
import { type SourceFile, spanOf, stem } from "../../../model/source.js";
import { LAUNCH_VARIABLES, SETTING_OPTIONS } from "../read/launch.js";
import { LOOSE_SETTINGS } from "../topics.js";
import type { SparkSetting } from "./setting.js";
import { isBare, isInvented, meantKey, rowOf } from "./table.js";

/** A key starts a line, a string, an element or an option's value, and so is no word of a sentence. */
const KEY =
  /(?<=(?:^[ \t-]*|["'`>{($]|, ?|(?:--[\w-]{1,40}|-c|SET|set)[ =]+|-D|spark:)(?<!(?:get\w*\(|\bcase)\s*["']))spark\.[\w.]*\w/;
const OTHER_NAME =
  /(?<![\w${-])(?:--(?:executor|driver)-|SPARK_(?:WORKER|EXECUTOR|DRIVER)_)(?:memory|cores|MEMORY|CORES)/;
const SEPARATOR = /(?:\\?["'`]\]?)?(?:[ \t]*(?:[-=]>|<-|[=:])[ \t]*|(?<=["'])\s*,\s*|<\/name>\s*<value>|[ \t]+)/;
/** A number with its unit, after which nothing is added to it. */
const VALUE =
  /(?<mark>\\?["']|)(?<text>\d[\d.]*(?<!\.)(?: ?[KMGT]i?B|[A-Za-z]{0,3})|true|false)\k<mark>(?=\\?["']?[ \t]*(?:[,;)}\]#\\]|<\/|--|-D|\r?$))/;
// The start is tested first, since looking behind from every character is slow.
const SETTING = new RegExp(
  `(?=spark\\.|--|SPARK_)(?<name>${KEY.source}|${OTHER_NAME.source})${SEPARATOR.source}${VALUE.source}`,
  "dgm",
);
const COMMENT = /(^|\s)(#|\/\/|-- |\* |>>> ).*|^[ \t]*("""|''')[^]*?\3|<!--[^]*?-->|^\s*\/\*[^]*?\*\//gm;

/** Settings that stand further apart than this many characters do not go together. */
const WIDEST_GAP = 400;

export function read(file: SourceFile, recorder: Recorder): void {
  const groups: Map<string, SparkSetting>[] = [];
  let end = -Infinity;
  const code = file.text.replace(COMMENT, ({ length }) => " ".repeat(length));
  for (const { groups: { name = "", text } = {}, indices, index } of code.matchAll(SETTING)) {
    const key = SETTING_OPTIONS.get(name) ?? LAUNCH_VARIABLES.get(name) ?? name;
    // The project's own code may yet give an option or a variable its unit.
    if (!name.startsWith("spark.") && /memory/i.test(name) && isBare(text)) continue;
    const [keyAt, at] = [
      spanOf(file, index, index + name.length),
      spanOf(file, ...(indices?.groups?.text ?? ([0, 0] as const))),
    ];
    // A key that comes again, or a block that ends, starts the settings of another application.
    if (
      index - end > WIDEST_GAP ||
      groups.at(-1)?.has(key) ||
      /\n\s*([}\]]|el(se|if)\b|\n)/.test(code.slice(end, index))
    )
      groups.push(new Map());
    if (rowOf(key) ?? meantKey(key) ?? isInvented(key)) groups.at(-1)?.set(key, { key, name, keyAt, text, at });
    end = at.end;
  }
  const inference = { condition: "if it reaches Spark as it is written", parts: [] };
  for (const settings of groups.map((group) => [...group.values()]))
    if (settings[0])
      recorder.record(LOOSE_SETTINGS, {
        name: stem(file),
        at: settings[0].keyAt,
        layers: [{ settings }],
        scope: "partial",
        inference,
      });
}
