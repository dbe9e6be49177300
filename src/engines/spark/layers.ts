// What lies beneath and above a launch: files of defaults, and the program that it starts.
import type { Launches } from "../../carriers/plugin.js";
import { append } from "../../model/lists.js";
import type { StepContext } from "../../carriers/reader.js";
import type { Layer } from "../../model/layers.js";
import { compareSpans, type SourceFile, textOf } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { clip, listOf } from "../../model/wording.js";
import { folderOf, nearestAmong } from "./nearness.js";
import { readLayer } from "./read/properties.js";
import { isResourceKey, KEY } from "./settings/keys.js";
import { parseManager, MOST_COPIED_SETTINGS, type SparkSetting, type Submission } from "./settings/setting.js";
import { LATE_SETTING, OVERRIDE } from "./topics.js";

type SparkLayer = Layer<SparkSetting>;

function spelling({ layers }: Submission): string {
  return JSON.stringify(layers.map(({ settings }) => settings.map(({ key, text }) => [key, text])));
}

function managerIn(layers: readonly SparkLayer[]): string | undefined {
  const master = layers.flatMap(({ settings }) => settings).findLast(({ key }) => key === KEY.master);
  return parseManager(master?.text ?? "");
}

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
    if (!layer) return undefined;
    this.taken.add(layer);
    if (this.mayCopy([layer])) return layer;
    return {
      settings: [],
      open: `too many launches name ${clip(textOf(path.at))} for each to be checked, past the limit of ${MOST_COPIED_SETTINGS} settings`,
    };
  }

  /** A launch over the properties file that it names, or the one in its SPARK_CONF_DIR. */
  beneathNamed(submission: Submission): Submission {
    const { propertiesFile: path, defaultsFile, layers, scope } = submission;
    const own =
      path &&
      (this.named(path) ?? { settings: [], open: `its properties file ${clip(textOf(path.at))} cannot be read` });
    const shared = defaultsFile && scope === "partial" ? this.named(defaultsFile) : undefined;
    return {
      ...submission,
      layers: [...[shared, own].flatMap((one) => one ?? []), ...layers],
      scope: shared ? "whole" : scope,
    };
  }

  /** Those in the closest folder, unless they disagree. */
  private nearest(kind: "file" | "variables", file: SourceFile): readonly Submission[] {
    const near = this.finders[kind](file);
    const [first] = near;
    if (!first) return [];
    const depth = ({ at }: Submission): number => folderOf(at).split(/[\\/]/).length;
    const closest = near.filter((one) => depth(one) === depth(first));
    return closest.every((one) => one === first || spelling(one) === spelling(first)) ? closest : [];
  }

  /** A submission over its variables and the defaults near it, which nothing says that it gets. */
  beneathNearest(submission: Submission): Submission {
    const { at, scope, ambient, environment, operatorSpec, platform, link } = submission;
    const alone = environment ? { ...submission, layers: [environment, ...submission.layers] } : submission;
    if (operatorSpec || platform || link?.kind === "outside" || (scope === "defaults" && ambient !== "file"))
      return alone;
    // A script is the one kind of variables that Spark itself reads, from beside its spark-defaults.conf.
    const beside = (one: Submission): boolean =>
      scope !== "defaults" || (!one.inference && folderOf(one.at) === folderOf(at));
    const variables = this.nearest("variables", at.file).filter(beside);
    const files = scope === "partial" ? this.nearest("file", at.file) : [];
    const sources = [variables[0], files[0]].flatMap((one) => one ?? []);
    const [source, lower] = [sources.at(-1), sources.flatMap(({ layers }) => layers)];
    if (!source || !this.mayCopy(lower)) return alone;

    const [own, theirs] = [managerIn(submission.layers), managerIn(lower)];
    // A run on another master says nothing of how the defaults do on their own.
    if (!own || own === theirs || (!theirs && own !== "local"))
      for (const { layers } of [...variables, ...files]) this.taken.add(layers[0]);
    // spark-env.sh is sourced after the launch has set its variables, and a container's are set before.
    const under =
      environment && variables[0]?.inference
        ? [...lower.slice(0, 1), environment, ...lower.slice(1)]
        : [...(environment ? [environment] : []), ...lower];
    const layers = [...under, ...submission.layers];
    if (scope === "defaults") return { ...submission, layers };
    const paths = [...new Set(sources.map((one) => clip(one.at.file.path)))];
    const condition = `if ${listOf(paths)} ${paths.length > 1 ? "apply" : "applies"} to it`;
    const parts = [...(submission.inference?.parts ?? [alone]), { ...source, layers: lower }];
    return { ...submission, layers, inference: { condition: submission.inference?.condition ?? condition, parts } };
  }
}

