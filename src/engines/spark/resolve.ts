// Turns the submissions of a run into applications and requests.
import type { ResolveContext, ReviewContext } from "../../carriers/plugin.js";
import { recordUsage } from "../../hosts/batch/topics.js";
import { ON_ONE_MACHINE, type UsedAmount } from "../../hosts/container/topics.js";
import { type Recorder, REQUEST, SKIPPED } from "../../model/fact.js";
import { asForms, idOf } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import { inFile, isTestFile, lineOf, type Span } from "../../model/source.js";
import { clip, listOf } from "../../model/wording.js";
import { type Application, makeApplication } from "./application.js";
import { checkConf, listSettings } from "./conf/check.js";
import {
  allSettings,
  asMade,
  type Branch,
  lastSetting,
  possibleRuns,
  type SparkSetting,
  usedAmount,
} from "./conf/setting.js";
import { isResourceKey, KEY, MIB } from "./conf/table.js";
import { Defaults, joinPrograms } from "./layers.js";
import { nearestAmong } from "./nearness.js";
import { makeRequests, platformOf } from "./request.js";
import { asksForResources, EMR, type Submission, usesContainers, withVariables } from "./submission.js";
import { APPLICATION, EXECUTOR, JUDGED_APPLICATION, LOOSE_SETTINGS, SUBMISSION, WORKER } from "./topics.js";

/** Records what a driver takes of the batch job that it may run in. Under a local master, it runs the tasks too. */
function recordDriverUsage(application: Application, recorder: Recorder): void {
  const { at, command, conf, clusterMode, localCores, profile } = application;
  if (clusterMode !== false || profile) return;
  const master = conf.get(KEY.master);
  const spell = (cores: number): string => `local[${cores}]`;
  const cpus = master && localCores ? { setting: master.name, value: localCores, at: master.at, spell } : undefined;
  recordUsage({ at, command, memory: usedAmount(conf, KEY.driverHeap), cpus }, recorder);
}

/** Has the stated sizes of processes that no workers are known to hold compared with what any machine has. */
function recordShapes({ at, settings, scope, manager, clusterMode }: Application, recorder: Recorder): void {
  const largest = (...keys: string[]): UsedAmount | undefined =>
    keys.flatMap((key) => usedAmount(settings, `spark.${key}`) ?? []).sort((a, b) => b.value - a.value)[0];
  const byDefault = scope === "whole" && usesContainers(manager) && { setting: "it", value: 1024 * MIB, at };
  for (const role of manager === "local" ? ["driver"] : ["driver", "executor"]) {
    const cpus = largest(`${role}.cores`, `kubernetes.${role}.request.cores`, `kubernetes.${role}.limit.cores`);
    const offHeap = role === "executor" ? ["memory.offHeap.size"] : [];
    const stated = largest(`${role}.memory`, `${role}.memoryOverhead`, ...offHeap);
    const memory = stated ?? (byDefault && settings.lacks(`spark.${role}.memory`) ? byDefault : undefined);
    // A driver in client mode has the cores of its machine.
    const isMatched = (role === "executor" || clusterMode) && !settings.get(`spark.${role}.resource.gpu.amount`);
    recorder.record(ON_ONE_MACHINE, { cpus, memory, isMatched });
  }
}

/** The submissions that one can turn out to be, where a condition decides a resource key or gives it one of a few values. */
function listVariants(submission: Submission): Submission[] {
  const { layers, profile } = submission;
  const branchesOf = ({ key, maybe }: SparkSetting): readonly Branch[] | undefined =>
    isResourceKey(key) ? maybe?.when : undefined;
  const branches = allSettings(layers).flatMap((setting) => branchesOf(setting) ?? []);
  if (branches.length === 0 && !profile?.alternatives) return [];
  return possibleRuns(branches).flatMap((takes) => {
    const decide = (setting: SparkSetting): SparkSetting | [] =>
      !branchesOf(setting) ? setting : takes(branchesOf(setting) ?? []) ? asMade(setting) : [];
    const decided = layers.map((layer) => ({ ...layer, settings: layer.settings.flatMap(decide) }));
    return (profile?.alternatives ?? [profile]).map((one) => ({ ...submission, layers: decided, profile: one }));
  });
}

