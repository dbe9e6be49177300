// Assignments, and the built-in commands that change a shell's state.
import { posix } from "node:path";
import type * as Bash from "unbash";
import { type Span, textOf } from "../../model/source.js";
import {
  joinWords,
  madeWord,
  partsIn,
  sliceOf,
  splitAssignment,
  trimWord,
  UNKNOWN,
  unknownWord,
  type Word,
} from "../../model/word.js";
import {
  cutAt,
  evaluateText,
  expandText,
  expandWord,
  keyOf,
  placeOf,
  separators,
  type Shell,
  store,
} from "./expand.js";
import { format } from "./operators.js";
import { NAME, STATE } from "./variables.js";
import { type Status, test, truthOf } from "./conditions.js";

export interface Scope extends Shell {
  /** Of the function that is running: its depth among the calls, and the names that it may have made local. */
  readonly frame?: { readonly depth: number; readonly locals: Set<string> };
}

const UNNAMED = "a variable is set whose name is not known";

/** Works out what an assignment stores, and returns the function that stores it. */
export function prepare(shell: Shell, node: Bash.Assignment): () => void {
  const { variables } = shell;
  const { name, value, append, index } = node;
  const at = placeOf(shell, { pos: node.pos, end: node.pos + name.length });
  const target = (): string => variables.target(name) ?? "";
  if (value.type === "Word") {
    const text = expandText(shell, value);
    return () => {
      const key = index ? keyOf(shell, name, expandText(shell, index)) : "0";
      if (!append) return store(shell, name, at, text, key);
      const before = variables.get(target());
      const head =
        (!index && (before?.words ? (before.words[0] ?? madeWord("", at)) : undefined)) || unknownWord(at, true);
      shell.budget.spend(5 * head.pieces.length + head.text.length);
      store(shell, name, at, joinWords([head, text], before?.attributes?.includes("i") ? "+" : "", text.at), key);
    };
  }
  const isKeyed = value.elements.some(({ text }) => /^\[.*\]\+?=/.test(text));
  const items = value.elements.flatMap((element) =>
    isKeyed ? expandText(shell, element) : expandWord(shell, element),
  );
  return () => {
    const before = append ? variables.get(target()) : variables.peek(target());
    if (before?.attributes?.includes("r")) return;
    if (!target()) return variables.forgetAll(UNNAMED, at);
    const { exported, attributes } = before ?? {};
    const kept = append ? (before?.words ?? [unknownWord(at, true)]) : [];
    const keys = append ? before?.keys : undefined;
    shell.budget.spend(kept.length);
    if (!isKeyed) {
      const isPlain = !keys && !(items.length > 0 && /[Ailu?]/.test(attributes ?? ""));
      return variables.set(target(), { at, exported, attributes, words: isPlain ? kept.concat(items) : undefined });
    }
    variables.set(target(), { at, exported, attributes, words: kept, keys: kept.length > 0 ? keys : [] });
    for (const item of items) {
      const end = /^\[[^\]]*\]=/.exec(item.text)?.[0].length;
      store(
        shell,
        name,
        at,
        end ? sliceOf(item, end) : undefined,
        end ? keyOf(shell, name, sliceOf(item, 1, end - 2)) : null,
      );
    }
  };
}

/** Stores into the variable that a word names, such as `A` or `A[2]`. */
function storeNamed(shell: Shell, name: Word, value: Word | undefined): void {
  const [, variable, index] = /^([A-Za-z_]\w*)(?:\[(.*)\])?$/.exec(name.text) ?? [];
  if (variable) store(shell, variable, name.at, value, index ? keyOf(shell, variable, madeWord(index, name.at)) : "0");
  else if (name.value === undefined) shell.variables.forgetAll(UNNAMED, name.at);
}

function storeList({ variables }: Shell, { text, at }: Word, words: readonly Word[] | undefined): void {
  const name = variables.target(text);
  if (name && NAME.test(name)) variables.set(name, { at, words });
  else variables.forgetAll(UNNAMED, at);
}

/** The entry that holds what a function's local variable hides. */
export function hiddenName(depth: number, name: string): string {
  return `${depth}:${name}`;
}

/** An argument of `declare` and its kin. */
export type Declared = Word | { readonly name: Word; readonly assign: () => void };

