import { REQUEST } from "../../../../model/fact.js";
import type { Pool } from "../../../../model/pool.js";
import type { Need } from "../../../../model/request.js";
import { lineOf, stem } from "../../../../model/source.js";
import { argumentOf, fieldsOf, itemsOf, keywordsOf } from "../../../../syntax/python/values.js";
import { entryAt, nodeAt, scalarValue } from "../../../../value/node.js";
import { sizeOf } from "../../clusters/cluster.js";
import { parseBytes } from "../../launch/values.js";
import { blankPool, type ClusterCall, countAt, madeOf, type MadeWorkers, readMemoryLimit } from "./made.js";
import { readOffers } from "./offers.js";
import type { DaskProgram } from "./program.js";

/** The resources in a call's `worker_options`; "unknown" if they may hold some that cannot be read. */
function offersOf({ call, open }: ClusterCall, program: DaskProgram): Partial<Pool> | "unknown" {
  const options = keywordsOf(program.module, call).fields.get("worker_options")?.value;
  const dict = options && fieldsOf(program.module, options);
  const resources = dict?.fields.get("resources")?.value;
  if (resources) return readOffers(resources, program) ?? {};
  return (options ? (dict?.open ?? !dict) : open) ? "unknown" : {};
}

function madeWith(cluster: ClusterCall, size: Partial<Pool>, program: DaskProgram): MadeWorkers | undefined {
  const offers = offersOf(cluster, program);
  const extended = ["worker_class", "worker_module", "worker_env", "environ"].some((key) =>
    entryAt(cluster.given, key),
  );
  if (offers === "unknown" || (extended && !offers.resources)) return undefined;
  return madeOf({ ...blankPool(cluster.at), ...size, ...offers }, cluster.call, program.context);
}

/** The first host runs the scheduler, and each of the others some workers. */
export function readSsh(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const options = nodeAt(cluster.given, "worker_options");
  readMemoryLimit(options, program.context);
  const list = argumentOf(program.module, cluster.call, "hosts", 0);
  const hosts = list && itemsOf(program.module, list);
  const each = countAt(options, "n_workers", countAt(options, "nprocs", 1));
  const counted = hosts && hosts.length > 1 && each && hosts.every(({ kind }) => kind !== "operation");
  const size = counted ? { replicas: (hosts.length - 1) * each, count: undefined } : {};
  return madeWith(cluster, { ...size, nthreads: countAt(options, "nthreads") || "unknown" }, program);
}

/** Coiled's `n_workers` may also be the bounds to adapt between, and its default is not known. */
export function readCoiled(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const { given, scaling } = cluster;
  const options = nodeAt(given, "worker_options");
  readMemoryLimit(options, program.context);
  const threads = countAt(options, "nthreads", countAt(given, "worker_cpu"));
  const size = sizeOf(scaling, countAt(given, "n_workers"), { workers: 1 });
  return madeWith(cluster, { ...size, nthreads: threads || "unknown" }, program);
}

/** What one of dask-yarn's containers asks for. A size that the call leaves out is the config's, which is not known. */
function needsOf({ given, at }: ClusterCall, role: string): Need[] {
  const [cores, memory] = ["vcores", "memory"].map((name) => nodeAt(given, `${role}_${name}`));
  const needs: Need[] = [];
  const count = countAt(given, `${role}_vcores`);
  const written = scalarValue(memory);
  // A number is in MiB.
  const mib = typeof written === "string" ? (parseBytes(written) ?? NaN) / 2 ** 20 : Number(written ?? NaN);
  if (cores && count) needs.push({ kind: "cpu", amount: count * 1000, at: cores });
  if (memory && mib > 0) needs.push({ kind: "memory", amount: Math.ceil(mib), at: memory, origin: String(written) });
  if (!memory && role === "worker")
    needs.push({ kind: "unknown", at, reason: "it takes worker_memory from Dask's yarn config, which is not read" });
  const unread = [!count && cores, !(mib > 0) && memory].find(Boolean);
  return unread ? [...needs, { kind: "unknown", at: unread, reason: "its size cannot be read statically" }] : needs;
}

/** dask-yarn runs each worker, and its scheduler, in a container of YARN's. */
export function readYarn(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const { call, at, given, scaling } = cluster;
  const cores = countAt(given, "worker_vcores");
  const size = sizeOf(scaling, countAt(given, "n_workers", 0), { workers: 1, cores });
  const most = size.adapt && Number.isFinite(size.adapt.maximum) ? size.adapt.maximum : size.replicas;
  for (const role of ["worker", "scheduler"]) {
    const needs = needsOf(cluster, role);
    if (needs.length === 0) continue;
    program.context.record(REQUEST, {
      name: `${stem(call.file)}:${lineOf(at)} ${role}`,
      at,
      engine: "dask",
      tasks: [{ at, needs }],
      replicas: role === "worker" ? most || 1 : 1,
      hosts: { yarn: {} },
      onlyIfServed: true,
      consequence: "YARN would refuse the application",
    });
  }
  return madeWith(cluster, { ...size, nthreads: cores || "unknown" }, program);
}

/** A gateway's administrator chooses its options, but mostly keeps the server's own name for a worker's cores. */
export function readGateway({ call, at, given, scaling }: ClusterCall, { context }: DaskProgram): MadeWorkers {
  const cores = countAt(given, "worker_cores");
  const size = sizeOf(scaling, 0, { workers: 1, cores });
  const unknownResources = "its gateway decides what its workers offer";
  const pool = {
    ...blankPool(at),
    ...size,
    nthreads: cores || ("unknown" as const),
    unknownResources,
    linkedOnly: true,
  };
  return { ...madeOf(pool, call, context), onDemand: size.count === "unknown" };
}
