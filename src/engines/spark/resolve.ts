// Turns the submissions of a run into applications and requests.
import type { ResolveContext, ReviewContext } from "../../carriers/plugin.js";
import { REQUEST, SKIPPED } from "../../model/fact.js";
import { asForms, type Gap, idOf, type Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import { isTestFile, lineOf } from "../../model/source.js";
import { clip, listOf } from "../../model/wording.js";
import { listAlternatives } from "./alternatives.js";
import { Defaults, programFinder, underProgram } from "./layers.js";
import { nearestAmong } from "./nearness.js";
import { EMR, likelyManager, PLATFORM_LABEL } from "./needs.js";
import { makeApplication, recordApplication, recordApplicationUsage, recordValues, listSettings } from "./record.js";
import { makeRequests } from "./request.js";
import type { Application } from "./settings/application.js";
import { isResourceKey, KEY } from "./settings/keys.js";
import { asksForResources, type SparkSetting, type Submission } from "./settings/setting.js";
import { EXECUTOR, JUDGED_APPLICATION, LATE_SETTING, SUBMISSION, WORKER } from "./topics.js";

/** A JVM program runs in a driver that has started, however it is launched. */
function recordLateHeap({ layers, python, profile }: Submission, context: ResolveContext): void {
  const setting = layers.flatMap(({ settings }) => settings).findLast(({ key }) => key === KEY.driverHeap);
  if (setting && python === false && !profile) context.record(LATE_SETTING, { setting, cause: { kind: "jvm" } });
}

/** Each launch with the program that it starts, and each program that none starts. */
function withPrograms(found: readonly Submission[], defaults: Defaults, context: ResolveContext): Submission[] {
  const programs = found.filter(({ inProgram }) => inProgram);
  const startedBy = programFinder(programs, context);
  const started = new Set<Submission>();
  const launches = found.filter(({ inProgram, scope }) => !inProgram && scope !== "defaults");
  const joined = launches.flatMap((written) => {
    const launch = defaults.beneathNamed(written);
    const { programs: own, guessed } = startedBy(launch);
    const sessions = own.filter(({ profile }) => !profile);
    const copies = own.flatMap(({ layers }) => [...launch.layers, ...layers]);
    // A SparkApplication has one set of pods, whichever of its program's sessions starts them.
    const isUndecided = launch.operatorSpec !== undefined && (own.length > 1 || sessions.length === 0);
    if (own.length === 0 || isUndecided || !defaults.mayCopy(copies)) return launch;
    const merged = own.map((program): Submission => {
      const first = !started.has(program);
      started.add(program);
      const both = underProgram(launch, program, guessed, context);
      if (!program.profile) return sessions.length > 1 ? { ...both, name: `${both.name}:${lineOf(program.at)}` } : both;
      const place = first ? "" : ` (${launch.at.file.path}:${lineOf(launch.at)})`;
      return { ...both, at: program.at, name: program.name + place };
    });
    return sessions.length > 0 ? merged : [launch, ...merged];
  });
  const placesIn = ({ layers }: Submission): string[] =>
    layers.flatMap(({ settings }) => settings.map(({ keyAt }) => `${keyAt.file.path}:${keyAt.start}`));
  const borrowed = new Set(
    programs.flatMap((one) => placesIn(one).filter((place) => !place.startsWith(`${one.at.file.path}:`))),
  );
  // A SparkConf that another module takes is judged there, with what that module sets.
  const isPart = (one: Submission): boolean =>
    one.isUnused === true && placesIn(one).some((place) => borrowed.has(place));
  const unstarted = programs.filter((program) => !started.has(program) && !program.isImported && !isPart(program));
  for (const program of unstarted) recordLateHeap(program, context);
  return [...joined, ...unstarted];
}

/** An application that states no size is no request, unless what cannot be read of it may state one. */
function recordUnsized(application: Application, context: ResolveContext): void {
  const { at, conf, manager, broken } = application;
  recordApplicationUsage(application, context);
  if (conf.open && !broken && manager !== "local" && !isTestFile(at.file))
    context.record(SKIPPED, { at, reason: conf.open });
}

/** What sets a variant apart: `spark.executor.memory=8g`. */
function describeForm({ settings }: Application, variant: Application): string {
  const decided = [...settings.all.values()].filter(({ key, text }) => text === undefined && isResourceKey(key));
  const each = decided.flatMap(({ key }) => {
    const setting = variant.settings.get(key);
    return !setting ? `no ${key}` : setting.text === undefined ? [] : `${key}=${clip(setting.text)}`;
  });
  return listOf(each);
}

/** The faults of a form have no finding, so they must not give a verdict. */
function chooseForms(request: Request, forms: readonly Request[], isDescribed: boolean): readonly Request[] {
  if (forms.length === 0 || [request, ...forms].some(({ settled }) => settled?.verdict === "invalid")) return [request];
  if (!isDescribed) return asForms(forms);
  const distinct = [...new Map(forms.map((one) => [one.form, one])).values()];
  return distinct.length > 1 ? distinct : distinct.map((one) => ({ ...one, form: undefined }));
}

/** The settings that go with others, and that every launch supplies. A file of defaults is not blamed for lacking them. */
function suppliedByAll(launches: readonly Submission[]): SparkSetting[] {
  const [first = [], ...others] = launches.map(({ layers }) => layers.flatMap(({ settings }) => settings));
  return first
    .filter(({ key }) =>
      /^spark\.(task|shuffle|dynamicAllocation\.shuffleTracking)\.|\.(discoveryScript|vendor)$/.test(key),
    )
    .filter(({ key }) => others.every((settings) => settings.some((one) => one.key === key)))
    .map((setting) => ({ ...setting, text: undefined }));
}

/** What is submitted to YARN where EMR has all the nodes gets EMR's defaults. */
function onPlatform(application: Application, near: readonly (Pool | Gap)[]): Application {
  const nodes = near.filter(({ host }) => host === "yarn");
  const isEmr =
    nodes.length > 0 && nodes.every((one) => "labels" in one && one.labels?.get(PLATFORM_LABEL) === EMR.name);
  return isEmr && application.manager === "yarn" && !application.platform
    ? { ...application, platform: EMR }
    : application;
}

/** Lays defaults, launches and programs over each other, and records each application and its requests. */
export function linkSubmissions(context: ResolveContext): void {
  const found = context.facts(SUBMISSION);
  const shared = found.filter(({ scope }) => scope === "defaults");
  const defaults = new Defaults(shared, context);
  const joined = withPrograms(found, defaults, context);
  for (const one of joined) if (!asksForResources(one)) recordUnsized(makeApplication(one, context), context);
  const submissions = joined
    .filter(asksForResources)
    // A test makes its own session, and is not run on the project's cluster.
    .map((one) => (one.inProgram && isTestFile(one.at.file) ? one : defaults.beneathNearest(one)));
  // A file that a launch is laid over is only a part of that launch, and may lack what the launch adds.
  const isPart = ({ layers }: Submission): boolean => defaults.taken.has(layers[0]);
  const files = shared
    .filter((one) => one.ambient === "file" && !isPart(one))
    .map((one) => defaults.beneathNearest(one));
  const supplied = suppliedByAll(
    submissions.filter(({ platform, operatorSpec, profile }) => !(platform ?? operatorSpec ?? profile)),
  );
  const all = [
    ...submissions,
    ...files.map((one) => ({
      ...one,
      layers: one.layers.map((layer, index) =>
        index > 0 ? layer : { ...layer, settings: [...supplied, ...layer.settings] },
      ),
    })),
    ...shared.filter((one) => one.ambient !== "file" && !isPart(one)),
  ];

  const perFile = new Map<string, number>();
  for (const { at } of all) perFile.set(at.file.path, (perFile.get(at.file.path) ?? 0) + 1);
  const workersNear = nearestAmong(context.facts(WORKER).filter(({ version }) => version));
  const used = new Set<SparkSetting>();
  for (const submission of all) {
    const version = workersNear(submission.at.file)[0]?.version;
    const application = makeApplication(submission, context, version);
    const facts = recordApplication(application, context);
    if (submission.scope !== "defaults") recordApplicationUsage(application, context);
    for (const setting of listSettings(application)) used.add(setting);
    if (submission.scope === "defaults" && ![...application.conf.all.keys()].some(isResourceKey)) continue;
    // Nothing says that two launches in one file run at the same time.
    const independent = (perFile.get(submission.at.file.path) ?? 0) > 1;
    const { pools, gaps } = context.near(submission.at, "spark", ["workers", "standalone", "kubernetes", "yarn"]);
    const near = [...pools, ...gaps];
    const requests = makeRequests(onPlatform(application, near), facts, near);
    // Kubernetes adds the rest of a pod to a request, which its forms would lack.
    const isPod = likelyManager(application, near) === "kubernetes";
    const variants = (isPod ? [] : listAlternatives(submission, isResourceKey)).map((one) => {
      const variant = makeApplication(one, context, version);
      return makeRequests(onPlatform(variant, near), facts, near).map((request) => ({
        ...request,
        form: describeForm(application, variant),
      }));
    });
    context.record(EXECUTOR, { id: idOf(requests[0]), application });
    for (const [index, request] of requests.entries())
      for (const form of chooseForms(
        request,
        variants.flatMap((variant) => variant[index] ?? []),
        !submission.profile,
      ))
        context.record(REQUEST, { ...form, name: request.name, at: request.at, independent });
  }
  // The values that every launch overrides are checked by themselves, and not for how they go together.
  for (const submission of shared.filter(isPart)) {
    const application = makeApplication(submission, context);
    const overridden = listSettings(application).filter((setting) => !used.has(setting));
    recordValues(application, overridden, context);
  }
}

/** Pairs each application with the verdict on its executors. */
export function reviewExecutors(context: ReviewContext): void {
  const applications = new Map(context.facts(EXECUTOR).map(({ id, application }) => [id, application]));
  for (const assessment of context.assessments) {
    const { request, verdict } = assessment;
    const application = request.engine === "spark" ? applications.get(idOf(request)) : undefined;
    if (application && verdict !== "infeasible" && verdict !== "invalid")
      context.record(JUDGED_APPLICATION, { application, assessment });
  }
}
