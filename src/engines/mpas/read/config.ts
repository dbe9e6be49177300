import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../../carriers/topics.js";
import { NOTE, REQUEST } from "../../../model/fact.js";
import type { Request } from "../../../model/request.js";
import { clip } from "../../../model/wording.js";
import { type IniOption, type IniSection, parseIni } from "../../../syntax/ini.js";
import { TEMPLATE_REASON } from "../../../syntax/template.js";
import { makeConfig, hasWrongType, type MpasConfig, OPTION_NAMES, optionNamed, readSetting } from "../config.js";
import { isConfig, loadFaults } from "../format.js";
import { type MpasRun, type RunFailure, planRun } from "../slots.js";
import { checkOption } from "../table.js";
import { OPTION, RUN, SECTIONLESS_OPTIONS } from "../topics.js";

/** A file in another syntax has a fault on every line, and these are enough to show it. */
const MOST_FAULTS = 20;

/** Whether a setting only repeats another, by a lone `${…}`, whose value has a finding of its own. */
function repeatsFault(config: MpasConfig, section: string, option: IniOption): boolean {
  const [, home = section, written = ""] = /^\$\{(?:([^:}]+):)?([^:}]+)\}$/.exec(option.value) ?? [];
  const name = optionNamed(written);
  const origin = name && readSetting(config, home, name);
  if (!origin?.option) return false;
  return origin.value.kind === "missing" || hasWrongType(origin);
}

function recordOptions(config: MpasConfig, context: ReadContext): void {
  for (const section of config.ini.sections.values()) {
    for (const option of section.options.values()) {
      const name = optionNamed(option.name);
      const setting = name && readSetting(config, section.name, name);
      if (setting && repeatsFault(config, section.name, option)) continue;
      if (setting?.value.kind === "text" && checkOption(setting.name, option, setting.value.text, context)) continue;
      context.record(OPTION, { config, section, option, setting });
    }
  }
}

/** Nearly every file has a [climatology] for its years, and an [execute]; they count once they set one of our options. */
export function isRequest(config: MpasConfig, { name: section }: IniSection): boolean {
  if (section !== "execute" && section !== "climatology") return config.readers.has(section);
  return OPTION_NAMES.some((name) => readSetting(config, section, name)?.option);
}

function judgeRun(run: MpasRun | RunFailure): Request["settled"] {
  if ("verdict" in run) return { verdict: run.verdict, reasons: [run.reason] };
  return { verdict: "feasible", capacity: run.atOnce, reasons: [run.summary] };
}

export function read(context: ReadContext): Outcome {
  const { file } = context;
  const ini = context.parse(parseIni);
  if (!isConfig(ini)) return undefined;
  // A placeholder in a value only makes that value unknown. One that starts a line may add or remove any lines.
  if (/^[ \t]*\{[{%]/m.test(file.text)) return { skipped: TEMPLATE_REASON };
  const config = makeConfig(ini);
  const faults = loadFaults(ini, file);
  for (const fault of faults.slice(0, MOST_FAULTS)) context.record(SYNTAX_FAULT, fault);
  context.record(SECTIONLESS_OPTIONS, ini.sectionless);
  const isRefused = ini.sectionless.length > 0 || faults.length > 0;
  if (!isRefused) recordOptions(config, context);
  for (const section of ini.sections.values()) {
    if (!isRequest(config, section)) continue;
    const run: MpasRun | RunFailure = isRefused
      ? { verdict: "invalid", reason: "MPAS-Analysis cannot load the file" }
      : planRun(config, section.name);
    const { name, at } = section;
    context.record(REQUEST, {
      name,
      at,
      engine: "mpas",
      tasks: [],
      replicas: 1,
      independent: true,
      settled: judgeRun(run),
    });
    if ("verdict" in run) continue;
    context.record(RUN, { section, run });
    if (!context.walked || run.idleSlots > 0) context.record(NOTE, `${file.path} [${clip(name)}]: ${run.summary}`);
  }
  return { kind: "mpas-config" };
}
