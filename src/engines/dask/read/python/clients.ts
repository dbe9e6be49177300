// What is amiss between a program's clients and its clusters.
import { isTestFile } from "../../../../model/source.js";
import { calleeSpan } from "../../../../value/calls.js";
import type { Call } from "../../../../value/node.js";
import { alwaysRunsWith, makerOf, methodOf, toWord } from "../../../../value/program.js";
import { CLIENT_USE } from "../../topics.js";
import {
  calledName,
  daskName,
  type DaskProgram,
  findDestination,
  isClientCall,
  JOBQUEUE_CLASS,
  joinsScheduler,
  statedArgument,
} from "./program.js";

/** The arguments with which a `Client` sizes the cluster that it starts. */
export const SIZE_KEYWORDS = ["n_workers", "threads_per_worker", "memory_limit", "processes", "resources"];

function readSizes(client: Call, { context }: DaskProgram): boolean {
  const keys = client.keywords.entries.filter(({ name }) => SIZE_KEYWORDS.includes(name));
  if (keys.length === 0) return false;
  for (const by of ["address", "scheduler_file"] as const) {
    const joins = statedArgument(client, by, by === "address" ? 0 : undefined);
    const maker = makerOf(joins);
    // A variable may be None, and the sizes are then for the cluster that the client starts.
    if (!joins || !((maker && calledName(maker).endsWith("Cluster")) || /[^\ufffc]/.test(toWord(joins).text))) continue;
    context.record(CLIENT_USE, { kind: "sized", keys, joins, by });
    break;
  }
  return true;
}

/** What a program can do to a cluster without sending it any task. */
const MANAGES = /^(scale|adapt|close|job_script|job_header|wait_for_workers)$/;

function readUse(cluster: Call, client: Call, program: DaskProgram): void {
  const { calls, context } = program;
  const { text, path } = cluster.file;
  const className = calledName(cluster);
  const before = text.slice(Math.max(0, cluster.start - 80), cluster.start);
  const variable = (/(?<![\w.])(\w+) *= *$/.exec(before) ?? /^ +as +(\w+)/.exec(text.slice(cluster.end)))?.[1];
  const later = calls.slice(calls.indexOf(client) + 1);
  const isBeside = client.file === cluster.file && alwaysRunsWith(client, cluster) && alwaysRunsWith(cluster, client);
  if (!variable || !isBeside || later.includes(cluster)) return;
  const isHandedOn = program.changesTo(cluster.result).some((change) => {
    if (change.kind === "call") return !MANAGES.test(change.method);
    return change.kind !== "passed" || (change.call !== client && calledName(change.call) !== "print");
  });
  if (isHandedOn) return;
  const found = { className, at: calleeSpan(cluster), client: calleeSpan(client) };
  if (!joinsScheduler(client) && !client.keywords.open && !/scheduler.address/i.test(text))
    context.record(CLIENT_USE, { ...found, kind: "not-joined", variable });
  const hasArguments = cluster.keywords.open ?? cluster.args.open ?? cluster.args.items[0];
  const isScaled = calls.some((call) => /^(scale|adapt)/i.test(methodOf(call) ?? ""));
  // In a notebook, the cluster's widget can scale it.
  const sized =
    hasArguments ?? (isScaled || /scale|adapt|n_workers|start_workers/i.test(text) || path.endsWith(".ipynb"));
  const works = later.some(
    (call) => /^(submit|compute|gather)$/.test(methodOf(call) ?? "") && alwaysRunsWith(call, client),
  );
  if (JOBQUEUE_CLASS.test(className) && findDestination(client.result) === cluster && works && !sized)
    context.record(CLIENT_USE, { ...found, kind: "not-scaled" });
}

/** Records the faults, and says whether a client is given sizes. */
export function readClients(program: DaskProgram): boolean {
  if (isTestFile(program.file)) return false;
  const [client, other] = program.calls.filter(isClientCall);
  for (const call of program.ownCalls) {
    if (client && !other && daskName(call.callee)?.endsWith("Cluster")) readUse(call, client, program);
  }
  return program.ownCalls.filter((call) => isClientCall(call) && readSizes(call, program)).length > 0;
}
