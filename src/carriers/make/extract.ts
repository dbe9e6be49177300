// The recipes of a Makefile, each with the variables that it can have when it runs.
import { append } from "../../model/lists.js";
import {
  joinWords,
  madeWord,
  partsIn,
  replaceIn,
  sliceOf,
  splitAssignment,
  UNKNOWN,
  unknownWord,
  type Word,
} from "../../model/word.js";
import { EnvironmentLog } from "../../syntax/shell/environment.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import { Budget, type Environment, Unfollowable } from "../../syntax/shell/script.js";
import { splitWords } from "../../syntax/shell/options.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedSteps, type Step } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";
import { Expander, type MakeScope, type MakeVariable } from "./expand.js";
import { assigned, type Assignment, Makefile, type Rule } from "./makefile.js";

/** With more conditionals that may go either way, what they set is unknown. */
const MOST_UNDECIDED = 3;
/** A recipe that can be reached in more ways has the variables of those ways unknown. */
const MOST_WAYS = 8;
/** Targets that depend on each other. */
const DEEPEST = 200;

/** The assignments that are in force for a recipe beside the file's own, the outermost first. */
type Way = readonly Assignment[];

/** Who makes a target: a target that depends on it, or a recipe that runs `$(MAKE) target NAME=value`. */
interface Caller {
  readonly target?: string;
  readonly given?: Way;
}

/** One way in which all that several ways set is unknown. */
function summarise(ways: readonly Way[]): Way {
  const byName = new Map(ways.flat().map((one) => [`${one.modifiers} ${one.name.text}`, one]));
  return Array.from(byName.values(), (one) => ({ ...one, operator: "=", value: madeWord(UNKNOWN, one.value.at) }));
}

function matchesTarget(pattern: string, target: string): boolean {
  const [head = "", tail] = pattern.replace(UNKNOWN, "%").split("%");
  return tail === undefined ? pattern === target : target.startsWith(head) && target.endsWith(tail);
}

/** The lines that make hands to shells: without the tabs that open them, and without `@`, `-` and `+`. */
function shellLines(expanded: Word): Word[] {
  return partsIn(expanded, /(?:[^\\\r\n]|\\(?:\r\n|[^]))+/g).map((line) =>
    replaceIn(
      sliceOf(line, /^\s*(?:[@+]\s*|-(?!-)\s*)*/.exec(line.text)?.[0].length ?? 0),
      /(?<=\\\r?\n)\t/g,
      () => "",
    ),
  );
}

class Recipes {
  /** By target. Under "%" are those that may make any target. */
  private readonly callers = new Map<string, Caller[]>();
  private readonly patterns: string[];
  private readonly shared: Environment;
  /** By variable: the exported ones whose values refer to it. */
  private readonly dependents = new Map<string, string[]>();
  private readonly ways = new Map<string, Way[]>();

  constructor(
    private readonly makefile: Makefile,
    private readonly expander: Expander,
  ) {
    this.patterns = [...makefile.specific.keys()].filter((target) => /[%\ufffc]/.test(target));
    for (const rule of makefile.rules) this.noteCallers(rule);
    const log = new EnvironmentLog(new Map());
    for (const name of new Set([...(makefile.exportsAll ? makefile.variables.keys() : []), ...makefile.exported])) {
      const get: MakeScope["get"] = (other) => (append(this.dependents, other, name), makefile.get(other));
      this.export(log, name, { get, evaluate: () => undefined });
    }
    this.shared = log.now();
  }

