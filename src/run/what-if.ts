import { closest } from "fastest-levenshtein";
import { UsageError } from "../model/errors.js";
import type { Report } from "../model/report.js";
import type { Request } from "../model/request.js";
import { MOST_CANDIDATES, nearest } from "../model/spelling.js";
import { formatNumber, plural, quote } from "../model/wording.js";
import { withPools, withWorkers } from "../placement/workload.js";
import type { Variation } from "./options.js";

/** Changes to try without editing a file. */
export interface WhatIf {
  /** Every request's replicas are multiplied by this, and rounded up. A Spark driver stays one. */
  readonly scale?: number;
  /**
   * Replicas by the name of a pool or a request, in place of its own and of `scale`. Where a pool and a request of
   * different files share a name, write `pool:NAME` or `request:NAME`.
   */
  readonly replicas?: Readonly<Record<string, number>>;
}

type Subject = "pool" | "request";

export function requireCount(value: unknown, what: string): void {
  if (Number.isSafeInteger(value) && Number(value) >= 0) return;
  throw new UsageError(`${what} must be a whole number of 0 or more, not ${quote(String(value))}`);
}

/** Returns a function that makes the changes in one cluster, or undefined if there are none. */
export function variationOf({ scale, replicas = {} }: WhatIf): Variation | undefined {
  if (scale !== undefined && !(typeof scale === "number" && scale > 0 && scale <= 1e9)) {
    throw new UsageError(`the scale must be a number above 0 and up to 1e9, not ${quote(String(scale))}`);
  }
  const counts = new Map(Object.entries(replicas));
  for (const [name, count] of counts) requireCount(count, `the replicas of ${quote(name)}`);
  if (scale === undefined && counts.size === 0) return undefined;
  const countOf = (subject: Subject, name: string): number | undefined =>
    counts.get(`${subject}:${name}`) ?? counts.get(name);
  const scaled = ({ replicas: own, coordinator }: Request): number =>
    scale === undefined || coordinator
      ? own
      : Math.min(Number.MAX_SAFE_INTEGER, Math.ceil(Number((own * scale).toPrecision(15))));
  return (cluster) => {
    const { pools, requests } = withPools(cluster, (pool) => {
      const workers = countOf("pool", pool.name);
      return workers === undefined ? pool : { ...withWorkers(pool, workers), count: undefined };
    });
    const varied = requests.map(({ request, ...scope }) => ({
      ...scope,
      request: { ...request, replicas: countOf("request", request.name) ?? scaled(request) },
    }));
    return { ...cluster, pools, requests: varied };
  };
}

/** The path of each name's file. */
type Paths = Readonly<Record<Subject, ReadonlyMap<string, string>>>;

function describeCount(key: string, count: number, names: Paths): string {
  const subjects = (["pool", "request"] as const).flatMap((subject) => {
    const name = [key, key.replace(`${subject}:`, "")].find(
      (own) => names[subject].has(own) && (own === key || key === `${subject}:${own}`),
    );
    return name === undefined ? [] : [{ subject, name }];
  });
  const [only, other] = subjects;
  // In one manifest they are one thing: a pool, and the pods that run its workers.
  if (other && names.pool.get(key) !== names.request.get(key))
    throw new UsageError(
      `${quote(key)} is both a pool and a request; write ${quote(`pool:${key}`)} or ${quote(`request:${key}`)}`,
    );
  if (only)
    return `${only.subject} ${quote(only.name)} had ${plural(count, only.subject === "pool" ? "worker" : "replica")}`;
  const all = [...new Set([...names.pool.keys(), ...names.request.keys()])];
  const bare = key.replace(/^(pool|request):/, "");
  const meant =
    nearest(bare, all) ?? (all.length > 0 ? closest(bare.slice(0, 200), all.slice(0, MOST_CANDIDATES)) : undefined);
  throw new UsageError(
    `no pool or request is named ${quote(key)}${meant === undefined ? "" : `; did you mean ${quote(meant)}?`}`,
  );
}

/** The changes in words. It throws if a name is not that of one of the report's pools or requests. */
export function describeWhatIf({ scale, replicas = {} }: WhatIf, { pools, requests }: Report): string[] {
  const pathsOf = (rows: readonly { name: string; path: string }[]): Map<string, string> =>
    new Map(rows.map(({ name, path }) => [name, path]));
  const names = { pool: pathsOf(pools), request: pathsOf(requests) };
  return [
    ...(scale === undefined ? [] : [`the requests had ${formatNumber(scale)} times their replicas`]),
    ...Object.entries(replicas).map(([key, count]) => describeCount(key, count, names)),
  ];
}
