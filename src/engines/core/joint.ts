import type { SourceFile } from "../../model/source.js";
import type { Assessment } from "../../placement/assess.js";
import { overflowFinder } from "../../placement/overlap.js";
import type { Engine } from "../engine.js";
import { overCapacity } from "./rules/over-capacity.js";

/** The rules about several requests at once. */
export const joint: Pick<Engine, "rules" | "review"> = {
  rules: [overCapacity],
  async review(cluster) {
    const byFile = new Map<SourceFile, Assessment[]>();
    for (const assessment of cluster.assessments) {
      const { file } = assessment.request.at;
      if (!byFile.get(file)?.push(assessment)) byFile.set(file, [assessment]);
    }
    const findOverflow = overflowFinder(cluster.pools, cluster.assessments);
    for (const [file, assessments] of byFile) {
      const overflow = cluster.isEnabled(overCapacity, file) ? await findOverflow(assessments) : undefined;
      if (overflow) cluster.check(overCapacity, overflow);
    }
  },
};
