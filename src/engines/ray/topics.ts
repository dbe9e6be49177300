// What Ray's readers record for its rules and for the step that links programs.
import type { Enclosed } from "../../hosts/container/topics.js";
import type { Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Entry, Node } from "../../value/node.js";

export const CHECKED = "Checked against Ray 2.54.0.";
export const FOLLOWS = "Follows the source of Ray 2.54.0, and of KubeRay as of August 2026.";

/** An amount, under the name by which the user gave it. */
export interface RayAmount {
  readonly entry: Entry;
  /** As Ray's scheduler names it: "CPU", "GPU", "memory", or a plain resource. */
  readonly resource: string;
  /** Who has it or asks for it. A "flag" is the text of an option of `ray start`. */
  readonly of: "request" | "node" | "flag";
}

/** A key of a map of resources. */
export interface ResourceName {
  readonly name: string;
  readonly at: Span;
  /** How CPUs, GPUs and memory are set beside the map, if they may not be in it: `num_cpus`, `--num-cpus`. */
  readonly beside?: (resource: string) => string;
}

/** What options are given to. Of a "remote" it is not known whether it is a task or an actor. */
export type OptionHolder = "task" | "actor" | "remote" | "replica";

export interface GroupShape {
  readonly bundles?: Node;
  readonly strategy?: Node;
}

/** A task or an actor that is to run inside a placement group, with the amounts of each. */
export interface GroupMember {
  readonly name: string;
  readonly asks: ReadonlyMap<string, Located<number>>;
  readonly bundles: readonly ReadonlyMap<string, Located<number>>[];
  readonly group: Span;
  /** Only the first bundle is offered to it, as to a Serve replica. */
  readonly firstOnly?: boolean;
}

/** Text that Ray takes for a JSON object, and that is none. */
export interface FaultyJson {
  /** What the user calls the setting. */
  readonly setting: string;
  readonly at: Span;
  /** What Ray gets. */
  readonly text: string;
  /** It is a value of `rayStartParams`, which KubeRay passes through a shell. */
  readonly param?: Entry;
  /** `ray start` takes it, and the autoscaler does not. */
  readonly forAutoscaler?: boolean;
}

/** A request of a program, before it is known where the program runs. */
export interface ProgramRequest {
  readonly request: Request;
  /** It is a decorator's size, and its file never starts it. */
  readonly unused?: boolean;
  /** It is a Serve deployment, which a config may size anew under this name. */
  readonly deployment?: string;
}

interface Program {
  readonly requests: readonly ProgramRequest[];
  /** It gives other sizes to remotes that it does not define. */
  readonly resizesOthers: boolean;
}

export const RAY_AMOUNT: Topic<RayAmount> = { name: "ray amount" };
export const RESOURCE_NAME: Topic<ResourceName> = { name: "ray resource name" };
export const GROUP_SHAPE: Topic<GroupShape> = { name: "ray placement group" };
export const GROUP_MEMBER: Topic<GroupMember> = { name: "ray placement group member" };
export const FAULTY_JSON: Topic<FaultyJson> = { name: "ray faulty json" };
/** A node's CPUs and accelerators in its container, which have a rule of Ray's own. */
export const CONTAINER_SHARE: Topic<Enclosed> = { name: "ray container share" };

export const PROGRAM: Topic<Program> = { name: "ray program", shared: true };
/** The name of a deployment whose size a Serve config states. */
export const CONFIGURED_DEPLOYMENT: Topic<string> = { name: "ray configured deployment", shared: true };

/** The pools of one printout. */
export const PRINTED_NODES: Topic<readonly Pool[]> = { name: "ray printed nodes", shared: true };

/** A name that one place gives and others refer to. */
export interface Named extends Located<string> {
  readonly kind: "deployment" | "RayCluster" | "worker group";
}

export const DEFINITION: Topic<Named> = { name: "ray definition", shared: true };
export const REFERENCE: Topic<Named> = { name: "ray reference", shared: true };
