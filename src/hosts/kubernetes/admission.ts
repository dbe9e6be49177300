// What the API server does with pods before a scheduler sees them: it validates them, fills in defaults and counts them.
import { type Amount, isExtended, isTinyMemory } from "../../carriers/kubernetes/amounts.js";
import { folderOf, indexObjects, isNear, type KubeObject, placeOf } from "../../carriers/kubernetes/objects.js";
import { WORKLOADS } from "../../carriers/kubernetes/workloads.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import { type Recorder, report } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { append } from "../../model/lists.js";
import type { SourceFile } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { merge } from "../../value/merge.js";
import { entriesOf, type Node, nodeAt } from "../../value/node.js";
import { findExcess } from "../container/excess.js";
import { ON_ONE_MACHINE } from "../container/topics.js";
import { mappingNode } from "./build.js";
import { addDefaults, findBreaches, haveRivalDefaults, readLimitRules } from "./limit-range.js";
import { type Admission, mostPods, namespaceOf, type PodSet } from "./pods.js";
import { chargeQuota } from "./quota.js";
import { recordFields } from "./schema.js";
import { amountsIn, asAmount, containerTotals, describeAmounts, measurePod, sumPod } from "./size.js";
import { CLUSTER_OBJECT, UNREAD_LIMIT_RANGE } from "./topics.js";

export const REFUSED = "Kubernetes refuses its pods";

/** Where a name repeats, the objects in the pods' own file count, or else those in their folder. */
function nearestOfEach(candidates: readonly KubeObject[], file: SourceFile): KubeObject[][] {
  const byName = new Map<string, KubeObject[]>();
  for (const object of candidates) append(byName, `${object.kind}/${object.name}`, object);
  return Array.from(byName.values(), (all) => {
    const inFile = all.filter(({ at }) => placeOf(at.file) === placeOf(file));
    const beside = all.filter(({ at }) => folderOf(at.file) === folderOf(file));
    return [inFile, beside].find(({ length }) => length > 0) ?? all;
  });
}

/**
 * A policy surely applies if it names the pods' namespace, or if neither names one and they share a folder. Where
 * `kubectl` or Kustomize supplies a namespace, one in a folder nearby may apply, unless there are several to choose from.
 */
function policiesOver(pods: PodSet, all: readonly KubeObject[]): Pick<Admission, "policies" | "condition"> {
  const namespace = namespaceOf(pods);
  const folder = folderOf(pods.at.file);
  const isSure = (object: KubeObject): boolean =>
    object.namespace === namespace && (namespace !== undefined || folderOf(object.at.file) === folder);
  const open = all.filter((object) => !isSure(object) && (namespace === undefined || object.namespace === undefined));
  const beside = open.filter(({ at }) => folderOf(at.file) === folder);
  const sure = all.filter(isSure);
  // Where the pods have policies of their own, those of other folders are other teams'.
  const near = open.filter((object) => isNear(object, pods));
  const likely = beside.length + sure.length > 0 ? beside : near;
  const places = new Set(likely.map((object) => object.namespace ?? folderOf(object.at.file)));
  const possible = places.size === 1 ? likely : [];
  const groups = nearestOfEach([...sure, ...possible], pods.at.file);
  const objects = groups.flatMap((group) => group.slice(0, 1));
  const doubtful = objects.find((object) => !isSure(object));
  const rival = groups.find(({ length }) => length > 1)?.[0];
  const condition = doubtful
    ? `if the pods are in the namespace of ${doubtful.kind} ${quote(doubtful.name)}`
    : rival && `if the ${rival.kind} ${quote(rival.name)} of ${rival.at.file.path} is the one in force`;
  return { policies: objects, condition };
}

/** A RuntimeClass adds to a pod's selector and tolerations, and gives it its overhead. */
function withRuntime(spec: Node, { node }: KubeObject): Node {
  const added = mappingNode(
    { overhead: nodeAt(node, "overhead", "podFixed") },
    spec,
    entriesOf(nodeAt(node, "scheduling")),
  );
  return merge(spec, added, { lists: () => "append", nulls: "ignore" }) ?? spec;
}

