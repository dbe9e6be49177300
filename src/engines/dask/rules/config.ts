// Rules on the keys of Dask's configuration.
import { DASK_CONFIG } from "../../../formats/topics.js";
import { findBlocks, namesResources } from "../../../formats/worker/blocks.js";
import { type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { listOf, quote } from "../../../model/wording.js";
import { entriesOf, type Entry, type Mapping, type Node } from "../../../value/node.js";
import { type DaskConfigSection, DISTRIBUTED, FLAGS, keysBelow, ROOT } from "../config-keys.js";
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

/** Sections of which every key is known. */
const COMPLETE = /^distributed\.(worker|adaptive)\b/;
/** The worker-file format's own keys, which stay at the root in both layouts. */
const POOL_KEYS =
  /^(name|replicas|nthreads|engine|adapt|description|labels|machine|cost|min_replicas|max_replicas|version)$/;
const SYNONYMS: Readonly<Record<string, string>> = { min: "minimum", max: "maximum", adapt: "adaptive" };

/** Dask takes hyphens and underscores alike. */
function canonical({ name }: Entry): string {
  return name.replaceAll("_", "-");
}

function nesting(path: string): string {
  return `${path.replaceAll(".", ": ")}:`;
}

/** Misplaced resources have a finding of their own, which covers a section that holds nothing else. */
function isAboutResources(entry: Entry): boolean {
  if (namesResources(entry.name)) return true;
  const inner = entriesOf(entry.value);
  return inner.length > 0 && inner.every(isAboutResources) && findBlocks(entry.value, true).length > 0;
}

function resembles(value: Node, section: DaskConfigSection | null | undefined): boolean {
  return entriesOf(value).some((inner) => section?.has(canonical(inner)));
}

/** Where a key belongs, if it is one of Dask's. Outside a complete section, its content must bear that out. */
function findHome(entry: Entry, path: string): string | undefined {
  const name = canonical(entry);
  const homes = keysBelow(DISTRIBUTED, "distributed").filter((key) => {
    if (key.section) return resembles(entry.value, key.section) && nearest(name, [key.name]) !== undefined;
    if (key.name !== name || entry.value.kind === "mapping") return false;
    return COMPLETE.test(path) || (path === "distributed" && COMPLETE.test(key.path));
  });
  return (homes.find((key) => key.path.startsWith(`${path}.`)) ?? homes[0])?.path;
}

function misspelt(entry: Entry, right: string, isTaken: boolean): Problem {
  const { key, name } = entry;
  const message = `Dask ignores ${quote(name)}, which looks like a misspelling of ${quote(right)}`;
  if (isTaken) return { at: key, message, help: `merge it into the ${quote(right)} that is already there` };
  const fix = replaceWith(key, textOf(key).replace(name, right), `write ${quote(right)}`, "unsafe");
  return { at: key, message, help: fix.description, fix };
}

function strayProblem(
  entry: Entry,
  path: string,
  section: DaskConfigSection,
  written: ReadonlySet<string>,
): Problem | undefined {
  const { key: at, name } = entry;
  const full = path ? `${path}.${name}` : name;
  if (name.includes(".") && /^distributed\./.test(full)) {
    const message = `Dask ignores ${quote(name)}: in a config file, dots do not nest`;
    return { at, message, help: `write it as nested keys: ${nesting(full)}` };
  }
  const synonym = Object.hasOwn(SYNONYMS, name) && section.has(SYNONYMS[name] ?? "") ? SYNONYMS[name] : undefined;
  const right = synonym ?? nearest(name, section.keys());
  if (right && (path || resembles(entry.value, section.get(right)))) return misspelt(entry, right, written.has(right));

  const message = `Dask ignores ${quote(name)} ${path ? `under ${path}` : "at the root"}`;
  const flag = path.startsWith("distributed.worker") ? FLAGS.get(canonical(entry)) : undefined;
  if (flag) return { at, message, help: `no config key sets this: pass ${flag} to the worker` };
  const home = findHome(entry, path);
  if (home) return { at, message: `${message}; it reads ${home}`, help: `move it to ${nesting(home)}` };
  if (!COMPLETE.test(path)) return undefined;
  return { at, message, help: `remove it; the keys here are ${listOf([...section.keys()], "and", 20)}` };
}

function* problemsIn(node: Node, path: string, section: DaskConfigSection): Iterable<Problem> {
  const written = new Set(entriesOf(node).map(canonical));
  for (const entry of entriesOf(node)) {
    const name = canonical(entry);
    const full = path ? `${path}.${name}` : name;
    const inner = section.get(name);
    if (inner && (!path || COMPLETE.test(full))) yield* problemsIn(entry.value, full, inner);
    if (inner !== undefined || name.startsWith("x-") || (!path && POOL_KEYS.test(name))) continue;
    const problem = isAboutResources(entry) ? undefined : strayProblem(entry, path, section, written);
    if (problem) yield problem;
  }
}

export const daskConfigKey: Rule<{ readonly root: Mapping; readonly native: boolean }> = {
  id: "dask-config-key",
  on: DASK_CONFIG,
  severity: "warning",
  fixable: "unsafe",
  summary: "A worker, memory or adaptive key that is misspelt, or a section that sits where Dask does not look",
  explanation:
    "Dask 2026.8.0 loads any key without complaint, and reads only the exact nested paths that it knows, so a " +
    "setting under distributed.workers, or a dashboard section outside distributed, changes nothing. Hyphens and " +
    "underscores are alike. Old root-level names such as allowed-failures still work, and other tools' sections " +
    "are left alone. The fix is unsafe because the setting then takes effect.",
  check({ root, native }) {
    // In root layout, the keys beside `distributed` are the worker-file format's.
    const entries = native ? root.entries : root.entries.filter(({ name }) => name === "distributed");
    return problemsIn({ ...root, entries }, "", ROOT);
  },
};
