// The pod that Spark builds from its settings, with what the operator's webhook then adds.
import { formatQuantity } from "../../../carriers/kubernetes/amounts.js";
import { mappingNode } from "../../../hosts/kubernetes/build.js";
import type { Need } from "../../../model/request.js";
import type { Span } from "../../../model/source.js";
import { sequenceOf } from "../../../syntax/edit.js";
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
import type { Application } from "../settings/application.js";
import type { Role } from "../settings/setting.js";
import type { PodTemplate } from "./template.js";

/** What a setting comes to in the pod. */
function valueAt(at: Span, text: string | undefined): Node {
  return text === undefined ? unknownAt(at, "its setting cannot be read statically") : scalarOf(at, text);
}

/** The settings under a prefix, as the entries of a mapping. */
export function entriesUnder({ conf }: Application, prefix: string): Entry[] {
  return [...conf.all.values()].flatMap(({ key, keyAt, text, at }) => {
    const name = key.slice(prefix.length);
    return key.startsWith(prefix) ? { name, key: scalarOf(keyAt, name), value: valueAt(at, text) } : [];
  });
}

/** The operator turns Java's `4g` into `4Gi`. */
function convertMemoryLimit(node: Node | undefined): Node | undefined {
  if (node?.kind === "unknown") return node;
  const text = scalarValue(node);
  if (!node || typeof text !== "string") return undefined;
  return scalarOf(
    node,
    text.trim().replace(/([kmgtp])b?$/i, (_, unit: string) => `${unit.toUpperCase()}i`),
  );
}

/** Spark writes its own CPU request and memory over the template's, and a CPU limit only if it is given one. */
function buildResources(
  application: Application,
  role: Role,
  needs: readonly Need[],
  own: Node | undefined,
  at: Span,
): Node {
  const { conf, operatorSpec } = application;
  const isOpen = needs.some(({ kind }) => kind === "unknown");
  const [requests, limits]: [Record<string, Node>, Record<string, Node | undefined>] = [
    { cpu: valueAt(at, undefined) },
    {},
  ];
  for (const need of needs) {
    const place = need.at === application.at ? at : need.at;
    if (need.kind === "cpu") requests.cpu = scalarOf(place, formatQuantity("cpu", need.amount / 1000));
    else if (need.kind === "memory") {
      const isKnown = !isOpen || need.upTo !== undefined;
      limits.memory = requests.memory = valueAt(place, isKnown ? `${need.amount}Mi` : undefined);
    } else if (need.kind === "named" && !need.anyVendor) limits[need.name] = scalarOf(place, String(need.amount));
  }
  const cpuLimit = conf.get(`spark.kubernetes.${role}.limit.cores`);
  if (cpuLimit)
    limits.cpu = valueAt(cpuLimit.at, conf.valueOf(cpuLimit) === undefined ? undefined : String(cpuLimit.text).trim());
  limits.memory = convertMemoryLimit(nodeAt(operatorSpec, role, "memoryLimit")) ?? limits.memory;
  const over = (side: string, fields: Record<string, Node | undefined>): Node =>
    mappingNode(fields, at, entriesOf(nodeAt(own, "resources", side)));
  return mappingNode({ requests: over("requests", requests), limits: over("limits", limits) }, at);
}

/** The ports that Spark declares. On the host's network, two pods with one of these cannot share a node. */
function listPorts({ conf }: Application, role: Role, at: Span): Node[] {
  const defaults: Record<string, number> =
    role === "driver" ? { "driver.port": 7078, blockManager: 7079, "ui.port": 4040 } : { blockManager: 7079 };
  return Object.entries(defaults).map(([name, fallback]) => {
    const keys = name === "blockManager" ? [`${role}.blockManager.port`, "blockManager.port"] : [name];
    const setting = keys.map((key) => conf.get(`spark.${key}`)).find(Boolean);
    return mappingNode(
      { containerPort: scalarOf(setting?.at ?? at, setting ? Number(setting.text) || 0 : fallback) },
      at,
    );
  });
}

export function buildPodSpec(
  application: Application,
  role: Role,
  needs: readonly Need[],
  template: PodTemplate,
): Node {
  const { operatorSpec, conf } = application;
  const at = entryAt(operatorSpec, role)?.key ?? application.at;
  const base = nodeAt(template.pod, "spec");
  const field = (name: string): Node | undefined => nodeAt(operatorSpec, role, name);
  const joined = (name: string): Node => sequenceOf(at, [...itemsOf(nodeAt(base, name)), ...itemsOf(field(name))]);
  const ports = [
    ...listPorts(application, role, field("hostNetwork") ?? at),
    ...itemsOf(nodeAt(template.own, "ports")),
    ...itemsOf(field("ports")),
  ];
  const own = mappingNode(
    { resources: buildResources(application, role, needs, template.own, at), ports: sequenceOf(at, ports) },
    at,
  );
  const selectors = [
    ...entriesOf(nodeAt(base, "nodeSelector")),
    ...entriesUnder(application, "spark.kubernetes.node.selector."),
    ...entriesOf(nodeAt(operatorSpec, "nodeSelector")),
    ...entriesUnder(application, `spark.kubernetes.${role}.node.selector.`),
    ...entriesOf(field("nodeSelector")),
  ];
  const named = conf.get(`spark.kubernetes.${role}.scheduler.name`) ?? conf.get("spark.kubernetes.scheduler.name");
  const mounted = new Set(itemsOf(field("volumeMounts")).map((mount) => stringAt(mount, "name")));
  const volumes = itemsOf(nodeAt(operatorSpec, "volumes")).filter((volume) => mounted.has(stringAt(volume, "name")));
  const fields = {
    containers: sequenceOf(at, [own, ...template.sidecars, ...itemsOf(field("sidecars"))]),
    initContainers: joined("initContainers"),
    tolerations: joined("tolerations"),
    nodeSelector: selectors[0] && mappingNode({}, selectors[0].key, selectors),
    affinity: field("affinity"),
    hostNetwork: scalarValue(field("hostNetwork")) === true ? field("hostNetwork") : undefined,
    priorityClassName: field("priorityClassName"),
    schedulerName:
      nodeAt(operatorSpec, "batchScheduler") ?? field("schedulerName") ?? (named && valueAt(named.at, named.text)),
    volumes: sequenceOf(at, [...itemsOf(nodeAt(base, "volumes")), ...volumes]),
  };
  return mappingNode(fields, at, entriesOf(base));
}
