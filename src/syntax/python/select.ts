// Chooses the statements that a reader can need: those that mention its words, and those that bind or change the
// names which they use. It works on the text, and errs on the side of choosing more.
import { append, memoized } from "../../model/lists.js";
import { countBelow } from "../../model/source.js";
import { attributesSetBy, bindersIn, CONTAINER, NAME } from "./bound.js";
import { matchAt, type Range, type Statement } from "./outline.js";
import { isFunction, Slice } from "./slice.js";

/** Past this many rounds of names that lead to further names, the whole file is chosen. */
const MOST_ROUNDS = 50;
/** The first name of what a line gives to `self.x`, if that may be a call. */
const MAKER = /^self\.\w+\s*(?::[^=]*)?=[\s(]*(?:await\s+)?(\w+)([\w.]*)\(|\bas self\./;

const IMPORT = /from|import|try:/y;

/** Where to start from. */
export interface Needed {
  /** The statements in which one of these matches. */
  readonly words: readonly RegExp[];
  /** Beside those, in the same function or at the top level, the lines in which one of these matches. */
  readonly nearby?: readonly RegExp[];
  /** The statements that bind or change these names. */
  readonly names?: readonly string[];
}

/** A statement, for the sake of the line at an index. */
interface Hit {
  readonly statement: Statement;
  readonly index: number;
  /** What is done with its value does not matter. */
  readonly alone?: boolean;
}

const whole = (statement: Statement): Hit => ({ statement, index: 0 });

const isModuleCode = ({ defines, owner }: Statement): boolean => !defines && !owner;

type Search = (pattern: RegExp, within?: Range) => Hit[];

/** Makes a function that finds the lines in which a pattern matches, in the file or in a part of it. */
function searcher(code: string, statements: readonly Statement[]): Search {
  const starts = statements.map(({ start }) => start);
  const lineStarts = memoized(({ lines }: Statement) => lines.map(({ start }) => start));
  return ({ source, flags }, within) => {
    const pattern = new RegExp(source, `${flags.replace(/[gy]/g, "")}g`);
    const text = code.slice(0, within?.end);
    const found: Hit[] = [];
    pattern.lastIndex = within?.start ?? 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const at = match.index;
      const statement = statements[countBelow(starts, at + 1) - 1];
      const index = statement ? countBelow(lineStarts(statement), at + 1) - 1 : -1;
      const line = statement?.lines[index];
      pattern.lastIndex = at + 1;
      // It is in a comment or a docstring.
      if (!line || at >= line.end) continue;
      found.push({ statement, index });
      pattern.lastIndex = statement.defines ? line.end : statement.end;
    }
    return found;
  };
}

function matches(text: string, words: readonly RegExp[]): boolean {
  return words.some((word) => text.search(word) >= 0);
}

export function mentions(code: string, { start, end }: Range, words: readonly RegExp[]): boolean {
  return matches(code.slice(start, end), words);
}

function anyOf(names: readonly string[]): RegExp {
  return new RegExp(String.raw`(?<![\w.])(?:${names.join("|")})(?!\w)`);
}

/** A line that sets a `self.x`. */
interface Setter extends Hit {
  readonly line: string;
}

interface NameIndex {
  readonly binders: ReadonlyMap<string, readonly Statement[]>;
  /** Any statement that mentions one of these may change its value. */
  readonly followed: ReadonlySet<string>;
}

/** The words, and the other names under which the program imports them. */
function withAliases(code: string, search: Search, words: readonly RegExp[]): readonly RegExp[] {
  const aliases: string[] = [];
  for (const { statement, index } of search(/as(?<=\sas)\s/)) {
    // Of a statement that is no function, only the first line that matches is found.
    for (const { start, end } of statement.lines.slice(index, statement.defines ? index + 1 : undefined)) {
      if (!matchAt(IMPORT, code, start)) continue;
      for (const [, name, alias = ""] of code.slice(start, end).matchAll(/(?<!\w)(\w+)\s+as\s+(\w+)/g))
        if (matches(`.${name}( ${name}(`, words)) aliases.push(alias);
    }
  }
  return aliases.length > 0 ? [...words, anyOf(aliases)] : words;
}

function indexNames(code: string, statements: readonly Statement[], words: readonly RegExp[]): NameIndex {
  const binders = new Map<string, Statement[]>();
  const followed = new Set<string>();
  const madeFrom = new Map<string, (readonly string[])[]>();
  for (const statement of statements) {
    for (const { names, line = "", value = "" } of statement.owner ? [] : bindersIn(code, statement)) {
      for (const name of names) append(binders, name, statement);
      if (names.length === 0) continue;
      // A scalar cannot change, and nobody asks what is done to another library's object.
      if (CONTAINER.test(value) || matches(line, words)) for (const name of names) followed.add(name);
      else for (const used of value.match(NAME) ?? []) append(madeFrom, used, names);
    }
  }
  for (const used of followed) for (const name of madeFrom.get(used)?.flat() ?? []) followed.add(name);
  return { binders, followed };
}

/** The statements that bear on what is needed. Of a function, only a slice does. */
export function select(
  code: string,
  statements: readonly Statement[],
  needed: Needed,
): Map<Statement, Slice | undefined> {
  const search = searcher(code, statements);
  const words = needed.words.length > 0 ? withAliases(code, search, needed.words) : [];
  const chosen = new Map<Statement, Slice | undefined>();
  let next = words.flatMap((word) => search(word));
  if (next.length === 0 && !needed.names?.length) return chosen;
  const { binders, followed } = indexNames(code, statements, words);

  const classes = new Map<Statement["owner"], Map<string, Setter[]>>();
  /** The other members of a class that bear on a member's `self.x`. Only a call that is assigned once is followed. */
  const byAttributes = (text: string, owner: Statement["owner"]): Hit[] => {
    let setters = classes.get(owner);
    if (!setters) {
      classes.set(owner, (setters = new Map<string, Setter[]>()));
      for (const statement of statements.filter((one) => one.owner === owner))
        for (const { name, line, index } of attributesSetBy(code, statement))
          append(setters, name, { statement, index, line });
    }
    return (text.match(/\bself\.\w+/g) ?? []).flatMap((attribute) => {
      const all = setters.get(attribute) ?? [];
      const [only, other] = all;
      setters.delete(attribute);
      if (all.some(({ line }) => matches(line, words))) return search(anyOf([attribute]), owner);
      const call = only && !other && MAKER.exec(only.line);
      if (!call) return [];
      const [, maker = "", method] = call;
      // A method of one of our objects may return it.
      const isOurs = method && !binders.has(maker) && mentions(code, only.statement, words);
      return isOurs || maker === "dict" || followed.has(maker) ? search(anyOf([attribute]), owner) : only;
    });
  };

  const entered = new Set<Statement | undefined>();
  /** The nearby lines of a function, or of the module's own code, the first time that they are asked for. */
  const nearby = (scope: Statement | undefined): Hit[] =>
    entered.has(scope) || !entered.add(scope)
      ? []
      : (needed.nearby ?? [])
          .flatMap((pattern) => search(pattern, scope))
          .flatMap((hit) => (scope || isModuleCode(hit.statement) ? { ...hit, alone: true } : []));

  const seen = new Set<string>();
  const opened = new Set<Range>();
  let names = [...(needed.names ?? [])];
  for (let rounds = 0; next.length + names.length > 0; rounds++) {
    if (rounds > MOST_ROUNDS) return new Map(statements.map((statement) => [statement, undefined]));
    const found: Hit[][] = [];
    for (const { statement, index, alone } of next) {
      const isNew = !chosen.has(statement);
      if (isNew) chosen.set(statement, isFunction(code, statement) ? new Slice(code, statement) : undefined);
      const slice = chosen.get(statement);
      const lines = slice?.take(index, alone) ?? (isNew ? statement.lines : []);
      if (lines.length === 0) continue;
      const text = lines.map(({ start, end }) => code.slice(start, end)).join("");
      if (slice ? slice.isInBody(index) : isModuleCode(statement)) found.push(nearby(slice && statement));
      for (const used of text.match(NAME) ?? [])
        if (binders.has(used) && !seen.has(used) && seen.add(used)) names.push(used);
      const { owner, defines } = statement;
      if (!owner) continue;
      found.push(byAttributes(text, owner));
      // Only the class's own body and its decorators see the names that it sets.
      if ((!defines || /^@/m.test(text)) && !opened.has(owner) && opened.add(owner))
        found.push(statements.filter((one) => one.owner === owner && !one.defines).map(whole));
    }
    // The body of a function says nothing about its name.
    for (const used of names) found.push((binders.get(used) ?? []).filter(({ defines }) => !defines).map(whole));
    const changeable = names.filter((used) => followed.has(used));
    if (changeable.length > 0) found.push(search(anyOf(changeable)));
    [next, names] = [found.flat(), []];
  }
  return chosen;
}
