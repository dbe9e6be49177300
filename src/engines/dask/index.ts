import type { Engine } from "../engine.js";
import { code } from "./code/index.js";
import { launch } from "./launch/index.js";
import { daskRequests } from "./requests.js";
import { daskAdaptBounds } from "./rules/dask-adapt-bounds.js";
import { daskAdaptDuration } from "./rules/dask-adapt-duration.js";
import { daskAdaptUnbounded } from "./rules/dask-adapt-unbounded.js";

const PARTS = [launch, code];

export const dask: Engine = {
  title: "Dask",
  rules: [daskAdaptBounds, daskAdaptUnbounded, daskAdaptDuration, ...PARTS.flatMap(({ rules }) => rules)],
  readers: PARTS.flatMap(({ readers }) => readers),
  requests: daskRequests,
  async link(cluster) {
    for (const part of PARTS) await part.link?.(cluster);
  },
  async review(cluster) {
    for (const part of PARTS) await part.review?.(cluster);
  },
};
