// The state of one shell along the paths that a script may take.
import type * as Bash from "unbash";
import type { Span } from "../../model/source.js";
import { type Reason, unknownWord, type Word } from "../../model/word.js";
import { commonText, commonWords, spell } from "./choices.js";
import { EnvironmentLog } from "./environment.js";
import type { Budget, Environment } from "./script.js";

export interface VariableState {
  readonly at: Span;
  /** One word for a plain variable, any number for an array, none once it is unset. Undefined if unknown. */
  readonly words?: readonly Word[];
  /** Why it is unknown. */
  readonly reason?: Reason;
  /** The subscripts of `words`, unless they count up from 0. */
  readonly keys?: readonly string[];
  readonly exported?: boolean;
  /** The letters that `declare` gave it. */
  readonly attributes?: string;
  /** Of a function. */
  readonly definition?: { readonly node: Bash.Function; readonly source: Word };
  /** Of a local variable's entry: the variable that it hides. */
  readonly hidden?: { readonly state: VariableState | undefined };
  /** What it is on each of the paths that met at a fork. The other fields hold what those have in common. */
  readonly choice?: { readonly fork: Fork; readonly states: readonly (VariableState | undefined)[] };
}

/** A place where paths met. Variables that share one took their values together. */
interface Fork {
  readonly paths: number;
}

/** What one path did to variables. */
export type Changes = ReadonlyMap<string, VariableState | undefined>;

/** The rest of a shell's state is kept under names that no variable can have, so that it follows branches too. */
export const STATE = { args: "@", folder: ".", exportAll: "-a", sourced: "-s", printed: "-p" } as const;
export const NAME = /^[A-Za-z_]\w*$/;

/** A value with more forms than this is unknown where they differ. */
const MOST_CHOICES = 16;
const MOST_EXPORTED_CHOICES = 4;

function countChoices(state: VariableState | undefined): number {
  return state?.choice?.states.reduce((sum, one) => sum + countChoices(one), 0) ?? 1;
}

function isSame(a: VariableState | undefined, b: VariableState | undefined): boolean {
  if (a === b || !a || !b || a.choice || b.choice) return a === b;
  const text = ({ words, keys, exported, attributes }: VariableState): string =>
    [words ? `${words.length}${spell(words)}` : "", keys?.join(), exported ?? false, attributes].join("\n");
  return a.definition?.node === b.definition?.node && a.hidden === b.hidden && text(a) === text(b);
}

function joinStates(
  name: string,
  byPath: readonly (VariableState | undefined)[],
  fork: Fork,
): VariableState | undefined {
  const last = byPath.findLast(Boolean);
  // Most arms of a long `case` leave a variable as it was.
  const states = [...new Set(byPath)];
  if (!last || states.every((state) => isSame(state, last))) return last;
  const { at, keys } = last;
  const lists = states.flatMap((state) => (state?.words ? [state.words] : []));
  const isKnown = lists.length === states.length;
  const isAlike =
    isKnown && states.every((one) => !one?.exported === !last.exported && one?.keys?.join() === keys?.join());
  const isPlain = lists.every((list) => list.length === 1);
  const reason = { why: "its value depends on a branch or a loop", cause: at };
  const hasChoice =
    (isKnown || !NAME.test(name)) && byPath.reduce((sum, one) => sum + countChoices(one), 0) <= MOST_CHOICES;
  return {
    at,
    keys,
    reason,
    words: !isAlike ? undefined : isPlain ? [commonText(lists.flat(), at)] : commonWords(lists, at),
    exported: states.some((state) => state?.exported),
    // "?" is an attribute that is not understood, so whatever is assigned later is unknown.
    attributes: states.every((state) => state?.attributes === last.attributes) ? last.attributes : "?",
    choice: hasChoice ? { fork, states: byPath } : undefined,
  };
}

/** The variables of one shell, as far as the script has run. A name that is not here comes from outside. */
export class Variables {
  /** No path reaches the code being read: it follows an `exit`, or is a branch that is ruled out. */
  ended = false;
  /** The names that are set in several places. */
  readonly reassigned = new Set<string>();
  /** The names that a trap may set at any moment. */
  readonly volatile = new Set<string>();
  private readonly states = new Map<string, VariableState>();
  private readonly firstSetAt = new Map<string, Span>();
  /** Each change, with the state before it. */
  private readonly trail: [string, VariableState | undefined][] = [];
  private readonly exported: EnvironmentLog;
  private readonly exportedChoices = new Set<string>();
  /** The path that is taken at each fork, while a command is run for one of its forms. */
  private readonly picks = new Map<Fork, number>();
  private met: Fork | undefined;

  constructor(
    private readonly budget: Budget,
    private readonly inherited: Environment,
  ) {
    this.exported = new EnvironmentLog(inherited);
  }

  /** A variable with all its choices. */
  peek(name: string): VariableState | undefined {
    const outer = this.states.has(name) ? undefined : this.inherited.get(name);
    let state = outer ? { at: outer.at, words: [outer.value], exported: true } : this.states.get(name);
    for (let pick; state?.choice && (pick = this.picks.get(state.choice.fork)) !== undefined;)
      state = state.choice.states[pick];
    return state;
  }

  /** A variable's value. If it has choices, the `split` around this call runs again for each. */
  get(name: string): VariableState | undefined {
    const state = this.peek(name);
    this.met ??= state?.choice?.fork;
    return state;
  }

