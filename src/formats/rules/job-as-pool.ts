import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { isNamedLikeJobs, isNamedLikeWorkers } from "../file-names.js";
import { WRITTEN_POOL, type WrittenPool } from "../topics.js";

const POOL_ONLY = ["nthreads", "adapt", "worker", "distributed", "labels", "cost", "max_replicas", "machine"];

export const jobAsPool: Rule<WrittenPool> = {
  id: "job-as-pool",
  on: WRITTEN_POOL,
  severity: "warning",
  summary: "A job's YAML file that counts as a pool",
  explanation:
    "YAML with resources at the root is a worker file, and a request in YAML stands under requests. A job that is " +
    "written without that key is never checked, and what it asks for is offered to every other job. The warning " +
    "is for a file whose name or folder says job, task or request, and that has no key which only a pool has.",
  check({ pool, root, native }) {
    const { file } = root;
    if (native || root.entries.some(({ name }) => POOL_ONLY.includes(name))) return [];
    if (!isNamedLikeJobs(file) || isNamedLikeWorkers(file)) return [];
    if (/^["']?workers["']?:/m.test(file.text.slice(0, 2000))) return [];
    return [
      {
        at: pool.at,
        message: `${quote(pool.name)} looks like a job, but it counts as a pool that offers these resources`,
        help: `if it is a job, make it an item of a "requests:" list; if it is a pool, make it one of a "workers:" list`,
      },
    ];
  },
};
