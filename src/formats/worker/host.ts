// The keys of a worker file that describe a cluster manager's nodes.
import type { Taint } from "../../model/constraints.js";
import type { Recorder } from "../../model/fact.js";
import type { HostKind, Partition, Pool } from "../../model/pool.js";
import { textOf } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import {
  entryAt,
  itemsOf,
  type Mapping,
  type Node,
  nodeAt,
  numberAt,
  scalarValue,
  stringAt,
} from "../../value/node.js";
import { HOST_POOL, SCHEMA_FAULTS } from "../topics.js";

const HOSTS: readonly HostKind[] = ["kubernetes", "slurm", "yarn", "standalone"];

/** YAML makes a number of a time such as 45:00, so a scalar counts as it is written. */
function asWritten(node: Node | undefined): string | undefined {
  return node?.kind !== "scalar" ? undefined : typeof node.value === "string" ? node.value : textOf(node);
}

function switchAt(root: Node, key: string): true | undefined {
  return scalarValue(nodeAt(root, key)) === true || undefined;
}

const PARTITION: { readonly [Key in keyof Partition]-?: (root: Node, key: string) => Partition[Key] } = {
  partition: stringAt,
  default_partition: switchAt,
  enforce_part_limits: switchAt,
  features: (root, key) => nodeAt(root, key) && itemsOf(nodeAt(root, key)).flatMap((item) => asWritten(item) ?? []),
  max_time: (root, key) => asWritten(nodeAt(root, key)),
  max_nodes: numberAt,
  min_nodes: numberAt,
  def_mem_per_cpu: numberAt,
  def_mem_per_node: numberAt,
  max_mem_per_cpu: numberAt,
  max_mem_per_node: numberAt,
};

export const PARTITION_KEYS = Object.keys(PARTITION);

export function hostOf(pool: Node): HostKind | undefined {
  return HOSTS.find((host) => host === stringAt(pool, "host"));
}

function readTaint(node: Node): Taint | [] {
  const [key, value = "", effect] =
    /^([^=:]+)(?:=(.*))?:(\w+)$/.exec(asWritten(node) ?? "")?.slice(1) ??
    ["key", "value", "effect"].map((field) => asWritten(nodeAt(node, field)));
  return key && (effect === "NoSchedule" || effect === "NoExecute") ? { key, value, effect } : [];
}

export function readHost(root: Mapping, recorder: Recorder): Pick<Pool, "host" | "taints" | "slurm"> {
  const host = hostOf(root);
  if (host) recorder.record(HOST_POOL, host);
  const taints = nodeAt(root, "taints") && itemsOf(nodeAt(root, "taints")).flatMap(readTaint);
  if (host === "slurm") {
    const slurm = Object.fromEntries(Object.entries(PARTITION).map(([key, read]) => [key, read(root, key)]));
    return { host, taints, slurm };
  }
  // A `host` that is none of ours has a finding of its own.
  const idle =
    host || !entryAt(root, "host") ? root.entries.find(({ name }) => PARTITION_KEYS.includes(name)) : undefined;
  if (idle) {
    const message = `${quote(idle.name)} describes a Slurm partition, and this pool is none`;
    recorder.record(SCHEMA_FAULTS, [{ at: idle.key, message, help: `add "host: slurm" to the pool, or remove this` }]);
  }
  return { host, taints };
}
