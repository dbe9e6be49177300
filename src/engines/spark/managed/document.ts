import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { parseJsonTemplate } from "../../../syntax/json.js";
import { entriesOf, type Node, nodeAt } from "../../../value/node.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { withParameters } from "./cloudformation.js";
import { findIn } from "./find.js";
import { Found } from "./found.js";
import { BUNDLE_FILE } from "./topics.js";

const BUNDLE_KEY =
  /^(bundle|include|variables|targets|environments|resources|workspace|artifacts|permissions|presets|run_as|sync|experimental|python|scripts|definitions|custom|x-.*)$/;

function isBundleFile(root: Node): boolean {
  const keys = entriesOf(root).map(({ name }) => name);
  return keys.length > 0 && (nodeAt(root, "bundle") !== undefined || keys.every((key) => BUNDLE_KEY.test(key)));
}

/** A file of JSON or YAML that a platform's API or command takes. One that does not parse may be anyone's. */
export function read(context: ReadContext): Outcome {
  const json = context.format === "json" ? context.parse(parseJsonTemplate) : undefined;
  // YAML also takes the JSON that has a bare unknown for a value.
  const parsed = json && !json.fault ? json : context.parse(parseYaml);
  if (parsed.fault) return undefined;
  const found = new Found(context);
  let hasClusters = false;
  for (const root of "root" in parsed ? [parsed.root] : parsed.documents) {
    if (context.format !== "json" && isBundleFile(root) && !nodeAt(root, "resources", "Resources")) {
      context.record(BUNDLE_FILE, root);
      hasClusters ||= /\b(node_type_id|new_cluster|spark_conf)["']?:/.test(context.file.text.replace(/#.*/g, ""));
    } else findIn(context.file.text.includes("AWS::EMR") ? withParameters(root, context) : root, found);
  }
  if (!found.record() && !hasClusters) return undefined;
  const repeated = parsed.duplicates.filter(({ lost }) => /^(spark:)?spark\./.test(lost.name));
  context.record(DUPLICATE_KEYS, repeated);
  return { kind: "managed-spark" };
}
