// In: what describes a Slurm site: slurm.conf, gres.conf, `scontrol show` and `sinfo`. Out: its records, with their places.
import { type Located, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { quote } from "../../model/wording.js";

/** The `Key=value` pairs of one line of a config, or of one entry of a printout. Keys are in lower case. */
export type Fields = ReadonlyMap<string, Located<string>>;

/** Why a text describes no whole site. */
export class SiteFault extends Error {
  constructor(
    readonly at: Span,
    message: string,
  ) {
    super(message);
  }
}

/** Well above the largest site. It bounds what a slip such as `n[1-999999999]` costs. */
const MOST_HOSTS = 200_000;

/** The names in a list such as `gpu[01-03,7],rack[1-2]n[1-4]`. */
export function expandHosts({ value, at }: Located<string>): string[] {
  const fault = (): SiteFault => new SiteFault(at, `${quote(value)} is no list of hosts`);
  if (/[[\]]/.test(value.replace(/\[\d+(-\d+)?(,\d+(-\d+)?)*\]/g, ""))) throw fault();
  let room = MOST_HOSTS;
  const numbersIn = (range: string): string[] => {
    const [first = "", last = first] = range.split("-");
    const length = Number(last) - Number(first) + 1;
    if (!(length > 0) || (room -= length) < 0) throw fault();
    return Array.from({ length }, (_, step) => String(Number(first) + step).padStart(first.length, "0"));
  };
  return (value.match(/(?:[^,[\s]|\[[^\]]*\])+/g) ?? []).flatMap((pattern) =>
    pattern.split(/[[\]]/).reduce(
      (names, part, index) => {
        const endings = index % 2 ? part.split(",").flatMap(numbersIn) : [part];
        if ((room -= names.length * (endings.length - 1)) < 0) throw fault();
        return names.flatMap((name) => endings.map((ending) => name + ending));
      },
      [""],
    ),
  );
}

/** A comment, an `Include`, a pair, or the end of a line that no backslash continues. */
const CONFIG_TOKEN =
  /#.*|\\[ \t]*\r?\n|^[ \t]*(include)[ \t]+([^\s#]+)|(?<![^\s\ufeff])(\w+)[ \t]*=[ \t]*("[^"\n]*"|(?!\w+=)[^\s#\\]*)|\n/dgim;

/** The lines of slurm.conf or gres.conf. An `Include` is a line with that one key. */
export function parseConfig(file: SourceFile): Fields[] {
  const lines = [new Map<string, Located<string>>()];
  for (const match of file.text.matchAll(CONFIG_TOKEN)) {
    const [token, include, path, key = include, value = path ?? ""] = match;
    const at = spanOf(file, match.indices?.[include ? 1 : 3]?.[0] ?? 0, match.index + token.length);
    if (key) lines.at(-1)?.set(key.toLowerCase(), { value: value.replaceAll('"', ""), at });
    else if (token === "\n") lines.push(new Map());
  }
  return lines.filter(({ size }) => size > 0);
}

/** Every version of `scontrol` prints these in each entry. */
const PRINTED = {
  nodename: ["CPUTot", "RealMemory", "State", "ThreadsPerCore"],
  partitionname: ["MaxTime", "Nodes", "State", "TotalNodes"],
};

/** The entries of `scontrol show nodes` and `scontrol show partitions`, with or without `--oneliner`. */
export function parseScontrol(file: SourceFile): Fields[] {
  const entries: Map<string, Located<string>>[] = [];
  for (const { 0: pair, 1: name = "", 2: value = "", index } of file.text.matchAll(/(?<![^\s\ufeff])(\w+)=(\S*)/g)) {
    const [key, at] = [name.toLowerCase(), spanOf(file, index, index + pair.length)];
    if (Object.hasOwn(PRINTED, key)) entries.push(new Map());
    const entry = entries.at(-1);
    if (!entry && /^(cputot|realmemory|maxtime|state|cfgtres|tres)$/.test(key))
      throw new SiteFault(at, "the printout is cut off: its first entry has no name");
    // A node's Reason and Comment are free text, and come last.
    if (!entry?.has(key)) entry?.set(key, { value, at });
  }
  for (const [kind, required] of Object.entries(PRINTED)) {
    const alike = entries.filter((entry) => entry.has(kind));
    const later = ["CfgTRES", "AllocTRES", "JobDefaults", "TRES"].filter((key) => alike[0]?.has(key.toLowerCase()));
    for (const entry of alike) {
      const [name, lost] = [entry.get(kind), [...required, ...later].find((key) => !entry.has(key.toLowerCase()))];
      if (name && lost) throw new SiteFault(name.at, `the printout is cut off: ${quote(name.value)} has no ${lost}`);
    }
  }
  return entries;
}

/** The rows of `sinfo`, by the headings of its columns, which blanks or bars set apart. */
export function parseSinfo(file: SourceFile): Fields[] {
  let headings: string[] | undefined;
  const rows: Fields[] = [];
  for (const { 0: line, index } of file.text.matchAll(/.*\S.*/g)) {
    const cells = Array.from(line.matchAll(/[^\s|]+/g), ({ 0: value, index: column }) => ({
      value,
      at: spanOf(file, index + column, index + column + value.length),
    }));
    const names = cells.map(({ value }) => value.toLowerCase());
    // A prompt or a date may stand above the headings, and a prompt below the rows.
    if (/\bPARTITION\b/.test(line)) headings = names;
    else if (!headings || /[$#>]( |$)/.test(cells[0]?.value ?? "")) continue;
    else if (cells.length >= headings.length - Number(headings.at(-1) === "nodelist" && names.includes("0")))
      rows.push(new Map(headings.flatMap((heading, column) => (cells[column] ? [[heading, cells[column]]] : []))));
    else throw new SiteFault(spanOf(file, index, index + line.length), "the printout is cut off: this row is short");
  }
  return rows;
}
