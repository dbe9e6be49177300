import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { itemsOf, nodeAt, stringAt } from "../../../value/node.js";
import { type Amount, amountMap } from "../amounts.js";
import type { PodSize } from "../size.js";

type AmountMap = ReadonlyMap<string, Amount>;

/** One item of a LimitRange, with what the API server fills in. */
export interface LimitRule {
  readonly object: KubeObject;
  readonly type: "Container" | "Pod";
  readonly min: AmountMap;
  readonly max: AmountMap;
  readonly ratio: AmountMap;
  readonly defaultLimits: AmountMap;
  readonly defaultRequests: AmountMap;
}

/** A container's default limit is else the maximum, and its default request is else that limit or the minimum. */
export function limitRulesOf(object: KubeObject): LimitRule[] {
  return itemsOf(nodeAt(object.node, "spec", "limits")).flatMap((item) => {
    const type = stringAt(item, "type");
    if (type !== "Container" && type !== "Pod") return [];
    const field = (name: string): AmountMap => amountMap(nodeAt(item, name));
    const [min, max, ratio] = [field("min"), field("max"), field("maxLimitRequestRatio")];
    const defaultLimits = new Map(type === "Pod" ? [] : [...max, ...field("default")]);
    const defaultRequests = new Map(type === "Pod" ? [] : [...min, ...defaultLimits, ...field("defaultRequest")]);
    return { object, type, min, max, ratio, defaultLimits, defaultRequests };
  });
}

/** Which default wins is a matter of chance where two differ. */
export function haveRivalDefaults(rules: readonly LimitRule[]): boolean {
  return (["defaultLimits", "defaultRequests"] as const).some((field) => {
    const all = rules.flatMap((rule) => [...rule[field].values()]);
    const last = new Map(all.map(({ name, value }) => [name, value]));
    return all.some(({ name, value }) => last.get(name) !== value);
  });
}

/** Gives each container the defaults for what it does not state. They stand at the container. */
export function withDefaults(size: PodSize, rules: readonly LimitRule[]): PodSize {
  if (rules.length === 0) return size;
  const containers = size.containers.map((container) => {
    const filled = (stated: AmountMap, field: "defaultLimits" | "defaultRequests"): AmountMap => {
      const defaults = rules.flatMap((rule) => [...rule[field].values()]);
      const placed = defaults.map((one): Amount => ({
        ...one,
        key: container.at,
        at: container.at,
        defaultAt: one.at,
      }));
      return new Map([...placed, ...stated.values()].map((amount) => [amount.name, amount]));
    };
    return {
      ...container,
      limits: filled(container.limits, "defaultLimits"),
      requests: filled(container.requests, "defaultRequests"),
    };
  });
  return { ...size, containers };
}
