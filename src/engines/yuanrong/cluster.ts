// The work that needs more than one file: a launch with its config, and a request with the nodes near it.
import type { ResolveContext, ReviewContext } from "../../carriers/plugin.js";
import { recordUsage } from "../../hosts/batch/topics.js";
import type { UsedAmount } from "../../hosts/container/topics.js";
import { POOL, type Recorder, report } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { type Layer, overlay } from "../../model/layers.js";
import { compareText, groupBy, highest, memoized } from "../../model/lists.js";
import { idOf, type Pool, type Vendor } from "../../model/pool.js";
import type { Located, Span } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { formatNumber, listOf, quote } from "../../model/wording.js";
import { parseToml } from "../../syntax/toml.js";
import { type Entry, itemsOf, scalarValue, stringAt } from "../../value/node.js";
import { ENGINE } from "./detect.js";
import { makePool } from "./node/pool.js";
import {
  checkNodeBounds,
  diskSize,
  findSetting,
  jsonIn,
  keyOf,
  readNodeAmount,
  settingsIn,
  SIZES,
} from "./node/settings.js";
import { CONFIGS, LAUNCHES, NODE, type NodeLayer, type NodeSettings, SIZE } from "./topics.js";

function recordNode(top: NodeLayer, below: readonly Layer<Entry>[], recorder: Recorder): void {
  const { all: settings, open } = overlay([...below, top], ({ name }) => name);
  const pool = makePool({ ...top, settings, open });
  recorder.record(POOL, pool);
  recorder.record(NODE, [idOf(pool), settings]);
  checkNodeBounds(settings, open !== undefined, recorder);
  // What a node hands out of the container or batch job that it may run in.
  const used = (name: string, unit: number, spell: (amount: number) => string): UsedAmount | undefined => {
    const setting = findSetting(settings, name);
    const amount = setting && readNodeAmount(setting);
    return setting && typeof amount === "number"
      ? { setting: name, value: amount * unit, at: setting.value, spell, inferred: true }
      : undefined;
  };
  const { at, command, container } = top;
  const cpus = used("cpu_num", 1 / 1000, (cores) => String(cores * 1000));
  if (command) recordUsage({ at, command, container, cpus, memory: used("memory_num", 2 ** 20, String) }, recorder);
}

/** Makes a pool of each `yr start`, and of each config that none of them names. */
export async function linkNodes(cluster: ResolveContext): Promise<void> {
  const configs = new Map(cluster.facts(CONFIGS).map((config) => [config.at.file.absolutePath, config]));
  const launches = cluster
    .facts(LAUNCHES)
    .map((launch) => ({ launch, file: launch.config && cluster.load(launch.config) }));
  const named = new Set(launches.map(({ file }) => file?.absolutePath));
  for (const [path, config] of configs) if (!named.has(path)) recordNode(config, [], cluster);
  for (const { launch, file } of launches) {
    const known = file && configs.get(file.absolutePath);
    const root = file && !known ? (await parseToml(file)).root : undefined;
    const base = known ?? (root && { settings: settingsIn(root) });
    const missing = launch.config && `the config that ${launch.at.file.path} names cannot be read`;
    recordNode(launch, [base ?? { settings: [], open: launch.open ?? missing }], cluster);
  }
}

/** Up to this, an amount looks like a number of cores or GB. */
const MOST_IN_LARGER_UNIT = 64;

function findRangeFault(
  kind: "cpu" | "memory",
  { value, at }: Located<number>,
  nodes: readonly NodeSettings[],
): Problem | undefined {
  const { unit, larger, scale, ...usual } = SIZES[kind];
  // A bound that cannot be read bounds nothing.
  const breaches = (nodes.length > 0 ? nodes : [new Map()]).map((node) =>
    (["min", "max"] as const).flatMap((side) => {
      const stated = findSetting(node, `${side}_instance_${kind}_size`);
      const bound = stated ? Number(readNodeAmount(stated)) : usual[side];
      return (side === "min" ? value < bound : value > bound) ? { side, stated, bound } : [];
    }),
  );
  const breach = breaches[0]?.[0];
  if (!breach || breaches.some((own) => own.length === 0)) return undefined;
  const [{ side, stated, bound }, written] = [breach, formatNumber(value)];
  const limit = stated ? `the nodes' limit of ${bound}` : `openYuanrong's usual range of ${usual.min} to ${usual.max}`;
  return {
    at,
    message: `${written} ${unit} is ${side === "min" ? "below" : "above"} ${limit}`,
    related: stated && [{ at: stated.key, message: "the limit is set here" }],
    help:
      value > 0 && value <= MOST_IN_LARGER_UNIT
        ? `${kind} is in ${unit}, not ${larger}: if ${written} meant ${larger}, write ${formatNumber(value * scale)}`
        : `ask for at ${side === "min" ? "least" : "most"} ${bound}, or set ${keyOf(`${side}_instance_${kind}_size`)} on the nodes`,
  };
}

