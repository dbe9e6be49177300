// What make knows once it has read a file, and before it runs a recipe.
import { append } from "../../model/lists.js";
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { joinWords, madeWord, partsIn, replaceIn, sliceOf, trimWord, UNKNOWN, type Word } from "../../model/word.js";
import { closing, type Expander, type MakeScope, type MakeVariable, splitArguments } from "./expand.js";

export interface Rule {
  readonly targets: readonly Word[];
  readonly prerequisites: readonly string[];
  /** Each with the lines that continue it, and not yet expanded. */
  readonly recipe: Word[];
  /** It is written in an included file, and is read with that. */
  readonly isIncluded: boolean;
}

/** A variable's name and operator, and the text that is not yet expanded. */
export interface Assignment {
  readonly name: Word;
  readonly operator: string;
  readonly value: Word;
  readonly modifiers: string;
  /** It stands under a conditional that may go either way. */
  readonly isUnsure: boolean;
}

/** One `ifeq` and its kin. A test is undefined if it may go either way. */
interface Conditional {
  holds: boolean | undefined;
  /** Whether an earlier branch was taken. */
  taken: boolean | undefined;
  /** The variable of an `ifndef`, whose assignment in it is a default. */
  guards?: string | undefined;
}

const LOGICAL_LINE = /(?:[^\\\r\n]|\\(?:\r\n|[^]))+/g;
const ASSIGNMENT =
  /^((?:(?:export|override|private)\s+)*)((?:\$\([^()]*\)|\$\{[^{}]*\}|[^\s:#=?+!$])+)\s*(:{1,3}=|[?+!]?=)\s*/;
const DEFINE = /^((?:(?:export|override|private)\s+)*)define\s+([^\s:=?+]+)\s*(:{1,3}=|[?+]?=)?/;
const DIRECTIVE = /^(?:override\s+)?([-s]?include|export|unexport|undefine|vpath)(?:\s+|$)/;
/** Files that include each other, and `$(eval …)` inside itself. */
const DEEPEST = 20;

/** The offset of the first colon outside a reference; -1 if there is none. */
function colonIn(text: string): number {
  for (let index = 0; index < text.length; index++) {
    if (text[index] === ":") return index;
    if (text[index] === "$" && /[({]/.test(text.charAt(index + 1))) index = Math.max(index, closing(text, index + 1));
  }
  return -1;
}

/** What a variable is after an assignment. */
export function assigned(
  before: MakeVariable | undefined,
  assignment: Assignment,
  expand: (text: Word) => Word,
): MakeVariable {
  const { name, operator, modifiers, isUnsure } = assignment;
  const overrides = modifiers.includes("override");
  if (before && (operator === "?=" || (before.overrides && !overrides))) return before;
  const expanded = operator.startsWith(":") || (operator === "+=" && before?.expanded);
  const value = expanded ? expand(assignment.value) : assignment.value;
  if (operator !== "+=" || !before) {
    const isSame = value.text === before?.value?.text && !value.text.includes("$");
    const isKnown = (!isUnsure || isSame) && operator !== "!=";
    return { at: name.at, value: isKnown ? value : undefined, expanded, overrides, isDefault: operator === "?=" };
  }
  const added = isUnsure ? madeWord(UNKNOWN, value.at) : value;
  const parts = before.value?.text === "" ? [added] : [before.value ?? madeWord(UNKNOWN, before.at), added];
  return { ...before, overrides, value: joinWords(parts, " ", value.at) };
}

export class Makefile implements MakeScope {
  readonly rules: Rule[] = [];
  readonly variables = new Map<string, MakeVariable>();
  /** By target or pattern: what it sets for itself and for what it depends on. */
  readonly specific = new Map<string, Assignment[]>();
  readonly exported = new Set<string>();
  readonly unexported = new Set<string>();
  exportsAll = false;
  oneShell = false;
  /** The conditionals that may go either way, by their test. */
  readonly undecided: string[] = [];
  private readonly conditionals: Conditional[] = [];
  /** The variables that were referred to while the file was read. */
  private readonly consulted = new Set<string>();
  private depth = 0;

  /** `picks` says which way to take at some of the undecided conditionals. */
  constructor(
    private readonly file: SourceFile,
    private readonly expander: Expander,
    private readonly picks: ReadonlyMap<string, boolean> = new Map(),
    commandLine: readonly Assignment[] = [],
  ) {
    expander.budget.spend(file.text.length);
    for (const assignment of commandLine) this.assign(assignment);
    this.evaluate(madeWord(file.text, spanOf(file, 0, file.text.length)));
  }

  /** A command line's variables are there before the file is read, and so reach each `:=` and conditional in it. */
  readWith(commandLine: readonly Assignment[]): Makefile {
    const matters = commandLine.some(
      ({ name }) => this.consulted.has(name.text) || this.variables.get(name.text)?.overrides,
    );
    return matters ? new Makefile(this.file, this.expander, this.picks, commandLine) : this;
  }

  readonly get = (name: string): MakeVariable | undefined => {
    if (this.depth > 0) this.consulted.add(name);
    return this.variables.get(name);
  };
  private readonly expand = (text: Word): Word => this.expander.expand(text, this);

  /** Reads a file's text, or that of an `$(eval …)`. */
  readonly evaluate = (source: Word): void => {
    if (this.depth > DEEPEST) return this.forgetAll();
    this.depth++;
    let rule: Rule | undefined;
    let definition: { head: Word; start: number; depth: number } | undefined;
    for (const { 0: text, index } of source.text.matchAll(LOGICAL_LINE)) {
      const written = sliceOf(source, index, index + text.length);
      if (definition) {
        definition.depth += DEFINE.test(text.trim()) ? 1 : /^\s*endef\b/.test(text) ? -1 : 0;
        if (definition.depth > 0) continue;
        const [, modifiers = "", name = "", operator = "="] = DEFINE.exec(definition.head.text) ?? [];
        const start = definition.head.text.indexOf(name, modifiers.length + "define".length);
        const value = trimWord(sliceOf(source, definition.start, index));
        this.assign(
          this.assignmentOf(sliceOf(definition.head, start, start + name.length), operator, value, modifiers),
        );
        definition = undefined;
      } else if (rule && text.startsWith(this.get(".RECIPEPREFIX")?.value?.text.charAt(0) || "\t")) {
        // A line that a conditional rules out is kept only where no pick has ruled it out.
        if (this.isActive() !== false || this.picks.size === 0) rule.recipe.push(sliceOf(written, 1));
      } else {
        const joined = replaceIn(written, /[ \t]*\\\r?\n\s*/g, () => " ");
        const whole = sliceOf(joined, joined.text.search(/\S|$/), joined.text.search(/(?<!\\)#|$/));
        if (DEFINE.test(whole.text)) definition = { head: whole, start: index + text.length, depth: 1 };
        else if (whole.text && !this.conditional(trimWord(whole))) rule = this.statement(whole);
      }
    }
    this.depth--;
  };

  private isActive(): boolean | undefined {
    const tests = this.conditionals.map(({ holds }) => holds);
    return tests.includes(false) ? false : tests.includes(undefined) ? undefined : true;
  }

  private test(line: Word): boolean | undefined {
    const [head = "", negated, kind] = /^if(n?)(eq|def)\s*/.exec(line.text) ?? [];
    const rest = sliceOf(line, head.length);
    let holds: boolean | undefined;
    if (kind === "def") {
      const variable = this.get(this.expand(rest).text);
      holds = variable?.value?.value && !variable.isDefault ? true : undefined;
    } else {
      const sides = rest.text.startsWith("(")
        ? splitArguments(sliceOf(rest, 1, rest.text.length - 1), 2)
        : partsIn(rest, /"[^"]*"|'[^']*'/g).map((one) => sliceOf(one, 1, one.text.length - 1));
      const [left, right] = sides.map((side) => this.expand(trimWord(side)));
      const isSure =
        left &&
        right &&
        [left, right].every((side) => side.value !== undefined && !this.expander.surroundings.isAssumed(side));
      holds = isSure ? left.text === right.text : undefined;
    }
    // The same test goes the same way each time.
    const key = `${kind} ${rest.text.replace(/\s/g, "")}`;
    if (holds === undefined && this.isActive() !== false && !this.undecided.includes(key)) this.undecided.push(key);
    holds ??= this.picks.get(key);
    return holds === undefined ? undefined : holds !== Boolean(negated);
  }

  private conditional(line: Word): boolean {
    const [otherwise] = /^else\b\s*/.exec(line.text) ?? [];
    const open = this.conditionals.at(-1);
    if (/^ifn?(eq|def)\b/.test(line.text)) {
      const guards = /^ifndef\s+(\S+)$/.exec(line.text)?.[1];
      const holds = guards && !this.get(guards) ? undefined : this.test(line);
      this.conditionals.push({ holds, taken: holds, guards });
    } else if (otherwise && open) {
      this.conditionals.pop();
      const own = otherwise.length < line.text.length ? this.test(sliceOf(line, otherwise.length)) : true;
      const holds = open.taken === true || own === false ? false : open.taken === false ? own : undefined;
      this.conditionals.push({
        holds,
        taken: open.taken === true || own === true ? true : open.taken === false ? own : undefined,
      });
    } else if (/^endif\b/.test(line.text)) this.conditionals.pop();
    else return false;
    return true;
  }

  /** Takes in an assignment, a directive or the head of a rule, and returns the last. */
  private statement(line: Word): Rule | undefined {
    const assignment = this.parseAssignment(line);
    if (assignment) return void this.assign(assignment);
    const [directive, keyword] = DIRECTIVE.exec(line.text) ?? [];
    const colon = colonIn(line.text);
    if (!directive && colon >= 0) return this.rule(line, colon);
    if (this.isActive() === false) return undefined;
    const words = partsIn(this.expand(sliceOf(line, directive?.length ?? 0)));
    if (keyword?.endsWith("include")) for (const path of words) this.include(path);
    else if (keyword === "undefine") for (const { text, at } of words) this.forget(text, at, this.isActive() === true);
    else if (keyword === "unexport") for (const { text } of words) this.unexported.add(text);
    // `export $(shell sed 's/=.*//' .env)`
    else if (keyword === "export" && words.every(({ value }) => value === undefined)) this.exportsAll = true;
    else if (keyword === "export") for (const { text } of words) this.exported.add(text);
    // A line that is only `$(shell …)` or `$(if …)` must come to nothing, and any other is not understood.
    else if (!keyword && words.length > 0 && !/^\$[({](shell|if|file) /.test(line.text) && !line.text.startsWith("\t"))
      this.forgetAll();
    return undefined;
  }

  private rule(line: Word, colon: number): Rule | undefined {
    const targets = partsIn(this.expand(sliceOf(line, 0, colon)));
    const names = targets.map(({ text }) => text);
    this.oneShell ||= names.includes(".ONESHELL");
    this.exportsAll ||= names.includes(".EXPORT_ALL_VARIABLES");
    const rest = sliceOf(line, colon + (/^::?\s*/.exec(line.text.slice(colon))?.[0].length ?? 1));
    const assignment = /^\S*;/.test(rest.text) ? undefined : this.parseAssignment(rest);
    if (assignment) {
      const own = assignment.operator.startsWith(":") ? this.expandFor(names, assignment) : assignment;
      if (this.isActive() !== false) for (const name of names) append(this.specific, name, own);
      return undefined;
    }
    const semicolon = rest.text.search(/;|$/);
    const prerequisites = partsIn(this.expand(sliceOf(rest, 0, semicolon))).map(({ text }) => text);
    const recipe = semicolon < rest.text.length ? [sliceOf(rest, semicolon + 1)] : [];
    const rule = { targets, prerequisites, recipe, isIncluded: line.at.file !== this.file };
    this.rules.push(rule);
    return rule;
  }

  /** A target's `:=` is filled in where it is written, with what the target has set so far. */
  private expandFor(targets: readonly string[], assignment: Assignment): Assignment {
    const earlier = targets.flatMap((target) => this.specific.get(target) ?? []);
    const get = (name: string): MakeVariable | undefined =>
      earlier
        .filter((one) => one.name.text === name)
        .reduce((before, one) => assigned(before, one, (text) => text), this.get(name));
    return { ...assignment, value: this.expander.expand(assignment.value, { get, evaluate: this.evaluate }) };
  }

  private include(path: Word): void {
    // A name with a wildcard, or one that is not known, may be any of the project's files.
    if (
      path.value === undefined
        ? !/dep|\.d\b/i.test(path.at.file.text.slice(path.at.start, path.at.end))
        : /[*?]/.test(path.text) && !path.text.endsWith(".d")
    )
      return this.forgetAll();
    const file = this.expander.surroundings.load(path);
    if (file) return this.evaluate(madeWord(file.text, spanOf(file, 0, file.text.length)));
    // It is some machine's own, and is there to set these otherwise.
    this.expander.budget.spend(this.variables.size);
    for (const [name, variable] of this.variables) this.variables.set(name, { ...variable, isDefault: true });
  }

  private forget(name: string, at: Span, isGone = false): void {
    if (isGone && !this.get(name)?.overrides) this.variables.delete(name);
    else this.variables.set(name, { ...this.get(name), at, value: undefined });
  }

  private forgetAll(): void {
    this.expander.budget.spend(this.variables.size);
    for (const [name, { at }] of this.variables) this.forget(name, at);
  }

  parseAssignment(line: Word): Assignment | undefined {
    const [whole, modifiers = "", name, operator = ""] = ASSIGNMENT.exec(line.text) ?? [];
    if (!whole || !name) return undefined;
    return this.assignmentOf(
      sliceOf(line, modifiers.length, modifiers.length + name.length),
      operator,
      sliceOf(line, whole.length),
      modifiers,
    );
  }

  private assignmentOf(written: Word, operator: string, value: Word, modifiers: string): Assignment {
    const name = this.expand(written);
    const isGuarded = this.conditionals.at(-1)?.guards === name.text && !this.get(name.text);
    const isUnsure = this.conditionals.slice(0, isGuarded ? -1 : undefined).some(({ holds }) => holds === undefined);
    return { name, operator: isGuarded ? "?=" : operator, value, modifiers, isUnsure };
  }

  private assign(assignment: Assignment): void {
    const { text: name, value } = assignment.name;
    if (this.isActive() === false) return;
    if (value === undefined) return this.forgetAll();
    if (assignment.modifiers.includes("export")) this.exported.add(name);
    this.variables.set(name, assigned(this.variables.get(name), assignment, this.expand));
  }
}
