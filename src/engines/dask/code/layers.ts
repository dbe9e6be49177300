import { type Pool, unreadablePool } from "../../../model/pool.js";
import { type NamedNeed, needsOn } from "../../../model/request.js";
import type { SourceFile } from "../../../model/source.js";
import type { LinkContext, ReadContext, Topic } from "../../engine.js";
import { DASK_CONFIG } from "../config.js";

/** Pools whose resources come through Dask's configuration, where they add to those of the other layers. */
const LAYERS: Topic<Pool> = { name: "dask config layers" };

export function addLayer(pool: Pool, context: ReadContext): void {
  context.addPool(pool);
  context.share(LAYERS, pool);
}

function meets({ resources }: Pool, { name, amount }: NamedNeed): boolean {
  const offered = resources.get(name)?.amount;
  return typeof offered === "number" ? offered >= amount : offered !== undefined;
}

/**
 * Variables, `dask.config.set` and config files merge in a worker that gets several of them, and nothing says which
 * do. So a request that only their sum could meet is unknown.
 */
export function linkLayers(cluster: LinkContext): void {
  const own = cluster.facts(LAYERS);
  const [first] = own;
  if (!first) return;
  const files = new Set<SourceFile>(
    cluster.facts(DASK_CONFIG).flatMap(({ root, native }) => (native ? root.file : [])),
  );
  const holders = new Map<string, Pool[]>();
  for (const pool of own.concat(cluster.pools.filter(({ at }) => files.has(at.file)))) {
    for (const name of pool.resources.keys()) if (!holders.get(name)?.push(pool)) holders.set(name, [pool]);
  }
  const spansLayers = cluster.requests.some(({ engine, tasks: [task] }) => {
    const needs = engine === "dask" && task ? needsOn(task, first) : [];
    const named = needs.filter((need) => need.kind === "named");
    const candidates = named.map(
      (need) => (named.length > 1 ? holders.get(need.name) : undefined)?.filter((pool) => meets(pool, need)) ?? [],
    );
    return (
      candidates.every((pools) => pools.length > 0) &&
      candidates[0]?.every((pool) => !named.every((need) => meets(pool, need)))
    );
  });
  // Two launches of a script are two workers, so without a config file or a second kind of layer nothing merges.
  if (spansLayers && (files.size > 0 || own.some(({ count }) => count === "unknown"))) {
    cluster.addPool(
      unreadablePool(first.at, "dask", "several layers of Dask's configuration may add up on one worker"),
    );
  }
}
