import { isTestFile, spanOf } from "../../../../model/source.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { entryAt, itemsOf, scalarOf, stringAt } from "../../../../value/node.js";
import { CLUSTER_ARGUMENTS, JOBQUEUE_CLUSTER, SCALING_FAULT } from "../../topics.js";
import { jobOf, wordIn, wordsOf } from "../jobqueue/job.js";
import { type ClusterCall, countAt, type MadeWorkers } from "./made.js";
import type { DaskProgram } from "./program.js";

/** Whether a call's lists give its workers resources, or may. */
export function jobResources({ given, at }: ClusterCall): "given" | "unknown" | undefined {
  const { extraArgs, prologue } = jobOf({ name: "", key: scalarOf(at, ""), value: given }, "", "call");
  const words = [...wordsOf(extraArgs), ...wordsOf(prologue).filter(({ text }) => text.includes("DASK_"))];
  if (words.some(({ text }) => /resources/i.test(text))) return "given";
  return words.some(({ spreads }) => spreads) || (prologue && prologue.value.kind !== "sequence")
    ? "unknown"
    : undefined;
}

/**
 * A dask-jobqueue cluster. A class of another package may give its jobs any defaults, so only the resources that its
 * call names are taken from it.
 */
export function readJobqueue(cluster: ClusterCall, isDasks: boolean, program: DaskProgram): MadeWorkers | undefined {
  const { call, className, at, given, open, scaling } = cluster;
  const { context, understood } = program;
  const isTest = isTestFile(call.file);
  if ((isTest || !isDasks) && jobResources(cluster) !== "given") return undefined;
  if (isDasks && !isTest) context.record(CLUSTER_ARGUMENTS, { className, family: "jobqueue", given });
  const system = isDasks ? className.replace("Cluster", "").toLowerCase() : "";
  const whole = isDasks && !open && !program.configuresJobs && !entryAt(given, "job_cls");
  const job = jobOf(
    { name: className, key: scalarOf(at, className), value: given },
    system,
    whole ? "call" : "open-call",
  );
  const lists = [job.extraArgs, job.prologue].flatMap((entry) => itemsOf(entry?.value));
  for (const { start, end } of lists.flatMap((item) => [item, ...wordIn(item).pieces.map((piece) => piece.at)])) {
    understood.push(spanOf(call.file, start, end));
  }
  for (const amount of [
    ...scaling.scales,
    ...scaling.adapts.flatMap(({ minimum, maximum }) => [...minimum, ...maximum]),
  ]) {
    const isSize = amount.unit === "cores" || amount.unit === "memory";
    if (isDasks && !open && isSize && amount.value !== undefined && !entryAt(given, amount.unit))
      context.record(SCALING_FAULT, { kind: "unit", amount });
  }
  const written = entryAt(given, "config_name") ? stringAt(given, "config_name") : system;
  const configName = isPlaceholder(written) ? undefined : written;
  const start = call.args.length > 0 || open ? countAt(given, "n_workers") : countAt(given, "n_workers", 0);
  const record = (name: string): void =>
    void context.record(JOBQUEUE_CLUSTER, { name, at, job, configName, start, scaling });
  return { at, owner: call, record };
}
