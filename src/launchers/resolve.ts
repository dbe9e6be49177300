// Gives each launch its devices, which are those of its own place or of a Ray cluster, and makes a request of it.
import { dirname } from "node:path";
import type { ResolveContext } from "../carriers/plugin.js";
import { CAVEAT, type Caveat } from "../model/caveat.js";
import { POOL, REQUEST, SKIPPED } from "../model/fact.js";
import { CONNECTION } from "../model/graph.js";
import { append } from "../model/lists.js";
import { idOf, mostWorkers, type Pool, type Vendor } from "../model/pool.js";
import { ANY_CARD, type Need, type Request } from "../model/request.js";
import { lineOf } from "../model/source.js";
import { supplyOf } from "../model/supply.js";
import { isAtLeast } from "../model/version.js";
import { plural } from "../model/wording.js";
import { isExact, product } from "./settings.js";
import { findNodes, findSite, taskDivisions, usableDevices } from "./sites.js";
import { DEVICE_USE, type Devices, DIVISION, LAUNCH, type Launch, NPUS_AS_GPUS, UNKNOWN_COUNT } from "./topics.js";
import type { Site, Size } from "./topics.js";

const RAY = "ray";
/** A launch of more devices than this is taken to be meant for several machines. */
const USUAL_CARDS_PER_NODE = 8;
const NO_CLUSTER = "if no Ray cluster with other devices is running";

/** Where Ray may take the devices from any nodes, each is a replica. Otherwise each node is. */
function toRequest(
  { title, on, devices, nodes, at }: Launch,
  vendor: Vendor,
  assumed?: string,
  cpus?: boolean,
): Request {
  const spreads = on === "ray" && !nodes;
  const [count, each] = spreads ? [devices, 1] : [nodes, devices.value];
  const common = {
    at: devices.at,
    assumption: assumed ?? devices.assumption,
    origin: (!spreads && devices.text) || undefined,
  };
  const needs: Need[] = [{ ...common, kind: "cards", vendor, chip: ANY_CARD, use: { kind: "whole", count: each } }];
  if (cpus) needs.push({ ...common, kind: "cpu", amount: each * 1000, origin: `one for each ${vendor}` });
  const reason = devices.unknown ?? nodes?.unknown;
  if (reason) needs.push({ kind: "unknown", at: devices.at, reason });
  const replicas = count?.value ?? 1;
  const what = spreads ? plural(replicas, vendor) : `${plural(replicas, "node")} with ${plural(each, vendor)}`;
  return {
    name: title,
    at,
    engine: on === "ray" ? RAY : title.toLowerCase(),
    tasks: [{ at: devices.at, needs }],
    replicas,
    gang: replicas > 1,
    strategy: on === "ray" || replicas === 1 ? undefined : "STRICT_SPREAD",
    independent: true,
    counted: count && { ...count, text: `${what} (${count.text})` },
    consequence: "it would fail or wait for ever",
  };
}

/** Records the devices of a launch's own place as a pool that serves only it, and its request for them. */
function recordAtSite(
  launch: Launch,
  usable: Devices | undefined,
  assumed: string | undefined,
  context: ResolveContext,
): void {
  const { at, site, nodes: wanted } = launch;
  const nodes = findNodes(launch);
  const vendor = launch.vendor ?? (site?.held?.vendor && site.builtFor) ?? usable?.vendor ?? "GPU";
  const request = toRequest(launch, vendor, assumed);
  // Too few nodes are a fault whatever each has.
  const has = usable ?? { ...launch.devices, source: "job" };
  const pool: Pool = {
    name: `${has.source}:${lineOf(at)}`,
    at: nodes && request.replicas > 1 ? nodes.at : wanted ? at : has.at,
    engine: request.engine,
    linkedOnly: true,
    replicas: nodes?.value ?? 1,
    count: nodes || (!wanted && !site?.job && !site?.gang) ? undefined : "per-launch",
    nthreads: null,
    resources: new Map([[usable?.vendor ?? vendor, { amount: has.value, at: has.at, origin: usable?.origin }]]),
    fixedNames: { cpu: {}, memory: {} },
  };
  const counted = request.counted && {
    ...request.counted,
    assumption: request.counted.assumption ?? nodes?.assumption,
  };
  context.record(POOL, pool);
  context.record(REQUEST, {
    ...request,
    counted,
    link: { kind: "ids", ids: [idOf(pool)], at, reason: "it runs there" },
  });
}

/** The cards that some pools are known to have, or Infinity if they may have any number of workers. */
function countCards(pools: readonly Pool[], vendor?: Vendor): number {
  const counts = pools.flatMap((pool) =>
    supplyOf(pool).cards.map(
      (group) =>
        ((vendor ?? group.vendor) === group.vendor &&
          Number(group.count) * (pool.count ? Infinity : mostWorkers(pool))) ||
        0,
    ),
  );
  return counts.reduce((all, count) => all + count, 0);
}

