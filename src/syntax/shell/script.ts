import type { Located, SourceFile, Span } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import type { BatchJob } from "../batch/amounts.js";
import type { BrokenContinuation } from "./breaks.js";
import type { Option } from "./options.js";

export interface Variable {
  readonly name: string;
  /** Where its name is written. */
  readonly at: Span;
  /** Unknown if it was set under a condition, by a call, or from something unknown. */
  readonly value: Word;
}

/** The variables that the script itself passes to a command. Whoever starts the script may add others. */
export interface Environment extends Iterable<[string, Variable]> {
  get(name: string): Variable | undefined;
  has(name: string): boolean;
  keys(): Iterable<string>;
  values(): Iterable<Variable>;
}

/** What a text may take from the rest of its project. */
export interface Surroundings {
  /** A file that it sources or includes. */
  load(path: Word): SourceFile | undefined;
  /** The default that `at` gives a variable, if nothing else in the project sets that. */
  defaultOf(name: string, fallback: Word, at: Span): Word | undefined;
  /** Whether a script that sources a file also sets a variable. */
  isReplaced(name: string, file: SourceFile): boolean;
  /** Says that a variable's value is filled in at a place. If it rests on a default, so does what is found there. */
  used(value: Word, at: Span): void;
  /** Whether a value rests on a default, so that no branch may be ruled out by it. */
  isAssumed(value: Word): boolean;
}

/** One `docker run` or `docker service create`. */
export interface StartedContainer {
  readonly client: Word;
  readonly options: readonly Option[];
  readonly image: Word;
  readonly environment: Environment;
  /** It has options or variables that cannot be read. */
  readonly open: boolean;
}

/** A program that starts copies of a command on a job's nodes. */
export interface Launcher {
  readonly program: string;
  /** Its own arguments, joined by blanks. */
  readonly options: Word;
}

/** One `sbatch` or `salloc` command. */
export interface Submission {
  readonly name: Word;
  /** Each with its value. One that is wholly unknown may be any. */
  readonly options: readonly Word[];
  /** The path of the script that it submits. */
  readonly script?: Word | undefined;
  /** The script itself, where it is a here-document or the value of `--wrap`. */
  readonly inline?: Word;
}

/** One program that a script starts. */
export interface Command {
  /** The program's name without its folder, or the module of `python -m`. Undefined if it is unknown. */
  readonly program: string | undefined;
  /** The word that names the program. */
  readonly name: Word;
  readonly args: readonly Word[];
  /** From the program's name to its last argument. */
  readonly at: Span;
  readonly environment: Environment;
  /** The programs that it is started through, outermost first, such as "srun" and "bash". */
  readonly wrappers: readonly string[];
  /** What the directives of its script ask the batch system for. */
  readonly job?: BatchJob | undefined;
  readonly launcher?: Launcher | undefined;
  /** The `sbatch` whose here-document or `--wrap` it is in. */
  readonly submission?: Submission | undefined;
  /** In a batch job: how many copies a loop starts in the background, on one machine. */
  readonly sideBySide?: Located<number> | undefined;
  /** Its here-document or here-string. */
  readonly input?: Word;
  /** What it prints goes into a file or a pipe. */
  readonly redirected?: boolean;
  /** The file that it prints into. The commands of one `{ … } > file` share the object. */
  readonly output?: { readonly path: Word; readonly appends: boolean };
  readonly inLoop: boolean;
  readonly inFunction: boolean;
  readonly inCondition: boolean;
  /** The last `source` before it of a file that cannot be read, and may set anything. Activating an environment does not count. */
  readonly sourced: Span | undefined;
  /** The container that is started for it. One that runs its image's own command has its client as that. */
  readonly container?: StartedContainer;
  /** The few forms that it takes, after an `if` or in the rounds of a loop. What differs among them is unknown here. */
  readonly choices?: readonly Command[];
}

/** What a script is started with. Whatever is not stated is unknown. */
export interface Invocation {
  readonly args?: readonly Word[];
  readonly environment?: Environment;
}

export interface Script {
  /** In the order in which they run; those of functions that nothing is seen to call come last. */
  readonly commands: readonly Command[];
  /** What is exported when the script ends, and so reaches a script that sources it. */
  readonly environment: Environment;
  readonly breaks?: readonly BrokenContinuation[];
}

/** A script, or why it cannot be followed. A reader can return the latter as its `Outcome`. */
export type ParsedScript = Script | { readonly skipped: string };

/** Thrown inside the shell reader, which returns it as a reason for skipping. */
export class Unfollowable extends Error {}

/** Characters that one script's expansions may copy: `A=$A$A` doubles with each line. */
const MOST_WORK = 20_000_000;
/** The work for which calls and rounds are followed one by one. */
const THOROUGH_WORK = { atLeast: 400_000, perCharacter: 5, atMost: 1_500_000 };

/** Counts the work done on one script, nested ones included. */
export class Budget {
  spent = 0;
  private allowed = THOROUGH_WORK.atLeast;

  /** A longer text may take more work. */
  allowFor({ length }: string): void {
    this.allowed = Math.min(THOROUGH_WORK.atMost, this.allowed + THOROUGH_WORK.perCharacter * length);
  }

  spend(amount: number): void {
    this.spent += amount;
    if (this.spent > MOST_WORK) throw new Unfollowable("it expands to too much text");
  }

  /** From here on, loops and calls are followed in the cheapest way, so that the script can still be finished. */
  get isLow(): boolean {
    return this.spent > this.allowed;
  }
}
