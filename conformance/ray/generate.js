// Seeded nodes, programs and RayClusters. None has a TPU, for which Ray would ask a cloud's metadata service.
import fc from "fast-check";

const pick = fc.constantFrom;
/** Left out but for one time in `rarity`. */
const sometimes = (arbitrary, rarity = 2) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: rarity - 1 });
/** `rare` one time in `rarity`. */
const mostly = (usual, rare, rarity) =>
  fc.oneof({ arbitrary: usual, weight: rarity - 1 }, { arbitrary: rare, weight: 1 });
const stated = (fields) => fc.record(fields).map((record) => JSON.parse(JSON.stringify(record)));

const node = fc
  .record({
    cpus: pick(0, 1, 2, 3, 4, 4),
    gpus: pick(0, 0, 1, 2, 3),
    memory: pick(1e9, 2e9, 2 ** 32),
    type: pick("A100", "T4"),
    resources: stated({ ssd: sometimes(pick(1, 2, 3)), License: sometimes(pick(1, 2), 3) }),
    zone: pick("a", "b", "c"),
  })
  .map(({ cpus, gpus, memory, type, resources, zone }) => {
    const json = JSON.stringify(gpus > 0 ? { ...resources, [`accelerator_type:${type}`]: 1 } : resources);
    return `--num-cpus=${cpus} --num-gpus=${gpus} --memory=${memory} --resources='${json}' --labels=zone=${zone}`;
  });

const cpus = pick(0, 0.25, 0.5, 1, 1, 1.5, 2, 3, 5);
const gpus = pick(0, 0.3, 0.4, 0.5, 0.6, 1, 1, 2, 4);
const memory = pick(5e8, 1e9, 1.5e9, 2 ** 31, 2 ** 32, 5e9);
const plain = pick(0, 0.5, 1, 1, 1.5, 2, 4);
const selector = pick("a", "b", "d", "!a", "!c", "in(a,b)", "in(c, d)", "!in(a,b)");

const refusable = pick(
  { num_gpus: 1.5 },
  { num_cpus: -1 },
  { num_cpus: "2" },
  { num_gpus: 0.00001 },
  { memory: "1GB" },
  { num_gpu: 1 },
  { gpus: 1 },
  { resource: { ssd: 1 } },
  { acelerator_type: "T4" },
  { max_restart: 1 },
  { resources: { GPU: 1 } },
  { resources: { memory: 1e9 } },
  { resources: { ssd: -1 } },
  { resources: ["ssd"] },
  { object_store_memory: 1000 },
  { accelerator_type: 100 },
  { label_selector: { zone: "a or b" } },
);

const options = fc
  .tuple(
    stated({
      num_cpus: sometimes(cpus),
      num_gpus: sometimes(gpus, 3),
      memory: sometimes(memory, 5),
      resources: sometimes(fc.dictionary(pick("ssd", "ssd", "License", "license", "gpu"), plain, { maxKeys: 2 }), 4),
      label_selector: sometimes(fc.record({ zone: selector }), 5),
    }),
    sometimes(pick("A100", "T4", "a100"), 3),
    sometimes(refusable, 10),
  )
  .map(([own, type, fault]) => ({ ...own, ...(own.num_gpus > 0 && type && { accelerator_type: type }), ...fault }));

function keywords(values) {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(", ");
}

/** A resource that each copy holds, by which the engine sees how many copies Ray has let in. */
function meterOf(merged) {
  const held = { CPU: merged.num_cpus ?? 1, GPU: merged.num_gpus, memory: merged.memory, ...merged.resources };
  return Object.entries(held).find(([, amount]) => amount > 0);
}

function definition(isActor, own) {
  const decorator = `@ray.remote${Object.keys(own).length > 0 ? `(${keywords(own)})` : ""}`;
  return `${decorator}\n${isActor ? "class Work:\n    def __init__(self):\n        hold()" : "def Work():\n    hold()"}\n`;
}

