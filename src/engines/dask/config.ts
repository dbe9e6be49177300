import type { Mapping } from "../../syntax/tree.js";
import type { Topic } from "../engine.js";

/** A document that holds Dask's own settings. In root layout, its other root keys are the worker-file format's. */
export const DASK_CONFIG: Topic<{ readonly root: Mapping; readonly native: boolean }> = { name: "dask config" };
