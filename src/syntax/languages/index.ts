// Evaluates Scala, Kotlin, Java and C++. A file may be a fragment, and what does not parse loses only itself.
import type { SourceFile, Span } from "../../model/source.js";
import { evaluateProgram } from "../../value/evaluate.js";
import { ABSENT, isGap, itemsIn, newList, orElse, setItems, storeAll, unknown } from "../../value/evaluator/heap.js";
import {
  item,
  iterate,
  listFields,
  lookUpKey,
  spreadFields,
  storeItem,
  storeKey,
} from "../../value/evaluator/members.js";
import type { Dict, Host, Library, List, Run, Value } from "../../value/evaluator/state.js";
import type { EvaluatedProgram } from "../../value/program.js";
import { wordFinder } from "../clues.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { loadParser } from "../grammars.js";
import { Translator } from "./translator.js";
import { withSyntax } from "./tree.js";

// What the methods of the standard libraries' maps and lists do. Any other method makes its collection unknown.

/** Gives undefined if the arguments are not of a form that it knows. */
type Method<Receiver> = (run: Run, receiver: Receiver, given: readonly Value[], at: Span) => Value | undefined;
type Methods<Receiver> = readonly (readonly [names: RegExp, method: Method<Receiver>])[];

/** The key and the value, as two arguments or as one pair. */
function splitPair(run: Run, given: readonly Value[]): readonly Value[] {
  const parts = given.length === 1 && given[0]?.kind === "list" ? itemsIn(run, given[0]) : given;
  return parts.length === 2 && !parts.some(isGap) ? parts : [];
}

function put(keepsOld: boolean): Method<Dict> {
  return (run, map, given, at) => {
    const [key, value] = splitPair(run, given);
    if (!key || !value) return undefined;
    storeKey(run, map.table, key, (keepsOld && orElse(run, lookUpKey(run, map, key, at), () => value)) || value, at);
    return unknown(run, at, "it is what a map held before");
  };
}

const SHARED: Methods<Dict | List> = [
  [/^(size|length|contains\w*|count|isEmpty|empty|reserve)$/, (run, _, __, at) => unknown(run, at, "it is computed")],
  [/^(get|at)$/, (run, collection, [key], at) => key && item(run, collection, key, at)],
];

const MAP: Methods<Dict> = [
  ...SHARED,
  [/^(put|update|insert_or_assign|\+=)$/, put(false)],
  [/^(putIfAbsent|insert|(try_)?emplace)$/, put(true)],
  [/^putAll$/, (run, map, [more], at) => more && (storeAll(run, map.table, spreadFields(run, more, at)), map)],
  [
    /^(remove|erase)$/,
    (run, map, [key, more], at) => {
      if (key?.kind !== "scalar" || more) return undefined;
      storeItem(run, map, key, ABSENT, at);
      return unknown(run, at, "it is what a map held before");
    },
  ],
  [/^(entrySet|toSeq|toList)$/, (run, map, _, at) => newList(run, at, iterate(run, map, at))],
  [
    /^keySet$/,
    (run, map, _, at) =>
      newList(
        run,
        at,
        listFields(run, map, ({ key }) => key),
      ),
  ],
];

const LIST: Methods<List> = [
  ...SHARED,
  [
    /^(add|append|push_back)$/,
    (run, list, [one, more], at) => {
      if (!one || more) return undefined;
      setItems(run, list, [...itemsIn(run, list), one]);
      return unknown(run, at, "it is computed");
    },
  ],
  [/^getKey$/, (run, pair) => splitPair(run, [pair])[0]],
  [/^getValue$/, (run, pair) => splitPair(run, [pair])[1]],
];

function findMethod<Receiver>(
  methods: Methods<Receiver>,
  receiver: Receiver,
  name: string,
): ReturnType<Library["method"]> {
  const method = methods.find(([names]) => names.test(name))?.[1];
  return (
    method &&
    ((run, { items, named }, at) =>
      named.size > 0 || items.some(isGap) ? undefined : method(run, receiver, items, at))
  );
}

const LIBRARY: Library = {
  functions: new Map(),
  method(receiver, name) {
    if (receiver.kind === "dict") return findMethod(MAP, receiver, name);
    return receiver.kind === "list" ? findMethod(LIST, receiver, name) : undefined;
  },
  // Setters keep or copy what they are given.
  onlyReads:
    /(^|\.)(set[A-Z]\w*|add[A-Z]\w*|config|\w+Resources|putAll|\w+(Operator|Affinity)|print\w*|assert\w*|(EXPECT|ASSERT)_\w+|info|debug|warn)$/,
};

const LANGUAGES = {
  scala: () => import("./scala.js"),
  kotlin: () => import("./kotlin.js"),
  java: () => import("./java.js"),
  cpp: () => import("./cpp.js"),
};

/** Only the file itself is followed. `words` are those that its readers look for. */
export async function evaluateSource(
  file: SourceFile,
  language: keyof typeof LANGUAGES,
  words: readonly (RegExp | undefined)[],
  subclasses: readonly SourceFile[],
): Promise<EvaluatedProgram> {
  if (isTooLong(file.text)) return { skipped: `code that cannot be followed: ${TOO_LONG}` };
  const [{ HANDLERS }, parser] = await Promise.all([LANGUAGES[language](), loadParser(language)]);
  const host: Host = {
    library: LIBRARY,
    isEngine: () => false,
    isWanted: wordFinder(words, "braces"),
    wantsAll: words.includes(undefined),
  };
  return withSyntax(parser, file, language, (root) =>
    evaluateProgram(() => new Translator(file, language, HANDLERS, subclasses).translate(root()), host),
  );
}
