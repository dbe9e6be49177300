import type { ScriptInput } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { boundsOf } from "../../../hosts/batch/workers.js";
import { type IniFile, type IniSection, parseIni } from "../../../syntax/ini.js";
import { makeConfig } from "../config.js";
import { planRun } from "../slots.js";
import { CONFIG_IN_JOB, HOSTED_RUN } from "../topics.js";
import { isRequest } from "./config.js";

/** Options override one by one, and the last file wins. */
function merged(files: readonly IniFile[]): IniFile {
  const sections = new Map<string, IniSection>();
  for (const section of files.flatMap((file) => [...file.sections.values()])) {
    const options = new Map([...(sections.get(section.name)?.options ?? []), ...section.options]);
    sections.set(section.name, { ...section, options });
  }
  return { sections, sectionless: [], faults: [] };
}

/** Compares each run of `mpas_analysis` in a batch job with the job's CPUs. All its tasks run on one node. */
export function read({ commands }: ScriptInput, context: ReadContext): Outcome {
  for (const command of commands) {
    const { program, args, job } = command;
    if (program !== "mpas_analysis" || !job) continue;
    const [cpus] = boundsOf({ command: { ...command, job } }).flatMap(({ allocation }) => allocation.cpus ?? []);
    // Only the files after the last one that cannot be read are sure to hold.
    const named = args
      .filter(({ text, value }) => value === undefined || /\.cfg$|^config\./.test(text))
      .map((path) => context.load(path));
    const files = named.slice(named.lastIndexOf(undefined) + 1).flatMap((file) => file ?? []);
    if (!cpus) continue;
    for (const { absolutePath } of files) context.record(CONFIG_IN_JOB, absolutePath);
    const config = makeConfig(merged(files.map(parseIni)));
    for (const section of config.ini.sections.values()) {
      const run = isRequest(config, section) && planRun(config, section.name);
      const host = { name: "the job that runs it", cores: cpus.value, at: cpus.at };
      if (run && !("verdict" in run)) context.record(HOSTED_RUN, { section, run, host });
    }
  }
  return undefined;
}
