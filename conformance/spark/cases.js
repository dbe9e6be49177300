// Seeded cases for Spark. Each key has values that Spark should take, then values that are odd or wrong.
import fc from "fast-check";

const DYNAMIC = "dynamicAllocation";
const COUNTS = [
  ["1", "2", "3", "4", "5", "8", "16", "+4", "08"],
  ["0", "-1", "4.0", "two", "", "2147483648", '"4"'],
];
const SIZES = ["0", "4096", "256m", "1.5g", "4Gi", "4 g", "-1g", "1e3m", "", "9999999p"];
const BOOLEANS = [
  ["true", "false", "TRUE"],
  ["yes", "1", ""],
];
const TIMES = ["0", "-1s", "500ms", "1.5s", "60sec", "1h30m", "infinity", "+5s", "999999us"];
const SHARES = [
  ["0.6", ".5", "0.25f", "5e-1"],
  ["0", "1", "1.2", "-0.1", "1/2", "0,6", "NaN"],
];
const DEVICES = [
  ["1", "2", "4", "5"],
  ["0", "-1", "1.0", "0.5", "all"],
];
const TASK_DEVICES = [
  ["1", "0.5", "0.25", "0.4", "0.3", "0.166", "2.0", "1e-1"],
  ["0", "-1", "0.6", "1.5", "8", "1/4", "0x1p-2"],
];

/** Keys that are set together. */
const GROUPS = [
  {
    "executor.cores": COUNTS,
    "task.cpus": [
      ["1", "1", "2", "3", "${spark.executor.cores}"],
      ["0", "0.5", "32", "x"],
    ],
  },
  { "executor.cores": COUNTS },
  {
    "executor.memory": [
      ["1g", "450m", "4G", "2gb", "524288k", "1073741824", "1t"],
      [...SIZES, "449m", "${spark.task.cpus}g"],
    ],
  },
  {
    "driver.memory": [
      ["1g", "512M", "2g", "1073741824"],
      ["2gb", "2048", "256m", "448m", "1.5g", "0"],
    ],
  },
  {
    "executor.memoryOverhead": [
      ["512", "1g", "0", "2GB"],
      [...SIZES, "0.1"],
    ],
  },
  { "executor.pyspark.memory": [["512m", "2g"], SIZES] },
  { "executor.memoryOverheadFactor": SHARES, "driver.memoryOverhead": [["1g"], SIZES] },
  { "executor.instances": COUNTS, "driver.cores": COUNTS },
  { "cores.max": COUNTS },
  { "executor.resource.gpu.amount": DEVICES, "task.resource.gpu.amount": TASK_DEVICES },
  { "executor.resource.gpu.amount": DEVICES, "executor.resource.gpu.discoveryScript": [["/opt/find.sh"], [""]] },
  { "executor.resource.fpga.amount": DEVICES, "task.resource.fpga.amount": TASK_DEVICES },
  {
    "memory.offHeap.enabled": BOOLEANS,
    "memory.offHeap.size": [
      ["1g", "1m", "1048576"],
      [...SIZES, "1023k"],
    ],
  },
  { "memory.fraction": SHARES, "memory.storageFraction": SHARES },
  {
    "executor.extraJavaOptions": [
      ["-Xms1g", "-XX:+UseG1GC -Dx=1"],
      ["-Xmx1g", "-Da=1 -Dspark.b=2"],
    ],
  },
  {
    "network.timeout": [
      ["120s", "600", "5min", "1H"],
      [...TIMES, "30s", "10s"],
    ],
  },
  {
    "executor.heartbeatInterval": [
      ["10s", "59000", "1m"],
      [...TIMES, "120s"],
    ],
    "network.timeoutInterval": [["30s"], ["10min", "x"]],
  },
  {
    [`${DYNAMIC}.enabled`]: BOOLEANS,
    [`${DYNAMIC}.minExecutors`]: COUNTS,
    [`${DYNAMIC}.maxExecutors`]: [["8", "20"], COUNTS[1]],
  },
  {
    [`${DYNAMIC}.enabled`]: BOOLEANS,
    [`${DYNAMIC}.initialExecutors`]: COUNTS,
    [`${DYNAMIC}.executorAllocationRatio`]: SHARES,
  },
  ...[
    "executorIdleTimeout",
    "cachedExecutorIdleTimeout",
    "schedulerBacklogTimeout",
    "sustainedSchedulerBacklogTimeout",
    "shuffleTracking.timeout",
  ].map((name) => ({
    [`${DYNAMIC}.enabled`]: [["true"], ["false"]],
    [`${DYNAMIC}.${name}`]: [["60s", "2MIN", "1500ms", "30"], TIMES],
  })),
  {
    [`${DYNAMIC}.enabled`]: BOOLEANS,
    [`${DYNAMIC}.shuffleTracking.enabled`]: BOOLEANS,
    "shuffle.service.enabled": BOOLEANS,
  },
  // Bounds that cross as often as not.
  {
    [`${DYNAMIC}.enabled`]: [["true"], ["false"]],
    [`${DYNAMIC}.minExecutors`]: [["1", "4", "9"], ["0"]],
    [`${DYNAMIC}.maxExecutors`]: [["1", "4", "8"], ["0"]],
  },
  { "network.timeout": [["20s", "60s", "61s"], ["0"]], "executor.heartbeatInterval": [["19s", "60s"], ["0"]] },
  { "decommission.enabled": BOOLEANS, "storage.decommission.shuffleBlocks.enabled": [["true", "false"], ["false"]] },
];

