import { readAmounts } from "../../../carriers/kubernetes/amounts.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { labelsIn, VOLUME_CLAIMS } from "../../../hosts/kubernetes/pods.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { GAP, POOL, type Recorder, report, REQUEST } from "../../../model/fact.js";
import { idOf } from "../../../model/pool.js";
import type { Request } from "../../../model/request.js";
import { clip } from "../../../model/wording.js";
import { itemsOf, type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { likelyManager } from "../needs.js";
import type { Application } from "../settings/application.js";
import type { Role } from "../settings/setting.js";
import { EXECUTOR } from "../topics.js";
import { isKubeflows } from "./manifest.js";
import { buildPodSpec, entriesUnder } from "./pod.js";
import { hiddenIn, loadTemplate, type PodTemplate } from "./template.js";

function collectLabels(application: Application, role: Role, { pod }: PodTemplate): Map<string, string> {
  const { operatorSpec, name } = application;
  const stated = entriesUnder(application, `spark.kubernetes.${role}.label.`);
  return new Map([
    ...labelsIn(nodeAt(pod, "metadata"), nodeAt(operatorSpec, role)),
    ...stated.map((entry) => [entry.name, String(scalarValue(entry.value))] as const),
    ...(operatorSpec ? [["sparkoperator.k8s.io/app-name", name] as const] : []),
    ["spark-role", role],
  ]);
}

/** The setting behind each of the requests and limits of Spark's own container. */
function settingsFor({ owner }: Application, role: Role): Map<string, string> {
  const hasFields = owner !== undefined && isKubeflows(owner) && owner.kind !== "SparkConnect";
  const memory = hasFields ? `${role}.memory, with its overhead,` : `spark.${role}.memory, with its overhead,`;
  return new Map([
    ["requests.cpu", hasFields ? `${role}.coreRequest` : `spark.kubernetes.${role}.request.cores`],
    ["limits.cpu", hasFields ? `${role}.coreLimit` : `spark.kubernetes.${role}.limit.cores`],
    ["requests.memory", memory],
    ["limits.memory", memory],
  ]);
}

/** Compares Spark's own container in a pod template with the one that Spark makes of it. */
function reportOverwritten(
  containers: (Node | undefined)[],
  settings: ReadonlyMap<string, string>,
  recorder: Recorder,
): void {
  const [written, built] = containers.map((one) => readAmounts(nodeAt(one, "resources")));
  for (const side of ["requests", "limits"] as const)
    for (const { name, at, text, value } of written?.[side].values() ?? []) {
      const [used, setting] = [built?.[side].get(name), settings.get(`${side}.${name}`)];
      if (!setting || typeof used?.value !== "number" || used.value === value) continue;
      // A template that is there to show this says so in the comment above.
      if (
        at.file.text
          .slice(0, at.start)
          .split("\n")
          .at(-2)
          ?.match(/^\s*#.*\binstead\b/)
      )
        continue;
      const message = `Spark writes ${used.text} over the template's ${side}.${name} of ${clip(text)}`;
      report(recorder, "spark-pod-template", { at, message, help: `remove it, and set ${setting} to what you want` });
      return;
    }
}

function recordPods(application: Application, role: Role, request: Request | undefined, context: ResolveContext): void {
  const needs = request?.tasks[0]?.needsByHost?.kubernetes;
  if (!request || !needs || request.settled) return;
  const { conf, owner, scope } = application;
  const template = loadTemplate(application, role, context);
  const spec = buildPodSpec(application, role, needs, template);
  const settings = settingsFor(application, role);
  reportOverwritten([template.own, itemsOf(nodeAt(spec, "containers"))[0]], settings, context);
  const claims = entriesUnder(application, `spark.kubernetes.${role}.volumes.persistentVolumeClaim.`);
  context.record(POD_SET, {
    name: request.name,
    at: request.at,
    spec,
    replicas: request.replicas,
    maximum: request.growsTo,
    owner,
    namespace: owner?.namespace ?? conf.get("spark.kubernetes.namespace")?.text,
    labels: collectLabels(application, role, template),
    // What the operator's schema takes was checked with its file, and Spark converts the types in a template's.
    schema: {},
    coordinator: role === "driver",
    group: application,
    request: idOf(request),
    unseen: template.unseen ?? hiddenIn(application.operatorSpec, [role, `${role}Spec`, "nodeSelector"]),
    partial: scope !== "whole" || conf.open !== undefined,
    unmodelled: claims.length > 0 ? VOLUME_CLAIMS : undefined,
    settings,
  });
}

/** Hands the pods of each application on Kubernetes to the host, which adds the rest of each pod to its request. */
export function describePods(context: ResolveContext): void {
  const requests = new Map(context.facts(REQUEST).map((request) => [idOf(request), request]));
  const pools = [...context.facts(POOL), ...context.facts(GAP)];
  for (const { id, application } of context.facts(EXECUTOR)) {
    const executor = requests.get(id);
    if (!executor || likelyManager(application, pools) !== "kubernetes") continue;
    recordPods(application, "executor", executor, context);
    recordPods(application, "driver", requests.get(idOf({ ...executor, name: `${executor.name} driver` })), context);
  }
}
