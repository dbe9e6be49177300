// SparkSession's builder, SparkConf, SparkContext and SparkLauncher, in any of Spark's languages.
import type { Span } from "../../../model/source.js";
import { splitAssignment, type Word } from "../../../model/word.js";
import { type Call, entryAt, type Node, scalarValue, type Unknown, unknownAt } from "../../../value/node.js";
import {
  argumentOf,
  chainOf,
  dottedNames,
  isNamed,
  makerOf,
  methodOf,
  type Program,
  receiverOf,
  toWord,
} from "../../../value/program.js";
import {
  explainOpen,
  onlyWhen,
  SIZES_NOTHING,
  type SparkLayer,
  type SparkSetting,
  toSetting,
} from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { CONF_OPTION, SETTING_OPTIONS } from "../read/launch.js";
import { type Built, type Effect, replayBuilders, sparkName, type Step, unread, withConstant } from "./builders.js";

/** A "foreign" one is made elsewhere, as a parameter is. */
type Kind = "builder" | "conf" | "context" | "launcher" | "foreign";
export type BuiltSession = Built<SparkSetting, Kind>;

const BUILDER = sparkName("SparkSession\\.[bB]uilder");
const CLASSES: readonly (readonly [Kind, RegExp])[] = [
  ["builder", BUILDER],
  ["conf", sparkName("SparkConf")],
  ["context", sparkName("(Java)?(Spark|Streaming)Context(\\.getOrCreate)?")],
  ["launcher", sparkName("SparkLauncher|InProcessLauncher")],
];
const FLUENT =
  /^(config|master|appName|enableHiveSupport|withExtensions|remote|(set|register|add|redirect)[A-Z]\w*|set|remove|directory)$/;
const SETTER = /^(config|set|setAll|setIfMissing|setConf)$/;
const STARTER = /^(getOrCreate|create|launch|startApplication)$/;

export const APP_NAME = "spark.app.name";
/** What a launcher is told beside settings is kept under keys of this form, which Spark does not have. */
export const LAUNCHER_KEY = { file: "<resource>", mainClass: "<class>" } as const;
const SHORTHANDS = new Map([
  ["master", KEY.master],
  ["appname", APP_NAME],
  ["deploymode", KEY.deployMode],
  ["appresource", LAUNCHER_KEY.file],
  ["mainclass", LAUNCHER_KEY.mainClass],
]);

function classify(node: Unknown, call?: Call): Kind | undefined {
  if (isNamed(node, BUILDER)) return "builder";
  const maker = makerOf(node);
  const [kind] = CLASSES.find(([, name]) => isNamed(maker?.callee, name)) ?? [];
  const method = call && methodOf(call);
  return kind ?? (method && (SETTER.test(method) || /^(setM|m)aster$/.test(method)) ? "foreign" : undefined);
}

function add(key: string, keyAt: Span, value: Node | Word, name?: string): Effect<SparkSetting> {
  return { kind: "add", item: toSetting(key, keyAt, "pieces" in value ? value : withConstant(value), name) };
}

/** A key and its value. */
function readPair(key: Node | undefined, value: Node | undefined): Effect<SparkSetting>[] {
  if (!key) return [];
  const text = scalarValue(withConstant(key));
  if (typeof text === "string" && value) return [add(text, key, value)];
  return SIZES_NOTHING.test(toWord(key).text) ? [] : [unread(key)];
}

/** A dict, or a list of pairs. */
function readPairs(all: Node): Effect<SparkSetting>[] {
  if (all.kind === "mapping") {
    // The entries that further keys could replace are unknown already.
    const known = all.entries.flatMap(({ key, value }) => readPair(key, value));
    return all.open ? [unread(all.open), ...known] : known;
  }
  if (all.kind !== "sequence") return [unread(all)];
  return [...all.items, ...(all.open ? [all.open] : []), ...(all.after ?? [])].flatMap((item) =>
    item.kind === "sequence" && item.items.length === 2 ? readPair(item.items[0], item.items[1]) : unread(item),
  );
}

