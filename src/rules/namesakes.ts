import type { Assessment } from "../model/assessment.js";
import type { Recorder } from "../model/fact.js";
import { idOf, type Pool } from "../model/pool.js";
import { homeOf } from "../model/source.js";
import { ownerOf, scopeFinder } from "../scope/file-scope.js";
import { NAMESAKE, type Namesake } from "./topics.js";

export interface ClusterMembers {
  readonly pools: readonly Pool[];
  readonly assessments: readonly Assessment[];
}

/**
 * Records each pool that repeats the name of one in its cluster, and each request that repeats one in its folder.
 * `named` gives the ids of those whose authors chose their names. Each team and environment may have its own of a name.
 */
export function recordNamesakes(
  clusters: readonly ClusterMembers[],
  named: () => readonly string[],
  recorder: Recorder,
): void {
  let ids: ReadonlySet<string> | undefined;
  const scopeOf = scopeFinder();
  for (const { pools, assessments } of clusters) {
    const members = [
      ["pool", pools],
      ["request", assessments.map(({ request }) => request)],
    ] as const;
    for (const [kind, subjects] of members) {
      const earlier = new Map<string, Namesake["first"]>();
      const counts = new Map<string, number>();
      for (const { name } of subjects) counts.set(name, (counts.get(name) ?? 0) + 1);
      if (counts.size === subjects.length) continue;
      for (const subject of subjects) {
        if (counts.get(subject.name) === 1 || !(ids ??= new Set(named())).has(idOf(subject))) continue;
        const { environment, folder } = scopeOf(homeOf(subject.at.file));
        const key = JSON.stringify([subject.name, environment?.id, kind === "pool" ? ownerOf(folder) : folder]);
        const first = earlier.get(key);
        if (first) recorder.record(NAMESAKE, { kind, name: subject.name, at: subject.at, first });
        else earlier.set(key, subject.at);
      }
    }
  }
}
