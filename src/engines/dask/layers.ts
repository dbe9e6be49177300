// The layers of Dask's configuration that may add up on one worker.
import { dirname } from "node:path";
import type { ResolveContext } from "../../carriers/plugin.js";
import { DASK_CONFIG } from "../../formats/topics.js";
import { daskDirectory } from "../../formats/worker/layout.js";
import { GAP, REQUEST } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import { type NamedNeed, namedNeeds, type Request } from "../../model/request.js";
import type { SourceFile } from "../../model/source.js";
import { type Mapping, statedAt } from "../../value/node.js";
import { LAYERS } from "./topics.js";

/** The documents of the config files that Dask itself would load. */
export function findConfigs({ facts }: ResolveContext): Map<SourceFile, Mapping> {
  return new Map(facts(DASK_CONFIG).flatMap(({ root, native }) => (native ? [[root.file, root] as const] : [])));
}

function meets({ resources }: Pool, { name, amount }: NamedNeed): boolean {
  const offered = resources.get(name)?.amount;
  return typeof offered === "number" ? offered >= amount : offered !== undefined;
}

/** Whether some request is met by the layers' sum, and by none of them alone. */
function needsTheirSum(layers: readonly Pool[], requests: readonly Request[]): boolean {
  const holders = new Map<string, Pool[]>();
  for (const pool of layers) for (const name of pool.resources.keys()) append(holders, name, pool);
  return requests.map(namedNeeds).some((named) => {
    const candidates = named.map((need) => holders.get(need.name)?.filter((pool) => meets(pool, need)) ?? []);
    const alone = (pool: Pool): boolean => named.every((need) => meets(pool, need));
    return named.length > 1 && candidates.every((pools) => pools.length > 0) && !candidates[0]?.some(alone);
  });
}

/**
 * Variables, `dask.config.set` and config files merge in a worker that gets several of them, and nothing says which
 * do. So a request that only their sum could meet is unknown.
 */
export function linkLayers(context: ResolveContext): void {
  const [layers, roots] = [new Set(context.facts(LAYERS)), findConfigs(context)];
  const byPools = new Map<readonly Pool[], Request[]>();
  for (const request of context.facts(REQUEST))
    if (request.engine === "dask") append(byPools, context.near(request.at, "dask").pools, request);
  const firsts = [...byPools].flatMap(([pools, requests]) => {
    const [own, configs] = [pools.filter((pool) => layers.has(pool)), pools.filter(({ at }) => roots.has(at.file))];
    // Dask loads every file of its own directories. One with a `name` or `replicas` means to stand alone.
    const byDirectory = new Map<string, Pool[]>();
    for (const pool of configs) {
      const { file } = pool.at;
      if (daskDirectory(file) && !statedAt(roots.get(file), "name", "replicas"))
        append(byDirectory, dirname(file.absolutePath), pool);
    }
    // Two launches of a script are two workers, so without a config file or a second kind of layer nothing merges.
    const mixed = own.length > 0 && (roots.size > 0 || own.some(({ count }) => count === "unknown"));
    const stacks = [...(mixed ? [own.concat(configs)] : []), ...byDirectory.values()];
    return stacks.find((stack) => stack.length > 1 && needsTheirSum(stack, requests))?.[0] ?? [];
  });
  const reason = "several layers of Dask's configuration may add up on one worker";
  for (const { at } of new Set(firsts)) context.record(GAP, { at, engine: "dask", reason });
}
