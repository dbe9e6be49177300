// Takes each workload that names a queue through Kueue or Volcano, before the nodes are asked for room. It mirrors
// Kueue's flavor assigner, with nothing else running.
import { exceeds, formatQuantity, isExtended, readQuantities } from "../../../carriers/kubernetes/amounts.js";
import { isNear, type KubeObject, mayBePatch } from "../../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { type Constraints, obstacleTo } from "../../../model/constraints.js";
import { deviceKind } from "../../../model/devices.js";
import { report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { append } from "../../../model/lists.js";
import type { Span } from "../../../model/source.js";
import { listOf, plural, quote } from "../../../model/wording.js";
import { assemble } from "../../../syntax/edit.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { entryAt, itemsOf, type Node, nodeAt, numberAt } from "../../../value/node.js";
import { readConstraints, readTaints } from "../constraints.js";
import { type Admission, labelsIn, namespaceOf, type PodSet } from "../pods.js";
import { collectConstraints } from "../request.js";
import { POD_SLOTS, sumPod } from "../size.js";
import { type Directory, findQueue, openDirectory, type QueueChoice } from "./find.js";

/** Like pods that must be admitted at once. */
interface Ask {
  readonly admission: Admission;
  readonly count: number;
  /** What each pod takes. */
  readonly amounts: ReadonlyMap<string, { readonly value: number; readonly at: Span }>;
}

/** The most of a resource that a queue could give with nothing else running. */
interface Ceiling {
  readonly value: number;
  readonly at: Span;
  /** What the user would raise: "nominalQuota". */
  readonly setting: string;
  readonly note?: string;
  readonly condition?: string;
}

/** Why a queue never admits a workload. With a `condition`, that rests on an inference. */
interface Refusal extends Problem {
  readonly condition?: string;
}

function askOf(admission: Admission, count: number): Ask {
  const totals = [...sumPod(admission.placedSize, "requests")].filter(([, { value }]) => value > 0);
  const amounts = new Map<string, { value: number; at: Span }>(
    totals.map(([name, { value, largest }]) => [name, { value, at: largest.key }]),
  );
  return { admission, count, amounts: amounts.set(POD_SLOTS, { value: 1, at: admission.pods.at }) };
}

function findShortage(asks: readonly Ask[], name: string, ceiling: Ceiling, queue: KubeObject): Refusal | undefined {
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

function listGroups(queue: KubeObject | undefined): readonly Node[] {
  return itemsOf(nodeAt(queue?.node, "spec", "resourceGroups"));
}

function listFlavors(group: Node): readonly Node[] {
  return itemsOf(nodeAt(group, "flavors"));
}

function parentOf(member: KubeObject | undefined): string | undefined {
  return ["cohort", "cohortName", "parent", "parentName"].map((key) => textAt(member?.node, "spec", key)).find(Boolean);
}

/** The most of one resource of one flavor that a ClusterQueue could have, as Kueue's `potentialAvailable`. */
function findCeiling(queue: KubeObject, flavor: string, resource: string, { all }: Directory): Ceiling {
  const membersOf = (cohort: string): KubeObject[] =>
    [...all("ClusterQueue"), ...all("Cohort")].filter((one) => parentOf(one) === cohort);
  const findCohort = (name: string): KubeObject | undefined => all("Cohort").findLast((one) => one.name === name);
  const quotaOf = (member: KubeObject | undefined): Node | undefined =>
    listGroups(member)
      .flatMap(listFlavors)
      .flatMap((one) => (textAt(one, "name") === flavor ? itemsOf(nodeAt(one, "resources")) : []))
      .find((one) => textAt(one, "name") === resource);
  // An amount that cannot be read may be any.
  const amount = (member: KubeObject | undefined, key: string, otherwise = Infinity): number => {
    const value = readQuantities(quotaOf(member)).get(key)?.value ?? otherwise;
    return typeof value === "number" ? value : Number.MAX_SAFE_INTEGER;
  };
  const lent = (member: KubeObject, level: number): number =>
    Math.min(amount(member, "lendingLimit"), held(member, member.kind === "Cohort" && member.name, level));
  const held = (member: KubeObject | undefined, cohort: string | false, level: number): number => {
    const children = cohort && level < MOST_LEVELS ? membersOf(cohort) : [];
    return children.reduce((sum, child) => sum + lent(child, level + 1), amount(member, "nominalQuota", 0));
  };
  const available = (member: KubeObject | undefined, cohort: string | false, level: number): number => {
    const [own, parent] = [held(member, cohort, 0), parentOf(member)];
    if (!member || !parent) return own;
    const shared = level < MOST_LEVELS ? available(findCohort(parent), parent, level + 1) : Infinity;
    return Math.min(own + amount(member, "borrowingLimit"), own - lent(member, 0) + shared);
  };
  const [value, cohort] = [available(queue, false, 0), parentOf(queue)];
  const isCapped = value >= amount(queue, "nominalQuota", 0) + amount(queue, "borrowingLimit");
  const isAlone = cohort && !isCapped && membersOf(cohort).length === 1 && !findCohort(cohort);
  return {
    value: quotaOf(queue) ? value : Infinity,
    at: nodeAt(quotaOf(queue), "nominalQuota") ?? queue.at,
    setting: "nominalQuota",
    note: cohort && `the queue's own part; what it can borrow in the cohort ${quote(cohort)} is counted too`,
    condition: isAlone ? `unless the cohort ${quote(cohort)} has members that are not in the project` : undefined,
  };
}

/** Each with the block under it. A Configuration is mostly a text inside a ConfigMap or a chart's values. */
const RESOURCE_SETTINGS = /^( *)(excludeResourcePrefixes|transformations|quotaCheckStrategy):.*(\s*\n\1[ -].*)*/gm;

/** A flavor that a ClusterQueue offers, with its ResourceFlavor if the project has that. */
interface Flavor {
  readonly name: string;
  readonly object: KubeObject | undefined;
}

/** What Kueue writes into the pods that it admits to a flavor. */
function addedBy({ node }: KubeObject): Required<Constraints> {
  const [nodeSelector, tolerations] = ["nodeLabels", "tolerations"].map((key) => nodeAt(node, "spec", key));
  return readConstraints(assemble({ nodeSelector, tolerations }, node), false);
}

/** Only the flavor's own label keys count, as in `flavorSelector`. */
function obstacleIn({ object }: Flavor, { admission }: Ask): "selector" | "taint" | undefined {
  if (!object) return undefined;
  const { node } = object;
  const labels = labelsIn(assemble({ labels: nodeAt(node, "spec", "nodeLabels") }, node));
  const taints = readTaints(itemsOf(nodeAt(node, "spec", "nodeTaints")));
  const { selectors, tolerations } = collectConstraints(admission);
  const stated = selectors.map((terms) =>
    terms.map((term) => term.filter(({ key }) => labels.has(key) && !isPlaceholder(labels.get(key)))),
  );
  const constraints = { selectors: stated, tolerations: [...tolerations, ...addedBy(object).tolerations] };
  return obstacleTo(constraints, { labels, taints });
}

function listCovered(group: Node): string[] {
  return itemsOf(nodeAt(group, "coveredResources")).map((item) => textAt(item) ?? "");
}

/** Kueue's own Configuration can have it pass over a resource, or count it as another. */
function mayBePassedOver(name: string, context: ResolveContext): boolean {
  return context
    .search("kind: Configuration")
    .flatMap(({ path, text }) =>
      /\.ya?ml$/.test(path) ? (text.replace(/#.*/g, "").match(RESOURCE_SETTINGS) ?? []) : [],
    )
    .flatMap((setting) => setting.match(/[\w./-]{3,}/g) ?? [])
    .some((word) => word === "IgnoreUndeclared" || name.startsWith(word));
}

function* findUncovered(asks: readonly Ask[], queue: KubeObject, context: ResolveContext): Iterable<Refusal> {
  const covered = listGroups(queue).flatMap(listCovered);
  const asked = new Map(asks.flatMap(({ amounts }) => [...amounts]));
  const madeUp = covered.find((name) => isExtended(name) && !deviceKind(name) && !asked.has(name));
  for (const [name, { at }] of asked) {
    if (name === POD_SLOTS || covered.includes(name) || mayBePassedOver(name, context)) continue;
    const list = entryAt(listGroups(queue)[0], "coveredResources")?.key ?? queue.at;
    yield {
      at,
      message: `ClusterQueue ${quote(queue.name)} does not cover ${quote(name)}, so it never admits these pods`,
      related: [{ at: list, message: `it covers ${listOf(covered.map(quote)) || "nothing"}` }],
      help: `add ${quote(name)} to coveredResources, with a quota in each flavor, or do not ask for it`,
      condition: madeUp && `unless Kueue is set to count it as ${quote(madeUp)} or the like`,
    };
  }
}

function* findClosed({ node, name, at }: KubeObject): Iterable<Refusal> {
  if (nodeAt(node, "spec", "namespaceSelector")?.kind === "mapping") return;
  const message = `ClusterQueue ${quote(name)} has no namespaceSelector, so it admits nothing`;
  yield { at, message, help: 'add "namespaceSelector: {}" to its spec, which selects every namespace' };
}

function describeMismatch(ask: Ask, flavors: readonly Flavor[], queue: KubeObject): Refusal {
  const { pods } = ask.admission;
  const tainted = flavors.find((flavor) => obstacleIn(flavor, ask) === "taint");
  const why = tainted ? "the pods do not tolerate its nodeTaints" : "the pods do not select its nodeLabels";
  return {
    at: pods.at,
    message: `no flavor of ClusterQueue ${quote(queue.name)} takes the pods of ${quote(pods.name)}, so they are never admitted`,
    related: [{ at: ((tainted ?? flavors[0])?.object ?? queue).at, message: why }],
    help: tainted ? "add the toleration to the pods or the flavor" : "select the labels of a flavor",
    condition: tainted && pods.partial ? "unless settings that cannot be seen supply it" : undefined,
  };
}

/** What a ClusterQueue makes of a workload: why it never admits it, and what the flavors of each set of pods add. */
interface Assignment {
  readonly refusals: readonly Refusal[];
  readonly addedTo: (ask: Ask) => Constraints | undefined;
}

function assignFlavors(
  asks: readonly Ask[],
  queue: KubeObject,
  directory: Directory,
  context: ResolveContext,
): Assignment {
  const refusals = [...findClosed(queue), ...findUncovered(asks, queue, context)];
  const choices = new Map(asks.map((ask): [Ask, Flavor[][]] => [ask, []]));
  for (const group of listGroups(queue)) {
    const covered = listCovered(group);
    const flavors = listFlavors(group).map((one) => ({
      name: textAt(one, "name") ?? "",
      object: directory.find("ResourceFlavor", nodeAt(one, "name"), queue),
    }));
    const sumCeilings = (among: readonly Flavor[], name: string): Ceiling =>
      among
        .map((flavor) => findCeiling(queue, flavor.name, name, directory))
        .reduce((all, one) => ({ ...all, value: all.value + one.value }));
    const excess = (some: readonly Ask[], among: readonly Flavor[]): Refusal | undefined =>
      covered.map((name) => findShortage(some, name, sumCeilings(among, name), queue)).find(Boolean);
    const users = asks.filter(({ amounts }) => flavors.length > 0 && covered.some((name) => amounts.has(name)));
    // All the pods of one set get the same flavor, and different sets may get different ones.
    const open = users.map((ask) => {
      const matching = flavors.filter((flavor) => !obstacleIn(flavor, ask));
      const fitting = matching.filter((flavor) => !excess([ask], [flavor]));
      choices.get(ask)?.push(fitting);
      const own = matching.length === 0 ? describeMismatch(ask, flavors, queue) : excess([ask], matching.slice(0, 1));
      return { matching, refusal: fitting.length === 0 ? own : undefined };
    });
    const any = [...new Set(open.flatMap(({ matching }) => matching))];
    const isMatched = any.length > 0 && open.every(({ matching }) => matching.length > 0);
    const refusal = (isMatched ? excess(users, any) : undefined) ?? open.find((one) => one.refusal)?.refusal;
    if (refusal) refusals.push(refusal);
  }
  const addedTo = (ask: Ask): Constraints | undefined => {
    const groups = choices.get(ask) ?? [];
    if (hasChecks(queue) || groups.flat().some(({ object }) => !object)) return undefined;
    const added = groups.map((flavors) => flavors.flatMap(({ object }) => (object ? addedBy(object) : [])));
    const selectors = added.map((each) => each.flatMap((one) => one.selectors[0] ?? []));
    return { selectors, tolerations: added.flat().flatMap(({ tolerations }) => tolerations) };
  };
  return { refusals, addedTo };
}

/** An admission check may bring up nodes for a workload, or send it to another cluster. */
function hasChecks({ node }: KubeObject): boolean {
  return ["admissionChecks", "admissionChecksStrategy"].some((key) => nodeAt(node, "spec", key));
}

/** Follows each LocalQueue to its ClusterQueue, and that to its flavors and their nodes. */
export function checkQueues(context: ResolveContext): void {
  const { all, follow } = openDirectory(context);
  for (const local of all("LocalQueue")) follow("ClusterQueue", nodeAt(local.node, "spec", "clusterQueue"), local);
  const offered = all("ClusterQueue").flatMap((queue) => {
    const names = listGroups(queue)
      .flatMap(listFlavors)
      .map((one) => nodeAt(one, "name"));
    const flavors = names.flatMap((name) => follow("ResourceFlavor", name, queue) ?? []);
    return hasChecks(queue) ? [] : flavors;
  });
  for (const flavor of new Set(offered)) {
    const { pools, gaps } = context.near(flavor.at, "kubernetes", ["kubernetes"]);
    const { selectors } = addedBy(flavor);
    if (pools.length === 0 || gaps.length > 0 || pools.some(({ labels }) => !obstacleTo({ selectors }, { labels })))
      continue;
    report(context, "k8s-queue", {
      at: entryAt(flavor.node, "spec", "nodeLabels")?.key ?? flavor.at,
      severity: "warning",
      message: `none of the listed nodes has the labels of ResourceFlavor ${quote(flavor.name)}, so pods that are admitted to it stay Pending`,
      help: "give it labels that the nodes have, or list the nodes again while one of this flavor is running",
    });
  }
}

/** The pods of a set that a queue must admit at once. Kueue takes all that are asked for, and Volcano their minimum. */
function countAtOnce({ owner, least, replicas = 1 }: PodSet, { system, whole }: QueueChoice): number {
  if (!whole) return Math.min(1, replicas);
  if (system === "Volcano" || owner?.kind === "LeaderWorkerSet") return least ?? replicas;
  const fewest = Number(
    textAt(owner?.node, "metadata", "annotations", "kueue.x-k8s.io/job-min-parallelism") ?? replicas,
  );
  return Math.min(fewest || 1, replicas);
}

/** A resource that `capability` leaves out has no bound, nor has CPU or memory of 0. */
function exceedCapability(asks: readonly Ask[], queue: KubeObject): Refusal[] {
  const singly = asks.map((ask) => [{ ...ask, count: 1 }]);
  return [...readQuantities(nodeAt(queue.node, "spec", "capability")).values()].flatMap(({ name, value, at }) => {
    if (typeof value !== "number" || (value === 0 && /^(cpu|memory)$/.test(name))) return [];
    const ceiling = { value, at, setting: "capability" };
    return [asks, ...singly].map((some) => findShortage(some, name, ceiling, queue)).find(Boolean) ?? [];
  });
}

/** A workload's queue, with the LocalQueue or PodGroup that leads there. */
function followChoice(
  { kind, name }: QueueChoice,
  pods: PodSet,
  { follow, find }: Directory,
): Record<"first" | "queue", KubeObject | undefined> {
  const first = follow(kind, name, { at: pods.at, namespace: namespaceOf(pods) });
  if (!first || kind === "Queue") return { first, queue: first };
  const queue =
    kind === "PodGroup"
      ? follow("Queue", nodeAt(first.node, "spec", "queue"), first)
      : find("ClusterQueue", nodeAt(first.node, "spec", "clusterQueue"), first);
  return { first, queue };
}

/** What has to be so for a queue to judge some pods as they were read, if the files leave that open. */
function findCondition(pods: PodSet, first: KubeObject, queue: KubeObject, system: string): string | undefined {
  if ([pods, first, queue].some(({ at }) => mayBePatch(at.file))) return "unless what it patches changes that";
  if (system === "Volcano" && pods.request) return "if its PodGroup counts all of this";
  const isStated =
    first === queue ? queue.name !== "default" : first.namespace && first.namespace === namespaceOf(pods);
  return isStated || isNear(first, pods)
    ? undefined
    : `if the ${first.kind} ${quote(first.name)} of ${first.at.file.path} is meant`;
}

/** Reports the workloads that their queues would never admit, and gives the pods of the others what a queue adds. */
export function passQueues(admissions: readonly Admission[], context: ResolveContext): Map<Admission, Admission> {
  const directory = openDirectory(context);
  const workloads = new Map<object, { admission: Admission; choice: QueueChoice }[]>();
  for (const admission of admissions) {
    const { pods, unusable } = admission;
    const choice = pods.pending || pods.replicas === 0 || unusable ? undefined : findQueue(pods);
    if (choice) append(workloads, (choice.whole && pods.owner?.node) || pods, { admission, choice });
  }
  const passed = new Map<Admission, Admission>();
  for (const members of workloads.values()) {
    const [leader] = members;
    if (!leader) continue;
    const [choice, pods] = [leader.choice, leader.admission.pods];
    const { first, queue } = followChoice(choice, pods, directory);
    const minMember = numberAt(first?.node, "spec", "minMember");
    const asks = members.map(({ admission }) =>
      askOf(admission, minMember ? Math.min(minMember, pods.replicas ?? 1) : countAtOnce(admission.pods, choice)),
    );
    const assigned = queue && choice.system === "Kueue" ? assignFlavors(asks, queue, directory, context) : undefined;
    const doubt = first && queue && findCondition(pods, first, queue, choice.system);
    const refusals = assigned?.refusals ?? (queue ? exceedCapability(asks, queue) : []);
    for (const { condition = doubt, ...problem } of refusals) {
      const hedged = { ...problem, message: `${problem.message} (${condition})`, severity: "warning" } as const;
      report(context, "k8s-queue", condition ? hedged : problem);
    }
    for (const ask of asks) {
      const { admission, count } = ask;
      const isGang = choice.system === "Volcano" && (choice.whole || minMember !== undefined);
      passed.set(admission, {
        ...admission,
        pods: isGang ? { ...admission.pods, gang: true, least: count } : admission.pods,
        unusable: !doubt && refusals.some(({ condition }) => !condition) ? "its queue would never admit it" : undefined,
        queued: queue && refusals.length === 0 ? (assigned ? assigned.addedTo(ask) : {}) : undefined,
      });
    }
  }
  return passed;
}
