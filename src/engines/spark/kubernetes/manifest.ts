// SparkApplication, ScheduledSparkApplication, SparkConnect and SparkCluster.
import { readAmounts } from "../../../carriers/kubernetes/amounts.js";
import { containersOf, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { conforms } from "../../../hosts/kubernetes/schema.js";
import { RESOURCES_BLOCK } from "../../../hosts/kubernetes/topics.js";
import type { Recorder } from "../../../model/fact.js";
import { wordAt } from "../../../model/word.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { entryAt, type Node, nodeAt, numberAt, scalarValue } from "../../../value/node.js";
import { settingsIn, writtenAs } from "../read/settings.js";
import { KEY } from "../settings/keys.js";
import type { PodResource, Role, SparkSetting, Submission } from "../settings/setting.js";
import { SUBMISSION } from "../topics.js";
import { isApaches, readApplication, readCluster } from "./apache.js";
import { APPLICATION_SPEC, CONNECT_SPEC } from "./schema.js";
import { hiddenIn } from "./template.js";

function podFields(role: Role): [string, string][] {
  return [
    [`${role}.cores`, `spark.${role}.cores`],
    [`${role}.memory`, `spark.${role}.memory`],
    [`${role}.memoryOverhead`, `spark.${role}.memoryOverhead`],
    [`${role}.javaOptions`, `spark.${role}.extraJavaOptions`],
    [`${role}.coreRequest`, `spark.kubernetes.${role}.request.cores`],
    [`${role}.coreLimit`, `spark.kubernetes.${role}.limit.cores`],
  ];
}

/** The operator passes each field to spark-submit as a `--conf`, in this order, so most win over `sparkConf`. */
const EARLY_FIELDS: [string, string][] = [["memoryOverheadFactor", KEY.podOverheadFactor]];
const LATE_FIELDS: [string, string][] = [
  ...podFields("driver"),
  ...podFields("executor"),
  ["executor.instances", KEY.instances],
  ["mode", KEY.deployMode],
  ["server.cores", "spark.driver.cores"],
  ["server.memory", KEY.driverHeap],
];
const DYNAMIC_FIELDS: [string, string][] = [
  ["dynamicAllocation.enabled", KEY.dynamic],
  ["dynamicAllocation.initialExecutors", KEY.initialExecutors],
  ["dynamicAllocation.minExecutors", KEY.minExecutors],
  ["dynamicAllocation.maxExecutors", KEY.maxExecutors],
  ["dynamicAllocation.shuffleTrackingEnabled", KEY.shuffleTracking],
  ["dynamicAllocation.shuffleTrackingTimeout", "spark.dynamicAllocation.shuffleTracking.timeout"],
];

/** The schema refuses anything but a whole number in these, so Spark never gets to read it. */
const COUNT_FIELD = /\.(cores|instances|\w+Executors)$/;

function readFields(spec: Node | undefined, fields: readonly [string, string][], hasSchema = false): SparkSetting[] {
  return fields.flatMap(([name, key]) => {
    const entry = entryAt(spec, ...name.split("."));
    if (!entry || scalarValue(entry.value) === null) return [];
    // The operator's third mode is client mode in a pod of its own.
    if (scalarValue(entry.value) === "in-cluster-client") return [];
    const written = writtenAs(entry.value);
    const isRefused = hasSchema && COUNT_FIELD.test(name) && !/^-?\d+$/.test(written.text ?? "");
    return { ...written, ...(isRefused && { text: undefined }), key, name, keyAt: entry.key };
  });
}

function readGpu(spec: Node | undefined, role: Role): PodResource | undefined {
  const gpu = nodeAt(spec, role, "gpu");
  const [name, amount, at] = [textAt(gpu, "name"), numberAt(gpu, "quantity") ?? 0, nodeAt(gpu, "quantity")];
  return name && at && amount > 0 ? { name, amount, at } : undefined;
}

/** Apache's operator has a kind of the same name, which states everything in `sparkConf`. */
export function isKubeflows({ node }: KubeObject): boolean {
  return textAt(node, "apiVersion")?.startsWith("sparkoperator.k8s.io/") ?? true;
}

function readSubmission(owner: KubeObject, recorder: Recorder): Submission {
  const { kind, name, node, at } = owner;
  const spec = kind.startsWith("Scheduled") ? nodeAt(node, "spec", "template") : nodeAt(node, "spec");
  // A SparkConnect's server is a driver in client mode, in a pod that only its template sizes.
  const isConnect = kind === "SparkConnect";
  const server = nodeAt(spec, "server", "template", "spec");
  for (const container of server ? containersOf(server) : [])
    recorder.record(RESOURCES_BLOCK, readAmounts(nodeAt(container, "resources")));
  const enabled = nodeAt(spec, "dynamicAllocation", "enabled");
  const dynamic = scalarValue(enabled) === true || isUnknown(enabled);
  const type = textAt(spec, "type");
  const text = isConnect ? "client" : "cluster";
  const clusterMode: SparkSetting = { key: KEY.deployMode, name: "mode", keyAt: at, text, at, form: "variable" };
  const [file, fileAt] = [textAt(spec, "mainApplicationFile"), nodeAt(spec, "mainApplicationFile")];
  // Without its program it is a patch, which Kustomize lays over the rest.
  const complete = ["type", "mainApplicationFile", "mainClass", "jars", "pyFiles"].some((key) => nodeAt(spec, key));
  const open = hiddenIn(spec, ["sparkConf", "driver", "executor", "dynamicAllocation"]);
  // The operator starts one executor where Spark would start two.
  const isFixed = complete && isKubeflows(owner) && !open && !dynamic && !nodeAt(spec, "sparkConf", KEY.dynamic);
  const oneExecutor = { ...clusterMode, key: KEY.instances, name: "executor.instances", text: "1" };
  const hasSchema = textAt(node, "apiVersion") === `sparkoperator.k8s.io/${isConnect ? "v1alpha1" : "v1beta2"}`;
  const schema = isConnect ? CONNECT_SPEC : { ...APPLICATION_SPEC, layered: !nodeAt(spec, "type") };
  const settings = [
    ...[clusterMode, ...(isFixed ? [oneExecutor] : []), ...readFields(spec, EARLY_FIELDS)],
    ...settingsIn(nodeAt(spec, "sparkConf")),
    ...readFields(spec, dynamic ? [...LATE_FIELDS, ...DYNAMIC_FIELDS] : LATE_FIELDS, hasSchema),
  ];
  return {
    name,
    at,
    layers: [{ settings, open }],
    scope: (complete || isConnect) && !nodeAt(spec, "sparkConfigMap") ? "whole" : "partial",
    manager: "kubernetes",
    python: isPlaceholder(type) ? undefined : type ? type === "Python" : nodeAt(spec, "pyFiles") !== undefined,
    podResources: { driver: readGpu(spec, "driver"), executor: readGpu(spec, "executor") },
    operatorSpec: spec,
    entryPoint: { file: fileAt && file ? wordAt(file, fileAt) : undefined, mainClass: textAt(spec, "mainClass") },
    owner,
    broken: hasSchema && !conforms(spec, schema, "spec", recorder),
  };
}

/** At the margin, or in JSON: deeper down it is a reference to the kind, as in the operator's own chart. */
function hasKind(text: string, kind: string): boolean {
  return new RegExp(String.raw`^(kind|[ \t]{0,4}"kind")[ \t]*:[ \t]*["']?${kind}\b`, "m").test(text);
}

export const sparkApplications: ObjectReader = {
  kind: "spark-application",
  // Stackable's and radanalytics' operators have a kind of the same name, with other fields.
  owns: ({ kind, node }) =>
    /^((Scheduled)?SparkApplication|SparkConnect)$/.test(kind) &&
    !/stackable|radanalytics/.test(textAt(node, "apiVersion") ?? ""),
  ownsText: (text) => hasKind(text, "((Scheduled)?SparkApplication|SparkConnect)"),
  takesTemplate: () => true,
  read(object, context) {
    context.record(SUBMISSION, (isApaches(object) ? readApplication : readSubmission)(object, context));
  },
};

export const sparkClusters: ObjectReader = {
  kind: "kubernetes",
  owns: (object) => object.kind === "SparkCluster" && isApaches(object),
  ownsText: (text) => hasKind(text, "SparkCluster"),
  takesTemplate: () => true,
  read: readCluster,
};
