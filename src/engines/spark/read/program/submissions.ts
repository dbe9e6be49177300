import type { ReadContext } from "../../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../../carriers/topics.js";
import type { Layer } from "../../../../model/layers.js";
import { isTestFile, type Span, stem } from "../../../../model/source.js";
import { duplicatesAmong } from "../../../../syntax/duplicates.js";
import type { Module } from "../../../../syntax/python/module.js";
import { asksForResources, MOST_COPIED_SETTINGS, type SparkSetting, type Submission } from "../../settings/setting.js";
import { KEY } from "../../settings/keys.js";
import { LATE_SETTING, SUBMISSION } from "../../topics.js";
import { lateSettings } from "./late.js";
import { profilesIn } from "./profiles.js";

/** What a language's own reader makes of a program. */
interface SparkProgram {
  /** What every session starts from. */
  readonly shared: readonly Layer<SparkSetting>[];
  readonly written: readonly Submission[];
  readonly traitsAt: (at: Span) => Pick<Submission, "python" | "mainClasses">;
}

/** Records a program's sessions and profiles, and says whether it sets any resource. */
export function recordSubmissions(
  module: Module,
  { shared, written, traitsAt }: SparkProgram,
  context: ReadContext,
): boolean {
  const isTest = isTestFile(context.file);
  for (const { layers, at } of isTest ? [] : written.filter(asksForResources)) {
    // Overriding a SparkConf that several builders copy is no slip.
    const own = layers.flatMap(({ settings }) => settings).filter(({ keyAt }) => keyAt.start >= at.start);
    context.record(DUPLICATE_KEYS, duplicatesAmong(own));
  }
  const fits = written.length * shared.flatMap(({ settings }) => settings).length <= MOST_COPIED_SETTINGS;
  const sessions = fits ? written.map((one) => ({ ...one, layers: [...shared, ...one.layers] })) : written;
  // One that asks for nothing may still override the master of its launch.
  for (const session of sessions) {
    const hasMaster = session.layers.some(({ settings }) => settings.some(({ key }) => key === KEY.master));
    if (hasMaster || asksForResources(session)) context.record(SUBMISSION, { ...session, ...traitsAt(session.at) });
  }
  const late = isTest ? [] : lateSettings(module, written);
  for (const setting of late) context.record(LATE_SETTING, { setting, cause: { kind: "session" } });
  const profiles = profilesIn(module);
  // Which of several sessions a profile is used in cannot be told.
  const copies = profiles.length * (sessions[0]?.layers.flatMap(({ settings }) => settings).length ?? 0);
  const session = sessions.length === 1 && copies <= MOST_COPIED_SETTINGS ? sessions[0] : undefined;
  for (const { at, profile } of profiles) {
    const name = `${session?.name ?? stem(context.file)} profile`;
    context.record(SUBMISSION, {
      name,
      at,
      profile,
      layers: session?.layers ?? [],
      scope: "partial",
      ...traitsAt(at),
      inProgram: true,
    });
  }
  return late.length + profiles.length > 0 || sessions.some(asksForResources);
}
