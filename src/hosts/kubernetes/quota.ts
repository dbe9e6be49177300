// ResourceQuotas, and what pods take of them.
import {
  type Amount,
  formatQuantity,
  inThousandths,
  isExtended,
  isStandard,
  readQuantities,
} from "../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import { type Recorder, report } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import type { Span } from "../../model/source.js";
import { clip, listOf, plural, quote } from "../../model/wording.js";
import { itemsOf, nodeAt, scalarValue } from "../../value/node.js";
import { nameSetting, underCondition } from "./limit-range.js";
import { type Admission, mostPods, type PodSet } from "./pods.js";
import { amountsIn, type Side, sumPod } from "./size.js";

/** One of a quota's hard limits, and what one pod takes of it. */
interface QuotaLine {
  readonly hard: Amount;
  /** Undefined for a number of pods. */
  readonly measure: { readonly side: Side; readonly name: string } | undefined;
  readonly perPod: number;
  /** Where the largest part of that is written. */
  readonly at: Span;
}

/** A line, with what the pods that start earlier leave of it. */
interface Remainder extends QuotaLine {
  readonly left: number;
  /** The pods that this admits. */
  readonly room: number;
}

const MOST_NAMED = 20;

function isInScope(name: string, operator: string, values: readonly unknown[], { pods, size }: Admission): boolean {
  const terminating = nodeAt(pods.spec, "activeDeadlineSeconds") !== undefined;
  const bestEffort = !amountsIn(size).some((amount) => /^(cpu|memory)$/.test(amount.name) && amount.value !== 0);
  const priority = textAt(pods.spec, "priorityClassName");
  if (name.endsWith("Terminating")) return terminating === (name === "Terminating");
  if (name.endsWith("BestEffort")) return bestEffort === (name === "BestEffort");
  if (name !== "PriorityClass") return false;
  if (operator.endsWith("In")) return values.includes(priority) === (operator === "In");
  return (priority !== undefined) === (operator === "Exists");
}

function covers({ node }: KubeObject, admitted: Admission): boolean {
  const plain = itemsOf(nodeAt(node, "spec", "scopes")).map((scope) => String(scalarValue(scope)));
  return (
    plain.every((name) => isInScope(name, "Exists", [], admitted)) &&
    itemsOf(nodeAt(node, "spec", "scopeSelector", "matchExpressions")).every((each) => {
      const values = itemsOf(nodeAt(each, "values")).map(scalarValue);
      return isInScope(textAt(each, "scopeName") ?? "", textAt(each, "operator") ?? "", values, admitted);
    })
  );
}

/** A device counts only under `requests.`, and hugepages not under `limits.`. */
function parseMeasure(key: string): QuotaLine["measure"] {
  const [, side, name = ""] = /^(?:(requests|limits)\.)?(.*)$/s.exec(key) ?? [];
  if (side === "limits") return /^(cpu|memory|ephemeral-storage)$/.test(name) ? { side, name } : undefined;
  return isStandard(name) || (side && isExtended(name)) ? { side: "requests", name } : undefined;
}

function readQuotaLines(quota: KubeObject, { pods, size }: Admission): QuotaLine[] {
  const totals = { requests: sumPod(size, "requests"), limits: sumPod(size, "limits") };
  return [...readQuantities(nodeAt(quota.node, "spec", "hard")).values()].flatMap((hard): QuotaLine | [] => {
    if (/^(count\/)?pods$/.test(hard.name)) return { hard, measure: undefined, perPod: 1, at: pods.at };
    const measure = parseMeasure(hard.name);
    const total = measure && totals[measure.side].get(measure.name);
    return measure ? { hard, measure, perPod: total?.value ?? 0, at: total?.largest.at ?? pods.at } : [];
  });
}

/** `used` is in thousandths. */
function leaveRoom(line: QuotaLine, used: number): Remainder {
  const left = Math.max(0, inThousandths(Number(line.hard.value)) - used);
  return { ...line, left: left / 1000, room: Math.floor(left / inThousandths(line.perPod) + 1e-9) };
}

function spellAmount({ measure, hard }: QuotaLine, value: number): string {
  return `${formatQuantity(measure?.name ?? "pods", value)} of ${clip(hard.name)}`;
}

function spellRoom(room: number, asked: number): string {
  return room === 0 ? "no pod" : `only ${room} of the ${plural(asked, "pod")}`;
}

