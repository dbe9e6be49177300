import type { Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";

export const MOST_MIB = "yarn.scheduler.maximum-allocation-mb";

/** A container must fit both the scheduler's limit and a node. */
export const PROPERTIES_BY_RESOURCE = new Map([
  ["memory_mb", [MOST_MIB, "yarn.nodemanager.resource.memory-mb"]],
  ["cpu_cores", ["yarn.scheduler.maximum-allocation-vcores", "yarn.nodemanager.resource.cpu-vcores"]],
]);
export const PROPERTY_NAMES = [...PROPERTIES_BY_RESOURCE.values()].flat();

/** A number in yarn-site.xml. */
export interface YarnAmount {
  readonly name: string;
  readonly text: string;
  readonly at: Span;
  readonly amount: number | "unknown" | "unusable";
}

export const YARN_AMOUNT: Topic<YarnAmount> = { name: "yarn amount" };
