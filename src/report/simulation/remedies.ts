import type { KnownNeed } from "../../model/assessment.js";
import { poolLabelOf, requestLabelOf } from "../../model/assignment.js";
import { mostWorkers, type Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import {
  formatSeconds,
  type Placement,
  type RawPlacement,
  type Remedy,
  type Suggestion,
} from "../../model/simulation.js";
import { clip, formatNumber, listOf, plural, quote } from "../../model/wording.js";
import { inCluster, type Names, namesIn } from "./names.js";

function describeGrowth(pool: Pool, added: number, name: string): string {
  if (pool.engine === "kubernetes") return `add ${plural(added, "node")} like ${name}`;
  if (!pool.adapt) return `add ${plural(added, "worker")} to pool ${name}`;
  const bound = pool.adapt.loop === "dask" ? "adapt.maximum" : "the autoscaler's maximum";
  const maximum = Math.ceil((mostWorkers(pool) + added) / (pool.adapt.workersPerPod || 1));
  return `raise ${bound} to ${formatNumber(maximum)} in pool ${name}`;
}

function describeAmount(need: KnownNeed): string {
  if (need.kind !== "cards") {
    const unit = need.kind === "named" ? clip(need.name) : need.kind === "cpu" ? "millicores of CPU" : "MB of memory";
    return `${formatNumber(need.amount)} ${unit}`;
  }
  const { use, vendor, chip } = need;
  const key = `${vendor}/${clip(chip.source)}`;
  if (use.kind === "slice") return `${formatNumber(use.hbmMB)} ${key}/HBM`;
  return `${formatNumber(use.kind === "whole" ? use.count : use.share)} ${key}/count`;
}

const hasExecutors = ({ details }: Request): boolean => details?.tasksPerExecutor !== undefined;

const sparkSize = (mib: number): string => (mib % 1024 === 0 ? `${mib / 1024}g` : `${formatNumber(mib)}m`);

function describeCut({ request, need, heapMiB }: Extract<Remedy, { kind: "ask-for-less" }>, name: string): string {
  if (need.kind === "memory" && need.heap && heapMiB)
    return `lower ${clip(need.heap.setting)} to ${sparkSize(heapMiB)} in ${name}`;
  if (!hasExecutors(request)) return `ask for at most ${describeAmount(need)} in ${name}`;
  const limit = (amount: string): string => `give each executor of ${name} at most ${amount}`;
  if (need.kind === "cpu") return limit(plural(need.amount / 1000, "core"));
  if (need.kind === "memory") return limit(`${sparkSize(need.amount)} of memory`);
  return limit(
    need.kind === "cards" && need.use.kind === "whole" ? plural(need.use.count, need.vendor) : describeAmount(need),
  );
}

function describeFewer(request: Request, replicas: number, name: string): string {
  if (replicas === 0) return `leave out ${name}`;
  return `lower the ${hasExecutors(request) ? "executors" : "replicas"} of ${name} to ${formatNumber(replicas)}`;
}

function describeEffect({ before, after }: NonNullable<Suggestion["effect"]>): string {
  const ends = `the last work ends at ${formatSeconds(after.makespanSeconds)}`;
  if (after.neverRan < before.neverRan) {
    const gained = `${plural(before.neverRan - after.neverRan, "more replica runs", "more replicas run")}`;
    return after.makespanSeconds > 0 ? `${gained}, and ${ends}` : gained;
  }
  if (before.makespanSeconds > after.makespanSeconds)
    return `saves ${formatSeconds(before.makespanSeconds - after.makespanSeconds)}: ${ends}`;
  return `saves ${formatSeconds(before.maxWaitSeconds - after.maxWaitSeconds)} of the longest wait`;
}

function describeSuggestion(suggestion: Suggestion, names: Names): string {
  const { remedy, stillUnplaced, effect, cluster } = suggestion;
  const nameOf = (request: Request): string => clip(names.localRequest(requestLabelOf(request, cluster)), 160);
  const poolName = (pool: Pool): string => clip(names.localPool(poolLabelOf(pool, cluster)), 160);
  let changes: string[];
  if (remedy.kind === "add-workers")
    changes = remedy.pools.map(({ pool, added }) => describeGrowth(pool, added, poolName(pool)));
  else if (remedy.kind === "ask-for-less") changes = [describeCut(remedy, nameOf(remedy.request))];
  else if (remedy.kind === "run-fewer")
    changes = remedy.cuts.map(({ request, replicas }) => describeFewer(request, replicas, nameOf(request)));
  else {
    const name = remedy.kind === "raise-threads" ? "nthreads" : clip(remedy.name);
    changes = [`raise ${name} to ${formatNumber(remedy.amount)} on each worker of pool ${poolName(remedy.pool)}`];
  }
  const unhelped = stillUnplaced.map((request) => quote(nameOf(request)));
  const remarks = [
    ...(effect ? [describeEffect(effect)] : []),
    ...(unhelped.length > 0 ? [`this does not place ${listOf(unhelped)}`] : []),
  ];
  const aside = remarks.length > 0 ? ` (${remarks.join("; ")})` : "";
  return inCluster(suggestion, listOf(changes, "and", Infinity) + aside, names);
}

export function withRemediesInWords(placement: RawPlacement): Placement {
  const names = namesIn(placement);
  return { ...placement, remedies: placement.remedies.map((suggestion) => describeSuggestion(suggestion, names)) };
}
