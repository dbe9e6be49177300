// The requests of an application: one executor, and its driver if that runs on the cluster.
import type { Constraints } from "../../model/constraints.js";
import { type Gap, type HostKind, idOf, type Pool } from "../../model/pool.js";
import { invalid, type PoolLink, type Request } from "../../model/request.js";
import { isTestFile } from "../../model/source.js";
import type { Fact } from "../../model/topic.js";
import { clip, plural } from "../../model/wording.js";
import { type Application, countSlots, MANAGER_NAMES } from "./application.js";
import { INT_MAX, KEY } from "./conf/table.js";
import { computeMemory, computeNeeds, managerOn, type Process } from "./needs.js";
import { EMR, type Manager, masterHost, PLATFORM_LABEL, usesContainers } from "./submission.js";

type Workers = readonly (Pool | Gap)[];

const CONSEQUENCES: Partial<Record<Manager, string>> = {
  yarn: "YARN would refuse it",
  kubernetes: "its pod would stay Pending",
};

/** The stated manager, or else the one that all the pools which could run it belong to. */
export function likelyManager(application: Application, pools: Workers): Manager | undefined {
  const candidates = pools.filter(
    ({ host = "workers", engine }) => host !== "workers" || !engine || engine === "spark",
  );
  const [only, ...others] = new Set(candidates.map(({ host = "workers" }) => managerOn(application, host)));
  return application.manager ?? (others.length === 0 ? only : undefined);
}

/** The cluster managers that an application may run under, of those that have pools of their own. */
function listHosts({ manager, platform, at, conf }: Application): HostKind[] {
  const hosts = (["kubernetes", "yarn", "standalone"] as const).filter((host) => (manager ?? host) === host);
  // With no master a session runs locally, as that of a test does. No managed platform uses a project's own workers.
  // Settings that name an image for pods are not written for a standalone cluster either.
  const isElsewhere =
    platform !== undefined || (!manager && (isTestFile(at.file) || conf.get("spark.kubernetes.container.image")));
  return hosts.filter((host) => host !== "standalone" || !isElsewhere);
}

/** On Kubernetes, its pod's selectors and tolerations then take the place of these. */
function constraintsOn(host: HostKind, { platform }: Application): Constraints {
  return platform && host === "yarn"
    ? { selectors: [[[{ key: PLATFORM_LABEL, operator: "In", values: [platform.name] }]]] }
    : { tolerations: [{}] };
}

/** The platform that a pool's machines belong to. */
export function platformOf(workers: Pool | Gap): string | undefined {
  return "labels" in workers ? workers.labels?.get(PLATFORM_LABEL) : undefined;
}

function isLocalByDefault({ manager, conf, link, localByDefault, inProgram }: Application): boolean {
  return !manager && !link && conf.lacks(KEY.master) && (localByDefault ?? inProgram === true);
}

/** What says where an application runs: its source, or the host in its master's URL. */
function findLink(application: Application, pools: Workers): PoolLink | undefined {
  const { at, link, command, conf } = application;
  const master = conf.get(KEY.master);
  const host = master?.text?.startsWith("spark://") ? masterHost(master.text) : undefined;
  if (link) return link;
  if (master && host) return { kind: "address", host, at: master.at };
  // A platform gives a master only to its own steps, so a script that is run by hand beside its files has none.
  const isByHand = command && isLocalByDefault(application) && conf.lacks(KEY.deployMode);
  const reason = "it has no master, so it is local unless it is run on a platform's own machines";
  return isByHand && pools.length > 0 && pools.every(platformOf) ? { kind: "outside", at, reason } : undefined;
}

function describeMemory(application: Application, process: Process, manager: Manager | undefined): string[] {
  const { settings, platform } = application;
  const { least, most, likely, origin } = computeMemory(application, process, manager);
  if (most === undefined || manager === "local") return [];
  const range = `${least} MiB on standalone, and up to ${most} MiB on YARN or Kubernetes`;
  if (!manager) return [`the master is not known: it takes ${range}`];
  const notes = [`it takes ${least} MiB on ${platform?.name ?? MANAGER_NAMES[manager]}: ${origin}`];
  if (likely !== least) notes.push(`a Python application takes ${likely} MiB`);
  if (likely !== most) notes.push(`with ${KEY.offHeap} it takes ${most} MiB`);
  if (usesContainers(manager) && settings.get(KEY.heap)?.inProfile && settings.lacks(KEY.overhead))
    notes.push(`Spark works out a profile's overhead from ${KEY.heap}, not from the profile's own memory`);
  return notes;
}

function describeCount({ conf, dynamic, profile }: Application): string[] {
  const [least, most] = [conf.number(KEY.minExecutors), conf.number(KEY.maxExecutors)];
  if (dynamic && least !== undefined && most !== undefined)
    return [`dynamic allocation keeps ${least} ${most === INT_MAX ? "or more" : `to ${most}`} executors`];
  return profile && !profile.taskOnly && conf.lacks(KEY.dynamic) ? [`a profile needs ${KEY.dynamic}`] : [];
}

