import { recordUsage } from "../../../../hosts/batch/topics.js";
import { isTestFile, type Span } from "../../../../model/source.js";
import type { Expression } from "../../../../syntax/python/module.js";
import { argumentOf } from "../../../../syntax/python/values.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { entriesOf, entryAt, scalarValue, stringAt } from "../../../../value/node.js";
import { recordAwaited } from "../../clusters/resolve.js";
import { sizeOf } from "../../clusters/cluster.js";
import { spellMemory } from "../../launch/values.js";
import { CLUSTER_ARGUMENTS } from "../../topics.js";
import { SIZE_KEYWORDS } from "./clients.js";
import { blankPool, type ClusterCall, madeOf, type MadeWorkers, readMemoryLimit } from "./made.js";
import { readOffers } from "./offers.js";
import type { DaskProgram } from "./program.js";
import { countOf } from "./scaling.js";

/** With these, workers that are started elsewhere can join the cluster, or its own are of another class. */
const OPENS_UP = ["scheduler_port", "host", "ip", "interface", "worker_class", "scheduler_kwargs", "plugins"];

/** `LocalCluster`, `LocalCUDACluster`, and a `Client` that starts the former. */
export function readLocal(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const { call, className, at, given, open, scaling } = cluster;
  const { module, context } = program;
  const cuda = className === "LocalCUDACluster";
  const isTest = isTestFile(call.file);
  if (!isTest) context.record(CLUSTER_ARGUMENTS, { className, family: cuda ? "cuda" : "local", given });
  const memory = readMemoryLimit(given, context);

  const argument = (keyword: string, position?: number): Expression | undefined =>
    argumentOf(module, call, keyword, className === "LocalCluster" ? position : undefined);
  const [workers, threads] = [argument("n_workers", 1), argument("threads_per_worker", 2)];
  const cores = threads ? countOf(threads, program)?.value : cuda ? 1 : undefined;
  const devices = cuda ? stringAt(given, "CUDA_VISIBLE_DEVICES") : undefined;
  const gpus = devices && !isPlaceholder(devices) ? devices.split(",").length : undefined;
  const inProcess = scalarValue(entryAt(given, "processes")?.value) === false && !threads;
  const start = workers ? countOf(workers, program)?.value : (gpus ?? (inProcess ? 1 : undefined));
  const size = sizeOf(scaling, start, { workers: 1, cores, memory });
  const pool = { ...blankPool(at), ...size, nthreads: cores || ("unknown" as const) };
  const valueAt = (name: string): Span => entryAt(given, name)?.value ?? at;
  recordUsage(
    {
      at,
      processes: start ? { value: start, at: valueAt("n_workers") } : undefined,
      cpus:
        start !== 0 && (threads ?? workers)
          ? {
              setting: "threads_per_worker",
              value: cores ?? 1,
              at: valueAt(threads ? "threads_per_worker" : "n_workers"),
            }
          : undefined,
      memory:
        memory && start !== 0
          ? {
              setting: "memory_limit",
              value: memory,
              at: valueAt("memory_limit"),
              spell: (mib) => `"${spellMemory(mib)}"`,
            }
          : undefined,
      gpus:
        cuda && start
          ? {
              setting: "the GPUs of each process",
              value: 1,
              at: valueAt(workers ? "n_workers" : "CUDA_VISIBLE_DEVICES"),
            }
          : undefined,
    },
    context,
  );

  const resources = entryAt(given, "resources") && argument("resources");
  const offers = resources && readOffers(resources, program);
  if (!OPENS_UP.some((name) => entryAt(given, name))) recordAwaited(scaling, pool, context);
  if (offers) return madeOf({ ...pool, ...offers }, call, context);
  const joinable = OPENS_UP.some((name) => entryAt(given, name)) || (start === 0 && size.count === "unknown");
  const extended = entriesOf(given).some(({ name }) => /^(preload|env|config|worker_kwargs)/.test(name));
  if (open || joinable || extended) return undefined;
  const sized = entriesOf(given).some(({ name }) => SIZE_KEYWORDS.includes(name));
  return { ...madeOf(pool, call, context), implicit: className === "Client" && !sized };
}
