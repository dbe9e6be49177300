// Gives each launch its devices, which are those of its own place or of a Ray cluster, and makes a request of it.
import type { ResolveContext } from "../carriers/plugin.js";
import { SUBMIT_COMMAND } from "../hosts/batch/topics.js";
import { CAVEAT } from "../model/caveat.js";
import { POOL, REQUEST, SKIPPED } from "../model/fact.js";
import { append } from "../model/lists.js";
import { idOf, type Pool, type Vendor } from "../model/pool.js";
import type { Need, Request } from "../model/request.js";
import { baseName, inFile, lineOf, type Located, stem } from "../model/source.js";
import { supplyOf } from "../model/supply.js";
import { plural } from "../model/wording.js";
import { isExact, product } from "./settings.js";
import {
  DEVICE_USE,
  type Devices,
  DIVISION,
  type Division,
  LAUNCH,
  type Launch,
  NPUS_AS_GPUS,
  type Site,
  type Size,
  STARTED_AT_SITE,
  UNKNOWN_COUNT,
} from "./topics.js";

const RAY = "ray";
/** A launch of more devices than this is taken to be meant for several machines. */
const USUAL_CARDS_PER_NODE = 8;

/** The fewer of the devices that a site shows and holds. A container numbers its own from 0. */
function usableDevices({ visible, held, job }: Site, { ignoresVisible }: Launch): Devices | undefined {
  if (!visible || ignoresVisible || (held?.vendor ?? visible.vendor) !== visible.vendor) return held;
  const absent =
    held && !job && visible.vendor === "GPU" ? (visible.ids?.findIndex((id) => id >= held.value) ?? -1) : -1;
  if (held && absent >= 0 && absent < held.value) {
    const source = `${visible.source}, where the container numbers its ${plural(held.value, "GPU")} from 0`;
    return { ...visible, value: absent, source };
  }
  return held && held.value <= visible.value ? { ...held, vendor: visible.vendor } : visible;
}

/** What a request asks for. With `spread`, each device is a replica, since Ray takes them from any nodes. */
function toRequest(
  launch: Launch,
  vendor: Vendor,
  shape: { spread: boolean; cpus?: boolean; assumption?: string },
): Request {
  const { framework, devices, nodes, at } = launch;
  const count = shape.spread ? devices : nodes;
  const assumption = shape.assumption ?? devices.assumption;
  const each = shape.spread ? 1 : devices.value;
  const common = { at: devices.at, assumption, origin: shape.spread ? undefined : devices.text || undefined };
  const chip = { source: ".*", matchesAll: true, matches: () => true };
  const needs: Need[] = [{ ...common, kind: "cards", vendor, chip, use: { kind: "whole", count: each } }];
  if (shape.cpus) needs.push({ ...common, kind: "cpu", amount: each * 1000, origin: `one for each ${vendor}` });
  const reason = devices.unknown ?? nodes?.unknown;
  if (reason) needs.push({ kind: "unknown", at: devices.at, reason });
  const replicas = count?.value ?? 1;
  const what = shape.spread ? plural(replicas, vendor) : `${plural(replicas, "node")} with ${plural(each, vendor)}`;
  return {
    name: framework.title,
    at,
    engine: framework.id,
    tasks: [{ at: devices.at, needs }],
    replicas,
    gang: replicas > 1,
    independent: true,
    counted: count && { at: count.at, text: `${what} (${count.text})`, assumption: count.assumption },
    consequence: "it would fail or wait for ever",
  };
}

