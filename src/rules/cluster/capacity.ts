import type { Rule } from "../../model/finding.js";
import type { Pool } from "../../model/pool.js";
import { type HostNeed, needsOn } from "../../model/request.js";
import { formatSeconds } from "../../model/simulation.js";
import { formatNumber, plural, quote } from "../../model/wording.js";
import type { Overflow } from "../../placement/overlap.js";
import { unitSlip } from "../explain/missing.js";
import { CLUSTER, type JudgedCluster, OVERFLOW } from "../topics.js";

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
