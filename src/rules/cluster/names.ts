import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { tidyName } from "../explain/missing.js";
import { EMPTY_GLOB, type EmptyGlob, STRAY_NAME, type StrayName, UNKNOWN_POOL, type UnknownPool } from "../topics.js";
import { explainPoolName } from "./stranded.js";

export const unknownPool: Rule<UnknownPool> = {
  id: "unknown-pool",
  on: UNKNOWN_POOL,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  summary: "One of a request's pools that does not exist",
  explanation:
    'A request\'s "pool" lists a name that no pool in any cluster has, so it runs only on the others that it lists. ' +
    "Where none of its names is a pool's, the finding is unplaceable.",
  *check({ request, name, pools }) {
    yield { message: `${quote(request.name)} names a pool that does not exist`, ...explainPoolName(name, pools) };
  },
};

export const misspeltResource: Rule<StrayName> = {
  id: "misspelt-resource",
  on: STRAY_NAME,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  weak: true,
  summary: "A pool's resource that nothing asks for, one slip from a name that other pools offer",
  explanation:
    "Engines match a resource's name exactly, so a pool that offers gpus stays idle while requests for gpu queue " +
    "for the others. Names that differ in a digit or in a short word's first letter, as a100 and h100 or memory_gb " +
    "and memory_mb do, are different names. The fix is offered where requests or most pools say which is meant.",
  *check({ pool, name, other, meant, isSure }) {
    const to = tidyName(meant, other);
    // The rules on names already ask the other pools to spell it as this one does.
    if (to === name || (pool.engine && other.engine && pool.engine !== other.engine)) return;
    yield {
      at: pool.resources.get(name)?.at ?? pool.at,
      message: `nothing asks for ${quote(name)}, which looks like a misspelling of ${quote(meant)}`,
      related: [
        { at: other.resources.get(meant)?.at ?? other.at, message: `pool ${quote(other.name)} offers ${quote(meant)}` },
      ],
      help: isSure ? `write ${quote(to)}, as on the other pools` : "spell it the same on every pool",
      rename: isSure ? { from: name, to } : undefined,
    };
  },
};

export const clusterGlob: Rule<EmptyGlob> = {
  id: "cluster-glob",
  on: EMPTY_GLOB,
  severity: "warning",
  summary: "A cluster's glob or directory that matches no file",
  explanation:
    "A slip in a glob takes files out of their cluster, and their requests then pass unchecked. It is an error where " +
    "it leaves a cluster's requests with no workers at all.",
  *check({ cluster, pattern, strands }) {
    const { value, at } = pattern;
    const what = `cluster ${quote(cluster)} lists ${quote(value)}, which matches no file`;
    const other = /\.(ya?ml)$/.exec(value)?.[1];
    const extensions = other ? `; "*.${other}" does not match .${other === "yml" ? "yaml" : "yml"} files` : "";
    yield {
      at,
      severity: strands ? "error" : "warning",
      message: strands ? `${what}, so its requests have no workers` : what,
      help: `correct it or remove it; it is relative to the config${extensions}`,
    };
  },
};
