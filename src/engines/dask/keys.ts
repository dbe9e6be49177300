// The keys of Dask's configuration that it does not read, in a config file and in `dask.config.set`.
import { findBlocks, namesResources } from "../../formats/worker/blocks.js";
import type { Problem } from "../../model/finding.js";
import { nearest } from "../../model/spelling.js";
import { listOf, quote } from "../../model/wording.js";
import { forKeys, refine, rowFor, type Setting } from "../../settings/table.js";
import { entriesOf, type Entry, type Mapping, type Node } from "../../value/node.js";
import { generatedRows } from "./tables.js";

/** Dask reads these too, though its own file leaves them out. */
const DISTRIBUTED = refine(generatedRows("distributed"), { fields: forKeys("logging ucx rmm", {}) });

/** Every key with its dotted path, the shallower first. One without `fields` holds a value, or names of the user's choice. */
const KEYS = [{ name: "distributed", path: "distributed", ...(DISTRIBUTED as Setting) }];
for (const { path, fields = {} } of KEYS)
  for (const [name, row] of Object.entries(fields)) KEYS.push({ ...row, name, path: `${path}.${name}` });

/** Keys that people expect in the config, with the flag and the argument that do their work. */
const FLAGS: readonly (readonly [keys: RegExp, flag: string, argument?: string])[] = [
  [/^(memory-)?limit$/, "--memory-limit", "memory_limit"],
  [/^(n?threads|threads-per-worker)$/, "--nthreads", "threads_per_worker"],
  [/^(n-?workers|nprocs|processes)$/, "--nworkers", "n_workers"],
  [/^local-directory$/, "--local-directory"],
  [/^death-timeout$/, "--death-timeout"],
];

/** A worker's size in `dask.config.set`, by its whole dotted path, that Dask does not read. */
export function findIgnoredPath({ name, key: at }: Entry): Problem[] {
  const own = KEYS.filter(({ path }) => path.startsWith("distributed.worker"));
  const isKnown = own.some(({ path, fields }) => name === path || (!fields && name.startsWith(`${path}.`)));
  if (isKnown || !/^(distributed\.workers?|worker)[.-].*(mem|thread|n-?workers|nprocs|resource)/.test(name)) return [];
  const [, flag, argument = flag] = FLAGS.find(([keys]) => keys.test(name.replace(/.*\./, ""))) ?? [];
  const paths = own.map(({ path }) => path);
  const meant = nearest(name.replace(/^worker/, "distributed.worker"), paths);
  const respelt = meant ? `write ${meant}` : "remove it, or look its name up in Dask's configuration reference";
  const help = flag ? `no config key sets this: pass ${argument} where the workers are started` : respelt;
  return [{ at, message: `Dask ignores ${quote(name)}`, help }];
}

/** Sections of which every key is known. */
const COMPLETE = /^distributed\.(worker|adaptive)\b/;
/** The worker-file format's own keys, which stay at the root in both layouts. */
const POOL_KEYS = /^(name|replicas|nthreads|engine|adapt|description|labels|machine|cost|m(in|ax)-replicas|version)$/;
const SYNONYMS: ReadonlyMap<string, string> = new Map(
  Object.entries({ min: "minimum", max: "maximum", adapt: "adaptive" }),
);

/** Dask takes hyphens and underscores alike. */
function canonical({ name }: Entry): string {
  return name.replaceAll("_", "-");
}

function nesting(path: string): string {
  return `${path.replaceAll(".", ": ")}:`;
}

/** Misplaced resources have a finding of their own, which covers a section that holds nothing else. */
function isAboutResources({ name, value }: Entry): boolean {
  const inner = entriesOf(value);
  return (
    namesResources(name) || (inner.length > 0 && inner.every(isAboutResources) && findBlocks(value, true).length > 0)
  );
}

function resembles(value: Node, section: Setting = {}): boolean {
  return entriesOf(value).some((inner) => rowFor(section, canonical(inner)));
}

/** Where a key belongs, if it is one of Dask's. Outside a complete section, its content must bear that out. */
function findHome(entry: Entry, path: string): string | undefined {
  const homes = KEYS.slice(1).filter((key) => {
    if (key.fields) return resembles(entry.value, key) && nearest(entry.name, [key.name]);
    if (key.name !== canonical(entry) || entry.value.kind === "mapping") return false;
    return COMPLETE.test(path) || (path === "distributed" && COMPLETE.test(key.path));
  });
  return (homes.find((key) => key.path.startsWith(`${path}.`)) ?? homes[0])?.path;
}

function describeStray(entry: Entry, path: string, section: Setting, holder: Node): Problem | [] {
  const { key: at, name } = entry;
  const [full, known] = [path ? `${path}.${name}` : name, Object.keys(section.fields ?? {})];
  const ignores = `Dask ignores ${quote(name)}`;
  if (name.includes(".") && full.startsWith("distributed."))
    return {
      at,
      message: `${ignores}: in a config file, dots do not nest`,
      help: `write it as nested keys: ${nesting(full)}`,
    };
  const right = nearest(SYNONYMS.get(name) ?? name, known);
  if (right && (path || resembles(entry.value, rowFor(section, right)))) {
    const isTaken = entriesOf(holder).map(canonical).includes(right);
    const help = isTaken ? `merge it into the ${quote(right)} that is already there` : `write ${quote(right)}`;
    return { at, message: `${ignores}, which looks like a misspelling of ${quote(right)}`, help };
  }
  const message = `${ignores} ${path ? `under ${path}` : "at the root"}`;
  const flag = path.startsWith("distributed.worker") && FLAGS.find(([keys]) => keys.test(canonical(entry)))?.[1];
  if (flag) return { at, message, help: `no config key sets this: pass ${flag} to the worker` };
  const home = findHome(entry, path);
  if (home) return { at, message: `${message}; it reads ${home}`, help: `move it to ${nesting(home)}` };
  return COMPLETE.test(path) ? { at, message, help: `remove it; the keys here are ${listOf(known, "and", 20)}` } : [];
}

function findStrays(node: Node, path: string, section: Setting): Problem[] {
  return entriesOf(node).flatMap((entry) => {
    const name = canonical(entry);
    const [full, inner] = [path ? `${path}.${name}` : name, rowFor(section, name)];
    if (inner) return inner.fields && (!path || COMPLETE.test(full)) ? findStrays(entry.value, full, inner) : [];
    const isOthers = name.startsWith("x-") || (!path && POOL_KEYS.test(name)) || isAboutResources(entry);
    return isOthers ? [] : describeStray(entry, path, section, node);
  });
}

export function findIgnoredKeys({ root, native }: { readonly root: Mapping; readonly native: boolean }): Problem[] {
  // In root layout, the keys beside `distributed` are the worker-file format's.
  const entries = native ? root.entries : root.entries.filter(({ name }) => name === "distributed");
  return findStrays({ ...root, entries }, "", { fields: { logging: {}, distributed: DISTRIBUTED } });
}
