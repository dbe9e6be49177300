// Reads slurm.conf, gres.conf and the printouts of scontrol and sinfo, joins those that describe one site, and makes
// a pool of each partition's like nodes.
import { dirname } from "node:path";
import type { ResolveContext } from "../../carriers/plugin.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../carriers/topics.js";
import { GAP, POOL, type Recorder } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import type { Offer, Partition, Pool } from "../../model/pool.js";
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
import { minutesOf } from "../../syntax/batch/slurm.js";
import { type Entry, SITE_PART, siteKind, type SitePart } from "./detect.js";
import { parseGres } from "./job.js";

const TEMPLATE = /^[^#\n]*(\{[{%]|<%|\$[{(A-Za-z]|@\w+@|<\w+>|__\w+__)/m;
/** Outside a partition's line, these hold for every partition. */
const SITE_WIDE = /^((def|max)memper(cpu|node)|enforcepartlimits)$/;

function recordGap(at: Span, reason: string, context: Recorder): void {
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

/** A node that is only powered down is started for a job. A star marks one that does not respond. */
const DEAD = /(?<!power(ed|ing)?_)down|drain|drng|fail|futu?re?|inval|not_responding|\*/i;

/** NaN if it is stated and no number. */
function numberIn(fields: Fields | undefined, ...keys: string[]): number | undefined {
  const text = keys.flatMap((key) => fields?.get(key)?.value ?? [])[0];
  return text === undefined ? undefined : /^\d+$/.test(text) ? Number(text) : NaN;
}

function countCpus(fields: Fields): number {
  const stated = numberIn(fields, "cpuefctv", "cputot", "cpus", "procs");
  const sockets =
    numberIn(fields, "sockets") ?? (numberIn(fields, "boards") ?? 1) * (numberIn(fields, "socketsperboard") ?? 1);
  return stated ?? sockets * (numberIn(fields, "corespersocket") ?? 1) * (numberIn(fields, "threadspercore") ?? 1);
}

function listFeatures(fields: Fields): string[] | undefined {
  const text = (fields.get("availablefeatures") ?? fields.get("features") ?? fields.get("feature"))?.value ?? "";
  return text === "?" ? undefined : text.split(",").filter((name) => name && name !== "(null)");
}

/** A node's generic resources, each as `gpu` and as `gpu:a100`. gres.conf may give the types that slurm.conf leaves out. */
function countGres(text: string, devices: readonly Entry[]): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (name: string, count: number): unknown => counts.set(name, (counts.get(name) ?? 0) + count);
  for (const [name, count] of parseGres(text.replace(/\([^)]*\)|:no_consume/g, ""))) {
    for (const key of new Set([name.replace(/:.*/, ""), name])) add(key, count);
  }
  const stated = [...counts.keys()];
  for (const { name, fields } of devices) {
    const [type, files] = [fields.get("type")?.value, fields.get("file")];
    if (type && stated.filter((key) => key.split(":")[0] === name.value).length === 1)
      add(`${name.value}:${type}`, numberIn(fields, "count") ?? (files ? expandHosts(files).length : 1));
  }
  return counts;
}

type Size = Pick<Pool, "resources" | "unknownResources">;

function describeNode({ name, fields }: Entry, partition: Fields, devices: readonly Entry[]): Size {
  const offer = (amount: number, ...keys: string[]): Offer => ({
    amount: Number.isNaN(amount) ? "unknown" : amount,
    at: keys.flatMap((key) => fields.get(key)?.at ?? [])[0] ?? name.at,
  });
  const cpus = Math.min(countCpus(fields), numberIn(partition, "maxcpuspernode") || Infinity);
  // A node whose RealMemory is not stated has 1 MB, whatever the machine has.
  const memory = (numberIn(fields, "realmemory") ?? 1) - (numberIn(fields, "memspeclimit") ?? 0);
  const gres = fields.get("gres")?.value ?? "";
  const resources = new Map([
    ["cpu_cores", offer(cpus, "cputot", "cpus", "corespersocket")],
    ["memory_mb", offer(memory, "realmemory")],
    ...Array.from(countGres(gres, devices), ([key, count]) => [key, offer(count, "gres")] as const),
  ]);
  return { resources, unknownResources: gres === "?" ? "sinfo was not asked for its GRES, with %G" : undefined };
}

function describePartition(fields: Fields): Partition {
  const limit = (key: string): number | undefined => numberIn(fields, key) || undefined;
  const [time = "", least = 0] = [fields.get("maxtime")?.value, limit("minnodes")];
  return {
    default_partition: /^yes$/i.test(fields.get("default")?.value ?? "") || undefined,
    max_time: Number.isFinite(minutesOf(time)) ? time : undefined,
    enforce_part_limits: /^(all|any|yes)$/i.test(fields.get("enforcepartlimits")?.value ?? "") || undefined,
    max_nodes: limit("maxnodes"),
    min_nodes: least > 1 ? least : undefined,
    def_mem_per_cpu: limit("defmempercpu"),
    def_mem_per_node: limit("defmempernode"),
    max_mem_per_cpu: limit("maxmempercpu"),
    max_mem_per_node: limit("maxmempernode"),
  };
}

