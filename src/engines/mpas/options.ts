// The checks of each option. MPAS-Analysis converts them with `int()` and `getboolean()`, and checks no range.
import { type Recorder, report } from "../../model/fact.js";
import { type Problem, replaceWith } from "../../model/finding.js";
import { spanOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { clip, listOf, quote } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import type { Setting } from "../../settings/table.js";
import { type IniOption, type IniSection, valueAt } from "../../syntax/ini.js";
import { pythonInt } from "../../syntax/python/numbers.js";
import { type Node, scalarOf, scalarValue } from "../../value/node.js";
import {
  DEFAULTS,
  type MpasConfig,
  type MpasSetting,
  OPTION_NAMES,
  type OptionName,
  optionNamed,
  parseBoolean,
  readSetting,
  strayDollar,
  swallowedOptions,
} from "./config.js";

const MONTHS = 12;

function warnIf(holds: (count: number) => boolean, message: string, help: string): Setting["validate"] {
  return (at: Node): Problem[] =>
    holds(pythonInt(String(scalarValue(at))) ?? 1) ? [{ at, severity: "warning", message, help }] : [];
}

const SLOTS: Setting = {
  type: "integer",
  least: 1,
  outcome: "a parallel run starts tasks without limit, then crashes",
};

const ROWS: Readonly<Record<OptionName, Setting>> = {
  parallelTaskCount: {
    type: "integer",
    validate: warnIf((count) => count < 1, "parallelTaskCount is below 1, so tasks run one by one", "write 1 or more"),
  },
  subprocessCount: SLOTS,
  daskThreads: { type: "integer", least: 1, outcome: "the task's thread pool cannot start" },
  ncclimoThreads: {
    ...SLOTS,
    validate: warnIf(
      (count) => MONTHS % count !== 0,
      `these ncclimo threads do not divide the ${MONTHS} months evenly`,
      "use 1, 2, 3, 4, 6 or 12",
    ),
  },
  mapMpiTasks: { type: "integer", least: 1, tolerated: "making a mapping file may fail" },
  ncclimoParallelMode: { oneOf: ["serial", "bck", "mpi"], tolerated: "it is counted as serial" },
  useNcclimo: {
    unit: { name: "True or False", parse: (text) => (parseBoolean(text) === undefined ? undefined : 0), help: String },
  },
};

/** Checks an option's value, with its references filled in, and says whether it has an error. */
function checkValue(name: OptionName, option: IniOption, text: string, recorder: Recorder): boolean {
  // The lines below it have a finding of their own, if they are options.
  if (name === "ncclimoParallelMode" && option.lines.length > 1) return false;
  const help = (): string => {
    if (option.lines.length > 1) return "the indented line below continues this value; remove its indentation";
    if (/[#;]/.test(text)) return "there are no inline comments; give the comment a line of its own";
    if (/^["'“‘]/.test(text)) return "remove the quotes";
    const whole = /^(\d+)[.,]0*$/.exec(text)?.[1];
    if (whole && !text.endsWith(",000")) return `write ${whole}`;
    return name === "useNcclimo" ? "write True or False" : "write a whole number, such as 4";
  };
  const rules = { range: "mpas-range", other: "mpas-type" };
  const table = { readBy: "MPAS-Analysis", rules, converts: true, title: name, help, ...ROWS[name] };
  return checkSettings(scalarOf(valueAt(option), text.replaceAll("\n", " ")), table, recorder).length > 0;
}

function findInterpolationFault(option: IniOption, value: MpasSetting["value"] | undefined): Problem | undefined {
  for (const { file, start, text } of strayDollar(option.value) === undefined ? [] : option.lines) {
    const offset = strayDollar(text);
    if (offset === undefined) continue;
    const name = /^\$([A-Za-z_]\w{0,60})/.exec(text.slice(offset))?.[1];
    const reference = name ? `\${env:${name}} for an environment variable` : "${section:option} for a reference";
    const at = spanOf(file, start + offset, start + offset + 1 + (name?.length ?? 0));
    return { at, message: `MPAS-Analysis refuses this "$"`, help: `write ${reference}, or $$ for a dollar sign` };
  }
  if (!value || !("reference" in value)) return undefined;
  const [fault, help] = REFERENCE_FAULTS[value.kind];
  return {
    at: valueAt(option),
    severity: value.kind === "missing" ? "warning" : "error",
    message: `${quote(value.reference)} ${fault}`,
    help,
  };
}

const REFERENCE_FAULTS = {
  missing: [
    "refers to an option that this file does not set",
    "correct the name, unless another file of the run sets it",
  ],
  malformed: [`has more than one ":"`, "write ${option} or ${section:option}"],
  endless: ["leads round in a circle, or through more than 10 references", "write a number in one of the options"],
} as const;

const sectionsReading = (name: OptionName): string[] =>
  [...DEFAULTS].filter(([, defaults]) => name in defaults).map(([section]) => section);

/** Where an option belongs, as advice names it. */
export function describeHomes(name: OptionName | undefined): string {
  return listOf(name ? sectionsReading(name).map((section) => `[${section}]`) : ["a [section] header"], "or");
}

function findMisplacement(
  { readers }: MpasConfig,
  section: IniSection,
  option: IniOption,
  name: OptionName,
): Problem | undefined {
  const meant = nearest(section.name, sectionsReading(name));
  if (!meant) {
    const isTransport = readers.has(section.name) && name === "daskThreads" && section.name !== "execute";
    const help = isTransport
      ? "remove it: transport tasks read only subprocessCount"
      : `move it to ${describeHomes(name)}`;
    return { at: option.key, message: `${name} does nothing in [${clip(section.name)}]`, help };
  }
  // The header is one fault, however many options stand under it.
  const first = [...section.options.values()].find(
    (other) => (optionNamed(other.name) ?? "") in (DEFAULTS.get(meant) ?? {}),
  );
  const message = `MPAS-Analysis reads no section [${section.name}], so its options do nothing`;
  const fix = replaceWith(section.at, `[${meant}]`, `write [${meant}]`, "unsafe");
  return first === option
    ? { at: section.at, message, help: `${fix.description}, in this letter case`, fix }
    : undefined;
}

function findInactive(
  config: MpasConfig,
  section: IniSection,
  option: IniOption,
  name: OptionName,
): Problem | undefined {
  const flag = readSetting(config, section.name, "useNcclimo")?.value;
  const changed = (["daskThreads", "subprocessCount"] as const).filter((count) => {
    const written = section.options.get(count.toLowerCase());
    return written && written.value !== DEFAULTS.get(section.name)?.[count];
  });
  if (flag?.kind !== "text" || parseBoolean(flag.text) !== true || changed[0] !== name) return undefined;
  return {
    at: option.key,
    message: `${listOf(changed)} ${changed.length > 1 ? "do" : "does"} nothing in [climatology] while useNcclimo is True`,
    help: "set useNcclimo = False to compute climatologies with Dask, or size ncclimo with ncclimoThreads in [execute]",
  };
}

/** Whether a setting only repeats another, by a lone `${…}`, whose value has a finding of its own. */
function repeatsFault(config: MpasConfig, section: string, option: IniOption): boolean {
  const [, home = section, written = ""] = /^\$\{(?:([^:}]+):)?([^:}]+)\}$/.exec(option.value) ?? [];
  const name = optionNamed(written);
  const origin = name && readSetting(config, home, name);
  if (!origin?.option || origin.value.kind !== "text") return !!origin?.option && origin.value.kind === "missing";
  return (
    name !== "ncclimoParallelMode" &&
    (name === "useNcclimo" ? parseBoolean : pythonInt)(origin.value.text) === undefined
  );
}

/** Checks each option of a file that MPAS-Analysis can load. */
export function checkOptions(config: MpasConfig, recorder: Recorder): void {
  const all = [...config.ini.sections.values()].flatMap((section) =>
    Array.from(section.options.values(), (option) => ({ section, option })),
  );
  // An option that a `${…}` refers to has a use anywhere.
  const referred = new Set<string>();
  for (const { section, option } of all)
    for (const [, home = section.name, name = ""] of option.value.matchAll(/\$\{(?:([^$:}]+):)?([^$:}]+)\}/g))
      referred.add(`${home}:${name.toLowerCase()}`);
  const ignored = (problem: Problem | undefined): unknown =>
    problem && report(recorder, "mpas-ignored-option", problem);
  for (const { section, option } of all) {
    const name = optionNamed(option.name);
    const setting = name && readSetting(config, section.name, name);
    if (setting && repeatsFault(config, section.name, option)) continue;
    if (setting?.value.kind === "text" && checkValue(setting.name, option, setting.value.text, recorder)) continue;
    const fault = findInterpolationFault(option, setting?.value);
    if (fault) report(recorder, "mpas-interpolation", fault);
    if (fault && fault.severity !== "warning") continue;
    for (const { line, name: lost } of swallowedOptions(option)) {
      const message = `this ${lost} is indented, so it is part of the value of ${quote(option.name)}`;
      ignored({ at: line, message, help: "remove the indentation" });
    }
    const meant = name ?? nearest(option.name, OPTION_NAMES);
    if (!meant || referred.has(`${section.name}:${option.name.toLowerCase()}`)) continue;
    if (name) ignored((setting ? findInactive : findMisplacement)(config, section, option, name));
    else
      ignored({
        at: option.key,
        message: `MPAS-Analysis reads no option ${quote(option.name)}`,
        help: `write ${meant}`,
      });
  }
}
