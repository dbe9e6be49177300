import { type AnyRule, type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { clip, listOf, plural, quote } from "../../../model/wording.js";
import { type IniOption, valueAt } from "../../../syntax/ini.js";
import {
  DEFAULTS,
  OPTION_NAMES,
  type OptionName,
  optionNamed,
  parseBoolean,
  sectionsReading,
  readSetting,
  swallowedOptions,
  VERIFIED_VERSION,
} from "../config.js";
import { HOSTED_RUN, type HostedRun, type MpasOption, OPTION, SECTIONLESS_OPTIONS } from "../topics.js";
import { mpasInterpolation, mpasRange, mpasType } from "./values.js";

const mpasNoSection: Rule<readonly IniOption[]> = {
  id: "mpas-no-section",
  severity: "error",
  summary: "An option before the first section header",
  explanation:
    "The MPAS-Analysis guide shows `daskThreads` and `subprocessCount` with no section, but a file that starts that " +
    `way cannot be loaded. Each task reads them from a section of its own. ${VERIFIED_VERSION}`,
  on: SECTIONLESS_OPTIONS,
  *check([first]) {
    if (!first) return;
    const name = optionNamed(first.name);
    const homes = name ? sectionsReading(name).map((section) => `[${section}]`) : ["a [section] header"];
    yield {
      at: first.key,
      message: `${quote(first.name)} comes before any section`,
      label: "MPAS-Analysis cannot load the file",
      help: `put it under ${listOf(homes, "or")}`,
    };
  },
};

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
  const flag = readSetting(config, section.name, "useNcclimo")?.value;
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

const mpasIgnoredOption: Rule<MpasOption> = {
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
  unless: [mpasInterpolation],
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

const mpasThreads: Rule<HostedRun> = {
  id: "mpas-threads",
  severity: "warning",
  summary: "Tasks that run at once, times their `daskThreads`, exceed the cores of a worker or a batch job",
  explanation:
    "Each running task starts `daskThreads` threads. MPAS-Analysis caps one task's threads at the host's logical " +
    "CPUs, ignoring batch and container limits, and nothing caps the sum. Too many slow the run down, and can " +
    `exhaust the node's threads. The cores are those of the batch job that runs the config, or else of the largest pool. ${VERIFIED_VERSION}`,
  on: HOSTED_RUN,
  crossFile: true,
  *check({ section, run: { atOnce, threads }, host }) {
    if (!threads || atOnce * threads.count <= host.cores) return;
    const { option } = threads.setting;
    if (!option && atOnce === 1) return;
    const fitting = Math.floor(host.cores / atOnce);
    const each = `${plural(threads.count, "thread")}${option ? "" : " (the default)"}`;
    const fewer = `raise subprocessCount until at most ${plural(Math.floor(host.cores), "task")} can run at once`;
    yield {
      at: option ? valueAt(option) : section.at,
      message: `${plural(atOnce, "task")} of ${each} would run ${atOnce * threads.count} threads on ${plural(host.cores, "core")}`,
      related: [{ at: host.at, message: `${host.name} has ${plural(host.cores, "core")}` }],
      help: fitting > 0 ? `set daskThreads = ${fitting}` : `set daskThreads = 1, and ${fewer}`,
    };
  },
};

export const RULES: readonly AnyRule[] = [
  mpasType,
  mpasRange,
  mpasNoSection,
  mpasInterpolation,
  mpasIgnoredOption,
  mpasThreads,
];
