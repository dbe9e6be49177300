// Makes pools of standalone workers.
import type { ResolveContext } from "../../../carriers/plugin.js";
import { POOL } from "../../../model/fact.js";
import type { Offer, Pool } from "../../../model/pool.js";
import { quote } from "../../../model/wording.js";
import { folderOf, nearestAmong } from "../nearness.js";
import { recordWorkerUsage } from "../record.js";
import { MIB } from "../settings/grammar.js";
import type { SparkSetting } from "../settings/setting.js";
import { MASTER_NAMES, WORKER, type WorkerSource } from "../topics.js";
import { reportUndiscovered, WORKER_AMOUNT, WORKER_KEY, workerAmount } from "./worker.js";

/** A worker that detects its memory leaves this much to the system, and never offers less than this. */
const SPARE_MIB = 1024;

const RESOURCE_NAMES = new Map<string, string>([
  [WORKER_KEY.cores, "cpu_cores"],
  [WORKER_KEY.memory, "memory_mb"],
]);

/** What a worker detects in a container with limits. */
function detectedOffers({ container, open }: WorkerSource): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  const { cpus, memoryBytes } = (!open && container) || {};
  if (cpus) offers.set("cpu_cores", { amount: Math.ceil(cpus.value), at: cpus.at });
  if (memoryBytes) {
    const amount = Math.max(SPARE_MIB, Math.floor(memoryBytes.value / MIB) - SPARE_MIB);
    const origin = `without ${WORKER_KEY.memory}, its container's limit less ${SPARE_MIB}`;
    offers.set("memory_mb", { amount, at: memoryBytes.at, origin });
  }
  return offers;
}

/** How many workers each machine runs, where the program that starts them reads that. */
function instancesOf(
  { kind, starter }: WorkerSource,
  settings: ReadonlyMap<string, SparkSetting>,
): SparkSetting | undefined {
  return starter === "script" || kind === "settings" ? settings.get(WORKER_KEY.instances) : undefined;
}

/** The pool of a worker whose `settings` are complete. */
function makePool(
  worker: WorkerSource,
  settings: ReadonlyMap<string, SparkSetting>,
  addresses: readonly string[],
): Pool {
  const { kind, name, at, hosts, open } = worker;
  const resources = detectedOffers(worker);
  for (const setting of settings.values()) {
    const resource = RESOURCE_NAMES.get(setting.key) ?? WORKER_AMOUNT.exec(setting.key)?.[1];
    if (resource) resources.set(resource, { amount: workerAmount(setting), at: setting.keyAt });
  }
  const several = instancesOf(worker, settings);
  const instances = several ? workerAmount(several) : 1;
  const isCounted = hosts !== undefined && typeof instances === "number";
  const help = "declare them with spark.worker.resource.gpu.amount and its discoveryScript, in SPARK_WORKER_OPTS";
  const hasGpus = resources.has("gpu");
  return {
    name,
    at,
    engine: "spark",
    host: "standalone",
    addresses,
    replicas: (hosts ?? 1) * (typeof instances === "number" ? instances : 1),
    count: isCounted ? undefined : kind === "command" ? "per-launch" : "unknown",
    nthreads: null,
    resources,
    assumedLimit: resources.has("memory_mb")
      ? undefined
      : {
          memoryMiB: SPARE_MIB,
          reason: `pool ${quote(name)} has no ${WORKER_KEY.memory}, and the ${SPARE_MIB} MiB of any worker`,
        },
    unknownCards: open && !hasGpus ? { GPU: open, NPU: open } : undefined,
    decoys: hasGpus
      ? []
      : [{ at, names: /^GPU\//, message: "a standalone worker offers only the GPUs that it is told of", help }],
  };
}

function isSized({ settings }: WorkerSource): boolean {
  return settings.some(({ key, text }) => key !== WORKER_KEY.instances && text !== undefined);
}

function byKey({ settings }: WorkerSource): Map<string, SparkSetting> {
  return new Map(settings.map((setting) => [setting.key, setting]));
}

function isOption({ name }: SparkSetting): boolean {
  return name.startsWith("-");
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
      if (mine && (isOption(mine) || source.container || setting.text === undefined)) continue;
      if (!held) all.set(key, setting);
      else if (workerAmount(held) !== workerAmount(setting)) all.set(key, { ...held, text: undefined });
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
    const settings = completeSettings(worker, near);
    const open = parts.map((one) => one.open).find(Boolean);
    context.record(POOL, makePool({ ...worker, open }, settings, addresses));
    if (!open) reportUndiscovered(settings, context);
    if (worker.command ?? worker.container)
      recordWorkerUsage(worker, [...settings.values()], instancesOf(worker, settings), context);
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
    if (!isSized(command) && near.length + containersNear(command.at.file).length > 0) continue;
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
