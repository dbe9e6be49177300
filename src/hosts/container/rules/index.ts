import type { AnyRule, Rule } from "../../../model/finding.js";
import { findExcess } from "../excess.js";
import { ENCLOSED, type Enclosed } from "../topics.js";

const memoryLimit: Rule<Enclosed> = {
  id: "k8s-memory-limit",
  on: ENCLOSED,
  severity: "error",
  summary: "Workers whose memory adds up to more than their container's limit",
  explanation:
    "If the processes of a container may together use more than its limit, the kernel kills it before the engine " +
    "spills or holds work back. That holds in a pod, in a Compose service and under `docker run`. Dask's " +
    "`--memory-limit` is for each process. A single Dask process lowers its limit to the container's, so it runs with " +
    "less than the file says; that is a warning. So is Dask's default limit, `auto`, which gives each process the share " +
    "threads/CPUs and adds up to too much if there are more threads than CPUs. Ray does not start with an object " +
    "store above the limit. Checked against distributed 2026.8.0.",
  check: ({ within, processes, memory, objectStore }) =>
    within.kind === "container" ? findExcess({ processes, memory, objectStore }, within) : [],
};

const hostLimit: Rule<Enclosed> = {
  id: "host-limit",
  on: ENCLOSED,
  severity: "warning",
  summary: "Processes that are told of more CPUs, accelerators or memory than their container or machine has",
  explanation:
    "An engine takes its sizes on trust. Surplus threads take turns on the CPUs, surplus accelerators do not exist, " +
    "and a machine that runs out of memory kills its processes. Each size is multiplied by the number of processes, " +
    "as is a `--memory-limit` that is a fraction of the machine. It may be meant, so this is a warning. A container's " +
    "memory is left to k8s-memory-limit, and Dask may have two threads beyond its CPUs.",
  check: ({ within, ...use }) =>
    findExcess(within.kind === "container" ? { ...use, memory: undefined, objectStore: undefined } : use, within),
};

export const RULES: readonly AnyRule[] = [memoryLimit, hostLimit];
