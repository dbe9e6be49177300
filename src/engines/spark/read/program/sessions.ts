import { type Span, stem, textOf } from "../../../../model/source.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { chainOf, isNamed, methodOf, receiverOf, resolve } from "../../../../syntax/python/names.js";
import { argumentOf, fieldsOf, itemsOf } from "../../../../syntax/python/values.js";
import { KEY } from "../../settings/keys.js";
import { masterStart, MOST_COPIED_SETTINGS, type SparkSetting, type Submission } from "../../settings/setting.js";
import { isConfOption, SETTING_OPTIONS } from "../launch.js";
import { isJvm, sparkName, stepsOn, writtenIn } from "./steps.js";

const BUILDER = sparkName("SparkSession\\.[bB]uilder");
const CONF = sparkName("SparkConf");
const CONTEXT = sparkName("(Java)?(Spark|Streaming)Context");
export const FLUENT =
  /^(config|master|appName|enableHiveSupport|withExtensions|remote|(set|register|add|redirect)[A-Z]\w*|set|remove|directory)$/;
export const APP_NAME = "spark.app.name";
const SHORTHANDS = new Map(
  Object.entries({
    master: KEY.master,
    setMaster: KEY.master,
    appName: APP_NAME,
    setAppName: APP_NAME,
    setDeployMode: KEY.deployMode,
  }),
);
export const OPEN = "the program makes some settings at run time";

/** What one call sets. Without `settings`, it may set anything. */
interface CallEffect {
  readonly settings?: readonly SparkSetting[];
  /** A SparkConf that it copies. */
  readonly conf?: Expression;
}

interface BuilderSettings {
  readonly settings: SparkSetting[];
  readonly conditional: SparkSetting[];
  open: boolean;
}

