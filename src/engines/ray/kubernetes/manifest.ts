// KubeRay's objects: RayCluster, RayJob, RayCronJob and RayService.
import { isInGroup, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { knownWord, textAt } from "../../../carriers/templates/unknowns.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { conforms } from "../../../hosts/kubernetes/schema/walk.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { REQUEST } from "../../../model/fact.js";
import type { Request } from "../../../model/request.js";
import { embeddedFile, wordAt } from "../../../model/word.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { type Entry, type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { statedAt } from "../amounts.js";
import { ENGINE } from "../detect.js";
import { readEntryPoint } from "../options.js";
import { listPrograms, readServeConfig } from "../read/serve-config.js";
import { readJson } from "../start.js";
import { EMBEDDED_CLUSTER } from "../topics.js";
import { readCluster } from "./cluster.js";
import { JOB, SERVICE } from "./settings.js";

const KIND = "kubernetes";

/** Where each kind keeps its own spec, and in that its cluster's. */
const PATHS: ReadonlyMap<string, readonly [own: readonly string[], cluster?: string]> = new Map([
  ["RayCluster", [["spec"]]],
  ["RayJob", [["spec"], "rayClusterSpec"]],
  ["RayCronJob", [["spec", "jobTemplate"], "rayClusterSpec"]],
  ["RayService", [["spec"], "rayClusterConfig"]],
]);

const ENTRY_POINT = { entrypointNumCpus: "num_cpus", entrypointNumGpus: "num_gpus", entrypointResources: "resources" };

/** Returns the programs that it runs. */
function readJob(object: KubeObject, spec: Node, where: Partial<Request>, context: ReadContext): string[] {
  const { name, at } = object;
  const entries = Object.entries(ENTRY_POINT).flatMap(([setting, option]): Entry | [] => {
    const entry = statedAt(spec, setting);
    const value = scalarValue(entry?.value);
    if (!entry || value === "" || value === 0) return [];
    const isJson = option === "resources" && typeof value === "string";
    return {
      ...entry,
      name: option,
      value: isJson ? readJson(wordAt(value, entry.value), { setting }, context) : entry.value,
    };
  });
  const body = readEntryPoint(entries, at, context);
  if (body) context.record(REQUEST, { name, at, engine: ENGINE, replicas: 1, ...where, ...body });
  const submitter = statedAt(spec, "submitterPodTemplate");
  const pod = nodeAt(submitter?.value, "spec");
  if (submitter && pod) {
    const pods = { name: `${name}/submitter`, at: submitter.key, spec: pod, replicas: 1, owner: object };
    context.record(POD_SET, { ...pods, coordinator: true, group: nodeAt(spec, "rayClusterSpec") });
  }
  return Array.from(
    (textAt(spec, "entrypoint") ?? "").matchAll(/(?<![\w./-])(?:\.?\/)?([\w./-]+\.py)\b/g),
    ([, path = ""]) => path,
  );
}

/** Returns the programs that it runs. */
function readService(spec: Node, where: Partial<Request>, context: ReadContext): string[] {
  const word = knownWord(nodeAt(spec, "serveConfigV2"));
  if (!word) return [];
  const file = embeddedFile(word);
  const { documents, duplicates, fault } = parseYaml(file);
  if (fault) refuse(fault, KIND, { ...context, file });
  else context.record(DUPLICATE_KEYS, duplicates);
  const [config] = fault ? [] : documents;
  readServeConfig(config, where, context);
  return listPrograms(config);
}

async function readObject(object: KubeObject, context: ReadContext): Promise<void> {
  const { kind, name, at, node } = object;
  const [path = [], key] = PATHS.get(kind) ?? [];
  const own = nodeAt(node, ...path);
  if (!own) return;
  const spec = key ? statedAt(own, key)?.value : own;
  const ids = spec ? await readCluster({ name, at, spec, owner: object }, context) : [];
  if (!key) return;
  conforms(own, kind === "RayService" ? SERVICE : JOB, "the spec", context);
  const selected = textAt(own, "clusterSelector", "ray.io/cluster");
  const link = ids.length > 0 && !selected ? ({ kind: "ids", ids, at } as const) : undefined;
  const where: Partial<Request> = selected
    ? {
        link: { kind: "address", host: `${selected}-head-svc`, at },
        ifUnlinked: `if ${selected} is the project's cluster`,
      }
    : { link: link ?? { kind: "outside", at, reason: "its cluster is not wholly in its file" } };
  const programs = kind === "RayService" ? readService(own, where, context) : readJob(object, own, where, context);
  if (link) context.record(EMBEDDED_CLUSTER, { link, programs });
}

export const rayObjects: ObjectReader = {
  kind: KIND,
  owns: (object) => PATHS.has(object.kind) && isInGroup(object, "ray.io"),
  read: readObject,
};
