// A config by itself: a launcher's, or one that has counts of devices and is not understood.
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { quote } from "../model/wording.js";
import { parseDocuments } from "../syntax/document.js";
import { entriesOf, type Entry, itemsOf, type Node, nodeAt, scalarValue } from "../value/node.js";
import { layerSettings, treeLayer } from "./settings.js";
import { LAUNCHERS } from "./table.js";
import { DEVICE_COUNT, LAUNCH, UNKNOWN_COUNT } from "./topics.js";

const COUNT = new RegExp(`(?:^|_)(?:${DEVICE_COUNT})$`, "i");
const MOST_DEPTH = 6;

/** The first key that looks like a count of devices or nodes, and the path to the mapping that has it. */
function findCount(
  node: Node,
  path: readonly string[],
  seen: Set<Node>,
): { entry: Entry; path: readonly string[] } | undefined {
  if (path.length > MOST_DEPTH || seen.has(node)) return undefined;
  seen.add(node);
  const entry = entriesOf(node).find(
    ({ name, value }) => COUNT.test(name) && /^[1-9]\d*$/.test(String(scalarValue(value))),
  );
  if (entry) return { entry, path };
  for (const { name, value } of [...entriesOf(node), ...itemsOf(node).map((item) => ({ name: "*", value: item }))]) {
    const found = findCount(value, [...path, name], seen);
    if (found) return found;
  }
  return undefined;
}

function listCount(tree: Node, context: ReadContext): void {
  const { entry, path = [] } = findCount(tree, [], new Set()) ?? {};
  if (!entry) return;
  const resource = /npu/i.test(entry.name) ? "NPU" : "GPU";
  const amount = /nodes$/i.test(entry.name)
    ? `resources: {}, replicas: ${entry.name}`
    : `resources: {${resource}: ${entry.name}}`;
  const example = `{files: [${context.file.projectPath}], at: "${path.join(".")}", engine: ray, ${amount}}`;
  const isOwn = !nodeAt(tree, "apiVersion");
  const help = isOwn ? `; if it is a request, add to customRequests in the config: ${example}` : "";
  const reason = `${quote(entry.name)} looks like a count of devices or nodes, in a config of no known launcher${help}`;
  context.record(UNKNOWN_COUNT, { at: entry.key, reason });
}

export function read(context: ReadContext): Outcome {
  const [tree] = context.parse(parseDocuments).documents;
  // Ray's own reader has the parameters of its nodes, and a CloudFormation template sizes machines.
  if (!tree || /rayStartParams|AWS::/.test(context.file.text)) return undefined;
  const settings = layerSettings([treeLayer(tree)], tree, nodeAt(tree, "defaults") && "its defaults list may set it");
  const row = LAUNCHERS.find(({ keys, demand }) => demand && keys && settings.find(keys));
  const demand = row?.demand?.(settings);
  if (row && demand) context.record(LAUNCH, { ...demand, title: row.title, at: demand.devices.at });
  if (!row) listCount(tree, context);
  return row && { kind: "launcher-config" };
}
