// The rules for the values of the chart `dask-gateway`.
import type { AnyRule, Problem, Rule, RuleInfo } from "../../../../model/finding.js";
import { nearest } from "../../../../model/spelling.js";
import { quote } from "../../../../model/wording.js";
import { entriesOf, type Node } from "../../../../value/node.js";
import { SIZE_WORDS } from "../../tables.js";
import { formatAmount, GATEWAY_CAP, GATEWAY_VALUES, type GatewayCap } from "../sizes.js";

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
  const isStray = role && !ROLE_KEYS.includes(name);
  const meant = isStray && (keyMeant(name) ?? (SIZE_WORDS.test(name) && "cores, .memory or .extraContainerConfig"));
  return meant ? `${role}.${meant}` : undefined;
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

const gatewayKey: Rule<Node> = {
  id: "dask-gateway-key",
  on: GATEWAY_VALUES,
  severity: "warning",
  fixable: "unsafe",
  summary: "A size in dask-gateway's Helm values or Python config under a name that it does not read",
  explanation:
    "The chart takes sizes from `gateway.backend.worker` and `gateway.backend.scheduler`, as `cores` and `memory` with " +
    "a `request` and a `limit` each. The names of the server's own settings, such as `worker_cores`, are no keys of " +
    "it. Older charts pass over such a key, so workers keep 1 core and 2 GiB; newer ones refuse the values. Under daskhub they all belong in `dask-gateway`. Follows the " +
    "chart's templates and schema, which were read and not run.",
  check: (values) => misplaced(values, []),
};

const gatewaySize: RuleInfo = {
  id: "dask-gateway-size",
  severity: "error",
  fixable: "unsafe",
  summary: "Cores or memory in dask-gateway's Helm values or Python config with which no worker starts",
  explanation:
    "These are not Kubernetes quantities. Cores are a plain number, so `500m` and a number in quotes are refused. Memory " +
    "is bytes, or a number with `K`, `M`, `G` or `T`, so `4Gi` and `4GB` are refused. Kubernetes refuses a request above " +
    "its limit. A limit below the default request, of 1 core and 2 GiB, is a warning, since another values file may " +
    "lower that. An option's default must lie between its `min` and `max`. Follows the source of dask-gateway-server, which was read and not run.",
};

const gatewayCap: Rule<GatewayCap> = {
  id: "dask-gateway-cap",
  on: GATEWAY_CAP,
  severity: "warning",
  summary: "A dask-gateway cap on each cluster that leaves no room for a worker",
  explanation:
    "`cluster_max_cores` and `cluster_max_memory` count the scheduler too. If it and one worker do not fit, the " +
    "gateway starts the cluster with a limit of 0 workers, or not at all. Follows the source of dask-gateway-server, " +
    "which was read and not run.",
  *check({ kind, cap, needed }) {
    if (!(needed > cap.value)) return;
    yield {
      at: cap.at,
      message: `a cluster may have ${formatAmount(kind, cap.value)}, but its scheduler and one worker take ${formatAmount(kind, needed)}`,
      help: `raise cluster_max_${kind}, or make the workers smaller`,
    };
  },
};

export const RULES: readonly AnyRule[] = [gatewayKey, gatewaySize, gatewayCap];
