import type { Pool } from "../../model/pool.js";
import type { Manager } from "./settings/setting.js";

/** What a pool from yarn-site.xml knows beyond its resources. */
export interface YarnLimits {
  /** YARN's default for the largest container, where the file leaves it unset. */
  readonly assumedMostMiB?: number;
}

export const yarnPools = new WeakMap<Pool, YarnLimits>();

/** The cluster manager that a pool belongs to; undefined if it could serve any. */
export function managerOfPool(pool: Pool): Manager | undefined {
  return pool.engine === "kubernetes" ? "kubernetes" : yarnPools.has(pool) ? "yarn" : undefined;
}

export function canRunOn(pool: Pool, manager: Manager | undefined): boolean {
  const own = managerOfPool(pool);
  if (own) return manager === undefined || manager === own;
  return pool.engine === null || pool.engine === "spark";
}
