// A standalone worker's settings, from its variables and its command line, and the pool that they make.
import type { ResolveContext } from "../../../carriers/plugin.js";
import { recordUsage } from "../../../hosts/batch/topics.js";
import { ON_ONE_MACHINE, type UsedAmount } from "../../../hosts/container/topics.js";
import { POOL, type Recorder, report } from "../../../model/fact.js";
import { type Problem } from "../../../model/finding.js";
import type { Offer, Pool } from "../../../model/pool.js";
import { isSlip } from "../../../model/spelling.js";
import { sliceOf, spanIn, splitAssignment, UNKNOWN, type Word } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import { type Option, type OptionSyntax, readOptions } from "../../../syntax/shell/options.js";
import type { Command, Environment, Script } from "../../../syntax/shell/script.js";
import { explainUnknown, unknownAt } from "../../../value/node.js";
import { describeFault, describeMissingUnit } from "../conf/check.js";
import {
  type Conf,
  explainOpen,
  mergeLayers,
  readSetting,
  type SparkSetting,
  toSetting,
  usedAmount,
} from "../conf/setting.js";
import { bytesIn, MIB, spellSize, WORKER_AMOUNT, WORKER_KEY } from "../conf/table.js";
import { folderOf, nearestAmong } from "../nearness.js";
import { LAUNCH_VARIABLES, settingsFrom } from "../read/launch.js";
import { masterHost } from "../submission.js";
import { MASTER_NAMES, WORKER, type WorkerSource } from "../topics.js";

const RESOURCES_FILE = "spark.worker.resourcesFile";

export function isWorkerProperty(key: string): boolean {
  return key.startsWith("spark.worker.resource.") || key === RESOURCES_FILE;
}

/** What a worker makes of a size or a count. Memory is in MiB, and a bare number of it is bytes. */
function workerAmount(setting: SparkSetting): number | "unknown" | "unusable" {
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

/** A worker that detects its memory leaves this much to the system, and never offers less than this. */
const SPARE_MIB = 1024;

const RESOURCE_NAMES = new Map<string, string>([
  [WORKER_KEY.cores, "cpu_cores"],
  [WORKER_KEY.memory, "memory_mb"],
]);

/** What a worker detects in a container with limits, or has of its batch job. */
function detectOffers({ container, allocation, open }: WorkerSource): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  const { cpus, memoryBytes } = (!open && container) || {};
  const [cores, memory] = [cpus ?? allocation?.cpus, memoryBytes ?? allocation?.memory];
  if (cores) offers.set("cpu_cores", { amount: Math.ceil(cores.value), at: cores.at });
  if (!memory) return offers;
  // Not every site lets a process see its job's limit, so nothing is taken off that.
  const amount = Math.max(SPARE_MIB, Math.floor(memory.value / MIB) - (memoryBytes ? SPARE_MIB : 0));
  const origin = `without ${WORKER_KEY.memory}, ${memoryBytes ? `its container's limit less ${SPARE_MIB}` : "what its batch job has"}`;
  return offers.set("memory_mb", { amount, at: memory.at, origin });
}

/** Only start-worker.sh starts several workers on a machine. */
function isRepeated({ kind, starter }: WorkerSource): boolean {
  return starter === "script" || kind === "settings";
}

