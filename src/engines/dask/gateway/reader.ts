import type { ReadContext } from "../../../carriers/reader.js";
import { knownWord, textAt } from "../../../carriers/templates/unknowns.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { report, SKIPPED } from "../../../model/fact.js";
import { nearest } from "../../../model/spelling.js";
import { embeddedFile, type Word } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  unknownAt,
} from "../../../value/node.js";
import { assemble, toParts } from "../clusters/assemble.js";
import { readPods } from "../kubernetes/pods.js";
import { LEAST_USABLE_BYTES } from "../launch/values.js";
import { POD_TEMPLATE } from "../topics.js";
import { checkProgram } from "./python.js";
import {
  DEFAULT_REQUEST,
  GATEWAY,
  GATEWAY_CAP,
  GATEWAY_VALUES,
  gatewayAmount,
  sizeTable,
  partOf,
  soundPart,
} from "./sizes.js";

const KINDS = ["cores", "memory"] as const;
/** daskhub holds the chart, and a hub's own chart may hold daskhub. */
const DEEPEST_NESTING = 3;

function nestedIn(node: Node, depth: number): Entry | undefined {
  const own = entryAt(node, "dask-gateway");
  if (own || depth === DEEPEST_NESTING) return own;
  // JupyterHub lists the gateway among its services under the same name.
  const inner = entriesOf(node).filter(({ name }) => !/^(services|jupyterhub)$/.test(name));
  return inner.map(({ value }) => nestedIn(value, depth + 1)).find(Boolean);
}

