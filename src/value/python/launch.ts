// What a Python program takes from the way that it is started: its environment, and its command line.
import { type Span, textOf } from "../../model/source.js";
import { madeWord, splitAssignment, type Word } from "../../model/word.js";
import { each } from "../evaluator/branches.js";
import { newInstance } from "../evaluator/calls.js";
import {
  ABSENT,
  gapAt,
  lookUp,
  newList,
  orElse,
  storeAll,
  storeUnknown,
  unknown,
  unknownFrom,
} from "../evaluator/heap.js";
import { positional, spreadFields, storeKey } from "../evaluator/members.js";
import { certain, derived } from "../evaluator/operators.js";
import type { Arguments, Field, Fields, Model, Plain, Run, Value } from "../evaluator/state.js";
import { type Call, entryAt, itemsOf, type Node, scalarOf, scalarValue, type Unknown, unknownAt } from "../node.js";
import { argumentOf, dottedNames, identityOf, isNamed, makerOf, methodOf, receiverOf } from "../program.js";

function textOfWord(word: Word): Plain {
  if (word.value !== undefined) return { ...scalarOf(word.at, word.value), word };
  const why = unknownAt(word.at, "the launch does not spell it out");
  return word.spreads ? gapAt(why) : { ...why, word };
}

/** What the program or its launch has set a variable to. It is absent if neither has. */
function variableValue(run: Run, name: string): Value {
  const given = run.host.launch?.environment.get(name);
  return orElse(run, lookUp(run, run.environment, name), () => (given ? textOfWord(given) : ABSENT)) ?? ABSENT;
}

/** `os.getenv`. The default holds only if nothing in the project sets the variable, which a reader's look decides. */
const getVariable: Model = (run, { items: [key, second], named }, at) => {
  const name = certain(key);
  if (typeof name !== "string") return undefined;
  const assumes = { variables: [name] };
  const unset = (): Value =>
    each(run, second ?? named.get("default")?.value ?? ABSENT, (fallback) => {
      if (fallback.kind === "scalar" && fallback.value !== null)
        return derived(fallback, [fallback, { ...fallback, assumes }]);
      const why = unknown(run, at, `it is the environment variable ${name}`);
      return fallback === ABSENT || fallback.kind === "scalar" ? { ...why, unset: name } : why;
    });
  run.doubts++;
  return orElse(run, variableValue(run, name), unset);
};

/** Notes a change to the environment, and leaves the call to the trace. */
function changeVariables(change: (run: Run, given: Arguments, at: Span) => void): Model {
  return (run, given, at) => void change(run, given, at);
}

const forgetVariable = changeVariables((run, { items: [key = ABSENT] }, at) =>
  storeKey(run, run.environment, key, unknown(run, at, "the program changes that variable"), at),
);
const forgetVariables = changeVariables((run, _, at) =>
  storeUnknown(run, run.environment, unknown(run, at, "the program changes its environment")),
);

export const ENVIRONMENT_MODELS: Readonly<Record<string, Model>> = {
  "os.getenv": getVariable,
  "os.environ.get": getVariable,
  "os.environ.setdefault": forgetVariable,
  "os.environ.pop": forgetVariable,
  "os.environ.clear": forgetVariables,
  "dotenv.load_dotenv": (run, given, at) => (given.named.has("override") ? forgetVariables(run, given, at) : undefined),
  "os.environ.update": changeVariables((run, given, at) => {
    for (const fields of [...given.items.map((one) => spreadFields(run, one, at)), given])
      storeAll(run, run.environment, fields);
  }),
};

/** `sys.argv`, `sys.executable` and `os.environ["X"]`. */
export function launchConstant(run: Run, outside: Unknown): Value | undefined {
  const { origin } = outside;
  const [name = ""] =
    origin?.kind === "name" || (origin?.kind === "member" && !makerOf(origin.object)) ? dottedNames(outside) : [];
  const { launch } = run.host;
  if (name === "sys.executable") return { ...outside, word: madeWord("python", outside) };
  if (name === "sys.argv" && launch)
    return newList(run, outside, [unknownFrom(run, outside, outside), ...launch.arguments.map(textOfWord)]);
  return /^os\.environ\.[A-Z_]\w*$/.test(name)
    ? orElse(run, variableValue(run, name.slice("os.environ.".length)), () => outside)
    : undefined;
}

/** One `add_argument` of argparse, or one `option` or `argument` of click. */
interface Option {
  readonly call: Call;
  readonly name: string;
  readonly flags: readonly string[];
  /** What it becomes if it is a flag that takes no value. */
  readonly constant?: boolean;
  /** It takes all the words up to the next option, as a list. */
  readonly takesMany: boolean;
  /** It says something that is not modelled, such as a callback. */
  readonly isUnread: boolean;
}

const UNDERSTOOD = /^(default|type|help|dest|required|metavar|choices|show_default|is_flag|action|nargs|envvar)$/;

