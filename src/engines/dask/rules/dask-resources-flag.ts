import { replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { clip, formatNumber } from "../../../model/wording.js";
import { lastOption } from "../launch/arguments.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import type { ResourcesItem } from "../launch/resources-flag.js";
import { parseBytes } from "../launch/values.js";
import { quoteWord } from "../launch/words.js";
import { LAUNCH } from "../topics.js";

type Refused = Extract<ResourcesItem, { kind: "refused" }>;

const HAS_QUOTES = /["'“”‘’]/;

/** A fault in how the whole value is written, which spoils several items at once. */
function wholeValueHelp(text: string): string | undefined {
  if (/^\s*\{/.test(text)) return "write name=number items, not a mapping: GPU=1,MEM=4e9";
  if (HAS_QUOTES.test(text)) return "remove the quote characters, which reach the worker as part of the value";
  if (/\s=|=\s/.test(text)) return 'remove the spaces around "="';
  return text.includes(";") ? "separate the resources with commas" : undefined;
}

function itemHelp({ name, value }: Refused): string {
  if (!value?.text) return `write ${clip(name.text.split(":", 1)[0] ?? "")}=1, or whatever amount one process has`;
  const bytes = /^\d/.test(value.text) ? parseBytes(value.text) : undefined;
  if (bytes === undefined) return 'put a plain number after "="';
  return `amounts have no unit: write ${clip(name.text)}=${formatNumber(bytes)}, and ask for it in the same unit`;
}

export const resourcesFlag: Rule<ParsedDaskLaunch> = {
  id: "dask-resources-flag",
  on: LAUNCH,
  severity: "error",
  fixable: "unsafe",
  summary: "A `--resources` value that is not a list of `name=number` items",
  explanation:
    "The worker splits the value at commas and whitespace, splits each item at `=`, and reads the amount with " +
    "Python's `float`. It exits on `GPU`, `GPU = 1`, `MEM=4GB` and `A=1;B=1`. No shell reads a container's `args`, so " +
    "quote characters inside an item reach the worker and stop it too. Checked against distributed 2026.8.0.",
  *check({ args, items }) {
    const flag = lastOption(args, "--resources")?.value;
    const refused = items?.filter((item) => item.kind === "refused") ?? [];
    if (!flag || refused.length === 0) return;
    const help = wholeValueHelp(flag.text);
    if (help) {
      const message = "this is not a list of name=number items, so the worker does not start";
      const written = textOf(flag.at);
      const right = written.replace(/ *= */g, "=").replace(/(?<=\d); */g, ",");
      const fix = right === written ? undefined : replaceWith(flag.at, right, help, "unsafe");
      yield { at: flag.at, message, help, fix };
      return;
    }
    for (const item of refused) {
      const message = `${quoteWord(item.word)} is not name=number, so the worker does not start`;
      yield { at: item.word.at, message, help: itemHelp(item) };
    }
  },
};
