// The pools that standalone workers make, once the files near each have filled in its settings.
import type { ResolveContext } from "../../../carriers/plugin.js";
import { recordUsage } from "../../../hosts/batch/topics.js";
import { ON_ONE_MACHINE, type UsedAmount } from "../../../hosts/container/topics.js";
import { POOL, type Recorder, report } from "../../../model/fact.js";
import type { Offer, Pool } from "../../../model/pool.js";
import { clip, quote } from "../../../model/wording.js";
import { explainUnknown, unknownAt } from "../../../value/node.js";
import { type Conf, mergeLayers, type SparkSetting, usedAmount } from "../conf/setting.js";
import { MIB, WORKER_AMOUNT, WORKER_KEY } from "../conf/table.js";
import { areNested, folderOf, nearestAmong } from "../nearness.js";
import { MASTER_NAMES, WORKER, type WorkerSource } from "../topics.js";
import { isWorkerProperty, RESOURCES_FILE, workerAmount } from "./worker.js";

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

/** A worker whose settings are complete. */
interface Worker extends WorkerSource {
  /** Why it may have more settings of devices all the same. */
  readonly moreDevices: string | undefined;
}

function makePool(worker: Worker, conf: Conf, addresses: readonly string[]): Pool {
  const { kind, name, at, hosts, moreDevices } = worker;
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
    unknownCards: moreDevices && !hasGpus ? { GPU: moreDevices, NPU: moreDevices } : undefined,
    decoys: hasGpus
      ? []
      : [{ at, names: /^GPU\//, message: "a standalone worker offers only the GPUs that it is told of", help }],
  };
}

/** Compares a worker with the container or the batch job that it runs in, and reports what it lacks. */
function checkWorker(worker: Worker, conf: Conf, recorder: Recorder): void {
  const { at, command, container, moreDevices } = worker;
  // What a file near it says may not reach it.
  const used = (key: string): UsedAmount | undefined => {
    const amount = usedAmount(conf, key);
    return amount && { ...amount, inferred: !worker.settings.some((own) => own === conf.get(key)) };
  };
  const [cpus, memory, gpus] = [WORKER_KEY.cores, WORKER_KEY.memory, "spark.worker.resource.gpu.amount"].map(used);
  const processes = isRepeated(worker) ? used(WORKER_KEY.instances) : undefined;
  if (command ?? container) recordUsage({ at, command, container, processes, cpus, memory, gpus }, recorder);
  if (!container?.cpus && !container?.memoryBytes) recorder.record(ON_ONE_MACHINE, { cpus, memory, isMatched: !gpus });
  for (const setting of moreDevices || conf.get(RESOURCES_FILE) ? [] : conf.all.values()) {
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
  const withDevices = ofKind("settings").filter(({ settings }) => settings.some(({ key }) => isWorkerProperty(key)));

  const recordPool = (worker: WorkerSource, near: readonly WorkerSource[]): void => {
    const parts = [worker, ...near];
    const master = parts.map((one) => one.master).find(Boolean);
    const masters = mastersNear(worker.at.file).filter(({ value, at }) =>
      master ? value.includes(master) : at.file.path === worker.at.file.path,
    );
    const addresses = [...new Set([...(master ? [master] : []), ...masters.flatMap(({ value }) => value)])];
    const conf = mergeLayers([{ settings: [...completeSettings(worker, near).values()] }]);
    const open = parts.map((one) => one.open).find(Boolean);
    // An image's build may copy a file from above or below into Spark's conf/, or add to one.
    const stray = withDevices.find((one) => !parts.includes(one) && areNested(one.at, worker.at));
    const whole = { ...worker, open, moreDevices: open ?? (stray && `${stray.at.file.path} may declare its devices`) };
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
