import type { ReviewContext } from "../carriers/plugin.js";
import type { Assessment } from "../model/assessment.js";
import { append } from "../model/lists.js";
import { lacksVerdict } from "../model/request.js";
import { type Layering, type SourceFile, wholeOf } from "../model/source.js";
import { findHeldOverflows, overflowFinder } from "../placement/overlap.js";
import { ASSESSMENT, CLUSTER, CROWDING, OVERFLOW, UNJUDGED_REQUEST } from "./topics.js";

/** Records each application or file whose requests do not fit at once, or else a cluster's that must and do not. */
async function recordOverflows(cluster: ReviewContext): Promise<void> {
  const byFile = new Map<SourceFile | Layering, Assessment[]>();
  // The search is costly, so it is skipped where its one rule is off.
  const checked = cluster.assessments.filter(
    ({ request }) => !request.pending && cluster.isEnabled("over-capacity", request.at.file),
  );
  const reported = new Set<SourceFile | Layering>();
  for await (const overflow of findHeldOverflows(checked)) {
    cluster.record(OVERFLOW, overflow);
    for (const { at } of overflow.requests) reported.add(wholeOf(at.file));
  }
  for (const assessment of checked) append(byFile, wholeOf(assessment.request.at.file), assessment);
  for (const file of reported) byFile.delete(file);
  const findOverflow = overflowFinder(cluster.pools, cluster.assessments);
  let fits = reported.size === 0;
  for (const assessments of byFile.values()) {
    const overflow = await findOverflow(assessments);
    if (overflow) cluster.record(OVERFLOW, overflow);
    fits &&= !overflow;
  }
  const overflow = fits && cluster.together && byFile.size > 0 && (await findOverflow(cluster.assessments));
  if (overflow) cluster.record(OVERFLOW, overflow);
}

async function recordCrowding(cluster: ReviewContext): Promise<void> {
  const findCrowding = (await import("../placement/now.js")).crowdingFinder();
  for (const assessment of cluster.assessments) {
    const crowding = await findCrowding(assessment);
    if (crowding) cluster.record(CROWDING, crowding);
  }
}

export async function review(cluster: ReviewContext): Promise<void> {
  for (const assessment of cluster.assessments) cluster.record(ASSESSMENT, assessment);
  cluster.record(CLUSTER, cluster);
  if (cluster.pools.some(({ busy }) => busy?.length) || cluster.assessments.some(({ request }) => request.pending))
    await recordCrowding(cluster);
  return recordOverflows(cluster);
}

export function recordUnjudged(cluster: ReviewContext): void {
  for (const { request, verdict, reasons } of cluster.assessments) {
    if (!lacksVerdict({ verdict, needsNoPool: request.needsNoPool })) continue;
    cluster.record(UNJUDGED_REQUEST, {
      at: request.at,
      reason: reasons[0] ?? "",
      request: { name: request.name, verdict },
    });
  }
}
