// `rayStartParams`, which the operator writes into a shell line as they are.
import type { Recorder } from "../../../model/fact.js";
import { textOf } from "../../../model/source.js";
import { joinWords, madeWord, unknownWord, type Word, wordAt } from "../../../model/word.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import type { Environment } from "../../../syntax/shell/script.js";
import { type Entry, type Node } from "../../../value/node.js";
import type { NodeSize } from "../node.js";
import { readFlags } from "../start.js";
import { FAULTY_JSON } from "../topics.js";
import { isUnknown, knownEntries, openingIn } from "../values.js";

export const SIZE_PARAMS = ["num-cpus", "num-gpus", "memory", "resources"];

function textIn({ value }: Entry): string {
  return value.kind === "scalar" && typeof value.value === "string" ? value.value.trim() : textOf(value);
}

/** The flag as `ray start` gets it. Where the shell splits it, that is the first part. */
async function flagOf(param: Entry, environment: Environment): Promise<Word> {
  const { name, key, value } = param;
  const flag = [madeWord(`--${name}`, key), madeWord("=", key)];
  const unknown = joinWords([...flag, unknownWord(value)], "", value);
  if (value.kind !== "scalar" || /\{\{|\{%|<%/.test(textIn(param))) return unknown;
  const written = wordAt(textIn(param), value);
  const script = await parseShellText(joinWords([madeWord("ray ", key), ...flag, written], "", value), environment);
  // A quote that is never closed leaves the shell nothing to run.
  const word = "commands" in script ? script.commands[0]?.args[0] : undefined;
  return word ?? (isUnknown(value) ? unknown : joinWords([...flag, written], "", value));
}

/** The autoscaler uses no shell: it drops the first and last characters and every backslash, and wants integers. */
function suitsAutoscaler(text: string): boolean {
  return /^\s*\{\s*("[^"]*"\s*:\s*(-?\d+|true|false)\s*(,\s*(?=")|(?=\})))*\}\s*$/.test(
    text.slice(1, -1).replaceAll("\\", ""),
  );
}

export async function readParams(
  params: Node | undefined,
  environment: Environment,
  autoscaled: boolean,
  recorder: Recorder,
): Promise<NodeSize> {
  const entries = knownEntries(params).filter(({ name }) => SIZE_PARAMS.includes(name) || name.startsWith("labels"));
  const flags = await Promise.all(entries.map((entry) => flagOf(entry, environment)));
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const size = readFlags(flags, recorder, byName);
  const param = byName.get("resources");
  const isSound = !size.open && [...size.resources.values()].every(({ amount }) => typeof amount === "number");
  if (autoscaled && param && isSound && !suitsAutoscaler(textIn(param)))
    recorder.record(FAULTY_JSON, {
      setting: "resources",
      at: param.value,
      text: textIn(param),
      param,
      forAutoscaler: true,
    });
  return openingIn(params) ? { ...size, open: "its rayStartParams cannot be read statically" } : size;
}
