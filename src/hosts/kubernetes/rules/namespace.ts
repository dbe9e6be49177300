// The rules for a namespace's LimitRanges and ResourceQuotas.
import { type Amount, exceeds, formatQuantity } from "../../../carriers/kubernetes/amounts.js";
import type { Problem, Rule } from "../../../model/finding.js";
import type { Span } from "../../../model/source.js";
import { clip, listOf, plural, quote } from "../../../model/wording.js";
import { settingFor, underCondition } from "../namespace.js";
import { type AdmittedPods, type LimitRule, mostPods } from "../pods.js";
import type { QuotaUse } from "../quota.js";
import { amountsIn, asAmount, type ContainerSize, type Side, type Sides, sumPod } from "../size.js";
import { ADMITTED_PODS, QUOTA_USE } from "../topics.js";

/** A container's requests and limits, or a pod's. */
interface Subject extends Sides {
  readonly at: Span;
  readonly container?: ContainerSize;
}

interface Breach extends Omit<Problem, "related"> {
  readonly name: string;
  /** The line of the LimitRange. */
  readonly policyAt: Span;
  readonly restsOnAbsence: boolean;
}

const SINGULAR = { requests: "request", limits: "limit" } as const;

function shown(side: Side, { name, text, defaultAt }: Amount): string {
  return `the ${defaultAt ? "namespace's default " : ""}${SINGULAR[side]} of ${clip(text)} for ${quote(name)}`;
}

/** A default meets the same validation as what is written. */
function* clashes(subject: Subject, admitted: AdmittedPods): Iterable<Breach> {
  for (const request of subject.requests.values()) {
    const { name, at, text, value } = request;
    const limit = subject.limits.get(name);
    const policyAt = limit?.defaultAt;
    if (!limit || !policyAt || !exceeds(value, limit.value)) continue;
    const setting = (side: Side): string => settingFor(admitted, subject.container, side, name);
    const help = `set ${setting("limits")} to at least ${clip(text)}, or ${setting("requests")} to at most ${clip(limit.text)}`;
    yield {
      name,
      at,
      policyAt,
      restsOnAbsence: true,
      message: `${shown("requests", request)} is above ${shown("limits", limit)}`,
      help,
    };
  }
}

function* outOfBounds(subject: Subject, rule: LimitRule, admitted: AdmittedPods): Iterable<Breach> {
  const whose = `a ${rule.type.toLowerCase()}`;
  for (const [word, bounds, needed] of [
    ["maximum", rule.max, "limits"],
    ["minimum", rule.min, "requests"],
  ] as const) {
    for (const { name, at: policyAt, text, value } of bounds.values()) {
      const within = `at ${word === "maximum" ? "most" : "least"} ${clip(text)}`;
      for (const side of [needed, needed === "limits" ? "requests" : "limits"] as const) {
        const amount = subject[side].get(name);
        const help = `set ${settingFor(admitted, subject.container, side, name)} to ${within}`;
        if (!amount && side === needed) {
          const message = `the namespace has a ${word} of ${quote(name)} for ${whose}, and there is no ${SINGULAR[side]}`;
          yield { name, at: subject.at, policyAt, restsOnAbsence: true, message, help };
        } else if (amount && (word === "maximum" ? exceeds(amount.value, value) : exceeds(value, amount.value))) {
          const message = `${shown(side, amount)} is ${word === "maximum" ? "above" : "below"} the namespace's ${word} for ${whose}`;
          yield {
            name,
            at: amount.at,
            policyAt,
            restsOnAbsence: amount.defaultAt !== undefined || word === "minimum",
            message,
            help,
          };
        }
      }
    }
  }
}

function* overcommitted(subject: Subject, rule: LimitRule, admitted: AdmittedPods): Iterable<Breach> {
  for (const { name, at: policyAt, text, value } of rule.ratio.values()) {
    const [request, limit] = [subject.requests.get(name), subject.limits.get(name)];
    const setting = settingFor(admitted, subject.container, "limits", name);
    const help = `state both, with ${setting} at most ${clip(text)} times the request`;
    if (!request?.value || !limit?.value) {
      const message = `the namespace bounds the ratio of limit to request for ${quote(name)}, and one of them is missing`;
      yield { name, at: subject.at, policyAt, restsOnAbsence: true, message, help };
    } else if (Number(limit.value) / Number(request.value) > Number(value) * (1 + 1e-9)) {
      const message = `${shown("limits", limit)} is more than ${clip(text)} times ${shown("requests", request)}`;
      yield {
        name,
        at: limit.at,
        policyAt,
        restsOnAbsence: (limit.defaultAt ?? request.defaultAt) !== undefined,
        message,
        help,
      };
    }
  }
}

/** Overhead does not count against a LimitRange. */
function wholePod({ pods, size }: AdmittedPods): Subject {
  const summed = (side: Side): Map<string, Amount> => {
    const unread = new Set(amountsIn(size).flatMap(({ name, value }) => (value === "unknown" ? name : [])));
    return new Map(
      Array.from(sumPod({ ...size, overhead: new Map() }, side), ([name, total]) => [
        name,
        unread.has(name) ? { ...total.largest, value: "unknown" } : asAmount(total),
      ]),
    );
  };
  return { at: pods.at, requests: summed("requests"), limits: summed("limits") };
}

