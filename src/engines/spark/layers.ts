// What lies beneath and above a launch: files of defaults, the platform's step that runs it, and the program that it starts.
import type { Launch } from "../../carriers/launches.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import type { StepContext } from "../../carriers/reader.js";
import { type Recorder, report } from "../../model/fact.js";
import { nodeOf } from "../../model/graph.js";
import { append } from "../../model/lists.js";
import { isTestFile, lineOf, type SourceFile, type Span, textOf } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { clip, listOf } from "../../model/wording.js";
import {
  allSettings,
  lastSetting,
  MOST_COPIED_SETTINGS,
  readSetting,
  shown,
  type SparkLayer,
  type SparkSetting,
} from "./conf/setting.js";
import { isResourceKey, KEY } from "./conf/table.js";
import { folderOf, nearestAmong } from "./nearness.js";
import { readLayer } from "./read/files.js";
import { managerIn, type Submission, withVariables } from "./submission.js";

/** Lays the files and variables that hold defaults beneath the submissions that get them. */
export class Defaults {
  /** The layers that some submission is judged with, and that are therefore no application of their own. */
  readonly taken = new Set<SparkLayer | undefined>();
  private readonly files = new Map<string, SparkLayer | undefined>();
  private readonly finders: Readonly<Record<"file" | "variables", (file: SourceFile) => readonly Submission[]>>;
  private copied = 0;

  constructor(
    all: readonly Submission[],
    private readonly context: StepContext,
  ) {
    for (const { at, layers, ambient } of all)
      if (ambient !== "variables" && at.file.name === undefined) this.files.set(at.file.absolutePath, layers[0]);
    const among = (kind: Submission["ambient"]): Submission[] => all.filter(({ ambient }) => ambient === kind);
    this.finders = { file: nearestAmong(among("file")), variables: nearestAmong(among("variables")) };
  }

  /** Counts settings that are copied beneath others, and says whether there is still room for them. */
  mayCopy(layers: readonly SparkLayer[]): boolean {
    for (const { settings } of layers) this.copied += settings.length;
    return this.copied <= MOST_COPIED_SETTINGS;
  }

  private named(path: Word): SparkLayer | undefined {
    const file = this.context.load(path);
    if (file && !this.files.has(file.absolutePath)) this.files.set(file.absolutePath, readLayer(file, this.context));
    const layer = file && this.files.get(file.absolutePath);
    this.taken.add(layer);
    const open = `too many launches name ${clip(textOf(path.at))} for each to be checked, past the limit of ${MOST_COPIED_SETTINGS} settings`;
    return !layer || this.mayCopy([layer]) ? layer : { settings: [], open };
  }

  /** A launch over the properties file that it names, or the one in its SPARK_CONF_DIR. */
  beneathNamed(submission: Submission): Submission {
    const { propertiesFile: path, defaultsFile, layers, scope } = submission;
    const unread = path && { settings: [], open: `its properties file ${clip(textOf(path.at))} cannot be read` };
    const shared = defaultsFile && scope === "partial" ? this.named(defaultsFile) : undefined;
    const named = [shared, path && (this.named(path) ?? unread)].flatMap((one) => one ?? []);
    return { ...submission, layers: [...named, ...layers], scope: shared ? "whole" : scope };
  }

  /** Those in the closest folder, unless they disagree. */
  private nearest(kind: "file" | "variables", file: SourceFile): readonly Submission[] {
    const near = this.finders[kind](file);
    const depths = near.map(({ at }) => folderOf(at).split(/[\\/]/).length);
    const closest = near.filter((_, index) => depths[index] === depths[0]);
    const spell = ({ layers }: Submission): string => JSON.stringify(allSettings(layers), ["key", "text"]);
    return closest.length === 1 || new Set(closest.map(spell)).size === 1 ? closest : [];
  }

