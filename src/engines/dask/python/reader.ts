// A Python program that uses Dask: its workers, its clients, and which workers serve which of its requests.
import type { Unreadable } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { GAP, POOL, type Recorder, report, reportAll, REQUEST, SKIPPED } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { append } from "../../../model/lists.js";
import { idOf } from "../../../model/pool.js";
import type { Request } from "../../../model/request.js";
import { isTestFile, lineOf, spanOf } from "../../../model/source.js";
import { listOf } from "../../../model/wording.js";
import { calleeSpan, callKey, comesFrom, nameByPlace, partsIn } from "../../../value/calls.js";
import { type Call, explainUnknown, type Node } from "../../../value/node.js";
import { alwaysRunsWith, makerOf, methodOf, type Program, toWord } from "../../../value/program.js";
import { SETS_RESOURCES } from "../detect.js";
import { addLayer, CLUSTER } from "../topics.js";
import {
  calledName,
  DASK_PACKAGE,
  daskName,
  type DaskProgram,
  findDestination,
  findSizes,
  isClientCall,
  JOBQUEUE_CLASS,
  joinsScheduler,
  lastName,
  type Made,
  statedArgument,
} from "./program.js";
import { findDoubtfulCalls, readRequests, type SentRequest } from "./requests.js";
import { readAdapting } from "./scaling.js";
import { readSettings } from "./settings.js";
import { isSizing, readWorkers } from "./workers.js";

/** A client that joins a scheduler which is already there has no use for sizes. */
function checkClientSizes(client: Call, recorder: Recorder): void {
  const keys = findSizes(client);
  const [address, file] = [statedArgument(client, "address", 0), statedArgument(client, "scheduler_file")];
  // A variable may be None, and the sizes are then for the cluster that the client starts.
  const isSure = (given: Node): boolean =>
    lastName(makerOf(given)?.callee).endsWith("Cluster") || /[^\ufffc]/.test(toWord(given).text);
  const joins = [address, file].find((given) => given && isSure(given));
  if (!keys[0] || !joins) return;
  const names = listOf(keys.map(({ name }) => name));
  report(recorder, "dask-client-sizes", {
    at: keys[0].key,
    severity: joins === address ? "error" : "warning",
    message: `a client that joins a running cluster ${joins === address ? "refuses" : "ignores"} ${names}`,
    related: [{ at: joins, message: "it joins this" }],
    help: `remove ${keys.length > 1 ? "them" : "it"}, and size the workers where they are started`,
  });
}

/** What a program can do to a cluster without sending it any task. */
const MANAGES = /^(scale|adapt|close|job_script|job_header|wait_for_workers)$/;

/** A cluster that the program leaves without work or without workers. */
function* findDisuse(cluster: Call, client: Call, program: DaskProgram): Iterable<Problem> {
  const { text, path } = cluster.file;
  const before = text.slice(Math.max(0, cluster.start - 80), cluster.start);
  const variable = (/(?<![\w.])(\w+) *= *$/.exec(before) ?? /^ +as +(\w+)/.exec(text.slice(cluster.end)))?.[1];
  const later = program.calls.slice(program.calls.indexOf(client) + 1);
  const isBeside = client.file === cluster.file && alwaysRunsWith(client, cluster) && alwaysRunsWith(cluster, client);
  const isHandedOn = program.changesTo(cluster.result).some((change) => {
    if (change.kind === "call") return !MANAGES.test(change.method);
    return change.kind !== "passed" || (change.call !== client && calledName(change.call) !== "print");
  });
  if (!variable || !isBeside || later.includes(cluster) || isHandedOn) return;
  const [className, at] = [calledName(cluster), calleeSpan(cluster)];
  if (!joinsScheduler(client) && !client.keywords.open && !/scheduler.address/i.test(text)) {
    const message = `this client starts workers of its own, so those of the ${className} get no task`;
    const related = [{ at, message: "no client joins this cluster" }];
    yield { at: calleeSpan(client), message, related, help: `write Client(${variable})` };
  }
  // In a notebook, the cluster's widget can scale it.
  const mayBeScaled = /scale|adapt|n_workers|start_workers/i.test(text) || path.endsWith(".ipynb");
  const isScaled = program.calls.some((call) => /^(scale|adapt)/i.test(methodOf(call) ?? ""));
  if (mayBeScaled || isScaled || (cluster.keywords.open ?? cluster.args.open ?? cluster.args.items[0])) return;
  const works = later.some(
    (call) => /^(submit|compute|gather)$/.test(methodOf(call) ?? "") && alwaysRunsWith(call, client),
  );
  if (!works || !JOBQUEUE_CLASS.test(className) || findDestination(client.result) !== cluster) return;
  const message = `this ${className} is never scaled, so it has no workers and its tasks wait for ever`;
  const related = [{ at: calleeSpan(client), message: "its client" }];
  yield { at, message, related, help: "call scale() or adapt() on it" };
}

