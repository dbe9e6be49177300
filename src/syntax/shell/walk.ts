// Where the reader of a script stands, and how it takes down the programs that are started.
import type * as Bash from "unbash";
import { LIMITS } from "../../model/limits.js";
import { spanOf } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { NESTED_PAST_LIMIT } from "../faults.js";
import { type BrokenContinuation, withoutBreaks } from "./breaks.js";
import type { Scope } from "./builtins.js";
import type { Status } from "./conditions.js";
import type { Run } from "./choices.js";
import type { Shell } from "./expand.js";
import { type JobPlace, placeBehind } from "./job.js";
import { type Command, type Environment, type Invocation, Unfollowable } from "./script.js";
import { type Changes, STATE, type VariableState } from "./variables.js";
import { programOf, unwrap } from "./wrappers.js";

/** What a script and the scripts inside it share. */
export interface ScriptRun extends Pick<Shell, "parser" | "budget" | "surroundings"> {
  readonly runs: Run[];
  readonly breaks: BrokenContinuation[];
  readonly route: Route;
  readonly site: string;
  readonly unreached?: boolean;
  /** Reads a script that a command hands to another shell. */
  readonly follow: (run: ScriptRun, source: Word, invocation: Invocation) => Environment;
}

/** The wrappers and control flow around a command. */
type Route = Pick<
  Command,
  "wrappers" | "inLoop" | "inFunction" | "inCondition" | "sourced" | "redirected" | "output" | "container"
> &
  JobPlace;

export type Definition = NonNullable<VariableState["definition"]>;

/** The paths that leave a loop, a function or a subshell early, as changes since its start. */
export interface Jumps {
  readonly mark: number;
  readonly paths: Changes[];
}

export interface Walk extends Scope, ScriptRun {
  readonly visit: (walk: Walk, node: Bash.SyntaxNode) => Status;
  readonly functions: {
    readonly defined: Map<string, Definition[]>;
    readonly called: Set<Bash.Function>;
    /** What each may set, given the functions that are defined so far. */
    readonly tried: Map<Bash.Function, Changes>;
    readonly traps: (() => void)[];
  };
  readonly calls: readonly Bash.Function[];
  readonly loops: readonly { readonly ends: Jumps; readonly continues: Jumps }[];
  readonly returns: (Jumps & { readonly statuses: Set<Status> }) | undefined;
  readonly exits: Jumps | undefined;
  /** What it prints is the value of a command substitution. */
  readonly captures: boolean;
  /** It is run only to see what it may set. */
  readonly isTrial?: true;
  readonly keepsLastOfPipe: boolean;
  /** Of the innermost loop, in a batch job. */
  readonly rounds: Command["sideBySide"];
  readonly nestedRounds: { count: number } | undefined;
}

export function via<Way extends ScriptRun>(run: Way, route: Partial<Route>): Way {
  return { ...run, route: { ...run.route, ...route } };
}

export function through<Way extends ScriptRun>(
  run: Way,
  wrapper: string,
  words: readonly Word[] = [],
  inline?: Word,
): Way {
  if (run.route.wrappers.length > LIMITS.depth) throw new Unfollowable(NESTED_PAST_LIMIT);
  return via(run, { wrappers: [...run.route.wrappers, wrapper], ...placeBehind(wrapper, words, inline) });
}

/** Adds the command that an argument list starts to the run. `input` is its here-document. */
export function followWords(run: ScriptRun, written: readonly Word[], environment: Environment, input?: Word): void {
  const words = withoutBreaks(written, run.breaks);
  const [name] = words;
  if (!name) return;
  run.budget.spend(20 * words.length);
  const inner = unwrap(words, environment, input, run.surroundings);
  if (inner?.container) run = via(run, { container: inner.container, sourced: undefined });
  if (inner && "script" in inner)
    return void run.follow(through(run, inner.wrapper, words, inner.script), inner.script, inner);
  if (inner?.words.length) {
    const behind = through(run, inner.wrapper, words.slice(0, -inner.words.length));
    return followWords(behind, inner.words, inner.environment, input);
  }
  const last = words.at(-1)?.at ?? name.at;
  const at =
    last.file === name.at.file && last.end > name.at.end ? spanOf(last.file, name.at.start, last.end) : name.at;
  const command = { ...run.route, program: programOf(name), name, args: words.slice(1), at, environment, input };
  run.runs.push({ command, site: run.site, unreached: run.unreached ?? false });
}

/** Ends the present path, which goes on where `to` leads. */
export function jump({ variables }: Walk, to: Jumps | undefined): void {
  if (!variables.ended) to?.paths.push(variables.since(to.mark));
  variables.ended = true;
}

/** Runs code in a copy of the shell, and returns what it changed there. */
export function inSubshell(walk: Walk, run: (inner: Walk) => void): Changes {
  const { variables } = walk;
  const exits = { mark: variables.mark(), paths: [] };
  const end = variables.aside(() => run({ ...walk, exits, loops: [], returns: { ...exits, statuses: new Set() } }));
  const printed = [...exits.paths, end].map(
    (path) => path && new Map([...path].filter(([name]) => name === STATE.printed)),
  );
  return variables.aside(() => variables.join(printed)) ?? new Map();
}
