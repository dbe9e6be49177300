// The values of dask-gateway's chart.
import type { ReadContext } from "../../../carriers/reader.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { report, reportAll } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { formatBytes, plural, quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, refine, type Setting, type Table } from "../../../settings/table.js";
import { assemble } from "../../../syntax/edit.js";
import {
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
import { countAt, generatedRows, SIZE_WORDS } from "../tables.js";
import { recordWorkload, toCamelCase, toParts } from "./pods.js";
import {
  KINDS,
  type SizeKind,
  DEFAULT_REQUEST,
  parseAmount,
  readSound,
  AMOUNTS,
  GATEWAY,
  SIZES,
  type ExtraConfig,
  readExtraConfig,
} from "./gateway-config.js";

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
