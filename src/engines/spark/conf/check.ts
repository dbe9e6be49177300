// Checks an application's settings against the table: each value by its row, the keys that bound each other, and the
// keys that have no row.
import { type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { lineEnd, spanOf, textOf } from "../../../model/source.js";
import type { Fact } from "../../../model/topic.js";
import { clip, quote } from "../../../model/wording.js";
import { type Amount, findCrossing } from "../../../settings/check.js";
import type { Setting } from "../../../settings/table.js";
import { describeCharacter, TYPOGRAPHIC_QUOTE } from "../../../syntax/faults.js";
import { type Application, temper, unlessSet } from "../application.js";
import { isBefore, type Role, usesContainers } from "../submission.js";
import {
  allSettings,
  asMade,
  commentStart,
  type Reading,
  rewrite,
  shown,
  SPARK_CONF,
  type SparkSetting,
  standsApart,
} from "./setting.js";
import {
  INCIDENTAL_KEY,
  isBare,
  isInvented,
  KEY,
  LEAST_HEAP_MIB,
  meantKey,
  parseDouble,
  rowOf,
  UNITS,
} from "./table.js";

/** It is an error, unless it says otherwise. */
type Fault = Problem & { readonly rule: string };

function errorIf(isFatal: boolean | undefined): Pick<Problem, "severity"> {
  return { severity: isFatal ? undefined : "warning" };
}

/** The settings that Spark may get: those that win, and the ones before them where they are not certain. */
export function listSettings({ conf, profile, layers }: Application): SparkSetting[] {
  const isUncertain = new Map<string, boolean>();
  const possible: SparkSetting[] = [];
  for (const setting of allSettings(layers).reverse()) {
    const { key, maybe } = setting;
    // A variable may never bring one of its values here, as with an empty default that is always replaced.
    const mayNotArrive = maybe?.when.some(({ option }) => typeof option === "number") && standsApart(setting);
    if ((isUncertain.get(key) ?? maybe) && !mayNotArrive) possible.push(asMade(setting));
    if (isUncertain.get(key) !== false) isUncertain.set(key, maybe !== undefined);
  }
  return [...conf.all.values(), ...(profile?.settings ?? []), ...possible];
}

/** Spark 4.1 reads these at start-up, and 3.5 only when it needs them. */
function isReadFromNewest(key: string, { dynamic, conf }: Application): boolean {
  if (key === KEY.decommission) return dynamic !== true;
  return key === KEY.shuffleTracking && dynamic === true && conf.flag(KEY.shuffleService) === true;
}

/** Spark parses most keys only when it uses them. The first row that matches decides. */
const READ_WHEN: readonly (readonly [RegExp, (application: Application) => boolean | undefined])[] = [
  [/yarn\.\w+\.memoryOverheadFactor|JavaOptions|discoveryPlugin/, () => false],
  [/yarn\.executor\.memoryOverhead/, ({ conf }) => !conf.all.has(KEY.overhead)],
  [/executor\.instances/, ({ conf, manager }) => manager !== "local" || conf.flag(KEY.dynamic) === false],
  [/dynamicAllocation\.(?!enabled)/, ({ dynamic }) => dynamic],
  [/driver\.(\w+Overhead|request|limit)/, ({ manager, clusterMode }) => usesContainers(manager) && clusterMode],
  [/executor\.(memoryOverheadFactor|minMemoryOverhead)/, ({ manager }) => usesContainers(manager)],
  [/yarn\.am\./, ({ manager, clusterMode }) => manager === "yarn" && clusterMode === false],
  [
    /\.shuffleBlocks\./,
    ({ dynamic, conf }) => dynamic && conf.flag(KEY.decommission) && conf.flag(KEY.shuffleService) === false,
  ],
];

/** Whether Spark surely parses a setting, so that a fault in it stops the application. */
function isRead({ setting: { key, inProfile, inProgram }, value, fault }: Reading, application: Application): boolean {
  const { manager, sparkVersion } = application;
  if (inProfile) return true;
  if (inProgram ?? application.inProgram) {
    // Only spark-submit checks the range of these, before the program runs.
    const isMalformed = fault !== undefined && value === undefined;
    if (key === KEY.driverCores) return false;
    if (key === KEY.coresMax) return isMalformed && manager === "standalone";
    if (key === KEY.instances) return isMalformed && manager !== "local";
  }
  if (isReadFromNewest(key, application)) return sparkVersion() !== undefined && !isBefore(sparkVersion(), "4.1");
  if (!rowOf(key) || INCIDENTAL_KEY.test(key) || (key.startsWith("spark.kubernetes.") && manager !== "kubernetes"))
    return false;
  const [, holds] = READ_WHEN.find(([pattern]) => pattern.test(key)) ?? [];
  return !holds || holds(application) === true;
}

/** Spark never measures a driver's heap that its own program sets, nor is a local master given `--executor-memory`. */
function isMeasured({ name, key, text }: SparkSetting, { manager, inProgram }: Application): boolean {
  return name === "--executor-memory" ? manager !== "local" || text === "0" : !inProgram || key !== KEY.driverHeap;
}

/** Below this, a bare amount beside the heap was surely not meant as MiB. */
const FEW_MIB = 32;

/** A bare size that is so small that its unit must have been left out. */
export function describeMissingUnit({ setting, row, text, value, fault }: Reading): Problem | undefined {
  const [number, inBytes] = [Number(text), row.unit === UNITS.bytes];
  if (!(inBytes || row.unit === UNITS.mebibytes) || !isBare(text) || value === undefined || number === 0)
    return undefined;
  if (!fault && (row.least || value > (inBytes ? 0 : FEW_MIB))) return undefined;
  const meant = `${number}${number < (inBytes ? 256 : LEAST_HEAP_MIB) ? "g" : "m"}`;
  const [unit, inMiB] = [inBytes ? "bytes" : "MiB", setting.form === "numeric" && String(number * 1024)];
  const outcome = fault ? `, and Spark needs at least ${row.least} MiB` : "";
  return {
    at: setting.at,
    message: `${clip(setting.name)} is ${number} ${unit}: a bare number ${setting.inProfile ? "in a profile" : "here"} is ${unit}, not ${meant.endsWith("g") ? "GB" : "MiB"}${outcome}`,
    help: inMiB
      ? `for ${number} GB, write ${inMiB}`
      : `add the unit, as in ${setting.form === "number" ? `"${meant}"` : meant}`,
    fix: rewrite(setting, inMiB || meant, "unsafe"),
  };
}

/** What the shared checks find in a value, with its cause where that is hard to see, and with Spark's own spelling as a fix. */
export function describeFault({ setting, row, text = "" }: Reading, fault: Problem, isFatal: boolean): Problem {
  const odd = (TYPOGRAPHIC_QUOTE.exec(text) ?? /\p{C}|\u00a0/u.exec(text))?.[0];
  const cause = odd ? `it holds ${describeCharacter(odd)}` : text.includes("${") && "it expands no reference here";
  const isShare = setting.key.endsWith("memoryOverhead") && !setting.inProfile && (parseDouble(text) ?? 1) < 1;
  const repaired = text === setting.text && row.unit?.parse(text, text) === undefined && row.unit?.repair(text);
  return {
    at: setting.at.end > setting.at.start ? setting.at : setting.keyAt,
    message: cause ? `${fault.message}: ${cause}` : fault.message,
    help: fault.help + (isShare ? `; a share of the heap goes in ${setting.key}Factor` : ""),
    ...errorIf(isFatal),
    fix: repaired ? rewrite(setting, repaired, isFatal ? "safe" : "unsafe") : undefined,
  };
}

function describeComment(setting: SparkSetting, isFatal: boolean): Problem {
  const { at, keyAt, text = "" } = setting;
  const [start, isExact] = [commentStart(setting), textOf(at) === text];
  const edits = [
    { at: spanOf(at.file, keyAt.start), text: text.slice(start).replace(/^\/\//, "#") + lineEnd(at.file) },
    { at: spanOf(at.file, at.start + text.slice(0, start).trimEnd().length, at.end), text: "" },
  ];
  return {
    at: isExact ? { ...at, start: at.start + start } : at,
    message: `this comment is part of the value of ${clip(setting.name)}${isFatal ? ", so Spark cannot read it" : ""}`,
    help: "move the comment to a line of its own",
    ...errorIf(isFatal),
    fix: isExact ? { description: "move the comment to the line above", safe: isFatal, edits } : undefined,
  };
}

/** The heap is measured when a SparkContext starts, and these examples of Spark's start none. */
const NO_CONTEXT = /^org\.apache\.spark\.examples\.(DriverSubmissionTest|Local\w+)$/;

/** What Spark refuses in a value that it can parse, or what the JVM does. */
function* findFaultInUse(reading: Reading, application: Application): Iterable<Fault> {
  const { setting, text = "", value = 1 } = reading;
  const { key, name, at } = setting;
  const isClient = application.clusterMode === false;
  if (key === KEY.instances && value <= 0 && application.conf.flag(KEY.dynamic) === false) {
    const message = `${name} is ${clip(text)}, but must be above 0 while dynamic allocation is off`;
    const problem = { rule: "spark-value-range", at, message, help: `ask for 1 or more, or turn on ${KEY.dynamic}` };
    yield* unlessSet(application, KEY.dynamic, { ...problem, ...errorIf(isRead(reading, application)) });
  } else if (key === KEY.driverHeap && isClient && /[bp]$/i.test(text)) {
    const repaired = /\db$|p/i.test(text) ? `${value}m` : text.slice(0, -1);
    const message = `the JVM refuses -Xmx${clip(text)}, which is what ${name} becomes in client mode`;
    const mend = { help: `write ${repaired}`, fix: rewrite(setting, repaired, "safe") };
    yield { rule: "spark-invalid-value", at, message, ...mend, ...errorIf(isMeasured(setting, application)) };
  }
  const role = /^spark\.(driver|executor)\.(?:extra|default)JavaOptions$/.exec(key)?.[1];
  const refused = role === "executor" ? /-(Xmx|Dspark)\S*/ : role && isClient && !application.inProgram && /-Xmx\S*/;
  const [option] = (refused && refused.exec(text)) || [];
  if (!option) return;
  const start = at.start + textOf(at).indexOf(option);
  yield {
    rule: "spark-java-options",
    at: start < at.start ? at : { ...at, start, end: start + option.length },
    message: `Spark refuses ${quote(option)} in ${name}`,
    help: option.startsWith("-Xmx") ? `set the heap with spark.${role}.memory` : "give it as a setting of its own",
  };
}

function* findValueFaults(setting: SparkSetting, application: Application): Iterable<Fault> {
  const { settings, manager, clusterMode, mainClass } = application;
  const reading = settings.read(setting);
  const { row, text, value = 0, fault } = reading;
  const unitless = describeMissingUnit(reading);
  if (fault === "comment") {
    yield { rule: "spark-trailing-comment", ...describeComment(setting, isRead(reading, application)) };
  } else if (fault === "fraction") {
    const outcome = setting.inProfile && value < 1 ? "Spark truncates it to 0, and no task runs" : "Spark refuses it";
    const help = `write ${Math.ceil(value)}; to run more tasks at once, give the executor more cores`;
    const message = `${shown(setting)} is not a whole number: ${outcome}`;
    yield { rule: "spark-fractional-cpus", at: setting.at, message, help };
  } else if (unitless) {
    // On the cluster, YARN and Kubernetes read a driver's bare memory as MiB, and nothing reads it as bytes.
    const isContainerSize = setting.key === KEY.driverHeap && clusterMode !== false && manager !== "standalone";
    if (isContainerSize && Number(text) >= LEAST_HEAP_MIB) return;
    const isFatal = fault
      ? isMeasured(setting, application)
      : setting.key === KEY.offHeapSize && settings.flag(KEY.offHeap);
    yield { rule: "spark-memory-unit", ...unitless, ...errorIf(isFatal) };
  } else if (fault) {
    const rule = row.rules[fault.kind] ?? row.rules.other;
    const isSmall = rule === "spark-memory-minimum";
    if (isSmall && NO_CONTEXT.test(mainClass?.text ?? "")) return;
    const isFatal = isSmall ? isMeasured(setting, application) : isRead(reading, application);
    const since = isReadFromNewest(setting.key, application) ? " from Spark 4.1" : " if it comes to read it";
    yield { rule, ...describeFault(reading, { ...fault, message: fault.message + (isFatal ? "" : since) }, isFatal) };
  } else yield* findFaultInUse(reading, application);
}

/** A key, the key that it is at most or at least, and the rest of its row. */
type Bound = readonly [key: string, side: "atMost" | "atLeast", other: string, row?: Setting];

function listExecutorBounds({ conf, dynamic, manager }: Application): Bound[] {
  const overshoot = manager === "standalone" ? "standalone launches them all" : "YARN and Kubernetes refuse them";
  const starts = (dynamic ? [KEY.initialExecutors, KEY.instances] : []).filter((key) => conf.valueOf(conf.get(key)));
  const later = dynamic ? {} : { crossed: "Spark refuses them once allocation is dynamic" };
  return [
    [KEY.minExecutors, "atMost", KEY.maxExecutors, later],
    ...starts.map((key): Bound => [
      key,
      "atMost",
      KEY.maxExecutors,
      usesContainers(manager) ? {} : { crossed: overshoot },
    ]),
    ...starts.map((key): Bound => [key, "atLeast", KEY.minExecutors, { crossed: "it does nothing" }]),
  ];
}

function listTimeBounds({ conf }: Application): Bound[] {
  const [heartbeat, network] = ["spark.executor.heartbeatInterval", "spark.network.timeout"];
  const timeout = conf.get("spark.storage.blockManagerHeartbeatTimeoutMs")?.key ?? network;
  return [
    [heartbeat, "atMost", network, { strictly: true }],
    ["spark.network.timeoutInterval", "atMost", timeout],
    [heartbeat, "atMost", timeout],
  ];
}

function listPodBounds({ conf }: Application, role: Role): Bound[] {
  const request = `spark.kubernetes.${role}.request.cores`;
  const asked = conf.lacks(request) ? `spark.${role}.cores` : request;
  const help = (): string => `raise the limit to ${conf.number(asked, 1)}, or lower ${request}`;
  return [[`spark.kubernetes.${role}.limit.cores`, "atLeast", asked, { outcome: "its pod is refused", help }]];
}

/** The first of some bounds that is crossed, under the names that the user knows the keys by. */
function findCrossed(rule: string, bounds: readonly Bound[], application: Application): Fault[] {
  const { conf } = application;
  const amountOf = (key: string): Amount | undefined => {
    // A pod that states no cores has one.
    const [setting, amount] = [conf.get(key), conf.number(key, key.endsWith("r.cores") ? 1 : undefined)];
    if (amount === undefined) return undefined;
    return { name: key, ...setting, text: setting?.text ?? (rowOf(key)?.unit?.spell ?? String)(amount), amount };
  };
  for (const [key, side, other, row] of bounds) {
    const [own, bound] = [amountOf(key), amountOf(other)];
    const fault = findCrossing(own, bound, { ...SPARK_CONF, ...row, [side]: [bound?.name] });
    if (fault)
      return unlessSet(application, own?.at ? other : key, { ...fault, rule, help: row?.help?.("") ?? fault.help });
  }
  return [];
}

function* findKeyFaults({ misspelt, conf, platform, sparkVersion }: Application): Iterable<Problem> {
  // A platform's build has keys of its own, and some of later releases.
  for (const { key, keyAt: at } of platform ? [] : conf.all.values()) {
    const { since = "0" } = rowOf(key) ?? {};
    const version = since >= "3" ? sparkVersion() : undefined;
    if (version && isBefore(version, since) && !since.startsWith(`${version.text}.`))
      yield { at, message: `Spark ${clip(version.text)} ignores ${key}`, help: `remove it, or use ${since} or later` };
    else if (isInvented(key) && !meantKey(key))
      yield { at, message: `Spark ignores ${quote(key)}`, help: "remove it, unless the release that you run has it" };
  }
  for (const [meant, settings] of misspelt)
    for (const { key, keyAt: at } of settings) {
      const isTaken = conf.get(meant) !== undefined || settings.length > 1;
      const help = `did you mean ${quote(meant)}?${isTaken ? " It is set more than once, so keep one" : ""}`;
      const fix = isTaken ? undefined : rewrite({ key, name: key, keyAt: at, at, text: key }, meant, "unsafe");
      yield { at, message: `Spark ignores ${quote(key)}`, help, fix };
    }
}

function findJointFaults(application: Application): Fault[] {
  const { manager, clusterMode } = application;
  const pods: Role[] = manager !== "kubernetes" ? [] : clusterMode ? ["driver", "executor"] : ["executor"];
  return [
    ...Array.from(findKeyFaults(application), (one) => ({ ...one, rule: "spark-unknown-key", ...errorIf(false) })),
    ...findCrossed("spark-dynamic-bounds", listExecutorBounds(application), application),
    ...findCrossed("spark-timeouts", listTimeBounds(application), application),
    ...pods.flatMap((role) => findCrossed("spark-pod-cpu", listPodBounds(application, role), application)),
  ];
}

/**
 * Reports all that the table finds, and gives the facts in which an error makes Spark refuse the application. With
 * `only`, it checks those values by themselves, and not for how they go together.
 */
export function checkConf(application: Application, recorder: Recorder, only?: (one: SparkSetting) => boolean): Fact[] {
  const find = (one: Application): Fault[] => [
    ...listSettings(one).flatMap((setting) => (only?.(setting) === false ? [] : [...findValueFaults(setting, one)])),
    ...(only ? [] : findJointFaults(one)),
  ];
  return temper(application, find).map(({ rule, ...problem }) => report(recorder, rule, problem));
}
