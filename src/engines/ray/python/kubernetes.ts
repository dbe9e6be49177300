// KubeRay's objects in a program: those that it writes as dicts, and those that the CodeFlare SDK writes for it.
import generated from "../../../../tables/kuberay.json";
import { collectObjects, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { entryOf, mappingNode } from "../../../hosts/kubernetes/build.js";
import { CAVEAT } from "../../../model/caveat.js";
import { deviceKind } from "../../../model/devices.js";
import { GAP, SKIPPED } from "../../../model/fact.js";
import { isTestFile, type Span, spanOf, stem } from "../../../model/source.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, refine, rowFor, type Table } from "../../../settings/table.js";
import { assemble, type Parts } from "../../../syntax/edit.js";
import { comesFrom, distinctCalls, partsIn } from "../../../value/calls.js";
import {
  type Call,
  entriesOf,
  type Entry,
  entryAt,
  explainUnknown,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  statedAt,
  stringAt,
} from "../../../value/node.js";
import { argumentOf, isNamed, makerOf, methodOf, type Program } from "../../../value/program.js";
import { openingIn } from "../amounts.js";
import { ENGINE } from "../detect.js";
import { readCluster } from "../kubernetes/cluster.js";
import { rayObjects } from "../kubernetes/manifest.js";
import { RAY } from "../settings.js";

const CONFIGURATION = /^codeflare_sdk(\.\w+)*\.(ClusterConfiguration|ManagedClusterConfig)$/;

/** The SDK's arguments, with those of its earlier releases. The rows by hand follow `_validate_autoscaling`. */
function describeArguments(className: string): Table {
  const former =
    "min_cpus max_cpus min_memory max_memory head_cpus head_memory head_gpus num_gpus num_head_gpus num_worker_gpus";
  const bounds = {
    min_workers: { atMost: ["max_workers"] },
    enable_autoscaling: { also: [false], needs: ["min_workers", "max_workers"] },
  };
  const rows = generated.tables[className];
  const fields = { ...forKeys(former, {}), ...(rows?.fields?.enable_autoscaling && bounds) };
  return refine(rows, {
    ...RAY,
    readBy: "CodeFlare",
    title: className,
    noun: "argument",
    partial: true,
    others: ["min_worker", "max_worker"],
    fields,
  });
}

/** The SDK takes a bare number for gigabytes. */
function withUnit(value: Node): Node {
  return /^\d+$/.test(String(scalarValue(value))) ? scalarOf(value, `${scalarValue(value)}G`) : value;
}

function renderToleration(item: Node): Node {
  const fields = makerOf(item)?.keywords;
  return fields ? { ...fields, entries: fields.entries.filter(({ name }) => name !== "toleration_seconds") } : item;
}

function renderGroup(
  { keywords, callee: at }: Call,
  role: "head" | "worker",
  table: Table,
  defaults: Span,
): Record<string, Parts> {
  const find = (...keys: string[]): Node | undefined => statedAt(keywords, ...keys)?.value;
  const extended = find(`${role}_extended_resource_requests`, `${role}_accelerators`);
  const gpus =
    role === "head"
      ? statedAt(keywords, "head_gpus", "num_head_gpus")
      : statedAt(keywords, "num_gpus", "num_worker_gpus");
  const devices = gpus ? [{ ...gpus, name: "nvidia.com/gpu" }] : entriesOf(extended);
  const side = (name: string, bound: string): Node => {
    const amounts = ["cpu", "memory"].map((resource): Entry => {
      const [former, own] = [
        `${role === "head" ? role : bound}_${resource.replace("cpu", "cpus")}`,
        `${role}_${resource}_${name}`,
      ];
      const { key, value } =
        statedAt(keywords, former, own) ?? entryOf(own, scalarOf(defaults, rowFor(table, own)?.default ?? null));
      return { name: resource, key, value: resource === "memory" ? withUnit(value) : value };
    });
    return mappingOf(at, [...amounts, ...devices], []);
  };
  const resources = openingIn(extended) ?? { requests: side("requests", "min"), limits: side("limits", "max") };
  const stated = find(`${role}_tolerations`);
  const tolerations = stated?.kind === "sequence" ? { ...stated, items: stated.items.map(renderToleration) } : stated;
  const labels = mappingNode({ "kueue.x-k8s.io/queue-name": find("local_queue") }, at, entriesOf(find("labels")));
  // The SDK tells Ray of every device, also of those that KubeRay does not know.
  const told = devices.map(({ name, key, value }) => ({
    name: stringAt(keywords, "extended_resource_mapping", name) ?? deviceKind(name) ?? name,
    key,
    value: value.kind === "scalar" ? scalarOf(value, String(value.value)) : value,
  }));
  const template = { metadata: { labels }, spec: { containers: [{ name: "ray", resources }], tolerations } };
  return { template, resources: mappingOf(at, told, []) };
}

async function readConfiguration(call: Call, context: ReadContext): Promise<void> {
  const { callee: at, keywords, args } = call;
  const table = describeArguments(methodOf(call) ?? "");
  const isRefused = checkSettings(keywords, table, context).length > 0;
  if (keywords.open ?? args.open ?? args.items.length > 2) {
    const reason = explainUnknown("some arguments of this CodeFlare cluster", keywords.open ?? args.open);
    return void context.record(SKIPPED, { at, reason });
  }
  // One that states nothing is no evidence of any job's workers.
  if (keywords.entries.length + args.items.length === 0) return;
  if (isRefused) return void context.record(GAP, { at, engine: ENGINE, reason: "CodeFlare refuses its arguments" });
  // The defaults have changed between releases. They stand at the closing bracket, where nothing else does.
  const defaults = spanOf(call.file, call.end - 1);
  const within = spanOf(call.file, call.end - 1, call.end);
  context.record(CAVEAT, { within, effect: "warning", condition: "with the SDK's default" });
  const scales = nodeAt(keywords, "enable_autoscaling");
  const [least, most] = ["min", "max"].map((bound) =>
    statedAt(keywords, scalarValue(scales) ? `${bound}_workers` : "num_workers"),
  );
  const [replicas = scalarOf(defaults, 1), maxReplicas = replicas] = [least?.value, most?.value];
  const counts = {
    groupName: scalarOf(least?.key ?? defaults, "workers"),
    replicas,
    minReplicas: scales && replicas,
    maxReplicas,
  };
  const workerGroupSpecs = [{ ...counts, ...renderGroup(call, "worker", table, defaults) }];
  const spec = assemble(
    { enableInTreeAutoscaling: scales, headGroupSpec: renderGroup(call, "head", table, defaults), workerGroupSpecs },
    at,
  );
  const name = String(scalarValue(argumentOf(call, "name", 0)) ?? stem(context.file));
  await readCluster({ name, at, spec, partial: true }, context);
}

/** The objects with a cluster in them, as they are first handed on or else as they end up. Others may be patches or queries. */
function findObjects(program: Program): KubeObject[] {
  const { calls, file } = program;
  // A test builds objects in order to compare them.
  if (!file.text.includes("headGroupSpec") || isTestFile(file)) return [];
  const given = calls.flatMap(({ args, keywords }) => [...args.items, ...keywords.entries.map(({ value }) => value)]);
  const dicts = [...given, ...program.literals()].filter(
    (dict) => dict.file === file && stringAt(dict, "kind") && !openingIn(dict),
  );
  const first = new Map(dicts.toReversed().map((dict) => [entryAt(dict, "kind")?.key.start, dict]));
  const { objects } = collectObjects([...first.values()].reverse());
  return objects.filter(
    (one) => rayObjects.owns(one) && partsIn(one.node).some((part) => entryAt(part, "headGroupSpec")),
  );
}

export async function read(program: Program, context: ReadContext): Promise<Outcome> {
  const { calls, file } = program;
  const found = distinctCalls(calls.filter((call) => isNamed(call.callee, CONFIGURATION) && comesFrom(call, file)));
  for (const call of found) await readConfiguration(call, context);
  const objects = findObjects(program);
  for (const object of objects) await rayObjects.read(object, context);
  return found.length + objects.length > 0 ? { kind: "python" } : undefined;
}
