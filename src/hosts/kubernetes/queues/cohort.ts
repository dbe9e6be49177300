// The quotas of ClusterQueues and Cohorts, and how much one can borrow. It mirrors Kueue's `potentialAvailable`.
import { readQuantities } from "../../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { append } from "../../../model/lists.js";
import { quote } from "../../../model/wording.js";
import { itemsOf, type Node, nodeAt } from "../../../value/node.js";
import type { Ceiling } from "./demand.js";
import type { Directory } from "./directory.js";

/** Kueue refuses a cycle of cohorts, and no real tree is this deep. */
const MOST_LEVELS = 8;

export function listGroups(queue: KubeObject | undefined): readonly Node[] {
  return itemsOf(nodeAt(queue?.node, "spec", "resourceGroups"));
}

export function listFlavors(group: Node): readonly Node[] {
  return itemsOf(nodeAt(group, "flavors"));
}

function parentOf(member: KubeObject | undefined): string | undefined {
  return ["cohort", "cohortName", "parent", "parentName"].map((key) => textAt(member?.node, "spec", key)).find(Boolean);
}

/** Returns a function that gives the most of one resource of one flavor that a ClusterQueue could ever have. */
export function ceilings({ all }: Directory): (queue: KubeObject, flavor: string, resource: string) => Ceiling {
  const members = new Map<string | undefined, KubeObject[]>();
  for (const member of [...all("ClusterQueue"), ...all("Cohort")]) append(members, parentOf(member), member);
  const cohorts = new Map(all("Cohort").map((cohort) => [cohort.name, cohort]));
  return (queue, flavor, resource) => {
    const quotaOf = (member: KubeObject | undefined): Node | undefined =>
      listGroups(member)
        .flatMap(listFlavors)
        .flatMap((one) => (textAt(one, "name") === flavor ? itemsOf(nodeAt(one, "resources")) : []))
        .find((one) => textAt(one, "name") === resource);
    // An amount that cannot be read may be any.
    const amount = (member: KubeObject | undefined, key: string, otherwise: number): number => {
      const value = readQuantities(quotaOf(member)).get(key)?.value ?? otherwise;
      return typeof value === "number" ? value : Number.MAX_SAFE_INTEGER;
    };
    const lent = (member: KubeObject, level: number): number =>
      Math.min(amount(member, "lendingLimit", Infinity), held(member, member.kind === "Cohort" && member.name, level));
    const held = (member: KubeObject | undefined, cohort: string | false, level: number): number =>
      (cohort && level < MOST_LEVELS ? (members.get(cohort) ?? []) : []).reduce(
        (sum, child) => sum + lent(child, level + 1),
        amount(member, "nominalQuota", 0),
      );
    const available = (member: KubeObject | undefined, cohort: string | false, level: number): number => {
      const [own, parent] = [held(member, cohort, 0), parentOf(member)];
      if (!member || !parent) return own;
      const shared = level < MOST_LEVELS ? available(cohorts.get(parent), parent, level + 1) : Infinity;
      return Math.min(own + amount(member, "borrowingLimit", Infinity), own - lent(member, 0) + shared);
    };
    const [value, cohort] = [available(queue, false, 0), parentOf(queue)];
    const isCapped = value >= amount(queue, "nominalQuota", 0) + amount(queue, "borrowingLimit", Infinity);
    const isAlone = cohort && !isCapped && members.get(cohort)?.length === 1 && !cohorts.has(cohort);
    return {
      value: quotaOf(queue) ? value : Infinity,
      at: nodeAt(quotaOf(queue), "nominalQuota") ?? queue.at,
      setting: "nominalQuota",
      note: cohort && `the queue's own part; what it can borrow in the cohort ${quote(cohort)} is counted too`,
      condition: isAlone ? `unless the cohort ${quote(cohort)} has members that are not in the project` : undefined,
    };
  };
}
