// ResourceQuotas, and what pods take of them.
import {
  type Amount,
  inThousandths,
  isExtended,
  isStandard,
  readQuantities,
} from "../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import type { Span } from "../../model/source.js";
import { itemsOf, nodeAt, scalarValue } from "../../value/node.js";
import { type AdmittedPods, mostPods, type PodSet } from "./pods.js";
import { amountsIn, type ContainerSize, type Side, sumPod } from "./size.js";

/** One of a quota's hard limits, and what one pod takes of it. */
interface QuotaLine {
  readonly hard: Amount;
  /** Undefined for a number of pods. */
  readonly measure: { readonly side: Side; readonly name: string } | undefined;
  readonly perPod: number;
  /** Where the largest part of that is written. */
  readonly at: Span;
}

/** Pods under one ResourceQuota. */
export interface QuotaUse {
  readonly admitted: AdmittedPods;
  readonly quota: KubeObject;
  /** The lines that a container states nothing for, although it must. */
  readonly unstated: readonly { readonly line: QuotaLine; readonly container: ContainerSize }[];
  /** The line that admits the fewest pods, and how many it does beside those that start earlier. */
  readonly tightest: { readonly line: QuotaLine; readonly room: number } | undefined;
  /** The lines of which the quota's status says what is in use, each with what that leaves and the pods that it admits. */
  readonly now: readonly {
    readonly line: QuotaLine;
    readonly room: number;
    readonly left: number;
    readonly inUse: Amount;
  }[];
  readonly beside: readonly PodSet[];
  /** Some of those are asked for by another object, which need not be there at the same time. */
  readonly withOthers: boolean;
}

const MOST_NAMED = 20;

function isInScope(name: string, operator: string, values: readonly unknown[], { pods, size }: AdmittedPods): boolean {
  const terminating = nodeAt(pods.spec, "activeDeadlineSeconds") !== undefined;
  const bestEffort = !amountsIn(size).some((amount) => /^(cpu|memory)$/.test(amount.name) && amount.value !== 0);
  const priority = textAt(pods.spec, "priorityClassName");
  if (name.endsWith("Terminating")) return terminating === (name === "Terminating");
  if (name.endsWith("BestEffort")) return bestEffort === (name === "BestEffort");
  if (name !== "PriorityClass") return false;
  if (operator.endsWith("In")) return values.includes(priority) === (operator === "In");
  return (priority !== undefined) === (operator === "Exists");
}

function covers({ node }: KubeObject, admitted: AdmittedPods): boolean {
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

function readQuotaLines(quota: KubeObject, { pods, size }: AdmittedPods): QuotaLine[] {
  const totals = { requests: sumPod(size, "requests"), limits: sumPod(size, "limits") };
  return [...readQuantities(nodeAt(quota.node, "spec", "hard")).values()].flatMap((hard): QuotaLine | [] => {
    if (/^(count\/)?pods$/.test(hard.name)) return { hard, measure: undefined, perPod: 1, at: pods.at };
    const measure = parseMeasure(hard.name);
    const total = measure && totals[measure.side].get(measure.name);
    return measure ? { hard, measure, perPod: total?.value ?? 0, at: total?.largest.at ?? pods.at } : [];
  });
}

/** Under a quota on CPU or memory, every container must state its own, unless the pod does so as a whole. */
function unstatedIn(lines: readonly QuotaLine[], { size }: AdmittedPods): QuotaUse["unstated"] {
  if (size.own.requests.size > 0) return [];
  return lines.flatMap((line) => {
    const { side, name } = line.measure ?? {};
    const container =
      side && (name === "cpu" || name === "memory") && size.containers.find((one) => !one[side].has(name));
    return container ? { line, container } : [];
  });
}

/** Charges pod sets that run at the same time to one quota, in the order in which they start. */
export function chargeQuota(quota: KubeObject, together: readonly AdmittedPods[]): QuotaUse[] {
  const used = new Map<string, number>();
  const printed = readQuantities(nodeAt(quota.node, "status", "used"));
  const earlier: PodSet[] = [];
  return together
    .filter((admitted) => covers(quota, admitted))
    .map((admitted) => {
      const lines = readQuotaLines(quota, admitted);
      const unstated = unstatedIn(lines, admitted);
      let tightest: QuotaUse["tightest"];
      const now: QuotaUse["now"][number][] = [];
      for (const line of lines) {
        if (typeof line.hard.value !== "number" || line.perPod === 0) continue;
        const left = inThousandths(line.hard.value) - (used.get(line.hard.name) ?? 0);
        const podsIn = (amount: number): number => Math.max(0, Math.floor(amount / inThousandths(line.perPod) + 1e-9));
        if (podsIn(left) < (tightest?.room ?? Infinity)) tightest = { line, room: podsIn(left) };
        const inUse = printed.get(line.hard.name);
        const free = Math.max(0, left - inThousandths(Number(inUse?.value)));
        if (inUse) now.push({ line, room: podsIn(free), left: free / 1000, inUse });
      }
      const beside = earlier.slice(0, MOST_NAMED);
      const count =
        unstated.length > 0
          ? 0
          : Math.min(admitted.pods.replicas ?? 1, mostPods(admitted.pods), tightest?.room ?? Infinity);
      for (const { hard, perPod } of lines)
        used.set(hard.name, (used.get(hard.name) ?? 0) + count * inThousandths(perPod));
      if (count > 0) earlier.push(admitted.pods);
      return {
        admitted,
        quota,
        unstated,
        tightest,
        now,
        beside,
        withOthers: earlier.some(({ owner }) => owner !== admitted.pods.owner),
      };
    });
}
