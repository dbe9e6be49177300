// A namespace's LimitRanges: the defaults that they give to containers, and the bounds that they hold pods to.
import { type Amount, exceeds, readQuantities } from "../../carriers/kubernetes/amounts.js";
import { type KubeObject, mayBePatch } from "../../carriers/kubernetes/objects.js";
import type { Problem } from "../../model/finding.js";
import type { Span } from "../../model/source.js";
import { clip, quote } from "../../model/wording.js";
import { itemsOf, nodeAt, stringAt } from "../../value/node.js";
import type { Admission } from "./pods.js";
import { amountsIn, asAmount, type ContainerSize, type PodSize, type Side, type Sides, sumPod } from "./size.js";

type AmountMap = ReadonlyMap<string, Amount>;

/** One item of a LimitRange. Its `limits` and `requests` are the defaults, with what the API server fills in. */
interface LimitRule extends Sides, Readonly<Record<"min" | "max" | "ratio", AmountMap>> {
  readonly type: "Container" | "Pod";
}

/** A container's default limit is else the maximum, and its default request is else that limit or the minimum. */
export function readLimitRules(policies: readonly KubeObject[]): LimitRule[] {
  const items = policies.flatMap(({ kind, node }) =>
    kind === "LimitRange" ? itemsOf(nodeAt(node, "spec", "limits")) : [],
  );
  return items.flatMap((item) => {
    const type = stringAt(item, "type");
    if (type !== "Container" && type !== "Pod") return [];
    const field = (name: string): AmountMap => readQuantities(nodeAt(item, name));
    const [min, max, ratio] = [field("min"), field("max"), field("maxLimitRequestRatio")];
    const limits = new Map(type === "Pod" ? [] : [...max, ...field("default")]);
    const requests = new Map(type === "Pod" ? [] : [...min, ...limits, ...field("defaultRequest")]);
    return { type, min, max, ratio, limits, requests };
  });
}

function listDefaults(rules: readonly LimitRule[], side: Side): Amount[] {
  return rules.flatMap((rule) => [...rule[side].values()]);
}

/** Which default wins is a matter of chance where two differ. */
export function haveRivalDefaults(rules: readonly LimitRule[]): boolean {
  return [listDefaults(rules, "limits"), listDefaults(rules, "requests")].some((all) => {
    const last = new Map(all.map(({ name, value }) => [name, value]));
    return all.some(({ name, value }) => last.get(name) !== value);
  });
}

/** Gives each container the defaults for what it does not state. They stand at the container. */
export function addDefaults(size: PodSize, rules: readonly LimitRule[]): PodSize {
  const containers = size.containers.map((container) => {
    const place = (one: Amount): Amount => ({ ...one, key: container.at, at: container.at, defaultAt: one.at });
    const fill = (side: Side): AmountMap =>
      new Map([...listDefaults(rules, side).map(place), ...container[side].values()].map((one) => [one.name, one]));
    return { ...container, limits: fill("limits"), requests: fill("requests") };
  });
  return { ...size, containers };
}

/** What the user calls one of a container's requests or limits. */
export function nameSetting(
  { pods, size }: Admission,
  container: ContainerSize | undefined,
  side: Side,
  name: string,
): string {
  const isFirst = !container || container === size.containers.find(({ role }) => role === "main");
  return (isFirst && pods.settings?.get(`${side}.${name}`)) || `resources.${side}.${clip(name)}`;
}

/** A problem is only a warning if the policy may not apply, or if it rests on something missing that may be set unseen. */
export function underCondition(problem: Problem, { pods, condition }: Admission, restsOnAbsence: boolean): Problem {
  const unseen = restsOnAbsence && (pods.unseen !== undefined || pods.partial === true || mayBePatch(pods.at.file));
  const proviso = condition ?? (unseen ? "unless settings that cannot be seen supply it" : undefined);
  return proviso ? { ...problem, message: `${problem.message} (${proviso})`, severity: "warning" } : problem;
}

/** A container's requests and limits, or a pod's. */
interface Subject extends Sides {
  readonly at: Span;
  /** What the user calls one of them. */
  readonly setting: (side: Side, name: string) => string;
}

interface Breach extends Problem {
  /** The line of the LimitRange. */
  readonly bound: Amount;
  readonly restsOnAbsence: boolean;
}

const SINGULAR = { requests: "request", limits: "limit" } as const;

function show(side: Side, { name, text, defaultAt }: Amount): string {
  return `the ${defaultAt ? "namespace's default " : ""}${SINGULAR[side]} of ${clip(text)} for ${quote(name)}`;
}

