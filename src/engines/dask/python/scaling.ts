// How a program resizes its clusters: `scale()`, `adapt()`, and the workers that it waits for.
import { ADAPT_BOUNDS, ADAPT_DURATION, ADAPT_UNBOUNDED } from "../../../formats/topics.js";
import { ADAPT_DEFAULTS } from "../../../formats/worker/adapt.js";
import { mappingNode } from "../../../hosts/kubernetes/build.js";
import { parseDuration } from "../../../model/duration.js";
import { append } from "../../../model/lists.js";
import { isTestFile, type Located } from "../../../model/source.js";
import { checkSettings } from "../../../settings/check.js";
import { calleeSpan, distinctCalls } from "../../../value/calls.js";
import { asCount, type Call, entryAt, scalarOf, statedAt, type Unknown } from "../../../value/node.js";
import { identityOf, makerOf, methodOf, type Program, receiverOf } from "../../../value/program.js";
import { AUTOSCALER, bytesIn, countAt } from "../tables.js";
import type { AdaptCall, ScaleAmount, Scaling } from "../topics.js";
import { checkArguments } from "./arguments.js";
import {
  calledName,
  daskName,
  type DaskProgram,
  findDestination,
  FOREIGN,
  lastName,
  statedArgument,
  traceObject,
} from "./program.js";

/** The `adapt()` calls on each cluster, by its identity. */
export type AdaptByCluster = ReadonlyMap<object | string, readonly AdaptCall[]>;

/** A call's arguments for one amount, in each unit that it is given in. Keywords that cannot be read may be any. */
function readAmounts(call: Call, nameOf: (unit: ScaleAmount["unit"]) => string, position: number): ScaleAmount[] {
  const amounts = (["workers", "jobs", "cores", "memory"] as const).flatMap((unit): ScaleAmount | [] => {
    const at = statedArgument(call, nameOf(unit), unit === "workers" ? position : undefined);
    return at
      ? { name: nameOf(unit), unit, value: (unit === "memory" ? bytesIn(at) : asCount(at)?.value) ?? NaN, at }
      : [];
  });
  const { open } = call.keywords;
  return open && amounts.length === 0 ? [{ name: nameOf("workers"), unit: "workers", value: NaN, at: open }] : amounts;
}

function readTiming(call: Call, name: string, { context }: DaskProgram): number | undefined {
  const entry = statedAt(call.keywords, name);
  if (entry?.value.kind !== "scalar") return undefined;
  const seconds = parseDuration(entry.value.value);
  if (seconds === undefined || !isTestFile(call.file)) context.record(ADAPT_DURATION, entry);
  return seconds;
}

function readAdapt(call: Call, maker: string, isOnly: boolean, program: DaskProgram): AdaptCall {
  const { context } = program;
  const loop = maker.startsWith("dask_kubernetes") && !/classic|from_/.test(maker) ? "operator" : "dask";
  // Elsewhere the first argument is the class that adapts.
  const first = loop === "operator" || maker.startsWith("dask_gateway") ? 0 : maker === "Adaptive" ? 2 : 1;
  const [minimum = [], maximum = []] = ["minimum", "maximum"].map((name, index) =>
    readAmounts(call, (unit) => (unit === "workers" ? name : `${name}_${unit}`), first + index),
  );
  const at = calleeSpan(call);
  if (!maker.startsWith("coiled")) checkArguments("adapt", call.keywords, program);
  for (const least of minimum) {
    const most = maximum.find(({ unit }) => unit === least.unit);
    if (!most || !(least.value > most.value)) continue;
    const bounds = mappingNode(
      { minimum: scalarOf(least.at, least.value), maximum: scalarOf(most.at, most.value) },
      at,
    );
    if (loop === "operator") checkSettings(bounds, AUTOSCALER, context);
    else context.record(ADAPT_BOUNDS, { minimum: least, maximum: most, unit: least.unit.replace("memory", "bytes") });
  }
  const isMisspelt = call.keywords.entries.some(({ name }) => /^max(?!imum(_(jobs|cores|memory))?$)/.test(name));
  // A second call keeps the options of the first, and Coiled has a limit of its own.
  const unbounded = call.args.items.length === 0 && maximum.length === 0 && !isMisspelt && !maker.startsWith("coiled");
  if (unbounded && isOnly && !isTestFile(call.file)) context.record(ADAPT_UNBOUNDED, at);
  const timing = {
    ...ADAPT_DEFAULTS,
    intervalSeconds: readTiming(call, "interval", program) ?? ADAPT_DEFAULTS.intervalSeconds,
    targetDurationSeconds: readTiming(call, "target_duration", program) || ADAPT_DEFAULTS.targetDurationSeconds,
    waitCount: countAt(call.keywords, "wait_count") || ADAPT_DEFAULTS.waitCount,
  };
  return { timing: { ...timing, loop, at }, minimum, maximum };
}