/** `export`, `declare`, `typeset`, `local` and `readonly`. */
export function declare(shell: Scope, program: string, args: readonly Declared[]): void {
  const { variables, frame } = shell;
  const flags = (sign: string): string =>
    args.flatMap((one) => ("text" in one && one.text.startsWith(sign) ? one.text : [])).join("");
  const [given, taken] = [flags("-"), flags("+")];
  if (/[fFp]/.test(given)) return;
  const isExport = program === "export";
  const isLocal = frame && !isExport && program !== "readonly" && !given.includes("g");
  const exports =
    taken.includes("x") || (isExport && given.includes("n")) ? false : isExport || given.includes("x") || undefined;
  const letters = isExport ? "" : given.replace(/[^Ailu]/g, "");
  const lasting =
    (program === "readonly" || given.includes("r") ? "r" : "") + (!isExport && given.includes("n") ? "n" : "");
  for (const argument of args) {
    if ("text" in argument && /^[-+]/.test(argument.text)) continue;
    const parts = "text" in argument ? splitAssignment(argument) : undefined;
    const word = "text" in argument ? (parts?.name ?? argument) : argument.name;
    const written = /^[A-Za-z_]\w*(?=$|\[|\+$)/.exec(word.text)?.[0];
    const name = isLocal || lasting.includes("n") ? written : written && variables.target(written);
    if (!name) {
      if (word.value === undefined || written) variables.forgetAll(UNNAMED, word.at);
      continue;
    }
    const { at } = word;
    const outer = variables.peek(name);
    if (isLocal && !variables.peek(hiddenName(frame.depth, name)) && !outer?.attributes?.includes("r")) {
      frame.locals.add(name);
      variables.set(hiddenName(frame.depth, name), { at, hidden: { state: outer } });
      variables.set(name, { at, words: [], exported: outer?.exported });
    }
    const amend = (added: string, exported: boolean | undefined): void => {
      const state = variables.peek(name) ?? { at, words: given.includes("A") ? [] : undefined };
      const attributes = [...new Set((state.attributes ?? "") + added)]
        .filter((letter) => !taken.includes(letter))
        .join("");
      variables.set(
        name,
        withState(state, { attributes: attributes || undefined, ...(exported !== undefined && { exported }) }),
      );
    };
    if (lasting.includes("n") && outer?.attributes?.includes("n")) variables.set(name, { at, words: [] });
    if (letters || taken) amend(letters, undefined);
    // With -g, a caller's local variable of that name is passed over.
    const isShadowed =
      given.includes("g") &&
      Array.from({ length: frame?.depth ?? 0 }).some((_, depth) => variables.peek(hiddenName(depth + 1, name)));
    if (isShadowed) variables.volatile.add(name);
    if ("assign" in argument) argument.assign();
    else if (parts)
      storeNamed(
        shell,
        word.text.endsWith("+") ? madeWord(name, at) : word,
        word.text.endsWith("+") || parts.value.text.startsWith("(") ? undefined : parts.value,
      );
    amend(lasting, exports);
  }
}

type State = NonNullable<ReturnType<Shell["variables"]["peek"]>>;

/** Changes a variable's attributes in each of its forms. */
function withState(state: State, change: Partial<State>): State {
  const choice = state.choice && {
    ...state.choice,
    states: state.choice.states.map((one) => one && withState(one, change)),
  };
  return { ...state, ...change, choice };
}

/** The operands of a built-in, and its options by letter. `valued` are the letters that take a value. */
function parseFlags(args: readonly Word[], valued: string): { flags: Map<string, Word | undefined>; operands: Word[] } {
  const flags = new Map<string, Word | undefined>();
  let index = 0;
  for (let word; (word = args[index]) && /^-./.test(word.text); index++) {
    for (let at = 1; at < word.text.length; at++) {
      const letter = word.text.charAt(at);
      const takesValue = valued.includes(letter);
      flags.set(letter, !takesValue ? undefined : at + 1 < word.text.length ? sliceOf(word, at + 1) : args[++index]);
      if (takesValue) break;
    }
  }
  return { flags, operands: args.slice(index) };
}

/** `signs` is the IFS that it runs with. */
function read(shell: Shell, args: readonly Word[], { input, signs, at }: BuiltinCall): undefined {
  const { flags, operands } = parseFlags(args, "adinNptu");
  const isPlain =
    input?.value !== undefined &&
    !input.text.includes("\\") &&
    [...flags].every(([flag, value]) => "ra".includes(flag) || (flag === "d" && value?.text === ""));
  const line = isPlain ? sliceOf(input, 0, input.text.search(flags.has("d") ? /$/ : /\n|$/)) : undefined;
  const parts = line && cutAt(signs?.includes(" ") ? trimWord(line) : line, signs);
  const array = flags.get("a");
  if (array)
    return void storeList(
      shell,
      array,
      parts?.filter((_, index) => index % 2 === 0),
    );
  const names = operands.length > 0 ? operands : [madeWord("REPLY", at)];
  names.forEach((name, index) => {
    const own = parts?.slice(
      2 * index,
      index < names.length - 1 || parts.length === 2 * index + 2 ? 2 * index + 1 : undefined,
    );
    storeNamed(shell, name, own && joinWords(own, "", own[0]?.at ?? at));
  });
  return undefined;
}

function set({ variables }: Shell, args: readonly Word[], { at }: BuiltinCall): Status {
  let index = 0;
  for (let word; (word = args[index]) && /^[-+]\w/.test(word.text); index++) {
    const option = word.text.endsWith("o") ? args[++index]?.text : undefined;
    if (word.text.includes("a") || option === "allexport")
      variables.set(STATE.exportAll, { at, words: word.text.startsWith("-") ? [word] : [] });
  }
  if (index < args.length)
    variables.set(STATE.args, { at, words: args.slice(index + Number(/^--?$/.test(args[index]?.text ?? ""))) });
  return true;
}

function shift(shell: Shell, [count]: readonly Word[], { at }: BuiltinCall): Status {
  const words = shell.variables.get(STATE.args)?.words;
  const number = count ? evaluateText(shell, count) : 1;
  const isKnown = words && number >= 0 && !words.slice(0, number).some(({ spreads }) => spreads);
  shell.variables.set(STATE.args, { at, words: isKnown ? words.slice(number > words.length ? 0 : number) : undefined });
  return isKnown ? number <= words.length : undefined;
}

function unset(shell: Shell, args: readonly Word[]): Status {
  const { variables } = shell;
  const { flags, operands } = parseFlags(args, "");
  for (const word of operands) {
    const name = flags.has("n") ? word.text : variables.target(word.text);
    if (flags.has("f") || (!variables.peek(word.text) && variables.peek(`${word.text}()`)))
      variables.set(`${word.text}()`, undefined);
    else if (!name || !NAME.test(name)) storeList(shell, madeWord(word.text.replace(/\[.*/, ""), word.at), undefined);
    else if (!variables.peek(name)?.attributes?.includes("r"))
      variables.set(name, { at: word.at, words: [], exported: false });
  }
  return true;
}

/** The ways in which scripts name their own folder, or the project's, from which files are looked for anyway. */
const OWN_FOLDER = /dirname|BASH_SOURCE|\$\{0%|SUBMIT_DIR|O_WORKDIR|WORKSPACE|PROJECT_DIR|rev-parse/;

/** A path as it is meant after the script's `cd`s. Undefined if the folder is unknown. */
export function resolvePath({ variables }: Shell, path: Word): Word | undefined {
  const state = variables.get(STATE.folder);
  if (!state || /^[/~\ufffc]/.test(path.text)) return path;
  const folder = state.words?.at(-1)?.value;
  return folder === undefined ? undefined : madeWord(posix.join(folder, path.text), path.at);
}

/** The folder's entry is the stack of `pushd`, with the present folder last. */
function changeFolder(program: string): Builtin {
  return (shell, args, { at }) => {
    const stack = shell.variables.get(STATE.folder) ?? { words: [madeWord(".", at)] };
    const path = args.find(({ text }) => !/^-./.test(text));
    const isOwn = path?.text.startsWith(UNKNOWN) && OWN_FOLDER.test(textOf(path.pieces[0]?.at ?? at));
    const folder =
      path && isOwn ? madeWord(`.${path.text.slice(1)}`, at) : path && path.text !== "-" && resolvePath(shell, path);
    const kept = program === "pushd" ? stack.words : stack.words?.slice(0, -1);
    shell.variables.set(STATE.folder, {
      at,
      words: program === "popd" ? kept : [...(kept ?? []), folder || unknownWord(at)],
    });
    return undefined;
  };
}

interface BuiltinCall {
  readonly at: Span;
  /** Its here-document. */
  readonly input: Word | undefined;
  readonly signs: ReturnType<typeof separators>;
}

type Builtin = (shell: Shell, args: readonly Word[], call: BuiltinCall) => Status;

const readLines: Builtin = (shell, args, { input, at }) => {
  const { flags, operands } = parseFlags(args, "dnOsuCc");
  const isPlain = input?.value !== undefined && [...flags.keys()].join() === "t" && !/^\n|\n\n/.test(input.text);
  return void storeList(shell, operands[0] ?? madeWord("MAPFILE", at), isPlain ? partsIn(input, /[^\n]+/g) : undefined);
};

/** The built-ins that start no program. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map<string, Builtin>([
  [":", () => true],
  ["true", () => true],
  ["false", () => false],
  ["test", test],
  ["[", (shell, args) => test(shell, args.slice(0, -1))],
  ["set", set],
  ["shift", shift],
  ["unset", unset],
  ["read", read],
  ["mapfile", readLines],
  ["readarray", readLines],
  ["cd", changeFolder("cd")],
  ["pushd", changeFolder("pushd")],
  ["popd", changeFolder("popd")],
  ["let", (shell, args) => truthOf(args.map((word) => evaluateText(shell, word)).at(-1) ?? NaN)],
  [
    "getopts",
    (shell, [, name], { at }) =>
      void [name ?? [], madeWord("OPTARG", at), madeWord("OPTIND", at)]
        .flat()
        .forEach((one) => storeNamed(shell, one, undefined)),
  ],
  [
    "printf -v",
    (shell, [, name, ...rest], { at }) => (
      name && storeNamed(shell, name, format(rest[0]?.text === "--" ? rest.slice(1) : rest, at)),
      true
    ),
  ],
]);
