// Word expansion and arithmetic, as Bash's manual defines them. A form that is not listed here gives an unknown.
import type * as Bash from "unbash";
import type { Span } from "../../model/source.js";
import {
  joinWords,
  madeWord,
  partsIn,
  type Reason,
  replaceIn,
  sliceOf,
  spanIn,
  UNKNOWN,
  unknownWord,
  type Word,
} from "../../model/word.js";
import { calculate, editText, patternOf } from "./operators.js";
import type { Budget, Surroundings } from "./script.js";
import { NAME, STATE, type Variables, type VariableState } from "./variables.js";

/** What expanding a word needs to know. */
export interface Shell {
  /** The text that was parsed; the parser's positions are offsets into it. */
  readonly source: Word;
  readonly parser: Pick<typeof Bash, "parse" | "forEachChild">;
  readonly variables: Variables;
  readonly budget: Budget;
  readonly surroundings?: Surroundings;
}

type TextRange = Pick<Bash.SyntaxNode, "pos" | "end">;

/** A segment of an expanded word. "split" is cut into fields; "next" starts an argument, as array items do. */
interface Segment {
  readonly word: Word;
  readonly mode: "whole" | "split" | "next";
  /** It is a function's argument that is handed on as it is, so it still stands where it was written. */
  readonly forwarded?: boolean;
}

const ESCAPES = { bare: /\\([^])/g, quoted: /\\([$`"\\\n])/g, document: /\\([$`\\\n])/g };
type Quoting = keyof typeof ESCAPES;

export function placeOf({ source }: Shell, { pos, end }: TextRange): Span {
  return spanIn(source, pos, end);
}

/** The name under which the output of a command substitution is kept, once it has run. */
export function outputName({ pos }: TextRange): string {
  return `$(${pos})`;
}

function literal(shell: Shell, { pos, end }: TextRange, quoting: Quoting): Segment {
  const word = replaceIn(sliceOf(shell.source, pos, end), ESCAPES[quoting], ([, kept]) =>
    kept === "\n" ? "" : (kept ?? ""),
  );
  // Unquoted text that an outer shell could not expand is treated like an unknown variable.
  return { word: { ...word, spreads: quoting === "bare" && word.text === UNKNOWN }, mode: "whole" };
}

function subscripts({ keys, words = [] }: VariableState): readonly string[] {
  return keys ?? words.map((_, index) => String(index));
}

/** Stores a value as an assignment does. `key` is a subscript, or null if that is unknown. */
export function store(
  shell: Shell,
  written: string,
  at: Span,
  value: Word | undefined,
  key: string | null = "0",
): void {
  const { variables } = shell;
  const name = variables.target(written);
  if (name === undefined) return variables.forgetAll("a variable is set whose name is not known", at);
  const before = variables.peek(name);
  const { attributes = "" } = before ?? {};
  if (attributes.includes("r")) return;
  const exported = before?.exported || (variables.peek(STATE.exportAll)?.words?.length ?? 0) > 0;
  const state = { at, exported, attributes: before?.attributes };
  if (value && attributes.includes("i")) value = numberWord(evaluateText(shell, value), value.at);
  if (value && /[lu]/.test(attributes)) value = editText(value, attributes.includes("l") ? ",," : "^^");
  if (!value || key === null || attributes.includes("?"))
    return variables.set(name, { ...state, reason: { why: `${name} is set when the script runs`, cause: at } });
  if (key === "0" && !before?.keys && (before?.words?.length ?? 0) <= 1)
    return variables.set(name, { ...state, words: [value] });
  const array = variables.get(name) ?? { at, words: [] };
  if (!array.words || array.words.some(({ spreads }) => spreads)) return variables.set(name, state);
  const items = new Map(subscripts(array).map((one, index) => [one, array.words?.[index] ?? value])).set(key, value);
  const keys = attributes.includes("A") ? [...items.keys()] : [...items.keys()].sort((a, b) => Number(a) - Number(b));
  shell.budget.spend(keys.length);
  variables.set(name, { ...state, keys, words: keys.flatMap((one) => items.get(one) ?? []) });
}