function keyword({ keywords }: Call, name: string): Node | undefined {
  return entryAt(keywords, name)?.value;
}

function readOption(call: Call): Option {
  const names = itemsOf(call.args).map((node) => String(scalarValue(node)));
  const flags = names.filter((name) => name.startsWith("-"));
  const written =
    scalarValue(keyword(call, "dest")) ??
    names.find((name) => !name.startsWith("-")) ??
    flags.find((flag) => flag.startsWith("--")) ??
    flags[0];
  const action = scalarValue(keyword(call, "action") ?? scalarOf(call, "store"));
  const constant =
    action === "store_true" ||
    scalarValue(keyword(call, "is_flag")) === true ||
    (action === "store_false" ? false : undefined);
  const isOpen =
    call.args.open !== undefined ||
    call.keywords.open !== undefined ||
    call.args.items.some(({ kind }) => kind !== "scalar");
  const count = keyword(call, "nargs");
  const takesMany = /^[+*]$/.test(String(scalarValue(count)));
  const isUnread =
    (count !== undefined && !takesMany) ||
    isOpen ||
    flags.some((flag) => flag.includes("/")) ||
    (constant === undefined && action !== "store") ||
    call.keywords.entries.some(({ name }) => !UNDERSTOOD.test(name));
  return { call, name: String(written).replace(/^-+/, "").replaceAll("-", "_"), flags, constant, takesMany, isUnread };
}

function convert(run: Run, { call }: Option, value: Plain, infersType: boolean): Value {
  const fallback = keyword(call, "default");
  const inferred =
    infersType && fallback?.kind === "scalar" && typeof fallback.value === "number"
      ? fallback.isFloat
        ? "float"
        : "int"
      : "str";
  const type = keyword(call, "type");
  const name = type
    ? dottedNames(type)[0]
        ?.replace(/^click\./, "")
        .toLowerCase()
    : inferred;
  const model = /^(int|float|str)$/.test(name ?? "") ? run.host.library.functions.get(name ?? "") : undefined;
  return model?.(run, positional(value), value) ?? unknown(run, value, "its type is not understood");
}

/** Gives each option what the command line says, or else its default. Undefined if the command line is not clear. */
function parseOptions(
  run: Run,
  calls: readonly Call[],
  words: readonly Word[],
  isClick: boolean,
  skipsOthers = false,
): Fields | undefined {
  const options = calls.map(readOption);
  const placed = options.filter(({ flags }) => flags.length === 0);
  const given = new Map<Option, Value>();
  for (const pending = [...words]; pending.length > 0;) {
    const word = pending.shift();
    if (!word || word.spreads) return undefined;
    const pair = word.text.startsWith("--") ? splitAssignment(word) : undefined;
    const option = word.text.startsWith("-")
      ? options.find(({ flags }) => flags.includes((pair?.name ?? word).text))
      : placed.shift();
    // argparse takes the start of an option's name for that option.
    const isOther =
      !option && !options.some(({ flags }) => flags.some((flag) => flag.startsWith((pair?.name ?? word).text)));
    if (isOther && skipsOthers && word.value !== undefined && options.every(({ flags }) => flags.length > 0)) continue;
    if (!option) return undefined;
    if (option.takesMany || option.isUnread) {
      const end = pair ? 0 : pending.findIndex(({ text }) => /^--?[a-z]/i.test(text));
      const items = pair ? [pair.value] : pending.splice(0, end < 0 ? pending.length : end);
      // Which of those words are the operands' cannot be told.
      if (items.some(({ spreads }) => spreads) || option.flags.length === 0 || (option.isUnread && placed.length > 0))
        return undefined;
      const values = items.map((item) => convert(run, option, textOfWord(item), isClick));
      given.set(
        option,
        option.isUnread ? unknown(run, option.call, "that option is not understood") : newList(run, word.at, values),
      );
      continue;
    }
    const text =
      option.constant !== undefined ? undefined : option.flags.length === 0 ? word : (pair?.value ?? pending.shift());
    if (text?.spreads) return undefined;
    given.set(
      option,
      text ? convert(run, option, textOfWord(text), isClick) : scalarOf(word.at, option.constant ?? null),
    );
  }
  const named = new Map<string, Field>();
  for (const option of options) {
    const { call, name, constant, isUnread } = option;
    const variable = run.host.launch?.environment.get(String(scalarValue(keyword(call, "envvar"))));
    const fallback = variable
      ? textOfWord(variable)
      : (keyword(call, "default") ?? scalarOf(call, constant === undefined ? null : !constant));
    const isPlain = !isUnread && fallback.kind === "scalar";
    const items = !isUnread && fallback.kind === "sequence" && !fallback.open ? fallback.items : undefined;
    const unset = items?.every((item) => item.kind === "scalar")
      ? newList(run, fallback, items)
      : !isPlain
        ? unknown(run, call, "its default is not understood")
        : typeof fallback.value === "string"
          ? convert(run, option, fallback, isClick)
          : fallback;
    if (given.has(option) || !named.has(name))
      named.set(name, { key: scalarOf(call, name), value: given.get(option) ?? unset });
  }
  return { named };
}

