import { type Gap, idOf, type Pool } from "../../model/pool.js";
import { invalid, type Request } from "../../model/request.js";
import type { Fact } from "../../model/topic.js";
import { clip, plural } from "../../model/wording.js";
import { allowedHosts, EMR, likelyManager, findLink, makeTask, PLATFORM_LABEL } from "./needs.js";
import { computeMemory, type Process } from "./memory.js";
import { type Application, MANAGER_NAMES, usesContainers } from "./settings/application.js";
import { INT_MAX } from "./settings/grammar.js";
import { KEY } from "./settings/keys.js";
import type { Manager } from "./settings/setting.js";
import { countSlots, startingCount, starvedOfCores } from "./slots.js";

const CONSEQUENCES: Partial<Record<Manager, string>> = {
  yarn: "YARN would refuse it",
  kubernetes: "its pod would stay Pending",
};

function memoryNotes(application: Application, process: Process, manager: Manager | undefined): string[] {
  const { least, most, likely, origin } = computeMemory(application, process, manager);
  if (most === undefined || manager === "local") return [];
  if (!manager) {
    return [
      `the master is not known: it takes ${least} MiB on standalone, and up to ${most} MiB on YARN or Kubernetes`,
    ];
  }
  const notes = [`it takes ${least} MiB on ${application.platform?.name ?? MANAGER_NAMES[manager]}: ${origin}`];
  if (likely !== least) notes.push(`a Python application takes ${likely} MiB`);
  if (likely !== most) notes.push(`with ${KEY.offHeap} it takes ${most} MiB`);
  const { settings } = application;
  if (
    process === "executor" &&
    usesContainers(manager) &&
    settings.get(KEY.heap)?.inProfile &&
    settings.lacks(KEY.overhead)
  ) {
    notes.push(`Spark works out a profile's overhead from ${KEY.heap}, not from the profile's own memory`);
  }
  return notes;
}

function countNotes({ conf, dynamic, profile }: Application): string[] {
  const [least, most] = [conf.number(KEY.minExecutors), conf.number(KEY.maxExecutors)];
  if (dynamic && least !== undefined && most !== undefined) {
    return [`dynamic allocation keeps ${least} ${most === INT_MAX ? "or more" : `to ${most}`} executors`];
  }
  return profile && !profile.taskOnly && conf.lacks(KEY.dynamic) ? [`a profile needs ${KEY.dynamic}`] : [];
}

/** `local-cluster` is standalone, on workers that it starts itself. */
function isLocal({ manager, conf }: Application): boolean {
  return manager === "local" || (manager !== undefined && conf.get(KEY.master)?.text?.startsWith("local") === true);
}

function isLocalByDefault({ manager, conf, link, localByDefault, inProgram }: Application): boolean {
  return !manager && !link && conf.lacks(KEY.master) && (localByDefault ?? inProgram === true);
}

/** A platform gives a master only to its own steps, so a script that is run by hand beside its files has none. */
function findLocalLink(application: Application, pools: readonly (Pool | Gap)[]): Request["link"] {
  const { at, command, conf } = application;
  const isBeside = pools.length > 0 && pools.every((one) => "labels" in one && one.labels?.has(PLATFORM_LABEL));
  return isBeside && command && isLocalByDefault(application) && conf.lacks(KEY.deployMode)
    ? { kind: "outside", at, reason: "it has no master, so it is local unless it is run on a platform's own machines" }
    : undefined;
}

function settledVerdict(application: Application, refused: boolean): Request["settled"] {
  if (application.manager === "standalone" && starvedOfCores(application)) {
    return { verdict: "infeasible", capacity: 0, reasons: [`${KEY.coresMax} leaves no room for an executor`] };
  }
  if (refused) return invalid("its Spark settings have an error");
  if (!isLocal(application)) return undefined;
  return { verdict: "unchecked", reasons: ["a local master runs everything on the driver's machine"] };
}

/** The process that runs on the cluster beside the executors, if its size is the user's to choose. */
function findCompanion({ profile, clusterMode, manager, conf, driverLink }: Application): Process | undefined {
  if (driverLink && !profile) return "driver";
  if (profile || manager === "local") return undefined;
  return clusterMode ? "driver" : manager === "yarn" && conf.get(KEY.masterHeap) ? "yarn.am" : undefined;
}

/** One executor of an application, and its driver if that runs on the cluster. An error in `facts` refuses it. */
export function makeRequests(
  application: Application,
  facts: readonly Fact[],
  pools: readonly (Pool | Gap)[],
): [Request, ...Request[]] {
  const { name, at, settings, platform, driverLink } = application;
  const manager = likelyManager(application, pools);
  // EMR's scheduler hands out containers by their memory alone.
  const withoutCpu = platform === EMR;
  const requestFor = (process: Process, task = makeTask(application, process)): Request => ({
    name,
    at,
    engine: "spark",
    replicas: 1,
    tasks: [task],
    holds: [{ run: idOf({ name, at }), withoutCpu }],
    link: (process === "driver" ? driverLink : undefined) ?? findLink(application) ?? findLocalLink(application, pools),
    localByDefault: isLocalByDefault(application) || undefined,
    hosts: allowedHosts(application),
    consequence:
      platform && manager !== "kubernetes" ? `${platform.name} could not start it` : manager && CONSEQUENCES[manager],
    notes: memoryNotes(application, process, manager),
    details: {
      tasksPerExecutor: null,
      containerMemoryMiB: computeMemory(application, process, manager).likely ?? null,
    },
  });

  const base = requestFor("executor");
  const limiting = countSlots(application)?.limiting;
  const slotNotes = limiting
    ? [`${plural(limiting.tasks, "task")} per executor, limited by ${clip(limiting.name)}`]
    : [];
  const standalone = manager === "standalone";
  const [cores, coresMax] = [settings.number(KEY.cores), settings.number(KEY.coresMax)];
  const mostExecutors = application.dynamic ? application.conf.number(KEY.maxExecutors) : undefined;
  const executor: Request = {
    ...base,
    tasks: base.tasks.map((task) => (standalone && settings.lacks(KEY.cores) ? { ...task, mostPerWorker: 1 } : task)),
    replicas: startingCount(application) ?? 1,
    mostCopies: standalone && coresMax ? Math.floor(coresMax / (cores ?? 1)) : undefined,
    growsTo: mostExecutors === INT_MAX ? undefined : mostExecutors,
    elastic: mostExecutors !== undefined,
    settled: settledVerdict(application, false),
    needsNoPool: isLocal(application) || undefined,
    notes: [...slotNotes, ...(base.notes ?? []), ...countNotes(application)],
    details: { ...base.details, tasksPerExecutor: limiting?.tasks ?? null },
  };
  const refused = { settled: settledVerdict(application, true), notes: slotNotes };
  if (application.broken) return [{ ...executor, ...refused }];
  const refusable = { ...executor, refusal: { facts, becomes: refused } };
  const companion = findCompanion(application);
  if (!companion) return [refusable];
  const title = `${name} ${companion === "driver" ? "driver" : "application master"}`;
  return [
    refusable,
    { ...requestFor(companion), name: title, coordinator: true, onlyIfServed: true, refusal: { facts } },
  ];
}
