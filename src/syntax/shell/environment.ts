import { countBelow } from "../../model/source.js";
import type { Environment, Variable } from "./script.js";

/** The values that one variable has had, and from which change on. Undefined while it is not exported. */
interface History {
  readonly since: number[];
  readonly values: (Variable | undefined)[];
}

/** The changes that a shell or a wrapper makes to the environment that it got. Each command's is a view of them. */
export class EnvironmentLog {
  private readonly histories = new Map<string, History>();
  private readonly names: string[] = [];
  private readonly matches = new Map<string, { seen: number; readonly names: string[] }>();
  private changes = 0;
  private latest: Environment | undefined;

  constructor(private readonly base: Environment) {
    this.latest = base;
  }

  set(name: string, variable: Variable | undefined): void {
    const history = this.histories.get(name) ?? { since: [], values: [] };
    if (history.since.length === 0) this.names.push(name);
    this.histories.set(name, history);
    history.since.push(this.changes++);
    history.values.push(variable);
    this.latest = undefined;
  }

  /** How many names it has changed. */
  get size(): number {
    return this.names.length;
  }

  /** The environment as it is now. Later changes do not show in it. */
  now(): Environment {
    return (this.latest ??= new Snapshot(this, this.changes));
  }

  valueAt(name: string, changes: number): Variable | undefined {
    const history = this.histories.get(name);
    const count = history ? countBelow(history.since, changes) : 0;
    return count > 0 ? history?.values[count - 1] : this.base.get(name);
  }

  /** Adds what it has set, and what the logs beneath it have, unless they are among those `seen`. */
  addTo(all: Map<string, Variable>, changes: number, seen: Set<unknown>): void {
    addVariables(all, this.base, seen);
    for (const name of this.names) {
      const variable = this.valueAt(name, changes);
      if (variable) all.set(name, variable);
    }
  }

  /** Every name that it has had, or those that match. */
  namesLike(pattern?: RegExp): Set<string> {
    if (!pattern) return new Set([...this.base.keys(), ...this.names]);
    const key = String(pattern);
    const found = this.matches.get(key) ?? { seen: 0, names: variablesLike(this.base, pattern).map(nameOf) };
    for (const name of this.names.slice(found.seen)) if (pattern.test(name)) found.names.push(name);
    found.seen = this.names.length;
    this.matches.set(key, found);
    return new Set(found.names);
  }
}

function nameOf({ name }: Variable): string {
  return name;
}

class Snapshot implements Environment {
  constructor(
    readonly log: EnvironmentLog,
    readonly changes: number,
  ) {}

  get(name: string): Variable | undefined {
    return this.log.valueAt(name, this.changes);
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  values(pattern?: RegExp): Variable[] {
    return [...this.log.namesLike(pattern)].flatMap((name) => this.get(name) ?? []);
  }

  keys(): string[] {
    return this.values().map(nameOf);
  }

  *[Symbol.iterator](): Iterator<[string, Variable]> {
    for (const variable of this.values()) yield [variable.name, variable];
  }
}

function addVariables(all: Map<string, Variable>, environment: Environment, seen: Set<unknown>): void {
  if (seen.has(environment)) return;
  seen.add(environment);
  if (environment instanceof Snapshot) environment.log.addTo(all, environment.changes, seen);
  else for (const [name, variable] of environment) all.set(name, variable);
}

/** The variables of many environments. What they have from a common base is gone through once. */
export function unionOf(environments: readonly Environment[]): Environment {
  const [all, seen] = [new Map<string, Variable>(), new Set<unknown>()];
  for (const environment of environments) addVariables(all, environment, seen);
  return all;
}

/** The variables whose names match a pattern. It is cheap enough to ask of every command. */
export function variablesLike(environment: Environment, pattern: RegExp): Variable[] {
  if (environment instanceof Snapshot) return environment.values(pattern);
  return [...environment.values()].filter(({ name }) => pattern.test(name));
}
