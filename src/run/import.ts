// The pools of a printout, or of any other description of a cluster, as a worker file.
import { dump } from "js-yaml";
import { PASSING_TAINT } from "../hosts/kubernetes/constraints.js";
import { importCommand } from "../model/cures.js";
import { UsageError } from "../model/errors.js";
import { append, compareText } from "../model/lists.js";
import { type Gap, mostWorkers, type Pool } from "../model/pool.js";
import { supplyOf } from "../model/supply.js";
import { plural, quote, shellQuoted } from "../model/wording.js";
import { analyse, type Analysis } from "./analyse.js";
import type { LintOptions } from "./options.js";

export interface ImportOptions extends Pick<LintOptions, "paths" | "cwd" | "stdin" | "config"> {
  /** Where the caller means to write the text. Only its first lines use this. */
  readonly output?: string;
}

export interface ImportResult {
  /** The worker file. */
  readonly text: string;
  /** The files that it was made from. */
  readonly files: readonly { readonly path: string; readonly kind: string }[];
  readonly notes: readonly string[];
}

const IDENTIFYING_KEY = /hostname|^metadata\.name$|(^|[-./_])(u?uid|id|ip|address|hash|timestamp)$/i;
const IDENTIFYING_VALUE = /(^|\D)\d{1,3}([.-]\d{1,3}){3}($|\D)|[\da-f]{8}-[\da-f]{4}-|[\da-f]{16}/;
/** The labels by which clouds name a group of nodes. */
const GROUP_LABEL = /(node-?group|node-?pool|agentpool)$/;
/** Like machines report memory and disks that differ by up to this share. */
const JITTER = 0.01;

/** The cluster has chosen its resources' names, so the file turns off those of these rules that they break. */
const NAMING_RULES = [
  ["underscore-names", /^(?![GN]PU\/).*[-\s]/],
  ["lowercase-names", /^(?![GN]PU\/|CPU$|Memory$).*[A-Z]/],
] as const;

/** One pool of the file. */
interface Written {
  readonly name: string;
  replicas: number;
  readonly resources: Map<string, number>;
  /** The rest of its keys. */
  readonly rest: Readonly<Record<string, unknown>>;
}

/** CPU and memory get the names that say their units, but for Dask, to which every name is only a name. */
function writeResources(pool: Pool): Map<string, number> {
  const resources = new Map<string, number>();
  for (const [name, { amount }] of [...pool.resources].sort(([a], [b]) => compareText(a, b))) {
    if (typeof amount !== "number") throw new UsageError(`the ${quote(name)} of pool ${quote(pool.name)} is not known`);
    resources.set(name, name === "ephemeral-storage" ? Math.ceil(amount) : amount);
  }
  if (!pool.host && !pool.fixedNames) return resources;
  const { cpu, memory, cards } = supplyOf(pool);
  const sizes = new Map<string, number>();
  if (cpu) sizes.set("cpu_cores", Number(cpu.upTo ?? cpu.amount) / 1000);
  const mebibytes = Math.ceil(Number(memory?.upTo ?? memory?.amount) * 1000 - 1e-6) / 1000;
  if (memory && mebibytes % 256 === 0) sizes.set("memory_gb", mebibytes / 1024);
  else if (memory) sizes.set("memory_mb", mebibytes);
  for (const name of [cpu?.name, memory?.name]) resources.delete(name ?? "");
  for (const { name, vendor, model, count } of pool.fixedNames ? cards : []) {
    if (model || count === 0) resources.delete(name);
    if (model) sizes.set(`${vendor}/${model}/count`, Number(count));
  }
  return new Map([...sizes, ...resources]);
}

function writePool(pool: Pool): Written {
  const { host, engine, adapt, nthreads, slurm, taints = [] } = pool;
  const isMachine = pool.labels?.has("metadata.name");
  const labels = [...(pool.labels ?? [])]
    .filter(([key, value]) => !IDENTIFYING_KEY.test(key) && !IDENTIFYING_VALUE.test(value))
    .filter(([key, value]) => !isMachine || value !== pool.name || GROUP_LABEL.test(key))
    .sort(([a], [b]) => compareText(a, b));
  const group = [GROUP_LABEL, /instance-type$/].flatMap((key) => labels.find(([one]) => key.test(one))?.[1] ?? []);
  const isDown = host === "kubernetes" && taints.some(({ key }) => PASSING_TAINT.test(key));
  const most = mostWorkers(pool);
  const rest = {
    ...(host && host !== "workers" ? { host } : { engine: engine ?? undefined }),
    ...Object.fromEntries(Object.entries({ ...slurm }).filter(([, value]) => value !== false)),
    nthreads: typeof nthreads === "number" ? nthreads : undefined,
    // A group whose size is not known may grow without a limit.
    adapt: (adapt ?? pool.count) && { minimum: adapt?.minimum, maximum: adapt && most < Infinity ? most : undefined },
    labels: labels.length > 0 ? Object.fromEntries(labels) : undefined,
    taints:
      taints.length > 0
        ? [
            ...new Set(
              taints.map(({ key, value, effect }) => `${key}${value && !isDown ? `=${value}` : ""}:${effect}`),
            ),
          ].sort()
        : undefined,
  };
  const name = isMachine ? (group[0] ?? "nodes") : pool.name;
  return { name, replicas: isDown ? 0 : pool.replicas, resources: writeResources(pool), rest };
}

const isJittery = (resource: string): boolean => /memory|storage/.test(resource);

