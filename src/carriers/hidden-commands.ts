// An engine's command that no reader can take: its program is a variable, or a program that is not followed starts it.
import { GAP, SKIPPED } from "../model/fact.js";
import type { Gap } from "../model/pool.js";
import { lineOf } from "../model/source.js";
import { UNKNOWN } from "../model/word.js";
import { holdsAny } from "../syntax/clues.js";
import { wordToNode } from "../value/node.js";
import type { ScriptInput } from "./input.js";
import type { InputReader, Outcome, ReadContext } from "./reader.js";

interface HiddenCommand {
  /** Matches the command's words, joined by blanks. A program that is unknown is written "?". */
  readonly pattern: RegExp;
  /** The pools that it starts, if it is no request. */
  readonly starts?: Pick<Gap, "engine" | "host">;
}

/** Programs that start nothing, whatever their arguments say. */
const STARTS_NOTHING = /^(echo|printf|cat|logger|[ep]?grep|pkill|killall|sed|awk|log\w*|info|warn\w*|error|die)$/;

function listHidden(rows: readonly HiddenCommand[], { commands }: ScriptInput, context: ReadContext): Outcome {
  let outcome: Outcome;
  for (const { program, name, args, wrappers, at } of commands) {
    if (STARTS_NOTHING.test(program ?? "")) continue;
    const line = [...(wrappers.at(-1) === UNKNOWN ? ["?"] : []), program ?? "?", ...args.map(({ text }) => text)].join(
      " ",
    );
    const row = rows.find(({ pattern }) => pattern.test(line));
    if (!row) continue;
    const named = wordToNode(name);
    const unknown = `its program is not known${named.kind === "unknown" ? `, because ${named.why}` : ""}`;
    const why = line.startsWith("?") ? unknown : `it is started through ${program}, which is not followed`;
    context.record(SKIPPED, {
      at,
      reason: `this command may ${row.starts ? "start workers" : "ask for resources"}, and ${why}`,
    });
    const reason = `${at.file.path}:${lineOf(at)} starts workers in a way that cannot be followed`;
    if (row.starts) context.record(GAP, { ...row.starts, at, reason });
    outcome = { kind: "script" };
  }
  return outcome;
}

/** Matches a word where it may be the subcommand of a program, or of one that a variable names, and not in a sentence. */
export function subcommandPattern(program: string, word: string): RegExp {
  const before = String.raw`(?:\$\S+|\b${program}|[})\x60\ufffc])["']?(?:[\s\\]+-\S+(?: +[^\s-]\S*)?){0,8}[\s\\]+`;
  const placed = String.raw`(?![\w./=(-])(?<=(?:["'(=]|^[ \t-]*|[[,] ?|${before})${word})`;
  return new RegExp(String.raw`\b${word}(?:[\s\\]+(?:-\w|--\w|"?\$)|${placed})`, "m");
}

/** A reader that lists such commands as skipped. A script is looked at only if one of the `clues` ends a word in it. */
export function hiddenCommands(
  clues: readonly string[],
  rows: readonly HiddenCommand[],
  alsoHolds = /(?:)/,
): InputReader<"script"> {
  const read = (script: ScriptInput, context: ReadContext): Outcome => listHidden(rows, script, context);
  const whole = new RegExp(String.raw`(?:${clues.join("|")})(?!\B\w|-)`);
  return {
    input: "script",
    detect: ({ file }) => holdsAny(file.text, clues) && whole.test(file.text) && alsoHolds.test(file.text),
    load: () => Promise.resolve({ read, readUnreadable: () => undefined }),
  };
}
