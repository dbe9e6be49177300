// The pods that Spark builds from its settings and its template, with what an operator's webhook then adds.
import { formatQuantity, readAmounts } from "../../../carriers/kubernetes/amounts.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import type { StepContext } from "../../../carriers/reader.js";
import { hasHole, textAt } from "../../../carriers/templates/unknowns.js";
import { mappingNode } from "../../../hosts/kubernetes/build.js";
import { labelsIn, VOLUME_CLAIMS } from "../../../hosts/kubernetes/pods.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { GAP, POOL, type Recorder, report, REQUEST } from "../../../model/fact.js";
import { idOf } from "../../../model/pool.js";
import type { Request } from "../../../model/request.js";
import { type Span, textOf } from "../../../model/source.js";
import { wordAt } from "../../../model/word.js";
import { clip } from "../../../model/wording.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { isTemplate, isUnknown } from "../../../syntax/template.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";
import type { Application } from "../application.js";
import type { SparkSetting } from "../conf/setting.js";
import { likelyManager } from "../request.js";
import type { Role } from "../submission.js";
import { EXECUTOR } from "../topics.js";

/** The pods of one of an application's roles, with the request for them. */
type Pods = Application & { readonly role: Role; readonly request: Request };

/** Why an unrendered object may say more than it shows, anywhere in some of its fields or beside them. */
export function hiddenIn(spec: Node | undefined, fields: readonly string[]): string | undefined {
  const isOpen = (node: Node | undefined): boolean => isUnknown(node) || hasHole(node);
  return (spec?.kind === "mapping" && spec.open) || fields.some((field) => isOpen(nodeAt(spec, field)))
    ? "its template may set more"
    : undefined;
}

/** The pod that Spark starts from: an operator's own template, or else the file that `podTemplateFile` names. */
function loadTemplate({ operatorSpec, conf, role }: Pods, context: StepContext): { pod?: Node; unseen?: string } {
  const inline = nodeAt(operatorSpec, role, "template") ?? nodeAt(operatorSpec, `${role}Spec`, "podTemplateSpec");
  const path = conf.get(`spark.kubernetes.${role}.podTemplateFile`);
  if (inline || !path) return { pod: inline };
  const file = path.text === undefined ? undefined : context.load(wordAt(path.text, path.at));
  const [pod] = file && !isTemplate(file) ? parseYaml(file).documents : [];
  const unseen = `its pod template ${clip(path.text ?? textOf(path.at))} cannot be read, and may hold any selector`;
  return nodeAt(pod, "spec") ? { pod } : { unseen };
}

/** What a setting comes to in the pod. */
function toNode({ at, text, why = unknownAt(at, "it is filled in later") }: SparkSetting): Node {
  return text === undefined ? unknownAt(at, why.why, why.cause ?? why) : scalarOf(at, text.trim());
}

/** The settings under `spark.kubernetes.PREFIX`, as the entries of a mapping. */
function entriesUnder({ conf }: Application, prefix: string): Entry[] {
  return [...conf.all.values()].flatMap((setting) => {
    const [before, name] = setting.key.split(`spark.kubernetes.${prefix}.`);
    return before === "" && name ? { name, key: scalarOf(setting.keyAt, name), value: toNode(setting) } : [];
  });
}