type Form = Application & Pick<Request, "form">;

/** The variants that differ, each with what sets it apart: `spark.executor.memory=8g`. */
function nameForms({ settings, profile }: Application, variants: readonly Application[]): Form[] {
  if (profile) return asForms([...variants]);
  const decided = [...settings.all.values()].filter(({ key, text }) => text === undefined && isResourceKey(key));
  const describe = (key: string, own: SparkSetting | undefined): string | [] =>
    own ? (own.text === undefined ? [] : `${key}=${clip(own.text)}`) : `no ${key}`;
  const distinct = new Map(
    variants.map((one) => [listOf(decided.flatMap(({ key }) => describe(key, one.settings.get(key)))), one]),
  );
  return Array.from(distinct, ([form, one]) => ({ ...one, form: distinct.size > 1 ? form : undefined }));
}

/** Checks an application, and gives its requests in each form that they can take. */
function checkApplication(
  application: Application,
  variants: readonly Application[],
  context: ResolveContext,
): Request[] {
  const { at, name, scope, conf, manager, broken } = application;
  const facts = [...checkConf(application, context), context.record(APPLICATION, application)];
  if (scope !== "defaults") recordDriverUsage(application, context);
  else if (![...conf.all.keys()].some(isResourceKey)) return [];
  const { pools, gaps } = context.near(at, "spark", ["workers", "standalone", "kubernetes", "yarn"]);
  const near = [...pools, ...gaps];
  // What is submitted to YARN where EMR has all the nodes gets EMR's defaults.
  const nodes = near.filter(({ host }) => host === "yarn");
  const isEmr = manager === "yarn" && nodes.length > 0 && nodes.every((one) => platformOf(one) === EMR.name);
  const forms: Form[] = variants[0] && !broken ? nameForms(application, variants) : [application];
  for (const one of forms.filter(({ form }) => form !== undefined).concat(application))
    context.record(EXECUTOR, { id: idOf({ name, at, form: one.form }), application: one });
  return forms.flatMap(({ form, ...one }) =>
    makeRequests(isEmr ? { platform: EMR, ...one } : one, facts, near).map((request) => ({ ...request, form })),
  );
}

/** The settings that go with others, and that every launch supplies. A file of defaults is not blamed for lacking them. */
function suppliedByAll(launches: readonly Submission[]): SparkSetting[] {
  const [first = [], ...others] = launches.map(({ layers }) => allSettings(layers));
  const goesWithOthers = /^spark\.(task|shuffle|dynamicAllocation\.shuffleTracking)\.|\.(discoveryScript|vendor)$/;
  return first
    .filter(({ key }) => goesWithOthers.test(key) && others.every((all) => all.some((one) => one.key === key)))
    .map((setting) => ({ ...setting, text: undefined }));
}

/** Checks the settings that only a file's text shows, but for those on a line that a reader has understood. */
function checkLooseSettings(context: ResolveContext): void {
  const loose = context.facts(LOOSE_SETTINGS);
  const placeOf = (at: Span): string => `${inFile(at).file.path}:${lineOf(inFile(at))}`;
  const layers = loose[0] ? [...context.facts(SUBMISSION).flatMap(withVariables), ...context.facts(WORKER)] : [];
  // All of a properties file has been read.
  const read = new Set(
    allSettings(layers).flatMap(({ keyAt, at, form }) => (form === "line" ? at.file.path : [keyAt, at].map(placeOf))),
  );
  // No parser can vouch for an edit.
  const recorder: Recorder = { record: (topic, problem) => context.record(topic, { ...problem, fix: undefined }) };
  for (const submission of loose.filter(({ at }) => !read.has(at.file.path))) {
    const settings = allSettings(submission.layers).filter(({ keyAt }) => !read.has(placeOf(keyAt)));
    const application = makeApplication({ ...submission, layers: [{ settings, open: "more may be set" }] }, context);
    checkConf(application, recorder);
    context.record(APPLICATION, application);
    recordShapes(application, context);
  }
}

