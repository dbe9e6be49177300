// The sizes and counts in the platforms' APIs, as tables. The rows follow each API's reference; no platform was run.
import type { Recorder } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { fold } from "../../../model/spelling.js";
import { listOf } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, type Setting, type Unit } from "../../../settings/table.js";
import { entriesOf, itemsOf, type Node, scalarValue } from "../../../value/node.js";
import { field, type Found } from "./fields.js";

/** The most MiB that a serverless worker has, by its cores. Dataproc's are those of its standard tier. */
export const MOST_MIB: Readonly<Record<string, Readonly<Record<number, number>>>> = {
  "emr-serverless": { 1: 8192, 2: 16_384, 4: 30_720, 8: 61_440, 16: 122_880, 32: 249_856 },
  "dataproc-serverless": { 4: 4 * 7424, 8: 8 * 7424, 16: 16 * 7424 },
};

function wholeUnit(name: string, pattern: RegExp): Unit {
  return {
    name: `a whole number of ${name}`,
    parse: (text) => (pattern.test(text) ? parseInt(text) : undefined),
    help: () => `write it as in "4 ${name}"`,
  };
}

const CAPACITY = {
  cpu: { unit: wholeUnit("vCPU", /^[1-9]\d*\s?(vCPU|vcpu|VCPU)?$/) },
  memory: { unit: wholeUnit("GB", /^[1-9]\d*\s?(GB)?$/i) },
};

function* findWorkerFaults(worker: Node): Iterable<Problem> {
  const [cpu, memory, sizes = {}] = [field(worker, "cpu"), field(worker, "memory"), MOST_MIB["emr-serverless"]];
  const [cores = NaN, gigabytes = NaN] = [cpu, memory].map((node) => parseInt(String(scalarValue(node))));
  const [message, most] = [`EMR Serverless has no worker with ${cores} vCPU`, (sizes[cores] ?? NaN) / 1024];
  if (cpu && cores && !most)
    yield { at: cpu, message, help: `write ${listOf(Object.keys(sizes), "or")}`, severity: "warning" };
  if (memory && gigabytes > most)
    yield {
      at: memory,
      message: `${message} and ${gigabytes} GB`,
      help: `write at most ${most} GB, or give it more vCPU`,
      severity: "warning",
    };
}

const COUNT: Setting = { type: "count", converts: true };
const countUpTo = (key: string): Setting => ({ ...COUNT, atMost: [key] });
const SUBMIT_FIELDS = forKeys("driver_memory driver_cores executor_memory executor_cores num_executors", {});

interface Api extends Setting {
  readonly readBy: string;
  /** For a part that no reader looks at: the key that it stands under, and one of its own fields, both folded. */
  readonly sign?: RegExp;
}

export const API = {
  livy: { readBy: "Livy", fields: SUBMIT_FIELDS },
  airflow: { readBy: "Airflow", title: "the operator", fields: { ...SUBMIT_FIELDS, total_executor_cores: {} } },
  databricks: {
    readBy: "Databricks",
    title: "the cluster",
    fields: { ...forKeys("node_type_id driver_node_type_id spark_conf autoscale", {}), num_workers: COUNT },
  },
  autoscale: {
    readBy: "Databricks",
    title: "autoscale",
    sign: /^autoscale m(in|ax)workers$/,
    fields: { min_workers: countUpTo("max_workers"), max_workers: COUNT },
  },
  dataprocOptions: {
    readBy: "Dataproc",
    fields: forKeys(
      "num_workers num_masters num_secondary_workers num_preemptible_workers worker_machine_type worker_machine_types master_machine_type master_machine_types",
      {},
    ),
  },
  dataprocGroup: {
    readBy: "Dataproc",
    sign: /^(master|(secondary)?worker)config (machinetypeuri|(num|min|max)instances)$/,
    fields: {
      num_instances: COUNT,
      machine_type_uri: {},
      min_instances: countUpTo("max_instances"),
      max_instances: { also: [0] },
    },
  },
  emrGroup: { readBy: "EMR", sign: / instance(role|grouptype)$/, fields: { instance_count: COUNT, instance_type: {} } },
  emrLimits: {
    readBy: "EMR",
    sign: /^computelimits /,
    fields: {
      ...forKeys(
        "minimum_capacity_units maximum_core_capacity_units maximum_on_demand_capacity_units",
        countUpTo("maximum_capacity_units"),
      ),
      maximum_capacity_units: COUNT,
    },
  },
  serverlessWorker: {
    readBy: "EMR Serverless",
    sign: /^workerconfiguration (cpu|memory)$/,
    fields: CAPACITY,
    validate: findWorkerFaults,
  },
  serverlessLimit: { readBy: "EMR Serverless", sign: /^maximumcapacity (cpu|memory)$/, fields: CAPACITY },
  glue: {
    readBy: "Glue",
    sign: / glueversion$/,
    fields: { number_of_workers: COUNT, worker_type: {}, max_capacity: {} },
  },
} satisfies Record<string, Api>;

const RULES = { key: "spark-unknown-key", bounds: "spark-dynamic-bounds", other: "spark-value-range" };

/** Checks a mapping against a table, whose keys are spelt here as the mapping spells its own. */
export function checkFields(node: Node, { fields = {}, ...api }: Api, found: Found): void {
  const names = entriesOf(node).map(({ name }) => name);
  const [, dashes = "", joint = ""] = names.map((name) => /^(-*)[a-z]+([-_]|(?=[A-Z]))/.exec(name)).find(Boolean) ?? [];
  const restyle = (key: string): string =>
    joint
      ? dashes + key.replaceAll("_", joint)
      : key.replace(/^[A-Z]/.test(names[0] ?? "") ? /(?:^|_)(.)/g : /_(.)/g, (_, letter: string) =>
          letter.toUpperCase(),
        );
  const spell = (key: string): string => names.find((name) => fold(name) === fold(key)) ?? restyle(key);
  const rows = Object.entries(fields).map(
    ([key, row]) => [spell(key), { ...row, atMost: row.atMost?.map(spell) }] as const,
  );
  const table = {
    ...api,
    fields: Object.fromEntries(rows),
    rules: RULES,
    partial: true,
    onUnknown: "refuses or drops" as const,
  };
  // The project's own code may yet take a key out, so a misspelt one is only a warning.
  const recorder: Recorder = {
    record: (topic, problem) =>
      found.recorder.record(topic, topic.rule === RULES.key ? { ...problem, severity: "warning" } : problem),
  };
  checkSettings(node, table, recorder);
  found.other ??= "partly";
}

/** Checks the parts of a tree that have the sign of a table, however deep they stand. */
export function checkParts(root: Node, found: Found): void {
  const parents = new Map([[root, ""]]);
  for (const [node, parent] of parents) {
    const signs = entriesOf(node).map(({ name }) => `${parent} ${fold(name)}`);
    const api = Object.values<Api>(API).find(({ sign }) => sign && signs.some((one) => sign.test(one)));
    if (api) checkFields(node, api, found);
    for (const item of itemsOf(node)) parents.set(item, parent);
    for (const { name, value } of entriesOf(node)) if (value.kind !== "scalar") parents.set(value, fold(name));
  }
}