/** Spark writes its own CPU request and memory over the template's, and a CPU limit only if it is given one. */
function buildResources(pods: Pods, own: Node | undefined, at: Span): Node {
  const { conf, operatorSpec, role, request } = pods;
  const unread = unknownAt(at, "the setting behind it is not known");
  const requests: Record<string, Node> = { cpu: unread };
  const limits: Record<string, Node> = {};
  for (const need of request.tasks[0]?.needsByHost?.kubernetes ?? []) {
    const place = need.at === pods.at ? at : need.at;
    if (need.kind === "cpu") requests.cpu = scalarOf(place, formatQuantity("cpu", need.amount / 1000));
    else if (need.kind === "memory")
      limits.memory = requests.memory = need.upTo === undefined ? unread : scalarOf(place, `${need.amount}Mi`);
    else if (need.kind === "named" && !need.anyVendor) limits[need.name] = scalarOf(place, String(need.amount));
  }
  const [cpus, memory] = [conf.get(`spark.kubernetes.${role}.limit.cores`), nodeAt(operatorSpec, role, "memoryLimit")];
  if (cpus) limits.cpu = toNode(conf.valueOf(cpus) === undefined ? { ...cpus, text: undefined } : cpus);
  // The operator turns Java's `4g` into `4Gi`.
  const [, digits, unit] =
    /^\s*(.*?)(?:([kmgtp])b?)?\s*$/i.exec(stringAt(operatorSpec, role, "memoryLimit") ?? "") ?? [];
  if (memory && digits) limits.memory = scalarOf(memory, digits + (unit ? `${unit.toUpperCase()}i` : ""));
  else if (memory?.kind === "unknown") limits.memory = memory;
  const over = (side: string, fields: Record<string, Node>): Node =>
    mappingNode(fields, at, entriesOf(nodeAt(own, "resources", side)));
  return mappingNode({ requests: over("requests", requests), limits: over("limits", limits) }, at);
}

/** The ports that Spark declares. On the host's network, two pods with one of these cannot share a node. */
function listPorts({ conf, role }: Pods, at: Span): Node[] {
  const defaults = { "blockManager.port": 7079, ...(role === "driver" && { "driver.port": 7078, "ui.port": 4040 }) };
  return Object.entries(defaults).map(([key, fallback]) => {
    const setting = conf.get(`spark.${role}.${key}`) ?? conf.get(`spark.${key}`);
    const containerPort = scalarOf(setting?.at ?? at, setting ? Number(setting.text) || 0 : fallback);
    return mappingNode({ containerPort }, at);
  });
}

/** The setting behind each of the requests and limits of Spark's own container. */
function listSources({ owner, role }: Pods): Map<string, string> {
  const hasFields =
    owner && owner.kind !== "SparkConnect" && !textAt(owner.node, "apiVersion")?.startsWith("spark.apache.org/");
  const memory = `${hasFields ? "" : "spark."}${role}.memory, with its overhead,`;
  return new Map([
    ["requests.cpu", hasFields ? `${role}.coreRequest` : `spark.kubernetes.${role}.request.cores`],
    ["limits.cpu", hasFields ? `${role}.coreLimit` : `spark.kubernetes.${role}.limit.cores`],
    ["requests.memory", memory],
    ["limits.memory", memory],
  ]);
}