/** Records a request for the project's workers. Without a word of its own, a framework is built for their kind of card. */
function recordOnWorkers(
  launch: Launch,
  pools: readonly Pool[],
  where: Partial<Request>,
  context: ResolveContext,
): void {
  const { site, takesCpus, devices } = launch;
  // An unknown factor can only add to a count that is already too high.
  const isShort = countCards(pools) > 0 && devices.value > countCards(pools);
  const known = countCards(pools) > 0 ? pools : context.facts(POOL);
  const offered = countCards(known, "NPU") && !countCards(known, "GPU") ? "NPU" : "GPU";
  const vendor = launch.vendor ?? site?.builtFor ?? offered;
  const cpus = takesCpus && pools.length > 0 && pools.every((pool) => typeof supplyOf(pool).cpu?.amount === "number");
  const hasOthers =
    !countCards(pools) && pools.some(({ resources }) => /TPU|HPU|neuron/.test([...resources.keys()].join()));
  context.record(REQUEST, {
    ...toRequest(
      isShort ? { ...launch, devices: { ...devices, unknown: undefined } } : launch,
      vendor,
      undefined,
      cpus,
    ),
    ...where,
    ...site?.sent,
    ...(hasOthers && { settled: { verdict: "unknown", reasons: ["its cluster's accelerators are no GPUs or NPUs"] } }),
    ...(vendor === "NPU" && context.facts(NPUS_AS_GPUS).length > 0 && { flaw: "its NPUs are declared as GPUs" }),
  });
}

/** The workers that a launch could use through Ray. */
interface Cluster {
  readonly pools: readonly Pool[];
  /** Those that its own script starts. */
  readonly own: readonly Pool[];
  readonly link: Request["link"];
  readonly hasRay: boolean;
  /** It is sent to workers that its script does not start, so the devices of its own place do not count. */
  readonly isRemote: boolean;
}

function findCluster({ at, site }: Launch, context: ResolveContext): Cluster {
  const near = context.near(at, RAY);
  const link = site?.sent?.link ?? context.facts(CONNECTION).find((one) => one.at.file === at.file)?.link;
  const pools = link?.kind === "ids" ? context.facts(POOL).filter((pool) => link.ids.includes(idOf(pool))) : near.pools;
  const files = [{ at }, ...context.launchesOf(at.file)].map((one) => one.at.file.path);
  const nodes = pools.filter(({ engine }) => engine === RAY);
  const own = link?.kind === "ids" ? [] : nodes.filter((pool) => files.includes(pool.at.file.path));
  return { pools, own, link, hasRay: nodes.length + near.gaps.length > 0, isRemote: !!site?.sent && own.length === 0 };
}

function countDevices({ devices, nodes }: Launch): Size {
  return nodes ? product(devices, nodes) : devices;
}

function namesRay({ site, at }: Launch): boolean {
  return /\bray\b/i.test((site?.held?.at ?? at).file.text);
}

/** The pods of a gang make up a Ray cluster of their own, often in a script of their image. */
function spansPods({ site }: Launch): boolean {
  return (site?.gang?.value ?? 1) > 1;
}

/** Ray finds the devices of its place, unless it is told how many it has. It never has more than its batch job. */
function judgeOnRay(written: Launch, { pools, own, link, hasRay, isRemote }: Cluster, context: ResolveContext): void {
  const launch = { ...written, on: "ray" } as const;
  const [usable, all, job] = [usableDevices(launch), countDevices(launch).value, launch.site?.job];
  const isAlone = own.length > 0 ? own.length === pools.length : pools.length === 0 && !hasRay;
  const findsDevices = !countCards(own) && (isAlone || (job && (own.length > 0 || !namesRay(launch))));
  const isWhole = job !== undefined || (own.length === 1 && !own[0]?.count);
  const mayBeWhole = isWhole || launch.nodes !== undefined || all <= USUAL_CARDS_PER_NODE;
  const isBound = (findsDevices && mayBeWhole) || all > (job?.total.gpus?.value ?? Infinity);
  const ifUnlinked = written.on === "ray" ? undefined : "if it is run on the project's Ray cluster";
  if (usable && spansPods(launch) && !isRemote) recordAtSite(launch, usable, undefined, context);
  else if (usable && isBound && !isRemote) recordAtSite(launch, usable, isWhole ? undefined : NO_CLUSTER, context);
  else recordOnWorkers(launch, pools, { link, ifUnlinked }, context);
}

