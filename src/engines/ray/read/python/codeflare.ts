// A cluster of the CodeFlare SDK, as the RayCluster that the SDK writes.
import type { Outcome, ReadContext } from "../../../../carriers/reader.js";
import { mappingNode } from "../../../../hosts/kubernetes/build.js";
import { CAVEAT } from "../../../../model/caveat.js";
import { deviceKind } from "../../../../model/devices.js";
import { SKIPPED } from "../../../../model/fact.js";
import { type Span, spanOf, stem } from "../../../../model/source.js";
import { sequenceOf } from "../../../../syntax/edit.js";
import { comesFrom, distinctCalls } from "../../../../value/calls.js";
import { type Call, entriesOf, type Entry, itemsOf, type Node, scalarOf } from "../../../../value/node.js";
import { scalarValue, stringAt } from "../../../../value/node.js";
import { argumentOf, isNamed, makerOf, type Program } from "../../../../value/program.js";
import { openingIn, statedAt } from "../../amounts.js";
import { readCluster } from "../../kubernetes/cluster.js";

const CONFIGURATION = /^codeflare_sdk(\.\w+)*\.(ClusterConfiguration|ManagedClusterConfig)$/;
const DEFAULTS = { head: { cpu: 2, memory: 8 }, worker: { cpu: 1, memory: 2 } };

type Role = keyof typeof DEFAULTS;

/** The SDK takes a bare number for gigabytes. */
function withUnit(value: Node): Node {
  return /^\d+$/.test(String(scalarValue(value))) ? scalarOf(value, `${scalarValue(value)}G`) : value;
}

function renderGroup({ keywords, callee }: Call, role: Role, defaults: Span): Node {
  const find = (...keys: string[]): Entry | undefined => keys.flatMap((key) => statedAt(keywords, key) ?? [])[0];
  const extended = find(`${role}_extended_resource_requests`, `${role}_accelerators`)?.value;
  const gpus = role === "head" ? find("head_gpus", "num_head_gpus") : find("num_gpus", "num_worker_gpus");
  const devices = gpus ? [{ ...gpus, name: "nvidia.com/gpu" }] : entriesOf(extended);
  const side = (name: string, bound: string): Node => {
    const amounts = (["cpu", "memory"] as const).map((resource): Entry => {
      const former = `${role === "head" ? role : bound}_${resource === "cpu" ? "cpus" : resource}`;
      const stated = find(former, `${role}_${resource}_${name}`);
      const value = stated?.value ?? scalarOf(defaults, DEFAULTS[role][resource]);
      const key = stated?.key ?? scalarOf(defaults, resource);
      return { name: resource, key, value: resource === "memory" ? withUnit(value) : value };
    });
    return mappingNode({}, callee, [...amounts, ...devices]);
  };
  const resources =
    openingIn(extended) ?? mappingNode({ requests: side("requests", "min"), limits: side("limits", "max") }, callee);
  const stated = find(`${role}_tolerations`)?.value;
  const tolerations =
    stated?.kind === "sequence" ? { ...stated, items: itemsOf(stated).map(renderToleration) } : stated;
  const containers = sequenceOf(callee, [mappingNode({ name: scalarOf(callee, "ray"), resources }, callee)]);
  const queue = { "kueue.x-k8s.io/queue-name": find("local_queue")?.value };
  const metadata = mappingNode({ labels: mappingNode(queue, callee, entriesOf(find("labels")?.value)) }, callee);
  const template = mappingNode({ metadata, spec: mappingNode({ containers, tolerations }, callee) }, callee);
  // The SDK tells Ray of every device, also of those that KubeRay does not know.
  const told = devices.map((entry) => {
    const own = stringAt(keywords, "extended_resource_mapping", entry.name);
    const value = entry.value.kind === "scalar" ? scalarOf(entry.value, String(entry.value.value)) : entry.value;
    return { ...entry, name: own ?? deviceKind(entry.name) ?? entry.name, value };
  });
  return mappingNode({ template, resources: mappingNode({}, callee, told) }, callee);
}

function renderToleration(item: Node): Node {
  const fields = makerOf(item)?.keywords;
  return fields ? { ...fields, entries: fields.entries.filter(({ name }) => name !== "toleration_seconds") } : item;
}

export async function read({ calls, file }: Program, context: ReadContext): Promise<Outcome> {
  const found = distinctCalls(calls.filter((call) => isNamed(call.callee, CONFIGURATION) && comesFrom(call, file)));
  for (const call of found) {
    const { callee: at, keywords } = call;
    if (keywords.open ?? call.args.open ?? call.args.items.length > 2) {
      context.record(SKIPPED, { at, reason: "some arguments of this CodeFlare cluster cannot be read statically" });
      continue;
    }
    // One that states nothing is no evidence of any job's workers.
    if (keywords.entries.length + call.args.items.length === 0) continue;
    // The defaults have changed between releases. They stand at the closing bracket, where nothing else does.
    const defaults = spanOf(call.file, call.end - 1);
    context.record(CAVEAT, {
      within: { ...defaults, end: call.end },
      effect: "warning",
      condition: "with the SDK's default",
    });
    const count = statedAt(keywords, "num_workers");
    const replicas = count?.value ?? scalarOf(defaults, 1);
    const counts = { groupName: scalarOf(count?.key ?? defaults, "workers"), replicas, maxReplicas: replicas };
    const workers = mappingNode(counts, at, entriesOf(renderGroup(call, "worker", defaults)));
    const groups = { headGroupSpec: renderGroup(call, "head", defaults), workerGroupSpecs: sequenceOf(at, [workers]) };
    const name = String(scalarValue(argumentOf(call, "name", 0)) ?? stem(file));
    await readCluster({ name, at, spec: mappingNode(groups, at), partial: true }, context);
  }
  return found.length > 0 ? { kind: "python" } : undefined;
}