/** The sessions and profiles of the program that a launch starts. */
interface Started {
  readonly programs: readonly Submission[];
  /** Only the file's name says so. */
  readonly guessed: boolean;
}

/** The launcher has started the driver with these before the program runs. */
const DRIVER_KEY = /^spark\.(submit\.deployMode|(yarn\.)?driver\.(memory\w*|cores|extraJavaOptions))$/;

function inOneFile(programs: readonly Submission[]): boolean {
  return programs.every(({ at }) => at.file.absolutePath === programs[0]?.at.file.absolutePath);
}

/** Returns a function that finds the sessions that a launch starts: those of its class, or those in its file. */
export function programFinder(all: readonly Submission[], graph: Launches): (launch: Submission) => Started {
  const byName = new Map<string, Submission[]>();
  for (const program of all) {
    const { path, name } = program.at.file;
    for (const key of new Set([`/${name ?? path}`, ...(program.mainClasses ?? [])])) append(byName, key, program);
  }
  return ({ at, entryPoint: { file, mainClass } = {} }) => {
    const classes = byName.get(mainClass ?? "") ?? [];
    if (classes.length > 0 || !file) return { programs: inOneFile(classes) ? classes : [], guessed: false };
    const found = graph.locate(file);
    const programs = byName.get(`/${found?.path}`) ?? byName.get(`/${file.text.split("/").at(-1)}`) ?? [];
    // A program is read once for each set of arguments that its launches give it.
    const own = programs.filter(
      (one) =>
        one.at.file.reading !== undefined &&
        graph
          .launchesOf(one.at.file)
          .some((launch) => compareSpans(launch.at, at) === 0 && launch.at.file.reading === at.file.reading),
    );
    return { programs: own.length > 0 ? own : inOneFile(programs) ? programs : [], guessed: found?.guessed ?? true };
  };
}

/** A program's settings over those of its launch. Records what either sets in vain. */
export function underProgram(
  launch: Submission,
  program: Submission,
  guessed: boolean,
  context: StepContext,
): Submission {
  const asked = new Map(launch.layers.flatMap(({ settings }) => settings).map((setting) => [setting.key, setting]));
  const own = program.layers.flatMap(({ settings }) => settings).map((setting) => ({ ...setting, inProgram: true }));
  const counts = ({ key, ifMissing }: SparkSetting): boolean => !ifMissing && !DRIVER_KEY.test(key);
  for (const setting of program.profile ? [] : new Map(own.map((each) => [each.key, each])).values()) {
    if (setting.ifMissing || !isResourceKey(setting.key)) continue;
    const launched = asked.get(setting.key);
    if (!counts(setting)) context.record(LATE_SETTING, { setting, cause: { kind: "launch", at: launch.at, launched } });
    // A program is meant to override a properties file.
    else if (launched && launched.form !== "line") context.record(OVERRIDE, { launched, setting });
  }
  const hasMaster = own.some((setting) => setting.key === KEY.master && counts(setting));
  const condition = `if this starts ${clip(program.at.file.path)}`;
  return {
    ...launch,
    layers: [
      // A platform sets the master of its steps.
      {
        settings: own.filter(
          ({ ifMissing, key }) => ifMissing && !DRIVER_KEY.test(key) && !(launch.manager && key === KEY.master),
        ),
      },
      ...launch.layers,
      { settings: own.filter(counts), open: program.layers.find(({ open }) => open)?.open },
    ],
    manager: hasMaster && !launch.operatorSpec ? undefined : launch.manager,
    python: launch.python ?? program.python,
    profile: program.profile,
    inference: guessed ? { condition, parts: [launch, program] } : undefined,
  };
}
