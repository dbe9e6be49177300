// In: node lists and site files. Out: pools for what engines run on, and requests for the pods that engines ask for.
import type { Plugin } from "../carriers/plugin.js";
import { batch } from "./batch/index.js";
import { container } from "./container/index.js";
import type { Claims } from "./kubernetes/claims.js";
import { kubernetes } from "./kubernetes/index.js";
import { machines, NODE_GROUPS } from "./machines/index.js";
import { yarn } from "./yarn/index.js";

/** `claims` are the engines': no host names one. */
export function hosts(claims: readonly Claims[]): Plugin[] {
  return [batch, container, machines, kubernetes([...claims, NODE_GROUPS]), yarn];
}
