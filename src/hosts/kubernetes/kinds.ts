// An object whose kind is misspelt reaches no engine's reader, so it is caught here.
import type { Source } from "../../carriers/input.js";
import { LAYOUTS } from "../../carriers/kubernetes/layouts.js";
import type { KubeObject, Manifest } from "../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { GAP } from "../../model/fact.js";
import { replaceWith } from "../../model/finding.js";
import type { Gap } from "../../model/pool.js";
import { textOf } from "../../model/source.js";
import { fold, nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { holds } from "../../syntax/clues.js";
import { nodeAt, stringAt } from "../../value/node.js";
import { CLUSTER_KINDS, RESIZER_KINDS } from "./detect.js";
import { REFUSED_VALUE } from "./topics.js";

interface Group {
  readonly kinds: readonly string[];
  /** The workers that one of its objects may have described. */
  readonly workers?: Pick<Gap, "engine" | "host">;
}

const NODES = { engine: "kubernetes", host: "kubernetes" } as const;

/** The API groups whose objects are read, each with the kinds that it has. */
const GROUPS: ReadonlyMap<string, Group> = new Map<string, Group>([
  [
    "kubernetes.dask.org",
    { kinds: ["DaskCluster", "DaskWorkerGroup", "DaskJob", "DaskAutoscaler"], workers: { engine: "dask" } },
  ],
  ["ray.io", { kinds: ["RayCluster", "RayJob", "RayCronJob", "RayService"], workers: { engine: "ray" } }],
  ["sparkoperator.k8s.io", { kinds: ["SparkApplication", "ScheduledSparkApplication", "SparkConnect"] }],
  ["spark.apache.org", { kinds: ["SparkApplication", "SparkCluster"] }],
  ["karpenter.sh", { kinds: ["NodePool", "NodeClaim", "NodeOverlay", "Provisioner", "Machine"], workers: NODES }],
  ["eksctl.io", { kinds: ["ClusterConfig"], workers: NODES }],
]);

/** Other tools write `apiVersion: v1` too, so of Kubernetes' own kinds only the letter case is checked. */
const BUILT_IN = new Map(
  [...LAYOUTS.keys(), ...CLUSTER_KINDS, ...RESIZER_KINDS, "Node"].map((kind) => [fold(kind), kind]),
);
const BUILT_IN_VERSION = /^((apps|batch|autoscaling|node\.k8s\.io|keda\.sh)\/)?v\d\w*$/;
/** Any other workload is none of ours, however its kind is spelt. */
const OUR_SUBJECT = /dask|spark|\b(ray|yr)\b|allocatable|limitrange|resourcequota/i;

function meantIn({ kinds }: Group, kind: string): string | undefined {
  return kinds.includes(kind.replace(/List$/, "")) ? undefined : nearest(kind, kinds);
}

function builtInMeant(kind: string): string | undefined {
  const meant = BUILT_IN.get(fold(kind));
  return meant === kind ? undefined : meant;
}

export function mayMisspellKind({ file: { text } }: Source): boolean {
  const groups = [...GROUPS].filter(([name]) => holds(text, `${name}/`));
  for (const [, kind = ""] of text.matchAll(/\bkind["']?[ \t]*:[ \t]*["']?([\w-]+)/g))
    if (builtInMeant(kind) ?? groups.some(([, group]) => meantIn(group, kind))) return true;
  return false;
}

function correct({ kind, node }: KubeObject, version: string): Pick<Group, "workers"> & { meant?: string } {
  const group = GROUPS.get(version.replace(/\/.*/, ""));
  if (group) return { meant: meantIn(group, kind), workers: group.workers };
  const meant = BUILT_IN_VERSION.test(version) && OUR_SUBJECT.test(textOf(node)) ? builtInMeant(kind) : undefined;
  return { meant, workers: meant === "Node" ? NODES : undefined };
}

export function readKinds({ objects }: Manifest, context: ReadContext): Outcome {
  let outcome: Outcome;
  for (const object of objects) {
    const [version = "", at] = [stringAt(object.node, "apiVersion"), nodeAt(object.node, "kind")];
    const { meant, workers } = correct(object, version);
    if (!meant || !at) continue;
    const message = `${version} has no kind ${quote(object.kind)}, so the object is refused`;
    const help = `write ${quote(meant)}`;
    const safety = fold(meant) === fold(object.kind) ? "safe" : "unsafe";
    const fix = replaceWith(at, textOf(at).replace(object.kind, meant), help, safety);
    context.record(REFUSED_VALUE, { at, message, help, fix });
    if (workers) context.record(GAP, { ...workers, at, reason: `the kind of ${quote(object.name)} is misspelt` });
    outcome = { kind: "kubernetes" };
  }
  return outcome;
}
