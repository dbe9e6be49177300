// The objects of the two operators. Apache's own, in the API group spark.apache.org, states everything in `sparkConf`.
import generated from "../../../../tables/spark-operators.json";
import { readEnvironment } from "../../../carriers/kubernetes/containers.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { describeContainer, dnsNamesOf } from "../../../carriers/kubernetes/scripts.js";
import { knownWord, textAt } from "../../../carriers/templates/unknowns.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { mappingNode } from "../../../hosts/kubernetes/build.js";
import { labelsIn, type PodSet } from "../../../hosts/kubernetes/pods.js";
import { conforms, containerSchema, objectSchema, podSchema, type Schema } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Version } from "../../../model/version.js";
import { refine } from "../../../settings/table.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { asCount, entriesOf, entryAt, itemsOf, type Node, nodeAt, scalarOf, stringAt } from "../../../value/node.js";
import { settingsIn, toSetting } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { argumentsIn, recordLaunch } from "../read/launch.js";
import { isWorkerProperty, recordWorker, workerVariables } from "../standalone/worker.js";
import { parseManager, sparkVersionIn, type Submission } from "../submission.js";
import { MASTER_NAMES, SUBMISSION } from "../topics.js";
import { readKubeflows } from "./kubeflow.js";
import { hiddenIn } from "./pods.js";

const POD_SPEC = podSchema(containerSchema({ type: "integer or string", readBy: "the Spark operator's schema" }));

/** The schema takes a minimum above the maximum, for which a maximum of 0 is none. */
function counts(noun: string, required: readonly string[] = []): Schema {
  const fields = {
    [`min${noun}`]: { atMost: [`max${noun}`], crossed: "the operator does not keep to both" },
    [`max${noun}`]: { also: [0] },
  };
  return { fields: { instanceConfig: { partial: false, required, fields } } };
}

const TEMPLATE = objectSchema(
  { podTemplateSpec: objectSchema({ spec: POD_SPEC }) },
  { misplaced: { podTemplate: "write podTemplateSpec" } },
);
const IN_CONF = "this operator takes sizes only from sparkConf, as in spark.executor.memory";
const APPLICATION_SPEC = refine(generated.tables["apache SparkApplication"], {
  fields: {
    driverSpec: TEMPLATE,
    executorSpec: TEMPLATE,
    applicationTolerations: counts("Executors"),
  },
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
  const [at, image] = [
    nodeAt(spec, "sparkVersion") ?? nodeAt(spec, "runtimeVersions", "sparkVersion"),
    nodeAt(spec, "image"),
  ];
  const text = at?.kind === "scalar" ? textAt(at) : undefined;
  return at && text && /^\d+\.\d/.test(text)
    ? { text, at }
    : sparkVersionIn(image && { value: textAt(image) ?? "", at: image });
}

/** Apache's operator builds the driver's pod whatever the master is, and runs no spark-submit. */
function readApaches(
  { at }: KubeObject,
  spec: Node | undefined,
  recorder: Recorder,
): Pick<Submission, "layers" | "scope"> & Partial<Submission> {
  const stated = settingsIn(nodeAt(spec, "sparkConf"));
  const local = stated.find(({ key }) => key === "spark.kubernetes.driver.master");
  const manager = parseManager((local ?? stated.find(({ key }) => key === KEY.master))?.text) ?? "kubernetes";
  const mode = toSetting(
    KEY.deployMode,
    at,
    scalarOf(at, manager === "kubernetes" ? "cluster" : "client"),
    "deploymentMode",
  );
  const settings = [mode, ...stated, ...(local ? [{ ...local, key: KEY.master }] : [])];
  return {
    layers: [{ settings, open: hiddenIn(spec, ["sparkConf"]) }],
    scope: ["mainClass", "jars", "pyFiles", "sparkRFiles"].some((key) => nodeAt(spec, key)) ? "whole" : "partial",
    manager,
    python: nodeAt(spec, "pyFiles") !== undefined && !nodeAt(spec, "jars"),
    broken: !conforms(spec, APPLICATION_SPEC, "spec", recorder),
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
    schema: POD_SPEC,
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
  const container = describeContainer(own, {
    name,
    at,
    replicas: hosts,
    hostNames: [],
    pod: { spec: pods.spec, owner },
  });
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
