// What the pods of one workload ask of a queue, and the finding when that is more than the queue could ever give.
import { exceeds, formatQuantity } from "../../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { Problem } from "../../../model/finding.js";
import type { Span } from "../../../model/source.js";
import { plural, quote } from "../../../model/wording.js";
import type { Admission } from "../admission.js";
import { POD_SLOTS } from "../demand.js";
import { sumPod } from "../size.js";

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
  readonly rule: string;
  readonly condition?: string;
}

export function askOf(admission: Admission, count: number): Ask {
  const totals = [...sumPod(admission.placedSize, "requests")].filter(([, { value }]) => value > 0);
  const amounts = new Map<string, { value: number; at: Span }>(
    totals.map(([name, { value, largest }]) => [name, { value, at: largest.key }]),
  );
  return { admission, count, amounts: amounts.set(POD_SLOTS, { value: 1, at: admission.pods.at }) };
}

export function findExcess(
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
    rule: "k8s-queue-quota",
    at: largest.amounts.get(name)?.at ?? pods.at,
    message: `${queue.kind} ${quote(queue.name)} can never admit ${who}: it needs ${asked} of ${quote(name)}${count > 1 ? " at once" : ""}, and can get at most ${most}`,
    label: count > 1 ? `${plural(count, "pod")} together: ${sum}` : undefined,
    related: [{ at: ceiling.at, message: ceiling.note ?? `the queue's ${ceiling.setting}` }],
    help: `raise the ${ceiling.setting} by ${formatQuantity(name, total - ceiling.value)}, or ask for ${count > 1 ? "fewer or smaller pods" : "less"}`,
    condition: ceiling.condition,
  };
}
