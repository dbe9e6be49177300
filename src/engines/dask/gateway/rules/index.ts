// The rules for the values of the chart `dask-gateway`.
import type { AnyRule, Problem, Rule } from "../../../../model/finding.js";
import { parseQuantity } from "../../../../model/quantity.js";
import { textOf } from "../../../../model/source.js";
import { nearest } from "../../../../model/spelling.js";
import { clip, formatBytes, quote } from "../../../../model/wording.js";
import { isUnknown } from "../../../../syntax/template.js";
import { describe, entriesOf, type Node, scalarValue } from "../../../../value/node.js";
import { LEAST_USABLE_BYTES } from "../../launch/values.js";
import {
  DEFAULT_REQUEST,
  formatAmount,
  GATEWAY_CAP,
  GATEWAY_SIZE,
  GATEWAY_VALUES,
  gatewayAmount,
  type GatewayCap,
  type GatewaySize,
  partOf,
  soundPart,
} from "../sizes.js";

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

const gatewayKey: Rule<Node> = {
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

function helpFor(kind: GatewaySize["kind"], text: string): string {
  if (kind === "cores") return `write a number without quotes, such as ${parseQuantity(text) ?? 2}`;
  const [, number, unit] = /^([\d.]+) *([kmgt]?)i?b?$/i.exec(text) ?? [];
  if (number && !unit) return `add the unit, as in ${number}${Number(number) < 500 ? "G" : "M"}`;
  return `write ${number && unit ? number + unit.toUpperCase() : "a size such as 4G"}; its K, M, G and T are powers of 1024`;
}

function valueProblem(kind: GatewaySize["kind"], node: Node): Problem | undefined {
  const written = scalarValue(node);
  const amount = gatewayAmount(kind, written);
  const help = helpFor(kind, String(written));
  if (amount === undefined && !isUnknown(node))
    return { at: node, message: `the gateway refuses ${describe(node)} as ${kind}, so no cluster starts`, help };
  const isTiny = kind === "memory" && amount && amount < LEAST_USABLE_BYTES;
  return isTiny ? { at: node, message: `this memory is ${formatBytes(amount)}`, help } : undefined;
}

const gatewaySize: Rule<GatewaySize> = {
  id: "dask-gateway-size",
  on: GATEWAY_SIZE,
  severity: "error",
  fixable: "unsafe",
  summary: "Cores or memory in dask-gateway's Helm values with which no worker starts",
  explanation:
    "These are not Kubernetes quantities. Cores are a plain number, so `500m` and a number in quotes are refused. Memory " +
    "is bytes, or a number with `K`, `M`, `G` or `T`, so `4Gi` and `4GB` are refused. Kubernetes refuses a request above " +
    "its limit. A limit below the default request, of 1 core and 2 GiB, is a warning, since another values file may " +
    "lower that. Follows the source of dask-gateway-server, which was read and not run.",
  *check({ kind, entry, overridden }) {
    const size = entry.value;
    const written = scalarValue(size);
    if (size.kind !== "mapping" && written !== null && !isUnknown(size)) {
      const example = size.kind === "scalar" ? clip(textOf(size)) : "…";
      const message = `${kind} must have a request and a limit, but it is ${describe(size)}`;
      yield { at: size, message, help: `write {request: ${example}, limit: ${example}}` };
    }
    for (const node of [partOf(size, "request"), partOf(size, "limit")]) {
      const problem = node && valueProblem(kind, node);
      if (problem) yield problem;
    }
    const [request, limit] = [soundPart(kind, size, "request"), soundPart(kind, size, "limit")];
    const asked = partOf(size, "request") ? request?.value : DEFAULT_REQUEST[kind];
    if (!limit || !asked || asked <= limit.value) return;
    yield {
      at: limit.at,
      severity: request && !overridden ? undefined : "warning",
      message: `the limit of ${formatAmount(kind, limit.value)} is below the ${request ? "" : "default "}request of ${formatAmount(kind, asked)}, so Kubernetes refuses the pod`,
      related: request ? [{ at: request.at, message: "the request" }] : [],
      help: "set a request that is no larger, or raise the limit",
    };
  },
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
