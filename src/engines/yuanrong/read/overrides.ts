import type { Recorder } from "../../../model/fact.js";
import type { Span } from "../../../model/source.js";
import { embeddedFile, splitAssignment, type Word } from "../../../model/word.js";
import { parseTomlText } from "../../../syntax/toml.js";
import { scalarOf } from "../../../value/node.js";
import { keyOf, type NodeSetting, SETTING_NAMES, settingsIn } from "../node/settings.js";
import { FAULTY_OVERRIDE } from "../topics.js";

/** A setting that a command line gives as plain text, or that cannot be read if `text` is undefined. */
export function textSetting(name: string, keyAt: Span, text: string | undefined, valueAt: Span): NodeSetting {
  return { name, key: scalarOf(keyAt, name), value: scalarOf(valueAt, text ?? ""), unknown: text === undefined };
}

/** What one `-s KEY=VALUE` sets; undefined if it may set any resource. */
export async function readOverride(word: Word, context: Recorder): Promise<readonly NodeSetting[] | undefined> {
  if (word.value !== undefined) {
    const { root, fault } = await parseTomlText(embeddedFile(word));
    if (root) return [...settingsIn(root).values()];
    context.record(FAULTY_OVERRIDE, { kind: "broken", word, fault });
  }
  const parts = splitAssignment(word);
  const name = parts?.name.value?.trim();
  if (!parts || name === undefined) return undefined;
  const isTable = SETTING_NAMES.some((known) => keyOf(known).startsWith(`${name}.`));
  return isTable ? undefined : [textSetting(name, parts.name.at, undefined, parts.value.at)];
}
