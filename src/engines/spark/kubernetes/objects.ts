// The objects of the two operators: Kubeflow's, with what its webhook refuses, and Apache's own, in the API group
// spark.apache.org, which takes everything from `sparkConf`.
import generated from "../../../../tables/spark-operators.json";
import { readAmounts } from "../../../carriers/kubernetes/amounts.js";
import { readEnvironment } from "../../../carriers/kubernetes/containers.js";
import { containersOf, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import { describeContainer, dnsNamesOf } from "../../../carriers/kubernetes/scripts.js";
import { knownWord, textAt } from "../../../carriers/templates/unknowns.js";
import { mappingNode } from "../../../hosts/kubernetes/build.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { labelsIn, type PodSet } from "../../../hosts/kubernetes/pods.js";
import {
  AFFINITY,
  conforms,
  containerSchema,
  LABELS,
  listSchema,
  objectSchema,
  POD_SPEC,
  podSchema,
  QUANTITY,
  type Schema,
  TOLERATIONS,
  VARIABLES,
  VOLUMES,
} from "../../../hosts/kubernetes/schema.js";
import { POD_SET, RESOURCES_BLOCK } from "../../../hosts/kubernetes/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import type { Version } from "../../../model/version.js";
import { forKeys, refine } from "../../../settings/table.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import {
  asCount,
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
} from "../../../value/node.js";
import { settingsIn, type SparkSetting, toSetting, toSettings } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { argumentsIn, recordLaunch } from "../read/launch.js";
import { isWorkerProperty, recordWorker, workerVariables } from "../standalone/worker.js";
import { parseManager, type Role, sparkVersionIn, type Submission } from "../submission.js";
import { MASTER_NAMES, SUBMISSION } from "../topics.js";
import { hiddenIn } from "./pods.js";

const CONTAINER = containerSchema({ type: "integer or string", readBy: "the Spark operator's schema" });
const CONTAINERS = listSchema(CONTAINER);
const template = objectSchema({ spec: POD_SPEC });

const SIZE_FIELDS = "use cores, coreRequest, coreLimit, memory and memoryOverhead";

function roleSchema(role: Role): Schema {
  const count = role === "executor" ? "write instances" : "remove it, as there is one driver";
  return {
    fields: {
      gpu: { required: ["name", "quantity"], misplaced: { amount: "write quantity", count: "write quantity" } },
      nodeSelector: LABELS,
      affinity: AFFINITY,
      tolerations: TOLERATIONS,
      env: VARIABLES,
      sidecars: CONTAINERS,
      initContainers: CONTAINERS,
      template,
    },
    partial: false,
    misplaced: {
      ...forKeys("resources limits requests", SIZE_FIELDS),
      ...forKeys("memoryOverheadFactor dynamicAllocation sparkConf", "move it up to spec"),
      ...forKeys(role === "driver" ? "replicas instances" : "replicas", count),
      cpu: "write cores",
      memoryRequest: "write memory; the pod requests it together with its overhead",
      nodeAffinity: "put it under affinity",
      topologySpreadConstraints: "put it under template.spec",
    },
  };
}

/** The operator fails an application that selects nodes both for the whole and for a role. */
function* selectorFaults(spec: Node): Iterable<Problem> {
  const selectorOf = (...path: string[]): Entry | undefined => {
    const entry = entryAt(spec, ...path, "nodeSelector");
    return entriesOf(entry?.value).length > 0 ? entry : undefined;
  };
  const [whole, role] = [selectorOf(), selectorOf("driver") ?? selectorOf("executor")];
  if (!whole || !role) return;
  yield {
    at: role.key,
    message: "there is a nodeSelector for the application and for a role, so the operator refuses it",
    related: [{ at: whole.key, message: "the application's" }],
    help: "give driver and executor each the whole of theirs, and remove the application's",
  };
}

const APPLICATION_SPEC = refine(generated.tables["kubeflow SparkApplication"], {
  fields: {
    driver: roleSchema("driver"),
    executor: roleSchema("executor"),
    nodeSelector: LABELS,
    volumes: VOLUMES,
    batchSchedulerOptions: objectSchema({ resources: { type: "mapping", each: QUANTITY } }),
    dynamicAllocation: { partial: false },
  },
  misplaced: {
    ...forKeys("tolerations affinity", "move it under driver and executor"),
    resources: `${SIZE_FIELDS} under driver and executor`,
    instances: "move it under executor",
    conf: "write sparkConf",
  },
  validate: selectorFaults,
});

