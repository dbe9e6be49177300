// A standalone worker's settings, from its variables and its command line.
import { type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { isSlip } from "../../../model/spelling.js";
import { sliceOf, spanIn, splitAssignment, UNKNOWN, type Word } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { type Option, type OptionSyntax, readOptions } from "../../../syntax/shell/options.js";
import type { Command, Environment, Script } from "../../../syntax/shell/script.js";
import { describeFault, describeMissingUnit } from "../conf/check.js";
import { explainOpen, readSetting, type SparkSetting, toSetting } from "../conf/setting.js";
import { bytesIn, MIB, spellSize, WORKER_KEY } from "../conf/table.js";
import { LAUNCH_VARIABLES, settingsFrom } from "../read/launch.js";
import { masterHost } from "../submission.js";
import { WORKER, type WorkerSource } from "../topics.js";

export const RESOURCES_FILE = "spark.worker.resourcesFile";

export function isWorkerProperty(key: string): boolean {
  return key.startsWith("spark.worker.resource.") || key === RESOURCES_FILE;
}

/** What a worker makes of a size or a count. Memory is in MiB, and a bare number of it is bytes. */
export function workerAmount(setting: SparkSetting): number | "unknown" | "unusable" {
  const { value, fault } = readSetting(setting);
  return fault ? "unusable" : (value ?? "unknown");
}

export function recordWorker(worker: WorkerSource, recorder: Recorder): void {
  recorder.record(WORKER, worker);
  for (const setting of new Map(worker.settings.map((one) => [one.key, one])).values()) {
    const reading = readSetting(setting);
    if (typeof reading.fault === "object")
      report(
        recorder,
        "spark-worker-value",
        describeMissingUnit(reading) ?? describeFault(reading, reading.fault, true),
      );
  }
}

const DAEMON_HEAP = "SPARK_DAEMON_MEMORY";
/** The sizes that WorkerArguments, SparkSubmitArguments, SparkClassCommandBuilder and start-worker.sh take from variables. */
const SIZE_VARIABLES = [...Object.values(WORKER_KEY), ...LAUNCH_VARIABLES.keys(), DAEMON_HEAP];

/** It follows `-Xmx` as it is written, so the JVM reads it, and not Spark. */
function findHeapFault({ value = "", at }: Word): Problem | undefined {
  const [, number, unit] = /^(\d+(?:\.\d+)?) ?([kmgt]i?b?)?$/i.exec(value) ?? [];
  if (!number || /^\d+[kmgt]$|^\d{7,}$/i.test(value)) return undefined;
  const size = spellSize(Math.ceil((Number(number) * bytesIn(unit?.[0] ?? (Number(number) < 256 ? "g" : "m"))) / MIB));
  return { at, message: `Java refuses ${quote(value)} as a heap, so the daemon does not start`, help: `write ${size}` };
}

/** Reports slips in those, and says whether there are any. A variable that its own file uses is the file's own. */
export function reportSlips(environment: Environment, recorder: Recorder): boolean {
  const heap = environment.get(DAEMON_HEAP)?.value;
  const fault = heap && findHeapFault({ ...heap, at: spanIn(heap) });
  if (fault) report(recorder, "spark-worker-value", fault);
  const slips = [...environment.values()].flatMap(({ name, at }) => {
    const spelt = name.replace(/_(MEM|RAM)$/, "_MEMORY").replace(/_CPUS?$/, "_CORES");
    const meant = /^S[A-Z]+_[A-Z_]+$/.test(name) && SIZE_VARIABLES.find((known) => isSlip(spelt, known));
    if (!meant || environment.has(meant) || new RegExp(String.raw`\$\{?${name}\b`).test(at.file.text)) return [];
    return { at, message: `Spark does not read ${name}`, help: `did you mean "${meant}"?` };
  });
  for (const slip of slips) report(recorder, "spark-unknown-key", slip);
  return slips.length > 0 || fault !== undefined;
}

const WORKER_CLASS = "org.apache.spark.deploy.worker.Worker";
const OPTIONS: OptionSyntax = { takesValue: (name) => name !== "--help" };
const MASTER_VARIABLES = ["SPARK_MASTER_URL", "SPARK_MASTER", "MASTER", "SPARK_MASTER_HOST", "SPARK_MASTER_IP"];

type WorkerStatement = Pick<WorkerSource, "settings" | "open" | "master" | "starter">;

function propertiesIn(options: Word): SparkSetting[] {
  return [...options.text.matchAll(/(?<!\S)-D(\S+)/g)].flatMap(({ index, 0: whole }) => {
    const pair = splitAssignment(sliceOf(options, index + 2, index + whole.length));
    const key = pair?.name.value;
    return pair && key && isWorkerProperty(key) ? toSetting(key, pair.name.at, pair.value) : [];
  });
}

/** What a worker takes from its environment. */
export function workerVariables(environment: Environment): WorkerStatement {
  const names = Object.values(WORKER_KEY).map((name) => [name, name] as const);
  const options = ["SPARK_WORKER_OPTS", "SPARK_DAEMON_JAVA_OPTS"].flatMap((name) => environment.get(name)?.value ?? []);
  const hidden = options.find(({ text }) => text.split(/\s+/).includes(UNKNOWN));
  return {
    settings: [...settingsFrom(environment, names), ...options.flatMap(propertiesIn)],
    open: hidden && explainOpen(hidden),
    master: MASTER_VARIABLES.map((name) => masterHost(environment.get(name)?.value.text)).find(Boolean),
  };
}

/** The arguments that a command gives to a worker, if it starts one. */
function workerArguments({ program, args }: Command): readonly Word[] | undefined {
  if (/^start-(worker|slave)\.sh$/.test(program ?? "")) return args;
  const index = args.findIndex(({ text }) => text === WORKER_CLASS);
  if (index < 0) return undefined;
  // spark-daemon.sh takes the instance's number after the class.
  if (program === "spark-daemon.sh") return args[index - 1]?.text === "start" ? args.slice(index + 2) : undefined;
  return program === undefined || /^(spark-class|java)$/.test(program) ? args.slice(index + 1) : undefined;
}

function sizesAmong(options: readonly Option[]): SparkSetting[] {
  return options.flatMap(({ name, flag, value }) => {
    const key = /^(-c|--cores)$/.test(name) ? WORKER_KEY.cores : /^(-m|--memory)$/.test(name) && WORKER_KEY.memory;
    return key && value ? toSetting(key, flag.at, value, name) : [];
  });
}

/** A worker that an image's own script starts. Such a script hands on the master's URL and the options after it. */
export function readWrappedWorker({ commands, environment }: Script): WorkerStatement {
  const variables = workerVariables(environment);
  const isUrl = ({ text }: Word): boolean => text.startsWith("spark://");
  const args = commands.findLast((command) => command.args.some(isUrl))?.args ?? [];
  const sizes = sizesAmong(readOptions(args, OPTIONS).options).filter((size) => workerAmount(size) !== "unusable");
  const master = masterHost(args.find(isUrl)?.text) ?? variables.master;
  return { ...variables, settings: [...variables.settings, ...sizes], master };
}

/** The worker that a command starts, if any. Its options win over its variables. */
export function readWorkerCommand(command: Command): WorkerStatement | undefined {
  const args = workerArguments(command);
  if (!args) return undefined;
  const { options, operands, unknown } = readOptions(args, OPTIONS);
  const { settings, open, master } = workerVariables(command.environment);
  // One word that cannot be read is the master's URL, if no other is.
  const [hidden] = unknown.slice(operands.length > 0 ? 0 : 1);
  const unread = options.some(({ name }) => name === "--properties-file")
    ? "its properties file"
    : hidden && "its arguments";
  return {
    settings: [...settings, ...sizesAmong(options)],
    open: unread ? `${unread} may set more` : open,
    master: operands.map(({ text }) => masterHost(text)).find(Boolean) ?? master,
    starter: command.program?.startsWith("start-") ? "script" : "class",
  };
}