const STRAYS = [
  "executor.Cores",
  "executor.memmory",
  "executor.mem",
  "memory.offheap.size",
  "dynamicAllocation.maxExecutor",
  "kubernetes.driver.request.memory",
  "task.resource.GPU.amount",
  "executor.resource.gpu",
  "executor.resource.nvidia.com/gpu.amount",
  "driver.resource.gpu.amount",
  "task.resource.gpu.ammount",
];
const FLAGS = {
  "executor.cores": "--executor-cores",
  "executor.memory": "--executor-memory",
  "driver.memory": "--driver-memory",
  "cores.max": "--total-executor-cores",
  "executor.instances": "--num-executors",
};

const one = (...values) => fc.constantFrom(...values);
const mostly = (usual, rare, weight = 9) => fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const prefixed = (conf) =>
  Object.fromEntries(Object.entries(conf).map(([key, value]) => [`spark.${key}`, String(value)]));

function group(keys) {
  return fc.tuple(
    ...Object.entries(keys).map(([key, [good, odd]]) =>
      fc.tuple(fc.constant(key), mostly(one(...good), one(...odd), 6)),
    ),
  );
}

const settings = fc
  .array(mostly(fc.oneof(...GROUPS.map(group)), one(...STRAYS.map((key) => [[key, "1"]])), 8), {
    minLength: 1,
    maxLength: 3,
  })
  .map((groups) => groups.flat());

/** The ways in which a line can be written, as functions of its key and value. */
const spelling = mostly(
  one(
    (key, value) => `${key} ${value}`,
    (key, value) => `${key}=${value}`,
    (key, value) => `  ${key}\t: ${value} \t`,
    (key, value) => `# ${key} 0 \\\n${key} = ${value}`,
    (key, value) => `${key} ${value.slice(0, 1)}\\\n    ${value.slice(1)}`,
    (key, value) => `\\u0073${key.slice(1)} ${value}`,
  ),
  one(
    (key, value) => `${key} ${value} # note`,
    (key, value) => `${key} == ${value}`,
    (key, value) => `${key} ${value}\u00a0`,
    (key, value) => `spark.local.note C:\\users\n${key} ${value}`,
    (key, value) => `! ${key} ${value}`,
  ),
  40,
);

