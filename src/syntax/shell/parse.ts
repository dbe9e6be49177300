import { type SourceFile, spanOf } from "../../model/source.js";
import { madeWord, type Word } from "../../model/word.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { NESTED_PAST_STACK } from "../faults.js";
import { TEMPLATE_REASON, withoutMarkers } from "../template.js";
import { mergeRuns } from "./choices.js";
import { follow } from "./follow.js";
import {
  Budget,
  type Environment,
  type Invocation,
  type ParsedScript,
  type Surroundings,
  Unfollowable,
} from "./script.js";
import { asBash } from "./tree.js";
import { followWords, type ScriptRun } from "./walk.js";

/** A script file's commands. `invocation` is what its launcher gives it, if that is known. */
export function parseScript(
  file: SourceFile,
  surroundings?: Surroundings,
  { environment, args }: Invocation = {},
): Promise<ParsedScript> {
  return parseShellText(madeWord(file.text, spanOf(file, 0, file.text.length)), environment, surroundings, args);
}

/**
 * The commands of a shell line that stands inside another file. Make `text` with `wordAt`, and with `joinWords` if it
 * is put together from several strings. `environment` is what the shell starts with.
 */
export async function parseShellText(
  text: Word,
  environment: Environment = new Map(),
  surroundings?: Surroundings,
  args?: readonly Word[],
): Promise<ParsedScript> {
  if (/^[ \t]*\{%/m.test(text.text)) return { skipped: TEMPLATE_REASON };
  if (isTooLong(text.text)) return skip(TOO_LONG);
  return attempt(surroundings, (run) => follow(run, asBash(text), { environment, args }));
}

/**
 * The commands that an argument list starts when no shell splits it, as with a container's `command` and `args`.
 * Wrappers are taken off, and a `sh -c` string is followed.
 */
export function parseArgumentList(
  words: readonly Word[],
  environment: Environment = new Map(),
  surroundings?: Surroundings,
): Promise<ParsedScript> {
  return attempt(surroundings, (run) => {
    followWords(run, words.map(withoutMarkers), environment);
    return environment;
  });
}

function skip(reason: string): ParsedScript {
  return { skipped: `a script that cannot be followed: ${reason}` };
}

async function attempt(
  surroundings: Surroundings | undefined,
  read: (run: ScriptRun) => Environment,
): Promise<ParsedScript> {
  const parser = await import("unbash");
  const route = { wrappers: [], inLoop: false, inFunction: false, inCondition: false, sourced: undefined };
  const run: ScriptRun = { parser, budget: new Budget(), runs: [], breaks: [], surroundings, route, site: "", follow };
  try {
    const environment = read(run);
    const breaks = [...new Map(run.breaks.map((one) => [one.at.start, one])).values()];
    return { environment, commands: mergeRuns(run.runs), breaks };
  } catch (error) {
    if (!(error instanceof Unfollowable || error instanceof RangeError)) throw error;
    return skip(error instanceof Unfollowable ? error.message : NESTED_PAST_STACK);
  }
}
