import { holds } from "../../syntax/clues.js";
import type { Source } from "../input.js";

export function mayBeGitHub({ file: { text } }: Source): boolean {
  return holds(text, "steps:") && /^(jobs|runs):/m.test(text) && /^[ \t-]+run:/m.test(text);
}

export function mayBeGitLab({ file: { text, path } }: Source): boolean {
  if (!holds(text, "script:")) return false;
  return /gitlab[^/]*\.ya?ml$|(^|\/)\.gitlab\//.test(path) || /^(stages:| {1,4}stage:)/m.test(text);
}
