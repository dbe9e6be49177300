// Kubeflow's operator: SparkApplication, ScheduledSparkApplication and SparkConnect, with what its webhook refuses.
import generated from "../../../../tables/spark-operators.json";
import { readAmounts } from "../../../carriers/kubernetes/amounts.js";
import { containersOf, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import {
  AFFINITY,
  conforms,
  containerSchema,
  LABELS,
  listSchema,
  objectSchema,
  POD_SPEC,
  QUANTITY,
  type Schema,
  TOLERATIONS,
  VARIABLES,
  VOLUMES,
} from "../../../hosts/kubernetes/schema.js";
import { RESOURCES_BLOCK } from "../../../hosts/kubernetes/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { forKeys, refine } from "../../../settings/table.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { entriesOf, type Entry, entryAt, type Node, nodeAt, scalarOf, scalarValue } from "../../../value/node.js";
import { settingsIn, type SparkSetting, toSetting, toSettings } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import type { Role, Submission } from "../submission.js";
import { hiddenIn } from "./pods.js";

const CONTAINERS = listSchema(containerSchema({ type: "integer or string", readBy: "the Spark operator's schema" }));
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

export function readKubeflows(
  owner: KubeObject,
  spec: Node | undefined,
  recorder: Recorder,
): Pick<Submission, "layers" | "scope" | "python" | "broken"> {
  const { kind, node, at } = owner;
  // A SparkConnect's server is a driver in client mode, in a pod that only its template sizes.
  const isConnect = kind === "SparkConnect";
  const server = nodeAt(spec, "server", "template", "spec");
  for (const container of server ? containersOf(server) : [])
    recorder.record(RESOURCES_BLOCK, readAmounts(nodeAt(container, "resources")));
  const [enabled, type, apiVersion] = [
    nodeAt(spec, "dynamicAllocation", "enabled"),
    textAt(spec, "type"),
    textAt(node, "apiVersion"),
  ];
  const dynamic = scalarValue(enabled) === true || isUnknown(enabled);
  // Without its program it is a patch, which Kustomize lays over the rest.
  const complete = ["type", "mainApplicationFile", "mainClass", "jars", "pyFiles"].some((key) => nodeAt(spec, key));
  const open = hiddenIn(spec, ["sparkConf", "driver", "executor", "dynamicAllocation"]);
  // The operator starts one executor where Spark would start two.
  const isFixed =
    complete &&
    (apiVersion?.startsWith("sparkoperator.k8s.io/") ?? true) &&
    !open &&
    !dynamic &&
    !nodeAt(spec, "sparkConf", KEY.dynamic);
  const hasSchema = apiVersion === `sparkoperator.k8s.io/${isConnect ? "v1alpha1" : "v1beta2"}`;
  const settings = [
    toSetting(KEY.deployMode, at, scalarOf(at, isConnect ? "client" : "cluster"), "mode"),
    ...(isFixed ? [toSetting(KEY.instances, at, scalarOf(at, "1"), "executor.instances")] : []),
    ...readFields(spec, [["memoryOverheadFactor", KEY.podOverheadFactor]]),
    ...settingsIn(nodeAt(spec, "sparkConf")),
    ...readFields(spec, dynamic ? [...FIELDS, ...DYNAMIC_FIELDS] : FIELDS, hasSchema),
  ];
  return {
    layers: [{ settings, open }],
    scope: (complete || isConnect) && !nodeAt(spec, "sparkConfigMap") ? "whole" : "partial",
    python: isPlaceholder(type) ? undefined : type ? type === "Python" : nodeAt(spec, "pyFiles") !== undefined,
    broken:
      hasSchema &&
      !conforms(spec, isConnect ? CONNECT_SPEC : { ...APPLICATION_SPEC, layered: !type }, "spec", recorder),
  };
}
