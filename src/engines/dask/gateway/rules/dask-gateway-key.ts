import type { Problem, Rule } from "../../../../model/finding.js";
import { nearest } from "../../../../model/spelling.js";
import { quote } from "../../../../model/wording.js";
import { entriesOf, type Node } from "../../../../value/node.js";
import { GATEWAY_VALUES } from "../topics.js";

const ROLE_KEYS = ["cores", "memory", "threads", "extraPodConfig", "extraContainerConfig"];
/** Blocks whose keys are not the chart's, or that size the chart's own pods. */
const FREE = /^(extra\w+|env|environment|annotations|auth|affinity|nodeSelector|controller|traefik|global|rbac)$/;

/** The key of a role's block that a name stands for. */
function keyMeant(name: string): string | undefined {
  if (/^(cpus?|n_?cores)$/i.test(name)) return "cores";
  if (/^(n_?threads|threads_?per_?worker)$/i.test(name)) return "threads";
  if (/^(tolerations|nodeSelector|affinity)$/.test(name)) return `extraPodConfig.${name}`;
  if (name === "resources") return "cores and .memory";
  return /^(mem|memory_?limit)$/i.test(name) ? "memory" : nearest(name, ROLE_KEYS);
}

/** Where the chart reads the setting that a key seems to be, unless that is where it stands. */
function rightPath(name: string, path: readonly string[], value: Node): string | undefined {
  const above = path.join(".");
  const flat = /^(worker|scheduler)_?(cores|memory|threads)_?(limit|request)?$/i.exec(name.toLowerCase());
  if (flat) return `${flat[1]}.${flat[2]}${flat[2] === "threads" ? "" : `.${flat[3] ?? "request"}`}`;
  if (/^(workers?|scheduler)$/.test(name) && (above !== "gateway.backend" || name === "workers"))
    return entriesOf(value).some((entry) => keyMeant(entry.name)) ? name.replace(/s$/, "") : undefined;
  if (above === "gateway.backend" && /^(cores|memory|threads|resources)$/.test(name)) return `worker.${keyMeant(name)}`;
  const [, role, size] = /^gateway\.backend\.(worker|scheduler)(?:\.(cores|memory))?$/.exec(above) ?? [];
  if (size)
    return /^(request|limit)$/.test(name)
      ? undefined
      : `${role}.${size}.${nearest(name, ["request", "limit"]) ?? "request"}`;
  const meant = role && !ROLE_KEYS.includes(name) ? keyMeant(name) : undefined;
  return meant && `${role}.${meant}`;
}

function* misplaced(node: Node, path: readonly string[]): Iterable<Problem> {
  for (const { name, key, value } of entriesOf(node)) {
    const right = rightPath(name, path, value);
    if (right) {
      const message = `the dask-gateway chart does not read ${quote([...path, name].join("."))}`;
      yield { at: key, message, help: `write it as gateway.backend.${right}` };
    } else if (!FREE.test(name) && path.length < 4) yield* misplaced(value, [...path, name]);
  }
}

export const gatewayKey: Rule<Node> = {
  id: "dask-gateway-key",
  on: GATEWAY_VALUES,
  severity: "warning",
  summary: "A size in dask-gateway's Helm values at a path that the chart does not read",
  explanation:
    "The chart takes sizes from `gateway.backend.worker` and `gateway.backend.scheduler`, as `cores` and `memory` with " +
    "a `request` and a `limit` each. The names of the server's own settings, such as `worker_cores`, are no keys of " +
    "it. Older charts pass over such a key, so workers keep 1 core and 2 GiB; newer ones refuse the values. Follows the " +
    "chart's templates and schema, which were read and not run.",
  check: (values) => misplaced(values, []),
};
