import { dirname } from "node:path";
import type { ResolveContext } from "../../carriers/plugin.js";
import type { ReadContext } from "../../carriers/reader.js";
import { DASK_CONFIG } from "../../formats/topics.js";
import { daskDirectory } from "../../formats/worker/layout.js";
import { GAP, POOL, REQUEST } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import { type NamedNeed, needsOn, type Request } from "../../model/request.js";
import type { SourceFile } from "../../model/source.js";
import { entryAt, type Mapping } from "../../value/node.js";
import { LAYERS } from "./topics.js";

export function addLayer(pool: Pool, context: ReadContext): void {
  context.record(POOL, pool);
  context.record(LAYERS, pool);
}

function meets({ resources }: Pool, { name, amount }: NamedNeed): boolean {
  const offered = resources.get(name)?.amount;
  return typeof offered === "number" ? offered >= amount : offered !== undefined;
}

/** Whether some request is met by the layers' sum, and by none of them alone. */
function needsTheirSum(layers: readonly Pool[], requests: readonly Request[]): boolean {
  const [first] = layers;
  if (!first) return false;
  const holders = new Map<string, Pool[]>();
  for (const pool of layers) {
    for (const name of pool.resources.keys()) if (!holders.get(name)?.push(pool)) holders.set(name, [pool]);
  }
  return requests.some(({ engine, tasks: [task] }) => {
    const named = engine === "dask" && task ? needsOn(task, first).filter((need) => need.kind === "named") : [];
    if (named.length < 2) return false;
    const candidates = named.map((need) => holders.get(need.name)?.filter((pool) => meets(pool, need)) ?? []);
    const alone = (pool: Pool): boolean => named.every((need) => meets(pool, need));
    return candidates.every((pools) => pools.length > 0) && !candidates[0]?.some(alone);
  });
}

/** The pools of each directory from which Dask loads every file. One with a `name` or `replicas` means to stand alone. */
function byDirectory(configs: readonly Pool[], roots: ReadonlyMap<SourceFile, Mapping>): Pool[][] {
  const groups = new Map<string, Pool[]>();
  for (const pool of configs) {
    const { file } = pool.at;
    const standsAlone = entryAt(roots.get(file), "name") ?? entryAt(roots.get(file), "replicas");
    const directory = dirname(file.absolutePath);
    if (daskDirectory(file) && !standsAlone && !groups.get(directory)?.push(pool)) groups.set(directory, [pool]);
  }
  return [...groups.values()].filter((pools) => pools.length > 1);
}

/**
 * Variables, `dask.config.set` and config files merge in a worker that gets several of them, and nothing says which
 * do. So a request that only their sum could meet is unknown.
 */
export function linkLayers(cluster: ResolveContext): void {
  const layers = new Set(cluster.facts(LAYERS));
  const roots = new Map(
    cluster.facts(DASK_CONFIG).flatMap(({ root, native }) => (native ? [[root.file, root] as const] : [])),
  );
  const byPools = new Map<readonly Pool[], Request[]>();
  for (const request of cluster.facts(REQUEST))
    if (request.engine === "dask") append(byPools, cluster.near(request.at, "dask").pools, request);
  const firsts = [...byPools].flatMap(([pools, requests]) => {
    const own = pools.filter((pool) => layers.has(pool));
    const configs = pools.filter(({ at }) => roots.has(at.file));
    // Two launches of a script are two workers, so without a config file or a second kind of layer nothing merges.
    const mixed = own.length > 0 && (roots.size > 0 || own.some(({ count }) => count === "unknown"));
    const stacks = [...(mixed ? [own.concat(configs)] : []), ...byDirectory(configs, roots)];
    return stacks.find((stack) => needsTheirSum(stack, requests))?.[0] ?? [];
  });
  const reason = "several layers of Dask's configuration may add up on one worker";
  for (const { at } of new Set(firsts)) cluster.record(GAP, { at, engine: "dask", reason });
}
