// What the API server does with pods before a scheduler sees them: it validates them, fills in defaults and counts them.
import { isTinyMemory } from "../../carriers/kubernetes/amounts.js";
import { indexObjects, type KubeObject } from "../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import type { Constraints } from "../../model/constraints.js";
import type { Recorder } from "../../model/fact.js";
import type { Fact } from "../../model/topic.js";
import { plural, quote } from "../../model/wording.js";
import { merge } from "../../value/merge.js";
import { entriesOf, type Node, nodeAt } from "../../value/node.js";
import { mappingNode } from "./build.js";
import { haveRivalDefaults, policiesOver, readLimitRules, withDefaults } from "./namespace.js";
import { type AdmittedPods, mostPods, type PodSet } from "./pods.js";
import { chargeQuota } from "./quota.js";
import { recordFields } from "./schema.js";
import { amountsIn, measurePod, type PodSize } from "./size.js";
import { ADMITTED_PODS, CLUSTER_OBJECT, QUOTA_USE, UNREAD_LIMIT_RANGE } from "./topics.js";

export interface Admission extends AdmittedPods {
  /** With the selector and tolerations of its RuntimeClass. */
  readonly spec: Node;
  /** The LimitRanges are certain, so their defaults count on the nodes. Otherwise this is without them. */
  readonly placedSize: PodSize;
  readonly quotas: readonly KubeObject[];
  /** An error in one of these means that no pod is made. */
  readonly facts: Fact[];
  readonly notes: string[];
  /** Why no pod is made, where that is known without a rule. */
  readonly unusable: string | undefined;
  /** A RuntimeClass that it names, and that is not in the run. */
  readonly missingRuntime: string | undefined;
  /** Set if their queue is in the run and would admit them: the selectors and tolerations that it adds. */
  readonly queued?: Constraints;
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
    const limitRules = over.objects.filter(({ kind }) => kind === "LimitRange").flatMap(readLimitRules);
    const condition =
      over.condition ??
      (haveRivalDefaults(limitRules) ? "if the last of the namespace's differing defaults wins" : undefined) ??
      (unread && `unless the LimitRange in ${unread.at.file.path} changes that`);
    const stated = measurePod(spec);
    const size = withDefaults(stated, limitRules);
    const faulty = amountsIn(stated).find((amount) => amount.value === "refused" || isTinyMemory(amount));
    return {
      pods,
      spec,
      size,
      placedSize: condition ? stated : size,
      limitRules,
      condition,
      quotas: over.objects.filter(({ kind }) => kind === "ResourceQuota"),
      facts: [],
      notes: [],
      unusable: faulty && `its ${quote(faulty.name)} is unusable as it is written`,
      missingRuntime: runtime ? undefined : named,
    };
  };
}

function recordQuotas(together: readonly Admission[], recorder: Recorder): void {
  const inOrder = together.toSorted((a, b) => Number(b.pods.coordinator ?? 0) - Number(a.pods.coordinator ?? 0));
  for (const quota of new Set(together.flatMap(({ quotas }) => quotas))) {
    const charged = inOrder.filter(({ quotas }) => quotas.includes(quota));
    for (const use of chargeQuota(quota, charged)) {
      const fact = recorder.record(QUOTA_USE, use);
      const admission = charged.find((one) => one === use.admitted);
      const room = use.unstated.length > 0 ? 0 : (use.tightest?.room ?? Infinity);
      if (room === 0) admission?.facts.push(fact);
      else if (admission && room < mostPods(admission.pods))
        admission.notes.push(`ResourceQuota ${quote(quota.name)} admits ${plural(room, "pod")}`);
    }
  }
}

/** Records what the rules need to judge pod sets that run at the same time. */
export function recordAdmission(together: readonly Admission[], recorder: Recorder): Admission[] {
  const checked = together.map((admission) => {
    if (admission.pods.pending) return admission;
    const { facts, sound } = recordFields(admission.pods, recorder);
    admission.facts.push(...facts);
    if (sound && !admission.pods.refused) return admission;
    return { ...admission, unusable: admission.unusable ?? REFUSED };
  });
  const sound = checked.filter(({ unusable, pods }) => !unusable && !pods.pending);
  for (const admission of sound) admission.facts.push(recorder.record(ADMITTED_PODS, admission));
  recordQuotas(
    sound.filter(({ pods }) => mostPods(pods) > 0),
    recorder,
  );
  return checked;
}

export const REFUSED = "Kubernetes refuses its pods";
