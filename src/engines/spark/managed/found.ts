import type { Recorder } from "../../../model/fact.js";
import { type SourceFile, type Span, stem } from "../../../model/source.js";
import type { Node } from "../../../value/node.js";
import { asksForResources, type Submission } from "../settings/setting.js";
import { SUBMISSION } from "../topics.js";
import { DESCRIBED, type ManagedCluster, type ManagedJob, type NodeGroup } from "./topics.js";
import { wordIn } from "./tree.js";

/** Gathers the clusters and jobs of one source. */
export class Found {
  readonly clusters: ManagedCluster[] = [];
  readonly jobs: ManagedJob[] = [];
  /** Launches that no platform runs. */
  readonly launches: Submission[] = [];
  /** EMR's groups that are written apart from their cluster. */
  readonly groups: NodeGroup[] = [];
  readonly parts: SourceFile[] = [];

  constructor(readonly recorder: Recorder) {}

  /** Says whether there was anything to check. */
  record(): boolean {
    const { jobs, groups, parts, launches, recorder } = this;
    const grown = new Map<unknown, ManagedCluster>();
    for (const cluster of this.clusters) {
      const grows = cluster.service === "emr" && cluster.groups.length > 0;
      grown.set(cluster, grows ? { ...cluster, groups: [...cluster.groups, ...groups] } : cluster);
    }
    const clusters = [...grown.values()];
    if (groups[0] && !clusters.some((cluster) => cluster.groups.includes(groups[0] as NodeGroup)))
      clusters.push({ service: "emr", name: stem(groups[0].at.file), at: groups[0].at, groups, layers: [] });
    for (const launch of launches) recorder.record(SUBMISSION, launch);
    if (clusters.length + jobs.length > 0) {
      const placed = jobs.map((job) => ({ ...job, cluster: grown.get(job.cluster) ?? job.cluster }));
      recorder.record(DESCRIBED, { clusters, jobs: placed, parts });
    }
    const submissions = [...launches, ...jobs.map(({ submission }) => submission)];
    return (
      clusters.some((one) => one.groups.length > 0 || one.yarn?.settings.length || asks(one)) ||
      submissions.some((one) => asksForResources(one) || one.entryPoint?.file)
    );
  }
}

function asks({ name, at, layers }: ManagedCluster): boolean {
  return asksForResources({ name, at, layers, scope: "partial" });
}

/** The first of some names that can be read, or else the file's. */
export function nameIn(node: Node | undefined, at: Span, ...names: readonly string[]): string {
  return names.map((name) => wordIn(node, name)?.value).find(Boolean) ?? stem(at.file);
}
