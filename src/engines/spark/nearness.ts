import { dirname, sep } from "node:path";
import { append } from "../../model/lists.js";
import type { SourceFile, Span } from "../../model/source.js";

/** Folders whose files configure the project around them. */
const SUPPORTING =
  /[\\/](((spark|hadoop)[-_]?)?(\.?docker|conf(ig(uration)?)?s?|cluster|images?|base|master|workers?)|spark(-\d[\w.-]*|-connect-server)?|etc|src|main|resources|s?bin|scripts|build|infra|deploy)$/i;

/** Enough for any one project, and a bound on the work for each file. */
const MOST_NEAR = 50;

export function folderOf({ file }: Span): string {
  return dirname(file.absolutePath);
}

/** Whether the folder of one is inside that of the other, and not the same. */
export function areNested(one: Span, other: Span): boolean {
  return folderOf(one).startsWith(folderOf(other) + sep) || folderOf(other).startsWith(folderOf(one) + sep);
}

/**
 * Returns a function that finds the items nearest to a file. An item reaches the files under its own folder, and from
 * `conf/` or `docker/spark/` those under the folder above. So another team's never does. The closest come first.
 */
export function nearestAmong<Item extends { readonly at: Span }>(
  items: readonly Item[],
): (file: SourceFile) => readonly Item[] {
  const byFolder = new Map<string, Item[]>();
  let reaching = items.map((item) => ({ item, folder: folderOf(item.at) }));
  while (reaching.length > 0) {
    for (const { item, folder } of reaching) append(byFolder, folder, item);
    reaching = reaching.flatMap(({ item, folder }) =>
      SUPPORTING.test(folder) ? { item, folder: dirname(folder) } : [],
    );
  }
  return (file) => {
    for (let path = file.absolutePath; byFolder.size > 0 && dirname(path) !== path; path = dirname(path)) {
      const found = byFolder.get(dirname(path));
      if (found) return found.length > MOST_NEAR ? [] : found;
    }
    return [];
  };
}