/** A default meets the same validation as what is written. */
function* findClashes({ requests, limits, setting }: Subject): Iterable<Breach> {
  for (const request of requests.values()) {
    const { name, at, text, value } = request;
    const limit = limits.get(name);
    if (!limit?.defaultAt || !exceeds(value, limit.value)) continue;
    const message = `${show("requests", request)} is above ${show("limits", limit)}`;
    const help = `set ${setting("limits", name)} to at least ${clip(text)}, or ${setting("requests", name)} to at most ${clip(limit.text)}`;
    yield { at, message, help, bound: { ...limit, at: limit.defaultAt }, restsOnAbsence: true };
  }
}

const BOUNDS = [
  { field: "max", word: "maximum", within: "at most", beyond: "above", sides: ["limits", "requests"] },
  { field: "min", word: "minimum", within: "at least", beyond: "below", sides: ["requests", "limits"] },
] as const;

/** The first of a bound's sides must be stated. */
function* findOutOfBounds(subject: Subject, rule: LimitRule): Iterable<Breach> {
  const whose = `a ${rule.type.toLowerCase()}`;
  for (const { field, word, within, beyond, sides } of BOUNDS) {
    for (const [name, bound] of rule[field]) {
      for (const side of sides) {
        const amount = subject[side].get(name);
        const [higher, lower] = field === "max" ? [amount, bound] : [bound, amount];
        if (amount ? !exceeds(higher?.value, lower?.value) : side !== sides[0]) continue;
        const message = amount
          ? `${show(side, amount)} is ${beyond} the namespace's ${word} for ${whose}`
          : `the namespace has a ${word} of ${quote(name)} for ${whose}, and there is no ${SINGULAR[side]}`;
        const help = `set ${subject.setting(side, name)} to ${within} ${clip(bound.text)}`;
        const restsOnAbsence = !amount || amount.defaultAt !== undefined || field === "min";
        yield { at: (amount ?? subject).at, message, help, bound, restsOnAbsence };
      }
    }
  }
}

function* findOvercommitted({ requests, limits, at, setting }: Subject, rule: LimitRule): Iterable<Breach> {
  for (const [name, bound] of rule.ratio) {
    const [request, limit] = [requests.get(name), limits.get(name)];
    const help = `state both, with ${setting("limits", name)} at most ${clip(bound.text)} times the request`;
    if (!request?.value || !limit?.value) {
      const message = `the namespace bounds the ratio of limit to request for ${quote(name)}, and one of them is missing`;
      yield { at, message, help, bound, restsOnAbsence: true };
    } else if (Number(limit.value) / Number(request.value) > Number(bound.value) * (1 + 1e-9)) {
      const message = `${show("limits", limit)} is more than ${clip(bound.text)} times ${show("requests", request)}`;
      yield { at: limit.at, message, help, bound, restsOnAbsence: !!(limit.defaultAt ?? request.defaultAt) };
    }
  }
}

/** Overhead does not count against a LimitRange. */
function sumWithoutOverhead(size: PodSize, side: Side): AmountMap {
  const unread = new Set(amountsIn(size).flatMap(({ name, value }) => (value === "unknown" ? name : [])));
  const totals = Array.from(sumPod({ ...size, overhead: new Map() }, side).values(), asAmount);
  return new Map(totals.map((total) => [total.name, unread.has(total.name) ? { ...total, value: "unknown" } : total]));
}

/** The first fault with each resource for which a LimitRange refuses some pods. */
export function findBreaches(admission: Admission): Problem[] {
  const { pods, size, policies } = admission;
  const rules = readLimitRules(policies);
  if (rules.length === 0) return [];
  const check = (sides: Omit<Subject, "setting">, container?: ContainerSize): Breach[] => {
    const subject: Subject = { ...sides, setting: (side, name) => nameSetting(admission, container, side, name) };
    const own = rules.filter(({ type }) => type === (container ? "Container" : "Pod"));
    const beyond = own.flatMap((rule) => [...findOutOfBounds(subject, rule), ...findOvercommitted(subject, rule)]);
    return [...(container ? findClashes(subject) : []), ...beyond];
  };
  const whole = {
    at: pods.at,
    requests: sumWithoutOverhead(size, "requests"),
    limits: sumWithoutOverhead(size, "limits"),
  };
  const names = new Set<string>();
  return [...size.containers.flatMap((container) => check(container, container)), ...check(whole)]
    .filter(({ bound }) => names.size < names.add(bound.name).size)
    .map(({ bound, restsOnAbsence, ...problem }) => {
      const message = `${problem.message}, so Kubernetes refuses the pods of ${quote(pods.name)}`;
      const related = [{ at: bound.at, message: "the LimitRange" }];
      return underCondition({ ...problem, message, related }, admission, restsOnAbsence);
    });
}