/** Compares the resources of Spark's own container in a pod template with those that Spark makes of them. */
function reportOverwritten(pods: Pods, own: Node | undefined, resources: Node, recorder: Recorder): void {
  const [written, built] = [readAmounts(nodeAt(own, "resources")), readAmounts(resources)];
  for (const side of ["requests", "limits"] as const)
    for (const { name, at, text, value } of written[side].values()) {
      const [used, setting] = [built[side].get(name), listSources(pods).get(`${side}.${name}`)];
      if (!setting || typeof used?.value !== "number" || used.value === value) continue;
      // A template that is there to show this says so in the comment above.
      if (/#.*\binstead\b.*\r?\n.*$/.test(at.file.text.slice(Math.max(0, at.start - 300), at.start))) continue;
      const message = `Spark writes ${used.text} over the template's ${side}.${name} of ${clip(text)}`;
      report(recorder, "spark-pod-template", { at, message, help: `remove it, and set ${setting} to what you want` });
      return;
    }
}

function buildPodSpec(pods: Pods, base: Node | undefined, recorder: Recorder): Node {
  const { operatorSpec, conf, role } = pods;
  const at = entryAt(operatorSpec, role)?.key ?? pods.at;
  const field = (name: string): Node | undefined => nodeAt(operatorSpec, role, name);
  const joined = (name: string): Node => sequenceOf(at, [...itemsOf(nodeAt(base, name)), ...itemsOf(field(name))]);
  const containers = itemsOf(nodeAt(base, "containers"));
  const usualName = operatorSpec && `spark-kubernetes-${role}`;
  const ownName = conf.get(`spark.kubernetes.${role}.podTemplateContainerName`)?.text ?? usualName;
  const own = containers.find((one) => ownName && stringAt(one, "name") === ownName) ?? containers[0];
  const resources = buildResources(pods, own, at);
  reportOverwritten(pods, own, resources, recorder);
  const stated = [nodeAt(own, "ports"), field("ports")].flatMap(itemsOf);
  const ports = [...listPorts(pods, field("hostNetwork") ?? at), ...stated];
  const sidecars = [...containers.filter((one) => one !== own), ...itemsOf(field("sidecars"))];
  const selectors = [
    ...entriesOf(nodeAt(base, "nodeSelector")),
    ...entriesUnder(pods, "node.selector"),
    ...entriesOf(nodeAt(operatorSpec, "nodeSelector")),
    ...entriesUnder(pods, `${role}.node.selector`),
    ...entriesOf(field("nodeSelector")),
  ];
  const named = conf.get(`spark.kubernetes.${role}.scheduler.name`) ?? conf.get("spark.kubernetes.scheduler.name");
  const mounted = new Set(itemsOf(field("volumeMounts")).map((mount) => stringAt(mount, "name")));
  const volumes = itemsOf(nodeAt(operatorSpec, "volumes")).filter((volume) => mounted.has(stringAt(volume, "name")));
  const fields = {
    containers: sequenceOf(at, [mappingNode({ resources, ports: sequenceOf(at, ports) }, at), ...sidecars]),
    initContainers: joined("initContainers"),
    tolerations: joined("tolerations"),
    nodeSelector: selectors[0] && mappingNode({}, selectors[0].key, selectors),
    affinity: field("affinity"),
    hostNetwork: scalarValue(field("hostNetwork")) === true ? field("hostNetwork") : undefined,
    priorityClassName: field("priorityClassName"),
    schedulerName: nodeAt(operatorSpec, "batchScheduler") ?? field("schedulerName") ?? (named && toNode(named)),
    volumes: sequenceOf(at, [...itemsOf(nodeAt(base, "volumes")), ...volumes]),
  };
  return mappingNode(fields, at, entriesOf(base));
}

function recordPods(pods: Pods, context: ResolveContext): void {
  const { name, conf, owner, operatorSpec, scope, role, request } = pods;
  const { pod, unseen } = loadTemplate(pods, context);
  const labels = labelsIn(nodeAt(pod, "metadata"), nodeAt(operatorSpec, role));
  for (const label of entriesUnder(pods, `${role}.label`)) labels.set(label.name, String(scalarValue(label.value)));
  if (operatorSpec) labels.set("sparkoperator.k8s.io/app-name", name);
  context.record(POD_SET, {
    name: request.name,
    at: request.at,
    spec: buildPodSpec(pods, nodeAt(pod, "spec"), context),
    replicas: request.replicas,
    maximum: request.growsTo,
    owner,
    namespace: owner?.namespace ?? conf.get("spark.kubernetes.namespace")?.text,
    labels: labels.set("spark-role", role),
    // What the operator's schema takes was checked with its file, and Spark converts the types in a template's.
    schema: {},
    coordinator: role === "driver",
    group: conf,
    request: idOf(request),
    unseen: unseen ?? hiddenIn(operatorSpec, [role, `${role}Spec`, "nodeSelector"]),
    partial: scope !== "whole" || conf.open !== undefined,
    unmodelled: entriesUnder(pods, `${role}.volumes.persistentVolumeClaim`)[0] && VOLUME_CLAIMS,
    settings: listSources(pods),
  });
}

/** Hands the pods of each application on Kubernetes to the host, which adds the rest of each pod to its request. */
export function describePods(context: ResolveContext): void {
  const requests = new Map(context.facts(REQUEST).map((request) => [idOf(request), request]));
  const pools = [...context.facts(POOL), ...context.facts(GAP)];
  for (const { id, application } of context.facts(EXECUTOR)) {
    const executor = requests.get(id);
    if (!executor || likelyManager(application, pools) !== "kubernetes") continue;
    const driver = requests.get(idOf({ ...executor, name: `${executor.name} driver` }));
    if (!executor.settled) recordPods({ ...application, role: "executor", request: executor }, context);
    if (driver) recordPods({ ...application, role: "driver", request: driver }, context);
  }
}
