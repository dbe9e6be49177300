// Which .cfg files are MPAS-Analysis's, and what stops it from loading one.
import type { Problem } from "../../model/finding.js";
import { type SourceFile, spanOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { type IniFile, type IniLine, type IniSection, linesOf } from "../../syntax/ini.js";
import { DEFAULTS, OPTION_NAMES, optionNamed, swallowedOptions } from "./config.js";

const OWN_SECTION =
  /^(climatologyMap[A-Z]|regionalTSDiagrams$|timeSeries(Transport|ArcticTransport|Ocean)|hovmoller[A-Z])/;

function isOwn({ name, options }: IniSection): boolean {
  if (OWN_SECTION.test(name)) return true;
  if ((name === "runs" && options.has("mainrunname")) || (name === "input" && options.has("mpasmeshname"))) return true;
  const isReader = nearest(name, DEFAULTS.keys()) !== undefined;
  const isOption = (written: string): boolean => !!(isReader ? nearest(written, OPTION_NAMES) : optionNamed(written));
  return [...options.values()].some((option) => isOption(option.name) || swallowedOptions(option).length > 0);
}

/** Whether a file has a section or an option that only MPAS-Analysis has. */
export function isConfig({ sections, sectionless, faults }: IniFile): boolean {
  if (sectionless.some(({ name }) => optionNamed(name)) || [...sections.values()].some(isOwn)) return true;
  // A broken header hides the options under it, and a line with no "=" is no option.
  return faults.some(({ at }) => /^(\[execute\s*$|parallelTaskCount\b)/im.test(at.file.text.slice(at.start, at.end)));
}

/*
 * tranche reads each file a second time, with a simpler parser of its own, to keep the comments. What that parser
 * trips over is fatal, although configparser accepts it.
 */

function encodingFaults(file: SourceFile): Problem[] {
  if (file.utf8 && !file.bom) return [];
  const fault = file.utf8 ? "starts with a byte-order mark" : "is not UTF-8";
  const message = `MPAS-Analysis cannot read a file that ${fault}`;
  return [{ at: spanOf(file, 0), message, help: "save it as UTF-8 without a BOM" }];
}

/** For a line in which tranche looks for an `=`, and finds none. */
function missingEquals(line: IniLine): Problem {
  if (line.text.startsWith(";")) {
    return { at: line, message: `MPAS-Analysis refuses a comment that starts with ";"`, help: `start it with "#"` };
  }
  const message = "MPAS-Analysis refuses a value that continues after a blank line or a comment";
  return { at: line, message, help: "move the comment or blank line above the option" };
}

/** `reported` holds the offsets of the lines that already have a fault. */
function* lineFaults(file: SourceFile, reported: ReadonlySet<number>): Iterable<Problem> {
  let level = Infinity;
  for (const line of linesOf(file)) {
    if (line.text === "" || line.text.startsWith("#")) level = Infinity;
    else if (line.indent <= level) {
      const isHeader = line.text.startsWith("[") && line.text.endsWith("]");
      level = isHeader ? Infinity : line.indent;
      if (!isHeader && !line.text.includes("=") && !reported.has(line.start)) yield missingEquals(line);
    }
  }
}

function* sectionFaults({ sections }: IniFile): Iterable<Problem> {
  for (const { name, at, options } of sections.values()) {
    const after = /^.*/.exec(at.file.text.slice(at.end, at.end + 500))?.[0].trim();
    if (name !== name.trim() && options.size > 0) {
      yield { at, message: "MPAS-Analysis refuses spaces inside a section's brackets", help: `write [${name.trim()}]` };
    } else if (after && (options.size > 0 || !after.includes("="))) {
      yield { at, message: "MPAS-Analysis refuses text after a section header", help: "give it a line of its own" };
    }
    for (const { key, delimiter } of options.values()) {
      if (delimiter.value === "=") continue;
      const message = `MPAS-Analysis refuses ":" between an option and its value`;
      yield { at: spanOf(at.file, key.start, delimiter.at.end), message, help: `write "=" in its place` };
    }
  }
}

function* defaultFaults({ sections }: IniFile): Iterable<Problem> {
  const others = [...sections.values()].filter(({ name }) => name !== "DEFAULT");
  for (const [lower, { name, key }] of sections.get("DEFAULT")?.options ?? []) {
    const lacking = others.find(({ options }) => !options.has(lower));
    if (!lacking) continue;
    yield {
      at: key,
      message: `MPAS-Analysis refuses ${quote(name)} under [DEFAULT] while another section lacks it`,
      related: [{ at: lacking.at, message: "this section lacks it" }],
      help: "move it to the sections that use it",
    };
  }
}

/** Everything that stops MPAS-Analysis from loading a file, but for options outside any section. */
export function loadFaults(ini: IniFile, file: SourceFile): Problem[] {
  const faults = new Map<number, Problem>();
  for (const fault of [...ini.faults, ...sectionFaults(ini), ...defaultFaults(ini)]) {
    if (!faults.has(fault.at.start)) faults.set(fault.at.start, fault);
  }
  const reported = new Set([...faults.keys(), ...ini.sectionless.map(({ key }) => key.start)]);
  return [...encodingFaults(file), ...faults.values(), ...lineFaults(file, reported)];
}
