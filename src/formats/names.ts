import type { ResolveContext } from "../carriers/plugin.js";
import type { ReadContext } from "../carriers/reader.js";
import { POOL, type Recorder } from "../model/fact.js";
import type { Pool } from "../model/pool.js";
import type { Span } from "../model/source.js";
import { holdsPlaceholder } from "../syntax/template.js";
import { type Entry, type Mapping, type Node, stringAt } from "../value/node.js";
import { FORBIDDEN_NAMES, type Mention, MENTION, NAMED, SEPARATED_NAME } from "./topics.js";

export const SEPARATOR = /[-\s]/;

/**
 * Records a resource's name, which is no triplet.
 * `ownFormat` says that it stands in a root-layout worker file or a request file.
 */
export function recordName(
  { name, key: at }: Pick<Entry, "name" | "key">,
  list: Mapping,
  side: Mention["side"],
  context: ReadContext,
  ownFormat = side === "request" && context.workerLayout !== "native" && /^(json|ya?ml)$/.test(context.format),
): void {
  context.record(MENTION, { name, at, side, list: list.start });
  if (!SEPARATOR.test(name)) return;
  if (ownFormat) context.record(FORBIDDEN_NAMES, { name, at, side, forbidden: true });
  else context.record(SEPARATED_NAME, { name, at, forbidden: false });
}

/** A request has no choice but to spell a name as an engine's own file offers it, so there it only gets a warning. */
export function resolveNames(cluster: ResolveContext): void {
  const names = cluster.facts(FORBIDDEN_NAMES);
  if (names.length === 0) return;
  const forbidden = new Set<Span>(names.map(({ at }) => at));
  const allowed = new Set<string>();
  for (const { resources } of cluster.facts(POOL)) {
    for (const [name, { at }] of resources) if (!forbidden.has(at)) allowed.add(name);
  }
  for (const { name, at, side } of names) {
    cluster.record(SEPARATED_NAME, { name, at, forbidden: side === "worker" || !allowed.has(name) });
  }
}

/** Records a pool or a request if its name is written out, and does not come from its file's. */
export function recordNamed(node: Node, subject: Pick<Pool, "name" | "at">, recorder: Recorder): void {
  const name = stringAt(node, "name");
  if (name !== undefined && !holdsPlaceholder(name)) recorder.record(NAMED, subject);
}
