// MPAS-Analysis's config files: which they are, what stops one from loading, and the values of its task and thread options.
import type { Problem } from "../../model/finding.js";
import { type SourceFile, spanOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { type IniFile, type IniLine, type IniOption, type IniSection, linesOf } from "../../syntax/ini.js";
import { holdsPlaceholder } from "../../syntax/template.js";

const COUNTS = ["parallelTaskCount", "subprocessCount", "daskThreads", "ncclimoThreads", "mapMpiTasks"] as const;
export const OPTION_NAMES = [...COUNTS, "ncclimoParallelMode", "useNcclimo"] as const;

export type OptionName = (typeof OPTION_NAMES)[number];

type SectionDefaults = Readonly<Partial<Record<OptionName, string>>>;

const TRANSPORT_DEFAULTS: SectionDefaults = { subprocessCount: "1" };

/** The sections that read these options, with the values of MPAS-Analysis's own default.cfg. */
export const DEFAULTS: ReadonlyMap<string, SectionDefaults> = new Map([
  ["execute", { parallelTaskCount: "1", ncclimoParallelMode: "serial", ncclimoThreads: "12", mapMpiTasks: "1" }],
  ["climatology", { useNcclimo: "True", daskThreads: "2", subprocessCount: "1" }],
  ["regionalTSDiagrams", { daskThreads: "8", subprocessCount: "4" }],
  ["timeSeriesTransportTransects", TRANSPORT_DEFAULTS],
  ["timeSeriesArcticTransportTransects", TRANSPORT_DEFAULTS],
]);

/** The option that a name stands for. Letter case does not matter. */
export function optionNamed(written: string): OptionName | undefined {
  const lower = written.toLowerCase();
  return OPTION_NAMES.find((name) => name.toLowerCase() === lower);
}

/** Lines that set one of the options, but are indented and so only continue the value above. */
export function swallowedOptions({ lines }: IniOption): { line: IniLine; name: OptionName }[] {
  return lines.slice(1).flatMap((line) => {
    const name = optionNamed(line.text.split("=", 1)[0]?.trim() ?? "");
    return name ? { line, name } : [];
  });
}

export function parseBoolean(text: string): boolean | undefined {
  return /^(1|yes|true|on)$/i.test(text) ? true : /^(0|no|false|off)$/i.test(text) ? false : undefined;
}

/** A value after `${…}` is filled in. */
type Interpolated =
  | { readonly kind: "text"; readonly text: string }
  /** It depends on the environment or on a machine's file, or is a placeholder. */
  | { readonly kind: "unknown" }
  /** A `$` that starts no reference, which has a finding wherever it stands. */
  | { readonly kind: "stray" }
  | { readonly kind: "missing" | "malformed" | "endless"; readonly reference: string };

/** Python's `MAX_INTERPOLATION_DEPTH`. */
const DEEPEST = 10;
/** No count is made of more text than this, so the value is then left unknown. */
const MOST_TEXT = 10_000;

/** The offset of the first `$` that is neither `$$` nor the start of `${…}`. */
export function strayDollar(text: string): number | undefined {
  for (let at = text.indexOf("$"); at >= 0; at = text.indexOf("$", at + 1)) {
    const close = text[at + 1] === "{" ? text.indexOf("}", at) : -1;
    if (text[at + 1] === "$") at++;
    else if (close > at + 2) at = close;
    else return at;
  }
  return undefined;
}

function rawValue(ini: IniFile, section: string, name: string): string | undefined {
  const known = optionNamed(name);
  return ini.sections.get(section)?.options.get(name.toLowerCase())?.value ?? (known && DEFAULTS.get(section)?.[known]);
}

/** Mirrors `ExtendedInterpolation`, with this file laid over the defaults. */
function interpolate(ini: IniFile, section: string, raw: string): Interpolated {
  let left = MOST_TEXT;

  function follow(reference: string, from: string, depth: number): Interpolated {
    const path = reference.slice(2, -1).split(":");
    const [name = "", home = from] = path.reverse();
    if (path.length > 2) return { kind: "malformed", reference };
    const value = home === "env" ? undefined : rawValue(ini, home, name);
    // Each machine's file has a [parallel] section, with its cores.
    if (value === undefined)
      return /^(env|parallel)$/.test(home) ? { kind: "unknown" } : { kind: "missing", reference };
    return depth >= DEEPEST && value.includes("$") ? { kind: "endless", reference } : expand(value, home, depth + 1);
  }

  function expand(value: string, from: string, depth: number): Interpolated {
    if ((left -= value.length + 1) < 0) return { kind: "unknown" };
    if (strayDollar(value) !== undefined) return { kind: "stray" };
    let text = "";
    for (const [piece] of value.matchAll(/\$\$|\$\{[^}]+\}|[^$]+/g)) {
      const part: Interpolated = piece.startsWith("${") ? follow(piece, from, depth) : { kind: "text", text: piece };
      if (part.kind !== "text") return part;
      text += piece === "$$" ? "$" : part.text;
    }
    return { kind: "text", text };
  }

  const value: Interpolated = raw.includes("$") ? expand(raw, section, 1) : { kind: "text", text: raw };
  return value.kind === "text" && !raw.includes("$$") && holdsPlaceholder(value.text) ? { kind: "unknown" } : value;
}

/** One `.cfg` file, laid over the defaults. */
export interface MpasConfig {
  readonly ini: IniFile;
  /** The sections that read any of the options: the fixed ones, and this file's own transport groups. */
  readonly readers: ReadonlyMap<string, SectionDefaults>;
}

/** An option in a section that reads it. */
export interface MpasSetting {
  readonly name: OptionName;
  /** Undefined if the file leaves it at its default. */
  readonly option: IniOption | undefined;
  readonly value: Interpolated;
}

export function makeConfig(ini: IniFile): MpasConfig {
  const listed = ini.sections.get("timeSeriesTransport")?.options.get("transportgroups");
  const names = listed ? listed.value.replaceAll(" ", "").split(/["']/) : [];
  const groups = new Set(names.map((name) => `timeSeries${name}`));
  groups.delete("timeSeries");
  // Another file of the run may list the group, and only a group's section has `transectsToPlot`.
  const isGroup = ({ name, options }: IniSection): boolean =>
    groups.has(name) || (/^timeSeries(?!Transport$)./.test(name) && options.has("transectstoplot"));
  const own = [...ini.sections.values()].filter(isGroup).map(({ name }) => [name, TRANSPORT_DEFAULTS] as const);
  return { ini, readers: new Map([...own, ...DEFAULTS]) };
}

export function readSetting({ ini, readers }: MpasConfig, section: string, name: OptionName): MpasSetting | undefined {
  const byDefault = readers.get(section)?.[name];
  if (byDefault === undefined) return undefined;
  const option = ini.sections.get(section)?.options.get(name.toLowerCase());
  return { name, option, value: interpolate(ini, section, option ? option.value : byDefault) };
}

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
