import { inFile, textOf } from "../../model/source.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import type { Container, ScriptInput } from "../input.js";
import { hasHole, HOLE, textAt } from "../templates/unknowns.js";
import { readLimits } from "./amounts.js";
import { argumentNodes, readCommands, readEnvironment } from "./containers.js";
import { containersOf, type KubeObject, mayShareNamespace } from "./objects.js";
import { findSteps } from "./workflows.js";
import { findPods, type WorkloadPods } from "./workloads.js";

/** The names that the cluster's DNS gives a Service. */
export function dnsNamesOf(name: string, namespace = "default"): string[] {
  return ["", `.${namespace}`, `.${namespace}.svc`, `.${namespace}.svc.cluster.local`].map((rest) => name + rest);
}

/** Two placeholders are the same label if they are written alike. */
function labelText(node: Node | undefined): unknown {
  return node?.kind === "unknown" ? textOf(inFile(node)) : scalarValue(node);
}

/** The names of the Services that select a workload's pods. */
function findHostNames(owner: KubeObject, { metadata }: WorkloadPods, objects: readonly KubeObject[]): string[] {
  const labels = nodeAt(metadata, "labels");
  return objects.flatMap((service) => {
    const selector = service.kind === "Service" ? entriesOf(nodeAt(service.node, "spec", "selector")) : [];
    const selects = selector.every(({ name, value }) => labelText(nodeAt(labels, name)) === labelText(value));
    if (selector.length === 0 || !selects || !mayShareNamespace(service, owner)) return [];
    const names = dnsNamesOf(service.name, service.namespace ?? owner.namespace);
    const governs = textAt(owner.node, "spec", "serviceName") === service.name;
    return governs ? [...names, ...names.map((name) => `${owner.name}-0.${name}`)] : names;
  });
}

function whyConfigIsUnknown(container: Node): string | undefined {
  const hasLines = argumentNodes(container).some((node) => textAt(node)?.includes(HOLE));
  if (hasLines || hasHole(container) || hasHole(nodeAt(container, "volumeMounts"))) return "its template may set more";
  if (itemsOf(nodeAt(container, "envFrom")).length > 0) return "its envFrom may set more";
  const mounts = itemsOf(nodeAt(container, "volumeMounts")).map((mount) => textAt(mount, "mountPath") ?? "");
  return mounts.some((path) => /conf|^\/etc\b/.test(path)) ? "a mounted config may set more" : undefined;
}

/** Adds what a container's own fields say. */
export function describeContainer(
  node: Node,
  outer: Pick<Container, "name" | "at" | "replicas" | "hostNames" | "pod">,
): Container {
  const [image, imageAt] = [textAt(node, "image"), nodeAt(node, "image")];
  return {
    ...outer,
    image: image && imageAt ? { value: image, at: imageAt } : undefined,
    ...readLimits(node, outer.pod?.spec),
    unknownConfig: whyConfigIsUnknown(node),
  };
}

/** What each container of the Pods, Deployments, Jobs, workflows and other workloads among some objects runs. */
export async function extractScripts(objects: readonly KubeObject[]): Promise<ScriptInput[]> {
  const scripts: ScriptInput[] = [];
  const add = async (node: Node, outer: Parameters<typeof describeContainer>[1]): Promise<void> => {
    const environment = readEnvironment(node, objects);
    const commands = (await readCommands(node, environment)).map(({ command }) => command);
    scripts.push({ commands, environment, container: describeContainer(node, outer) });
  };
  const services = objects.filter(({ kind }) => kind === "Service");
  for (const owner of objects) {
    for (const { name, at, container } of findSteps(owner))
      await add(container, { name, at, replicas: undefined, hostNames: [] });
    const roles = findPods(owner);
    const size = (one: WorkloadPods): number =>
      (owner.kind === "LeaderWorkerSet" ? one.least : one.replicas) ?? Infinity;
    const gangSize = roles.some(({ gang }) => gang) ? roles.reduce((sum, one) => sum + size(one), 0) : undefined;
    for (const pods of roles) {
      const { spec, replicas } = pods;
      const shared = {
        at: owner.at,
        replicas,
        hostNames: findHostNames(owner, pods, services),
        pod: { spec, owner, gangSize },
      };
      const [main] = itemsOf(nodeAt(spec, "containers"));
      for (const [index, node] of containersOf(spec).entries()) {
        const name = node === main ? pods.name : `${pods.name}/${stringAt(node, "name") ?? index + 1}`;
        await add(node, { ...shared, name });
      }
    }
  }
  return scripts;
}
