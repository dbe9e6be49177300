import { LIMITS } from "../../../model/limits.js";
import { entriesOf, itemsOf, type Node } from "../../../value/node.js";
import { readOperator } from "./airflow.js";
import { readDatabricks } from "./databricks.js";
import { readDataproc } from "./dataproc.js";
import { readEmr } from "./emr.js";
import type { Found } from "./found.js";

/** Keys that say what stands under them, and not what that is called. */
const PLAIN_KEY = /^(resources|jobs|pipelines|clusters|job_clusters|tasks?|for_each_task|settings|json|default)$/;

/** Finds clusters and jobs by their shapes, however deep they stand. */
export function findIn(root: Node, found: Found): void {
  const seen = new Set<Node>();
  const visit = (node: Node, key: string | undefined, depth: number): void => {
    if (node.kind === "scalar" || seen.has(node) || depth > LIMITS.depth) return;
    seen.add(node);
    if (readOperator(node, found) || readEmr(node, found) || readDataproc(node, found)) return;
    if (readDatabricks(node, key, found)) return;
    for (const item of itemsOf(node)) visit(item, key, depth + 1);
    for (const { name, value } of entriesOf(node)) visit(value, PLAIN_KEY.test(name) ? key : name, depth + 1);
  };
  visit(root, undefined, 0);
}
