import type { ReadContext } from "../../../carriers/reader.js";
import { knownWord, textAt } from "../../../carriers/templates/unknowns.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import type { Recorder } from "../../../model/fact.js";
import type { Located } from "../../../model/source.js";
import { spanIn, type Word } from "../../../model/word.js";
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
import { POD_TEMPLATE } from "../topics.js";
import {
  DEFAULT_REQUEST,
  GATEWAY_CAP,
  GATEWAY_SIZE,
  GATEWAY_VALUES,
  gatewayAmount,
  type GatewaySize,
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
function findValues(document: Node): Node | undefined {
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

/** The Python that the gateway runs after it has read the values. */
function findExtraConfig(values: Node): Word[] {
  const config = nodeAt(values, "gateway", "extraConfig");
  const texts = config?.kind === "mapping" ? config.entries.map(({ value }) => value) : [config];
  return texts.flatMap((node) => knownWord(node) ?? []);
}

/** The last literal that the Python assigns to one of the cluster's settings. */
function assigned(python: readonly Word[], name: string, kind: GatewaySize["kind"]): Located<number> | undefined {
  const pattern = new RegExp(
    String.raw`^c\.\w*ClusterConfig\.${name} *= *([\d.]+|"[^"\n]*"|'[^'\n]*') *(#.*)?$`,
    "dgm",
  );
  const [word, match] =
    python.flatMap((one) => Array.from(one.text.matchAll(pattern), (each) => [one, each] as const)).at(-1) ?? [];
  const text = match?.[1] ?? "";
  const value = gatewayAmount(kind, /^["']/.test(text) ? text.slice(1, -1) : Number(text));
  return word && value ? { value, at: spanIn(word, ...(match?.indices?.[1] ?? [])) } : undefined;
}

function mentions(python: readonly Word[], name: string): number {
  return python.reduce((count, { text }) => count + text.split(name).length - 1, 0);
}

function recordCaps(backend: Node | undefined, python: readonly Word[], context: Recorder): void {
  for (const kind of KINDS) {
    const cap = assigned(python, `cluster_max_${kind}`, kind);
    const [scheduler = NaN, worker = NaN] = ["scheduler", "worker"].map((role) => {
      const name = `${role}_${kind}`;
      const size = nodeAt(backend, role, kind);
      if (mentions(python, name) > 0)
        return mentions(python, name) === 1 ? assigned(python, name, kind)?.value : undefined;
      return partOf(size, "request") ? soundPart(kind, size, "request")?.value : DEFAULT_REQUEST[kind];
    });
    if (cap) context.record(GATEWAY_CAP, { kind, cap, needed: scheduler + worker });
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

async function readValues(values: Node, context: ReadContext): Promise<void> {
  const backend = nodeAt(values, "gateway", "backend");
  const python = findExtraConfig(values);
  context.record(GATEWAY_VALUES, values);
  for (const role of ["worker", "scheduler"]) {
    for (const kind of KINDS) {
      const entry = entryAt(backend, role, kind);
      if (entry) context.record(GATEWAY_SIZE, { kind, entry, overridden: mentions(python, `${role}_${kind}`) > 0 });
    }
  }
  recordCaps(backend, python, context);
  const worker = entryAt(backend, "worker");
  if (worker) {
    const template = { name: "gateway-worker", at: worker.key, spec: buildPod(backend, worker, python) };
    const pods = await readPods({ ...template, replicas: undefined, surelyWorker: true }, context);
    if (pods) context.record(POD_TEMPLATE, { pods, inConfig: false });
  }
}

export const gatewayChart: ChartReader = { findValues, read: readValues };
