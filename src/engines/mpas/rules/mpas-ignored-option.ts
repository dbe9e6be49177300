import { type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { clip, listOf, quote } from "../../../model/wording.js";
import type { IniOption } from "../../../syntax/ini.js";
import { settingOf } from "../config.js";
import {
  DEFAULTS,
  OPTION_NAMES,
  type OptionName,
  optionNamed,
  parseBoolean,
  sectionsReading,
  swallowedOptions,
  VERIFIED_VERSION,
} from "../options.js";
import { type MpasOption, OPTION } from "../topics.js";
import { mpasInterpolation } from "./mpas-interpolation.js";
import { mpasRange } from "./mpas-range.js";
import { mpasType } from "./mpas-type.js";

function* swallowed(option: IniOption): Iterable<Problem> {
  for (const { line, name } of swallowedOptions(option)) {
    const message = `this ${name} is indented, so it is part of the value of ${quote(option.name)}`;
    yield { at: line, message, help: "remove the indentation" };
  }
}

function* misplaced({ config, section, option }: MpasOption, name: OptionName): Iterable<Problem> {
  const homes = sectionsReading(name);
  const meant = nearest(section.name, homes);
  if (!meant) {
    const help = `move it to ${listOf(
      homes.map((home) => `[${home}]`),
      "or",
    )}`;
    const isTransport = config.readers.has(section.name) && name === "daskThreads" && section.name !== "execute";
    const message = `${name} does nothing in [${clip(section.name)}]`;
    yield {
      at: option.key,
      message,
      help: isTransport ? "remove it: transport tasks read only subprocessCount" : help,
    };
    return;
  }
  // The header is one fault, however many options stand under it.
  const first = [...section.options.values()].find(
    (other) => (optionNamed(other.name) ?? "") in (DEFAULTS.get(meant) ?? {}),
  );
  if (first !== option) return;
  const message = `MPAS-Analysis reads no section [${section.name}], so its options do nothing`;
  const fix = replaceWith(section.at, `[${meant}]`, `write [${meant}]`, "unsafe");
  yield { at: section.at, message, help: `${fix.description}, in this letter case`, fix };
}

function* inactive({ config, section, option }: MpasOption, name: OptionName): Iterable<Problem> {
  if (section.name !== "climatology") return;
  const flag = settingOf(config, section.name, "useNcclimo")?.value;
  if (flag?.kind !== "text" || parseBoolean(flag.text) !== true) return;
  const changed = (["daskThreads", "subprocessCount"] as const).filter((count) => {
    const written = section.options.get(count.toLowerCase());
    return written && written.value !== DEFAULTS.get(section.name)?.[count];
  });
  if (changed[0] !== name) return;
  yield {
    at: option.key,
    message: `${listOf(changed)} ${changed.length > 1 ? "do" : "does"} nothing in [climatology] while useNcclimo is True`,
    help: "set useNcclimo = False to compute climatologies with Dask, or size ncclimo with ncclimoThreads in [execute]",
  };
}

export const mpasIgnoredOption: Rule<MpasOption> = {
  id: "mpas-ignored-option",
  severity: "warning",
  fixable: "unsafe",
  summary: "A task or thread option that is misspelt, or stands where it does nothing",
  explanation:
    "MPAS-Analysis ignores what it does not look for, such as `parallel_task_count` or `[Execute]`: letter case " +
    "matters in sections, and not in options. `parallelTaskCount` and `ncclimoThreads` belong in `[execute]`. " +
    "`daskThreads` and `subprocessCount` are read from `[regionalTSDiagrams]`, and from `[climatology]` if " +
    `\`useNcclimo\` is False. A transport group's section has only \`subprocessCount\`. ${VERIFIED_VERSION}`,
  on: OPTION,
  unless: [mpasInterpolation, mpasType, mpasRange],
  *check(subject) {
    const { config, section, option, setting } = subject;
    yield* swallowed(option);
    const name = optionNamed(option.name);
    const meant = name ?? nearest(option.name, OPTION_NAMES);
    if (!meant || config.referred.has(`${section.name}:${option.name.toLowerCase()}`)) return;
    if (!name) {
      yield { at: option.key, message: `MPAS-Analysis reads no option ${quote(option.name)}`, help: `write ${meant}` };
    } else {
      yield* setting ? inactive(subject, name) : misplaced(subject, name);
    }
  },
};