  /** A submission over its variables and the defaults near it, which nothing says that it gets. */
  beneathNearest(submission: Submission): Submission {
    const { at, scope, ambient, environment, operatorSpec, platform, link, inference } = submission;
    const alone = { ...submission, layers: withVariables(submission) };
    if (operatorSpec || platform || link?.kind === "outside" || (scope === "defaults" && ambient !== "file"))
      return alone;
    // A script is the one kind of variables that Spark itself reads, from beside its spark-defaults.conf.
    const isBeside = (one: Submission): boolean => !one.inference && folderOf(one.at) === folderOf(at);
    const variables = this.nearest("variables", at.file).filter((one) => scope !== "defaults" || isBeside(one));
    const files = scope === "partial" ? this.nearest("file", at.file) : [];
    const sources = [variables[0], files[0]].flatMap((one) => one ?? []);
    const [source, lower] = [sources.at(-1), sources.flatMap(({ layers }) => layers)];
    if (!source || !this.mayCopy(lower)) return alone;

    const [own, theirs] = [managerIn(submission.layers), managerIn(lower)];
    // A run on another master says nothing of how the defaults do on their own.
    if (!own || own === theirs || (!theirs && own !== "local"))
      for (const { layers } of [...variables, ...files]) this.taken.add(layers[0]);
    // spark-env.sh is sourced after the launch has set its variables, and a container's are set before.
    const under = environment ? lower.toSpliced(variables[0]?.inference ? 1 : 0, 0, environment) : lower;
    const layers = [...under, ...submission.layers];
    if (scope === "defaults") return { ...submission, layers };
    const paths = [...new Set(sources.map((one) => clip(one.at.file.path)))];
    const condition = inference?.condition ?? `if ${listOf(paths)} ${paths.length > 1 ? "apply" : "applies"} to it`;
    const parts = [...(inference?.parts ?? [alone]), { ...source, layers: lower }];
    return { ...submission, layers, inference: { condition, parts } };
  }
}

/** Whether two settings of one key say the same, however each spells it. Of a master URL, only the start may be known. */
function isSameValue(first: SparkSetting, second: SparkSetting): boolean {
  const [a, b] = [readSetting(first), readSetting(second)];
  if (a.text === undefined || b.text === undefined) return false;
  if (first.key === KEY.master) return a.text.startsWith(b.text) || b.text.startsWith(a.text);
  return a.text === b.text || (a.value !== undefined && a.value === b.value);
}

/** `start` is the launch, or its own setting of the heap. */
function reportLateHeap({ keyAt: at, text }: SparkSetting, start: Span | undefined, recorder: Recorder): void {
  report(recorder, "spark-set-too-late", {
    at,
    message: `${KEY.driverHeap} does nothing here, because the driver has started before the program runs`,
    help: `pass --driver-memory${text ? ` ${clip(text)}` : ""} to spark-submit, or set it in spark-defaults.conf`,
    related: start ? [{ at: start, message: "this starts the driver" }] : [],
  });
}

/** The launcher has started the driver with these before the program runs. */
const DRIVER_KEY = /^spark\.(submit\.deployMode|(yarn\.)?driver\.(memory\w*|cores|extraJavaOptions))$/;

/** Reports what a program or its launch sets in vain. */
function reportClashes(launch: Submission, own: readonly SparkSetting[], recorder: Recorder): void {
  const asked = new Map(allSettings(launch.layers).map((setting) => [setting.key, setting]));
  for (const setting of new Map(own.map((each) => [each.key, each])).values()) {
    const { key, text, at } = setting;
    const launched = asked.get(key);
    const mayAgree = launched && (text === undefined || isSameValue(launched, setting));
    if (setting.ifMissing || !isResourceKey(key) || mayAgree) continue;
    if (key === KEY.driverHeap && (!launched || launched.text !== undefined) && !isTestFile(at.file))
      reportLateHeap(setting, (launched ?? launch).at, recorder);
    // A program is meant to override a properties file.
    if (DRIVER_KEY.test(key) || !launched || launched.form === "line") continue;
    const lost = launched.text === undefined || launched.text.endsWith("//") ? clip(launched.name) : shown(launched);
    report(recorder, "spark-overridden-launch", {
      at,
      message: `the program sets ${shown(setting)}, so its launch's ${lost} does nothing`,
      help: "remove it from the program, and leave it to the launch",
      related: [{ at: launched.at, message: "the launch asks for this" }],
    });
  }
}

/** A program's settings over those of its launch. */
function underProgram(launch: Submission, program: Submission, context: ResolveContext): Submission {
  const all = allSettings(program.layers).map((setting) => ({ ...setting, inProgram: true }));
  if (!program.profile) reportClashes(launch, all, context);
  const own = all.filter(({ key }) => !DRIVER_KEY.test(key));
  const settings = own.filter(({ ifMissing }) => !ifMissing);
  // A platform sets the master of its steps.
  const fallbacks = own.filter(({ ifMissing, key }) => ifMissing && !(launch.manager && key === KEY.master));
  const isGuessed = program.python && launch.file && (context.locate(launch.file)?.guessed ?? true);
  const { open } = program.layers.find((layer) => layer.open) ?? {};
  const condition = `if this starts ${clip(program.at.file.path)}`;
  return {
    ...launch,
    layers: [{ settings: fallbacks }, ...launch.layers, { settings, open }],
    manager: settings.some(({ key }) => key === KEY.master) && !launch.operatorSpec ? undefined : launch.manager,
    python: launch.python ?? program.python,
    profile: program.profile,
    inference: isGuessed ? { condition, parts: [launch, program] } : undefined,
  };
}

