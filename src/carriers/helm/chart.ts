// Fills a chart's template in from its values. An action that needs more than plain references stays as it is written.
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, sliceOf, type Word } from "../../model/word.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarOf, scalarValue } from "../../value/node.js";
import { isEmpty } from "./values.js";

/** A value, or the text that a function has made of one. Undefined is unknown. */
type Value = Node | Word | undefined;

const ACTION = /\{\{(- )?\s*(\/\*[^]*?\*\/|(?:"(?:\\.|[^"\\\n])*"|[^"{}]){0,2000}?)\s*( -)?\}\}/g;
const TOKEN = /"(?:\\.|[^"\\])*"|[()|]|[^\s()|]+/g;
const DEEPEST = 50;

function toNode(value: Value): Node | undefined {
  return value && "pieces" in value ? scalarOf(value.at, value.text) : value;
}

/** A value that is missing or empty is usually given at installation, so it stays unknown. */
function toText(value: Value): Word | undefined {
  if (!value || "pieces" in value) return value;
  const plain = scalarValue(value) ?? "";
  return plain === "" ? undefined : madeWord(String(plain), value);
}

function indented(text: Word, width: number): Word {
  return replaceIn(text, /\n/g, () => `\n${" ".repeat(width)}`);
}

function toYaml(node: Node, depth = 0): Word | undefined {
  if (node.kind === "unknown" || depth > DEEPEST) return undefined;
  if (node.kind === "scalar") return madeWord(JSON.stringify(node.value), node);
  const parts = [
    ...itemsOf(node).map((value) => ({ lead: madeWord("-", value), value, isBelow: false })),
    ...entriesOf(node).map(({ name, key, value }) => ({
      lead: joinWords(
        [madeWord(/^[a-z][\w./-]+$/i.test(name) ? name : JSON.stringify(name), key), madeWord(":", key)],
        "",
        key,
      ),
      value,
      isBelow: value.kind !== "scalar" && !isEmpty(value),
    })),
  ];
  if (parts.length === 0) return madeWord(node.kind === "mapping" ? "{}" : "[]", node);
  const lines: Word[] = [];
  for (const { lead, value, isBelow } of parts) {
    const text = toYaml(value, depth + 1);
    if (!text || text.text.length > 100_000) return undefined;
    lines.push(joinWords([lead, indented(text, 2)], isBelow ? "\n  " : " ", node));
  }
  return joinWords(lines, "\n", node);
}

/** Sprig's and Go's functions, on known arguments. A piped value is the last. */
function apply(name: string, args: readonly (Node | Word)[], at: Span): Value {
  const nodes = args.flatMap((one) => toNode(one) ?? []);
  const [first, last, text] = [nodes[0], nodes.at(-1), toText(args.at(-1))];
  if (!first || !last) return undefined;
  const width = Number(scalarValue(first));
  switch (name) {
    case "default":
      return isEmpty(last) ? first : last;
    case "required":
      return isEmpty(last) ? undefined : last;
    case "quote":
    case "squote":
      return text && madeWord(JSON.stringify(text.text), text.at);
    case "toString":
      return text;
    case "int":
      return Number.isInteger(scalarValue(last)) ? last : undefined;
    case "toYaml":
      return toYaml(last);
    case "indent":
    case "nindent":
      if (!text || !(width >= 0 && width < 200)) return undefined;
      return joinWords(
        [madeWord((name === "nindent" ? "\n" : "") + " ".repeat(width), at), indented(text, width)],
        "",
        at,
      );
    case "not":
    case "empty":
      return scalarOf(at, isEmpty(last));
    case "and":
    case "or":
      return nodes.find((one) => isEmpty(one) === (name === "and")) ?? last;
    case "eq":
    case "ne":
      return scalarOf(at, nodes.slice(1).some((one) => scalarValue(one) === scalarValue(first)) === (name === "eq"));
    default:
      return undefined;
  }
}

/** What `$` and `.` stand for. */
interface Scope {
  readonly root: Node;
  readonly dot: Node | undefined;
}

function lookUp(token: string, { root, dot }: Scope, at: Span): Value {
  if (/^("[^\\]*"|-?(0|[1-9]\d*)(\.\d+)?|true|false)$/.test(token) && token.endsWith('"') === token.startsWith('"'))
    return scalarOf(
      at,
      token.startsWith('"') ? token.slice(1, -1) : /^[tf]/.test(token) ? token === "true" : Number(token),
    );
  if (!/^(\.|\$?(\.\w+)+)$/.test(token)) return undefined;
  const path = token.match(/\w+/g) ?? [];
  const start = token.startsWith("$") ? root : dot;
  if (path.length === 0) return start;
  const owner = path.length > 1 ? nodeAt(start, ...path.slice(0, -1)) : start;
  const isValue = start !== root || path[0] === "Values";
  const found = nodeAt(owner, ...path.slice(-1));
  if (found?.kind === "unknown") return undefined;
  if (!isValue && found?.kind === "scalar") return scalarOf(at, found.value);
  return found ?? (isValue && owner?.kind === "mapping" ? scalarOf(at, null) : undefined);
}