export const limitRange: Rule<AdmittedPods> = {
  id: "k8s-limit-range",
  on: ADMITTED_PODS,
  severity: "error",
  crossFile: true,
  summary: "A pod that its namespace's LimitRange refuses",
  explanation:
    "A LimitRange gives a container the limits and requests that it does not state, and then holds containers and " +
    "pods to its `min`, `max` and `maxLimitRequestRatio`. A request above a default limit is refused, which is how a " +
    "Spark driver with one core and no `coreLimit` fails under a default of 500m. It is a warning where the files do " +
    "not say that both are in one namespace. It needs no list of nodes. Checked against Kubernetes 1.34.3.",
  *check(admitted) {
    const { pods, size, limitRules } = admitted;
    if (limitRules.length === 0) return;
    const subjects: Subject[] = [
      ...size.containers.map((container) => ({ ...container, container })),
      wholePod(admitted),
    ];
    const reported = new Set<string>();
    for (const subject of subjects) {
      const rules = limitRules.filter(({ type }) => type === (subject.container ? "Container" : "Pod"));
      const breaches = [
        ...(subject.container ? clashes(subject, admitted) : []),
        ...rules.flatMap((rule) => [
          ...outOfBounds(subject, rule, admitted),
          ...overcommitted(subject, rule, admitted),
        ]),
      ];
      for (const { name, at, policyAt, restsOnAbsence, message, help } of breaches) {
        if (reported.has(name)) continue;
        reported.add(name);
        const related = [{ at: policyAt, message: "the LimitRange" }];
        const problem = {
          at,
          message: `${message}, so Kubernetes refuses the pods of ${quote(pods.name)}`,
          help,
          related,
        };
        yield underCondition(problem, admitted, restsOnAbsence);
      }
    }
  },
};

/** What is in use may be these very pods, from when they were last applied, so this is a warning. */
function* overWhatIsLeft({ admitted, quota, now }: QuotaUse): Iterable<Problem> {
  const { name, replicas } = admitted.pods;
  const asked = Math.min(replicas ?? 1, mostPods(admitted.pods));
  const short = now.filter(({ room }) => room < asked).sort((a, b) => a.room - b.room);
  const [first] = short;
  if (!first) return;
  const amount = ({ measure, hard }: typeof first.line, value: number): string =>
    `${formatQuantity(measure?.name ?? "pods", value)} of ${clip(hard.name)}`;
  const admits = first.room === 0 ? "no pod" : `only ${first.room} of the ${plural(asked, "pod")}`;
  const lacking = listOf(short.map(({ line, left }) => amount(line, asked * line.perPod - left)));
  const problem: Problem = {
    at: first.line.at,
    message: `ResourceQuota ${quote(quota.name)} admits ${admits} of ${quote(name)} beside what runs now`,
    label: `each takes ${listOf(short.map(({ line }) => amount(line, line.perPod)))}`,
    related: short.map(({ line, left, inUse }) => ({
      at: inUse.at,
      message: `this is in use, which leaves ${amount(line, left)}`,
    })),
    help: `free ${lacking} in the namespace, or raise the quota by that much`,
    severity: "warning",
  };
  yield underCondition(problem, admitted, false);
}

export const quota: Rule<QuotaUse> = {
  id: "k8s-quota",
  on: QUOTA_USE,
  severity: "error",
  crossFile: true,
  summary: "Pods that their namespace's ResourceQuota refuses",
  explanation:
    "Under a quota on CPU or memory, every container must state that request or limit, or get it from a LimitRange. " +
    "Spark sets no CPU limit unless it is told to. Pods past the quota are never created, and only the controller's " +
    "events or the driver's log say so. The namespace is taken as empty, but for the driver or scheduler and the " +
    "workloads of the same file. It is a warning if only an autoscaler's maximum, another workload or its `status.used` passes the " +
    "quota, or if the files do not say that both are in one namespace. Checked against Kubernetes 1.34.3.",
  *check(use) {
    const { admitted, quota, unstated, tightest, beside, withOthers } = use;
    const { pods } = admitted;
    const [name, title] = [quote(pods.name), `ResourceQuota ${quote(quota.name)}`];
    const [first] = unstated;
    if (first) {
      const keys = listOf(unstated.map(({ line }) => line.hard.name));
      const settings = unstated.flatMap(({ line: { measure }, container }) =>
        measure ? settingFor(admitted, container, measure.side, measure.name) : [],
      );
      const problem = {
        at: first.container.at,
        message: `${title} counts ${keys}, which a container leaves out, so Kubernetes refuses the pods of ${name}`,
        related: [{ at: first.line.hard.key, message: "the quota" }],
        help: `set ${listOf([...new Set(settings)])}, or give the namespace a LimitRange with defaults`,
      };
      yield underCondition(problem, admitted, true);
      return;
    }
    if (!tightest || tightest.room >= mostPods(pods)) {
      yield* overWhatIsLeft(use);
      return;
    }
    const { room, line } = tightest;
    const scaled = room > 0 && pods.maximum !== undefined && room >= Math.min(pods.replicas ?? 0, pods.maximum);
    const asked = scaled ? mostPods(pods) : Math.min(pods.replicas || 1, mostPods(pods));
    const each = line.measure ? `each takes ${formatQuantity(line.measure.name, line.perPod)} of ` : "";
    const others =
      beside.length > 0
        ? ` beside ${listOf(
            beside.map((one) => quote(one.name)),
            "and",
            3,
          )}`
        : "";
    const admits = room === 0 ? "no pod" : `only ${room} of the ${plural(asked, "pod")}`;
    const problem = {
      at: room === 0 ? line.at : pods.at,
      message: `${title} admits ${admits} ${scaled ? `that ${name} may grow to` : `of ${name}`}${others}`,
      label: each ? `${each}${clip(line.hard.name)}` : undefined,
      related: [{ at: line.hard.at, message: "the quota" }],
      help: `raise the quota, or ask for ${room === 0 ? "less" : `at most ${plural(room, "pod")}`}`,
      severity: scaled || withOthers ? ("warning" as const) : undefined,
    };
    yield underCondition(problem, admitted, false);
  },
};
