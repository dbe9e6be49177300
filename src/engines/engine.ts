import type { Plugin } from "../carriers/plugin.js";
import type { RequestDialect } from "../formats/request/dialect.js";
import type { Claims } from "../hosts/kubernetes/claims.js";

export interface Engine extends Plugin {
  /** How it reads its requests in a request file. */
  readonly requests?: RequestDialect;
  /** The objects, charts and workloads that are its own. */
  readonly kubernetes?: Claims;
}