  /** The variable that a name stands for, which is another after `declare -n`. Undefined if that is unknown. */
  target(name: string): string | undefined {
    for (let depth = 0; depth < 8; depth++) {
      if (!this.peek(name)?.attributes?.includes("n")) return name;
      name = this.get(name)?.words?.[0]?.value ?? "";
      if (!NAME.test(name)) break;
    }
    return undefined;
  }

  set(name: string, state: VariableState | undefined): void {
    const first = this.firstSetAt.get(name);
    if (state && !first) this.firstSetAt.set(name, state.at);
    else if (state && first?.start !== state.at.start && !this.ended) this.reassigned.add(name);
    this.trail.push([name, this.states.get(name)]);
    this.put(name, state && this.volatile.has(name) ? { at: state.at, exported: state.exported } : state);
  }

  /** Makes variables unknown. One that a path exports is exported. */
  forget(changes: Iterable<readonly [string, VariableState | undefined]>, reason: Reason): void {
    for (const [name, state] of changes) {
      const before = this.peek(name);
      const at = state?.at ?? before?.at;
      const exported = state?.exported || before?.exported;
      if (at) this.set(name, { at, reason, exported, attributes: state?.attributes ?? before?.attributes });
    }
  }

  /** After code that cannot be read, and may have set anything. */
  forgetAll(why: string, cause: Span): void {
    for (const name of new Set([...this.inherited.keys(), ...this.states.keys()])) {
      const state = this.peek(name);
      this.budget.spend(1);
      const mayChange = NAME.test(name) && name !== "IFS" && !state?.attributes?.includes("r");
      if (mayChange && (state?.words || state?.choice)) this.forget([[name, state]], { why, cause });
    }
    this.set(STATE.sourced, { at: cause, reason: { why, cause } });
  }

  /** The present moment, for `since` and `rewind`. */
  mark(): number {
    return this.trail.length;
  }

  since(mark: number): Changes {
    this.budget.spend(this.trail.length - mark);
    return new Map(this.trail.slice(mark).map(([name]) => [name, this.peek(name)]));
  }

  rewind(mark: number): void {
    for (const [name, before] of this.trail.splice(mark).reverse()) this.put(name, before);
  }

  /** Runs one path and undoes it. Returns its changes, unless it has left by `exit`, `return` or `break`. */
  aside(run: () => void): Changes | undefined {
    const [mark, ended] = [this.mark(), this.ended];
    run();
    const changes = ended || !this.ended ? this.since(mark) : undefined;
    this.rewind(mark);
    this.ended = ended;
    return changes;
  }

  /** Goes on from the ends of several paths that all started here. */
  join(ends: readonly (Changes | undefined)[], known?: Fork): void {
    const paths = ends.filter((path) => path !== undefined);
    const fork = known?.paths === paths.length ? known : { paths: paths.length };
    this.ended ||= paths.length === 0;
    for (const name of new Set(paths.flatMap((path) => [...path.keys()]))) {
      const before = this.peek(name);
      const states = paths.map((path) => (path.has(name) ? path.get(name) : before));
      this.budget.spend(10 * states.length);
      this.set(name, joinStates(name, states, fork));
    }
  }

  /** Calls `read`, and then `use` with its result: once for each form of the variables that it reads. */
  split<Read>(read: () => Read, use: (result: Read) => void): void {
    const mark = this.mark();
    this.met = undefined;
    const result = read();
    const fork = this.met as Fork | undefined;
    const forms = [...this.picks.keys()].reduce((product, { paths }) => product * paths, fork?.paths ?? 1);
    if (!fork || forms > MOST_CHOICES || this.ended || this.budget.isLow) return use(result);
    this.rewind(mark);
    // The forms of a command are later compared by their whole environments.
    this.budget.spend(50 * this.exported.size);
    const paths = Array.from({ length: fork.paths }, (_, pick) => {
      this.picks.set(fork, pick);
      return this.aside(() => this.split(read, use));
    });
    this.picks.delete(fork);
    this.join(paths, fork);
  }

  /** What a program gets. With `forEachChoice`, asking counts as reading the variables that have choices. */
  environment(forEachChoice = false): Environment {
    const count = this.exportedChoices.size;
    if (!forEachChoice || count === 0 || count > MOST_EXPORTED_CHOICES) return this.exported.now();
    const log = new EnvironmentLog(this.exported.now());
    for (const name of this.exportedChoices) exportTo(log, name, this.get(name));
    return log.now();
  }

  private put(name: string, state: VariableState | undefined): void {
    const wasExported = this.states.get(name)?.exported ?? this.inherited.has(name);
    this.budget.spend(5);
    if (state) this.states.set(name, state);
    else this.states.delete(name);
    const now = state ?? this.peek(name);
    if (wasExported || now?.exported) exportTo(this.exported, name, now);
    if (now?.exported && now.choice) this.exportedChoices.add(name);
    else this.exportedChoices.delete(name);
  }
}

function exportTo(log: EnvironmentLog, name: string, state: VariableState | undefined): void {
  const value = state?.exported && (state.words ? state.words[0] : unknownWord(state.at, false, state.reason));
  log.set(name, value ? { name, at: state.at, value } : undefined);
}
