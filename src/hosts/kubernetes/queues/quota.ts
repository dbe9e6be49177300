// What the pods of one workload ask of a queue, and the most that the queue could ever give.
import { exceeds, formatQuantity, readQuantities } from "../../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import type { Problem } from "../../../model/finding.js";
import { append } from "../../../model/lists.js";
import type { Span } from "../../../model/source.js";
import { plural, quote } from "../../../model/wording.js";
import { itemsOf, type Node, nodeAt } from "../../../value/node.js";
import type { Admission } from "../pods.js";
import { POD_SLOTS, sumPod } from "../size.js";
import type { Directory } from "./directory.js";

/** Like pods that must be admitted at once. */
export interface Ask {
  readonly admission: Admission;
  readonly count: number;
  /** What each pod takes. */
  readonly amounts: ReadonlyMap<string, { readonly value: number; readonly at: Span }>;
}

/** The most of a resource that a queue could give with nothing else running. */
export interface Ceiling {
  readonly value: number;
  readonly at: Span;
  /** What the user would raise: "nominalQuota". */
  readonly setting: string;
  readonly note?: string;
  readonly condition?: string;
}

/** Why a queue never admits a workload. With a `condition`, that rests on an inference. */
export interface Refusal extends Problem {
  readonly condition?: string;
}

export function askOf(admission: Admission, count: number): Ask {
  const totals = [...sumPod(admission.placedSize, "requests")].filter(([, { value }]) => value > 0);
  const amounts = new Map<string, { value: number; at: Span }>(
    totals.map(([name, { value, largest }]) => [name, { value, at: largest.key }]),
  );
  return { admission, count, amounts: amounts.set(POD_SLOTS, { value: 1, at: admission.pods.at }) };
}

export function findShortage(
  asks: readonly Ask[],
  name: string,
  ceiling: Ceiling,
  queue: KubeObject,
): Refusal | undefined {
  const share = ({ count, amounts }: Ask): number => count * (amounts.get(name)?.value ?? 0);
  const parts = asks.filter((ask) => share(ask) > 0).sort((a, b) => share(b) - share(a));
  const total = parts.reduce((sum, ask) => sum + share(ask), 0);
  const [largest] = parts;
  if (!largest || !exceeds(total, ceiling.value)) return undefined;
  const { pods } = largest.admission;
  const count = parts.reduce((sum, ask) => sum + ask.count, 0);
  const [asked, most] = [total, ceiling.value].map((value) => formatQuantity(name, value));
  const who = quote((parts.length > 1 && pods.owner?.name) || pods.name);
  const sum = parts.map((ask) => `${ask.count} × ${formatQuantity(name, share(ask) / ask.count)}`).join(" + ");
  return {
    at: largest.amounts.get(name)?.at ?? pods.at,
    message: `${queue.kind} ${quote(queue.name)} can never admit ${who}: it needs ${asked} of ${quote(name)}${count > 1 ? " at once" : ""}, and can get at most ${most}`,
    label: count > 1 ? `${plural(count, "pod")} together: ${sum}` : undefined,
    related: [{ at: ceiling.at, message: ceiling.note ?? `the queue's ${ceiling.setting}` }],
    help: `raise the ${ceiling.setting} by ${formatQuantity(name, total - ceiling.value)}, or ask for ${count > 1 ? "fewer or smaller pods" : "less"}`,
    condition: ceiling.condition,
  };
}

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

/** Gives the most of one resource of one flavor that a ClusterQueue could have, as Kueue's `potentialAvailable`. */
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
