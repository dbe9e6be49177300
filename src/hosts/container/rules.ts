// The rules on what is larger than its container, its machine, or any machine.
import type { ReviewContext } from "../../carriers/plugin.js";
import { POOL } from "../../model/fact.js";
import type { AnyRule, Rule } from "../../model/finding.js";
import type { Pool } from "../../model/pool.js";
import type { Need } from "../../model/request.js";
import { supplyOf } from "../../model/supply.js";
import { findExcess, findOversize } from "./excess.js";
import { describeSizes, ENCLOSED, type Enclosed, ON_ONE_MACHINE, type Use, type UsedAmount } from "./topics.js";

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
  summary:
    "Processes or pods that are told of more CPUs, accelerators or memory than their container, node or machine has",
  explanation:
    "An engine takes its sizes on trust. Surplus threads take turns on the CPUs, surplus accelerators do not exist, " +
    "and a machine that runs out of memory kills its processes. Each size is multiplied by the number of processes, " +
    "as is a `--memory-limit` that is a fraction of the machine. It may be meant, so this is a warning. A container's " +
    "memory is left to k8s-memory-limit, and Dask may have two threads beyond its CPUs. A pod's limits, and processes " +
    "with no limit over them, are held to one and a half times what the largest node that takes the pod offers.",
  check: ({ within, ...use }) =>
    findExcess(within.kind === "container" ? { ...use, memory: undefined, objectStore: undefined } : use, within),
};

/** A printout and a worker file describe machines that exist, and other pools' names need not mean CPU and memory. */
function describeWorker(pool: Pool): Use {
  if (pool.busy ?? pool.freeNames ?? pool.totals ?? !(pool.fixedNames ?? pool.host === "yarn")) return {};
  const { cpu, memory, cards } = supplyOf(pool);
  const gpus = cards.find(({ vendor }) => vendor === "GPU");
  const sizes = describeSizes({
    cpus: cpu && { value: Number(cpu.amount) / 1000, at: cpu.at },
    memory: memory && { value: Number(memory.amount) * 2 ** 20, at: memory.at },
    gpus: pool.fixedNames && gpus && { value: Number(gpus.count), at: gpus.at },
  });
  return { ...sizes, isMatched: pool.host === "yarn" };
}

const oversized: Rule<Use | Enclosed | Pool> = {
  id: "oversized",
  on: [ON_ONE_MACHINE, ENCLOSED, POOL],
  severity: "warning",
  weak: true,
  summary: "A task, process, container, pod or batch node that is larger than any machine, or out of all proportion",
  explanation:
    "No machine type of AWS, Google Cloud or Azure (August 2026) has more than 1,920 CPUs, 32 TiB of memory or 16 GPUs, " +
    "and none with GPUs has more than 4 TiB. Beside GPUs, 768 CPUs are allowed. Such a size is mostly a wrong unit, or a " +
    "whole cluster's total. So are 100 CPUs with under 64 MiB each (256 in a pod, an executor or a worker of Spark's), and a pod or an executor with no accelerator and " +
    "250 GiB for each CPU. It needs no workers to compare with. A site may have such a machine, so it is a warning.",
  check(subject) {
    if ("resources" in subject) return findOversize(describeWorker(subject));
    const around = "within" in subject && subject.within.kind === "container" ? subject.within.limits : {};
    return [subject, describeSizes(around)].flatMap(findOversize);
  },
};

function describeTask(needs: readonly Need[]): Use {
  let use: Use = {};
  for (const need of needs) {
    const used = (value: number): UsedAmount => ({ value, at: need.at, setting: "it" });
    if (need.kind === "cpu") use = { ...use, cpus: used(need.amount / 1000) };
    else if (need.kind === "memory") use = { ...use, memory: used(need.amount * 2 ** 20) };
    else if (need.kind === "cards" && need.use.kind === "whole") {
      // A count that is worked out, as from a launcher's processes, may be of any kind of accelerator.
      const [kind, cards] = [need.origin ? "accelerator" : need.vendor, used(need.use.count)];
      use = kind === "GPU" ? { ...use, gpus: cards } : { ...use, devices: new Map([[kind, cards]]) };
    }
  }
  return use;
}

/** A request that no workers have judged must still fit on some machine. */
export function recordUnjudgedSizes(context: ReviewContext): void {
  for (const { request, verdict } of context.assessments) {
    const tasks = /^(unknown|unchecked)$/.test(verdict) && !request.judge ? request.tasks : [];
    for (const { needs, needsByHost = {} } of tasks)
      context.record(ON_ONE_MACHINE, describeTask(Object.values(needsByHost)[0] ?? needs));
  }
}

export const RULES: readonly AnyRule[] = [memoryLimit, hostLimit, oversized];
