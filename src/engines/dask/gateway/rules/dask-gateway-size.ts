import type { Problem, Rule } from "../../../../model/finding.js";
import { parseQuantity } from "../../../../model/quantity.js";
import { textOf } from "../../../../model/source.js";
import { clip, formatBytes } from "../../../../model/wording.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { describe, type Node, scalarValue } from "../../../../value/node.js";
import { LEAST_USABLE_BYTES } from "../../launch/values.js";
import { DEFAULT_REQUEST, formatAmount, gatewayAmount, partOf, soundPart } from "../sizes.js";
import { GATEWAY_SIZE, type GatewaySize } from "../topics.js";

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
  if (amount === undefined && !isPlaceholder(written))
    return { at: node, message: `the gateway refuses ${describe(node)} as ${kind}, so no cluster starts`, help };
  const isTiny = kind === "memory" && amount && amount < LEAST_USABLE_BYTES;
  return isTiny ? { at: node, message: `this memory is ${formatBytes(amount)}`, help } : undefined;
}

export const gatewaySize: Rule<GatewaySize> = {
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
    if (size.kind !== "mapping" && written !== null && !isPlaceholder(written)) {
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
