// The sizes and counts in the platforms' APIs, as tables. The rows follow each API's reference; no platform was run.
import type { Recorder } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { fold } from "../../../model/spelling.js";
import { listOf } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, type Setting } from "../../../settings/table.js";
import { entriesOf, itemsOf, mappingOf, type Node, scalarValue, unknownAt } from "../../../value/node.js";
import { field, type Found } from "./fields.js";

/** The most MiB that a serverless worker has, by its cores. Dataproc's are those of its standard tier. */
export const MOST_MIB: Readonly<Record<string, Readonly<Record<number, number>>>> = {
  "emr-serverless": { 1: 8192, 2: 16_384, 4: 30_720, 8: 61_440, 16: 122_880, 32: 249_856 },
  "dataproc-serverless": { 4: 4 * 7424, 8: 8 * 7424, 16: 16 * 7424 },
};

function wholeNumberOf(unit: string, pattern: RegExp): Setting {
  const parse = (text: string): number | undefined => (pattern.test(text) ? parseInt(text) : undefined);
  return { unit: { name: `a whole number of ${unit}`, parse, help: () => `write it as in "4 ${unit}"` } };
}

function* findWorkerFaults(worker: Node): Iterable<Problem> {
  const [cpu, memory, sizes = {}] = [field(worker, "cpu"), field(worker, "memory"), MOST_MIB["emr-serverless"]];
  const [cores = NaN, gigabytes = NaN] = [cpu, memory].map((node) => parseInt(String(scalarValue(node))));
  const most = (sizes[cores] ?? NaN) / 1024;
  const at = cores && !most ? cpu : gigabytes > most ? memory : undefined;
  const message = `EMR Serverless has no worker with ${cores} vCPU${most ? ` and ${gigabytes} GB` : ""}`;
  const help = most ? `write at most ${most} GB, or give it more vCPU` : `write ${listOf(Object.keys(sizes), "or")}`;
  if (at) yield { at, message, help, severity: "warning" };
}

const COUNT: Setting = { type: "count", converts: true };
const SUBMIT = forKeys("driver_memory driver_cores executor_memory executor_cores num_executors", {});
const CAPACITY = {
  cpu: wholeNumberOf("vCPU", /^[1-9]\d*\s?(vCPU|vcpu|VCPU)?$/),
  memory: wholeNumberOf("GB", /^[1-9]\d*\s?(GB)?$/i),
};
const MACHINES = forKeys("worker_machine_type worker_machine_types master_machine_type master_machine_types", {});

/** A least count and the greatest one, for which some APIs take 0 as none. */
function range(least: string, most: string): Record<string, Setting> {
  return { [least]: { ...COUNT, atMost: [most] }, [most]: { ...COUNT, also: [0] } };
}

type Fields = Readonly<Record<string, Setting>>;

/** A sign matches the folded key that a mapping stands under, a blank, and one of its own folded keys. */
const PARTS: readonly (readonly [sign: RegExp, readBy: string, fields: Fields, more?: Setting])[] = [
  [/^autoscale m(in|ax)workers$/, "Databricks", range("min_workers", "max_workers")],
  [/^(master|\w*worker)config machinetypeuri$/, "Dataproc", { num_instances: COUNT, machine_type_uri: {} }],
  [/^\w*workerconfig m(in|ax)instances$/, "Dataproc", range("min_instances", "max_instances")],
  // The compute resources of AWS Batch have an instance role too.
  [/(?<!^computeresources) instance(role|grouptype)$/, "EMR", { instance_count: COUNT, instance_type: {} }],
  [/^computelimits /, "EMR", range("minimum_capacity_units", "maximum_capacity_units")],
  [/^workerconfiguration (cpu|memory)$/, "EMR Serverless", CAPACITY, { validate: findWorkerFaults }],
  [/^maximumcapacity (cpu|memory)$/, "EMR Serverless", CAPACITY],
  [/ glueversion$/, "Glue", { number_of_workers: COUNT, worker_type: {}, max_capacity: {} }],
];

/** The fields of the mappings that a reader knows by more than a sign. */
const FIELDS = {
  Livy: SUBMIT,
  Airflow: { ...SUBMIT, total_executor_cores: {} },
  Databricks: { ...forKeys("node_type_id driver_node_type_id spark_conf autoscale", {}), num_workers: COUNT },
  Dataproc: { ...MACHINES, ...forKeys("num_workers num_masters num_secondary_workers num_preemptible_workers", {}) },
};

const RULES = { key: "spark-unknown-key", bounds: "spark-dynamic-bounds", other: "spark-value-range" };

/** Returns a function that spells a key in snake case as a mapping with some other keys would. */
function findSpelling(names: readonly string[]): (key: string) => string {
  const [, dashes = "", joint] = names.map((name) => /^(-*)[a-z]+([-_]|(?=[A-Z]))/.exec(name)).find(Boolean) ?? [];
  const capitals = /^[A-Z]/.test(names[0] ?? "") ? /(?:^|_)(.)/g : /_(.)/g;
  return (key) =>
    names.find((name) => fold(name) === fold(key)) ??
    (joint ? dashes + key.replaceAll("_", joint) : key.replace(capitals, (_, letter: string) => letter.toUpperCase()));
}

function checkPart(node: Node, found: Found, readBy: string, own: Fields, more?: Setting): void {
  // What is no number may be filled in: by CloudFormation, or by Step Functions under a key that ends in `.$`.
  const isNumber = (value: Node): boolean => /^-?\d/.test(String(scalarValue(value)));
  const entries = entriesOf(node)
    .filter(({ name }) => !name.includes("$"))
    .map((entry) => (isNumber(entry.value) ? entry : { ...entry, value: unknownAt(entry.value, "it is no number") }));
  const spell = findSpelling(entries.map(({ name }) => name));
  const rows = Object.entries(own).map(
    ([key, row]) => [spell(key), { ...row, atMost: row.atMost?.map(spell) }] as const,
  );
  const table = { ...more, readBy, fields: Object.fromEntries(rows), rules: RULES, partial: true };
  // The project's own code may yet take a key out, so a misspelt one is only a warning.
  const record: Recorder["record"] = (topic, fault) =>
    found.recorder.record(topic, topic.rule === RULES.key ? { ...fault, severity: "warning" } : fault);
  checkSettings(mappingOf(node, entries, []), { ...table, onUnknown: "refuses or drops" }, { record });
  found.other ??= "partly";
}

export function checkFields(node: Node, readBy: keyof typeof FIELDS, found: Found): void {
  checkPart(node, found, readBy, FIELDS[readBy]);
}

/** Checks the parts of a tree that have the sign of a table, however deep they stand. */
export function checkParts(root: Node, found: Found): void {
  const parents = new Map([[root, ""]]);
  for (const [node, parent] of parents) {
    const signs = entriesOf(node).map(({ name }) => `${parent} ${fold(name)}`);
    for (const [sign, ...part] of PARTS) if (signs.some((one) => sign.test(one))) checkPart(node, found, ...part);
    for (const item of itemsOf(node)) parents.set(item, parent);
    for (const { name, value } of entriesOf(node)) if (value.kind !== "scalar") parents.set(value, fold(name));
  }
}
