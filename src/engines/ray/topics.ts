// What Ray's readers record for the steps that join files.
import type { Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import type { Located } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";

/** A request of a program, before it is known where the program runs. */
export interface ProgramRequest {
  readonly request: Request;
  /** It is a decorator's size, and its file never starts it. */
  readonly unused?: boolean;
  /** It is a Serve deployment, which a config may size anew under this name. */
  readonly deployment?: string;
}

interface RayProgram {
  readonly requests: readonly ProgramRequest[];
  /** It gives other sizes to remotes that it does not define. */
  readonly resizesOthers: boolean;
}

/** A name that one place gives and others refer to. */
export interface Named extends Located<string> {
  readonly kind: "deployment" | "RayCluster" | "worker group";
}

export const PROGRAM: Topic<RayProgram> = { name: "ray program", shared: true };
/** The name of a deployment whose size a Serve config states. */
export const CONFIGURED_DEPLOYMENT: Topic<Located<string>> = { name: "ray configured deployment", shared: true };
/** The pools of one printout. */
export const PRINTED_NODES: Topic<readonly Pool[]> = { name: "ray printed nodes", shared: true };
export const DEFINITION: Topic<Named> = { name: "ray definition", shared: true };
export const REFERENCE: Topic<Named> = { name: "ray reference", shared: true };
