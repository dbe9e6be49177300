import type { Pool } from "../../model/pool.js";
import type { Application } from "./settings/application.js";
import { KEY } from "./settings/keys.js";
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

/**
 * The manager that counts an application's memory on a pool. With no master stated, a YARN or Kubernetes pool says
 * which it is; a master that cannot be read leaves it open.
 */
export function managerOn({ manager, conf }: Application, pool: Pool): Manager | undefined {
  return manager ?? (conf.lacks(KEY.master) ? managerOfPool(pool) : undefined);
}

export function canRunOn(pool: Pool, manager: Manager | undefined): boolean {
  const own = managerOfPool(pool);
  if (own) return manager === undefined || manager === own;
  return pool.engine === null || pool.engine === "spark";
}
