import { needsOn } from "../../model/request.js";
import type { Engine, RequestDialect, ReviewContext } from "../engine.js";
import { joint } from "./joint.js";
import { linkNames } from "./names.js";
import { requestReaders } from "./request/reader.js";
import { duplicateKey } from "./rules/duplicate-key.js";
import { lowercaseNames } from "./rules/lowercase-names.js";
import { memoryThresholds } from "./rules/memory-thresholds.js";
import { nativeResources } from "./rules/native-resources.js";
import { numericValues } from "./rules/numeric-values.js";
import { rootLevelResources } from "./rules/root-level-resources.js";
import { schema } from "./rules/schema.js";
import { surprisingNumber } from "./rules/surprising-number.js";
import { suspiciousUnits } from "./rules/suspicious-units.js";
import { syntax } from "./rules/syntax.js";
import { underscoreNames } from "./rules/underscore-names.js";
import { unplaceable } from "./rules/unplaceable.js";
import { unrecognizedFile } from "./rules/unrecognized-file.js";
import { unusedSuppression } from "./rules/unused-suppression.js";
import { wholeDevices } from "./rules/whole-devices.js";
import { workerReader } from "./worker/reader.js";

/** Checks each pool's units once, against the first request that is compared with them. */
function reviewUnits(cluster: ReviewContext): void {
  const waiting = new Set(cluster.pools.filter((pool) => pool.freeNames));
  const seen = new Set<unknown>();
  for (const { request, served } of cluster.assessments) {
    const [task] = request.tasks;
    if (!task || task.threaded || request.settled || seen.has(served) || waiting.size === 0) continue;
    seen.add(served);
    for (const pool of served) {
      if (!waiting.delete(pool)) continue;
      for (const need of needsOn(task, pool)) {
        if (need.kind === "cpu" || need.kind === "memory") cluster.check(suspiciousUnits, { pool, need });
      }
    }
  }
}

/** The worker and request formats, and the rules that hold for every engine. */
export function core(dialects: readonly RequestDialect[]): Engine {
  return {
    title: "Core",
    rules: [
      syntax,
      schema,
      unrecognizedFile,
      duplicateKey,
      rootLevelResources,
      nativeResources,
      numericValues,
      surprisingNumber,
      underscoreNames,
      lowercaseNames,
      wholeDevices,
      memoryThresholds,
      suspiciousUnits,
      unplaceable,
      ...joint.rules,
      unusedSuppression,
    ],
    readers: [...requestReaders(dialects), workerReader],
    link: linkNames,
    review(cluster) {
      for (const assessment of cluster.assessments) cluster.check(unplaceable, assessment);
      reviewUnits(cluster);
      return joint.review?.(cluster);
    },
  };
}