function settingOf(module: Module, key: string, keyAt: Span, value: Expression): SparkSetting {
  const setting = { ...writtenIn(module, value), key, name: key, keyAt };
  if (key !== KEY.master || setting.text !== undefined) return setting;
  return { ...setting, text: masterStart(/^[fs]?["'](.*)/.exec(textOf(resolve(value)))?.[1] ?? "") };
}

function pair(module: Module, key: Expression | undefined, value: Expression | undefined): SparkSetting[] | undefined {
  const name = key && writtenIn(module, key);
  return name?.text !== undefined && value ? [settingOf(module, name.text, name.at, value)] : undefined;
}

/** A dict, its `items()`, or a list of pairs. */
function pairs(module: Module, argument: Expression): SparkSetting[] | undefined {
  const origin = resolve(argument);
  const dict = fieldsOf(
    module,
    (origin.kind === "call" && methodOf(origin) === "items" && receiverOf(origin)) || origin,
  );
  if (dict)
    return dict.open
      ? undefined
      : [...dict.fields].map(([name, { key, value }]) => settingOf(module, name, key, value));
  const each = itemsOf(module, origin)?.map((item) => {
    const [key, value] = itemsOf(module, item) ?? [];
    return pair(module, key, value);
  });
  return each?.every((one) => one !== undefined) ? each.flat() : undefined;
}

/** One of spark-submit's options, as a SparkLauncher takes it. */
function optionSettings(module: Module, option?: Expression, value?: Expression): SparkSetting[] | undefined {
  const { text: name, at } = option ? writtenIn(module, option) : {};
  if (!at || name === undefined || name.includes("=") || name === "--properties-file") return undefined;
  const key = SETTING_OPTIONS.get(name);
  if (key && value) return [{ ...settingOf(module, key, at, value), name }];
  if (!value || !isConfOption(name)) return [];
  const written = writtenIn(module, value);
  const [, confKey, text] = /^([^=]+)=(.*)$/s.exec(written.text ?? "") ?? [];
  return confKey
    ? [{ key: confKey, name: confKey, keyAt: written.at, text, at: written.at, form: "variable" }]
    : undefined;
}

/** Where a chain of a builder's own methods starts. */
export function confBehind(expression: Expression): Expression {
  const { root, calls } = chainOf(expression);
  return calls.findLast((call) => !FLUENT.test(methodOf(call) ?? "")) ?? root;
}

function effectOf(module: Module, call: Call): CallEffect {
  const method = methodOf(call) ?? "";
  const argument = (keyword: string, position?: number): Expression | undefined =>
    argumentOf(module, call, keyword, position);
  const shorthand = SHORTHANDS.get(method);
  if (shorthand) {
    const value = call.args[0] ?? call.keywords[0]?.value;
    return { settings: value && [settingOf(module, shorthand, value, value)] };
  }
  const [first, second] = call.args;
  if (method === "addSparkArg") return { settings: optionSettings(module, first, second) };
  if (method === "remove") return { settings: pair(module, first, first)?.map((one) => ({ ...one, text: undefined })) };
  if (!/^(config|set|setAll|setIfMissing|setConf)$/.test(method)) return { settings: [] };
  if (method === "config" && isJvm(module) && first && !second) {
    const settings = pairs(module, first);
    return settings ? { settings } : { conf: confBehind(first) };
  }
  const many = method === "setAll" ? argument("pairs", 0) : argument("map");
  if (many) return { settings: pairs(module, many) };
  const conf = argument("conf", 2);
  return conf ? { conf: chainOf(conf).root } : { settings: pair(module, argument("key", 0), argument("value", 1)) };
}

/** `copy` gives what a SparkConf holds, if that can be known. */
export function gather(
  module: Module,
  builder: Expression,
  copy: (conf: Expression) => BuilderSettings | undefined,
): BuilderSettings {
  const { steps, escapes } = stepsOn(module, builder, FLUENT);
  const gathered: BuilderSettings = { settings: [], conditional: [], open: escapes };
  const fallbacks: SparkSetting[] = [];
  for (const { at, method, certain } of steps) {
    const effect = effectOf(module, at);
    const source = effect.conf && copy(effect.conf);
    const settings = source?.settings ?? effect.settings;
    gathered.open ||= !settings || source?.open === true;
    for (const setting of source?.conditional ?? []) gathered.conditional.push(setting);
    // Until a context exists, PySpark's SparkConf sees only its own keys, so there these too go over those of a launch.
    const ifMissing = method === "setIfMissing" && isJvm(module) ? { ifMissing: true } : {};
    const target = method === "setIfMissing" ? fallbacks : gathered.settings;
    for (const setting of settings ?? []) {
      target.push({ ...setting, ...ifMissing, text: certain ? setting.text : undefined });
      if (!certain) gathered.conditional.push(setting);
    }
  }
  return { ...gathered, settings: [...fallbacks.reverse(), ...gathered.settings] };
}

/** `SparkContext(master, conf=conf)` gives the conf its master. Without a conf, the call is a session of its own. */
function addMasters(module: Module, confs: Map<Expression, BuilderSettings>): void {
  for (const call of module.calls.filter(({ callee }) => isNamed(callee, CONTEXT))) {
    // On the JVM the conf comes first, or else after the master and the name.
    const isStreaming = isNamed(call.callee, /StreamingContext$/);
    if (isJvm(module) ? call.args.length < (isStreaming ? 3 : 2) : isStreaming) continue;
    const placed = isJvm(module) ? call.args.slice(2, 3).find((one) => confs.has(chainOf(one).root)) : undefined;
    const [master, conf] = [argumentOf(module, call, "master", 0), argumentOf(module, call, "conf") ?? placed];
    if (!master) continue;
    const setting = settingOf(module, KEY.master, master, master);
    if (conf) confs.get(chainOf(conf).root)?.settings.push(setting);
    else confs.set(call, { settings: [setting], conditional: [], open: false });
  }
}

/** The keys and values that a program passes to the functions that `matches` picks. */
export function settingsPassedTo(module: Module, matches: (call: Call) => boolean): SparkSetting[] {
  return module.calls
    .filter(matches)
    .flatMap((call) => pair(module, argumentOf(module, call, "key", 0), argumentOf(module, call, "value", 1)) ?? []);
}

/** Each SparkSession builder of a program, and each SparkConf that no builder copies. `others` are taken for confs too. */
export function sessionsIn(module: Module, others: readonly Expression[] = []): Submission[] {
  const confs = new Map(others.map((conf) => [conf, gather(module, conf, () => undefined)]));
  const builders = new Set<Expression>();
  const copied = new Set<Expression>();
  for (const call of module.calls) {
    const receiver = receiverOf(call);
    if (isNamed(call.callee, CONF))
      confs.set(
        call,
        gather(module, call, () => undefined),
      );
    else if (isNamed(call.callee, BUILDER)) builders.add(call);
    else if (receiver?.kind === "attribute" && isNamed(receiver, BUILDER)) builders.add(receiver);
  }
  addMasters(module, confs);
  let copies = 0;
  const copy = (conf: Expression): BuilderSettings | undefined => {
    const source = confs.get(conf);
    copied.add(conf);
    return (copies += source?.settings.length ?? 0) <= MOST_COPIED_SETTINGS ? source : undefined;
  };
  const built = [...builders].map((builder) => [builder, gather(module, builder, copy)] as const);
  return [...built, ...[...confs].filter(([conf]) => !copied.has(conf))].map(
    ([at, { settings, conditional, open }]) => ({
      name: settings.findLast(({ key }) => key === APP_NAME)?.text || stem(at.file),
      at,
      layers: [{ settings, open: open ? OPEN : undefined }],
      conditional,
      scope: "partial",
      inProgram: true,
    }),
  );
}