/** A request takes all of its GB from one disk, and only the scheduler's `Disk` plugin compares the two. */
function findDiskFault({ value, at }: Located<number>, nodes: readonly NodeSettings[]): Problem | undefined {
  const disks = nodes.map((node) => {
    const setting = findSetting(node, "disk_resources");
    const list = setting && jsonIn(setting, "[]")?.root;
    return {
      setting,
      largest:
        setting && !list ? Infinity : highest(itemsOf(list), (disk) => diskSize(stringAt(disk, "size") ?? "") ?? 0),
    };
  });
  const [best] = disks.sort((a, b) => b.largest - a.largest || 0);
  const filtered = nodes.every((node) =>
    String(scalarValue(node.get("values.fs.schedule_plugins")?.value)).includes('"Disk"'),
  );
  if (!best || value <= best.largest || (!filtered && best.largest === 0)) return undefined;
  const outcome = filtered ? "openYuanrong would never schedule this" : "the function would run without that space";
  return {
    at,
    severity: filtered ? "error" : undefined,
    message: `no node has a disk of ${formatNumber(value)} GB, so ${outcome}`,
    related: best.setting && [{ at: best.setting.key, message: `the largest has ${best.largest} GB` }],
    help: `${best.largest > 0 ? `ask for at most ${best.largest}, or ` : ""}list such a disk in a node's disk_resources`,
  };
}

/** Compares each size with the settings of the nodes that may run it. */
export function limitSizes(context: ResolveContext): void {
  const byPool = new Map(context.facts(NODE));
  for (const { kind, ...size } of context.facts(SIZE)) {
    const { pools, gaps } = byPool.size > 0 ? context.near(size.at, ENGINE) : { pools: [], gaps: [] };
    const nodes = pools.flatMap((pool) => byPool.get(idOf(pool)) ?? []);
    const areAll = nodes.length === pools.length && gaps.length === 0;
    const fault = kind === "disk" ? areAll && findDiskFault(size, nodes) : findRangeFault(kind, size, nodes);
    if (fault) report(context, kind === "disk" ? "yuanrong-disk-size" : "yuanrong-range", fault);
  }
}

/** The models of a vendor in some pools, in order, each with a place that offers it. */
function listModels(pools: readonly Pool[], vendor: Vendor): { readonly model: string; readonly at: Span }[] {
  const groups = pools
    .flatMap((pool) => supplyOf(pool).cards)
    .filter((one) => one.vendor === vendor && one.count !== 0);
  const models = Array.from(
    groupBy(groups, ({ model }) => model),
    ([model, [first]]) => (model !== null && first ? { model, at: first.at } : []),
  );
  return models.flat().sort((a, b) => compareText(a.model, b.model));
}

/** Reports each pattern that matches every model, in a cluster that has several. */
export function review(cluster: ReviewContext): void {
  const modelsIn = memoized((pools: readonly Pool[]) => memoized((vendor: Vendor) => listModels(pools, vendor)));
  for (const { request, served, verdict } of cluster.assessments) {
    // A request that runs nowhere has its finding, and cannot land on the wrong model.
    if (request.engine !== ENGINE || verdict === "invalid" || verdict === "infeasible") continue;
    for (const need of request.tasks.flatMap(({ needs }) => needs)) {
      if (need.kind !== "cards" || !need.chip.matchesAll) continue;
      const models = modelsIn(served)(need.vendor);
      const names = models.map(({ model }) => quote(model));
      if (models.length < 2) continue;
      report(cluster, "triplet-broad", {
        at: need.at,
        message: `${quote(need.chip.source)} matches every ${need.vendor} model, and this cluster has ${models.length}`,
        label: `may land on ${listOf(names, "or", 4)}`,
        related: models.slice(0, 3).map(({ model, at }) => ({ at, message: `offers ${quote(model)}` })),
        help: `name the models that the code can run on, such as ${names[0]}`,
      });
    }
  }
}