const remote = fc
  .record({ isActor: mostly(fc.constant(false), fc.constant(true), 4), own: options, over: sometimes(options, 3) })
  .map(({ isActor, own, over }) => {
    // An actor that states no resource holds none, so it could not be counted.
    const merged = { ...own, ...over };
    const base = isActor && !("num_cpus" in merged) && !("num_gpus" in merged) ? { num_cpus: 1, ...own } : own;
    const start = `start = lambda: Work${over ? `.options(${keywords(over)})` : ""}.remote()\n`;
    return { program: definition(isActor, base) + start, meter: meterOf(merged) };
  })
  .filter(({ meter }) => meter);

const bundle = stated({
  CPU: mostly(pick(0.5, 1, 1, 2, 3), pick(undefined, 0), 5),
  GPU: sometimes(pick(0.5, 0.6, 1, 1, 2), 4),
  memory: sometimes(memory, 8),
  ssd: sometimes(pick(0.5, 1, 2), 8),
  cpu: sometimes(fc.constant(1), 40),
});
const bundles = fc.oneof(
  fc.array(bundle, { minLength: 1, maxLength: 3 }).map((list) => JSON.stringify(list)),
  fc.tuple(bundle, pick(2, 3, 4)).map(([one, times]) => `[${JSON.stringify(one)}] * ${times}`),
);
const strategy = mostly(pick("PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"), pick("pack", "STRICT"), 20);
const group = fc
  .tuple(bundles, strategy)
  .map(([list, how]) => ({ program: `start = lambda: ray.util.placement_group(${list}, strategy="${how}")\n` }));

const member = fc
  .tuple(fc.boolean(), stated({ num_cpus: sometimes(cpus), num_gpus: sometimes(gpus, 3) }), bundles)
  .map(([isActor, own, list]) => ({
    program:
      `${definition(isActor, own)}group = ray.util.placement_group(${list})\n` +
      "inside = ray.util.scheduling_strategies.PlacementGroupSchedulingStrategy(group)\n" +
      "start = lambda: Work.options(scheduling_strategy=inside).remote()\n",
  }));

const program = fc.oneof(
  { arbitrary: remote, weight: 6 },
  { arbitrary: group, weight: 3 },
  { arbitrary: member, weight: 1 },
);

const sizes = stated({
  cpu: mostly(pick(1, "2", "500m", "1500m", 2.5, "14"), fc.constant(undefined), 5),
  memory: mostly(pick("512Mi", "4Gi", "2G", "1.5Gi", "1e9", 3000000000), fc.constant(undefined), 5),
});
const device = sometimes(
  fc.tuple(pick("nvidia.com/gpu", "amd.com/gpu", "nvidia.com/gpu.shared", "nvidia.com/mig-1g.5gb"), pick(1, "2", 0)),
  3,
);
const container = fc.tuple(sizes, pick("limits", "limits", "requests", "both"), device).map(([size, side, card]) => {
  const cards = card ? { [card[0]]: card[1] } : {};
  const [limits, requests] = [side === "requests" ? {} : size, side === "limits" ? {} : size];
  return {
    image: "rayproject/ray",
    resources: { limits: { ...limits, ...cards }, requests: { ...requests, ...cards } },
  };
});
const json = pick('{"ssd": 1}', '{"ssd":2,"License":1}', '{"accelerator_type:T4": 1, "NPU": 8}');
const quoting = mostly(
  fc.tuple(json, fc.boolean()).map(([text, single]) => (single ? `'${text}'` : JSON.stringify(text))),
  fc.oneof(
    json,
    json.map((text) => `"${text}"`),
    pick("'{\"ssd\": 1.0}'", "'{\"ssd\": 0.5}'", "\"{'ssd': 1}\""),
  ),
  4,
);
const params = (isSound) =>
  stated({
    "num-cpus": sometimes(isSound ? pick("0", "3") : mostly(pick("0", "1", "8"), pick("0.5", "500m"), 10), 3),
    "num-gpus": sometimes(pick("0", "1", "4"), 5),
    memory: sometimes(isSound ? pick("2000000000") : mostly(pick("2000000000"), pick("4G", "4e9"), 6), 6),
    resources: sometimes(isSound ? json.map((text) => `'${text}'`) : quoting, 4),
  });
