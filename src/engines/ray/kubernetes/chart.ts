// The values of the chart `ray-cluster`, as the RayCluster that it writes.
import generated from "../../../../tables/kuberay.json";
import { isEmpty } from "../../../carriers/helm/values.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { copiedFrom, entryOf, mappingNode, unquoted } from "../../../hosts/kubernetes/build.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { CAVEAT } from "../../../model/caveat.js";
import { type Span, spanOf, stem } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { checkSettings } from "../../../settings/check.js";
import { refine, type Table } from "../../../settings/table.js";
import { assemble, sequenceOf } from "../../../syntax/edit.js";
import { isUnknown } from "../../../syntax/template.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
} from "../../../value/node.js";
import { readCluster } from "./cluster.js";

const IN_RESOURCES = { misplaced: { limits: "move it under resources", requests: "move it under resources" } };
const WORKERS = refine(generated.tables["chart worker"], IN_RESOURCES);

const CHART = refine<Table>(generated.tables["chart"], {
  readBy: "the chart",
  rules: { other: "ray-option" },
  onUnknown: "ignores",
  noun: "value",
  partial: true,
  fields: {
    head: refine(generated.tables["chart head"], IN_RESOURCES),
    worker: WORKERS,
    additionalWorkerGroups: { each: WORKERS },
  },
});

const ROOT_KEY =
  /^(image|(full)?nameOverride|imagePullSecrets|gcsFaultTolerance|common|head|worker|additionalWorkerGroups|service(Account)?|annotations|global|enabled)$/;
const OWN_KEY = /^ +(rayStartParams|enableInTreeAutoscaling):|^ *additionalWorkerGroups:/m;

/** Helm reads every number as a float, and `quote` prints one of a million or more with an exponent. */
function quoted(node: Node): Node {
  const value = scalarValue(node);
  if (typeof value !== "number") return node.kind === "scalar" ? scalarOf(node, String(value ?? "")) : node;
  return scalarOf(node, value < 1e6 ? String(value) : value.toExponential().replace(/e\+(\d)$/, "e+0$1"));
}

/** The chart's own values give the head and `worker` one CPU. Their memory has changed between releases. */
function withOneCpu(resources: Node | undefined, at: Span): Node {
  const side = (name: string): Node => {
    const own = nodeAt(resources, name);
    if (own && own.kind !== "mapping") return own;
    return mappingNode({}, own ?? at, [entryOf("cpu", scalarOf(at, "1")), ...entriesOf(own)]);
  };
  if (resources && resources.kind !== "mapping") return resources;
  return mappingNode({ limits: side("limits"), requests: side("requests") }, resources ?? at, entriesOf(resources));
}

const POD_FIELDS =
  "initContainers nodeSelector affinity tolerations topologySpreadConstraints volumes runtimeClassName priorityClassName resourceClaims".split(
    " ",
  );

/** `defaults` is where the chart's values for the group are taken to stand, if it has any. */
function renderGroup({ key: at, value: block }: Entry, defaults: Span | undefined, root: Node): Node {
  const stated = nodeAt(block, "resources");
  const env = [nodeAt(root, "common", "containerEnv"), nodeAt(block, "containerEnv")].flatMap(itemsOf);
  const own = {
    name: scalarOf(at, "ray"),
    resources: defaults && withOneCpu(stated, defaults),
    env: sequenceOf(at, env),
  };
  const container = mappingNode(
    own,
    at,
    copiedFrom(block, ["resources", "command", "args", "securityContext", "volumeMounts"]),
  );
  const containers = sequenceOf(at, [container, ...itemsOf(nodeAt(block, "sidecarContainers"))]);
  const spec = mappingNode({ containers }, at, copiedFrom(block, POD_FIELDS));
  const params = ["rayStartParams", "initArgs"].flatMap((name) => entriesOf(nodeAt(block, name)));
  const quotedParams = params.map((entry) => ({ ...entry, value: quoted(entry.value) }));
  const annotations = [root, block].flatMap((one) => entriesOf(nodeAt(one, "annotations")));
  const metadata = { annotations: mappingOf(at, annotations, []), labels: nodeAt(block, "labels") };
  return assemble({ rayStartParams: mappingOf(at, quotedParams, []), template: { metadata, spec } }, at);
}