/** The subscript that a text means for a variable; null if it is unknown. */
export function keyOf(shell: Shell, name: string, index: Word): string | null {
  const state = shell.variables.peek(shell.variables.target(name) ?? "");
  if (state?.attributes?.includes("A")) return index.value ?? null;
  const number = evaluateText(shell, index);
  const key = number < 0 && state?.words ? Number(subscripts(state).at(-1)) + 1 + number : number;
  return key >= 0 ? String(key) : null;
}

function numberWord(value: number, at: Span): Word {
  return Number.isSafeInteger(value)
    ? madeWord(String(value), at)
    : unknownWord(at, false, { why: "it is calculated from an unknown number" });
}

/** The value of a text as arithmetic; NaN if it is unknown. */
export function evaluateText(shell: Shell, { text, at }: Word, depth = 0): number {
  const [, base, digits = ""] = /^\s*(?:(\d+)#|(?=-?[1-9]))(-?\d+)\s*$/.exec(text) ?? [];
  if (digits) return parseInt(digits, Number(base ?? 10));
  if (/^\s*(0[0-7]*)?\s*$/.test(text)) return parseInt(`0${text.trim()}`, 8);
  if (/^0x[\da-f]+$/i.test(text)) return Number(text);
  if (depth > 8 || /^[\d.]+\w*$|^\ufffc$|[$`]/.test(text)) return NaN;
  const source = madeWord(`((${text}))`, at);
  shell.budget.spend(50 + text.length);
  const command = shell.parser.parse(source.text).commands[0]?.command;
  return command?.type === "ArithmeticCommand" ? evaluate({ ...shell, source }, command.expression, depth + 1) : NaN;
}

/** Works out an arithmetic expression, and makes its assignments. NaN is unknown. */
export function evaluate(shell: Shell, node: Bash.ArithmeticExpression | undefined, depth = 0): number {
  if (!node) return NaN;
  const { variables } = shell;
  const at = placeOf(shell, node);
  const value = (inner: Bash.ArithmeticExpression): number => evaluate(shell, inner, depth);
  const variableIn = (text: string): { name: string; key: string | null } | undefined => {
    const [, name, index] = /^([A-Za-z_]\w*)(?:\[(.*)\])?$/.exec(text) ?? [];
    return name ? { name, key: index ? keyOf(shell, name, madeWord(index.replace(/^\$/, ""), at)) : "0" } : undefined;
  };
  const assign = (target: Bash.ArithmeticExpression, result: number): number => {
    const variable = target.type === "ArithmeticWord" ? variableIn(textIn(target).text) : undefined;
    if (variable) store(shell, variable.name, placeOf(shell, target), numberWord(result, at), variable.key);
    else variables.forgetAll("a variable is set whose name is not known", at);
    return result;
  };
  const textIn = (word: Bash.ArithmeticWord): Word => {
    if (word.parts)
      return joinSegments(
        word.parts.flatMap((part) => expandPart(shell, part, "quoted")),
        at,
      );
    const name = /^\$(\w+|#)$/.exec(word.value)?.[1];
    return name
      ? joinSegments(expandParameter(shell, { ...word, type: "SimpleExpansion", text: word.value }, "quoted"), at)
      : madeWord(word.value, at);
  };
  /** Runs one operand or the other, or with an unknown test either. */
  const either = (test: number, ifTrue: () => number, ifFalse: () => number): number => {
    if (!Number.isNaN(test)) return test ? ifTrue() : ifFalse();
    variables.join([variables.aside(ifTrue), variables.aside(ifFalse)]);
    return NaN;
  };
  switch (node.type) {
    case "ArithmeticGroup":
      return value(node.expression);
    case "ArithmeticCommandExpansion":
      return evaluateText(shell, variables.get(outputName(node))?.words?.[0] ?? unknownWord(at), depth + 1);
    case "ArithmeticWord": {
      const text = textIn(node);
      const variable = variableIn(text.text);
      // Bash pastes the text of `$A` in, where it is not a value of its own.
      if (!variable) return /^\s*-?[\w#]*\s*$/.test(text.text) ? evaluateText(shell, text, depth + 1) : NaN;
      const words = lookUp(shell, variable.name, variable.key);
      if (words?.[0]) shell.surroundings?.used(words[0], at);
      return words ? evaluateText(shell, words[0] ?? madeWord("", at), depth + 1) : NaN;
    }
    case "ArithmeticTernary":
      return either(
        value(node.test),
        () => value(node.consequent),
        () => value(node.alternate),
      );
    case "ArithmeticUnary": {
      const operand = value(node.operand);
      if (node.operator.length === 1)
        return node.operator === "!" ? calculate("==", operand, 0) : calculate(node.operator, 0, operand);
      const result = assign(node.operand, operand + (node.operator === "++" ? 1 : -1));
      return node.prefix ? result : operand;
    }
    case "ArithmeticBinary": {
      const { operator, left, right } = node;
      const isTrue = (): number => calculate("!=", value(right), 0);
      if (operator === "=") return assign(left, value(right));
      if (operator === "&&") return either(value(left), isTrue, () => 0);
      if (operator === "||") return either(value(left), () => 1, isTrue);
      if (/^([-+*/%&|^]|<<|>>)=$/.test(operator))
        return assign(left, calculate(operator.slice(0, -1), value(left), value(right)));
      return calculate(operator, value(left), value(right));
    }
  }
}

/** The words of a parameter, or with a key those of one item. Undefined if they are unknown. */
function lookUp({ variables }: Shell, name: string, key: string | null): readonly Word[] | undefined {
  if (/^[1-9]\d*$/.test(name)) [name, key] = [STATE.args, String(Number(name) - 1)];
  else if (name === "@" || name === "*") [name, key] = [STATE.args, "@"];
  const state = variables.get(variables.target(name) ?? "");
  if (!state?.words || key === null) return undefined;
  // The order of an associative array is that of a hash table.
  if (key === "@")
    return state.attributes?.includes("A") && state.words.length > 1
      ? state.words.map(({ at }) => unknownWord(at))
      : state.words;
  const index = state.keys ? state.keys.indexOf(key) : Number(key);
  const isShifted = state.words.some(({ spreads }, before) => spreads && before <= index);
  return isShifted ? undefined : index < 0 ? [] : state.words.slice(index, index + 1);
}

function reasonFor({ variables }: Shell, name: string): Reason {
  const state = variables.peek(name) ?? variables.peek(STATE.sourced);
  if (!NAME.test(name)) return { why: "it depends on how the script is called" };
  return (
    state?.reason ?? {
      why: state ? `${name} is set when the script runs` : `${name} comes from outside the script`,
      cause: state?.at,
    }
  );
}

/** `${A:-b}`, `${A:=b}`, `${A:+b}` and `${A:?b}`. Returns the parameter's own words if they hold. */
function withDefault(
  shell: Shell,
  part: Bash.ParameterExpansionPart,
  words: readonly Word[] | undefined,
  quoting: Quoting,
): Segment[] | "own" | undefined {
  const { parameter: name, operation } = part;
  if (operation?.type !== "Default") return "own";
  const { variables, surroundings } = shell;
  const { operator, operand } = operation;
  const at = placeOf(shell, part);
  const text = words?.map((word) => word.text).join("");
  if (operator.endsWith("?")) return "own";
  const isSet = !operator.startsWith(":")
    ? words && words.length > 0
    : text === undefined || /^\ufffc+$/.test(text)
      ? undefined
      : text !== "";
  // Outside quotes, the operand's own blanks separate arguments too.
  const loose = (one: Segment): Segment => (quoting === "bare" ? { ...one, mode: "split" } : one);
  const given = (): Segment[] =>
    operand.parts?.flatMap((one) =>
      one.type === "Literal" ? loose(literal(shell, one, quoting)) : expandPart(shell, one, quoting),
    ) ?? [loose(literal(shell, operand, quoting))];
  if (operator.endsWith("+")) return isSet === undefined ? undefined : isSet ? given() : [];
  if (isSet) return "own";
  let value: Word | undefined = expandText(shell, operand);
  if (isSet === undefined) {
    const isOutside =
      NAME.test(name) && !part.index && !part.prefix && !variables.peek(name) && !variables.peek(STATE.sourced);
    value = isOutside ? surroundings?.defaultOf(name, value, at) : undefined;
  }
  if (operator.endsWith("=")) store(shell, name, at, value, part.index ? null : "0");
  if (value) surroundings?.used(value, at);
  return value && (isSet === false ? given() : [{ word: value, mode: quoting === "bare" ? "split" : "whole" }]);
}

/** Applies an operator such as `%`, `/` or `:2:3`. */
function operate(
  shell: Shell,
  { operation, parameter }: Bash.ParameterExpansionPart,
  words: readonly Word[],
  isList: boolean,
): readonly Word[] | undefined {
  if (!operation || operation.type === "Default") return words;
  let edited: (Word | undefined)[] = [undefined];
  if (operation.type === "Slice") {
    const start = evaluateText(shell, expandText(shell, operation.offset));
    const length = operation.length ? evaluateText(shell, expandText(shell, operation.length)) : Infinity;
    const from = isList && !NAME.test(parameter) && start >= 0 ? (start || NaN) - 1 : start;
    if (Number.isNaN(from + length) || words.some((word) => (isList ? word.spreads : !word.value))) return undefined;
    if (isList) return words.slice(from).slice(0, length);
    return words.map((word) => {
      const first = from < -word.text.length ? word.text.length : word.text.length - word.text.slice(from).length;
      return sliceOf(word, first, first + word.text.slice(first).slice(0, length).length);
    });
  } else if (operation.type === "CaseModification" && !operation.operand?.text)
    edited = words.map((word) => editText(word, operation.operator));
  else if (operation.type === "Remove")
    edited = words.map((word) => editText(word, operation.operator, expandPattern(shell, operation.operand)));
  else if (operation.type === "Replace") {
    const [pattern, replacement] = [expandPattern(shell, operation.pattern), expandText(shell, operation.replacement)];
    edited = words.map((word) => editText(word, operation.operator, pattern, replacement));
  }
  return edited.every((word) => word !== undefined) ? edited : undefined;
}

function expandParameter(
  shell: Shell,
  part: Bash.SimpleExpansionPart | Bash.ParameterExpansionPart,
  quoting: Quoting,
): Segment[] {
  const braced = part.type === "ParameterExpansion" ? part : undefined;
  const at = placeOf(shell, part);
  let name = braced?.parameter ?? part.text.slice(1);
  const index = braced?.index;
  const list = /^[@*]$/.exec(index?.text ?? name)?.[0];
  const unknown = (): Segment[] => [
    { word: unknownWord(at, quoting === "bare" || list === "@", reasonFor(shell, name)), mode: "whole" },
  ];
  const key = list || name === "#" ? "@" : index ? keyOf(shell, name, expandText(shell, index)) : "0";
  let words = name === "0" || /^[-?$!]$/.test(name) ? undefined : lookUp(shell, name === "#" ? "@" : name, key);
  if (braced?.prefix === "!") {
    const state = shell.variables.peek(name);
    if (list)
      words =
        state && words?.every(({ value }) => value !== undefined)
          ? subscripts(state).map((one) => madeWord(one, at))
          : undefined;
    else {
      name = name === "#" || state?.attributes?.includes("n") ? "" : (words?.[0]?.value ?? "");
      words = /^\w+$/.test(name) ? lookUp(shell, name, "0") : undefined;
    }
  }
  for (const word of words ?? []) {
    shell.budget.spend(word.text.length + 20 * word.pieces.length + 20);
    shell.surroundings?.used(word, at);
  }
  const other = braced ? withDefault(shell, braced, words, quoting) : "own";
  if (other !== "own") return other ?? unknown();
  if (words && braced) words = operate(shell, braced, words, list !== undefined);
  if (words && (braced?.prefix === "#" || name === "#")) {
    const count =
      key === "@"
        ? words.some(({ spreads }) => spreads)
          ? NaN
          : words.length
        : words[0]
          ? (words[0].value?.length ?? NaN)
          : 0;
    return [{ word: numberWord(count, at), mode: "whole" }];
  }
  if (!words) return unknown();
  if (list === "@" && quoting !== "bare")
    return words.map((word, position) => ({ word, mode: position > 0 ? "next" : "whole", forwarded: name === "@" }));
  const separator = list ? separators(shell)?.charAt(0) : "";
  if (separator === undefined || (list && quoting === "bare" && !separator)) return unknown();
  return [{ word: joinWords(words, separator, at), mode: quoting === "bare" ? "split" : "whole" }];
}

function expandPart(shell: Shell, part: Bash.WordPart, quoting: Quoting): Segment[] {
  const whole = (word: Word): Segment[] => [{ word, mode: "whole" }];
  switch (part.type) {
    // A pattern that matches no file stays as it is, and none that we read is meant to match one.
    case "Glob": {
      if (!part.parts) return [literal(shell, part, quoting)];
      const bracket = (at: number): Segment[] => whole(sliceOf(shell.source, at, at + 1));
      return [
        ...bracket(part.pos),
        ...part.parts.flatMap((inner) => expandPart(shell, inner, quoting)),
        ...bracket(part.end - 1),
      ];
    }
    case "ExtendedGlob":
    case "Literal":
      return [literal(shell, part, quoting)];
    case "SingleQuoted":
      return whole(sliceOf(shell.source, part.pos + 1, part.end - 1));
    case "AnsiCQuoted":
      return whole(madeWord(part.value, placeOf(shell, part)));
    case "LocaleString":
    case "DoubleQuoted": {
      const inner = part.parts.flatMap((one) => expandPart(shell, one, "quoted"));
      return inner.length > 0 || /@/.test(part.text) ? inner : whole(madeWord("", placeOf(shell, part)));
    }
    case "SimpleExpansion":
    case "ParameterExpansion":
      return expandParameter(shell, part, quoting);
    case "ArithmeticExpansion":
      return whole(numberWord(evaluate(shell, part.expression), placeOf(shell, part)));
    case "CommandExpansion": {
      const at = placeOf(shell, part);
      const printed = shell.variables.get(outputName(part))?.words?.[0];
      if (!printed) return whole(unknownWord(at, quoting === "bare", { why: "it is the output of a command" }));
      shell.surroundings?.used(printed, at);
      return [
        {
          word: sliceOf(printed, 0, printed.text.replace(/\n+$/, "").length),
          mode: quoting === "bare" ? "split" : "whole",
        },
      ];
    }
    default:
      return whole(unknownWord(placeOf(shell, part)));
  }
}

function segmentsOf(shell: Shell, node: Bash.Word | Bash.HereDocBody, quoting: Quoting): Segment[] {
  return node.parts?.flatMap((part) => expandPart(shell, part, quoting)) ?? [literal(shell, node, quoting)];
}

const MOST_IN_RANGE = 64;

/** The numbers of `{1..4}` or `seq 1 4`, if they are few. */
export function countUp(first: number, last: number, step: number, at: Span): Word[] | undefined {
  const length = Math.max(0, Math.floor((last - first) / step) + 1);
  return length <= MOST_IN_RANGE
    ? Array.from({ length }, (_, index) => madeWord(String(first + index * step), at))
    : undefined;
}

/** The items of `{a,"b"}`, if they are only text. Unquoted JSON is such a list to the shell. */
function listedIn(shell: Shell, list: Bash.WordPart): Word[] | undefined {
  const { text, pos } = list;
  const at = placeOf(shell, list);
  const [, first, last] = /^\{(0|[1-9]\d*)\.\.(0|[1-9]\d*)\}$/.exec(text) ?? [];
  if (first && last) return countUp(Number(first), Number(last), Number(last) < Number(first) ? -1 : 1, at);
  if (!/^\{[^{}$`\\\ufffc]*\}$/.test(text)) return undefined;
  const items: Word[][] = [[]];
  for (const { 0: piece, index } of text.matchAll(/"[^"]*"|'[^']*'|,|[^"',{}]+/g)) {
    const quote = /^["']/.test(piece) ? 1 : 0;
    if (piece === ",") items.push([]);
    else items.at(-1)?.push(sliceOf(shell.source, pos + index + quote, pos + index + piece.length - quote));
  }
  return items.length > 1 ? items.map((pieces) => joinWords(pieces, "", at)) : undefined;
}

/** The arguments that one written word becomes. */
export function expandWord(shell: Shell, node: Bash.Word): Word[] {
  if (!node.parts && !/[\\\ufffc]/.test(node.text)) return [sliceOf(shell.source, node.pos, node.end)];
  const at = placeOf(shell, node);
  const [list, another] = node.parts?.filter(({ type }) => type === "BraceExpansion") ?? [];
  const items = list && !another ? listedIn(shell, list) : undefined;
  if (!items) return splitFields(shell, segmentsOf(shell, node, "bare"), at);
  const segments = (word: Word): Segment[] =>
    node.parts?.flatMap((part) =>
      part === list ? [{ word, mode: "whole" as const }] : expandPart(shell, part, "bare"),
    ) ?? [];
  return items.flatMap((item) => splitFields(shell, segments(item), at));
}

/** IFS; undefined if it is unknown. */
export function separators({ variables }: Shell): string | undefined {
  const state = variables.get("IFS");
  return !state || state.words?.length === 0 ? " \t\n" : state.words?.[0]?.value;
}

/** A text's fields and the separators between them, in turn. Undefined if some field would be empty. */
export function cutAt(word: Word, signs: string | undefined): Word[] | undefined {
  if (signs === undefined) return undefined;
  const set = signs.replace(/[\\\]^-]/g, "\\$&");
  const parts = partsIn(word, new RegExp(`[${set}]+|[^${set}]+`, "g"));
  const hasEmpty = parts.some(
    ({ text }, index) => signs.includes(text.charAt(0)) && text.replace(/\s/g, "").length > Math.min(index, 1),
  );
  return hasEmpty ? undefined : parts;
}