/** The key for the cores of one executor, if `spark.cores.max` leaves no room for those. */
export function findStarved({ settings, manager = "standalone" }: Application): string | undefined {
  const key = settings.lacks(KEY.cores) ? KEY.taskCpus : KEY.cores;
  const isBelow = Number(settings.number(KEY.coresMax)) < Number(settings.number(key));
  return manager === "standalone" && isBelow ? key : undefined;
}

/** The process that runs on the cluster beside the executors, if its size is the user's to choose. */
function findCompanion({ profile, clusterMode, manager, conf, driverLink }: Application): Process | undefined {
  if (profile || (manager === "local" && !driverLink)) return undefined;
  if (driverLink || clusterMode) return "driver";
  return manager === "yarn" && conf.get("spark.yarn.am.memory") ? "yarn.am" : undefined;
}

function requestFor(application: Application, process: Process, pools: Workers): Request {
  const { name, at, settings, platform, driverLink } = application;
  const [manager, hosts] = [likelyManager(application, pools), listHosts(application)];
  const { likely } = computeMemory(application, process, manager);
  const task = {
    at,
    needs: computeNeeds(application, process, "workers"),
    needsByHost: Object.fromEntries(hosts.map((host) => [host, computeNeeds(application, process, host)])),
    mostPerWorker: process === "executor" && manager === "standalone" && settings.lacks(KEY.cores) ? 1 : undefined,
  };
  return {
    name,
    at,
    engine: "spark",
    replicas: 1,
    tasks: [task],
    // EMR's scheduler hands out containers by their memory alone.
    holds: [{ run: idOf({ name, at }), withoutCpu: platform === EMR }],
    link: (process === "driver" ? driverLink : undefined) ?? findLink(application, pools),
    localByDefault: isLocalByDefault(application) || undefined,
    hosts: Object.fromEntries(["workers" as const, ...hosts].map((host) => [host, constraintsOn(host, application)])),
    consequence:
      platform && manager !== "kubernetes" ? `${platform.name} could not start it` : manager && CONSEQUENCES[manager],
    notes: describeMemory(application, process, manager),
    details: { tasksPerExecutor: null, containerMemoryMiB: likely ?? null },
  };
}

/** An error in one of the `facts` refuses the application. */
export function makeRequests(
  application: Application,
  facts: readonly Fact[],
  pools: Workers,
): [Request, ...Request[]] {
  const { name, conf, settings, dynamic, manager } = application;
  const base = requestFor(application, "executor", pools);
  const [limiting] = countSlots(application);
  const slotNotes = limiting
    ? [`${plural(limiting.tasks, "task")} per executor, limited by ${clip(limiting.name)}`]
    : [];
  // Standalone ignores `instances` unless allocation is dynamic.
  const fixed = manager === "standalone" ? [] : [KEY.instances];
  const counts = dynamic ? [KEY.minExecutors, KEY.initialExecutors, KEY.instances] : fixed;
  const coresMax = likelyManager(application, pools) === "standalone" ? settings.number(KEY.coresMax) : undefined;
  const mostExecutors = dynamic ? conf.number(KEY.maxExecutors) : undefined;
  // `local-cluster` is standalone, on workers that it starts itself.
  const isLocal = manager === "local" || (manager && conf.get(KEY.master)?.text?.startsWith("local"));
  const local = { verdict: "unchecked", reasons: ["a local master runs everything on the driver's machine"] } as const;
  const starved: Request["settled"] =
    manager && findStarved(application)
      ? { verdict: "infeasible", capacity: 0, reasons: [`${KEY.coresMax} leaves no room for an executor`] }
      : undefined;
  const executor: Request = {
    ...base,
    replicas: Math.max(1, ...counts.map((key) => conf.valueOf(conf.get(key)) ?? 0)),
    mostCopies: coresMax && Math.floor(coresMax / (settings.number(KEY.cores) ?? 1)),
    growsTo: mostExecutors === INT_MAX ? undefined : mostExecutors,
    elastic: mostExecutors !== undefined,
    settled: starved ?? (isLocal ? local : undefined),
    needsNoPool: isLocal || undefined,
    notes: [...slotNotes, ...(base.notes ?? []), ...describeCount(application)],
    details: { ...base.details, tasksPerExecutor: limiting?.tasks ?? null },
  };
  const refused = { settled: starved ?? invalid("its Spark settings have an error"), notes: slotNotes };
  if (application.broken) return [{ ...executor, ...refused }];
  const [refusable, companion] = [{ ...executor, refusal: { facts, becomes: refused } }, findCompanion(application)];
  if (!companion) return [refusable];
  const title = `${name} ${companion === "driver" ? "driver" : "application master"}`;
  const own = requestFor(application, companion, pools);
  return [refusable, { ...own, name: title, coordinator: true, onlyIfServed: true, refusal: { facts } }];
}
