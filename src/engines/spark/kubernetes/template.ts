import type { StepContext } from "../../../carriers/reader.js";
import { hasHole } from "../../../carriers/templates/unknowns.js";
import { textOf } from "../../../model/source.js";
import { wordAt } from "../../../model/word.js";
import { clip } from "../../../model/wording.js";
import { isTemplate, isUnknown } from "../../../syntax/template.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { itemsOf, type Node, nodeAt, stringAt } from "../../../value/node.js";
import type { Application } from "../settings/application.js";
import type { Role } from "../settings/setting.js";

/** The pod that Spark starts from. */
export interface PodTemplate {
  /** It has `metadata` and `spec`. */
  readonly pod?: Node;
  /** The container that becomes Spark's own, and the others. */
  readonly own?: Node;
  readonly sidecars: readonly Node[];
  /** Why it cannot be read. */
  readonly unseen?: string;
}

function templateFrom(pod: Node, name: string | undefined): PodTemplate {
  const containers = itemsOf(nodeAt(pod, "spec", "containers"));
  const own =
    containers.find((container) => name !== undefined && stringAt(container, "name") === name) ?? containers[0];
  return { pod, own, sidecars: containers.filter((container) => container !== own) };
}

/** Why an unrendered object may say more than it shows, anywhere in some of its fields or beside them. */
export function hiddenIn(spec: Node | undefined, fields: readonly string[]): string | undefined {
  const isOpen = (node: Node | undefined): boolean => isUnknown(node) || hasHole(node);
  return (spec?.kind === "mapping" && spec.open) || fields.some((field) => isOpen(nodeAt(spec, field)))
    ? "its template may set more"
    : undefined;
}

/** An operator's own template, or else the file that `podTemplateFile` names. */
export function loadTemplate({ operatorSpec, conf }: Application, role: Role, context: StepContext): PodTemplate {
  const stated = conf.get(`spark.kubernetes.${role}.podTemplateContainerName`)?.text;
  const inline = nodeAt(operatorSpec, role, "template") ?? nodeAt(operatorSpec, `${role}Spec`, "podTemplateSpec");
  if (inline) return templateFrom(inline, stated ?? `spark-kubernetes-${role}`);
  const path = conf.get(`spark.kubernetes.${role}.podTemplateFile`);
  if (!path) return { sidecars: [] };
  const file = path.text === undefined ? undefined : context.load(wordAt(path.text, path.at));
  const [pod] = file && !isTemplate(file) ? parseYaml(file).documents : [];
  if (pod && nodeAt(pod, "spec")) return templateFrom(pod, stated);
  return {
    sidecars: [],
    unseen: `its pod template ${clip(path.text ?? textOf(path.at))} cannot be read, and may hold any selector`,
  };
}
