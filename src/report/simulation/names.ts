// How a simulation's report names its requests, pools and clusters, and writes its figures.
import {
  type PoolLabel,
  type PoolNamer,
  poolNamer,
  type RequestLabel,
  type RequestNamer,
  requestNamer,
} from "../../model/assignment.js";
import { groupBy, memoized } from "../../model/lists.js";
import { UNNAMED_CLUSTER } from "../../model/report.js";
import type { Placement, ResourceUse } from "../../model/simulation.js";

/** How one report tells its requests, pools and clusters apart. */
export interface Names {
  readonly request: RequestNamer;
  readonly pool: PoolNamer;
  /** Without the cluster, for use beside something that names it. */
  readonly localRequest: RequestNamer;
  readonly localPool: PoolNamer;
  /** Undefined if the report is about one cluster only. */
  readonly cluster: (row: { readonly cluster?: string }) => string | undefined;
}

function byCluster<Label extends { readonly cluster?: string }>(
  labels: readonly Label[],
  namer: (own: readonly Label[]) => (label: Label) => string,
): (label: Label) => string {
  const groups = groupBy(labels, ({ cluster }) => cluster);
  const namerIn = memoized((cluster: string | undefined) => namer(groups.get(cluster) ?? []));
  return (label) => namerIn(label.cluster)(label);
}

export function namesIn(
  { requests, usage }: Pick<Placement, "requests" | "usage">,
  planned: readonly PoolLabel[] = [],
): Names {
  const several = new Set([...requests, ...usage].map(({ cluster }) => cluster)).size > 1;
  const cluster: Names["cluster"] = (row) => (several ? (row.cluster ?? UNNAMED_CLUSTER) : undefined);
  const suffix = (row: { readonly cluster?: string }): string => (several ? ` [${cluster(row)}]` : "");
  const localRequest = byCluster<RequestLabel>(requests, requestNamer);
  const localPool = byCluster<PoolLabel>([...usage, ...planned], poolNamer);
  const request: RequestNamer = (label) => localRequest(label) + suffix(label);
  return { request, pool: (label) => localPool(label) + suffix(label), localRequest, localPool, cluster };
}

/** A sentence that starts by naming its cluster, if there are several. */
export function inCluster(row: { readonly cluster?: string }, sentence: string, names: Names): string {
  const cluster = names.cluster(row);
  return cluster === undefined ? sentence : `in cluster ${cluster}: ${sentence}`;
}

/** Equal for the rows that are about one request in one cluster. */
export function requestKey({ path, line, column, request, cluster }: RequestLabel): string {
  return `${path}:${line}:${column}:${cluster}:${request}`;
}

/** An amount, rounded so that it is short enough for a column. */
export function figure(amount: number): string {
  if (amount >= 1e9) return Number(amount.toPrecision(4)).toExponential().replace("+", "");
  return String(amount >= 1000 ? Math.round(amount) : Number(amount.toPrecision(4)));
}

/** The share that is used. It is 0% or 100% only if it is exactly that. */
export function percent({ used, total }: Pick<ResourceUse, "used" | "total">): string {
  return `${used === 0 ? 0 : used >= total ? 100 : Math.min(99, Math.max(1, Math.round((used / total) * 100)))}%`;
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