function renderWorkers(group: Entry, defaults: Span | undefined, root: Node): Node | [] {
  const { name, key, value: block } = group;
  if (scalarValue(nodeAt(block, "disabled")) ?? (defaults && name === "smallGroup")) return [];
  const isMain = entryAt(root, "additionalWorkerGroups", name) !== group;
  const count = (field: string, fallback?: number): Node | undefined => {
    const node =
      unquoted(nodeAt(block, field)) ?? (defaults && fallback !== undefined ? scalarOf(defaults, fallback) : undefined);
    // The template takes 0 for left out.
    return field === "replicas" || !isEmpty(node) ? node : undefined;
  };
  const counts = {
    groupName: scalarOf(key, isMain ? (stringAt(block, "groupName") ?? "workergroup") : name),
    replicas: count("replicas", Number(isMain)),
    minReplicas: count("minReplicas", Number(isMain)),
    maxReplicas: count("maxReplicas", 5),
    numOfHosts: count("numOfHosts"),
  };
  return mappingNode(counts, key, entriesOf(renderGroup(group, defaults, root)));
}

function render(root: Node, context: ReadContext): Node {
  const [first] = entriesOf(root);
  /** Its defaults stand at the colon after its name, where nothing else does. */
  const groupOf = (entry: Entry | undefined, name: string): [Entry, Span] => {
    const key = entry?.key ?? first?.key ?? root;
    const within = spanOf(key.file, key.end, Math.min(key.end + 1, key.file.text.length));
    context.record(CAVEAT, { within, effect: "warning", condition: "with the chart's default" });
    return [entry ?? entryOf(name, mappingNode({}, key)), spanOf(key.file, key.end)];
  };
  const [head, headDefaults] = groupOf(entryAt(root, "head"), "head");
  const others = entriesOf(nodeAt(root, "additionalWorkerGroups")).flatMap((group) =>
    renderWorkers(group, group.name === "smallGroup" ? groupOf(group, group.name)[1] : undefined, root),
  );
  const workers = [renderWorkers(...groupOf(entryAt(root, "worker"), "worker"), root), others].flat();
  const autoscaling = nodeAt(head.value, "enableInTreeAutoscaling");
  const fields = {
    enableInTreeAutoscaling: isUnknown(autoscaling)
      ? autoscaling
      : scalarOf(head.key, /^true$/i.test(String(scalarValue(autoscaling)))),
    headGroupSpec: renderGroup(head, headDefaults, root),
    workerGroupSpecs: sequenceOf(root, workers),
  };
  return mappingNode(fields, root, copiedFrom(head.value, ["autoscalerOptions"]));
}

function hasGroups(node: Node): boolean {
  return ["head", "worker", "additionalWorkerGroups"].some((key) => nodeAt(node, key)?.kind === "mapping");
}

function isChartShaped(values: Node): boolean {
  return entriesOf(values).every(({ name }) => ROOT_KEY.test(name) || nearest(name, ["additionalWorkerGroups"]));
}

export const rayChart: ChartReader = {
  findValues(document, { file }) {
    // As a dependency of another chart, its values stand under its name or an alias.
    const values =
      entriesOf(document).find(({ name, value }) => /ray/i.test(name) && hasGroups(value))?.value ?? document;
    return hasGroups(values) && (isChartShaped(values) || OWN_KEY.test(file.text)) ? values : undefined;
  },
  ownsText: ({ text }) => OWN_KEY.test(text),
  describeForeign: (values) =>
    isChartShaped(values) ? undefined : "the values of a chart for Ray other than ray-cluster",
  async read(values, context) {
    checkSettings(values, CHART, context);
    const name = stringAt(values, "fullnameOverride") || stem(context.file);
    await readCluster({ name, at: values, spec: render(values, context), partial: true }, context);
  },
};
