// Records the sessions, launches and resource profiles of a program in Python, Scala, Java or Kotlin.
import { CLASSES } from "../../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { findUsers } from "../../../carriers/referred.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { report } from "../../../model/fact.js";
import { isTestFile, type Span, spanOf, stem, textOf } from "../../../model/source.js";
import { wordAt } from "../../../model/word.js";
import { clip } from "../../../model/wording.js";
import { duplicatesAmong } from "../../../syntax/duplicates.js";
import { type Call, type Node, nodeAt, scalarValue, type Unknown, unknownAt } from "../../../value/node.js";
import { alwaysRunsWith, isNamed, makerOf, methodOf, type Program, toWord } from "../../../value/program.js";
import { allSettings, lastSetting, MOST_COPIED_SETTINGS, type SparkLayer, type SparkSetting } from "../conf/setting.js";
import { isResourceKey, KEY } from "../conf/table.js";
import { recordLaunch, submitArguments } from "../read/launch.js";
import { asksForResources, type Submission } from "../submission.js";
import { SUBMISSION } from "../topics.js";
import { contains } from "./builders.js";
import { findProfiles } from "./profiles.js";
import {
  APP_NAME,
  type BuiltSession,
  findSessions,
  LAUNCHER_KEY,
  setsRunningConf,
  settingsPassedTo,
  toLayer,
} from "./sessions.js";

