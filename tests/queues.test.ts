import { describe, expect, test } from "vitest";
import { deployment, list, node, yaml } from "./support/kubernetes.js";
import { lintFiles } from "./support/project.js";

const GPU = "nvidia.com/gpu";
const object = (apiVersion: string, kind: string, name: string, spec: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const pod = (gpus: number, spec = {}, container = {}) => ({
  spec: { containers: [{ name: "main", image: "app", resources: { limits: { [GPU]: gpus } }, ...container }], ...spec },
});
const nodes = (count: number, spec = {}, labels = {}) =>
  list(
    ...Array.from({ length: count }, (_, at) =>
      node(`n${at}`, { cpu: "32", memory: "64Gi", [GPU]: "8" }, spec, labels),
    ),
  );

async function judge(workloads: object[], ...others: object[]) {
  const report = await lintFiles({ "job.yaml": yaml(...workloads), "cluster.yaml": yaml(...others) });
  const findings = report.findings.map(({ severity, rule }) => `${severity} ${rule}`);
  return { findings, verdicts: report.requests.map(({ verdict }) => verdict) };
}
const findings = async (workload: object, ...others: object[]) => (await judge([workload], ...others)).findings;

const job = (parallelism: number, template: object, metadata = {}) =>
  object("batch/v1", "Job", "job", { parallelism, template }, metadata);
const torch = (workers: number, template = pod(8), spec = {}, metadata = {}) => {
  const pytorchReplicaSpecs = { Master: { template }, Worker: { replicas: workers, template } };
  return object("kubeflow.org/v1", "PyTorchJob", "train", { pytorchReplicaSpecs, ...spec }, metadata);
};
const lws = (size: number, leaderTemplate?: object, metadata = {}, replicas = 1) => {
  const spec = { replicas, leaderWorkerTemplate: { size, leaderTemplate, workerTemplate: pod(8) } };
  return object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "serve", spec, metadata);
};
const volcanoJob = (spec: object, ...tasks: [number, number][]) =>
  object("batch.volcano.sh/v1alpha1", "Job", "job", {
    ...spec,
    tasks: tasks.map(([replicas, gpus], at) => ({ name: `t${at}`, replicas, template: pod(gpus) })),
  });

describe("workloads that ask for an accelerator", () => {
  const jobSet = (replicas: number) =>
    object("jobset.x-k8s.io/v1alpha2", "JobSet", "set", {
      replicatedJobs: [{ name: "w", replicas, template: { spec: { parallelism: 1, template: pod(8) } } }],
    });
  const trainJob = (numNodes: number) =>
    object("trainer.kubeflow.org/v1alpha1", "TrainJob", "t", {
      trainer: { numNodes, resourcesPerNode: { limits: { [GPU]: 8 } } },
    });

  test.each<[string, (pods: number) => object]>([
    ["PyTorchJob", (pods) => torch(pods - 1)],
    ["JobSet", jobSet],
    ["TrainJob", trainJob],
    ["LeaderWorkerSet", (pods) => lws(pods)],
    ["LeaderWorkerSet with a smaller leader", (pods) => lws(pods, pod(4))],
    ["Volcano's Job", (pods) => volcanoJob({}, [1, 5], [pods - 1, 6])],
  ])("%s is judged whole", async (_, make) => {
    expect(await findings(make(3), nodes(3))).toEqual([]);
    expect(await findings(make(4), nodes(3))).toEqual(["error unplaceable"]);
  });

  test("a volume claim leaves a gang that fits unknown, and one that does not unplaceable", async () => {
    const template = pod(8, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] });
    expect(await judge([torch(1, template)], nodes(2))).toEqual({ findings: [], verdicts: ["unknown"] });
    expect(await findings(torch(2, template), nodes(2))).toEqual(["error unplaceable"]);
  });

  test("an elastic job needs only its minimum", async () => {
    expect(await findings(torch(7, pod(8), { elasticPolicy: { minReplicas: 2 } }), nodes(3))).toEqual([]);
  });

  test("a Deployment is a request only if it asks for one", async () => {
    expect(await findings(deployment(pod(9).spec), nodes(1))).toEqual(["error unplaceable"]);
    const web = deployment(pod(0, {}, { resources: { limits: { cpu: "100" } } }).spec, 1, "web");
    expect(await judge([web, deployment(pod(1).spec)], nodes(1))).toEqual({ findings: [], verdicts: ["feasible"] });
  });

  test("a launch has the devices of its whole gang", async () => {
    const command = ["sh", "-c", "./join.sh; vllm serve m --tensor-parallel-size 8 --pipeline-parallel-size 2"];
    expect(await findings(lws(2, pod(8, {}, { command })), nodes(2))).toEqual([]);
    const torchrun = pod(8, {}, { command: ["torchrun", "--nnodes=3", "--nproc-per-node=8", "train.py"] });
    expect(await findings(torch(2, torchrun), nodes(3))).toEqual([]);
    expect(await findings(torch(1, torchrun), nodes(3))).toContain("warning unplaceable");
  });
});

