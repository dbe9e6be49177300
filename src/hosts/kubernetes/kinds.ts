// An object whose kind is misspelt reaches no engine's reader, so it is caught here.
import type { Source } from "../../carriers/input.js";
import type { Manifest } from "../../carriers/kubernetes/objects.js";
import { WORKLOADS } from "../../carriers/kubernetes/workloads.js";
import type { Outcome, ReadContext, Reader } from "../../carriers/reader.js";
import { GAP, report } from "../../model/fact.js";
import { replaceWith } from "../../model/finding.js";
import { textOf } from "../../model/source.js";
import { fold, nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { holds } from "../../syntax/clues.js";
import { nodeAt, stringAt } from "../../value/node.js";
import { NODES, type ObjectClaim, type Workers } from "./claims.js";
import { CLUSTER_KINDS, RESIZER_KINDS } from "./detect.js";

/** Other tools write `apiVersion: v1` too, so of Kubernetes' own kinds only the letter case is checked. */
const BUILT_IN = new Map(
  [...WORKLOADS.keys(), ...CLUSTER_KINDS, ...RESIZER_KINDS, "Node"].map((kind) => [fold(kind), kind]),
);
const BUILT_IN_VERSION = /^((apps|batch|autoscaling|node\.k8s\.io|keda\.sh)\/)?v\d\w*$/;

/** A workload that holds none of these, nor an engine's word, is none of ours, however its kind is spelt. */
const CLUSTER_WORDS = /allocatable|limitrange|resourcequota/i;

interface Group {
  readonly name: string;
  readonly kinds: readonly string[];
  readonly workers: Workers | undefined;
}

function meantIn({ kinds }: Group, kind: string): string | undefined {
  return kinds.includes(kind.replace(/List$/, "")) ? undefined : nearest(kind, kinds);
}

function builtInMeant(kind: string): string | undefined {
  const meant = BUILT_IN.get(fold(kind));
  return meant === kind ? undefined : meant;
}

function mayMisspellKind({ file: { text } }: Source, all: readonly Group[]): boolean {
  const groups = all.filter(({ name }) => holds(text, `${name}/`));
  for (const [, kind = ""] of text.matchAll(/\bkind["']?[ \t]*:[ \t]*["']?([\w-]+)/g))
    if (builtInMeant(kind) ?? groups.some((group) => meantIn(group, kind))) return true;
  return false;
}

function readKinds(
  { objects }: Manifest,
  groups: readonly Group[],
  words: readonly RegExp[],
  context: ReadContext,
): Outcome {
  let outcome: Outcome;
  for (const object of objects) {
    const [version = "", at] = [stringAt(object.node, "apiVersion"), nodeAt(object.node, "kind")];
    const group = groups.find(({ name }) => name === version.replace(/\/.*/, ""));
    const isBuiltIn = BUILT_IN_VERSION.test(version) && words.some((word) => word.test(textOf(object.node)));
    const meant = group ? meantIn(group, object.kind) : isBuiltIn ? builtInMeant(object.kind) : undefined;
    const workers = meant === "Node" ? NODES : group?.workers;
    if (!meant || !at) continue;
    const message = `${version} has no kind ${quote(object.kind)}, so the object is refused`;
    const help = `write ${quote(meant)}`;
    const safety = fold(meant) === fold(object.kind) ? "safe" : "unsafe";
    const fix = replaceWith(at, textOf(at).replace(object.kind, meant), help, safety);
    report(context, "k8s-field-value", { at, message, help, fix });
    if (workers) context.record(GAP, { ...workers, at, reason: `the kind of ${quote(object.name)} is misspelt` });
    outcome = { kind: "kubernetes" };
  }
  return outcome;
}

export function misspeltKinds(claims: readonly ObjectClaim[], words: readonly RegExp[]): Reader {
  const groups = claims.flatMap(({ groups = {}, workers }) =>
    Object.entries(groups).map(([name, kinds]) => ({ name, kinds, workers })),
  );
  const read = (manifest: Manifest, context: ReadContext): Outcome =>
    readKinds(manifest, groups, [CLUSTER_WORDS, ...words], context);
  return {
    input: "manifest",
    detect: (source) => mayMisspellKind(source, groups),
    load: () => Promise.resolve({ read }),
  };
}
