// Rules on the resources that `--resources` and variables give a worker.
import { replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { clip, formatNumber, listOf, quote } from "../../../model/wording.js";
import { lastOption, quoteWord } from "../launch/command.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import { RESOURCES_VARIABLE, type ResourcesItem } from "../launch/resources.js";
import { parseBytes } from "../launch/values.js";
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

export const resourcesReplaced: Rule<ParsedDaskLaunch> = {
  id: "dask-resources-replaced",
  on: LAUNCH,
  severity: "warning",
  summary: "A worker's resource that another one, or a later `--resources`, replaces",
  explanation:
    "Nothing adds up. Of several `--resources` options the worker keeps the last, of a name that is repeated inside " +
    "one it keeps the last, and the option replaces every resource from variables and config files. In a variable's dict, " +
    "of names that differ only in hyphens and underscores it keeps the first. " +
    "Checked against distributed 2026.8.0.",
  *check({ args, items, environment }) {
    const flags = args.options.get("--resources") ?? [];
    const winner = flags.at(-1);
    for (const { lost, winner: kept } of items ? [] : environment.replaced) {
      const twins = lost.name !== kept.name;
      yield {
        at: lost.at,
        message: twins
          ? `Dask takes ${quote(lost.name)} for the same key as ${quote(kept.name)}, so the worker does not offer it`
          : `${quote(lost.name)} is given twice, and the later amount wins`,
        related: [{ at: kept.at, message: "this wins" }],
        help: "remove one",
      };
    }
    if (!winner) return;
    const related = [{ at: winner.flag.at, message: "only this one counts" }];
    for (const { flag } of flags.slice(0, -1)) {
      const help = "put all the resources in one --resources, separated by commas";
      yield { at: flag.at, message: "a later --resources replaces this one", related, help };
    }
    for (const item of items ?? []) {
      if (item.kind !== "replaced") continue;
      const message = `${quote(item.name.text)} is given twice, and the later amount wins`;
      yield { at: item.name.at, message, related: [{ at: item.by.at, message: "this wins" }], help: "remove one" };
    }
    if (!items || items.some(({ kind }) => kind === "unknown" || kind === "refused")) return;
    const offered = new Set(items.map((item) => ("name" in item ? item.name.text.toLowerCase() : "")));
    const lost = environment.settings.filter(({ name }) => !offered.has(name.toLowerCase()));
    if (!lost[0]) return;
    const names = listOf(lost.map(({ name }) => quote(name)));
    yield {
      at: lost[0].variable.at,
      message: `--resources replaces the resources from variables, so the worker does not offer ${names}`,
      related,
      help: `add ${names} to --resources`,
    };
  },
};

export const envResources: Rule<ParsedDaskLaunch> = {
  id: "dask-env-resources",
  on: LAUNCH,
  severity: "error",
  summary: "A resources variable that does not give Dask a mapping of names to amounts",
  explanation:
    `Dask reads \`${RESOURCES_VARIABLE}\` as a Python literal, and the worker does not start unless that is a dict: ` +
    "the `GPU=1` of `--resources` is not one, and neither is `{GPU: 1}`. In a variable for one resource, a dot or a " +
    "double underscore in the name starts a nested mapping, so the resource is lost. Checked against dask 2026.8.0.",
  *check({ environment, items }) {
    if (items) return;
    for (const { variable, fault } of environment.malformed) {
      const name = variable.name.slice(RESOURCES_VARIABLE.length + 2);
      yield fault === "nested"
        ? {
            at: variable.at,
            message: `Dask splits ${quote(name)} into nested keys, so no worker offers it`,
            help: `set ${RESOURCES_VARIABLE} to a dict: '{${quote(name)}: 1}'`,
          }
        : {
            at: variable.value.at,
            message: `${quoteWord(variable.value)} is not a Python dict, so the worker does not start`,
            help: `write a dict with the names in quotes: '{"GPU": 1}'`,
          };
    }
  },
};

export const envLowercased: Rule<ParsedDaskLaunch> = {
  id: "dask-env-lowercased",
  on: LAUNCH,
  severity: "warning",
  summary: "A resource whose name has capitals in a variable's name, where Dask lower-cases it",
  explanation:
    `Dask lower-cases the names of its variables, so \`${RESOURCES_VARIABLE}__GPU=1\` offers \`gpu\`. The scheduler ` +
    "compares names exactly, and a task that asks for `GPU` waits for ever. Names inside a dict value keep their " +
    "case, as do those of `--resources`. Checked against dask 2026.8.0.",
  *check({ environment, items }) {
    for (const { name, at, written } of items ? [] : environment.settings) {
      if (written === undefined || written === name) continue;
      yield {
        at,
        message: `Dask lower-cases this name, so the worker offers ${quote(name)} and not ${quote(written)}`,
        help:
          `to offer ${quote(written)}, set ${RESOURCES_VARIABLE}='{${quote(written)}: …}'; ` +
          `if tasks ask for ${quote(name)}, end the variable's name in lower case`,
      };
    }
  },
};

export const envIgnored: Rule<ParsedDaskLaunch> = {
  id: "dask-env-ignored",
  on: LAUNCH,
  severity: "warning",
  fixable: "unsafe",
  summary: "A variable that looks as if it set a resource, and that Dask does not read",
  explanation:
    `Dask turns each double underscore of a variable's name into a level of its configuration, and finds resources ` +
    `only under \`${RESOURCES_VARIABLE}\`. With single underscores, or with a level left out, the variable sets a key ` +
    "that nothing reads. Checked against dask 2026.8.0.",
  *check({ environment, items }) {
    for (const { variable, right } of items ? [] : environment.ignored) {
      const message = `Dask takes no resource from ${clip(variable.name)}`;
      yield { at: variable.at, message, help: `name it ${clip(right)}` };
    }
  },
};
