// The one way from a manifest or a chart's values to the engine that claims it, and the objects that are nobody's.
import { describeRendering } from "../../carriers/helm/detect.js";
import type { HelmValues, Unreadable } from "../../carriers/input.js";
import { allAmounts, readAmounts } from "../../carriers/kubernetes/amounts.js";
import {
  containersOf,
  duplicatesIn,
  isInGroup,
  isUnrendered,
  type KubeObject,
  type Manifest,
} from "../../carriers/kubernetes/objects.js";
import { WORKLOADS } from "../../carriers/kubernetes/workloads.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { hasHole } from "../../carriers/templates/unknowns.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { deviceKind } from "../../model/devices.js";
import { GAP, report } from "../../model/fact.js";
import { replaceWith } from "../../model/finding.js";
import { spanOf, textOf } from "../../model/source.js";
import { fold } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { isTemplate, TEMPLATE_REASON } from "../../syntax/template.js";
import { nodeAt, stringAt } from "../../value/node.js";
import { type ChartReader, NODES, type ObjectReader, type Workers } from "./claims.js";
import { CLUSTER_KINDS, findMeantKind, type Groups, QUEUE_KINDS, RESIZER_KINDS } from "./detect.js";
import { isLive, type PodSet, podSetsIn } from "./pods.js";
import { findQueue } from "./queues/find.js";
import { checkSizes } from "./sizes-anywhere.js";
import { CLUSTER_OBJECT, QUEUE_OBJECT, RESIZER, UNREAD_LIMIT_RANGE, WORKLOAD_OBJECT } from "./topics.js";

const VALUES_KIND = "helm-values";

interface Reading<Input> {
  readonly read: (input: Input, context: ReadContext) => Outcome | Promise<Outcome>;
  readonly readUnreadable: (why: Unreadable, context: ReadContext) => Outcome;
}

