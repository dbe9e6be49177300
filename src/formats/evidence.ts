import { nearest } from "../model/spelling.js";
import { looksLikeTriplet } from "../model/triplet.js";
import { entriesOf, type Node, scalarValue } from "../value/node.js";

/*
 * Many tools have a key called `resources` or `requests`. These tests tell our blocks from theirs, so that a walk
 * leaves their files alone.
 */

/** Keys under `resources` in Compose, Azure Pipelines and SkyPilot files. */
const FOREIGN_RESOURCE =
  /^(reservations|repositories|pipelines|containers|accelerators|cloud|infra|use_spot|instance_type|disk_size|image_id)$/;
/** Of Snakemake and Nextflow, whose blocks otherwise look like ours. */
const WORKFLOW_RESOURCE = /^(mem_mi?b|disk_mi?b|runtime|tmpdir|slurm_\w+)$/;
const KUBERNETES_RESOURCE = /^(cpu|memory|storage|ephemeral-storage|[\w.-]+\/[\w.-]+)$/;
const KUBERNETES_QUANTITY = /^[\d.]+(m|[KMGT]i?)$/;

export function isTypicalName(name: string): boolean {
  return /^([gnt]pu|fpga|memory[-_ ]gb|cpu[-_ ]cores)$/i.test(name) || looksLikeTriplet(name);
}

export function isNumberLike(node: Node): boolean {
  const value = scalarValue(node);
  return (
    typeof value === "number" || (typeof value === "string" && /^[\d.,]{1,30}(e[-+]?\d+)? ?[a-z]{0,3}$/i.test(value))
  );
}

export function mayBeNumber(node: Node): boolean {
  return node.kind === "unknown" || isNumberLike(node);
}

/** Whether a value is written as one word or text, be it a placeholder. */
export function isLeaf(node: Node): boolean {
  return node.kind === "scalar" || node.kind === "unknown";
}

export function hasForeignResources(node: Node | undefined): boolean {
  const isForeign = (name: string): boolean => name === "limits" || name === "requests" || FOREIGN_RESOURCE.test(name);
  return entriesOf(node).some(({ name, value }) => typeof scalarValue(value) !== "number" && isForeign(name));
}

export function hasOtherToolsResources(node: Node | undefined): boolean {
  return entriesOf(node).some(({ name }) => FOREIGN_RESOURCE.test(name) || WORKFLOW_RESOURCE.test(name));
}

/** Whether a node is a map of resource names to amounts, right or wrong. */
export function isAmounts(node: Node | undefined): boolean {
  const entries = entriesOf(node);
  if (entries.length === 0 || hasForeignResources(node)) return false;
  if (entries.some(({ name, value }) => isTypicalName(name) && isLeaf(value))) return true;
  const quantities = entries.some(({ value }) => KUBERNETES_QUANTITY.test(String(scalarValue(value))));
  if (quantities && entries.every(({ name }) => KUBERNETES_RESOURCE.test(name))) return false;
  const numbers = entries.filter(({ value }) => mayBeNumber(value)).length;
  return numbers * 2 >= entries.length && entries.every(({ value }) => isLeaf(value));
}

/** Whether a key is one of ours, or a likely typo of one. */
export function isKnownKey(name: string, known: readonly string[]): boolean {
  return known.includes(name) || name.startsWith("x-") || nearest(name, known) !== undefined;
}

/** Root keys that mark a chart's values, a Compose file, a pipeline or a job description. */
export const FOREIGN_KEY =
  /^(apiVersion|kind|image|replicaCount|services?|steps|stages|jobs|trigger|run|setup|command|entrypoint|envs?|enabled|type|dependencies)$/;
