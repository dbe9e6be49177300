import { argumentNodes } from "../../../carriers/kubernetes/containers.js";
import type { Outcome, ReadContext, StepContext } from "../../../carriers/reader.js";
import { CAVEAT } from "../../../model/caveat.js";
import { stem } from "../../../model/source.js";
import { entriesOf, entryAt, itemsOf, nodeAt, scalarValue } from "../../../value/node.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { readPods } from "../kubernetes/pods.js";
import type { WorkerPods } from "../kubernetes/topics.js";
import { NEW_COMMAND_LINE, REMOVED } from "../launch/command.js";
import { POD_TEMPLATE } from "../topics.js";
import { daskVersion } from "../version.js";

/** Reads a worker pod of the classic `KubeCluster`. That was retired in 2024, so its Dask may be an old one. */
export function readTemplate(
  template: Parameters<typeof readPods>[0],
  context: StepContext,
): Promise<WorkerPods | undefined> {
  for (const container of itemsOf(nodeAt(template.spec, "containers"))) {
    const image = nodeAt(container, "image");
    const removed = argumentNodes(container).filter((node) =>
      REMOVED.has(String(scalarValue(node)).replace(/=.*/, "")),
    );
    for (const within of removed) {
      if (daskVersion(within, context, image && { value: String(scalarValue(image)), at: image })) continue;
      context.record(CAVEAT, { within, effect: "warning", condition: `from Dask ${NEW_COMMAND_LINE}` });
    }
  }
  return readPods(template, context);
}

/** A pod with no `kind`, as `KubeCluster.from_yaml` takes it, or `kubernetes.worker-template` in Dask's config. */
export async function read(context: ReadContext): Promise<Outcome> {
  const [root] = context.parse(parseYaml).documents;
  const configured = ["worker-template", "worker_template"]
    .map((key) => entryAt(root, "kubernetes", key))
    .find(Boolean);
  const isBare = entriesOf(root).every(({ name }) => /^(metadata|spec|apiVersion)$/.test(name));
  const entry = configured ? entryAt(configured.value, "spec") : isBare ? entryAt(root, "spec") : undefined;
  if (!entry || !nodeAt(entry.value, "containers")) return undefined;
  const at = (configured ?? entry).key;
  const template = { name: stem(context.file), at, spec: entry.value, replicas: undefined };
  const pods = await readTemplate({ ...template, surelyWorker: configured !== undefined }, context);
  if (!pods) return undefined;
  context.record(POD_TEMPLATE, { pods, inConfig: configured !== undefined });
  return { kind: "kubernetes" };
}