/** The chart's values in a document. Many charts have a `gateway`, so at the root something must point to Dask. */
function findOwnValues(document: Node): Node | undefined {
  if (entryAt(document, "kind")) return undefined;
  const nested = nestedIn(document, 1)?.value;
  const isChart = entriesOf(nested).some(({ name }) =>
    /^(gateway|backend|worker|enabled|traefik|controller)$/.test(name),
  );
  if (isChart) return nested;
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

/** The Python that the gateway runs after it has read the values. */
function findExtraConfig(values: Node): Word[] {
  const config = nodeAt(values, "gateway", "extraConfig");
  const texts = config?.kind === "mapping" ? config.entries.map(({ value }) => value) : [config];
  return texts.flatMap((node) => knownWord(node) ?? []);
}

/** Checks that Python, and returns the settings that it surely assigns. */
async function readPython(python: readonly Word[], context: ReadContext): Promise<Map<string, Node>> {
  const assigned = new Map<string, Node>();
  for (const word of python.filter(({ text }) => /ClusterConfig\.|Options\(/.test(text))) {
    const { evaluatePython } = await import("../../../carriers/python/program.js");
    const program = await evaluatePython({ ...context, file: embeddedFile(word) }, [undefined]);
    if ("skipped" in program) context.record(SKIPPED, { at: word.at, reason: program.skipped });
    else for (const { name, value } of checkProgram(program, context)) assigned.set(name, value);
  }
  return assigned;
}

function mentions(python: readonly Word[], name: string): number {
  return python.reduce((count, { text }) => count + text.split(name).length - 1, 0);
}

async function recordCaps(backend: Node | undefined, python: readonly Word[], context: ReadContext): Promise<void> {
  const assigned = await readPython(python, context);
  for (const kind of KINDS) {
    const at = assigned.get(`cluster_max_${kind}`);
    const value = gatewayAmount(kind, scalarValue(at));
    const [scheduler = NaN, worker = NaN] = ["scheduler", "worker"].map((role) => {
      const name = `${role}_${kind}`;
      const size = nodeAt(backend, role, kind);
      if (mentions(python, name) > 0)
        return mentions(python, name) === 1 ? gatewayAmount(kind, scalarValue(assigned.get(name))) : undefined;
      return partOf(size, "request") ? soundPart(kind, size, "request")?.value : DEFAULT_REQUEST[kind];
    });
    const isSound = at && value && (kind === "cores" || value >= LEAST_USABLE_BYTES);
    if (isSound) context.record(GATEWAY_CAP, { kind, cap: { value, at }, needed: scheduler + worker });
  }
}

/** A worker's pod as the gateway's controller makes it. The rules for sizes are the gateway's, so it has only requests. */
function buildPod(backend: Node | undefined, worker: Entry, python: readonly Word[]): Node {
  const unread = unknownAt(worker.key, "the gateway works it out");
  const [cpu, memory] = KINDS.map((kind) => {
    const size = nodeAt(worker.value, kind);
    const stated = soundPart(kind, size, "request");
    if (mentions(python, `worker_${kind}`) > 0 || (!stated && partOf(size, "request"))) return unread;
    return stated ? scalarOf(stated.at, stated.value) : scalarOf(worker.key, kind === "cores" ? "1" : "2Gi");
  });
  const cores = scalarValue(cpu);
  const threads =
    textAt(worker.value, "threads") ||
    scalarValue(nodeAt(worker.value, "threads")) ||
    (Number(cores) ? Math.max(1, Math.trunc(Number(cores))) : undefined);
  const known = Number.isInteger(threads) && mentions(python, "worker_threads") === 0;
  const variables = entriesOf(nodeAt(backend, "environment"));
  const container = {
    name: "dask-worker",
    args: ["dask-worker", "--nthreads", known ? String(threads) : unread],
    env: variables.map(({ key, value }) => ({
      name: key,
      value: value.kind === "scalar" ? scalarOf(value, String(value.value)) : unread,
    })),
    // An options handler may give a cluster any command and variables.
    envFrom: python.some(({ text }) => /environment|worker_cmd|container_config/.test(text)) ? [{}] : undefined,
    resources: { requests: { cpu, memory } },
  };
  const extra = toParts(nodeAt(worker.value, "extraContainerConfig"));
  const limits = nodeAt(extra.resources, "limits");
  const devices = Object.fromEntries(
    entriesOf(limits).flatMap(({ name, value }) => (name.includes("/") ? [[name, value]] : [])),
  );
  const merged = { ...container, ...extra, resources: { ...container.resources, limits: devices } };
  return assemble({ ...toParts(nodeAt(worker.value, "extraPodConfig")), containers: [merged] }, worker.key);
}

async function readValues(document: Node, context: ReadContext): Promise<void> {
  for (const { name, key: at } of findStrays(document)) {
    // A parent chart may give its dependency another name.
    if (context.search(`alias: ${name}`).length > 0) continue;
    const help = name === "gateway" ? "move it under dask-gateway" : "write dask-gateway";
    report(context, "dask-gateway-key", {
      at,
      message: `the dask-gateway chart gets nothing from ${quote(name)} here`,
      help,
    });
  }
  const values = findOwnValues(document);
  if (!values) return;
  const backend = nodeAt(values, "gateway", "backend");
  const python = findExtraConfig(values);
  context.record(GATEWAY_VALUES, values);
  for (const role of ["worker", "scheduler"]) {
    for (const kind of KINDS) {
      const size = nodeAt(backend, role, kind);
      if (size) checkSettings(size, sizeTable(kind, size, mentions(python, `${role}_${kind}`) > 0), context);
    }
  }
  const threads = { ...GATEWAY, title: "threads", type: "integer", least: 1, also: [0] } as const;
  checkSettings(nodeAt(backend, "worker", "threads"), threads, context);
  await recordCaps(backend, python, context);
  const worker = entryAt(backend, "worker");
  if (worker) {
    const template = { name: "gateway-worker", at: worker.key, spec: buildPod(backend, worker, python) };
    const pods = await readPods({ ...template, replicas: undefined, surelyWorker: true }, context);
    if (pods) context.record(POD_TEMPLATE, { pods, inConfig: false });
  }
}

export const gatewayChart: ChartReader = {
  findValues: (document) => ((findOwnValues(document) ?? findStrays(document)[0]) ? document : undefined),
  read: readValues,
};
