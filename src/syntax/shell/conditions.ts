// The tests of a shell: `test`, `[`, `[[` and the patterns of a `case`.
import type * as Bash from "unbash";
import { madeWord, type Word } from "../../model/word.js";
import { holds } from "../clues.js";
import { evaluateText, expandPattern, expandText, placeOf, type Shell } from "./expand.js";
import { calculate, COMPARISONS, matches } from "./operators.js";

/** Whether a command succeeds; undefined if that is not known. */
export type Status = boolean | undefined;

/** A word's text, if a branch may be ruled out by it. */
function sureText({ surroundings }: Shell, word: Word | undefined): string | undefined {
  return word && !surroundings?.isAssumed(word) ? word.value : undefined;
}

function negate(status: Status): Status {
  return status === undefined ? undefined : !status;
}

/** `test` and `[`. Tests of files are unknown. */
export function test(shell: Shell, args: readonly Word[]): Status {
  if (args.some(({ spreads }) => spreads)) return undefined;
  const [first, second, third] = args.map((word) => sureText(shell, word));
  if (args.length < 2) return args.length === 0 ? false : first === undefined ? undefined : first !== "";
  if (first === "!" && args.length !== 3) return negate(test(shell, args.slice(1)));
  if (args.length === 2)
    return first === "-n"
      ? test(shell, args.slice(1))
      : first === "-z"
        ? negate(test(shell, args.slice(1)))
        : undefined;
  if (args.length > 3 || first === undefined || second === undefined || third === undefined) return undefined;
  if (/^(==?|!=)$/.test(second)) return (first === third) === (second !== "!=");
  if (first === "!") return negate(test(shell, args.slice(1)));
  return /^-?\d+ -?\d+$/.test(`${first} ${third}`)
    ? truthOf(calculate(COMPARISONS[second] ?? "", Number(first), Number(third)))
    : undefined;
}

export function truthOf(number: number): Status {
  return Number.isNaN(number) ? undefined : number !== 0;
}

/** Whether the word of a `case` or a `[[` matches a pattern. */
export function matchWord(shell: Shell, word: Word, pattern: Bash.Word): Status {
  const status = matches(sureText(shell, word), expandPattern(shell, pattern));
  return status === false && holds(word.at.file.text, "nocasematch") ? undefined : status;
}

/** `[[ … ]]`. */
export function testExpression(shell: Shell, node: Bash.TestExpression): Status {
  switch (node.type) {
    case "TestGroup":
      return testExpression(shell, node.expression);
    case "TestNot": {
      const status = testExpression(shell, node.operand);
      return node.negations.length % 2 === 1 ? negate(status) : status;
    }
    case "TestLogical": {
      const [statuses, decisive] = [
        node.operands.map((operand) => testExpression(shell, operand)),
        node.operator === "||",
      ];
      return statuses.includes(decisive) ? decisive : statuses.includes(undefined) ? undefined : !decisive;
    }
    case "TestUnary":
      return test(shell, [madeWord(node.operator, placeOf(shell, node)), expandText(shell, node.operand)]);
    case "TestBinary": {
      const left = expandText(shell, node.left);
      const comparison = COMPARISONS[node.operator];
      if (comparison) {
        const right = expandText(shell, node.right);
        const status = truthOf(calculate(comparison, evaluateText(shell, left), evaluateText(shell, right)));
        return [left, right].some((side) => shell.surroundings?.isAssumed(side)) ? undefined : status;
      }
      if (!/^(==?|!=)$/.test(node.operator)) return undefined;
      const status = matchWord(shell, left, node.right);
      return node.operator === "!=" ? negate(status) : status;
    }
  }
}
