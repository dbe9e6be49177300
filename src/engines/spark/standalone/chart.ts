// The values of Bitnami's Spark chart, which runs standalone workers as a StatefulSet.
import { type HelmValues, isEmpty } from "../../../carriers/helm/values.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { parseQuantity } from "../../../model/quantity.js";
import { type Located, stem } from "../../../model/source.js";
import { entryAt, type Node, nodeAt, numberAt } from "../../../value/node.js";
import { writtenAs } from "../read/settings.js";
import { recordWorker, WORKER_KEY } from "./worker.js";

const FIELDS = [
  ["memoryLimit", WORKER_KEY.memory],
  ["coreLimit", WORKER_KEY.cores],
] as const;

function limitOf(worker: Node, resource: string): Located<number> | undefined {
  const at = nodeAt(worker, "resources", "limits", resource);
  const value = at && parseQuantity(writtenAs(at).text ?? "");
  return at && value ? { value, at } : undefined;
}

export function read({ document }: HelmValues, context: ReadContext): Outcome {
  // As a dependency of another chart, its values stand under its name.
  const entry = entryAt(document, "spark", "worker") ?? entryAt(document, "worker");
  if (!entry || !FIELDS.some(([field]) => entryAt(entry.value, field))) return undefined;
  const { key: at, value: worker } = entry;
  const settings = FIELDS.flatMap(([field, key]) => {
    const own = entryAt(worker, field);
    const written = own && writtenAs(own.value);
    return own && written?.text ? { ...written, key, name: `worker.${field}`, keyAt: own.key } : [];
  });
  const name = stem(context.file);
  const hosts = isEmpty(nodeAt(worker, "autoscaling", "enabled")) ? numberAt(worker, "replicaCount") : undefined;
  const container = {
    name,
    at,
    replicas: hosts,
    hostNames: [],
    cpus: limitOf(worker, "cpu"),
    memoryBytes: limitOf(worker, "memory"),
  };
  const extras = ["extraEnvVars", "extraEnvVarsCM", "extraEnvVarsSecret", "configOptions", "existingConfigmap"];
  const open = extras.every((field) => isEmpty(nodeAt(worker, field)))
    ? undefined
    : "its values pass it further settings";
  recordWorker({ kind: "container", name, at, settings, open, hosts, container, starter: "class" }, context);
  return { kind: "helm-values" };
}