const CONNECT_SPEC = refine(generated.tables["kubeflow SparkConnect"], {
  partial: false,
  fields: { server: { fields: { template } }, executor: { fields: { template } } },
  misplaced: { driver: "write server" },
});

/** A field of the `spec`, and the key that it stands for. */
type Field = readonly [name: string, key?: string];

/** The operator passes each field to spark-submit as a `--conf`, after those of `sparkConf`. By default, the key is the field's own name. */
const FIELDS: readonly Field[] = [
  ...["driver", "executor"].flatMap((role): Field[] => [
    ...["cores", "memory", "memoryOverhead"].map((name): Field => [`${role}.${name}`]),
    [`${role}.javaOptions`, `spark.${role}.extraJavaOptions`],
    [`${role}.coreRequest`, `spark.kubernetes.${role}.request.cores`],
    [`${role}.coreLimit`, `spark.kubernetes.${role}.limit.cores`],
  ]),
  ["executor.instances"],
  ["mode", KEY.deployMode],
  ["server.cores", KEY.driverCores],
  ["server.memory", KEY.driverHeap],
];
const DYNAMIC_FIELDS: readonly Field[] = [
  ...["enabled", "initialExecutors", "minExecutors", "maxExecutors"].map((name): Field => [
    `dynamicAllocation.${name}`,
  ]),
  ["dynamicAllocation.shuffleTrackingEnabled", KEY.shuffleTracking],
  ["dynamicAllocation.shuffleTrackingTimeout", "spark.dynamicAllocation.shuffleTracking.timeout"],
];

function readFields(spec: Node | undefined, fields: readonly Field[], hasSchema = false): SparkSetting[] {
  return fields.flatMap(([name, key = `spark.${name}`]) => {
    const entry = entryAt(spec, ...name.split("."));
    // The operator's third mode is client mode in a pod of its own.
    if (!entry || scalarValue(entry.value) === "in-cluster-client") return [];
    // The schema refuses anything but a whole number in a count, so Spark never gets to read it.
    const isCount = hasSchema && /\.(cores|instances|\w+Executors)$/.test(name);
    return toSettings(key, entry, name).map((one) =>
      isCount && !/^-?\d+$/.test(one.text ?? "") ? { ...one, text: undefined } : one,
    );
  });
}

/** What an operator makes of its own fields. */
type Reading = Pick<Submission, "layers" | "scope"> & Partial<Submission>;

function readKubeflows(owner: KubeObject, spec: Node | undefined, recorder: Recorder): Reading {
  const { kind, node, at } = owner;
  // A SparkConnect's server is a driver in client mode, in a pod that only its template sizes.
  const isConnect = kind === "SparkConnect";
  const server = nodeAt(spec, "server", "template", "spec");
  for (const container of server ? containersOf(server) : [])
    recorder.record(RESOURCES_BLOCK, readAmounts(nodeAt(container, "resources")));
  const [enabled, type] = [nodeAt(spec, "dynamicAllocation", "enabled"), textAt(spec, "type")];
  const apiVersion = textAt(node, "apiVersion") ?? "sparkoperator.k8s.io/";
  const dynamic = scalarValue(enabled) === true || isUnknown(enabled);
  // Without its program it is a patch, which Kustomize lays over the rest.
  const complete = ["type", "mainApplicationFile", "mainClass", "jars", "pyFiles"].some((key) => nodeAt(spec, key));
  const open = hiddenIn(spec, ["sparkConf", "driver", "executor", "dynamicAllocation"]);
  // The operator starts one executor where Spark would start two.
  const isFixed = complete && !open && !dynamic && !nodeAt(spec, "sparkConf", KEY.dynamic);
  const hasSchema = apiVersion === `sparkoperator.k8s.io/${isConnect ? "v1alpha1" : "v1beta2"}`;
  const schema = isConnect ? CONNECT_SPEC : { ...APPLICATION_SPEC, layered: !type };
  const settings = [
    toSetting(KEY.deployMode, at, scalarOf(at, isConnect ? "client" : "cluster"), "mode"),
    ...(isFixed && apiVersion.startsWith("sparkoperator")
      ? [toSetting(KEY.instances, at, scalarOf(at, "1"), "executor.instances")]
      : []),
    ...readFields(spec, [["memoryOverheadFactor", KEY.podOverheadFactor]]),
    ...settingsIn(nodeAt(spec, "sparkConf")),
    ...readFields(spec, dynamic ? [...FIELDS, ...DYNAMIC_FIELDS] : FIELDS, hasSchema),
  ];
  return {
    layers: [{ settings, open }],
    scope: (complete || isConnect) && !nodeAt(spec, "sparkConfigMap") ? "whole" : "partial",
    python: isPlaceholder(type) ? undefined : type ? type === "Python" : nodeAt(spec, "pyFiles") !== undefined,
    broken: hasSchema && !conforms(spec, schema, "spec", recorder),
  };
}

