import type { Source } from "../../../carriers/input.js";
import type { Plugin } from "../../../carriers/plugin.js";
import { holds } from "../../../syntax/clues.js";

function mayBeValues({ file: { text } }: Source): boolean {
  return holds(text, "gateway") && /^(gateway| *["']?dask-gateway["']?):/m.test(text);
}

/** The values of the Helm chart `dask-gateway`. */
export const gateway = {
  readers: [{ input: "values", detect: mayBeValues, load: () => import("./reader.js") }],
  rules: [{ title: "Dask", load: () => import("./rules/index.js") }],
} satisfies Plugin;
