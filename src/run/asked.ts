// In: the texts of `--request`, and the clusters. Out: the clusters with those requests in place of their own.
import { ENGINES } from "../engines/registry.js";
import { readRequest } from "../formats/request/request.js";
import { isAnnotation, isBare } from "../formats/request/recognise.js";
import type { Assessment, ScopedRequest } from "../model/assessment.js";
import { deviceKind } from "../model/devices.js";
import { UsageError } from "../model/errors.js";
import { indexFacts, REQUEST } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import type { Gap, Pool } from "../model/pool.js";
import { ASKED_PATH } from "../model/report.js";
import { ANY_CARD, type NamedNeed, type Need, type Request } from "../model/request.js";
import { type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import { HOST_NAMES, supplyOf } from "../model/supply.js";
import { clip, formatNumber, listOf, quote } from "../model/wording.js";
import { assessScoped } from "../placement/assess.js";
import { crowdingFinder } from "../placement/now.js";
import { type ScopedCluster, statedCluster } from "../scope/clusters.js";
import { type FileScope, type InScope, isApart } from "../scope/file-scope.js";
import { isPool } from "../scope/reach.js";
import { parseJson } from "../syntax/json.js";
import { type Entry, entryAt, type Mapping, type Node, nodeAt, type Scalar, stringAt } from "../value/node.js";
import { Recording, type Run } from "./step.js";
import { contextOf } from "./unwrap.js";

const DIALECTS = ENGINES.flatMap(({ requests }) => requests ?? []);
/** These have no map of resources in a request file, so their amounts are read as Dask's are and then translated. */
const SIZED_ENGINES = ["spark", "kubernetes", "slurm", "yarn", "standalone"];
const REQUEST_KEYS = ["name", "engine", "pool", "replicas", "gang", "strategy", "at", "duration"];
const EXAMPLE = "write it like gpu=4,memory_gb=64, or in JSON";
const GIB_IN_UNIT: Readonly<Record<string, number>> = { M: 1 / 1024, G: 1, T: 1024 };

function refuse({ at, message, help }: Pick<Problem, "at" | "message" | "help">): UsageError {
  return new UsageError(`--request ${quote(at.file.text)}: ${message}; ${help}`);
}

function makeEntry(name: string, value: Scalar["value"] | Node, at: Span): Entry {
  const scalar = (own: Scalar["value"]): Scalar => ({ ...at, kind: "scalar", value: own, plain: true });
  return { name, key: scalar(name), value: value !== null && typeof value === "object" ? value : scalar(value) };
}

function readPair(at: Span): Entry {
  const [, name, text] = /^([^=]+?)\s*=\s*([^=]+)$/.exec(textOf(at)) ?? [];
  if (!name || !text) throw refuse({ at, message: `${quote(textOf(at))} is not NAME=AMOUNT`, help: EXAMPLE });
  const [, digits, unit = ""] = /^(-?(?:\d+\.?\d*|\.\d+)(?:e\d+)?)(m|[MGT]i?B?)?$/.exec(text) ?? [];
  const [amount, gib] = [Number(digits), GIB_IN_UNIT[unit.charAt(0)]];
  if (name === "memory" && gib) return makeEntry("memory_gb", amount * gib, at);
  if (name === "cpu" && unit === "m") return makeEntry("cpu_cores", amount / 1000, at);
  if (name === "gang" && /^(true|false)$/.test(text)) return makeEntry(name, text === "true", at);
  return makeEntry(name, digits && !unit && name !== "name" && name !== "pool" ? amount : text, at);
}

const isAboutRequest = (entry: Entry): boolean => REQUEST_KEYS.includes(entry.name) || isAnnotation(entry);

function nestAmounts(flat: Mapping): Mapping {
  const amounts = { ...flat, entries: flat.entries.filter((entry) => !isAboutRequest(entry)) };
  return { ...flat, entries: [...flat.entries.filter(isAboutRequest), makeEntry("resources", amounts, flat)] };
}

/** The requests of one text, each as it would stand in a request file. */
function parseRequests(file: SourceFile): readonly Node[] {
  if (/^\s*[[{]/.test(file.text)) {
    const { root, fault } = parseJson(file);
    if (fault) throw refuse(fault);
    const list = nodeAt(root, "requests") ?? root;
    return list.kind === "sequence" ? list.items : [list];
  }
  const whole = spanOf(file, 0, file.text.length);
  const pairs = Array.from(file.text.matchAll(/[^,\s]([^,]*[^,\s])?/g), ({ 0: pair, index }) =>
    readPair(spanOf(file, index, index + pair.length)),
  );
  const again = pairs.find(({ name }, at) => pairs.findIndex((other) => other.name === name) < at);
  if (again) throw refuse({ at: whole, message: `${quote(again.name)} is given twice`, help: "keep one" });
  if (pairs.every(isAboutRequest)) throw refuse({ at: whole, message: "it asks for nothing", help: EXAMPLE });
  return [nestAmounts({ ...whole, kind: "mapping", entries: pairs })];
}

/** CPU, memory and cards under whichever names the pools have for them. To a cluster manager, `cpu` counts cores. */
function translateNeed(need: NamedNeed, pools: readonly Pool[]): Need {
  const { name, amount, at } = need;
  if (name === "cpu" || name === "cpu_cores") return { kind: "cpu", amount: amount * 1000, at };
  const scale = new Map<string, number>(Object.entries(HOST_NAMES.memory)).get(name);
  if (scale) return { kind: "memory", amount: amount * scale, at };
  const vendor = (["GPU", "NPU"] as const).find((one) => one === name.toUpperCase());
  if (vendor && pools.some((pool) => supplyOf(pool).cards.some((cards) => cards.vendor === vendor))) {
    const use = amount < 1 ? ({ kind: "share", share: amount } as const) : ({ kind: "whole", count: amount } as const);
    return { kind: "cards", vendor, chip: ANY_CARD, use, at };
  }
  const offered = pools.flatMap(({ resources }) => [...resources.keys()]);
  if (offered.some((key) => key.endsWith(`/${name}`))) return { ...need, anyVendor: true };
  return { ...need, name: offered.find((key) => deviceKind(key) === name.toUpperCase()) ?? name };
}

function translateRequest(request: Request, engine: string, pools: readonly Pool[]): Request {
  const tasks = request.tasks.map(({ at, needs }) => {
    const own = needs.map((need) => (need.kind === "named" ? translateNeed(need, pools) : need));
    // An amount that is asked for follows the engine's default, and replaces it.
    const isLast = ({ kind }: Need, index: number): boolean =>
      (kind !== "cpu" && kind !== "memory") || own.findLastIndex((other) => other.kind === kind) === index;
    const pod: Need[] = pools.every(({ host, resources }) => host === "kubernetes" && resources.has("pods"))
      ? [{ kind: "named", name: "pods", amount: 1, at }]
      : [];
    return { at, needs: [...own.filter(isLast), ...pod] };
  });
  if (!SIZED_ENGINES.includes(engine)) return { ...request, tasks };
  // A question has no way to state tolerations. Only Kubernetes' own taints, as on a control plane, keep it off a node.
  const tolerations = pools.flatMap(({ taints = [] }) => taints.filter(({ key }) => !/\bkubernetes\.io\//.test(key)));
  const hosts = engine === "spark" ? ["workers", "standalone", "yarn", "kubernetes"] : [engine];
  // A partition with nodes of several sizes is several pools.
  const named = request.choice?.pools.flatMap(({ value, at }) => {
    const parts = pools.filter(({ slurm }) => slurm?.partition === value);
    return parts.length > 0 ? parts.map(({ name }) => ({ value: name, at })) : { value, at };
  });
  return {
    ...request,
    choice: request.choice && { ...request.choice, pools: named ?? [] },
    engine: engine === "standalone" ? "spark" : engine,
    tasks,
    hosts: Object.fromEntries(hosts.map((host) => [host, { tolerations }])),
  };
}

/** Ray has its own resources in capitals, and a question need not know that. */
function inRayNames(entry: Entry): Entry {
  const { name, value } = entry;
  if (value.kind === "mapping") return { ...entry, value: { ...value, entries: value.entries.map(inRayNames) } };
  return /^[cgnt]pu$/.test(name) ? { ...entry, name: name.toUpperCase() } : entry;
}

function withEngine(node: Mapping, engine: string): Mapping {
  const written = (isBare(node) ? nestAmounts(node) : node).entries.filter(({ name }) => name !== "engine");
  const entries = engine === "ray" ? written.map(inRayNames) : written;
  return { ...node, entries: [...entries, makeEntry("engine", engine, node)] };
}

/** Reads a request for an engine or, without one, as a request file would have it. */
async function readAs(
  engine: string | undefined,
  node: Node,
  pools: readonly Pool[],
  run: Run,
): Promise<Request | UsageError> {
  const step = new Recording(run);
  const context = contextOf({ file: node.file, format: "json", walked: false }, step, "auto", new Map());
  const isSized = engine !== undefined && SIZED_ENGINES.includes(engine);
  const stated = engine && node.kind === "mapping" ? withEngine(node, isSized ? "dask" : engine) : node;
  const read = await readRequest(stated, clip(textOf(node), 60), DIALECTS, context);
  if (read) step.record(REQUEST, read);
  const result = await step.finish();
  const request = indexFacts([result])(REQUEST).at(-1);
  if (!request || request.settled?.verdict === "invalid") {
    const fault = result.findings.find(({ severity }) => severity === "error");
    return refuse(fault ?? { at: node, message: "it is invalid", help: request?.settled?.reasons[0] ?? "" });
  }
  const own = pools.filter(({ host = "workers" }) => engine === "spark" || host === (isSized ? engine : "workers"));
  return isSized || request.engine === "yuanrong" ? translateRequest(request, engine ?? request.engine, own) : request;
}

const VERDICTS: readonly Assessment["verdict"][] = ["feasible", "unknown", "infeasible", "invalid", "unchecked"];

/** Where the pools have several engines, the request is for the one under which it does best. */
async function askWorkers(node: Node, all: readonly (Pool | Gap)[], run: Run): Promise<ScopedRequest[]> {
  const theirs = all.flatMap(({ host = "workers", engine }) => (host === "workers" ? (engine ?? []) : host));
  const engines = entryAt(node, "engine") ? [stringAt(node, "engine")] : new Set(theirs);
  const read: (Request | UsageError)[] = [];
  for (const engine of [...engines, undefined]) read.push(await readAs(engine, node, all.filter(isPool), run));
  const located = <Subject>(subject: Subject): InScope<Subject> => ({ subject, scope: { path: "", folder: "" } });
  const requests = read.flatMap((one) => (one instanceof UsageError ? [] : located(one)));
  const scoped = statedCluster("", { workers: all.map(located), requests }).requests;
  const [best] = (await assessScoped(scoped)).sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  if (read[0] instanceof UsageError && (best?.verdict ?? "unchecked") === "unchecked") throw read[0];
  if (!best) return [];
  const room = (await crowdingFinder()(best))?.room ?? Infinity;
  const taints = new Set(best.pools.flatMap((pool) => pool.taints?.map(({ key }) => quote(key)) ?? []));
  const partitions = new Set(best.pools.flatMap(({ name, slurm }) => (slurm ? (slurm.partition ?? name) : [])));
  const notes = [
    ...(partitions.size > 1 ? ["a node counts once for each partition that it is in"] : []),
    ...(room < Infinity ? [`beside what runs now there is room for ${formatNumber(room)}`] : []),
    ...(taints.size > 0 ? [`it is taken to tolerate ${listOf([...taints])}`] : []),
    ...(best.request.notes ?? []),
  ];
  return [{ request: { ...best.request, notes }, served: best.served, gaps: best.gaps, passedOver: best.passedOver }];
}

/** `scopes` are those of the run's files. The workers of tests and examples are asked only if there are no others. */
export async function withAskedRequests(
  clusters: readonly ScopedCluster[],
  scopes: readonly FileScope[],
  run: Run,
): Promise<ScopedCluster[]> {
  const nodes = (run.settings.asked ?? []).flatMap((text, index, { length }) => {
    const path = `${ASKED_PATH}${length > 1 ? ` ${index + 1}` : ""}>`;
    return parseRequests({ path, absolutePath: path, projectPath: path, text, bom: false, utf8: true });
  });
  const apart = new Set(scopes.filter(isApart).map(({ path }) => path));
  const isReal = ({ at }: Pool | Gap): boolean => !apart.has(at.file.path);
  const hasReal = clusters.some(({ pools }) => pools.some(isReal));
  const ask = async (cluster: ScopedCluster): Promise<ScopedCluster> => {
    const workers = [...cluster.pools, ...cluster.gaps].filter((one) => !hasReal || isReal(one));
    const requests = workers.length > 0 ? await Promise.all(nodes.map((node) => askWorkers(node, workers, run))) : [];
    return { ...cluster, requests: requests.flat() };
  };
  return Promise.all(clusters.map(ask));
}
