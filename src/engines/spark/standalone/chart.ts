// The values of Bitnami's Spark chart, which runs standalone workers as a StatefulSet.
import { isEmpty } from "../../../carriers/helm/values.js";
import { readLimits } from "../../../carriers/kubernetes/amounts.js";
import type { ReadContext } from "../../../carriers/reader.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { stem } from "../../../model/source.js";
import { entryAt, type Node, nodeAt, numberAt } from "../../../value/node.js";
import { writtenAs } from "../read/settings.js";
import { recordWorker, WORKER_KEY } from "./worker.js";

const FIELDS = [
  ["memoryLimit", WORKER_KEY.memory],
  ["coreLimit", WORKER_KEY.cores],
] as const;

/** As a dependency of another chart, its values stand under its name. */
function findValues(document: Node): Node | undefined {
  const values = entryAt(document, "spark", "worker") ? nodeAt(document, "spark") : document;
  return FIELDS.some(([field]) => entryAt(values, "worker", field)) ? values : undefined;
}

function read(values: Node, context: ReadContext): void {
  const [at, worker] = [entryAt(values, "worker")?.key ?? values, nodeAt(values, "worker")];
  const settings = FIELDS.flatMap(([field, key]) => {
    const own = entryAt(worker, field);
    const written = own && writtenAs(own.value);
    return own && written && !isEmpty(own.value) ? { ...written, key, name: `worker.${field}`, keyAt: own.key } : [];
  });
  const name = stem(context.file);
  const hosts = isEmpty(nodeAt(worker, "autoscaling", "enabled")) ? numberAt(worker, "replicaCount") : undefined;
  const container = { name, at, replicas: hosts, hostNames: [], ...readLimits(worker) };
  const extras = ["extraEnvVars", "extraEnvVarsCM", "extraEnvVarsSecret", "configOptions", "existingConfigmap"];
  const open = extras.every((field) => isEmpty(nodeAt(worker, field)))
    ? undefined
    : "its values pass it further settings";
  recordWorker({ kind: "container", name, at, settings, open, hosts, container, starter: "class" }, context);
}

export const sparkChart: ChartReader = { findValues, read };