function likenessOf({ resources, rest }: Written, ...leftOut: string[]): string {
  const amounts = Array.from(resources, ([name, amount]) =>
    isJittery(name) ? name.replace(/_[gm]b$/, "") : [name, amount],
  );
  return JSON.stringify([amounts, rest], (key, value: unknown) => (leftOut.includes(key) ? undefined : value));
}

/** Joins like pools, at the size of the smallest. A pool with a name of its own, such as a partition, stays apart. */
function joinAlike(pools: readonly Pool[]): Written[] {
  const groups = new Map<string, Written[]>();
  const memoryOf = (pool: Pool): number => Number(supplyOf(pool).memory?.amount ?? 0);
  for (const pool of pools.toSorted((a, b) => memoryOf(a) - memoryOf(b))) {
    const own = writePool(pool);
    const key = `${pool.slurm || own.rest.adapt ? own.name : own.name.replace(/-\d+$/, "")} ${likenessOf(own)}`;
    const isNear = (other: Written): boolean =>
      [...own.resources].every(
        ([name, amount]) =>
          Math.abs((other.resources.get(name) ?? NaN) - amount) <= amount * (pool.engine === "dask" ? 0 : JITTER),
      );
    const twin = own.rest.adapt ? undefined : groups.get(key)?.slice(-50).findLast(isNear);
    if (twin) twin.replicas += own.replicas;
    else append(groups, key, own);
  }
  const all = [...groups.values()].flat();
  // A node that is down stays, with no replicas, only if no other is like it.
  const live = new Set(all.filter(({ replicas }) => replicas > 0).map((one) => likenessOf(one, "taints")));
  return all.filter((one) => one.replicas > 0 || one.rest.adapt || !live.has(likenessOf(one, "taints")));
}

function writeFile(pools: readonly Written[]): string {
  const taken = new Set<string>();
  const workers = pools.map(({ name: wanted, replicas, resources, rest: { host, engine, ...rest } }) => {
    let name = wanted;
    for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
    taken.add(name);
    const partition = host === "slurm" && name !== wanted ? { partition: rest.partition ?? wanted } : {};
    return { name, host, engine, replicas, resources: Object.fromEntries(resources), ...rest, ...partition };
  });
  // Worker files are read as YAML 1.1, to which "no" and 30:00 are no texts.
  const text = dump({ workers }, { lineWidth: -1, noRefs: true, skipInvalid: true, quoteStyle: "double" });
  const names = workers.flatMap(({ host, resources }) => (host ? [] : Object.keys(resources)));
  const broken = NAMING_RULES.filter(([, pattern]) => names.some((name) => pattern.test(name)));
  return broken.map(([rule]) => `# resource-lint-disable-file ${rule}\n`).join("") + text;
}

/** What was printed, and the nodes of hosts, come before the workers that run on them and before an earlier import. */
function chooseWorkers<Workers extends Pool | Gap>(all: readonly Workers[]): readonly Workers[] {
  const isSource = (one: Pool | Gap): boolean =>
    "reason" in one ? one.host !== undefined : !one.freeNames && (one.host ?? one.busy) !== undefined;
  return all.some(isSource) ? all.filter(isSource) : all;
}

/** The pools, if they are all that the input describes. */
function wholeCluster({ clusters, found, skipped }: Analysis): Pool[] {
  const fault = found.find(({ rule }) => /^(syntax|unrecognized-file)$/.test(rule));
  if (fault)
    throw new UsageError(`${fault.at.file.path}: ${fault.message}${fault.rule === "syntax" ? `; ${fault.help}` : ""}`);
  const pools: Pool[] = [];
  for (const one of chooseWorkers([...new Set(clusters.flatMap(({ pools, gaps }) => [...pools, ...gaps]))])) {
    if ("reason" in one) throw new UsageError(one.reason);
    if (one.totals) throw new UsageError(`the printout has only totals; ${quote(one.totals)} gives each node`);
    if (one.unknownResources) throw new UsageError(`pool ${quote(one.name)}: ${one.unknownResources}`);
    pools.push(one);
  }
  if (pools.some((pool) => mostWorkers(pool) > 0 || pool.count)) return pools;
  throw new UsageError(
    skipped[0] ? `${skipped[0].path} was skipped: ${skipped[0].reason}` : "the input has no live worker or node",
  );
}

/** Turns what a cluster prints into a worker file. It throws a UsageError rather than describe part of a cluster. */
export async function importWorkers(options: ImportOptions): Promise<ImportResult> {
  const { paths = [], output = "workers.yaml" } = options;
  const analysis = await analyse({ ...options, allowEmpty: true }, undefined, (cluster) => ({
    ...cluster,
    requests: [],
  }));
  const pools = wholeCluster(analysis);
  const written = joinAlike(pools);
  const isPrinted = options.stdin ?? pools.some(({ busy }) => busy);
  const [first] = pools;
  const source = isPrinted && first && importCommand(first.host ?? first.engine ?? "", shellQuoted(output));
  const command = source || ["resource-lint import", ...paths.map(shellQuoted), "-o", shellQuoted(output)].join(" ");
  const count = written.reduce((sum, { replicas }) => sum + replicas, 0);
  const sources = new Set([...paths, ...pools.map(({ at }) => at.file.path)]);
  const lacksLabels = pools.some(({ detects }) => detects?.labels?.test(""));
  return {
    text: `# Made by: ${command}\n${writeFile(written)}`,
    files: analysis.files.filter(({ path }) => sources.has(path)),
    notes: [
      `imported ${plural(count, "worker")} in ${plural(written.length, "pool")}`,
      ...(lacksLabels ? ["the printout has no labels; the command on the first line gives them"] : []),
      ...analysis.notes.filter((note) => !note.includes("resource-lint export")),
    ],
  };
}
