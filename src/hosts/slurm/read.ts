// Reads slurm.conf, gres.conf and the printouts of scontrol and sinfo into one form.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../carriers/topics.js";
import { GAP } from "../../model/fact.js";
import { isTestFile, type Located, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { quote } from "../../model/wording.js";
import {
  expandHosts,
  type Fields,
  parseConfig,
  parseScontrol,
  parseSinfo,
  SiteFault,
} from "../../syntax/batch/site.js";
import { siteKind } from "./detect.js";
import { type Entry, SITE_PART, type SitePart } from "./topics.js";

const TEMPLATE = /^[^#\n]*(\{[{%]|<%|\$[{(A-Za-z]|@\w+@|<\w+>|__\w+__)/m;
/** Outside a partition's line, these hold for every partition. */
const SITE_WIDE = /^((def|max)memper(cpu|node)|enforcepartlimits)$/;

function recordGap(at: Span, reason: string, context: ReadContext): void {
  context.record(GAP, { at, engine: "slurm", host: "slurm", reason });
}

/** A config's lines, with those of the files that it includes in their place. */
function readLines(file: SourceFile, included: string[], context: ReadContext): Fields[] {
  return parseConfig(file).flatMap((line) => {
    const path = line.get("include");
    if (!path) return line;
    // A project holds /etc/slurm/nodes.conf beside the file that includes it.
    const endings = path.value.split("/").map((_, index, parts) => parts.slice(index).join("/"));
    const inner = endings.flatMap((ending) => context.load(madeWord(ending, path.at)) ?? [])[0];
    if (!inner || TEMPLATE.test(inner.text)) {
      recordGap(path.at, `${file.path} includes ${quote(path.value)}, which cannot be read`, context);
      return [];
    }
    if (inner.absolutePath === context.file.absolutePath || included.includes(inner.absolutePath)) return [];
    included.push(inner.absolutePath);
    return readLines(inner, included, context);
  });
}

/** The lines that start with a key, each over the `DEFAULT` lines before it. */
function entriesOf(lines: readonly Fields[], key: string, hostsKey: string, defaults: Fields = new Map()): Entry[] {
  return lines.flatMap((line) => {
    const name = line.get(key);
    if (!name || (key === "nodename" && line.has("name"))) return [];
    // Each of these pairs is one setting.
    const isReplaced = (inherited: string): boolean =>
      SITE_WIDE.test(inherited) && ["cpu", "node"].some((unit) => line.has(inherited.replace(/cpu|node/, unit)));
    const fields = new Map([...[...defaults].filter(([inherited]) => !isReplaced(inherited)), ...line]);
    if (name.value.toUpperCase() === "DEFAULT") return ((defaults = fields), []);
    const hosts = fields.get(hostsKey);
    return { name, hosts: hosts && hosts.value !== "(null)" ? expandHosts(hosts) : [], fields };
  });
}

/** Each row of `sinfo` as the lines that `scontrol` would print. A figure such as `32+` stays unreadable. */
function sinfoLines(file: SourceFile): Fields[] {
  return parseSinfo(file).flatMap((row, index) => {
    const partition = row.get("partition");
    if (!partition) return [];
    const made = (value: string): Located<string> => ({ value, at: partition.at });
    const column = (...headings: string[]): Located<string> =>
      headings.flatMap((one) => row.get(one) ?? [])[0] ?? made("?");
    const count = /\d+$/.exec(column("nodes", "nodes(a/i/o/t)").value)?.[0];
    const hosts = row.get("nodelist") ?? row.get("hostnames") ?? made(`row${index}-[1-${count ?? "?"}]`);
    const name = made(partition.value.replace(/\*$/, ""));
    const [least = "", most = least] = column("job_size").value.split("-");
    const limits = {
      partitionname: name,
      default: made(partition.value.endsWith("*") ? "YES" : "NO"),
      state: column("avail"),
      maxtime: column("timelimit"),
      minnodes: made(least),
      maxnodes: made(most),
    };
    const node = {
      nodename: hosts,
      partitions: name,
      cputot: column("cpus"),
      realmemory: column("memory"),
      gres: column("gres"),
      features: column("avail_features", "avail_fe", "features"),
      state: column("state"),
    };
    return (count === "0" ? [limits] : [limits, node]).map((line) => new Map(Object.entries(line)));
  });
}

function readPart(kind: ReturnType<typeof siteKind>, context: ReadContext): SitePart {
  const { file } = context;
  const included: string[] = [];
  const lines =
    kind === "config" ? readLines(file, included, context) : kind === "sinfo" ? sinfoLines(file) : parseScontrol(file);
  const settings = lines.flatMap((line) => (line.has("partitionname") ? [] : [...line]));
  return {
    at: spanOf(file, 0),
    isPrintout: kind !== "config",
    nodes: entriesOf(lines, "nodename", "nodename").concat(entriesOf(lines, "downnodes", "downnodes")),
    partitions: entriesOf(lines, "partitionname", "nodes", new Map(settings.filter(([key]) => SITE_WIDE.test(key)))),
    nodeSets: entriesOf(lines, "nodeset", "nodes"),
    devices: entriesOf(lines, "name", "nodename"),
    included,
  };
}

export function read(context: ReadContext): Outcome {
  const { file } = context;
  const kind = siteKind(file);
  if (kind === "config" && TEMPLATE.test(file.text)) return { skipped: "it is an unrendered template" };
  try {
    context.record(SITE_PART, readPart(kind, context));
  } catch (error) {
    if (!(error instanceof SiteFault)) throw error;
    // A log or a test's sample need not be whole.
    if (context.walked && (isTestFile(file) || /\.(log|out)$/.test(file.path))) return { skipped: error.message };
    const help = kind === "config" ? "write ranges as in node[01-04,07]" : "print it again, and save all of it";
    context.record(SYNTAX_FAULT, { at: error.at, message: error.message, help });
    recordGap(error.at, `${file.path} does not parse`, context);
  }
  return { kind: "slurm-site" };
}
