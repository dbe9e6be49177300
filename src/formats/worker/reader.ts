import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { POOL } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { stem } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { schemaProblems, startOf } from "../../syntax/schema.js";
import { parseYaml, type YamlFile } from "../../syntax/yaml/parse.js";
import { describe, entriesOf, entryAt, itemsOf, type Node } from "../../value/node.js";
import { recordNamed } from "../names.js";
import { type Documents, ownDuplicates } from "../prepare.js";
import { unknownKeyHelp } from "../stray-keys.js";
import { SCHEMA_FAULTS, UNEXPORTED_POOL } from "../topics.js";
import { findBlocks } from "./blocks.js";
import { whyNative } from "./layout.js";
import { readPool, type WorkerFile } from "./pool.js";
import { poolList } from "./recognise.js";
import { validatePoolList } from "../../generated/worker-schema.js";

/** The nodes of a document that should each be a pool. */
export function poolNodes(root: Node): readonly Node[] {
  const list = poolList(root);
  return list ? itemsOf(list.value) : [root];
}

/** Dask crashes on a key that is not a string, wherever it stands among the mappings. */
function keyFault(node: Node): Problem | undefined {
  for (const { key, name, value } of entriesOf(node)) {
    if (typeof key.value !== "string") {
      const message = `the key ${quote(name)} is not text to YAML, which crashes Dask's config loader`;
      return { at: key, message, help: "put the key in quotes" };
    }
    const fault = keyFault(value);
    if (fault) return fault;
  }
  return undefined;
}

/** What only Dask's own loader refuses. */
function nativeFault({ separators: [second], documents: [root] }: YamlFile): Problem | undefined {
  if (second) {
    const message = "a second document starts here, and Dask refuses a config file with more than one";
    return { at: second, message, help: "remove the separator, and put each pool in a file of its own" };
  }
  if (!root || root.kind === "mapping") return root && keyFault(root);
  const message = `a Dask config must be a mapping, but it is ${describe(root)}`;
  return { at: startOf(root), message, help: "write keys at the root" };
}

function readDocuments(yaml: Documents, file: WorkerFile): boolean {
  const { context } = file;
  const nodes = yaml.documents.flatMap((root) => {
    const pools = poolNodes(root);
    if (pools[0] === root || file.native) return pools;
    const problems = schemaProblems(validatePoolList, root, "the file", (entry, _, known) => {
      if (entry === poolList(root)) return `a list of pools stands under "workers"; write that`;
      return file.anchored.has(entry.value) ? null : unknownKeyHelp(entry, known);
    });
    context.record(SCHEMA_FAULTS, problems);
    if (pools.length === 0 && (problems.length > 0 || poolList(root)?.value.kind === "unknown"))
      leaveGap({ kind: "worker" }, { engine: null }, context);
    return pools;
  });
  let found = nodes.length === 0 && yaml.documents.length > 0;
  for (const [index, node] of nodes.entries()) {
    if (node.kind !== "mapping") {
      const help =
        node.kind === "sequence" ? `put a list of pools under "workers"` : `write a mapping with "resources"`;
      const message = `a pool must be a mapping, but it is ${describe(node)}`;
      context.record(SCHEMA_FAULTS, [{ at: startOf(node), message, help }]);
      leaveGap({ kind: "worker" }, { engine: null }, context);
      found = true;
      continue;
    }
    const pool = readPool(node, stem(context.file) + (nodes.length > 1 ? `#${index + 1}` : ""), file);
    if (!pool) continue;
    found = true;
    context.record(POOL, pool);
    recordNamed(node, pool, context);
    const forDask = (pool.engine ?? "dask") === "dask" && entryAt(node, "resources");
    if (!file.native && context.workerLayout === "auto" && forDask) context.record(UNEXPORTED_POOL, pool.at);
  }
  return found;
}

export function readWorkerFile(prepared: Documents, context: ReadContext): Outcome {
  const { file } = context;
  const { documents, anchored } = prepared;
  const yaml = context.parse(parseYaml);
  const native = whyNative(file, context.workerLayout);
  // To YAML, {{X}} has a mapping for a key, and it is gone before Dask loads the file.
  const inBraces = yaml.pyyamlFault && file.text.startsWith("{{", yaml.pyyamlFault.at.start - 1);
  const unparsed = yaml.fault ?? (inBraces ? undefined : yaml.pyyamlFault);
  const fault = unparsed ?? (native ? nativeFault({ ...yaml, documents }) : undefined);
  if (fault) return leaveGap(refuse(fault, "worker", context), { engine: null }, context);

  context.record(DUPLICATE_KEYS, native ? prepared.duplicates : ownDuplicates(prepared));
  const dropsResources = yaml.duplicates.some(
    ({ lost }) => lost.name === "resources" || findBlocks(lost.value, true).length > 0,
  );
  const hasPools = readDocuments(prepared, { context, native, anchored, dropsResources });
  if (!hasPools) return { kind: "dask-config" };
  return native ? { kind: "worker" } : { kind: "worker", validated: true };
}