/** One of spark-submit's options, as a SparkLauncher takes it. */
function readOption(call: Call): Effect<SparkSetting>[] {
  const [option = call.result, value] = call.args.items;
  const name = scalarValue(option);
  if (typeof name !== "string" || name.includes("=") || name === "--properties-file") return [unread(option)];
  const key = SETTING_OPTIONS.get(name);
  if (key && value) return [add(key, option, value, name)];
  if (!value || !CONF_OPTION.test(name)) return [];
  const pair = splitAssignment(toWord(value));
  return pair?.name.value ? [add(pair.name.value, value, pair.value)] : [unread(value)];
}

/** The keys and values that some calls pass. */
export function settingsPassedTo(calls: readonly Call[]): SparkSetting[] {
  return calls
    .flatMap((call) => readPair(argumentOf(call, "key", 0), argumentOf(call, "value", 1)))
    .flatMap((effect) => (effect.kind === "add" ? effect.item : []));
}

function isGiven(node: Node | undefined): node is Node {
  return node !== undefined && scalarValue(node) !== null;
}

function isConf(node: Node | undefined): boolean {
  if (node?.kind !== "unknown") return false;
  const { calls } = chainOf(node);
  return node.choices?.some(isConf) ?? calls.some(({ result }) => classify(result) === "conf");
}

/** `SparkContext(master, conf=conf)`. On the JVM the conf comes alone, or else after the master and the name. */
function startContext(call: Call, isPython: boolean): Effect<SparkSetting>[] {
  const { items } = call.args;
  const wraps = isNamed(call.callee, /(Streaming|JavaSpark)Context(\.getOrCreate)?$/);
  const takesConfFirst = methodOf(call) === "getOrCreate" || (!isPython && items.length < (wraps ? 3 : 2));
  const conf = items.find(isConf) ?? argumentOf(call, "conf", takesConfFirst && !wraps ? 0 : undefined);
  const hasMaster = isPython ? !wraps && !takesConfFirst : items.length > (isNamed(call.callee, /Streaming/) ? 2 : 1);
  const master = hasMaster ? argumentOf(call, "master", 0) : undefined;
  if (wraps && !conf && !master) return [];
  return [
    ...(isGiven(conf) ? [{ kind: "copy", from: conf } as const] : []),
    ...(isGiven(master) ? [add(KEY.master, master, master)] : []),
    { kind: "use" },
  ];
}

function callSetter(call: Call, method: string, isPython: boolean): Effect<SparkSetting>[] {
  const [first, second] = call.args.items;
  const named = (keyword: string): Node | undefined => [entryAt(call.keywords, keyword)?.value].find(isGiven);
  const only = method === "config" && !isPython && !second ? first : undefined;
  const many = method === "setAll" ? argumentOf(call, "pairs", 0) : (named("map") ?? only);
  const conf = named("conf") ?? (only?.kind === "unknown" ? only : call.args.items[2]);
  if (isGiven(conf)) return [{ kind: "copy", from: conf }];
  if (many) return readPairs(many);
  const effects = readPair([argumentOf(call, "key", 0)].find(isGiven), argumentOf(call, "value", 1));
  if (method !== "setIfMissing") return effects;
  return effects.map((one) => (one.kind === "add" ? { ...one, item: { ...one.item, ifMissing: true } } : one));
}

function callMethod(call: Call, isPython: boolean): Effect<SparkSetting>[] | undefined {
  const method = methodOf(call) ?? "";
  const first = call.args.items[0] ?? call.keywords.entries[0]?.value ?? call.args.open ?? call.keywords.open;
  const shorthand = SHORTHANDS.get(method.replace(/^set/, "").toLowerCase());
  if (shorthand && first) return [add(shorthand, first, first)];
  if (SETTER.test(method)) return callSetter(call, method, isPython);
  if (method === "addSparkArg") return readOption(call);
  if (method === "remove") return readPair(first, unknownAt(call, "it is removed"));
  if (method === "setPropertiesFile") return [unread(unknownAt(call, "its properties file is not read"))];
  return STARTER.test(method) ? [{ kind: "use" }] : FLUENT.test(method) ? [] : undefined;
}

