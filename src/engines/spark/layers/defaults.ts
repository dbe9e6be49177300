import type { StepContext } from "../../../carriers/reader.js";
import type { Layer } from "../../../model/layers.js";
import { type SourceFile, textOf } from "../../../model/source.js";
import type { Word } from "../../../model/word.js";
import { clip, listOf } from "../../../model/wording.js";
import { folderOf, nearestAmong } from "../nearness.js";
import { readLayer } from "../read/properties.js";
import { KEY } from "../settings/keys.js";
import { managerOf } from "../settings/master.js";
import { MOST_COPIED_SETTINGS, type SparkSetting, type Submission } from "../settings/setting.js";

type SparkLayer = Layer<SparkSetting>;

function spelling({ layers }: Submission): string {
  return JSON.stringify(layers.map(({ settings }) => settings.map(({ key, text }) => [key, text])));
}

function managerIn(layers: readonly SparkLayer[]): string | undefined {
  const master = layers.flatMap(({ settings }) => settings).findLast(({ key }) => key === KEY.master);
  return managerOf(master?.text ?? "");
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
