// Variable references and functions, as GNU make's manual defines them. A function that is not listed gives an unknown.
import type { Span } from "../../model/source.js";
import {
  joinWords,
  madeWord,
  partsIn,
  replaceIn,
  sliceOf,
  spanIn,
  trimWord,
  UNKNOWN,
  unknownWord,
  type Word,
} from "../../model/word.js";
import type { Budget, Surroundings } from "../../syntax/shell/script.js";

export interface MakeVariable {
  /** Where its name is written. */
  readonly at: Span;
  /** Undefined if it is unknown. */
  readonly value: Word | undefined;
  /** `:=` has filled it in already. */
  readonly expanded?: boolean;
  /** It holds only if nothing else sets the variable, as with `?=`. */
  readonly isDefault?: boolean;
  /** Set with `override`, so that plain assignments leave it alone. */
  readonly overrides?: boolean;
}

/** Where references are looked up. */
export interface MakeScope {
  readonly get: (name: string) => MakeVariable | undefined;
  /** Reads the text of an `$(eval …)`. */
  readonly evaluate: (text: Word) => void;
}

/** Variables that refer to each other. */
const DEEPEST = 30;

/** Where the reference that opens at an offset is closed; -1 if it is not. */
export function closing(text: string, open: number): number {
  const pair = text[open] === "(" ? "()" : "{}";
  for (let index = open, depth = 0; index < text.length; index++) {
    if (text[index] === pair[0]) depth++;
    else if (text[index] === pair[1] && --depth === 0) return index;
  }
  return -1;
}

/** A function's arguments, split at the commas outside parentheses. The last takes the rest. */
export function splitArguments(word: Word, most = Infinity): Word[] {
  const parts: Word[] = [];
  let [from, depth] = [0, 0];
  for (const { 0: sign, index } of word.text.matchAll(/[(){},]/g)) {
    depth += "({".includes(sign) ? 1 : sign === "," ? 0 : -1;
    if (sign !== "," || depth > 0 || parts.length + 1 >= most) continue;
    parts.push(sliceOf(word, from, index));
    from = index + 1;
  }
  return [...parts, sliceOf(word, from)];
}

/** What `%` stands for, if a text matches a pattern. */
function stemOf(pattern: string, word: Word): Word | undefined {
  const [head = "", tail] = pattern.split("%");
  if (tail === undefined) return word.text === pattern ? sliceOf(word, 0, 0) : undefined;
  const fits = word.text.startsWith(head) && word.text.slice(head.length).endsWith(tail);
  return fits ? sliceOf(word, head.length, word.text.length - tail.length) : undefined;
}

function substitute(pattern: Word, replacement: Word, text: Word): Word[] {
  return partsIn(text).map((word) => {
    const stem = stemOf(pattern.text, word);
    return !stem ? word : pattern.text.includes("%") ? replaceIn(replacement, /(?<!%.*)%/g, () => stem) : replacement;
  });
}

function filter(patterns: Word, text: Word, keepsMatches: boolean): Word[] {
  return partsIn(text).filter(
    (word) => partsIn(patterns).some((pattern) => stemOf(pattern.text, word)) === keepsMatches,
  );
}

/** The functions of known texts, with the words that they give. Each takes as many arguments as it declares. */
const TEXT_FUNCTIONS: Readonly<Record<string, (...args: Word[]) => Word[] | undefined>> = {
  addprefix: (prefix, text) => partsIn(text).map((word) => joinWords([prefix, word], "", word.at)),
  addsuffix: (suffix, text) => partsIn(text).map((word) => joinWords([word, suffix], "", word.at)),
  filter: (patterns, text) => filter(patterns, text, true),
  "filter-out": (patterns, text) => filter(patterns, text, false),
  findstring: (part, text) => (text.text.includes(part.text) ? [part] : []),
  firstword: (text) => partsIn(text).slice(0, 1),
  lastword: (text) => partsIn(text).slice(-1),
  notdir: (text) => partsIn(text).map((word) => sliceOf(word, word.text.lastIndexOf("/") + 1)),
  patsubst: substitute,
  subst: (from, to, text) =>
    from.text ? [replaceIn(text, new RegExp(from.text.replace(/\W/g, "\\$&"), "g"), () => to)] : undefined,
  word: (index, text) =>
    Number(index.text) > 0 ? partsIn(text).slice(Number(index.text) - 1, Number(index.text)) : undefined,
  words: (text) => [madeWord(String(partsIn(text).length), text.at)],
};

/** A scope with further variables, as `$(call …)` and `$(foreach …)` make. */
function withVariables(scope: MakeScope, own: (name: string) => Word | undefined): MakeScope {
  const get = (name: string): MakeVariable | undefined => {
    const value = own(name);
    return value ? { at: value.at, value, expanded: true } : scope.get(name);
  };
  return { ...scope, get };
}

export class Expander {
  constructor(
    readonly surroundings: Surroundings,
    readonly budget: Budget,
  ) {}

