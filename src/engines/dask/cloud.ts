// The sizes of Coiled's and dask-cloudprovider's clusters, in their classes' arguments and in Dask's config.
import { ENCLOSED, onMachine } from "../../hosts/container/topics.js";
import { findMisspeltMachine, type Machine, machineOf } from "../../hosts/machines/lookup.js";
import type { Recorder } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { parseQuantity } from "../../model/quantity.js";
import { listOf } from "../../model/wording.js";
import { checkSettings, listFaults } from "../../settings/check.js";
import { forKeys, refine, type Setting, type Table, type Unit } from "../../settings/table.js";
import { asCount, type Node, nodeAt, scalarValue, statedAt } from "../../value/node.js";
import { findTinySize, generatedRows, parseBytes, parseMemoryLimit, SIZE, spellMemory } from "./tables.js";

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
  for (const [role, switchName] of Object.entries({ scheduler: "fargate_scheduler", worker: "fargate_workers" })) {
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

/** Less than a process of Dask's needs to start. */
const LEAST_MIB = 128;

function findTinyTask(at: Node): Problem[] {
  const mib = Number(scalarValue(at));
  const message = `ECS takes memory in MiB, so a task with ${mib} is killed as it starts`;
  return mib < LEAST_MIB ? [{ at, severity: "warning", message, help: `for ${mib} GiB, write ${mib * 1024}` }] : [];
}

function adviseOnUnits(text: string): string {
  return `write ${Math.round((parseQuantity(text) ?? 1) * 1024)}; 1024 is one vCPU`;
}

function adviseOnMebibytes(text: string): string {
  return `write ${Math.round((parseBytes(text) ?? 2 ** 32) / 2 ** 20)}; it is in MiB`;
}

const ECS: Setting["fields"] = {
  ...forKeys<Setting>("scheduler_cpu worker_cpu", { type: "count", help: adviseOnUnits }),
  ...forKeys<Setting>("scheduler_mem worker_mem", { type: "count", help: adviseOnMebibytes, validate: findTinyTask }),
  ...forKeys<Setting>("worker_gpu worker_nthreads n_workers", { type: "count" }),
};

const MACHINE_TYPE: Setting = {
  rules: { range: "unknown-machine-type", other: "dask-cluster-arguments" },
  validate: (at) =>
    [...findMisspeltMachine({ value: String(scalarValue(at)), at })].map((one) => ({ ...one, severity: "warning" })),
};

/** Code Engine takes a memory such as "4G", and refuses a bare number. */
const ENGINE_MEMORY: Unit = {
  name: "a number with M or G",
  parse: (text) => (/^[\d.]+ ?[MG]i?B?$/i.test(text) ? 0 : undefined),
  help: () => "write a size such as 4G",
};
const CODE_ENGINE = { fields: forKeys("scheduler_mem worker_mem", { unit: ENGINE_MEMORY }) };

/** Coiled takes a size, or a list of the least and the most. */
function checkCoiledMemory(node: Node): Problem[] {
  const row = { ...SIZE, validate: (at: Node) => findTinySize(at, "no machine is that small") };
  const table = { ...row, readBy: "Coiled", title: "its memory", rules: { other: "" } };
  return (node.kind === "sequence" ? node.items : [node]).flatMap((size) => listFaults(size, table));
}

/** The rows by hand, under the name of each class. `EC2Cluster.__init__` refuses one type for all beside one for a role. */
const BY_HAND: Readonly<Record<string, Setting>> = {
  ECSCluster: { fields: ECS, validate: (settings) => checkFargate(settings, false) },
  FargateCluster: { fields: ECS, validate: (settings) => checkFargate(settings, true) },
  "coiled.Cluster": {
    readBy: "Coiled",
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
  IBMCodeEngineCluster: CODE_ENGINE,
};

/** Some generated rows, with the check of each machine type among them. */
function withMachines({ fields = {} }: Setting): Setting {
  const rowOf = (name: string, row: Setting): Setting =>
    /(instance_type|machine_type|vm_size)$/.test(name) ? MACHINE_TYPE : row.fields ? withMachines(row) : row;
  return { fields: Object.fromEntries(Object.entries(fields).map(([name, row]) => [name, rowOf(name, row)])) };
}

export function describeCloudClass(name: string): Setting {
  return refine(withMachines(generatedRows(name)), BY_HAND[name] ?? {});
}

const WORKER_TYPES = ["worker_instance_type", "instance_type", "worker_machine_type", "machine_type", "vm_size"];

/** The machine type of a cluster's workers, if it is a known one. What their `worker_options` say must fit it. */
export function readMachine(given: Node, recorder: Recorder): Machine | undefined {
  const type = statedAt(given, ...WORKER_TYPES);
  const machine = type && machineOf(String(scalarValue(type.value)));
  const [threads, at] = ["nthreads", "memory_limit"].map((key) => nodeAt(given, "worker_options", key));
  const [count, value] = [asCount(threads), parseMemoryLimit(String(scalarValue(at)))?.bytes];
  const spell = (mib: number): string => `"${spellMemory(mib)}"`;
  const memory = at && value ? { setting: "memory_limit", value, at, inferred: true, spell } : undefined;
  const cpus = count && { ...count, setting: "nthreads", inferred: true };
  if (machine) recorder.record(ENCLOSED, { memory, cpus, within: onMachine(machine, type.value) });
  return machine;
}

/** A call may lay its own sizes over these, so they are not compared with Fargate's. */
const CONFIG: Table = {
  ...refine(withMachines(generatedRows("cloudprovider")), { fields: { ecs: { fields: ECS }, ibm: CODE_ENGINE } }),
  readBy: "dask-cloudprovider",
  title: "cloudprovider",
  rules: { key: "dask-config-key", other: "dask-cluster-arguments" },
  onUnknown: "ignores",
  partial: true,
};

export function checkCloudConfig(config: Node, recorder: Recorder): void {
  checkSettings(config, CONFIG, recorder);
}