const APACHE_POD = podSchema(CONTAINER);

/** The schema takes a minimum above the maximum, for which a maximum of 0 is none. */
function counts(noun: string, required: readonly string[] = []): Schema {
  const fields = {
    [`min${noun}`]: { atMost: [`max${noun}`], crossed: "the operator does not keep to both" },
    [`max${noun}`]: { also: [0] },
  };
  return { fields: { instanceConfig: { partial: false, required, fields } } };
}

const TEMPLATE = objectSchema(
  { podTemplateSpec: objectSchema({ spec: APACHE_POD }) },
  { misplaced: { podTemplate: "write podTemplateSpec" } },
);
const IN_CONF = "this operator takes sizes only from sparkConf, as in spark.executor.memory";
const APACHE_SPEC = refine(generated.tables["apache SparkApplication"], {
  fields: { driverSpec: TEMPLATE, executorSpec: TEMPLATE, applicationTolerations: counts("Executors") },
  misplaced: { driver: IN_CONF, executor: IN_CONF, dynamicAllocation: IN_CONF },
});
const WORKER_COUNTS = ["initWorkers", "minWorkers", "maxWorkers"];
const CLUSTER_SPEC = refine(generated.tables["apache SparkCluster"], {
  fields: { clusterTolerations: counts("Workers", WORKER_COUNTS) },
});

function isApaches({ node }: KubeObject): boolean {
  return textAt(node, "apiVersion")?.startsWith("spark.apache.org/") === true;
}

function versionOf(spec: Node | undefined): Version | undefined {
  const at = nodeAt(spec, "sparkVersion") ?? nodeAt(spec, "runtimeVersions", "sparkVersion");
  const [text = "", image] = [knownWord(at)?.value, knownWord(nodeAt(spec, "image"))];
  return at && /^\d+\.\d/.test(text) ? { text, at } : sparkVersionIn(image && { value: image.text, at: image.at });
}

/** Apache's operator builds the driver's pod whatever the master is, and runs no spark-submit. */
function readApaches({ at }: KubeObject, spec: Node | undefined, recorder: Recorder): Reading {
  const stated = settingsIn(nodeAt(spec, "sparkConf"));
  const local = stated.find(({ key }) => key === "spark.kubernetes.driver.master");
  const manager = parseManager((local ?? stated.find(({ key }) => key === KEY.master))?.text) ?? "kubernetes";
  const mode = scalarOf(at, manager === "kubernetes" ? "cluster" : "client");
  const settings = [toSetting(KEY.deployMode, at, mode, "deploymentMode"), ...stated];
  if (local) settings.push({ ...local, key: KEY.master });
  return {
    layers: [{ settings, open: hiddenIn(spec, ["sparkConf"]) }],
    scope: ["mainClass", "jars", "pyFiles", "sparkRFiles"].some((key) => nodeAt(spec, key)) ? "whole" : "partial",
    manager,
    python: nodeAt(spec, "pyFiles") !== undefined && !nodeAt(spec, "jars"),
    broken: !conforms(spec, APACHE_SPEC, "spec", recorder),
  };
}