/** A properties file, perhaps with a command line over it. MASTER stands for the master that the run starts. */
const launch = fc
  .record({
    lines: settings.chain((pairs) =>
      fc.tuple(...pairs.map(([key, value]) => spelling.map((write) => write(`spark.${key}`, value)))),
    ),
    master: mostly(one("MASTER"), one("local", "local[4]"), 6),
    lineEnd: one("\n", "\n", "\r\n", "\r"),
    bom: mostly(one(""), one("\ufeff"), 15),
    over: fc.option(fc.tuple(settings, fc.boolean()), { freq: 2, nil: undefined }),
  })
  .map(({ lines, master, lineEnd, bom, over }) => ({
    kind: "start",
    text: bom + `${lines.join("\n")}\n\nspark.master ${master}\n`.replaceAll("\n", lineEnd),
    flags: over?.[0].flatMap(([key, value]) =>
      over[1] && FLAGS[key] ? [FLAGS[key], value] : ["--conf", `spark.${key}=${value}`],
    ),
  }));

const profile = fc
  .record({
    conf: fc.record({
      master: mostly(one("MASTER"), one("local[8]")),
      "executor.cores": one(4, 8),
      [`${DYNAMIC}.enabled`]: mostly(one(true), one(false), 3),
      "executor.resource.gpu.amount": one(0, 2),
    }),
    executorResources: some({
      cores: one(1, 2, 6, 16),
      memory: one("2g", "16g", 8192),
      gpu: one(1, 2, 3),
      fpga: one(1),
    }),
    taskResources: some({
      cpus: mostly(one(1, 2, 4), one(0.5, 1.5, 0)),
      gpu: mostly(one(1, 0.5, 0.4, 2), one(0.7, 1.5, 0), 4),
    }),
  })
  .filter(({ executorResources, taskResources }) => Object.keys({ ...executorResources, ...taskResources }).length > 0)
  .map(({ conf, ...requests }) => ({ kind: "profile", conf: prefixed(conf), profile: requests }));

const megabytes = fc.integer({ min: 512, max: 65_536 }).map((size) => `${size}m`);
const SIZING = {
  "executor.memory": fc.oneof(megabytes, one("1g", "8g", "20G")),
  "executor.memoryOverhead": one("512", "2g", "100m"),
  "executor.memoryOverheadFactor": one(0.1, 0.07, 0.35, 1.5),
  "executor.minMemoryOverhead": one("1g", "256"),
  "executor.pyspark.memory": one("1g", "700"),
  "yarn.executor.memoryOverhead": one("900"),
  "kubernetes.memoryOverheadFactor": one(0, 0.2),
  "memory.offHeap.enabled": one(true, false),
};
const sizing = (extra) =>
  some({ ...SIZING, ...extra }).map((conf) => prefixed({ ...conf, "memory.offHeap.size": "768m" }));

const yarn = fc.record({ kind: one("yarn"), conf: sizing({}), python: fc.boolean() });
const kubernetes = fc.record({
  kind: one("kubernetes"),
  python: fc.boolean(),
  conf: sizing({
    "driver.memory": megabytes,
    "driver.memoryOverheadFactor": one(0.2),
    "executor.cores": one(1, 2),
    "executor.instances": one(1, 3, 6),
    "kubernetes.executor.request.cores": one("500m", "1.5"),
    "kubernetes.executor.limit.cores": one("2", "4", "1200m"),
    [`${DYNAMIC}.enabled`]: one(true, false),
    [`${DYNAMIC}.minExecutors`]: one(1, 5),
    [`${DYNAMIC}.maxExecutors`]: one(4, 10),
  }),
});

export function generate(cases, seed) {
  const kinds = [
    [launch, 14],
    [profile, 2],
    [yarn, 2],
    [kubernetes, 2],
  ].map(([arbitrary, weight]) => ({ arbitrary, weight }));
  return fc.sample(fc.oneof(...kinds), { numRuns: cases, seed, unbiased: true });
}
