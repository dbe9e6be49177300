import type { Recorder } from "../model/fact.js";
import type { Pool } from "../model/pool.js";
import { holdsPlaceholder } from "../syntax/template.js";
import { type Node, stringAt } from "../value/node.js";
import { NAMED } from "./topics.js";

/** Records a pool or a request if its name is written out, and does not come from its file's. */
export function recordNamed(node: Node, subject: Pick<Pool, "name" | "at">, recorder: Recorder): void {
  const name = stringAt(node, "name");
  if (name !== undefined && !holdsPlaceholder(name)) recorder.record(NAMED, subject);
}
