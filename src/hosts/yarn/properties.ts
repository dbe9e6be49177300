export const MOST_MIB = "yarn.scheduler.maximum-allocation-mb";
export const MOST_VCORES = "yarn.scheduler.maximum-allocation-vcores";

/** A container must fit both the scheduler's limit and a node. */
export const PROPERTIES_BY_RESOURCE = new Map([
  ["memory_mb", [MOST_MIB, "yarn.nodemanager.resource.memory-mb"]],
  ["cpu_cores", [MOST_VCORES, "yarn.nodemanager.resource.cpu-vcores"]],
]);
export const PROPERTY_NAMES = [...PROPERTIES_BY_RESOURCE.values()].flat();
