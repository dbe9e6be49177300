// dask-gateway: its chart's values, and the Python that configures it in a dask_gateway_config.py or under `extraConfig`.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { knownWord } from "../../../carriers/templates/unknowns.js";
import { entryOf } from "../../../hosts/kubernetes/build.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { type Recorder, report, reportAll, SKIPPED } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { append } from "../../../model/lists.js";
import { parseQuantity } from "../../../model/quantity.js";
import type { SourceFile } from "../../../model/source.js";
import { isSlip, nearest } from "../../../model/spelling.js";
import { embeddedFile } from "../../../model/word.js";
import { formatBytes, plural, quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { type Dialect, forKeys, refine, type Setting, type Table } from "../../../settings/table.js";
import { assemble } from "../../../syntax/edit.js";
import {
  type Call,
  entriesOf,
  type Entry,
  entryAt,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  statedAt,
  unknownAt,
} from "../../../value/node.js";
import { isNamed, methodOf, originOf, type Program } from "../../../value/program.js";
import { countAt, findTinySize, generatedRows, LEAST_USABLE_BYTES, SIZE_WORDS } from "../tables.js";
import { recordWorkload, toCamelCase, toParts } from "./pods.js";

const KINDS = ["cores", "memory"] as const;
type SizeKind = (typeof KINDS)[number];

/** What a worker or a scheduler asks for if the values do not say. */
const DEFAULT_REQUEST = { cores: 1, memory: "2G" } as const;

/** An amount as the gateway's `Float` and `MemoryLimit` traits read it; undefined where they refuse it. */
function parseAmount(kind: SizeKind, value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0 ? value : undefined;
  const [, number, suffix = ""] = /^(\d+\.?\d*|\.\d+) *([KMGT])$/.exec(String(value)) ?? [];
  return kind === "memory" && number ? Math.trunc(Number(number) * 1024 ** ("KMGT".indexOf(suffix) + 1)) : undefined;
}

/** An amount that has no finding of its own, or else NaN. */
function readSound(kind: SizeKind, node: Node | undefined): number {
  const value = parseAmount(kind, scalarValue(node));
  return value && (kind === "cores" || value >= LEAST_USABLE_BYTES) ? value : NaN;
}

function adviseOnMemory(text: string): string {
  const [, number, unit] = /^([\d.]+) *([kmgt]?)i?b?$/i.exec(text) ?? [];
  if (number && !unit) return `add the unit, as in ${number}${Number(number) < 500 ? "G" : "M"}`;
  return `write ${number && unit ? number + unit.toUpperCase() : "a size such as 4G"}; its K, M, G and T are powers of 1024`;
}

const AMOUNTS: Readonly<Record<SizeKind, Setting>> = {
  cores: {
    type: "number",
    least: 0,
    help: (text) => `write a number without quotes, such as ${parseQuantity(text) ?? 2}`,
  },
  memory: {
    unit: {
      name: "bytes, or a number with K, M, G or T",
      parse: (_, value) => parseAmount("memory", value),
      help: adviseOnMemory,
    },
    validate(at) {
      const tiny = findTinySize(at, "nothing can run in it", parseAmount("memory", scalarValue(at)));
      return tiny.map((problem) => ({ ...problem, help: adviseOnMemory(String(scalarValue(at))) }));
    },
  },
};

const GATEWAY: Dialect = {
  readBy: "the gateway",
  rules: { key: "dask-gateway-key", other: "dask-gateway-size" },
  onUnknown: "ignores",
  partial: true,
};

/** The server's own settings for sizes, such as `worker_cores`, each with its role and its kind. */
const SIZES = ["worker", "scheduler"].flatMap((role) => KINDS.map((kind) => [`${role}_${kind}`, role, kind] as const));

/** What is set on the base class reaches every backend, of which Kubernetes' takes the most. */
function describeConfig(className: string): Table {
  const rows = generatedRows(className === "ClusterConfig" ? "KubeClusterConfig" : className);
  const crossed = "Kubernetes refuses the pod, unless the cluster's options change them";
  const sizes = SIZES.flatMap(([name, , kind]): [string, Setting][] => [
    [name, { ...AMOUNTS[kind], atMost: [`${name}_limit`], crossed }],
    [`${name}_limit`, AMOUNTS[kind]],
  ]);
  const fields = {
    ...Object.fromEntries(sizes.filter(([name]) => name in rows.fields)),
    cluster_max_memory: AMOUNTS.memory,
  };
  const subject = /(^|_)(cores?|cpus?|gpus?|mem|memory|threads|max|workers)(_|$)/;
  return refine(rows, { ...GATEWAY, title: className, subject, fields });
}

/** `Number.__init__` of options.py checks the default against the bounds, also where it is left at 0. */
function checkOption({ args, keywords }: Call, title: string, recorder: Recorder): void {
  const type = title === "Integer" ? "integer" : "number";
  const fields = {
    default: { type, default: 0, atMost: ["max"] },
    min: { type, atMost: ["default"] },
    max: { type },
  } as const;
  const placed = Object.keys(fields).flatMap((name, index) =>
    args.items.slice(index + 1, index + 2).map((value) => entryOf(name, value)),
  );
  const given = { ...keywords, entries: [...placed, ...keywords.entries], open: keywords.open ?? args.open };
  const rules = { other: GATEWAY.rules.other };
  checkSettings(given, { ...GATEWAY, title, noun: "argument", onUnknown: "refuses", rules, fields }, recorder);
}

/** A handler reads each option as an attribute, and fails on one that is declared under another spelling. */
function* findMisspeltOptions(options: readonly Call[], { text }: SourceFile): Iterable<Problem> {
  const names = options.flatMap(({ args }) => args.items.slice(0, 1));
  const read = new Set(text.match(/(?<=\boptions\.)\w+/g));
  const undeclared = [...read].filter((name) => !text.includes(`"${name}",`) && !text.includes(`'${name}',`));
  for (const at of names) {
    const name = String(scalarValue(at));
    const meant = !read.has(name) && undeclared.find((one) => isSlip(one, name));
    if (meant)
      yield { at, message: `the handler reads options.${meant}, and no option has that name`, help: `write ${meant}` };
  }
}

/** Checks the settings, options and handlers of a program, and returns the settings that it surely assigns. */
function checkProgram(program: Program, recorder: Recorder): Entry[] {
  const surely: Entry[] = [];
  const groups = new Map<string, Entry[]>();
  for (const change of program.changes) {
    const origin = originOf(change.object);
    const className = origin?.kind === "member" ? origin.name : "";
    if (change.kind !== "member" || change.key.kind !== "scalar") continue;
    if (!/^(Kube|Slurm|PBS|Yarn)?ClusterConfig$/.test(className)) continue;
    const entry = { name: String(change.key.value), key: change.key, value: change.value };
    append(groups, `${className} ${change.conditions.at(-1)?.start}`, entry);
    if (change.conditions.length === 0) surely.push(entry);
  }
  for (const [group, entries] of groups)
    if (entries[0])
      checkSettings(mappingOf(entries[0].key, entries, []), describeConfig(group.replace(/ .*/, "")), recorder);
  const options = program.calls.filter(({ callee }) =>
    isNamed(callee, /^dask_gateway_server\.options\.(Integer|Float)$/),
  );
  for (const option of options) checkOption(option, methodOf(option) ?? "", recorder);
  reportAll(recorder, "dask-gateway-key", findMisspeltOptions(options, program.file));
  // An options handler returns the settings of one cluster.
  for (const dict of /handler *=/.test(program.file.text) ? program.literals() : []) {
    const isReturned = /\breturn\s*$/.test(dict.file.text.slice(Math.max(0, dict.start - 20), dict.start));
    if (isReturned && entriesOf(dict).some(({ name }) => /^(worker|scheduler|cluster_max)_(cores|memory)/.test(name)))
      checkSettings(dict, { ...describeConfig("ClusterConfig"), subject: undefined }, recorder);
  }
  return surely;
}

export function read(program: Program, context: ReadContext): Outcome {
  checkProgram(program, context);
  return { kind: "python" };
}

/** The Python that the gateway runs after it has read the values. */
interface ExtraConfig {
  readonly text: string;
  /** The settings that it surely assigns. */
  readonly assigned: ReadonlyMap<string, Node>;
}

async function readExtraConfig(config: Node | undefined, context: ReadContext): Promise<ExtraConfig> {
  const texts = config?.kind === "mapping" ? config.entries.map(({ value }) => value) : [config];
  const words = texts.flatMap((node) => knownWord(node) ?? []);
  const assigned = new Map<string, Node>();
  for (const word of words.filter(({ text }) => /ClusterConfig\.|Options\(/.test(text))) {
    const { evaluatePython } = await import("../../../carriers/python/program.js");
    const program = await evaluatePython({ ...context, file: embeddedFile(word) }, [undefined]);
    if ("skipped" in program) context.record(SKIPPED, { at: word.at, reason: program.skipped });
    else for (const { name, value } of checkProgram(program, context)) assigned.set(name, value);
  }
  return { text: words.map(({ text }) => text).join("\n"), assigned };
}

function moveTo(path: string): string {
  return `write it as gateway.backend.${path}`;
}

/** The names of the server's own settings are no keys of the chart, wherever they stand and however they are spelt. */
const SERVER_KEYS: Record<string, string> = forKeys("worker_threads workerThreads", moveTo("worker.threads"));
for (const [name, role, kind] of SIZES) {
  for (const key of [name, `${name}_request`, `${name}_limit`]) {
    const help = moveTo(`${role}.${kind}.${key.endsWith("limit") ? "limit" : "request"}`);
    Object.assign(SERVER_KEYS, { [key]: help, [toCamelCase(key)]: help });
  }
}

/** Another file may lower the default request, and Python may set either part. */
function describeRole(role: string, block: Node | undefined, python: ExtraConfig): Setting {
  const sizes = KINDS.map((kind): [string, Setting] => {
    const isSure = statedAt(nodeAt(block, kind), "request") && !python.text.includes(`${role}_${kind}`);
    const crossed = isSure ? undefined : "Kubernetes refuses the pod, unless the request is lowered elsewhere";
    const amount = { ...AMOUNTS[kind], title: kind };
    const limit = { ...amount, also: [0], atLeast: ["request"], outcome: "Kubernetes refuses the pod", crossed };
    const fields = { request: { ...amount, default: DEFAULT_REQUEST[kind] }, limit };
    const help = (text: string): string => `write {request: ${text}, limit: ${text}}`;
    return [kind, { type: "mapping", help, stray: "write request or limit", fields }];
  });
  const misplaced = {
    ...SERVER_KEYS,
    ...forKeys("cpu cpus ncores n_cores", "write cores"),
    ...forKeys("mem memory_limit memoryLimit", "write memory"),
    ...forKeys("nthreads n_threads threads_per_worker threadsPerWorker", "write threads"),
    ...forKeys("tolerations nodeSelector affinity", "move it under extraPodConfig"),
    resources: "write cores and memory, each with a request and a limit",
  };
  const threads = role === "worker" && { threads: { type: "integer", least: 1, also: [0] } as const };
  return { subject: SIZE_WORDS, misplaced, fields: { ...Object.fromEntries(sizes), ...threads } };
}

function describeValues(backend: Node | undefined, python: ExtraConfig): Table {
  const [worker = {}, scheduler = {}] = ["worker", "scheduler"].map((role) =>
    describeRole(role, nodeAt(backend, role), python),
  );
  const misplaced = { ...SERVER_KEYS, ...forKeys("worker workers", moveTo("worker")), scheduler: moveTo("scheduler") };
  const loose = { ...SERVER_KEYS, ...forKeys("cores memory threads resources", "move it under worker") };
  const own = refine(generatedRows("gateway backend"), { misplaced: loose, fields: { worker, scheduler } });
  const gateway = { misplaced, fields: { replicas: {}, backend: own, clusterManager: { misplaced } } };
  const strays = { ...misplaced, backend: "move it under gateway" };
  return { ...GATEWAY, title: "the chart", noun: "value", misplaced: strays, open: true, fields: { gateway } };
}

/** What a role asks for of a size; NaN if that is not known. Python that names the setting once may assign it. */
function findRequested(
  backend: Node | undefined,
  role: string,
  kind: SizeKind,
  { text, assigned }: ExtraConfig,
): number {
  const mentions = text.split(`${role}_${kind}`).length - 1;
  if (mentions > 0) return mentions === 1 ? readSound(kind, assigned.get(`${role}_${kind}`)) : NaN;
  const stated = statedAt(nodeAt(backend, role, kind), "request");
  return stated ? readSound(kind, stated.value) : Number(parseAmount(kind, DEFAULT_REQUEST[kind]));
}

function* findLowCaps(backend: Node | undefined, python: ExtraConfig): Iterable<Problem> {
  for (const kind of KINDS) {
    const at = python.assigned.get(`cluster_max_${kind}`);
    const needed = findRequested(backend, "scheduler", kind, python) + findRequested(backend, "worker", kind, python);
    if (!at || !(needed > readSound(kind, at))) continue;
    const [cap, taken] = [readSound(kind, at), needed].map((one) =>
      kind === "cores" ? plural(one, "core") : formatBytes(one),
    );
    const message = `a cluster may have ${cap}, but its scheduler and one worker take ${taken}`;
    yield { at, message, help: `raise cluster_max_${kind}, or make the workers smaller` };
  }
}

/** A worker's pod as the gateway's controller makes it. The rules for sizes are the gateway's, so it has only requests. */
function buildPod(backend: Node | undefined, { key, value: worker }: Entry, python: ExtraConfig): Node {
  const unread = unknownAt(key, "the gateway works it out");
  const [cpu, memory] = KINDS.map((kind) => {
    const amount = findRequested(backend, "worker", kind, python);
    const request = statedAt(nodeAt(worker, kind), "request");
    if (!amount || python.text.includes(`worker_${kind}`)) return unread;
    return request ? scalarOf(request.value, amount) : scalarOf(key, kind === "cores" ? "1" : "2Gi");
  });
  const stated = python.text.includes("worker_threads") ? undefined : countAt(worker, "threads", 0);
  const threads = stated === 0 ? Math.max(1, Math.trunc(Number(scalarValue(cpu)))) : stated;
  const env = entriesOf(nodeAt(backend, "environment")).map(({ key: name, value }) => ({
    name,
    value: value.kind === "scalar" ? scalarOf(value, String(value.value)) : unread,
  }));
  const extra = toParts(nodeAt(worker, "extraContainerConfig"));
  const devices = entriesOf(nodeAt(extra.resources, "limits")).filter(({ name }) => name.includes("/"));
  const container = {
    name: "dask-worker",
    args: ["dask-worker", "--nthreads", threads ? String(threads) : unread],
    env,
    // An options handler may give a cluster any command and variables.
    envFrom: /environment|worker_cmd|container_config/.test(python.text) ? [{}] : undefined,
    ...extra,
    resources: { requests: { cpu, memory }, limits: mappingOf(key, devices, []) },
  };
  return assemble({ ...toParts(nodeAt(worker, "extraPodConfig")), containers: [container] }, key);
}

/** daskhub holds the chart, and a hub's own chart may hold daskhub. */
const DEEPEST_NESTING = 3;

function findNested(node: Node, depth: number): Entry | undefined {
  const own = entryAt(node, "dask-gateway");
  if (own || depth === DEEPEST_NESTING) return own;
  // JupyterHub lists the gateway among its services under the same name.
  const inner = entriesOf(node).filter(({ name }) => !/^(services|jupyterhub)$/.test(name));
  return inner.map(({ value }) => findNested(value, depth + 1)).find(Boolean);
}

/** The chart's values in a document. Many charts have a `gateway`, so at the root something must point to Dask. */
function findOwnValues(document: Node): Node | undefined {
  if (entryAt(document, "kind")) return undefined;
  const nested = findNested(document, 1)?.value;
  if (entriesOf(nested).some(({ name }) => /^(gateway|backend|worker|enabled|traefik|controller)$/.test(name)))
    return nested;
  const gateway = nodeAt(document, "gateway");
  const backend = nodeAt(gateway, "backend") ?? nodeAt(gateway, "clusterManager");
  const hasOwnKey =
    entriesOf(backend).some(({ name }) => /^(worker|scheduler)_(cores|memory)/.test(name)) ||
    ["cores", "extraPodConfig", "extraContainerConfig"].some((key) => entryAt(backend, "worker", key)) ||
    ["request", "limit"].some((key) => entryAt(backend, "worker", "memory", key));
  const named = /dask[-_ ]?gateway|KubeClusterConfig/i.test(document.file.text + document.file.projectPath);
  return gateway?.kind === "mapping" && (hasOwnKey || named) ? document : undefined;
}

/** Keys that hold the chart's values where no chart reads them: directly in daskhub, or under a misspelling. */
function findStrays(node: Node, parent = "", depth = 0): Entry[] {
  return entriesOf(depth < DEEPEST_NESTING ? node : undefined).flatMap((entry) => {
    const { name, value } = entry;
    const isBeside = parent === "daskhub" || entryAt(node, "dask-gateway") !== undefined;
    const isMisspelt = name !== "dask-gateway" && nearest(name, ["dask-gateway"]) && entryAt(value, "gateway");
    const isStray = name === "gateway" ? isBeside && entryAt(value, "backend") : isMisspelt;
    return isStray ? [entry] : findStrays(value, name, depth + 1);
  });
}

async function readValues(document: Node, context: ReadContext): Promise<void> {
  for (const { name, key: at } of findStrays(document)) {
    const message = `the dask-gateway chart gets nothing from ${quote(name)} here`;
    const help = name === "gateway" ? "move it under dask-gateway" : "write dask-gateway";
    // A parent chart may give its dependency another name.
    if (context.search(`alias: ${name}`).length === 0) report(context, "dask-gateway-key", { at, message, help });
  }
  const values = findOwnValues(document);
  const backend = nodeAt(values, "gateway", "backend");
  const python = await readExtraConfig(nodeAt(values, "gateway", "extraConfig"), context);
  checkSettings(values, describeValues(backend, python), context);
  reportAll(context, "dask-gateway-cap", findLowCaps(backend, python));
  const worker = entryAt(backend, "worker");
  const pods = worker && { name: "gateway-worker", at: worker.key, spec: buildPod(backend, worker, python) };
  if (pods) await recordWorkload({ ...pods, replicas: undefined, surelyWorker: true }, context, "file");
}

export const gatewayChart: ChartReader = {
  findValues: (document) => ((findOwnValues(document) ?? findStrays(document)[0]) ? document : undefined),
  read: readValues,
};
