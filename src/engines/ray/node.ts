// A Ray node as a pool. Every reader of nodes ends here.
import { recordUsage, type Usage, type UsedAmount } from "../../hosts/batch/topics.js";
import { CONTAINER_MEMORY } from "../../hosts/container/topics.js";
import type { Recorder } from "../../model/fact.js";
import type { Adapt, Offer, Pool } from "../../model/pool.js";
import type { Located, Span } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { ACCELERATOR } from "./amounts.js";
import { TYPE_PREFIX } from "./demand.js";
import { ENGINE } from "./detect.js";
import { CONTAINER_SHARE } from "./topics.js";

/** What a node is told that it has. It detects the rest. */
export interface NodeSize {
  readonly resources: ReadonlyMap<string, Offer>;
  readonly labels?: ReadonlyMap<string, string>;
  /** Why it may be told more than can be read. */
  readonly open?: string;
  readonly labelsOpen?: boolean;
}

export interface RayNode extends NodeSize, Pick<Pool, "name" | "at"> {
  readonly head: boolean;
  /** It is known to have no accelerator beside those that it states. */
  readonly noOtherDevices?: boolean;
}

const FIXED_NAMES = { cpu: { CPU: 1000 }, memory: { memory: 2 ** -20 } };

/** Each node has a resource for its address, and a TPU's has some for its slice. */
const ADDRESS = String.raw`node:(?!__internal_head__$).*`;
const DEVICES = String.raw`TPU.*|HPU|RBLN|neuron_cores`;

/** Later sizes win, name by name. */
export function layered(...sizes: readonly NodeSize[]): NodeSize {
  return {
    resources: new Map(sizes.flatMap(({ resources }) => [...resources])),
    labels: new Map(sizes.flatMap(({ labels }) => [...(labels ?? [])])),
    open: sizes.findLast(({ open }) => open)?.open,
    labelsOpen: sizes.some(({ labelsOpen }) => labelsOpen),
  };
}

/** A pool of one such node. */
export function toPool({ name, at, head, labels, open, labelsOpen, ...node }: RayNode): Pool {
  const resources = new Map(node.resources);
  // Ray looks for one kind of accelerator on a node, and a stated one will do.
  const isStated = [...resources].some(([key, { amount }]) => ACCELERATOR.test(key) && Number(amount) > 0);
  const noOtherDevices = node.noOtherDevices === true || isStated;
  for (const own of ["CPU", "GPU", "memory"]) {
    if (!resources.has(own)) resources.set(own, { amount: own === "GPU" && node.noOtherDevices ? 0 : "unknown", at });
  }
  if (head) resources.set("node:__internal_head__", { amount: 1, at });
  const types = [...resources.keys()].filter((key) => key.startsWith(TYPE_PREFIX));
  const has = (device: RegExp): boolean => [...resources].some(([key, { amount }]) => device.test(key) && amount !== 0);
  const hasDevices = !noOtherDevices || has(ACCELERATOR);
  const detected = [ADDRESS];
  if (!noOtherDevices) detected.push(DEVICES);
  else if (has(/^TPU$/)) detected.push("TPU-.*");
  if (hasDevices && types.length === 0) detected.push(`${TYPE_PREFIX}.*`);
  const ownLabels = hasDevices ? /^ray\.io\// : /^ray\.io\/(?!accelerator-type$|tpu-)/;
  return {
    name,
    at,
    engine: ENGINE,
    replicas: 1,
    nthreads: null,
    resources,
    labels: labels?.size ? labels : undefined,
    fixedNames: FIXED_NAMES,
    cardModel: types.length === 1 ? types[0]?.slice(TYPE_PREFIX.length) : undefined,
    detects: { resources: new RegExp(`^(?:${detected.join("|")})$`), labels: open || labelsOpen ? /^/ : ownLabels },
    unknownCards:
      noOtherDevices || resources.has("NPU")
        ? undefined
        : { NPU: `pool "${name}" detects its NPUs only when it starts` },
    unknownResources: open,
  };
}

/** The bounds of Ray's autoscaler, whose timing is not modelled. */
export function autoscaled(minimum: number, maximum: number, at: Span, workersPerPod = 1): Adapt {
  const timing = { intervalSeconds: 0, targetDurationSeconds: 0, waitCount: 0, startupSeconds: 0 };
  return { loop: "other", minimum, maximum, at, workersPerPod, ...timing };
}

function inBytes(mib: number): string {
  return String(mib * 2 ** 20);
}

interface Limits {
  readonly cpus?: Located<number>;
  readonly gpus?: Located<number>;
  readonly memoryBytes?: Located<number>;
}

/** Records what a node is told beside the limits of its container. */
export function recordLimits({ resources }: NodeSize, { cpus, gpus, memoryBytes }: Limits, recorder: Recorder): void {
  const statedOf = (resource: string): Located<number> | undefined => {
    const offer = resources.get(resource);
    return typeof offer?.amount === "number" ? { value: offer.amount, at: offer.at } : undefined;
  };
  for (const [resource, limit] of [["CPU", cpus] as const, ["GPU", gpus] as const]) {
    const stated = statedOf(resource);
    if (stated && limit) recorder.record(CONTAINER_SHARE, { resource, stated, limit });
  }
  const each = statedOf("memory");
  if (!each || !memoryBytes) return;
  // It is only what tasks may reserve, and they may never use it all.
  recorder.record(CONTAINER_MEMORY, {
    setting: "Ray's memory",
    each,
    limit: memoryBytes,
    inferred: true,
    spell: inBytes,
  });
}

/** Records what a node is told, for the batch job that it may run in. */
export function recordNodeUsage(
  { resources }: NodeSize,
  place: Pick<Usage, "at" | "command">,
  recorder: Recorder,
  store?: Word,
): void {
  const used = (resource: string): UsedAmount | undefined => {
    const { amount, at } = resources.get(resource) ?? {};
    return at && typeof amount === "number" ? { setting: `Ray's ${resource}`, value: amount, at } : undefined;
  };
  const bytes = Number(store?.value);
  const objects = store && bytes ? { setting: "--object-store-memory", value: bytes, at: store.at } : undefined;
  // The object store is beside the memory that tasks reserve. The larger of the two is the one to lower.
  const [larger] = [used("memory"), objects].flatMap((one) => one ?? []).sort((a, b) => b.value - a.value);
  const memory = larger && { ...larger, spell: inBytes };
  recordUsage({ ...place, cpus: used("CPU"), gpus: used("GPU"), memory }, recorder);
}
