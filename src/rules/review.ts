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

export async function review(cluster: ReviewContext): Promise<void> {
  const { pools, assessments } = cluster;
  const isLive = pools.some(({ busy }) => busy?.length) || assessments.some(({ request }) => request.pending);
  const findCrowding = isLive ? (await import("../placement/now.js")).crowdingFinder() : undefined;
  cluster.record(CLUSTER, cluster);
  for (const assessment of assessments) {
    const { request, verdict, reasons } = assessment;
    const { name, at, needsNoPool } = request;
    cluster.record(ASSESSMENT, assessment);
    if (lacksVerdict({ verdict, needsNoPool }))
      cluster.record(UNJUDGED_REQUEST, { at, reason: reasons[0] ?? "", request: { name, verdict } });
    const crowding = findCrowding && (await findCrowding(assessment));
    if (crowding) cluster.record(CROWDING, crowding);
  }
  return recordOverflows(cluster);
}
