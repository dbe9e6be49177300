import type { StepContext } from "../../carriers/reader.js";
import type { Recorder } from "../../model/fact.js";
import type { Fact } from "../../model/topic.js";
import type { Version } from "../../model/version.js";
import { nodeAt, stringAt } from "../../value/node.js";
import { type Application, resolveApplication } from "./settings/application.js";
import type { SparkSetting, Submission } from "./settings/setting.js";
import { SPARK, sparkVersionIn } from "./settings/version.js";
import { APPLICATION, VALUE } from "./topics.js";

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
export function applicationOf(submission: Submission, context: StepContext, nearby?: Version): Application {
  const { file } = submission.at;
  // A user who turns off the rule on fractional CPUs has a Spark that allows them.
  const fractionalCpus = !context.isEnabled("spark-fractional-cpus", file);
  let found: { readonly version: Version | undefined } | undefined;
  const sparkVersion = (): Version | undefined =>
    (found ??= { version: context.versionOf(SPARK, file, statedVersion(submission)) ?? nearby }).version;
  return resolveApplication(submission, fractionalCpus, sparkVersion);
}

/** The settings that Spark may get. Those that a later layer overrides are not among them. */
export function settingsOf({ conf, profile, conditional = [] }: Application): SparkSetting[] {
  const custom = profile ? [...profile.executor, ...profile.task].flatMap(({ amount }) => amount ?? []) : [];
  return [...conf.all.values(), ...(profile?.settings ?? []), ...custom, ...conditional];
}

export function recordValues(application: Application, settings: readonly SparkSetting[], recorder: Recorder): Fact[] {
  return settings.map((setting) => recorder.record(VALUE, { ...application.settings.read(setting), application }));
}

/** Gives the facts in which an error makes Spark refuse the application. */
export function recordApplication(application: Application, recorder: Recorder): Fact[] {
  return [...recordValues(application, settingsOf(application), recorder), recorder.record(APPLICATION, application)];
}