/** A file that is not read leaves a gap, so that no job is blamed for the workers that it may hold. */
function giveUp(outcome: NonNullable<Outcome>, workers: Workers | undefined, context: ReadContext): Outcome {
  const chart = /\{\{[^}]*\.Values/.test(context.file.text) && /^(.*?)\/?\btemplates\//.exec(context.file.path);
  if (chart && "skipped" in outcome) outcome = { skipped: describeRendering(chart[1] ?? "", []) };
  return workers ? leaveGap(outcome, workers, context) : outcome;
}

async function ownedBy({ owns }: ObjectReader, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const verdicts = await Promise.all(objects.map(async (object) => owns(object)));
  return objects.filter((_, index) => verdicts[index]);
}

export function objectReading(reader: ObjectReader, workers: Workers | undefined): Reading<Manifest> {
  const {
    kind,
    printed,
    ownsText = () => true,
    addsToOwner = () => false,
    takesTemplate = ({ node }) => !hasHole(node),
  } = reader;
  return {
    async read({ objects, owned, duplicates, masked = [] }, context) {
      const inOrder = [...objects, ...owned.filter(addsToOwner)].sort((a, b) => a.node.start - b.node.start);
      const [written, templates] = [await ownedBy(reader, inOrder), await ownedBy(reader, printed ? [] : masked)];
      const plain = written.filter(({ node }) => printed ?? !isUnrendered(node));
      const count = plain.length + templates.length;
      // Where only the masked text parses, what makes an object ours may be in one of its holes.
      const isHidden = count === 0 && objects.length === 0 && masked.length > 0 && ownsText(context.file.text);
      if (isHidden || count < written.length || !templates.every(takesTemplate))
        return giveUp({ skipped: TEMPLATE_REASON }, workers, context);
      if (count === 0) return undefined;
      const spans = plain.map(({ node }) => node);
      context.record(DUPLICATE_KEYS, duplicatesIn(spans, duplicates));
      for (const object of [...plain, ...templates]) await reader.read(object, context);
      // An engine checks its own objects, and those beside them are nobody's.
      const own = new Set(written);
      for (const object of printed ? [] : objects)
        if (!own.has(object) && !isLive(object)) checkSizes(object.node, context);
      return { kind };
    },
    readUnreadable(why, context) {
      if (!ownsText(context.file.text)) return undefined;
      return giveUp("fault" in why ? refuse(why.fault, kind, context) : why, workers, context);
    },
  };
}

export function chartReading(chart: ChartReader, workers: Workers | undefined): Reading<HelmValues> {
  return {
    async read({ document, duplicates }, context) {
      const { file } = context;
      const values = chart.findValues(document, context);
      if (!values) return undefined;
      const foreign = chart.describeForeign?.(values);
      if (foreign) {
        const reason = `${file.path} is for a chart that is not known`;
        if (workers) context.record(GAP, { ...workers, at: values, reason });
        return { skipped: `it holds ${foreign}; render it and pipe the text in` };
      }
      // A template may add workers. A chart that stands for no fixed workers is checked for what it does state.
      if (workers && isTemplate(file)) return leaveGap({ skipped: TEMPLATE_REASON }, workers, context);
      context.record(DUPLICATE_KEYS, duplicates);
      await chart.read(values, context);
      checkSizes(document, context);
      return { kind: VALUES_KIND };
    },
    readUnreadable(why, context) {
      if (!("fault" in why) || !chart.ownsText?.(context.file)) return undefined;
      return giveUp(refuse(why.fault, VALUES_KIND, context), workers, context);
    },
  };
}

/** Notes the objects that bear on other files' pods. No engine may claim them, so their sizes are checked here. */
export const bystanders: Reading<Manifest> = {
  read({ objects, masked = [] }, context) {
    let outcome: Outcome;
    for (const object of objects.length > 0 ? objects : masked) {
      const { kind, node, at } = object;
      const target = stringAt(node, "spec", "scaleTargetRef", "name");
      const isRendered = objects.length > 0 && !isUnrendered(node);
      if (objects.length > 0 && RESIZER_KINDS.includes(kind) && target)
        context.record(RESIZER, { ...object, name: target });
      if (isRendered && !isLive(object) && checkSizes(node, context)) outcome = { kind: "kubernetes" };
      if (!isRendered && kind === "LimitRange") context.record(UNREAD_LIMIT_RANGE, { at });
      if (isRendered && WORKLOADS.has(kind)) context.record(WORKLOAD_OBJECT, object);
      if (!isRendered || !CLUSTER_KINDS.includes(kind)) continue;
      context.record(CLUSTER_OBJECT, object);
      if (!context.walked || kind === "LimitRange" || kind === "ResourceQuota") outcome = { kind: "kubernetes" };
    }
    return outcome;
  },
  readUnreadable(_, context) {
    if (/^kind:[ \t]*["']?LimitRange\b/m.test(context.file.text))
      context.record(UNREAD_LIMIT_RANGE, { at: spanOf(context.file, 0) });
    return undefined;
  },
};

const BUILT_IN_VERSION = /^((apps|batch|autoscaling|node\.k8s\.io|keda\.sh)\/)?v\d\w*$/;
/** A workload that holds none of these, nor an engine's word, is none of ours, however its kind is spelt. */
const CLUSTER_WORDS = /allocatable|limitrange|resourcequota/i;

/** An object whose kind is misspelt reaches no engine's reader, so it is caught here. */
export function kindReading(groups: Groups, words: RegExp): Pick<Reading<Manifest>, "read"> {
  const check = ({ kind, name, node }: KubeObject, context: ReadContext): boolean => {
    const [version = "", at] = [stringAt(node, "apiVersion"), nodeAt(node, "kind")];
    const group = groups.get(version.replace(/\/.*/, ""));
    const isOurs =
      group ?? (BUILT_IN_VERSION.test(version) && [CLUSTER_WORDS, words].some((one) => one.test(textOf(node))));
    const meant = isOurs && findMeantKind(kind, group?.kinds);
    if (!meant || !at) return false;
    const [message, help] = [
      `${version} has no kind ${quote(kind)}, so the object is refused`,
      `write ${quote(meant)}`,
    ];
    const fix = replaceWith(at, textOf(at).replace(kind, meant), help, fold(meant) === fold(kind) ? "safe" : "unsafe");
    report(context, "k8s-field-value", { at, message, help, fix });
    const workers = meant === "Node" ? NODES : group?.workers;
    if (workers) context.record(GAP, { ...workers, at, reason: `the kind of ${quote(name)} is misspelt` });
    return true;
  };
  return {
    read: ({ objects }, context) =>
      objects.filter((one) => check(one, context))[0] ? { kind: "kubernetes" } : undefined,
  };
}

function asksForAccelerator({ spec }: PodSet): boolean {
  return containersOf(spec)
    .flatMap((container) => allAmounts(readAmounts(nodeAt(container, "resources"))))
    .some(({ name, value }) => value !== 0 && (deviceKind(name) ?? /^nvidia\.com\/|\/v?gpu|^gpu\./.test(name)));
}

/** Whether a workload asks for an accelerator or names a queue. */
export function isRequest(object: KubeObject): boolean {
  return !isLive(object) && podSetsIn(object).some((pods) => asksForAccelerator(pods) || findQueue(pods));
}

function isQueueObject(object: KubeObject): boolean {
  return Object.entries(QUEUE_KINDS).some(([group, kinds]) => isInGroup(object, group) && kinds.includes(object.kind));
}

export const queuesAndRequests: ObjectReader = {
  kind: "kubernetes",
  owns: (object) => isQueueObject(object) || isRequest(object),
  ownsText: (text) => /^[^#\n]*(kueue\.x-k8s\.io\/|volcano\.sh\/|\/gpu["']?: *["']?[1-9])/m.test(text),
  read: (object, context) => void context.record(isQueueObject(object) ? QUEUE_OBJECT : WORKLOAD_OBJECT, object),
};