/** The nodes of a batch job on which a launch can run. Undefined if that is not known. */
function nodesAt(
  { job, spreadBy }: Site,
  { startedOnEachNode, at }: Launch,
): (Located<number> & { assumption?: string }) | undefined {
  const stated = job?.variables.SLURM_NNODES;
  if (!stated) return undefined;
  if (spreadBy || !startedOnEachNode) return { value: Number(stated.value), at: stated.at };
  if (/\b(srun|mpirun|mpiexec|ssh|pdsh|sbatch)\b/.test(at.file.text.replace(/#.*/g, ""))) return undefined;
  return { value: 1, at: stated.at, assumption: "without srun, a job's script runs only on its first node" };
}

/** Records the devices of a launch's own place as a pool that serves only it, and its request for them. */
function recordAtSite(
  launch: Launch,
  site: Site,
  usable: Devices | undefined,
  context: ResolveContext,
  assumed?: string,
): void {
  const nodes = nodesAt(site, launch);
  const vendor = launch.framework.vendor ?? (site.held?.vendor && site.builtFor) ?? usable?.vendor ?? "GPU";
  const spread = launch.on === "ray" && !launch.nodes;
  const lacksNodes = nodes && nodes.value < (launch.nodes?.value ?? 1);
  const request = toRequest(launch, vendor, {
    spread,
    assumption: assumed ?? (lacksNodes ? nodes.assumption : undefined),
  });
  // Too few nodes are a fault whatever each has.
  const has = usable ?? { ...launch.devices, source: "as it asks" };
  const pool: Pool = {
    name: `${stem(launch.at.file)}:${lineOf(launch.at)}`,
    at: lacksNodes ? nodes.at : has.at,
    engine: request.engine,
    linkedOnly: true,
    replicas: nodes?.value ?? 1,
    count: nodes || (spread && (assumed ?? site.job?.nodes === 1)) ? undefined : "per-launch",
    nthreads: null,
    resources: new Map([[usable?.vendor ?? vendor, { amount: has.value, at: has.at, origin: has.source }]]),
    fixedNames: { cpu: {}, memory: {} },
  };
  context.record(POOL, pool);
  const tasks = request.tasks.map((task) => (spread ? task : { ...task, mostPerWorker: 1 }));
  const strategy = spread ? undefined : "STRICT_SPREAD";
  context.record(REQUEST, { ...request, tasks, strategy, link: { kind: "ids", ids: [idOf(pool)], at: launch.at } });
}

function hasCards(pool: Pool, vendor?: Vendor): boolean {
  return supplyOf(pool).cards.some((group) => (vendor ?? group.vendor) === group.vendor && Number(group.count) > 0);
}

/** Without a word of its own, a framework is built for the kind of card that its cluster has. */
function recordForRay(launch: Launch, site: Site, pools: readonly Pool[], context: ResolveContext): void {
  const hasGpus = pools.some((pool) => hasCards(pool, "GPU"));
  const offered = !hasGpus && pools.some((pool) => hasCards(pool, "NPU")) ? "NPU" : "GPU";
  const vendor = launch.framework.vendor ?? site.builtFor ?? offered;
  const cpus =
    launch.takesCpus && pools.length > 0 && pools.every((pool) => typeof supplyOf(pool).cpu?.amount === "number");
  const assumption = launch.site ? undefined : "if a launch leaves this config as it is";
  const request = toRequest(launch, vendor, { spread: !launch.nodes, cpus, assumption });
  const hasOthers =
    !hasGpus && pools.some(({ resources }) => ["TPU", "HPU", "neuron_cores"].some((name) => resources.has(name)));
  context.record(REQUEST, {
    ...request,
    engine: RAY,
    ...(launch.on === "either" && { ifUnlinked: "if it is run on the project's Ray cluster" }),
    ...site.sent,
    ...(hasOthers && { settled: { verdict: "unknown", reasons: ["its cluster's accelerators are no GPUs or NPUs"] } }),
    ...(vendor === "NPU" && context.facts(NPUS_AS_GPUS).length > 0 && { flaw: "its NPUs are declared as GPUs" }),
  });
}

/** A launch whose place says nothing is compared with the cards of worker files, if any are near. */
function recordUnplaced(launch: Launch, site: Site, context: ResolveContext): void {
  const pool = launch.site && context.near(launch.at, launch.framework.id).pools.find((one) => hasCards(one));
  const vendor = launch.framework.vendor ?? site.builtFor ?? (pool && !hasCards(pool, "GPU") ? "NPU" : "GPU");
  const link = {
    kind: "outside",
    at: launch.at,
    reason: "nothing says how many devices it has where it runs",
  } as const;
  const where = site.sent?.link ? site.sent : pool ? { ifUnlinked: "if it is run on these workers" } : { link };
  context.record(REQUEST, { ...toRequest(launch, vendor, { spread: false }), ...where });
}

function recordUse({ framework, devices, nodes, on }: Launch, site: Site, context: ResolveContext): void {
  const { held, job, alone } = site;
  if (!held || !alone) return;
  const all = on === "ray" ? job?.total.gpus : held;
  const used = on === "ray" && nodes ? product(devices, nodes) : devices;
  if (all && isExact(used)) context.record(DEVICE_USE, { title: framework.title, used, held: { ...held, ...all } });
}

/** Lightning refuses a Slurm job whose tasks and nodes are not its own. */
function taskDivisions({ usesTasks, devices, nodes }: Launch, { job }: Site): Division[] {
  if (!usesTasks || !nodes || !job?.variables.SLURM_NTASKS || devices.value * nodes.value < 2) return [];
  const pairs = [
    ["--ntasks-per-node", job.variables.SLURM_NTASKS_PER_NODE, devices] as const,
    ["--nodes", job.variables.SLURM_NNODES, nodes] as const,
  ];
  return pairs.flatMap(([name, stated, part]) => {
    const whole = stated && { value: Number(stated.value), at: stated.at, text: `${name} ${stated.value}`, parts: [] };
    return whole ? { whole, part, exactly: true } : [];
  });
}

function judge(launch: Launch, site: Site, context: ResolveContext): void {
  const { framework, devices, nodes, at } = launch;
  const divisions = [...(launch.divisions ?? []), ...taskDivisions(launch, site)];
  const assumption = launch.site ? undefined : "if a launch leaves this config as it is";
  for (const { whole, ...rest } of divisions)
    context.record(DIVISION, {
      ...rest,
      whole: { ...whole, assumption: assumption ?? whole.assumption },
      title: framework.title,
    });
  if (devices.value === 0 || nodes?.value === 0) return;
  const usable = usableDevices(site, launch);
  const { pools, gaps } = launch.on === "node" ? { pools: [], gaps: [] } : context.near(at, RAY);
  const own = pools.filter((pool) => pool.at.file.path === at.file.path);
  const isLarge = devices.value * (nodes?.value ?? 1) > USUAL_CARDS_PER_NODE;
  const hasCluster = pools.some(({ engine }) => engine === RAY) || gaps.length > 0;
  const fallsBack = own.length > 0 || (hasCluster && (!usable || isLarge)) || site.sent !== undefined;
  const onRay = launch.on === "ray" || (launch.on === "either" && devices.value > (usable?.value ?? 1) && fallsBack);
  if (!onRay) {
    const lacksNodes = (nodesAt(site, launch)?.value ?? Infinity) < (nodes?.value ?? 1);
    const mayUseRay = launch.on === "either" && (isLarge || /\bray\b/i.test(at.file.text));
    if (!site.sent && (usable ?? lacksNodes))
      recordAtSite(launch, site, usable, context, mayUseRay ? NO_CLUSTER : undefined);
    else recordUnplaced(launch, site, context);
    return recordUse(launch, site, context);
  }
  // Ray finds the devices of its place, if it is started there and is not told how many it has.
  const isFound = own.length > 0 ? !own.some((pool) => hasCards(pool)) : pools.length + gaps.length === 0 && !site.sent;
  const isWhole = site.job !== undefined || (own.length === 1 && pools.length === 1 && !own[0]?.count);
  if (usable && isFound && (isWhole || !isLarge || nodes))
    recordAtSite({ ...launch, on: "ray" }, site, usable, context, isWhole ? undefined : NO_CLUSTER);
  else recordForRay(launch, site, pools, context);
  recordUse({ ...launch, on: "ray" }, site, context);
}

const NO_CLUSTER = "if no Ray cluster with other devices is running";

/** The places where a launch runs: its own, within each that starts its file. */
function sitesFinder(context: ResolveContext): (launch: Launch) => Site[] {
  const starts = new Map<string, { path: Parameters<ResolveContext["load"]>[0]; site: Site }[]>();
  for (const start of context.facts(STARTED_AT_SITE)) append(starts, start.path.text.replace(/.*\//, ""), start);
  // Options that are given to sbatch win over the script's directives.
  const resized = context
    .facts(SUBMIT_COMMAND)
    .filter((args) => args.some(({ text }) => /^-(-gres|-gpus|-nodes|[GNl])/.test(text)));
  const submitted = new Set(resized.flatMap((args) => args.map(({ text }) => text.replace(/.*\//, ""))));
  const asSubmitted = (site: Site): Site =>
    site.job && site.held && submitted.has(baseName(site.held.at.file))
      ? { ...site, job: undefined, held: undefined }
      : site;
  return ({ site, at: { file } }) => {
    const callers = site && !site.held && !site.job ? (starts.get(baseName(file)) ?? []) : [];
    const outer = callers.filter(
      ({ path }) => context.load(path)?.absolutePath === file.absolutePath || path.text.startsWith("/"),
    );
    const within = outer.map(({ site: around }) => ({
      ...around,
      visible: site?.visible === undefined ? around.visible : site.visible,
      spreadBy: site?.spreadBy ?? around.spreadBy,
      builtFor: site?.builtFor ?? around.builtFor,
      sent: site?.sent,
      alone: site?.alone && around.alone,
    }));
    // One request stands for them all, so the place with the most devices is judged.
    const room = ({ held, visible }: Site): number => Math.min(held?.value ?? Infinity, visible?.value ?? Infinity);
    return (within.length > 0 ? within.toSorted((a, b) => room(b) - room(a) || 0).slice(0, 1) : [site ?? {}]).map(
      asSubmitted,
    );
  };
}

/** A size that rests on a variable's default, in any of its parts, holds only if that does. */
function assumptionFinder(context: ResolveContext): (size: Size) => Size {
  const caveats = new Map<string, { start: number; end: number; condition: string | undefined }[]>();
  for (const { within, condition } of context.facts(CAVEAT))
    append(caveats, within.file.path, { ...inFile(within), condition });
  return (size) => {
    const covering = size.parts
      .map(inFile)
      .flatMap(({ file, start }) =>
        (caveats.get(file.path) ?? []).filter((one) => one.start <= start && start < one.end),
      );
    return { ...size, assumption: covering[0]?.condition ?? size.assumption };
  };
}

export function resolveLaunches(context: ResolveContext): void {
  const launches = context.facts(LAUNCH);
  const named = new Set(launches.flatMap(({ configs = [] }) => configs));
  const [sitesOf, assumed] = [sitesFinder(context), assumptionFinder(context)];
  for (const launch of launches) {
    if (!launch.site && named.has(launch.at.file.absolutePath)) continue;
    const divisions = launch.divisions?.map((one) => ({ ...one, whole: assumed(one.whole), part: assumed(one.part) }));
    const sized = {
      ...launch,
      devices: assumed(launch.devices),
      nodes: launch.nodes && assumed(launch.nodes),
      divisions,
    };
    for (const site of sitesOf(launch)) judge(sized, site, context);
  }
  for (const { at } of [...context.facts(REQUEST), ...context.facts(POOL)]) named.add(at.file.absolutePath);
  for (const count of context.facts(UNKNOWN_COUNT))
    if (!named.has(count.at.file.absolutePath)) context.record(SKIPPED, count);
}
