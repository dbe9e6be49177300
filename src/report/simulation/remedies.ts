import type { KnownNeed } from "../../model/assessment.js";
import { poolLabelOf, requestLabelOf } from "../../model/assignment.js";
import { mostWorkers, type Pool } from "../../model/pool.js";
import {
  formatSeconds,
  type Placement,
  type RawPlacement,
  type Remedy,
  type Suggestion,
} from "../../model/simulation.js";
import type { Request } from "../../model/request.js";
import { clip, formatNumber, listOf, plural, quote } from "../../model/wording.js";
import { inCluster, type Names, namesIn } from "./names.js";

/** How the remedies of one cluster name things. */
interface Naming {
  readonly request: (request: Request) => string;
  readonly pool: (pool: Pool) => string;
}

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
  const amount =
    need.kind === "cpu"
      ? plural(need.amount / 1000, "core")
      : need.kind === "memory"
        ? `${sparkSize(need.amount)} of memory`
        : need.kind === "cards" && need.use.kind === "whole"
          ? plural(need.use.count, need.vendor)
          : describeAmount(need);
  return `give each executor of ${name} at most ${amount}`;
}

function describeFewer(request: Request, replicas: number, name: string): string {
  if (replicas === 0) return `leave out ${name}`;
  return `lower the ${hasExecutors(request) ? "executors" : "replicas"} of ${name} to ${formatNumber(replicas)}`;
}

function describeRemedy(remedy: Remedy, naming: Naming): string {
  switch (remedy.kind) {
    case "add-workers":
      return listOf(
        remedy.pools.map(({ pool, added }) => describeGrowth(pool, added, naming.pool(pool))),
        "and",
        Infinity,
      );
    case "raise-resource":
    case "raise-threads": {
      const name = remedy.kind === "raise-threads" ? "nthreads" : clip(remedy.name);
      return `raise ${name} to ${formatNumber(remedy.amount)} on each worker of pool ${naming.pool(remedy.pool)}`;
    }
    case "ask-for-less":
      return describeCut(remedy, naming.request(remedy.request));
    case "run-fewer":
      return listOf(
        remedy.cuts.map(({ request, replicas }) => describeFewer(request, replicas, naming.request(request))),
      );
  }
}

function describeEffect({ before, after }: NonNullable<Suggestion["effect"]>): string {
  const ends = `the last work ends at ${formatSeconds(after.makespanSeconds)}`;
  if (after.neverRan < before.neverRan) {
    const gained = `${plural(before.neverRan - after.neverRan, "more replica runs", "more replicas run")}`;
    return after.makespanSeconds > 0 ? `${gained}, and ${ends}` : gained;
  }
  const [makespan, wait] = [
    before.makespanSeconds - after.makespanSeconds,
    before.maxWaitSeconds - after.maxWaitSeconds,
  ];
  if (makespan > 0) return `saves ${formatSeconds(makespan)}: ${ends}`;
  return `saves ${formatSeconds(wait)} of the longest wait`;
}

function describeSuggestion(suggestion: Suggestion, names: Names): string {
  const { remedy, stillUnplaced, effect, cluster } = suggestion;
  const naming: Naming = {
    request: (request) => clip(names.localRequest(requestLabelOf(request, cluster)), 160),
    pool: (pool) => clip(names.localPool(poolLabelOf(pool, cluster)), 160),
  };
  const unhelped = stillUnplaced.map((request) => quote(naming.request(request)));
  const remarks = [
    ...(effect ? [describeEffect(effect)] : []),
    ...(unhelped.length > 0 ? [`this does not place ${listOf(unhelped)}`] : []),
  ];
  return inCluster(
    suggestion,
    describeRemedy(remedy, naming) + (remarks.length > 0 ? ` (${remarks.join("; ")})` : ""),
    names,
  );
}

export function withRemediesInWords(placement: RawPlacement): Placement {
  const names = namesIn(placement);
  return { ...placement, remedies: placement.remedies.map((suggestion) => describeSuggestion(suggestion, names)) };
}