const ownResources = stated({
  CPU: sometimes(pick("0", "4", "1500m")),
  GPU: sometimes(pick("1", "2"), 3),
  memory: sometimes(pick("8Gi", "2G"), 3),
  ssd: sometimes(pick("1", "3"), 3),
});
const groupSpec = sometimes(ownResources, 5).chain((resources) =>
  stated({
    resources: fc.constant(resources),
    rayStartParams: params(resources !== undefined),
    template: fc
      .array(container, { minLength: 1, maxLength: 2 })
      .map((list) => ({ spec: { containers: list.map((one, index) => ({ name: `c${index}`, ...one })) } })),
  }),
);
const workers = fc
  .tuple(groupSpec, fc.nat(3), fc.nat(5), sometimes(pick(1, 2, 4), 3))
  .map(([spec, least, more, numOfHosts]) => ({ ...spec, minReplicas: least, maxReplicas: least + more, numOfHosts }));
const manifest = fc.tuple(groupSpec, fc.array(workers, { minLength: 1, maxLength: 2 })).map(([head, groups]) => ({
  apiVersion: "ray.io/v1",
  kind: "RayCluster",
  metadata: { name: "random", namespace: "default" },
  spec: {
    enableInTreeAutoscaling: true,
    headGroupSpec: head,
    workerGroupSpecs: groups.map((one, index) => ({ groupName: `g${index}`, ...one })),
  },
}));

/** A key, which one time in `rarity` has lost one of its last letters. */
const slipped = (key, rarity) =>
  mostly(fc.constant(key), pick(key.slice(0, -1), key.slice(0, -3) + key.slice(-2)), rarity);
const keyed = (fields, rarity) =>
  fc
    .tuple(...Object.entries(fields).map(([key, value]) => fc.tuple(slipped(key, rarity), value)))
    .map((entries) => Object.fromEntries(entries.filter(([, value]) => value !== undefined)));

const bytes = mostly(pick("200000000"), pick("900MB", "1e9"), 6);
const start = keyed(
  { "--num-cpus": sometimes(pick("2")), "--num-gpus": sometimes(pick("1")), "--object-store-memory": sometimes(bytes) },
  5,
).map((flags) => ({ start: Object.entries(flags).map((pair) => pair.join("=")) }));

const count = sometimes(mostly(fc.nat(4), fc.constant("2"), 15));
const nodeType = keyed({ min_workers: count, max_workers: count }, 12).map((bounds) => ({
  ...bounds,
  resources: {},
  node_config: {},
}));
const launcher = fc
  .tuple(keyed({ max_workers: count }, 12), slipped("leader", 8), nodeType, nodeType)
  .map(([bounds, head, small, large]) => ({
    launcher: {
      cluster_name: "random",
      provider: { type: "aws", region: "none" },
      ...bounds,
      head_node_type: head,
      available_node_types: { leader: { resources: {}, node_config: {} }, small, large },
    },
  }));

/** Pools of Ray Data around the size of one node. One that stalls is waited for, so they are few. */
const PIPELINES = {
  nodes: ["--num-cpus=2 --num-gpus=1 --memory=1000000000"],
  cases: [
    ["concurrency=1"],
    ["concurrency=2"],
    ["concurrency=2, num_cpus=0.5"],
    ["concurrency=1, num_gpus=1"],
    ["concurrency=1", "concurrency=1"],
    ["compute=ray.data.ActorPoolStrategy(size=2), num_gpus=0.5"],
  ].map((steps) => ({
    pipeline: true,
    program:
      "class Work:\n    def __call__(self, batch):\n        return batch\n" +
      `ray.data.range(8)${steps.map((step) => `.map_batches(Work, batch_size=2, ${step})`).join("")}.take_all()\n`,
  })),
};

/** Starting a cluster is slow, so each runs this many programs. */
const CASES_PER_CLUSTER = 40;

export function generate(cases, seed) {
  const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { numRuns, seed, unbiased: true });
  const programs = sample(program, cases);
  const clusters = sample(fc.array(node, { minLength: 2, maxLength: 3 }), Math.ceil(cases / CASES_PER_CLUSTER));
  return {
    clusters: clusters
      .map((nodes, index) => ({
        nodes,
        cases: programs.slice(index * CASES_PER_CLUSTER, (index + 1) * CASES_PER_CLUSTER),
      }))
      .concat(PIPELINES),
    manifests: sample(manifest, cases * 5),
    settings: sample(fc.oneof(start, launcher), cases * 5),
  };
}
