import { ADAPT_BOUNDS, ADAPT_DURATION, ADAPT_UNBOUNDED } from "../../../../formats/topics.js";
import { ADAPT_DEFAULTS } from "../../../../formats/worker/adapt.js";
import { parseDuration } from "../../../../model/duration.js";
import { isTestFile, type Located } from "../../../../model/source.js";
import type { Call, Expression } from "../../../../syntax/python/module.js";
import { callsOn, methodOf, receiverOf, resolve } from "../../../../syntax/python/names.js";
import { argumentOf, keywordsOf, valueOf } from "../../../../syntax/python/values.js";
import type { ScaleAmount, Scaling } from "../../clusters/cluster.js";
import { AUTOSCALER_BOUNDS } from "../../kubernetes/topics.js";
import { parseBytes } from "../../launch/values.js";
import { destinationOf, makesClient } from "./clients.js";
import { calleeSpan, daskName, type DaskProgram, lastName, originOf } from "./program.js";

/** The `adapt()` calls on each cluster. */
export type AdaptByCluster = ReadonlyMap<Expression, Scaling["adapts"]>;

const UNITS = ["workers", "jobs", "cores", "memory"] as const;

export function countOf(expression: Expression | undefined, { module }: DaskProgram): Located<number> | undefined {
  const at = expression && valueOf(module, expression);
  const isCount = at?.kind === "scalar" && typeof at.value === "number" && Number.isSafeInteger(at.value);
  return isCount && Number(at.value) >= 0 ? { value: Number(at.value), at } : undefined;
}

/** A call's arguments for one amount, in each unit that it is given in. */
function amountsIn(
  call: Call,
  nameOf: (unit: ScaleAmount["unit"]) => string,
  position: number,
  program: DaskProgram,
): ScaleAmount[] {
  return UNITS.flatMap((unit) => {
    const name = nameOf(unit);
    const argument = argumentOf(program.module, call, name, unit === "workers" ? position : undefined);
    const at = argument && valueOf(program.module, argument);
    const written = at?.kind === "scalar" ? at.value : undefined;
    if (!at || written === null) return [];
    const size = unit === "memory" && typeof written === "string" ? parseBytes(written) : undefined;
    return { name, unit, value: size ?? countOf(argument, program)?.value, at };
  });
}

function readTiming(call: Call, name: string, { module, context }: DaskProgram): number | undefined {
  const field = keywordsOf(module, call).fields.get(name);
  const value = field && valueOf(module, field.value);
  if (!field || value?.kind !== "scalar" || value.value === null) return undefined;
  const seconds = parseDuration(value.value);
  if (seconds === undefined || !isTestFile(call.file)) context.record(ADAPT_DURATION, { name, key: field.key, value });
  return seconds;
}

function readAdapt(call: Call, maker: string, isOnly: boolean, program: DaskProgram): Scaling["adapts"][number] {
  const { module, context } = program;
  const loop = maker.startsWith("dask_kubernetes") && !/classic|from_/.test(maker) ? "operator" : "dask";
  // Elsewhere the first argument is the class that adapts.
  const first = loop === "operator" || maker.startsWith("dask_gateway") ? 0 : maker === "Adaptive" ? 2 : 1;
  const [minimum = [], maximum = []] = ["minimum", "maximum"].map((name, index) =>
    amountsIn(call, (unit) => (unit === "workers" ? name : `${name}_${unit}`), first + index, program),
  );
  const at = calleeSpan(call);
  for (const { unit, value, at: written } of minimum) {
    const most = maximum.find((bound) => bound.unit === unit);
    if (value === undefined || most?.value === undefined) continue;
    context.record(loop === "operator" ? AUTOSCALER_BOUNDS : ADAPT_BOUNDS, {
      minimum: { value, at: written },
      maximum: { value: most.value, at: most.at },
      ...(unit !== "workers" && { unit: unit === "memory" ? "bytes" : unit }),
    });
  }
  // A second call keeps the options of the first, and Coiled has a limit of its own.
  const unbounded = call.args.length === 0 && maximum.length === 0 && !maker.startsWith("coiled");
  if (unbounded && isOnly && !isTestFile(call.file)) context.record(ADAPT_UNBOUNDED, at);
  const timing = {
    ...ADAPT_DEFAULTS,
    intervalSeconds: readTiming(call, "interval", program) ?? ADAPT_DEFAULTS.intervalSeconds,
    targetDurationSeconds: readTiming(call, "target_duration", program) || ADAPT_DEFAULTS.targetDurationSeconds,
    waitCount: countOf(argumentOf(module, call, "wait_count"), program)?.value || ADAPT_DEFAULTS.waitCount,
  };
  return { timing: { ...timing, loop, at }, minimum, maximum };
}

