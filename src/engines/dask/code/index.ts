import type { Engine } from "../../engine.js";
import { DASK_CONFIG } from "../config.js";
import { linkLayers } from "./layers.js";
import { pythonReader } from "./python/reader.js";
import { daskConfigKey } from "./rules/dask-config-key.js";
import { scriptReader } from "./script.js";

/** Dask in shell scripts and in Python, and the keys of its own config. */
export const code: Omit<Engine, "title"> = {
  rules: [daskConfigKey],
  readers: [scriptReader, pythonReader],
  link(cluster) {
    for (const config of cluster.facts(DASK_CONFIG)) cluster.check(daskConfigKey, config);
    linkLayers(cluster);
  },
};