/** The words before and after a subcommand's name, if it stands once among them. */
function splitAtCommand(words: readonly Word[], name: unknown): [before: Word[], after: Word[]] | undefined {
  const [index, another] = words.flatMap(({ value }, place) => (value !== undefined && value === name ? place : []));
  return index === undefined || another !== undefined ? undefined : [words.slice(0, index), words.slice(index + 1)];
}

/** What a parser makes of some words, if it is only given options, groups of them, defaults and subcommands. */
function parseWith(run: Run, maker: Call, words: readonly Word[], onlyKnown: boolean): Fields | undefined {
  if (maker.keywords.entries.some(({ name }) => /^(parents|argument_default|\w*prefix_chars)$/.test(name)))
    return undefined;
  const holders = new Set([identityOf(maker.result)]);
  const calls: Call[] = [];
  for (const change of [...run.importSteps, ...run.path.steps].flatMap(({ changes }) => changes)) {
    if (!holders.has(identityOf(change.object))) continue;
    if (change.kind !== "call" || !/^(add_(argument|\w+_group|subparsers|parser)|set_defaults)$/.test(change.method))
      return undefined;
    if (/_group$|_subparsers$/.test(change.method)) holders.add(identityOf(change.call.result));
    calls.push(change.call);
  }
  const callsOf = (method: string): Call[] => calls.filter((call) => methodOf(call) === method);
  const commands = callsOf("add_parser");
  const splitFor = (call: Call): ReturnType<typeof splitAtCommand> =>
    splitAtCommand(words, scalarValue(call.args.items[0]));
  const [command, another] = commands.filter(splitFor);
  const [before = words, after = []] = (command && splitFor(command)) ?? [];
  const own = parseOptions(run, callsOf("add_argument"), before, false, onlyKnown);
  const inner = command && !another ? parseWith(run, command, after, onlyKnown) : undefined;
  const defaults = callsOf("set_defaults");
  if (!own || (commands.length > 0 && !inner) || defaults.some(({ keywords }) => keywords.open)) return undefined;
  const named = new Map(own.named);
  const set = (name: string, call: Call, value: Value): unknown =>
    named.set(name, { key: scalarOf(call, name), value });
  for (const call of defaults)
    for (const { name } of call.keywords.entries) set(name, call, unknown(run, call, '"set_defaults" may give it'));
  for (const call of callsOf("add_subparsers")) {
    const [name, chosen] = [scalarValue(keyword(call, "dest")), words[before.length]];
    if (typeof name === "string" && chosen) set(name, call, textOfWord(chosen));
  }
  return { named: new Map([...named, ...(inner?.named ?? [])]) };
}

/** `parser.parse_args()`, where the launch is known. */
export function parseArguments(parser: Unknown, onlyKnown: boolean): Model {
  return (run, given, at) => {
    const { launch } = run.host;
    const maker = makerOf(parser);
    const isOwnLine = given.items.length === 0 || /\(\s*(sys\.)?argv\[1:\]\s*\)$/.test(textOf(at));
    if (!launch || !isOwnLine || given.named.size > 0 || !maker || !isNamed(maker.callee, /^argparse\.ArgumentParser$/))
      return undefined;
    const fields = parseWith(run, maker, launch.arguments, onlyKnown);
    const parsed = fields && newInstance(run, undefined, at, fields);
    return parsed && onlyKnown
      ? newList(run, at, [parsed, unknown(run, at, "it is the rest of the command line")])
      : parsed;
  };
}

/** What click passes to a command. One of a group gets the words after its name, and nothing if it is not named. */
export function clickArguments(run: Run, decorators: readonly Call[], name: string): Arguments | undefined {
  const [command, ...rest] = decorators.toReversed();
  const isClick = (call: Call, pattern: RegExp): boolean =>
    isNamed(call.callee, pattern) && receiverOf(call)?.origin?.kind !== "result";
  let words = run.host.launch?.arguments;
  if (!command || !words || !rest.every((call) => isClick(call, /^click\.(option|argument)$/))) return undefined;
  if (!isClick(command, /^click\.command$/)) {
    // A default map of the group's could give any option another default.
    if (methodOf(command) !== "command" || /default_map|auto_envvar_prefix/.test(command.file.text)) return undefined;
    const given = argumentOf(command, "name", 0);
    words = splitAtCommand(words, given ? scalarValue(given) : name.replaceAll("_", "-"))?.[1];
  }
  const fields = words && parseOptions(run, rest, words, true);
  return fields && { ...fields, items: [] };
}
