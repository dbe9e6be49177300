// Follows the names that lead from a workload to its queue, and from there to flavors and nodes.
import { indexObjects, isNear, type KubeObject, mayShareNamespace } from "../../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { report } from "../../../model/fact.js";
import { memoized } from "../../../model/lists.js";
import { isSlip, nearest } from "../../../model/spelling.js";
import { listOf, quote } from "../../../model/wording.js";
import { holdsPlaceholder } from "../../../syntax/template.js";
import { type Node, stringAt } from "../../../value/node.js";
import { QUEUE_OBJECT, WORKLOAD_OBJECT } from "../topics.js";

/** What follows if an object of each kind is missing. */
const WITHOUT: Readonly<Record<string, string>> = {
  LocalQueue: "the workload is never admitted",
  ClusterQueue: "this queue admits nothing",
  ResourceFlavor: "the whole ClusterQueue is inactive",
  Queue: "Volcano refuses the workload or never schedules it",
};

/** Where a name is used. Only LocalQueues and PodGroups have a namespace. */
type Place = Pick<KubeObject, "at" | "namespace">;

type Lookup = (kind: string, name: Node | undefined, from: Place) => KubeObject | undefined;

export interface Directory {
  readonly all: (kind: string) => readonly KubeObject[];
  /** Undefined unless the name means exactly one object. */
  readonly find: Lookup;
  /** As `find`, and reports a name that is missing beside others of its kind. */
  readonly follow: Lookup;
}

function reportMissing(from: KubeObject, all: readonly KubeObject[], context: ResolveContext): void {
  const { kind, name, node: at } = from;
  const isBeside = (one: KubeObject): boolean =>
    (from.namespace !== undefined && one.namespace === from.namespace) || isNear(one, from) || isSlip(one.name, name);
  const known = all.filter(isBeside);
  const isOpen = known.some(({ node }) => holdsPlaceholder(stringAt(node, "metadata", "name") ?? "{{"));
  // Volcano makes these two queues by itself.
  if (!WITHOUT[kind] || isOpen || (kind === "Queue" && /^(default|root)$/.test(name))) return;
  const names = [...new Set(known.filter((one) => mayShareNamespace(one, from)).map((one) => one.name))];
  const namesake = all.find((one) => one.name === name);
  if (names.length === 0 && !namesake) return;
  const meant = nearest(name, names);
  const where = from.namespace ? `the namespace ${quote(from.namespace)}` : "the project";
  report(context, "k8s-unknown-queue", {
    at,
    message: `${where} has no ${kind} ${quote(name)}; unless it is made elsewhere, ${WITHOUT[kind]}`,
    related: namesake && [{ at: namesake.at, message: `this one is in ${quote(namesake.namespace ?? "")}` }],
    help: meant
      ? `did you mean ${quote(meant)}?`
      : `add that ${kind}${names.length > 0 ? `, or choose ${listOf(names.map(quote), "or")}` : " to the namespace"}`,
  });
}

export function openDirectory(context: ResolveContext): Directory {
  const all = memoized((kind: string) => context.facts(QUEUE_OBJECT).filter((object) => object.kind === kind));
  const index = memoized((kind: string) =>
    indexObjects(all(kind).map((one) => (isNamespaced(kind) ? one : { ...one, namespace: undefined }))),
  );
  const withWorkloads = new Set(context.facts(WORKLOAD_OBJECT).map(({ at }) => at.file));
  const lookUp =
    (reports: boolean): Lookup =>
    (kind, name, place) => {
      if (name?.kind !== "scalar" || !name.value || holdsPlaceholder(String(name.value))) return undefined;
      const namespace = isNamespaced(kind) ? place.namespace : undefined;
      const from = { kind, name: String(name.value), node: name, at: place.at, namespace };
      const found = index(kind).resolve(from, from.name);
      if (reports && found.length === 0) reportMissing(from, all(kind), context);
      const [one, rival] = found;
      // One in another workload's file may be part of a sample that stands by itself.
      const isOthers = one && one.at.file !== place.at.file && withWorkloads.has(one.at.file);
      const isOnly = one?.namespace === namespace && index(kind).byName.get(from.name)?.length === 1;
      return rival || (isOthers && !isOnly) ? undefined : one;
    };
  return { all, find: lookUp(false), follow: lookUp(true) };
}

function isNamespaced(kind: string): boolean {
  return kind === "LocalQueue" || kind === "PodGroup";
}