/** Whether `adapt()` is a cluster's. The object that it returns has an `adapt()` too, which takes one step. */
function adaptsCluster({ keywords }: Call, object: Unknown): boolean {
  const maker = makerOf(object);
  const name = maker ? calledName(maker) : lastName(object);
  if (maker ? /^adapt$|Adaptive\w*$/.test(name) : /adapt/i.test(object.heldIn ?? name)) return false;
  const provenance = traceObject(object);
  // Packages that extend Dask have clusters of their own, with the same method.
  if (provenance) return provenance !== FOREIGN || name.endsWith("Cluster");
  return (
    keywords.entries.some((entry) => /^m(in|ax)imum/.test(entry.name)) || /cluster/i.test(`${name} ${object.heldIn}`)
  );
}

/** Reads each `adapt()` of a Dask cluster. */
export function readAdapting(program: DaskProgram): AdaptByCluster {
  const adapting = new Map<object | string, AdaptCall[]>();
  const byCluster = new Map<object | string, Call[]>();
  for (const call of program.ownCalls) {
    const object = receiverOf(call);
    if (object && methodOf(call) === "adapt" && adaptsCluster(call, object))
      append(byCluster, identityOf(object), call);
    // Made directly, it takes the bounds that it is not given from the config.
    const given = daskName(call.callee)?.endsWith(".Adaptive") ? call.args.items[0] : undefined;
    if (given?.kind !== "unknown") continue;
    const adapt = readAdapt(call, "Adaptive", false, program);
    if (adapt.maximum.length > 0) adapting.set(identityOf(given), [adapt]);
  }
  for (const [cluster, all] of byCluster) {
    const calls = distinctCalls(all);
    for (const call of calls) {
      const maker = traceObject(receiverOf(call) ?? call.callee) ?? "";
      append(adapting, cluster, readAdapt(call, maker, calls.length === 1, program));
    }
  }
  return adapting;
}

/** The calls of some of an object's own methods. */
export function callsOn(object: Call, method: RegExp, program: DaskProgram): Call[] {
  const changes = program.changesTo(object.result).filter((change) => makerOf(change.object) === object);
  return changes.flatMap((change) => (change.kind === "call" && method.test(change.method) ? change.call : []));
}

/** Whether code that is not seen may get hold of a cluster. A client only joins it, and the others here only show it. */
function isHandedOn(cluster: Call, program: Program): boolean {
  return program.changesTo(cluster.result).some((change) => {
    if (change.kind !== "passed") return change.kind === "escaped";
    const onlyUses =
      daskName(change.call.callee) ?? /^(print|display|repr|str|info|debug)$/.test(calledName(change.call));
    return makerOf(change.object) === cluster && !onlyUses;
  });
}

/** The most workers that the program waits for. */
function findAwaited(cluster: Call, { ownCalls }: DaskProgram): Located<number> | undefined {
  if (isTestFile(cluster.file) || !cluster.file.text.includes("wait_for_workers")) return undefined;
  const counts = ownCalls.flatMap((call) => {
    const waiter = methodOf(call) === "wait_for_workers" ? receiverOf(call) : undefined;
    const isOwn = makerOf(waiter) === cluster || findDestination(waiter) === cluster;
    return (isOwn && asCount(statedArgument(call, "n_workers", 0))) || [];
  });
  return counts.sort((a, b) => b.value - a.value)[0];
}

export function readScaling(cluster: Call, adapting: AdaptByCluster, program: DaskProgram): Scaling {
  const calls = callsOn(cluster, /^scale(_up)?$/, program);
  if (daskName(cluster.callee)) for (const call of calls) checkArguments("scale", call.keywords, program);
  const scales = calls
    // Its first argument counts workers, and the further groups of the operator have sizes of their own.
    .filter((call) => !entryAt(call.keywords, "worker_group"))
    .flatMap((call) => readAmounts(call, (unit) => (unit === "workers" ? "n" : unit), 0));
  const unseen = program.resizesUnnamed || isHandedOn(cluster, program);
  if (unseen) scales.push({ name: "n", unit: "workers", value: NaN, at: cluster });
  const adapts = adapting.get(identityOf(cluster.result)) ?? [];
  return { scales, adapts, awaited: unseen ? undefined : findAwaited(cluster, program) };
}