describe("Kueue", () => {
  const kueue = (kind: string, name: string, spec: object, metadata = {}) =>
    object("kueue.x-k8s.io/v1beta2", kind, name, spec, metadata);
  const groups = (...quotas: object[]) => [
    {
      coveredResources: [GPU],
      flavors: quotas.map((quota, at) => ({ name: `f${at}`, resources: [{ name: GPU, ...quota }] })),
    },
  ];
  const clusterQueue = (name: string, spec: object, ...quotas: object[]) =>
    kueue("ClusterQueue", name, { namespaceSelector: {}, resourceGroups: groups(...quotas), ...spec });
  const local = kueue("LocalQueue", "q", { clusterQueue: "main" });
  const queued = { labels: { "kueue.x-k8s.io/queue-name": "q" } };
  const eight = clusterQueue("main", {}, { nominalQuota: 8 });
  const OVER = ["error k8s-queue"];

  test("admits a job or a group whole, and a Deployment pod by pod", async () => {
    expect(await findings(job(2, pod(8), queued), local, eight)).toEqual(OVER);
    expect(await findings(torch(1, pod(8), {}, queued), local, eight)).toEqual(OVER);
    expect(await findings(lws(1, undefined, queued, 5), local, eight)).toEqual([]);
    expect(await findings({ ...deployment(pod(8).spec, 5), metadata: { name: "d", ...queued } }, local, eight)).toEqual(
      [],
    );
    const partly = { ...queued, annotations: { "kueue.x-k8s.io/job-min-parallelism": "1" } };
    expect(await findings(job(2, pod(8), partly), local, eight)).toEqual([]);
  });

  test("gives one role one flavor, and two roles two", async () => {
    const two = clusterQueue("main", {}, { nominalQuota: 8 }, { nominalQuota: 8 });
    expect(await findings(job(2, pod(8), queued), local, two)).toEqual(OVER);
    expect(await findings(torch(1, pod(8), {}, queued), local, two)).toEqual([]);
  });

  test.each([
    [{}, {}, []],
    [{ borrowingLimit: 7 }, {}, OVER],
    [{}, { lendingLimit: 7 }, OVER],
    [{ lendingLimit: 0 }, { lendingLimit: 8 }, []],
  ])("borrows with %j from a queue with %j", async (own, other, expected) => {
    const queues = Object.entries({ main: own, other }).map(([name, limits]) =>
      clusterQueue(name, { cohortName: "all" }, { nominalQuota: 8, ...limits }),
    );
    expect(await findings(job(2, pod(8), queued), local, ...queues)).toEqual(expected);
  });

  test("borrows from a parent cohort, and only warns where no lender is in the project", async () => {
    const member = clusterQueue("main", { cohortName: "team" }, { nominalQuota: 8 });
    const tree = [
      kueue("Cohort", "team", { parentName: "org" }),
      kueue("Cohort", "org", { resourceGroups: groups({ nominalQuota: 8 }) }),
    ];
    expect(await findings(job(2, pod(8), queued), local, member, ...tree)).toEqual([]);
    expect(await findings(job(3, pod(8), queued), local, member, ...tree)).toEqual(OVER);
    expect(await findings(job(2, pod(8), queued), local, member)).toEqual(["warning k8s-queue"]);
  });

  test("a queue that is not in the project is no fault, and one in another namespace is named", async () => {
    expect(await judge([job(1, pod(8), queued)], nodes(1))).toEqual({ findings: [], verdicts: ["unknown"] });
    const elsewhere = kueue("LocalQueue", "q", { clusterQueue: "main" }, { namespace: "b" });
    expect(await findings(job(1, pod(8), { ...queued, namespace: "a" }), elsewhere, eight)).toEqual([
      "warning k8s-unknown-queue",
    ]);
  });

  test("a flavor gives the pods its labels and tolerations", async () => {
    const tainted = nodes(1, { taints: [{ key: "spot", effect: "NoSchedule" }] }, { pool: "spot" });
    const onFlavor = (spec: object, template = pod(8)) =>
      judge([job(1, template, queued)], local, eight, kueue("ResourceFlavor", "f0", spec), tainted);
    const [nodeLabels, tolerations] = [{ pool: "spot" }, [{ key: "spot", operator: "Exists" }]];
    expect(await onFlavor({ nodeLabels, tolerations })).toEqual({ findings: [], verdicts: ["feasible"] });
    expect((await onFlavor({ nodeLabels })).findings).toEqual(["warning k8s-no-matching-node"]);
    expect((await onFlavor({ nodeLabels: { pool: "a100" }, tolerations })).findings).toEqual(["warning k8s-queue"]);
    expect((await onFlavor({ nodeLabels }, pod(8, { nodeSelector: { pool: "a100" } }))).findings).toEqual([
      "error k8s-queue",
    ]);
  });

  test("a resource that Kueue is set to pass over need not be covered", async () => {
    const workload = job(1, pod(1, {}, { resources: { limits: { "rdma/hca": 1 } } }), queued);
    const config = { kind: "Configuration", resources: { excludeResourcePrefixes: ["rdma/"] } };
    expect(await findings(workload, local, eight)).toEqual(["error k8s-queue"]);
    expect(await findings(workload, local, eight, config)).toEqual([]);
  });

  test("Spark's driver and executors are admitted together", async () => {
    const resources = [
      { name: "cpu", nominalQuota: 4 },
      { name: "memory", nominalQuota: "1Ti" },
    ];
    const resourceGroups = [{ coveredResources: ["cpu", "memory"], flavors: [{ name: "f", resources }] }];
    const app = (instances: number) => {
      const spec = {
        type: "Scala",
        driver: { cores: 1, memory: "1g" },
        executor: { cores: 1, memory: "1g", instances },
      };
      return object("sparkoperator.k8s.io/v1beta2", "SparkApplication", "app", spec, queued);
    };
    expect(await findings(app(3), local, clusterQueue("main", { resourceGroups }))).toEqual([]);
    expect(await findings(app(4), local, clusterQueue("main", { resourceGroups }))).toEqual(OVER);
  });
});