/** Under a quota on CPU or memory, every container must state its own, unless the pod does so as a whole. */
function findUnstated(lines: readonly QuotaLine[], admission: Admission, title: string): Problem | undefined {
  const { pods, size } = admission;
  const unstated = lines.flatMap(({ hard, measure: { side, name = "" } = {} }) => {
    const container = side && /^(cpu|memory)$/.test(name) && size.containers.find((one) => !one[side].has(name));
    return container ? { hard, container, setting: nameSetting(admission, container, side, name) } : [];
  });
  const [first] = unstated;
  if (!first || size.own.requests.size > 0) return undefined;
  const keys = listOf(unstated.map(({ hard }) => hard.name));
  return {
    at: first.container.at,
    message: `${title} counts ${keys}, which a container leaves out, so Kubernetes refuses the pods of ${quote(pods.name)}`,
    related: [{ at: first.hard.key, message: "the quota" }],
    help: `set ${listOf([...new Set(unstated.map(({ setting }) => setting))])}, or give the namespace a LimitRange with defaults`,
  };
}

/** `earlier` have been admitted. Those of another object need not be there at the same time. */
function describeExcess(line: Remainder, pods: PodSet, earlier: readonly PodSet[], title: string): Problem {
  const [{ room }, name] = [line, quote(pods.name)];
  const scaled = room > 0 && pods.maximum !== undefined && room >= Math.min(pods.replicas ?? 0, pods.maximum);
  const asked = scaled ? mostPods(pods) : Math.min(pods.replicas || 1, mostPods(pods));
  const names = earlier.slice(0, MOST_NAMED).map((one) => quote(one.name));
  const beside = names.length > 0 ? ` beside ${listOf(names, "and", 3)}` : "";
  return {
    at: room === 0 ? line.at : pods.at,
    message: `${title} admits ${spellRoom(room, asked)} ${scaled ? `that ${name} may grow to` : `of ${name}`}${beside}`,
    label: line.measure && `each takes ${spellAmount(line, line.perPod)}`,
    related: [{ at: line.hard.at, message: "the quota" }],
    help: `raise the quota, or ask for ${room === 0 ? "less" : `at most ${plural(room, "pod")}`}`,
    severity: scaled || earlier.some(({ owner }) => owner !== pods.owner) ? "warning" : undefined,
  };
}

/** What the quota's status says is in use may be these very pods, from when they were last applied, so this is a warning. */
function findExcessNow(
  lines: readonly Remainder[],
  { name }: PodSet,
  asked: number,
  quota: KubeObject,
): Problem | undefined {
  const printed = readQuantities(nodeAt(quota.node, "status", "used"));
  const now = lines.flatMap((line) => {
    const inUse = printed.get(line.hard.name);
    const used = inThousandths(Number(line.hard.value) - line.left + Number(inUse?.value));
    return inUse ? { ...leaveRoom(line, used), usedAt: inUse.at } : [];
  });
  const short = now.filter(({ room }) => room < asked).sort((a, b) => a.room - b.room);
  const lacking = listOf(short.map((line) => spellAmount(line, asked * line.perPod - line.left)));
  return (
    short[0] && {
      at: short[0].at,
      message: `ResourceQuota ${quote(quota.name)} admits ${spellRoom(short[0].room, asked)} of ${quote(name)} beside what runs now`,
      label: `each takes ${listOf(short.map((line) => spellAmount(line, line.perPod)))}`,
      related: short.map((line) => ({
        at: line.usedAt,
        message: `this is in use, which leaves ${spellAmount(line, line.left)}`,
      })),
      help: `free ${lacking} in the namespace, or raise the quota by that much`,
      severity: "warning",
    }
  );
}

/** Charges pod sets that run at the same time to one quota, in the order in which they start. */
export function chargeQuota(quota: KubeObject, together: readonly Admission[], recorder: Recorder): void {
  const title = `ResourceQuota ${quote(quota.name)}`;
  const used = new Map<string, number>();
  const earlier: PodSet[] = [];
  for (const admission of together.filter((one) => covers(quota, one))) {
    const { pods } = admission;
    const all = readQuotaLines(quota, admission);
    const lines = all
      .filter(({ hard, perPod }) => typeof hard.value === "number" && perPod > 0)
      .map((line) => leaveRoom(line, used.get(line.hard.name) ?? 0));
    const [tightest] = lines.filter(({ room }) => room < mostPods(pods)).sort((a, b) => a.room - b.room);
    const unstated = findUnstated(all, admission, title);
    const room = unstated ? 0 : (tightest?.room ?? Infinity);
    const count = Math.min(pods.replicas ?? 1, mostPods(pods), room);
    const problem =
      unstated ??
      (tightest ? describeExcess(tightest, pods, earlier, title) : findExcessNow(lines, pods, count, quota));
    const fact = problem && report(recorder, "k8s-quota", underCondition(problem, admission, problem === unstated));
    if (fact && room === 0) admission.facts.push(fact);
    else if (tightest) admission.notes.push(`${title} admits ${plural(room, "pod")}`);
    for (const { hard, perPod } of lines)
      used.set(hard.name, (used.get(hard.name) ?? 0) + count * inThousandths(perPod));
    if (count > 0) earlier.push(pods);
  }
}