/** The object that `cluster.adapt()` returns has an `adapt()` too, which takes one step. */
function isAdaptive(object: Expression, written: Expression): boolean {
  if (object.kind !== "call") return /adapt/i.test(lastName(written));
  return methodOf(object) === "adapt" || /Adaptive\w*$/.test(daskName(object.callee) ?? lastName(object.callee));
}

/** Reads each `adapt()` of a Dask cluster. */
export function readAdapting(program: DaskProgram): AdaptByCluster {
  const adapting = new Map<Expression, Scaling["adapts"][number][]>();
  const calls = program.module.calls.filter((call) => methodOf(call) === "adapt");
  const counts = new Map<Expression | undefined, number>();
  for (const cluster of calls.map(receiverOf)) counts.set(cluster, (counts.get(cluster) ?? 0) + 1);
  for (const call of program.module.calls) {
    // Made directly, it takes the bounds that it is not given from the config.
    const cluster = daskName(call.callee)?.endsWith(".Adaptive") ? call.args[0] : undefined;
    const adapt = cluster && readAdapt(call, "Adaptive", false, program);
    if (cluster && adapt?.maximum.length) adapting.set(resolve(cluster), [adapt]);
  }
  for (const call of calls) {
    const cluster = receiverOf(call);
    if (!cluster || call.callee.kind !== "attribute" || isAdaptive(cluster, call.callee.object)) continue;
    const origin = originOf(cluster);
    // Packages that extend Dask have clusters of their own, with the same method.
    const names = [call.callee.object, cluster.kind === "call" ? cluster.callee : cluster].map(lastName);
    const bounded = [...keywordsOf(program.module, call).fields.keys()].some((name) => /^m(in|ax)imum/.test(name));
    const isCluster =
      origin.kind === "other" ? names[1]?.endsWith("Cluster") : bounded || /cluster/i.test(names.join());
    if (origin.kind !== "dask" && !isCluster) continue;
    const adapt = readAdapt(call, origin.kind === "dask" ? origin.name : "", counts.get(cluster) === 1, program);
    if (!adapting.get(cluster)?.push(adapt)) adapting.set(cluster, [adapt]);
  }
  return adapting;
}

/** How the program resizes a cluster. */
export function scalingOf(cluster: Call, adapting: AdaptByCluster, program: DaskProgram): Scaling {
  const { module, resizesUnnamed } = program;
  const scales = callsOn(module, cluster)
    .filter((call) => /^scale(_up)?$/.test(methodOf(call) ?? ""))
    // Its first argument counts workers, and the further groups of the operator have sizes of their own.
    .filter((call) => !keywordsOf(module, call).fields.has("worker_group"))
    .flatMap((call) => amountsIn(call, (unit) => (unit === "workers" ? "n" : unit), 0, program));
  const unseen = resizesUnnamed || module.escaped.has(cluster);
  if (unseen) scales.push({ name: "n", unit: "workers", value: undefined, at: cluster });
  return { scales, adapts: adapting.get(cluster) ?? [], awaited: awaitedOf(cluster, program) };
}

/** The most workers that the program waits for, on a cluster that only this file's own calls can resize. */
function awaitedOf(cluster: Call, program: DaskProgram): Located<number> | undefined {
  const { module } = program;
  if (isTestFile(cluster.file) || !cluster.file.text.includes("wait_for_workers")) return undefined;
  const handedOn = module.references
    .get(cluster)
    ?.some(({ parent }) => parent?.kind !== "attribute" && (parent?.kind !== "call" || !makesClient(parent)));
  const waits = module.calls.filter((call) => {
    const waiter = methodOf(call) === "wait_for_workers" ? receiverOf(call) : undefined;
    return waiter && (waiter === cluster || destinationOf(waiter, program) === cluster);
  });
  const counts = waits.flatMap((call) => countOf(argumentOf(module, call, "n_workers", 0), program) ?? []);
  return handedOn ? undefined : counts.sort((a, b) => b.value - a.value)[0];
}
