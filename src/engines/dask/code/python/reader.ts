import { type Pool, unreadablePool } from "../../../../model/pool.js";
import { lineOf, spanOf, stem } from "../../../../model/source.js";
import { PYTHON_EXTENSIONS } from "../../../../syntax/python/module.js";
import { parsePython } from "../../../../syntax/python/parse.js";
import type { Outcome, ReadContext, Reader } from "../../../engine.js";
import { addLayer } from "../layers.js";
import { DASK_PACKAGE, type Program } from "./program.js";
import { readRequests } from "./requests.js";
import { readAdapting } from "./scaling.js";
import { readSettings, SETS_RESOURCES } from "./settings.js";
import { readWorkers } from "./workers.js";

const IMPORT = /\b(?:import|from) +(?:[\w.]+ *, *){0,20}(?:dask|distributed|coiled)/;
/** Requests, scaling, and the ways in which unreadable options reach a worker. */
const CLUE =
  /resources|\.adapt\(|worker_(?:options|kwargs|extra_args|command)|Cluster\(|config\.set\((?!\{)|(?:Worker|Nanny|Client)\([^()]{0,500}\*\*/i;

function mayMatter({ file: { text }, walked }: ReadContext): boolean {
  if (!/dask|distributed|coiled/i.test(text)) return false;
  return IMPORT.test(text) ? !walked || CLUE.test(text) : /dask/i.test(text) && SETS_RESOURCES.test(text);
}

async function readProgram(context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const module = await context.parse(parsePython);
  if ("skipped" in module) {
    if (/Cluster\(|Worker\(|Nanny\(|set_resources/.test(file.text) || SETS_RESOURCES.test(file.text)) {
      context.addPool(unreadablePool(spanOf(file, 0), "dask", `${file.path} cannot be followed`));
    }
    return module;
  }
  const program: Program = { module, context, mentionsResources: /resources/i.test(file.text), understood: new Set() };
  const usesDask = module.imports.some((path) => DASK_PACKAGE.test(path));
  const hasRequests = usesDask && readRequests(program);
  const adapting = usesDask ? readAdapting(program) : new Map();
  const workers = usesDask ? await readWorkers(adapting, program) : { pools: [], unreadable: [] };
  const settings = readSettings(program);

  const count = workers.pools.length + settings.pools.length;
  const named = (pool: Pool): Pool => ({ ...pool, name: count > 1 ? `${stem(file)}:${lineOf(pool.at)}` : stem(file) });
  for (const pool of workers.pools) context.addPool(named(pool));
  for (const pool of settings.pools) addLayer(named(pool), context);
  const at = workers.unreadable[0] ?? settings.unreadable[0];
  if (at)
    context.addPool(
      unreadablePool(at, "dask", `${file.path}:${lineOf(at)} may give workers resources that cannot be read`),
    );
  return hasRequests || count > 0 || adapting.size > 0 || at || (usesDask && !context.walked)
    ? { kind: "python" }
    : undefined;
}

export const pythonReader: Reader = {
  extensions: PYTHON_EXTENSIONS,
  shared: true,
  read: (context) => (mayMatter(context) ? readProgram(context) : undefined),
};
