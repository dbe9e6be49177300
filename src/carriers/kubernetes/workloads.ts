// Where each kind of workload keeps its pods. A further kind is a row of WORKLOADS.
import {
  asCount,
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  numberAt,
  scalarOf,
  scalarValue,
  stringAt,
  toPlain,
} from "../../value/node.js";
import { containersOf, isInGroup, type KubeObject } from "./objects.js";

/** Identical pods, as a workload states them. */
export interface WorkloadPods {
  readonly name: string;
  readonly metadata: Node | undefined;
  readonly spec: Node;
  /** The field that counts them, if it is written. */
  readonly count: Entry | undefined;
  /** Undefined if it cannot be known. */
  readonly replicas: number | undefined;
  /** The workload is of no use until `least` of these run, with those of its other roles. */
  readonly gang?: boolean;
  readonly least?: number;
  /** Why the pods may have more than `spec` shows. */
  readonly unseen?: string;
}

/** A workload may have several roles, each with pods of its own. */
type Layout = (workload: KubeObject) => WorkloadPods[];

function countPods(spec: Node | undefined, count: Entry | undefined): number | undefined {
  const value = !count || scalarValue(count.value) === null ? 1 : asCount(count.value)?.value;
  // A Job starts no more pods than it has left to complete.
  return value && Math.min(value, Math.max(0, Math.floor(numberAt(spec, "completions") ?? Infinity)));
}

/** The pods of a block that has a template, and beside it the field that counts them. */
function readRole(name: string, holder: Node | undefined, countKey?: string, templateKey = "template"): WorkloadPods[] {
  const [metadata, spec] = ["metadata", "spec"].map((key) => nodeAt(holder, templateKey, key));
  const count = countKey === undefined ? undefined : entryAt(holder, countKey);
  return spec ? [{ name, metadata, spec, count, replicas: countKey ? countPods(holder, count) : undefined }] : [];
}

function templateAt(path: readonly string[], countKey?: string): Layout {
  return ({ name, node }) => readRole(name, nodeAt(node, ...path), countKey);
}

function times(first: number | undefined, second: number | undefined): number | undefined {
  return first === undefined || second === undefined ? undefined : first * second;
}

/** Where only `minimum` of the pods must start, any will do. Of unlike roles, each needs what the others cannot make up. */
function asGang(roles: readonly WorkloadPods[], minimum?: Node): WorkloadPods[] {
  const sizeOf = ({ spec }: WorkloadPods): string =>
    JSON.stringify(containersOf(spec).map((container) => toPlain(nodeAt(container, "resources") ?? container)));
  const areAlike = new Set(roles.map(sizeOf)).size === 1;
  const sum = (some: readonly WorkloadPods[]): number => some.reduce((all, one) => all + (one.replicas ?? Infinity), 0);
  const wanted = (minimum ? scalarValue(minimum) : 0) === 0 ? Infinity : Number(scalarValue(minimum));
  return roles.map((role, index) => {
    const others = areAlike ? sum(roles.slice(0, index)) : sum(roles) - (role.replicas ?? 0);
    const least = Math.min(role.least ?? Infinity, role.replicas ?? 0, wanted - others);
    return { ...role, gang: true, least: Math.max(0, least) || 0 };
  });
}

/** Volcano's Job has tasks where Kubernetes' has a template. A task that states no `replicas` has no pods. */
function jobAt(path: readonly string[]): Layout {
  return (workload) => {
    if (!isInGroup(workload, "batch.volcano.sh")) return templateAt(path, "parallelism")(workload);
    const spec = nodeAt(workload.node, ...path);
    const tasks = itemsOf(nodeAt(spec, "tasks")).flatMap((task, index) =>
      readRole(`${workload.name}/${stringAt(task, "name") ?? `default${index}`}`, task, "replicas").map((pods) => ({
        ...pods,
        replicas: pods.count ? pods.replicas : 0,
        least: nodeAt(spec, "minAvailable") ? undefined : numberAt(task, "minAvailable"),
      })),
    );
    return asGang(tasks, nodeAt(spec, "minAvailable"));
  };
}

