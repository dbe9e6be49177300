// In: the commands, calls, objects and documents that an engine detects as its own.
// Out: pools, requests, gaps, and facts for its rules. No engine imports another.
import type { EngineWords } from "../carriers/reader.js";
import { dask } from "./dask/index.js";
import type { Engine } from "./engine.js";
import { mpas } from "./mpas/index.js";
import { ray } from "./ray/index.js";
import { spark } from "./spark/index.js";
import { yuanrong } from "./yuanrong/index.js";

/** In the order in which they are offered a file or a request. Dask takes any request that is left, so it is last. */
export const ENGINES: readonly Engine[] = [spark, yuanrong, mpas, ray, dask];

export function isEngineWord(kind: keyof EngineWords, text: string): boolean {
  return ENGINES.some(({ words }) => words?.[kind]?.test(text));
}