/** Returns a function that gives pods what their namespace and their runtime add. It records nothing. */
export function admitter(context: ResolveContext): (pods: PodSet) => Admission {
  const objects = context.facts(CLUSTER_OBJECT);
  const policies = objects.filter(({ kind }) => kind === "LimitRange" || kind === "ResourceQuota");
  const runtimes = indexObjects(objects.filter(({ kind }) => kind === "RuntimeClass"));
  const [unread] = context.facts(UNREAD_LIMIT_RANGE);
  return (pods) => {
    const named = pods.pending ? undefined : textAt(pods.spec, "runtimeClassName") || undefined;
    const [runtime] = (named && (pods.owner ? runtimes.resolve(pods.owner, named) : runtimes.byName.get(named))) || [];
    const spec = runtime ? withRuntime(pods.spec, runtime) : pods.spec;
    const over = policiesOver(pods, pods.pending ? [] : policies);
    const limitRules = readLimitRules(over.policies);
    const condition =
      over.condition ??
      (haveRivalDefaults(limitRules) ? "if the last of the namespace's differing defaults wins" : undefined) ??
      (unread && `unless the LimitRange in ${unread.at.file.path} changes that`);
    const stated = measurePod(spec);
    const size = addDefaults(stated, limitRules);
    const faulty = amountsIn(stated).find((amount) => amount.value === "refused" || isTinyMemory(amount));
    return {
      pods,
      spec,
      size,
      placedSize: condition ? stated : size,
      policies: over.policies,
      condition,
      facts: [],
      notes: [],
      unusable: faulty && `its ${quote(faulty.name)} is unusable as it is written`,
      missingRuntime: runtime ? undefined : named,
    };
  };
}

/** Hugepages need CPU or memory beside them. A workload's template is validated without the namespace's defaults. */
function* findLonePages({ pods: { owner }, size: { own, containers } }: Admission): Iterable<Problem> {
  const isTemplate = owner !== undefined && owner.kind !== "Pod" && WORKLOADS.has(owner.kind);
  const counts = (amount: Amount | undefined): boolean => amount !== undefined && !(isTemplate && amount.defaultAt);
  for (const { requests } of [own, ...containers]) {
    const pages = [...requests.values()].find(({ name }) => name.startsWith("hugepages-"));
    if (!pages || counts(requests.get("cpu")) || counts(requests.get("memory"))) continue;
    const message = "hugepages are asked for without CPU or memory, so Kubernetes refuses the pod";
    yield { at: pages.key, message, help: "add a request for cpu or memory" };
  }
}

/** A pod's own amounts bound what its containers request together, and the limit of each. */
function* findContainerExcess({ size: { own, containers }, condition }: Admission): Iterable<Problem> {
  const totals = containerTotals(containers, "requests");
  for (const [name, request] of own.requests) {
    if (isExtended(name) || name === "ephemeral-storage") {
      const message = `a pod cannot ask for ${quote(name)} as a whole, so Kubernetes refuses it`;
      yield { at: request.key, message, help: "move it to a container's resources" };
      continue;
    }
    const compare = (inside: Amount | undefined, setting: string, bound: Amount | undefined): Problem[] => {
      const limits = describeAmounts(bound ? [bound] : [], "");
      return findExcess(describeAmounts(inside ? [inside] : [], setting), { kind: "pod", has: "the pod has", limits });
    };
    const [total, limit] = [totals.get(name), own.limits.get(name)];
    const [problem] = [
      ...[request, limit].flatMap((bound) => compare(total && asAmount(total), "the containers' request", bound)),
      ...containers.flatMap((one) => (one.role === "main" ? compare(one.limits.get(name), "this limit", limit) : [])),
    ];
    const isDefault = containers.some((one) => one.requests.get(name)?.defaultAt ?? one.limits.get(name)?.defaultAt);
    const message = `${problem?.message}${isDefault ? " (with the namespace's defaults)" : ""}, so Kubernetes refuses it`;
    if (problem) yield { ...problem, message, severity: isDefault && condition ? "warning" : undefined };
  }
}

/** Reports what the API server refuses in pod sets that run at the same time. */
export function checkAdmission(together: readonly Admission[], recorder: Recorder): Admission[] {
  const checked = together.map((admission) => {
    if (admission.pods.pending) return admission;
    const { facts, sound } = recordFields(admission.pods, recorder);
    admission.facts.push(...facts);
    return sound && !admission.pods.refused ? admission : { ...admission, unusable: admission.unusable ?? REFUSED };
  });
  const sound = checked.filter(({ unusable, pods }) => !unusable && !pods.pending);
  for (const admission of sound) {
    const { facts, size } = admission;
    for (const problem of [...findLonePages(admission), ...findContainerExcess(admission)])
      facts.push(report(recorder, "k8s-pod-resources", problem));
    for (const problem of findBreaches(admission)) facts.push(report(recorder, "k8s-limit-range", problem));
    for (const totals of [sumPod(size, "requests"), sumPod(size, "limits")])
      recorder.record(ON_ONE_MACHINE, describeAmounts(Array.from(totals.values(), asAmount), "it"));
  }
  const inOrder = sound
    .filter(({ pods }) => mostPods(pods) > 0)
    .sort((a, b) => Number(b.pods.coordinator ?? 0) - Number(a.pods.coordinator ?? 0));
  for (const quota of new Set(inOrder.flatMap(({ policies }) => policies))) {
    const charged = inOrder.filter(({ policies }) => policies.includes(quota));
    if (quota.kind === "ResourceQuota") chargeQuota(quota, charged, recorder);
  }
  return checked;
}
