// Whether a ClusterQueue could ever admit a workload. It mirrors Kueue's flavor assigner, with nothing else running.
import { isExtended } from "../../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { type Constraints, obstacleTo } from "../../../model/constraints.js";
import { deviceKind } from "../../../model/devices.js";
import { report } from "../../../model/fact.js";
import { listOf, quote } from "../../../model/wording.js";
import { entryAt, itemsOf, type Node, nodeAt } from "../../../value/node.js";
import { mappingNode } from "../build.js";
import { readConstraints, readLabelsAndTaints } from "../constraints.js";
import { labelsIn } from "../pods.js";
import { collectConstraints } from "../request.js";
import { POD_SLOTS } from "../size.js";
import { type Directory, openDirectory } from "./directory.js";
import { type Ask, type Ceiling, ceilings, findShortage, listFlavors, listGroups, type Refusal } from "./quota.js";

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
  return readConstraints(mappingNode({ nodeSelector, tolerations }, node), false);
}

/** Only the flavor's own label keys count, as in `flavorSelector`. */
function obstacleIn({ object }: Flavor, { admission }: Ask): "selector" | "taint" | undefined {
  if (!object) return undefined;
  const { node, name } = object;
  const labels = labelsIn(mappingNode({ labels: nodeAt(node, "spec", "nodeLabels") }, node));
  const spec = mappingNode({ taints: nodeAt(node, "spec", "nodeTaints") }, node);
  const { taints } = readLabelsAndTaints(name, mappingNode({ spec }, node));
  const { selectors, tolerations } = collectConstraints(admission);
  const stated = selectors.map((terms) => terms.map((term) => term.filter(({ key }) => labels.has(key))));
  return obstacleTo(
    { selectors: stated, tolerations: [...tolerations, ...addedBy(object).tolerations] },
    { labels, taints },
  );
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

/** What a ClusterQueue makes of a workload: why it never admits it, and the flavors that each set of pods may get. */
interface Assignment {
  readonly refusals: readonly Refusal[];
  readonly addedTo: (ask: Ask) => Constraints | undefined;
}

export function assigner(
  directory: Directory,
  context: ResolveContext,
): (asks: readonly Ask[], queue: KubeObject) => Assignment {
  const ceilingOf = ceilings(directory);
  return (asks, queue) => {
    const refusals = [...findClosed(queue), ...findUncovered(asks, queue, context)];
    const choices = new Map(asks.map((ask): [Ask, Flavor[][]] => [ask, []]));
    for (const group of listGroups(queue)) {
      const covered = listCovered(group);
      const flavors = listFlavors(group).map((one) => ({
        name: textAt(one, "name") ?? "",
        object: directory.find("ResourceFlavor", nodeAt(one, "name"), queue),
      }));
      const excess = (some: readonly Ask[], among: readonly Flavor[]): Refusal | undefined =>
        covered
          .map((name) => {
            const each = among.map((flavor) => ceilingOf(queue, flavor.name, name));
            const sum = each.reduce((all: Ceiling, one) => ({ ...all, value: all.value + one.value }));
            return findShortage(some, name, sum, queue);
          })
          .find(Boolean);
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
      const together =
        any.length > 0 && open.every(({ matching }) => matching.length > 0) ? excess(users, any) : undefined;
      const refusal = together ?? open.find((one) => one.refusal)?.refusal;
      if (refusal) refusals.push(refusal);
    }
    const addedTo = (ask: Ask): Constraints | undefined => {
      const groups = choices.get(ask) ?? [];
      if (hasChecks(queue) || groups.flat().some(({ object }) => !object)) return undefined;
      const added = groups.map((flavors) => flavors.flatMap(({ object }) => (object ? addedBy(object) : [])));
      return {
        selectors: added.map((each) => each.flatMap(({ selectors }) => selectors[0] ?? [])),
        tolerations: added.flat().flatMap(({ tolerations }) => tolerations),
      };
    };
    return { refusals, addedTo };
  };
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
