// A namespace's policies: which of them apply to some pods, and the defaults that its LimitRanges give.
import { type Amount, readQuantities } from "../../carriers/kubernetes/amounts.js";
import { folderOf, type KubeObject, mayBePatch, placeOf } from "../../carriers/kubernetes/objects.js";
import type { Problem } from "../../model/finding.js";
import { append } from "../../model/lists.js";
import type { SourceFile } from "../../model/source.js";
import { clip, quote } from "../../model/wording.js";
import { itemsOf, nodeAt, stringAt } from "../../value/node.js";
import { type AdmittedPods, type LimitRule, namespaceOf, type PodSet } from "./pods.js";
import type { ContainerSize, PodSize, Side } from "./size.js";

/** The LimitRanges and ResourceQuotas over some pods. */
interface Policies {
  readonly objects: readonly KubeObject[];
  /** What has to be so for them to apply, if the files leave that open. */
  readonly condition: string | undefined;
}

function parentOf(folder: string): string {
  return folder.replace(/[^/]*\/$/, "");
}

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
export function policiesOver(pods: PodSet, all: readonly KubeObject[]): Policies {
  const namespace = namespaceOf(pods);
  const folder = folderOf(pods.at.file);
  const isSure = (object: KubeObject): boolean =>
    object.namespace === namespace && (namespace !== undefined || folderOf(object.at.file) === folder);
  const open = all.filter((object) => !isSure(object) && (namespace === undefined || object.namespace === undefined));
  const beside = open.filter(({ at }) => folderOf(at.file) === folder);
  const sure = all.filter(isSure);
  // Where the pods have policies of their own, those of other folders are other teams'.
  const near = open.filter(({ at }) => folder.startsWith(parentOf(folderOf(at.file))));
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
  return { objects, condition };
}

type AmountMap = ReadonlyMap<string, Amount>;

/** A container's default limit is else the maximum, and its default request is else that limit or the minimum. */
export function readLimitRules(object: KubeObject): LimitRule[] {
  return itemsOf(nodeAt(object.node, "spec", "limits")).flatMap((item) => {
    const type = stringAt(item, "type");
    if (type !== "Container" && type !== "Pod") return [];
    const field = (name: string): AmountMap => readQuantities(nodeAt(item, name));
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

/** What the user calls one of a container's requests or limits. */
export function settingFor(
  { pods, size }: AdmittedPods,
  container: ContainerSize | undefined,
  side: Side,
  name: string,
): string {
  const isFirst = !container || container === size.containers.find(({ role }) => role === "main");
  return (isFirst && pods.settings?.get(`${side}.${name}`)) || `resources.${side}.${clip(name)}`;
}

/** A problem is only a warning if the policy may not apply, or if it rests on something missing that may be set unseen. */
export function underCondition(problem: Problem, { pods, condition }: AdmittedPods, restsOnAbsence: boolean): Problem {
  const unseen = restsOnAbsence && (pods.unseen !== undefined || pods.partial === true || mayBePatch(pods.at.file));
  const proviso = condition ?? (unseen ? "unless settings that cannot be seen supply it" : undefined);
  return proviso ? { ...problem, message: `${problem.message} (${proviso})`, severity: "warning" } : problem;
}
