import type { Span } from "../../model/source.js";
import { joinWords, sliceOf, spanIn, unknownWord, type Word } from "../../model/word.js";
import type { Surroundings } from "../../syntax/shell/script.js";
import type { Budget } from "../../syntax/shell/script.js";

export interface MakeVariable {
  /** Where its name is written. */
  readonly at: Span;
  /** Undefined if it is unknown. */
  readonly value: Word | undefined;
  /** `:=` has filled it in already. */
  readonly expanded?: boolean;
  /** It holds only if nothing else sets the variable, as with `?=`. */
  readonly isDefault?: boolean;
}

export type MakeVariables = Pick<ReadonlyMap<string, MakeVariable>, "get">;

/** Variables that refer to each other. */
const DEEPEST = 30;

/** Where the reference that opens at an offset is closed; -1 if it is not. */
function closing(text: string, open: number): number {
  const pair = text[open] === "(" ? "()" : "{}";
  for (let index = open, depth = 0; index < text.length; index++) {
    if (text[index] === pair[0]) depth++;
    else if (text[index] === pair[1] && --depth === 0) return index;
  }
  return -1;
}

/** A function's arguments, split at the commas outside parentheses. */
function argumentsOf(word: Word): Word[] {
  const parts: Word[] = [];
  let [from, depth] = [0, 0];
  for (const { 0: sign, index } of word.text.matchAll(/[(){},]/g)) {
    depth += "({".includes(sign) ? 1 : sign === "," ? 0 : -1;
    if (sign !== "," || depth > 0) continue;
    parts.push(sliceOf(word, from, index));
    from = index + 1;
  }
  return [...parts, sliceOf(word, from)];
}

/** Fills in `$(NAME)`, `${NAME}`, `$(call …)` and `$(strip …)`. Any other function is unknown. */
export class Expander {
  constructor(
    private readonly surroundings: Surroundings,
    private readonly budget: Budget,
  ) {}

  expand(word: Word, variables: MakeVariables, depth = 0): Word {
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
      const value = close < 0 || depth > DEEPEST ? undefined : this.reference(inner, variables, depth + 1);
      if (value) this.surroundings.used(value, at);
      this.budget.spend(20 + end - dollar + (value ? value.text.length + 20 * value.pieces.length : 0));
      parts.push(value ?? unknownWord(at));
    }
    return from === 0 ? word : joinWords([...parts, sliceOf(word, from)], "", word.at);
  }

  /** An empty variable is there to be set on the command line, so it is as unknown as one that is not defined. */
  valueOf(name: string, variables: MakeVariables, depth = 0): Word | undefined {
    const variable = variables.get(name);
    if (!variable?.value?.text) return undefined;
    const value = variable.expanded ? variable.value : this.expand(variable.value, variables, depth);
    return variable.isDefault ? this.surroundings.defaultOf(name, value, variable.at) : value;
  }

  private reference(inner: Word, variables: MakeVariables, depth: number): Word | undefined {
    const [head = "", called] = /^([a-z-]+)[ \t]+/.exec(inner.text) ?? [];
    if (!called) return this.valueOf(this.expand(inner, variables, depth).text, variables, depth);
    const rest = sliceOf(inner, head.length);
    if (called === "strip") return this.expand(rest, variables, depth);
    if (called !== "call") return undefined;
    const args = argumentsOf(rest).map((one) => this.expand(one, variables, depth));
    const get = (name: string): MakeVariable | undefined =>
      /^\d+$/.test(name) ? { at: rest.at, value: args[Number(name)], expanded: true } : variables.get(name);
    return this.valueOf(args[0]?.text.trim() ?? "", { get }, depth);
  }
}