/** The pool of a worker whose settings are complete. */
function makePool(worker: WorkerSource, conf: Conf, addresses: readonly string[]): Pool {
  const { kind, name, at, hosts, open } = worker;
  const resources = detectOffers(worker);
  for (const setting of conf.all.values()) {
    const resource = RESOURCE_NAMES.get(setting.key) ?? WORKER_AMOUNT.exec(setting.key)?.[1];
    const why = setting.text === undefined ? explainUnknown(setting.name, setting.why) : undefined;
    if (resource) resources.set(resource, { amount: workerAmount(setting), at: setting.keyAt, why });
  }
  const instances = isRepeated(worker) ? conf.number(WORKER_KEY.instances, 1) : 1;
  const help = "declare them with spark.worker.resource.gpu.amount and its discoveryScript, in SPARK_WORKER_OPTS";
  const reason = `pool ${quote(name)} has no ${WORKER_KEY.memory}, and the ${SPARE_MIB} MiB of any worker`;
  const hasGpus = resources.has("gpu");
  return {
    name,
    at,
    engine: "spark",
    host: "standalone",
    addresses,
    replicas: (hosts ?? 1) * (instances ?? 1),
    count: hosts !== undefined && instances !== undefined ? undefined : kind === "command" ? "per-launch" : "unknown",
    nthreads: null,
    resources,
    assumedLimit: resources.has("memory_mb") ? undefined : { memoryMiB: SPARE_MIB, reason },
    unknownCards: open && !hasGpus ? { GPU: open, NPU: open } : undefined,
    decoys: hasGpus
      ? []
      : [{ at, names: /^GPU\//, message: "a standalone worker offers only the GPUs that it is told of", help }],
  };
}

/** Compares a worker with the container or the batch job that it runs in, and reports what it lacks. */
function checkWorker(worker: WorkerSource, conf: Conf, recorder: Recorder): void {
  const { at, command, container, open } = worker;
  // What a file near it says may not reach it.
  const used = (key: string): UsedAmount | undefined => {
    const amount = usedAmount(conf, key);
    return amount && { ...amount, inferred: !worker.settings.some((own) => own === conf.get(key)) };
  };
  const [cpus, memory, gpus] = [WORKER_KEY.cores, WORKER_KEY.memory, "spark.worker.resource.gpu.amount"].map(used);
  const processes = isRepeated(worker) ? used(WORKER_KEY.instances) : undefined;
  if (command ?? container) recordUsage({ at, command, container, processes, cpus, memory, gpus }, recorder);
  if (!container?.cpus && !container?.memoryBytes) recorder.record(ON_ONE_MACHINE, { cpus, memory, isMatched: !gpus });
  for (const setting of open || conf.get(RESOURCES_FILE) ? [] : conf.all.values()) {
    const name = WORKER_AMOUNT.exec(setting.key)?.[1];
    const key = `spark.worker.resource.${name}.discoveryScript`;
    if (!name || conf.get(key) || workerAmount(setting) === 0) continue;
    const message = `the worker offers ${quote(name)} with no discovery script, so it exits as it starts`;
    const help = `set ${clip(key)} to a script that lists the devices`;
    report(recorder, "spark-worker-discovery", { at: setting.keyAt, message, help });
  }
}

function isSized({ settings }: WorkerSource): boolean {
  return settings.some(({ key, text }) => key !== WORKER_KEY.instances && text !== undefined);
}

function byKey({ settings }: WorkerSource): Map<string, SparkSetting> {
  return new Map(settings.map((setting) => [setting.key, setting]));
}

/**
 * A worker's own settings, filled in from the files near it. Nothing says that those reach it, so a value on which
 * they disagree is unknown. An option wins over all of them, and a container's variable over its image's.
 */
function completeSettings(worker: WorkerSource, near: readonly WorkerSource[]): Map<string, SparkSetting> {
  const own = byKey(worker);
  const all = new Map(own);
  for (const source of near) {
    for (const [key, setting] of byKey(source)) {
      const [mine, held] = [own.get(key), all.get(key)];
      if (mine && (mine.name.startsWith("-") || source.container || setting.text === undefined)) continue;
      if (!held) all.set(key, setting);
      else if (workerAmount(held) !== workerAmount(setting))
        all.set(key, { ...held, text: undefined, why: unknownAt(setting.at, "the files near it disagree") });
    }
  }
  return all;
}

/** Makes one pool of each worker, however many files have a part in starting it. */
export function resolveWorkers(context: ResolveContext): void {
  const all = context.facts(WORKER);
  const ofKind = (kind: WorkerSource["kind"]): WorkerSource[] => all.filter((one) => one.kind === kind);
  const sure = new Set(ofKind("container").flatMap(({ at, doubtful }) => (doubtful ? [] : at.file.path)));
  const containers = ofKind("container").filter(({ at, doubtful }) => !doubtful || !sure.has(at.file.path));
  const [commandsNear, settingsNear] = [nearestAmong(ofKind("command")), nearestAmong(ofKind("settings"))];
  const [containersNear, mastersNear] = [nearestAmong(containers), nearestAmong(context.facts(MASTER_NAMES))];
  const taken = new Set<WorkerSource>();

  const recordPool = (worker: WorkerSource, near: readonly WorkerSource[]): void => {
    const parts = [worker, ...near];
    const master = parts.map((one) => one.master).find(Boolean);
    const masters = mastersNear(worker.at.file).filter(({ value, at }) =>
      master ? value.includes(master) : at.file.path === worker.at.file.path,
    );
    const addresses = [...new Set([...(master ? [master] : []), ...masters.flatMap(({ value }) => value)])];
    const conf = mergeLayers([{ settings: [...completeSettings(worker, near).values()] }]);
    const whole = { ...worker, open: parts.map((one) => one.open).find(Boolean) };
    context.record(POOL, makePool(whole, conf, addresses));
    checkWorker(whole, conf, context);
  };

  for (const container of containers) {
    // A container with no worker in its command runs a script of the project, or its image's own command.
    const scripts = container.starter ? [] : commandsNear(container.at.file);
    const near = [...scripts.filter((one) => !isSized(container) || !isSized(one)), ...settingsNear(container.at.file)];
    for (const source of near) taken.add(source);
    recordPool(container, near);
  }
  for (const command of ofKind("command").filter((one) => !taken.has(one))) {
    const near = settingsNear(command.at.file);
    // With no size of its own, it starts the workers that the files near it describe.
    if (!isSized(command) && !command.allocation && near.length + containersNear(command.at.file).length > 0) continue;
    for (const source of near) if (source.hosts === undefined) taken.add(source);
    recordPool(command, near);
  }
  // spark-env.sh and spark-defaults.conf of one folder describe the same workers.
  for (const source of ofKind("settings").toSorted((a, b) => (b.hosts ?? 0) - (a.hosts ?? 0))) {
    if (taken.has(source)) continue;
    const beside = settingsNear(source.at.file).filter(
      (one) =>
        one !== source &&
        folderOf(one.at) === folderOf(source.at) &&
        one.name !== source.name &&
        [one, source].some(({ name }) => name === "spark-defaults"),
    );
    for (const other of beside) taken.add(other);
    recordPool(source, beside);
  }
}