/** Jobs that wait for others, or that work through more completions than they have pods, need not run at once. */
const jobSet: Layout = ({ name, node }) =>
  itemsOf(nodeAt(node, "spec", "replicatedJobs")).flatMap((job) => {
    const spec = nodeAt(job, "template", "spec");
    return readRole(`${name}/${stringAt(job, "name")}`, spec, "parallelism").map((pods) => {
      const replicas = times(pods.replicas, countPods(undefined, entryAt(job, "replicas")));
      const takesTurns = nodeAt(job, "dependsOn") ?? (numberAt(spec, "completions") ?? 0) > (pods.replicas ?? 0);
      return { ...pods, replicas, gang: !takesTurns, least: replicas };
    });
  });

/** Each of `replicas` groups is a gang of `size` pods. Without a template of its own, the leader is like the workers. */
const leaderWorkerSet: Layout = ({ name, node }) => {
  const group = nodeAt(node, "spec", "leaderWorkerTemplate");
  const leaders = readRole(`${name}/leader`, group, undefined, "leaderTemplate").map((pods) => ({ ...pods, least: 1 }));
  const workers = readRole(`${name}/worker`, group, "size", "workerTemplate").map((pods) => ({
    ...pods,
    least: pods.replicas && pods.replicas - leaders.length,
  }));
  const groups = countPods(undefined, entryAt(node, "spec", "replicas"));
  return [...leaders, ...workers].map((pods) => ({ ...pods, gang: true, replicas: times(pods.least, groups) }));
};

/** Kubeflow's training jobs, and Ascend's, keep their roles under a key such as `pytorchReplicaSpecs`. */
const trainingJob: Layout = ({ name, node }) => {
  const spec = nodeAt(node, "spec");
  const roles = entriesOf(entriesOf(spec).find((entry) => /replicaSpecs$/i.test(entry.name))?.value);
  return asGang(
    roles.flatMap((role) => readRole(`${name}/${role.name}`, role.value, "replicas")),
    nodeAt(spec, "runPolicy", "schedulingPolicy", "minAvailable") ?? nodeAt(spec, "elasticPolicy", "minReplicas"),
  );
};

/** A TrainJob states only its trainer's container, and its runtime has the rest of the pod. */
const trainJob: Layout = ({ name, node }) => {
  const [trainer, count] = [nodeAt(node, "spec", "trainer"), entryAt(node, "spec", "trainer", "numNodes")];
  if (!trainer) return [];
  const fields = entriesOf(trainer)
    .filter((entry) => /^(image|command|args|env|resourcesPerNode)$/.test(entry.name))
    .map((entry) => ({ ...entry, name: entry.name.replace("PerNode", "") }));
  const value: Node = { ...scalarOf(trainer, null), kind: "sequence", items: [mappingOf(trainer, fields, [])] };
  const spec = mappingOf(trainer, [{ name: "containers", key: scalarOf(trainer, "containers"), value }], []);
  const unseen = "its training runtime has the rest of its pods";
  return asGang([{ name, metadata: undefined, spec, count, replicas: countPods(undefined, count), unseen }]);
};

const barePod: Layout = ({ name, node }) => {
  const spec = nodeAt(node, "spec");
  return spec ? [{ name, metadata: nodeAt(node, "metadata"), spec, count: undefined, replicas: 1 }] : [];
};

const replicated = templateAt(["spec"], "replicas");

export const WORKLOADS: ReadonlyMap<string, Layout> = new Map([
  ["Pod", barePod],
  ["Deployment", replicated],
  ["DeploymentConfig", replicated],
  ["ReplicaSet", replicated],
  ["ReplicationController", replicated],
  ["StatefulSet", replicated],
  ["DaemonSet", templateAt(["spec"])],
  ["Job", jobAt(["spec"])],
  ["CronJob", jobAt(["spec", "jobTemplate", "spec"])],
  ["JobSet", jobSet],
  ["LeaderWorkerSet", leaderWorkerSet],
  ["TrainJob", trainJob],
  ...["PyTorch", "TF", "MPI", "XGBoost", "Paddle", "JAX", "MX", "Ascend"].map(
    (name) => [`${name}Job`, trainingJob] as const,
  ),
]);

/** The pods of a Pod, a Deployment or the like. Any other object has none. */
export function findPods(object: KubeObject): WorkloadPods[] {
  return WORKLOADS.get(object.kind)?.(object) ?? [];
}
