import { isEmpty } from "../../../../carriers/helm/values.js";
import { amountsOf, soundValue } from "../../../../hosts/kubernetes/amounts.js";
import { listNode, mappingNode } from "../../../../hosts/kubernetes/build.js";
import { type Span, textOf } from "../../../../model/source.js";
import { entriesOf, type Entry, itemsOf, type Node, nodeAt, type Scalar, scalarOf } from "../../../../value/node.js";

function text(value: string, at: Span): Scalar {
  return scalarOf(at, value);
}

/** Helm's `quote`. */
function quoted(node: Node): Scalar {
  return text(node.kind === "scalar" ? String(node.value) : textOf(node), node);
}

/** The options that the chart works out from the limits; it writes none while there are no limits. */
function sizeOptions(worker: Node, at: Span): Node[] {
  const limits = nodeAt(worker, "resources", "limits");
  if (isEmpty(limits)) return [];
  const amounts = amountsOf(nodeAt(worker, "resources")).limits;
  const limitOf = (name: string): Node | undefined => {
    const node = nodeAt(limits, name);
    // A limit that has a finding of its own gets no second one as an option.
    return node && !isEmpty(node) && soundValue(amounts.get(name)) === undefined ? text("$(UNUSABLE)", node) : node;
  };
  const first = (fallback: string, ...nodes: (Node | undefined)[]): Node =>
    quoted(nodes.find((node) => !isEmpty(node)) ?? text(fallback, at));
  return [
    text("--nthreads", at),
    first("1", nodeAt(worker, "threads_per_worker"), limitOf("cpu"), nodeAt(worker, "default_resources", "cpu")),
    text("--memory-limit", at),
    first("4GiB", limitOf("memory"), nodeAt(worker, "default_resources", "memory")),
  ];
}

/** The pod that the chart's templates make of a worker block, with each part standing where its value is written. */
export function renderPod(worker: Node, at: Span): Node {
  const field = (...path: string[]): Node | undefined => nodeAt(worker, ...path);
  const program = field("image", "dask_worker") ?? text("dask-worker", at);
  const args = [program, text("scheduler:8786", at), ...sizeOptions(worker, at), ...itemsOf(field("extraArgs"))];
  const [repository, tag] = [field("image", "repository"), field("image", "tag")];
  const image = `${repository ? String(quoted(repository).value) : "dask"}:${tag ? String(quoted(tag).value) : ""}`;
  return podOf(worker, { image: text(image, at), args: listNode(args, at) }, at);
}

/** The pod of the scheduler's or a worker's block, whose container has some further fields. */
export function podOf(block: Node, fields: Readonly<Record<string, Node>>, at: Span): Node {
  const filled = entriesOf(block).filter(({ value }) => !isEmpty(value));
  const taken = (...names: string[]): Entry[] => filled.filter(({ name }) => names.includes(name));
  const container = mappingNode(
    { ...fields, volumeMounts: nodeAt(block, "mounts", "volumeMounts") },
    at,
    taken("env", "resources"),
  );
  const pod = { containers: listNode([container], at), volumes: nodeAt(block, "mounts", "volumes") };
  return mappingNode(pod, at, taken("nodeSelector", "affinity", "tolerations"));
}
