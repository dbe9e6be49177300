import { parseQuantity } from "../../model/quantity.js";
import { type Located, textOf } from "../../model/source.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import type { Container, ScriptInput } from "../input.js";
import { commandsOfContainer, environmentOf } from "./containers.js";
import { LAYOUTS } from "./layouts.js";
import { HOLE } from "./mask.js";
import { containersOf, type KubeObject, mayShareNamespace, replicasOf } from "./objects.js";
import { stepsOf } from "./workflows.js";

function limitOf(container: Node, matches: (name: string) => boolean): Located<number> | undefined {
  const at = entriesOf(nodeAt(container, "resources", "limits")).find(({ name }) => matches(name))?.value;
  const value = parseQuantity(String(scalarValue(at)));
  return at && value !== undefined && value > 0 ? { value, at } : undefined;
}

/** The names that the cluster's DNS gives a Service. */
export function dnsNamesOf(name: string, namespace = "default"): string[] {
  return ["", `.${namespace}`, `.${namespace}.svc`, `.${namespace}.svc.cluster.local`].map((rest) => name + rest);
}

/** The names of the Services that select a workload's pods. */
function hostNamesOf(owner: KubeObject, objects: readonly KubeObject[]): string[] {
  const labels = nodeAt(owner.node, ...(LAYOUTS.get(owner.kind)?.spec.slice(0, -1) ?? []), "metadata", "labels");
  return objects.flatMap((service) => {
    const selector = service.kind === "Service" ? entriesOf(nodeAt(service.node, "spec", "selector")) : [];
    const selects = selector.every(({ name, value }) => scalarValue(nodeAt(labels, name)) === scalarValue(value));
    if (selector.length === 0 || !selects || !mayShareNamespace(service, owner)) return [];
    const names = dnsNamesOf(service.name, service.namespace ?? owner.namespace);
    const governs = stringAt(owner.node, "spec", "serviceName") === service.name;
    return governs ? [...names, ...names.map((name) => `${owner.name}-0.${name}`)] : names;
  });
}

function unknownConfigOf(container: Node): string | undefined {
  if (textOf(container).includes(HOLE)) return "its template may set more";
  if (itemsOf(nodeAt(container, "envFrom")).length > 0) return "its envFrom may set more";
  const mounts = itemsOf(nodeAt(container, "volumeMounts")).map((mount) => stringAt(mount, "mountPath") ?? "");
  return mounts.some((path) => /conf|^\/etc\b/.test(path)) ? "a mounted config may set more" : undefined;
}

/** Adds what a container's own fields say. */
export function containerFrom(
  node: Node,
  outer: Pick<Container, "name" | "at" | "replicas" | "hostNames" | "pod">,
): Container {
  const [image, imageAt] = [stringAt(node, "image"), nodeAt(node, "image")];
  return {
    ...outer,
    image: image && imageAt ? { value: image, at: imageAt } : undefined,
    cpus: limitOf(node, (name) => name === "cpu"),
    memoryBytes: limitOf(node, (name) => name === "memory"),
    gpus: limitOf(node, (name) => name.endsWith("/gpu")),
    unknownConfig: unknownConfigOf(node),
  };
}

/** What each container of the Pods, Deployments, Jobs, workflows and other workloads among some objects runs. */
export async function scriptsOf(objects: readonly KubeObject[]): Promise<ScriptInput[]> {
  const scripts: ScriptInput[] = [];
  const add = async (node: Node, outer: Parameters<typeof containerFrom>[1]): Promise<void> => {
    const commands = (await commandsOfContainer(node)).map(({ command }) => command);
    scripts.push({ commands, environment: environmentOf(node), container: containerFrom(node, outer) });
  };
  const services = objects.filter(({ kind }) => kind === "Service");
  for (const owner of objects) {
    for (const { name, at, container } of stepsOf(owner))
      await add(container, { name, at, replicas: undefined, hostNames: [] });
    const layout = LAYOUTS.get(owner.kind);
    const spec = layout && nodeAt(owner.node, ...layout.spec);
    if (!spec) continue;
    const shared = { at: owner.at, replicas: replicasOf(owner, layout), hostNames: hostNamesOf(owner, services) };
    const [main] = itemsOf(nodeAt(spec, "containers"));
    for (const [index, node] of containersOf(spec).entries()) {
      const name = node === main ? owner.name : `${owner.name}/${stringAt(node, "name") ?? index + 1}`;
      await add(node, { ...shared, name, pod: { spec, owner } });
    }
  }
  return scripts;
}
