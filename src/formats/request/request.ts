import type { ReadContext } from "../../carriers/reader.js";
import { parseOwnDuration } from "../amounts.js";
import { strayInRequest } from "../stray-keys.js";
import { NUMBER, SCHEMA_FAULTS } from "../topics.js";
import { validateRequest } from "../../generated/request-schema.js";
import type { LabelRequirement } from "../../model/constraints.js";
import type { Problem } from "../../model/finding.js";
import { invalid, type PoolChoice, type Request, STRATEGIES } from "../../model/request.js";
import { SUPPRESSION } from "../../model/suppression.js";
import { quote } from "../../model/wording.js";
import { schemaProblems, startOf } from "../../syntax/schema.js";
import {
  describe,
  entriesOf,
  entryAt,
  itemsOf,
  type Mapping,
  type Node,
  nodeAt,
  numberAt,
  scalarValue,
  stringAt,
} from "../../value/node.js";
import type { RequestDialect, RequestEntry } from "./dialect.js";
import { isAnnotation, isBare } from "./recognise.js";

/** The pools that a request names, and the labels that it selects. */
function readChoice(request: Mapping): PoolChoice | undefined {
  const pool = nodeAt(request, "pool");
  const pools = (pool?.kind === "scalar" ? [pool] : itemsOf(pool)).flatMap((at) => {
    const value = scalarValue(at);
    return typeof value === "string" ? { value, at } : [];
  });
  const selector = entriesOf(nodeAt(request, "selector")).map(({ name, key, value }): LabelRequirement => ({
    key: name,
    operator: "In",
    values: [String(scalarValue(value))],
    at: key,
  }));
  return pools.length + selector.length > 0 ? { pools, selector } : undefined;
}

/** A key of another engine would be dropped in silence. */
function foreignKeys(node: Mapping, dialect: RequestDialect, dialects: readonly RequestDialect[]): Problem[] {
  return node.entries.flatMap(({ name, key }) => {
    const owner = dialect.keys.includes(name) ? undefined : dialects.find(({ keys }) => keys.includes(name));
    if (!owner) return [];
    const message = `${quote(name)} is not read in a request for ${quote(dialect.engine)}`;
    return [
      {
        at: key,
        message,
        help: `it is a key of ${quote(owner.engine)} requests; give each engine a request of its own`,
      },
    ];
  });
}

function readEntry(node: Mapping, defaultName: string): RequestEntry {
  const bare = isBare(node);
  const named = nodeAt(node, "name");
  // A name that came through an alias is written somewhere else.
  const at = named && named.start >= node.start && named.end > named.start ? named : startOf(node);
  const name = stringAt(node, "name") ?? defaultName;
  return {
    node: bare ? { ...node, entries: node.entries.filter((entry) => !isAnnotation(entry)) } : node,
    bare,
    name,
    at,
  };
}

/** Reads one request of a request file. The last dialect takes whatever no other claims. */
export async function readRequest(
  node: Node,
  defaultName: string,
  dialects: readonly RequestDialect[],
  context: ReadContext,
): Promise<Request | undefined> {
  if (node.kind !== "mapping") {
    const help = `write it like {"name": "train", "resources": {"gpu": 1}}`;
    context.record(SCHEMA_FAULTS, [
      { at: startOf(node), message: `a request must be a mapping, but it is ${describe(node)}`, help },
    ]);
    return undefined;
  }
  const entry = readEntry(node, defaultName);
  const stated = stringAt(node, "engine");
  const dialect = dialects.find(({ engine }) => engine === stated) ?? dialects.find(({ claims }) => claims(entry));
  if (!dialect) return undefined;
  for (const rule of itemsOf(nodeAt(node, "ignore"))) {
    if (rule.kind === "scalar" && typeof rule.value === "string")
      context.record(SUPPRESSION, { rule: rule.value, at: rule, within: node });
  }
  const shaped = entry.bare ? { ...node, entries: node.entries.filter(isAnnotation) } : node;
  const problems = schemaProblems(validateRequest, shaped, "a request", strayInRequest);
  const faults = problems.length > 0 ? problems : foreignKeys(shaped, dialect, dialects);
  if (faults.length > 0) context.record(SCHEMA_FAULTS, faults);
  const count = nodeAt(node, "replicas");
  if (count) context.record(NUMBER, count);
  const replicas = numberAt(node, "replicas") ?? 1;
  const strategy = STRATEGIES.find((candidate) => candidate === stringAt(node, "strategy"));
  const read = await dialect.load();
  const body = read(entry, context);
  return {
    name: entry.name,
    at: entry.at,
    engine: dialect.engine,
    replicas: Number.isInteger(replicas) && replicas >= 0 ? replicas : 1,
    // A resource group's strategy binds its bundles, not its replicas.
    gang: scalarValue(nodeAt(node, "gang")) === true || (!entryAt(node, "bundles") && strategy?.startsWith("STRICT")),
    strategy,
    startSeconds: parseOwnDuration(scalarValue(nodeAt(node, "at"))),
    durationSeconds: parseOwnDuration(scalarValue(nodeAt(node, "duration"))),
    choice: readChoice(node),
    ...body,
    ...(faults.length > 0 && { settled: invalid("it does not match the request schema") }),
  };
}
