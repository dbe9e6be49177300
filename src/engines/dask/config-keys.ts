import { refine, type Setting } from "../../settings/table.js";
import { generatedRows } from "./tables.js";

/** A section of Dask's config. A key that maps to null holds a value, or names of the user's choice. */
export type DaskConfigSection = ReadonlyMap<string, DaskConfigSection | null>;

function toSection({ fields = {} }: Setting): DaskConfigSection {
  return new Map(Object.entries(fields).map(([name, row]) => [name, row.fields ? toSection(row) : null]));
}

/** Dask reads these too, though its own file leaves them out. */
const CONFIG = refine(generatedRows("distributed"), { fields: { logging: {}, ucx: {}, rmm: {} } });

export const DISTRIBUTED = toSection(CONFIG);
export const ROOT = toSection({ fields: { logging: {}, distributed: CONFIG } });

/** Keys that people expect in the config, and that are only flags of `dask worker`. */
export const FLAGS: ReadonlyMap<string, string> = new Map([
  ["limit", "--memory-limit"],
  ["memory-limit", "--memory-limit"],
  ["nthreads", "--nthreads"],
  ["threads", "--nthreads"],
  ["threads-per-worker", "--nthreads"],
  ["nworkers", "--nworkers"],
  ["n-workers", "--nworkers"],
  ["nprocs", "--nworkers"],
  ["processes", "--nworkers"],
  ["local-directory", "--local-directory"],
  ["death-timeout", "--death-timeout"],
]);

/** Every key below a section, with its dotted path; the shallower come first. */
export function keysBelow(
  start: DaskConfigSection,
  path: string,
): { name: string; path: string; section: DaskConfigSection | null }[] {
  const keys = [{ name: "", path, section: start as DaskConfigSection | null }];
  for (const above of keys) {
    for (const [name, inner] of above.section ?? []) keys.push({ name, path: `${above.path}.${name}`, section: inner });
  }
  return keys.slice(1);
}
