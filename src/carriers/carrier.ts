import type { Carried, InputKind, Source } from "./input.js";
import type { ReadContext } from "./reader.js";

/** `wanted` has the kinds of input whose readers have detected something, so that others need not be made. */
export type Extract = (
  context: ReadContext,
  wanted: readonly InputKind[],
) => Iterable<Carried> | Promise<Iterable<Carried>>;

/** Unwraps one kind of file for every engine. */
export interface Carrier {
  readonly formats: readonly string[];
  /** The names of files that have its first format, whatever their extension. */
  readonly names?: RegExp;
  /** What it leads to. It runs only if a reader of one of these detects something of its own in the source. */
  readonly yields: readonly InputKind[];
  /** A cheap look at the text, where the format alone does not say that the source is this carrier's. */
  readonly detect?: (source: Source) => boolean;
  /** If a source fails this look, the readers of scripts are not asked about it. */
  readonly holdsCommands?: (source: Source) => boolean;
  /** Whether the source may hold texts of other formats, or draw on other files. It then runs even if no reader detects anything. */
  readonly embeds?: (source: Source) => boolean;
  /** It also runs if the source holds a setting of some engine, which its commands may write to a file or hand on. */
  readonly forSettings?: true;
  readonly load: () => Promise<Extract>;
}
