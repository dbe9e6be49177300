import type { Span } from "../../../model/source.js";
import { type Duplicate, type Entry, mappingOf, type Scalar } from "../../../syntax/tree.js";
import type { Topic } from "../../engine.js";
import type { Setting, Submission } from "../settings/setting.js";

/** A properties file that a launch names. */
export interface FileReference {
  readonly written: string;
  /** Where it may be, since the directory that the launch runs in is not known. */
  readonly absolutePaths: readonly string[];
}

export interface Found extends Submission {
  /** It goes beneath the submission's own layers. */
  readonly propertiesFile?: FileReference;
  /** Its source has an error that no rule about settings sees. */
  readonly broken?: boolean;
}

/** Readers share what they find, and it is judged once the files that launches name are known. */
export const SUBMISSIONS: Topic<Found> = { name: "spark submissions" };

function scalar({ file, start, end }: Span, value: string): Scalar {
  return { kind: "scalar", file, start, end, value, plain: false };
}

/** The keys that one source sets twice, in the form that `duplicate-key` takes. */
export function duplicatesAmong(settings: readonly Pick<Setting, "key" | "keyAt" | "text" | "at">[]): Duplicate[] {
  const entries = settings.flatMap(({ key, keyAt, text, at }): Entry[] =>
    text === undefined ? [] : [{ name: key, key: scalar(keyAt, key), value: scalar(at, text) }],
  );
  const duplicates: Duplicate[] = [];
  if (entries[0]) mappingOf(entries[0].key, entries, duplicates);
  return duplicates;
}
