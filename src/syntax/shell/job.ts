import type * as Bash from "unbash";
import type { Located } from "../../model/source.js";
import { joinWords, madeWord, UNKNOWN, unknownWord, type Word } from "../../model/word.js";
import { jobOf } from "../batch/directives.js";
import { EnvironmentLog } from "./environment.js";
import { placeOf, type Shell } from "./expand.js";
import { readOptions } from "./options.js";
import type { Command, Environment, Submission } from "./script.js";

/** Where in a batch job a command runs. */
export type JobPlace = Pick<Command, "job" | "launcher" | "sideBySide" | "submission">;

const LAUNCHERS = ["srun", "mpirun", "mpiexec", "aprun", "ibrun", "jsrun"];
/** These hand the command to something outside the job. */
const LEAVES_JOB = ["sbatch", "qsub", "bsub", "docker", "kubectl"];

/** The options of `sbatch` and `salloc` that take no value, or take one only after `=`. */
const SWITCH =
  /^(-[hHIkKOQsvVW]+|--(bell|contiguous|exclusive|get-user-env|help|hold|ignore-pbs|immediate|kill-command|nice|no-[\w-]+|overcommit|oversubscribe|parsable|propagate|quiet|reboot|requeue|spread-job|test-only|usage|use-min-nodes|verbose|version|wait|x11))$/;

/** Sorts the arguments of `sbatch` or `salloc`. A value with blanks, as that of `--wrap`, sizes nothing and is left out. */
export function readSubmission(name: Word, args: readonly Word[]): Submission {
  const takesValue = (option: string): boolean => /^(--|-.$)/.test(option) && !SWITCH.test(option);
  const { options, operands, unknown } = readOptions(args, { takesValue, stopAtOperand: true });
  const plain = options.flatMap(({ flag, value, index }) => {
    if (value && /\s/.test(value.text)) return [];
    return value && value === args[index + 1] ? joinWords([flag, value], " ", flag.at) : (args[index] ?? []);
  });
  // A colon starts the next part of a heterogeneous job.
  const hidden = [...unknown.map(({ word }) => word), ...(operands[0]?.text === ":" ? [unknownWord(name.at)] : [])];
  return { name, options: [...plain, ...hidden.map(({ at }) => unknownWord(at))], script: operands[0] };
}

/** What a wrapper changes about the place of the command that it starts. `words` are its own. */
export function placeBehind(wrapper: string, words: readonly Word[], inline?: Word): JobPlace {
  const [name, ...options] = words;
  const submission = name && wrapper === "sbatch" ? { ...readSubmission(name, options), inline } : undefined;
  if (LEAVES_JOB.includes(wrapper)) return { job: undefined, launcher: undefined, sideBySide: undefined, submission };
  // Each round of a loop may go to another machine.
  if (wrapper === "ssh" || wrapper === UNKNOWN) return { sideBySide: undefined };
  if (!name || !LAUNCHERS.includes(wrapper)) return {};
  return { sideBySide: undefined, launcher: { program: wrapper, options: joinWords(options, " ", name.at) } };
}

/** The job that a script's directives ask for, and the variables that the script starts with. */
export function enterScript(
  script: Word,
  { job: outer, launcher, submission }: JobPlace,
  inherited: Environment,
): { readonly job: Command["job"]; readonly environment: Environment } {
  const own = outer ? undefined : jobOf(script, submission?.options);
  // srun sets the variables anew for its step.
  const log = new EnvironmentLog(inherited);
  if (launcher?.options.text) for (const name of Object.keys(outer?.variables ?? {})) log.set(name, undefined);
  for (const [name, set] of Object.entries(own?.variables ?? {})) {
    if (set) log.set(name, { name, at: set.at, value: madeWord(String(set.value), set.at) });
  }
  return { job: outer ?? own, environment: log.now() };
}

const RANGE = /^(?:\{(\d+)\.\.(\d+)\}|\$\(seq (?:(\d+) )?(\d+)\))$/;

/** How often a `for` loop starts its body, if that is known and nothing in it waits for an earlier round or ends it. */
export function roundsOf(shell: Shell, loop: Bash.For | Bash.Select, listed: number): Located<number> | undefined {
  const [first, last] = [loop.wordlist?.[0], loop.wordlist?.at(-1)];
  if (!first || !last || /\b(wait|p?kill|break|continue|exit)\b/.test(shell.source.text.slice(last.end, loop.end)))
    return undefined;
  // A long range is not listed.
  const [, from, to, start = from ?? "1", end = to] = (first === last && RANGE.exec(first.text)) || [];
  const value = listed || Number(end) - Number(start) + 1;
  return value > 1 ? { value, at: placeOf(shell, { pos: first.pos, end: last.end }) } : undefined;
}