  private noteCallers({ targets, prerequisites, recipe }: Rule): void {
    const { makefile } = this;
    const key = (name: string): string => (/[%\ufffc]/.test(name) ? "%" : name);
    for (const { text: target } of targets.filter(({ text }) => !text.startsWith(".")))
      for (const name of prerequisites) append(this.callers, key(name), { target });
    for (const line of recipe) {
      const marked = replaceIn(line, /\$[({]MAKE[)}]/g, () => "make");
      const evaluated: Assignment[] = [];
      const evaluate = (text: Word): void =>
        void evaluated.push(...partsIn(text, /.+/g).flatMap((one) => makefile.parseAssignment(one) ?? []));
      const text = /make|eval|call/.test(marked.text)
        ? this.expander.expand(marked, { get: makefile.get, evaluate })
        : marked;
      // What one recipe evaluates holds for every recipe that runs later.
      if (evaluated.length > 0) append(this.callers, "%", { given: evaluated });
      for (const call of partsIn(text, /(?:\b\w+=\S* +)*\bmake\s(?:[^;&|\n\\]|\\[^])*/g)) {
        const words = splitWords(call);
        const start = words.findIndex((word) => word.text === "make");
        if (words.some((word) => /^(-C|--directory)/.test(word.text))) continue;
        const given = words.flatMap((word, index): Assignment | [] => {
          const { name, value } = (/^\w+=/.test(word.text) && splitAssignment(word)) || {};
          if (!name || !value || (index < start && !makefile.get(name.text)?.isDefault && makefile.get(name.text)))
            return [];
          return { name, value, operator: ":=", modifiers: "command override", isUnsure: value.text.includes("$") };
        });
        const goals = words.slice(start + 1).filter((word) => !/^-|=|^\d+$/.test(word.text));
        for (const goal of goals.length > 0 ? goals.map((word) => key(word.text)) : ["%"])
          if (given.length > 0) append(this.callers, goal, { given });
      }
    }
  }

  private ownAssignments(target: string): Assignment[] {
    const patterns = this.patterns.filter((pattern) => pattern !== target && matchesTarget(pattern, target));
    return [...patterns, target].flatMap((one) => this.makefile.specific.get(one) ?? []);
  }

  /** The ways in which a target is made: by name, or for each of its callers. */
  private waysTo(target: string, depth = 0): Way[] {
    const known = this.ways.get(target);
    if (known) return known;
    if (depth > DEEPEST) return [summarise([...this.makefile.specific.values()])];
    // Make drops a dependency that leads back to its target.
    this.ways.set(target, []);
    const isPattern = target.includes("%");
    const names = isPattern ? [...this.callers.keys()].filter((name) => matchesTarget(target, name)) : [target];
    const outer = [...new Set([...names, "%"])]
      .flatMap((name) => this.callers.get(name) ?? [])
      .flatMap((caller) => (caller.target === undefined ? [caller.given ?? []] : this.waysTo(caller.target, depth + 1)))
      .filter((way) => way.length > 0);
    const own = this.ownAssignments(target);
    const matched = isPattern
      ? [...this.makefile.specific].flatMap(([name, way]) =>
          name !== target && matchesTarget(target, name) ? [way] : [],
        )
      : [];
    const all = [own, ...[...new Set(outer)].map((way) => [...way, ...own]), ...matched.map((way) => [...own, ...way])];
    this.expander.budget.spend(all.flat().length);
    const ways = all.length > MOST_WAYS ? [summarise(all)] : all;
    this.ways.set(target, ways);
    return ways;
  }

  private export(log: EnvironmentLog, name: string, scope: MakeScope): void {
    const at = this.makefile.unexported.has(name) ? undefined : scope.get(name)?.at;
    if (at) log.set(name, { name, at, value: this.expander.valueOf(name, scope) ?? unknownWord(at) });
  }