export function readApplication(owner: KubeObject, recorder: Recorder): void {
  const { kind, name, at, node } = owner;
  const spec = kind.startsWith("Scheduled") ? nodeAt(node, "spec", "template") : nodeAt(node, "spec");
  const submission: Submission = {
    name,
    at,
    owner,
    operatorSpec: spec,
    manager: "kubernetes",
    version: versionOf(spec),
    file: knownWord(nodeAt(spec, "mainApplicationFile")),
    mainClass: knownWord(nodeAt(spec, "mainClass")),
    args: argumentsIn(nodeAt(spec, "arguments")),
    ...(isApaches(owner) ? readApaches : readKubeflows)(owner, spec, recorder),
  };
  recorder.record(SUBMISSION, submission);
  recordLaunch(submission, recorder, readEnvironment(nodeAt(spec, "driver") ?? node));
}

/** The operator adds the container that has the role's name, if the template lacks it. */
function buildPods(owner: KubeObject, role: "master" | "worker"): { pods: PodSet; own: Node } {
  const spec = nodeAt(owner.node, "spec");
  const at = entryAt(spec, `${role}Spec`)?.key ?? owner.at;
  const template = nodeAt(spec, `${role}Spec`, "statefulSetSpec", "template");
  const stated = itemsOf(nodeAt(template, "spec", "containers"));
  const own = stated.find((one) => stringAt(one, "name") === role) ?? mappingNode({ name: scalarOf(at, role) }, at);
  const fields = {
    containers: stated.includes(own) ? undefined : sequenceOf(at, [...stated, own]),
    schedulerName: nodeAt(spec, "sparkConf", "spark.kubernetes.scheduler.name"),
  };
  const pods = {
    name: `${owner.name}-${role}`,
    at,
    spec: mappingNode(fields, at, entriesOf(nodeAt(template, "spec"))),
    replicas: 1,
    owner,
    group: owner,
    schema: APACHE_POD,
    labels: labelsIn(nodeAt(template, "metadata")).set("spark-role", role),
    coordinator: role === "master",
    unseen: hiddenIn(spec, [`${role}Spec`]),
  };
  return { pods, own };
}

/** A SparkCluster is a standalone master and its workers. They autoscale only if `minWorkers` is below `maxWorkers`. */
function readCluster(owner: KubeObject, recorder: Recorder): void {
  const { name, at, node, namespace } = owner;
  const spec = nodeAt(node, "spec");
  const refused = !conforms(spec, CLUSTER_SPEC, "spec", recorder);
  const [initial, least, most] = WORKER_COUNTS.map(
    (key) => asCount(nodeAt(spec, "clusterTolerations", "instanceConfig", key))?.value,
  );
  const isKnown = least !== undefined && most !== undefined;
  const maximum = isKnown && least < most ? most : undefined;
  const hosts = isKnown ? (maximum ?? initial) : undefined;
  const { pods, own } = buildPods(owner, "worker");
  recorder.record(POD_SET, { ...buildPods(owner, "master").pods, refused });
  recorder.record(POD_SET, { ...pods, replicas: initial, maximum, refused });

  const master = `${name}-master-svc`;
  recorder.record(MASTER_NAMES, { value: dnsNamesOf(master, isPlaceholder(namespace) ? undefined : namespace), at });
  const pod = { spec: pods.spec, owner };
  const container = describeContainer(own, { name, at, replicas: hosts, hostNames: [], pod });
  // The operator writes sparkConf over the container's own SPARK_WORKER_OPTS.
  const variables = workerVariables(new Map([...readEnvironment(own)].filter(([key]) => key !== "SPARK_WORKER_OPTS")));
  const properties = settingsIn(nodeAt(spec, "sparkConf")).filter(({ key }) => isWorkerProperty(key));
  const settings = [...variables.settings, ...properties];
  const open = variables.open ?? container.unknownConfig ?? hiddenIn(spec, ["sparkConf", "workerSpec"]);
  const worker = { name, at, settings, open, hosts, master, container, version: versionOf(spec) };
  recordWorker({ ...worker, kind: "container", starter: "script" }, recorder);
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
  read: readApplication,
};

export const sparkClusters: ObjectReader = {
  kind: "kubernetes",
  owns: (object) => object.kind === "SparkCluster" && isApaches(object),
  ownsText: (text) => hasKind(text, "SparkCluster"),
  takesTemplate: () => true,
  read: readCluster,
};