/** The like nodes of one partition are one pool, whose replicas are those that are alive. */
function makePools({ name, fields }: Entry, members: readonly (readonly [Entry, devices: Entry[]])[]): Pool[] {
  const isClosed = /^(down|drain|inact)/i.test(fields.get("state")?.value ?? "");
  const limits = describePartition(fields);
  const alike = new Map<string, Pool>();
  for (const [node, devices] of members) {
    const [size, features] = [describeNode(node, fields, devices), listFeatures(node.fields)];
    const key = JSON.stringify([Array.from(size.resources, ([resource, { amount }]) => [resource, amount]), features]);
    const pool = alike.get(key) ?? { ...blankPool(name), ...size, slurm: { ...limits, features } };
    const isAlive = !isClosed && !DEAD.test(node.fields.get("state")?.value ?? "");
    alike.set(key, { ...pool, replicas: pool.replicas + Number(isAlive) });
  }
  const pools = alike.size > 0 ? [...alike.values()] : [{ ...blankPool(name), slurm: limits }];
  if (pools.length === 1) return pools;
  return pools.map((pool, index) => ({
    ...pool,
    name: `${name.value}/${index + 1}`,
    slurm: { partition: name.value, ...pool.slurm },
  }));
}

function blankPool({ value, at }: Entry["name"]): Pool {
  return { name: value, at, engine: null, host: "slurm", replicas: 0, nthreads: null, resources: new Map() };
}

/** Later parts override earlier ones. */
function recordSite(parts: SitePart[], context: ResolveContext): void {
  const nodes = new Map<string, Entry>();
  for (const entry of parts.flatMap((part) => part.nodes)) {
    for (const host of entry.hosts) {
      const known = nodes.get(host);
      const down = { value: entry.fields.get("state")?.value ?? "DOWN", at: entry.name.at };
      if (!entry.fields.has("downnodes")) nodes.set(host, entry);
      else if (known) nodes.set(host, { ...known, fields: new Map([...known.fields, ["state", down]]) });
    }
  }
  const partitions = new Map(parts.flatMap((part) => part.partitions).map((entry) => [entry.name.value, entry]));
  const members = new Map<string, string[]>();
  for (const { name, hosts, fields } of parts.flatMap((part) => part.nodes)) {
    const { value = "", at = name.at } = fields.get("partitions") ?? {};
    for (const partition of value.match(/[^,]+/g) ?? []) {
      if (!partitions.has(partition))
        partitions.set(partition, { name: { value: partition, at }, hosts: [], fields: new Map() });
      for (const host of hosts) append(members, partition, host);
    }
  }
  const sets = new Map([["ALL", [...nodes.keys()]]]);
  for (const { name, hosts, fields } of parts.flatMap((part) => part.nodeSets)) {
    const feature = fields.get("feature")?.value ?? "";
    const featured = [...nodes].flatMap(([host, node]) => (listFeatures(node.fields)?.includes(feature) ? host : []));
    sets.set(name.value, hosts.concat(featured));
  }
  const devices = new Map<string, Entry[]>();
  for (const line of parts.flatMap((part) => part.devices))
    for (const host of line.hosts.length > 0 ? line.hosts : [""]) append(devices, host, line);
  const pools: Pool[] = [];
  for (const [name, partition] of partitions) {
    const hosts = new Set([...partition.hosts.flatMap((host) => sets.get(host) ?? host), ...(members.get(name) ?? [])]);
    const lost = [...hosts].find((host) => !nodes.has(host));
    if (lost !== undefined) return recordLost(partition.name, lost, parts, context);
    const own = [...nodes].filter(([host]) => hosts.has(host));
    const equipped = own.map(([host, node]) => [node, devices.get(host) ?? devices.get("") ?? []] as const);
    pools.push(...makePools(partition, equipped));
  }
  for (const pool of pools) context.record(POOL, pool);
}

/** A site with a node that nothing describes is a gap as a whole, and never a smaller site. */
function recordLost({ value, at }: Entry["name"], host: string, parts: SitePart[], context: ResolveContext): void {
  const what = `partition ${quote(value)} has the node ${quote(host)}, which is not described`;
  const printed = parts.filter(({ isPrintout }) => isPrintout);
  const message = `the printout of the nodes is cut off: ${what}`;
  const isCut = printed.some(({ nodes }) => nodes.length > 0);
  if (isCut) context.record(SYNTAX_FAULT, { at, message, help: "print it again, and save all of it" });
  const reason = isCut ? message : printed.length > 0 ? `${what}; add the printout of "scontrol show nodes"` : what;
  recordGap(at, reason, context);
}

/** The files of a folder describe one site, unless it has several whole configs. What runs now overrides a config. */
export function resolveSites(context: ResolveContext): void {
  const included = new Set(context.facts(SITE_PART).flatMap((part) => part.included));
  const folders = new Map<string, SitePart[]>();
  for (const part of context.facts(SITE_PART)) {
    const path = part.at.file.absolutePath;
    if (part.included.length > 0 || !included.has(path)) append(folders, dirname(path), part);
  }
  for (const parts of folders.values()) {
    parts.sort((a, b) => Number(a.isPrintout) - Number(b.isPrintout));
    const whole = parts.filter((part) => !part.isPrintout && part.nodes.length > 0 && part.partitions.length > 0);
    const rest = parts.filter((part) => !whole.includes(part));
    for (const own of whole.length > 0 ? whole.map((part) => [part]) : [[]]) recordSite([...own, ...rest], context);
  }
}