/** Lays defaults, launches and programs over each other, and records each application and its requests. */
export function linkSubmissions(context: ResolveContext): void {
  const found = context.facts(SUBMISSION);
  const shared = found.filter(({ scope }) => scope === "defaults");
  const defaults = new Defaults(shared, context);
  const joined = joinPrograms(found, defaults, context);
  // An application that states no size is no request, unless what cannot be read of it may state one.
  for (const unsized of joined.filter((one) => !asksForResources(one))) {
    const application = makeApplication(unsized, context);
    const { at, conf, manager, broken } = application;
    recordDriverUsage(application, context);
    if (conf.open && !broken && manager !== "local" && !isTestFile(at.file))
      context.record(SKIPPED, { at, reason: conf.open });
  }
  const submissions = joined
    .filter(asksForResources)
    // A test makes its own session, and is not run on the project's cluster.
    .map((one) => (one.inProgram && isTestFile(one.at.file) ? one : defaults.beneathNearest(one)));
  const supplied = suppliedByAll(
    submissions.filter(({ platform, operatorSpec, profile }) => !(platform ?? operatorSpec ?? profile)),
  );
  // A file that a launch is laid over is only a part of that launch, and may lack what the launch adds.
  const isPart = ({ layers }: Submission): boolean => defaults.taken.has(layers[0]);
  const files = shared
    .filter((one) => one.ambient === "file" && !isPart(one))
    .map((one) => defaults.beneathNearest(one))
    .map((one) => ({ ...one, layers: [{ settings: supplied }, ...one.layers] }));
  const all = [...submissions, ...files, ...shared.filter((one) => one.ambient !== "file" && !isPart(one))];

  const perFile = new Map<string, number>();
  for (const { at } of all) perFile.set(at.file.path, (perFile.get(at.file.path) ?? 0) + 1);
  const workersNear = nearestAmong(context.facts(WORKER).filter(({ version }) => version));
  // A launch in a batch job that starts workers is for those, whatever its master's URL comes to.
  const jobs = new Set(context.facts(WORKER).map(({ command }) => command?.job));
  const make = (one: Submission): Application => {
    const isBeside = one.command?.job && jobs.has(one.command.job) && !lastSetting(one.layers, KEY.master)?.text;
    const manager = isBeside ? "standalone" : one.manager;
    return makeApplication({ ...one, manager }, context, workersNear(one.at.file)[0]?.version);
  };
  const used = new Set<SparkSetting>();
  for (const submission of all) {
    const application = make(submission);
    for (const setting of listSettings(application)) used.add(setting);
    // Nothing says that two launches in one file run at the same time.
    const independent = perFile.get(submission.at.file.path) !== 1;
    for (const request of checkApplication(application, listVariants(submission).map(make), context))
      context.record(REQUEST, { ...request, independent });
  }
  // The values that every launch overrides are still checked.
  for (const part of shared.filter(isPart)) checkConf(make(part), context, (setting) => !used.has(setting));
  checkLooseSettings(context);
}

/** Pairs each application with the verdict on its executors. */
export function reviewExecutors(context: ReviewContext): void {
  const applications = new Map(context.facts(EXECUTOR).map(({ id, application }) => [id, application]));
  for (const assessment of context.assessments) {
    const { request, verdict } = assessment;
    const application = request.engine === "spark" ? applications.get(idOf(request)) : undefined;
    if (!application || verdict === "infeasible" || verdict === "invalid") continue;
    context.record(JUDGED_APPLICATION, { ...application, assessment });
    if (verdict !== "feasible" && request.settled?.verdict !== "unknown") recordShapes(application, context);
  }
}