  /** The shell lines of a rule, and their environment, when it is reached in one way. */
  private expandRecipe(
    { recipe }: Rule,
    target: Word | undefined,
    way: Way,
  ): { lines: Word[]; environment: Environment } {
    const { expander } = this;
    const commandLine = way.filter(({ modifiers }) => modifiers.includes("command"));
    const makefile = this.makefile.readWith(commandLine);
    const own = new Map<string, MakeVariable>();
    const exported = new Set<string>();
    const given = new Set(commandLine.map(({ name }) => name.text));
    const assign = (assignment: Assignment, expand = (text: Word): Word => text): void => {
      const { name, modifiers } = assignment;
      if (given.has(name.text) && !modifiers.includes("override")) return;
      const before = scope.get(name.text);
      // A target's own assignment wins over the file's `override`.
      const overrides = own.has(name.text) && before?.overrides;
      own.set(name.text, assigned(before && { ...before, overrides }, assignment, expand));
      if (modifiers.includes("export") || makefile.exportsAll || makefile.exported.has(name.text))
        exported.add(name.text);
    };
    const scope: MakeScope = {
      get: (name) => own.get(name) ?? makefile.get(name),
      evaluate: (text) =>
        partsIn(text, /\S.*/g)
          .flatMap((line) => makefile.parseAssignment(line) ?? [])
          .forEach((one) => assign(one, (value) => expander.expand(value, scope))),
    };
    if (target?.value && !target.text.includes("%")) own.set("@", { at: target.at, value: target, expanded: true });
    // Read again with a command line, the file may give the target other assignments of its own.
    const [before, after] = [this.makefile, makefile].map(({ specific }) => specific.get(target?.text ?? "") ?? []);
    const isOuter = (one: Assignment): boolean => !commandLine.includes(one) && !before?.includes(one);
    for (const one of makefile === this.makefile ? way : [...way.filter(isOuter), ...(after ?? [])]) assign(one);
    const lines = recipe.flatMap((line) => shellLines(expander.expand(line, scope)));
    const [first] = lines;
    const changed =
      makefile === this.makefile
        ? [...own.keys()].flatMap((name) => this.dependents.get(name) ?? [])
        : this.shared.keys();
    const log = new EnvironmentLog(this.shared);
    for (const name of new Set([...exported, ...given, ...changed])) this.export(log, name, scope);
    return { lines: makefile.oneShell && first ? [joinWords(lines, "\n", first.at)] : lines, environment: log.now() };
  }

  async read(surroundings: ProjectSurroundings): Promise<Step[]> {
    const steps: Step[] = [];
    const hasWays = this.makefile.specific.size > 0 || [...this.callers.values()].flat().some(({ given }) => given);
    for (const rule of this.makefile.rules.filter(({ isIncluded, recipe }) => !isIncluded && recipe.length > 0)) {
      const all = rule.targets.flatMap((target) =>
        (hasWays ? this.waysTo(target.text) : [[]]).map((way) => ({ target, way })),
      );
      const isListed = all.length > 0 && all.length <= MOST_WAYS;
      const ways = isListed ? all : [{ target: undefined, way: summarise(all.map(({ way }) => way)) }];
      for (const { target, way } of ways) {
        const { lines, environment } = this.expandRecipe(rule, target, way);
        const seen = new Map<number, number>();
        for (const line of lines) {
          // One `define` may be expanded several times in a recipe.
          const start = line.pieces[0]?.at.start ?? 0;
          seen.set(start, (seen.get(start) ?? 0) + 1);
          const script = await parseShellText(line, environment, surroundings);
          steps.push({
            script,
            written: line.text,
            place: `${rule.recipe[0]?.at.start}:${rule.targets[0]?.text}:${start}:${seen.get(start)}`,
          });
        }
      }
    }
    return steps;
  }
}

export async function extract(context: ReadContext): Promise<Carried[]> {
  const surroundings = new ProjectSurroundings(context);
  const expander = new Expander(surroundings, new Budget());
  try {
    const first = new Makefile(context.file, expander);
    const { undecided } = first;
    const count = undecided.length > MOST_UNDECIDED || first.rules.length > 200 ? 0 : undecided.length;
    const steps: Step[] = [];
    for (let bits = 0; bits < 2 ** count; bits++) {
      const picks = new Map(undecided.slice(0, count).map((test, index) => [test, ((bits >> index) & 1) === 0]));
      const makefile = count === 0 ? first : new Makefile(context.file, expander, picks);
      for (const step of await new Recipes(makefile, expander).read(surroundings)) steps.push(step);
    }
    return carriedSteps(steps);
  } catch (error) {
    if (!(error instanceof Unfollowable)) throw error;
    return [{ kind: "script", unreadable: { skipped: `a Makefile that cannot be followed: ${error.message}` } }];
  }
}