function checkClients(program: DaskProgram): void {
  const [client, other] = program.calls.filter(isClientCall);
  for (const call of isTestFile(program.file) ? [] : program.ownCalls) {
    if (isClientCall(call)) checkClientSizes(call, program.context);
    if (client && !other && daskName(call.callee)?.endsWith("Cluster"))
      reportAll(program.context, "dask-cluster-unused", findDisuse(call, client, program));
  }
}

/** What stands for the cluster that a request is sent to, if a call makes that. */
function clusterKey({ to }: SentRequest): string | undefined {
  return to && "callee" in to ? callKey(to) : undefined;
}

/** Records a program's workers and its requests, each tied to the cluster that its client was made from. */
function recordLinked(made: readonly Made[], sent: readonly SentRequest[], recorder: Recorder): void {
  const byOwner = new Map<string | undefined, Made[]>();
  for (const one of made) append(byOwner, one.owner && callKey(one.owner), one);
  const waiting = new Map<Made, Request[]>();
  for (const one of sent) {
    const { request, to } = one;
    const own = byOwner.get(clusterKey(one) ?? "") ?? [];
    // A lone worker may join any cluster of the program.
    const ids = [...own, ...(byOwner.get(undefined) ?? [])].map(({ cluster }) => idOf(cluster));
    const address = to && "value" in to ? ({ kind: "address", host: to.value, at: to.at } as const) : undefined;
    const link = own[0] ? ({ kind: "ids", ids, at: own[0].cluster.at } as const) : address;
    if (own[0]?.isBare) append(waiting, own[0], { ...request, link });
    else recorder.record(REQUEST, { ...request, link });
  }
  for (const one of made) {
    const { cluster, isComplete } = one;
    if (!isComplete) recorder.record(CLUSTER, { ...cluster, ...(waiting.has(one) && { requests: waiting.get(one) }) });
    for (const form of isComplete ? (cluster.forms ?? [cluster]) : [])
      if ("pool" in form) recorder.record(POOL, { ...form.pool, name: cluster.name, form: form.form });
  }
}

export async function read(evaluated: Program, context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const program: DaskProgram = {
    ...evaluated,
    changesTo: (object) => evaluated.changesTo(object),
    context,
    ownCalls: evaluated.calls.filter((call) => comesFrom(call, evaluated.file)),
    usesDask: evaluated.imports.some((path) => DASK_PACKAGE.test(path)),
    mentionsResources: /resources/i.test(file.text),
    configuresJobs: /["'(]jobqueue[."'_]/.test(file.text),
    resizesUnnamed: /\.cluster\.(scale|adapt)\(/.test(file.text.replaceAll("self.cluster", "")),
    understood: [],
    unreadable: [],
  };
  const { usesDask } = program;
  const requests = readRequests(program);
  const doubtful = usesDask ? findDoubtfulCalls(program) : [];
  for (const call of doubtful)
    context.record(SKIPPED, { at: call, reason: "it gives resources to something that may be a Dask client" });
  const adapting = usesDask ? readAdapting(program) : new Map();
  const workers = usesDask ? await readWorkers(adapting, program) : [];
  checkClients(program);
  const { layers, configures } = readSettings(program);
  const { at, cause } = program.unreadable[0] ?? {};

  // What cannot be read may give resources to any of the program's clusters.
  const sent = requests.map((one) => (at && clusterKey(one) ? { ...one, to: undefined } : one));
  const destinations = new Set(sent.map(clusterKey));
  const made = workers.filter(({ onDemand, owner }) => !onDemand || (owner && destinations.has(callKey(owner))));
  const names = nameByPlace(file, [...made.map(({ cluster }) => cluster.at), ...layers.map((pool) => pool.at)]);
  const named = made.map((one, index) => ({ ...one, cluster: { ...one.cluster, name: names[index] ?? "" } }));
  recordLinked(named, sent, context);
  layers.forEach((pool, index) => addLayer({ ...pool, name: names[made.length + index] ?? "" }, context));
  const unknown = cause && partsIn(cause).find(({ kind }) => kind === "unknown");
  const reason = at && explainUnknown(`the resources that ${at.file.path}:${lineOf(at)} may give workers`, unknown);
  if (reason) context.record(GAP, { at, engine: "dask", reason });
  const found = requests.length + doubtful.length + names.length + adapting.size > 0 || configures || at;
  return found || (usesDask && !context.walked) || program.ownCalls.some(isSizing) ? { kind: "python" } : undefined;
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  if (/Cluster\(|Worker\(|Nanny\(|set_resources/.test(file.text) || SETS_RESOURCES.test(file.text))
    context.record(GAP, { at: spanOf(file, 0), engine: "dask", reason: `${file.path} cannot be followed` });
  return "skipped" in why ? why : undefined;
}
