// A Ray node as a pool. Every reader of nodes ends here.
import { recordUsage, type Usage } from "../../hosts/batch/topics.js";
import { inContainer, type Use, type UsedAmount } from "../../hosts/container/topics.js";
import type { Recorder } from "../../model/fact.js";
import type { Adapt, Offer, Pool } from "../../model/pool.js";
import { type Span, textOf } from "../../model/source.js";
import { ACCELERATOR } from "./amounts.js";
import { TYPE_PREFIX } from "./demand.js";
import { ENGINE } from "./detect.js";
import { CONTAINER_SHARE } from "./topics.js";

/** What a node is told that it has. It detects the rest. */
export interface NodeSize {
  readonly resources: ReadonlyMap<string, Offer>;
  readonly objectStore?: UsedAmount | undefined;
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
    objectStore: sizes.findLast(({ objectStore }) => objectStore)?.objectStore,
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
  const hasNoGpus = node.noOtherDevices === true || Number(resources.get("NPU")?.amount) > 0;
  for (const own of ["CPU", "GPU", "memory"]) {
    if (!resources.has(own))
      resources.set(own, { amount: own === "GPU" && hasNoGpus ? 0 : "unknown", at, detected: true });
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

export function inBytes(mib: number): string {
  return String(mib * 2 ** 20);
}

/** What a node is told that it has. */
export function describeUse({ resources, objectStore }: NodeSize): Use {
  const used = new Map<string, UsedAmount>();
  for (const [name, { amount, at }] of resources) {
    const setting = /^\W{0,2}?([\w-]+)\W{0,2}$/.exec(textOf(at))?.[1] ?? name;
    if (typeof amount === "number") used.set(name, { setting, value: amount, at });
  }
  const memory = used.get("memory");
  return {
    cpus: used.get("CPU"),
    gpus: used.get("GPU"),
    devices: used,
    // It is only what tasks may reserve, and they may never use it all.
    memory: memory && { ...memory, inferred: true, spell: inBytes },
    objectStore: objectStore ?? used.get("object_store_memory"),
  };
}

/** Records what a node is told, for the container and the batch job that it may run in. */
export function recordNodeUsage(size: NodeSize, { container, ...place }: Usage, recorder: Recorder): void {
  const { memory, objectStore, ...counts } = describeUse(size);
  if (container) recorder.record(CONTAINER_SHARE, { ...counts, within: inContainer(container) });
  recordUsage({ ...place, ...(!container && counts), container, memory, objectStore }, recorder);
}