/** A launch in a script that a platform runs as a step has the platform's master and defaults, unless it names another. */
function inStep(step: Submission, launch: Submission): Submission {
  const { manager, platform, link, layers } = step;
  if (lastSetting(launch.layers, KEY.master) && managerIn(launch.layers) !== manager) return launch;
  return { ...launch, manager, platform, link, layers: [...layers, ...launch.layers] };
}

/** Returns a function that gives those of some submissions which the graph says that a launch starts. */
function startedAmong(all: readonly Submission[], context: ResolveContext): (launch: Submission) => Submission[] {
  const keyOf = ({ file, start }: Span, target: Word | undefined): string => `${nodeOf(file)}:${start}:${target?.text}`;
  const byLaunch = new Map<string, Submission[]>();
  for (const one of all) {
    const isOwn = ({ by, target }: Launch): boolean => by !== "class" || !!one.mainClasses?.includes(target.text);
    const launches = context.launchesOf(one.at.file).filter(isOwn);
    for (const key of new Set(launches.map(({ at, target }) => keyOf(at, target)))) append(byLaunch, key, one);
  }
  return ({ at, file, mainClass }) => byLaunch.get(keyOf(at, mainClass)) ?? byLaunch.get(keyOf(at, file)) ?? [];
}

/** Each launch with the program that it starts, and each program that none starts. */
export function joinPrograms(found: readonly Submission[], defaults: Defaults, context: ResolveContext): Submission[] {
  const programs = found.filter(({ inProgram }) => inProgram);
  const written = found.filter(({ inProgram, scope }) => !inProgram && scope !== "defaults");
  const [programsOf, launchesOf] = [startedAmong(programs, context), startedAmong(written, context)];
  const inSteps = written.flatMap((step) => (step.isStep ? launchesOf(step).map((launch) => ({ step, launch })) : []));
  const started = new Set(inSteps.map(({ launch }) => launch));
  const launches = [
    ...written.filter((one) => (one.isStep ? programsOf(one).length > 0 : !started.has(one))),
    ...inSteps.map(({ step, launch }) => inStep(step, launch)),
  ];
  const joined = launches.flatMap((one) => {
    const [launch, own] = [defaults.beneathNamed(one), programsOf(one)];
    const sessions = own.filter(({ profile }) => !profile).length;
    // A SparkApplication has one set of pods, whichever of its program's sessions starts them.
    if (launch.operatorSpec && (own.length > 1 || sessions === 0)) return launch;
    if (!defaults.mayCopy(own.flatMap(({ layers }) => [...launch.layers, ...layers]))) return launch;
    const merged = own.map((program): Submission => {
      const place = started.has(program) ? ` (${launch.at.file.path}:${lineOf(launch.at)})` : "";
      started.add(program);
      const both = underProgram(launch, program, context);
      if (program.profile) return { ...both, at: program.at, name: program.name + place };
      return sessions > 1 ? { ...both, name: `${both.name}:${lineOf(program.at)}` } : both;
    });
    return sessions > 0 ? merged : [launch, ...merged];
  });

  // A SparkConf that another module takes is judged there, with what that module sets.
  const placesIn = ({ layers, at }: Submission, isElsewhere: boolean): string[] =>
    allSettings(layers).flatMap(({ keyAt: { file, start } }) =>
      isElsewhere && file.path === at.file.path ? [] : `${file.path}:${start}`,
    );
  const borrowed = new Set(programs.flatMap((one) => placesIn(one, true)));
  const isPart = (one: Submission): boolean => !!one.isUnused && placesIn(one, false).some((at) => borrowed.has(at));
  const unstarted = programs.filter((program) => !started.has(program) && !program.isImported && !isPart(program));
  // A JVM program runs in a driver that has started, however it is launched.
  for (const { layers, python, profile, at } of unstarted) {
    const heap = lastSetting(layers, KEY.driverHeap);
    if (heap && python === false && !profile && !isTestFile(at.file)) reportLateHeap(heap, undefined, context);
  }
  return [...joined, ...unstarted];
}