/** A launch whose place says nothing has the machines of worker files, and of Ray if it could have used them. */
function judgeUnplaced(launch: Launch, { pools, own, hasRay }: Cluster, context: ResolveContext): void {
  const { at, site, knowsRay } = launch;
  const machines = site ? pools.filter(({ engine }) => engine !== RAY || knowsRay) : [];
  const link = { kind: "outside", at, reason: "nothing says how many devices it has where it runs" } as const;
  const ifUnlinked = knowsRay && own.length > 0 ? undefined : "if it is run on these workers";
  const where = { ifUnlinked, ...(knowsRay && hasRay && { engine: RAY }) };
  recordOnWorkers(launch, machines, countCards(machines) ? where : { link }, context);
}

function judge(launch: Launch, site: Site, context: ResolveContext): void {
  const { title, devices, nodes, at, on } = launch;
  const [usable, all, cluster] = [usableDevices(launch), countDevices(launch), findCluster(launch, context)];
  const isLarge = all.value > USUAL_CARDS_PER_NODE;
  // Until 0.11.1, vLLM turned to Ray by itself where its node had too few GPUs.
  const version = on === "either" ? context.versionOf({ engine: "vllm", packages: ["vllm"] }, at.file) : undefined;
  const mayLeave = on === "either" && !(version && isAtLeast(version, "0.11.1") && site.builtFor !== "NPU");
  const hasWayOut =
    spansPods(launch) || cluster.own.length > 0 || cluster.isRemote || (cluster.hasRay && (!usable || isLarge));
  const onRay = on === "ray" || (mayLeave && hasWayOut && devices.value > (usable?.value ?? 1));
  const spansJob = onRay || (site.held?.source === "job" && nodes?.text);
  const [used, held] = spansJob ? [all, site.job?.total.gpus] : [devices, site.held];
  if (held && site.alone && !cluster.isRemote && isExact(used)) context.record(DEVICE_USE, { title, used, held });
  const lacksNodes = (findNodes(launch)?.value ?? Infinity) < (nodes?.value ?? 1);
  if (onRay) judgeOnRay(launch, cluster, context);
  else if (cluster.isRemote || !(usable ?? lacksNodes)) judgeUnplaced(launch, cluster, context);
  else recordAtSite(launch, usable, mayLeave && (isLarge || namesRay(launch)) ? NO_CLUSTER : undefined, context);
}

export function resolveLaunches(context: ResolveContext): void {
  const launches = context.facts(LAUNCH);
  const named = new Set(launches.flatMap(({ configs = [] }) => configs));
  // The other choices of a Hydra group stand beside the one that is composed.
  const groups = new Set(launches.flatMap(({ configs = [] }) => configs.slice(1).map(dirname)));
  const caveats = new Map<string, Caveat[]>();
  for (const caveat of context.facts(CAVEAT)) append(caveats, caveat.within.file.path, caveat);
  for (const written of launches) {
    if (!written.site && named.has(written.at.file.absolutePath)) continue;
    /** A size that rests on a variable's default, in any of its parts, holds only if that does. */
    const assumed = (size: Size): Size => {
      const [caveat] = size.parts.flatMap(
        ({ file, start }) =>
          caveats.get(file.path)?.filter(({ within }) => within.start <= start && start < within.end) ?? [],
      );
      const assumption = written.site
        ? (caveat?.condition ?? size.assumption)
        : "if a launch leaves this config as it is";
      return { ...size, assumption };
    };
    const site = findSite(written, context);
    const launch = {
      ...written,
      site,
      devices: assumed(written.devices),
      nodes: written.nodes && assumed(written.nodes),
    };
    for (const { whole, part, exactly } of [...(launch.divisions ?? []), ...taskDivisions(launch)])
      context.record(DIVISION, { title: launch.title, whole: assumed(whole), part: assumed(part), exactly });
    if (launch.devices.value > 0 && launch.nodes?.value !== 0) judge(launch, site ?? {}, context);
  }
  for (const { at } of [...context.facts(REQUEST), ...context.facts(POOL)]) named.add(at.file.absolutePath);
  // A count that is given to a program which asks for cards has reached its requests.
  const asksForCards = ({ tasks }: Request): boolean =>
    tasks.some(({ needs }) =>
      needs.some((need) => need.kind === "cards" || (need.kind === "named" && /^[GN]PU$/i.test(need.name))),
    );
  const programs = new Set(context.facts(REQUEST).flatMap((request) => (asksForCards(request) ? request.at.file : [])));
  const given = [...programs].flatMap((file) => context.launchesOf(file).flatMap(({ args = [] }) => args));
  const reached = new Set(given.map(({ at }) => `${at.file.absolutePath}:${lineOf(at)}`));
  for (const { at, reason, inCommand } of context.facts(UNKNOWN_COUNT)) {
    const path = at.file.absolutePath;
    const isRead = inCommand ? reached.has(`${path}:${lineOf(at)}`) : named.has(path) || groups.has(dirname(path));
    if (!isRead) context.record(SKIPPED, { at, reason });
  }
}