  expand(word: Word, scope: MakeScope, depth = 0): Word {
    const { text } = word;
    const parts: Word[] = [];
    let from = 0;
    for (let dollar; (dollar = text.indexOf("$", from)) >= 0;) {
      const sign = text.charAt(dollar + 1);
      const close = /[({]/.test(sign) ? closing(text, dollar + 1) : dollar + 1;
      const end = close < 0 ? text.length : Math.min(close + 1, text.length);
      parts.push(sliceOf(word, from, sign === "$" ? dollar + 1 : dollar));
      from = end;
      if (sign === "$") continue;
      const at = spanIn(word, dollar, end);
      const inner = close === dollar + 1 ? sliceOf(word, close, end) : sliceOf(word, dollar + 2, end - 1);
      const value = close < 0 || depth > DEEPEST ? undefined : this.reference(inner, scope, depth + 1);
      if (value) this.surroundings.used(value, at);
      this.budget.spend(20 + end - dollar + (value ? value.text.length + 20 * value.pieces.length : 0));
      parts.push(
        value ?? unknownWord(at, false, { why: "make fills it in when it runs", cause: scope.get(inner.text)?.at }),
      );
    }
    return from === 0 ? word : joinWords([...parts, sliceOf(word, from)], "", word.at);
  }

  /** An empty variable is there to be set on the command line, so it is as unknown as one that is not defined. */
  valueOf(name: string, scope: MakeScope, depth = 0): Word | undefined {
    const variable = scope.get(name);
    if (!variable?.value || (!variable.value.text && !/^\d+$/.test(name))) return undefined;
    const value = variable.expanded ? variable.value : this.expand(variable.value, scope, depth);
    return variable.isDefault ? this.surroundings.defaultOf(name, value, variable.at) : value;
  }

  /** Whether a text is not empty; undefined if that is not sure. */
  isFilled(word: Word): boolean | undefined {
    return /^[\s\ufffc]*\ufffc[\s\ufffc]*$/.test(word.text) || this.surroundings.isAssumed(word)
      ? undefined
      : word.text.trim() !== "";
  }

  private reference(inner: Word, scope: MakeScope, depth: number): Word | undefined {
    const expand = (word: Word, within = scope): Word => this.expand(word, within, depth);
    const [head = "", name] = /^([a-z-]+)[ \t]+/.exec(inner.text) ?? [];
    if (!name) {
      const [variable, from, to] = /^[^:]+:[^=]*=/.test(inner.text)
        ? splitSubstitution(expand(inner))
        : [expand(inner)];
      const value = variable && this.valueOf(variable.text, scope, depth);
      if (!from || !to) return value;
      const asPattern = (word: Word): Word =>
        from.text.includes("%") ? word : joinWords([madeWord("%", word.at), word], "", word.at);
      return value?.value && from.value !== undefined
        ? joinWords(substitute(asPattern(from), asPattern(to), value), " ", inner.at)
        : undefined;
    }
    const rest = sliceOf(inner, head.length);
    const nothing = madeWord("", inner.at);
    const [first = nothing, second = nothing, third = nothing] = splitArguments(rest, 3);
    switch (name) {
      case "strip":
        return joinWords(partsIn(expand(rest)), " ", inner.at);
      case "info":
      case "warning":
      case "error":
        return nothing;
      case "eval":
        scope.evaluate(expand(rest));
        return nothing;
      case "shell": {
        const command = trimWord(expand(rest));
        const [, echoed, found] = /^(?:echo ([\w.=]+)|(?:which|command -v) ([\w.-]+))$/.exec(command.text) ?? [];
        const last = partsIn(command).at(-1);
        return echoed ? last : found && last ? joinWords([unknownWord(inner.at), last], "/", inner.at) : undefined;
      }
      case "call": {
        const args = splitArguments(rest).map((one) => expand(one));
        const own = withVariables(scope, (one) => (/^\d+$/.test(one) ? (args[Number(one)] ?? nothing) : undefined));
        return this.valueOf(args[0]?.text.trim() ?? "", own, depth);
      }
      case "foreach": {
        const [variable, list] = [expand(first).text.trim(), expand(second)];
        const each = partsIn(list).map((item) =>
          expand(
            third,
            withVariables(scope, (one) => (one === variable ? item : undefined)),
          ),
        );
        return joinWords(each, " ", inner.at);
      }
      case "if": {
        const isTrue = this.isFilled(expand(first));
        if (isTrue !== undefined) return expand(isTrue ? second : third);
        // Either branch may set variables.
        for (const branch of [second, third])
          expand(branch, {
            ...scope,
            evaluate: (text) => scope.evaluate(replaceIn(text, /=.*/g, () => `=${UNKNOWN}`)),
          });
        return undefined;
      }
      case "or":
        for (const one of splitArguments(rest)) {
          const value = trimWord(expand(one));
          if (this.isFilled(value) !== false) return this.isFilled(value) ? value : undefined;
        }
        return nothing;
    }
    const apply = Object.hasOwn(TEXT_FUNCTIONS, name) ? TEXT_FUNCTIONS[name] : undefined;
    const args = splitArguments(rest, apply?.length).map((one) => expand(one));
    const words =
      args.length === apply?.length && args.every(({ value }) => value !== undefined) ? apply(...args) : undefined;
    if (!words || args.some((one) => this.surroundings.isAssumed(one))) return undefined;
    return joinWords(words, " ", inner.at);
  }
}

/** The parts of `NAME:from=to`. */
function splitSubstitution(word: Word): Word[] {
  const colon = word.text.indexOf(":");
  const equals = word.text.indexOf("=", colon);
  return colon < 0 || equals < 0
    ? []
    : [sliceOf(word, 0, colon), sliceOf(word, colon + 1, equals), sliceOf(word, equals + 1)];
}