function splitFields(shell: Shell, segments: readonly Segment[], at: Span): Word[] {
  if (segments.every(({ forwarded }) => forwarded)) return segments.map(({ word }) => word);
  const fields: Word[][] = [[]];
  for (const { word, mode } of segments) {
    if (mode === "next") fields.push([]);
    const signs = mode === "split" ? separators(shell) : "";
    if (mode !== "split") fields.at(-1)?.push(word);
    else
      for (const part of cutAt(word, signs) ?? [unknownWord(at, true, reasonFor(shell, "IFS"))]) {
        if (signs?.includes(part.text.charAt(0))) fields.push([]);
        else fields.at(-1)?.push({ ...part, spreads: part.text === UNKNOWN });
      }
  }
  return fields
    .filter((parts) => parts.length > 0)
    .map((parts) => ({ ...joinWords(parts, "", at), spreads: parts.every((part) => part.spreads) }));
}

function joinSegments(segments: readonly Segment[], at: Span): Word {
  return joinWords(
    segments.flatMap(({ word, mode }) => (mode === "next" ? [madeWord(" ", at), word] : [word])),
    "",
    at,
  );
}

/** The value of an assignment or a here-document, which is never split. */
export function expandText(shell: Shell, node: Bash.Word | Bash.HereDocBody): Word {
  return joinSegments(segmentsOf(shell, node, node.type === "Word" ? "bare" : "document"), placeOf(shell, node));
}

/** A pattern of `case` or of `${A%b}`, as the source of a regular expression. What is quoted matches itself. */
export function expandPattern(shell: Shell, node: Bash.Word): string | undefined {
  const parts = node.parts?.map((part) => {
    const text =
      part.type === "Literal" ? part.text : joinSegments(expandPart(shell, part, "bare"), placeOf(shell, part)).text;
    return patternOf(text, part.type.endsWith("Quoted"));
  }) ?? [patternOf(node.text, false)];
  return parts.includes(undefined) ? undefined : parts.join("");
}
