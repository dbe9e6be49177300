// The clusters and jobs that one source describes.
import type { Recorder } from "../../../model/fact.js";
import { type SourceFile, type Span, stem } from "../../../model/source.js";
import { madeWord, replaceIn, sliceOf, UNKNOWN, type Word } from "../../../model/word.js";
import type { Node } from "../../../value/node.js";
import { readSubmission } from "../read/script.js";
import { asksForResources, type Submission } from "../settings/setting.js";
import { SUBMISSION } from "../topics.js";
import { wordIn } from "./fields.js";
import { DESCRIBED, type ManagedCluster, type ManagedJob, type NodeGroup } from "./topics.js";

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
      submissions.some((one) => asksForResources(one) || one.entryPoint?.file || one.layers.some(({ open }) => open))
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

/** Splits a line of arguments at white space outside quotes. */
export function splitArguments(line: Word): Word[] {
  return Array.from(line.text.matchAll(/(?:"[^"]*"|'[^']*'|\S)+/g), ({ 0: text, index }) => ({
    ...replaceIn(sliceOf(line, index, index + text.length), /["']/g, () => ""),
    spreads: text.replaceAll(UNKNOWN, "") === "",
  })).filter(({ text }) => text !== "\\");
}

/** What a platform's own spark-submit makes of some arguments, which are written `within` a span. */
export function makeLaunch(args: readonly Word[], at: Span, within: Span, recorder: Recorder): Submission {
  const program = "spark-submit";
  const place = { wrappers: [], inLoop: false, inFunction: false, inCondition: false, sourced: undefined };
  const command = { program, name: madeWord(program, at), args, at: within, environment: new Map(), ...place };
  return { ...readSubmission(command, recorder), command: undefined, scope: "partial" };
}
