// The sizes of Coiled's and dask-cloudprovider's clusters, in their classes' arguments and in Dask's config.
import { findMisspeltMachine } from "../../hosts/machines/lookup.js";
import type { Recorder } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { parseQuantity } from "../../model/quantity.js";
import { listOf } from "../../model/wording.js";
import { checkSettings, listFaults } from "../../settings/check.js";
import { forKeys, refine, type Setting } from "../../settings/table.js";
import { asCount, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { findTinySize, generatedRows, parseBytes, SIZE } from "./tables.js";

/** The MiB of memory that Fargate offers with each number of CPU units: the least, the most and the step. */
const FARGATE: ReadonlyMap<number, readonly [least: number, most: number, step: number]> = new Map([
  [256, [512, 2048, 512]],
  [512, [1024, 4096, 1024]],
  [1024, [2048, 8192, 1024]],
  [2048, [4096, 16_384, 1024]],
  [4096, [8192, 30_720, 1024]],
  [8192, [16_384, 61_440, 4096]],
  [16_384, [32_768, 122_880, 8192]],
]);

/** A size that is left out may come from a config, so only two that are both written are compared. */
function* checkFargate(settings: Node, isAll: boolean): Iterable<Problem> {
  for (const [role, switchName] of [
    ["scheduler", "fargate_scheduler"],
    ["worker", "fargate_workers"],
  ] as const) {
    const [cpu, memory] = ["cpu", "mem"].map((size) => asCount(nodeAt(settings, `${role}_${size}`)));
    if (!cpu?.value || !(isAll || scalarValue(nodeAt(settings, switchName)) === true)) continue;
    const [least, most, step] = FARGATE.get(cpu.value) ?? [];
    // AWS adds larger sizes from time to time.
    if (!least || !most || !step) {
      const message = `Fargate has no task with ${cpu.value} CPU units, so no ${role} starts`;
      const help = `write ${listOf([...FARGATE.keys()].map(String), "or")}; 1024 is one vCPU`;
      yield { at: cpu.at, severity: cpu.value % 16_384 ? "error" : "warning", message, help };
    } else if (memory && (memory.value < least || memory.value > most || memory.value % step)) {
      const message = `Fargate has no task with ${cpu.value} CPU units and ${memory.value} MiB, so no ${role} starts`;
      const related = [{ at: cpu.at, message: "its CPU units" }];
      yield { at: memory.at, message, related, help: `write a multiple of ${step} from ${least} to ${most}` };
    }
  }
}

function describeEcs(isFargate: boolean): Setting {
  const units = (text: string): string => `write ${Math.round((parseQuantity(text) ?? 1) * 1024)}; 1024 is one vCPU`;
  const mebibytes = (text: string): string =>
    `write ${Math.round((parseBytes(text) ?? 2 ** 32) / 2 ** 20)}; it is in MiB`;
  // `Worker.__init__` of aws/ecs.py rounds the memory down to whole gigabytes, and 0 is no limit.
  const memory: Setting = {
    type: "integer",
    help: mebibytes,
    least: 128,
    outcome: "a task that small is killed as it starts; it is in MiB",
  };
  const fields = {
    ...forKeys("scheduler_cpu worker_cpu", { type: "count", help: units } as const),
    ...forKeys("scheduler_mem worker_mem", memory),
    ...forKeys("worker_gpu worker_nthreads n_workers", { type: "count" } as const),
  };
  return { fields, validate: (settings) => checkFargate(settings, isFargate) };
}

const MACHINE_TYPE: Setting = {
  rules: { range: "unknown-machine-type", other: "dask-cluster-arguments" },
  validate: (at) =>
    [...findMisspeltMachine({ value: String(scalarValue(at)), at })].map((one) => ({ ...one, severity: "warning" })),
};

/** Code Engine takes a memory such as "4G", and refuses a bare number. */
const ENGINE_MEMORY: Setting = {
  unit: {
    name: "a number with M or G",
    parse: (text) => (/^[\d.]+ ?[MG]i?B?$/i.test(text) ? 0 : undefined),
    help: () => "write a size such as 4G",
  },
};

/** Coiled takes a size, or a list of the least and the most. */
function checkCoiledMemory(node: Node): Problem[] {
  const row = { ...SIZE, validate: (at: Node) => findTinySize(at, "no machine is that small") };
  const table = { ...row, readBy: "Coiled", title: "its memory", rules: { other: "" } };
  return (node.kind === "sequence" ? node.items : [node]).flatMap((size) => listFaults(size, table));
}

/** The rows by hand, under the name of each class. `EC2Cluster.__init__` refuses one type for all beside one for a role. */
const BY_HAND: Readonly<Record<string, Setting>> = {
  ECSCluster: describeEcs(false),
  FargateCluster: describeEcs(true),
  "coiled.Cluster": {
    misplaced: {
      ...forKeys("memory memory_limit", "write worker_memory"),
      ...forKeys("cpu cores", "write worker_cpu"),
    },
    fields: {
      n_workers: { ascending: true },
      worker_cpu: { ascending: true, excludes: ["worker_vm_types"] },
      worker_memory: { validate: checkCoiledMemory, excludes: ["worker_vm_types"] },
      scheduler_memory: { validate: checkCoiledMemory },
      ...forKeys("worker_vm_types scheduler_vm_types", { each: MACHINE_TYPE }),
    },
  },
  EC2Cluster: { fields: forKeys("scheduler_instance_type worker_instance_type", { excludes: ["instance_type"] }) },
  IBMCodeEngineCluster: { fields: forKeys("scheduler_mem worker_mem", ENGINE_MEMORY) },
};

/** Some generated rows, with the check of each machine type among them. */
function withMachines({ fields = {} }: Setting): Setting {
  const rowOf = (name: string, row: Setting): Setting =>
    /(instance_type|machine_type|vm_size)$/.test(name) ? MACHINE_TYPE : row.fields ? withMachines(row) : row;
  return { fields: Object.fromEntries(Object.entries(fields).map(([name, row]) => [name, rowOf(name, row)])) };
}

/** The arguments of one of its classes. Each hands those that it does not know on, until `Cluster` refuses them. */
export function describeCloudClass(className: string): Setting {
  const base = /^(ECS|Fargate)/.test(className) ? "ECSCluster" : "VMCluster";
  return refine(
    withMachines(
      className.startsWith("coiled") ? generatedRows(className) : generatedRows(className, base, "SpecCluster"),
    ),
    BY_HAND[className] ?? {},
  );
}

export function checkCloudConfig(config: Node, recorder: Recorder): void {
  const dialect = {
    readBy: "dask-cloudprovider",
    title: "cloudprovider",
    onUnknown: "ignores",
    partial: true,
  } as const;
  // A call may lay its own sizes over these.
  const ecs = { fields: describeEcs(false).fields };
  const rows = refine(withMachines(generatedRows("cloudprovider")), {
    fields: { ecs, ibm: BY_HAND.IBMCodeEngineCluster ?? {} },
  });
  checkSettings(
    config,
    { ...rows, ...dialect, rules: { key: "dask-config-key", other: "dask-cluster-arguments" } },
    recorder,
  );
}
