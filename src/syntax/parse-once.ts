import { memoized } from "../model/lists.js";
import type { SourceFile } from "../model/source.js";

/** By parser, what it made of one source. */
export type Parses = Map<unknown, unknown>;

/** What is kept for a file that several others may draw on, as overlays do on a base. */
export const keptParses = memoized<SourceFile, Parses>(() => new Map());

export function parseOnce<Tree>(parser: (file: SourceFile) => Tree, file: SourceFile, parses = keptParses(file)): Tree {
  if (!parses.has(parser)) parses.set(parser, parser(file));
  return parses.get(parser) as Tree;
}
