// The rules of our own formats. The readers report under the ids of those that have no check.
import type { AnyRule, Problem } from "../../model/finding.js";
import { AMOUNT, SCHEMA_FAULTS, WORKER_MEMORY } from "../topics.js";
import { findThresholdFaults, findWrongUnit } from "./amounts.js";

export const RULES: readonly AnyRule[] = [
  {
    id: "schema",
    on: SCHEMA_FAULTS,
    severity: "error",
    fixable: "unsafe",
    summary: "A wrong shape or an unknown key in a worker or request file",
    explanation:
      "Worker and request files must match the JSON Schemas in schemas/. A misspelt key would otherwise be ignored, " +
      "and its default used in silence. A request with such a fault is invalid, and is not placed.",
    check: (problems: readonly Problem[]) => problems,
  },
  {
    id: "root-level-resources",
    severity: "error",
    fixable: "unsafe",
    summary: "In root layout: resources that are nested, misnamed or missing",
    explanation:
      "A worker file has its resources at the root, under exactly that key. Dask's own loader (2026.8.0) is the " +
      "opposite, and reads only distributed.worker.resources: if Dask loads this file itself, choose native layout. " +
      "Moving the block is an unsafe fix, since Dask would stop seeing it.",
  },
  {
    id: "native-resources",
    severity: "error",
    fixable: "unsafe",
    summary: "In native layout: resources where Dask does not look",
    explanation:
      "Dask 2026.8.0 reads resources only from three nested keys: distributed, worker, resources. A block at the " +
      "root, a dotted key or a capital letter loads without complaint, and the worker advertises nothing. Files named " +
      "dask, distributed or jobqueue, and those in Dask's config directories, are in native layout by default.",
  },
  {
    id: "lowercase-names",
    severity: "warning",
    fixable: "unsafe",
    summary: "Capitals in a worker's resource name, in root layout",
    explanation:
      "Dask 2026.8.0 compares names exactly, and lower-cases those that come from environment variables, so a " +
      "cluster with one spelling is the safest. Triplets, CPU and Memory are exempt, since openYuanrong spells them " +
      "so. The fix renames the resource in every worker and request of the run.",
  },
  {
    id: "memory-thresholds",
    on: WORKER_MEMORY,
    severity: "error",
    fixable: "safe",
    summary: "A memory threshold of the wrong type or range (an error), or out of order (a warning)",
    explanation:
      "Each threshold is a fraction of the worker's memory limit, or false. Dask 2026.8.0 checks neither range nor " +
      "order: with target: 60 it never spills, with pause below spill it stops working before it frees memory, and " +
      "a quoted number crashes its start-up.",
    check: findThresholdFaults,
  },
  {
    id: "wrong-unit",
    on: AMOUNT,
    weak: true,
    severity: "warning",
    summary: "An amount so small or so large that it was meant in another unit",
    explanation:
      "openYuanrong takes cpu in millicores, and memory and HBM in MB, and it does not check the range of a request " +
      "that has a triplet. A name such as memory_gb or cpu_cores states its own unit. An amount that is a thousand " +
      "times off still loads: a request then reserves next to nothing, or a pool seems to hold everything.",
    check: findWrongUnit,
  },
  {
    id: "misplaced-key",
    weak: true,
    severity: "warning",
    summary: "A key such as replicas or nthreads that is indented under resources",
    explanation:
      "Any name may be a resource, so one indent too many turns replicas into a resource of that name, and leaves the " +
      "real key at its default. There is no warning if the key is also written in its own place.",
  },
  {
    id: "card-without-count",
    weak: true,
    severity: "warning",
    summary: "A worker's HBM or streams for a model that it has no count of",
    explanation:
      "A worker's cards are its NPU/<model>/count. HBM under another spelling of the model describes no card, and " +
      "the counted cards are left with no HBM, so a request for a slice of one is unknown.",
  },
  {
    id: "conflicting-amounts",
    severity: "warning",
    summary: "A pool that states its memory or its CPU twice, and differently",
    explanation:
      "Spark and openYuanrong requests take a pool's memory from the first of memory_gb, memory, Memory, memory_mb " +
      "and memory_num that it has, and its CPU from the first of cpu_cores, cpu, CPU and cpu_num. The others are " +
      "ignored. Dask only matches names, so a pool for Dask alone gets no warning, nor does the same figure in bytes.",
  },
  {
    id: "replicas-out-of-bounds",
    severity: "warning",
    summary: "A pool's replicas outside the bounds of its adapt",
    explanation:
      "With adapt, replicas is only the size at the start. The adaptive loop brings the pool within its bounds at " +
      "once, and the pool counts at its maximum, so a figure outside them is never what the cluster has.",
  },
  {
    id: "job-as-pool",
    severity: "warning",
    summary: "A job's YAML file that counts as a pool",
    explanation:
      "YAML with resources at the root is a worker file, and a request in YAML stands under requests. A job that is " +
      "written without that key is never checked, and what it asks for is offered to every other job. The warning " +
      "is for a file whose name or folder says job, task or request, and that has no key which only a pool has.",
  },
  {
    id: "custom-request-path",
    severity: "warning",
    crossFile: true,
    summary: "A path of `customRequests` that matches nothing",
    explanation:
      "A slip in `files`, in `at` or in the key of an amount leaves the project's requests unchecked. A path is " +
      "reported if no file of its entry has it, and a request's key if it is one slip from a key that the entry names.",
  },
];
