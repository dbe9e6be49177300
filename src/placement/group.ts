import type { Pool } from "../model/pool.js";
import type { Request } from "../model/request.js";
import type { Assessment } from "./assess.js";

/** Whether the bundles of a resource group, each of which fits some worker, fit together. */
export function judgeGroup(
  request: Request,
  served: readonly Pool[],
): Promise<Pick<Assessment, "verdict" | "capacity" | "pools" | "reasons">> {
  const reasons = [`its ${request.tasks.length} bundles were not placed together on the ${served.length} pools`];
  return Promise.resolve({ verdict: "unknown", capacity: null, pools: [], reasons });
}