/** The sessions and launches of a program, each with the steps that configure it. */
export function findSessions(program: Program): BuiltSession[] {
  const isPython = program.language === "python";
  const effects = (call: Call, kind: Kind, isMaking: boolean): Effect<SparkSetting>[] | undefined => {
    if (kind === "context") return isMaking ? startContext(call, isPython) : [];
    return isMaking ? [] : callMethod(call, isPython);
  };
  return replayBuilders(program, { classify, fluent: FLUENT, effects }).flatMap((built) => {
    if (built.kind !== "foreign") return built;
    if (!built.usedBy && !mayBeConf(built.node, isPython)) return [];
    // Whoever made it may have set more, and whoever passed it in may go on to change it.
    const escape = { kind: "escaped", why: built.node, when: [] } as const;
    const isReturned = !built.usedBy && built.node.origin?.kind !== "name";
    return { ...built, steps: [escape, ...built.steps, ...(isReturned ? [escape] : [])] };
  });
}

/** The name under which the program knows an object, or that of the function which gives it. */
function nameOf(node: Unknown): string {
  const { origin } = makerOf(node)?.callee ?? node;
  const own = origin && "name" in origin ? origin.name : dottedNames(makerOf(node)?.callee ?? node)[0];
  return own?.replace(/.*\./, "") ?? node.heldIn ?? "";
}

/** Whether an object that Spark's keys are set on may be a conf or a builder. A running session's conf sizes nothing. */
function mayBeConf(node: Unknown, isPython: boolean): boolean {
  const name = nameOf(node);
  const maker = makerOf(node);
  const isMember = (maker?.callee ?? node).origin?.kind === "member";
  // What a constructor makes is of that class, which is none of Spark's.
  if ((isMember && /^(_?conf|getConf|hadoopConf\w*)$/.test(name)) || (maker && /^[A-Z]/.test(name))) return false;
  if (/conf|builder|^clone /i.test(`${name} ${node.heldIn}`)) return true;
  return !isMember && !maker && (!isPython || node.origin?.kind === "parameter");
}

/** `spark.conf.set(…)`, on a session that the program has made or that its notebook provides. */
export function setsRunningConf(call: Call): boolean {
  const conf = methodOf(call) === "set" ? receiverOf(call) : undefined;
  // Java calls it.
  const member = (makerOf(conf)?.callee ?? conf)?.origin;
  if (member?.kind !== "member" || member.name !== "conf") return false;
  const maker = makerOf(member.object);
  const name = nameOf(member.object);
  return name === "getOrCreate" || isNamed(maker?.callee, sparkName("SparkSession")) || (!maker && name === "spark");
}

/** These say where an application runs and what it is called, which stays as it was read. */
const NEVER_DOUBTED: readonly string[] = [KEY.master, APP_NAME, ...Object.values(LAUNCHER_KEY)];

/** The settings of some steps. A step that cannot be read leaves them open, and every value before it in doubt. */
export function toLayer(steps: readonly Step<SparkSetting>[], isPython: boolean): SparkLayer {
  const [fallbacks, settings]: [SparkSetting[], SparkSetting[]] = [[], []];
  const undoubted = new Map<string, SparkSetting>();
  let open: string | undefined;
  for (const step of steps) {
    if (step.kind === "add") {
      const setting = onlyWhen(step.item, step.when);
      // Until a context exists, PySpark's SparkConf sees only its own keys, so there these too go over those of a launch.
      if (setting.ifMissing) fallbacks.push({ ...setting, ifMissing: !isPython });
      else settings.push(setting);
      if (!NEVER_DOUBTED.includes(setting.key)) undoubted.set(setting.key, setting);
      continue;
    }
    open ??= explainOpen(step.why);
    for (const setting of undoubted.values())
      settings.push({ ...setting, text: undefined, why: step.why, maybe: { text: undefined, when: [] } });
    undoubted.clear();
  }
  return { settings: [...fallbacks.reverse(), ...settings], open };
}
