import type { Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import type { Entry } from "../../../value/node.js";
import { DISTRIBUTED, FLAGS, keysBelow } from "../config-keys.js";
import { CONFIG_SETTING } from "../topics.js";

const PATHS = keysBelow(DISTRIBUTED, "distributed").filter(({ path }) => path.startsWith("distributed.worker"));

function helpFor(name: string): string {
  const flag = FLAGS.get(name.slice(name.lastIndexOf(".") + 1));
  const argument = { "--memory-limit": "memory_limit", "--nthreads": "threads_per_worker", "--nworkers": "n_workers" }[
    flag ?? ""
  ];
  if (flag) return `no config key sets this: pass ${argument ?? flag} where the workers are started`;
  const meant = nearest(
    name.replace(/^worker/, "distributed.worker"),
    PATHS.map(({ path }) => path),
  );
  return meant ? `write ${meant}` : "remove it, or look its name up in Dask's configuration reference";
}

export const configSet: Rule<Entry> = {
  id: "dask-config-set",
  on: CONFIG_SETTING,
  severity: "warning",
  fixable: "unsafe",
  summary: "A worker's size or memory in `dask.config.set`, under a key that Dask does not read",
  explanation:
    "`dask.config.set` stores any key without complaint. There is none for a worker's memory limit or threads, which " +
    "are arguments of the cluster, and the memory thresholds are only under `distributed.worker.memory`. Checked " +
    "against distributed 2026.8.0.",
  *check({ name, key }) {
    const isKnown = PATHS.some(({ path, section }) => name === path || (!section && name.startsWith(`${path}.`)));
    const isSize =
      /mem|thread|n-?workers|nprocs|resource/.test(name) && /^(distributed\.workers?|worker)[.-]/.test(name);
    if (!isKnown && isSize) yield { at: key, message: `Dask ignores ${quote(name)}`, help: helpFor(name) };
  },
};
