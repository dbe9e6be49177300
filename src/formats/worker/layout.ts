import type { WorkerLayout } from "../../carriers/reader.js";
import { type FactIndex, REQUEST } from "../../model/fact.js";
import { baseName, type SourceFile } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { UNEXPORTED_POOL } from "../topics.js";

/** The directory from which Dask loads a file, if it is in one. */
export function daskDirectory({ absolutePath }: SourceFile): string | undefined {
  if (!absolutePath.includes("dask")) return undefined;
  return /[\\/](\.config[\\/]dask|etc[\\/]dask|\.dask)[\\/][^\\/]+$/.exec(absolutePath)?.[1];
}

export function hasDaskName(file: SourceFile): boolean {
  return /^(dask|distributed|jobqueue)\.ya?ml$/i.test(baseName(file));
}

/** Why a file is in native layout; undefined if it is in root layout. */
export function whyNative(file: SourceFile, layout: WorkerLayout): string | undefined {
  if (layout !== "auto") return layout === "native" ? "that layout was chosen" : undefined;
  if (hasDaskName(file)) return `it is named ${quote(baseName(file))}`;
  if (file.name && /^distributed:/m.test(file.text)) return "it is mounted from a ConfigMap";
  const directory = daskDirectory(file);
  return directory && `it is in ${directory}/`;
}

const ROOT_LAYOUT_NOTE =
  "Dask reads a root-layout worker file only through `resource-lint export`; " +
  "--dask-layout or daskLayout in the config silences this note";

/** What to say about a run's layouts. Nothing, if its requests are all for other engines. */
export function layoutNotes(facts: FactIndex): string[] {
  const requests = facts(REQUEST);
  const mayBeDask = requests.length === 0 || requests.some(({ engine }) => engine === "dask");
  return mayBeDask && facts(UNEXPORTED_POOL).length > 0 ? [ROOT_LAYOUT_NOTE] : [];
}
