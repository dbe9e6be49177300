// Scala, Java and Kotlin. Their sessions and profiles are read as PySpark's are.
import type { Outcome, ReadContext } from "../../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../../carriers/topics.js";
import { isTestFile, type Span, stem, textOf } from "../../../../model/source.js";
import { type Word, wordAt } from "../../../../model/word.js";
import type { CompiledProgram } from "../../../../syntax/compiled/program.js";
import { duplicatesAmong } from "../../../../syntax/duplicates.js";
import type { Call, Expression } from "../../../../syntax/python/module.js";
import { isNamed, methodOf } from "../../../../syntax/python/names.js";
import { asksForResources, type Submission } from "../../settings/setting.js";
import { isResourceKey } from "../../settings/keys.js";
import { SUBMISSION } from "../../topics.js";
import { APP_NAME, confBehind, FLUENT, gather, OPEN, sessionsIn, settingsPassedTo } from "./sessions.js";
import { sparkName, stepsOn, writtenIn } from "./steps.js";
import { recordSubmissions } from "./submissions.js";

const LAUNCHER = sparkName("SparkLauncher|InProcessLauncher");
const SETS = /^(set|setIfMissing|config|setMaster|master)$/;
const STARTS_PROGRAM = /\bmain\s*\(|\bextends\s+App\b/;

/** A class with a `main` has its own sessions. Those of any other may be made for every class of the file. */
function mainClassesAt({ classes }: CompiledProgram, at: Span): string[] {
  const own = classes.find(({ start, end }) => start <= at.start && at.start < end);
  const isEntry = own !== undefined && classes.length > 1 && STARTS_PROGRAM.test(textOf(own));
  return (isEntry ? [own] : classes).map(({ name }) => name);
}

/** The object that a call such as `set` is made on. */
function targetOf(call: Call): Expression | undefined {
  return SETS.test(methodOf(call) ?? "") ? confBehind(call) : undefined;
}

/** A conf or a builder that the file uses and does not declare, as a pasted fragment or a subclass does. */
function isUndeclaredConf(target: Expression | undefined): target is Expression {
  return target?.kind === "name" && target.binding?.kind === "outside" && /conf|builder/i.test(target.name);
}

/** Sizes that are set on an object which cannot be followed are checked one by one, and may be any session's. */
function withLooseSettings(program: CompiledProgram, sessions: readonly Submission[]): readonly Submission[] {
  const seen = new Set(
    sessions.flatMap(({ layers }) => layers.flatMap(({ settings }) => settings.map(({ keyAt }) => keyAt.start))),
  );
  const isLoose = (call: Call): boolean => {
    const target = targetOf(call);
    const name = target?.kind === "call" ? target.callee : target;
    // A running session's conf, or a copy of it, sizes nothing.
    if (name?.kind === "attribute") return /.conf$|builder|^clone$/i.test(name.name) && name.name !== "getConf";
    return name?.kind === "name" && (name === target || /^([a-z]\w*(Conf|Builder)|conf|builder)/.test(name.name));
  };
  const loose = settingsPassedTo(program, isLoose).filter(
    ({ key, keyAt }) => isResourceKey(key) && !seen.has(keyAt.start),
  );
  if (!loose[0]) return sessions;
  const at = loose[0].keyAt;
  const first: Submission = sessions[0] ?? { name: stem(at.file), at, layers: [], scope: "partial", inProgram: true };
  const layer = { settings: loose.map((one) => ({ ...one, text: undefined })), open: OPEN };
  return [
    { ...first, layers: [...first.layers, layer], conditional: [...(first.conditional ?? []), ...loose] },
    ...sessions.slice(1),
  ];
}

/** A `SparkLauncher` runs spark-submit. */
function launchOf(program: CompiledProgram, launcher: Call): Submission {
  const { settings, conditional, open } = gather(program, launcher, () => undefined);
  const { steps } = stepsOn(program, launcher, FLUENT);
  const given = (method: string): Word | undefined => {
    const argument = steps.findLast((step) => step.method === method)?.at.args[0];
    const { text, at } = argument ? writtenIn(program, argument) : {};
    return text && at ? wordAt(text, at) : undefined;
  };
  const [file, mainClass] = [given("setAppResource"), given("setMainClass")?.text];
  const hasFile = steps.some(({ method }) => method === "setPropertiesFile");
  return {
    name: settings.findLast(({ key }) => key === APP_NAME)?.text || stem(launcher.file),
    at: launcher.callee,
    layers: [{ settings, open: open || hasFile ? OPEN : undefined }],
    conditional,
    scope: "partial",
    python: mainClass ? false : file?.text.endsWith(".py"),
    entryPoint: { file, mainClass },
  };
}

export function read(program: CompiledProgram, context: ReadContext): Outcome {
  const undeclared = new Set(program.calls.map(targetOf).filter(isUndeclaredConf));
  const properties = settingsPassedTo(program, ({ callee }) => isNamed(callee, /^(java\.lang\.)?System\.setProperty$/));
  const shared = [{ settings: properties.filter(({ key }) => key.startsWith("spark.")) }];
  const written = withLooseSettings(program, sessionsIn(program, [...undeclared]));
  const traitsAt = (at: Span): Partial<Submission> => ({ python: false, mainClasses: mainClassesAt(program, at) });
  const sets = recordSubmissions(program, { shared, written, traitsAt }, context);
  const launchers = isTestFile(context.file) ? [] : program.calls.filter(({ callee }) => isNamed(callee, LAUNCHER));
  const launches = launchers.map((launcher) => launchOf(program, launcher)).filter(asksForResources);
  for (const launch of launches) {
    context.record(DUPLICATE_KEYS, duplicatesAmong(launch.layers.flatMap(({ settings }) => settings)));
    context.record(SUBMISSION, launch);
  }
  return sets || launches.length > 0 || program.failing.length > 0 ? { kind: program.language } : undefined;
}
