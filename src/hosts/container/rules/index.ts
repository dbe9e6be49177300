import type { AnyRule, Rule } from "../../../model/finding.js";
import { formatBytes } from "../../../model/wording.js";
import { CONTAINER_MEMORY, type ContainerMemory } from "../topics.js";

const memoryLimit: Rule<ContainerMemory> = {
  id: "k8s-memory-limit",
  on: CONTAINER_MEMORY,
  severity: "error",
  summary: "Workers whose memory adds up to more than their container's limit",
  explanation:
    "If the processes of a container may together use more than its limit, the kernel kills it before the engine " +
    "spills or holds work back. That holds in a pod, in a Compose service and under `docker run`. Dask's " +
    "`--memory-limit` is for each process. A single Dask process lowers its limit to the container's, so it runs with " +
    "less than the file says; that is a warning. So is Dask's default limit, `auto`, which gives each process the share " +
    "threads/CPUs and adds up to too much if there are more threads than CPUs. Checked against distributed 2026.8.0.",
  *check({ setting, each, processes, limit, cappedBy, inferred, spell }) {
    const count = processes?.value ?? 1;
    if (each.value * count <= limit.value * (1 + 1e-9)) return;
    const [size, available] = [formatBytes(each.value), formatBytes(limit.value)];
    const capped = count === 1 && cappedBy;
    const wanted =
      count === 1
        ? `${setting} is ${size}`
        : `${count} processes of ${size} may use ${formatBytes(each.value * count)}`;
    const change = `${setting} to ${spell(Math.floor(limit.value / count / 2 ** 20))}, or raise the container's limit`;
    const counted = count > 1 && processes && processes.at !== each.at;
    yield {
      at: each.at,
      severity: capped || inferred ? "warning" : undefined,
      message: `${wanted}, but the container has only ${available}`,
      related: [
        { at: limit.at, message: "the container's limit" },
        ...(counted ? [{ at: processes.at, message: "the processes" }] : []),
      ],
      help: capped ? `${cappedBy} will use ${available}; lower ${change}` : `set ${change}`,
    };
  },
};

export const RULES: readonly AnyRule[] = [memoryLimit];
