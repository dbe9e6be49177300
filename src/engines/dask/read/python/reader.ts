// A Python program that uses Dask: its workers, its requests, and which serve which.
import type { Unreadable } from "../../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../../carriers/reader.js";
import { GAP, REQUEST, SKIPPED } from "../../../../model/fact.js";
import { append } from "../../../../model/lists.js";
import { idOf } from "../../../../model/pool.js";
import type { Request } from "../../../../model/request.js";
import { lineOf, spanOf } from "../../../../model/source.js";
import { callKey, comesFrom, nameByPlace } from "../../../../value/calls.js";
import type { Program } from "../../../../value/program.js";
import { SETS_RESOURCES } from "../../detect.js";
import { addLayer } from "../../layers.js";
import { readClients } from "./clients.js";
import type { MadeWorkers } from "./pools.js";
import { DASK_PACKAGE, type DaskProgram } from "./program.js";
import { findDoubtfulCalls, readRequests, type SentRequest } from "./requests.js";
import { readAdapting } from "./scaling.js";
import { readSettings } from "./settings.js";
import { readWorkers } from "./workers.js";

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  if (/Cluster\(|Worker\(|Nanny\(|set_resources/.test(file.text) || SETS_RESOURCES.test(file.text)) {
    context.record(GAP, { at: spanOf(file, 0), engine: "dask", reason: `${file.path} cannot be followed` });
  }
  return "skipped" in why ? why : undefined;
}

/** What stands for the cluster that a request is sent to, if a call makes that. */
function clusterKey({ to }: SentRequest): string | undefined {
  return to && "callee" in to ? callKey(to) : undefined;
}

/** Records a program's workers and its requests, each tied to the cluster that its client was made from. */
function recordLinked(
  made: ReadonlyMap<MadeWorkers, string>,
  sent: readonly SentRequest[],
  context: ReadContext,
): void {
  const byOwner = new Map<string | undefined, MadeWorkers[]>();
  for (const workers of made.keys()) append(byOwner, workers.owner && callKey(workers.owner), workers);
  const idAt = (workers: MadeWorkers): string => idOf({ name: made.get(workers) ?? "", at: workers.at });
  // A lone worker may join any cluster of the program.
  const lone = byOwner.get(undefined) ?? [];
  const waiting = new Map<MadeWorkers, Request[]>();
  for (const one of sent) {
    const { request, to } = one;
    const own = byOwner.get(clusterKey(one) ?? "") ?? [];
    const [first] = own;
    const address = to && "value" in to ? ({ kind: "address", host: to.value, at: to.at } as const) : undefined;
    const link = first ? ({ kind: "ids", ids: [...own, ...lone].map(idAt), at: first.at } as const) : address;
    if (first?.implicit) append(waiting, first, { ...request, link });
    else context.record(REQUEST, { ...request, link });
  }
  for (const [workers, name] of made) workers.record(name, waiting.get(workers));
}

export async function read(evaluated: Program, context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const program: DaskProgram = {
    ...evaluated,
    changesTo: (object) => evaluated.changesTo(object),
    context,
    ownCalls: evaluated.calls.filter((call) => comesFrom(call, evaluated.file)),
    mentionsResources: /resources/i.test(file.text),
    configuresJobs: /["'(]jobqueue[."'_]/.test(file.text),
    resizesUnnamed: /\.cluster\.(scale|adapt)\(/.test(file.text.replaceAll("self.cluster", "")),
    understood: [],
  };
  const usesDask = program.imports.some((path) => DASK_PACKAGE.test(path));
  const requests = readRequests(program);
  const doubtful = usesDask ? findDoubtfulCalls(program) : [];
  for (const call of doubtful)
    context.record(SKIPPED, { at: call, reason: "it gives resources to something that may be a Dask client" });
  const adapting = usesDask ? readAdapting(program) : new Map();
  const workers = usesDask ? await readWorkers(adapting, program) : { made: [], unreadable: [], sized: false };
  const sizesClient = usesDask && readClients(program);
  const settings = readSettings(program);
  const at = workers.unreadable[0] ?? settings.unreadable[0];

  // What cannot be read may give resources to any of the program's clusters.
  const sent = requests.map((one) => (at && clusterKey(one) ? { ...one, to: undefined } : one));
  const destinations = new Set(sent.map(clusterKey));
  const made = workers.made.filter(({ onDemand, owner }) => !onDemand || (owner && destinations.has(callKey(owner))));
  const names = nameByPlace(
    file,
    [...made, ...settings.pools].map((one) => one.at),
  );
  recordLinked(new Map(made.map((one, index) => [one, names[index] ?? ""])), sent, context);
  settings.pools.forEach((pool, index) => addLayer({ ...pool, name: names[made.length + index] ?? "" }, context));
  if (at) {
    const reason = `${at.file.path}:${lineOf(at)} may give workers resources that cannot be read`;
    context.record(GAP, { at, engine: "dask", reason });
  }
  const found =
    requests.length + doubtful.length + names.length + adapting.size > 0 ||
    workers.sized ||
    sizesClient ||
    settings.configures;
  return found || at || (usesDask && !context.walked) ? { kind: "python" } : undefined;
}
