// The work that needs more than one file: a launch with its config, and a request with the nodes near it.
import type { ResolveContext, ReviewContext } from "../../carriers/plugin.js";
import { recordUsage, type Usage } from "../../hosts/batch/topics.js";
import type { UsedAmount } from "../../hosts/container/topics.js";
import { POOL, type Recorder } from "../../model/fact.js";
import { type Layer, overlay } from "../../model/layers.js";
import { compareText, memoized } from "../../model/lists.js";
import { idOf, type Pool, type Vendor } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { parseToml } from "../../syntax/toml.js";
import { ENGINE } from "./detect.js";
import { type NodeSpec, makePool } from "./node/pool.js";
import { readNodeAmount, keyOf, type NodeSetting, type SettingName, settingsIn } from "./node/settings.js";
import { BROAD_NEED, type BroadNeed, CONFIGS, LAUNCHES, LIMITED_SIZE, NODE, type NodeLayer, SIZE } from "./topics.js";

/** Records what a node hands out of the container or batch job that it may run in. */
function recordNodeUsage({ at, settings }: NodeSpec, { command, container }: Partial<Usage>, recorder: Recorder): void {
  const used = (name: SettingName, unit: number, spell: (amount: number) => string): UsedAmount | undefined => {
    const setting = settings.get(keyOf(name));
    const amount = setting && readNodeAmount(setting);
    return setting && typeof amount === "number"
      ? { setting: name, value: amount * unit, at: setting.value, spell, inferred: true }
      : undefined;
  };
  const cpus = used("cpu_num", 1 / 1000, (cores) => String(cores * 1000));
  recordUsage({ at, command, container, cpus, memory: used("memory_num", 2 ** 20, String) }, recorder);
}

function joinLayers(top: NodeLayer, ...below: readonly Layer<NodeSetting>[]): NodeSpec {
  const { all, open } = overlay([...below, top], ({ name }) => name);
  return { name: top.name, at: top.at, master: top.master, settings: all, open };
}

/** Makes a pool of each `yr start`, and of each config that none of them names. */
export async function linkNodes(cluster: ResolveContext): Promise<void> {
  const configs = new Map(cluster.facts(CONFIGS).map((config) => [config.at.file.absolutePath, config]));
  const unnamed = new Set(configs.values());
  const launched: NodeSpec[] = [];
  for (const launch of cluster.facts(LAUNCHES)) {
    const file = launch.config && cluster.load(launch.config);
    const known = file && configs.get(file.absolutePath);
    if (known) unnamed.delete(known);
    const root = file && !known ? (await parseToml(file)).root : undefined;
    const base = known ?? (root && { settings: [...settingsIn(root).values()] });
    const missing = launch.config && !base ? `the config that ${launch.at.file.path} names cannot be read` : undefined;
    const node = joinLayers(launch, base ?? { settings: [], open: launch.open ?? missing });
    launched.push(node);
    recordNodeUsage(node, launch, cluster);
  }
  for (const node of [...[...unnamed].map((config) => joinLayers(config)), ...launched]) {
    const pool = makePool(node);
    cluster.record(POOL, pool);
    cluster.record(NODE, { pool: idOf(pool), settings: node.settings });
  }
}

export function limitSizes(context: ResolveContext): void {
  const byPool = new Map(context.facts(NODE).map(({ pool, settings }) => [pool, settings]));
  for (const size of context.facts(SIZE)) {
    const { pools, gaps } = byPool.size > 0 ? context.near(size.at, ENGINE) : { pools: [], gaps: [] };
    const nodes = pools.flatMap((pool) => byPool.get(idOf(pool)) ?? []);
    context.record(LIMITED_SIZE, { ...size, nodes, complete: nodes.length === pools.length && gaps.length === 0 });
  }
}

function listModels(pools: readonly Pool[], vendor: Vendor): BroadNeed["models"] {
  const models = new Map<string, Span>();
  for (const group of pools.flatMap((pool) => supplyOf(pool).cards)) {
    if (group.vendor !== vendor || group.model === null || group.count === 0) continue;
    if (!models.has(group.model)) models.set(group.model, group.at);
  }
  return [...models].sort(([a], [b]) => compareText(a, b));
}

export function review(cluster: ReviewContext): void {
  const modelsIn = memoized((pools: readonly Pool[]) => memoized((vendor: Vendor) => listModels(pools, vendor)));
  for (const { request, served, verdict } of cluster.assessments) {
    // A request that runs nowhere has its finding, and cannot land on the wrong model.
    if (request.engine !== ENGINE || verdict === "invalid" || verdict === "infeasible") continue;
    for (const need of request.tasks.flatMap(({ needs }) => needs)) {
      if (need.kind !== "cards" || !need.chip.matchesAll) continue;
      cluster.record(BROAD_NEED, { need, models: modelsIn(served)(need.vendor) });
    }
  }
}
