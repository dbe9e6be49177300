import { machineOf } from "../../../hosts/machines/lookup.js";
import type { Offer } from "../../../model/pool.js";
import { itemsOf, type Node, nodeAt, numberAt, scalarValue, stringAt } from "../../../value/node.js";
import { TYPE_PREFIX } from "../demand.js";
import type { NodeSize } from "../node.js";

/** The rest of a machine's memory is the object store's. */
const MEMORY_SHARE = 0.7;

/** Models whose name is also the accelerator type that Ray detects. */
const PLAIN_MODEL = /^(K80|P4|P100|V100|T4|L4|L40S|A10G|A100|H100|H200)$/;

/** The GPUs that Google Cloud attaches to a machine, as in `nvidia-tesla-t4`. */
function attachedTo(config: Node | undefined): { gpus: Offer; model: string | undefined } | undefined {
  const list = nodeAt(config, "guestAccelerators");
  const [first] = itemsOf(list);
  if (!list || (list.kind === "sequence" && !first)) return undefined;
  const model = /nvidia-(?:tesla-)?([a-z\d]+)[\w-]*$/.exec(stringAt(first, "acceleratorType") ?? "")?.[1];
  const amount = numberAt(first, "acceleratorCount") ?? "unknown";
  return { gpus: { amount, at: nodeAt(first, "acceleratorCount") ?? list }, model: model?.toUpperCase() };
}

/** What a node has by its `node_config`. Nothing, if the machine type is not known. */
export function machineSize(config: Node | undefined, provider: string, head: boolean): NodeSize {
  const at =
    nodeAt(config, "InstanceType") ?? nodeAt(config, "machineType") ?? nodeAt(config, "azure_arm_parameters", "vmSize");
  const machine = at && machineOf(String(scalarValue(at)));
  const resources = new Map<string, Offer>();
  if (!machine) return { resources };
  const origin = machine.name;
  const { gpus, model } = attachedTo(config) ?? { gpus: { amount: machine.gpus, at, origin }, model: machine.gpuModel };
  resources.set("CPU", { amount: machine.cpus, at, origin }).set("GPU", gpus);
  if (model && PLAIN_MODEL.test(model)) resources.set(TYPE_PREFIX + model, { amount: 1, at, origin });
  // Any other node measures what is free when it starts.
  if (provider === "aws" && !head) {
    const amount = Math.floor(machine.memoryMiB * 2 ** 20 * MEMORY_SHARE);
    resources.set("memory", { amount, at, origin: `70% of ${origin}` });
  }
  return { resources };
}
