// Records the facts about an application that rules and batch hosts look at.
import type { StepContext } from "../../carriers/reader.js";
import { recordUsage } from "../../hosts/batch/topics.js";
import type { UsedAmount } from "../../hosts/container/topics.js";
import type { Recorder } from "../../model/fact.js";
import type { Fact } from "../../model/topic.js";
import type { Version } from "../../model/version.js";
import { nodeAt, stringAt } from "../../value/node.js";
import { asMade } from "./alternatives.js";
import { type Application, resolveApplication } from "./settings/application.js";
import { MIB, spellSize } from "./settings/grammar.js";
import { KEY } from "./settings/keys.js";
import { SPARK, type SparkSetting, sparkVersionIn, type Submission } from "./settings/setting.js";
import { WORKER_KEY, workerAmount } from "./standalone/worker.js";
import { APPLICATION, VALUE, type WorkerSource } from "./topics.js";

const IMAGE_KEY = "spark.kubernetes.container.image";

function statedVersion({ version, operatorSpec, layers }: Submission): Version | undefined {
  const [field, text] = [nodeAt(operatorSpec, "sparkVersion"), stringAt(operatorSpec, "sparkVersion")];
  if (field && text && /^\d+\.\d/.test(text)) return { text, at: field };
  const [node, value] = [nodeAt(operatorSpec, "image"), stringAt(operatorSpec, "image")];
  if (node && value) return sparkVersionIn({ value, at: node });
  const image = layers.flatMap(({ settings }) => settings).findLast(({ key }) => key === IMAGE_KEY);
  return version ?? (image?.text ? sparkVersionIn({ value: image.text, at: image.at }) : undefined);
}

/** `nearby` is the version of the workers beside it, for want of any other. */
export function makeApplication(submission: Submission, context: StepContext, nearby?: Version): Application {
  const { file } = submission.at;
  // A user who turns off the rule on fractional CPUs has a Spark that allows them.
  const fractionalCpus = !context.isEnabled("spark-fractional-cpus", file);
  let found: { readonly version: Version | undefined } | undefined;
  const sparkVersion = (): Version | undefined =>
    (found ??= { version: context.versionOf(SPARK, file, statedVersion(submission)) ?? nearby }).version;
  return resolveApplication(submission, fractionalCpus, sparkVersion);
}

/** The values that a key may have in the end, if its last setting is not certain. */
function possibleSettings(layers: Application["layers"]): SparkSetting[] {
  const isUncertain = new Map<string, boolean>();
  const latestFirst = layers.flatMap(({ settings }) => settings).reverse();
  return latestFirst.flatMap((setting) => {
    const later = isUncertain.get(setting.key);
    if (later === false) return [];
    isUncertain.set(setting.key, setting.maybe !== undefined);
    // A variable may never bring one of its values here, as with an empty default that is always replaced.
    const mayNotArrive =
      setting.form === "variable" && setting.maybe?.when.some(({ option }) => typeof option === "number");
    return (later ?? setting.maybe) && !mayNotArrive ? asMade(setting) : [];
  });
}

/** The settings that Spark may get. Those that a later layer overrides are not among them. */
export function listSettings({ conf, profile, layers }: Application): SparkSetting[] {
  const custom = profile ? [...profile.executor, ...profile.task].flatMap(({ amount }) => amount ?? []) : [];
  return [...conf.all.values(), ...(profile?.settings ?? []), ...custom, ...possibleSettings(layers)];
}

export function recordValues(application: Application, settings: readonly SparkSetting[], recorder: Recorder): Fact[] {
  return settings.map((setting) => recorder.record(VALUE, { ...application.settings.read(setting), application }));
}

/** Gives the facts in which an error makes Spark refuse the application. */
export function recordApplication(application: Application, recorder: Recorder): Fact[] {
  return [...recordValues(application, listSettings(application), recorder), recorder.record(APPLICATION, application)];
}

function usedBy({ conf }: Application, key: string, isSize = false): UsedAmount | undefined {
  const setting = conf.get(key);
  const amount = conf.valueOf(setting);
  if (!setting || !amount) return undefined;
  return {
    setting: setting.name,
    at: setting.at,
    ...(isSize ? { value: amount * MIB, spell: spellSize } : { value: amount }),
  };
}

/** Records what an application takes of the batch job that it may run in. Under a local master, the driver runs the tasks. */
export function recordApplicationUsage(application: Application, recorder: Recorder): void {
  const { at, command, conf, clusterMode, localCores, manager = "standalone", besideWorkers, profile } = application;
  if (clusterMode !== false || profile) return;
  const master = conf.get(KEY.master);
  const spell = (cores: number): string => `local[${cores}]`;
  const cpus = master && localCores ? { setting: master.name, value: localCores, at: master.at, spell } : undefined;
  recordUsage({ at, command, memory: usedBy(application, KEY.driverHeap, true), cpus }, recorder);
  if (!command || !besideWorkers || manager !== "standalone") return;
  const executor = { memory: usedBy(application, KEY.heap, true), cpus: usedBy(application, KEY.cores) };
  recordUsage({ at, command: { job: command.job, inCondition: false }, ...executor }, recorder);
}

/** Records what standalone workers hand out of the container or batch job that they may run in. */
export function recordWorkerUsage(
  { at, command, container, settings: own }: Pick<WorkerSource, "at"> & Partial<WorkerSource>,
  settings: readonly SparkSetting[],
  instances: SparkSetting | undefined,
  recorder: Recorder,
): void {
  const used = (setting: SparkSetting | undefined, unit = 1): UsedAmount | undefined => {
    const amount = setting && workerAmount(setting);
    return setting && typeof amount === "number"
      ? { setting: setting.name, value: amount * unit, at: setting.at, inferred: !own?.includes(setting) }
      : undefined;
  };
  const [cores, size, gpus] = [WORKER_KEY.cores, WORKER_KEY.memory, "spark.worker.resource.gpu.amount"].map((name) =>
    settings.findLast(({ key }) => key === name),
  );
  const memory = used(size, MIB);
  recordUsage(
    {
      at,
      command,
      container,
      processes: used(instances),
      cpus: used(cores),
      memory: memory && { ...memory, spell: spellSize },
      gpus: used(gpus),
    },
    recorder,
  );
}
