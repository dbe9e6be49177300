import { lineOf, type SourceFile, spanOf } from "../model/source.js";
import type { Unverified } from "../rules/topics.js";
import { holdsAny } from "../syntax/clues.js";
import { PLUGINS } from "./plugins.js";

const SETTINGS = PLUGINS.flatMap(({ settingsText }) => settingsText ?? []).map(({ pattern, ...rest }) => ({
  ...rest,
  pattern: new RegExp(pattern, `${pattern.flags}g`),
}));

const COMMENT = /^\s*(#(?!SBATCH|PBS)|\/\/|\/?\*|-- |<!--|;|>>>)/;

/** The first of an engine's resource settings in a file that no reader took. */
export function unreadSetting(file: SourceFile): Unverified | undefined {
  for (const { title, pattern, clues, names } of SETTINGS) {
    if (clues && !holdsAny(file.text, clues)) continue;
    if (names && !names.test(file.projectPath)) continue;
    pattern.lastIndex = 0;
    for (let match; (match = pattern.exec(file.text));) {
      const before = file.text.slice(Math.max(0, match.index - 500), match.index);
      if (COMMENT.test(before.slice(before.lastIndexOf("\n") + 1))) continue;
      const at = spanOf(file, match.index, match.index + match[0].length);
      return { at, reason: `line ${lineOf(at)} has a resource setting of ${title}, in a form that is not read` };
    }
  }
  return undefined;
}
