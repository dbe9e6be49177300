// Checks an application's settings against the table: each value by its row, the keys that bound each other, and the
// keys that have no row.
import { type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { lineEnd, spanOf, textOf } from "../../../model/source.js";
import type { Fact } from "../../../model/topic.js";
import { isAtLeast } from "../../../model/version.js";
import { clip, quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import type { Setting } from "../../../settings/table.js";
import { describeCharacter, TYPOGRAPHIC_QUOTE } from "../../../syntax/faults.js";
import { mappingOf, scalarOf } from "../../../value/node.js";
import { type Application, temper, unlessSet } from "../application.js";
import { isBefore, usesContainers } from "../submission.js";
import { commentStart, type Reading, SPARK_CONF } from "./merged.js";
import { allSettings, asMade, rewrite, shown, type SparkSetting, standsApart } from "./setting.js";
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

/** The settings that Spark may get: those that win, and the ones before them where they are not certain. */
export function listSettings({ conf, profile, layers }: Application): SparkSetting[] {
  const isUncertain = new Map<string, boolean>();
  const possible = allSettings(layers)
    .reverse()
    .flatMap((setting) => {
      const later = isUncertain.get(setting.key);
      if (later === false) return [];
      isUncertain.set(setting.key, setting.maybe !== undefined);
      // A variable may never bring one of its values here, as with an empty default that is always replaced.
      const mayNotArrive = setting.maybe?.when.some(({ option }) => typeof option === "number") && standsApart(setting);
      return (later ?? setting.maybe) && !mayNotArrive ? asMade(setting) : [];
    });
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
  if (isReadFromNewest(key, application))
    return [sparkVersion()].some((version) => version && isAtLeast(version, "4.1"));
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
  const cause = odd
    ? `: it holds ${describeCharacter(odd)}`
    : text.includes("${")
      ? ": it expands no reference here"
      : "";
  const isShare = setting.key.endsWith("memoryOverhead") && !setting.inProfile && (parseDouble(text) ?? 1) < 1;
  const repaired = text === setting.text && row.unit?.parse(text, text) === undefined && row.unit?.repair(text);
  return {
    at: setting.at.end > setting.at.start ? setting.at : setting.keyAt,
    message: fault.message + cause,
    help: fault.help + (isShare ? `; a share of the heap goes in ${setting.key}Factor` : ""),
    severity: isFatal ? undefined : "warning",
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
    severity: isFatal ? undefined : "warning",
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
    const [help, severity] = [
      `ask for 1 or more, or turn on ${KEY.dynamic}`,
      isRead(reading, application) ? undefined : ("warning" as const),
    ];
    yield* unlessSet(application, KEY.dynamic, { rule: "spark-value-range", at, message, help, severity });
  } else if (key === KEY.driverHeap && isClient && /[bp]$/i.test(text)) {
    const repaired = /\db$|p/i.test(text) ? `${value}m` : text.slice(0, -1);
    const message = `the JVM refuses -Xmx${clip(text)}, which is what ${name} becomes in client mode`;
    const [fix, severity] = [
      rewrite(setting, repaired, "safe"),
      isMeasured(setting, application) ? undefined : ("warning" as const),
    ];
    yield { rule: "spark-invalid-value", at, message, help: `write ${repaired}`, severity, fix };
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
    yield {
      rule: "spark-fractional-cpus",
      at: setting.at,
      message: `${shown(setting)} is not a whole number: ${outcome}`,
      help,
    };
  } else if (unitless) {
    // On the cluster, YARN and Kubernetes read a driver's bare memory as MiB, and nothing reads it as bytes.
    const isContainerSize = setting.key === KEY.driverHeap && clusterMode !== false && manager !== "standalone";
    if (isContainerSize && Number(text) >= LEAST_HEAP_MIB) return;
    const isFatal = fault
      ? isMeasured(setting, application)
      : setting.key === KEY.offHeapSize && settings.flag(KEY.offHeap);
    yield { rule: "spark-memory-unit", ...unitless, severity: isFatal ? undefined : "warning" };
  } else if (fault) {
    const rule = row.rules[fault.kind] ?? row.rules.other;
    const isSmall = rule === "spark-memory-minimum";
    if (isSmall && NO_CONTEXT.test(mainClass?.text ?? "")) return;
    const isFatal = isSmall ? isMeasured(setting, application) : isRead(reading, application);
    const since = isReadFromNewest(setting.key, application) ? " from Spark 4.1" : " if it comes to read it";
    yield { rule, ...describeFault(reading, { ...fault, message: fault.message + (isFatal ? "" : since) }, isFatal) };
  } else yield* findFaultInUse(reading, application);
}

/** A key, and one other key that bounds it. */
interface Bound extends Pick<Setting, "crossed" | "outcome" | "strictly"> {
  readonly key: string;
  readonly side: "atMost" | "atLeast";
  readonly other: string;
  readonly advice?: string;
}

/** The bounds that hold in an application, by rule. The first of a list that is crossed hides the rest. */
function listBounds({ conf, dynamic, manager, clusterMode }: Application): [rule: string, bounds: Bound[]][] {
  const [heartbeat, network] = ["spark.executor.heartbeatInterval", "spark.network.timeout"];
  const timeout = conf.get("spark.storage.blockManagerHeartbeatTimeoutMs")?.key ?? network;
  const belowMost = { side: "atMost", other: KEY.maxExecutors } as const;
  const overshoot = manager === "standalone" ? "standalone launches them all" : "YARN and Kubernetes refuse them";
  const starts = (dynamic ? [KEY.initialExecutors, KEY.instances] : []).filter((key) => conf.valueOf(conf.get(key)));
  const pods = manager !== "kubernetes" ? [] : clusterMode ? ["driver", "executor"] : ["executor"];
  return [
    [
      "spark-dynamic-bounds",
      [
        {
          key: KEY.minExecutors,
          ...belowMost,
          crossed: dynamic ? undefined : "Spark refuses them once allocation is dynamic",
        },
        ...starts.map((key) => ({ key, ...belowMost, crossed: usesContainers(manager) ? undefined : overshoot })),
        ...starts.map((key): Bound => ({ key, side: "atLeast", other: KEY.minExecutors, crossed: "it does nothing" })),
      ],
    ],
    [
      "spark-timeouts",
      [
        { key: heartbeat, side: "atMost", other: network, strictly: true },
        { key: "spark.network.timeoutInterval", side: "atMost", other: timeout },
        { key: heartbeat, side: "atMost", other: timeout },
      ],
    ],
    ...pods.map((role): [string, Bound[]] => {
      const [key, request] = [`spark.kubernetes.${role}.limit.cores`, `spark.kubernetes.${role}.request.cores`];
      const other = conf.lacks(request) ? `spark.${role}.cores` : request;
      const advice = `raise the limit to ${conf.number(other, 1)}, or lower ${request}`;
      return ["spark-pod-cpu", [{ key, side: "atLeast", other, outcome: "its pod is refused", advice }]];
    }),
  ];
}

/** Has the shared checks compare two keys, under the names that the user knows them by. */
function findCrossing(
  { key, side, other, advice, ...wording }: Bound,
  application: Application,
): Problem[] | undefined {
  const { conf, at } = application;
  const sides = [key, other].map((one) => {
    const [setting, { unit } = {}] = [conf.get(one), rowOf(one)];
    // A pod that states no cores has one.
    const value = conf.number(one, /r\.cores$/.test(one) ? 1 : undefined);
    const name = setting?.name ?? one;
    const entry = setting && {
      name,
      key: scalarOf(setting.keyAt, name),
      value: scalarOf(setting.at, conf.read(setting).text ?? ""),
    };
    return { name, entry, value, row: { unit, default: (unit?.spell ?? String)(value ?? 0) } };
  });
  const [own, bound] = sides;
  if (own?.value === undefined || bound?.value === undefined || !(own.entry ?? bound.entry)) return undefined;
  const fields = { [own.name]: { ...own.row, ...wording, [side]: [bound.name] }, [bound.name]: bound.row };
  const problems: Problem[] = [];
  const recorder: Recorder = { record: (topic, subject) => ({ topic, subject: problems.push(subject as Problem) }) };
  checkSettings(
    mappingOf(
      at,
      sides.flatMap(({ entry }) => entry ?? []),
      [],
    ),
    { ...SPARK_CONF, fields },
    recorder,
  );
  return (
    problems[0] && unlessSet(application, own.entry ? other : key, { ...problems[0], help: advice ?? problems[0].help })
  );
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

function reportAll(application: Application, find: (one: Application) => Fault[], recorder: Recorder): Fact[] {
  return temper(application, find).map(({ rule, ...problem }) => report(recorder, rule, problem));
}

/** Checks some of an application's values by themselves, and not for how they go together. */
export function checkValues(
  application: Application,
  wanted: (setting: SparkSetting) => boolean,
  recorder: Recorder,
): Fact[] {
  const find = (one: Application): Fault[] =>
    listSettings(one)
      .filter(wanted)
      .flatMap((setting) => [...findValueFaults(setting, one)]);
  return reportAll(application, find, recorder);
}

/** Reports all that the table finds, and gives the facts in which an error makes Spark refuse the application. */
export function checkConf(application: Application, recorder: Recorder): Fact[] {
  const find = (one: Application): Fault[] => [
    ...Array.from(findKeyFaults(one), (problem): Fault => ({
      ...problem,
      rule: "spark-unknown-key",
      severity: "warning",
    })),
    ...listBounds(one).flatMap(([rule, bounds]) =>
      (bounds.map((bound) => findCrossing(bound, one)).find(Boolean) ?? []).map((problem) => ({ ...problem, rule })),
    ),
  ];
  return [...checkValues(application, () => true, recorder), ...reportAll(application, find, recorder)];
}
