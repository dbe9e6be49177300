// KubeRay's objects: RayCluster, RayJob, RayCronJob and RayService.
import generated from "../../../../tables/kuberay.json";
import { readEnvironment } from "../../../carriers/kubernetes/containers.js";
import { isInGroup, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import { LAUNCHED, recordLaunches } from "../../../carriers/launches.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { knownWord, textAt } from "../../../carriers/templates/unknowns.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { conforms } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { mayLaunch } from "../../../launchers/index.js";
import { REQUEST } from "../../../model/fact.js";
import type { Request } from "../../../model/request.js";
import { embeddedFile } from "../../../model/word.js";
import { refine } from "../../../settings/table.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import type { Environment } from "../../../syntax/shell/script.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { entriesOf, itemsOf, type Node, nodeAt, statedAt } from "../../../value/node.js";
import { ENGINE } from "../detect.js";
import { withRuntimeVariables } from "../node.js";
import { readEntryPoint } from "../options.js";
import { readServeConfig } from "../serve-config.js";
import { DEFINITION, REFERENCE } from "../topics.js";
import { readCluster } from "./cluster.js";

const KIND = "kubernetes";

/** Where each kind keeps its own spec, and in that its cluster's. */
const PATHS: ReadonlyMap<string, readonly [own: readonly string[], cluster?: string]> = new Map([
  ["RayCluster", [["spec"]]],
  ["RayJob", [["spec"], "rayClusterSpec"]],
  ["RayCronJob", [["spec", "jobTemplate"], "rayClusterSpec"]],
  ["RayService", [["spec"], "rayClusterConfig"]],
]);

const JOB = refine(generated.tables["job"], { misplaced: { rayClusterConfig: "write rayClusterSpec" } });
const SERVICE = refine(generated.tables["service"], { misplaced: { rayClusterSpec: "write rayClusterConfig" } });

async function readJob(
  object: KubeObject,
  spec: Node,
  where: Partial<Request>,
  head: Environment,
  context: ReadContext,
): Promise<void> {
  const { name, at } = object;
  const body = readEntryPoint(entriesOf(spec), at, context);
  if (body) context.record(REQUEST, { name, at, engine: ENGINE, replicas: 1, ...where, ...body });
  const submitter = statedAt(spec, "submitterPodTemplate");
  const pod = nodeAt(submitter?.value, "spec");
  if (submitter && pod) {
    const pods = { name: `${name}/submitter`, at: submitter.key, spec: pod, replicas: 1, owner: object };
    context.record(POD_SET, { ...pods, coordinator: true, group: nodeAt(spec, "rayClusterSpec") });
  }
  const [line, runtime] = [knownWord(nodeAt(spec, "entrypoint")), knownWord(nodeAt(spec, "runtimeEnvYAML"))];
  const environment = withRuntimeVariables(head, runtime && parseYaml(embeddedFile(runtime)).documents[0]);
  const script = line && (await parseShellText(line, environment));
  if (!script || "skipped" in script) return;
  recordLaunches(script, context, undefined, { link: where.link, place: "remote" });
  if (mayLaunch({ file: embeddedFile(line) }))
    (await import("../../../launchers/commands.js")).read(script, context, { sent: where });
}

function readService(spec: Node, where: Partial<Request>, head: Environment, context: ReadContext): void {
  const word = knownWord(nodeAt(spec, "serveConfigV2"));
  if (!word) return;
  const file = embeddedFile(word);
  const { documents, duplicates, fault } = parseYaml(file);
  if (fault) refuse(fault, KIND, { ...context, file });
  else context.record(DUPLICATE_KEYS, duplicates);
  const [config] = fault ? [] : documents;
  readServeConfig(config, where, context, head);
}

async function readObject(object: KubeObject, context: ReadContext): Promise<void> {
  const { kind, name, at, node } = object;
  const [path = [], key] = PATHS.get(kind) ?? [];
  const own = nodeAt(node, ...path);
  if (!own) return;
  const spec = key ? statedAt(own, key)?.value : own;
  const ids = spec ? await readCluster({ name, at, spec, owner: object }, context) : [];
  const pod = nodeAt(spec, "headGroupSpec", "template", "spec");
  for (const volume of ids.length > 0 ? itemsOf(nodeAt(pod, "volumes")) : []) {
    const target = knownWord(nodeAt(volume, "configMap", "name"));
    const link = { kind: "ids", ids, at } as const;
    if (target) context.record(LAUNCHED, { at: target.at, by: "configMap", target, environment: new Map(), link });
  }
  if (kind === "RayCluster") context.record(DEFINITION, { kind: "RayCluster", value: name, at });
  if (!key) return;
  conforms(own, kind === "RayService" ? SERVICE : JOB, "the spec", context);
  const selected = textAt(own, "clusterSelector", "ray.io/cluster");
  const selector = nodeAt(own, "clusterSelector", "ray.io/cluster");
  if (selected && selector) context.record(REFERENCE, { kind: "RayCluster", value: selected, at: selector });
  const link = ids.length > 0 && !selected ? ({ kind: "ids", ids, at } as const) : undefined;
  const where: Partial<Request> = selected
    ? {
        link: { kind: "address", host: `${selected}-head-svc`, at },
        ifUnlinked: `if ${selected} is the project's cluster`,
      }
    : { link: link ?? { kind: "outside", at, reason: "its cluster is not wholly in its file" } };
  const [container] = itemsOf(nodeAt(pod, "containers"));
  const head = container ? readEnvironment(container) : new Map();
  await (kind === "RayService" ? readService(own, where, head, context) : readJob(object, own, where, head, context));
}

export const rayObjects: ObjectReader = {
  kind: KIND,
  owns: (object) => PATHS.has(object.kind) && isInGroup(object, "ray.io"),
  read: readObject,
};
