// The kinds of Apache's own operator, in the API group spark.apache.org.
import generated from "../../../../tables/spark-operators.json";
import { readEnvironment } from "../../../carriers/kubernetes/containers.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { describeContainer, dnsNamesOf } from "../../../carriers/kubernetes/scripts.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { mappingNode } from "../../../hosts/kubernetes/build.js";
import { labelsIn, type PodSet } from "../../../hosts/kubernetes/pods.js";
import { conforms, containerSchema, objectSchema, podSchema, type Schema } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import type { Version } from "../../../model/version.js";
import { refine } from "../../../settings/table.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { isPlaceholder } from "../../../syntax/template.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  numberAt,
  scalarOf,
  scalarValue,
  stringAt,
} from "../../../value/node.js";
import { settingsIn } from "../read/settings.js";
import { KEY } from "../settings/keys.js";
import { parseManager, type Submission } from "../settings/setting.js";
import { isWorkerProperty, recordWorker, workerVariables } from "../standalone/worker.js";
import { MASTER_NAMES } from "../topics.js";
import { hiddenIn } from "./template.js";

const POD_SPEC = podSchema(containerSchema({ type: "integer or string", readBy: "the Spark operator's schema" }));

/** The schema takes a minimum above the maximum, for which a maximum of 0 is none. */
function counts(noun: string, required: readonly string[] = []): Schema {
  function* validate(node: Node): Iterable<Problem> {
    const [at, least = 0, most] = [
      nodeAt(node, `min${noun}`),
      numberAt(node, `min${noun}`),
      numberAt(node, `max${noun}`),
    ];
    const message = `min${noun} (${least}) is above max${noun} (${most}), so the operator does not keep to both`;
    if (at && most && least > most)
      yield { at, message, help: "lower the minimum, or raise the maximum", severity: "warning" };
  }
  return { fields: { instanceConfig: { partial: false, required, validate } } };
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

export function isApaches({ node }: KubeObject): boolean {
  return textAt(node, "apiVersion")?.startsWith("spark.apache.org/") === true;
}

function versionOf(spec: Node | undefined): Version | undefined {
  const at = nodeAt(spec, "runtimeVersions", "sparkVersion");
  const text = scalarValue(at);
  return at && typeof text === "string" && /^\d+\.\d/.test(text) ? { text, at } : undefined;
}

/** The operator builds the driver's pod whatever the master is, and runs no spark-submit. */
export function readApplication(owner: KubeObject, recorder: Recorder): Submission {
  const { name, at, node } = owner;
  const spec = nodeAt(node, "spec");
  const stated = settingsIn(nodeAt(spec, "sparkConf"));
  const local = stated.find(({ key }) => key === "spark.kubernetes.driver.master");
  const master = local ?? stated.find(({ key }) => key === KEY.master);
  const manager = parseManager(master?.text ?? "") ?? "kubernetes";
  const text = manager === "kubernetes" ? "cluster" : "client";
  const mode = { key: KEY.deployMode, name: "deploymentMode", keyAt: at, text, at, form: "variable" } as const;
  const settings = [mode, ...stated, ...(local ? [{ ...local, key: KEY.master }] : [])];
  const isWhole = ["mainClass", "jars", "pyFiles", "sparkRFiles"].some((key) => nodeAt(spec, key));
  return {
    name,
    at,
    layers: [{ settings, open: hiddenIn(spec, ["sparkConf"]) }],
    scope: isWhole ? "whole" : "partial",
    manager,
    python: nodeAt(spec, "pyFiles") !== undefined && !nodeAt(spec, "jars"),
    version: versionOf(spec),
    operatorSpec: spec,
    entryPoint: { mainClass: textAt(spec, "mainClass") },
    owner,
    broken: !conforms(spec, APPLICATION_SPEC, "spec", recorder),
  };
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
export function readCluster(owner: KubeObject, recorder: Recorder): void {
  const { name, at, node, namespace } = owner;
  const spec = nodeAt(node, "spec");
  const refused = !conforms(spec, CLUSTER_SPEC, "spec", recorder);
  const [initial, least, most] = WORKER_COUNTS.map((key) => {
    const count = numberAt(spec, "clusterTolerations", "instanceConfig", key);
    return count !== undefined && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
  });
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
  recordWorker(
    {
      kind: "container",
      name,
      at,
      settings: [...variables.settings, ...properties],
      open: variables.open ?? container.unknownConfig ?? hiddenIn(spec, ["sparkConf", "workerSpec"]),
      hosts,
      master,
      container,
      starter: "script",
      version: versionOf(spec),
    },
    recorder,
  );
}
