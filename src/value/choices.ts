import { lineOf } from "../model/source.js";
import type { Unknown } from "./node.js";

/** The reason for an unknown verdict: `its amount of "gpu" cannot be read statically, because … (job.py:4)`. */
export function explainUnknown(subject: string, unknown: Unknown): string {
  const place = unknown.cause ?? unknown;
  return `${subject} cannot be read statically, because ${unknown.why} (${place.file.path}:${lineOf(place)})`;
}