/** Takes one pipeline off the front of some tokens. */
function evaluate(tokens: string[], scope: Scope, at: Span, depth = 0): Value {
  let piped: Value[] = [];
  for (let token: string | undefined = "|"; token === "|" && depth < DEEPEST;) {
    const name = /^(?!true$|false$)[a-z]\w*$/.test(tokens[0] ?? "") ? tokens.shift() : undefined;
    const args: Value[] = [];
    while ((token = tokens.shift()) !== undefined && token !== "|" && token !== ")")
      args.push(token === "(" ? evaluate(tokens, scope, at, depth + 1) : lookUp(token, scope, at));
    const all = [...args, ...piped];
    const known = all.filter((one) => one !== undefined);
    piped = [
      known.length < all.length ? undefined : name ? apply(name, known, at) : all.length === 1 ? all[0] : undefined,
    ];
  }
  return piped[0];
}

/** An open `if`, `with`, `range` or `define`. One that is not `decided` stays in the text, with all its branches. */
interface Block extends Scope {
  readonly decided: boolean;
  readonly shown: boolean;
  /** One of its branches has been taken. */
  readonly taken: boolean;
}

/** `root` has `Values`, and what is known of `Release` and `Chart`. `left` are the actions that stay. */
export function fillTemplate(file: SourceFile, root: Node): { readonly text: Word; readonly left: readonly Span[] } {
  const whole = madeWord(file.text, spanOf(file, 0, file.text.length));
  const top: Block = { root, dot: root, decided: true, shown: true, taken: true };
  const [blocks, parts, left]: [Block[], Word[], Span[]] = [[], [], []];
  let from = 0;
  let trimsNext = false;
  const keepUpTo = (end: number, trims: boolean, { shown }: Block): void => {
    const text = file.text.slice(from, end);
    const start = trimsNext ? end - text.trimStart().length : from;
    if (shown) parts.push(sliceOf(whole, start, Math.max(start, trims ? from + text.trimEnd().length : end)));
  };
  for (const { 0: written, 1: before, 2: body = "", 3: after, index } of file.text.matchAll(ACTION)) {
    const at = spanOf(file, index, index + written.length);
    const current = blocks.at(-1) ?? top;
    const [, isElse, keyword, rest = ""] =
      /^(else\b\s*)?(?:(if|with|range|define|block|end)\b)?([^]*)/.exec(body) ?? [];
    const closed = isElse || keyword === "end" ? blocks.pop() : undefined;
    const outer = blocks.at(-1) ?? top;
    const value = body.startsWith("/*") ? madeWord("", at) : evaluate(rest.match(TOKEN) ?? [], outer, at);
    let filled =
      keyword === "end" && closed?.decided ? madeWord("", at) : isElse || keyword ? undefined : toText(value);
    if (keyword !== "end" && (isElse || keyword)) {
      const tested = keyword === "if" || keyword === "with" ? toNode(value) : keyword ? undefined : scalarOf(at, true);
      const decided = closed?.decided ?? tested !== undefined;
      const holds = !closed?.taken && !isEmpty(tested);
      // The branches before an `else if` that cannot be decided are gone, so it opens a block of its own.
      const reopens = closed?.decided && !closed.taken && !tested;
      const dot = keyword === "with" ? tested : keyword === "if" || !keyword ? outer.dot : undefined;
      const isKept = !decided || reopens;
      blocks.push({
        root,
        dot,
        decided: !isKept,
        shown: outer.shown && (isKept || holds),
        taken: closed?.taken || holds,
      });
      filled = reopens ? madeWord("\n{{ if unknown }}", at) : decided ? madeWord("", at) : undefined;
    }
    keepUpTo(index, filled !== undefined && before !== undefined, current);
    if (outer.shown) parts.push(filled ?? sliceOf(whole, at.start, at.end));
    if (outer.shown && !filled && !closed) left.push(at);
    [from, trimsNext] = [at.end, filled !== undefined && after !== undefined];
  }
  keepUpTo(file.text.length, false, blocks.at(-1) ?? top);
  return { text: joinWords(parts, "", whole.at), left };
}
