// Why something waits, though the cluster is large enough for it.
import type { Rule } from "../../model/finding.js";
import type { Pool } from "../../model/pool.js";
import { type HostNeed, needsOn } from "../../model/request.js";
import { formatSeconds } from "../../model/simulation.js";
import { formatNumber, listOf, plural, quote } from "../../model/wording.js";
import { amountOf, shownAmounts } from "../../placement/fit/outcome.js";
import type { Crowding } from "../../placement/now.js";
import type { Overflow } from "../../placement/overlap.js";
import { unitSlip } from "../explain.js";
import { CLUSTER, CROWDING, type JudgedCluster, OVERFLOW } from "../topics.js";

export const overCapacity: Rule<Overflow> = {
  id: "over-capacity",
  on: OVERFLOW,
  severity: "warning",
  crossFile: true,
  summary: "An application's or a file's requests that can each run, but not all at once",
  explanation:
    "Every request of the file fits some worker, but no arrangement holds all their replicas at the same time, so " +
    "some wait until others end. Dask (2026.8.0), Spark (4.1.2) and openYuanrong queue such work without a word. " +
    "That is fine for a batch, and a hang for services or for tasks that wait for each other. What one application " +
    "holds at once is added up too, and the rest never starts: a driver and its executors, Serve's replicas, and Ray's " +
    "living actors and placement groups with the tasks beside or inside them. The rule fires only " +
    "when it is proved that nothing fits. Requests whose `at` and `duration` do not overlap are not counted " +
    "together, and a pool with `adapt` counts at its maximum. `resource-lint simulate` shows what is left over, and " +
    "which changes would make it fit. With `together: true` on a cluster in the config, all its files count as one.",
  *check({ requests, first, placed, reasons, atSeconds, isHeld, keptBy }) {
    const alone = requests.length === 1;
    const when = atSeconds > 0 ? ` at ${formatSeconds(atSeconds)}` : "";
    const what = alone
      ? `the ${plural(first.replicas, "replica")} of ${quote(first.name)} cannot all run at once${placed > 0 ? ` (at most ${formatNumber(placed)} can)` : ""}`
      : `${plural(requests.length, "request")} can each run, but not all at once${when}`;
    const reason = reasons[0]
      ?.replace(/^fragmentation: (.*)/s, "$1 (fragmentation)")
      .replace(/^the requests need/, "they need")
      .replace(/^(it|a copy) needs/, () => `${quote(first.name)} needs`);
    const left = first.replicas - placed;
    const fate = isHeld ? "would never start" : "would wait";
    const holders = isHeld ? requests.filter(({ at }) => at !== first.at).slice(0, 3) : [];
    yield {
      at: first.at,
      message: `${what}${reason === undefined ? "" : `: ${reason}`}${keptBy ? ` (after what ${keptBy} may keep of each machine)` : ""}`,
      related: holders.map(({ at, name }) => ({ at, message: `${quote(name)} keeps its room meanwhile` })),
      label:
        first.replicas > 1
          ? `${formatNumber(left)} of its ${plural(first.replicas, "replica")} ${fate}`
          : `this ${fate}`,
      help: alone
        ? `add workers, or ask for ${placed > 0 ? `at most ${plural(placed, "replica")}` : "fewer replicas"}; "resource-lint simulate" finds the smallest change`
        : 'add workers or ask for less; "resource-lint simulate" finds the smallest change',
    };
  },
};

/** Pairs each worker file's pool with the needs for CPU and memory of the first request that is compared with it. */
function* unitComparisons({ pools, assessments }: JudgedCluster): Generator<{ pool: Pool; need: HostNeed }> {
  const waiting = new Set(pools.filter((pool) => pool.freeNames));
  const seen = new Set<readonly Pool[]>();
  for (const { request, served } of assessments) {
    const [task] = request.tasks;
    if (!task || task.threaded || request.settled || seen.has(served) || waiting.size === 0) continue;
    seen.add(served);
    for (const pool of served.filter((one) => waiting.delete(one)))
      for (const need of needsOn(task, pool)) if (need.kind === "cpu" || need.kind === "memory") yield { pool, need };
  }
}

