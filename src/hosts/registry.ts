// In: node lists and site files. Out: pools for what engines run on, and requests for the pods that engines ask for.
import type { Plugin } from "../carriers/plugin.js";
import { batch } from "./batch/index.js";
import { container } from "./container/index.js";
import type { Claims } from "./kubernetes/claims.js";
import { kubernetes } from "./kubernetes/index.js";
import { machines, NODE_GROUPS } from "./machines/index.js";
import { slurm } from "./slurm/index.js";
import { yarn, type YarnTenant } from "./yarn/index.js";

/** What an engine has on the hosts, none of which names one. */
export interface Tenant {
  readonly kubernetes?: Claims;
  readonly yarn?: YarnTenant;
}

export function hosts(tenants: readonly Tenant[]): Plugin[] {
  const claims = tenants.flatMap((tenant) => tenant.kubernetes ?? []);
  const onYarn = tenants.flatMap((tenant) => (tenant.yarn ? yarn(tenant.yarn) : []));
  const words = claims.flatMap((one) => one.words ?? []);
  return [batch, slurm, container, machines(words), kubernetes([...claims, NODE_GROUPS]), ...onYarn];
}
