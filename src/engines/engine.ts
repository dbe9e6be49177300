import type { Plugin } from "../carriers/plugin.js";
import type { EngineWords } from "../carriers/reader.js";
import type { RequestDialect } from "../formats/request/dialect.js";
import type { Tenant } from "../hosts/registry.js";

export interface Engine extends Plugin, Tenant {
  readonly words?: EngineWords;
  /** How it reads its requests in a request file. */
  readonly requests?: RequestDialect;
}