const SETS_PROPERTY = /SparkContext\.setSystemProperty$|^(java\.lang\.)?System\.setProperty$/;
const SETS_SIZE = /\.(config|set)\(\s*["']spark\.(executor|driver|task)\./;
const SUBMIT_ARGS = "PYSPARK_SUBMIT_ARGS";
const STARTS_PROGRAM = /\bmain\s*\(|\bextends\s+App\b/;

/** What a program last puts in the variable that PySpark passes to spark-submit. */
function findSubmitArguments({ changes }: Program): Node | undefined {
  const values = changes.flatMap((change) => {
    if (!isNamed(change.object, /^os\.environ$/)) return [];
    if (change.kind === "item") return scalarValue(change.key) === SUBMIT_ARGS ? change.value : [];
    if (change.kind !== "call") return [];
    const [first, second] = change.call.args.items;
    if (change.method === "setdefault") return (scalarValue(first) === SUBMIT_ARGS && second) || [];
    return (change.method === "update" && nodeAt(first ?? change.call.keywords, SUBMIT_ARGS)) || [];
  });
  return values.at(-1);
}

/** What every session of a program starts from: PYSPARK_SUBMIT_ARGS, and over that the JVM's system properties. */
async function readSharedLayers(program: Program): Promise<SparkLayer[]> {
  const passed = findSubmitArguments(program);
  const submitted = await submitArguments(passed && toWord(passed));
  const properties = settingsPassedTo(program.calls.filter(({ callee }) => isNamed(callee, SETS_PROPERTY)));
  // A program that spark-submit starts does not read the variable.
  return [
    { ...submitted, settings: submitted.settings.map((one) => ({ ...one, ifMissing: true })) },
    { settings: properties.filter(({ key }) => key.startsWith("spark.")) },
  ];
}

/** A class with a `main` has its own sessions. Those of any other may be made for every class of the file. */
function traitsAt({ language, classes }: Program, at: Span): Pick<Submission, "python" | "mainClasses"> {
  if (language === "python") return { python: true };
  const own = classes.find((one) => contains(one, at));
  const isEntry = own !== undefined && classes.length > 1 && STARTS_PROGRAM.test(textOf(own));
  return { python: false, mainClasses: (isEntry ? [own] : classes).map(({ name }) => name) };
}

function additionsOf({ steps }: BuiltSession): Extract<BuiltSession["steps"][number], { kind: "add" }>[] {
  return steps.filter((step) => step.kind === "add");
}

/** Where `SparkSession.builder` is written. The value itself stands where it is used. */
function whereRead(node: Unknown): Span {
  if (node.origin?.kind !== "member") return node;
  const { object, nameAt } = node.origin;
  return object.file === nameAt.file && object.end <= nameAt.start ? { ...nameAt, start: object.start } : nameAt;
}

/** Where a session stands: where its builder is made, or else at the first thing that this file adds to it. */
function choosePlace(built: BuiltSession, { file }: Program, taken: ReadonlySet<number>): Span | undefined {
  const node = (built.kind === "context" && built.source) || built.node;
  const made = built.kind === "launcher" ? makerOf(node)?.callee : (makerOf(node) ?? whereRead(node));
  const items = additionsOf(built).map(({ item }) => item);
  const places = [
    ...(built.kind === "foreign" || !made ? [] : [made]),
    ...items.flatMap(({ keyAt, at }) => [keyAt, at]),
  ];
  const own = places.filter((at) => at.file === file);
  // A function that makes a session is run for each of its callers, whose values tell the sessions apart.
  const told = additionsOf(built).findLast(
    ({ item: { at }, call }) => !contains(call, at) && at.file === file && !taken.has(at.start),
  )?.item;
  return own[0] && taken.has(own[0].start)
    ? (told?.at ?? own.find(({ start }) => !taken.has(start)) ?? own[0])
    : own[0];
}

/** Setting a key twice in one run of statements is a slip. Overriding what a function or a SparkConf gave is none. */
function recordDuplicates(built: BuiltSession, context: ReadContext): void {
  const own = additionsOf(built).filter(
    ({ item, call, when, isCopied }) =>
      (!isCopied || built.kind === "context") && when.length === 0 && !item.ifMissing && contains(call, item.keyAt),
  );
  const duplicates = duplicatesAmong(own.map(({ item }) => item)).filter(({ lost: { key: lost }, winner: { key } }) => {
    if (lost.file !== context.file || key.file !== context.file || lost.start >= key.start) return false;
    const isOneChain = own.some(({ item, call }) => item.keyAt.start === key.start && contains(call, lost));
    const start = key.file.text.lastIndexOf("\n", built.node.start);
    return (
      isOneChain || !/\b(return|def|fun)\b/.test(key.file.text.slice(Math.max(start, lost.start - 2000, 0), key.start))
    );
  });
  context.record(DUPLICATE_KEYS, duplicates);
}

/** The sizes that a second builder sets anew, although its `getOrCreate` gives it the first session. */
function setAfterStart({ calls, language }: Program, sessions: readonly BuiltSession[]): SparkSetting[] {
  const first = sessions[0]?.usedBy;
  if (!first || language !== "python" || calls.some((call) => methodOf(call) === "stop")) return [];
  const later = new Set<Call>(calls.slice(calls.indexOf(first) + 1));
  const all = sessions.flatMap(additionsOf);
  const spell = ({ key, text }: SparkSetting): string => `${key}=${text}`;
  const earlier = new Set(all.filter(({ call }) => !later.has(call)).map(({ item }) => spell(item)));
  return all
    .filter(({ call, when }) => later.has(call) && when.length === 0 && alwaysRunsWith(first, call))
    .map(({ item }) => item)
    .filter((item) => item.text !== undefined && item.key !== KEY.master && !earlier.has(spell(item)));
}

/** A `SparkLauncher` runs spark-submit. */
function asLaunch(submission: Submission): Submission {
  const [file, mainClass] = Object.values(LAUNCHER_KEY).map((key) => {
    const setting = lastSetting(submission.layers, key);
    return setting?.text ? wordAt(setting.text, setting.at) : undefined;
  });
  return { ...submission, python: mainClass ? false : file?.text.endsWith(".py"), file, mainClass };
}

/** Says whether a submission has anything to check, or to list as unread. */
function mayAsk(submission: Submission, { kind, steps }: BuiltSession): boolean {
  return asksForResources(submission) || (kind !== "foreign" && steps.some((step) => step.kind === "unread"));
}

/** A builder that a function only prepares is not all there is, if a caller in another file sets a size too. */
function withCallers(built: BuiltSession, context: ReadContext): BuiltSession {
  const entry = built.usedBy
    ? undefined
    : additionsOf(built)[0]?.call.conditions.find(({ kind }) => kind === "uncalled");
  const name = entry && /^def (\w+)/.exec(textOf(entry))?.[1];
  const caller = name && findUsers(`${name}(`, context).find(({ text }) => SETS_SIZE.test(text));
  if (!entry || !caller) return built;
  const why = unknownAt(entry, `${caller.path} may change it`);
  return { ...built, steps: [...built.steps, { kind: "escaped", why, when: [] }] };
}

export async function read(program: Program, context: ReadContext): Promise<Outcome> {
  const { file, language } = program;
  const isTest = isTestFile(file);
  const all = findSessions(program).map((built) => withCallers(built, context));
  const layers = await readSharedLayers(program);
  const fits = all.length * allSettings(layers).length <= MOST_COPIED_SETTINGS;
  const [sessions, taken, spellings] = [[] as Submission[], new Set<number>(), new Set<string>()];
  let isOurs = language !== "python" && program.failing.length > 0;
  for (const built of all) {
    const own = toLayer(built.steps, language === "python");
    const spelling = JSON.stringify([
      built.node.start,
      own.open,
      own.settings.map(({ key, text, at }) => [key, text, at.start]),
    ]);
    if (spellings.has(spelling) || (built.kind === "launcher" && isTest)) continue;
    spellings.add(spelling);
    const at = choosePlace(built, program, taken);
    const name = own.settings.findLast(({ key }) => key === APP_NAME)?.text || stem(file);
    const written: Submission = { name, at: at ?? spanOf(file, 0), layers: [own], scope: "partial" };
    const submission: Submission =
      built.kind === "launcher"
        ? asLaunch(written)
        : {
            ...written,
            ...traitsAt(program, written.at),
            layers: [...(fits ? layers : []), own],
            inProgram: true,
            isImported: !at,
            isUnused: built.kind === "conf",
          };
    const asks = mayAsk(submission, built);
    // One that asks for nothing may still override the master of its launch.
    const hasMaster = submission.inProgram && own.settings.some(({ key }) => key === KEY.master);
    if (asks || hasMaster) context.record(SUBMISSION, submission);
    if (asks && !submission.inProgram) recordLaunch(submission, context);
    if (asks && !isTest) recordDuplicates(built, context);
    if (submission.inProgram && (asks || built.kind !== "foreign")) sessions.push(submission);
    if (at) taken.add(at.start);
    isOurs ||= asks;
  }

  const late = [...settingsPassedTo(program.calls.filter(setsRunningConf)), ...setAfterStart(program, all)].filter(
    ({ key, keyAt }) => !isTest && keyAt.file === file && isResourceKey(key),
  );
  const help = "set it before the first session is made, or where the program is launched";
  for (const { key, keyAt: at } of late)
    report(context, "spark-set-too-late", {
      at,
      message: `${clip(key)} cannot be changed on a session that is running`,
      help,
    });

  const profiles = findProfiles(program).filter(({ at }) => at.file === file);
  // Which of several sessions a profile is used in cannot be told.
  const copies = profiles.length * allSettings(sessions[0]?.layers ?? []).length;
  const session = sessions.length === 1 && copies <= MOST_COPIED_SETTINGS ? sessions[0] : undefined;
  for (const { at, profile } of profiles) {
    const name = `${session?.name ?? stem(file)} profile`;
    const submission = { name, at, profile, layers: session?.layers ?? [], ...traitsAt(program, at) };
    context.record(SUBMISSION, { ...submission, scope: "partial", inProgram: true });
  }
  if (language !== "python")
    context.record(CLASSES, { at: spanOf(file, 0), names: program.classes.map(({ name }) => name) });
  return isOurs || late.length + profiles.length > 0 ? { kind: language } : undefined;
}