export const suspiciousUnits: Rule<JudgedCluster> = {
  id: "suspicious-units",
  on: CLUSTER,
  severity: "warning",
  crossFile: true,
  summary: "A pool's cpu or memory that was plainly meant as cores or GB",
  explanation:
    "Spark and openYuanrong requests take a pool's cpu in millicores and its memory in MB, as openYuanrong's own " +
    "settings do. Use cpu_cores and memory_gb for the larger units. Dask only matches names, so there is no " +
    "warning until a request of another engine meets the pool.",
  *check(cluster) {
    for (const { pool, need } of unitComparisons(cluster)) {
      const slip = unitSlip(pool, need.kind);
      if (!slip) continue;
      yield {
        at: slip.supply.at,
        message: `${quote(slip.supply.name)} of pool ${quote(pool.name)} is read as ${slip.read}`,
        related: [{ at: need.at, message: "this request is compared with it" }],
        help: slip.help,
      };
    }
  },
};

/** The pods of a workload that has been applied are named after it, and they are not in its way. */
function isRunning({ assessment: { request, served } }: Crowding): boolean {
  const [name = ""] = request.name.split(/[/ ]/);
  return served.some(({ busy }) => busy?.some(({ occupants }) => occupants.some((one) => one.name?.startsWith(name))));
}

export const noRoom: Rule<Crowding> = {
  id: "no-room",
  on: CROWDING,
  severity: "error",
  crossFile: true,
  summary: "A request that the cluster could run, but not beside what runs now",
  explanation:
    "A printout says what is in use: the requests of running pods, or the amounts that Ray, Spark's master or YARN " +
    "have handed out. What is left on each worker is too little, so the request waits until something ends or a " +
    "worker is added. It is an error for what the printout shows to be waiting, and a warning for the project's own " +
    "requests. One that could never run is `unplaceable`. Checked against Kubernetes 1.34.3, Ray 2.52.1 and Spark 4.1.2.",
  *check(crowding) {
    const { assessment, room, miss, evicted } = crowding;
    const { name, at, replicas, pending } = assessment.request;
    if (room >= (pending ? replicas : 1) || (!pending && isRunning(crowding))) return;
    const shorts = miss?.shortfalls.filter((one) => one.kind === "short") ?? [];
    const amounts = (pick: (shown: ReturnType<typeof shownAmounts>) => number): string =>
      listOf(shorts.map((one) => amountOf(one, pick(shownAmounts(one)))));
    const where = miss?.pool.totals ? "the cluster" : quote(miss?.pool.name ?? "");
    const more = pending && replicas > 1 ? `; that makes room for one of the ${replicas} that wait` : "";
    const going = listOf(
      evicted.map((one) => quote(one.name ?? "")),
      "and",
      5,
    );
    const free = going
      ? `stop ${going} on ${where}`
      : `free ${amounts(({ asked, offered }) => asked - offered)} on ${where}`;
    yield {
      at: shorts[0]?.need.at ?? at,
      message:
        room === 0
          ? `${quote(name)} ${pending ? "is pending, as it cannot" : "cannot"} run beside what runs now`
          : `only ${room} of the ${plural(replicas, "pending copy", "pending copies")} of ${quote(name)} can run beside what runs now`,
      label: shorts[0] && `needs ${amounts(({ asked }) => asked)}`,
      related: [
        ...(shorts[0] ? [{ at: shorts[0].at, message: `${where} has ${amounts(({ offered }) => offered)} free` }] : []),
        ...evicted.slice(0, 2).map((one) => ({ at: one.at, message: "this runs there" })),
      ],
      help: shorts[0]
        ? `${free}, or add a worker with ${amounts(({ asked }) => asked)}${more}`
        : "wait for running work to end, or add workers",
      severity: pending ? undefined : "warning",
    };
  },
};

export const pendingWithRoom: Rule<Crowding> = {
  id: "pending-with-room",
  on: CROWDING,
  severity: "warning",
  crossFile: true,
  summary: "Something that waits now, though the printouts show room for it",
  explanation:
    "The cause is something that the printouts leave out: pods of other namespaces, the cores of a Spark executor, " +
    "or a Ray task's label selector. A worker file never says what is in use.",
  *check({ assessment: { request }, room }) {
    if (!request.pending || room < request.replicas) return;
    const message = `${quote(request.name)} is pending, though nothing that was read keeps it from running`;
    yield { at: request.at, message, help: request.pending.otherCause };
  },
};