describe("Volcano", () => {
  const volcano = (kind: string, name: string, spec: object) =>
    object("scheduling.volcano.sh/v1beta1", kind, name, spec);
  const queue = volcano("Queue", "team", { capability: { [GPU]: 8 } });
  const OVER = ["error k8s-queue"];

  test("holds a job's minimum, and each of its pods, to the queue's capability", async () => {
    expect(await findings(volcanoJob({ queue: "team" }, [3, 4]), queue)).toEqual(OVER);
    expect(await findings(volcanoJob({ queue: "team", minAvailable: 2 }, [3, 4]), queue)).toEqual([]);
    expect(await findings(volcanoJob({ queue: "team", minAvailable: 1 }, [1, 1], [1, 9]), queue)).toEqual(OVER);
    expect(await findings(torch(1, pod(8), { runPolicy: { schedulingPolicy: { queue: "team" } } }), queue)).toEqual(
      OVER,
    );
  });

  test("follows a pod to its PodGroup", async () => {
    const metadata = { annotations: { "scheduling.k8s.io/group-name": "g" } };
    const workload = job(4, { metadata, ...pod(4, { schedulerName: "volcano" }) });
    expect(await findings(workload, queue, volcano("PodGroup", "g", { queue: "team", minMember: 2 }))).toEqual([]);
    expect(await findings(workload, queue, volcano("PodGroup", "g", { queue: "team", minMember: 3 }))).toEqual(OVER);
  });

  test("always has the default queue", async () => {
    expect(await findings(volcanoJob({}, [3, 4]), queue)).toEqual([]);
    expect(await findings(volcanoJob({ queue: "taem" }, [1, 4]), queue)).toEqual(["warning k8s-unknown-queue"]);
  });
});
